//! The page that stands in for a gateway's payment window.

use axum::Form;
use axum::extract::Query;
use axum::response::Redirect;
use axum::routing::get;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::Reply;
use super::control::misuse;
use super::{Routes, State, World, portone, toss};

const STYLE: &str = "
    body { font: 16px/1.5 system-ui, sans-serif; background: #1c2330; margin: 0; padding: 10vh 16px }
    main { background: #fff; border-radius: 16px; max-width: 22rem; margin: auto; padding: 28px }
    h1 { margin: 0 0 20px } p { color: #5b6472; margin: 0 0 4px }
    button { font: inherit; width: 100%; margin-top: 8px; padding: 12px; border: 0; border-radius: 10px; cursor: pointer }
    button:first-of-type { background: #1c2330; color: #fff }";
/// Fewer than open a breaker.
const INQUIRIES_LOST: u32 = 3;

#[derive(Deserialize)]
struct Window {
    gateway: String,
    /// An order's or a card's `checkout`, as JSON.
    checkout: String,
    back: url::Url,
    choice: Option<Choice>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    Pay,
    Decline,
    Close,
    Hang,
}

pub(super) fn routes() -> Routes {
    Routes::new().route("/sandbox/window", get(show).post(choose))
}

/// Toss and PortOne call one thing by different names.
fn first<'a>(checkout: &'a Value, pointers: &[&str]) -> Option<&'a Value> {
    pointers
        .iter()
        .find_map(|pointer| checkout.pointer(pointer))
}

fn amount(checkout: &Value) -> Option<i64> {
    first(checkout, &["/totalAmount", "/request/amount/value"])?.as_i64()
}

async fn show(Query(window): Query<Window>) -> Markup {
    let checkout: Value = window.checkout.parse().unwrap_or_default();
    let name = first(
        &checkout,
        &["/orderName", "/issueName", "/request/orderName"],
    )
    .and_then(Value::as_str);
    html! {
        (DOCTYPE)
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        title { "Sandbox" }
        style { (PreEscaped(STYLE)) }
        main {
            p { "Sandbox: " (window.gateway) }
            p { (name.unwrap_or_default()) }
            h1 { @if let Some(amount) = amount(&checkout) { (amount) } @else { "카드 등록 · Add a card" } }
            form method="post" {
                input type="hidden" name="gateway" value=(window.gateway);
                input type="hidden" name="checkout" value=(window.checkout);
                input type="hidden" name="back" value=(window.back);
                button name="choice" value="pay" { "승인 · Pay" }
                button name="choice" value="decline" { "거절 · Decline" }
                button name="choice" value="close" { "창 닫기 · Close" }
                button name="choice" value="hang" { "승인 후 응답 없음 · Hang" }
            }
        }
    }
}

async fn choose(sandbox: State, Form(window): Form<Window>) -> Result<Redirect, Reply> {
    let (result, _) = sandbox.act(|world| play(world, &window));
    let mut back = window.back;
    for (name, value) in result?.as_object().into_iter().flatten() {
        back.query_pairs_mut().append_pair(
            name,
            &value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        );
    }
    Ok(Redirect::to(back.as_str()))
}

/// Gives what the redirect carries.
fn play(world: &mut World, window: &Window) -> Result<Value, Reply> {
    let checkout: Value = window
        .checkout
        .parse()
        .map_err(|_| misuse("`checkout` is not JSON"))?;
    let (at_toss, is_payment) = (window.gateway == "toss", amount(&checkout).is_some());
    match window
        .choice
        .ok_or_else(|| misuse("`choice` is required"))?
    {
        Choice::Close => return Ok(json!({ "code": "PAY_PROCESS_CANCELED" })),
        Choice::Decline => {
            if is_payment && !at_toss {
                portone::pay(
                    world,
                    "",
                    read(super::with(checkout, json!({ "outcome": "decline" })))?,
                )?;
            }
            return Ok(json!({ "code": "REJECT_CARD_COMPANY" }));
        }
        Choice::Hang => hang(world, &window.gateway, &checkout)?,
        Choice::Pay => {}
    }
    match (at_toss, is_payment) {
        (false, true) => portone::pay(world, "", read(checkout)?),
        (false, false) => portone::issue_key(world, "", read(checkout)?),
        (true, true) => toss::authenticate(world, "", read(checkout)?),
        (true, false) => toss::authorize_key(world, "", read(checkout)?),
    }
}

/// The money is taken, and for some seconds nothing says so.
fn hang(world: &mut World, gateway: &str, checkout: &Value) -> Result<(), Reply> {
    let order_id = first(checkout, &["/paymentId", "/issueId", "/request/orderId"]);
    for (operation, effect, times) in [
        ("webhook".to_owned(), "lose", 1),
        (format!("{gateway}.get"), "drop_request", INQUIRIES_LOST),
    ] {
        world.faults.push(read(json!({
            "operation": operation,
            "effect": effect,
            "times": times,
            "order_id": order_id,
        }))?);
    }
    Ok(())
}

fn read<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, Reply> {
    serde_json::from_value(value).map_err(|error| misuse(error.to_string()))
}
