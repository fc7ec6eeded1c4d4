//! The service's time: the system's, plus in test mode an offset that the database keeps, so that
//! it survives a restart and all processes share it.

use std::sync::atomic::{AtomicI64, Ordering};

use chrono::{SubsecRound, TimeDelta, Utc};

use super::{Store, StoreError, settings};
use crate::config::Mode;
use crate::domain::calendar::Timestamp;

const OFFSET_SETTING: &str = "clock_offset_ms";

pub(super) struct Clock {
    mode: Mode,
    offset_ms: AtomicI64,
}

impl Clock {
    pub(super) const fn new(mode: Mode) -> Self {
        Self {
            mode,
            offset_ms: AtomicI64::new(0),
        }
    }

    /// Cut to the microseconds that PostgreSQL keeps, so a time reads back as it was written.
    pub(super) fn now(&self) -> Timestamp {
        (Utc::now() + TimeDelta::milliseconds(self.offset_ms.load(Ordering::Relaxed)))
            .trunc_subsecs(6)
    }
}

impl Store {
    /// Picks up a move that another process made. Does nothing in live mode.
    pub(crate) async fn follow_test_clock(&self) -> Result<(), StoreError> {
        if self.clock.mode == Mode::Test
            && let Some(offset_ms) = settings::get(&self.reader, OFFSET_SETTING).await?
            && self.clock.offset_ms.fetch_max(offset_ms, Ordering::Relaxed) < offset_ms
        {
            self.restores.follow_test_clock(self.now());
        }
        Ok(())
    }

    pub(crate) async fn move_test_clock(&self, to: Timestamp) -> Result<(), StoreError> {
        // Rounded up, so that a job due at exactly `to` is due.
        let offset_ms = (to - Utc::now()).num_milliseconds() + 1;
        settings::set(&self.writer, OFFSET_SETTING, offset_ms).await?;
        self.follow_test_clock().await
    }
}
