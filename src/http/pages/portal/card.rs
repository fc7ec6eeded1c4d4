//! Registers a new card or wallet, which takes over the customer's subscriptions.

use axum::Json;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use serde_json::Value;

use super::customer_id;
use crate::domain::actor::Actor;
use crate::domain::language::Lang;
use crate::domain::named_ids::SubscriptionId;
use crate::domain::payment::CardRole;
use crate::flows::checkout::registration::Registration;
use crate::flows::{App, Error, cards};
use crate::http::State;
use crate::http::extract::Params;
use crate::http::pages::form::Form;
use crate::http::pages::window::{self, Opener, Opening, Returned};
use crate::http::pages::{Page, layout};

/// The portal's token, and the subscription whose button was pressed.
type Ids = Path<(String, String)>;

const fn registration<'a>(
    customer_id: &'a str,
    SubscriptionId(subscription_id): SubscriptionId<'a>,
) -> Registration<'a> {
    Registration {
        customer_id,
        gateway: None,
        method: None,
        subscription_id: Some(subscription_id),
        app_scheme: None,
        role: CardRole::Default,
    }
}

pub(super) async fn open(app: State, lang: Lang, Path((token, id)): Ids) -> Page<Response> {
    page(&app, lang, &token, &id, None).await
}

async fn page(app: &App, lang: Lang, token: &str, id: &str, alert: Option<&str>) -> Page<Response> {
    let customer_id = customer_id(app, token).await?;
    let registration = registration(&customer_id, SubscriptionId(id));
    let purpose = registration.purpose(app).await?;
    let opener = Opener {
        offers: &registration.offers(app, &purpose).await?,
        action: format!("/portal/{token}/subscriptions/{id}/card"),
        back: format!("/portal/{token}/subscriptions/{id}/card/return"),
        alert,
        label: lang.t("새 결제 수단 등록", "Add the new card"),
    };
    let title = lang.t("결제 수단 변경", "Change card");
    let body = html! {
        section.card {
            h1 { (title) }
            p { (lang.t(
                "아래 구독이 새 결제 수단으로 결제됩니다. 밀린 결제가 있으면 바로 결제됩니다.",
                "These subscriptions move to the new card. A renewal that is overdue is charged at once.",
            )) }
            ul { @for subscription in &purpose.subscriptions { li { (subscription.product.name) } } }
            (opener.render(&app.config, lang))
            a.button.wide.quiet href={ "/portal/" (token) } { (lang.t("돌아가기", "Go back")) }
        }
    };
    Ok(window::respond(
        &app.config,
        layout::sheet(&app.config, lang, title, &body),
    ))
}

pub(super) async fn open_window(
    app: State,
    lang: Lang,
    Path((token, id)): Ids,
    form: Form,
) -> Page<Json<Value>> {
    let customer_id = customer_id(&app, &token).await?;
    let registration = registration(&customer_id, SubscriptionId(&id));
    let purpose = registration.purpose(&app).await?;
    let chosen = async || {
        Ok::<_, Error>(window::chosen(
            &form,
            registration.offers(&app, &purpose).await?,
        ))
    };
    let opening =
        match window::keep_details(&app, lang, &customer_id, &form, chosen().await?.as_ref())
            .await?
        {
            Some(problem) => Opening::Problem(problem),
            None => Opening::of(lang, chosen().await?),
        };
    Ok(opening.json())
}

/// A redirect is a GET, which changes nothing, so the page posts itself.
pub(super) async fn returned(
    app: State,
    lang: Lang,
    Path((token, id)): Ids,
    Params(returned): Params<Returned>,
) -> Page<Response> {
    if let Some(error) = returned.error() {
        let unchanged = lang.t(
            "결제 수단을 변경하지 않았습니다.",
            "Your card was not changed.",
        );
        return page(
            &app,
            lang,
            &token,
            &id,
            Some(&window::with_reason(lang, unchanged, Some(&error))),
        )
        .await;
    }
    customer_id(&app, &token).await?;
    let title = lang.t("결제 수단을 등록하고 있습니다", "Saving your card");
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
    Path((token, _)): Ids,
    Params(returned): Params<Returned>,
) -> Page<Redirect> {
    let customer_id = customer_id(&app, &token).await?;
    let card = returned.card()?.ok_or(Error::NotFound("card"))?;
    cards::put(&app, &Actor::Buyer, &customer_id, card, CardRole::Default).await?;
    Ok(Redirect::to(&format!("/portal/{token}?done")))
}
