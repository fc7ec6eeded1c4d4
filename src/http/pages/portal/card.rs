//! Registers a new card or wallet, which takes over the customer's subscriptions or restarts one that has failed.

use axum::Json;
use axum::extract::{Path, RawQuery};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use serde_json::Value;

use super::Learners;
use super::outcome::{self, Action};
use super::visitor::{Customer, Visitor, customer_id};
use crate::domain::access::SubscriptionStatus;
use crate::domain::actor::Actor;
use crate::domain::language::Lang;
use crate::domain::money::Money;
use crate::domain::named_ids::SubscriptionId;
use crate::domain::payment::CardRole;
use crate::flows::cards::OfferedCard;
use crate::flows::checkout::registration::Registration;
use crate::flows::links::{self, TokenKind};
use crate::flows::subscriptions::{self, restart};
use crate::flows::{Error, cards};
use crate::http::extract::Params;
use crate::http::pages::form::Form;
use crate::http::pages::window::{self, Opener, Opening, Returned};
use crate::http::pages::{Page, layout};
use crate::http::{State, fields};

/// The token for a new card, and the subscription whose button was pressed.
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

/// After a window that registered nothing, the query has its error.
pub(super) async fn open(
    app: State,
    lang: Lang,
    Customer(customer_id): Customer,
    Path(id): Path<String>,
    Params(returned): Params<Returned>,
) -> Page<Response> {
    let unchanged = lang.t(
        "결제 수단을 변경하지 않았습니다.",
        "Your card was not changed.",
    );
    let alert = returned
        .error()
        .map(|error| window::with_reason(lang, unchanged, Some(&error)));
    let registration = registration(&customer_id, SubscriptionId(&id));
    let purpose = registration.purpose(&app).await?;
    let opener = Opener {
        offers: &registration.offers(&app, &purpose).await?,
        action: format!("/portal/subscriptions/{id}/card"),
        back: format!(
            "/portal/cards/{}/{id}",
            links::new_card_token(&app, &customer_id)
        ),
        alert: alert.as_deref(),
        label: lang.t("새 결제 수단 등록", "Add the new card"),
        more: html! {},
    };
    let failed =
        (purpose.subscriptions.iter()).find(|subscription| subscription.status.has_ended());
    let restarted = match failed {
        Some(failed) => {
            let amount = restart::check(app.store.reader(), failed).await?;
            Some((
                &failed.product.name,
                Money::new(amount, failed.product.currency),
            ))
        }
        None => None,
    };
    let learners = Learners::of(&app, lang, &customer_id).await?;
    let title = match restarted {
        Some(_) => lang.t("구독 다시 시작", "Restart your subscription"),
        None => lang.t("결제 수단 변경", "Change card"),
    };
    let body = html! {
        section.card {
            h1 { (title) }
            p { (lang.t(
                "아래 구독이 새 결제 수단으로 결제됩니다. 밀린 결제가 있으면 바로 결제됩니다.",
                "These subscriptions are paid with the new card. A renewal that is overdue is charged at once.",
            )) }
            ul { @for subscription in &purpose.subscriptions { li { (learners.name(&subscription.learner_id)) " · " (subscription.product.name) } } }
            @if let Some((name, amount)) = restarted {
                dl.bill { dt { (name) " (" (lang.t("지금 결제", "charged now")) ")" } dd { (layout::amount(lang, amount)) } }
            }
            (opener.render(&app.config, lang))
            (super::back(lang))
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
    Customer(customer_id): Customer,
    Path(id): Path<String>,
    form: Form,
) -> Page<Json<Value>> {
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
            Some(problem) => problem,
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
    RawQuery(query): RawQuery,
) -> Page<Response> {
    customer_id(&app, TokenKind::NewCard, &token).await?;
    fields::id("id", &id)?;
    if let Some(query) = query.filter(|_| returned.error().is_some()) {
        return Ok(
            Redirect::to(&format!("/portal/subscriptions/{id}/card?{query}")).into_response(),
        );
    }
    let title = lang.t("결제 수단을 등록하고 있습니다", "Saving your card");
    let body = html! {
        section.card.outcome {
            div.spinner {}
            h1 { (title) }
            form method="post" data-submit { button.wide { (lang.t("계속하기", "Continue")) } }
        }
    };
    Ok(layout::sheet(&app.config, lang, title, &body).into_response())
}

pub(super) async fn save(
    app: State,
    visitor: Page<Customer>,
    Path((token, id)): Ids,
    Params(mut returned): Params<Returned>,
    form: Form,
) -> Page<Redirect> {
    let customer_id = customer_id(&app, TokenKind::NewCard, &token).await?;
    returned.take_posted_key(&form);
    let card = returned.card()?.ok_or(Error::NotFound("card"))?;
    fields::id("id", &id)?;
    let subscription = subscriptions::find(&app, &id).await?;
    let card = cards::put(&app, &Actor::Buyer, &customer_id, card, CardRole::Default).await?;
    if subscription.status == SubscriptionStatus::Failed && subscription.customer_id == customer_id
    {
        restart::restart(&app, &Actor::Buyer, &id, OfferedCard::Saved(card.id)).await?;
    }
    Ok(match visitor {
        Ok(Customer(own)) if own == customer_id => Action::Card.done(&id),
        _ => Redirect::to(&format!("/portal/cards/{token}/{id}/saved")),
    })
}

/// A card's app can come back to another browser, which has no cookie.
pub(super) async fn saved(app: State, lang: Lang, Path((token, id)): Ids) -> Page {
    let customer_id = customer_id(&app, TokenKind::NewCard, &token).await?;
    let all = super::subscriptions::of(
        &app,
        &Visitor {
            customer_id,
            only: None,
        },
    )
    .await?;
    let outcome = outcome::of_charge(&app, lang, Action::Card, &id, &all).await?;
    let title = lang.t("결제 수단 변경", "Change card");
    let body = html! { section.card.outcome {
        h1 { (title) }
        (outcome)
        p.hint { (lang.t("이 창을 닫고, 결제 관리를 열었던 화면으로 돌아가 주세요.", "Close this window, and go back to where you opened billing.")) }
    } };
    Ok(layout::sheet(&app.config, lang, title, &body))
}
