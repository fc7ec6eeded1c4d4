//! KG Inicis's settlement feed: records end in `<br>`, and fields are split by `|`. No official
//! layout is public, so the trailer's count and totals are checked as proof that this one fits.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use super::settlement_line::{Each, fee_of};
use super::{SheetError, values};
use crate::domain::line::{Clearing, Entry, Line};
use crate::domain::messages::SheetProblem;

const MAX_RECORD_BYTES: u64 = 16 * 1024;

pub(super) fn read(path: &Path, each: Each<'_>) -> Result<(), SheetError> {
    let unreadable = |error| SheetError::unreadable(path, error);
    let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
    let (mut count, mut gross, mut net, mut ended) = (0, 0_i64, 0_i64, false);
    for number in 1.. {
        let (mut record, mut rest) = (Vec::new(), file.by_ref().take(MAX_RECORD_BYTES));
        while !record.ends_with(b"<br>")
            && rest.read_until(b'>', &mut record).map_err(unreadable)? > 0
        {}
        if record.is_empty() {
            break;
        }
        // Every field that is read is ASCII, whatever the encoding of the rest.
        let text = String::from_utf8_lossy(&record);
        let fields: Vec<_> = text
            .trim_start_matches('\u{feff}')
            .trim_end_matches("<br>")
            .split('|')
            .map(str::trim)
            .collect();
        let field = |place: usize| fields.get(place - 1).copied().unwrap_or_default();
        let bad = |problem: SheetProblem| SheetError::at(number, problem);
        let in_field = |place| {
            move |problem| {
                bad(SheetProblem::InField {
                    place,
                    problem: Box::new(problem),
                })
            }
        };
        let won = |place| {
            values::amount(
                Some(field(place))
                    .filter(|text| !text.is_empty())
                    .unwrap_or("0"),
            )
            .map_err(in_field(place))
        };
        match field(1) {
            "H" => {}
            "" if fields.len() == 1 => {}
            "B" if !ended && fields.len() >= 21 => {
                let amount = match field(12) {
                    "A" => won(17)?,
                    "C" | "P" => -won(17)?.abs(),
                    other => {
                        return Err(in_field(12)(SheetProblem::NotAnInicisKind {
                            text: other.to_owned(),
                        }));
                    }
                };
                let fee = fee_of(
                    amount,
                    Some(won(18)?.abs() + won(19)?.abs()),
                    Some(won(21)?),
                )
                .map_err(bad)?
                .unwrap_or(0);
                let on = Some(values::date(field(6)).map_err(in_field(6))?);
                let order_id = values::id(field(11)).map_err(in_field(11))?.to_owned();
                (count, gross, net) = (
                    count + 1,
                    gross.saturating_add(won(17)?),
                    net.saturating_add(won(21)?),
                );
                each(Line {
                    order_id,
                    transaction_id: None,
                    entry: Entry::of(amount),
                    clearing: Some(Clearing { fee, on }),
                })?;
            }
            "T" if (won(3)?, won(17)?) == (count, gross)
                && won(21)?.abs_diff(net) <= won(20)?.unsigned_abs() =>
            {
                ended = true
            }
            "T" => return Err(bad(SheetProblem::WrongTrailer { count, gross, net })),
            _ => return Err(bad(SheetProblem::NotAnInicisRecord)),
        }
    }
    if ended {
        Ok(())
    } else {
        Err(SheetError::File(SheetProblem::NoTrailer))
    }
}
