//! What a subscriber's row would do. Until the subscription is activated the old system is in
//! charge, so a later file brings it up to date.

use chrono::TimeDelta;
use sea_orm::ConnectionTrait;

use super::{Effect, product};
use crate::domain::access::SubscriptionStatus;
use crate::domain::calendar::{Timestamp, at_hour, day_of, months_after};
use crate::domain::ids::derived_id;
use crate::domain::money::Currency;
use crate::domain::named_ids::{CardId, CustomerId, LearnerId};
use crate::domain::product::{Product, SUBSCRIPTION_KIND};
use crate::flows::Error;
use crate::sheets::import::{State, SubscriptionRow};
use crate::store::entities::subscription::Model;
use crate::store::queries;

/// A `paid_through` further ahead than a period and this is more likely a typing error.
const MAX_AHEAD: TimeDelta = TimeDelta::days(366);
/// How far before a period's start an old system may have charged for it, or begun it.
pub(super) const EARLY_CHARGE_MARGIN: TimeDelta = TimeDelta::days(7);

/// What a row would do.
pub(super) struct Plan {
    pub known: Option<Model>,
    /// With an empty `payment_method_id` if the card is new.
    pub wanted: Model,
}

impl Plan {
    pub(super) fn effect(&self) -> Effect {
        match &self.known {
            None => Effect::New,
            Some(known) if *known == self.wanted => Effect::Unchanged,
            Some(_) => Effect::Updated,
        }
    }

    pub(super) fn opens_a_period(&self) -> bool {
        self.known
            .as_ref()
            .is_none_or(|known| known.periods_paid < self.wanted.periods_paid)
    }
}

pub(super) async fn plan(
    db: &impl ConnectionTrait,
    row: &SubscriptionRow,
    now: Timestamp,
) -> Result<Plan, Error> {
    let product = Product {
        price: row.price,
        ..product(db, &row.product_id).await?.into_plan()
    };
    if product.kind != SUBSCRIPTION_KIND || product.currency != Currency::KRW {
        return Err(Error::invalid(
            "product_id",
            "must be a subscription that is priced in won",
        ));
    }
    let mut theirs = queries::subscriptions(db, &row.learner_id).await?;
    theirs.retain(|other| other.product.subject_or_id() == product.subject_or_id());
    let latest = theirs
        .into_iter()
        .max_by_key(|other| (!other.status.has_ended(), other.current_period_end));
    // The export gives the end of a package that the renewal waits for.
    let is_news = latest.as_ref().is_none_or(|known| {
        day_of(known.current_period_end) < row.renews_on
            && day_of(known.renews_at()) != row.renews_on
    });
    // The old system does not know of a cancel that was made here, and goes on charging.
    let cancelled_here = latest
        .as_ref()
        .is_some_and(|known| known.status.has_ended() && known.billed_externally);
    let known = match latest {
        Some(known) if known.customer_id != row.customer_id && !known.status.has_ended() => {
            return Err(Error::invalid(
                "learner_id",
                format!(
                    "subscribes to this subject already, and {} pays",
                    known.customer_id
                ),
            ));
        }
        Some(known) if known.status.has_ended() && is_news => None,
        Some(known) if !known.billed_externally && is_news => {
            return Err(Error::invalid(
                "paid_through",
                format!(
                    "is later than that of {}, which is billed here. If the \
                     old system has charged too, refund that charge, or run \
                     `billing pause` for this customer first",
                    known.id
                ),
            ));
        }
        // What has ended, is billed here, or is paid further than the file knows, takes at most a cancel.
        Some(known)
            if known.status.has_ended()
                || !known.billed_externally
                || row.renews_on < day_of(known.current_period_end) =>
        {
            let mut wanted = known.clone();
            wanted.cancel_at_period_end |= row.state == State::Cancelling
                && known.billed_externally
                && !known.status.has_ended();
            return Ok(Plan {
                wanted,
                known: Some(known),
            });
        }
        known => known,
    };
    let id = derived_id(
        "sub",
        &format!(
            "{} {} {} {}",
            row.learner_id,
            row.product_id,
            row.renews_on,
            row.key.fingerprint()
        ),
    );
    let blank = || {
        Model::new(
            id,
            (
                CustomerId(&row.customer_id),
                LearnerId(&row.learner_id),
                CardId(""),
            ),
            product.clone(),
            now,
            String::new(),
        )
    };
    let mut wanted = Model {
        billed_externally: true,
        payment_method_id: card_id(db, row).await?,
        ..known.clone().unwrap_or_else(blank)
    };
    if is_news {
        open_period(&mut wanted, row, product.interval_months, now)?;
    }
    if (&wanted.product.id, wanted.product.price) != (&product.id, product.price) {
        wanted.set_terms(wanted.terms().on_plan(product));
    }
    wanted.status = match row.state {
        State::PastDue => SubscriptionStatus::PastDue,
        State::Paused => SubscriptionStatus::Paused,
        State::Active | State::Cancelling => SubscriptionStatus::Active,
    };
    if row.state == State::PastDue && day_of(now) < row.renews_on {
        return Err(Error::invalid(
            "state",
            "is past_due, but `paid_through` is not over",
        ));
    }
    if wanted.paused_until.map(day_of) != row.paused_until {
        wanted.paused_until = row.paused_until.map(|day| at_hour(day, 0));
    }
    // No file takes a cancel back: it may have been made here.
    wanted.cancel_at_period_end |= row.state == State::Cancelling || cancelled_here;
    Ok(Plan { known, wanted })
}

fn open_period(
    subscription: &mut Model,
    row: &SubscriptionRow,
    interval_months: u16,
    now: Timestamp,
) -> Result<(), Error> {
    let (anchor, months) = row.anchor;
    let start = months_after(anchor, months.saturating_sub(interval_months.into()))
        .filter(|&start| start < now + MAX_AHEAD);
    let start = start.ok_or_else(|| {
        Error::invalid(
            "paid_through",
            "is over a year further ahead than one period",
        )
    })?;
    // An end that has moved by a few days is no new period.
    if subscription.periods_paid == 0
        || subscription.current_period_end <= start + EARLY_CHARGE_MARGIN
    {
        (subscription.current_period_start, subscription.periods_paid) =
            (start.min(now), subscription.periods_paid + 1);
    }
    subscription.current_period_end = at_hour(row.renews_on, 0);
    (subscription.anchor, subscription.months_paid) = (anchor, months.cast_signed());
    (subscription.last_amount, subscription.billing_stopped) = (row.price, false);
    subscription.has_paid |= row.price > 0;
    subscription.clear_dunning();
    Ok(())
}

/// Empty if the card is new to us.
async fn card_id(db: &impl ConnectionTrait, row: &SubscriptionRow) -> Result<String, Error> {
    match queries::card_with_key(db, row.api, &row.key).await? {
        None => Ok(String::new()),
        Some(card) if card.customer_id != row.customer_id => Err(Error::invalid(
            "billing_key",
            format!("is a card of customer {}", card.customer_id),
        )),
        Some(card) if card.deleted_at.is_some() => {
            Err(Error::invalid("billing_key", "has been deleted"))
        }
        Some(card) => Ok(card.id),
    }
}
