//! Compares the gateways' books with our rows. It shares no code with `hanbeon audit`, which looks
//! at our rows alone.

use std::collections::BTreeMap;

use crate::support::*;

/// With one of these open, a person has been told that the order's money differs.
const EXCUSES: &str = "'refund_stalled', 'refunded_twice', 'cancel_failed', 'deposit_reversed'";

fn number(text: &str) -> i64 {
    text.parse().unwrap_or(0)
}

fn count<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    items.into_iter().fold(BTreeMap::new(), |mut counts, item| {
        *counts.entry(item).or_default() += 1;
        counts
    })
}

struct Checker<'a> {
    shop: &'a Shop,
    captures: Vec<Capture>,
    breaches: Vec<String>,
}

/// Each breach, under the name of its check.
pub fn check(shop: &Shop, reversed: &[String]) -> Vec<String> {
    let mut checker = Checker {
        shop,
        captures: shop.gateway_books(),
        breaches: Vec::new(),
    };
    checker.each_capture_ends_once();
    checker.nothing_is_charged_twice();
    checker.nothing_is_refunded_twice();
    checker.nothing_is_paid_out_twice();
    checker.each_cash_payment_has_one_receipt();
    checker.nothing_is_stuck();
    checker.history_agrees(reversed);
    checker.breaches
}

impl Checker<'_> {
    fn none(&mut self, check: &str, column: &str, from: &str) {
        self.breaches.extend(
            self.shop
                .db
                .rows([column], from)
                .iter()
                .map(|[id]| format!("{check}: {id}")),
        );
    }

    fn each_capture_ends_once(&mut self) {
        let columns = [
            "p.transaction_id",
            "p.decision",
            "p.amount",
            "o.amount",
            "(SELECT COUNT(*) FROM grants g WHERE g.payment_id = p.id)",
            "(SELECT COUNT(*) FROM grants g WHERE g.payment_id = p.id AND g.revoked_at IS NULL)",
            "(SELECT SUM(r.amount) FROM refunds r WHERE r.payment_id = p.id \
             AND r.status = 'succeeded' AND r.transfer IS NOT NULL)",
            "p.refunded_amount",
            "(SELECT SUM(e.amount) FROM ledger_entries e WHERE \
             e.payment_id = p.id AND e.account LIKE 'receivable:%')",
            &format!(
                "(SELECT COUNT(*) FROM incidents n WHERE n.order_id = o.id AND \
                 n.resolved_at IS NULL AND n.cause IN ({EXCUSES}))"
            ),
            "(SELECT SUM(r.amount) FROM refunds r WHERE r.payment_id = p.id AND \
             (r.status <> 'succeeded' OR r.transfer IS NOT NULL))",
            "(SELECT SUM(r.amount) FROM refunds r WHERE r.payment_id = p.id \
             AND r.status = 'succeeded' AND r.cause = 'gateway')",
        ];
        let rows = self.shop.db.rows(
            columns,
            "payments p JOIN orders o ON o.id = p.order_id WHERE p.decision <> 'reversed'",
        );
        let mut ours: BTreeMap<_, _> = rows.iter().map(|row| (&row[0], row)).collect();
        for capture in &self.captures {
            let Some(row) = ours.remove(&capture.transaction_id) else {
                // An account that was closed after its deposit was reversed looks like this too.
                self.breaches.extend(
                    (capture.kept > 0)
                        .then(|| format!("a capture is not in our books: {capture:?}")),
                );
                continue;
            };
            let [
                _,
                _,
                amount,
                price,
                grants,
                in_force,
                transferred,
                refunded,
                receivable,
                excuses,
                in_doubt,
                by_console,
            ] = row.each_ref().map(|cell| number(cell));
            // An incident excuses no more than the refunds that it can be about.
            let (granted, leeway) = (row[1] == "granted", if excuses > 0 { in_doubt } else { 0 });
            let checks = [
                (
                    "a capture is booked at another amount",
                    amount == capture.total,
                ),
                (
                    "access was granted for another amount than the order's",
                    !granted || (price == capture.total && grants > 0),
                ),
                (
                    "a capture is neither granted nor returned",
                    granted || (in_force == 0 && (capture.kept - transferred).abs() <= leeway),
                ),
                (
                    "access has ended, and no money went back",
                    !granted || in_force > 0 || refunded > 0,
                ),
                (
                    "access outlives a full cancel",
                    by_console < amount || in_force == 0,
                ),
                (
                    "our refunds differ from the gateway's",
                    (amount - refunded + transferred - capture.kept).abs() <= leeway,
                ),
                (
                    "the ledger differs from the gateway",
                    (receivable - capture.kept).abs() <= leeway,
                ),
            ];
            self.breaches.extend(
                checks
                    .iter()
                    .filter(|(_, holds)| !holds)
                    .map(|(check, _)| format!("{check}: {capture:?} against {row:?}")),
            );
        }
        self.breaches.extend(
            ours.values()
                .filter(|row| row[9] == "0")
                .map(|row| format!("a payment of ours is at no gateway: {row:?}")),
        );
        self.none(
            "the ledger does not balance",
            "SUM(amount)",
            "ledger_entries GROUP BY posting_id HAVING SUM(amount) <> 0",
        );
        self.none("a valid payment was refunded", "o.id || CAST(o.failure AS TEXT)",
            "payments p JOIN orders o ON o.id = p.order_id WHERE p.decision = 'rejected' AND p.amount = o.amount
             AND CAST(o.failure AS TEXT) NOT LIKE '%canceled_at_gateway%'
             AND NOT (o.order_type = 'upgrade' AND CAST(o.failure AS TEXT) LIKE '%period_over%')
             AND NOT EXISTS (SELECT 1 FROM timeline t WHERE t.order_id = o.id AND t.kind IN ('failed', 'withdrawn'))
             AND NOT EXISTS (SELECT 1 FROM payments q WHERE q.order_id = o.id AND q.id <> p.id)
             AND NOT EXISTS (SELECT 1 FROM subscriptions s WHERE s.id = o.subscription_id AND s.status = 'canceled')");
    }

    fn nothing_is_charged_twice(&mut self) {
        let charges = count(
            self.captures
                .iter()
                .filter(|capture| capture.by_billing_key)
                .map(|capture| &capture.order_id),
        );
        self.breaches.extend(
            charges
                .iter()
                .filter(|&(_, &times)| times > 1)
                .map(|(id, _)| format!("an order was charged twice: {id}")),
        );
        self.none(
            "an order was granted twice",
            "order_id",
            "grants GROUP BY order_id HAVING COUNT(DISTINCT payment_id) > 1",
        );
        self.none(
            "a period was granted twice",
            "subscription_id",
            "grants WHERE period IS NOT NULL GROUP BY \
             subscription_id, period HAVING COUNT(*) > 1",
        );
        // Other guards keep a second ticket from getting this far, so the last one is tried directly.
        let second_ticket = "UPDATE grants SET period = 1 WHERE period = 2";
        if self.shop.db.count("grants WHERE period = 2") > 0
            && self.shop.db.try_run(second_ticket).is_ok()
        {
            self.breaches
                .push("the database takes a second ticket for a period".into());
        }
    }

    fn nothing_is_refunded_twice(&mut self) {
        self.none(
            "more was promised back than was paid",
            "p.order_id",
            "payments p JOIN refunds r ON r.payment_id = p.id WHERE r.status <> 'failed' \
             GROUP BY p.id, p.order_id, p.amount HAVING SUM(r.amount) > p.amount",
        );
        self.none(
            "a refund of ours was made twice",
            "order_id",
            "refunds WHERE cause = 'gateway' AND reason LIKE '환불 rf%'",
        );
    }

    fn nothing_is_paid_out_twice(&mut self) {
        let mut theirs = self.shop.sandbox.http.list("/sandbox/toss/payouts");
        theirs.retain(|payout| payout["status"] == "COMPLETED");
        let theirs = count(theirs.iter().map(|payout| {
            [
                text(&payout["refPayoutId"])
                    .split('-')
                    .next()
                    .unwrap()
                    .to_owned(),
                payout["amount"]["value"].to_string(),
            ]
        }));
        let ours = count(self.shop.db.rows(
            ["reference", "amount"],
            "ledger_entries WHERE kind = 'payout' AND amount > 0",
        ));
        if theirs != ours || theirs.values().any(|&times| times > 1) {
            self.breaches.push(format!(
                "payouts differ, or one was made twice: {theirs:?} against {ours:?}"
            ));
        }
    }

    /// What stands at the gateways is what is left of each payment that must have one.
    fn each_cash_payment_has_one_receipt(&mut self) {
        let (standing, db) = (self.shop.gateway_receipts(), &self.shop.db);
        let ours = db.rows(["id", "payment_id"], "cash_receipts");
        let payment_of = |id: &str| Some(ours.iter().find(|[own, _]| own == id)?[1].as_str());
        let columns = [
            "p.id",
            "CASE p.decision WHEN 'granted' THEN p.amount - p.refunded_amount ELSE 0 END",
            "(SELECT COUNT(*) FROM cash_receipts c WHERE c.payment_id = p.id AND c.status = 'by_gateway')",
            "CASE WHEN p.amount >= 100000 OR p.order_id IN (SELECT order_id FROM cash_receipt_numbers) THEN 1 ELSE 0 END",
            "(SELECT COUNT(*) FROM incidents n WHERE n.order_id = p.order_id AND n.cause LIKE 'cash_receipt%')",
        ];
        for [id, left, by_gateway, is_owed, told] in db.rows(
            columns,
            "payments p WHERE p.id IN (SELECT payment_id FROM cash_receipts)",
        ) {
            let own = standing
                .iter()
                .filter(|receipt| payment_of(&receipt.id) == Some(&id));
            let amounts: Vec<_> = own.map(|receipt| receipt.amount).collect();
            let expected =
                Some(number(&left)).filter(|&left| left > 0 && by_gateway == "0" && is_owed == "1");
            if amounts.len() > 1 || (amounts != expected.as_slice() && told == "0") {
                self.breaches.push(format!(
                    "a payment's cash receipts are for {amounts:?}, not {expected:?}: {id}"
                ));
            }
        }
        let strangers = standing
            .iter()
            .filter(|receipt| payment_of(&receipt.id).is_none());
        self.breaches.extend(
            strangers
                .map(|receipt| format!("a cash receipt has no intent on record: {}", receipt.id)),
        );
    }

    fn nothing_is_stuck(&mut self) {
        let untold = |id: &str| {
            format!(
                "NOT EXISTS (SELECT 1 FROM incidents n WHERE n.resolved_at \
                 IS NULL AND {id} IN (n.subject, n.order_id))"
            )
        };
        let open = "status IN ('pending', 'confirming', 'awaiting_deposit', 'refunding')";
        self.none(
            "an order is stuck",
            "id",
            &format!("orders o WHERE {open} AND {}", untold("o.id")),
        );
        self.none(
            "a refund is stuck",
            "order_id",
            &format!("refunds r WHERE status = 'pending' AND {}", untold("r.id")),
        );
        self.none(
            "a payout is stuck",
            "id",
            &format!(
                "statements s WHERE status IN ('sending', 'failed') AND {}",
                untold("s.id")
            ),
        );
        self.none("a job keeps failing", "key", "jobs WHERE failures > 0");
        self.none(
            "reconciliation accuses a sound order",
            "summary",
            &format!(
                "incidents d WHERE cause = 'discrepancy' AND NOT EXISTS (SELECT 1 FROM \
                 incidents n WHERE n.order_id = d.order_id AND n.cause IN ({EXCUSES}))"
            ),
        );
    }

    /// What a later sync would mend, and so hide from the other checks.
    fn history_agrees(&mut self, reversed: &[String]) {
        let booked = self.shop.db.rows(
            ["p.order_id"],
            "ledger_entries e JOIN payments p ON p.id = e.payment_id WHERE \
             e.kind = 'reversal' AND e.account LIKE 'receivable:%'",
        );
        for ([id], times) in count(booked) {
            if times > reversed.iter().filter(|&order| *order == id).count() {
                self.breaches.push(format!(
                    "a deposit was taken back that no bank reversed: {id}"
                ));
            }
        }
        let asked = self
            .shop
            .db
            .column("SELECT id FROM orders WHERE asked_at IS NOT NULL");
        for call in [
            "toss.confirm",
            "toss.charge",
            "portone.charge",
            "portone_v1.charge",
        ]
        .iter()
        .flat_map(|operation| self.shop.sandbox.calls(operation))
        {
            let id = ["/body/orderId", "/body/merchant_uid", "/id"]
                .iter()
                .find_map(|pointer| call.pointer(pointer)?.as_str())
                .unwrap();
            if !asked.iter().any(|order| order == id) {
                self.breaches.push(format!(
                    "money was asked for with no intent on record: {id}"
                ));
            }
        }
    }
}
