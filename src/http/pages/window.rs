//! The form that opens a gateway's window, and what the window's redirect brings back.

use std::collections::BTreeSet;

use axum::Json;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::form::Form;
use super::layout::script;
use crate::config::Config;
use crate::domain::cash_receipt::CASH;
use crate::domain::contact::{self, BuyerDetail, Contact};
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::Failure;
use crate::domain::payment::GatewayApi;
use crate::domain::secret::Secret;
use crate::flows::cards::{self, OfferedCard};
use crate::flows::checkout::window::Offer;
use crate::flows::{App, Error};
use crate::gateways::capabilities;
use crate::http::fields;
use crate::http::pages::Word;

/// An SDK loads scripts, frames and forms from whichever PG and card issuer it reaches, and
/// neither gateway lists those.
const WITH_AN_SDK: &str = "object-src 'none'; base-uri 'none'; frame-ancestors 'none'";

/// The query of the redirect, from either gateway. None of it is trusted.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Returned {
    /// Only after a failure.
    code: Option<String>,
    message: Option<String>,
    /// From a window that takes the money by itself.
    pub payment_id: Option<String>,
    pub payment_key: Option<String>,
    pub payment_type: Option<String>,
    pub amount: Option<String>,
    billing_key: Option<String>,
    auth_key: Option<String>,
}

impl Returned {
    /// Takes the billing key that `window.js` has posted, and says whether there is one.
    pub(super) fn take_posted_key(&mut self, form: &Form) -> bool {
        let posted = form.get("billingKey").map(str::to_owned);
        posted.map(|key| self.billing_key = Some(key)).is_some()
    }

    pub(super) fn error(&self) -> Option<Failure> {
        Some(fields::window_error(
            self.code.as_ref()?,
            self.message.as_deref(),
        ))
    }

    pub(super) fn card(&self) -> Result<Option<OfferedCard>, Error> {
        let (api, token) = match (&self.billing_key, &self.auth_key) {
            (Some(key), _) => (GatewayApi::PortOne, key),
            (_, Some(key)) => (GatewayApi::TossBilling, key),
            (None, None) => return Ok(None),
        };
        fields::gateway_token("payment_method", token)?;
        Ok(Some(OfferedCard::Token(api, Secret::new(token))))
    }
}

/// The form that `window.js` posts to `action`. The window leads to `back`.
pub(super) struct Opener<'a> {
    pub offers: &'a [Offer<'a>],
    pub action: String,
    pub back: String,
    /// Why the last window paid nothing.
    pub alert: Option<&'a str>,
    pub label: &'a str,
    /// Fields that come last.
    pub more: Markup,
}

impl Opener<'_> {
    pub(super) fn render(&self, config: &Config, lang: Lang) -> Markup {
        if self.offers.is_empty() {
            return html! { p.alert role="alert" { (lang.t(
                "지금은 이용할 수 있는 결제 수단이 없습니다. 잠시 후 다시 시도하시거나 고객센터로 문의해 주세요.",
                "No way to pay is available now. Try again later, or contact support.",
            )) } (super::business::support_button(config, lang)) };
        }
        let sandbox = config.sandbox.as_ref().map(|sandbox| &sandbox.url);
        let sdks: BTreeSet<_> = (self.offers.iter().filter(|_| sandbox.is_none()))
            .filter_map(|offer| capabilities::of(offer.choice.terms.api).sdk_url)
            .collect();
        let asked: BTreeSet<_> = self
            .offers
            .iter()
            .flat_map(|offer| &offer.asked_details)
            .collect();
        let offline = lang.t(
            "결제창을 열지 못했습니다. 페이지를 새로 고치거나 다른 결제 수단을 선택해 주세요.",
            "The window could not be opened. Reload the page, or choose another way to pay.",
        );
        html! {
            form #window method="post" action=(self.action) data-back=(config.public(&self.back)) data-sandbox=[sandbox] data-offline=(offline) {
                fieldset.methods {
                    legend { (lang.label(Word::Method)) }
                    @for (at, offer) in self.offers.iter().enumerate() { (radio(lang, offer, at == 0)) }
                }
                @if !asked.is_empty() {
                    fieldset.details {
                        legend { (lang.t("결제사에 전달할 정보", "Details for the payment company")) }
                        @for (detail, typed) in asked { (input(lang, *detail, typed)) }
                    }
                }
                (self.more)
                p #problem.alert role="alert" hidden[self.alert.is_none()] { (self.alert.unwrap_or_default()) }
                noscript { p.alert { (lang.t("결제창을 열려면 자바스크립트가 필요합니다.", "The payment window needs JavaScript.")) } }
                button.primary.wide disabled { (self.label) }
            }
            @for sdk in sdks { script src=(sdk) {} }
            (script("window"))
        }
    }
}

fn radio(lang: Lang, offer: &Offer<'_>, checked: bool) -> Markup {
    let needs: Vec<_> = offer
        .asked_details
        .iter()
        .map(|(detail, _)| detail.as_str())
        .collect();
    let names: Vec<_> = offer
        .methods
        .iter()
        .map(|method| lang.label(method))
        .collect();
    html! {
        label.several[names.len() > 1] {
            input type="radio" name="offer" value=(offer.id()) data-gateway=(offer.choice.route.gateway) data-needs=(needs.join(" ")) data-cash[offer.methods.iter().any(|method| CASH.contains(method))] checked[checked];
            (names.join(" · "))
        }
    }
}

fn input(lang: Lang, detail: BuyerDetail, typed: &str) -> Markup {
    let (kind, autocomplete) = match detail {
        BuyerDetail::Name => ("text", "name"),
        BuyerDetail::Phone => ("tel", "tel"),
        BuyerDetail::Email => ("email", "email"),
    };
    html! { label { (lang.label(detail)) input type=(kind) name=(detail) value=(typed) autocomplete=(autocomplete) required; } }
}

/// The offer that the form names. If its route has failed since the page was made, the one that
/// has taken its method over.
pub(super) fn chosen<'a>(form: &Form, offers: Vec<Offer<'a>>) -> Option<Offer<'a>> {
    let method = form.get("offer")?.rsplit_once(' ')?.1.parse().ok()?;
    offers
        .into_iter()
        .find(|offer| offer.methods.contains(&method))
}

/// Keeps what the buyer has typed of the details that the chosen `offer` asks for. Gives a sentence
/// for the buyer, at its field, if one of them cannot be used.
pub(super) async fn keep_details(
    app: &App,
    lang: Lang,
    customer_id: &str,
    form: &Form,
    offer: Option<&Offer<'_>>,
) -> Result<Option<Opening<'static>>, Error> {
    let mut typed = Contact::default();
    for &(detail, _) in offer.iter().flat_map(|offer| &offer.asked_details) {
        let text = form.get(detail.as_str()).unwrap_or_default();
        let (field, value) = match detail {
            BuyerDetail::Name => (
                &mut typed.name,
                contact::is_line(text, contact::MAX_NAME_CHARS).then(|| text.to_owned()),
            ),
            BuyerDetail::Phone => (&mut typed.phone, contact::typed_phone(text)),
            BuyerDetail::Email => (&mut typed.email, contact::typed_email(text)),
        };
        if value.is_none() {
            return Ok(Some(ask_again(lang, detail)));
        }
        *field = value;
    }
    if typed != Contact::default() {
        cards::keep_typed_contact(app, customer_id, typed).await?;
    }
    Ok(None)
}

fn ask_again(lang: Lang, detail: BuyerDetail) -> Opening<'static> {
    let sentence = match detail {
        BuyerDetail::Name => lang.t("이름을 입력해 주세요.", "Enter your name."),
        BuyerDetail::Phone => lang.t(
            "전화번호를 010-1234-5678처럼 입력해 주세요.",
            "Enter a phone number such as 010-1234-5678.",
        ),
        BuyerDetail::Email => lang.t(
            "이메일 주소를 name@example.com처럼 입력해 주세요.",
            "Enter an e-mail address such as name@example.com.",
        ),
    };
    Opening::problem(detail.as_str(), sentence)
}

/// What `window.js` is told after posting the form.
pub(super) enum Opening<'a> {
    Window(Offer<'a>),
    /// A field's name, and a sentence to show beside it.
    Problem(&'static str, String),
    /// The page is out of date.
    Reload,
}

impl<'a> Opening<'a> {
    pub(super) fn of(lang: Lang, offer: Option<Offer<'a>>) -> Self {
        match offer {
            None => Self::Reload,
            Some(offer) => match offer.missing_details.first() {
                Some(&detail) => ask_again(lang, detail),
                None => Self::Window(offer),
            },
        }
    }

    pub(super) fn problem(field: &'static str, sentence: &str) -> Self {
        Self::Problem(field, sentence.to_owned())
    }

    pub(super) fn json(self) -> Json<Value> {
        Json(match self {
            Self::Window(offer) => {
                json!({ "gateway": offer.choice.route.gateway, "checkout": offer.checkout })
            }
            Self::Problem(field, sentence) => json!({ "problem": sentence, "field": field }),
            Self::Reload => json!({}),
        })
    }
}

/// Our `sentence`, and then the SDK's own words, unchanged as Naver Pay's review wants them.
pub(super) fn with_reason(lang: Lang, sentence: &str, error: Option<&Failure>) -> String {
    match error
        .map(|error| error.say(lang))
        .filter(|words| !words.is_empty())
    {
        Some(words) => format!("{sentence} ({}: {words})", lang.label(Word::Reason)),
        None => sentence.to_owned(),
    }
}

/// For a page that has an [`Opener`].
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
