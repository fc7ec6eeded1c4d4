//! The payment must be ours, real, and made the way the order allows.

use crate::domain::messages::Failure;
use crate::domain::product::order_type;
use crate::rules::facts::KeyUsed;
use crate::{Facts, Rule, Validator, Verdict};

struct Card;

inventory::submit!(Rule::validator(&Card));

impl Validator for Card {
    fn name(&self) -> &'static str {
        "card"
    }

    fn rank(&self) -> u16 {
        30
    }

    fn check(&self, facts: &Facts) -> Verdict {
        let (order, Some(payment)) = (&facts.order, &facts.payment) else {
            return Verdict::PASS;
        };
        // Another installation's money is skipped: rejecting it would cancel a real sale.
        if !payment.own_store {
            return Verdict::skip_as(Failure::AnotherStore);
        }
        if payment.live && !facts.live {
            return Verdict::skip_as(Failure::LivePayment);
        }
        if !payment.live && facts.live {
            return Verdict::reject_as(Failure::TestPayment);
        }
        match (payment.key, order.method.filter(|_| !payment.any_method)) {
            // Only our own server can charge a renewal's id to a key. After a restore from a backup,
            // it may be a card that we have forgotten.
            (KeyUsed::Other, _) if facts.renewal().is_some() => Verdict::PASS,
            (KeyUsed::Other, _) => Verdict::reject_as(Failure::WrongCard),
            (KeyUsed::None, _) if order_type::is_recurring(&order.order_type) => {
                Verdict::reject_as(Failure::NeedsSavedCard)
            }
            (KeyUsed::None, Some(method)) if !method.allows(payment.method) => {
                Verdict::reject_as(Failure::WrongMethod {
                    ordered: method,
                    used: payment.method,
                })
            }
            _ => Verdict::PASS,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Method;
    use crate::rules::sample::{payment, verdict};

    #[test]
    fn another_installation_s_money_is_skipped() {
        assert_eq!(
            verdict(&Card, "course", |facts| payment(facts).own_store = false),
            "skip another_store"
        );
        assert_eq!(
            verdict(&Card, "course", |facts| facts.live = false),
            "skip live_payment"
        );
    }

    #[test]
    fn a_test_channel_is_rejected_in_live_mode() {
        assert_eq!(
            verdict(&Card, "course", |facts| payment(facts).live = false),
            "reject test_payment"
        );
    }

    #[test]
    fn a_subscription_takes_only_its_own_billing_key() {
        assert_eq!(verdict(&Card, "first_billing", |_| {}), "pass");
        for key in [KeyUsed::None, KeyUsed::Other] {
            assert_eq!(
                verdict(&Card, "first_billing", |facts| payment(facts).key = key),
                "reject method_not_allowed"
            );
        }
    }

    #[test]
    fn a_wallet_may_be_reported_as_what_is_inside_it() {
        let said = |used| {
            verdict(&Card, "course", |facts| {
                facts.order.method = Some(Method::KakaoPay);
                payment(facts).method = used;
            })
        };
        assert_eq!(
            [Method::Card, Method::Transfer, Method::OtherWallet].map(said),
            ["pass"; 3]
        );
        assert_eq!(said(Method::VirtualAccount), "reject method_not_allowed");
    }

    #[test]
    fn an_order_that_names_a_method_takes_no_other() {
        assert_eq!(
            verdict(&Card, "course", |facts| facts.order.method =
                Some(Method::Card)),
            "pass"
        );
        let said = verdict(&Card, "course", |facts| {
            facts.order.method = Some(Method::Transfer)
        });
        assert_eq!(said, "reject method_not_allowed");
    }
}
