//! Works out an order's terms, and records that its buyer has agreed to them.

use sea_orm::EntityTrait;

use crate::domain::access::GrantKind;
use crate::domain::actor::Actor;
use crate::domain::calendar::Timestamp;
use crate::domain::language::Lang;
use crate::domain::messages::{Failure, Note};
use crate::domain::order::OrderStatus;
use crate::domain::periods::BillingDate;
use crate::domain::product::order_type;
use crate::domain::sale_terms::{Access, Renewals, SaleTerms, SoldItem};
use crate::flows::{App, Error};
use crate::steps::{LockedOrder, access, facts};
use crate::store::Tx;
use crate::store::entities::{agreement, order};

/// A grant that was made, or that a payment now would make.
struct Part {
    item: Option<i32>,
    kind: GrantKind,
    from: Timestamp,
    until: Option<Timestamp>,
    lessons: i64,
    next_billing: Option<BillingDate>,
}

pub(crate) async fn find(
    app: &App,
    order: &order::Model,
) -> Result<Option<agreement::Model>, Error> {
    let found = agreement::Entity::find_by_id(order.id.clone());
    Ok(found.one(app.store.reader()).await?)
}

/// As they stand now, whatever was agreed to.
pub(crate) async fn terms(app: &App, order: &order::Model, lang: Lang) -> Result<SaleTerms, Error> {
    let (tx, locked) = app.lock(&Actor::Buyer, order).await?;
    terms_of(app, &tx, &locked, lang).await
}

/// `version` is that of the terms which the buyer was shown. A later agreement replaces an earlier one,
/// until the order is paid.
pub(crate) async fn record(
    app: &App,
    actor: &Actor,
    order: &order::Model,
    lang: Lang,
    version: &str,
) -> Result<(), Error> {
    let (mut tx, locked) = app.lock(actor, order).await?;
    let earlier = agreement::Entity::find_by_id(order.id.clone())
        .one(tx.db())
        .await?;
    if earlier
        .as_ref()
        .is_some_and(|earlier| earlier.terms.version() == version)
    {
        return Ok(());
    }
    let status = locked.order.status;
    if status != OrderStatus::Pending {
        return Err(Error::Conflict(Failure::TooLateToAgree { status }));
    }
    let terms = terms_of(app, &tx, &locked, lang).await?;
    if terms.version() != version {
        return Err(Error::Conflict(Failure::TermsChanged));
    }
    let row = agreement::Model {
        order_id: order.id.clone(),
        terms,
        agreed_at: tx.now,
        recorded_by: tx.by(),
    };
    match earlier {
        Some(_) => tx.update(&row).await?,
        None => tx.insert([row]).await?,
    }
    tx.note(&order.id, &Note::Agreed);
    Ok(tx.commit().await?)
}

async fn terms_of(
    app: &App,
    tx: &Tx,
    locked: &LockedOrder,
    lang: Lang,
) -> Result<SaleTerms, Error> {
    let (order, parts) = (&locked.order, parts(app, tx, locked).await?);
    let mut items = Vec::new();
    for item in &locked.items {
        let own = || {
            (parts.iter())
                .filter(|part| part.item == Some(item.position) && part.kind != GrantKind::Booking)
        };
        let access = own().map(|part| part.from).min().map(|from| Access {
            from,
            until: own().map(|part| part.until).max().flatten(),
            tickets: own()
                .map(|part| i64::from(part.kind == GrantKind::Ticket))
                .sum(),
            lessons: own().map(|part| part.lessons).sum(),
        });
        let first = own()
            .find_map(|part| part.next_billing)
            .filter(|_| order.order_type == order_type::FIRST_BILLING);
        items.push(SoldItem {
            product: &item.product,
            amount: item.amount,
            paid_at: order.paid_at.unwrap_or(tx.now),
            access,
            lesson_at: order.lesson_at,
            renewals: first.map(|first| Renewals {
                first,
                coupon: order.coupon_terms.as_ref(),
            }),
        });
    }
    Ok(SaleTerms::new(
        lang,
        &items,
        order.replaces_subscription.is_some(),
    ))
}

async fn parts(app: &App, tx: &Tx, locked: &LockedOrder) -> Result<Vec<Part>, Error> {
    if locked.order.paid_at.is_some() {
        let granted = access::of_order(tx, locked)
            .await?
            .into_iter()
            .map(|grant| Part {
                item: grant.item,
                kind: grant.kind,
                from: grant.valid_from,
                until: grant.sold_end(),
                lessons: grant.lessons_sold().into(),
                next_billing: grant.sold_end().map(BillingDate::on),
            });
        return Ok(granted.collect());
    }
    // A merchant's processor may need the payment. Its item then shows no dates.
    let plan = app
        .rules
        .plan(&facts::of_order(tx, locked, app.config.is_live()).await?);
    let planned = plan.unwrap_or_default().into_iter().map(|grant| Part {
        item: Some(grant.item),
        kind: grant.kind,
        from: grant.valid_from.unwrap_or(tx.now),
        until: grant.valid_until,
        lessons: grant.lessons.unwrap_or(0).into(),
        next_billing: grant.period.map(|(_, billing)| billing),
    });
    Ok(planned.collect())
}
