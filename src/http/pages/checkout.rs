//! The page behind an order's `checkout_url`: the checkout while it is unpaid, then its result.

use axum::Json;
use axum::extract::{Path, RawQuery};
use axum::response::{IntoResponse, Response};
use maud::html;
use serde_json::Value;

use super::form::Form;
use super::window::{Opener, Opening};
use super::{Page, layout, link_expired, result, window};
use crate::domain::installments::{self, Installments};
use crate::domain::language::Lang;
use crate::domain::money::Money;
use crate::domain::order::OrderStatus;
use crate::domain::product::{Product, order_type};
use crate::flows::links::TokenKind;
use crate::flows::{App, Error, checkout};
use crate::http::State;
use crate::http::pages::Word;
use crate::store::entities::{order, order_item};
use crate::store::queries;

pub(super) async fn open(app: &App, token: &str) -> Page<(order::Model, Vec<order_item::Model>)> {
    let order = app
        .order(
            &TokenKind::Checkout
                .open(app, token)
                .ok_or_else(link_expired)?,
        )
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
    checkout::window::revisit(&app, &open(&app, &token).await?.0).await?;
    let (order, items) = open(&app, &token).await?;
    if order.status != OrderStatus::Pending {
        return Ok(result::page(&app, lang, &token, &order, &items).into_response());
    }
    let offers = checkout::window::offers(&app, &order, &items).await?;
    let (title, total) = (lang.t("결제하기", "Checkout"), lang.money(order.total()));
    let label = match (order.amount, lang) {
        (0, _) => lang
            .t("결제 수단 등록하고 시작하기", "Add a card and start")
            .to_owned(),
        (_, Lang::Korean) => format!("{total} 결제하기"),
        (_, Lang::English) => format!("Pay {total}"),
    };
    let unpaid = lang.t(
        "결제되지 않았습니다. 다시 시도하거나 다른 결제 수단을 선택해 주세요.",
        "Nothing was paid. Try again, or choose another way to pay.",
    );
    let alert = query
        .filter(|query| query == "unpaid")
        .map(|_| window::with_reason(lang, unpaid, order.window_error.as_ref()));
    let opener = Opener {
        offers: &offers,
        action: format!("/pay/{token}/window"),
        back: format!("/pay/{token}/return"),
        alert: alert.as_deref(),
        label: &label,
    };
    let body = html! {
        section.card {
            h1 { (title) }
            (layout::bill(lang, &order, &items))
            @if let Some(item) = items.first().filter(|_| order_type::is_recurring(&order.order_type)) {
                @if let Some(days) = item.product.trial_days { p.hint { (trial(lang, days)) } }
                p.hint { (terms(lang, &item.product)) }
            }
            @if order.replaces_subscription.is_some() {
                p.hint { (lang.t("결제하시면 이용 중인 구독이 해지됩니다. 이미 결제하신 기간은 그대로 이용하실 수 있습니다.", "Paying ends your subscription. You keep the period that you have paid for.")) }
            }
            @match order.installments.filter(|_| installments::can_be_split(order.total())) {
                Some(Installments::Fixed(months)) => p.hint { (lang.label(Word::Installments)) ": " (lang.months(months.into())) },
                Some(Installments::UpTo(months)) => p.hint { (lang.t("카드 할부: 최대 ", "Instalments by card: up to ")) (lang.months(months.into())) },
                None => {},
            }
            (opener.render(&app.config, lang))
            (result::way_back(lang, &order, lang.t("돌아가기", "Go back"), "quiet"))
        }
    };
    Ok(window::respond(
        &app.config,
        layout::sheet(&app.config, lang, title, &body),
    ))
}

/// The buyer has chosen how to pay.
pub(super) async fn open_window(
    app: State,
    lang: Lang,
    Path(token): Path<String>,
    form: Form,
) -> Page<Json<Value>> {
    let (order, items) = open(&app, &token).await?;
    if order.status != OrderStatus::Pending {
        return Ok(Opening::Reload.json());
    }
    let chosen = async || {
        Ok::<_, Error>(window::chosen(
            &form,
            checkout::window::offers(&app, &order, &items).await?,
        ))
    };
    if let Some(problem) = window::keep_details(
        &app,
        lang,
        &order.customer_id,
        &form,
        chosen().await?.as_ref(),
    )
    .await?
    {
        return Ok(Opening::Problem(problem).json());
    }
    Ok(match Opening::of(lang, chosen().await?) {
        Opening::Window(offer) if !checkout::window::open(&app, &order, offer.choice).await? => {
            Opening::Reload
        }
        opening => opening,
    }
    .json())
}

fn trial(lang: Lang, days: u16) -> String {
    match lang {
        Lang::Korean => format!(
            "{days}일 동안 무료입니다. 유료 전환에 따로 동의하신 경우에만 결제되고, 동의하지 않으시면 무료 기간과 함께 구독이 끝납니다."
        ),
        Lang::English => format!(
            "Free for {days} days. After that you are charged only if you agree to it separately. Otherwise it ends."
        ),
    }
}

fn terms(lang: Lang, product: &Product) -> String {
    let months = product.interval_months;
    let price = lang.money(Money::new(product.price, product.currency));
    match (lang, months) {
        (Lang::Korean, 1) => {
            format!("매월 자동으로 결제됩니다(정가 {price}). 언제든지 해지할 수 있습니다.")
        }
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
