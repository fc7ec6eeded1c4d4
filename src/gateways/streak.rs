//! Notices a route that fails one buyer after another in the same way, with no success between.
//!
//! The breaker counts calls, and cannot see this: to it a PG that is down inside its own window
//! looks like declined cards, and one payment that cannot be read must not stop all sales. So this
//! counts different buyers. A window that never opens leaves no trace at the gateway, so what its
//! SDK told the browser counts too. That can be made up, and so never closes a route: it only
//! makes others preferred.

use std::collections::VecDeque;

use chrono::TimeDelta;

use super::BreakerState;
use crate::domain::calendar::Timestamp;
use crate::domain::messages::Trouble;

const BUYERS_TO_TRIP: usize = 5;
const MAX_REMEMBERED: usize = 100;
/// The sweep asks about old orders again and again. Their failures are no news.
const RECENT: TimeDelta = TimeDelta::hours(1);
/// A probe is a real buyer who may fail, so the wait between two doubles up to the longest.
const FIRST_PROBE_AFTER: TimeDelta = TimeDelta::minutes(5);
const LONGEST_PROBE_WAIT: TimeDelta = TimeDelta::hours(1);

#[derive(Default)]
pub(super) struct Streak {
    /// With the buyer that each befell, since the last success.
    troubles: VecDeque<(Trouble, String)>,
    last_success: Option<Timestamp>,
    trip: Option<Trip>,
}

struct Trip {
    /// Whether buyers pay and then wait. Otherwise the route is still better than none.
    loses_payments: bool,
    probed: bool,
    next_probe: Timestamp,
    wait: TimeDelta,
}

impl Streak {
    /// True if this tripped it. `began_at` is when the buyer's order was made or fell due.
    pub(super) fn record(
        &mut self,
        trouble: &Trouble,
        buyer: &str,
        began_at: Timestamp,
        now: Timestamp,
    ) -> bool {
        let entry = (trouble.clone(), buyer.to_owned());
        if began_at < now - RECENT
            || Some(began_at) < self.last_success
            || self.troubles.contains(&entry)
        {
            return false;
        }
        self.troubles.truncate(MAX_REMEMBERED - 1);
        self.troubles.push_front(entry);
        let alike = self.troubles.iter().filter(|(known, _)| known == trouble);
        let trips = self.trip.is_none() && alike.count() >= BUYERS_TO_TRIP;
        if trips {
            self.trip = Some(Trip {
                loses_payments: matches!(trouble, Trouble::Unreadable { .. }),
                probed: false,
                next_probe: now + FIRST_PROBE_AFTER,
                wait: FIRST_PROBE_AFTER,
            });
        }
        trips
    }

    /// True if this ended a trip. A renewal that is paid shows that answers can be read, and
    /// nothing about the window.
    pub(super) fn succeed(&mut self, is_renewal: bool, now: Timestamp) -> bool {
        self.troubles
            .retain(|(trouble, _)| is_renewal && !matches!(trouble, Trouble::Unreadable { .. }));
        if !is_renewal {
            self.last_success = Some(now);
        }
        self.trip
            .take_if(|trip| !is_renewal || trip.loses_payments)
            .is_some()
    }

    pub(super) fn state(&self, now: Timestamp) -> BreakerState {
        match &self.trip {
            None => BreakerState::Closed,
            Some(trip) if trip.probed || now >= trip.next_probe => BreakerState::HalfOpen,
            Some(_) => BreakerState::Open,
        }
    }

    pub(super) fn loses_payments(&self) -> bool {
        self.trip.as_ref().is_some_and(|trip| trip.loses_payments)
    }

    /// Takes a new order, or says when it may.
    pub(super) fn admit(&mut self, now: Timestamp) -> Result<(), Timestamp> {
        let Some(trip) = &mut self.trip else {
            return Ok(());
        };
        if now < trip.next_probe {
            return Err(trip.next_probe);
        }
        trip.wait = (trip.wait * 2).min(LONGEST_PROBE_WAIT);
        (trip.probed, trip.next_probe) = (true, now + trip.wait);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(minutes: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + TimeDelta::minutes(minutes)
    }

    /// Each of `buyers` is one buyer, declined for `why`. True if the last one tripped it.
    fn decline(streak: &mut Streak, buyers: &str, why: &str, began: i64, now: i64) -> bool {
        let trouble = Trouble::Declined {
            words: why.to_owned(),
        };
        let tripped = |buyer: char| streak.record(&trouble, &buyer.to_string(), at(began), at(now));
        buyers.chars().map(tripped).fold(false, |_, last| last)
    }

    #[test]
    fn only_five_different_buyers_with_one_trouble_trip_it() {
        let mut streak = Streak::default();
        assert!(!decline(&mut streak, "aaaaabcd", "down", 0, 0));
        assert!(!decline(&mut streak, "e", "over the limit", 0, 0));
        assert!(decline(&mut streak, "f", "down", 0, 0));
    }

    #[test]
    fn orders_from_before_a_success_or_from_long_ago_do_not_count() {
        let mut streak = Streak::default();
        assert!(!decline(&mut streak, "abcde", "down", 0, 61));
        decline(&mut streak, "abcd", "down", 100, 100);
        streak.succeed(false, at(101));
        assert!(!decline(&mut streak, "abcde", "down", 100, 105));
        assert!(decline(&mut streak, "abcde", "down", 102, 105));
    }

    #[test]
    fn probes_grow_rarer_and_a_renewal_does_not_vouch_for_the_window() {
        let mut streak = Streak::default();
        decline(&mut streak, "abcde", "down", 0, 0);
        let probes: Vec<_> = (0..200)
            .filter(|&now| streak.admit(at(now)).is_ok())
            .collect();
        assert_eq!(probes, [5, 15, 35, 75, 135, 195]);
        assert_eq!(
            [true, false].map(|is_renewal| streak.succeed(is_renewal, at(200))),
            [false, true]
        );
    }
}
