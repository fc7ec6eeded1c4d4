//! A submitted form. An empty field is one that was left out.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use axum::extract::{FromRequest, Request};
use chrono::NaiveDateTime;
use serde_json::json;

use crate::domain::bank::BankAccount;
use crate::domain::calendar::{Timestamp, from_seoul, is_storable};
use crate::domain::messages::Complaint;
use crate::domain::secret::{Secret, fingerprint};
use crate::flows::Error;
use crate::http::api::BankAccountInput;
use crate::http::extract::{Raw, typed};
use crate::http::fields;
use crate::http::problem::Problem;
use crate::steps::idempotency::Idempotency;

/// What a `datetime-local` input holds.
pub(in crate::http) const LOCAL_TIME: &str = "%Y-%m-%dT%H:%M";

pub(in crate::http) struct Form(BTreeMap<String, String>);

impl<S: Send + Sync> FromRequest<S> for Form {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let Raw(body) = Raw::from_request(request, state).await?;
        Ok(Self::parse(&body)?)
    }
}

impl Form {
    /// Of a body or a query.
    pub(in crate::http) fn parse(encoded: &[u8]) -> Result<Self, Error> {
        Self::of(&url::form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub(in crate::http) fn of(fields: &BTreeMap<String, String>) -> Result<Self, Error> {
        Ok(Self(typed(json!(fields))?))
    }

    pub(in crate::http) fn choice<T: std::str::FromStr>(&self, name: &str) -> Result<T, Error> {
        let chosen = self.get(name).and_then(|value| value.parse().ok());
        chosen.ok_or_else(|| Error::invalid(name, Complaint::NotChosen))
    }

    pub(in crate::http) fn get(&self, name: &str) -> Option<&str> {
        self.0
            .get(name)
            .map(|text| text.trim())
            .filter(|text| !text.is_empty())
    }

    /// One line.
    pub(in crate::http) fn text(&self, name: &str) -> Result<&str, Error> {
        let text = self
            .get(name)
            .ok_or_else(|| Error::invalid(name, Complaint::Required))?;
        fields::line(name, &text.to_owned(), 500)?;
        Ok(text)
    }

    /// As it was typed.
    pub(in crate::http) fn secret(&self, name: &str) -> Secret {
        Secret::new(self.0.get(name).cloned().unwrap_or_default())
    }

    pub(in crate::http) fn number<T: std::str::FromStr + PartialOrd + std::fmt::Display>(
        &self,
        name: &str,
        range: RangeInclusive<T>,
    ) -> Result<T, Error> {
        let number = self
            .text(name)?
            .trim_end_matches('원')
            .replace(',', "")
            .parse()
            .map_err(|_| Error::invalid(name, Complaint::NotANumber))?;
        fields::within(name, number, range)
    }

    /// In Seoul.
    pub(in crate::http) fn time(&self, name: &str) -> Result<Timestamp, Error> {
        let local = NaiveDateTime::parse_from_str(self.text(name)?, LOCAL_TIME).ok();
        local
            .and_then(from_seoul)
            .filter(|&time| is_storable(time))
            .ok_or_else(|| Error::invalid(name, Complaint::NotATime))
    }

    pub(in crate::http) fn bank_account(&self) -> Result<Option<BankAccount>, Error> {
        let [bank, number, holder] = ["bank", "number", "holder"].map(|name| self.get(name));
        if bank.or(number).or(holder).is_none() {
            return Ok(None);
        }
        let given = json!({ "bank": self.text("bank")?, "number": self.text("number")?, "holder": self.text("holder")? });
        typed::<BankAccountInput>(given)?.checked().map(Some)
    }

    /// `about` keeps one buyer's key apart from another's.
    pub(in crate::http) fn idempotency(&self, about: &str) -> Result<Idempotency, Error> {
        Ok(Idempotency {
            key: format!("{about} {}", self.text("once")?),
            fingerprint: fingerprint(json!(self.0).to_string().as_bytes()),
        })
    }
}
