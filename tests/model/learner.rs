//! The model's orders and passes. A pass is a ticket or an extension.

use std::collections::BTreeMap;

use chrono::Months;
use hanbeon::Timestamp;

use super::billing::Subscription;
use super::catalogue::Offer;
use super::holds::Hold;
use crate::support::*;

/// What a sale takes off a plan's price.
pub const SALE_OFF: i64 = 7_000;

pub struct Order {
    /// The service's, once it has been seen.
    pub id: String,
    pub offer: &'static Offer,
    pub paid: i64,
    pub returned: i64,
    pub tax_free: bool,
    pub paid_at: Timestamp,
    /// Which of the learner's subscriptions it is for, counted from the first.
    pub subscription: Option<usize>,
    pub disputed: bool,
    /// Whether it has a `starts_at`.
    pub starts_later: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Trial,
    Period,
    Pack,
    Upgrade,
    Package,
    Extension,
}

#[derive(Clone, Copy, Default)]
pub struct Lessons {
    pub left: i64,
    /// By the learner, less those given back.
    pub taken: i64,
    /// By support, less those that it removed.
    pub added: i64,
    /// For other tickets of its pool.
    pub borne: i64,
    /// From the ticket before.
    pub carried: i64,
}

pub struct Pass {
    /// The service's, once it has been seen.
    pub id: String,
    pub order: usize,
    pub kind: Kind,
    pub rests_on: Option<usize>,
    pub from: Timestamp,
    pub sold_until: Timestamp,
    pub until: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub sold: i64,
    /// The time that was sold.
    pub length: TimeDelta,
    /// How far each hold, by its number, has moved its start and its end.
    pub moved: BTreeMap<usize, [TimeDelta; 2]>,
    /// When lessons were last carried over to it.
    pub carried_at: Option<Timestamp>,
    /// Lessons that are still to come, and so are not in `lessons`.
    pub booked: Vec<(Timestamp, String)>,
    pub carried_out: i64,
    /// How its lessons stood from each moment on.
    pub lessons: Vec<(Timestamp, Lessons)>,
    pub lesson_ids: Vec<String>,
}

pub struct Learner {
    pub now: Timestamp,
    pub orders: Vec<Order>,
    pub passes: Vec<Pass>,
    pub subscriptions: Vec<Subscription>,
    pub holds: Vec<Hold>,
    /// The plans that the catalogue has changed: their price, tax status and sale's end.
    pub listed: BTreeMap<&'static str, (i64, bool, Timestamp)>,
    /// The date of the last plan-wide price.
    pub takes_newcomers_until: Timestamp,
    pub card_declines: bool,
}

/// In Seoul's calendar.
pub fn months_on(time: Timestamp, months: i64) -> Timestamp {
    time + hours(9) + Months::new(months.try_into().unwrap()) - hours(9)
}

/// How many midnights in Seoul lie between.
pub fn days_between(earlier: Timestamp, later: Timestamp) -> i64 {
    ((later + hours(9)).date_naive() - (earlier + hours(9)).date_naive()).num_days()
}

impl Pass {
    pub fn at(&self, time: Timestamp) -> Lessons {
        let unused = Lessons {
            left: self.sold,
            ..Lessons::default()
        };
        self.lessons
            .iter()
            .rfind(|(since, _)| *since <= time)
            .map_or(unused, |(_, lessons)| *lessons)
    }

    pub fn change(&mut self, now: Timestamp, change: impl FnOnce(&mut Lessons)) {
        let mut lessons = self.at(now);
        change(&mut lessons);
        lessons.left = lessons
            .left
            .min(self.sold + lessons.added.max(0) + lessons.carried);
        self.lessons.push((now, lessons));
    }

    /// Carried lessons go first, and then paid ones. Removed ones count as used. It is below 0 by
    /// the carried lessons that are left.
    pub fn used(&self, time: Timestamp) -> i64 {
        let lessons = self.at(time);
        (self.sold + lessons.added.max(0) - lessons.left).min(self.sold)
    }

    pub fn has_room(&self, time: Timestamp) -> bool {
        self.used(time) + self.at(time).carried > 0
    }

    pub fn is_queued(&self) -> bool {
        self.ended_at.is_none() && [Kind::Period, Kind::Package].contains(&self.kind)
    }

    pub fn is_ticket(&self) -> bool {
        self.ended_at.is_none() && self.kind != Kind::Extension
    }
}

impl Learner {
    pub fn new(now: Timestamp) -> Self {
        Self {
            now,
            orders: Vec::new(),
            passes: Vec::new(),
            subscriptions: Vec::new(),
            holds: Vec::new(),
            listed: BTreeMap::new(),
            takes_newcomers_until: now - days(1),
            card_declines: false,
        }
    }

    /// Outside a sale.
    pub fn list_price(&self, offer: &Offer) -> i64 {
        self.listed
            .get(offer.id)
            .map_or(offer.price, |listed| listed.0)
    }

    /// The catalogue's price, and whether it is tax-free.
    pub fn listing(&self, offer: &Offer) -> (i64, bool) {
        match self.listed.get(offer.id) {
            Some(&(price, tax_free, until)) if self.now < until => (price - SALE_OFF, tax_free),
            Some(&(price, tax_free, _)) => (price, tax_free),
            None => (offer.price, false),
        }
    }

    pub fn pay(&mut self, offer: &'static Offer, paid: i64, subscription: Option<usize>) {
        let tax_free = self.listing(offer).1;
        self.orders.push(Order {
            id: String::new(),
            offer,
            paid,
            returned: 0,
            tax_free,
            paid_at: self.now,
            subscription,
            disputed: false,
            starts_later: false,
        });
    }

    /// For the order that was paid last.
    pub fn grant(
        &mut self,
        kind: Kind,
        sold: i64,
        [from, until]: [Timestamp; 2],
        rests_on: Option<usize>,
    ) -> usize {
        self.passes.push(Pass {
            id: String::new(),
            order: self.orders.len() - 1,
            kind,
            rests_on,
            from,
            sold_until: until,
            until,
            ended_at: None,
            sold,
            length: until - from,
            moved: BTreeMap::new(),
            carried_at: None,
            booked: Vec::new(),
            carried_out: 0,
            lessons: Vec::new(),
            lesson_ids: Vec::new(),
        });
        self.passes.len() - 1
    }

    pub fn find(&self, wanted: impl Fn(&Pass) -> bool) -> Vec<usize> {
        (0..self.passes.len())
            .filter(|&at| wanted(&self.passes[at]))
            .collect()
    }

    /// Something new starts after every period, at the first moment that leaves it `months` before
    /// the next ticket.
    pub fn first_free_moment(&self, earliest: Timestamp, months: i64) -> Timestamp {
        let tickets = || {
            self.passes
                .iter()
                .filter(|pass| pass.is_ticket() && ![Kind::Trial, Kind::Pack].contains(&pass.kind))
        };
        let is_free = |&start: &Timestamp| {
            tickets().all(|pass| {
                pass.until <= start
                    || (pass.kind != Kind::Period && months_on(start, months) <= pass.from)
            })
        };
        let moments = tickets().map(|pass| pass.until.max(earliest));
        moments.chain([earliest]).filter(is_free).min().unwrap()
    }

    fn pay_ahead(&mut self, offer: &'static Offer, starts_at: Option<Timestamp>) -> Timestamp {
        self.pay(offer, offer.price, None);
        self.orders.last_mut().unwrap().starts_later = starts_at.is_some();
        starts_at.unwrap_or(self.now)
    }

    pub fn buy_pack(&mut self, offer: &'static Offer, starts_at: Option<Timestamp>) {
        let start = self.pay_ahead(offer, starts_at);
        self.grant(
            Kind::Pack,
            offer.lessons,
            [start, start + days(offer.length)],
            None,
        );
        self.hold_the_purchase();
    }

    pub fn buy_package(&mut self, offer: &'static Offer, starts_at: Option<Timestamp>) {
        let earliest = self.pay_ahead(offer, starts_at);
        let start = self.first_free_moment(earliest, offer.length);
        for month in 0..offer.length {
            self.grant(
                Kind::Package,
                offer.lessons,
                [months_on(start, month), months_on(start, month + 1)],
                None,
            );
        }
        self.hold_the_purchase();
    }

    pub fn buy_extension(&mut self, offer: &'static Offer, ticket: usize) {
        let start = self.passes[ticket].until.max(self.now);
        self.pay(offer, offer.price, None);
        let extension = self.grant(
            Kind::Extension,
            0,
            [start, start + days(offer.length)],
            Some(ticket),
        );
        self.hold_the_purchase();
        self.passes[ticket].until = self.passes[extension].until;
    }

    /// Those in force.
    pub fn extensions_of(&self, ticket: usize) -> Vec<usize> {
        self.find(|pass| {
            pass.kind == Kind::Extension && pass.ended_at.is_none() && pass.rests_on == Some(ticket)
        })
    }

    /// The ticket's extensions that have not begun move with its end.
    pub fn move_end(&mut self, ticket: usize, by: TimeDelta) {
        self.passes[ticket].until += by;
        for at in self.extensions_of(ticket) {
            if self.now < self.passes[at].from {
                self.shift(at, by);
            }
        }
    }

    pub fn shift(&mut self, at: usize, by: TimeDelta) {
        let pass = &mut self.passes[at];
        (pass.from, pass.sold_until, pass.until) =
            (pass.from + by, pass.sold_until + by, pass.until + by);
    }

    /// The pass, and all in force that rest on it.
    pub fn with_all_above(&self, pass: usize) -> Vec<usize> {
        let above = self.find(|other| other.rests_on == Some(pass) && other.ended_at.is_none());
        [pass]
            .into_iter()
            .chain(above.into_iter().flat_map(|at| self.with_all_above(at)))
            .collect()
    }

    pub fn end(&mut self, pass: usize) {
        for at in self.with_all_above(pass) {
            let Pass {
                kind,
                from,
                until,
                rests_on,
                ended_at: None,
                ..
            } = self.passes[at]
            else {
                continue;
            };
            self.passes[at].ended_at = Some(self.now);
            if let Some(ticket) = rests_on
                .filter(|&ticket| kind == Kind::Extension && self.passes[ticket].ended_at.is_none())
            {
                let unused = until - self.now.clamp(from, until);
                self.passes[ticket].until -= unused;
                for later in self.find(|other| {
                    other.kind == kind && other.rests_on == rests_on && other.ended_at.is_none()
                }) {
                    self.shift(
                        later,
                        if later > at {
                            -unused
                        } else {
                            TimeDelta::zero()
                        },
                    );
                }
                self.fit_to_hold(|pass, _| pass.kind == Kind::Extension, TimeDelta::zero());
            }
            self.on_pass_ended(at);
        }
    }
}
