//! What the demo's merchant sells.

use serde_json::{Value, json};

pub(super) fn products() -> [(&'static str, Value); 5] {
    [
        (
            "rust",
            json!({ "name": "러스트 입문", "kind": "course", "price": 100_000 }),
        ),
        (
            "sql",
            json!({ "name": "SQL 기초", "kind": "course", "price": 50_000 }),
        ),
        (
            "english-monthly",
            json!({ "name": "영어 회화 월 구독", "kind": "subscription", "price": 39_000, "subject": "english", "lessons": 8 }),
        ),
        (
            "japanese-6",
            json!({ "name": "일본어 6개월", "kind": "lump_sum", "price": 199_000, "subject": "japanese", "lessons": 8, "ticket_count": 6 }),
        ),
        (
            "chinese-trial",
            json!({ "name": "중국어 체험 수업", "kind": "trial", "price": 5_000, "subject": "chinese" }),
        ),
    ]
}
