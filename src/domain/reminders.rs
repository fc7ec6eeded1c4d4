//! When a subscriber is told that their next charge will be higher.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::access::SubscriptionStatus;
use super::calendar::{Timestamp, at_hour, day_of};
use super::notice::NoticeKind;
use super::renewal::Renewal;

/// Card rules want 7 days' notice. Noon on the day before those leaves a margin, and is no quiet hour.
const DAYS_OF_NOTICE: TimeDelta = TimeDelta::days(8);
const NOTICE_HOUR: u32 = 12;

/// How long before the renewal consent is asked for again: the first of these that leaves
/// [`LEAST_BETWEEN`] since it was first asked for.
const SECOND_REQUEST: [TimeDelta; 2] = [TimeDelta::days(7), TimeDelta::days(2)];
const LEAST_BETWEEN: TimeDelta = TimeDelta::days(1);

/// How often a subscriber has been asked to agree to a price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Asked {
    price: i64,
    times: u8,
    last_at: Timestamp,
}

/// A notice that the next period will cost `amount`.
pub(crate) struct Reminder {
    pub kind: NoticeKind,
    pub at: Timestamp,
    pub amount: i64,
}

impl Renewal<'_> {
    /// The next of the two requests for consent that one price gets. It names the price, which
    /// outlasts any coupon.
    pub(crate) fn consent_request(&self) -> Option<Reminder> {
        let amount = self.consent_needed().map(|_| self.wanted().price)?;
        let at = match self.asked.filter(|asked| asked.price == amount) {
            None => self.consent_opens_at(),
            Some(asked) if asked.times == 1 => (SECOND_REQUEST.iter())
                .map(|&before| self.renews_at - before)
                .find(|&at| asked.last_at + LEAST_BETWEEN <= at)?,
            Some(_) => return None,
        };
        let kind = NoticeKind::ConsentNeeded;
        Some(Reminder { kind, at, amount })
    }

    /// The notice that a free or lowered period is the last such. It is sent with or without consent.
    pub(crate) fn last_period_notice(&self) -> Option<Reminder> {
        if self.status != SubscriptionStatus::Active || self.is_stopped {
            return None;
        }
        let (kind, amount) = match self.next_terms() {
            None => (NoticeKind::FreePeriodEnding, self.consent_needed()?),
            Some((_, amount)) if !self.has_paid => (NoticeKind::FreePeriodEnding, amount),
            Some((plan, amount)) => {
                self.terms
                    .discount(&self.terms.product, self.periods_paid)?;
                let goes_on = self.terms.discount(&plan, self.periods_paid + 1).is_some();
                (NoticeKind::DiscountEnding, (!goes_on).then_some(amount)?)
            }
        };
        let at = at_hour(day_of(self.renews_at - DAYS_OF_NOTICE), NOTICE_HOUR);
        (amount > self.last_amount).then_some(Reminder { kind, at, amount })
    }

    /// What they have been asked, once a reminder has been sent `now`.
    pub(crate) fn asked_after(&self, now: Timestamp) -> Option<Asked> {
        if self.consent_needed().is_none() {
            return self.asked;
        }
        let price = self.wanted().price;
        let earlier = self.asked.filter(|asked| asked.price == price);
        Some(Asked {
            price,
            times: earlier.map_or(1, |asked| asked.times.saturating_add(1)),
            last_at: now,
        })
    }
}
