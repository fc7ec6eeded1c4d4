//! People and products by their names, which staff know, and not by their ids.

use std::collections::HashMap;

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::visit::Visit;
use crate::flows::Error;
use crate::http::pages::Word;
use crate::store::entities::customer;

/// The id of one who has no name, as after an erasure.
pub(super) fn name_of(customer: &customer::Model) -> String {
    let typed = customer
        .typed_contact
        .as_ref()
        .and_then(|typed| typed.name.as_ref());
    customer
        .name
        .as_ref()
        .or(typed)
        .unwrap_or(&customer.id)
        .clone()
}

pub(super) struct People(HashMap<String, String>);

impl People {
    pub(super) async fn read<'a>(
        visit: &Visit,
        ids: impl IntoIterator<Item = &'a String>,
    ) -> Result<Self, Error> {
        let rows = customer::Entity::find().filter(customer::Column::Id.is_in(ids));
        let rows = rows.all(visit.app.store.reader()).await?;
        Ok(Self(
            rows.iter()
                .map(|row| (row.id.clone(), name_of(row)))
                .collect(),
        ))
    }

    pub(super) fn name<'a>(&'a self, id: &'a str) -> &'a str {
        self.0.get(id).map_or(id, String::as_str)
    }

    pub(super) fn link(&self, id: &str) -> Markup {
        html! { a href={ "/console/customers/" (id) } { (self.name(id)) } }
    }

    /// The payer, and beside them the learner if that is someone else.
    pub(super) fn both(&self, visit: &Visit, customer_id: &str, learner_id: &str) -> Markup {
        html! {
            (self.link(customer_id))
            @if learner_id != customer_id { small { (visit.lang.label(Word::Learner)) " " (self.link(learner_id)) } }
        }
    }
}
