//! People and products by their names, which staff know, and not by their ids.

use std::collections::{BTreeSet, HashMap};

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::visit::Visit;
use crate::domain::ids::OrderId;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{self, Incident, Note, Resolution};
use crate::flows::Error;
use crate::http::pages::Word;
use crate::store::entities::{customer, incident, order, seller, timeline};
use crate::store::queries;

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

/// The names for the ids in stored messages. A message keeps only ids, since a name can be erased.
pub(super) struct Names {
    lang: Lang,
    /// By a message's field and its value.
    known: HashMap<(&'static str, String), String>,
}

const CUSTOMER: &str = "customer_id";
const PRODUCT: &str = "product_id";
const SELLER: &str = "seller_id";

/// Visits each id in `message`. A product without a subject is a subject of its own.
fn each_id(message: &mut Value, visit: &mut impl FnMut(&'static str, &mut String)) {
    match message {
        Value::Array(items) => items.iter_mut().for_each(|item| each_id(item, visit)),
        Value::Object(fields) => {
            for (name, value) in fields {
                match (name.as_str(), value) {
                    (CUSTOMER, Value::String(id)) => visit(CUSTOMER, id),
                    (PRODUCT | "subject", Value::String(id)) => visit(PRODUCT, id),
                    (SELLER, Value::String(id)) => visit(SELLER, id),
                    (_, value) => each_id(value, visit),
                }
            }
        }
        _ => {}
    }
}

impl Names {
    pub(super) async fn within<'a>(
        visit: &Visit,
        messages: impl IntoIterator<Item = &'a Value>,
    ) -> Result<Self, Error> {
        let (db, mut ids) = (visit.app.store.reader(), HashMap::<_, BTreeSet<_>>::new());
        for message in messages {
            each_id(&mut message.clone(), &mut |field, id| {
                ids.entry(field).or_default().insert(id.clone());
            });
        }
        let mut known = HashMap::new();
        for (field, ids) in ids {
            let names: Vec<_> = match field {
                CUSTOMER => People::read(visit, &ids).await?.0.into_iter().collect(),
                PRODUCT => queries::products(db, &ids)
                    .await?
                    .into_iter()
                    .map(|product| (product.id, product.name))
                    .collect(),
                _ => seller::Entity::find()
                    .filter(seller::Column::Id.is_in(ids))
                    .all(db)
                    .await?
                    .into_iter()
                    .map(|seller| (seller.id, seller.name))
                    .collect(),
            };
            known.extend(names.into_iter().map(|(id, name)| ((field, id), name)));
        }
        Ok(Self {
            lang: visit.lang,
            known,
        })
    }

    /// One message, as it stands alone.
    pub(super) async fn tell<M: Phrase + Serialize + DeserializeOwned + Sync>(
        visit: &Visit,
        message: &M,
    ) -> Result<String, Error> {
        let data = json!(message);
        let names = Self::within(visit, [&data]).await?;
        Ok(visit
            .lang
            .label(names.say::<M>(&message.in_english(), Some(&data))))
    }

    /// `id` if it names nothing.
    pub(super) fn of<'a>(&'a self, field: &'static str, id: &'a str) -> &'a str {
        self.known
            .get(&(field, id.to_owned()))
            .map_or(id, String::as_str)
    }

    fn say<M: Phrase + DeserializeOwned>(&self, english: &str, data: Option<&Value>) -> String {
        let mut data = data.cloned();
        if let Some(data) = &mut data {
            each_id(data, &mut |field, id| *id = self.of(field, id).to_owned());
        }
        messages::read_back::<M>(english, data.as_ref(), self.lang).replace('`', "")
    }

    pub(super) fn summary(&self, incident: &incident::Model) -> String {
        self.say::<Incident>(&incident.summary, incident.summary_data.as_ref())
    }

    pub(super) fn resolution(&self, incident: &incident::Model) -> Option<String> {
        Some(self.say::<Resolution>(
            incident.resolution.as_ref()?,
            incident.resolution_data.as_ref(),
        ))
    }

    pub(super) fn line(&self, line: &timeline::Line) -> String {
        self.say::<Note>(&line.detail, line.note.as_ref())
    }
}

/// Orders by what they are for, and their people.
pub(super) struct OrderNames {
    orders: HashMap<OrderId, (order::Model, String)>,
    people: People,
}

impl OrderNames {
    pub(super) async fn read<'a>(
        visit: &Visit,
        ids: impl IntoIterator<Item = &'a OrderId>,
    ) -> Result<Self, Error> {
        let orders = order::Entity::find().filter(order::Column::Id.is_in(ids));
        Self::of(visit, &orders.all(visit.app.store.reader()).await?).await
    }

    pub(super) async fn of(visit: &Visit, orders: &[order::Model]) -> Result<Self, Error> {
        let items = queries::items(
            visit.app.store.reader(),
            orders.iter().map(|order| &order.id).collect::<Vec<_>>(),
        )
        .await?;
        let people: Vec<_> = orders
            .iter()
            .flat_map(|order| [&order.customer_id, &order.learner_id])
            .collect();
        Ok(Self {
            people: People::read(visit, people).await?,
            orders: orders
                .iter()
                .map(|order| (order.id.clone(), (order.clone(), order.name(&items))))
                .collect(),
        })
    }

    pub(super) fn link(&self, id: &OrderId) -> Markup {
        html! { a href={ "/console/orders/" (id) } { (self.orders.get(id).map_or(id.as_str(), |(_, name)| name)) } }
    }

    pub(super) fn people(&self, visit: &Visit, id: &OrderId) -> Markup {
        html! { @if let Some((order, _)) = self.orders.get(id) { (self.people.both(visit, &order.customer_id, &order.learner_id)) } }
    }

    /// What it is for, its payer and its learner.
    pub(super) fn texts(&self, id: &OrderId) -> [&str; 3] {
        self.orders.get(id).map_or([""; 3], |(order, name)| {
            [
                name,
                self.people.name(&order.customer_id),
                self.people.name(&order.learner_id),
            ]
        })
    }
}
