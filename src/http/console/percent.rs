//! Rates, which are kept in hundredths of a percent, as people write them.

pub(super) fn write(bp: i64) -> String {
    let exact = format!("{}.{:02}", bp / 100, bp % 100);
    format!("{}%", exact.trim_end_matches('0').trim_end_matches('.'))
}

/// From 0 to 100, with up to two decimals, and with or without its sign.
pub(super) fn read(text: &str) -> Option<i64> {
    let number = text.trim_end_matches('%').trim();
    let (whole, decimals) = number.split_once('.').unwrap_or((number, ""));
    let bp: u16 = format!("{whole}{decimals:0<2}").parse().ok()?;
    (!whole.is_empty() && decimals.len() <= 2 && bp <= 10_000).then_some(bp.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rate_reads_back_and_nothing_else_reads() {
        assert_eq!(
            [3_000, 330, 5, 0].map(write),
            ["30%", "3.3%", "0.05%", "0%"]
        );
        assert!((0..=10_000).all(|bp| read(&write(bp)) == Some(bp)));
        assert_eq!(["3000", "3.333", "-1", "%", "3,3"].map(read), [None; 5]);
    }
}
