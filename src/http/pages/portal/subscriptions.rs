//! A customer's subscriptions, and what they can do about them.

use axum::extract::Path;
use axum::response::Redirect;
use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};

use super::visitor::Customer;
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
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

pub(super) async fn list(app: &App, lang: Lang, customer_id: &str) -> Page {
    let (db, now, mut shown) = (app.store.reader(), app.store.now(), Vec::new());
    for subscription in Entity::find()
        .filter(Column::CustomerId.eq(customer_id))
        .order_by_desc(Column::CreatedAt)
        .all(db)
        .await?
    {
        let card = queries::payment_method(db, &subscription.payment_method_id).await?;
        let card = card
            .deleted_at
            .is_none()
            .then(|| layout::card_name(lang, &card));
        let open = order::Entity::find()
            .filter(order::Column::SubscriptionId.eq(&subscription.id))
            .filter(order::Column::Status.is_in(OrderStatus::open()));
        let is_charging = open
            .filter(order::Column::DueAt.lte(now))
            .one(db)
            .await?
            .is_some()
            || subscription.extra_try_at.is_some();
        let restart_amount = match restart::check(db, &subscription).await {
            Err(Error::Conflict(_)) => None,
            amount => Some(amount?),
        };
        shown.push(one(
            lang,
            &subscription,
            card.as_deref().unwrap_or(lang.t("없음", "None")),
            now,
            is_charging,
            restart_amount,
        ));
    }
    Ok(html! { @for section in shown { (section) } })
}

fn one(
    lang: Lang,
    subscription: &Model,
    card: &str,
    now: Timestamp,
    is_charging: bool,
    restart_amount: Option<i64>,
) -> Markup {
    let money = |minor| lang.money(Money::new(minor, subscription.product.currency));
    let status = subscription.status;
    let end = lang.day(subscription.current_period_end);
    let button = |change: &str, class: &str, label: &str, amount: Option<i64>| {
        html! {
            form method="post" action={ "/portal/subscriptions/" (subscription.id) "/" (change) } {
                button.wide.(class) name="amount" value=[amount] { (label) }
            }
        }
    };
    html! {
        section.card {
            h2 { (subscription.product.name) " " (layout::badge(lang, status)) }
            dl.bill {
                @if !status.has_ended() { dt { (lang.t("이용 기간 종료일", "Paid until")) } dd { (end) } }
                @if let Some((at, (_, amount))) = subscription.renewal().next_charge() {
                    dt { (lang.label(Word::NextCharge)) } dd { (lang.day(at)) br; (money(amount)) }
                }
                @if !status.has_ended() { dt { (lang.label(Word::Method)) } dd { (card) } }
            }
            @if let Some(amount) = restart_amount {
                p.hint { (lang.t("다시 시작하면 바로 결제됩니다: ", "A restart is charged at once: ")) (money(amount)) }
                a.button.wide.primary href={ "/portal/subscriptions/" (subscription.id) "/card" } { (lang.t("새 카드로 다시 시작", "Restart with a new card")) }
                (button("restart", "plain", lang.t("등록된 카드로 다시 시작", "Restart with my saved card"), None))
            } @else if status.has_ended() {
            } @else if subscription.billed_externally {
                p.hint { (lang.t("이 구독의 변경과 해지는 고객센터로 문의해 주세요.", "Ask support to change or cancel this subscription.")) }
            } @else if subscription.cancel_at_period_end {
                p.alert { (lang.t("결제된 기간이 끝나면 해지됩니다.", "It ends with the period that you have paid for.")) }
                (button("keep", "plain", lang.t("계속 구독하기", "Keep my subscription"), None))
            } @else {
                @if let Some(amount) = subscription.renewal().consent_needed().filter(|_| subscription.renewal().consent_opens_at() <= now) {
                    div.alert.warn {
                        (consent_terms(lang, subscription, amount))
                        (button("consent", "primary", lang.t("동의합니다", "I agree"), Some(amount)))
                    }
                }
                @if is_charging {
                    p.alert.warn { (lang.t("결제를 확인하고 있습니다.", "Checking your payment.")) " " a href="/portal" { (lang.t("새로 고침", "Refresh")) } }
                } @else if status == SubscriptionStatus::PastDue && !subscription.billing_stopped {
                    p.alert { (lang.t("정기결제가 승인되지 않았습니다. 카드를 바꾸거나 다시 결제해 주세요.", "Your renewal was declined. Change your card, or try it again.")) }
                    (button("pay", "plain", lang.t("지금 결제", "Pay now"), None))
                }
                a.button.wide href={ "/portal/subscriptions/" (subscription.id) "/card" } { (lang.t("결제 수단 변경", "Change card")) }
                details {
                    summary.button.wide.quiet { (lang.t("구독 해지", "Cancel subscription")) }
                    p.hint { (lang.t("결제된 기간까지 이용할 수 있고, 더 결제되지 않습니다.", "You keep what you have paid for, and are not charged again.")) }
                    (button("cancel", "danger", lang.t("해지하기", "Yes, cancel"), None))
                }
            }
        }
    }
}

/// What the subscriber is asked to agree to. `amount` is that of the next charge.
fn consent_terms(lang: Lang, subscription: &Model, amount: i64) -> Markup {
    let money = |minor| lang.money(Money::new(minor, subscription.product.currency));
    let price = subscription.renewal().wanted().price;
    html! {
        @if subscription.has_paid {
            strong { (lang.t("결제 금액이 바뀝니다", "Your price is changing")) }
        } @else {
            strong { (lang.t("무료 이용이 끝납니다", "Your free period is ending")) }
            p { (lang.t("동의하시면 정기결제가 시작되고, 동의하지 않으시면 결제 없이 구독이 끝납니다.", "If you agree, recurring payments start. If not, the subscription ends with no charge.")) }
        }
        dl.bill {
            dt { (lang.t("적용일", "From")) } dd { (lang.day(subscription.renews_at())) }
            dt { (lang.t("현재 금액", "Now")) } dd { (money(if subscription.has_paid { subscription.product.price } else { 0 })) }
            dt { (lang.t("바뀌는 금액", "New price")) } dd { (money(price)) }
            @if amount < price { dt { (lang.t("쿠폰을 적용한 다음 결제 금액", "Next charge, with your coupon")) } dd { (money(amount)) } }
        }
    }
}

pub(super) async fn change(
    app: State,
    Customer(customer_id): Customer,
    Path((id, change)): Path<(String, String)>,
    form: Form,
) -> Page<Redirect> {
    fields::id("id", &id)?;
    let (subscription, buyer) = (subscriptions::find(&app, &id).await?, &Actor::Buyer);
    if subscription.customer_id != customer_id || subscription.billed_externally {
        return Err(Error::NotFound("subscription").into());
    }
    match change.as_str() {
        "cancel" => changes::cancel(&app, buyer, &id, false, None).await?,
        "restart" => {
            // A wallet's key can arrive by webhook, with no way back to the page that asked for it.
            let mut saved = queries::cards(app.store.reader(), &customer_id)
                .await?
                .into_iter();
            let default = saved.find(|card| card.role == CardRole::Default);
            let card_id = default.map_or(subscription.payment_method_id, |card| card.id);
            restart::restart(&app, buyer, &id, OfferedCard::Saved(card_id)).await?
        }
        "keep" => changes::undo_cancel(&app, buyer, &id).await?,
        // Billing that has stopped is for an operator to restart.
        "pay" if !subscription.billing_stopped => changes::pay(&app, buyer, &id).await?,
        "consent" => {
            plans::consent(&app, buyer, &id, form.number("amount", 1..=MAX_AMOUNT)?).await?
        }
        _ => return Err(Error::NotFound("page").into()),
    }
    // A charge has only been started.
    Ok(Redirect::to(
        if ["pay", "restart"].contains(&change.as_str()) {
            "/portal"
        } else {
            "/portal?done"
        },
    ))
}
