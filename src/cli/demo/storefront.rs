//! The demo merchant's own site. It creates orders by the API and sends the buyer to `checkout_url`.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Redirect;
use axum::routing::{get, post};
use axum::{Form, Router};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::client::{Client, at, text};
use super::{OPERATOR, PASSWORD, catalogue};
use crate::SubscriptionStatus;
use crate::domain::language::Lang;
use crate::domain::messages::KindName;
use crate::domain::money::{Currency, Money};
use crate::flows::App;
use crate::http::pages::{self, Word, layout};

type Shop = State<(Arc<App>, Client)>;

#[derive(Deserialize)]
struct Purchase {
    product: String,
    gateway: String,
}

pub(super) fn routes(app: Arc<App>, client: Client) -> Router {
    Router::new()
        .route("/", get(product_list))
        .route("/buy", post(buy))
        .route("/my-billing", post(portal))
        .layer(axum::middleware::from_fn_with_state(
            Arc::clone(&app),
            pages::page_headers,
        ))
        .with_state((app, client))
}

async fn product_list(State((app, client)): Shop, lang: Lang) -> Result<Markup, String> {
    let owned = client
        .get("/v1/customers/you/entitlements")
        .await
        .map_err(|error| error.to_string())?;
    let owned: Vec<_> = owned
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(_, kind)| kind.as_array())
        .flatten()
        .collect();
    let holds = |id: &Value| {
        let is_current = |one: &&&Value| ["active", "upcoming"].contains(&text(one, "/status"));
        owned
            .iter()
            .filter(is_current)
            .any(|one| at(one, "/product_id") == id)
    };
    let mut products = Vec::new();
    for (id, _) in catalogue::products(app.store.now()) {
        let product = client.get(&format!("/v1/products/{id}")).await;
        products.push(product.map_err(|error| error.to_string())?);
    }
    let title = lang.t("수업 고르기", "Choose a class");
    let body = html! {
        form.card method="post" action="/buy" {
            h1 { (title) }
            fieldset.methods {
                legend { (lang.label(Word::Gateway)) }
                label { input type="radio" name="gateway" value="portone" checked; "PortOne" }
                label { input type="radio" name="gateway" value="toss"; "Toss Payments" }
            }
            @for product in &products {
                @let mut parts = at(product, "/includes").as_array().into_iter().flatten();
                div.row {
                    span { (text(product, "/name")) small { (terms(lang, product).join(" · ")) } }
                    @if holds(at(product, "/id")) || parts.any(holds) {
                        (layout::badge(lang, SubscriptionStatus::Active))
                    } @else {
                        button.primary name="product" value=(text(product, "/id")) { (lang.t("구매", "Buy")) }
                    }
                }
            }
        }
        form method="post" action="/my-billing" { button.wide { (lang.t("내 결제 관리", "My billing")) } }
        a.button.wide href="/console" { (lang.t("운영 콘솔", "Operators' console")) small { (OPERATOR) " / " (PASSWORD) } }
    };
    Ok(layout::sheet(&app.config, lang, title, &body))
}

/// The product's kind, its price and whatever else it offers.
fn terms(lang: Lang, product: &Value) -> Vec<String> {
    let number = |field| at(product, field).as_i64().filter(|&number| number > 0);
    let price = |field| lang.money(Money::new(number(field).unwrap_or(0), Currency::KRW));
    let mut terms = vec![
        lang.label(KindName(text(product, "/kind").to_owned())),
        price("/current_price"),
    ];
    if number("/current_price") != number("/price") {
        terms.push(format!("{} {}", lang.t("정가", "usually"), price("/price")));
    }
    if let Ok(start) = text(product, "/starts_at").parse() {
        terms.push(format!("{} {}", lang.t("개강", "starts"), lang.day(start)));
    }
    for (field, korean, english) in [
        ("/seats_left", "N자리 남음", "N seats left"),
        ("/trial_days", "N일 무료 체험", "N days free"),
        ("/carry_over", "N회 이월", "N lessons carry over"),
        ("/hold_days", "홀딩 N일", "N days of holds"),
    ] {
        terms.extend(
            number(field).map(|number| lang.t(korean, english).replace('N', &number.to_string())),
        );
    }
    terms
}

async fn buy(
    State((_, client)): Shop,
    Form(Purchase { product, gateway }): Form<Purchase>,
) -> Result<Redirect, String> {
    let order = json!({ "customer_id": "you", "items": [{ "product_id": product }], "gateway": gateway, "return_url": client.service });
    let order = client
        .post("/v1/orders", &order)
        .await
        .map_err(|error| error.to_string())?;
    Ok(on_this_host(&client, text(&order, "/checkout_url")))
}

async fn portal(State((_, client)): Shop) -> Result<Redirect, String> {
    let link = client
        .post("/v1/customers/you/portal-link", &json!({}))
        .await
        .map_err(|error| error.to_string())?;
    Ok(on_this_host(&client, text(&link, "/url")))
}

/// The browser may know this host as `localhost`, and a form may not lead to another origin.
fn on_this_host(client: &Client, url: &str) -> Redirect {
    Redirect::to(url.trim_start_matches(&client.service))
}
