//! What became of an action. The next page's address names it, and that page reads how things now stand,
//! so work that was only requested is not reported as done.

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::Action;
use super::subscriptions::next_charge;
use crate::domain::language::{Phrase, say};
use crate::domain::order::OrderStatus;
use crate::domain::refund::RefundStatus;
use crate::flows::{self, Error, settlement};
use crate::gateways::capabilities;
use crate::http::console::visit::Visit;
use crate::http::pages::form::Form;
use crate::http::pages::{Page, layout};
use crate::store::entities::order;
use crate::store::queries;

pub(super) enum Outcome {
    /// The login had expired.
    NotRun,
    /// The same form had been submitted before.
    Repeated,
    LoggedOut,
    /// It was finished within the request.
    Done(Action),
    /// The same, with the page of what it made.
    Made(Action, String),
    Refund(String),
    /// Of a subscription.
    Charge(String),
    Subscription(String),
    Order(String),
    Incident(String),
    Statement(String),
    Statements(usize),
    Findings(usize),
    Products(usize),
}

impl Outcome {
    /// `page`, or its own, with what tells of it.
    pub(super) fn shown_on(&self, page: &str) -> String {
        let (page, done) = match self {
            Self::LoggedOut => return "/console/login".to_owned(),
            Self::NotRun => (page, "not_run".to_owned()),
            Self::Repeated => (page, "repeated".to_owned()),
            Self::Done(action) => (page, format!("action.{action}")),
            Self::Made(action, own) => (own.as_str(), format!("action.{action}")),
            Self::Refund(id) => (page, format!("refund.{id}")),
            Self::Charge(id) => (page, format!("charge.{id}")),
            Self::Subscription(id) => (page, format!("subscription.{id}")),
            Self::Order(id) => (page, format!("order.{id}")),
            Self::Incident(id) => (page, format!("incident.{id}")),
            Self::Statement(id) => (page, format!("statement.{id}")),
            Self::Statements(count) => (page, format!("statements.{count}")),
            Self::Products(count) => (page, format!("products.{count}")),
            Self::Findings(count) => (page, format!("findings.{count}")),
        };
        format!(
            "{page}{}done={done}",
            if page.contains('?') { '&' } else { '?' }
        )
    }

    /// For a flow that answers with a refund's JSON.
    pub(super) fn of_refund(json: &str) -> Result<Self, Error> {
        super::desk::id_in(json).map(Self::Refund)
    }
}

/// `page` without the outcome of an earlier action.
pub(in crate::http::console) fn without_outcome(page: &str) -> String {
    let (path, query) = page.split_once('?').unwrap_or((page, ""));
    let kept: Vec<_> = query
        .split('&')
        .filter(|pair| !pair.is_empty() && !pair.starts_with("done="))
        .collect();
    if kept.is_empty() {
        path.to_owned()
    } else {
        format!("{path}?{}", kept.join("&"))
    }
}

enum Tone {
    Good,
    /// The page asks again.
    Waiting,
    Mixed,
    Bad,
}

pub(in crate::http::console) async fn banner(visit: &Visit) -> Page<Markup> {
    let query = Form::parse(visit.uri.query().unwrap_or_default().as_bytes())?;
    let Some(done) = query.get("done") else {
        return Ok(html! {});
    };
    let (kind, id) = done.split_once('.').unwrap_or((done, ""));
    Ok(match tell(visit, kind, id).await {
        Ok((Tone::Good, words)) => html! { p.alert.good role="status" { (words) } },
        Ok((Tone::Waiting, words)) => layout::unsettled(visit.lang, &words),
        Ok((Tone::Mixed, words)) => html! { p.alert.warn role="status" { (words) } },
        Ok((Tone::Bad, words)) => html! { p.alert role="alert" { (words) } },
        Err(Error::NotFound(_)) => html! {},
        Err(error) => return Err(error.into()),
    })
}

async fn tell(visit: &Visit, kind: &str, id: &str) -> Result<(Tone, String), Error> {
    let (app, lang, unknown) = (&visit.app, visit.lang, || Error::NotFound("outcome"));
    Ok(match (kind, id.parse::<usize>()) {
        ("not_run", _) => (Tone::Bad, lang.t("로그인이 만료되어 방금 요청은 실행되지 않았습니다. 다시 해 주세요.", "That was not run, since your login had expired. Do it again.").to_owned()),
        ("repeated", _) => (Tone::Mixed, lang.t("같은 요청이 이미 접수되어, 다시 실행하지 않았습니다. 결과는 아래에서 확인해 주세요.", "That had been submitted already, and was not run again. This page shows how things stand.").to_owned()),
        ("action", _) => {
            let action = lang.label(id.parse::<Action>().map_err(|_| unknown())?);
            (Tone::Good, say!(lang, "{action}: 완료했습니다.", "{action}: done."))
        }
        ("refund", _) => refund(visit, id).await?,
        ("charge", _) => charge(visit, id).await?,
        ("subscription", _) => {
            let subscription = flows::subscriptions::find(app, id).await?;
            let (status, next) = (subscription.status.say(lang), next_charge(lang, &subscription));
            (Tone::Good, say!(lang, "반영했습니다. 구독 상태: {status}. 다음 결제: {next}", "Done. The subscription is {status}. Its next charge: {next}"))
        }
        ("order", _) => {
            let order = app.order(&id.parse().map_err(|_| unknown())?).await?;
            let (status, why) = (order.status.say(lang), order.failure.as_ref().map(|why| format!(" ({})", why.say(lang))).unwrap_or_default());
            let tone = match order.status {
                OrderStatus::Paid => Tone::Good,
                OrderStatus::Confirming | OrderStatus::Refunding => Tone::Waiting,
                _ => Tone::Mixed,
            };
            (tone, say!(lang, "지금 주문 상태: {status}{why}", "The order is now {status}{why}."))
        }
        ("incident", _) => match flows::incidents::find(app, id).await?.resolved_at {
            Some(_) => (Tone::Good, lang.t("인시던트가 해결되었습니다.", "The incident is resolved.").to_owned()),
            None => (Tone::Waiting, lang.t("요청했습니다. 인시던트는 아직 해결되지 않았습니다.", "Requested. The incident is still open.").to_owned()),
        },
        ("statement", _) => {
            let status = settlement::find(app, id).await?.status.say(lang);
            (Tone::Good, say!(lang, "지금 정산서 상태: {status}", "The statement is now {status}."))
        }
        ("statements", Ok(0)) => (Tone::Mixed, lang.t("새로 정산할 매출이 없어 정산서를 더 만들지 않았습니다. 기다리는 금액은 ‘판매자별 잔액’에 있습니다.", "Nothing was due, so no statement was drawn up. The sellers' pages say what waits.").to_owned()),
        ("statements", Ok(count)) => (Tone::Good, say!(lang, "정산서 {count}건을 만들었습니다.", "Statements drawn up: {count}.")),
        ("products", Ok(0)) => (Tone::Mixed, lang.t("바뀐 상품이 없습니다.", "No product has changed.").to_owned()),
        ("products", Ok(count)) => (Tone::Good, say!(lang, "상품 {count}개를 저장했습니다.", "Products saved: {count}.")),
        ("findings", Ok(0)) => (Tone::Good, lang.t("대사를 마쳤습니다. 불일치가 없습니다.", "Reconciled, with no finding.").to_owned()),
        ("findings", Ok(count)) => (Tone::Bad, say!(lang, "대사에서 불일치 {count}건이 나왔습니다.", "Reconciled. Findings: {count}.")),
        _ => return Err(unknown()),
    })
}

async fn refund(visit: &Visit, id: &str) -> Result<(Tone, String), Error> {
    let (lang, refund) = (visit.lang, flows::refunds::find(&visit.app, id).await?);
    let (amount, why) = (
        lang.money(refund.total()),
        refund.failure.as_ref().map(|why| why.say(lang)),
    );
    let payments = queries::payments(visit.app.store.reader(), &refund.order_id).await?;
    let is_by_hand = payments.iter().any(|payment| {
        payment.id == refund.payment_id && !capabilities::of(payment.gateway).answers
    });
    Ok(match (refund.status, why) {
        (RefundStatus::Succeeded, _) => (
            Tone::Good,
            say!(
                lang,
                "{amount}을 환불했습니다.",
                "{amount} has been refunded."
            ),
        ),
        (RefundStatus::Failed, _) => (
            Tone::Mixed,
            say!(
                lang,
                "{amount} 환불은 이루어지지 않고 끝났습니다.",
                "The refund of {amount} has ended without being made."
            ),
        ),
        _ if is_by_hand => (
            Tone::Mixed,
            say!(
                lang,
                "{amount} 환불을 접수했습니다. 직접 받은 결제이니, 돈을 돌려준 뒤 인시던트의 ‘이체 기록’을 눌러 주세요.",
                "A refund of {amount} is open. No gateway took the payment, so pay it back yourself, and record that on its incident."
            ),
        ),
        (_, Some(why)) => (
            Tone::Bad,
            say!(
                lang,
                "{amount}은 아직 환불되지 않았습니다: {why}",
                "{amount} has not been refunded: {why}"
            ),
        ),
        _ => (
            Tone::Waiting,
            say!(
                lang,
                "{amount} 환불을 요청했습니다. 결제사의 답을 기다리고 있습니다.",
                "Requested: a refund of {amount}. The gateway has yet to answer."
            ),
        ),
    })
}

async fn charge(visit: &Visit, id: &str) -> Result<(Tone, String), Error> {
    let (lang, db, now) = (visit.lang, visit.app.store.reader(), visit.app.store.now());
    let subscription = flows::subscriptions::find(&visit.app, id).await?;
    let tried = order::Entity::find()
        .filter(order::Column::SubscriptionId.eq(id))
        .filter(order::Column::DueAt.lte(now))
        .filter(order::Column::Withdrawn.eq(false));
    let last = tried
        .order_by_desc(order::Column::CreatedAt)
        .one(db)
        .await?;
    let next = next_charge(lang, &subscription);
    Ok(match last {
        _ if now < subscription.renews_at() => (
            Tone::Good,
            say!(
                lang,
                "밀린 결제가 없습니다. 다음 결제: {next}",
                "Nothing is overdue now. The next charge: {next}"
            ),
        ),
        Some(order::Model {
            failure: Some(why), ..
        }) if subscription.extra_try_at.is_none() => {
            let why = why.say(lang);
            (
                Tone::Bad,
                say!(lang, "결제되지 않았습니다: {why}", "It was not paid: {why}"),
            )
        }
        _ => (
            Tone::Waiting,
            lang.t(
                "결제를 요청했습니다. 결과를 기다리고 있습니다.",
                "Requested: the charge. Its result is not known yet.",
            )
            .to_owned(),
        ),
    })
}
