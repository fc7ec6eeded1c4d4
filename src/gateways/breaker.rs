//! A route's circuit breaker. It keeps new orders and background work off a route that is failing.
//! A request about money that is already in flight is never held back.

use std::collections::VecDeque;

use chrono::TimeDelta;

use crate::domain::calendar::Timestamp;
use crate::domain::text_enum::text_enum;

const WINDOW_CALLS: usize = 10;
const FAILURES_TO_OPEN: usize = WINDOW_CALLS / 2;
const OPEN_FOR: TimeDelta = TimeDelta::seconds(30);
const PROBES: u8 = 3;

/// Each kind has its own window. Otherwise the inquiries that follow every failed confirm would
/// hide a gateway that answers questions and takes no money.
#[derive(Clone, Copy)]
pub(crate) enum Call {
    /// A confirm or a charge.
    Request,
    /// Cancels are not counted: trouble with refunds is no reason to stop selling.
    Inquiry,
}

text_enum! {
    pub(crate) enum BreakerState {
        Closed = "closed" => ["정상", "healthy"],
        Open = "open" => ["차단됨", "down"],
        /// Letting a few orders through, to see.
        HalfOpen = "half_open" => ["복구 확인 중", "recovering"],
    }
}

#[derive(Default)]
pub(super) struct Breaker {
    /// True for a failure.
    requests: VecDeque<bool>,
    inquiries: VecDeque<bool>,
    trip: Option<Trip>,
}

struct Trip {
    until: Timestamp,
    successes: u8,
    /// An order may never lead to a call, so they are let through in rounds.
    next_round: Timestamp,
    orders_left: u8,
}

impl Breaker {
    pub(super) fn state(&self, now: Timestamp) -> BreakerState {
        match &self.trip {
            None => BreakerState::Closed,
            Some(trip) if now < trip.until => BreakerState::Open,
            Some(_) => BreakerState::HalfOpen,
        }
    }

    pub(super) fn open_until(&self, now: Timestamp) -> Option<Timestamp> {
        self.trip
            .as_ref()
            .map(|trip| trip.until)
            .filter(|&until| now < until)
    }

    /// Takes a new order, or says when it may.
    pub(super) fn admit(&mut self, now: Timestamp) -> Result<(), Timestamp> {
        let Some(trip) = &mut self.trip else {
            return Ok(());
        };
        if now >= trip.next_round {
            (trip.next_round, trip.orders_left) = (now + OPEN_FOR, PROBES);
        }
        trip.orders_left = trip.orders_left.checked_sub(1).ok_or(trip.next_round)?;
        Ok(())
    }

    /// Gives the new state if this call took the route out of service, or brought it back.
    pub(super) fn record(
        &mut self,
        call: Call,
        failed: bool,
        now: Timestamp,
    ) -> Option<BreakerState> {
        let state = self.state(now);
        let window = match call {
            Call::Request => &mut self.requests,
            Call::Inquiry => &mut self.inquiries,
        };
        let until = now + OPEN_FOR;
        let tripped = Trip {
            until,
            successes: 0,
            next_round: until,
            orders_left: 0,
        };
        match &mut self.trip {
            Some(_) if state == BreakerState::Open => None,
            Some(trip) if failed => {
                *trip = tripped;
                None
            }
            Some(trip) => {
                // The other kind keeps its record until a call of its own succeeds.
                window.clear();
                trip.successes += 1;
                self.trip
                    .take_if(|trip| trip.successes == PROBES)
                    .map(|_| BreakerState::Closed)
            }
            None => {
                window.truncate(WINDOW_CALLS - 1);
                window.push_front(failed);
                let opens =
                    failed && window.iter().filter(|&&failed| failed).count() >= FAILURES_TO_OPEN;
                self.trip = opens.then_some(tripped);
                opens.then_some(BreakerState::Open)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + TimeDelta::seconds(seconds)
    }

    /// `x` and `.` are a failed and a good request, `!` and `i` the same for an inquiry.
    fn play(breaker: &mut Breaker, second: i64, calls: &str) -> BreakerState {
        for call in calls.chars() {
            let kind = if "x.".contains(call) {
                Call::Request
            } else {
                Call::Inquiry
            };
            breaker.record(kind, "x!".contains(call), at(second));
        }
        breaker.state(at(second))
    }

    #[test]
    fn it_opens_at_half_of_the_last_ten_calls_of_a_kind() {
        for (calls, state) in [
            ("xxxx", BreakerState::Closed),
            ("xxxx......x", BreakerState::Closed),
            ("xxxx.....x", BreakerState::Open),
            ("xiiixiiixiiixiiix", BreakerState::Open),
            ("!!!!!", BreakerState::Open),
        ] {
            assert_eq!(play(&mut Breaker::default(), 0, calls), state, "{calls}");
        }
    }

    #[test]
    fn after_thirty_seconds_three_probes_decide() {
        let mut breaker = Breaker::default();
        play(&mut breaker, 0, "xxxxx");
        assert_eq!(play(&mut breaker, 29, "..."), BreakerState::Open);
        assert_eq!(play(&mut breaker, 30, "..x"), BreakerState::Open);
        assert_eq!(play(&mut breaker, 60, ".."), BreakerState::HalfOpen);
        assert_eq!(play(&mut breaker, 60, ".xxxx"), BreakerState::Closed);
    }

    #[test]
    fn orders_that_never_pay_do_not_keep_it_shut() {
        let mut breaker = Breaker::default();
        play(&mut breaker, 0, "xxxxx");
        let answers = [29, 30, 30, 30, 31, 60].map(|second| breaker.admit(at(second)));
        assert_eq!(
            answers,
            [Err(at(30)), Ok(()), Ok(()), Ok(()), Err(at(60)), Ok(())]
        );
    }
}
