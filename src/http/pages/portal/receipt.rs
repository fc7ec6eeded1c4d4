//! One of the customer's orders, and each item's refund by its policy.

use axum::extract::Path;
use axum::response::Redirect;
use maud::html;

use super::visitor::Customer;
use crate::domain::actor::Actor;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{ErrorCode, Failure};
use crate::domain::money::{MAX_AMOUNT, Money};
use crate::domain::payment::Method;
use crate::domain::policy::RefundPolicy;
use crate::flows::refunds::request::{self, Mode, NewRefund};
use crate::flows::{App, Error};
use crate::http::State;
use crate::http::pages::form::Form;
use crate::http::pages::portal::OrderStatus;
use crate::http::pages::{Page, Word, layout, result};
use crate::store::entities::order;
use crate::store::queries;

async fn own_order(app: &App, Customer(customer_id): Customer, id: &str) -> Page<order::Model> {
    let missing = || Error::NotFound("order");
    let order = app.order(&id.parse().map_err(|_| missing())?).await?;
    Ok(Some(order)
        .filter(|order| order.customer_id == customer_id)
        .ok_or_else(missing)?)
}

pub(super) async fn show(
    app: State,
    lang: Lang,
    customer: Customer,
    Path(id): Path<String>,
) -> Page {
    let order = own_order(&app, customer, &id).await?;
    let ((payment, quotes), refunds) = (
        request::quote(&app, &order.id).await?,
        queries::refunds(app.store.reader(), &order.id).await?,
    );
    let items: Vec<_> = quotes.iter().map(|quoted| quoted.item.clone()).collect();
    let needs_account = payment
        .as_ref()
        .is_some_and(|payment| payment.method == Method::VirtualAccount);
    let title = lang.t("영수증", "Receipt");
    let body = html! {
        section.card {
            h1 { (title) " " (layout::badge(lang, order.status)) }
            @if let Some(payment) = &payment { p.hint { (lang.time(payment.paid_at)) " · " (lang.label(payment.method)) } }
            (result::order_summary(lang, &order, &items))
        }
        section.card {
            h2 { (lang.label(Word::Refunds)) }
            @for refund in &refunds {
                div.row {
                    span { (lang.money(refund.total())) small { (lang.day(refund.created_at)) } }
                    @if refund.is_pending() { (layout::badge(lang, OrderStatus::Refunding)) } @else { (layout::badge(lang, refund.status)) }
                }
            }
            @for quoted in &quotes {
                h3 { (quoted.item.product.name) }
                @match &quoted.quote {
                    Ok(quote) if quote.amount > 0 => {
                        dl.bill { dt { (lang.t("지금 환불하면", "If you refund now")) } dd { strong { (lang.money(Money::new(quote.amount, order.currency))) } } }
                        p.hint { (rule(lang, quoted.item.product.refund_policy)) br; (quote.arithmetic.say(lang)) }
                        @for also in quoted.consequences(&order) { p.hint { (lang.label(also)) } }
                        details {
                            summary.button.wide { (lang.t("환불 요청", "Ask for a refund")) }
                            form method="post" {
                                (layout::once())
                                input type="hidden" name="product_id" value=(quoted.item.product.id);
                                input type="hidden" name="amount" value=(quote.amount);
                                p.hint { (lang.t("환불하면 이 상품을 더 이용할 수 없습니다.", "Your access to it ends with the refund.")) }
                                @if needs_account || quoted.links_a_deposit() { (layout::bank_account_fields(lang, true)) }
                                button.wide.danger { (lang.t("환불하기", "Yes, refund it")) }
                            }
                        }
                    }
                    refused => p.hint { (lang.label(refused.as_ref().err().map_or(ErrorCode::NothingToRefund, Failure::code))) },
                }
            }
        }
        a.button.wide.quiet href="/portal" { (lang.t("돌아가기", "Go back")) }
    };
    Ok(layout::sheet(&app.config, lang, title, &body))
}

const fn rule(lang: Lang, policy: RefundPolicy) -> &'static str {
    match policy {
        RefundPolicy::Course => lang.t("결제일(시작일이 더 늦으면 시작일)부터 7일 안에 진도가 10% 미만이면 전액 환불됩니다.", "Everything goes back within 7 days, while less than 10% is used."),
        RefundPolicy::Lessons => lang.t("결제일(시작일이 더 늦으면 시작일)부터 7일 이내이고 수업을 듣지 않았다면 전액, 그 밖에는 남은 수업만큼 환불됩니다.", "Everything goes back within 7 days if no lesson is used, and otherwise the lessons that are left."),
        RefundPolicy::Tuition => lang.t("교습비 반환 기준을 따릅니다. 이번 달은 시작 전이면 전액, 기간과 수업이 3분의 1 지나기 전이면 3분의 2, 절반 지나기 전이면 절반이 환불되며, 남은 달은 전액 환불됩니다.", "By the statutory table: part of this month goes back, and later months in full."),
        RefundPolicy::Remote => lang.t("수강하지 않은 만큼 환불됩니다.", "What you have not used goes back."),
        RefundPolicy::None => lang.t("환불은 고객센터로 문의해 주세요.", "Ask support about a refund."),
    }
}

pub(super) async fn refund(
    app: State,
    customer: Customer,
    Path(id): Path<String>,
    form: Form,
) -> Page<Redirect> {
    let order = own_order(&app, customer, &id).await?;
    let refund = NewRefund {
        mode: Mode::Policy {
            expected_amount: Some(form.number("amount", 1..=MAX_AMOUNT)?),
        },
        product_id: Some(form.text("product_id")?.to_owned()),
        reason: None,
        account: form.bank_account()?,
    };
    request::open(
        &app,
        &Actor::Buyer,
        &form.idempotency(&id)?,
        &order.id,
        refund,
    )
    .await?;
    Ok(Redirect::to(&format!("/portal/orders/{id}")))
}
