//! Korean, or English for a browser that asks for it first.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri};

use super::words::{TROUBLES, WORDS};
use crate::domain::calendar::{Timestamp, in_seoul};
use crate::domain::money::Money;
use crate::domain::text_enum::text_enum;

text_enum! {
    pub(crate) enum Lang {
        Korean = "ko",
        English = "en",
    }
}

impl Lang {
    pub(super) fn chosen_in(uri: &Uri) -> Option<Self> {
        uri.query()?
            .split('&')
            .find_map(|pair| pair.strip_prefix("lang=")?.parse().ok())
    }

    pub(in crate::http) fn of(uri: &Uri, headers: &HeaderMap) -> Self {
        let remembered = || super::cookie(headers, "lang")?.parse().ok();
        let accepted = || {
            headers
                .get(ACCEPT_LANGUAGE)?
                .to_str()
                .ok()?
                .split(',')
                .find_map(|tag| tag.trim().get(..2)?.parse().ok())
        };
        Self::chosen_in(uri)
            .or_else(remembered)
            .or_else(accepted)
            .unwrap_or(Self::Korean)
    }

    pub(crate) const fn t<'a>(self, korean: &'a str, english: &'a str) -> &'a str {
        match self {
            Self::Korean => korean,
            Self::English => english,
        }
    }

    fn look_up(self, table: &[[&'static str; 3]], code: &str) -> Option<&'static str> {
        table
            .iter()
            .find(|[known, ..]| *known == code)
            .map(|[_, korean, english]| self.t(korean, english))
    }

    /// A status, a kind, a field or an action. One that has no entry is shown as its code.
    pub(crate) fn word(self, code: &str) -> &str {
        self.look_up(WORDS, code).unwrap_or(code)
    }

    /// An error's or a failure's code, as a sentence.
    pub(crate) fn trouble(self, code: &str) -> &'static str {
        self.look_up(TROUBLES, code)
            .unwrap_or(self.t("요청을 처리하지 못했습니다.", "That could not be done."))
    }

    pub(crate) fn money(self, money: Money) -> String {
        match self {
            Self::Korean => money.in_korean(),
            Self::English => money.to_string(),
        }
    }

    /// Of instalments, so never one.
    pub(crate) fn months(self, count: i32) -> String {
        format!("{count}{}", self.t("개월", " months"))
    }

    /// In Seoul.
    pub(crate) fn time(self, time: Timestamp) -> String {
        in_seoul(time)
            .format(self.t("%Y. %-m. %-d. %H:%M", "%-d %b %Y, %H:%M"))
            .to_string()
    }

    pub(crate) fn day(self, time: Timestamp) -> String {
        in_seoul(time)
            .format(self.t("%Y년 %-m월 %-d일", "%-d %B %Y"))
            .to_string()
    }
}

impl<S: Sync> FromRequestParts<S> for Lang {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(&parts.uri, &parts.headers))
    }
}
