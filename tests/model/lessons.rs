//! What time does to the model's lessons: bookings take place or lapse, and unused ones are carried over.

use hanbeon::Timestamp;

use super::learner::{Kind, Learner, Pass};
use crate::support::*;

impl Pass {
    /// Those that are neither used nor booked.
    pub fn free_lessons(&self, now: Timestamp) -> i64 {
        self.at(now).left - i64::try_from(self.booked.len()).unwrap()
    }

    pub fn take(&mut self, time: Timestamp, lesson_id: String) {
        self.lesson_ids.push(lesson_id);
        self.change(time, |lessons| {
            (lessons.left, lessons.taken) = (lessons.left - 1, lessons.taken + 1)
        });
    }
}

impl Learner {
    fn covers(&self, pass: &Pass, time: Timestamp) -> bool {
        pass.is_ticket() && (pass.from..pass.until).contains(&time) && !self.is_held(time)
    }

    /// The tickets that have a lesson for `time`, from the one that ends first.
    pub fn usable_at(&self, time: Timestamp) -> Vec<usize> {
        let mut usable =
            self.find(|pass| self.covers(pass, time) && pass.free_lessons(self.now) > 0);
        usable.sort_by_key(|&at| (self.passes[at].until, self.passes[at].from));
        usable
    }

    pub fn look_at_lessons(&mut self) {
        for at in 0..self.passes.len() {
            let mut booked = std::mem::take(&mut self.passes[at].booked);
            booked.retain(|&(time, _)| self.covers(&self.passes[at], time));
            booked.sort();
            let (now, pass) = (self.now, &mut self.passes[at]);
            for (time, lesson_id) in booked {
                if time <= now {
                    pass.take(time, lesson_id);
                } else if pass.free_lessons(now) > 0 {
                    pass.booked.push((time, lesson_id));
                }
            }
        }
        let mut periods = self.find(Pass::is_queued);
        periods.sort_by_key(|&at| self.passes[at].from);
        for (place, &period) in periods.iter().enumerate() {
            self.carry(period, &periods[place + 1..]);
        }
    }

    fn carry(&mut self, period: usize, later: &[usize]) {
        let (now, mut pool) = (self.now, self.with_all_above(period));
        pool.retain(|&at| self.passes[at].kind != Kind::Extension);
        let limit = self.orders[self.passes[*pool.last().unwrap()].order]
            .offer
            .carry_over();
        for &at in &pool {
            let end = self.passes[at].until;
            let Some(&next) = later.iter().find(|&&next| end < self.passes[next].until) else {
                continue;
            };
            let taker = &self.passes[next];
            let gone: i64 = pool.iter().map(|&at| self.passes[at].carried_out).sum();
            let count = self.passes[at].at(now).left.min(limit - gone);
            if count > 0 && end.max(taker.from) <= now && taker.from <= end + days(30) {
                self.passes[next].carried_at = Some(now);
                self.passes[at].carried_out += count;
                self.passes[at].change(now, |lessons| lessons.left -= count);
                self.passes[next].change(now, |lessons| {
                    (lessons.left, lessons.carried) =
                        (lessons.left + count, lessons.carried + count)
                });
            }
        }
    }
}
