use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::ids::OrderId;
use crate::domain::language::Phrase;
use crate::domain::payment::Method;
use crate::domain::policy::RefundPolicy;
use crate::flows::refunds::request;
use crate::http::auth::{Key, Read};
use crate::http::extract::OrderPath;
use crate::http::{Answer, State};
use crate::steps::quotes;
use crate::store::resources::Failure;

/// What a refund by policy would give now.
#[derive(Serialize, ToSchema)]
pub(super) struct RefundQuote {
    /// For the whole order, without `linked`. Null if that is refused.
    amount: Option<i64>,
    refusal: Option<Failure>,
    /// Whether the refund needs a `bank_account`.
    needs_bank_account: bool,
    items: Vec<ItemRefundQuote>,
    /// The upgrades and extensions that rest on these items. They end with them, and what is unused
    /// of each goes back from its own payment.
    linked: Vec<LinkedRefundQuote>,
}

#[derive(Serialize, ToSchema)]
struct LinkedRefundQuote {
    order_id: OrderId,
    product_id: String,
    /// The item of this order that it goes back with.
    rests_on_product_id: String,
    /// 0 if all of it is used.
    amount: i64,
    currency: String,
    arithmetic: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct ItemRefundQuote {
    product_id: String,
    policy: RefundPolicy,
    /// The most that a manual refund can return.
    refundable: i64,
    /// Null if it is refused.
    amount: Option<i64>,
    /// How the amount comes about, for people.
    arithmetic: Option<String>,
    refusal: Option<Failure>,
}

/// Quote a refund
///
/// Changes nothing. Pass its `amount` as the refund's `expected_amount`.
#[utoipa::path(get, path = "/v1/orders/{id}/refund-quote", tag = "refunds", security(("api_key" = ["read"])),
    params(("id" = String, Path)),
    responses((status = 200, description = "The quote", body = RefundQuote)))]
pub(super) async fn get_refund_quote(
    app: State,
    _: Key<Read>,
    OrderPath(id): OrderPath,
) -> Answer<RefundQuote> {
    let (payment, items) = request::quote(&app, &id).await?;
    let total = quotes::total(&items.iter().collect::<Vec<_>>());
    let linked = items.iter().flat_map(|quoted| {
        quoted.linked.iter().map(|linked| LinkedRefundQuote {
            order_id: linked.order.id.clone(),
            product_id: linked.product.id.clone(),
            rests_on_product_id: quoted.item.product.id.clone(),
            amount: linked.quote.as_ref().map_or(0, |quote| quote.amount),
            currency: linked.order.currency.into(),
            arithmetic: linked
                .quote
                .as_ref()
                .map(|quote| quote.arithmetic.in_english()),
        })
    });
    let item = |quoted: quotes::ItemQuote| ItemRefundQuote {
        policy: quoted.item.product.refund_policy,
        product_id: quoted.item.product.id,
        refundable: if payment.is_some() { quoted.left } else { 0 },
        amount: quoted.quote.as_ref().ok().map(|quote| quote.amount),
        refusal: quoted.quote.as_ref().err().cloned().map(Into::into),
        arithmetic: quoted.quote.ok().map(|quote| quote.arithmetic.in_english()),
    };
    Ok(Json(RefundQuote {
        amount: total.as_ref().ok().copied(),
        refusal: total.err().map(Into::into),
        needs_bank_account: payment
            .as_ref()
            .is_some_and(|payment| payment.method == Method::VirtualAccount)
            || items.iter().any(quotes::ItemQuote::links_a_deposit),
        linked: linked.collect(),
        items: items.into_iter().map(item).collect(),
    }))
}
