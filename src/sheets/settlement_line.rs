//! What the readers of every settlement layout share.

use super::SheetError;
use crate::domain::line::Line;

pub(super) type Each<'a> = &'a mut dyn FnMut(Line) -> Result<(), SheetError>;

/// A line's fee, with the sign of its `amount`. Files differ in the signs that they write, so only
/// sizes are compared.
pub(super) fn fee_of(
    amount: i64,
    charged: Option<i64>,
    net: Option<i64>,
) -> Result<Option<i64>, String> {
    let implied = net.map(|net| amount.abs() - net.abs());
    match (charged, implied) {
        (Some(charged), Some(implied)) if charged != implied => Err(format!(
            "{} less fees of {charged} is not the net of {}",
            amount.abs(),
            amount.abs() - implied
        )),
        _ => Ok(charged
            .or(implied)
            .map(|fee| if amount < 0 { -fee } else { fee })),
    }
}
