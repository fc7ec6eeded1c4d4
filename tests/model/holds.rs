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
        self.holds.push(hold);
        self.fit_to_hold(|_, _| true, TimeDelta::zero());
    }

    /// For the order that was paid last.
    pub fn hold_the_purchase(&mut self) {
        self.fit_to_hold(|pass, orders| pass.order + 1 == orders, TimeDelta::zero());
    }

    pub fn end_hold(&mut self) {
        let (now, hold) = (self.now, self.holds.last_mut().unwrap());
        let unused = days(hold.days(now, hold.until));
        hold.until = now.max(hold.from);
        self.fit_to_hold(|_, _| false, unused);
    }

    /// A pass gains the days that the hold takes of it, and what follows it makes way. `is_new` also gets
    /// the number of orders.
    pub fn fit_to_hold(&mut self, is_new: impl Fn(&Pass, usize) -> bool, unused: TimeDelta) {
        if self.open_hold().is_none() && unused.is_zero() {
            return;
        }
        let (now, number) = (self.now, self.holds.len() - 1);
        let (from, zero) = (self.holds[number].from, TimeDelta::zero());
        let mut waiting = self.find(|pass| pass.ended_at.is_none() && now < pass.until);
        waiting.sort_by_key(|&at| self.passes[at].from);
        let mut moves = Vec::<(usize, [TimeDelta; 2])>::new();
        for at in waiting {
            let pass = &self.passes[at];
            let [postponed, moved] = pass.moved.get(&number).copied().unwrap_or_default();
            let base = pass.rests_on.filter(|_| pass.kind == Kind::Extension);
            let mut start = zero;
            if from <= pass.from && now < pass.from {
                let leaders = moves.iter().filter(|&&(other, _)| {
                    let leader = &self.passes[other];
                    base == Some(other)
                        || pass.is_queued()
                            && [leader.until, leader.sold_until].contains(&pass.from)
                });
                let alone = -unused.min(postponed.max(zero));
                start = leaders
                    .map(|(_, by)| by[1])
                    .max_by_key(TimeDelta::abs)
                    .unwrap_or(alone);
                if postponed > zero {
                    start = start.max(-postponed);
                }
                for &(other, by) in moves.iter().filter(|_| pass.is_queued()) {
                    let ahead = &self.passes[other];
                    if ahead.is_queued() && from < ahead.sold_until {
                        start = start.max(ahead.sold_until + by[1] - pass.from);
                    }
                }
            }
            let gained = moved - postponed;
            let due = match pass.until + start {
                _ if gained.is_zero() && !is_new(pass, self.orders.len()) => zero,
                end if base.is_some() && end - gained <= from => zero,
                end if end <= from => gained,
                _ if base.is_none() && !gained.is_zero() && start.is_zero() => {
                    (gained - unused).max(zero)
                }
                _ => days(self.holds[number].days(pass.from + start, self.holds[number].until)),
            };
            let end = start + due - gained;
            // A ticket's end is that of its last extension.
            for (_, by) in moves
                .iter_mut()
                .filter(|(other, _)| base == Some(*other) && !end.is_zero())
            {
                by[1] = end;
            }
            moves.push((at, [start, end]));
        }
        for (at, by) in moves.into_iter().filter(|(_, by)| *by != [zero; 2]) {
            self.move_for_hold(at, by);
        }
    }

    fn move_for_hold(&mut self, at: usize, [start, end]: [TimeDelta; 2]) {
        let number = self.holds.len() - 1;
        let (from, pass) = (self.holds[number].from, &mut self.passes[at]);
        let moved = pass.moved.entry(number).or_default();
        *moved = [moved[0] + start, moved[1] + end];
        (pass.from, pass.until) = (pass.from + start, pass.until + end);
        if from < pass.sold_until {
            pass.sold_until += end;
        }
        if let Some(subscription) = self
            .running()
            .filter(|own| own.ticket == at && from < own.period_end())
        {
            subscription.delay += end;
            subscription.held += end - start;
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
