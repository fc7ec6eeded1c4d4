//! The spans that books are kept by: a month, a quarter or a half-year in Seoul.

use std::fmt;
use std::ops::Range;

use chrono::{Datelike, NaiveDate};

use super::calendar::{Timestamp, at_hour};
use super::language::{Lang, Phrase};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Months {
    first_day: NaiveDate,
    /// 1, 3 or 6.
    count: u32,
}

impl Months {
    /// The month that `day` is in.
    pub(crate) fn of(day: NaiveDate) -> Self {
        Self {
            first_day: day.with_day(1).unwrap_or(day),
            count: 1,
        }
    }

    /// Reads `2027-01`, `2027-Q1` or `2027-H1`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (year, part) = text.split_once('-')?;
        let (count, number) = match part.split_at_checked(1)? {
            ("Q", number) => (3, number),
            ("H", number) => (6, number),
            _ => (1, part),
        };
        let year = year
            .parse()
            .ok()
            .filter(|year| (1970..9000).contains(year))?;
        let month = u32::from(number.parse::<u8>().ok()?.checked_sub(1)?) * count + 1;
        Some(Self {
            first_day: NaiveDate::from_ymd_opt(year, month, 1)?,
            count,
        })
    }

    pub(crate) const fn is_one(self) -> bool {
        self.count == 1
    }

    pub(crate) const fn first_day(self) -> NaiveDate {
        self.first_day
    }

    pub(crate) fn last_day(self) -> NaiveDate {
        self.next().first_day.pred_opt().unwrap_or(self.first_day)
    }

    pub(crate) fn next(self) -> Self {
        Self {
            first_day: self.first_day + chrono::Months::new(self.count),
            ..self
        }
    }

    pub(crate) fn previous(self) -> Self {
        Self {
            first_day: self.first_day - chrono::Months::new(self.count),
            ..self
        }
    }

    pub(crate) fn span(self) -> Range<Timestamp> {
        at_hour(self.first_day, 0)..at_hour(self.next().first_day, 0)
    }

    /// The quarter, or with 6 the half-year, that it begins in.
    pub(crate) fn widened(self, count: u32) -> Self {
        let month0 = self.first_day.month0() / count * count;
        Self {
            first_day: self.first_day.with_month0(month0).unwrap_or(self.first_day),
            count,
        }
    }

    /// Which month, quarter or half of its year it is, from 1.
    fn number(self) -> u32 {
        self.first_day.month0() / self.count + 1
    }
}

impl fmt::Display for Months {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, number) = (self.first_day.year(), self.number());
        match self.count {
            1 => write!(f, "{year}-{number:02}"),
            3 => write!(f, "{year}-Q{number}"),
            _ => write!(f, "{year}-H{number}"),
        }
    }
}

impl Phrase for Months {
    fn say(&self, lang: Lang) -> String {
        let (year, number) = (self.first_day.year(), self.number());
        match (lang, self.count) {
            (Lang::English, _) => self.to_string(),
            (_, 1) => format!("{year}년 {number}월"),
            (_, 3) => format!("{year}년 {number}분기"),
            _ => format!(
                "{year}년 {}",
                if number == 1 {
                    "상반기"
                } else {
                    "하반기"
                }
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_is_read_as_it_is_written_and_ends_on_its_last_day() {
        for (text, last_day) in [
            ("2028-02", "2028-02-29"),
            ("2027-Q4", "2027-12-31"),
            ("2027-H1", "2027-06-30"),
        ] {
            let months = Months::parse(text).unwrap();
            assert_eq!(
                [months.to_string(), months.last_day().to_string()],
                [text, last_day]
            );
        }
        for text in [
            "2027-13", "2027-00", "2027-Q5", "2027-H3", "2027", "2027-", "27-01", "2027-월",
        ] {
            assert_eq!(Months::parse(text), None, "{text}");
        }
    }
}
