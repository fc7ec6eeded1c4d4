//! Opens a refund that someone asks for. One commit reserves its amount and freezes the access that
//! it covers; a job then sends it.

use super::pay_into;
use crate::domain::actor::Actor;
use crate::domain::bank::BankAccount;
use crate::domain::grant_history::ChangeKind;
use crate::domain::ids::OrderId;
use crate::domain::messages::{Complaint, ErrorCode, Failure, Note, OwnReason};
use crate::domain::money::{Currency, Money, split};
use crate::domain::payment::Method;
use crate::domain::policy::Quote;
use crate::domain::refund::{RefundCause, RefundStatus, Shares};
use crate::flows::{App, Error};
use crate::steps::idempotency::Idempotency;
use crate::steps::quotes::{self, ItemQuote, ItemState, Linked};
use crate::steps::{LockedOrder, access, refunds};
use crate::store::entities::{order, payment, refund};
use crate::store::{Tx, queries, resources};

pub(crate) struct NewRefund {
    pub mode: Mode,
    /// One item, or else the whole order.
    pub product_id: Option<String>,
    pub reason: Option<String>,
    pub account: Option<BankAccount>,
}

#[derive(Clone, Copy)]
pub(crate) enum Mode {
    Policy {
        expected_amount: Option<i64>,
    },
    /// `cap` bounds, in won, all of the order's manual refunds together.
    Manual {
        amount: i64,
        end_access: bool,
        cap: Option<i64>,
        /// What the operator saw as left of the order.
        expected_left: Option<i64>,
    },
}

/// The granted payment, if there is one, and each item's quote.
pub(crate) async fn quote(
    app: &App,
    id: &OrderId,
) -> Result<(Option<payment::Model>, Vec<ItemQuote>), Error> {
    let (tx, locked) = app.lock(&Actor::System, &app.order(id).await?).await?;
    Ok((
        quotes::refundable(&locked).ok(),
        quotes::of_items(&tx, &locked).await?,
    ))
}

/// Gives the refund as JSON, which is also what a repeat of the request gets.
pub(crate) async fn open(
    app: &App,
    actor: &Actor,
    request: &Idempotency,
    id: &OrderId,
    new: NewRefund,
) -> Result<String, Error> {
    let order = app.order(id).await?;
    let mut tx = app.store.begin(actor).await?;
    if let Some(answer) = app.replay(&tx, request).await? {
        return Ok(answer);
    }
    let mut locked = LockedOrder::lock(&tx, &order).await?;
    let payment = quotes::refundable(&locked).map_err(Error::Conflict)?;
    let items = quotes::of_items(&tx, &locked).await?;
    let is_chosen = |quoted: &ItemQuote| {
        new.product_id
            .as_ref()
            .is_none_or(|id| *id == quoted.item.product.id)
    };
    let chosen: Vec<_> = items.iter().filter(|quoted| is_chosen(quoted)).collect();
    if chosen.is_empty() {
        return Err(Error::unusable(
            ErrorCode::UnknownProduct,
            "product_id",
            Complaint::NotInOrder,
        ));
    }
    let for_each = |amount: fn(&ItemQuote) -> i64| {
        items
            .iter()
            .map(|quoted| if is_chosen(quoted) { amount(quoted) } else { 0 })
            .collect::<Vec<_>>()
    };

    let (cause, shares, ends_access) = match new.mode {
        Mode::Policy { expected_amount } => {
            check_policy(&mut tx, &chosen, expected_amount, payment.currency)?;
            (
                RefundCause::Policy,
                for_each(|quoted| quoted.quote.as_ref().map_or(0, |quote| quote.amount)),
                true,
            )
        }
        Mode::Manual {
            amount,
            end_access,
            cap,
            expected_left,
        } => {
            if expected_left
                .is_some_and(|left| left != items.iter().map(|quoted| quoted.left).sum::<i64>())
            {
                return Err(Error::Conflict(Failure::RefundedMeanwhile));
            }
            cap.map_or(Ok(()), |cap| {
                check_cap(&locked.order, locked.refunds(), amount, cap)
            })?;
            check_manual(&chosen, Money::new(amount, payment.currency), end_access)?;
            (
                RefundCause::Manual,
                split(amount, &for_each(|quoted| quoted.left)),
                end_access,
            )
        }
    };
    let tax_free = items
        .iter()
        .zip(&shares)
        .filter(|(quoted, _)| quoted.item.product.tax_free)
        .map(|(_, share)| share);
    let reason = new
        .reason
        .as_deref()
        .unwrap_or(OwnReason::ByPolicy.as_str());
    let mut refund = refunds::draft(
        &tx,
        &payment,
        cause,
        reason,
        shares.iter().sum(),
        tax_free.sum(),
    );
    (refund.shares, refund.ends_access) = (Shares(shares), ends_access);
    // The account may be meant for a linked order alone.
    let is_linked_s =
        cause == RefundCause::Policy && chosen.iter().any(|quoted| quoted.links_a_deposit());
    let own_account = new
        .account
        .clone()
        .filter(|_| payment.method == Method::VirtualAccount || !is_linked_s);
    pay_into(app, &mut refund, &payment, own_account)?;
    refunds::open(&mut tx, &mut locked, &refund).await?;
    if cause == RefundCause::Policy {
        for quoted in chosen.iter().filter(|quoted| quoted.quote.is_ok()) {
            move_lessons(&mut tx, quoted).await?;
            // From the top down, so that each freezes only its own access.
            for linked in quoted.linked.iter().rev() {
                open_linked(app, &mut tx, id, linked, new.account.as_ref()).await?;
            }
        }
    }
    if ends_access {
        let owned = chosen
            .iter()
            .filter(|quoted| quoted.state == ItemState::Owned);
        let positions: Vec<_> = owned.map(|quoted| quoted.item.position).collect();
        access::freeze(&mut tx, &locked, &positions, &refund.id).await?;
    }
    locked.save(&tx).await?;
    app.commit_with_answer(tx, request, resources::Refund::from(&refund))
        .await
}

/// Refunds what is unused of a purchase that rests on order `base_id`, from its own payment.
async fn open_linked(
    app: &App,
    tx: &mut Tx,
    base_id: &OrderId,
    linked: &Linked,
    account: Option<&BankAccount>,
) -> Result<(), Error> {
    let (payment, Some(Quote { amount, arithmetic })) = (&linked.payment, &linked.quote) else {
        return Ok(());
    };
    let mut locked = LockedOrder::lock(tx, &linked.order).await?;
    tx.note(
        &locked.order.id,
        &Note::QuotedAsLinked {
            order_id: base_id.clone(),
            arithmetic: arithmetic.clone(),
        },
    );
    let tax_free = if linked.product.tax_free { *amount } else { 0 };
    let mut refund = refunds::draft(
        tx,
        payment,
        RefundCause::Policy,
        OwnReason::Linked.as_str(),
        *amount,
        tax_free,
    );
    (refund.shares, refund.ends_access) = (Shares(vec![*amount]), true);
    pay_into(
        app,
        &mut refund,
        payment,
        account
            .filter(|_| payment.method == Method::VirtualAccount)
            .cloned(),
    )?;
    refunds::open(tx, &mut locked, &refund).await?;
    access::freeze(tx, &locked, &[0], &refund.id).await?;
    Ok(locked.save(tx).await?)
}

/// The total stays the same, so nothing need be undone if the refund fails.
async fn move_lessons(tx: &mut Tx, quoted: &ItemQuote) -> Result<(), Error> {
    for (id, change) in &quoted.lessons_to_move {
        let mut ticket = queries::grant(tx.db(), id).await?;
        let change = i32::try_from(*change).unwrap_or(0);
        access::lessons::free_up(tx, &mut ticket, -change).await?;
        access::history::change_lessons(tx, &mut ticket, ChangeKind::LessonsPooled, change).await?;
        access::update(tx, &ticket).await?;
        tx.note(
            &quoted.item.order_id,
            &Note::LessonsPooled {
                ticket_id: id.clone(),
                left: ticket.lessons_left,
            },
        );
    }
    Ok(())
}

/// Also puts the arithmetic on the timeline.
fn check_policy(
    tx: &mut Tx,
    chosen: &[&ItemQuote],
    expected_amount: Option<i64>,
    currency: Currency,
) -> Result<(), Error> {
    let total = quotes::total(chosen).map_err(Error::Conflict)?;
    if expected_amount.is_some_and(|expected| expected != total) {
        return Err(Error::Conflict(Failure::QuoteChanged {
            amount: Money::new(total, currency),
        }));
    }
    for ItemQuote { item, quote, .. } in chosen {
        if let Ok(quote) = quote {
            let note = Note::Quoted {
                product_id: item.product.id.clone(),
                policy: item.product.refund_policy,
                arithmetic: quote.arithmetic.clone(),
            };
            tx.note(&item.order_id, &note);
        }
    }
    Ok(())
}

/// Refuses a manual refund that would take the order's manual ones past `cap` won together.
pub(crate) fn check_cap(
    order: &order::Model,
    earlier: &[refund::Model],
    amount: i64,
    cap: i64,
) -> Result<(), Error> {
    let earlier = earlier.iter().filter(|refund| {
        refund.cause == RefundCause::Manual && refund.status != RefundStatus::Failed
    });
    if order.currency != Currency::KRW
        || amount + earlier.map(|refund| refund.amount).sum::<i64>() > cap
    {
        let cap = Money::new(cap, Currency::KRW);
        return Err(Error::Conflict(Failure::OverRefundCap { cap }));
    }
    Ok(())
}

fn check_manual(chosen: &[&ItemQuote], amount: Money, end_access: bool) -> Result<(), Error> {
    let left = Money::new(
        chosen.iter().map(|quoted| quoted.left).sum(),
        amount.currency(),
    );
    if amount.minor() > left.minor() {
        return Err(Error::Conflict(Failure::OverWhatIsLeft { left }));
    }
    // Frozen access comes back if its pending refund fails, so a second refund cannot end it.
    if end_access
        && chosen
            .iter()
            .any(|quoted| quoted.state == ItemState::Frozen)
    {
        return Err(Error::Conflict(Failure::RefundPending));
    }
    Ok(())
}
