//! Registers a new card, which takes over the customer's subscriptions.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;

use super::customer_id;
use crate::domain::actor::Actor;
use crate::domain::payment::CardRole;
use crate::flows::{Error, cards};
use crate::http::State;
use crate::http::extract::Params;
use crate::http::pages::window::{self, Returned};
use crate::http::pages::{Lang, Page, layout};

pub(super) async fn open(app: State, lang: Lang, Path(token): Path<String>) -> Page<Response> {
    let (gateway, checkout) =
        cards::checkout(&app, &customer_id(&app, &token).await?, None).await?;
    let title = lang.t("카드 변경", "Change card");
    let field = html! { input type="hidden" name="checkout" value=(checkout); };
    let body = html! {
        section.card {
            h1 { (title) }
            p { (lang.t(
                "모든 구독이 새 카드로 결제됩니다. 밀린 결제가 있으면 바로 결제됩니다.",
                "All of your subscriptions move to the new card. A renewal that is overdue is charged at once.",
            )) }
            (window::opener(&app.config, lang, gateway, &format!("/portal/{token}/card/return"), &field, lang.t("새 카드 등록", "Add the new card")))
            a.button.wide.quiet href={ "/portal/" (token) } { (lang.t("돌아가기", "Go back")) }
        }
    };
    Ok(window::respond(
        &app.config,
        layout::sheet(&app.config, lang, title, &body),
    ))
}

/// A redirect is a GET, which changes nothing, so the page posts itself.
pub(super) async fn returned(
    app: State,
    lang: Lang,
    Path(token): Path<String>,
    Params(returned): Params<Returned>,
) -> Page<Response> {
    customer_id(&app, &token).await?;
    if returned.code.is_some() {
        return Ok(Redirect::to(&format!("/portal/{token}?unpaid")).into_response());
    }
    let title = lang.t("카드를 등록하고 있습니다", "Saving your card");
    let body = html! {
        section.card.outcome {
            div.spinner {}
            h1 { (title) }
            form method="post" data-submit { button.wide { (lang.t("계속하기", "Continue")) } }
        }
        (layout::script("submit"))
    };
    Ok(layout::sheet(&app.config, lang, title, &body).into_response())
}

pub(super) async fn save(
    app: State,
    Path(token): Path<String>,
    Params(returned): Params<Returned>,
) -> Page<Redirect> {
    let customer_id = customer_id(&app, &token).await?;
    let card = returned.card()?.ok_or(Error::NotFound("card"))?;
    cards::put(&app, &Actor::Buyer, &customer_id, card, CardRole::Default).await?;
    Ok(Redirect::to(&format!("/portal/{token}?done")))
}
