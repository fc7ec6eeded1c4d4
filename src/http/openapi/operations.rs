//! What holds for every operation: its errors, its body and its examples.

use serde_json::{Value, json};

use super::{Document, Object, items, put, reference, referred, walk};
use crate::http::problem::MEDIA_TYPE;

/// Each operation's `request` and `response`, by its id.
const EXAMPLES: &str = include_str!("examples.json");
const BODY: &str = "/requestBody/content/application~1json";

/// Adds the schema of a `PATCH` of `input`, in which nothing is required, and gives its name.
fn add_patch(schemas: &mut Object, input: &str) -> String {
    let (name, mut patch) = (
        input.replace("Input", "Patch"),
        schemas.get(input).cloned().unwrap_or_default(),
    );
    patch.as_object_mut().map(|patch| patch.remove("required"));
    put(
        &mut patch,
        "",
        "description",
        json!("Only what is sent changes. Null sets a field back to its default."),
    );
    walk(&mut patch, &mut |part| {
        // A bank account is never shown, so it is always sent whole.
        if let Some(inner) = referred(part)
            .filter(|&inner| inner == "SaleInput")
            .map(str::to_owned)
        {
            *part = reference(&add_patch(schemas, &inner));
        }
    });
    schemas.insert(name.clone(), patch);
    name
}

fn each_operation(paths: &mut Object) -> impl Iterator<Item = (&String, &mut Value)> {
    paths
        .values_mut()
        .filter_map(Value::as_object_mut)
        .flatten()
}

impl Document {
    pub(super) fn complete_operations(&mut self) {
        let problem = json!({ "description": "An error. Its `code` is stable.", "content": { MEDIA_TYPE: { "schema": reference("Problem") } } });
        for (method, operation) in each_operation(&mut self.paths) {
            put(operation, "/responses", "default", problem.clone());
            let Some(body) = operation
                .pointer(&format!("{BODY}/schema"))
                .and_then(referred)
                .map(str::to_owned)
            else {
                continue;
            };
            if body == "Empty" {
                operation
                    .as_object_mut()
                    .map(|operation| operation.remove("requestBody"));
            } else if method == "patch" {
                put(
                    operation,
                    BODY,
                    "schema",
                    reference(&add_patch(&mut self.schemas, &body)),
                );
            } else if self
                .schemas
                .get(&body)
                .is_some_and(|schema| items(schema, "required").next().is_none())
            {
                put(operation, "/requestBody", "required", json!(false));
            }
        }
    }

    pub(super) fn add_examples(&mut self) {
        let examples: Object = serde_json::from_str(EXAMPLES).unwrap_or_default();
        for (_, operation) in each_operation(&mut self.paths) {
            let own = operation
                .get("operationId")
                .and_then(Value::as_str)
                .and_then(|id| examples.get(id));
            for (part, place) in [
                ("request", BODY),
                ("response", "/responses/200/content/application~1json"),
                ("response", "/responses/201/content/application~1json"),
            ] {
                if let Some(example) = own.and_then(|own| own.get(part)) {
                    put(operation, place, "example", example.clone());
                }
            }
        }
    }
}
