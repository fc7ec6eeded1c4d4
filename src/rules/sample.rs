//! Facts for the rules' unit tests.

use super::facts::{Customer, Facts, Holding, Item, KeyUsed, Order, Payment, Subscription};
use super::{Validator, VerdictKind};
use crate::domain::access::{GrantKind, SubscriptionStatus};
use crate::domain::calendar::Timestamp;
use crate::domain::money::{Currency, Money};
use crate::domain::order::OrderStatus;
use crate::domain::payment::Method;
use crate::domain::periods::{BillingDate, Paid};
use crate::domain::product::order_type;
use crate::domain::upgrade::PeriodDays;

pub(crate) fn won(amount: i64) -> Money {
    Money::new(amount, Currency::KRW)
}

/// 08:00 in Seoul on `date`, which is still the day before in UTC.
pub(crate) fn day(date: &str) -> Timestamp {
    format!("{date}T08:00:00+09:00").parse().unwrap()
}

/// An open order of 10,000 won on 31 January 2027, with the payment that it asks for.
pub(crate) fn paid(order_type: &str) -> Facts {
    let product = serde_json::from_value(serde_json::json!({
        "id": "p1", "name": "Product", "kind": order_type, "price": 10_000, "currency": "KRW",
        "tax_free": false, "subject": "english", "scope": "english",
        "lessons": 8, "interval_months": 1, "ticket_count": 3, "refund_policy": "none",
    }));
    let customer = Customer {
        id: "c1".into(),
        level: None,
    };
    let renewal = order_type == order_type::BILLING;
    Facts {
        now: day("2027-01-31"),
        live: true,
        order: Order {
            id: "order1".into(),
            order_type: order_type.into(),
            status: OrderStatus::Pending,
            amount: won(10_000),
            items: vec![Item {
                product: product.unwrap(),
                amount: won(10_000),
                position: 0,
                extends: None,
            }],
            method: None,
            lesson_at: None,
            lesson_settings: None,
            metadata: None,
            renews: renewal.then(|| ("sub_1".into(), 2)),
            upgrades: None,
            replaces: None,
            created_at: day("2027-01-31"),
            already_granted: false,
        },
        learner: customer.clone(),
        customer,
        holdings: Vec::new(),
        subscriptions: renewal.then(subscription).into_iter().collect(),
        payment: Some(Payment {
            amount: won(10_000),
            method: Method::Card,
            any_method: false,
            paid_at: None,
            holds_money: true,
            decided: false,
            live: true,
            own_store: true,
            key: if order_type::is_recurring(order_type) {
                KeyUsed::Expected
            } else {
                KeyUsed::None
            },
        }),
    }
}

pub(crate) fn subscription() -> Subscription {
    Subscription {
        id: "sub_1".into(),
        subject: "english".into(),
        status: SubscriptionStatus::Active,
        paid: Paid {
            billing: BillingDate::on(day("2026-12-31")).after(1),
            through: None,
            packages: Vec::new(),
        },
        top_ticket_id: Some("held1".into()),
        billing_stopped: false,
        billed_externally: false,
        periods_paid: 1,
        current_period: PeriodDays {
            span: day("2026-12-31")..day("2027-01-31"),
            held: chrono::TimeDelta::zero(),
        },
        cancel_at_period_end: false,
        lessons: 8,
        lesson_settings: None,
    }
}

pub(crate) fn holding(kind: GrantKind) -> Holding {
    Holding {
        id: "held1".into(),
        kind,
        product_id: "p1".into(),
        subject: "english".into(),
        valid_from: day("2026-12-31"),
        valid_until: None,
        pack: false,
        revoked: false,
        frozen: false,
        period: None,
        trial: false,
        lessons_used: 0,
        level: None,
        subscription_id: None,
    }
}

/// What `validator` says once `change` is made to a well-paid order: `pass`, `skip CODE` or
/// `reject CODE`.
pub(crate) fn verdict(
    validator: &dyn Validator,
    order_type: &str,
    change: impl FnOnce(&mut Facts),
) -> String {
    let mut facts = paid(order_type);
    change(&mut facts);
    match validator.check(&facts).0 {
        VerdictKind::Pass => "pass".into(),
        VerdictKind::Skip(why) => format!("skip {}", why.code_text()),
        VerdictKind::Reject(why) => format!("reject {}", why.code_text()),
    }
}

pub(crate) fn payment(facts: &mut Facts) -> &mut Payment {
    facts.payment.as_mut().unwrap()
}
