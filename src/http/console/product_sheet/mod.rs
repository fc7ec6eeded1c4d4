//! The catalogue as a sheet, in Korean. What is downloaded can be edited and loaded again.

mod read;

pub(super) use self::read::read;

use sea_orm::{EntityTrait, QueryOrder};
use serde_json::{Value, json};

use super::product_values;
use crate::domain::calendar::in_seoul;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{KindName, SheetProblem};
use crate::domain::policy::RefundPolicy;
use crate::domain::product::Product;
use crate::domain::secret::fingerprint;
use crate::flows::{App, Error};
use crate::http::pages::Word;
use crate::sheets::rows::plain;
use crate::store::entities::{product, seller};

#[derive(Clone, Copy)]
enum Cell {
    Text,
    Code,
    Kind,
    Currency,
    Amount,
    /// With the units that may follow the number.
    Count(&'static [&'static str]),
    Check,
    Time,
    Seller,
    Policy,
    Courses,
    /// Of the product as it was downloaded, so that an old sheet undoes no later edit.
    Version,
}

const DAYS: Cell = Cell::Count(&["일"]);
const LESSONS: Cell = Cell::Count(&["회"]);

/// Those that a sheet must have come first.
const COLUMNS: &[(Word, Cell)] = &[
    (Word::Name, Cell::Text),
    (Word::Kind, Cell::Kind),
    (Word::Price, Cell::Amount),
    (Word::NewId, Cell::Code),
    (Word::Currency, Cell::Currency),
    (Word::OnSale, Cell::Check),
    (Word::TaxFree, Cell::Check),
    (Word::Subject, Cell::Text),
    (Word::Lessons, LESSONS),
    (Word::IntervalMonths, Cell::Count(&["개월"])),
    (Word::TicketCount, Cell::Count(&["장", "회", "개"])),
    (Word::ValidDays, DAYS),
    (Word::CarryOver, LESSONS),
    (Word::HoldDays, DAYS),
    (Word::TrialDays, DAYS),
    (Word::TrialLessons, LESSONS),
    (Word::StartsAt, Cell::Time),
    (Word::Capacity, Cell::Count(&["명"])),
    (Word::SellerId, Cell::Seller),
    (Word::RefundPolicy, Cell::Policy),
    (Word::SalePrice, Cell::Amount),
    (Word::SaleFrom, Cell::Time),
    (Word::SaleUntil, Cell::Time),
    (Word::Scope, Cell::Text),
    (Word::Includes, Cell::Courses),
    (Word::DownloadedVersion, Cell::Version),
];

pub(super) fn headings() -> Vec<String> {
    COLUMNS
        .iter()
        .map(|(word, _)| word.say(Lang::Korean))
        .collect()
}

/// What a sheet's names are looked up in.
pub(super) struct Catalogue<'a> {
    app: &'a App,
    pub products: Vec<Product>,
    sellers: Vec<seller::Model>,
}

/// The id of the one that has `text` as its id, or else as its name.
fn id_of<'a>(
    text: &str,
    all: impl Iterator<Item = (&'a String, &'a String)> + Clone,
) -> Result<Option<&'a String>, SheetProblem> {
    if let Some((id, _)) = all.clone().find(|&(id, _)| id == text) {
        return Ok(Some(id));
    }
    let mut named = all.filter(|(_, name)| plain(name) == plain(text));
    match (named.next(), named.next()) {
        (Some(_), Some(_)) => Err(SheetProblem::Namesakes {
            text: text.to_owned(),
        }),
        (only, _) => Ok(only.map(|(id, _)| id)),
    }
}

impl<'a> Catalogue<'a> {
    pub(super) async fn read(app: &'a App) -> Result<Self, Error> {
        let products = product::Entity::find()
            .order_by_asc(product::Column::Id)
            .all(app.store.reader())
            .await?;
        Ok(Self {
            app,
            products: products.into_iter().map(|row| row.product).collect(),
            sellers: seller::Entity::find().all(app.store.reader()).await?,
        })
    }

    /// In the order of [`headings`].
    pub(super) fn cells(&self, product: &Product) -> Vec<(Word, String)> {
        let values = product_values::of(self.app, Some(product));
        let cell = |&(word, cell): &(Word, Cell)| match cell {
            Cell::Code => (word, product.id.clone()),
            Cell::Version => (word, version(product)),
            _ => (
                word,
                self.write(
                    word,
                    cell,
                    values.get(word.as_str()).unwrap_or(&Value::Null),
                ),
            ),
        };
        COLUMNS.iter().map(cell).collect()
    }

    /// A count that is only the default is left empty, so that a row shows what its kind uses.
    fn write(&self, word: Word, cell: Cell, value: &Value) -> String {
        let text = value.as_str().unwrap_or_default();
        match (cell, value) {
            (_, Value::Null) => String::new(),
            (Cell::Kind, _) => KindName(text.to_owned()).say(Lang::Korean),
            (Cell::Check, _) => if value == true { Word::Yes } else { Word::No }.say(Lang::Korean),
            (Cell::Time, _) => text.parse().map_or(String::new(), |time| {
                in_seoul(time).format("%Y-%m-%d %H:%M").to_string()
            }),
            (Cell::Policy, _) => text
                .parse::<RefundPolicy>()
                .map_or(String::new(), |policy| policy.say(Lang::Korean)),
            (Cell::Seller, _) => {
                let name = self
                    .sellers
                    .iter()
                    .find(|seller| seller.id == text)
                    .map(|seller| seller.name.as_str());
                name.filter(|name| self.seller(name).is_ok_and(|id| id == text))
                    .unwrap_or(text)
                    .to_owned()
            }
            (Cell::Courses, Value::Array(ids)) => ids
                .iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(", "),
            (Cell::Count(_), _)
                if value == 0
                    && [Word::Lessons, Word::CarryOver, Word::HoldDays].contains(&word) =>
            {
                String::new()
            }
            (Cell::Count(_), _)
                if value == 1 && [Word::IntervalMonths, Word::TicketCount].contains(&word) =>
            {
                String::new()
            }
            (_, Value::String(_)) => text.to_owned(),
            _ => value.to_string(),
        }
    }

    fn seller(&self, text: &str) -> Result<&String, SheetProblem> {
        id_of(
            text,
            self.sellers.iter().map(|seller| (&seller.id, &seller.name)),
        )?
        .ok_or_else(|| SheetProblem::Unknown {
            text: text.to_owned(),
        })
    }
}

/// It starts with a letter, so that Excel leaves it as text.
fn version(product: &Product) -> String {
    format!("v{:.8}", fingerprint(json!(product).to_string().as_bytes()))
}
