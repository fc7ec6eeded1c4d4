//! What the demo's merchant sells.

use chrono::TimeDelta;
use serde_json::{Value, json};

use crate::domain::calendar::{Timestamp, at_hour, day_of};

/// A bundle comes after its courses. The class with seats starts 60 days after `now`.
pub(super) fn products(now: Timestamp) -> [(&'static str, Value); 9] {
    let in_days = |days| at_hour(day_of(now + TimeDelta::days(days)), 0);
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
            "rust-and-sql",
            json!({ "name": "러스트 + SQL 묶음", "kind": "bundle", "price": 120_000, "includes": ["rust", "sql"] }),
        ),
        (
            "toeic-class",
            json!({
                "name": "토익 4주 특강", "kind": "course", "price": 300_000, "valid_days": 28, "refund_policy": "tuition",
                "starts_at": in_days(60), "capacity": 20, "sale": { "price": 240_000, "until": in_days(50) },
            }),
        ),
        (
            "english-monthly",
            json!({
                "name": "영어 회화 월 구독", "kind": "subscription", "price": 39_000, "subject": "english", "lessons": 8,
                "carry_over": 2, "hold_days": 7,
            }),
        ),
        (
            "english-10",
            json!({ "name": "영어 회화 10회권", "kind": "lesson_pack", "price": 55_000, "subject": "english", "lessons": 10, "valid_days": 90 }),
        ),
        (
            "spanish-monthly",
            json!({
                "name": "스페인어 월 구독", "kind": "subscription", "price": 45_000, "subject": "spanish", "lessons": 8,
                "trial_days": 7, "trial_lessons": 2,
            }),
        ),
        (
            "japanese-6",
            json!({
                "name": "일본어 6개월", "kind": "lump_sum", "price": 199_000, "subject": "japanese", "lessons": 8, "ticket_count": 6,
                "hold_days": 30,
            }),
        ),
        (
            "chinese-trial",
            json!({ "name": "중국어 체험 수업", "kind": "trial", "price": 5_000, "subject": "chinese" }),
        ),
    ]
}
