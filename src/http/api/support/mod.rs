//! What support can do. Every write takes a `reason`.

mod access;
mod cash_receipts;
mod customers;
mod orders;

use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::flows::Error;
use crate::flows::support::Case;
use crate::http::auth::{Key, Support};
use crate::http::{Routes, fields};

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(access::give_access))
        .routes(routes!(access::extend_access))
        .routes(routes!(access::revoke_access))
        .routes(routes!(access::adjust_lessons))
        .routes(routes!(access::move_booking))
        .routes(routes!(customers::move_billing_date))
        .routes(routes!(customers::erase_customer))
        .routes(routes!(orders::record_offline_payment))
        .routes(routes!(orders::record_joint_payment))
        .routes(routes!(orders::fail_order))
        .routes(routes!(cash_receipts::record_cash_receipt))
        .routes(routes!(cash_receipts::list_missing_cash_receipts))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Reason {
    reason: String,
}

fn case<'a>(key: &'a Key<Support>, reason: &'a String) -> Result<Case<'a>, Error> {
    fields::line("reason", reason, 500)?;
    Ok(Case {
        actor: &key.actor,
        reason,
    })
}
