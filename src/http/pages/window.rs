//! Opening a gateway's window, and what its redirect brings back.

use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use serde::Deserialize;

use super::Lang;
use super::layout::script;
use crate::config::Config;
use crate::domain::payment::{Api, Provider};
use crate::domain::secret::Secret;
use crate::flows::Error;
use crate::flows::cards::OfferedCard;
use crate::http::fields;

/// An SDK loads scripts, frames and forms from whichever PG and card issuer it reaches, and
/// neither gateway lists those.
const WITH_AN_SDK: &str = "object-src 'none'; base-uri 'none'; frame-ancestors 'none'";

/// The query of the redirect, from either gateway. None of it is trusted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Returned {
    /// Only after a failure.
    pub code: Option<String>,
    pub payment_key: Option<String>,
    pub amount: Option<String>,
    billing_key: Option<String>,
    auth_key: Option<String>,
}

impl Returned {
    pub(super) fn card(&self) -> Result<Option<OfferedCard>, Error> {
        let (api, token) = match (&self.billing_key, &self.auth_key) {
            (Some(key), _) => (Api::PortOne, key),
            (_, Some(key)) => (Api::TossBilling, key),
            (None, None) => return Ok(None),
        };
        fields::gateway_token("payment_method", token)?;
        Ok(Some(OfferedCard::Token(api, Secret::new(token))))
    }
}

/// `fields` must give `checkout` the argument for the gateway's SDK. The window leads to `back`.
pub(super) fn opener(
    config: &Config,
    lang: Lang,
    gateway: Provider,
    back: &str,
    fields: &Markup,
    label: &str,
) -> Markup {
    let sandbox = config.sandbox.as_ref().map(|sandbox| &sandbox.url);
    let sdk = match gateway {
        Provider::Toss => "https://js.tosspayments.com/v2/standard",
        _ => "https://cdn.portone.io/v2/browser-sdk.js",
    };
    html! {
        form #window method="dialog" data-gateway=(gateway) data-back=(config.public(back)) data-sandbox=[sandbox] {
            (fields)
            p #closed.alert role="alert" hidden { (closed(lang)) }
            noscript { p.alert { (lang.t("결제창을 열려면 자바스크립트가 필요합니다.", "The payment window needs JavaScript.")) } }
            button.primary.wide disabled { (label) }
        }
        @if sandbox.is_none() { script src=(sdk) {} }
        (script("window"))
    }
}

pub(super) fn closed(lang: Lang) -> &'static str {
    lang.t(
        "결제창이 닫혔거나 승인되지 않았습니다. 다시 시도해 주세요.",
        "The window was closed, or the card was declined. You can try again.",
    )
}

/// For a page that has an [`opener`].
pub(super) fn respond(config: &Config, page: Markup) -> Response {
    (
        config
            .sandbox
            .is_none()
            .then_some([(CONTENT_SECURITY_POLICY, WITH_AN_SDK)]),
        page,
    )
        .into_response()
}
