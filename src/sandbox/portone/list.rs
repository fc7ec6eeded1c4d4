//! The list of payments, which is what reconciliation reads.

use chrono::{DateTime, TimeDelta, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use super::payments::{self, Payment};
use super::{input, invalid};
use crate::sandbox::World;
use crate::sandbox::calls::{Call, Reply};
use crate::sandbox::control::Tampering;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Query<F> {
    pub page: Page,
    pub filter: F,
}

#[derive(Default, Deserialize)]
pub(super) struct Page {
    number: Option<usize>,
    size: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Filter {
    from: Option<DateTime<Utc>>,
    until: Option<DateTime<Utc>>,
    status: Vec<Value>,
    sort_order: SortOrder,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum SortOrder {
    #[default]
    Asc,
    Desc,
}

impl Page {
    pub(super) fn of(&self, all: &[Value]) -> Result<Value, Reply> {
        let (number, size) = (self.number.unwrap_or(0), self.size.unwrap_or(10));
        if number.saturating_add(1).saturating_mul(size) > 60_000 {
            return Err(invalid("the page is past the first 60,000 items"));
        }
        let items: Vec<_> = all.iter().skip(number * size).take(size).collect();
        Ok(
            json!({ "items": items, "page": { "number": number, "size": size, "totalCount": all.len() } }),
        )
    }
}

/// By the time of their last change of status.
pub(super) fn payments(world: &mut World, call: &Call) -> Result<Value, Reply> {
    let Query::<Filter> { page, filter } = input(call)?;
    let until = filter.until.unwrap_or(world.now());
    let window = filter
        .from
        .or(until.checked_sub_signed(TimeDelta::days(90)))
        .unwrap_or(until)..until;
    let mut listed: Vec<_> = world
        .portone
        .payments
        .values()
        .filter(|payment| {
            payment
                .changed_at()
                .parse::<DateTime<Utc>>()
                .is_ok_and(|at| window.contains(&at))
        })
        .collect();
    listed.sort_by_key(|payment| (&payment.requested_at, &payment.id));
    if filter.sort_order == SortOrder::Desc {
        listed.reverse();
    }
    let wanted = |payment: &Value| {
        filter.status.is_empty()
            || filter
                .status
                .iter()
                .any(|status| payment.get("status") == Some(status))
    };
    page.of(&listed
        .into_iter()
        .map(Payment::json)
        .filter(wanted)
        .collect::<Vec<_>>())
}

pub(super) fn tamper(
    world: &mut World,
    id: &str,
    Tampering { amount }: Tampering,
) -> Result<Value, Reply> {
    let payment = payments::find(world, id)?;
    match amount {
        Some(amount) => payment.total = amount.into(),
        None => drop(world.portone.payments.remove(id)),
    }
    Ok(json!({}))
}
