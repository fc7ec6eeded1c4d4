//! The payment must be for exactly what the order costs. A buyer can edit the total and the
//! currency in the browser.

use crate::domain::messages::Failure;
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
        if payment.amount == order.amount {
            return Verdict::PASS;
        }
        Verdict::reject_as(Failure::WrongAmount {
            paid: payment.amount,
            due: order.amount,
        })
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
}
