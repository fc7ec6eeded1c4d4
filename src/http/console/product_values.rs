//! A product as its form and its row in a sheet have it: flat, and by the API's names.

use serde_json::{Value, json};

use crate::domain::money::Currency;
use crate::domain::product::Product;
use crate::flows::{App, Error};
use crate::http::api::ProductInput;
use crate::http::extract::typed;

/// Those of a new one, for `None`.
pub(super) fn of(app: &App, known: Option<&Product>) -> Value {
    let Some(product) = known else {
        return json!({ "on_sale": true, "currency": Currency::KRW });
    };
    let (mut values, sale) = (ProductInput::fields_of(app, product), product.sale);
    let own = json!({
        "sale_price": sale.map(|sale| sale.price), "sale_from": sale.and_then(|sale| sale.from), "sale_until": sale.map(|sale| sale.until),
    });
    if let (Some(values), Value::Object(own)) = (values.as_object_mut(), own) {
        values.retain(|name, _| name != "id" && name != "sale");
        values.extend(own);
    }
    values
}

pub(super) fn into_product(
    app: &App,
    id: String,
    mut values: Value,
    known: Option<&Product>,
) -> Result<Product, Error> {
    if let Some(values) = values.as_object_mut() {
        values.retain(|_, value| !value.is_null());
        let part = |name: &str| Some((name.to_owned(), values.remove(&format!("sale_{name}"))?));
        let sale: serde_json::Map<_, _> = ["price", "from", "until"]
            .into_iter()
            .filter_map(part)
            .collect();
        if !sale.is_empty() {
            values.insert("sale".to_owned(), sale.into());
        }
    }
    typed::<ProductInput>(values)?.into_product(app, id, known)
}
