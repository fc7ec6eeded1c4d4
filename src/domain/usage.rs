//! How much of a grant is used up, given its history and what it rests on.
//!
//! An upgrade rests on its period's ticket or on the upgrade before, and an extension on what it
//! extends. A period and its upgrades are a *pool*: a lesson taken on any of them counts against all.

use super::access::GrantKind;
use super::calendar::Timestamp;
use super::grant_history::{History, LATEST};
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

    /// What a policy sees of the grant `id`, when the grants `leaving` are refunded together.
    pub(crate) fn part(&self, id: &str, leaving: &[String]) -> Option<Part> {
        let grant = self.find(id)?;
        let counted = match grant.kind {
            GrantKind::Enrollment => Some((grant.history.progress(LATEST), 100)),
            GrantKind::Extension => self.used_during(grant),
            _ => self.pool(grant, leaving).used(),
        };
        Some(Part {
            valid_from: grant.revoked_at.unwrap_or(grant.valid_from),
            valid_until: grant.revoked_at.or(grant.sold_until),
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

    fn pool<'a>(&'a self, ticket: &'a Sold, leaving: &[String]) -> Pool<'a> {
        let period = self.down_from(ticket).last().unwrap_or(ticket);
        let mut upgrades = self.resting_on(std::slice::from_ref(&period.id));
        upgrades.retain(|grant| grant.kind == GrantKind::Ticket);
        let tickets = [period].into_iter().chain(upgrades);
        let (leaving, staying) = tickets.partition(|ticket| leaving.contains(&ticket.id));
        Pool { leaving, staying }
    }

    /// How the lessons left on each ticket must change so that, when the upgrade `id` goes back
    /// without its period, the tickets that stay hold just the lessons that stay paid for.
    pub(crate) fn lessons_to_move(&self, id: &str, leaving: &[String]) -> Vec<(&str, i64)> {
        let Some(pool) = self.find(id).map(|ticket| self.pool(ticket, leaving)) else {
            return Vec::new();
        };
        let Some((used, of)) = pool.used() else {
            return Vec::new();
        };
        let sold: i64 = pool
            .leaving
            .iter()
            .map(|ticket| ticket.history.lessons_sold)
            .sum();
        let own: i64 = pool
            .leaving
            .iter()
            .map(|ticket| ticket.history.lessons_used(LATEST))
            .sum();
        // Their share of the use is rounded up, which leaves the learner the odd lesson.
        let excess = own - (sold * used + of - 1) / of;
        [
            spread(&pool.leaving, excess),
            spread(&pool.staying, -excess),
        ]
        .concat()
    }
}

/// The tickets of a period and its upgrades, by whether a refund ends them.
struct Pool<'a> {
    leaving: Vec<&'a Sold>,
    staying: Vec<&'a Sold>,
}

impl Pool<'_> {
    /// Lessons that were taken before an upgrade was bought do not count against it alone.
    fn used(&self) -> Option<(i64, i64)> {
        let bought_at = self.leaving.iter().map(|ticket| ticket.created_at).min()?;
        let used_by = |ticket: &Sold, time| ticket.history.lessons_used(time);
        let earlier: i64 = self
            .staying
            .iter()
            .map(|ticket| used_by(ticket, bought_at).min(used_by(ticket, LATEST)))
            .sum();
        let all = || self.leaving.iter().chain(&self.staying);
        let used = all().map(|ticket| used_by(ticket, LATEST)).sum::<i64>() - earlier;
        let sold = all().map(|ticket| ticket.history.lessons_sold).sum::<i64>() - earlier;
        (sold > 0).then_some((used, sold))
    }
}

/// Adds `lessons` to `tickets`, or takes them off, as far as each one's sold lessons allow.
fn spread<'a>(tickets: &[&'a Sold], mut lessons: i64) -> Vec<(&'a str, i64)> {
    let mut moves = Vec::new();
    for ticket in tickets {
        let used = ticket.history.lessons_used(LATEST);
        let change = lessons.clamp(used - ticket.history.lessons_sold, used);
        lessons -= change;
        moves.extend((change != 0).then_some((ticket.id.as_str(), change)));
    }
    moves
}
