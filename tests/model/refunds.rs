//! What the model's policies give back.

use chrono::TimeDelta;

use super::learner::{Kind, Learner, Pass};

/// So many out of so many.
type Share = (i64, i64);

fn further(one: Share, other: Share) -> Share {
    if one.0 * other.1 > other.0 * one.1 {
        one
    } else {
        other
    }
}

fn rounded_up((some, of): Share) -> i64 {
    (some + of - 1) / of
}

impl Learner {
    fn is_over(&self, pass: &Pass) -> bool {
        pass.ended_at.is_some() || pass.length <= self.time_used(pass)
    }

    fn by_days(&self, pass: &Pass) -> Share {
        match self.is_over(pass) {
            true => (1, 1),
            false => (
                self.time_used(pass).num_days().max(0),
                pass.length.num_days().max(1),
            ),
        }
    }

    /// The ticket's period, and then all upgrades on that.
    fn pool(&self, ticket: usize) -> Vec<usize> {
        let period = std::iter::successors(Some(ticket), |&at| self.passes[at].rests_on)
            .last()
            .unwrap();
        let mut tickets = self.with_all_above(period);
        tickets.retain(|&at| self.passes[at].kind != Kind::Extension);
        tickets
    }

    /// From its purchase on, each lesson takes an equal part of all that is left in the pool.
    fn by_pool(&self, at: usize) -> Share {
        let pool = self.pool(at);
        let sold = |count: usize| {
            pool[..count]
                .iter()
                .map(|&at| self.passes[at].sold)
                .sum::<i64>()
        };
        let sum = |count: &dyn Fn(&Pass) -> i64| {
            pool.iter().map(|&at| count(&self.passes[at])).sum::<i64>()
        };
        // Lessons that come late make none that were taken before them free.
        let used = |time| {
            let came = self.passes[pool[0]].carried_at.filter(|&came| came <= time);
            let floor = came.map_or(0, |came| {
                let before = came - TimeDelta::nanoseconds(1);
                sum(&|pass| pass.used(before)).max(0)
                    + sum(&|pass| pass.at(time).taken - pass.at(before).taken).min(0)
            });
            sum(&|pass| pass.used(time)).max(floor).max(0)
        };
        // What was used while there were `count` tickets or fewer.
        let used_with = |count: usize| {
            let later = pool[count..]
                .iter()
                .map(|&at| used(self.orders[self.passes[at].order].paid_at));
            later.fold(used(self.now).min(sold(count)), Ord::min)
        };
        let first = pool.iter().position(|&other| other == at).unwrap_or(0);
        let stages = (first + 1..=pool.len()).map(|count| {
            (
                sold(count) - used_with(count),
                sold(count) - used_with(count - 1),
            )
        });
        let unused = stages
            .filter(|&(_, of)| of > 0)
            .reduce(|one, other| (one.0 * other.0, one.1 * other.1));
        unused.map_or((0, 0), |(left, of)| (of - left, of))
    }

    fn whole_lessons(&self, at: usize) -> i64 {
        let (used, of) = self.by_pool(at);
        self.passes[at].sold * used / of.max(1)
    }

    fn by_lessons(&self, at: usize, leaving: &[usize]) -> Share {
        let pass = &self.passes[at];
        if pass.kind == Kind::Extension {
            let ticket = &self.passes[pass.rests_on.unwrap()];
            let then = ticket.at(pass.from);
            let taken = (ticket.at(self.now).taken - then.taken).max(0);
            return (taken, then.left.max(taken));
        }
        if pass.kind == Kind::Upgrade && pass.sold > 0 && !leaving.contains(&self.pool(at)[0]) {
            return (self.whole_lessons(at), pass.sold);
        }
        self.by_pool(at)
    }

    fn used(&self, at: usize, leaving: &[usize]) -> Share {
        let pass = &self.passes[at];
        match self.by_lessons(at, leaving) {
            _ if self.is_over(pass) => (1, 1),
            (_, 0) => self.by_days(pass),
            lessons if pass.sold == 0 => further(lessons, self.by_days(pass)),
            lessons => lessons,
        }
    }

    /// What the table leaves of a month.
    fn by_table(&self, at: usize, leaving: &[usize]) -> Share {
        match further(self.used(at, leaving), self.by_days(&self.passes[at])) {
            (0, _) => (1, 1),
            (used, of) if used * 3 < of => (2, 3),
            (used, of) if used * 2 < of => (1, 2),
            _ => (0, 1),
        }
    }

    fn value(&self, order: usize, policy: &str, leaving: &[usize]) -> i64 {
        let is_new = self.day_of_order(order) <= 7;
        let (own, order) = (self.find(|pass| pass.order == order), &self.orders[order]);
        let left = order.paid - order.returned;
        let untouched =
            |&at: &usize| !self.is_over(&self.passes[at]) && self.by_lessons(at, leaving).0 == 0;
        let worth = |&at: &usize| {
            let (used, of) = self.used(at, leaving);
            let (kept, of) = if policy == "tuition" {
                self.by_table(at, leaving)
            } else {
                (of - used, of)
            };
            rounded_up((left * kept, of))
        };
        match policy {
            "course" => {
                let (used, of) = self.used(own[0], leaving);
                if is_new && used * 10 < of { left } else { 0 }
            }
            "lessons" if is_new && own.iter().all(untouched) => left,
            _ => rounded_up((own.iter().map(worth).sum(), own.len().try_into().unwrap())),
        }
    }

    fn leaving_with(&self, order: usize) -> Vec<usize> {
        self.find(|pass| pass.order == order)
            .into_iter()
            .flat_map(|at| self.with_all_above(at))
            .collect()
    }

    /// The order's own amount and then each linked order's. Empty if nothing goes back.
    pub fn quote(&self, order: usize) -> Vec<(usize, i64)> {
        if self
            .find(|pass| pass.order == order && pass.ended_at.is_none())
            .is_empty()
        {
            return Vec::new();
        }
        let leaving = self.leaving_with(order);
        let own = self.value(order, self.orders[order].offer.policy, &leaving);
        let mut linked: Vec<_> = leaving
            .iter()
            .map(|&at| self.passes[at].order)
            .filter(|&other| other != order)
            .collect();
        linked.sort_unstable();
        let linked = linked
            .into_iter()
            .map(|other| (other, self.value(other, "remote", &leaving)));
        [(order, own)]
            .into_iter()
            .chain(linked)
            .filter(|_| own > 0)
            .collect()
    }

    pub fn refund_by_policy(&mut self, order: usize) {
        let (quote, leaving) = (self.quote(order), self.leaving_with(order));
        if self.passes[leaving[0]].kind == Kind::Upgrade {
            self.share_out_the_lessons(&leaving);
        }
        for (order, amount) in quote {
            self.orders[order].returned += amount;
        }
        self.end_order(order);
    }

    /// The tickets that stay bear whatever use the upgrade's refund has not charged for.
    fn share_out_the_lessons(&mut self, leaving: &[usize]) {
        let (going, staying): (Vec<_>, Vec<_>) = self
            .pool(leaving[0])
            .into_iter()
            .partition(|at| leaving.contains(at));
        let now = self.now;
        let mut owed: i64 = going
            .iter()
            .map(|&at| self.passes[at].used(now) - self.whole_lessons(at))
            .sum();
        for at in staying {
            let ticket = &mut self.passes[at];
            let taken = owed.clamp(-ticket.used(now).max(0), ticket.sold - ticket.used(now));
            ticket.change(now, |lessons| {
                (lessons.left, lessons.borne) = (lessons.left - taken, lessons.borne + taken)
            });
            owed -= taken;
        }
    }

    /// If its own ticket is full, it goes to one that has borne lessons for another.
    pub fn give_lesson_back(&mut self, at: usize) {
        let now = self.now;
        let bears = |&other: &usize| {
            self.passes[other].at(now).borne > 0 && self.passes[other].has_room(now)
        };
        let bearer = self
            .pool(at)
            .into_iter()
            .find(bears)
            .filter(|_| !self.passes[at].has_room(now));
        self.passes[at].change(now, |lessons| {
            (lessons.left, lessons.taken) = (lessons.left + 1, lessons.taken - 1);
            lessons.borne += i64::from(bearer.is_some());
        });
        if let Some(other) = bearer {
            self.passes[other].change(now, |lessons| {
                (lessons.left, lessons.borne) = (lessons.left + 1, lessons.borne - 1)
            });
        }
    }

    pub fn end_order(&mut self, order: usize) {
        for pass in self.find(|pass| pass.order == order) {
            self.end(pass);
        }
    }
}
