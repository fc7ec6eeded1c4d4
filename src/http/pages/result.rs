//! What has become of an order. Nothing here offers a payment while one may have been made.

use maud::{Markup, html};

use super::{Page, business, contract, layout};
use crate::domain::language::Lang;
use crate::domain::order::OrderStatus;
use crate::domain::report::Deposit;
use crate::flows::App;
use crate::flows::checkout::again;
use crate::http::pages::Word;
use crate::store::entities::{order, order_item};
use crate::store::resources::{NextAction, Order};

/// Our rows say "unpaid", and the gateway may know better.
pub(super) fn is_unanswered(order: &order::Model) -> bool {
    order.unanswered && order.status == OrderStatus::Failed
}

pub(super) async fn page(
    app: &App,
    lang: Lang,
    token: &str,
    order: &order::Model,
    items: &[order_item::Model],
) -> Page {
    let next_action = Order::new(order, items, app.store.now()).next_action;
    if is_unanswered(order)
        || (order.status, next_action) == (OrderStatus::Confirming, NextAction::Wait)
    {
        let ask = format!("/pay/{token}/return");
        return Ok(waiting(app, lang, Some(&ask), order, items));
    }
    let (tone, sign, title, words) = headline(lang, order);
    let is_contract = order.paid_at.is_some() || order.status == OrderStatus::AwaitingDeposit;
    let (facts, document) = match is_contract {
        true => (
            contract::facts(app, lang, order, items).await?,
            contract::document(app, lang, order).await?,
        ),
        false => (html! {}, html! {}),
    };
    let body = html! {
        section.card.outcome {
            div.sign.(tone) aria-hidden="true" { (sign) }
            h1 { (title) }
            @if let Some(words) = words { p { (words) } }
            @if let Some(deposit) = order.deposit.as_ref().filter(|_| next_action == NextAction::Deposit) { (account(lang, order, deposit)) }
            (facts)
            (order_summary(lang, order, items))
            (next_steps(app, lang, token, order, next_action))
        }
        (document)
    };
    Ok(layout::sheet(&app.config, lang, title, &body))
}

fn next_steps(
    app: &App,
    lang: Lang,
    token: &str,
    order: &order::Model,
    next_action: NextAction,
) -> Markup {
    let onward = match next_action {
        NextAction::NewOrder => lang.t("다시 주문하기", "Order again"),
        _ => lang.t("계속하기", "Continue"),
    };
    html! {
        @if next_action == NextAction::ContactSupport {
            (support(app, lang))
        } @else if order.return_url.is_some() {
            (way_back(lang, order, onward, "primary"))
        } @else if again::is_offered(order) {
            form method="post" action={ "/pay/" (token) "/again" } { button.wide.primary { (lang.t("다른 결제 수단으로 다시 시도", "Try another card")) } }
        } @else if next_action == NextAction::NewOrder {
            p { (lang.t("다시 주문하시려면 처음 주문하신 곳을 이용하시거나 고객센터로 문의해 주세요.", "To order again, go back to where you ordered, or contact support.")) }
            (business::support_button(&app.config, lang))
        } @else if order.paid_at.is_none() {
            a.button.wide href="" { (lang.t("주문 상태 확인", "Check the order's status")) }
        }
        @if order.paid_at.is_some() {
            a.button.wide href={ "/portal/" (token) } { (lang.t("결제 관리 (해지·환불)", "Billing: cancel or refund")) }
        }
    }
}

/// Its tone, its sign, its title, and what explains that.
fn headline(
    lang: Lang,
    order: &order::Model,
) -> (&'static str, &'static str, &'static str, Option<String>) {
    let why = order
        .failure
        .as_ref()
        .map(|failure| lang.label(failure.code()));
    let why = why.as_deref();
    let (tone, sign, title, words) = match order.status {
        OrderStatus::Confirming => ("warn", "?", unknown_title(lang), Some(unknown_advice(lang))),
        OrderStatus::AwaitingDeposit => (
            "warn",
            "₩",
            lang.t("아래 계좌로 입금해 주세요", "Pay into this account"),
            None,
        ),
        OrderStatus::Failed => (
            "bad",
            "!",
            lang.t("결제되지 않았습니다", "The payment was not made"),
            why,
        ),
        OrderStatus::Refunding => (
            "warn",
            "↩",
            lang.t("결제를 취소하고 있습니다", "Your money is on its way back"),
            why,
        ),
        OrderStatus::Refunded => (
            "plain",
            "↩",
            lang.t("환불되었습니다", "It has been refunded"),
            why,
        ),
        _ if order.amount == 0 => {
            let nothing = lang.t("결제된 금액은 없습니다.", "Nothing was charged.");
            (
                "good",
                "✓",
                lang.t("신청이 완료되었습니다", "You are all set"),
                Some(nothing),
            )
        }
        _ => (
            "good",
            "✓",
            lang.t("결제가 완료되었습니다", "Payment complete"),
            None,
        ),
    };
    (tone, sign, title, words.map(str::to_owned))
}

/// `result.js` posts to `ask`, or else to the page's own URL.
pub(super) fn waiting(
    app: &App,
    lang: Lang,
    ask: Option<&str>,
    order: &order::Model,
    items: &[order_item::Model],
) -> Markup {
    let title = lang.t("결제를 확인하고 있습니다", "Checking your payment");
    let body = html! {
        section.card.outcome aria-live="polite" {
            div #waiting data-ask=[ask] {
                div.spinner {}
                h1 { (title) }
                p { (lang.t("잠시만 기다려 주세요. 다시 결제하지 않으셔도 됩니다.", "One moment. There is no need to pay again.")) }
            }
            div #unknown hidden {
                div.sign.warn aria-hidden="true" { "?" }
                h1 { (unknown_title(lang)) }
                p { (unknown_advice(lang)) }
                (support(app, lang))
            }
            (order_summary(lang, order, items))
        }
        (layout::script("result"))
    };
    // With no link to the other language, which would drop the redirect's query.
    layout::framed(&app.config, lang, title, &body, &html! {})
}

fn unknown_title(lang: Lang) -> &'static str {
    lang.t(
        "결제 결과를 아직 알 수 없습니다",
        "We do not know the result yet",
    )
}

fn unknown_advice(lang: Lang) -> &'static str {
    lang.t(
        "다시 결제하지 마세요. 금액이 빠져나갔다면 상품을 드리거나 전액 돌려드립니다.",
        "Do not pay again. If money was taken, you will get your purchase or all of it back.",
    )
}

fn support(app: &App, lang: Lang) -> Markup {
    html! {
        a.button.primary.wide href="" { (lang.t("주문 상태 확인", "Check the order's status")) }
        (business::support_button(&app.config, lang))
        p.hint { (lang.t("고객센터에 문의하실 때 주문번호를 알려 주세요.", "If you contact support, give them the order's number.")) }
    }
}

fn account(lang: Lang, order: &order::Model, deposit: &Deposit) -> Markup {
    html! {
        dl.bill.boxed {
            dt { (lang.label(Word::Bank)) } dd { (deposit.bank_name.as_ref().or(deposit.bank.as_ref()).map_or("", String::as_str)) }
            dt { (lang.t("계좌번호", "Account")) } dd { strong.whole { (deposit.account_number) } }
            @if let Some(holder) = &deposit.holder { dt { (lang.label(Word::Holder)) } dd { (holder) } }
            dt { (lang.t("입금 금액", "Amount")) } dd { strong { (layout::amount(lang, order.total())) } }
            @if let Some(due) = order.expires_at { dt { (lang.t("입금 기한", "Pay by")) } dd { (lang.time(due)) } }
        }
        button.wide type="button" data-copy=(deposit.account_number) data-copied=(lang.t("복사했습니다", "Copied")) hidden {
            (lang.t("계좌번호 복사", "Copy the account's number"))
        }
    }
}

pub(super) fn order_summary(
    lang: Lang,
    order: &order::Model,
    items: &[order_item::Model],
) -> Markup {
    html! {
        (layout::bill(lang, order, items))
        p.hint {
            (lang.t("주문번호", "Order")) " " code { (order.id) }
            @if let Some(url) = order.receipt_url.as_ref().filter(|url| url.starts_with("https://")) {
                " · " a href=(url) { (lang.t("매출전표", "Receipt")) }
            }
        }
    }
}

/// To the order's `return_url`, if it has one.
pub(super) fn way_back(lang: Lang, order: &order::Model, label: &str, class: &str) -> Markup {
    let mut url = order
        .return_url
        .as_deref()
        .and_then(|url| url::Url::parse(url).ok());
    if let Some(url) = &mut url {
        url.query_pairs_mut()
            .append_pair("order_id", order.id.as_str());
    }
    html! { @if let Some(url) = url { a.button.wide.(class) href=(url) hreflang=(lang) { (label) } } }
}
