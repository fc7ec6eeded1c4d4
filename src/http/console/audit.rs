//! What operators have seen and done, and what API keys have done.

use std::sync::Arc;

use axum::response::Response;
use maud::html;
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, Select,
};
use serde::Deserialize;
use serde_json::json;

use super::actions::Action;
use super::audit_words::{self, action_name};
use super::list_files;
use super::paging::{self, ROWS};
use super::visit::Visit;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::ActorName;
use crate::flows::Error;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word};
use crate::http::{downloads, fields};
use crate::store::entities::audit_entry::{Column, Entity};
use crate::store::entities::operator;

/// Shown only on request, since each action has one of either before it.
const ROUTINE: [Word; 2] = [Word::View, Word::Attempt];

#[derive(Deserialize)]
pub(super) struct Query {
    about: Option<String>,
    actor: Option<String>,
    action: Option<String>,
    from: Option<String>,
    to: Option<String>,
    after: Option<String>,
}

/// Everything that a row can be of.
fn actions() -> impl Iterator<Item = &'static str> {
    let others = [
        Word::Refused,
        Word::Download,
        Word::LogIn,
        Word::LoginRefused,
        Word::OperatorAdded,
        Word::OperatorChanged,
        Word::SecondFactorAdded,
        Word::ApiRequest,
    ];
    (Action::ALL.iter().map(|action| action.as_str()))
        .chain(others.into_iter().chain(ROUTINE).map(Word::as_str))
}

/// Buttons of one name are one choice of the filter.
fn called_like(action: &str) -> impl Iterator<Item = &'static str> {
    let name = action_name(Lang::Korean, action);
    actions().filter(move |other| action_name(Lang::Korean, other) == name)
}

/// Newest first.
fn wanted(query: &Query) -> Result<Select<Entity>, Error> {
    let wanted = Entity::find()
        .order_by_desc(Column::Id)
        .apply_if(query.about.as_deref().map(str::trim), |all, id| {
            let subjects =
                ["", "/console/orders/", "/console/customers/"].map(|page| format!("{page}{id}"));
            all.filter(Column::Subject.is_in(subjects).or(Column::Actor.eq(id)))
        })
        .apply_if(query.actor.as_deref(), |all, actor| {
            all.filter(Column::Actor.eq(actor))
        })
        .filter(fields::on_days(
            Column::At.into_expr(),
            query.from.as_deref(),
            query.to.as_deref(),
        )?);
    Ok(match (&query.action, &query.about) {
        (Some(action), _) => wanted.filter(
            Column::Action.is_in(
                called_like(action)
                    .map(str::to_owned)
                    .chain([action.clone()]),
            ),
        ),
        (None, Some(_)) => wanted.filter(Column::Action.ne(Word::Attempt.as_str())),
        (None, None) => wanted.filter(Column::Action.is_not_in(ROUTINE.map(Word::as_str))),
    })
}

async fn rows(
    visit: &Visit,
    wanted: Select<Entity>,
    after: Option<i64>,
    limit: u64,
) -> Result<Vec<audit_words::Entry>, Error> {
    let page = wanted
        .apply_if(after, |all, id| all.filter(Column::Id.lt(id)))
        .limit(limit);
    audit_words::read(visit, page.all(visit.app.store.reader()).await?).await
}

pub(super) async fn file(visit: Visit, Params(query): Params<Query>) -> Page<Response> {
    visit.check_is_admin()?;
    let (wanted, visit) = (
        wanted(&query)?,
        Arc::new(Visit {
            lang: Lang::Korean,
            ..visit
        }),
    );
    let page = move |after| {
        let (visit, wanted) = (Arc::clone(&visit), wanted.clone());
        async move {
            let rows = rows(&visit, wanted, after, downloads::PAGE).await?;
            let cells = |entry: &audit_words::Entry| {
                json!([
                    list_files::time(entry.at),
                    ActorName(&entry.actor).say(visit.lang),
                    entry.action,
                    entry.about,
                    entry.about_id,
                    entry.detail
                ])
            };
            Ok(rows
                .last()
                .map(|last| (rows.iter().map(cells).collect(), Some(last.id))))
        }
    };
    Ok(downloads::long_table(
        Word::Audit.as_str(),
        &["일시", "담당", "종류", "대상", "대상 번호", "내용"],
        None,
        page,
    ))
}

pub(super) async fn list(visit: Visit, Params(query): Params<Query>) -> Page {
    visit.check_is_admin()?;
    let (lang, db, after) = (
        visit.lang,
        visit.app.store.reader(),
        query.after.as_ref().and_then(|id| id.parse().ok()),
    );
    let rows = rows(&visit, wanted(&query)?, after, ROWS.into()).await?;
    let operators = operator::Entity::find()
        .order_by_asc(operator::Column::Name)
        .all(db)
        .await?;
    let actions = actions().filter(|&action| called_like(action).next() == Some(action));
    let body = html! {
        form.card.filters {
            (paging::day_fields(lang, query.from.as_deref(), query.to.as_deref()))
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
            (paging::download_button(&visit))
        }
        (visit.table(None, &[Word::Time, Word::Actor, Word::Kind, Word::About, Word::Detail], &rows, |entry| html! {
            td { (visit.time(entry.at)) } td { (lang.label(ActorName(&entry.actor))) } td { (entry.action) }
            td { (entry.about) @if let Some(id) = &entry.about_id { small { a href={ "/console/search?q=" (id) } { code { (id) } } } } }
            td { (entry.detail) }
        }))
        (paging::more(&visit, &rows, |entry| entry.id.to_string()))
    };
    visit.page(&lang.label(Word::Audit), &body).await
}
