//! An order and its buyer, as a gateway needs to see them.

use super::Gateway;
use crate::domain::calendar::Timestamp;
use crate::domain::contact::{BuyerDetail, Contact};
use crate::domain::ids::OrderId;
use crate::domain::installments::{self, Installments};
use crate::domain::money::Money;
use crate::domain::payment::Method;
use crate::domain::secret::fingerprint;

/// The longest customer id that every PG takes.
pub(super) const SHORT_ID_CHARS: usize = 20;

pub(crate) struct Sale<'a> {
    pub order_id: &'a OrderId,
    /// Each product's id and name.
    pub items: Vec<(&'a str, &'a str)>,
    pub amount: Money,
    pub tax_free_amount: i64,
    pub route: Option<&'a str>,
    pub method: Method,
    /// The months between charges, if the buyer is to register a billing key rather than pay.
    pub every_months: Option<u16>,
    pub installments: Option<Installments>,
    /// The merchant's app, to which a card's app returns.
    pub app_scheme: Option<&'a str>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub buyer: Buyer,
}

#[derive(Default)]
pub(crate) struct Buyer {
    pub id: String,
    /// Stands for `id` where a gateway wants one that cannot be guessed.
    pub alias: String,
    /// The merchant's details of them, then those that they typed for a PG.
    pub contacts: [Contact; 2],
}

impl Sale<'_> {
    pub(crate) fn missing_details(&self, at: &dyn Gateway) -> Vec<BuyerDetail> {
        at.missing_details(self.route, &self.buyer, self.every_months.is_some())
    }

    /// The plan to send. An offer lapses where a coupon has made the total too small to split.
    pub(super) fn plan(&self) -> Option<Installments> {
        self.installments
            .filter(|_| installments::can_be_split(self.amount))
    }

    pub(super) fn fixed_months(&self) -> Option<u8> {
        self.plan().and_then(Installments::fixed)
    }

    pub(super) fn app_url(&self) -> Option<String> {
        self.app_scheme.map(|scheme| format!("{scheme}://"))
    }

    /// The virtual account's deadline, if one is asked for.
    pub(super) fn account_due(&self) -> Option<Timestamp> {
        self.expires_at
            .filter(|_| self.method == Method::VirtualAccount)
    }
}

impl Buyer {
    /// Whether a billing key that was issued to `owner` is theirs.
    pub(crate) fn is_known_as(&self, owner: &str) -> bool {
        owner == self.id || owner == self.short_id()
    }

    /// Stands for `id` at a PG that would refuse its length or its symbols.
    pub(super) fn short_id(&self) -> String {
        let digest = fingerprint(format!("customer {}", self.id).as_bytes());
        digest.chars().take(SHORT_ID_CHARS).collect()
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.contacts
            .iter()
            .find_map(|contact| contact.name.as_deref())
    }

    pub(super) fn phone(&self) -> Option<&str> {
        self.contacts
            .iter()
            .find_map(|contact| contact.phone.as_deref())
    }

    /// The first of their addresses that the gateway `takes`.
    pub(super) fn email(&self, takes: impl Fn(&str) -> bool) -> Option<&str> {
        let known = self
            .contacts
            .iter()
            .filter_map(|contact| contact.email.as_deref());
        known.into_iter().find(|email| takes(email))
    }
}
