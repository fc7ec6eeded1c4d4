//! The buyer is back from the gateway's window. The page posts to its own URL until the result is
//! known, so a reload or a lost reply only repeats a request that is safe to repeat.

use axum::Json;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::{Value, json};

use super::window::Returned;
use super::{Lang, Page, checkout, result};
use crate::OrderStatus;
use crate::domain::actor::Actor;
use crate::flows::{self, Error};
use crate::http::extract::Params;
use crate::http::{State, fields};
use crate::store::resources::Order;

pub(super) async fn wait(
    app: State,
    lang: Lang,
    Path(token): Path<String>,
    Params(returned): Params<Returned>,
) -> Page<Response> {
    let (order, items) = checkout::open(&app, &token).await?;
    if returned.code.is_some() {
        return Ok(Redirect::to(&format!("/pay/{token}?unpaid")).into_response());
    }
    Ok(result::waiting(&app, lang, None, &order, &items).into_response())
}

/// Answers with `next_action`, and the page to go to once that is settled.
pub(super) async fn finish(
    app: State,
    Path(token): Path<String>,
    Params(returned): Params<Returned>,
) -> Page<Json<Value>> {
    let (order, items) = checkout::open(&app, &token).await?;
    let asked = async {
        if let Some(card) = returned.card()? {
            return flows::checkout::charge(&app, &Actor::Buyer, &order.id, card).await;
        }
        // Once we have asked for the money, a job follows it up.
        if order.status != OrderStatus::Pending {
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
    if refused {
        return Ok(Json(
            json!({ "next_action": "none", "page": format!("/pay/{token}?unpaid") }),
        ));
    }
    let next_action = Order::new(&app.order(&order.id).await?, &items, app.store.now()).next_action;
    Ok(Json(
        json!({ "next_action": next_action, "page": format!("/pay/{token}") }),
    ))
}
