//! Sales and refunds by payment method and tax status, from the ledger.

use std::ops::Range;

use sea_orm::{ConnectionTrait, FromQueryResult};
use serde::Serialize;
use utoipa::ToSchema;

use super::{StoreError, sql};
use crate::domain::calendar::Timestamp;
use crate::domain::money::Currency;

/// The `method` of the platform's fees to sellers.
pub(crate) const COMMISSION: &str = "commission";

/// What entries `e` credit to each of the four that a sale is split into. A freelancer's credit is
/// cancelled by its cost, since that sale is ours.
pub(super) const EARNED: &str = "
    CAST(-SUM(CASE WHEN e.account = 'revenue' THEN e.amount ELSE 0 END) AS BIGINT) AS taxable,
    CAST(-SUM(CASE WHEN e.account = 'vat' THEN e.amount ELSE 0 END) AS BIGINT) AS vat,
    CAST(-SUM(CASE WHEN e.account = 'revenue_tax_free' THEN e.amount ELSE 0 END) AS BIGINT) AS tax_free,
    CAST(-SUM(CASE WHEN e.account LIKE 'seller:%' OR e.account = 'instructor_costs' THEN e.amount ELSE 0 END) AS BIGINT) AS for_sellers";

/// An amount by its tax status.
#[derive(Clone, Copy, Default, PartialEq, FromQueryResult, Serialize, ToSchema)]
pub(crate) struct TaxSplit {
    /// Without its VAT.
    pub taxable: i64,
    pub vat: i64,
    pub tax_free: i64,
    /// Sold for businesses, who declare it themselves.
    pub for_sellers: i64,
}

impl TaxSplit {
    pub(crate) const fn parts(self) -> [i64; 4] {
        [self.taxable, self.vat, self.tax_free, self.for_sellers]
    }

    pub(crate) fn total(self) -> i64 {
        self.parts().iter().sum()
    }

    /// With a `sign` of -1, less `other`.
    pub(crate) const fn plus(self, sign: i64, other: Self) -> Self {
        Self {
            taxable: self.taxable + sign * other.taxable,
            vat: self.vat + sign * other.vat,
            tax_free: self.tax_free + sign * other.tax_free,
            for_sellers: self.for_sellers + sign * other.for_sellers,
        }
    }
}

/// One method's sales and refunds. `taxable`, `vat`, `tax_free` and `for_sellers` split its `net`.
#[derive(Serialize, ToSchema)]
pub(crate) struct MethodTotals {
    /// A payment method, or `commission` for the platform's fees to sellers.
    pub method: String,
    #[schema(value_type = String)]
    pub currency: Currency,
    /// With VAT.
    pub sales: i64,
    /// Positive. Deposits that a bank took back count too.
    pub refunds: i64,
    pub net: i64,
    pub sales_by_tax: TaxSplit,
    pub refunds_by_tax: TaxSplit,
    #[serde(flatten)]
    pub net_by_tax: TaxSplit,
}

#[derive(FromQueryResult)]
struct Side {
    method: String,
    currency: Currency,
    is_sale: bool,
    #[sea_orm(nested)]
    earned: TaxSplit,
}

pub(crate) async fn by_method(
    db: &impl ConnectionTrait,
    span: &Range<Timestamp>,
) -> Result<Vec<MethodTotals>, StoreError> {
    let sql = format!("
        SELECT COALESCE(p.method, '{COMMISSION}') AS method, e.currency,
            e.kind = 'sale' OR (e.kind = 'commission' AND e.amount < 0) AS is_sale, {EARNED}
        FROM ledger_entries e LEFT JOIN payments p ON p.id = e.payment_id
        WHERE e.posted_at >= ? AND e.posted_at < ? AND (e.account IN ('revenue', 'vat', 'revenue_tax_free')
            OR ((e.account LIKE 'seller:%' OR e.account = 'instructor_costs') AND e.payment_id IS NOT NULL))
        GROUP BY 1, 2, 3 ORDER BY 2, 1");
    let sides: Vec<Side> = sql::rows(db, &sql, [span.start.into(), span.end.into()]).await?;
    let both = |sides: &[Side]| {
        let side = |is_sale| {
            sides
                .iter()
                .find(|side| side.is_sale == is_sale)
                .map_or_else(TaxSplit::default, |side| side.earned)
        };
        let (sales, refunds, first) = (
            side(true),
            TaxSplit::default().plus(-1, side(false)),
            sides.first()?,
        );
        Some(MethodTotals {
            method: first.method.clone(),
            currency: first.currency,
            sales: sales.total(),
            refunds: refunds.total(),
            net: sales.total() - refunds.total(),
            sales_by_tax: sales,
            refunds_by_tax: refunds,
            net_by_tax: sales.plus(-1, refunds),
        })
    };
    Ok(sides
        .chunk_by(|one, next| (&one.method, one.currency) == (&next.method, next.currency))
        .filter_map(both)
        .collect())
}
