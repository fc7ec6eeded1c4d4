//! The fields of an action's form, out and back.

use maud::{Markup, html};
use serde_json::{Map, Value, json};

use crate::domain::bank::Bank;
use crate::domain::calendar::in_seoul;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::Complaint;
use crate::flows::Error;
use crate::http::console::percent;
use crate::http::pages::Word;
use crate::http::pages::form::{Form, LOCAL_TIME};

/// Each value, and what it is called.
pub(super) type Choices = Vec<(String, String)>;

pub(super) fn choices<T: Phrase + ToString>(
    lang: Lang,
    values: impl IntoIterator<Item = T>,
) -> Choices {
    values
        .into_iter()
        .map(|value| (value.to_string(), lang.label(value)))
        .collect()
}

#[derive(PartialEq)]
pub(super) enum Input {
    Text,
    Number,
    /// Its value is in hundredths of a percent.
    Percent,
    Check,
    Time,
    Day,
    Password,
    Choice(Choices),
    /// A box to tick for each.
    Several(Choices),
    Hidden,
}

pub(super) struct Field {
    word: Word,
    /// Its word's, unless it is one of several alike.
    name: String,
    label: Option<String>,
    input: Input,
    required: bool,
    value: Value,
    hint: &'static str,
    /// Whether it is about a person, and so stays out of the audit log.
    is_private: bool,
}

impl Field {
    pub(super) fn optional(word: Word, input: Input) -> Self {
        let is_private = matches!(input, Input::Password | Input::Hidden);
        Self {
            word,
            name: word.to_string(),
            label: None,
            input,
            required: false,
            value: Value::Null,
            hint: "",
            is_private,
        }
    }

    pub(super) fn required(word: Word, input: Input) -> Self {
        Self {
            required: true,
            ..Self::optional(word, input)
        }
    }

    pub(super) fn reason() -> Self {
        Self::required(Word::Reason, Input::Text)
    }

    pub(super) fn reference() -> Self {
        Self::required(Word::Reference, Input::Text)
    }

    /// What [`Form::bank_account`] reads.
    pub(super) fn bank_account(required: bool) -> [Self; 3] {
        let banks = Bank::all().map(|bank| (bank.code().to_owned(), bank.name().to_owned()));
        let fields = [
            (Word::Bank, Input::Choice(banks.collect())),
            (Word::Number, Input::Text),
            (Word::Holder, Input::Text),
        ];
        fields.map(|(word, input)| Self {
            required,
            ..Self::optional(word, input).private()
        })
    }

    /// What it holds before anything is typed.
    pub(super) fn value(self, value: impl serde::Serialize) -> Self {
        Self {
            value: json!(value),
            ..self
        }
    }

    /// The same, from the field of its name in `known`.
    pub(super) fn of(self, known: &Value) -> Self {
        let value = known.get(&self.name).cloned();
        self.value(value)
    }

    pub(super) fn hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub(super) fn private(self) -> Self {
        Self {
            is_private: true,
            ..self
        }
    }

    pub(super) fn numbered(self, number: i32, label: String) -> Self {
        Self {
            name: format!("{}_{number}", self.word),
            label: Some(label),
            ..self
        }
    }

    pub(super) fn is_named_like(&self, other: &Self) -> bool {
        self.name == other.name
    }

    /// Whether an error about the API's field `path` belongs beside it.
    pub(super) fn is_blamed(&self, path: &str) -> bool {
        let path = path
            .strip_prefix("bank_account")
            .map_or(path, |rest| rest.strip_prefix('.').unwrap_or("bank"));
        self.input != Input::Hidden && self.name == path.replace('.', "_")
    }

    fn blank(&self) -> Option<String> {
        match &self.value {
            Value::String(time) if self.input == Input::Time => {
                Some(in_seoul(time.parse().ok()?).format(LOCAL_TIME).to_string())
            }
            Value::String(text) => Some(text.clone()),
            Value::Number(bp) if self.input == Input::Percent => bp.as_i64().map(percent::write),
            Value::Number(number) => Some(number.to_string()),
            Value::Bool(true) => Some("on".to_owned()),
            _ => None,
        }
    }

    /// With `typed` it holds that, and with a `mistake` it says what is wrong.
    pub(super) fn draw(&self, lang: Lang, typed: Option<&Form>, mistake: Option<&str>) -> Markup {
        let (name, label) = (
            &self.name,
            self.label.clone().unwrap_or_else(|| lang.label(self.word)),
        );
        let shown = typed.map_or_else(|| self.blank(), |form| form.get(name).map(str::to_owned));
        let (wrong, why) = (mistake.map(|_| "true"), mistake.map(|_| "mistake"));
        let input = |kind, value: Option<&String>| {
            html! {
                label { (label) input type=(kind) name=(name) value=[value] required[self.required] autocomplete="off" aria-invalid=[wrong] aria-describedby=[why]; }
            }
        };
        let is_ticked = |value: &String| match typed {
            Some(form) => form.get(&format!("{name}.{value}")).is_some(),
            None => self
                .value
                .as_array()
                .is_some_and(|ticked| ticked.contains(&json!(value))),
        };
        html! {
            @match &self.input {
                Input::Hidden => { input type="hidden" name=(name) value=[&shown]; }
                Input::Text | Input::Number | Input::Percent => (input("text", shown.as_ref())),
                Input::Time => (input("datetime-local", shown.as_ref())),
                Input::Day => (input("date", shown.as_ref())),
                Input::Password => (input("password", None)),
                Input::Check => label { input type="checkbox" name=(name) checked[shown.is_some()]; (label) },
                Input::Choice(choices) => label { (label) select name=(name) required[self.required] aria-invalid=[wrong] aria-describedby=[why] {
                    @if choices.iter().all(|(value, _)| !value.is_empty()) { option value="" {} }
                    @for (value, text) in choices { option value=(value) selected[shown.as_ref() == Some(value)] { (text) } }
                } },
                Input::Several(choices) => fieldset.several {
                    legend { (label) }
                    @for (value, text) in choices { label { input type="checkbox" name={ (name) "." (value) } checked[is_ticked(value)]; (text) } }
                },
            }
            @if let Some(words) = mistake { p #mistake.mistake role="alert" { (words) } }
            @if !self.hint.is_empty() { p.hint.explains { (self.hint) } }
        }
    }

    /// As the API would take it. `None` if it was left empty.
    fn read(&self, form: &Form) -> Result<Option<Value>, Error> {
        let name = self.name.as_str();
        Ok(Some(match &self.input {
            Input::Check => json!(form.get(name).is_some()),
            Input::Several(choices) => {
                let mut ticked: Vec<_> = (choices.iter().map(|(value, _)| value))
                    .filter(|value| form.get(&format!("{name}.{value}")).is_some())
                    .collect();
                // Those that it had keep their order.
                let had = self.value.as_array().cloned().unwrap_or_default();
                ticked.sort_by_key(|value| {
                    had.iter()
                        .position(|known| known == *value)
                        .unwrap_or(had.len())
                });
                return Ok((!ticked.is_empty()).then(|| json!(ticked)));
            }
            Input::Password => return Ok(None),
            _ if !self.required && form.get(name).is_none() => return Ok(None),
            Input::Choice(choices)
                if choices
                    .iter()
                    .all(|(value, _)| form.get(name) != Some(value)) =>
            {
                return Err(Error::invalid(name, Complaint::NotChosen));
            }
            Input::Number => json!(form.number(name, i64::MIN..=i64::MAX)?),
            Input::Percent => json!(
                percent::read(form.text(name)?)
                    .ok_or_else(|| Error::invalid(name, Complaint::NotAPercent))?
            ),
            // The field shows no seconds, and must not lose them.
            Input::Time if form.get(name) == self.blank().as_deref() && self.value.is_string() => {
                self.value.clone()
            }
            Input::Time => json!(form.time(name)?),
            _ => json!(form.text(name)?),
        }))
    }
}

pub(super) fn values(fields: &[Field], form: &Form) -> Result<Value, Error> {
    read_all(fields.iter(), form)
}

/// Takes out what only the form needs.
pub(super) fn forget(values: &mut Value, words: &[Word]) {
    if let Some(values) = values.as_object_mut() {
        values.retain(|name, _| words.iter().all(|word| word.as_str() != name));
    }
}

/// Those that the audit log may keep.
pub(super) fn loggable(fields: &[Field], form: &Form) -> Result<Value, Error> {
    read_all(fields.iter().filter(|field| !field.is_private), form)
}

fn read_all<'a>(fields: impl Iterator<Item = &'a Field>, form: &Form) -> Result<Value, Error> {
    let mut values = Map::new();
    for field in fields {
        values.extend(field.read(form)?.map(|value| (field.name.clone(), value)));
    }
    Ok(values.into())
}

/// A line for each field that has a value, and is about to lose it.
pub(super) fn cleared(lang: Lang, fields: &[Field]) -> Vec<String> {
    let is_set =
        |field: &&Field| ![Value::Null, json!(false), json!(0), json!([])].contains(&field.value);
    let line = |field: &Field| {
        format!(
            "{}: {} → {}",
            lang.label(field.word),
            field.say(lang, &field.value),
            lang.t("없음", "none")
        )
    };
    fields.iter().filter(is_set).map(line).collect()
}

/// A line for each field whose typed value is not the one that it had.
pub(super) fn changes(lang: Lang, fields: &[Field], form: &Form) -> Result<Vec<String>, Error> {
    let mut lines = Vec::new();
    for field in fields.iter().filter(|field| !field.is_private) {
        let (before, after) = (
            field.say(lang, &field.value),
            field.say(lang, &field.read(form)?.unwrap_or_default()),
        );
        if before != after {
            lines.push(format!("{}: {before} → {after}", lang.label(field.word)));
        }
    }
    Ok(lines)
}

impl Field {
    fn say(&self, lang: Lang, value: &Value) -> String {
        let named = |choices: &Choices, value: &str| {
            choices
                .iter()
                .find(|(own, _)| own == value)
                .map_or(value, |(_, text)| text)
                .to_owned()
        };
        match (&self.input, value) {
            (Input::Check, _) => lang.label(if value == true { Word::Yes } else { Word::No }),
            (Input::Choice(choices), _)
                if value.is_string() || choices.iter().any(|(own, _)| own.is_empty()) =>
            {
                named(choices, value.as_str().unwrap_or_default())
            }
            (Input::Several(choices), Value::Array(ids)) if !ids.is_empty() => ids
                .iter()
                .filter_map(Value::as_str)
                .map(|id| named(choices, id))
                .collect::<Vec<_>>()
                .join(", "),
            (Input::Time, Value::String(time)) => time
                .parse()
                .map_or_else(|_| time.clone(), |time| lang.time(time)),
            (Input::Percent, _) => percent::write(value.as_i64().unwrap_or(0)),
            (_, Value::String(text)) => text.clone(),
            (_, Value::Number(number)) => number.to_string(),
            _ => lang.t("없음", "none").to_owned(),
        }
    }
}
