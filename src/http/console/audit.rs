//! What operators have seen and done, and what API keys have done.

use maud::{Markup, html};
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::actions::{Action, NEW};
use super::paging::{self, ROWS};
use super::visit::Visit;
use crate::config::Scope;
use crate::domain::actor::Role;
use crate::domain::calendar::whole_day;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{ActorName, ErrorCode, KindName};
use crate::domain::payment::Method;
use crate::http::extract::Params;
use crate::http::fields;
use crate::http::pages::{Page, Word};
use crate::store::entities::audit_entry::{Column, Entity};
use crate::store::entities::operator;

/// Shown only on request, since each action has one of either before it.
const ROUTINE: [Word; 2] = [Word::View, Word::Attempt];

#[derive(Deserialize)]
pub(super) struct Query {
    about: Option<String>,
    actor: Option<String>,
    action: Option<String>,
    day: Option<String>,
    after: Option<String>,
}

pub(super) async fn list(visit: Visit, Params(query): Params<Query>) -> Page {
    visit.check_is_admin()?;
    let (lang, db, day) = (
        visit.lang,
        visit.app.store.reader(),
        fields::optional_day("day", query.day.as_deref())?,
    );
    let wanted = Entity::find()
        .apply_if(
            query.after.and_then(|id| id.parse::<i64>().ok()),
            |all, id| all.filter(Column::Id.lt(id)),
        )
        .apply_if(query.about.as_deref().map(str::trim), |all, id| {
            let subjects =
                ["", "/console/orders/", "/console/customers/"].map(|page| format!("{page}{id}"));
            all.filter(Column::Subject.is_in(subjects).or(Column::Actor.eq(id)))
        })
        .apply_if(query.actor.as_deref(), |all, actor| {
            all.filter(Column::Actor.eq(actor))
        })
        .apply_if(day.map(whole_day), |all, day| {
            all.filter(Column::At.gte(day.start))
                .filter(Column::At.lt(day.end))
        });
    let wanted = match (&query.action, &query.about) {
        (Some(action), _) => wanted.filter(Column::Action.eq(action)),
        (None, Some(_)) => wanted.filter(Column::Action.ne(Word::Attempt.as_str())),
        (None, None) => wanted.filter(Column::Action.is_not_in(ROUTINE.map(Word::as_str))),
    };
    let rows = wanted
        .order_by_desc(Column::Id)
        .limit(u64::from(ROWS))
        .all(db)
        .await?;
    let operators = operator::Entity::find()
        .order_by_asc(operator::Column::Name)
        .all(db)
        .await?;
    let others = [
        Word::Refused,
        Word::LogIn,
        Word::LoginRefused,
        Word::OperatorAdded,
        Word::OperatorChanged,
        Word::SecondFactorAdded,
        Word::ApiRequest,
    ]
    .into_iter()
    .chain(ROUTINE);
    let actions =
        (Action::ALL.iter().map(|action| action.as_str())).chain(others.map(Word::as_str));
    let body = html! {
        form.card.filters {
            label { (lang.label(Word::Day)) input type="date" name="day" value=[day]; }
            label { (lang.label(Word::Actor)) select name="actor" {
                option value="" {}
                @for operator in &operators { @let actor = operator.actor(); option value=(actor.name()) selected[query.actor.as_deref() == Some(actor.name())] { (operator.name) } }
                @for key in &visit.app.config.api_keys { option value=(key.name) selected[query.actor.as_ref() == Some(&key.name)] { (lang.label(ActorName(&key.name))) } }
            } }
            label { (lang.label(Word::Kind)) select name="action" {
                option value="" {}
                @for action in actions { option value=(action) selected[query.action.as_deref() == Some(action)] { (action_name(lang, action)) } }
            } }
            label { (lang.t("주문번호나 고객 ID", "An order or a customer")) input name="about" value=[&query.about]; }
            button { (lang.t("조회", "Show")) }
        }
        (visit.table(None, &[Word::Time, Word::Actor, Word::Kind, Word::About, Word::Detail], &rows, |entry| html! {
            td { (visit.time(entry.at)) } td { (lang.label(ActorName(&entry.actor))) } td { (action_name(lang, &entry.action)) }
            td { (subject(&entry.subject)) } td { (detail(lang, &entry.detail)) }
        }))
        (paging::more(&visit, &rows, |entry| entry.id.to_string()))
    };
    visit.page(&lang.label(Word::Audit), &body).await
}

fn action_name(lang: Lang, stored: &str) -> String {
    match (stored.parse::<Action>(), stored.parse::<Word>()) {
        (Ok(action), _) => lang.label(action),
        (_, Ok(word)) => lang.label(word),
        _ => stored.to_owned(),
    }
}

fn subject(stored: &str) -> Markup {
    html! { @if stored.starts_with('/') {
        code { (stored) }
    } @else if stored != NEW {
        a href={ "/console/search?q=" (stored) } { code { (stored) } }
    } }
}

/// It is a form's values, a role, a scope and an API's route, or an action and then its values or why it was refused.
fn detail(lang: Lang, stored: &str) -> String {
    if let Some((action, rest)) = stored
        .split_once(": ")
        .filter(|(action, _)| action.parse::<Action>().is_ok())
    {
        return format!(
            "{}: {}",
            action_name(lang, action),
            rest.parse::<ErrorCode>()
                .map_or_else(|_| detail(lang, rest), |code| code.say(lang))
        );
    }
    let Ok(values) = serde_json::from_str::<Map<String, Value>>(stored) else {
        return match (
            stored.parse::<Role>(),
            stored
                .split_once(' ')
                .map(|(scope, route)| (scope.parse::<Scope>(), route)),
        ) {
            (Ok(role), _) => lang.label(role),
            (_, Some((Ok(scope), route))) => format!("{} ({route})", lang.label(scope)),
            _ => action_name(lang, stored),
        };
    };
    let say = |(name, value): (&String, &Value)| {
        let value = match (name.parse(), value) {
            (Ok(Word::Kind), Value::String(kind)) => KindName(kind.clone()).say(lang),
            (Ok(Word::Method), Value::String(method)) => method
                .parse::<Method>()
                .map_or(method.clone(), |method| method.say(lang)),
            (Ok(Word::EndAccess | Word::Role), Value::String(choice)) => detail(lang, choice),
            (_, Value::String(text)) => text.parse().map_or(text.clone(), |time| lang.time(time)),
            (_, Value::Bool(is_on)) => lang.label(if *is_on { Word::Yes } else { Word::No }),
            (_, Value::Array(ids)) => ids
                .iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(", "),
            (_, other) => other.to_string(),
        };
        format!(
            "{} {value}",
            name.parse::<Word>()
                .map_or(name.clone(), |word| lang.label(word))
        )
    };
    values.iter().map(say).collect::<Vec<_>>().join(" · ")
}
