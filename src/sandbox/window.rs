//! The page that stands in for a gateway's payment window.

use axum::Form;
use axum::extract::Query;
use axum::http::HeaderMap;
use axum::http::header::USER_AGENT;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::calls::Reply;
use super::control::{misuse, read};
use super::{Routes, State, World, portone, toss, with};

const STYLE: &str = "
    body { font: 16px/1.5 system-ui, sans-serif; background: #1c2330; margin: 0; padding: 10vh 16px }
    main { background: #fff; border-radius: 16px; max-width: 22rem; margin: auto; padding: 28px }
    h1 { margin: 0 0 20px } p { color: #5b6472; margin: 0 0 4px }
    select { font: inherit; width: 100%; padding: 12px }
    button { font: inherit; width: 100%; margin-top: 8px; padding: 12px; border: 0; border-radius: 10px; cursor: pointer }
    button:first-of-type { background: #1c2330; color: #fff }";
/// Fewer than open a breaker.
const INQUIRIES_LOST: u32 = 3;
/// A User-Agent with one of these is a phone's.
const PHONE_MARKS: [&str; 4] = ["Mobi", "Android", "iPhone", "iPad"];
const WIDGET_METHODS: [(&str, &str); 4] = [
    ("CARD", "카드 · Card"),
    ("TRANSFER", "계좌이체 · Transfer"),
    ("VIRTUAL_ACCOUNT", "가상계좌 · Virtual account"),
    ("MOBILE_PHONE", "휴대폰 · Phone bill"),
];

#[derive(Deserialize)]
struct Window {
    gateway: String,
    /// An order's or a card's `checkout`, as JSON.
    checkout: String,
    back: url::Url,
    choice: Option<Choice>,
    /// What the buyer picks in Toss's widget.
    method: Option<String>,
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
    first(
        checkout,
        &["/totalAmount", "/request/amount/value", "/amount/value"],
    )?
    .as_i64()
}

impl Window {
    fn is_at_toss(&self) -> bool {
        self.gateway == "toss"
    }

    /// The checkout, with what the sandbox knows of the buyer.
    fn request(&self, headers: &HeaderMap) -> Result<Value, Reply> {
        let checkout = (self.checkout.parse()).map_err(|_| misuse("`checkout` is not JSON"))?;
        let agent = headers.get(USER_AGENT).and_then(|it| it.to_str().ok());
        let on_phone = agent.is_some_and(|agent| PHONE_MARKS.iter().any(|it| agent.contains(it)));
        let device = if on_phone { "phone" } else { "pc" };
        Ok(with(
            checkout,
            json!({ "device": device, "method": self.method }),
        ))
    }

    fn check(&self, world: &World, checkout: &Value) -> Result<(), Reply> {
        match (self.is_at_toss(), amount(checkout).is_some()) {
            (false, true) => portone::check_payment(world, checkout),
            (false, false) => portone::check_key(world, checkout),
            (true, true) => toss::check_payment(world, checkout),
            (true, false) => toss::check_key(world, checkout),
        }
    }

    /// Sends the browser back with a result, or with a refusal that has an SDK's `code`. Any other
    /// error stays on the page.
    fn go_back(&self, result: Result<Value, Reply>) -> Result<Redirect, Reply> {
        let fields = result.or_else(|refusal| match refusal.body.get("code") {
            Some(_) => Ok(refusal.body),
            None => Err(refusal),
        })?;
        let mut back = self.back.clone();
        for (name, value) in fields.as_object().into_iter().flatten() {
            let text = value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned);
            back.query_pairs_mut().append_pair(name, &text);
        }
        Ok(Redirect::to(back.as_str()))
    }
}

/// A request that its gateway refuses opens no window.
async fn show(
    sandbox: State,
    headers: HeaderMap,
    Query(window): Query<Window>,
) -> Result<Response, Reply> {
    let checkout = window.request(&headers)?;
    let verdict = window.check(&sandbox.world(), &checkout);
    Ok(match verdict {
        Ok(()) => page(&window, &checkout).into_response(),
        Err(refusal) => window.go_back(Err(refusal))?.into_response(),
    })
}

fn page(window: &Window, checkout: &Value) -> Markup {
    let name = first(
        checkout,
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
            h1 { @if let Some(amount) = amount(checkout) { (amount) } @else { "카드 등록 · Add a card" } }
            form method="post" {
                input type="hidden" name="gateway" value=(window.gateway);
                input type="hidden" name="checkout" value=(window.checkout);
                input type="hidden" name="back" value=(window.back);
                @if checkout.get("amount").is_some() {
                    select name="method" aria-label="결제 수단 · Method" {
                        @for (method, label) in WIDGET_METHODS { option value=(method) { (label) } }
                    }
                }
                button name="choice" value="pay" { "승인 · Pay" }
                button name="choice" value="decline" { "거절 · Decline" }
                button name="choice" value="close" { "창 닫기 · Close" }
                button name="choice" value="hang" { "승인 후 응답 없음 · Hang" }
            }
        }
    }
}

async fn choose(
    sandbox: State,
    headers: HeaderMap,
    Form(window): Form<Window>,
) -> Result<Redirect, Reply> {
    let checkout = window.request(&headers)?;
    let (result, _) = sandbox.act(|world| play(world, &window, checkout));
    window.go_back(result)
}

/// Gives what the redirect carries.
fn play(world: &mut World, window: &Window, checkout: Value) -> Result<Value, Reply> {
    let choice = window
        .choice
        .ok_or_else(|| misuse("`choice` is required"))?;
    window.check(world, &checkout)?;
    let (at_toss, is_payment) = (window.is_at_toss(), amount(&checkout).is_some());
    match choice {
        Choice::Close => {
            return Ok(
                json!({ "code": "PAY_PROCESS_CANCELED", "message": "결제를 취소했습니다." }),
            );
        }
        Choice::Decline => return decline(world, at_toss, checkout),
        Choice::Hang => hang(world, &window.gateway, &checkout)?,
        Choice::Pay => {}
    }
    match (at_toss, is_payment) {
        (false, true) => portone::pay(world, "", checkout),
        (false, false) => portone::issue_key(world, "", checkout),
        (true, true) => toss::authenticate(world, "", checkout),
        (true, false) => toss::authorize_key(world, "", checkout),
    }
}

/// PortOne records a declined payment, and passes on the PG's own words.
fn decline(world: &mut World, at_toss: bool, checkout: Value) -> Result<Value, Reply> {
    let redirect = json!({ "code": "REJECT_CARD_COMPANY", "message": portone::DECLINE_MESSAGE });
    if at_toss {
        return Ok(redirect);
    }
    if amount(&checkout).is_some() {
        portone::pay(world, "", with(checkout, json!({ "outcome": "decline" })))?;
    }
    let from_pg = json!({ "pgCode": portone::DECLINE_CODE, "pgMessage": portone::DECLINE_MESSAGE });
    Ok(with(redirect, from_pg))
}

/// The money is taken, and for some seconds nothing says so. A key's request does not tell which
/// order will be charged, so its faults are not limited to one.
fn hang(world: &mut World, gateway: &str, checkout: &Value) -> Result<(), Reply> {
    let order_id = first(checkout, &["/paymentId", "/request/orderId"]);
    for (operation, effect, times) in [
        ("webhook".to_owned(), "lose", 1),
        (format!("{gateway}.get"), "drop_request", INQUIRIES_LOST),
    ] {
        world.faults.push(read(&json!({
            "operation": operation,
            "effect": effect,
            "times": times,
            "order_id": order_id,
        }))?);
    }
    Ok(())
}
