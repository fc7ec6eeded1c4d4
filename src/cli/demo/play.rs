//! The purchases that the demo plays. Every result that it prints is read back from the service.

use chrono::{TimeDelta, Utc};
use reqwest::Method;
use serde_json::{Value, json};

use super::API_KEY;
use super::client::{Client, at, entries, text};
use crate::cli::{CliError, say};
use crate::{Currency, Money, Timestamp};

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
        client.post(PAY, at(&order, "/checkout")).await?;
        report(client, &order).await?;
    }

    let first = order(client, "minji", "english-monthly", None).await?;
    let key = client
        .post("/sandbox/portone/billing-keys", at(&first, "/checkout"))
        .await?;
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

    suggest(client).await
}

async fn stock(client: &Client) -> Result<(), CliError> {
    let resources = [
        (
            "products/rust",
            json!({ "name": "러스트 입문", "kind": "course", "price": 100_000 }),
        ),
        (
            "products/sql",
            json!({ "name": "SQL 기초", "kind": "course", "price": 50_000 }),
        ),
        (
            "products/english-monthly",
            json!({ "name": "영어 회화 월 구독", "kind": "subscription", "price": 39_000, "subject": "english", "lessons": 8 }),
        ),
        (
            "products/japanese-6",
            json!({ "name": "일본어 6개월", "kind": "lump_sum", "price": 199_000, "subject": "japanese", "lessons": 8, "ticket_count": 6 }),
        ),
        (
            "products/chinese-trial",
            json!({ "name": "중국어 체험 수업", "kind": "trial", "price": 5_000, "subject": "chinese" }),
        ),
        ("customers/minji", json!({ "level": "B1" })),
        ("customers/jun", json!({})),
        ("customers/you", json!({})),
    ];
    for (path, body) in resources {
        client
            .call(Method::PUT, &format!("/v1/{path}"), &body)
            .await?;
    }
    Ok(())
}

async fn order(
    client: &Client,
    customer: &str,
    product: &str,
    lesson_at: Option<Timestamp>,
) -> Result<Value, CliError> {
    client.post("/v1/orders", &json!({ "customer_id": customer, "items": [{ "product_id": product }], "lesson_at": lesson_at })).await
}

/// Prints the order's type, amount and status, and its timeline's word on that status.
async fn report(client: &Client, order: &Value) -> Result<(), CliError> {
    let path = format!("/v1/orders/{}", text(order, "/id"));
    let (order, timeline) = (
        client.get(&path).await?,
        client.get(&format!("{path}/timeline")).await?,
    );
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
         The API is described at {service}/openapi.json. Ctrl-C stops the demo and deletes its data."
    ));
    Ok(())
}
