//! Where gateways tell us to look at a payment.

mod portone;
mod portone_v1;
mod toss;

use axum::http::StatusCode;
use utoipa_axum::routes;

use super::Routes;
use super::problem::Problem;
use crate::domain::messages::ErrorCode;
use crate::flows::Error;
use crate::gateways::GatewayError;

pub(super) fn routes() -> Routes {
    Routes::new()
        .routes(routes!(portone::portone_webhook))
        .routes(routes!(portone_v1::portone_v1_webhook))
        .routes(routes!(toss::toss_webhook))
}

fn unreadable(error: impl ToString) -> Problem {
    Problem::new(
        StatusCode::BAD_REQUEST,
        ErrorCode::UnreadableWebhook,
        error.to_string(),
    )
}

/// Gateways retry a 503; whether they retry a 429 is unconfirmed.
fn try_again(error: Error) -> Problem {
    match error {
        Error::Gateway(GatewayError::Overloaded(_)) => Error::Busy.into(),
        other => other.into(),
    }
}
