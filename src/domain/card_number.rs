//! Finds a card number that somebody has typed where it does not belong.

use std::ops::Range;

const MAX_DIGITS: usize = 19;

/// Where the first one is: digits that are whole or in groups, of an issuer's form, and that pass
/// Luhn's check. Digits inside a longer word are an id.
pub(crate) fn find(text: &str) -> Option<Range<usize>> {
    let mut words = Vec::new();
    let mut start = 0;
    for word in text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        if !word.is_empty() && word.iter().all(u8::is_ascii_digit) {
            words.push((start, word));
        }
        start += word.len() + 1;
    }
    (0..words.len()).find_map(|first| starting_with(text, words.get(first..)?))
}

fn starting_with(text: &str, words: &[(usize, &[u8])]) -> Option<Range<usize>> {
    let &(start, _) = words.first()?;
    let (mut digits, mut end) = (Vec::new(), start);
    for &(at, word) in words {
        let joins = (3..=6).contains(&word.len()) && text.get(end..at).is_some_and(is_separator);
        if (at > start && !joins) || digits.len() + word.len() > MAX_DIGITS {
            return None;
        }
        digits.extend(word.iter().map(|digit| digit - b'0'));
        end = at + word.len();
        if is_card(&digits) {
            return Some(start..end);
        }
    }
    None
}

fn is_separator(gap: &str) -> bool {
    gap.chars().count() <= 3
        && gap
            .chars()
            .all(|c| c.is_whitespace() || "-‐‑–—./".contains(c))
}

fn is_card(digits: &[u8]) -> bool {
    // A 9 starts a card that is for use in Korea alone. A year starts none.
    let issued = matches!(
        (digits.len(), digits),
        (14, [3, 0 | 6 | 8, ..])
            | (15, [3, 4 | 7, ..])
            | (16, [2, 2..=7, ..] | [3..=6 | 9, ..])
            | (19, [4 | 6, ..])
    );
    let weighted = digits
        .iter()
        .rev()
        .zip([1, 2].into_iter().cycle())
        .map(|(&digit, weight)| u32::from(digit) * weight);
    issued
        && weighted
            .map(|product| product / 10 + product % 10)
            .sum::<u32>()
            % 10
            == 0
}

pub(crate) fn mask(mut text: &str) -> String {
    let mut masked = String::new();
    while let Some(found) = find(text) {
        masked.extend([text.split_at(found.start).0, "[card number]"]);
        text = text.split_at(found.end).1;
    }
    masked + text
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn a_number_is_found_however_it_is_grouped() {
        for number in [
            "4111111111111111",
            "4111-1111-1111-1111",
            "5555 5555 5555 4444",
            "3782 822463 10005",
            "4111\u{a0}1111–1111  1111",
            "4111/1111/1111/1111",
        ] {
            assert_eq!(
                mask(&format!("12 카드{number} 1227, {number}")),
                "12 카드[card number] 1227, [card number]"
            );
        }
    }

    #[test]
    fn other_numbers_are_left_alone() {
        for text in [
            "4111111111111112",
            "2026122612345677",
            "010-0000-0000",
            "1798273986000",
            "tx4111111111111111",
        ] {
            assert_eq!(mask(text), text);
        }
    }
}
