//! Imports a sheet in two passes. The first checks every row, here and at the gateways, and keeps
//! the good ones in a scratch file. Only if none is bad does the second write them.

mod access;
mod card;
mod last_payment;
mod plan;
mod subscriptions;

use std::time::Instant;

use futures_util::{StreamExt, stream};
use sea_orm::{ConnectionTrait, EntityTrait};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::domain::actor::Actor;
use crate::domain::contact::Contact;
use crate::domain::language::Phrase;
use crate::domain::product::Product;
use crate::domain::secret::Secret;
use crate::domain::text::storable_text;
use crate::flows::{App, Error, Progress};
use crate::sheets::import::{self as sheet, BadCell, Parsed, Row, Table};
use crate::steps::lock_learner;
use crate::store::entities::{customer, product};
use crate::store::scratch::Scratch;
use crate::store::{StoreError, Tx};

const CHECKS_AT_ONCE: usize = 16;
const ROWS_A_COMMIT: u32 = 50;
/// What an imported grant gives as its reason.
const REASON: &str = "imported";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    New,
    Updated,
    Unchanged,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub new: u64,
    pub updated: u64,
    pub unchanged: u64,
    pub bad: u64,
}

pub(crate) trait Importable: Parsed {
    /// What the gateway said of the row.
    type Proof: Serialize + DeserializeOwned;

    /// A bad row is an [`Error::Invalid`].
    async fn check(&self, app: &App) -> Result<Checked<Self::Proof>, Error>;

    async fn write(self, app: &App, tx: &mut Tx, proof: Self::Proof) -> Result<Effect, Error>;
}

pub(crate) struct Checked<P> {
    effect: Effect,
    claims: Vec<Claim>,
    note: Option<String>,
    proof: P,
}

/// Something that one row of a file may have or, if it names an `owner`, the rows of one owner.
struct Claim {
    column: &'static str,
    name: String,
    owner: Option<String>,
}

impl From<BadCell> for Error {
    fn from(bad: BadCell) -> Self {
        Self::invalid(bad.column, bad.problem)
    }
}

impl Tally {
    const fn count(&mut self, effect: Effect) {
        match effect {
            Effect::New => self.new += 1,
            Effect::Updated => self.updated += 1,
            Effect::Unchanged => self.unchanged += 1,
        }
    }
}

pub(crate) async fn run<I: Importable>(
    app: &App,
    table: Table,
    dry_run: bool,
    progress: &dyn Progress,
) -> Result<Tally, Error> {
    let (rows, others) = sheet::survey::<I>(&table)?;
    if !others.is_empty() {
        progress.say(format!(
            "note: these columns are not read: {}",
            storable_text(&others.join(", "))
        ));
    }
    let scratch = Scratch::new().await?;
    progress.begin("checking", rows);
    let tally = check::<I>(app, table, &scratch, progress).await?;
    if dry_run || tally.bad > 0 {
        return Ok(tally);
    }
    progress.begin("writing", tally.new + tally.updated);
    write::<I>(
        app,
        &scratch,
        Tally {
            unchanged: tally.unchanged,
            ..Tally::default()
        },
        progress,
    )
    .await
}

async fn check<I: Importable>(
    app: &App,
    table: Table,
    scratch: &Scratch,
    progress: &dyn Progress,
) -> Result<Tally, Error> {
    let (sink, mut rows) = tokio::sync::mpsc::channel(CHECKS_AT_ONCE);
    let reading = tokio::task::spawn_blocking(move || sheet::stream::<I>(&table, &sink));
    let checks = stream::poll_fn(move |context| rows.poll_recv(context)).map(async |row: Row| {
        let checked = async { I::parse(&row)?.check(app).await }.await;
        (row, checked)
    });
    let (mut checks, mut tally) = (checks.buffered(CHECKS_AT_ONCE), Tally::default());
    while let Some((row, checked)) = checks.next().await {
        match async { keep(app, scratch, &row, checked?, progress).await }.await {
            Ok(effect) => tally.count(effect),
            Err(Error::Invalid { field, problem, .. }) => {
                tally.bad += 1;
                progress.say(format!(
                    "line {}: {field}: {}",
                    row.line,
                    storable_text(&problem.in_english())
                ));
            }
            Err(error) => return Err(error),
        }
        progress.step();
    }
    reading.await.map_err(|_| Error::Busy)??;
    Ok(tally)
}

async fn keep<P: Serialize>(
    app: &App,
    scratch: &Scratch,
    row: &Row,
    checked: Checked<P>,
    progress: &dyn Progress,
) -> Result<Effect, Error> {
    let line = i64::try_from(row.line).unwrap_or(i64::MAX);
    for Claim {
        column,
        name,
        owner,
    } in checked.claims
    {
        if let Some(first) = scratch
            .claim(
                &format!("{column} {name}"),
                &owner.unwrap_or_else(|| line.to_string()),
                line,
            )
            .await?
        {
            return Err(Error::invalid(
                column,
                format!("clashes with line {first}, which has the same one"),
            ));
        }
    }
    if let Some(note) = checked.note {
        progress.say(format!("note: line {line}: {note}"));
    }
    if checked.effect != Effect::Unchanged {
        let text = Secret::new(serde_json::json!((row, checked.proof)).to_string());
        scratch.keep(line, app.cipher.seal(REASON, &text)?).await?;
    }
    Ok(checked.effect)
}

async fn write<I: Importable>(
    app: &App,
    scratch: &Scratch,
    mut tally: Tally,
    progress: &dyn Progress,
) -> Result<Tally, Error> {
    let mut after = 0;
    while let batch = scratch.kept_after(after, ROWS_A_COMMIT).await?
        && !batch.is_empty()
    {
        let (mut tx, began) = (app.store.begin(&Actor::CommandLine).await?, Instant::now());
        tx.lock_named("import").await?;
        for kept in batch {
            let (row, proof): (Row, _) =
                serde_json::from_str(app.cipher.open(REASON, &kept.text)?.expose())
                    .map_err(|_| StoreError::Sealed)?;
            tally.count(I::parse(&row)?.write(app, &mut tx, proof).await?);
            after = kept.line;
            progress.step();
        }
        tx.commit().await?;
        // SQLite keeps no queue of writers, so a server beside us needs gaps to get its turn.
        tokio::time::sleep(began.elapsed() / 5).await;
    }
    Ok(tally)
}

async fn product(db: &impl ConnectionTrait, id: &str) -> Result<Product, Error> {
    let row = product::Entity::find_by_id(id).one(db).await?;
    Ok(row
        .ok_or_else(|| {
            Error::invalid(
                "product_id",
                format!("`{id}` names no product; PUT /v1/products/{id} first"),
            )
        })?
        .product)
}

/// Locks the customer, who is created if need be. Details that we have already are kept.
async fn person(tx: &Tx, id: &str, contact: Option<Contact>) -> Result<customer::Model, Error> {
    let Contact { name, phone, email } = contact.unwrap_or_default();
    let given = customer::Model {
        id: id.to_owned(),
        name,
        email,
        phone,
        typed_contact: None,
        held_until: None,
        level: None,
        updated_at: tx.now,
        updated_by: tx.by(),
    };
    if tx.insert_new(given.clone()).await? {
        return Ok(given);
    }
    let known = lock_learner(tx, id)
        .await?
        .ok_or(StoreError::Missing("customer"))?;
    let kept = known.clone();
    let filled = customer::Model {
        name: kept.name.or(given.name),
        email: kept.email.or(given.email),
        phone: kept.phone.or(given.phone),
        ..kept
    };
    if filled != known {
        tx.update(&filled).await?;
    }
    Ok(filled)
}
