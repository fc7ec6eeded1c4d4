//! Transactions and settlements. Toss pays each one out 3 days later, less 3.3%.

use chrono::{DateTime, NaiveDate, NaiveDateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::payments::{Payment, Status};
use super::{invalid, local, stamp};
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::{World, with};

const PAID_OUT_AFTER: TimeDelta = TimeDelta::days(3);

struct Movement<'a> {
    payment: &'a Payment,
    key: String,
    status: Status,
    /// Negative for a cancel.
    amount: i64,
    at: DateTime<Utc>,
}

/// Oldest first.
fn movements(world: &World) -> Vec<Movement<'_>> {
    let mut all = Vec::new();
    for payment in &world.toss.payments {
        let never_paid = payment.account.as_ref().is_some_and(|account| {
            payment.status != Status::Done && account.refund_status == "NONE"
        });
        let Some(at) = payment.approved_at.filter(|_| !never_paid) else {
            continue;
        };
        all.push(Movement {
            payment,
            key: format!("{}-sale", payment.key),
            status: Status::Done,
            amount: payment.total,
            at,
        });
        for cancel in payment
            .cancels
            .iter()
            .filter(|cancel| cancel.status == "DONE")
        {
            all.push(Movement {
                payment,
                key: cancel.key.clone(),
                status: payment.status,
                amount: -cancel.amount,
                at: cancel.at,
            });
        }
    }
    all.sort_by_key(|movement| movement.at);
    all
}

impl Movement<'_> {
    const fn fee(&self) -> i64 {
        self.amount * 33 / 1_000
    }
}

/// After fees: what has been settled by today, and what has not.
pub(super) fn settled(world: &World) -> (i64, i64) {
    let today = local(world.now()).date();
    movements(world)
        .iter()
        .fold((0, 0), |(settled, coming), movement| {
            let net = movement.amount - movement.fee();
            if local(movement.at).date() + PAID_OUT_AFTER <= today {
                (settled + net, coming)
            } else {
                (settled, coming + net)
            }
        })
}

fn row(movement: &Movement<'_>, own: Value) -> Value {
    let payment = movement.payment;
    let shared = json!({
        "mId": "sandbox",
        "transactionKey": movement.key,
        "paymentKey": payment.key,
        "orderId": payment.order_id,
        "method": payment.method,
        "currency": "KRW",
        "amount": movement.amount,
    });
    with(shared, own)
}

fn range<T: std::str::FromStr>(call: &Call) -> Result<std::ops::RangeInclusive<T>, Reply> {
    call.param("startDate")
        .zip(call.param("endDate"))
        .map(|(start, end)| start..=end)
        .ok_or_else(|| invalid("startDate와 endDate가 잘못되었습니다."))
}

pub(super) fn transactions(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let (window, mut all) = (range::<NaiveDateTime>(call)?, movements(world));
    all.retain(|movement| window.contains(&local(movement.at)));
    let skipped = call
        .query
        .get("startingAfter")
        .and_then(|key| all.iter().position(|movement| movement.key == *key))
        .map_or(0, |at| at + 1);
    let page = all
        .iter()
        .skip(skipped)
        .take(call.param("limit").unwrap_or(100));
    Ok(page
        .map(|movement| {
            row(
                movement,
                json!({ "status": movement.status, "transactionAt": stamp(movement.at) }),
            )
        })
        .collect())
}

pub(super) fn settlements(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let window = range::<NaiveDate>(call)?;
    let size = call.param("size").unwrap_or(100_usize);
    let by_payout = call
        .query
        .get("dateType")
        .is_some_and(|kind| kind == "paidOutDate");
    let listed = movements(world).into_iter().filter_map(|movement| {
        let (sold, fee) = (local(movement.at).date(), movement.fee());
        let own = json!({
            "fee": fee,
            "payOutAmount": movement.amount - fee,
            "soldDate": sold,
            "paidOutDate": sold + PAID_OUT_AFTER,
        });
        window
            .contains(&if by_payout {
                sold + PAID_OUT_AFTER
            } else {
                sold
            })
            .then(|| row(&movement, own))
    });
    Ok(listed
        .skip(
            call.param("page")
                .unwrap_or(1_usize)
                .saturating_sub(1)
                .saturating_mul(size),
        )
        .take(size)
        .collect())
}
