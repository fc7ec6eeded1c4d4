//! What each seller is owed, and why any of it is held.

use maud::html;
use sea_orm::{EntityTrait, QueryOrder};

use super::actions::{Action, NEW};
use super::frame::link;
use super::visit::Visit;
use super::{percent, statements};
use crate::domain::calendar::{day_of, whole_day};
use crate::domain::language::Phrase;
use crate::domain::ledger::Account;
use crate::domain::money::Currency;
use crate::domain::statement::HeldBecause;
use crate::flows::settlement::held;
use crate::flows::settlement::set_off::as_payable;
use crate::http::extract::Ids;
use crate::http::pages::{Page, Word};
use crate::store::entities::seller;
use crate::store::ledger;

pub(super) async fn list(visit: Visit) -> Page {
    let (lang, db) = (visit.lang, visit.app.store.reader());
    let sellers = seller::Entity::find()
        .order_by_asc(seller::Column::Name)
        .all(db)
        .await?;
    let balances = ledger::balances(db, whole_day(day_of(visit.app.store.now())).end).await?;
    let body = visit.table(
        None,
        &[Word::Name, Word::Kind, Word::PaidHow, Word::Owed],
        &sellers,
        |seller| {
            let account = Account::Seller(seller.id.clone()).to_string();
            let owed = balances
                .iter()
                .find(|row| row.account == account && row.currency == Currency::KRW);
            html! {
                td { a href={ "/console/sellers/" (seller.id) } { (seller.name) } }
                td { (lang.label(seller.kind)) " · " (lang.label(seller.payout_period)) }
                td { @match (&seller.toss_seller_id, &seller.sealed_account) {
                    (Some(_), _) => (lang.t("토스페이먼츠 지급대행", "Through Toss")),
                    (_, Some(_)) => (lang.t("계좌이체", "By transfer")),
                    _ => span.badge.bad { (lang.label(HeldBecause::NoAccount)) },
                } }
                td { (visit.money(owed.map_or(0, |row| -row.balance), Currency::KRW)) }
            }
        },
    );
    let body = html! { div.actions { (visit.button(Action::SaveSeller, lang.t("새 판매자", "New seller"), NEW, None)) } (body) };
    visit.page(&lang.label(Word::Sellers), &body).await
}

pub(super) async fn show(visit: Visit, Ids(id): Ids<String>) -> Page {
    let (lang, mut owed) = (visit.lang, held::owed_to(&visit.app, &id).await?);
    for (statement, _) in &mut owed.statements {
        *statement = as_payable(&visit.app, statement.clone()).await?;
    }
    let unpaid = statements::table(&visit, Some(Word::UnpaidStatements), &owed.statements).await?;
    let withheld: i64 = owed
        .statements
        .iter()
        .map(|(statement, _)| statement.withheld().total())
        .sum();
    let body = html! {
        div.actions { (visit.button(Action::SaveSeller, lang.t("조건과 계좌 수정", "Edit their terms or account"), &id, None)) }
        section.card {
            dl.bill {
                @for (fee, bp) in [(Word::PlatformFeeBp, owed.seller.platform_fee_bp), (Word::GatewayFeeBp, owed.seller.gateway_fee_bp)] { dt { (lang.label(fee)) } dd { (percent::write(bp.into())) } }
                dt { (lang.label(Word::UnpaidStatements)) } dd { (visit.money(owed.statements.iter().map(|(statement, _)| statement.amount).sum(), Currency::KRW)) }
                @if withheld > 0 { dt { (lang.t("거기서 원천징수할 세금", "The tax to withhold from them")) } dd { (visit.money(withheld, Currency::KRW)) } }
                dt { (lang.label(Word::OnNoStatement)) (lang.t("(수수료 차감 전)", ", before fees")) }
                dd { (visit.money(owed.held.iter().filter(|held| held.reason != HeldBecause::NotInWon).map(|held| held.amount.minor()).sum(), Currency::KRW)) }
                dt.total { (lang.label(Word::Owed)) } dd.total { (visit.money(owed.balance, Currency::KRW)) }
            }
        }
        (unpaid)
        (visit.table(Some(Word::OnNoStatement), &[Word::Reason, Word::Amount, Word::Detail], &owed.held, |held| html! {
            td { (lang.label(held.reason)) @if let Some(id) = &held.order_id { small { (link("orders", id)) } } }
            td { (visit.money(held.amount.minor(), held.amount.currency())) }
            td {
                (held.reason.release(lang))
                @if let Some(day) = held.due_on { small { (lang.t("정산일: ", "Due on ")) (day.say(lang)) } }
                @if let (HeldBecause::Unconfirmed, Some(id)) = (held.reason, &held.order_id) { div.actions { (visit.action_button(Action::ReleaseSale, id)) } }
            }
        }))
    };
    visit.page(&owed.seller.name, &body).await
}
