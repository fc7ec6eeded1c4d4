//! An action's form, out and back.

use maud::{Markup, html};
use serde_json::{Map, Value, json};

use super::action::{Action, Field, Input};
use super::visit::Visit;
use crate::domain::calendar::in_seoul;
use crate::domain::language::Phrase;
use crate::domain::ledger::Account;
use crate::flows::Error;
use crate::http::pages::form::{Form, LOCAL_TIME};
use crate::http::pages::inputs::Inputs;
use crate::http::pages::{Word, layout};

impl Visit {
    /// Nothing, for an operator whose role lacks the action.
    pub(super) fn form(&self, action: Action, id: &str) -> Markup {
        self.filled_form(action, &self.lang.label(action), Some(id), &Value::Null)
    }

    /// Without an `id` it asks for one. It asks for a bank account if `values` has that field,
    /// and shows its `hints` above the button.
    pub(super) fn filled_form(
        &self,
        action: Action,
        label: &str,
        id: Option<&str>,
        values: &Value,
    ) -> Markup {
        let form = html! {
            form method="post" action={ "/console/actions/" (action) } {
                input type="hidden" name="csrf" value=(self.csrf);
                input type="hidden" name="back" value=(self.uri);
                (layout::once())
                @if let Some(id) = id { input type="hidden" name="id" value=(id); } @else { input type="hidden" name="new" value="1"; (self.field((Word::Id, Input::Text, true), None)) }
                @for &field in action.fields() { (self.field(field, values.get(field.0.as_str()))) }
                @for hint in values.get("hints").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str) {
                    p.hint { (hint) }
                }
                button.primary[!action.fields().is_empty()] { (self.lang.label(action)) }
            }
        };
        html! {
            @if !action.is_open_to(self.operator.role) {
            } @else if action.fields().is_empty() {
                (form)
            } @else {
                details { summary.button { (label) } (form) }
            }
        }
    }

    fn field(&self, (name, input, required): Field, value: Option<&Value>) -> Markup {
        let shown = value.and_then(|value| match value {
            Value::String(time) if input == Input::Time => {
                Some(in_seoul(time.parse().ok()?).format(LOCAL_TIME).to_string())
            }
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            Value::Array(ids) => Some(
                ids.iter()
                    .filter_map(Value::as_str)
                    .collect::<Vec<_>>()
                    .join(", "),
            ),
            _ => None,
        });
        let label = self.lang.label(name);
        let is_set = value.and_then(Value::as_bool) == Some(true);
        let kind = match input {
            Input::BankAccount => {
                return html! { @if is_set { (Inputs { lang: self.lang, mistake: None }.bank_account(false)) } };
            }
            Input::MoneyAccount => {
                return html! { label { (label) select name=(name) required {
                    option value="" {}
                    @for account in Account::OF_MONEY { option value=(account) { (account.say(self.lang)) } }
                } } };
            }
            Input::Fixed if shown.is_none() && !required => return html! {},
            Input::Check => {
                return html! { label { input type="checkbox" name=(name) checked[is_set]; (label) } };
            }
            Input::Text | Input::List | Input::Fixed => "text",
            Input::Number => "number",
            Input::Time => "datetime-local",
            Input::Day => "date",
            Input::Password => "password",
        };
        html! { label { (label) input type=(kind) name=(name) value=[shown] required[required] readonly[input == Input::Fixed]; } }
    }
}

/// The action's fields as the API would take them, without those that are secret.
pub(super) fn as_json(action: Action, form: &Form) -> Result<Value, Error> {
    let mut values = Map::new();
    for &(word, input, required) in action.fields() {
        let name = word.as_str();
        let value = match input {
            Input::Password | Input::BankAccount => continue,
            _ if !required && form.get(name).is_none() => continue,
            Input::Text | Input::Day | Input::Fixed | Input::MoneyAccount => {
                json!(form.text(name)?)
            }
            Input::Number => json!(form.number(name, i64::MIN..=i64::MAX)?),
            Input::Check => json!(true),
            Input::Time => json!(form.time(name)?),
            Input::List => form
                .get(name)
                .unwrap_or_default()
                .split(',')
                .map(str::trim)
                .collect(),
        };
        values.insert(name.to_owned(), value);
    }
    Ok(values.into())
}

/// `values`, and those fields of the `known` product or coupon that the action's form does not show.
pub(super) fn keeping_the_rest(
    action: Action,
    mut values: Value,
    known: Option<impl serde::Serialize>,
) -> Value {
    if let (Value::Object(mut rest), Some(values)) = (json!(known), values.as_object_mut()) {
        let shown = action.fields().iter().map(|(word, ..)| word.as_str());
        for name in shown.chain(["id", "code", "batch_id"]) {
            rest.remove(name);
        }
        values.extend(rest);
    }
    values
}
