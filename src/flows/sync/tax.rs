//! A payment of the right total that its gateway has taxed otherwise than we sold it. The buyer
//! is not at fault, so it is granted and booked as sold, and a person is told once for the route.

use crate::domain::messages::{Incident, Note};
use crate::domain::money::Money;
use crate::domain::report::Report;
use crate::domain::tax::Tax;
use crate::steps::{LockedOrder, incidents};
use crate::store::{StoreError, Tx};

pub(super) async fn report_mismatch(
    tx: &mut Tx,
    locked: &LockedOrder,
    report: &Report,
) -> Result<(), StoreError> {
    let order = &locked.order;
    let route = order.route_at(report.api);
    let contract = tx.settings.tax_contract(route, report.api);
    let needed = Tax::needed_for(locked.items.iter().map(|item| &item.product));
    let taxed_free = match (contract, report.tax_free_amount) {
        (Some(Tax::Taxable), _) if !Tax::fits(contract, needed) => 0,
        // Such an id ignores the amount, and whether the gateway then reports it is unconfirmed.
        (Some(Tax::Exempt), None | Some(0)) => order.amount,
        (_, reported) => reported.unwrap_or(order.tax_free_amount),
    };
    if taxed_free == order.tax_free_amount {
        return Ok(());
    }
    let [sold, taken] =
        [order.tax_free_amount, taxed_free].map(|minor| Money::new(minor, order.currency));
    tx.note(&order.id, &Note::TaxMismatch { sold, taken });
    let subject = route.unwrap_or(report.api.as_str());
    let incident = Incident::TaxMismatch {
        route: subject.to_owned(),
        sold,
        taken,
    };
    incidents::open(tx, subject, Some(&order.id), incident).await
}
