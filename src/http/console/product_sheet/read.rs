//! Turns an uploaded sheet's rows into products.

use std::collections::HashMap;

use chrono::TimeDelta;
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use super::{COLUMNS, Catalogue, Cell, headings, id_of, version};
use crate::domain::ids::{derived_id, is_plain_id};
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{Complaint, KindName, SheetProblem};
use crate::domain::policy::RefundPolicy;
use crate::domain::product::Product;
use crate::flows::{Error, catalog};
use crate::http::console::product_values;
use crate::http::pages::Word;
use crate::sheets::rows::{Row, plain};
use crate::sheets::table::{self, Headings, Table};
use crate::sheets::{SheetError, values, write};

const MAX_ROWS: usize = 1_000;
/// The name, the kind and the price.
const REQUIRED: usize = 3;

/// Gives its rows with their cells in the order of [`headings`]. It blocks.
pub(in crate::http::console) fn read(table: &Table) -> Result<(Headings, Vec<Row>), SheetError> {
    let (headings, mut rows) = (headings(), Vec::new());
    let columns: Vec<_> = headings.iter().map(String::as_str).collect();
    let found = table::read(table, &columns, REQUIRED, &mut |row| {
        rows.push(row);
        let too_many = || {
            SheetError::File(SheetProblem::TooManyLines {
                most: "1,000".to_owned(),
            })
        };
        (rows.len() <= MAX_ROWS).then_some(()).ok_or_else(too_many)
    })?;
    if rows.is_empty() {
        return Err(SheetError::File(SheetProblem::NoRows));
    }
    Ok((found, rows))
}

impl Catalogue<'_> {
    /// `products` are the ids and names that a bundle may include.
    fn parse(
        &self,
        cell: Cell,
        text: &str,
        products: &HashMap<String, String>,
    ) -> Result<Value, SheetProblem> {
        Ok(match cell {
            _ if text.is_empty() => Value::Null,
            Cell::Text | Cell::Code | Cell::Version => json!(text),
            Cell::Currency => json!(if text == "원" {
                "KRW".to_owned()
            } else {
                text.to_uppercase()
            }),
            Cell::Amount => json!(values::amount(text)?),
            Cell::Count(units) => json!(count(text, units)?),
            Cell::Time => json!(values::time(text)?),
            Cell::Seller => json!(self.seller(text)?),
            Cell::Kind => one_of(
                text,
                self.app
                    .rules
                    .product_kinds()
                    .into_iter()
                    .map(|kind| (kind, KindName(kind.to_owned()))),
            )?,
            Cell::Policy => one_of(
                text,
                RefundPolicy::ALL
                    .iter()
                    .map(|policy| (policy.as_str(), policy)),
            )?,
            Cell::Check => match plain(text).as_str() {
                "예" | "네" | "y" | "yes" | "o" | "true" | "1" => json!(true),
                "아니요" | "아니오" | "n" | "no" | "x" | "false" | "0" => json!(false),
                _ => {
                    return Err(Complaint::NotOneOf {
                        choices: [Word::Yes, Word::No]
                            .map(|word| word.say(Lang::Korean))
                            .into(),
                    }
                    .into());
                }
            },
            Cell::Courses => {
                let course = |text: &str| {
                    id_of(text, products.iter())?.ok_or_else(|| SheetProblem::Unknown {
                        text: text.to_owned(),
                    })
                };
                json!(
                    text.split(',')
                        .map(str::trim)
                        .map(course)
                        .collect::<Result<Vec<_>, _>>()?
                )
            }
        })
    }

    /// A product that was since renamed may hold the id that its first name gives.
    fn free_id(&self, name: &str) -> String {
        let mut id = derived_id("prod", &plain(name));
        while self.products.iter().any(|product| product.id == id) {
            id = derived_id("prod", &id);
        }
        id
    }

    /// A row without a code is the product of its name, so that loading it again makes no second one.
    fn id_in(&self, row: &Row) -> Result<String, SheetProblem> {
        let (name, code) = (cell(row, Word::Name), cell(row, Word::NewId));
        if name.is_empty() {
            return Err(blame(Word::Name, SheetProblem::Empty));
        } else if code.is_empty() {
            let mut named = self
                .products
                .iter()
                .filter(|product| plain(&product.name) == plain(&name));
            return match (named.next(), named.next()) {
                (Some(_), Some(_)) => {
                    Err(blame(Word::Name, SheetProblem::Namesakes { text: name }))
                }
                (only, _) => {
                    Ok(only.map_or_else(|| self.free_id(&name), |product| product.id.clone()))
                }
            };
        }
        let id = values::id(&code).map_err(|problem| blame(Word::NewId, problem))?;
        // Excel takes `007` for a number, and saves it as `7`.
        let is_it =
            |product: &&Product| product.id.trim_start_matches('0') == id && product.name == name;
        match self
            .products
            .iter()
            .find(|product| product.id == id)
            .or(self.products.iter().find(is_it))
        {
            Some(product) => Ok(product.id.clone()),
            None if is_plain_id(id) => Ok(id.to_owned()),
            None => Err(blame(Word::NewId, Complaint::NotAnId.into())),
        }
    }

    /// A column that the sheet lacks, and a cell that says what it said before, change nothing.
    fn product_in(
        &self,
        row: &Row,
        id: &str,
        headings: &Headings,
        products: &HashMap<String, String>,
    ) -> Result<Product, SheetProblem> {
        let known = self.products.iter().find(|product| product.id == id);
        let mut values = product_values::of(self.app, known);
        for (&(word, kind), _) in
            COLUMNS
                .iter()
                .zip(&headings.is_there)
                .filter(|&(&(word, _), &is_there)| {
                    is_there && ![Word::NewId, Word::DownloadedVersion].contains(&word)
                })
        {
            let mut value = self
                .parse(kind, &cell(row, word), products)
                .map_err(|problem| blame(word, problem))?;
            let had = values.get(word.as_str()).unwrap_or(&Value::Null);
            // A sale "until the 31st" includes that day.
            if word == Word::SaleUntil && value != *had && is_a_day(&cell(row, word)) {
                value = json!(
                    values::time(&cell(row, word)).map_err(|problem| blame(word, problem))?
                        + TimeDelta::days(1)
                );
            }
            // Left empty, these would turn dollars into won, or put a product back on sale.
            if value.is_null() && [Word::Currency, Word::OnSale].contains(&word) {
                continue;
            }
            if self.write(word, kind, had) != self.write(word, kind, &value) || known.is_none() {
                values
                    .as_object_mut()
                    .map(|values| values.insert(word.to_string(), value));
            }
        }
        if values
            .get("currency")
            .is_some_and(|currency| currency == "USD")
            && let Some(word) = [Word::Price, Word::SalePrice]
                .into_iter()
                .find(|&word| cell(row, word).contains(['.', '원', '₩', '￦', '\\']))
        {
            return Err(blame(
                word,
                SheetProblem::NotInMinorUnits {
                    text: cell(row, word),
                },
            ));
        }
        let product = product_values::into_product(self.app, id.to_owned(), values, known)
            .map_err(refusal)?;
        let seen = cell(row, Word::DownloadedVersion);
        if known
            .is_some_and(|known| *known != product && !seen.is_empty() && seen != version(known))
        {
            return Err(SheetProblem::ChangedSinceDownload);
        }
        Ok(product)
    }

    /// Every row's product as it is to be, or the first row that is wrong.
    pub(in crate::http::console) fn products_in(
        &self,
        headings: &Headings,
        rows: &[Row],
    ) -> Result<Vec<Product>, SheetError> {
        let at = |row: &Row| {
            let line = row.line;
            move |problem| SheetError::at(line, problem)
        };
        let mut names: HashMap<_, _> = self
            .products
            .iter()
            .map(|product| (product.id.clone(), product.name.clone()))
            .collect();
        let (mut lines, mut ids) = (HashMap::new(), Vec::new());
        for row in rows {
            let id = self.id_in(row).map_err(at(row))?;
            if let Some(line) = lines.insert(id.clone(), row.line.cast_signed()) {
                return Err(at(row)(SheetProblem::ProductTwice { line }));
            }
            names.insert(id.clone(), cell(row, Word::Name));
            ids.push(id);
        }
        let read = |(row, id): (&Row, &String)| {
            self.product_in(row, id, headings, &names).map_err(at(row))
        };
        let products = rows
            .iter()
            .zip(&ids)
            .map(read)
            .collect::<Result<Vec<_>, _>>()?;
        let others = self
            .products
            .iter()
            .filter(|product| !lines.contains_key(&product.id));
        let all: Vec<_> = products.iter().chain(others).cloned().collect();
        for (row, product) in rows.iter().zip(&products) {
            catalog::courses_among(&all, product, "includes")
                .map_err(refusal)
                .map_err(at(row))?;
        }
        Ok(products)
    }
}

/// The value that is spelled or called `text`.
fn one_of<T: Phrase>(
    text: &str,
    all: impl Iterator<Item = (&'static str, T)> + Clone,
) -> Result<Value, SheetProblem> {
    let is_it = |(code, name): &(&str, T)| {
        [code, &*name.say(Lang::Korean)]
            .iter()
            .any(|word| plain(word) == plain(text))
    };
    let choices = || {
        all.clone()
            .map(|(_, name)| name.say(Lang::Korean))
            .collect()
    };
    let found = all.clone().find(is_it);
    found
        .map(|(code, _)| json!(code))
        .ok_or_else(|| Complaint::NotOneOf { choices: choices() }.into())
}

/// A workbook's date is read with a time of `00:00:00`.
fn is_a_day(text: &str) -> bool {
    let text = text.trim_end_matches(" 00:00:00");
    (1..=3).contains(
        &text
            .split(|c: char| !c.is_ascii_digit())
            .filter(|part| !part.is_empty())
            .count(),
    )
}

fn count(text: &str, units: &[&str]) -> Result<i64, SheetProblem> {
    let number = units
        .iter()
        .find_map(|unit| text.strip_suffix(unit))
        .unwrap_or(text);
    values::amount(number)
        .ok()
        .filter(|_| !number.contains('원'))
        .ok_or_else(|| SheetProblem::OtherUnit {
            text: text.to_owned(),
            unit: units.join(", "),
        })
}

fn cell(row: &Row, wanted: Word) -> String {
    let found = COLUMNS
        .iter()
        .zip(&row.cells)
        .find(|((word, _), _)| *word == wanted);
    found.map_or(String::new(), |(_, text)| {
        write::without_formula_guard(text).nfc().collect()
    })
}

fn blame(column: Word, problem: SheetProblem) -> SheetProblem {
    problem.in_column(column.say(Lang::Korean))
}

/// What the API would say of the row, put down to its column.
fn refusal(error: Error) -> SheetProblem {
    let Error::Invalid { field, problem, .. } = error else {
        return error.to_string().into();
    };
    let problem = problem.for_people().into();
    match field.replace('.', "_").parse() {
        Ok(column) => blame(column, problem),
        Err(_) => problem,
    }
}
