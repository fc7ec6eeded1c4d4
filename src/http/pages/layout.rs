//! What every page is built from.

use maud::{DOCTYPE, Markup, html};

use crate::config::Config;
use crate::domain::bank::Bank;
use crate::domain::ids::new_id;
use crate::domain::language::{Lang, Phrase};
use crate::domain::money::Money;
use crate::domain::payment::Method;
use crate::domain::product::order_type;
use crate::http::pages::Word;
use crate::http::problem::Problem;
use crate::store::entities::{order, order_item, payment_method};

pub(in crate::http) fn document(lang: Lang, title: &str, class: &str, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang=(lang) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="robots" content="noindex";
                title { (title) }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href="/assets/hanbeon.css";
            }
            body class=(class) { (body) }
        }
    }
}

pub(in crate::http) fn other_language(lang: Lang) -> Markup {
    html! { a href={ "?lang=" (lang.t("en", "ko")) } { (lang.t("English", "한국어")) } }
}

/// A buyer's page, under the merchant's name.
pub(crate) fn sheet(config: &Config, lang: Lang, title: &str, body: &Markup) -> Markup {
    let body = html! {
        header {
            strong { (config.business_name.as_deref().unwrap_or_default()) }
            (other_language(lang))
        }
        main { (body) }
        footer {
            @if let Some(url) = &config.pages.support_url {
                a href=(url) { (lang.t("고객센터", "Support")) }
            }
            @if !config.is_live() {
                span.badge.warn { (lang.t("테스트 모드", "Test mode")) }
            }
        }
    };
    document(lang, title, "buyer", &body)
}

pub(super) fn trouble(lang: Lang, problem: &Problem, with_detail: bool) -> Markup {
    let title = lang.label(problem.heading);
    let field = problem
        .field
        .as_deref()
        .and_then(|path| path.rsplit('.').next());
    let body = html! {
        main {
            section.card.outcome {
                div.sign.bad { "!" }
                h1 { (title) }
                @if let Some(field) = field.and_then(|name| name.parse::<Word>().ok()) { p { strong { (lang.label(field)) } } }
                @if let Some(detail) = problem.detail_in(lang).filter(|_| with_detail) { p.hint { (detail.replace('`', "")) } }
                button.wide type="button" data-back hidden { (lang.t("돌아가기", "Go back")) }
            }
        }
        (script("submit"))
    };
    document(lang, &title, "buyer", &body)
}

pub(super) fn script(name: &str) -> Markup {
    html! { script type="module" src={ "/assets/" (name) ".js" } {} }
}

pub(crate) fn badge(lang: Lang, status: impl Phrase + ToString) -> Markup {
    let tone = match status.to_string().as_str() {
        "paid" | "active" | "succeeded" | "granted" | "closed" | "sent" | "complete"
        | "resolved" => "good",
        "failed" | "past_due" | "rejected" | "open" | "incomplete" | "unresolved" | "unsent" => {
            "bad"
        }
        "confirming" | "awaiting_deposit" | "refunding" | "held" | "half_open" | "frozen"
        | "due" | "sending" => "warn",
        _ => "plain",
    };
    html! { span.badge.(tone) { (lang.label(status)) } }
}

/// The items, any discount and the total.
pub(in crate::http) fn bill(
    lang: Lang,
    order: &order::Model,
    items: &[order_item::Model],
) -> Markup {
    let money = |minor| lang.money(Money::new(minor, order.currency));
    let is_upgrade = order.order_type == order_type::UPGRADE;
    let price = |item: &order_item::Model| {
        if is_upgrade {
            item.amount
        } else {
            // A bundle can cost more than its courses do alone.
            item.product.price.max(item.amount)
        }
    };
    let start =
        |item: &order_item::Model| item.product.starts_at.filter(|&at| order.created_at < at);
    let discount: i64 = items.iter().map(|item| price(item) - item.amount).sum();
    html! {
        dl.bill {
            @for item in items { dt { (item.product.name) @if is_upgrade { " (" (lang.label(Word::UpgradeDifference)) ")" } @if let Some(start) = start(item) { br; (lang.t("시작일: ", "Starts: ")) (lang.day(start)) } } dd { (money(price(item))) } }
            @if discount > 0 { dt { (lang.label(Word::Discount)) } dd { (money(-discount)) } }
            dt.total { (lang.t("합계", "Total")) } dd.total { (money(order.amount)) }
            @if let Some(months) = order.installment_months { dt { (lang.label(Word::Installments)) } dd { (lang.months(months)) } }
            @if order.refunded_amount > 0 { dt { (lang.label(Word::Refunds)) } dd { (money(-order.refunded_amount)) } }
        }
    }
}

pub(in crate::http) fn card_name(lang: Lang, card: &payment_method::Model) -> String {
    let number = card.masked_number.as_deref().unwrap_or_default();
    let brand = card
        .brand
        .as_deref()
        .filter(|_| card.method == Method::Card);
    format!("{} {number}", brand.unwrap_or(&lang.label(card.method)))
}

/// What [`super::form::Form::bank_account`] reads.
pub(in crate::http) fn bank_account_fields(lang: Lang, required: bool) -> Markup {
    html! {
        label { (lang.label(Word::Bank))
            select name="bank" required[required] {
                option {}
                @for bank in Bank::all() { option value=(bank.code()) { (bank.name()) } }
            }
        }
        label { (lang.label(Word::Number)) input name="number" inputmode="numeric" autocomplete="off" required[required]; }
        label { (lang.label(Word::Holder)) input name="holder" required[required]; }
    }
}

/// What makes a second submit of one form a repeat of the first.
pub(in crate::http) fn once() -> Markup {
    html! { input type="hidden" name="once" value=(new_id("form")); }
}
