//! The instalments that a request offers, that a PG can offer, and that a buyer then picks.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::pgs::Pg;
use crate::sandbox::rules::{MIN_INSTALLMENT_WON, Violation, field, number, text};

const FIXED: &str = "installment.monthOption.fixedMonth";
const LIST: &str = "installment.monthOption.availableMonthList";

/// What a PG does with `installment.monthOption` in each kind of window.
pub(super) struct Installments {
    pub on_pc: MonthOption,
    pub on_phone: MonthOption,
    /// When `card.cardCompany` opens an issuer's own screen.
    pub direct: MonthOption,
    /// The months that it knows, besides 0 for a single payment.
    pub months: RangeInclusive<i64>,
    /// It reads a list as everything up to its longest.
    pub fills_list: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum MonthOption {
    Refused,
    /// The request passes, and the buyer is offered nothing.
    Ignored,
    Fixed,
    FixedRequired,
    List,
    FixedOrList,
}

/// Where a payment request keeps its instalments, and what its PG does with them.
fn locate(pg: &Pg, request: &Value) -> (&'static str, MonthOption) {
    match text(request, "payMethod") {
        Some("EASY_PAY") => {
            let provider = pg.wallet(request);
            let wallet = pg.wallets.iter().find(|(name, _)| *name == provider);
            ("easyPay", wallet.map_or(MonthOption::Refused, |it| it.1))
        }
        Some("CARD") | None if field(request, "card.cardCompany").is_some() => {
            ("card", pg.installments.direct)
        }
        Some("CARD") | None if text(request, "device") == Some("phone") => {
            ("card", pg.installments.on_phone)
        }
        Some("CARD") | None => ("card", pg.installments.on_pc),
        Some(_) => ("card", MonthOption::Ignored),
    }
}

/// Checks what a payment request offers.
pub(super) fn check_offer(pg: &Pg, request: &Value) -> Result<(), Violation> {
    use MonthOption::{Fixed, FixedOrList, FixedRequired, Ignored, List};

    let (section, option) = locate(pg, request);
    let (fixed, list) = (format!("{section}.{FIXED}"), format!("{section}.{LIST}"));
    match (field(request, &fixed), field(request, &list), option) {
        (Some(_), Some(_), _) => Err(Violation::new(&list, "cannot go with `fixedMonth`")),
        (None, _, FixedRequired) => Err(Violation::new(&fixed, "is required with `cardCompany`")),
        (None, None, _) | (_, _, Ignored) => Ok(()),
        (Some(_), None, Fixed | FixedRequired | FixedOrList) => {
            check_fixed_month(pg, request, &fixed, "totalAmount")
        }
        (None, Some(months), List | FixedOrList) => months
            .as_array()
            .filter(|months| !months.is_empty())
            .ok_or_else(|| Violation::new(&list, "must list at least one month"))?
            .iter()
            .try_for_each(|month| known_month(pg, month, &list).map(drop)),
        (Some(_), None, _) => Err(Violation::new(&fixed, "is not supported in this window")),
        (None, Some(_), _) => Err(Violation::new(&list, "is not supported in this window")),
    }
}

/// Checks the month at `path`, which the buyer cannot change, against the amount at `total_path`.
pub(super) fn check_fixed_month(
    pg: &Pg,
    request: &Value,
    path: &str,
    total_path: &str,
) -> Result<(), Violation> {
    let Some(month) = field(request, path) else {
        return Ok(());
    };
    if known_month(pg, month, path)? > 1 && number(request, total_path) < Some(MIN_INSTALLMENT_WON)
    {
        let problem = format!("must be 0 below {MIN_INSTALLMENT_WON} won");
        return Err(Violation::new(path, problem));
    }
    Ok(())
}

fn known_month(pg: &Pg, month: &Value, path: &str) -> Result<i64, Violation> {
    let months = &pg.installments.months;
    month
        .as_i64()
        .filter(|month| *month == 0 || months.contains(month))
        .ok_or_else(|| {
            let problem = format!("takes 0, or {} to {}", months.start(), months.end());
            Violation::new(path, problem)
        })
}

/// The months that the buyer pays in: `choice` if it is on offer, else a fixed month or 0. Without
/// a `device`, whatever the request names is on offer.
pub(super) fn chosen_month(
    pg: &Pg,
    request: &Value,
    choice: Option<i64>,
) -> Result<i64, Violation> {
    let (section, option) = locate(pg, request);
    let shows_none = field(request, "device").is_some()
        && (option == MonthOption::Ignored
            || number(request, "totalAmount") < Some(MIN_INSTALLMENT_WON));
    let offer = |path| field(request, &format!("{section}.{path}")).filter(|_| !shows_none);
    let fixed = offer(FIXED).and_then(Value::as_i64);
    let Some(month) = choice else {
        return Ok(fixed.unwrap_or(0));
    };
    let list = offer(LIST).and_then(Value::as_array).into_iter().flatten();
    let is_offered = match fixed {
        Some(fixed) => month == fixed,
        None if month == 0 => true,
        None => list.filter_map(Value::as_i64).any(|listed| {
            month == listed || pg.installments.fills_list && (2..listed).contains(&month)
        }),
    };
    is_offered
        .then_some(month)
        .ok_or_else(|| Violation::new("installmentMonth", "is not among the months offered"))
}
