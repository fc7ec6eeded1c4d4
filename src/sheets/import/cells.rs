//! Reads a row's cells by their column's name.

use chrono::{Datelike, NaiveDate};

use super::Row;
use crate::domain::contact::{self, Contact};
use crate::domain::ids::{PLAIN_ID, is_plain_id};
use crate::sheets::values;
use crate::sheets::write::without_formula_guard;

pub(crate) struct BadCell {
    pub column: &'static str,
    pub problem: String,
}

pub(super) struct Cells<'a> {
    pub columns: &'static [&'static str],
    pub row: &'a Row,
}

impl Cells<'_> {
    pub(super) fn optional<T, E: Into<String>>(
        &self,
        column: &'static str,
        read: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, BadCell> {
        let text = self
            .columns
            .iter()
            .zip(&self.row.cells)
            .find(|&(&name, text)| name == column && !text.is_empty());
        text.map(|(_, text)| read(text))
            .transpose()
            .map_err(|problem| BadCell {
                column,
                problem: problem.into(),
            })
    }

    pub(super) fn required<T>(
        &self,
        column: &'static str,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T, BadCell> {
        self.optional(column, read)?.ok_or_else(|| BadCell {
            column,
            problem: "is empty".to_owned(),
        })
    }

    pub(super) fn count(&self, column: &'static str, most: u16) -> Result<Option<u16>, BadCell> {
        self.optional(column, |text| {
            let number = values::amount(text.trim_end_matches(['%', '일', '회']))
                .ok()
                .and_then(|number| u16::try_from(number).ok());
            number
                .filter(|&number| number <= most)
                .ok_or_else(|| format!("`{text}` is not a whole number from 0 to {most}"))
        })
    }

    pub(super) fn contact(&self) -> Result<Contact, BadCell> {
        let name = |text: &str| {
            Some(without_formula_guard(text).to_owned())
                .filter(|name| contact::is_line(name, contact::MAX_NAME_CHARS))
                .ok_or("must be one line of at most 100 characters")
        };
        // Excel takes a mobile number for a number, and drops its zero.
        let restore = |digits: String| {
            if digits.len() == 10 && digits.starts_with("10") {
                format!("0{digits}")
            } else {
                digits
            }
        };
        Ok(Contact {
            name: self.optional("name", name)?,
            phone: self.optional("phone", |text| {
                Ok::<_, String>(restore(contact::phone(values::id(text)?)?))
            })?,
            email: self.optional("email", |text| contact::email(without_formula_guard(text)))?,
        })
    }
}

pub(super) fn plain_id(text: &str) -> Result<String, String> {
    let id = values::id(text)?;
    if is_plain_id(id) {
        Ok(id.to_owned())
    } else {
        Err(format!("`{id}` is not {PLAIN_ID}"))
    }
}

/// An id at a gateway. It may be a billing key, so no error repeats it.
pub(super) fn token(text: &str) -> Result<String, String> {
    let id = values::id(text).map_err(|_| {
        "is no id. If Excel has turned it into a number, export \
         the file again and do not save it from Excel"
    })?;
    if id.bytes().all(|byte| byte.is_ascii_graphic()) && id.contains(|c| c != '.') {
        Ok(id.to_owned())
    } else {
        Err("must be ASCII without spaces".to_owned())
    }
}

pub(super) fn day(text: &str) -> Result<NaiveDate, String> {
    Some(values::date(text)?)
        .filter(|day| (2000..2200).contains(&day.year()))
        .ok_or_else(|| format!("`{text}` is not between the years 2000 and 2199"))
}
