//! Small phrases that messages and pages share.

use serde::{Deserialize, Serialize};

use super::messages;
use crate::domain::access::GrantKind;
use crate::domain::actor::{Actor, OPERATOR_PREFIX};
use crate::domain::language::{Lang, Phrase};
use crate::domain::text_enum::text_enum;

text_enum! {
    pub(crate) enum BuiltInKind {
        Course = "course" => ["강의", "course"],
        LumpSum = "lump_sum" => ["패키지 수강권", "package"],
        LessonPack = "lesson_pack" => ["횟수권", "lesson pack"],
        Bundle = "bundle" => ["묶음 강의", "bundle"],
        Trial = "trial" => ["체험 수업", "trial"],
        Subscription = "subscription" => ["구독", "subscription"],
        FirstBilling = "first_billing" => ["구독 시작", "first charge"],
        Billing = "billing" => ["정기결제", "renewal"],
        Upgrade = "upgrade" => ["요금제 변경", "upgrade"],
        Extension = "extension" => ["기간 연장", "extension"],
    }
}

/// A product's kind or an order's type. A merchant's own is shown as they named it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct KindName(pub String);

impl Phrase for KindName {
    fn say(&self, lang: Lang) -> String {
        let known = self.0.parse::<BuiltInKind>();
        known.map_or_else(|_| self.0.clone(), |kind| kind.say(lang))
    }
}

text_enum! {
    /// A refund's `reason` when no person gave one.
    pub(crate) enum OwnReason {
        ByPolicy = "by the product's refund policy" => ["환불 정책에 따른 환불", "by the product's refund policy"],
        Linked = "with the purchase that it rests on" => ["연결된 주문과 함께 환불", "with the purchase that it rests on"],
        NotHonoured = "the payment could not be honoured" => ["받을 수 없는 결제의 자동 취소", "the payment could not be honoured"],
        BeforeImport = "made before the import" => ["이전 시스템에서 한 환불", "made before the import"],
    }
}

/// A refund's `reason`: a person's words, or an [`OwnReason`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RefundReason(pub String);

impl Phrase for RefundReason {
    fn say(&self, lang: Lang) -> String {
        let own = self.0.parse::<OwnReason>();
        own.map_or_else(|_| self.0.clone(), |reason| reason.say(lang))
    }
}

/// An [`Actor`]'s name, as a row has it.
pub(crate) struct ActorName<'a>(pub &'a str);

impl Phrase for ActorName<'_> {
    fn say(&self, lang: Lang) -> String {
        match self.0 {
            name if name == Actor::System.name() => lang.t("시스템", "system").to_owned(),
            name if name == Actor::Buyer.name() => lang.t("고객", "buyer").to_owned(),
            name if name == Actor::CommandLine.name() => {
                lang.t("서버 명령", "command line").to_owned()
            }
            name => match name.strip_prefix(OPERATOR_PREFIX) {
                Some(operator) => format!("{} {operator}", lang.t("담당자", "operator")),
                None => format!("{} {name}", lang.t("API 키", "API key")),
            },
        }
    }
}

/// One to a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lines<T>(pub Vec<T>);

impl<T: Phrase> Phrase for Lines<T> {
    fn say(&self, lang: Lang) -> String {
        let each: Vec<_> = self.0.iter().map(|item| item.say(lang)).collect();
        each.join("\n")
    }
}

messages! {
    /// How many grants of one kind.
    pub(crate) enum Count {
        One { kind: GrantKind } => ["{kind} 1건", "1 {kind}"],
        Several { kind: GrantKind, count: usize } => ["{kind} {count}건", "{count} {kind}s"],
    }
}

impl Count {
    pub(crate) fn of(kinds: impl Iterator<Item = GrantKind> + Clone) -> Vec<Self> {
        let count = |&kind: &GrantKind| match kinds.clone().filter(|&own| own == kind).count() {
            0 => None,
            1 => Some(Self::One { kind }),
            count => Some(Self::Several { kind, count }),
        };
        GrantKind::ALL.iter().filter_map(count).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_processor_has_a_korean_name() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/processors"));
        for file in folder.unwrap() {
            let name = file.unwrap().file_name().into_string().unwrap();
            let kind = name.trim_end_matches(".rs");
            assert!(
                kind == "mod" || kind.parse::<BuiltInKind>().is_ok(),
                "{kind}"
            );
        }
    }
}
