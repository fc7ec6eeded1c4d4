//! Refund policies: pure functions of what was paid and what has been used. The quote and the
//! refund call the same one. Every rounding is in the learner's favour.

use super::calendar::{Timestamp, day_of};
use super::messages::Failure;
use super::money::Money;
use super::text_enum::text_enum;
use crate::domain::messages::Arithmetic;

/// Counted as Korean law counts them: the day of payment is day 0, and day 7 runs to midnight.
pub(super) const WINDOW_DAYS: i64 = 7;
pub(super) const COURSE_PROGRESS_LIMIT_PERCENT: i64 = 10;

text_enum! {
    /// How much of an item goes back when its buyer asks.
    pub(crate) enum RefundPolicy {
        /// Everything, within 7 days and while less than 10% is used.
        Course = "course" => ["강의", "course"],
        /// Everything within 7 days if nothing is used. Otherwise what is unused, pro rata.
        Lessons = "lessons" => ["수업 횟수", "lessons"],
        /// The statutory table for tuition, month by month, by time or by use, whichever is further.
        Tuition = "tuition" => ["교습비 반환", "tuition"],
        /// The statutory rule for remote lessons: what is unused, pro rata.
        Remote = "remote" => ["원격 교습", "remote"],
        /// Nothing. An operator can still refund it.
        None = "none" => ["담당자 환불", "none"],
    }
}

/// An item as it stands.
pub(crate) struct Purchase {
    /// Its share of the order, less what has gone back already.
    pub paid: Money,
    /// When its 7 days began: its payment, or its start if that was set for later.
    pub counts_from: Timestamp,
    /// Of equal worth: a package's tickets, or one enrollment.
    pub parts: Vec<Part>,
}

pub(crate) struct Part {
    pub valid_from: Timestamp,
    pub valid_until: Option<Timestamp>,
    /// Lessons, or percent of a course: how many are used, of how many. Without it, days count.
    pub counted: Option<(i64, i64)>,
    /// Whether days count beside that, and the further of the two decides.
    pub also_by_days: bool,
}

pub(crate) struct Quote {
    pub amount: i64,
    pub arithmetic: Arithmetic,
}

/// A numerator and a positive denominator.
type Fraction = (i64, i64);

const fn further(one: Fraction, other: Fraction) -> Fraction {
    if one.0 * other.1 >= other.0 * one.1 {
        one
    } else {
        other
    }
}

/// To the nearest, so that neither February nor a 31st makes a month into two.
pub(super) fn tuition_months(span: chrono::TimeDelta) -> i64 {
    ((span.num_days() * 12 + 182) / 365).max(1)
}

impl Part {
    fn is_over(&self, now: Timestamp) -> bool {
        self.valid_until.is_some_and(|end| end <= now)
    }

    /// Only whole days count.
    fn days_passed(&self, now: Timestamp) -> Fraction {
        match self.valid_until {
            _ if self.is_over(now) => (1, 1),
            Some(end) if self.valid_from <= now => (
                (now - self.valid_from).num_days(),
                (end - self.valid_from).num_days().max(1),
            ),
            _ => (0, 1),
        }
    }

    fn used(&self, now: Timestamp) -> Fraction {
        match self.counted {
            Some(counted) if self.also_by_days => further(counted, self.days_passed(now)),
            Some(counted) if !self.is_over(now) => counted,
            _ => self.days_passed(now),
        }
    }

    fn unused(&self, now: Timestamp) -> Fraction {
        let (used, of) = self.used(now);
        (of - used, of)
    }

    /// The month that the learner has reached by the table, and the months after it in full.
    fn by_tuition_table(&self, now: Timestamp) -> Fraction {
        let months = self
            .valid_until
            .map_or(1, |end| tuition_months(end - self.valid_from));
        let (used, of) = further(self.used(now), self.days_passed(now));
        let (whole_months, into_month) = (used * months / of, used * months % of);
        let sixths_lost = match into_month {
            0 => 0,
            _ if into_month * 3 < of => 2,
            _ if into_month * 2 < of => 3,
            _ => 6,
        };
        let (kept, all) = ((months - whole_months) * 6 - sixths_lost, months * 6);
        let common = (1..=all)
            .rev()
            .find(|factor| kept % factor == 0 && all % factor == 0)
            .unwrap_or(1);
        (kept / common, all / common)
    }
}

impl Purchase {
    const fn in_full(&self, arithmetic: Arithmetic) -> Quote {
        Quote {
            amount: self.paid.minor(),
            arithmetic,
        }
    }

    fn pro_rata(&self, share: impl Fn(&Part) -> Fraction) -> Result<Quote, Failure> {
        let shares: Vec<_> = self.parts.iter().map(share).collect();
        let paid = self.paid.minor().unsigned_abs();
        let sum: u64 = shares
            .iter()
            .map(|&(some, of)| (paid * some.unsigned_abs()).div_ceil(of.unsigned_abs()))
            .sum();
        let parts = u64::try_from(shares.len()).unwrap_or(u64::MAX).max(1);
        let amount = i64::try_from(sum.div_ceil(parts)).unwrap_or(0);
        if shares.iter().all(|&(some, _)| some == 0) {
            return Err(Failure::AllUsed);
        }
        let whole = shares.iter().filter(|(some, of)| some == of).count();
        let started = shares
            .iter()
            .filter(|&&(some, of)| 0 < some && some < of)
            .map(|(some, of)| format!("{some}/{of}"));
        let terms: Vec<_> = started
            .chain((whole > 0).then(|| whole.to_string()))
            .collect();
        let formula = match parts {
            1 => terms.concat(),
            _ if whole == shares.len() => "1".to_owned(),
            _ => format!("({}) / {parts}", terms.join(" + ")),
        };
        let arithmetic = Arithmetic::ProRata {
            paid: self.paid,
            share: formula,
            amount: Money::new(amount, self.paid.currency()),
        };
        Ok(Quote { amount, arithmetic })
    }
}

impl RefundPolicy {
    pub(crate) fn quote(self, purchase: &Purchase, now: Timestamp) -> Result<Quote, Failure> {
        let day = (day_of(now) - day_of(purchase.counts_from))
            .num_days()
            .max(0);
        let is_waiting = now < purchase.counts_from
            && (purchase.parts.iter()).all(|part| now < part.valid_from && part.used(now).0 == 0);
        let mut parts = purchase.parts.iter();
        match self {
            Self::None => Err(Failure::NotRefundable),
            _ if is_waiting => Ok(purchase.in_full(Arithmetic::NotStarted {
                paid: purchase.paid,
            })),
            Self::Course if day > WINDOW_DAYS => Err(Failure::WindowPassed {
                days: day,
                limit: WINDOW_DAYS,
            }),
            Self::Course => match parts
                .map(|part| part.used(now))
                .map(|(used, of)| used * 100 / of)
                .max()
                .unwrap_or(0)
            {
                percent @ COURSE_PROGRESS_LIMIT_PERCENT.. => Err(Failure::TooMuchUsed {
                    percent,
                    limit: COURSE_PROGRESS_LIMIT_PERCENT,
                }),
                percent => Ok(purchase.in_full(Arithmetic::LittleUsed {
                    paid: purchase.paid,
                    day,
                    days: WINDOW_DAYS,
                    percent,
                })),
            },
            Self::Lessons
                if day <= WINDOW_DAYS
                    && parts.all(|part| {
                        !part.is_over(now) && part.counted.is_none_or(|(used, _)| used == 0)
                    }) =>
            {
                Ok(purchase.in_full(Arithmetic::NoLessonUsed {
                    paid: purchase.paid,
                    day,
                    days: WINDOW_DAYS,
                }))
            }
            Self::Lessons | Self::Remote => purchase.pro_rata(|part| part.unused(now)),
            Self::Tuition => purchase.pro_rata(|part| part.by_tuition_table(now)),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::domain::language::Phrase;
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::domain::calendar::months_after;
    use crate::domain::money::{Currency, MAX_AMOUNT};

    fn at(time: &str) -> Timestamp {
        format!("2027-{time}+09:00").parse().unwrap()
    }

    /// Paid at noon on 1 March. Each part lasts `months`.
    fn bought(won: i64, months: u32, counted: &[Option<Fraction>]) -> Purchase {
        let paid_at = at("03-01T12:00:00");
        let part = |(n, &counted)| Part {
            valid_from: months_after(paid_at, n * months).unwrap(),
            valid_until: months_after(paid_at, (n + 1) * months),
            counted,
            also_by_days: false,
        };
        Purchase {
            paid: Money::new(won, Currency::KRW),
            counts_from: paid_at,
            parts: (0..).zip(counted).map(part).collect(),
        }
    }

    fn says(policy: RefundPolicy, purchase: &Purchase, time: &str) -> String {
        policy.quote(purchase, at(time)).map_or_else(
            |why| why.code().to_string(),
            |quote| quote.amount.to_string(),
        )
    }

    #[test]
    fn a_course_goes_back_through_the_seventh_day_and_below_ten_percent() {
        let course = |progress, time| {
            says(
                RefundPolicy::Course,
                &bought(100_000, 3, &[Some((progress, 100))]),
                time,
            )
        };
        assert_eq!(course(9, "03-08T23:59:59"), "100000");
        assert_eq!(course(9, "03-09T00:00:00"), "refund_window_passed");
        assert_eq!(course(10, "03-01T12:00:00"), "too_much_used");
    }

    #[test]
    fn lessons_go_back_whole_and_then_pro_rata_with_every_later_ticket() {
        let package = |used: [i64; 3]| bought(100_000, 1, &used.map(|used| Some((used, 8))));
        assert_eq!(
            says(RefundPolicy::Lessons, &package([0, 0, 0]), "03-08T23:00:00"),
            "100000"
        );
        assert_eq!(
            says(RefundPolicy::Lessons, &package([1, 0, 0]), "03-02T00:00:00"),
            "95834"
        );
        assert_eq!(
            says(RefundPolicy::Lessons, &package([0, 0, 8]), "05-02T00:00:00"),
            "nothing_to_refund"
        );
        let quote = RefundPolicy::Lessons
            .quote(&package([2, 3, 0]), at("04-10T00:00:00"))
            .unwrap();
        assert_eq!(
            quote.arithmetic.in_english(),
            "100,000 KRW × (5/8 + 1) / 3 = 54,167 KRW"
        );
    }

    #[test]
    fn a_ticket_without_lessons_goes_back_by_its_days() {
        let unlimited = bought(31_000, 1, &[None]);
        assert_eq!(
            says(RefundPolicy::Lessons, &unlimited, "03-08T13:00:00"),
            "31000"
        );
        assert_eq!(
            says(RefundPolicy::Lessons, &unlimited, "03-12T11:00:00"),
            "21000"
        );
    }

    #[test]
    fn the_tuition_table_gives_all_two_thirds_half_or_nothing_of_the_current_month() {
        let month = |used| {
            says(
                RefundPolicy::Tuition,
                &bought(100_000, 1, &[Some((used, 12))]),
                "03-02T00:00:00",
            )
        };
        assert_eq!(
            [0, 3, 4, 5, 6].map(month),
            ["100000", "66667", "50000", "50000", "nothing_to_refund"]
        );
        let tickets = bought(300_000, 1, &[Some((8, 8)), Some((1, 8)), Some((0, 8))]);
        assert_eq!(
            says(RefundPolicy::Tuition, &tickets, "04-05T00:00:00"),
            "166667"
        );
        let quarter = bought(300_000, 3, &[Some((9, 24))]);
        assert_eq!(
            says(RefundPolicy::Tuition, &quarter, "04-05T00:00:00"),
            "166667"
        );
    }

    #[test]
    fn tuition_goes_by_the_days_that_have_passed_if_they_are_further_than_the_use() {
        let unattended = |time| {
            says(
                RefundPolicy::Tuition,
                &bought(90_000, 1, &[Some((0, 12))]),
                time,
            )
        };
        // March has 31 days: a third is over after 11, and half after 16.
        let times = [
            "03-02T11:00:00",
            "03-11T12:00:00",
            "03-12T12:00:00",
            "03-17T12:00:00",
        ];
        assert_eq!(
            times.map(unattended),
            ["90000", "60000", "45000", "nothing_to_refund"]
        );
    }

    #[test]
    fn remote_lessons_go_back_less_what_was_taken() {
        assert_eq!(
            says(
                RefundPolicy::Remote,
                &bought(99_999, 3, &[Some((70, 100))]),
                "05-01T00:00:00"
            ),
            "30000"
        );
    }

    #[test]
    fn no_policy_gives_more_than_was_paid_or_more_for_using_more() {
        let mut random = StdRng::seed_from_u64(4);
        for _ in 0..500 {
            let won = random.random_range(0..=MAX_AMOUNT);
            let months = random.random_range(1..=3);
            let (lessons, tickets) = (random.random_range(1..=1_000), random.random_range(1..=60));
            let now =
                at("03-01T12:00:00") + chrono::TimeDelta::hours(random.random_range(0..2_000));
            let used = random.random_range(0..lessons);
            for policy in RefundPolicy::ALL {
                let amount = |used| {
                    policy
                        .quote(
                            &bought(won, months, &vec![Some((used, lessons)); tickets]),
                            now,
                        )
                        .map_or(0, |quote| quote.amount)
                };
                assert!(
                    0 <= amount(used + 1)
                        && amount(used + 1) <= amount(used)
                        && amount(used) <= won,
                    "{policy}"
                );
            }
        }
    }

    #[test]
    fn thirty_one_days_from_the_end_of_february_are_one_month() {
        let mut ticket = bought(120_000, 1, &[Some((1, 4))]);
        (ticket.parts[0].valid_from, ticket.parts[0].valid_until) =
            (at("02-28T12:00:00"), Some(at("03-31T12:00:00")));
        assert_eq!(
            says(RefundPolicy::Tuition, &ticket, "03-10T00:00:00"),
            "80000"
        );
    }
}
