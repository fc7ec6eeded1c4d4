//! A payment of the right total that its gateway has taxed otherwise than we sold it. The buyer
//! is not at fault, so it is granted and booked as sold, and a person is told once for the route.

use crate::domain::incident::IncidentCause;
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
    let [sold, taxed] =
        [order.tax_free_amount, taxed_free].map(|minor| Money::new(minor, order.currency));
    let difference = format!("{sold} was sold tax-free, and the gateway took {taxed} as tax-free");
    tx.note(&order.id, IncidentCause::TaxMismatch.as_str(), &difference);
    let subject = route.unwrap_or(report.api.as_str());
    let summary = format!(
        "On route {subject}, {difference}. The payment is granted and booked as it was sold, and so are others like it: each says so on its timeline. Their receipts show another VAT than your books. Check the merchant id's tax contract with the PG, and set the route's `tax`."
    );
    incidents::open(
        tx,
        IncidentCause::TaxMismatch,
        subject,
        Some(&order.id),
        &summary,
    )
    .await
}
