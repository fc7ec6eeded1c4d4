//! What operators have seen and done.

use maud::html;
use sea_orm::{
    ColumnTrait, EntityTrait, ExprTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};
use serde::Deserialize;

use super::action::Action;
use super::paging::{self, ROWS};
use super::perform::forbidden;
use super::visit::Visit;
use crate::domain::actor::Role;
use crate::domain::language::Lang;
use crate::domain::messages::ActorName;
use crate::http::extract::Params;
use crate::http::pages::{Page, Word};
use crate::store::entities::audit_entry::{Column, Entity};

#[derive(Deserialize)]
pub(super) struct Query {
    about: Option<String>,
    after: Option<String>,
}

pub(super) async fn list(visit: Visit, Params(query): Params<Query>) -> Page {
    if visit.operator.role != Role::Admin {
        return Err(forbidden());
    }
    let wanted = Entity::find()
        .apply_if(
            query.after.and_then(|id| id.parse::<i64>().ok()),
            |all, id| all.filter(Column::Id.lt(id)),
        )
        .apply_if(query.about.as_deref(), |all, id| {
            let subjects =
                ["", "/console/orders/", "/console/customers/"].map(|page| format!("{page}{id}"));
            all.filter(Column::Subject.is_in(subjects).or(Column::Actor.eq(id)))
        });
    let rows = wanted
        .order_by_desc(Column::Id)
        .limit(u64::from(ROWS))
        .all(visit.app.store.reader())
        .await?;
    let body = html! {
        form.card {
            label { (visit.lang.t("주문번호, 고객 ID 또는 operator:이름", "An order, a customer or operator:NAME")) input name="about" value=[&query.about]; }
        }
        (visit.table(None, &[Word::Time, Word::Actor, Word::Kind, Word::About, Word::Detail], &rows, |entry| html! {
            td { (visit.time(entry.at)) } td { (visit.lang.label(ActorName(&entry.actor))) } td { (action_name(visit.lang, &entry.action)) }
            td { code { (entry.subject) } } td { (entry.detail) }
        }))
        (paging::more(&visit, &rows, ("about", query.about.as_deref()), |entry| entry.id.to_string()))
    };
    visit.page(&visit.lang.label(Word::Audit), &body).await
}

fn action_name(lang: Lang, stored: &str) -> String {
    match (stored.parse::<Action>(), stored.parse::<Word>()) {
        (Ok(action), _) => lang.label(action),
        (_, Ok(word)) => lang.label(word),
        _ => stored.to_owned(),
    }
}
