//! What operators do. Each action has a page that shows how things stand and what will happen, and
//! runs only once that has been shown for just what was typed.

mod access;
mod account;
mod action;
mod books;
mod coupons;
mod desk;
mod form;
mod incidents;
mod load_products;
mod operators;
mod outcome;
mod perform;
mod products;
mod refunds;
mod repricing;
mod sellers;
mod settlement_file;
mod subscriptions;
mod upload;

use std::sync::Arc;

use serde_json::Value;

pub(super) use self::action::Action;
use self::action::Group;
use self::form::Field;
use self::outcome::Outcome;
pub(super) use self::outcome::banner;
pub(super) use self::perform::{forbidden, perform, show};
pub(super) use self::upload::{MAX_READ_BYTES, receive};
use super::visit::Visit;
use crate::domain::actor::Actor;
use crate::domain::ids::{OrderId, derived_id};
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{Complaint, Failure};
use crate::domain::money::MAX_AMOUNT;
use crate::domain::secret::fingerprint;
use crate::flows::support::Case;
use crate::flows::{App, Error};
use crate::http::fields;
use crate::http::pages::Word;
use crate::http::pages::form::Form;
use crate::steps::idempotency::Idempotency;

/// The `id` of an action that makes something.
pub(super) const NEW: &str = "@new";

/// An action's page.
struct Screen {
    /// How things stand.
    facts: Vec<(String, String)>,
    fields: Vec<Field>,
    /// What the action will do with what has been typed, or why it cannot. `None` until something is
    /// typed. One that has nothing to tell runs at once.
    effects: Option<Result<Vec<String>, Error>>,
    basis: Basis,
    /// Other forms of it: a label, and a field with its value.
    variants: Vec<(String, (&'static str, String))>,
}

/// The figures that an action's effects rest on. Its flow checks them again under its lock.
#[derive(Clone, Copy, Default)]
struct Basis {
    /// A policy's quote, what is left of an order, what a statement pays, or what an upgrade charges.
    amount: i64,
    /// A plan's.
    price: i64,
}

impl Screen {
    fn of(fields: impl IntoIterator<Item = Field>) -> Self {
        Self {
            facts: Vec::new(),
            fields: fields.into_iter().collect(),
            effects: Some(Ok(Vec::new())),
            variants: Vec::new(),
            basis: Basis::default(),
        }
    }

    fn with(mut self, facts: impl IntoIterator<Item = (String, String)>) -> Self {
        self.facts.extend(facts);
        self
    }

    fn will(self, effects: Result<Vec<String>, Error>) -> Self {
        self.will_once_typed(Some(effects))
    }

    fn will_once_typed(self, effects: Option<Result<Vec<String>, Error>>) -> Self {
        Self { effects, ..self }
    }

    fn resting_on(self, amount: i64) -> Self {
        Self {
            basis: Basis { amount, price: 0 },
            ..self
        }
    }
}

struct Request<'a> {
    visit: &'a Visit,
    app: &'a Arc<App>,
    lang: Lang,
    actor: Actor,
    action: Action,
    id: &'a str,
    /// What was posted, or before that the page's query.
    form: &'a Form,
}

impl Request<'_> {
    async fn screen(&self) -> Result<Screen, Error> {
        match self.action.group() {
            Group::Access => access::screen(self).await,
            Group::Account => Ok(account::screen(self)),
            Group::Books => books::screen(self).await,
            Group::Coupons => coupons::screen(self).await,
            Group::Desk => desk::screen(self).await,
            Group::Incidents => incidents::screen(self).await,
            Group::Operators => operators::screen(self).await,
            Group::Products => products::screen(self).await,
            Group::Refunds => refunds::screen(self).await,
            Group::ProductSheet => load_products::screen(self).await,
            Group::Repricing => repricing::screen(self).await,
            Group::SettlementFile => settlement_file::screen(self).await,
            Group::Sellers => sellers::screen(self).await,
            Group::Subscriptions => subscriptions::screen(self).await,
        }
    }

    /// `values` are the form's fields as the API would take them.
    async fn run(&self, screen: &Screen, values: Value) -> Result<Outcome, Error> {
        match self.action.group() {
            Group::Access => Box::pin(access::run(self)).await,
            Group::Account => account::run(self).await,
            Group::Books => Box::pin(books::run(self, screen.basis.amount)).await,
            Group::Coupons => coupons::run(self, values).await,
            Group::Desk => Box::pin(desk::run(self, values)).await,
            Group::Incidents => Box::pin(incidents::run(self)).await,
            Group::Operators => operators::run(self).await,
            Group::Products => products::run(self, values).await,
            Group::Refunds => Box::pin(refunds::run(self, screen.basis.amount)).await,
            Group::ProductSheet => Box::pin(load_products::run(self, screen)).await,
            Group::Repricing => repricing::run(self).await,
            Group::SettlementFile => Box::pin(settlement_file::run(self)).await,
            Group::Sellers => sellers::run(self, values).await,
            Group::Subscriptions => Box::pin(subscriptions::run(self, screen.basis)).await,
        }
    }

    fn fact(&self, label: Word, value: impl Phrase) -> (String, String) {
        (self.lang.label(label), value.say(self.lang))
    }

    fn is_posted(&self) -> bool {
        self.form.get("once").is_some()
    }

    fn case(&self) -> Case<'_> {
        Case {
            actor: &self.actor,
            reason: self.form.get("reason").unwrap_or_default(),
        }
    }

    fn once(&self) -> Result<Idempotency, Error> {
        self.form.idempotency(self.id)
    }

    fn order_id(&self) -> Result<OrderId, Error> {
        self.id.parse().map_err(|_| Error::NotFound("order"))
    }

    fn amount(&self) -> Result<i64, Error> {
        self.form.number("amount", 1..=MAX_AMOUNT)
    }

    fn reference(&self) -> Result<String, Error> {
        self.form.text("reference").map(str::to_owned)
    }

    /// The id of what the form saves. A new one's is typed, or else the same for a repeat of the form.
    fn saved_id(&self, prefix: &str) -> Result<String, Error> {
        match self.form.get(Word::NewId.as_str()) {
            _ if self.id != NEW => Ok(self.id.to_owned()),
            Some(typed) => fields::id(Word::NewId.as_str(), typed).map(|()| typed.to_owned()),
            None => Ok(derived_id(prefix, self.form.text("once")?)),
        }
    }

    /// Refuses a form that was opened before the last change to what it edits. `None` is something new.
    fn check_unchanged(&self, known: Option<&Value>) -> Result<(), Error> {
        match known {
            Some(_) if self.id == NEW && self.form.get(Word::NewId.as_str()).is_none() => {
                Err(Error::Conflict(Failure::SavedAlready))
            }
            Some(_) if self.id == NEW => {
                Err(Error::invalid(Word::NewId.as_str(), Complaint::IdTaken))
            }
            Some(known)
                if self
                    .form
                    .get(Word::Version.as_str())
                    .is_some_and(|seen| seen != version(known)) =>
            {
                Err(Error::Conflict(Failure::EditedMeanwhile))
            }
            _ => Ok(()),
        }
    }
}

fn version(row: &Value) -> String {
    fingerprint(row.to_string().as_bytes())
}
