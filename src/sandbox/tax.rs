//! The tax contract of a merchant id, at PortOne's PGs and at Toss.

use serde::Deserialize;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TaxContract {
    Taxable,
    TaxFree,
    #[default]
    Mixed,
}

impl TaxContract {
    /// The tax-free part of a sale. Only a mixed id heeds the part that the request asked for.
    pub(super) fn tax_free(self, total: i64, asked: i64) -> i64 {
        match self {
            Self::Taxable => 0,
            Self::TaxFree => total,
            Self::Mixed => asked.min(total),
        }
    }
}
