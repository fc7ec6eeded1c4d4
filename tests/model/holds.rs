//! The model's holds: what they move, and how long they have stopped a pass's clock.

use hanbeon::Timestamp;

use super::learner::{Kind, Learner, Pass, days_between};
use crate::support::*;

pub struct Hold {
    pub id: String,
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Hold {
    /// How many of its days lie between two moments.
    pub fn days(&self, start: Timestamp, end: Timestamp) -> i64 {
        days_between(start.max(self.from), end.min(self.until)).max(0)
    }
}

impl Learner {
    pub fn open_hold(&self) -> Option<&Hold> {
        (self.holds.last()).filter(|hold| hold.from < hold.until && self.now < hold.until)
    }

    pub fn is_held(&self, time: Timestamp) -> bool {
        (self.holds.iter()).any(|hold| (hold.from..hold.until).contains(&time))
    }

    pub fn place_hold(&mut self, hold: Hold) {
        let (from, by) = (hold.from, days(hold.days(hold.from, hold.until)));
        self.holds.push(hold);
        for at in self.find(|pass| pass.ended_at.is_none() && from < pass.until) {
            self.move_for_hold(at, by);
        }
        self.make_way();
    }

    /// For the order that was paid last.
    pub fn hold_the_purchase(&mut self) {
        let Some(hold) = self.open_hold() else {
            return;
        };
        let bought = self.find(|pass| pass.order + 1 == self.orders.len());
        let (from, by) = (
            hold.from,
            days(hold.days(self.passes[bought[0]].from, hold.until)),
        );
        for at in bought {
            if from < self.passes[at].until {
                self.move_for_hold(at, by);
            }
        }
        self.make_way();
    }

    pub fn end_hold(&mut self) {
        let (now, number) = (self.now, self.holds.len() - 1);
        let hold = &mut self.holds[number];
        let (from, unused) = (hold.from, days(hold.days(now, hold.until)));
        hold.until = now.max(from);
        let mut waiting = self.find(|pass| pass.ended_at.is_none() && from.max(now) < pass.until);
        waiting.sort_by_key(|&at| self.passes[at].from);
        let own = |pass: &Pass| pass.moved.get(&number).map(|&by| by.min(unused));
        let mut back = Vec::<(usize, TimeDelta)>::new();
        for at in waiting {
            let pass = &self.passes[at];
            // A ticket's end is that of its last extension.
            let with_extensions = (self.extensions_of(at).into_iter().chain([at]))
                .filter(|&at| from.max(now) < self.passes[at].until)
                .filter_map(|at| own(&self.passes[at]));
            let leaders = back.iter().filter(|&&(other, _)| {
                let leader = &self.passes[other];
                let is_next = [leader.until, leader.sold_until].contains(&pass.from);
                now < pass.from
                    && (pass.is_queued() && is_next
                        || pass.kind == Kind::Extension && pass.rests_on == Some(other))
            });
            let by = with_extensions.max().or(leaders.map(|&(_, by)| by).max());
            back.push((at, by.unwrap_or_default()));
        }
        for (at, by) in back {
            self.move_for_hold(at, -by);
        }
        self.make_way();
    }

    fn move_for_hold(&mut self, at: usize, by: TimeDelta) {
        if by.is_zero() {
            return;
        }
        let (now, number) = (self.now, self.holds.len() - 1);
        let (from, pass) = (self.holds[number].from, &mut self.passes[at]);
        let has_yet_to_start = from <= pass.from && now < pass.from;
        *pass.moved.entry(number).or_default() += by;
        pass.until += by;
        if from < pass.sold_until {
            pass.sold_until += by;
        }
        if has_yet_to_start {
            pass.from += by;
        }
        if let Some(subscription) = self
            .running()
            .filter(|own| own.ticket == at && from < own.period_end())
        {
            subscription.billing = (subscription.period_end() + by, 0);
            if !has_yet_to_start {
                subscription.held += by;
            }
        }
    }

    /// No period or month may start before the one ahead of it is over.
    fn make_way(&mut self) {
        let from = self.holds.last().unwrap().from;
        let mut queue = self.find(|pass| pass.is_queued() && from < pass.sold_until);
        queue.sort_by_key(|&at| self.passes[at].from);
        for pair in queue.windows(2) {
            let overlap = self.passes[pair[0]].sold_until - self.passes[pair[1]].from;
            if overlap > TimeDelta::zero() {
                for at in self.extensions_of(pair[1]).into_iter().chain([pair[1]]) {
                    self.move_for_hold(at, overlap);
                }
            }
        }
    }

    /// How much of the time that was sold has passed.
    pub fn time_used(&self, pass: &Pass) -> TimeDelta {
        let holds = pass.moved.keys().map(|&number| &self.holds[number]);
        let stopped = holds
            .filter(|hold| hold.from < pass.sold_until)
            .map(|hold| {
                let all = days(hold.days(pass.from, hold.until));
                match self.now < hold.until {
                    true => all
                        .min(self.now - hold.from.max(pass.from))
                        .max(TimeDelta::zero()),
                    false => all,
                }
            });
        self.now - pass.from - stopped.sum::<TimeDelta>()
    }

    /// Which day of its 7 an order is on.
    pub fn day_of_order(&self, order: usize) -> i64 {
        let own = self.find(|pass| pass.order == order);
        let start = match self.orders[order].starts_later {
            true => self.passes[own[0]].from,
            false => self.orders[order].paid_at,
        };
        let has_met = |number: &usize| {
            own.iter()
                .any(|&at| self.passes[at].moved.contains_key(number))
        };
        let held = (0..self.holds.len())
            .filter(has_met)
            .map(|number| self.holds[number].days(start, self.now));
        days_between(start, self.now) - held.sum::<i64>()
    }
}
