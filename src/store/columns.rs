//! Teaches sea-orm to store the domain's types, which know nothing of it.

use sea_orm::sea_query::{ArrayType, ColumnType, Nullable, ValueType, ValueTypeErr};
use sea_orm::{ColIdx, DbErr, QueryResult, TryFromU64, TryGetError, TryGetable, Value};

use super::month_end::LateKind;
use super::packed::Packed;
use crate::domain::access::{Consent, GrantKind, SubscriptionStatus};
use crate::domain::actor::Role;
use crate::domain::cash_receipt::{ReceiptPurpose, ReceiptStatus};
use crate::domain::contact::Contact;
use crate::domain::coupon::Coupon;
use crate::domain::grant_history::ChangeKind;
use crate::domain::hold::HoldStatus;
use crate::domain::ids::OrderId;
use crate::domain::incident::IncidentCause;
use crate::domain::installments::Installments;
use crate::domain::ledger::PostingKind;
use crate::domain::messages;
use crate::domain::messages::Failure;
use crate::domain::money::Currency;
use crate::domain::mrr::Movement;
use crate::domain::notice::{NoticeKind, NoticeStatus};
use crate::domain::order::OrderStatus;
use crate::domain::payment::{CardRole, Decision, GatewayApi, Method, Provider};
use crate::domain::product::Product;
use crate::domain::refund::{RefundCause, RefundStatus, Shares};
use crate::domain::reminders::Asked;
use crate::domain::report::Deposit;
use crate::domain::sale_terms::SaleTerms;
use crate::domain::seller::{Freelancers, PayoutPeriod, SellerKind};
use crate::domain::statement::{AllLeftOut, StatementStatus};
use crate::domain::terms::TermsCause;
use crate::domain::withholding::WithheldTax;

macro_rules! stored_as {
    ($raw:ty, $write:expr, $read:expr; $($name:ty),+) => {$(
        #[doc(hidden)]
        impl From<$name> for Value {
            fn from(value: $name) -> Self {
                Self::from($write(value))
            }
        }

        #[doc(hidden)]
        impl TryGetable for $name {
            fn try_get_by<I: ColIdx>(row: &QueryResult, at: I) -> Result<Self, TryGetError> {
                $read(<$raw>::try_get_by(row, at)?).map_err(|error| {
                    DbErr::Type(format!("stored {}: {error}", stringify!($name))).into()
                })
            }
        }

        #[doc(hidden)]
        impl ValueType for $name {
            fn try_from(value: Value) -> Result<Self, ValueTypeErr> {
                $read(<$raw as ValueType>::try_from(value)?).map_err(|_| ValueTypeErr)
            }

            fn type_name() -> String {
                stringify!($name).to_owned()
            }

            fn array_type() -> ArrayType {
                <$raw>::array_type()
            }

            fn column_type() -> ColumnType {
                <$raw>::column_type()
            }
        }

        #[doc(hidden)]
        impl Nullable for $name {
            fn null() -> Value {
                <$raw>::null()
            }
        }
    )+};
}

fn to_text(value: impl ToString) -> String {
    value.to_string()
}

fn from_text<T: std::str::FromStr>(text: String) -> Result<T, T::Err> {
    text.parse()
}

fn to_json(value: impl serde::Serialize) -> serde_json::Value {
    serde_json::json!(value)
}

stored_as!(String, to_text, from_text::<Self>;
    GatewayApi, CardRole, ChangeKind, TermsCause, Currency, Decision, GrantKind, HoldStatus, IncidentCause, Method, NoticeKind, NoticeStatus,
    OrderId, OrderStatus, PostingKind, Provider, ReceiptPurpose, ReceiptStatus, RefundCause, RefundStatus, Role, StatementStatus,
    SubscriptionStatus, LateKind, Movement, PayoutPeriod, SellerKind, WithheldTax);
stored_as!(serde_json::Value, to_json, serde_json::from_value::<Self>;
    AllLeftOut, Asked, Consent, Contact, Coupon, Deposit, Freelancers, Installments, SaleTerms, Shares);
stored_as!(serde_json::Value, write_product, serde_json::from_value::<Self>; Product);
stored_as!(Vec<u8>, Packed::into_bytes, Packed::from_bytes; Packed);
stored_as!(serde_json::Value, write_failure, read_failure; Failure);

/// Every order has a copy, so the fields that it does not use are left out.
fn write_product(product: Product) -> serde_json::Value {
    let mut json = to_json(product);
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    json
}

/// The API's `code` and English `message`, and the failure itself as `data`.
fn write_failure(failure: Failure) -> serde_json::Value {
    let (message, data) = messages::stored(&failure);
    serde_json::json!({ "code": failure.code_text(), "message": message, "data": data })
}

fn read_failure(stored: serde_json::Value) -> Result<Failure, serde_json::Error> {
    #[derive(serde::Deserialize)]
    struct Stored {
        code: String,
        message: String,
        #[serde(default)]
        data: serde_json::Value,
    }
    let Stored {
        code,
        message,
        data,
    } = serde_json::from_value(stored)?;
    Ok(serde_json::from_value(data).unwrap_or(Failure::Worded { code, message }))
}

impl From<&OrderId> for Value {
    fn from(id: &OrderId) -> Self {
        id.as_str().into()
    }
}

/// sea-orm asks this of every primary key.
impl TryFromU64 for OrderId {
    fn try_from_u64(_: u64) -> Result<Self, DbErr> {
        Err(DbErr::ConvertFromU64("OrderId"))
    }
}
