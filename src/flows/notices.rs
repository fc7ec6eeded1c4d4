//! Sends a notice to its buyer, at most once, and emits it as an event.

use chrono::TimeDelta;
use sea_orm::sea_query::{Expr, LockType};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};

use super::{App, Error, Next};
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::cadence::BUYER_WAIT_LIMIT;
use crate::domain::calendar::Timestamp;
use crate::domain::event::EventType;
use crate::domain::language::Lang;
use crate::domain::messages::{Incident, Note};
use crate::domain::money::Money;
use crate::domain::notice::{NoticeKind, NoticeStatus, quiet_until};
use crate::domain::order::OrderStatus;
use crate::domain::payment_request;
use crate::flows::links;
use crate::notifiers::solapi::{Message, Sent};
use crate::steps::subscriptions::surge;
use crate::store::entities::notice;
use crate::store::resources::DueNotice;
use crate::store::{StoreError, queries};

/// How long Solapi's list is given to show a message whose reply was lost.
const LISTED_WITHIN: TimeDelta = TimeDelta::minutes(5);
const RETRY_EVERY: TimeDelta = TimeDelta::hours(1);
/// A payment request goes at night if the morning would leave less than this to pay it.
const TIME_TO_ANSWER: TimeDelta = TimeDelta::hours(2);
/// Older news is not worth sending.
const STALE_AFTER: TimeDelta = TimeDelta::days(2);

pub(crate) async fn send(app: &App, id: &str) -> Result<Next, Error> {
    let (db, now) = (app.store.reader(), app.store.now());
    let notice = notice::Entity::find_by_id(id)
        .one(db)
        .await?
        .ok_or(StoreError::Missing("notice"))?;
    let customer = queries::customer(db, &notice.customer_id).await?;
    let amount = Money::new(notice.amount, notice.currency).in_korean();
    let sender = app
        .config
        .business_name
        .as_ref()
        .map(|name| format!("[{name}] "))
        .unwrap_or_default();
    let (date, link) = date_and_link(app, &notice).await?;
    let word = |product| {
        let date = date.as_deref().unwrap_or_default();
        sender.clone() + &notice.kind.text(product, &amount, date)
    };
    let product = for_whom(app, &notice).await? + &notice.product;
    let (text, mut to_buyer) = (word(&notice.product), word(&product));
    to_buyer.extend(link.iter().map(|link| format!("\n{link}")));
    let mut variables = vec![
        ("name", customer.name.as_deref().unwrap_or("고객")),
        ("product", &product),
        ("amount", &amount),
    ];
    variables.extend(date.as_deref().map(|date| ("date", date)));
    variables.extend(link.as_deref().map(|link| ("link", link)));
    let delivery = app.solapi.as_ref().zip(customer.phone.as_deref());
    let delivery = delivery.map(|(solapi, to)| {
        (
            solapi,
            Message {
                id,
                kind: notice.kind,
                to,
                text: &to_buyer,
                variables: &variables,
            },
        )
    });

    let sent = Note::NoticeSent {
        notice: notice.kind,
    };
    match (notice.status, notice.sent_at, &delivery) {
        (NoticeStatus::Waiting | NoticeStatus::Unsent, ..) => {}
        (NoticeStatus::Sending, Some(at), _) if now < at + LISTED_WITHIN => {
            return Ok(Next::At(at + LISTED_WITHIN));
        }
        (NoticeStatus::Sending, Some(at), Some((solapi, message))) => {
            if solapi.has(message, at - LISTED_WITHIN).await? {
                return finish(app, &notice, NoticeStatus::Sent, Some(sent)).await;
            }
        }
        _ => return Ok(Next::Done),
    }
    if now > notice.due_at + STALE_AFTER || !still_holds(app, &notice).await? {
        return finish(app, &notice, NoticeStatus::Skipped, None).await;
    }
    let quiet = quiet_until(
        now,
        app.config.notices.quiet_from_hour,
        app.config.notices.quiet_until_hour,
    );
    let can_wait = |morning: &Timestamp| {
        notice.kind != NoticeKind::PaymentRequest
            || Some(*morning + TIME_TO_ANSWER) <= notice.deadline
    };
    if let Some(morning) =
        quiet.filter(|morning| notice.kind.keeps_quiet_hours() && can_wait(morning))
    {
        return Ok(Next::At(morning));
    }

    let status = if delivery.is_some() {
        NoticeStatus::Sending
    } else {
        NoticeStatus::Emitted
    };
    if !begin(app, &notice, status, &text).await? {
        return Err(Error::Busy);
    }
    let Some((solapi, message)) = delivery else {
        return Ok(Next::Done);
    };
    match solapi.send(&message).await? {
        Sent::Accepted => finish(app, &notice, NoticeStatus::Sent, Some(sent)).await,
        Sent::Refused(code) => {
            let note = Note::NoticeRefused {
                notice: notice.kind,
                code,
            };
            finish(app, &notice, NoticeStatus::Failed, Some(note)).await
        }
        Sent::AccountRefused(code) => {
            let note = Note::NoticePutOff {
                notice: notice.kind,
                code: code.clone(),
            };
            finish(app, &notice, NoticeStatus::Unsent, Some(note)).await?;
            app.report("solapi", Incident::NoticesRefused { code })
                .await?;
            Ok(Next::At(now + RETRY_EVERY))
        }
    }
}

/// Tells a parent's requests for two children apart. A name stays out of the event, which outlasts an erasure.
async fn for_whom(app: &App, notice: &notice::Model) -> Result<String, Error> {
    let Some(id) = (notice.order_id.as_ref()).filter(|_| notice.kind.asks_to_pay()) else {
        return Ok(String::new());
    };
    let learner = queries::customer(app.store.reader(), &app.order(id).await?.learner_id).await?;
    let name = learner.name.filter(|_| learner.id != notice.customer_id);
    Ok(name.map(|name| format!("{name} 님의 ")).unwrap_or_default())
}

/// A link opens the portal or a checkout, so it goes to the buyer alone, and not into the event.
async fn date_and_link(
    app: &App,
    notice: &notice::Model,
) -> Result<(Option<String>, Option<String>), Error> {
    if let Some(id) = notice
        .order_id
        .as_ref()
        .filter(|_| notice.kind.asks_to_pay())
    {
        let order = app.order(id).await?;
        let deadline = order.expires_at.map(payment_request::deadline_in_korean);
        return Ok((deadline, Some(links::checkout_url(app, &order))));
    }
    let portal = || links::portal_url(app, &notice.customer_id, links::LONGEST_PORTAL_LINK).0;
    let day = notice.deadline.map(|at| Lang::Korean.day(at));
    Ok((day, notice.kind.asks_to_act().then(portal)))
}

async fn still_holds(app: &App, notice: &notice::Model) -> Result<bool, Error> {
    let subscription = match &notice.subscription_id {
        Some(id) => Some(queries::subscription(app.store.reader(), id).await?),
        None => None,
    };
    Ok(match (notice.kind, &notice.order_id, subscription) {
        (kind, Some(id), _) if kind.asks_to_pay() => {
            let order = app.order(id).await?;
            matches!(
                order.status,
                OrderStatus::Pending | OrderStatus::AwaitingDeposit
            ) && Some(app.store.now()) < order.expires_at
        }
        (NoticeKind::ResultUnknown, Some(id), _) => {
            let order = app.order(id).await?;
            order.status == OrderStatus::Confirming
                && order.status_since + BUYER_WAIT_LIMIT <= app.store.now()
        }
        (NoticeKind::RenewalFailed | NoticeKind::CheckCard, Some(id), Some(subscription)) => {
            // The first declines of a surge looked like their cards' fault.
            subscription.status == SubscriptionStatus::PastDue
                && !surge::is_open_for(app.store.reader(), &app.order(id).await?).await?
        }
        (NoticeKind::ConsentNeeded, _, Some(subscription)) => {
            let renewal = subscription.renewal();
            renewal.consent_needed().is_some() && renewal.wanted().price == notice.amount
        }
        (NoticeKind::FreePeriodEnding | NoticeKind::DiscountEnding, _, Some(subscription)) => {
            let current = subscription.renewal().last_period_notice();
            current.is_some_and(|current| current.amount == notice.amount)
        }
        (NoticeKind::SubscriptionFailed, _, Some(subscription)) => {
            subscription.status == SubscriptionStatus::Failed
        }
        (NoticeKind::CardDeleted, _, Some(subscription)) => {
            queries::payment_method(app.store.reader(), &subscription.payment_method_id)
                .await?
                .deleted_at
                .is_some()
        }
        _ => true,
    })
}

/// Commits the intent to send, and the first time also the event. False if another worker, whose
/// lease had lapsed, got there first.
async fn begin(
    app: &App,
    notice: &notice::Model,
    status: NoticeStatus,
    text: &str,
) -> Result<bool, Error> {
    let mut tx = app.store.begin(&Actor::System).await?;
    if notice::Entity::find_by_id(&notice.id)
        .lock(LockType::NoKeyUpdate)
        .one(tx.db())
        .await?
        .as_ref()
        != Some(notice)
    {
        return Ok(false);
    }
    if notice.status == NoticeStatus::Waiting {
        let due = DueNotice {
            id: notice.id.clone(),
            kind: notice.kind,
            order_id: notice.order_id.clone(),
            subscription_id: notice.subscription_id.clone(),
            text: text.to_owned(),
        };
        tx.emit(EventType::NoticeDue, &notice.customer_id, due);
    }
    tx.update(&notice::Model {
        status,
        sent_at: Some(tx.now),
        ..notice.clone()
    })
    .await?;
    tx.commit().await?;
    Ok(true)
}

async fn finish(
    app: &App,
    notice: &notice::Model,
    status: NoticeStatus,
    note: Option<Note>,
) -> Result<Next, Error> {
    let mut tx = app.store.begin(&Actor::System).await?;
    let update =
        notice::Entity::update_many().col_expr(notice::Column::Status, Expr::value(status));
    update
        .filter(notice::Column::Id.eq(&notice.id))
        .exec(tx.db())
        .await?;
    if let Some((order_id, note)) = notice.order_id.as_ref().zip(note) {
        tx.note(order_id, &note);
    }
    tx.commit().await?;
    Ok(Next::Done)
}
