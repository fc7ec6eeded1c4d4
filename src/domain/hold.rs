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
    /// Whether it has not been fitted to the hold yet.
    pub is_new: bool,
    /// How far the hold has moved it as a whole.
    pub postponed: TimeDelta,
    /// How much longer the hold has made it.
    pub lengthened: TimeDelta,
}

/// How far the start and the end of a pass move.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub start: TimeDelta,
    pub end: TimeDelta,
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

    /// How each of `passes`, which are in the order of their starts, must move to fit the hold as it
    /// now is. `unused` is what it has just been cut short by.
    ///
    /// A pass gains the days that the hold takes of it. Its start moves only with what it follows, so
    /// a class with a start of its own keeps that.
    pub(crate) fn moves(self, passes: &[Pass<'_>], unused: TimeDelta, now: Timestamp) -> Vec<Move> {
        let (mut moves, mut free_from) = (Vec::<Move>::new(), self.from);
        for pass in passes {
            let mut start = TimeDelta::zero();
            if self.from <= pass.valid.start && now < pass.valid.start {
                let leaders = (passes.iter().zip(&moves)).filter(|(other, _)| pass.follows(other));
                let with_leader = leaders.map(|(_, by)| by.end).max_by_key(TimeDelta::abs);
                start = match pass.postponed {
                    by if by.is_zero() => with_leader.unwrap_or_default(),
                    by => with_leader.unwrap_or(-unused).max(-by),
                };
                if pass.is_queued {
                    start = start.max(free_from - pass.valid.start);
                }
            }
            let end = start + self.gain(pass, start, unused, now);
            if pass.is_queued && self.from < pass.sold_until {
                free_from = free_from.max(pass.sold_until + end);
            }
            let base =
                (passes.iter().zip(&mut moves)).find(|(base, _)| pass.extends == Some(base.id));
            if let Some((_, of_base)) = base.filter(|_| !end.is_zero()) {
                of_base.end = end;
            }
            moves.push(Move { start, end });
        }
        moves
    }

    /// How much longer `pass` must become once its start has moved by `start`.
    fn gain(
        self,
        pass: &Pass<'_>,
        start: TimeDelta,
        unused: TimeDelta,
        now: Timestamp,
    ) -> TimeDelta {
        let (was_met, end) = (!pass.lengthened.is_zero(), pass.valid.end + start);
        let days = self.days_within(pass.valid.start + start..self.until);
        match pass.extends {
            _ if end <= now || !(was_met || pass.is_new) => TimeDelta::zero(),
            // The refund of an earlier extension can bring it to before the hold.
            Some(_) if end - pass.lengthened <= self.from => -pass.lengthened,
            None if end <= self.from => TimeDelta::zero(),
            None if was_met && start.is_zero() => -unused.min(pass.lengthened),
            _ => days - pass.lengthened,
        }
    }
}

impl Pass<'_> {
    fn follows(&self, earlier: &Self) -> bool {
        let is_next = [earlier.valid.end, earlier.sold_until].contains(&self.valid.start);
        self.extends == Some(earlier.id) || (self.is_queued && is_next)
    }
}
