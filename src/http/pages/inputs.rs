//! The fields of buyers' forms. After a mistake each shows what was typed, and one of them what is wrong.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};

use super::Word;
use super::form::Form;
use crate::domain::bank::Bank;
use crate::domain::cash_receipt::{ReceiptPurpose, Recipient};
use crate::domain::language::Lang;
use crate::domain::messages::Complaint;
use crate::flows::Error;
use crate::http::api::CashReceiptInput;

/// A form that was refused.
pub(in crate::http) struct Mistake<'a> {
    form: &'a Form,
    field: String,
    words: String,
}

impl<'a> Mistake<'a> {
    /// Gives back an error that is about none of the `shown` fields.
    pub(in crate::http) fn new(
        lang: Lang,
        form: &'a Form,
        error: Error,
        shown: &[&str],
    ) -> Result<Self, Error> {
        let Error::Invalid { field, problem, .. } = &error else {
            return Err(error);
        };
        let field = match field.rsplit('.').next().unwrap_or_default() {
            // An account that is missing altogether is missing from its first field on.
            "bank_account" => "bank",
            field => field,
        };
        let words = match problem {
            Complaint::ForProgrammers { .. } => {
                lang.t("다시 확인해 주세요", "Check this").to_owned()
            }
            problem => lang.label(problem),
        };
        shown
            .contains(&field)
            .then(|| Self::at(form, field, words))
            .ok_or(error)
    }

    pub(super) fn at(form: &'a Form, field: &str, words: String) -> Self {
        let field = field.to_owned();
        Self { form, field, words }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.form.get(name).is_some()
    }

    /// Whether the form had this value, which tells it from its likes on the page.
    pub(super) fn sent(&self, name: &str, value: &str) -> bool {
        self.form.get(name) == Some(value)
    }

    pub(super) fn words(&self) -> &str {
        &self.words
    }

    pub(super) fn respond(page: Markup) -> Response {
        (StatusCode::UNPROCESSABLE_ENTITY, page).into_response()
    }
}

/// Draws one form's fields.
#[derive(Clone, Copy)]
pub(in crate::http) struct Inputs<'a> {
    pub lang: Lang,
    pub mistake: Option<&'a Mistake<'a>>,
}

impl Inputs<'_> {
    fn typed(&self, name: &str) -> Option<&str> {
        self.mistake?.form.get(name)
    }

    fn complaint(&self, name: &str) -> Option<&str> {
        self.mistake
            .filter(|mistake| mistake.field == name)
            .map(|mistake| mistake.words.as_str())
    }

    fn labelled(&self, label: &str, name: &str, control: &Markup) -> Markup {
        html! {
            label { (label) (control) }
            @if let Some(words) = self.complaint(name) { p #mistake.mistake role="alert" { (words) } }
        }
    }

    /// `kind` is an input's type, or `numeric` for digits that are no quantity.
    pub(in crate::http) fn input(
        &self,
        label: &str,
        name: &str,
        kind: &str,
        required: bool,
        blank: Option<&str>,
    ) -> Markup {
        let (is_wrong, is_numeric) = (self.complaint(name).is_some(), kind == "numeric");
        let control = html! {
            input type=(if is_numeric { "text" } else { kind }) name=(name) value=[self.typed(name).or(blank)] required[required]
                inputmode=[is_numeric.then_some(kind)] autocomplete="off" aria-invalid=[is_wrong.then_some("true")] aria-describedby=[is_wrong.then_some("mistake")];
        };
        self.labelled(label, name, &control)
    }

    fn select(
        &self,
        label: &str,
        name: &str,
        required: bool,
        options: &[(&str, String)],
    ) -> Markup {
        let is_wrong = self.complaint(name).is_some();
        let control = html! {
            select name=(name) required[required] aria-invalid=[is_wrong.then_some("true")] aria-describedby=[is_wrong.then_some("mistake")] {
                @for (value, text) in options { option value=(value) selected[self.typed(name) == Some(value)] { (text) } }
            }
        };
        self.labelled(label, name, &control)
    }

    /// What [`Form::bank_account`] reads.
    pub(super) fn bank_account(&self, required: bool) -> Markup {
        let banks = Bank::all().map(|bank| (bank.code(), bank.name().to_owned()));
        let banks: Vec<_> = [("", String::new())].into_iter().chain(banks).collect();
        html! {
            (self.select(&self.lang.label(Word::Bank), "bank", required, &banks))
            (self.input(&self.lang.label(Word::Number), "number", "numeric", required, None))
            (self.input(&self.lang.label(Word::Holder), "holder", "text", required, None))
        }
    }

    /// What [`recipient`] reads.
    pub(super) fn recipient(&self, required: bool) -> Markup {
        let lang = self.lang;
        let purposes = [
            (
                ReceiptPurpose::Personal.as_str(),
                lang.t("소득공제용 (휴대폰 번호)", "Personal, by phone number")
                    .to_owned(),
            ),
            (
                ReceiptPurpose::Business.as_str(),
                lang.t(
                    "지출증빙용 (사업자등록번호)",
                    "Business, by registration number",
                )
                .to_owned(),
            ),
        ];
        html! {
            (self.select(lang.t("용도", "Purpose"), "purpose", false, &purposes))
            (self.input(lang.t("발급받을 번호", "Number for the receipt"), "number", "numeric", required, None))
        }
    }
}

/// `None` if no number was typed.
pub(super) fn recipient(form: &Form) -> Result<Option<Recipient>, Error> {
    let purpose = form.get("purpose").and_then(|purpose| purpose.parse().ok());
    let input = |number: &str| CashReceiptInput {
        purpose: purpose.unwrap_or(ReceiptPurpose::Personal),
        number: number.to_owned(),
    };
    form.get("number")
        .map(|number| input(number).checked("number"))
        .transpose()
}
