//! The OpenAPI document, and what it promises of every route.

use crate::support::*;

fn operations(document: &Value) -> Vec<(String, &String, &Value)> {
    let paths = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| path.starts_with("/v1/"));
    paths
        .flat_map(|(path, methods)| {
            methods
                .as_object()
                .unwrap()
                .iter()
                .map(move |(method, operation)| (method.to_uppercase(), path, operation))
        })
        .collect()
}

#[test]
fn every_route_refuses_an_unknown_query_parameter_in_the_same_words() {
    let shop = Shop::open();
    let document = shop.api.get("/openapi.json").ok();
    assert!(operations(&document).len() > 100);
    for (method, path, _) in operations(&document) {
        for query in ["stauts=paid", "stauts"] {
            let reply = shop.keyed().send(
                &method,
                &format!("{}?{query}", path.replace(['{', '}'], "")),
                b"",
            );
            assert_has(
                text(&reply.body["detail"]),
                &["is no query parameter of this route"],
            );
            assert_eq!(
                reply.problem(),
                "422 invalid_field stauts",
                "{method} {path}"
            );
        }
    }
    assert_eq!(shop.api.get("/readyz?probe=1").status, 200);
}

#[test]
fn every_json_body_has_an_example() {
    let document = Shop::open().api.get("/openapi.json").ok();
    for (method, path, operation) in operations(&document) {
        for body in [
            &operation["requestBody"],
            &operation["responses"]["200"],
            &operation["responses"]["201"],
        ] {
            let json = &body["content"]["application/json"];
            assert!(
                json.is_null() || json["example"].is_object(),
                "{method} {path}"
            );
        }
    }
}

#[test]
fn an_object_of_the_merchant_s_own_is_open_and_every_union_s_variants_have_names() {
    let document = Shop::open().api.get("/openapi.json").ok();
    let schemas = &document["components"]["schemas"];
    for field in ["metadata", "lesson_settings", "checkout"] {
        assert_eq!(
            schemas["Order"]["properties"][field]["additionalProperties"],
            true
        );
    }
    for (name, schema) in schemas.as_object().unwrap() {
        let variants = schema["oneOf"].as_array().into_iter().flatten();
        assert!(
            variants.clone().all(|variant| variant["type"] != "object")
                && schema["allOf"].is_null()
                && !name.contains('_'),
            "{name}"
        );
    }
    assert_eq!(
        fields(
            &schemas["PaymentMethod"]["discriminator"],
            ["mapping/toss", "mapping/saved"]
        ),
        json!([
            "#/components/schemas/TossPaymentMethod",
            "#/components/schemas/SavedPaymentMethod"
        ])
    );
    assert_eq!(
        schemas["OrderList"]["properties"]["data"]["items"]["$ref"],
        "#/components/schemas/Order"
    );
}
