//! What every page is built from.

use maud::{DOCTYPE, Markup, html};

use super::business;
use crate::config::Config;
use crate::domain::ids::new_id;
use crate::domain::language::{Lang, Phrase};

use crate::domain::money::{Currency, Money};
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

/// A buyer's page, under the merchant's name and above their details.
pub(crate) fn sheet(config: &Config, lang: Lang, title: &str, body: &Markup) -> Markup {
    framed(config, lang, title, body, &other_language(lang))
}

/// The same with `corner` in place of the link to the other language.
pub(super) fn framed(
    config: &Config,
    lang: Lang,
    title: &str,
    body: &Markup,
    corner: &Markup,
) -> Markup {
    let body = html! {
        header { strong { (config.business_name.as_deref().unwrap_or_default()) } (corner) }
        main { (body) }
        (business::footer(config, lang))
        (script("page"))
    };
    document(lang, title, "buyer", &body)
}

/// An operator is also told the detail, and a buyer where to find help.
pub(super) fn trouble(
    config: &Config,
    lang: Lang,
    problem: &Problem,
    is_for_operators: bool,
) -> Markup {
    let title = lang.label(problem.heading);
    let field = problem
        .field
        .as_deref()
        .and_then(|path| path.rsplit('.').next());
    let card = html! {
        section.card.outcome {
            div.sign.bad aria-hidden="true" { "!" }
            h1 { (title) }
            @if let Some(field) = field.and_then(|name| name.parse::<Word>().ok()) { p { strong { (lang.label(field)) } } }
            @if let Some(detail) = problem.detail_in(lang).filter(|_| is_for_operators) { p.hint { (detail.replace('`', "")) } }

            button.wide type="button" data-back hidden { (lang.t("돌아가기", "Go back")) }
            @if !is_for_operators { (business::support_button(config, lang)) }
        }
    };
    if is_for_operators {
        document(
            lang,
            &title,
            "buyer",
            &html! { main { (card) } (script("page")) },
        )
    } else {
        framed(config, lang, &title, &card, &html! {})
    }
}

/// It never breaks across lines.
pub(super) fn amount(lang: Lang, money: Money) -> Markup {
    html! { span.amount { (lang.money(money)) } }
}

/// A sentence whose amounts do not part from their currency.
pub(super) fn prose(text: &str) -> String {
    let join = |text: String, currency: &Currency| {
        text.replace(&format!(" {currency}"), &format!("\u{a0}{currency}"))
    };
    Currency::SELLABLE.iter().fold(text.to_owned(), join)
}

pub(super) fn print_button(lang: Lang) -> Markup {
    html! { button.wide type="button" data-print hidden { (lang.t("인쇄하거나 PDF로 저장", "Print, or save as a PDF")) } }
}

/// `page.js` reloads a page that has this.
pub(in crate::http) fn unsettled(lang: Lang, words: &str) -> Markup {
    html! { p.alert.warn role="status" data-reload { (words) " " a href="" { (lang.t("새로 고침", "Refresh")) } } }
}

pub(in crate::http) fn script(name: &str) -> Markup {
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

/// What a list calls an order.
pub(in crate::http) fn order_name(
    lang: Lang,
    order: &order::Model,
    items: &[order_item::Model],
) -> String {
    match order.order_type == order_type::UPGRADE {
        true => format!(
            "{} ({})",
            order.name(items),
            lang.label(Word::UpgradeDifference)
        ),
        false => order.name(items),
    }
}

/// The items, any discount and the total.
pub(in crate::http) fn bill(
    lang: Lang,
    order: &order::Model,
    items: &[order_item::Model],
) -> Markup {
    let money = |minor| amount(lang, Money::new(minor, order.currency));
    let is_trial = items.iter().any(|item| item.product.trial_days.is_some());
    let is_upgrade = order.order_type == order_type::UPGRADE;
    let price = |item: &order_item::Model| {
        if is_upgrade {
            item.amount
        } else {
            // A bundle can cost more than its courses do alone.
            item.product.price.max(item.amount)
        }
    };
    let discount: i64 = items.iter().map(|item| price(item) - item.amount).sum();
    html! {
        dl.bill {
            @for item in items { dt { (item.product.name) @if is_upgrade { " (" (lang.label(Word::UpgradeDifference)) ")" } } dd { (money(price(item))) } }
            @if discount > 0 { dt { @if is_trial { (lang.t("무료 체험", "Free trial")) } @else { (lang.label(Word::Discount)) } } dd { (money(-discount)) } }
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

/// What makes a second submit of one form a repeat of the first.
pub(in crate::http) fn once() -> Markup {
    html! { input type="hidden" name="once" value=(new_id("form")); }
}
