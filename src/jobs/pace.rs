//! Slows renewals down while buyers keep this process busy. Nobody is waiting for a renewal.

use std::time::{Duration, Instant};

/// The process is busy if requests that write come closer together than this.
const BUSY_GAP: Duration = Duration::from_millis(20);
const WINDOW: Duration = Duration::from_millis(250);
/// The wait between two starts in a lane of a busy process. A charge of ours takes two starts.
pub(super) const GAP: Duration = Duration::from_millis(40);

pub(super) struct Pace {
    since: Instant,
    requests: u32,
    busy: bool,
}

impl Pace {
    pub(super) const fn new(now: Instant, requests: u32) -> Self {
        Self {
            since: now,
            requests,
            busy: false,
        }
    }

    /// `requests` is a running count, which may wrap.
    pub(super) fn is_busy(&mut self, now: Instant, requests: u32) -> bool {
        let passed = now - self.since;
        if passed >= WINDOW {
            *self = Self {
                busy: BUSY_GAP * requests.wrapping_sub(self.requests) > passed,
                ..Self::new(now, requests)
            };
        }
        self.busy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_busy_above_fifty_requests_a_second() {
        let start = Instant::now();
        let mut pace = Pace::new(start, u32::MAX - 9);
        let seen = [(1_000, 40), (2_000, 91), (2_100, 91), (3_000, 100)]
            .map(|(ms, requests)| pace.is_busy(start + Duration::from_millis(ms), requests));
        assert_eq!(seen, [false, true, true, false]);
    }
}
