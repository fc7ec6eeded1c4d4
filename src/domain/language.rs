//! The two languages that people read, and how a value is written in each. Times are Seoul's.

use chrono::NaiveDate;

use super::calendar::{Timestamp, in_seoul, is_midnight};
use super::ids::OrderId;
use super::money::Money;
use super::text_enum::text_enum;

text_enum! {
    #[derive(Default)]
    pub(crate) enum Lang {
        #[default]
        Korean = "ko",
        English = "en",
    }
}

/// The sentence for `lang`, with its `{names}` filled in.
macro_rules! say {
    ($lang:expr, $korean:literal, $english:literal) => {
        match $lang {
            $crate::domain::language::Lang::Korean => format!($korean),
            $crate::domain::language::Lang::English => format!($english),
        }
    };
}
pub(crate) use say;

/// A value that a person can read.
pub(crate) trait Phrase {
    /// As it stands inside a sentence.
    fn say(&self, lang: Lang) -> String;

    /// For the API and the log.
    fn in_english(&self) -> String {
        self.say(Lang::English)
    }
}

impl Lang {
    pub(crate) const fn t<'a>(self, korean: &'a str, english: &'a str) -> &'a str {
        match self {
            Self::Korean => korean,
            Self::English => english,
        }
    }

    /// `phrase` as it stands alone, in a heading, a button or a cell: with a capital first letter.
    pub(crate) fn label(self, phrase: impl Phrase) -> String {
        let mut text = phrase.say(self);
        if let Some(first) = text.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        text
    }

    pub(crate) fn money(self, money: Money) -> String {
        match self {
            Self::Korean => money.in_korean(),
            Self::English => money.to_string(),
        }
    }

    /// Of instalments, so never one.
    pub(crate) fn months(self, count: i32) -> String {
        format!("{count}{}", self.t("개월", " months"))
    }

    pub(crate) fn time(self, time: Timestamp) -> String {
        let layout = self.t("%Y. %-m. %-d. %H:%M", "%-d %b %Y, %H:%M");
        in_seoul(time).format(layout).to_string()
    }

    /// How long something lasts that ends at `end`: a whole last day, or else that day with its time.
    pub(crate) fn until(self, end: Timestamp) -> String {
        match is_midnight(end) {
            true => self.day(end - chrono::TimeDelta::seconds(1)),
            false => format!("{} {}", self.day(end), in_seoul(end).format("%H:%M")),
        }
    }

    pub(crate) fn day(self, time: Timestamp) -> String {
        in_seoul(time).date().say(self)
    }
}

impl Phrase for Money {
    fn say(&self, lang: Lang) -> String {
        lang.money(*self)
    }
}

impl Phrase for Timestamp {
    /// English names the zone, since the API's other times are UTC.
    fn say(&self, lang: Lang) -> String {
        lang.time(*self) + lang.t("", " KST")
    }
}

impl Phrase for NaiveDate {
    fn say(&self, lang: Lang) -> String {
        let layout = lang.t("%Y년 %-m월 %-d일", "%-d %B %Y");
        self.format(layout).to_string()
    }
}

macro_rules! same_in_both_languages {
    ($($name:ty),+) => {$(
        impl Phrase for $name {
            fn say(&self, _: Lang) -> String {
                self.to_string()
            }
        }
    )+};
}

same_in_both_languages!(String, &str, OrderId, i32, i64, u8, u32, usize);

impl<T: Phrase> Phrase for &T {
    fn say(&self, lang: Lang) -> String {
        T::say(self, lang)
    }
}

impl<T: Phrase> Phrase for Box<T> {
    fn say(&self, lang: Lang) -> String {
        T::say(self, lang)
    }
}

impl<T: Phrase> Phrase for Vec<T> {
    fn say(&self, lang: Lang) -> String {
        let each: Vec<_> = self.iter().map(|item| item.say(lang)).collect();
        each.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_seoul_s_in_both_languages() {
        let time: Timestamp = "2027-01-30T23:05:00Z".parse().unwrap();
        assert_eq!(time.say(Lang::Korean), "2027. 1. 31. 08:05");
        assert_eq!(time.in_english(), "31 Jan 2027, 08:05 KST");
        assert_eq!(Lang::Korean.day(time), "2027년 1월 31일");
    }
}
