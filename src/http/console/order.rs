//! The orders, and one order's whole story.

use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QueryTrait};
use serde_json::json;

use super::action::Action;
use super::frame::link;
use super::paging::Listing;
use super::visit::Visit;
use super::{incidents, tables};
use crate::domain::cash_receipt::ReceiptStatus;
use crate::domain::language::Phrase;
use crate::domain::ledger::Account;
use crate::domain::messages::{ActorName, KindName, RefundReason};
use crate::domain::order::OrderStatus;
use crate::domain::payment::Method;
use crate::flows::refunds::request;
use crate::http::extract::{OrderPath, Params};
use crate::http::pages::{Page, Word, layout};
use crate::steps::cash_receipts::is_cash;
use crate::store::entities::order::{Column, Entity, Model};
use crate::store::entities::{grant, incident, ledger_entry, notice, timeline};
use crate::store::queries;

pub(super) async fn list(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let wanted = Entity::find().apply_if(listing.status::<OrderStatus>(), |all, status| {
        all.filter(Column::Status.eq(status))
    });
    let (rows, more) = listing
        .read(&visit, wanted, [Column::CreatedAt, Column::Id], |row| {
            row.id.to_string()
        })
        .await?;
    let table = tables::orders(&visit, None, &rows).await?;
    let body = html! { (listing.tabs(&visit, Word::All, OrderStatus::ALL.iter().copied())) (table) (more) };
    visit.page(&visit.lang.label(Word::Orders), &body).await
}

pub(super) async fn show(visit: Visit, OrderPath(id): OrderPath) -> Page {
    let (app, lang) = (&visit.app, visit.lang);
    let (db, order) = (app.store.reader(), app.order(&id).await?);
    let grants = grant::Entity::find()
        .filter(grant::Column::OrderId.eq(&id))
        .order_by_asc(grant::Column::ValidFrom)
        .all(db)
        .await?;
    let notices = notice::Entity::find()
        .filter(notice::Column::CustomerId.eq(&order.customer_id))
        .filter(notice::Column::OrderId.eq(&id));
    let open = incident::Entity::find()
        .filter(incident::Column::OrderId.eq(&id))
        .filter(incident::Column::ResolvedAt.is_null());
    let notices = notices.all(db).await?;
    let open = incidents::cards(&visit, &open.all(db).await?).await?;
    let items = queries::items(db, [&id]).await?;
    let story = tables::timeline(&visit, timeline::Column::OrderId.eq(&id)).await?;
    let (actions, money) = (actions(&visit, &order).await?, money(&visit, &order).await?);
    let body = html! {
        div.actions { (actions) }
        (open)
        div.story {
            (story)
            section.card {
                h2 { (lang.label(KindName(order.order_type.clone()))) " " (visit.badge(order.status)) }
                (layout::bill(lang, &order, &items))
                dl.bill {
                    dt { (lang.label(Word::Customer)) } dd { (link("customers", &order.customer_id)) }
                    @if order.learner_id != order.customer_id { dt { (lang.label(Word::Learner)) } dd { (link("customers", &order.learner_id)) } }
                    @if let Some(due) = order.due_at { dt { (lang.label(Word::Scheduled)) } dd { (visit.time(due)) } }
                    @let failure = order.failure.as_ref().map(|why| lang.label(why));
                    @let window_error = order.window_error.as_ref().filter(|_| order.paid_at.is_none()).map(|why| format!("{} ({})", why.say(lang), why.code_text()));
                    @for (name, value) in [(Word::Route, &order.route), (Word::WindowError, &window_error), (Word::Coupon, &order.coupon), (Word::Reference, &order.reference), (Word::Failure, &failure)] {
                        @if let Some(value) = value { dt { (lang.label(name)) } dd { (value) } }
                    }
                }
            }
        }
        (money)
        (tables::grants(&visit, &grants))
        (tables::notices(&visit, &notices))
    };
    visit
        .page(&format!("{} {id}", lang.label(Word::Order)), &body)
        .await
}

async fn actions(visit: &Visit, order: &Model) -> Page {
    let (lang, id, (payment, quotes)) = (
        visit.lang,
        order.id.as_str(),
        request::quote(&visit.app, &order.id).await?,
    );
    let bank_account = payment
        .as_ref()
        .is_some_and(|payment| payment.method == Method::VirtualAccount);
    let receipts = queries::cash_receipts(visit.app.store.reader(), &order.id).await?;
    let lacks_receipt = (payment.as_ref())
        .is_some_and(|payment| is_cash(payment) && payment.left() > 0)
        && (receipts.iter())
            .all(|receipt| receipt.status.is_closed() || receipt.status == ReceiptStatus::Waiting);
    Ok(html! {
        (visit.form(Action::Sync, id))
        @if lacks_receipt { (visit.form(Action::RecordCashReceipt, id)) }
        @for quoted in &quotes {
            @if let Some(quote) = quoted.quote.as_ref().ok().filter(|quote| quote.amount > 0) {
                @let product = &quoted.item.product;
                @let values = json!({ "amount": quote.amount, "detail": quote.arithmetic.say(lang), "product_id": product.id, "bank_account": bank_account || quoted.links_a_deposit(), "hints": quoted.consequences(order).into_iter().map(|also| lang.label(also)).collect::<Vec<_>>() });
                (visit.filled_form(Action::RefundByPolicy, &format!("{}: {}", lang.label(Action::RefundByPolicy), product.name), Some(id), &values))
            }
        }
        @if payment.is_some_and(|payment| payment.left() > 0) {
            (visit.filled_form(Action::Refund, &lang.label(Action::Refund), Some(id), &json!({ "bank_account": bank_account })))
        }
        @match order.status {
            OrderStatus::Pending | OrderStatus::AwaitingDeposit => (visit.form(Action::OfflinePayment, id)),
            OrderStatus::Confirming => (visit.form(Action::FailOrder, id)),
            _ => {}
        }
    })
}

/// The payments, the refunds, the cash receipts and the ledger's entries.
async fn money(visit: &Visit, order: &Model) -> Page<Markup> {
    let (db, lang) = (visit.app.store.reader(), visit.lang);
    let payments = queries::payments(db, &order.id).await?;
    let refunds = queries::refunds(db, &order.id).await?;
    let receipts = queries::cash_receipts(db, &order.id).await?;
    let entries = ledger_entry::Entity::find()
        .filter(ledger_entry::Column::PaymentId.is_in(payments.iter().map(|payment| &payment.id)));
    let entries = entries
        .order_by_asc(ledger_entry::Column::Id)
        .all(db)
        .await?;
    Ok(html! {
        (visit.table(Some(Word::Payments), &[Word::Time, Word::Gateway, Word::Transaction, Word::Method, Word::Amount, Word::Status], &payments, |payment| html! {
            td { (visit.time(payment.paid_at)) } td { (visit.lang.label(payment.gateway)) } td { code { (payment.transaction_id) } }
            td { (lang.label(payment.method)) } td { (visit.money(payment.amount, payment.currency)) }
            td { (visit.badge(payment.decision)) }
        }))
        (visit.table(Some(Word::Refunds), &[Word::Time, Word::Amount, Word::Reason, Word::Actor, Word::Status], &refunds, |refund| html! {
            td { (visit.time(refund.created_at)) } td { (visit.money(refund.amount, refund.currency)) }
            td { (lang.label(RefundReason(refund.reason.clone()))) @if let Some(why) = &refund.failure { small { (visit.lang.label(why)) } } }
            td { (visit.lang.label(ActorName(&refund.created_by))) } td { (visit.badge(refund.status)) }
        }))
        @if !receipts.is_empty() { (visit.table(Some(Word::CashReceipt), &[Word::Time, Word::Amount, Word::Reference, Word::Status], &receipts, |receipt| html! {
            td { (visit.time(receipt.sent_at.unwrap_or(receipt.created_at))) } td { (visit.money(receipt.amount, order.currency)) }
            td { (receipt.issue_number.as_deref().unwrap_or_default()) } td { (visit.badge(receipt.status)) }
        })) }
        (visit.table(Some(Word::Ledger), &[Word::Time, Word::Kind, Word::LedgerAccount, Word::Debit, Word::Credit], &entries, |entry| html! {
            td { (visit.time(entry.posted_at)) } td { (visit.lang.label(entry.kind)) } td { (Account::named(&entry.account).map_or(entry.account.clone(), |account| account.say(visit.lang))) }
            td { @if entry.amount > 0 { (visit.money(entry.amount, entry.currency)) } }
            td { @if entry.amount < 0 { (visit.money(-entry.amount, entry.currency)) } }
        }))
    })
}
