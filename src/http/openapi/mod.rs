//! Turns what the handlers declare into a document from which generators make good clients.

mod events;
mod operations;
pub(super) mod reference;
mod schemas;
mod unions;

use serde_json::{Map, Value, json};
use utoipa::OpenApi;

use super::problem::Problem;
use crate::store::resources::{CashReceipt, DueNotice, RecordedAction};

const ABOUT: &str = "Amounts are integers of minor units, and times are RFC 3339. \
    Fields, enum values and event types may be added in any release, so ignore those that you do not know.";
const SCHEMAS: &str = "#/components/schemas/";

type Object = Map<String, Value>;

/// Schemas that no handler names.
#[derive(OpenApi)]
#[openapi(components(schemas(Problem, CashReceipt, DueNotice, RecordedAction)))]
struct Others;

/// The parts that change together.
struct Document {
    paths: Object,
    webhooks: Object,
    schemas: Object,
}

pub(super) fn complete(generated: utoipa::openapi::OpenApi) -> Value {
    let generated = json!(generated.merge_from(Others::openapi()));
    let part = |pointer| {
        generated
            .pointer(pointer)
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default()
    };
    let mut document = Document {
        paths: part("/paths"),
        webhooks: Object::new(),
        schemas: part("/components/schemas"),
    };
    document.flatten();
    document.name_lists();
    document.name_variants();
    document.add_events();
    document.list_names();
    document.complete_operations();
    document.drop_unused();
    document.rename();
    document.open_answers();
    document.add_examples();

    let bearer =
        |description| json!({ "type": "http", "scheme": "bearer", "description": description });
    json!({
        "openapi": generated.get("openapi"),
        "info": { "title": "hanbeon", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT },
        "paths": document.paths,
        "webhooks": document.webhooks,
        "components": {
            "schemas": document.schemas,
            "securitySchemes": {
                "api_key": bearer("One of `api_keys`, with the scope that the route names."),
                "client_token": bearer("An order's `client_token`. It opens only that order."),
            },
        },
    })
}

/// Each operation of `paths`, with its path and its method in lower case.
pub(super) fn operations(paths: &Object) -> impl Iterator<Item = (&String, &String, &Value)> {
    paths.iter().flat_map(|(path, methods)| {
        methods
            .as_object()
            .into_iter()
            .flatten()
            .map(move |(method, operation)| (path, method, operation))
    })
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("{SCHEMAS}{name}") })
}

fn referred(schema: &Value) -> Option<&str> {
    schema.get("$ref")?.as_str()?.strip_prefix(SCHEMAS)
}

fn items<'a>(value: &'a Value, field: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value
        .get(field)
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
}

/// Sets a field of the object at `pointer`.
fn put(value: &mut Value, pointer: &str, field: &str, new: Value) {
    if let Some(object) = value.pointer_mut(pointer).and_then(Value::as_object_mut) {
        object.insert(field.to_owned(), new);
    }
}

/// Visits `value` and everything in it.
fn walk(value: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    visit(value);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| walk(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| walk(field, visit)),
        _ => {}
    }
}
