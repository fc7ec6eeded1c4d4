//! Enums whose values have one spelling, shared by the API, the database and the logs.

/// Text that spells no value of the type it was read as.
#[derive(Debug, thiserror::Error)]
#[error("not a valid {0}")]
pub struct Misspelled(pub(crate) &'static str);

/// With `=> ["한국어", "English"]` after each value's spelling, the enum is also a
/// [`Phrase`](super::language::Phrase), and a value without both does not compile.
macro_rules! text_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $text:tt => [$korean:literal, $english:literal],)+
    }) => {
        $crate::domain::text_enum::text_enum! {
            $(#[$meta])* $vis enum $name { $($(#[$variant_meta])* $variant = $text,)+ }
        }

        impl $crate::domain::language::Phrase for $name {
            fn say(&self, lang: $crate::domain::language::Lang) -> String {
                match self {
                    $(Self::$variant => lang.t($korean, $english),)+
                }
                .to_owned()
            }
        }
    };
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $text:tt,)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $vis enum $name {
            $($(#[$variant_meta])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)+];

            pub(crate) const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::domain::text_enum::Misspelled;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let found = Self::ALL.iter().find(|value| value.as_str() == text);
                found.copied().ok_or($crate::domain::text_enum::Misspelled(stringify!($name)))
            }
        }
    };
}

pub(crate) use text_enum;
