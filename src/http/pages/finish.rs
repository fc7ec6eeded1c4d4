//! The buyer is back from the gateway's window. The page posts to its own URL until the result is
//! known, so a reload or a lost reply only repeats a request that is safe to repeat.

use axum::Json;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;

use super::form::Form;
use super::window::Returned;
use super::{Page, checkout, result};
use crate::domain::actor::Actor;
use crate::domain::language::Lang;
use crate::domain::order::OrderStatus;
use crate::flows::checkout::window;
use crate::flows::{self, Error};
use crate::http::extract::Params;
use crate::http::{State, fields};
use crate::store::resources::{NextAction, Order};

pub(super) async fn wait(
    app: State,
    lang: Lang,
    Path(token): Path<String>,
    Params(returned): Params<Returned>,
) -> Page<Response> {
    let (order, items) = checkout::open(&app, &token).await?;
    if returned.payment_id.is_some() {
        window::return_to_paying_gateway(&app, &order, &items).await?;
    }
    // Now, and not when the page's script posts: the Back button may come first.
    window::record_return(&app, &Actor::Buyer, &order, returned.error()).await?;
    let order = app.order(&order.id).await?;
    if returned.error().is_some() && order.status == OrderStatus::Pending {
        return Ok(Redirect::to(&format!("/pay/{token}?unpaid")).into_response());
    }
    Ok(result::waiting(&app, lang, None, &order, &items).into_response())
}

/// Answers with `next_action`, and the page to go to once that is settled. A form that brings a
/// billing key is led to that page at once.
pub(super) async fn finish(
    app: State,
    Path(token): Path<String>,
    Params(mut returned): Params<Returned>,
    form: Form,
) -> Page<Response> {
    let is_form = returned.take_posted_key(&form);
    let (order, items) = checkout::open(&app, &token).await?;
    let asked = async {
        if let Some(card) = returned.card()? {
            return flows::checkout::charge(&app, &Actor::Buyer, &order.id, card).await;
        }
        // `confirm` would ask the gateway about any open order, on every poll. Once we have asked
        // for the money, a job follows it up.
        let pays_unasked = order
            .gateway
            .is_some_and(|api| window::takes_money_unasked(&order, api));
        let may_be_paid =
            order.awaits_window_result() || (order.status == OrderStatus::Failed && pays_unasked);
        if order.status != OrderStatus::Pending && !may_be_paid {
            return Ok(());
        }
        returned
            .payment_key
            .iter()
            .try_for_each(|key| fields::gateway_token("payment_key", key))?;
        let amount = returned
            .amount
            .as_ref()
            .and_then(|amount| amount.parse().ok());
        let redirect = flows::checkout::Redirect {
            payment_key: returned.payment_key.clone(),
            amount,
            payment_type: returned.payment_type.clone(),
            error: returned.error(),
        };
        flows::checkout::confirm(&app, &Actor::Buyer, &order.id, redirect)
            .await
            .map(drop)
    };
    let refused = match asked.await {
        Ok(()) => false,
        Err(Error::Invalid { .. }) => true,
        Err(error) => return Err(error.into()),
    };

    let order = app.order(&order.id).await?;
    let (next_action, query) = match Order::new(&order, &items, app.store.now()).next_action {
        _ if result::is_unanswered(&order) => (NextAction::Wait, ""),
        // A window that reported success is given time to show in the gateway's answers.
        NextAction::Pay
            if refused || returned.error().is_some() || returned.payment_id.is_none() =>
        {
            (NextAction::None, "?unpaid")
        }
        other => (other, ""),
    };
    let page = format!("/pay/{token}{query}");
    Ok(if is_form {
        Redirect::to(&page).into_response()
    } else {
        Json(json!({ "next_action": next_action, "page": page })).into_response()
    })
}
