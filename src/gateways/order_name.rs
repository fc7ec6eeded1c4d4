//! Fits an order's name to what a PG takes.

use super::Sale;
use crate::domain::order::and_more;

/// For a name of which nothing is left.
const FALLBACK: &str = "상품";

#[derive(Clone, Copy)]
pub(super) struct NameRule {
    pub limit: Limit,
    /// Each of these becomes a space.
    pub banned: &'static str,
    /// False where the PG adds "and N more" by itself.
    pub counts_items: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Limit {
    Chars(usize),
    Utf8Bytes(usize),
    /// What that encoding lacks is left out.
    EucKrBytes(usize),
}

impl NameRule {
    /// What every PG takes.
    pub(super) const STRICTEST: Self = Self {
        limit: Limit::Utf8Bytes(40),
        banned: "%&|$-+=[],\\",
        counts_items: true,
    };

    pub(super) const fn within(limit: Limit) -> Self {
        Self {
            limit,
            banned: "",
            counts_items: true,
        }
    }

    pub(super) fn name_of(self, sale: &Sale<'_>) -> String {
        let first = sale.items.first().map_or("", |&(_, name)| name);
        self.fit(
            first,
            if self.counts_items {
                sale.items.len()
            } else {
                1
            },
        )
    }

    /// `name`, followed by a count if there are more `items`, which is never cut off.
    pub(super) fn fit(self, name: &str, items: usize) -> String {
        let unusable =
            |c: char| self.banned.contains(c) || c.is_whitespace() || self.size(c).is_none();
        let words: Vec<_> = name
            .split(unusable)
            .filter(|word| !word.is_empty())
            .collect();
        let more = and_more(items);
        let (Limit::Chars(most) | Limit::Utf8Bytes(most) | Limit::EucKrBytes(most)) = self.limit;
        let mut used: usize = more.chars().filter_map(|c| self.size(c)).sum();
        let fits = |&c: &char| {
            used += self.size(c).unwrap_or_default();
            used <= most
        };
        let kept: String = words.join(" ").chars().take_while(fits).collect();
        let kept = if kept.is_empty() {
            FALLBACK
        } else {
            kept.trim_end()
        };
        format!("{kept}{more}")
    }

    fn size(self, c: char) -> Option<usize> {
        match self.limit {
            Limit::Chars(_) => Some(1),
            Limit::Utf8Bytes(_) => Some(c.len_utf8()),
            Limit::EucKrBytes(_) => {
                let text = c.to_string();
                let (bytes, _, unmappable) = encoding_rs::EUC_KR.encode(&text);
                (!unmappable).then_some(bytes.len())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_is_cut_between_characters_and_keeps_its_count() {
        let long = "가".repeat(200);
        // " 외 2건" is 9 bytes of UTF-8, 7 of EUC-KR, and 5 characters.
        for (limit, kept) in [
            (Limit::Utf8Bytes(40), 10),
            (Limit::EucKrBytes(50), 21),
            (Limit::Chars(100), 95),
        ] {
            assert_eq!(
                NameRule::within(limit).fit(&long, 3),
                format!("{} 외 2건", "가".repeat(kept))
            );
        }
    }

    #[test]
    fn what_a_pg_refuses_is_left_out_and_something_is_always_left() {
        assert_eq!(
            NameRule::STRICTEST.fit("[왕초보] A-1 + 교재 50%", 1),
            "왕초보 A 1 교재 50"
        );
        assert_eq!(NameRule::STRICTEST.fit("+++", 1), "상품");
        assert_eq!(
            NameRule::within(Limit::EucKrBytes(50)).fit("영어 🎧 듣기", 1),
            "영어 듣기"
        );
    }
}
