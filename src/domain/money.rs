//! Amounts as integers of minor units, and splits whose parts always add up.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::text_enum::Misspelled;

/// The largest price. Sums of such amounts stay far inside `i64`, and inside the integers that
/// JavaScript holds exactly.
pub(crate) const MAX_AMOUNT: i64 = 1_000_000_000_000;
/// No card is charged less.
pub(crate) const LEAST_CHARGE_WON: i64 = 100;

/// An ISO 4217 currency code.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Currency([u8; 3]);

impl Currency {
    /// The Korean won.
    pub const KRW: Self = Self(*b"KRW");
    const JPY: Self = Self(*b"JPY");
    pub(crate) const USD: Self = Self(*b"USD");

    /// The currencies whose minor unit PortOne documents. A buyer can still pay in another, so
    /// the type holds any code.
    pub(crate) const SELLABLE: [Self; 3] = [Self::KRW, Self::JPY, Self::USD];
}

impl FromStr for Currency {
    type Err = Misspelled;

    fn from_str(code: &str) -> Result<Self, Misspelled> {
        let letters = <[u8; 3]>::try_from(code.as_bytes()).ok();
        letters
            .filter(|letters| letters.iter().all(u8::is_ascii_uppercase))
            .map(Self)
            .ok_or(Misspelled("currency code, such as KRW"))
    }
}

impl TryFrom<String> for Currency {
    type Error = Misspelled;

    fn try_from(code: String) -> Result<Self, Misspelled> {
        code.parse()
    }
}

impl From<Currency> for String {
    fn from(currency: Currency) -> Self {
        currency.to_string()
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// An amount with its currency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Money {
    minor: i64,
    currency: Currency,
}

impl Money {
    /// An amount in minor units: won, yen or cents.
    pub(crate) const fn new(minor: i64, currency: Currency) -> Self {
        Self { minor, currency }
    }

    pub(crate) const fn won(amount: i64) -> Self {
        Self::new(amount, Currency::KRW)
    }

    /// The amount in minor units.
    pub const fn minor(self) -> i64 {
        self.minor
    }

    /// The currency.
    pub const fn currency(self) -> Currency {
        self.currency
    }

    /// As a Korean text writes it: `39,000원`.
    pub(crate) fn in_korean(self) -> String {
        self.to_string().replace(" KRW", "원")
    }

    /// The sum, unless the currencies differ or it is above [`MAX_AMOUNT`].
    pub(crate) fn checked_add(self, other: Self) -> Option<Self> {
        let minor = self.minor.checked_add(other.minor)?;
        (self.currency == other.currency && minor <= MAX_AMOUNT).then_some(Self { minor, ..self })
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.minor.unsigned_abs();
        let (whole, tail) = match self.currency {
            Currency::KRW | Currency::JPY => (size, String::new()),
            Currency::USD => (size / 100, format!(".{:02}", size % 100)),
            _ => (size, " minor units of".to_owned()),
        };
        let digits = whole.to_string();
        let groups: Vec<_> = digits
            .as_bytes()
            .rchunks(3)
            .rev()
            .map(String::from_utf8_lossy)
            .collect();
        let sign = if self.minor < 0 { "-" } else { "" };
        write!(f, "{sign}{}{tail} {}", groups.join(","), self.currency)
    }
}

/// Splits `amount` in proportion to `weights`, by largest remainder. No part exceeds its weight,
/// and the parts add up to `amount`, or to all the weights if those come to less.
pub(crate) fn split(amount: i64, weights: &[i64]) -> Vec<i64> {
    let total = weights.iter().copied().fold(0, i64::saturating_add);
    apportion(amount.min(total).max(0), weights)
}

/// The same for any `amount`, so that a part may exceed its weight. Weights that are all 0 count as equal.
pub(crate) fn apportion(amount: i64, weights: &[i64]) -> Vec<i64> {
    let total: i128 = weights.iter().copied().map(i128::from).sum();
    if total == 0 && !weights.is_empty() {
        return apportion(amount, &vec![1; weights.len()]);
    }
    let amount = i128::from(amount);
    let mut parts: Vec<(usize, i128, i128)> = (weights.iter().enumerate())
        .map(|(at, &weight)| (at, amount * i128::from(weight)))
        .map(|(at, scaled)| (at, scaled / total, scaled % total))
        .collect();
    let mut left = amount - parts.iter().map(|&(_, part, _)| part).sum::<i128>();
    parts.sort_by_key(|&(at, _, remainder)| (-remainder, at));
    for (_, part, _) in &mut parts {
        *part += left.min(1);
        left -= left.min(1);
    }
    parts.sort_unstable();
    // A part is at most the amount, which is an i64.
    parts
        .into_iter()
        .map(|(_, part, _)| i64::try_from(part).unwrap_or(i64::MAX))
        .collect()
}

/// The VAT inside a taxable price: one eleventh, to the nearest minor unit.
pub(crate) const fn vat_within(taxable: i64) -> i64 {
    taxable / 11 + if taxable % 11 > 5 { 1 } else { 0 }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn amounts_print_as_people_write_them() {
        let print = |minor, code: &str| Money::new(minor, code.parse().unwrap()).to_string();
        assert_eq!(print(1_234_000, "KRW"), "1,234,000 KRW");
        assert_eq!(print(-100, "KRW"), "-100 KRW");
        assert_eq!(print(123_405, "USD"), "1,234.05 USD");
        assert_eq!(print(500, "EUR"), "500 minor units of EUR");
    }

    #[test]
    fn sums_refuse_mixed_currencies_and_overflow() {
        let won = |minor| Money::new(minor, Currency::KRW);
        assert_eq!(won(1).checked_add(won(2)), Some(won(3)));
        assert_eq!(won(1).checked_add(Money::new(1, Currency::USD)), None);
        assert_eq!(won(MAX_AMOUNT).checked_add(won(1)), None);
        assert_eq!(won(i64::MAX).checked_add(won(1)), None);
    }

    #[test]
    fn a_split_hands_out_its_remainder() {
        assert_eq!(split(100, &[100, 100, 100]), [34, 33, 33]);
        assert_eq!(split(10, &[0, 30, 70]), [0, 3, 7]);
        assert_eq!(split(0, &[0, 0]), [0, 0]);
    }

    #[test]
    fn any_split_adds_up_and_stays_within_its_weights() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..2_000 {
            let top = [3, 1_000, MAX_AMOUNT][rng.random_range(0..3)];
            let weights: Vec<i64> = (0..rng.random_range(1..8))
                .map(|_| rng.random_range(0..=top))
                .collect();
            let amount = rng.random_range(0..=weights.iter().sum::<i64>());
            let parts = split(amount, &weights);
            assert_eq!(parts.iter().sum::<i64>(), amount, "{weights:?}");
            assert!(
                parts
                    .iter()
                    .zip(&weights)
                    .all(|(part, weight)| (0..=*weight).contains(part))
            );
        }
    }

    #[test]
    fn vat_is_an_eleventh_rounded() {
        assert_eq!(
            [11_000, 100_000, 39_000, 5, 6].map(vat_within),
            [1_000, 9_091, 3_545, 0, 1]
        );
    }
}
