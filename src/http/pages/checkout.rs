//! The page behind an order's `checkout_url`: the checkout while it is unpaid, then its result.

use axum::extract::{Path, RawQuery};
use axum::response::{IntoResponse, Response};
use maud::html;

use super::{Lang, Page, layout, link_expired, result, window};
use crate::domain::money::Money;
use crate::domain::order::OrderStatus;
use crate::domain::product::{Product, order_type};
use crate::flows::links::Door;
use crate::flows::{App, checkout};
use crate::http::State;
use crate::store::entities::{order, order_item};
use crate::store::queries;

pub(super) async fn open(app: &App, token: &str) -> Page<(order::Model, Vec<order_item::Model>)> {
    let order = app
        .order(&Door::Checkout.open(app, token).ok_or_else(link_expired)?)
        .await?;
    let items = queries::items(app.store.reader(), [&order.id]).await?;
    Ok((order, items))
}

pub(super) async fn show(
    app: State,
    lang: Lang,
    Path(token): Path<String>,
    RawQuery(query): RawQuery,
) -> Page<Response> {
    let (order, items) = open(&app, &token).await?;
    let Some(gateway) = order
        .gateway
        .filter(|_| order.status == OrderStatus::Pending && !order.unanswered)
    else {
        return Ok(result::page(&app, lang, &token, &order, &items).into_response());
    };
    let offers = checkout::offers(&app, &order, &items).await?;
    let methods = html! {
        fieldset.methods {
            legend { (lang.word("method")) }
            @for (at, (method, checkout)) in offers.iter().enumerate() {
                label { input type="radio" name="checkout" value=(checkout) checked[at == 0]; (lang.word(method.as_str())) }
            }
        }
        @if query.is_some_and(|query| query == "unpaid") { p.alert role="alert" { (window::closed(lang)) } }
    };
    let (title, total) = (lang.t("결제하기", "Checkout"), lang.money(order.total()));
    let label = match (order.amount, lang) {
        (0, _) => lang
            .t("카드 등록하고 시작하기", "Add a card and start")
            .to_owned(),
        (_, Lang::Korean) => format!("{total} 결제하기"),
        (_, Lang::English) => format!("Pay {total}"),
    };
    let body = html! {
        section.card {
            h1 { (title) }
            (layout::bill(lang, &order, &items))
            @if let Some(item) = items.first().filter(|_| order_type::is_recurring(&order.order_type)) {
                p.hint { (terms(lang, &item.product)) }
            }
            (window::opener(&app.config, lang, gateway.provider(), &format!("/pay/{token}/return"), &methods, &label))
            (result::way_back(lang, &order, lang.t("돌아가기", "Go back"), "quiet"))
        }
    };
    Ok(window::respond(
        &app.config,
        layout::sheet(&app.config, lang, title, &body),
    ))
}

fn terms(lang: Lang, product: &Product) -> String {
    let months = product.interval_months;
    let price = lang.money(Money::new(product.price, product.currency));
    match (lang, months) {
        (Lang::Korean, _) => format!(
            "{months}개월마다 자동으로 결제됩니다(정가 {price}). 언제든지 해지할 수 있습니다."
        ),
        (Lang::English, 1) => {
            format!("Renews every month, at a list price of {price}. Cancel at any time.")
        }
        (Lang::English, _) => {
            format!("Renews every {months} months, at a list price of {price}. Cancel at any time.")
        }
    }
}
