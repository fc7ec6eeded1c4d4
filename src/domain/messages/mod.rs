//! What hanbeon tells people, as data: a kind and its fields, put into words where it is shown.
//!
//! Messages are stored, so a variant or a field is never renamed. Each row also keeps the English
//! that it was written with, and shows that if its message cannot be read or it has none.

mod alert;
mod arithmetic;
mod code;
mod complaint;
mod error_cause;
mod failure;
mod incident;
mod names;
mod sheet;
mod timeline;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::alert::Alert;
pub(crate) use self::arithmetic::{Arithmetic, GoesWith};
pub(crate) use self::code::ErrorCode;
pub(crate) use self::complaint::Complaint;
pub(crate) use self::error_cause::{ErrorCause, Trouble};
pub(crate) use self::failure::Failure;
pub(crate) use self::incident::{Difference, HoldReason, Incident, Resolution};
pub(crate) use self::names::{
    ActorName, BuiltInKind, Count, KindName, Lines, OwnReason, RefundReason,
};
pub(crate) use self::sheet::SheetProblem;
pub(crate) use self::timeline::{Note, NoteKind, Seen, StatusReason, SupportAction};
use super::language::{Lang, Phrase};
use super::text::storable_words;

/// Declares an enum whose every variant has a Korean and an English sentence, in which `{field}`
/// stands for that field's [`Phrase`]. With `fn name() -> Type`, each variant also says `as` what it counts.
macro_rules! messages {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {$(
        $(#[$variant_meta:meta])*
        $variant:ident $({ $($field:ident: $type:ty),+ })? => [$korean:literal, $english:literal],
    )+}) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case")]
        $vis enum $name {
            $($(#[$variant_meta])* $variant $({ $($field: $type),+ })?,)+
        }

        impl $crate::domain::language::Phrase for $name {
            #[allow(unused_variables, clippy::useless_format)]
            fn say(&self, lang: $crate::domain::language::Lang) -> String {
                match self {$(
                    Self::$variant $({ $($field),+ })? => {
                        $($(let $field = $crate::domain::language::Phrase::say($field, lang);)+)?
                        match lang {
                            $crate::domain::language::Lang::Korean => format!($korean),
                            $crate::domain::language::Lang::English => format!($english),
                        }
                    }
                )+}
            }
        }

        #[cfg(test)]
        inventory::submit!($crate::domain::messages::tests::Sentences(&[$([$korean, $english]),+]));
    };
    ($(#[$meta:meta])* $vis:vis enum $name:ident, fn $method:ident() -> $kind:ty {$(
        $(#[$variant_meta:meta])*
        $variant:ident $({ $($field:ident: $type:ty),+ })? as $value:expr => [$korean:literal, $english:literal],
    )+}) => {
        $crate::domain::messages::messages! {
            $(#[$meta])* $vis enum $name {
                $($(#[$variant_meta])* $variant $({ $($field: $type),+ })? => [$korean, $english],)+
            }
        }

        impl $name {
            #[allow(unused_variables)]
            $vis fn $method(&self) -> $kind {
                match self {
                    $(Self::$variant $({ $($field),+ })? => $value,)+
                }
            }
        }
    };
}

use messages;

/// A message as its row keeps it: its English, and its data. People's words in both are made
/// fit to store.
pub(crate) fn stored(message: &(impl Phrase + Serialize)) -> (String, Value) {
    let mut data = serde_json::json!(message);
    make_storable(&mut data);
    (storable_words(&message.in_english()), data)
}

fn make_storable(value: &mut Value) {
    match value {
        Value::String(text) => *text = storable_words(text),
        Value::Array(items) => items.iter_mut().for_each(make_storable),
        Value::Object(fields) => fields.values_mut().for_each(make_storable),
        _ => {}
    }
}

/// What [`stored`] gave, in `lang`.
pub(crate) fn read_back<M: Phrase + DeserializeOwned>(
    english: &str,
    data: Option<&Value>,
    lang: Lang,
) -> String {
    let message = data.and_then(|data| M::deserialize(data).ok());
    message.map_or_else(|| english.to_owned(), |message| message.say(lang))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    pub(super) struct Sentences(pub &'static [[&'static str; 2]]);

    inventory::collect!(Sentences);

    /// A sentence's fields, and its own words.
    fn parts(sentence: &str) -> (BTreeSet<&str>, String) {
        let pieces = || sentence.split(['{', '}']);
        (
            pieces().skip(1).step_by(2).collect(),
            pieces().step_by(2).collect(),
        )
    }

    #[test]
    fn every_sentence_is_translated_and_keeps_its_fields() {
        let all = inventory::iter::<Sentences>.into_iter();
        let all: Vec<_> = all.flat_map(|sentences| sentences.0).collect();
        assert!(all.len() > 100);
        for [korean, english] in all {
            let ((korean_fields, korean_words), (english_fields, english_words)) =
                (parts(korean), parts(english));
            // Staff know no ids, so the Korean may leave one out.
            let mut unshared = korean_fields.symmetric_difference(&english_fields);
            assert!(
                unshared.all(|field| english_fields.contains(field)
                    && (*field == "id" || field.ends_with("_id"))),
                "{english}"
            );
            let has_hangul = |words: &str| words.contains(|c| ('가'..='힣').contains(&c));
            let says_something = english_words.matches(char::is_alphabetic).count() > 2;
            assert!(has_hangul(&korean_words) || !says_something, "{english}");
            assert!(!has_hangul(&english_words), "{english}");
        }
    }

    #[test]
    fn no_korean_sentence_has_an_english_word() {
        // Koreans write these in Latin letters, and the last five are for the server's admin.
        let usual = [
            "PG",
            "KG",
            "ID",
            "MB",
            "CSV",
            "UTF",
            "Excel",
            "snapshots",
            "cash_receipts",
            "encryption_keys",
            "overdue",
            "paid_through",
        ];
        for [korean, _] in inventory::iter::<Sentences>
            .into_iter()
            .flat_map(|sentences| sentences.0)
        {
            let (_, words) = parts(korean);
            let mut latin = words.split(|c: char| !c.is_ascii_alphabetic() && c != '_');
            assert!(
                latin.all(|word| word.len() < 2 || usual.contains(&word)),
                "{korean}"
            );
        }
    }

    #[test]
    fn a_stored_message_holds_no_card_number_and_reads_back_in_either_language() {
        let (english, data) = stored(&Resolution::ByPerson {
            note: "카드 4111-1111-1111-1111\0확인".to_owned(),
        });
        assert_eq!(english, "카드 [card number] 확인");
        assert_eq!(
            read_back::<Resolution>("", Some(&data), Lang::Korean),
            english
        );
    }

    #[test]
    fn a_row_whose_message_is_absent_or_unknown_shows_its_english() {
        let unknown = serde_json::json!({ "of_a_later_version": {} });
        for data in [None, Some(&unknown)] {
            assert_eq!(
                read_back::<Note>("as written", data, Lang::Korean),
                "as written"
            );
        }
    }
}
