//! Transfers and virtual-account payments that have no cash receipt (현금영수증).

use futures_util::future::try_join_all;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, Select};

use crate::domain::payment::{Decision, Method};
use crate::flows::{App, Error};
use crate::gateways::capabilities;
use crate::store::entities::payment::{Column, Entity, Model};

const INQUIRIES_AT_ONCE: usize = 8;

/// The payments that should have one.
pub(crate) fn candidates() -> Select<Entity> {
    Entity::find()
        .filter(Column::Method.is_in([Method::Transfer, Method::VirtualAccount]))
        .filter(Column::Decision.eq(Decision::Granted))
        .filter(Column::Gateway.is_in(capabilities::all_that(|can| can.answers)))
        .filter(Column::Booked.eq(true))
        .filter(Expr::col(Column::RefundedAmount).lt(Expr::col(Column::Amount)))
}

/// The ids of those that lack one. A receipt can be issued later and raises no webhook, so the
/// gateway is asked each time.
pub(crate) async fn lacking(app: &App, payments: &[Model]) -> Result<Vec<String>, Error> {
    let mut lacking = Vec::new();
    for some in payments.chunks(INQUIRIES_AT_ONCE) {
        lacking.extend(
            try_join_all(some.iter().map(|payment| lacks_one(app, payment)))
                .await?
                .into_iter()
                .flatten(),
        );
    }
    Ok(lacking)
}

async fn lacks_one(app: &App, payment: &Model) -> Result<Option<String>, Error> {
    let reports = app
        .gateways
        .get(payment.gateway)?
        .inquire(
            payment.order_id.as_str(),
            std::slice::from_ref(&payment.transaction_id),
        )
        .await?;
    let issued = reports
        .iter()
        .any(|report| report.transaction_id == payment.transaction_id && report.cash_receipt);
    Ok((!issued).then(|| payment.id.clone()))
}
