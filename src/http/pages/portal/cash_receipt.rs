//! An order's cash receipt, and the form that asks for one.

use maud::html;
use sea_orm::EntityTrait;

use super::visitor::Visitor;
use crate::domain::cash_receipt::{ReceiptPurpose, ReceiptStatus};
use crate::domain::ids::OrderId;
use crate::domain::money::Money;
use crate::flows::{App, Error};
use crate::http::pages::inputs::Inputs;
use crate::http::pages::{Page, Word, layout};
use crate::steps::cash_receipts::is_cash;
use crate::store::entities::{cash_receipt_number, payment};
use crate::store::queries;

/// The number that the buyer gave, by its purpose and its last digits.
pub(super) async fn given_number(
    app: &App,
    order_id: &OrderId,
) -> Page<Option<(ReceiptPurpose, String)>> {
    let Some(given) = cash_receipt_number::Entity::find_by_id(order_id.clone())
        .one(app.store.reader())
        .await?
    else {
        return Ok(None);
    };
    let number = app
        .cipher
        .open(order_id.as_str(), &given.sealed_number)
        .map_err(Error::from)?;
    let last = number
        .expose()
        .get(number.expose().len().saturating_sub(4)..);
    Ok(Some((
        given.purpose,
        format!("****{}", last.unwrap_or_default()),
    )))
}

/// Nothing for a payment that needs none.
pub(super) async fn section(
    app: &App,
    visitor: &Visitor,
    payment: Option<&payment::Model>,
    inputs: Inputs<'_>,
) -> Page {
    let Some(payment) = payment.filter(|payment| is_cash(payment) && payment.left() > 0) else {
        return Ok(html! {});
    };
    let (db, lang) = (app.store.reader(), inputs.lang);
    let all = queries::cash_receipts(db, &payment.order_id).await?;
    let sent = all
        .iter()
        .find(|receipt| !receipt.status.is_closed() && receipt.status != ReceiptStatus::Waiting);
    let has_failed = all
        .iter()
        .any(|receipt| receipt.status == ReceiptStatus::Failed);
    let given = given_number(app, &payment.order_id).await?;
    let is_asked = given.is_some();
    Ok(html! { section.card {
        h2 { (lang.label(Word::CashReceipt)) }
        @if let Some((purpose, number)) = given.filter(|_| sent.is_none_or(|receipt| receipt.purpose.is_some())) { p { (lang.label(purpose)) " " (number) } }
        @if let Some(receipt) = sent {
            dl.bill {
                dt { (lang.label(Word::Status)) } dd { (lang.label(receipt.status)) }
                dt { (lang.label(Word::Amount)) } dd { (layout::amount(lang, Money::won(receipt.amount))) }
                @if let Some(number) = receipt.issue_number.as_ref().filter(|_| receipt.gateway.is_some()) { dt { (lang.t("승인번호", "Its number")) } dd { (number) } }
            }
            @if receipt.gateway.is_some() && receipt.purpose.is_none() {
                p.hint { (lang.t(
                    "번호를 받지 못해 국세청 지정 번호(010-000-1234)로 발급했습니다. 홈택스에서 승인번호로 본인 앞으로 등록하실 수 있습니다.",
                    "With no number from you, it went to the tax office's stand-in number. You can claim it at Hometax by its number.",
                )) }
            }
        } @else if app.config.cash_receipts.is_none() || all.is_empty() {
            p.hint { (lang.t("결제창에서 신청하지 않으셨다면 고객센터로 문의해 주세요.", "If you did not ask for one when you paid, ask support.")) }
        } @else {
            @if is_asked && has_failed {
                p.alert { (lang.t("아직 발급되지 않았습니다. 번호가 맞는지 확인하고 다시 입력해 주세요.", "It could not be issued yet. Check your number, and enter it again.")) }
            } @else if is_asked {
                p.alert.good role="status" { (lang.t("신청하셨습니다. 곧 발급됩니다.", "You have asked for one. It is issued shortly.")) }
            }
            @if is_asked && !visitor.is_customer() {
                p.hint { (lang.t("번호는 이용 중인 앱이나 사이트의 결제 관리에서 바꾸실 수 있습니다.", "To change the number, open billing from the app or site that you use.")) }
            } @else { form method="post" action={ "/portal/orders/" (payment.order_id) "/cash-receipt" } {
                (inputs.recipient(true))
                button.wide { @if is_asked { (lang.t("번호 바꾸기", "Change the number")) } @else { (lang.t("현금영수증 신청", "Ask for a cash receipt")) } }
            } }
        }
    } })
}
