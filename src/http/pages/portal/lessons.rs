//! What each learner holds: lessons left, end dates and holds.

use std::collections::{BTreeMap, HashSet};

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::Learners;
use super::visitor::Visitor;
use crate::domain::access::{GrantKind, Obstacle};
use crate::domain::calendar::Timestamp;
use crate::domain::hold::HoldStatus;
use crate::domain::language::{Lang, say};
use crate::domain::sale_terms::dates;
use crate::flows::App;
use crate::http::pages::Page;
use crate::store::entities::{grant, hold, order, subscription};
use crate::store::queries;

/// A learner's access that is running or to come.
pub(super) struct Visible {
    /// Of another person's, only what this customer has paid for.
    pub grants: Vec<grant::Model>,
    /// The subjects that someone else pays for too. A hold would move their dates and their charges.
    pub shared: HashSet<String>,
}

pub(super) async fn visible(app: &App, visitor: &Visitor, learner_id: &str) -> Page<Visible> {
    let (db, now) = (app.store.reader(), app.store.now());
    let mut grants = queries::grants(db, learner_id).await?;
    grants.retain(|grant| {
        matches!(grant.kind, GrantKind::Ticket | GrantKind::Enrollment)
            && grant.revoked_at.is_none()
            && grant.valid_until.is_none_or(|end| now < end)
    });
    if visitor.is_customer() && learner_id == visitor.customer_id {
        return Ok(Visible {
            grants,
            shared: HashSet::new(),
        });
    }
    let order_ids: Vec<_> = grants
        .iter()
        .filter_map(|grant| grant.order_id.as_ref())
        .collect();
    let orders = order::Entity::find()
        .filter(order::Column::Id.is_in(order_ids))
        .all(db)
        .await?;
    let subscriptions: Vec<subscription::Model> = queries::subscriptions(db, learner_id).await?;
    let paid_for: HashSet<_> = (orders
        .iter()
        .filter(|order| visitor.sees(order))
        .map(|order| order.id.as_str()))
    .chain(
        subscriptions
            .iter()
            .filter(|own| visitor.sees_subscription(own))
            .map(|own| own.id.as_str()),
    )
    .collect();
    let (grants, others): (Vec<_>, Vec<_>) = grants.into_iter().partition(|grant| {
        let source =
            (grant.subscription_id.as_deref()).or(grant.order_id.as_ref().map(|id| id.as_str()));
        source.is_some_and(|id| paid_for.contains(id))
    });
    let bought = others
        .into_iter()
        .filter(|grant| grant.order_id.is_some() || grant.subscription_id.is_some());
    Ok(Visible {
        grants,
        shared: bought.map(|grant| grant.subject).collect(),
    })
}

pub(super) async fn list(app: &App, lang: Lang, visitor: &Visitor, learners: &Learners) -> Page {
    let (db, now, mut sections) = (app.store.reader(), app.store.now(), Vec::new());
    for (learner_id, name) in &learners.0 {
        let Visible { grants, shared } = visible(app, visitor, learner_id).await?;
        if grants.is_empty() {
            continue;
        }
        let holds = queries::holds(db, learner_id).await?;
        let product_ids: Vec<_> = grants.iter().map(|grant| &grant.product_id).collect();
        let products = queries::products(db, product_ids).await?;
        let mut subjects = BTreeMap::<_, Vec<_>>::new();
        for grant in &grants {
            subjects.entry(&grant.subject).or_default().push(grant);
        }
        sections.push(html! { section.card {
            h2 { (name) " · " (lang.t("수강권", "Lessons and courses")) }
            @for (subject, grants) in &subjects {
                @for grant in grants {
                    @let product = products.iter().find(|product| product.id == grant.product_id);
                    (row(lang, grant, product.map_or(&grant.product_id, |product| &product.name), &holds, now))
                }
                @let may_hold = visitor.is_customer() && !shared.contains(*subject);
                @match holds.iter().find(|hold| hold.subject == **subject && !hold.span().is_over(now)) {
                    Some(hold) => (held(lang, hold, now, may_hold)),
                    None if may_hold && grants.iter().any(|grant| grant.hold_days > 0 && grant.valid_until.is_some() && grant.frozen_by.is_none()) => {
                        form action="/portal/holds" {
                            input type="hidden" name="learner_id" value=(learner_id);
                            input type="hidden" name="subject" value=(subject);
                            button.wide { (lang.t("홀딩 신청", "Put on hold")) }
                        }
                    }
                    None => {}
                }
            }
        } });
    }
    Ok(html! { @for section in sections { (section) } })
}

fn row(
    lang: Lang,
    grant: &grant::Model,
    name: &str,
    holds: &[hold::Model],
    now: Timestamp,
) -> Markup {
    let status = match grant.obstacle(now, holds) {
        _ if grant.frozen_by.is_some() => lang.t("환불 처리 중", "Being refunded"),
        _ if now < grant.valid_from => lang.t("시작 전", "Not started"),
        Some(Obstacle::OnHold) => lang.t("홀딩 중", "On hold"),
        Some(_) => lang.t("모두 사용", "Used up"),
        None => lang.t("이용 중", "Active"),
    };
    let (left, all) = (grant.lessons_left, grant.lessons);
    let count = match (grant.kind, lang) {
        (GrantKind::Enrollment, _) => format!("{} {}%", lang.t("진도", "Progress"), grant.progress),
        _ if grant.unlimited => lang.t("횟수 제한 없음", "No limit").to_owned(),
        (_, Lang::Korean) => format!("{all}회 중 {left}회 남음"),
        (_, Lang::English) => format!("{left} of {all} left"),
    };
    html! { div.row {
        span { (name) small { (dates(lang, grant.valid_from, grant.valid_until)) } }
        span.end { (count) small { (status) @if grant.carried_in > 0 { @let carried = grant.carried_in; " · " (say!(lang, "이월 {carried}회 포함", "{carried} carried over")) } } }
    } }
}

fn held(lang: Lang, hold: &hold::Model, now: Timestamp, may_end: bool) -> Markup {
    let (title, end) = match hold.span().status(now) {
        HoldStatus::Scheduled => (
            lang.t("홀딩 예정", "A hold is planned"),
            lang.t("홀딩 취소", "Cancel the hold"),
        ),
        _ => (
            lang.t("홀딩 중", "On hold"),
            lang.t("홀딩 끝내고 다시 시작", "End the hold and resume"),
        ),
    };
    html! {
        p.alert.warn { strong { (title) } ": " (dates(lang, hold.held_from, Some(hold.held_until))) }
        @if may_end { form method="post" action={ "/portal/holds/" (hold.id) "/end" } { button.wide { (end) } } }
    }
}
