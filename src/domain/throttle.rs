//! Rate limits, by key.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use chrono::TimeDelta;

use super::calendar::Timestamp;

/// `burst` at once, then one more `every` so long.
#[derive(Clone, Copy)]
pub(crate) struct Rate {
    pub burst: i32,
    pub every: TimeDelta,
}

impl Rate {
    /// When an allowance that would be whole at `whole_at` is so after one more use. `None` if it is used up.
    pub(crate) fn spend(self, whole_at: Option<Timestamp>, now: Timestamp) -> Option<Timestamp> {
        Some(whole_at.map_or(now, |at| at.max(now)) + self.every)
            .filter(|&at| at - now <= self.every * self.burst)
    }
}

/// For each key, when its allowance will be whole again. A key whose allowance is whole is forgotten.
#[derive(Default)]
pub(crate) struct Throttle(Mutex<HashMap<String, Timestamp>>);

impl Throttle {
    pub(crate) fn allows(&self, key: &str, rate: Rate, now: Timestamp) -> bool {
        let mut spent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if spent.len() == spent.capacity() {
            spent.retain(|_, whole_at| *whole_at > now);
        }
        let whole_at = rate.spend(spent.get(key).copied(), now);
        whole_at
            .map(|at| spent.insert(key.to_owned(), at))
            .is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_a_steady_rate_for_each_key() {
        let throttle = Throttle::default();
        let rate = Rate {
            burst: 2,
            every: TimeDelta::seconds(10),
        };
        let asks = [("a", 0), ("a", 0), ("a", 9), ("b", 9), ("a", 10), ("a", 10)];
        let answers = asks.map(|(key, second)| {
            throttle.allows(
                key,
                rate,
                Timestamp::UNIX_EPOCH + TimeDelta::seconds(second),
            )
        });
        assert_eq!(answers, [true, true, false, true, true, false]);
    }
}
