//! One of the customer's orders: its contract, its refunds, and each item's refund by its policy.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect, Response};
use chrono::TimeDelta;
use maud::{Markup, html};

use super::cash_receipt;
use super::visitor::Visitor;
use crate::domain::actor::Actor;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{Arithmetic, Complaint, ErrorCode, Failure};
use crate::domain::money::{MAX_AMOUNT, Money};
use crate::domain::payment::Method;
use crate::domain::refund::RefundStatus;
use crate::flows::cash_receipts::requests;
use crate::flows::refunds::request::{self, Mode, NewRefund};
use crate::flows::refunds::stalled;
use crate::flows::{App, Error};
use crate::http::State;
use crate::http::pages::form::Form;
use crate::http::pages::inputs::{self, Inputs, Mistake};
use crate::http::pages::{Page, Word, business, contract, layout, result};
use crate::steps::quotes::ItemQuote;
use crate::store::entities::{order, payment, refund};
use crate::store::queries;

/// A card's refund is usually made by then, so until then the page waits for it.
const REFUND_IS_NEW_FOR: TimeDelta = TimeDelta::minutes(1);

/// Whether the bank or the gateway has said no, or has no account to pay into.
fn is_refused(refund: &refund::Model) -> bool {
    let refusals = [
        ErrorCode::CancelRefused,
        ErrorCode::CancelFailed,
        ErrorCode::RefundAccountNeeded,
    ];
    refund.is_pending()
        && (refund.failure.as_ref()).is_some_and(|why| refusals.contains(&why.code()))
}

pub(super) fn refund_status(lang: Lang, refund: &refund::Model) -> &'static str {
    match refund.status {
        RefundStatus::Succeeded => lang.t("환불 완료", "Refunded"),
        RefundStatus::Failed => lang.t("환불 취소됨", "Refund called off"),
        _ if refund.failure == Some(Failure::AccountNeeded) => {
            lang.t("환불 계좌 필요", "Needs your account")
        }
        _ if is_refused(refund) => lang.t("환불 거절됨", "Refund refused"),
        _ if refund.is_stalled() => lang.t("담당자 확인 중", "With our staff"),
        RefundStatus::Pending => lang.t("환불 진행 중", "Refund under way"),
    }
}

fn takes_an_account(refund: &refund::Model, payments: &[payment::Model]) -> bool {
    let is_its_deposit = |payment: &payment::Model| {
        payment.id == refund.payment_id && payment.method == Method::VirtualAccount
    };
    is_refused(refund) && payments.iter().any(is_its_deposit)
}

pub(super) async fn show(app: State, lang: Lang, visitor: Visitor, Path(id): Path<String>) -> Page {
    page(&app, lang, &visitor, &visitor.order(&app, &id).await?, None).await
}

async fn page(
    app: &App,
    lang: Lang,
    visitor: &Visitor,
    order: &order::Model,
    mistake: Option<&Mistake<'_>>,
) -> Page {
    let db = app.store.reader();
    let (payment, quotes) = request::quote(app, &order.id).await?;
    let (payments, refunds) = (
        queries::payments(db, &order.id).await?,
        queries::refunds(db, &order.id).await?,
    );
    let items: Vec<_> = quotes.iter().map(|quoted| quoted.item.clone()).collect();
    let inputs_of = |name, value| Inputs {
        lang,
        mistake: mistake.filter(|mistake| mistake.sent(name, value)),
    };
    let facts = contract::facts(app, lang, order, &items).await?;
    let document = match order.paid_at {
        Some(_) => contract::document(app, lang, order).await?,
        None => html! {},
    };
    let asking = Inputs {
        lang,
        mistake: mistake.filter(|mistake| mistake.has("purpose")),
    };
    let cash_receipt = cash_receipt::section(app, visitor, payment.as_ref(), asking).await?;
    let is_deposit = payment
        .as_ref()
        .is_some_and(|payment| payment.method == Method::VirtualAccount);
    let title = lang.t("영수증", "Receipt");
    let body = html! {
        section.card {
            h1 { (title) " " (layout::badge(lang, order.status)) }
            @if let Some(why) = &order.failure { p.alert.warn { (lang.label(why.code())) } }
            (facts)
            @if let Some(payment) = &payment { dl.terms { dt { (lang.label(Word::Method)) } dd { (lang.label(payment.method)) } } }
            (result::order_summary(lang, order, &items))
        }
        @if !refunds.is_empty() || payment.is_some() { section.card {
            h2 { (lang.label(Word::Refunds)) }
            @for refund in refunds.iter().rev() {
                @let account = takes_an_account(refund, &payments).then(|| inputs_of("refund_id", &refund.id));
                (refund_row(app, lang, refund, account.filter(|_| visitor.is_customer())))
            }
            @for quoted in quotes.iter().filter(|_| payment.is_some() && !refunds.iter().any(refund::Model::is_pending)) {
                @let needs_account = is_deposit || quoted.links_a_deposit();
                (offer(app, order, quoted, inputs_of("product_id", &quoted.item.product.id), needs_account, visitor))
            }
        } }
        (cash_receipt)
        (document)
        (super::back(lang))
    };
    Ok(layout::sheet(&app.config, lang, title, &body))
}

/// With `account`, it asks for a bank account.
fn refund_row(
    app: &App,
    lang: Lang,
    refund: &refund::Model,
    account: Option<Inputs<'_>>,
) -> Markup {
    let is_new =
        app.store.now() < refund.created_at + REFUND_IS_NEW_FOR || refund.sent_at.is_none();
    html! {
        div.row {
            span { (layout::amount(lang, refund.total())) small { (lang.day(refund.finished_at.unwrap_or(refund.created_at))) } }
            span.end { (refund_status(lang, refund)) }
        }
        @if let Some(inputs) = account {
            p.alert { @if refund.failure == Some(Failure::AccountNeeded) {
                (lang.t("돌려받으실 계좌를 입력해 주세요.", "Enter the account that it should go to."))
            } @else {
                (lang.t("은행이나 결제사가 환불을 거절했습니다. 계좌번호와 예금주를 확인해 다시 입력해 주세요.", "The bank or the payment company refused this refund. Check your account and its holder, and enter them again."))
            } }
            form method="post" action={ "/portal/orders/" (refund.order_id) "/account" } {
                input type="hidden" name="refund_id" value=(refund.id);
                (inputs.bank_account(true))
                button.wide.primary { (lang.t("이 계좌로 환불받기", "Refund to this account")) }
            }
        } @else if refund.is_stalled() {
            p.alert.warn { @if is_refused(refund) {
                (lang.t("은행이나 결제사에서 환불이 처리되지 않았습니다. 담당자가 확인해 돌려드립니다.", "The bank or the payment company did not make this refund. Our staff have been told, and will pay it back."))
            } @else {
                (lang.t("담당자가 확인한 뒤 직접 돌려드립니다.", "Our staff have been told, and will pay it back themselves."))
            } }
            (business::support_button(&app.config, lang))
        } @else if refund.is_pending() && is_new {
            (layout::unsettled(lang, lang.t("환불을 요청했습니다.", "Your refund has been asked for.")))
        }
    }
}

fn offer(
    app: &App,
    order: &order::Model,
    quoted: &ItemQuote,
    inputs: Inputs<'_>,
    needs_account: bool,
    visitor: &Visitor,
) -> Markup {
    let lang = inputs.lang;
    html! {
        h3 { (quoted.item.product.name) }
        @match &quoted.quote {
            Ok(quote) if quote.amount > 0 => {
                dl.bill { dt { (lang.t("지금 환불하면", "If you refund now")) } dd { strong { (layout::amount(lang, Money::new(quote.amount, order.currency))) } } }
                p.hint { (layout::prose(&quote.arithmetic.say(lang))) }
                @if matches!(quote.arithmetic, Arithmetic::ProRata { .. }) {
                    p.hint { (lang.t("환불 비율은 아직 이용하지 않은 몫입니다. 여러 달이면 달마다 남은 몫(손대지 않은 달은 1)을 더해 달 수로 나눕니다.", "The share is what you have not used. Over several months it is the sum of what is left of each, divided by the months.")) }
                }
                @for also in quoted.consequences(order) { p.hint { (layout::prose(&lang.label(also))) } }
                @if needs_account && !visitor.is_customer() {
                    p.hint { (lang.t("이 링크로는 본인 확인이 되지 않아 환불받을 계좌를 입력할 수 없습니다. 고객센터에 환불을 신청하시거나, 앱이나 사이트에 로그인해 결제 관리를 열어 주세요.", "This link does not prove who you are, so it cannot name an account for the refund. Ask support, or log in to the app or site and open billing there.")) }
                    (business::support_button(&app.config, lang))
                } @else { details open[inputs.mistake.is_some()] {
                    summary.button.wide { (lang.t("환불 요청", "Ask for a refund")) }
                    form method="post" action={ "/portal/orders/" (order.id) } {
                        (layout::once())
                        input type="hidden" name="product_id" value=(quoted.item.product.id);
                        input type="hidden" name="amount" value=(quote.amount);
                        p.hint { (lang.t("환불하면 이 상품을 더 이용할 수 없습니다.", "Your access to it ends with the refund.")) }
                        @if needs_account { (inputs.bank_account(true)) }
                        button.wide.danger { (lang.t("환불하기", "Yes, refund it")) }
                    }
                } }
            }
            refused => p.hint { (lang.label(refused.as_ref().err().map_or(ErrorCode::NothingToRefund, Failure::code))) },
        }
    }
}

/// Back to the receipt: at once if `result` is good, and with the mistake shown if it names a field that the buyer typed.
async fn after(
    app: &App,
    lang: Lang,
    visitor: &Visitor,
    order: &order::Model,
    form: &Form,
    result: Result<(), Error>,
) -> Page<Response> {
    let mistake = match result {
        Ok(()) => return Ok(Redirect::to(&format!("/portal/orders/{}", order.id)).into_response()),
        Err(error) => Mistake::new(lang, form, error, &["bank", "number", "holder"])?,
    };
    Ok(Mistake::respond(
        page(app, lang, visitor, order, Some(&mistake)).await?,
    ))
}

pub(super) async fn refund(
    app: State,
    lang: Lang,
    visitor: Visitor,
    Path(id): Path<String>,
    form: Form,
) -> Page<Response> {
    let order = visitor.order(&app, &id).await?;
    if form.get("number").is_some() {
        visitor.check_is_customer()?;
    }
    let opened = async {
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
        .await
    };
    after(&app, lang, &visitor, &order, &form, opened.await.map(drop)).await
}

pub(super) async fn correct_account(
    app: State,
    lang: Lang,
    visitor: Visitor,
    Path(id): Path<String>,
    form: Form,
) -> Page<Response> {
    visitor.check_is_customer()?;
    let (db, order) = (app.store.reader(), visitor.order(&app, &id).await?);
    let (payments, refunds) = (
        queries::payments(db, &order.id).await?,
        queries::refunds(db, &order.id).await?,
    );
    let refund = (refunds.iter()).find(|refund| {
        form.get("refund_id") == Some(&refund.id) && takes_an_account(refund, &payments)
    });
    let sent = async {
        // A second click finds it under way already.
        let Some(refund) = refund else { return Ok(()) };
        let account = form
            .bank_account()?
            .ok_or_else(|| Error::invalid("bank", Complaint::Required))?;
        stalled::retry(&app, &Actor::Buyer, &refund.id, Some(account)).await
    };
    after(&app, lang, &visitor, &order, &form, sent.await).await
}

pub(super) async fn ask_for_cash_receipt(
    app: State,
    lang: Lang,
    visitor: Visitor,
    Path(id): Path<String>,
    form: Form,
) -> Page<Response> {
    let order = visitor.order(&app, &id).await?;
    if cash_receipt::given_number(&app, &order.id).await?.is_some() {
        visitor.check_is_customer()?;
    }
    let asked = async {
        let to = inputs::recipient(&form)?
            .ok_or_else(|| Error::invalid("number", Complaint::Required))?;
        requests::give_number(&app, &Actor::Buyer, &order.id, &to).await
    };
    after(&app, lang, &visitor, &order, &form, asked.await).await
}
