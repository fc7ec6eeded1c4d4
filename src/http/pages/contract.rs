//! An order's terms on a page: before the payment, and as the document of the contract after it.

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::{Page, Word, layout};
use crate::domain::access::GrantKind;
use crate::domain::calendar::day_of;
use crate::domain::language::Lang;
use crate::domain::money::Money;
use crate::domain::sale_terms::{SaleTerms, dates};
use crate::flows::App;
use crate::flows::checkout::agreement;
use crate::store::entities::{grant, order, order_item};
use crate::store::queries;

/// What their payer calls the learner.
pub(super) async fn learner_name(
    app: &App,
    lang: Lang,
    customer_id: &str,
    learner_id: &str,
) -> Page<String> {
    let learner = queries::customer(app.store.reader(), learner_id).await?;
    let unnamed = if learner_id == customer_id {
        lang.t("본인", "You")
    } else {
        learner_id
    };
    Ok(learner.name.unwrap_or_else(|| unnamed.to_owned()))
}

pub(super) fn terms(terms: &SaleTerms, learner: &str) -> Markup {
    let lang = terms.language;
    html! {
        div lang=(lang) {
            @for item in &terms.items {
                h3 { (item.name) }
                dl.terms {
                    dt { (lang.label(Word::Learner)) } dd { (learner) }
                    @for line in &item.lines { dt { (line.label) } dd { (layout::prose(&line.text)) } }
                }
            }
            ul.hint { @for note in &terms.notes { li { (note) } } }
        }
    }
}

/// For an order that is paid, or waits for its deposit: the terms that were agreed to, or else those that hold.
/// Dates count from the payment, so one that came on a later day shows its own.
pub(super) async fn document(app: &App, lang: Lang, order: &order::Model) -> Page {
    let learner = learner_name(app, lang, &order.customer_id, &order.learner_id).await?;
    let agreed = agreement::find(app, order).await?;
    let agreed_at = agreed.as_ref().map(|agreed| agreed.agreed_at);
    let is_current = |at| {
        order
            .paid_at
            .is_none_or(|paid_at| day_of(paid_at) == day_of(at))
    };
    let shown = match agreed {
        Some(agreed) if is_current(agreed.agreed_at) => agreed.terms,
        _ => agreement::terms(app, order, lang).await?,
    };
    Ok(html! {
        section.card {
            h2 { (lang.t("계약 내용", "Your contract")) }
            @if let Some(at) = agreed_at { p.hint { (lang.t("동의 일시: ", "You agreed at ")) (lang.time(at)) } }
            (terms(&shown, &learner))
            (layout::print_button(lang))
        }
    })
}

/// Whom a paid order is for, its dates as they now are, and the next charge.
pub(super) async fn facts(
    app: &App,
    lang: Lang,
    order: &order::Model,
    items: &[order_item::Model],
) -> Page {
    let db = app.store.reader();
    let learner = learner_name(app, lang, &order.customer_id, &order.learner_id).await?;
    let in_force = grant::Entity::find()
        .filter(grant::Column::OrderId.eq(&order.id))
        .filter(grant::Column::RevokedAt.is_null())
        .filter(grant::Column::Kind.ne(GrantKind::Booking));
    let grants = in_force.all(db).await?;
    let span = |item: &order_item::Model| {
        let own = || {
            grants
                .iter()
                .filter(|grant| grant.item == Some(item.position))
        };
        let until = own().map(|grant| grant.valid_until).max()?;
        Some(dates(
            lang,
            own().map(|grant| grant.valid_from).min()?,
            until,
        ))
    };
    // The receipt of a period that is over says nothing of today's plan.
    let is_over = !grants.is_empty()
        && grants
            .iter()
            .all(|grant| grant.valid_until.is_some_and(|end| end <= app.store.now()));
    let next_charge = match order.subscription_id.as_ref().filter(|_| !is_over) {
        Some(id) => queries::subscription(db, id).await?.renewal().next_charge(),
        None => None,
    };
    let bundle_ids: Vec<_> = items
        .iter()
        .filter_map(|item| item.bundle_id.as_ref())
        .collect();
    let bundles = queries::products(db, bundle_ids).await?;
    Ok(html! {
        dl.terms {
            dt { (lang.label(Word::Learner)) } dd { (learner) }
            @if let Some(at) = order.paid_at { dt { (lang.t("결제 일시", "Paid at")) } dd { (lang.time(at)) } }
            @for bundle in &bundles { dt { (lang.t("묶음 상품", "Bundle")) } dd { (bundle.name) ". " (lang.t("묶음 가격은 각 강의의 정가에 비례해 나누며, 환불도 그 금액을 기준으로 합니다.", "Its price is shared among its courses by their own prices, and refunds go by those shares.")) } }
            @for item in items { @if let Some(span) = span(item) {
                dt { (lang.t("이용 기간", "Dates")) } dd { @if items.len() > 1 { (item.product.name) ": " } (span) }
            } }
            @if let Some((at, (plan, amount))) = next_charge {
                dt { (lang.label(Word::NextCharge)) } dd { (lang.day(at)) ", " (layout::amount(lang, Money::new(amount, plan.currency))) }
            }
        }
    })
}
