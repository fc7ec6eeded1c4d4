use axum::Json;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::list::List;
use crate::domain::bank::{self, BankAccount};
use crate::domain::messages::Complaint;
use crate::domain::secret::Secret;
use crate::flows::Error;
use crate::http::auth::{Key, Read};
use crate::http::fields;

#[derive(Serialize, ToSchema)]
pub(super) struct Bank {
    code: String,
    name: String,
}

/// It is stored encrypted, and never shown again.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::http) struct BankAccountInput {
    /// A code from `GET /v1/banks`, such as `088`.
    bank: String,
    /// Hyphens and spaces are dropped.
    number: String,
    holder: String,
}

impl BankAccountInput {
    pub(in crate::http) fn checked(self) -> Result<BankAccount, Error> {
        fields::line("bank_account.holder", &self.holder, 50)?;
        let number = self.number.replace(['-', ' '], "");
        if !(6..=20).contains(&number.len()) || !number.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(Error::invalid(
                "bank_account.number",
                Complaint::NotAnAccountNumber,
            ));
        }
        let bank = bank::Bank::all().find(|bank| bank.code() == self.bank);
        let bank = bank.ok_or_else(|| {
            Error::invalid(
                "bank_account.bank",
                "must be a code from GET /v1/banks, such as 088",
            )
        })?;
        Ok(BankAccount {
            bank,
            number: Secret::new(number),
            holder: self.holder.trim().to_owned(),
        })
    }
}

/// List banks
#[utoipa::path(get, path = "/v1/banks", tag = "refunds", security(("api_key" = ["read"])),
    responses((status = 200, description = "Those that a `bank_account` can be at", body = List<Bank>)))]
pub(super) async fn list_banks(_: Key<Read>) -> Json<List<Bank>> {
    List::whole(bank::Bank::all().collect()).render(|bank| Bank {
        code: bank.code().to_owned(),
        name: bank.name().to_owned(),
    })
}
