//! Gives each resource one flat, named schema that a later release can add to.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Document, Object, SCHEMAS, items, operations, put, reference, referred, walk};
use crate::domain::messages::{BuiltInKind, ErrorCode};
use crate::domain::product::{BUNDLE_KIND, SUBSCRIPTION_KIND, order_type};

/// Rust's name for a resource with its counts, and the API's.
const RENAMED: [(&str, &str); 2] = [("ListedProduct", "Product"), ("RedeemedCoupon", "Coupon")];
/// Every other field of an answer is always there, if only as null.
const LEFT_OUT_IF_NULL: [(&str, &str); 2] = [("Order", "client_token"), ("Problem", "field")];

/// The known values, or any other text. A generator then takes one that it does not know.
fn open_enum(values: &Value, description: Option<&Value>, other: &str) -> Value {
    let mut schema = json!({ "anyOf": [{ "type": "string", "enum": values }, { "type": "string", "description": other }] });
    if let Some(description) = description {
        put(&mut schema, "", "description", description.clone());
    }
    schema
}

impl Document {
    /// `allOf` is how Rust shares fields, and nothing that a client should see.
    pub(super) fn flatten(&mut self) {
        let all = self.schemas.clone();
        for schema in self
            .schemas
            .values_mut()
            .filter(|schema| schema.get("allOf").is_some())
        {
            let parts: Vec<_> = items(schema, "allOf")
                .map(|part| {
                    referred(part)
                        .and_then(|name| all.get(name))
                        .unwrap_or(part)
                })
                .collect();
            let properties: Object = parts
                .iter()
                .filter_map(|part| part.get("properties")?.as_object().cloned())
                .flatten()
                .collect();
            let required: Vec<_> = parts
                .iter()
                .flat_map(|part| items(part, "required"))
                .collect();
            let description = schema
                .get("description")
                .or(parts.iter().find_map(|part| part.get("description")));
            let mut flat =
                json!({ "type": "object", "properties": properties, "required": required });
            if let Some(description) = description {
                put(&mut flat, "", "description", description.clone());
            }
            *schema = flat;
        }
    }

    /// A list refers to its resource, in place of a copy of it.
    pub(super) fn name_lists(&mut self) {
        for (name, schema) in &mut self.schemas {
            if let Some(resource) = name.strip_prefix("List_") {
                put(schema, "/properties/data", "items", reference(resource));
            }
        }
    }

    /// Lists the values of the texts to which a merchant's crate can add its own.
    pub(super) fn list_names(&mut self) {
        let codes = ErrorCode::ALL
            .iter()
            .filter(|&&code| code != ErrorCode::Other);
        let kinds = || BuiltInKind::ALL.iter().map(|kind| kind.as_str());
        for (name, description, values, fields) in [
            (
                "ErrorCode",
                "Why a request, an order or a refund failed. It is stable.",
                json!(codes.collect::<Vec<_>>()),
                &[("Problem", "code"), ("Failure", "code")][..],
            ),
            (
                "ProductKind",
                "What a product grants.",
                json!(
                    kinds()
                        .filter(|kind| !order_type::is_recurring(kind))
                        .collect::<Vec<_>>()
                ),
                &[("ListedProduct", "kind"), ("ProductInput", "kind")],
            ),
            (
                "OrderType",
                "What an order is for. A bundle's is `course`.",
                json!(
                    kinds()
                        .filter(|kind| ![SUBSCRIPTION_KIND, BUNDLE_KIND].contains(kind))
                        .collect::<Vec<_>>()
                ),
                &[("Order", "type")],
            ),
        ] {
            let schema = open_enum(
                &values,
                Some(&json!(description)),
                "A later release's, or one of your own.",
            );

            self.schemas.insert(name.to_owned(), schema);
            for (owner, field) in fields {
                self.schemas
                    .get_mut(*owner)
                    .into_iter()
                    .for_each(|owner| put(owner, "/properties", field, reference(name)));
            }
        }
    }

    /// The schemas that `roots` refer to, however indirectly.
    fn reached_from<'a>(&self, roots: impl Iterator<Item = &'a Value>) -> BTreeSet<String> {
        let (mut reached, mut left) = (BTreeSet::new(), roots.cloned().collect::<Vec<_>>());
        while let Some(mut next) = left.pop() {
            walk(&mut next, &mut |part| {
                if let Some(name) = referred(part).filter(|&name| reached.insert(name.to_owned())) {
                    left.extend(self.schemas.get(name).cloned());
                }
            });
        }
        reached
    }

    pub(super) fn drop_unused(&mut self) {
        let used = self.reached_from(self.paths.values().chain(self.webhooks.values()));
        self.schemas.retain(|name, _| used.contains(name));
    }

    pub(super) fn rename(&mut self) {
        fn plain(name: &str) -> String {
            match name.strip_prefix("List_") {
                Some(resource) => plain(resource) + "List",
                None => RENAMED
                    .iter()
                    .find(|(rust, _)| *rust == name)
                    .map_or(name, |(_, api)| api)
                    .to_owned(),
            }
        }
        self.schemas = std::mem::take(&mut self.schemas)
            .into_iter()
            .map(|(name, schema)| (plain(&name), schema))
            .collect();
        for part in self.paths.values_mut().chain(self.schemas.values_mut()) {
            walk(part, &mut |part| {
                if let Some(name) = referred(part).map(plain) {
                    put(part, "", "$ref", json!(format!("{SCHEMAS}{name}")));
                }
            });
        }
    }

    /// What is answered may get new values, and has all of its fields. An object without listed fields takes any.
    pub(super) fn open_answers(&mut self) {
        let parts =
            |field| operations(&self.paths).filter_map(move |(.., operation)| operation.get(field));
        let (answered, sent) = (
            self.reached_from(parts("responses").chain(self.webhooks.values())),
            self.reached_from(parts("requestBody")),
        );
        for (name, schema) in self
            .schemas
            .iter_mut()
            .filter(|(name, _)| answered.contains(*name))
        {
            if let Some(values) = schema.get("enum") {
                *schema = open_enum(values, schema.get("description"), "A later release's.");
            } else if let Some(fields) = schema
                .get("properties")
                .and_then(Value::as_object)
                .filter(|_| !sent.contains(name))
            {
                let always = json!(
                    fields
                        .keys()
                        .filter(|field| !LEFT_OUT_IF_NULL.contains(&(name, field)))
                        .collect::<Vec<_>>()
                );
                put(schema, "", "required", always);
            }
        }
        for part in self.paths.values_mut().chain(self.schemas.values_mut()) {
            walk(part, &mut |part| {
                let is_object = part
                    .get("type")
                    .is_some_and(|kind| *kind == "object" || *kind == json!(["object", "null"]));
                if is_object
                    && part
                        .get("properties")
                        .or(part.get("additionalProperties"))
                        .is_none()
                {
                    put(part, "", "additionalProperties", json!(true));
                }
            });
        }
    }
}
