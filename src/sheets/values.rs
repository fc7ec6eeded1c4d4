//! Amounts, dates and ids as people write them. What could be read in two ways is refused.

use chrono::{Datelike, NaiveDate, NaiveTime};

use crate::domain::calendar::{Timestamp, day_of, from_seoul, is_storable};
use crate::domain::messages::SheetProblem;
use crate::domain::money::MAX_AMOUNT;

/// Whole won: `39000`, `39,000`, `₩39,000`, `39,000원`, `39000.00`; negative as `-1,000` or `(1,000)`.
pub(crate) fn amount(text: &str) -> Result<i64, SheetProblem> {
    let bare: String = text
        .chars()
        .filter(|c| !c.is_whitespace() && !"₩￦\\원".contains(*c))
        .collect();
    let in_brackets = bare
        .strip_prefix('(')
        .and_then(|inner| inner.strip_suffix(')'));
    let negative = in_brackets
        .or_else(|| bare.strip_prefix(['-', '−', '△']))
        .or_else(|| bare.strip_suffix('-'));
    let unsigned = negative.unwrap_or(bare.strip_prefix('+').unwrap_or(&bare));
    let digits = unsigned
        .strip_suffix(".00")
        .or(unsigned.strip_suffix(".0"))
        .unwrap_or(unsigned);
    let mut groups = digits.split(',');
    let grouped = !digits.contains(',')
        || (groups
            .next()
            .is_some_and(|first| (1..=3).contains(&first.len()))
            && groups.all(|group| group.len() == 3));
    let size = Some(digits.replace(',', ""))
        .filter(|digits| grouped && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .and_then(|digits| digits.parse::<i64>().ok());
    match size {
        Some(size) if size <= MAX_AMOUNT * 1_000 => {
            Ok(if negative.is_some() { -size } else { size })
        }
        _ => Err(SheetProblem::NotWon {
            text: text.to_owned(),
        }),
    }
}

/// Year first: `2027-01-31`, `2027.01.31`, `2027/1/31`, `2027년 1월 31일` or `20270131`, with any time after it.
pub(super) fn date(text: &str) -> Result<NaiveDate, SheetProblem> {
    // A time with a zone of its own is on the day that Seoul has then.
    if let Some(time) = text.parse().ok().filter(|&time| is_storable(time)) {
        return Ok(day_of(time));
    }
    let mut numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .filter(|part| !part.is_empty());
    let parts = match numbers.next() {
        Some(year) if year.len() == 4 => [Some(year), numbers.next(), numbers.next()],
        Some(packed) if [8, 12, 14].contains(&packed.len()) => {
            [packed.get(..4), packed.get(4..6), packed.get(6..8)]
        }
        _ => [None; 3],
    };
    let read = |[year, month, day]: [Option<&str>; 3]| {
        NaiveDate::from_ymd_opt(
            year?
                .parse()
                .ok()
                .filter(|year| (1970..=9000).contains(year))?,
            month?.parse().ok()?,
            day?.parse().ok()?,
        )
    };
    read(parts)
        .filter(|date| date.year() >= 1970)
        .ok_or_else(|| SheetProblem::NotADate {
            text: text.to_owned(),
        })
}

/// A [`date`] and then a time in Seoul, such as `9:00`, `21:00:00`, `오후 9:00` or `9:00 PM`. A date alone is its midnight.
pub(crate) fn time(text: &str) -> Result<Timestamp, SheetProblem> {
    if let Some(time) = text.parse().ok().filter(|&time| is_storable(time)) {
        return Ok(time);
    }
    let read = || {
        let numbers: Vec<_> = text
            .split(|c: char| !c.is_ascii_digit())
            .filter(|part| !part.is_empty())
            .collect();
        let clock = match numbers.first()?.len() {
            4 => numbers.get(3..)?,
            8 => numbers.get(1..)?,
            _ => return None,
        };
        let part = |at: usize| {
            clock
                .get(at)
                .map_or(Some(0), |part| part.parse::<u32>().ok())
        };
        let says = |words: [&str; 2]| words.iter().any(|word| text.to_uppercase().contains(word));
        let hour = match (part(0)?, says(["오전", "AM"]), says(["오후", "PM"])) {
            (hour @ 1..=12, is_early, is_late) if is_early != is_late => {
                hour % 12 + 12 * u32::from(is_late)
            }
            (hour, ..) => hour,
        };
        let clock =
            NaiveTime::from_hms_opt(hour, part(1)?, part(2)?).filter(|_| clock.len() <= 3)?;
        from_seoul(date(text).ok()?.and_time(clock)).filter(|&time| is_storable(time))
    };
    read().ok_or_else(|| SheetProblem::NotATime {
        text: text.to_owned(),
    })
}

/// Without the `="…"` or the apostrophe by which an export keeps Excel's hands off it.
pub(crate) fn id(text: &str) -> Result<&str, SheetProblem> {
    let id = text
        .strip_prefix("=\"")
        .and_then(|id| id.strip_suffix('"'))
        .unwrap_or(text)
        .trim_start_matches('\'');
    if id.to_ascii_uppercase().contains("E+") && id.parse::<f64>().is_ok() {
        return Err(SheetProblem::RuinedId {
            text: id.to_owned(),
        });
    }
    if id.is_empty() || id.contains(char::is_control) || id.len() > 256 {
        return Err(SheetProblem::NoId);
    }
    Ok(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_as_they_are_written_and_ambiguous_ones_refused() {
        for text in [
            "39000",
            "39,000",
            "₩ 39,000",
            "39,000원",
            "39000.00",
            "+39000",
            "000000039000",
        ] {
            assert_eq!(amount(text), Ok(39_000), "{text}");
        }
        for text in ["-1,000", "(1,000)", "△1,000", "1000-", "-₩1,000"] {
            assert_eq!(amount(text), Ok(-1_000), "{text}");
        }
        for text in [
            "",
            "39.000",
            "39,00",
            "3,9000",
            "39000.5",
            "3.9E+4",
            "--1",
            "99999999999999999999",
        ] {
            assert!(amount(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_date_starts_with_its_year() {
        for text in [
            "2027-01-31",
            "2027.01.31",
            "2027/1/31",
            "2027. 1. 31.",
            "2027년 1월 31일",
            "20270131",
            "20270131235959",
            "2027-01-31 09:00:00",
        ] {
            assert_eq!(date(text).unwrap().to_string(), "2027-01-31", "{text}");
        }
        for text in ["01/02/2027", "27-01-31", "2027-02-30", "46418", ""] {
            assert!(date(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_is_seoul_s_on_either_clock() {
        for text in [
            "2027-01-31 21:00",
            "2027.1.31 21:00:00",
            "2027. 1. 31. 오후 9:00",
            "2027-01-31 9:00 PM",
            "20270131 21:00",
            "2027-01-31T12:00:00Z",
        ] {
            assert_eq!(
                time(text).unwrap().to_string(),
                "2027-01-31 12:00:00 UTC",
                "{text}"
            );
        }
        for text in ["2027-01-31", "2027-01-31 오전 12:00"] {
            assert_eq!(
                time(text).unwrap().to_string(),
                "2027-01-30 15:00:00 UTC",
                "{text}"
            );
        }
        for text in [
            "1/31/2027 9:00",
            "2027-01-31 25:00",
            "2027-01-31 0900",
            "46418.375",
        ] {
            assert!(time(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_ruined_id_is_refused_and_a_protected_one_unwrapped() {
        assert!(id("2.55E+13").is_err());
        assert_eq!(
            [id("=\"00123\""), id("'00123"), id("12E345")],
            [Ok("00123"), Ok("00123"), Ok("12E345")]
        );
    }
}
