//! The page behind an order's `checkout_url`: the checkout while it is unpaid, then its result.

use axum::Json;
use axum::extract::{Path, RawQuery};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde_json::Value;

use super::form::Form;
use super::inputs::{self, Inputs, Mistake};
use super::window::{Opener, Opening};
use super::{Page, business, contract, layout, link_expired, result, window};
use crate::domain::actor::Actor;
use crate::domain::cash_receipt::CASH;
use crate::domain::installments::{self, Installments};
use crate::domain::language::Lang;
use crate::domain::messages::Failure;
use crate::domain::order::OrderStatus;
use crate::domain::sale_terms::SaleTerms;
use crate::flows::cash_receipts::requests;
use crate::flows::checkout::{again, agreement};
use crate::flows::links::{self, TokenKind};
use crate::flows::{App, Error, checkout};
use crate::http::State;
use crate::http::pages::Word;
use crate::store::entities::{order, order_item};
use crate::store::queries;

pub(super) async fn open(app: &App, token: &str) -> Page<(order::Model, Vec<order_item::Model>)> {
    let id = TokenKind::Checkout.open(app, token);
    let order = app.order(&id.ok_or_else(link_expired)?).await?;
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
        return Ok(result::page(&app, lang, &token, &order, &items)
            .await?
            .into_response());
    }
    let offers = checkout::window::offers(&app, &order, &items).await?;
    let terms = agreement::terms(&app, &order, lang).await?;
    let learner = contract::learner_name(&app, lang, &order.customer_id, &order.learner_id).await?;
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
    let takes_cash =
        (offers.iter().flat_map(|offer| &offer.methods)).any(|method| CASH.contains(method));
    let opener = Opener {
        offers: &offers,
        action: format!("/pay/{token}/window?lang={lang}"),
        back: format!("/pay/{token}/return"),
        alert: alert.as_deref(),
        label: &label,
        more: last_fields(&app, &terms, takes_cash),
    };
    let body = html! {
        section.card {
            h1 { (title) }
            (layout::bill(lang, &order, &items))
            @match order.installments.filter(|_| installments::can_be_split(order.total())) {
                Some(Installments::Fixed(months)) => p.hint { (lang.label(Word::Installments)) ": " (lang.months(months.into())) },
                Some(Installments::UpTo(months)) => p.hint { (lang.t("카드 할부: 최대 ", "Instalments by card: up to ")) (lang.months(months.into())) },
                None => {},
            }
            h2 { (lang.t("이용과 환불 안내", "What you are buying")) }
            (contract::terms(&terms, &learner))
            (opener.render(&app.config, lang))
            (result::way_back(lang, &order, lang.t("돌아가기", "Go back"), "quiet"))
        }
    };
    Ok(window::respond(
        &app.config,
        layout::sheet(&app.config, lang, title, &body),
    ))
}

/// The number for a cash receipt, and the box that agrees to `terms`.
fn last_fields(app: &App, terms: &SaleTerms, takes_cash: bool) -> Markup {
    let lang = terms.language;
    html! {
        @if takes_cash && app.config.cash_receipts.is_some() {
            fieldset #cash-receipt {
                legend { (lang.t("현금영수증 (선택)", "Cash receipt (optional)")) }
                (Inputs { lang, mistake: None }.recipient(false))
            }
        }
        label.agree {
            input type="checkbox" name="agreed" value=(terms.version());
            (lang.t("위의 이용·환불 안내와 약관을 확인했으며, 이에 동의합니다. (필수)", "I have read the details, the refund rules and the terms above, and agree to them."))
        }
        p.links { (business::policy_links(&app.config, lang)) }
    }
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
    let offer = chosen().await?;
    if offer.is_none() {
        return Ok(Opening::Reload.json());
    }
    if let Some(problem) =
        window::keep_details(&app, lang, &order.customer_id, &form, offer.as_ref()).await?
    {
        return Ok(problem.json());
    }
    if let Some(problem) = keep_answers(&app, lang, &order, &form).await? {
        return Ok(problem.json());
    }
    Ok(match Opening::of(lang, chosen().await?) {
        Opening::Window(offer) if !checkout::window::open(&app, &order, offer.choice).await? => {
            Opening::Reload
        }
        opening => opening,
    }
    .json())
}

/// Records what [`last_fields`] has asked, or says why no window opens.
async fn keep_answers(
    app: &App,
    lang: Lang,
    order: &order::Model,
    form: &Form,
) -> Result<Option<Opening<'static>>, Error> {
    let at_the_box = |sentence: &str| Ok(Some(Opening::problem("agreed", sentence)));
    let to = match inputs::recipient(form) {
        Ok(to) => to,
        Err(error) => {
            let mistake = Mistake::new(lang, form, error, &["number"])?;
            return Ok(Some(Opening::problem("number", mistake.words())));
        }
    };
    let Some(version) = form.get("agreed") else {
        return at_the_box(lang.t("결제하시려면 동의해 주세요.", "Tick the box to go on."));
    };
    match agreement::record(app, &Actor::Buyer, order, lang, version).await {
        Err(Error::Conflict(Failure::TermsChanged)) => {
            return at_the_box(lang.t(
                "이용 기간 등 안내 내용이 바뀌었습니다. 페이지를 새로 고쳐 다시 확인해 주세요.",
                "The dates or other details have changed. Reload the page to read them.",
            ));
        }
        Err(Error::Conflict(_)) => return Ok(Some(Opening::Reload)),
        result => result?,
    }
    if let Some(to) = to {
        requests::give_number(app, &Actor::Buyer, &order.id, &to).await?;
    }
    Ok(None)
}

pub(super) async fn order_again(app: State, Path(token): Path<String>) -> Page<Redirect> {
    let (failed, items) = open(&app, &token).await?;
    let order = again::order_again(&app, &failed, &items).await?;
    Ok(Redirect::to(&links::checkout_url(&app, &order)))
}
