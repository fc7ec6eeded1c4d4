//! The purchases that the demo plays. Every result that it prints is read back from the service.

use chrono::{TimeDelta, Utc};
use reqwest::Method;
use serde_json::{Value, json};

use super::client::{Client, at, entries, text};
use super::{API_KEY, OPERATOR, PASSWORD};
use crate::cli::{CliError, say};
use crate::domain::calendar::Timestamp;
use crate::domain::money::{Currency, Money};

const PAY: &str = "/sandbox/portone/pay";

pub(super) async fn play(client: &Client) -> Result<(), CliError> {
    stock(client).await?;

    let lesson_at = Utc::now() + TimeDelta::days(2);
    for (product, lesson_at) in [
        ("rust", None),
        ("japanese-6", None),
        ("chinese-trial", Some(lesson_at)),
    ] {
        let order = order(client, "minji", product, lesson_at).await?;
        in_window(client, PAY, &order).await?;
        report(client, &order).await?;
    }

    let first = order(client, "minji", "english-monthly", None).await?;
    let key = in_window(client, "/sandbox/portone/billing-keys", &first).await?;
    let card =
        json!({ "payment_method": { "type": "portone", "billing_key": at(&key, "/billingKey") } });
    client
        .post(&format!("/v1/orders/{}/charge", text(&first, "/id")), &card)
        .await?;
    report(client, &first).await?;

    say("\nA month passes on the test clock, and PortOne runs the renewal's schedule.");
    let scheduled = client.get("/v1/orders?status=scheduled").await?;
    let renewal = at(&scheduled, "/data/0");
    let due: Timestamp = text(renewal, "/due_at")
        .parse()
        .map_err(|_| CliError::Demo("no renewal was planned".into()))?;
    // A first, short move waits for the job that registers the schedule.
    client
        .move_clocks(&json!(Utc::now() + TimeDelta::minutes(1)))
        .await?;
    let last_sale = trade_until(client, due).await?;
    client.move_clocks(&json!(due)).await?;
    report(client, renewal).await?;

    say("\nA buyer edits the amount in the browser, and pays 1,000 won.");
    let tampered = order(client, "jun", "rust", None).await?;
    client
        .post(
            PAY,
            &json!({ "paymentId": at(&tampered, "/id"), "totalAmount": 1_000 }),
        )
        .await?;
    client
        .move_clocks(&json!(due + TimeDelta::minutes(1)))
        .await?;
    report(client, &tampered).await?;
    for alert in entries(&client.get("/sandbox/slack").await?) {
        say(format!(
            "  Slack: {}",
            text(alert, "/text").replace('\n', "\n         ")
        ));
    }

    say("\nSomebody cancels part of a payment in PortOne's console, which opens an incident.");
    client
        .post(
            &format!("/sandbox/portone/payments/{last_sale}/cancel"),
            &json!({ "amount": 2_000 }),
        )
        .await?;
    for incident in entries(&client.get("/v1/incidents?status=open").await?) {
        say(format!(
            "  {}: {}",
            text(incident, "/cause"),
            text(incident, "/summary")
        ));
    }
    suggest(client).await
}

/// Other customers' purchases and refunds, for the console's charts. Gives the last order's id.
async fn trade_until(client: &Client, end: Timestamp) -> Result<String, CliError> {
    let (start, mut last) = (Utc::now(), String::new());
    let mut products = [
        "sql",
        "rust",
        "chinese-trial",
        "japanese-6",
        "rust",
        "sql",
        "rust",
    ]
    .into_iter()
    .cycle();
    for day in 1..(end - start).num_days() {
        client
            .move_clocks(&json!(start + TimeDelta::days(day)))
            .await?;
        for (n, product) in (0..=day * day % 5 % 3 + day / 16).zip(&mut products) {
            let customer = format!("u{day}{n}");
            client
                .call(
                    Method::PUT,
                    &format!("/v1/customers/{customer}"),
                    &person(&customer, &format!("수강생 {day}-{n}")),
                )
                .await?;
            let order = order(client, &customer, product, None).await?;
            in_window(client, PAY, &order).await?;
            text(&order, "/id").clone_into(&mut last);
        }
        if day % 8 == 1 {
            client
                .post(
                    &format!("/v1/orders/{last}/refunds"),
                    &json!({ "mode": "policy" }),
                )
                .await?;
        }
    }
    Ok(last)
}

async fn stock(client: &Client) -> Result<(), CliError> {
    let products = super::catalogue::products(chrono::Utc::now())
        .map(|(id, body)| (format!("products/{id}"), body));
    let customers = [("minji", "민지"), ("jun", "준"), ("you", "방문자")]
        .map(|(id, name)| (format!("customers/{id}"), person(id, name)));
    for (path, body) in products.into_iter().chain(customers) {
        client
            .call(Method::PUT, &format!("/v1/{path}"), &body)
            .await?;
    }
    Ok(())
}

/// With the details that KG Inicis needs. The phone number is one that is never assigned.
fn person(id: &str, name: &str) -> Value {
    json!({ "name": name, "phone": "010-0000-0000", "email": format!("{id}@example.com"), "level": "B1" })
}

/// Goes through the order's window on a phone, so that the sandbox holds it to the PG's rules.
async fn in_window(client: &Client, path: &str, order: &Value) -> Result<Value, CliError> {
    let mut checkout = at(order, "/checkout")
        .as_object()
        .cloned()
        .unwrap_or_default();
    checkout.insert("device".to_owned(), "phone".into());
    client.post(path, &checkout.into()).await
}

async fn order(
    client: &Client,
    customer: &str,
    product: &str,
    lesson_at: Option<Timestamp>,
) -> Result<Value, CliError> {
    client
        .post(
            "/v1/orders",
            &json!({
                "customer_id": customer,
                "items": [{ "product_id": product }],
                "lesson_at": lesson_at,
            }),
        )
        .await
}

/// Prints the order's type, amount and status, and its timeline's word on that status.
async fn report(client: &Client, order: &Value) -> Result<(), CliError> {
    let path = format!("/v1/orders/{}", text(order, "/id"));
    let order = client.get(&path).await?;
    let timeline = client.get(&format!("{path}/timeline")).await?;
    let (order_type, status) = (text(&order, "/type"), text(&order, "/status"));
    let amount = Money::new(
        at(&order, "/amount").as_i64().unwrap_or_default(),
        Currency::KRW,
    )
    .to_string();
    let detail = entries(&timeline)
        .rfind(|entry| text(entry, "/kind") == status)
        .map_or("", |entry| text(entry, "/detail"));
    say(format!(
        "  {order_type:<14}{amount:>11}  {status:<9} {detail}"
    ));
    Ok(())
}

async fn suggest(client: &Client) -> Result<(), CliError> {
    let waiting = order(client, "you", "sql", None).await?;
    let payment =
        json!({ "paymentId": at(&waiting, "/id"), "totalAmount": at(&waiting, "/amount") });
    let Client {
        service, sandbox, ..
    } = client;
    say(format!(
        "\nAn order is waiting for you. Pay it in the sandbox, then see what it granted:\n\n  \
         curl {sandbox}{PAY} -d '{payment}'\n  \
         curl {service}/v1/customers/you/entitlements -H 'Authorization: Bearer {API_KEY}'\n\n\
         Or buy something in a browser at {service}, and look behind it at {service}/console\n\
         (name {OPERATOR}, password {PASSWORD}).\n\n\
         The API is described at {service}/docs. Ctrl-C stops the demo and deletes its data."
    ));
    Ok(())
}
