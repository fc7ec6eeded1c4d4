//! How much of a grant is used up, given its history and what it rests on.
//!
//! An upgrade rests on its period's ticket or on the upgrade before, and an extension on what it
//! extends. A period and its upgrades are a *pool*: a lesson taken on any of them counts against all
//! that had been bought by then.

use chrono::TimeDelta;

use super::access::GrantKind;
use super::calendar::Timestamp;
use super::grant_history::{History, LATEST};
use super::hold::Hold;
use super::policy::Part;

/// One of a learner's grants.
pub(crate) struct Sold {
    pub id: String,
    pub kind: GrantKind,
    pub rests_on: Option<String>,
    pub valid_from: Timestamp,
    /// Without free days and extensions, which make nothing refundable for longer.
    pub sold_until: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    pub created_at: Timestamp,
    pub history: History,
    /// Those that have moved it.
    pub holds: Vec<Hold>,
}

/// All of one learner's grants, oldest first.
pub(crate) struct Usage(pub Vec<Sold>);

impl Usage {
    fn find(&self, id: &str) -> Option<&Sold> {
        self.0.iter().find(|grant| grant.id == id)
    }

    fn base_of(&self, grant: &Sold) -> Option<&Sold> {
        self.find(grant.rests_on.as_ref()?)
    }

    /// `grant`, what it rests on, what that rests on, and so on.
    fn down_from<'a>(&'a self, grant: &'a Sold) -> impl Iterator<Item = &'a Sold> {
        std::iter::successors(Some(grant), |grant| self.base_of(grant))
    }

    /// The grants in force that rest on one of `ids`, directly or through another.
    pub(crate) fn resting_on(&self, ids: &[String]) -> Vec<&Sold> {
        let rests = |grant: &&Sold| {
            self.down_from(grant)
                .skip(1)
                .any(|base| ids.contains(&base.id))
        };
        let others = self
            .0
            .iter()
            .filter(|grant| grant.revoked_at.is_none() && !ids.contains(&grant.id));
        others.filter(rests).collect()
    }

    /// `start`, moved by the days since then for which any of the grants `ids` has been on hold.
    pub(crate) fn after_holds(
        &self,
        start: Timestamp,
        ids: &[String],
        now: Timestamp,
    ) -> Timestamp {
        let grants = self.0.iter().filter(|grant| ids.contains(&grant.id));
        let mut holds: Vec<_> = grants.flat_map(|grant| &grant.holds).collect();
        holds.sort_by_key(|hold| (hold.from, hold.until));
        holds.dedup();
        let held = holds.iter().map(|hold| hold.days_within(start..now));
        start + held.sum::<TimeDelta>()
    }

    /// What a policy sees of the grant `id`, when the grants `leaving` are refunded together. Its
    /// days on hold are cut out of its span.
    pub(crate) fn part(&self, id: &str, leaving: &[String], now: Timestamp) -> Option<Part> {
        let grant = self.find(id)?;
        let counted = match grant.kind {
            GrantKind::Enrollment => Some((grant.history.progress(LATEST), 100)),
            GrantKind::Extension => self.used_during(grant),
            _ => self.pool(grant).charged_to(grant, leaving),
        };
        let (mut start, mut end) = (grant.valid_from, grant.sold_until);
        for hold in (grant.holds.iter()).filter(|hold| Some(hold.from) < grant.sold_until) {
            let (passed, to_come) = hold.split(grant.valid_from, now);
            (start, end) = (start + passed, end.map(|end| end - to_come));
        }
        Some(Part {
            valid_from: grant.revoked_at.unwrap_or(start),
            valid_until: grant.revoked_at.or(end),
            counted,
            also_by_days: grant.kind != GrantKind::Enrollment && grant.history.lessons_sold == 0,
        })
    }

    /// Of the lessons or progress that were left when an extension's days began, what was used since.
    fn used_during(&self, extension: &Sold) -> Option<(i64, i64)> {
        let (base, began) = (self.base_of(extension)?, extension.valid_from);
        let history = &base.history;
        let (used, left) = match base.kind {
            GrantKind::Enrollment => (
                history.progress(LATEST) - history.progress(began),
                100 - history.progress(began),
            ),
            _ => (
                history.lessons_taken(LATEST) - history.lessons_taken(began),
                history.lessons_left(began),
            ),
        };
        let of = left.max(used);
        (of > 0).then_some((used.max(0), of))
    }

    fn pool<'a>(&'a self, ticket: &'a Sold) -> Pool<'a> {
        let period = self.down_from(ticket).last().unwrap_or(ticket);
        let mut upgrades = self.resting_on(std::slice::from_ref(&period.id));
        upgrades.retain(|grant| grant.kind == GrantKind::Ticket);
        Pool { period, upgrades }
    }

    /// How the lessons left in the pool of ticket `id` must change, so that each upgrade that is
    /// `leaving` bears the lessons that it stays paid for, and the other tickets bear the rest.
    pub(crate) fn lessons_to_move(&self, id: &str, leaving: &[String]) -> Vec<(&str, i64)> {
        let Some(pool) = self.find(id).map(|ticket| self.pool(ticket)) else {
            return Vec::new();
        };
        let is_going = |ticket: &&Sold| ticket.id != pool.period.id && leaving.contains(&ticket.id);
        let (going, others): (Vec<_>, Vec<_>) = pool.tickets().partition(is_going);
        let excess =
            |ticket: &Sold| ticket.history.lessons_used(LATEST) - pool.whole_lessons(ticket);
        let mut moves: Vec<_> = going
            .into_iter()
            .map(|ticket| (ticket.id.as_str(), excess(ticket)))
            .collect();
        let total: i64 = moves.iter().map(|(_, change)| change).sum();
        moves.retain(|&(_, change)| change != 0);
        [moves, spread(&others, -total)].concat()
    }

    /// The ticket that a lesson of ticket `id` goes back to: its own, unless a refund has moved the
    /// use to another of its pool. `None` if no ticket has room for it.
    pub(crate) fn takes_lesson_back(&self, id: &str) -> Option<&str> {
        let own = self.find(id)?;
        let has_room = |ticket: &&Sold| ticket.history.has_room();
        let in_force = Some(own)
            .filter(|own| own.revoked_at.is_none())
            .filter(has_room);
        let bears_it =
            |ticket: &&Sold| ticket.revoked_at.is_none() && ticket.history.lessons_pooled() < 0;
        let bearer = self.pool(own).tickets().filter(bears_it).find(has_room);
        let taker = in_force.or(bearer).or(Some(own).filter(has_room))?;
        Some(&taker.id)
    }
}

/// Keeps a share's terms small enough to multiply with any amount.
const FINEST_SHARE: i64 = 1_000_000;

struct Pool<'a> {
    period: &'a Sold,
    /// Those in force, oldest first.
    upgrades: Vec<&'a Sold>,
}

impl<'a> Pool<'a> {
    fn tickets(&self) -> impl Iterator<Item = &'a Sold> + use<'a> {
        [self.period].into_iter().chain(self.upgrades.clone())
    }

    /// The share of `ticket` that its refund keeps. While the period stays that is a number of whole
    /// lessons, because the period's ticket must bear the others.
    fn charged_to(&self, ticket: &Sold, leaving: &[String]) -> Option<(i64, i64)> {
        match ticket.history.lessons_sold {
            sold @ 1.. if ticket.id != self.period.id && !leaving.contains(&self.period.id) => {
                Some((self.whole_lessons(ticket), sold))
            }
            _ => self.share_used(ticket),
        }
    }

    /// Rounded down, so that the refund is rounded up.
    fn whole_lessons(&self, ticket: &Sold) -> i64 {
        self.share_used(ticket)
            .map_or(0, |(used, of)| ticket.history.lessons_sold * used / of)
    }

    /// Lessons that were carried over go first, from whichever ticket a lesson is taken. They do not
    /// stand in for those that were taken before they came.
    fn used_by(&self, time: Timestamp) -> i64 {
        let sum = |count: &dyn Fn(&History) -> i64| -> i64 {
            self.tickets().map(|ticket| count(&ticket.history)).sum()
        };
        let used = |time| sum(&|own| own.lessons_used(time) - own.carried_left(time)).max(0);
        match (self.period.history.carried_in_at()).filter(|&at| at < time) {
            Some(came) => {
                let taken_since = sum(&|own| own.lessons_taken(time) - own.lessons_taken(came));
                used(time).max(used(came) + taken_since.min(0))
            }
            None => used(time),
        }
    }

    /// Each purchase starts a stage. A stage's lessons use up the same share of what was then left
    /// of every ticket, so a later upgrade cannot make earlier lessons cheaper.
    fn share_used(&self, ticket: &Sold) -> Option<(i64, i64)> {
        let used_by = |time| self.used_by(time);
        let mut sold: i64 = self
            .tickets()
            .map(|ticket| ticket.history.lessons_sold)
            .sum();
        let (mut used, mut unused) = (used_by(LATEST), None::<(i64, i64)>);
        for stage in self.upgrades.iter().rev().chain([&self.period]) {
            // A lesson that has since been given back was never taken.
            let earlier = used_by(stage.created_at)
                .min(used)
                .min(sold - stage.history.lessons_sold);
            let (left, of) = (sold - used, sold - earlier);
            unused = match unused {
                _ if of == 0 => unused,
                Some(_) if left == of => unused,
                Some((some, all)) if some < all => Some(coarsened(some * left, all * of)),
                _ => Some((left, of)),
            };
            if stage.id == ticket.id {
                break;
            }
            (used, sold) = (earlier, sold - stage.history.lessons_sold);
        }
        unused.map(|(left, of)| (of - left, of))
    }
}

const fn coarsened(some: i64, of: i64) -> (i64, i64) {
    if of <= FINEST_SHARE {
        (some, of)
    } else {
        ((some * FINEST_SHARE + of - 1) / of, FINEST_SHARE)
    }
}

/// Adds `lessons` to `tickets`, or takes them off, as far as each one's sold and carried lessons allow.
fn spread<'a>(tickets: &[&'a Sold], mut lessons: i64) -> Vec<(&'a str, i64)> {
    let mut moves = Vec::new();
    for ticket in tickets {
        let used = ticket.history.lessons_used(LATEST);
        let unused = ticket.history.lessons_sold - used + ticket.history.carried_left(LATEST);
        let change = lessons.clamp(-unused, used);
        lessons -= change;
        moves.extend((change != 0).then_some((ticket.id.as_str(), change)));
    }
    moves
}
