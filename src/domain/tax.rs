//! Which sales a merchant id may take, by its tax contract with the PG.

use super::product::Product;
use super::text_enum::text_enum;

text_enum! {
    /// A merchant id's contract, or the contract that a sale needs.
    pub(crate) enum Tax {
        /// VAT is due on everything, whatever the request says.
        Taxable = "taxable",
        /// VAT is due on nothing, whatever the request says.
        Exempt = "tax_free",
        /// Each request says how much of it is tax-free.
        Mixed = "mixed",
    }
}

impl Tax {
    /// The contract that selling all of `products` needs. `None` if there are none.
    pub(crate) fn needed_for<'a>(products: impl IntoIterator<Item = &'a Product>) -> Option<Self> {
        let of_one = |product: &Product| {
            if product.tax_free {
                Self::Exempt
            } else {
                Self::Taxable
            }
        };
        let both = |one, other| if one == other { one } else { Self::Mixed };
        products.into_iter().map(of_one).reduce(both)
    }

    /// Whether a merchant id can take a sale. One whose `contract` is not configured takes any.
    pub(crate) fn fits(contract: Option<Self>, needed: Option<Self>) -> bool {
        (contract.zip(needed))
            .is_none_or(|(contract, needed)| contract == Self::Mixed || contract == needed)
    }
}
