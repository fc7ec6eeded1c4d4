//! Money going back.

pub(crate) mod request;
pub(crate) mod send;
pub(crate) mod stalled;

use sea_orm::EntityTrait;

use super::{App, Error};
use crate::domain::bank::BankAccount;
use crate::domain::messages::{Complaint, ErrorCode};
use crate::domain::payment::Method;
use crate::store::entities::{payment, refund};

pub(crate) async fn find(app: &App, id: &str) -> Result<refund::Model, Error> {
    refund::Entity::find_by_id(id)
        .one(app.store.reader())
        .await?
        .ok_or(Error::NotFound("refund"))
}

/// Stores the buyer's bank account on `refund`, encrypted.
fn pay_into(
    app: &App,
    refund: &mut refund::Model,
    payment: &payment::Model,
    account: Option<BankAccount>,
) -> Result<(), Error> {
    match account {
        Some(_) if payment.method != Method::VirtualAccount => Err(Error::invalid(
            "bank_account",
            "is only for a payment by virtual account",
        )),
        Some(account) => {
            refund.sealed_account = Some(app.cipher.seal(&refund.id, &account.packed())?);
            Ok(())
        }
        None if payment.method == Method::VirtualAccount && refund.sealed_account.is_none() => {
            Err(Error::unusable(
                ErrorCode::BankAccountRequired,
                "bank_account",
                Complaint::AccountRequired,
            ))
        }
        None => Ok(()),
    }
}
