//! Adds to the generated OpenAPI document what holds for every route.

use serde_json::{Value, json};
use utoipa::PartialSchema;
use utoipa::openapi::OpenApi;

use super::problem::{MEDIA_TYPE, Problem};

const ABOUT: &str = "Amounts are integers of minor units, and times are RFC 3339. \
    Fields and enum values may be added in any release, so ignore those that you do not know.";

pub(super) fn complete(generated: OpenApi) -> Value {
    let mut document = json!(generated);
    let problem = json!({
        "description": "An error. Its `code` is stable.",
        "content": { MEDIA_TYPE: { "schema": { "$ref": "#/components/schemas/Problem" } } },
    });
    let paths = document
        .get_mut("paths")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|paths| paths.values_mut());
    for operation in paths
        .filter_map(Value::as_object_mut)
        .flat_map(|path| path.values_mut())
    {
        put(operation, "/responses", "default", problem.clone());
    }
    // Its variants differ only in optional fields, so a value can fit several.
    if let Some(entitlement) = document
        .pointer_mut("/components/schemas/Entitlement")
        .and_then(Value::as_object_mut)
        && let Some(variants) = entitlement.remove("oneOf")
    {
        entitlement.insert("anyOf".to_owned(), variants);
    }
    let bearer =
        |description| json!({ "type": "http", "scheme": "bearer", "description": description });
    let schemes = json!({
        "api_key": bearer("One of `api_keys`, with the scope that the route names."),
        "client_token": bearer("An order's `client_token`. It opens only that order."),
    });
    put(&mut document, "/components", "securitySchemes", schemes);
    put(
        &mut document,
        "/components/schemas",
        "Problem",
        json!(Problem::schema()),
    );
    put(
        &mut document,
        "",
        "info",
        json!({ "title": "hanbeon", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT }),
    );
    document
}

fn put(document: &mut Value, pointer: &str, name: &str, value: Value) {
    if let Some(object) = document.pointer_mut(pointer).and_then(Value::as_object_mut) {
        object.insert(name.to_owned(), value);
    }
}
