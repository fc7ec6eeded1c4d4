//! A customer with the support actions, and the subscriptions.

use maud::{Markup, html};
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};

use super::actions::Action;
use super::names::{Names, People, name_of};
use super::paging::{Listing, ROWS};
use super::tables;
use super::visit::Visit;
use crate::domain::access::SubscriptionStatus;
use crate::domain::contact::BuyerDetail;
use crate::domain::sale_terms::dates;
use crate::flows::cards;
use crate::http::extract::{Ids, Params};
use crate::http::pages::{Page, Word, layout};
use crate::store::entities::subscription::{Column, Entity, Model};
use crate::store::entities::{notice, order, timeline};
use crate::store::queries;

pub(super) async fn show(
    visit: Visit,
    Ids(id): Ids<String>,
    Params(listing): Params<Listing>,
) -> Page {
    let db = visit.app.store.reader();
    let lang = visit.lang;
    let customer = cards::customer(&visit.app, &id).await?;
    let theirs = order::Entity::find().filter(
        order::Column::CustomerId
            .eq(&id)
            .or(order::Column::LearnerId.eq(&id)),
    );
    let (orders, more) = listing
        .read(
            &visit,
            theirs,
            [order::Column::CreatedAt, order::Column::Id],
            |order| order.id.to_string(),
        )
        .await?;
    let subscriptions = Entity::find()
        .filter(Column::CustomerId.eq(&id).or(Column::LearnerId.eq(&id)))
        .all(db)
        .await?;
    let notices = notice::Entity::find()
        .filter(notice::Column::CustomerId.eq(&id))
        .order_by_desc(notice::Column::DueAt);
    let notices = notices.limit(u64::from(ROWS)).all(db).await?;
    let cards = queries::cards(db, &id).await?;
    let grants = tables::grants(&visit, &queries::grants(db, &id).await?).await?;
    let (holds, now) = (queries::holds(db, &id).await?, visit.app.store.now());
    let people = people_of(&visit, &subscriptions).await?;
    let subjects = serde_json::json!(
        holds
            .iter()
            .map(|hold| serde_json::json!({ "subject": hold.subject }))
            .collect::<Vec<_>>()
    );
    let names = Names::within(&visit, [&subjects]).await?;
    let orders = tables::orders(&visit, Some(Word::Orders), &orders).await?;
    let story = tables::timeline(&visit, timeline::Column::CustomerId.eq(&id)).await?;
    let body = html! {
        div.actions { (visit.action_button(Action::MakeOrder, &id)) (visit.button(Action::SaveCustomer, lang.t("정보 수정", "Edit"), &id, None)) (visit.action_button(Action::Give, &id)) (visit.action_button(Action::Erase, &id)) }
        div.halves {
            section.card {
                h2 { (lang.label(Word::Customer)) " " code { (id) } }
                dl.bill {
                    @for (name, value) in [(Word::Email, &customer.email), (Word::Phone, &customer.phone), (Word::Level, &customer.level)] {
                        dt { (lang.label(name)) } dd { (value.as_deref().unwrap_or("–")) }
                    }
                    @if let Some(typed) = &customer.typed_contact {
                        dt { (lang.t("결제할 때 입력한 정보", "Typed at the checkout")) }
                        dd { @for value in BuyerDetail::ALL.iter().filter_map(|&detail| typed.get(detail)) { (value) br; } }
                    }
                }
            }
            (visit.table(Some(Word::Cards), &[Word::Card, Word::Gateway, Word::Role], &cards, |card| html! {
                td { (layout::card_name(lang, card)) } td { (visit.lang.label(card.gateway)) } td { (visit.badge(card.role)) }
            }))
        }
        (visit.table(Some(Word::Subscriptions), &[Word::Customer, Word::Product, Word::NextCharge, Word::Status, Word::Actions], &subscriptions, |subscription| html! {
            (cells(&visit, &people, subscription)) td { div.actions { (actions(&visit, subscription)) } }
        }))
        (grants)
        @if !holds.is_empty() { (visit.table(Some(Word::Holds), &[Word::Subject, Word::Period, Word::Reason, Word::Actions], &holds, |hold| html! {
            td { (names.of("product_id", &hold.subject)) } td { (dates(lang, hold.held_from, Some(hold.held_until))) } td { (hold.reason.as_deref().unwrap_or_default()) }
            td { @if !hold.span().is_over(now) { (visit.action_button(Action::EndHold, &hold.id)) } }
        })) }
        (orders) p { (more) }
        (tables::notices(&visit, &notices))
        (story)
    };
    visit.page(&name_of(&customer), &body).await
}

pub(super) const SUBSCRIPTIONS_BY: [Column; 2] = [Column::CreatedAt, Column::Id];

pub(super) fn wanted_subscriptions(listing: &Listing) -> Select<Entity> {
    Entity::find().apply_if(listing.status::<SubscriptionStatus>(), |all, status| {
        all.filter(Column::Status.eq(status))
    })
}

pub(super) async fn subscriptions(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let (rows, more) = listing
        .read(
            &visit,
            wanted_subscriptions(&listing),
            SUBSCRIPTIONS_BY,
            |row| row.id.clone(),
        )
        .await?;
    let people = people_of(&visit, &rows).await?;
    let body = html! {
        (listing.tabs(&visit, Word::All, SubscriptionStatus::ALL.iter().copied()))
        (listing.days_form(&visit))
        (visit.table(None, &[Word::Customer, Word::Product, Word::NextCharge, Word::Status], &rows, |subscription| html! {
            (cells(&visit, &people, subscription))
        }))
        (more)
    };
    visit
        .page(&visit.lang.label(Word::Subscriptions), &body)
        .await
}

pub(super) async fn people_of(
    visit: &Visit,
    subscriptions: &[Model],
) -> Result<People, crate::flows::Error> {
    let ids: Vec<_> = subscriptions
        .iter()
        .flat_map(|row| [&row.customer_id, &row.learner_id])
        .collect();
    People::read(visit, ids).await
}

fn cells(visit: &Visit, people: &People, subscription: &Model) -> Markup {
    let lang = visit.lang;
    html! {
        td { (people.both(visit, &subscription.customer_id, &subscription.learner_id)) }
        td { (subscription.product.name) }
        td {
            @if let Some((at, (product, amount))) = subscription.renewal().next_charge() {
                (visit.time(at)) small { (visit.money(amount, product.currency)) }
            }
        }
        td {
            (visit.badge(subscription.status))
            @if subscription.cancel_at_period_end { small { (lang.t("해지 예정", "Cancelling")) } }
            @if subscription.billing_stopped { small { (lang.t("결제 중단됨", "Billing has stopped")) } }
            @if subscription.billed_externally { small { (lang.t("이전 시스템에서 결제", "Billed by the old system")) } }
        }
    }
}

fn actions(visit: &Visit, subscription: &Model) -> Markup {
    let actions: &[Action] = match subscription.status {
        status if status.has_ended() => &[],
        _ if subscription.cancel_at_period_end => &[Action::UndoCancel],
        _ if subscription.billed_externally => &[Action::Cancel],
        SubscriptionStatus::PastDue => &[Action::PayNow, Action::MoveBillingDate, Action::Cancel],
        SubscriptionStatus::Paused => &[Action::Resume, Action::Cancel],
        _ => &[
            Action::ChangePlan,
            Action::AddCoupon,
            Action::MoveBillingDate,
            Action::Pause,
            Action::Cancel,
        ],
    };
    html! { @for &action in actions { (visit.action_button(action, &subscription.id)) } }
}
