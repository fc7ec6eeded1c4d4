//! What buyers read, in Korean, before and after they pay. Every figure was worked out by hand.

mod portal;
mod terms;

use crate::support::*;

/// Fails unless the page's text has each of `parts`, in this order.
#[track_caller]
fn assert_reads(page: &str, parts: &[&str]) {
    let pieces = page
        .split('<')
        .filter_map(|piece| Some(piece.split_once('>')?.1));
    let words = pieces
        .collect::<Vec<_>>()
        .join(" ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let mut rest = words.as_str();
    for part in parts {
        let found = rest.split_once(part);
        rest = found
            .unwrap_or_else(|| panic!("no {part} in its place in: {words}"))
            .1;
    }
}

fn with_children(shop: &Shop) {
    for (id, name) in [("first", "서준"), ("second", "하린")] {
        shop.api
            .put(&format!("/v1/customers/{id}"), json!({ "name": name }))
            .ok();
    }
}
