//! Our books against the gateways' own lists.

use crate::support::*;

on_every_kind_of_key!(
    a_lost_cancel_is_mended_and_a_later_refund_is_no_finding,
    every_page_is_read_and_a_failed_one_accuses_nobody
);

fn at_noon() -> Shop {
    let shop = Shop::open();
    shop.pass_until_hour(12);
    shop
}

fn a_lost_cancel_is_mended_and_a_later_refund_is_no_finding(kind: &str) {
    let shop = at_noon();
    let (first_day, [lost, later]) = (shop.today(), [(); 2].map(|()| shop.sell(kind, "rust")));
    shop.settle();
    shop.sandbox.lose_all_webhooks();
    shop.sandbox.on_payment(&lost, "cancel", json!({}));
    shop.pass(days(1));
    shop.refund(&later, json!({ "amount": 1_000 })).ok();
    shop.settle();
    let (code, said) = shop.reconcile_day(first_day);
    assert!(
        code == 0 && said.ends_with("1 mended, 0 findings\n"),
        "{said}"
    );
    assert_eq!(shop.status(&lost), "refunded");
    assert_eq!(
        shop.reconcile_day(shop.today()),
        (
            0,
            "reconcile: 1 lines compared, 0 mended, 0 findings\n".into()
        )
    );
}

fn every_page_is_read_and_a_failed_one_accuses_nobody(kind: &str) {
    let shop = at_noon();
    shop.sell(kind, "rust");
    shop.sandbox.lose_all_webhooks();
    for n in 0..205 {
        let stranger = format!("other-{n}");
        match kind {
            "portone" => drop(shop.sandbox.act(
                "portone/pay",
                json!({ "paymentId": stranger, "totalAmount": 500 }),
            )),
            "portone_v1" => drop(shop.sandbox.act(
                "portone_v1/pay",
                json!({ "merchant_uid": stranger, "amount": 500 }),
            )),
            _ => {
                let request = json!({
                    "method": "CARD",
                    "amount": { "value": 500 },
                    "orderId": stranger,
                    "orderName": "x",
                });
                let key = shop.sandbox.authenticate(&json!({ "checkout": { "request": request } }), json!({}))["payment_key"].clone();
                let toss = shop
                    .sandbox
                    .http
                    .with("authorization", "Basic dGVzdF9za19zYW5kYm94Og==");
                toss.post(
                    "/v1/payments/confirm",
                    json!({ "paymentKey": key, "orderId": stranger, "amount": 500 }),
                )
                .ok();
            }
        }
    }
    shop.sandbox.fault_with(
        &format!("{kind}.list"),
        "respond",
        json!({ "status": 500, "after": 1 }),
    );
    let (code, said) = shop.reconcile_day(shop.today());
    assert!(code == 2 && said.contains("incomplete"), "{said}");
    assert_eq!(
        (
            each(&shop.api.list("/v1/reconciliations"), "complete"),
            shop.findings().len()
        ),
        (json!([false]), 0)
    );

    for _ in 0..2 {
        let (code, said) = shop.reconcile_day(shop.today());
        assert!(
            code == 1 && said.ends_with("206 lines compared, 0 mended, 205 findings\n"),
            "{said}"
        );
    }
    shop.settle();
    shop.sandbox
        .assert_one_alert(&["205 of them new", "other-0: ", "is no order here"]);
}

#[test]
fn a_payment_that_the_gateway_lacks_or_has_for_another_amount_is_a_finding() {
    let shop = at_noon();
    let [gone, altered, _] = [(); 3].map(|()| shop.sell("portone", "rust"));
    shop.sandbox.on_payment(&gone, "tamper", json!({}));
    shop.sandbox
        .on_payment(&altered, "tamper", json!({ "amount": 99_999 }));
    assert_eq!(shop.reconcile_day(shop.today()).0, 1);
    assert_eq!(
        shop.findings(),
        [
            format!("amounts_differ:{}", id(&altered)),
            format!("missing_at_gateway:{}", id(&gone))
        ]
    );
}

#[test]
fn a_payment_that_straddles_midnight_is_no_finding_on_either_day() {
    let shop = at_noon();
    let first_day = shop.today();
    shop.pass(hours(12) - seconds(20));
    let order = shop.order("rust");
    shop.sandbox.pay_silently(&order, json!({}));
    shop.pass(seconds(21));
    shop.confirm(&order, &json!({})).ok();
    assert_eq!(
        [first_day, shop.today()].map(|day| shop.reconcile_day(day).0),
        [0, 0]
    );
    // The same if our row has it on the other day.
    shop.db.run("UPDATE payments SET paid_at = created_at");
    assert_eq!(
        [first_day, shop.today()].map(|day| shop.reconcile_day(day).0),
        [0, 0]
    );
}

#[test]
fn toss_s_deposits_and_fees_clear_its_receivable_once() {
    let shop = Shop::build().without("toss_payouts").open();
    shop.pass_until_hour(12);
    let order = shop.sell("toss", "rust");
    shop.refund(&order, json!({ "amount": 10_000 })).ok();
    shop.settle();
    shop.pass(days(4));
    for _ in 0..2 {
        assert_eq!(shop.reconcile_day(shop.today()).0, 0);
    }
    assert_eq!(shop.db.balances()[..2], ["bank 87030", "fees 2970"]);
    assert!(
        shop.db
            .balances()
            .iter()
            .all(|balance| !balance.starts_with("receivable"))
    );
}

#[test]
fn it_runs_at_two_once_across_processes_and_catches_up_after_downtime() {
    let shop = Shop::build().with_daily_books().open();
    let _other = shop.spawn_server();
    shop.pass_until_hour(12);
    let first_day = shop.today();
    shop.sell("portone", "rust");
    let days_done = || {
        shop.db
            .column("SELECT DISTINCT day FROM reconciliations WHERE error IS NULL ORDER BY day")
    };
    shop.pass(hours(14) - minutes(1));
    assert!(days_done().is_empty());
    shop.pass(minutes(1));
    assert_eq!(days_done(), [first_day.to_string()]);

    shop.sandbox.outage("toss.list");
    shop.pass(days(3));
    assert_eq!(
        (
            days_done().len(),
            shop.db.count("snapshots WHERE account = 'vat'")
        ),
        (3, 4)
    );
    shop.sandbox.mend();
    shop.pass(hours(1));
    assert_eq!(
        days_done(),
        first_day
            .iter_days()
            .take(4)
            .map(|day| day.to_string())
            .collect::<Vec<_>>()
    );
}

#[test]
fn a_day_that_has_not_come_is_refused() {
    let shop = Shop::open();
    let (code, said) = shop.reconcile_day(shop.today() + days(2));
    assert!(code == 2 && said.contains("`--date`"), "{said}");
}

#[test]
fn a_lost_cancel_of_the_same_amount_as_an_earlier_refund_is_mended() {
    let shop = at_noon();
    let order = shop.sell("toss", "rust");
    shop.refund(&order, json!({ "amount": 10_000 })).ok();
    shop.settle();
    shop.pass(days(1));
    shop.sandbox.lose_all_webhooks();
    shop.sandbox
        .on_payment(&order, "cancel", json!({ "amount": 10_000 }));
    assert!(
        shop.reconcile_day(shop.today())
            .1
            .ends_with("1 mended, 0 findings\n")
    );
    assert_eq!(shop.get(&order)["refunded_amount"], 20_000);
}
