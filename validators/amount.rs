//! The payment must be for exactly what the order costs. A buyer can edit all three figures in
//! the browser.

use crate::{Facts, Rule, Validator, Verdict};

struct Amount;

inventory::submit!(Rule::validator(&Amount));

impl Validator for Amount {
    fn name(&self) -> &'static str {
        "amount"
    }

    fn rank(&self) -> u16 {
        10
    }

    fn check(&self, facts: &Facts) -> Verdict {
        let (order, Some(payment)) = (&facts.order, &facts.payment) else {
            return Verdict::PASS;
        };
        let message = if payment.amount != order.amount {
            format!(
                "{} was paid for an order of {}",
                payment.amount, order.amount
            )
        } else if payment.tax_free_amount != order.tax_free_amount {
            format!(
                "{} was paid tax-free instead of {}",
                payment.tax_free_amount, order.tax_free_amount
            )
        } else {
            return Verdict::PASS;
        };
        Verdict::reject("amount_mismatch", message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Money;
    use crate::rules::sample::{payment, verdict, won};

    #[test]
    fn the_exact_amount_passes_and_so_does_no_payment() {
        assert_eq!(verdict(&Amount, "course", |_| {}), "pass");
        assert_eq!(
            verdict(&Amount, "course", |facts| facts.payment = None),
            "pass"
        );
    }

    #[test]
    fn another_total_or_currency_is_rejected() {
        for amount in [
            won(9_999),
            won(10_001),
            Money::new(10_000, "JPY".parse().unwrap()),
        ] {
            assert_eq!(
                verdict(&Amount, "course", |facts| payment(facts).amount = amount),
                "reject amount_mismatch"
            );
        }
    }

    #[test]
    fn another_tax_free_share_is_rejected() {
        let said = verdict(&Amount, "course", |facts| {
            facts.order.tax_free_amount = won(10_000)
        });
        assert_eq!(said, "reject amount_mismatch");
    }
}
