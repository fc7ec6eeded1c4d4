//! A customer's subscriptions, and what they can do about them.

use axum::extract::Path;
use axum::response::Redirect;
use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::Learners;
use super::outcome::Action;
use super::visitor::Visitor;
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::hold::HoldStatus;
use crate::domain::language::Lang;
use crate::domain::money::{MAX_AMOUNT, Money};
use crate::domain::order::OrderStatus;
use crate::domain::payment::CardRole;
use crate::flows::cards::OfferedCard;
use crate::flows::subscriptions::{self, changes, plans, restart};
use crate::flows::{App, Error};
use crate::http::pages::form::Form;
use crate::http::pages::{Page, Word, layout};
use crate::http::{State, fields};
use crate::store::entities::order;
use crate::store::entities::subscription::{Column, Entity, Model};
use crate::store::queries;

/// Those that are running first, and then the newest.
pub(super) async fn of(app: &App, visitor: &Visitor) -> Page<Vec<Model>> {
    let theirs = Entity::find().filter(Column::CustomerId.eq(&visitor.customer_id));
    let mut all = theirs
        .order_by_desc(Column::CreatedAt)
        .all(app.store.reader())
        .await?;
    all.retain(|subscription| visitor.sees_subscription(subscription));
    all.sort_by_key(|subscription| subscription.status.has_ended());
    Ok(all)
}

pub(super) async fn own_subscription(app: &App, visitor: &Visitor, id: &str) -> Page<Model> {
    fields::id("id", id)?;
    let found = Some(subscriptions::find(app, id).await?);
    let own = found.filter(|own| visitor.sees_subscription(own) && !own.billed_externally);
    Ok(own.ok_or(Error::NotFound("subscription"))?)
}

pub(super) async fn is_charging(app: &App, subscription: &Model) -> Page<bool> {
    let due = order::Entity::find()
        .filter(order::Column::SubscriptionId.eq(&subscription.id))
        .filter(order::Column::Status.is_in(OrderStatus::open()))
        .filter(order::Column::DueAt.lte(app.store.now()));
    let is_asked_for =
        subscription.extra_try_at.is_some() && subscription.renewal().next_due().is_some();
    Ok(is_asked_for || due.one(app.store.reader()).await?.is_some())
}

pub(super) async fn list(
    app: &App,
    lang: Lang,
    visitor: &Visitor,
    learners: &Learners,
    subscriptions: &[Model],
) -> Page {
    let (db, mut cards) = (app.store.reader(), Vec::new());
    for subscription in subscriptions {
        let card = queries::payment_method(db, &subscription.payment_method_id).await?;
        let shown = Shown {
            lang,
            subscription,
            learner: learners.name(&subscription.learner_id),
            card: card
                .deleted_at
                .is_none()
                .then(|| layout::card_name(lang, &card)),
            now: app.store.now(),
            is_charging: is_charging(app, subscription).await?,
            is_on_hold: (queries::holds(db, &subscription.learner_id).await?.iter()).any(|hold| {
                hold.subject == subscription.product.subject_or_id()
                    && hold.span().status(app.store.now()) == HoldStatus::Active
            }),
            restart_amount: match restart::check(db, subscription).await {
                Err(Error::Conflict(_)) => None,
                amount => Some(amount?),
            },
            may_spend: visitor.is_customer(),
        };
        cards.push(shown.render());
    }
    Ok(html! { @for card in cards { (card) } })
}

struct Shown<'a> {
    lang: Lang,
    subscription: &'a Model,
    learner: &'a str,
    card: Option<String>,
    now: Timestamp,
    is_charging: bool,
    is_on_hold: bool,
    restart_amount: Option<i64>,
    /// Whether the visitor may do what leads to a charge.
    may_spend: bool,
}

impl Shown<'_> {
    fn money(&self, minor: i64) -> Markup {
        layout::amount(
            self.lang,
            Money::new(minor, self.subscription.product.currency),
        )
    }

    fn button(&self, change: &str, class: &str, label: &str, amount: Option<i64>) -> Markup {
        html! {
            form method="post" action={ "/portal/subscriptions/" (self.subscription.id) "/" (change) } {
                button.wide.(class) name="amount" value=[amount] { (label) }
            }
        }
    }

    fn link(&self, page: &str, class: &str, label: &str) -> Markup {
        html! { a.button.wide.(class) href={ "/portal/subscriptions/" (self.subscription.id) "/" (page) } { (label) } }
    }

    fn render(&self) -> Markup {
        let (lang, subscription) = (self.lang, self.subscription);
        html! { section.card {
            h2 { (self.learner) " · " (subscription.product.name) " " (self.badge()) }
            @if !subscription.status.has_ended() { (self.facts()) }
            @if let Some(amount) = self.restart_amount.filter(|_| self.may_spend) {
                p { (lang.t("정기결제가 승인되지 않아 구독이 끝났습니다.", "It ended because its renewal was declined.")) }
                p.hint { (lang.t("다시 시작하면 바로 결제됩니다: ", "A restart is charged at once: ")) (self.money(amount)) }
                (self.link("card", "primary", lang.t("새 카드로 다시 시작", "Restart with a new card")))
                (self.button("restart", "plain", lang.t("등록된 카드로 다시 시작", "Restart with my saved card"), None))
            } @else if subscription.status.has_ended() {
                @if let Some(at) = subscription.ended_at { p.hint { (lang.t("종료일: ", "Ended on ")) (lang.day(at)) } }
            } @else if subscription.billed_externally {
                p.hint { (lang.t("이 구독의 변경과 해지는 고객센터로 문의해 주세요.", "Ask support to change or cancel this subscription.")) }
            } @else if subscription.cancel_at_period_end {
                p.alert.warn { (lang.t("해지를 신청하셨습니다. 결제된 기간까지 이용할 수 있습니다.", "It ends with the period that you have paid for.")) }
                @if self.may_spend { (self.button("keep", "plain", lang.t("계속 구독하기", "Keep my subscription"), None)) }
            } @else {
                (self.consent())
                (self.trouble())
                @if self.may_spend {
                    (self.link("card", "plain", lang.t("결제 수단 변경", "Change card")))
                    (self.link("plan", "plain", lang.t("요금제 변경", "Change plan")))
                }
                (self.cancelling())
            }
        } }
    }

    fn badge(&self) -> Markup {
        let (lang, status) = (self.lang, self.subscription.status);
        match status {
            _ if self.subscription.cancel_at_period_end && !status.has_ended() => {
                html! { span.badge.warn { (lang.t("해지 예정", "Ending")) } }
            }
            SubscriptionStatus::Active if self.is_on_hold => {
                html! { span.badge.warn { (lang.t("홀딩 중", "On hold")) } }
            }
            _ => layout::badge(lang, status),
        }
    }

    fn facts(&self) -> Markup {
        let (lang, subscription) = (self.lang, self.subscription);
        let next_plan = (subscription.next_product.as_ref())
            .filter(|_| subscription.terms().changes_plan() && !subscription.cancel_at_period_end);
        let is_paused = subscription.status == SubscriptionStatus::Paused;
        let paid_until = if subscription.periods_paid == 0 {
            lang.t("무료 체험 종료일", "Free until")
        } else {
            lang.t("결제된 기간", "Paid until")
        };
        html! { dl.bill {
            dt { (paid_until) } dd { (lang.until(subscription.renews_at())) @if subscription.periods_paid > 0 { (lang.t("까지", "")) } }
            @if subscription.waits_until.is_some() { dt {} dd.hint { (lang.t("패키지 수강권 기간 포함", "with your package")) } }
            @if let Some(plan) = next_plan { dt { (lang.t("다음 결제부터", "From the next charge")) } dd { (plan.name) } }
            @if let Some((at, (_, amount))) = subscription.renewal().next_charge() {
                dt { (lang.label(Word::NextCharge)) } dd { (lang.day(at)) br; (self.money(amount)) }
            }
            @if is_paused && !subscription.cancel_at_period_end {
                dt { (lang.t("결제가 다시 시작되는 날", "Charging restarts")) }
                dd { @match subscription.paused_until.zip(subscription.renewal().next_terms()) {
                    Some((until, (_, amount))) => { (lang.day(until.max(subscription.renews_at()))) br; (self.money(amount)) }
                    None => (lang.t("재개하실 때", "When you resume")),
                } }
            }
            dt { (lang.label(Word::Method)) } dd { (self.card.as_deref().unwrap_or(lang.t("없음", "None"))) }
        } }
    }

    fn consent(&self) -> Markup {
        let (lang, subscription, renewal) =
            (self.lang, self.subscription, self.subscription.renewal());
        let Some(amount) = renewal
            .consent_needed()
            .filter(|_| renewal.consent_opens_at() <= self.now)
        else {
            return html! {};
        };
        let price = renewal.wanted().price;
        html! { div.alert.warn {
            @if subscription.has_paid {
                strong { (lang.t("결제 금액이 바뀝니다", "Your price is changing")) }
            } @else {
                strong { (lang.t("무료 이용이 끝납니다", "Your free period is ending")) }
                p { (lang.t("동의하시면 정기결제가 시작되고, 동의하지 않으시면 결제 없이 구독이 끝납니다.", "If you agree, recurring payments start. If not, the subscription ends with no charge.")) }
            }
            dl.bill {
                dt { (lang.t("적용일", "From")) } dd { (lang.day(subscription.renews_at())) }
                dt { (lang.t("현재 금액", "Now")) } dd { (self.money(if subscription.has_paid { subscription.product.price } else { 0 })) }
                dt { (lang.t("바뀌는 금액", "New price")) } dd { (self.money(price)) }
                @if amount < price { dt { (lang.t("쿠폰을 적용한 다음 결제 금액", "Next charge, with your coupon")) } dd { (self.money(amount)) } }
            }
            @if self.may_spend {
                (self.button("consent", "primary", lang.t("동의합니다", "I agree"), Some(amount)))
            } @else {
                p { (lang.t("동의는 안내 문자의 링크나, 이용 중인 앱이나 사이트의 결제 관리에서 하실 수 있습니다.", "To agree, use the link in our message, or open billing from the app or site that you use.")) }
            }
        } }
    }

    /// Why it is not being paid for, and what mends that.
    fn trouble(&self) -> Markup {
        let (lang, subscription) = (self.lang, self.subscription);
        let due = subscription
            .renewal()
            .next_terms()
            .filter(|_| subscription.renews_at() <= self.now);
        let due_now = html! { @if let Some((_, amount)) = due { p.hint { (lang.t("바로 결제되는 금액: ", "Charged at once: ")) (self.money(amount)) } } };
        html! {
            @if self.is_charging {
                p.alert.warn { (lang.t("결제를 확인하고 있습니다.", "Checking your payment.")) }
            } @else if subscription.billing_stopped {
                p.alert.warn { (lang.t("정기결제가 멈춰 있습니다. 고객센터로 문의해 주세요.", "Its payments have been stopped. Please contact support.")) }
            } @else if subscription.status == SubscriptionStatus::PastDue {
                p.alert { (lang.t("정기결제가 승인되지 않았습니다. 결제 수단을 바꾸거나 다시 결제해 주세요.", "Your renewal was declined. Change your card, or try it again.")) }
                @if self.may_spend { (due_now) (self.button("pay", "plain", lang.t("지금 결제", "Pay now"), None)) }
            } @else if subscription.status == SubscriptionStatus::Paused && self.may_spend {
                (due_now) (self.button("resume", "primary", lang.t("구독 재개", "Resume"), None))
            }
        }
    }

    fn cancelling(&self) -> Markup {
        let (lang, end) = (self.lang, self.subscription.current_period_end);
        let (learner, last) = (self.learner, lang.until(end));
        let effect = match (self.now < end, lang) {
            (true, Lang::Korean) => format!(
                "수강생 {learner}의 구독을 해지합니다. {last}까지 이용할 수 있고, 더 이상 결제되지 않습니다."
            ),
            (true, Lang::English) => format!(
                "For {learner}: it can be used until {last}, and you are not charged again."
            ),
            (false, Lang::Korean) => format!(
                "수강생 {learner}의 구독이 바로 끝나고, 더 이상 결제되지 않습니다. 남은 수강권은 그대로 쓸 수 있습니다."
            ),
            (false, Lang::English) => format!(
                "For {learner}: it ends at once, and you are not charged again. Any tickets that are left stay."
            ),
        };
        html! { details {
            summary.button.wide.quiet { (lang.t("구독 해지", "Cancel subscription")) }
            p.hint { (effect) }
            (self.button("cancel", "danger", lang.t("해지하기", "Yes, cancel"), None))
        } }
    }
}

pub(super) async fn change(
    app: State,
    visitor: Visitor,
    Path((id, change)): Path<(String, String)>,
    form: Form,
) -> Page<Redirect> {
    let (subscription, buyer) = (own_subscription(&app, &visitor, &id).await?, &Actor::Buyer);
    if change != "cancel" {
        visitor.check_is_customer()?;
    }
    let (action, result) = match change.as_str() {
        "cancel" => (
            Action::Cancel,
            changes::cancel(&app, buyer, &id, false, None).await,
        ),
        "keep" => (Action::Keep, changes::undo_cancel(&app, buyer, &id).await),
        "resume" => (Action::Resume, changes::resume(&app, buyer, &id).await),
        "restart" => {
            // A wallet's key can arrive by webhook, with no way back to the page that asked for it.
            let mut saved = queries::cards(app.store.reader(), &visitor.customer_id)
                .await?
                .into_iter();
            let default = saved.find(|card| card.role == CardRole::Default);
            let card =
                OfferedCard::Saved(default.map_or(subscription.payment_method_id, |card| card.id));
            (Action::Pay, restart::restart(&app, buyer, &id, card).await)
        }
        // Billing that has stopped is for an operator to restart.
        "pay" if !subscription.billing_stopped => {
            (Action::Pay, changes::pay(&app, buyer, &id).await)
        }
        "consent" => {
            let amount = form.number("amount", 1..=MAX_AMOUNT)?;
            (
                Action::Consent,
                plans::consent(&app, buyer, &id, amount).await,
            )
        }
        _ => return Err(Error::NotFound("page").into()),
    };
    Ok(result.map(|()| action.done(&id))?)
}
