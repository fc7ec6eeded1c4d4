//! What the readers of every settlement layout share.

use super::SheetError;
use crate::domain::line::Line;
use crate::domain::messages::SheetProblem;

pub(super) type Each<'a> = &'a mut dyn FnMut(Line) -> Result<(), SheetError>;

/// A line's fee, with the sign of its `amount`. Files differ in the signs that they write, so only
/// sizes are compared.
pub(super) fn fee_of(
    amount: i64,
    charged: Option<i64>,
    net: Option<i64>,
) -> Result<Option<i64>, SheetProblem> {
    let implied = net.map(|net| amount.abs() - net.abs());
    match (charged, implied) {
        (Some(charged), Some(implied)) if charged != implied => Err(SheetProblem::WrongNet {
            gross: amount.abs(),
            fees: charged,
            net: amount.abs() - implied,
        }),
        _ => Ok(charged
            .or(implied)
            .map(|fee| if amount < 0 { -fee } else { fee })),
    }
}
