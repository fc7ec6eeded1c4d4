//! A hold (홀딩) stops a learner's subject for a time, and all that they have of it moves by the days held.

use std::ops::Range;

use chrono::TimeDelta;

use super::calendar::{Timestamp, day_of};
use super::text_enum::text_enum;

text_enum! {
    pub(crate) enum HoldStatus {
        Scheduled = "scheduled",
        Active = "active",
        Ended = "ended",
        /// Ended before it began.
        Canceled = "canceled",
    }
}

/// When a subject is held. Its days are the midnights in Seoul that it spans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hold {
    pub from: Timestamp,
    pub until: Timestamp,
}

/// A ticket, an enrollment or an extension that is in force and has an end.
pub(crate) struct Pass<'a> {
    pub id: &'a str,
    /// If it is an extension, the id of what it extends. That one's end includes its days.
    pub extends: Option<&'a str>,
    pub valid: Range<Timestamp>,
    pub sold_until: Timestamp,
    /// Whether it is a paid period or a month of a package. No two of those may share a day.
    pub is_queued: bool,
    /// How far this hold has moved it, if it has.
    pub moved: Option<TimeDelta>,
}

impl Hold {
    pub(crate) fn status(self, now: Timestamp) -> HoldStatus {
        match now {
            _ if self.from == self.until => HoldStatus::Canceled,
            _ if now < self.from => HoldStatus::Scheduled,
            _ if now < self.until => HoldStatus::Active,
            _ => HoldStatus::Ended,
        }
    }

    pub(crate) fn covers(self, time: Timestamp) -> bool {
        self.status(time) == HoldStatus::Active
    }

    pub(crate) fn is_over(self, now: Timestamp) -> bool {
        matches!(self.status(now), HoldStatus::Ended | HoldStatus::Canceled)
    }

    pub(crate) fn days(self) -> TimeDelta {
        self.days_within(self.from..self.until)
    }

    pub(crate) fn days_within(self, span: Range<Timestamp>) -> TimeDelta {
        let days = day_of(span.end.min(self.until)) - day_of(span.start.max(self.from));
        days.max(TimeDelta::zero())
    }

    /// Of its days from `start` on, the time that has passed and the time that is still to come.
    pub(crate) fn split(self, start: Timestamp, now: Timestamp) -> (TimeDelta, TimeDelta) {
        let days = self.days_within(start..self.until);
        let passed = if now < self.until {
            (now - start.max(self.from)).clamp(TimeDelta::zero(), days)
        } else {
            days
        };
        (passed, days - passed)
    }

    /// Whether something that starts at `start` moves as a whole. Otherwise only its end does.
    pub(crate) fn moves_start(self, start: Timestamp, now: Timestamp) -> bool {
        self.from <= start && now < start
    }

    /// How far each of `passes`, which are in the order of their starts, moves when the hold is placed.
    pub(crate) fn place(self, passes: &[Pass<'_>], now: Timestamp) -> Vec<TimeDelta> {
        self.reach(passes, |_| Some(self.from), now)
    }

    /// The same for those that are bought afterwards. `start_of` gives the start of such a purchase.
    pub(crate) fn reach(
        self,
        passes: &[Pass<'_>],
        start_of: impl Fn(&Pass<'_>) -> Option<Timestamp>,
        now: Timestamp,
    ) -> Vec<TimeDelta> {
        let by = |pass: &Pass<'_>| {
            let start =
                start_of(pass).filter(|_| pass.moved.is_none() && self.from < pass.valid.end);
            start.map_or(TimeDelta::zero(), |start| {
                self.days_within(start..self.until)
            })
        };
        self.without_overlap(passes, passes.iter().map(by).collect(), now)
    }

    /// The same when it ends early, and its `unused` days are taken back. What was bought meanwhile
    /// to follow a pass comes back with that.
    pub(crate) fn take_back(
        self,
        passes: &[Pass<'_>],
        unused: TimeDelta,
        now: Timestamp,
    ) -> Vec<TimeDelta> {
        let mut moves = Vec::<TimeDelta>::new();
        for pass in passes {
            let follows = |earlier: &Pass<'_>| match pass.extends {
                Some(id) => id == earlier.id,
                None => {
                    pass.is_queued
                        && [earlier.valid.end, earlier.sold_until].contains(&pass.valid.start)
                }
            };
            let leaders = passes
                .iter()
                .zip(&moves)
                .filter(|(earlier, _)| follows(earlier));
            let by = match pass.moved {
                _ if pass.valid.end <= self.from.max(now) => TimeDelta::zero(),
                Some(moved) => -unused.min(moved),
                None if now < pass.valid.start => {
                    leaders.map(|(_, &by)| by).min().unwrap_or_default()
                }
                None => TimeDelta::zero(),
            };
            for (base, its_move) in passes.iter().zip(&mut moves) {
                if pass.extends == Some(base.id) {
                    *its_move = by.min(*its_move);
                }
            }
            moves.push(by);
        }
        self.without_overlap(passes, moves, now)
    }

    /// A package with a start of its own gives way to a ticket that would now run into it.
    fn without_overlap(
        self,
        passes: &[Pass<'_>],
        mut moves: Vec<TimeDelta>,
        now: Timestamp,
    ) -> Vec<TimeDelta> {
        let (mut free_from, mut pushed) = (self.from, Vec::new());
        for (pass, by) in passes.iter().zip(&mut moves) {
            if let Some((_, push)) = pushed.iter().find(|(id, _)| pass.extends == Some(*id)) {
                *by += *push;
            }
            if pass.is_queued && self.from < pass.sold_until {
                let push = free_from - (pass.valid.start + *by);
                if self.moves_start(pass.valid.start, now) && push > TimeDelta::zero() {
                    *by += push;
                    pushed.push((pass.id, push));
                }
                free_from = free_from.max(pass.sold_until + *by);
            }
        }
        moves
    }
}
