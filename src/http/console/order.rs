//! The orders, and one order's whole story.

use maud::{Markup, html};
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QueryTrait, Select};

use super::actions::{Action, NEW};
use super::names::{Names, People};
use super::paging::Listing;
use super::visit::Visit;
use super::{incidents, tables};
use crate::domain::cash_receipt::ReceiptStatus;
use crate::domain::language::Phrase;
use crate::domain::ledger::Account;
use crate::domain::messages::{ActorName, KindName, RefundReason};
use crate::domain::order::OrderStatus;
use crate::flows::links;
use crate::flows::refunds::request;
use crate::gateways::capabilities;
use crate::http::extract::{OrderPath, Params};
use crate::http::pages::{Page, Word, layout};
use crate::steps::cash_receipts::is_cash;
use crate::steps::quotes::ItemQuote;
use crate::store::entities::order::{Column, Entity, Model};
use crate::store::entities::payment;
use crate::store::entities::{grant, incident, ledger_entry, notice, timeline};
use crate::store::queries;

pub(super) const BY: [Column; 2] = [Column::CreatedAt, Column::Id];

pub(super) fn wanted(listing: &Listing) -> Select<Entity> {
    Entity::find()
        .apply_if(listing.status::<OrderStatus>(), |all, status| all.filter(Column::Status.eq(status)))
        .apply_if(listing.status::<OrderStatus>().filter(|&status| status == OrderStatus::Failed), |all, _| all.filter(Column::Withdrawn.eq(false)))
        .apply_if(listing.status::<Word>().filter(|&tab| tab == Word::Unpaid), |all, _| {
            // Not the checkouts that buyers opened and left.
            let asked = "status = 'awaiting_deposit' OR (status = 'pending' AND (reminders IS NOT NULL OR created_by LIKE 'operator:%'))";
            all.filter(Expr::cust(asked))
        })
}

pub(super) async fn list(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let (rows, more) = listing
        .read(&visit, wanted(&listing), BY, |row| row.id.to_string())
        .await?;
    let table = tables::orders(&visit, None, &rows).await?;
    let body = html! {
        div.actions {
            (visit.button(Action::SaveCustomer, visit.lang.t("새 고객", "New customer"), NEW, None))
            a.button href="?status=unpaid" { (visit.lang.label(Word::Unpaid)) }
            a.button href="/console/payments" { (visit.lang.t("날짜별 결제", "Payments by day")) }
            a.button href="/console/refunds" { (visit.lang.t("날짜별 환불", "Refunds by day")) }
        }
        (listing.tabs(&visit, Word::All, OrderStatus::ALL.iter().copied())) (listing.days_form(&visit)) (table) (more)
    };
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
    let (payment, quotes) = request::quote(app, &id).await?;
    let (actions, money) = (
        actions(&visit, &order, payment.as_ref()).await?,
        money(&visit, &order).await?,
    );
    let (people, grants) = (
        People::read(&visit, [&order.customer_id, &order.learner_id]).await?,
        tables::grants(&visit, &grants).await?,
    );
    let failure = match order.failure.as_ref().filter(|_| !order.withdrawn) {
        Some(why) => Some(Names::tell(&visit, why).await?),
        None => None,
    };
    let body = html! {
        div.actions { (actions) }
        (open)
        div.story {
            (story)
            section.card {
                h2 { (lang.label(KindName(order.order_type.clone()))) " " (tables::order_status(&visit, &order)) }
                (layout::bill(lang, &order, &items))
                dl.bill {
                    dt { (lang.label(Word::Customer)) } dd { (people.link(&order.customer_id)) }
                    @if order.learner_id != order.customer_id { dt { (lang.label(Word::Learner)) } dd { (people.link(&order.learner_id)) } }
                    dt { (lang.t("주문번호", "Its id")) } dd { code { (id) } }
                    @if let Some(deposit) = order.deposit.as_ref().filter(|_| order.status == OrderStatus::AwaitingDeposit) {
                        dt { (lang.t("입금할 계좌", "Account to pay into")) }
                        dd { (deposit.bank_name.as_deref().unwrap_or_default()) " " (deposit.account_number) small { (deposit.holder.as_deref().unwrap_or_default()) } }
                    }
                    @if let Some(end) = order.expires_at.filter(|_| order.status.is_open()) { dt { (lang.t("결제 기한", "Pay by")) } dd { (visit.time(end)) } }
                    @if order.status == OrderStatus::Pending && Action::MakeOrder.is_open_to(visit.operator.role) {
                        dt { (lang.t("결제 링크", "Its checkout")) } dd { a href=(links::checkout_url(app, &order)) { (lang.t("고객에게 보낼 링크", "The buyer's link")) } }
                    }
                    @if let Some(due) = order.due_at { dt { (lang.label(Word::Scheduled)) } dd { (visit.time(due)) } }

                    @let window_error = order.window_error.as_ref().filter(|_| order.paid_at.is_none()).map(|why| format!("{} ({})", why.say(lang), why.code_text()));
                    @let route = order.route.clone().filter(|_| payment.as_ref().is_none_or(|payment| capabilities::of(payment.gateway).answers));
                    @for (name, value) in [(Word::Route, &route), (Word::WindowError, &window_error), (Word::Coupon, &order.coupon), (Word::Reference, &order.reference), (Word::Failure, &failure)] {
                        @if let Some(value) = value { dt { (lang.label(name)) } dd { (value) } }
                    }
                }
            }
        }
        @if payment.is_some() { (what_is_left(&visit, &order, &quotes)) }
        (money)
        (grants)
        (tables::notices(&visit, &notices))
    };
    visit.page(&order.name(&items), &body).await
}

/// Each item, and its refund by policy or why there is none.
fn what_is_left(visit: &Visit, order: &Model, quotes: &[ItemQuote]) -> Markup {
    let lang = visit.lang;
    visit.table(Some(Word::Products), &[Word::Product, Word::Amount, Word::Left, Word::RefundPolicy], quotes, |quoted| html! {
        td { (quoted.item.product.name) }
        td { (visit.money(quoted.item.amount, order.currency)) } td { (visit.money(quoted.left, order.currency)) }
        td { @match &quoted.quote {
            Ok(quote) => {
                (quote.arithmetic.say(lang))
                @if quote.amount > 0 { div.actions { (visit.button(Action::RefundByPolicy, &lang.label(Action::RefundByPolicy), order.id.as_str(), Some(("product_id", &quoted.item.product.id)))) } }
            }
            Err(why) => (lang.label(why)),
        } }
    })
}

async fn actions(visit: &Visit, order: &Model, payment: Option<&payment::Model>) -> Page {
    let id = order.id.as_str();
    let receipts = queries::cash_receipts(visit.app.store.reader(), &order.id).await?;
    let lacks_receipt = payment.is_some_and(|payment| is_cash(payment) && payment.left() > 0)
        && (receipts.iter())
            .all(|receipt| receipt.status.is_closed() || receipt.status == ReceiptStatus::Waiting);
    Ok(html! {
        (visit.action_button(Action::Sync, id))
        @if lacks_receipt { (visit.action_button(Action::RecordCashReceipt, id)) }
        @if payment.is_some_and(|payment| payment.left() > 0) {
            (visit.action_button(Action::Refund, id))
        }
        @match order.status {
            OrderStatus::Pending | OrderStatus::AwaitingDeposit => (visit.action_button(Action::OfflinePayment, id)),
            OrderStatus::Confirming => (visit.action_button(Action::FailOrder, id)),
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
    let sellers = super::statements::SellerNames::read(visit).await?;
    let account = |stored: &str| match Account::named(stored) {
        Some(Account::Seller(id)) => Account::Seller(sellers.name(&id).to_owned()).say(lang),
        account => account.map_or(stored.to_owned(), |account| account.say(lang)),
    };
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
            td { (visit.time(entry.posted_at)) } td { (visit.lang.label(entry.kind)) } td { (account(&entry.account)) }
            td { @if entry.amount > 0 { (visit.money(entry.amount, entry.currency)) } }
            td { @if entry.amount < 0 { (visit.money(-entry.amount, entry.currency)) } }
        }))
    })
}
