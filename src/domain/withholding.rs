//! The tax that is withheld from a freelancer's pay (사업소득 원천징수).

use super::text_enum::text_enum;

pub(crate) const INCOME_TAX_PERCENT: i64 = 3;
/// Of the month after the payment.
pub(crate) const DUE_DAY: u32 = 10;

text_enum! {
    pub(crate) enum WithheldTax {
        /// Paid at Hometax.
        Income = "income_tax" => ["소득세", "income tax"],
        /// Paid at Wetax.
        Local = "local_tax" => ["지방소득세", "local tax"],
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Withheld {
    pub income_tax: i64,
    pub local_tax: i64,
}

impl Withheld {
    /// Each tax is cut to 10 won by itself, so the two are not 3.3%.
    pub(crate) fn from(pay: i64) -> Self {
        let income_tax = pay.max(0) * INCOME_TAX_PERCENT / 100 / 10 * 10;
        Self {
            income_tax,
            local_tax: income_tax / 10 / 10 * 10,
        }
    }

    pub(crate) const fn total(self) -> i64 {
        self.income_tax + self.local_tax
    }
}

/// Each pay that leaves `transferred` once its tax is withheld. There can be two.
pub(crate) fn pays_that_leave(transferred: i64) -> impl Iterator<Item = i64> {
    let uncut = transferred * 1_000 / 967;
    (uncut - 30..=uncut + 1).filter(move |&pay| pay - Withheld::from(pay).total() == transferred)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tax_is_cut_to_ten_won_and_small_pay_is_not_exempt() {
        for (pay, income_tax, local_tax) in [
            (123_456, 3_700, 370),
            (33_000, 990, 90),
            (333, 0, 0),
            (-5_000, 0, 0),
        ] {
            assert_eq!(
                Withheld::from(pay),
                Withheld {
                    income_tax,
                    local_tax
                }
            );
        }
    }

    #[test]
    fn a_pay_is_found_again_from_what_it_left() {
        for pay in (1..20_000).chain(987_650_000..987_660_000) {
            assert!(
                pays_that_leave(pay - Withheld::from(pay).total()).any(|found| found == pay),
                "{pay}"
            );
        }
    }
}
