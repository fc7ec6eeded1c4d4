//! How PortOne shows a card or a wallet, on a payment and on a billing key.

use serde_json::{Value, json};

pub(super) const CARD_NUMBER: &str = "400000******0000";
pub(super) const REPLACED_CARD_NUMBER: &str = "400000******9999";

/// A card, which may lie in a wallet.
pub(super) struct Card {
    pub number: &'static str,
    /// The wallet's `EasyPayProvider`.
    pub wallet: Option<String>,
}

impl Card {
    pub(super) const fn new(wallet: Option<String>) -> Self {
        Self {
            number: CARD_NUMBER,
            wallet,
        }
    }

    pub(super) fn payment_method(&self, installment_month: i64) -> Value {
        let card = json!({
            "type": "PaymentMethodCard",
            "card": self.json(),
            "installment": { "month": installment_month, "isInterestFree": false },
        });
        match &self.wallet {
            Some(provider) => {
                json!({ "type": "PaymentMethodEasyPay", "provider": provider, "easyPayMethod": card })
            }
            None => card,
        }
    }

    pub(super) fn key_method(&self) -> Value {
        let card = json!({ "type": "BillingKeyPaymentMethodCard", "card": self.json() });
        match &self.wallet {
            Some(provider) => {
                json!({ "type": "BillingKeyPaymentMethodEasyPay", "provider": provider, "method": card })
            }
            None => card,
        }
    }

    fn json(&self) -> Value {
        json!({
            "publisher": "SHINHAN_CARD",
            "issuer": "SHINHAN_CARD",
            "name": "신한카드",
            "brand": "VISA",
            "number": self.number,
        })
    }
}
