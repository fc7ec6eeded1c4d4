//! A ticket or an enrollment from an old system.

use chrono::NaiveDate;

use super::cells::{BadCell, Cells, day, plain_id};
use super::{Parsed, Row};
use crate::domain::contact::Contact;

pub(crate) struct AccessRow {
    pub customer_id: String,
    pub product_id: String,
    pub valid_from: Option<NaiveDate>,
    pub valid_through: Option<NaiveDate>,
    pub lessons: Option<u16>,
    pub lessons_left: Option<u16>,
    pub progress: Option<u16>,
    pub contact: Contact,
}

impl Parsed for AccessRow {
    const COLUMNS: &[&str] = &[
        "customer_id",
        "product_id",
        "valid_from",
        "valid_through",
        "lessons",
        "lessons_left",
        "progress",
        "name",
        "phone",
        "email",
    ];
    const REQUIRED: usize = 2;

    fn parse(row: &Row) -> Result<Self, BadCell> {
        let cells = Cells {
            columns: Self::COLUMNS,
            row,
        };
        Ok(Self {
            customer_id: cells.required("customer_id", plain_id)?,
            product_id: cells.required("product_id", plain_id)?,
            valid_from: cells.optional("valid_from", day)?,
            valid_through: cells.optional("valid_through", day)?,
            lessons: cells.count("lessons", 1_000)?,
            lessons_left: cells.count("lessons_left", 1_000)?,
            progress: cells.count("progress", 100)?,
            contact: cells.contact()?,
        })
    }
}
