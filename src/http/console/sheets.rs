//! Transfer sheets.

use axum::response::Response;
use maud::html;
use sea_orm::EntityTrait;
use serde_json::{Value, json};

use super::actions::Action;
use super::paging::Listing;
use super::statements::SellerNames;
use super::visit::Visit;
use crate::domain::messages::ActorName;
use crate::domain::money::Currency;
use crate::flows::settlement::sheets::{self, SheetRowStatus};
use crate::http::downloads;
use crate::http::extract::{Ids, Params};
use crate::http::pages::{Page, Word};
use crate::store::entities::statement;
use crate::store::entities::transfer_sheet::{Column, Entity};

pub(super) async fn list(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let (rows, more) = listing
        .read(
            &visit,
            Entity::find(),
            [Column::CreatedAt, Column::Id],
            |row| row.id.clone(),
        )
        .await?;
    let body = html! {
        div.actions { (visit.action_button(Action::ExportSheet, "sellers")) }
        (visit.table(None, &[Word::Time, Word::Actor], &rows, |sheet| html! {
            td { a href={ "/console/sheets/" (sheet.id) } { (visit.time(sheet.created_at)) } }
            td { (visit.lang.label(ActorName(&sheet.created_by))) }
        }))
        (more)
    };
    visit
        .page(&visit.lang.label(Word::TransferSheets), &body)
        .await
}

pub(super) async fn show(visit: Visit, Ids(id): Ids<String>) -> Page {
    let (lang, sheet, sellers) = (
        visit.lang,
        sheets::find(&visit.app, &id).await?,
        SellerNames::read(&visit).await?,
    );
    let (transfers, sum) = (sheet.transfers(), |row: &Vec<&statement::Model>| {
        row.iter().map(|statement| statement.amount).sum::<i64>()
    });
    let body = html! {
        @if let Some(why) = sheet.empty_because() {
            p.alert.warn { (lang.t("이체할 내역이 없습니다. ", "There is nothing to transfer. ")) (lang.label(why)) "." }
        } @else {
            section.card {
                dl.bill {
                    @for row in &transfers { @if let Some(first) = row.first() { dt { (sellers.link(&first.seller_id)) } dd { (visit.money(sum(row), Currency::KRW)) } } }
                    dt.total { (lang.t("남은 이체액", "Still to transfer")) } dd.total { (visit.money(transfers.iter().map(sum).sum(), Currency::KRW)) }
                }
                p.hint { (lang.t("파일에는 이체 대기 중인 내역만 들어 있습니다. 이체한 뒤에는 바로 기록해 주세요. 한 판매자의 월 정산서는 한 줄로 합쳐지고, 함께 기록됩니다.", "The file has only what is still to be transferred, so record each transfer at once. A seller's monthly statements are one row, and are recorded together.")) }
                p.hint { (lang.t("계좌번호의 줄표는 엑셀이 앞자리 0을 지우지 못하게 넣은 것이라, 통장과 위치가 다를 수 있습니다.", "An account's hyphen only keeps Excel from dropping its leading zeros.")) }
                @if visit.keeps_books() { a.button.primary href={ "/console/sheets/" (id) "/file" } { (lang.t("파일 내려받기", "Download the file")) } }
            }
        }
        (visit.table(None, &[Word::SellerId, Word::Period, Word::Transferred, Word::Status, Word::Actions], &sheet.rows, |(row, statement)| html! {
            td { (sellers.link(&row.seller_id)) small { (statement.account.as_deref().unwrap_or_default()) } }
            td { a href={ "/console/settlements/" (statement.id) } { (statement.period(lang)) } }
            td { (visit.money(if row.status == SheetRowStatus::Paid { statement.amount } else { row.amount }, Currency::KRW)) }
            td { (visit.badge(row.status)) }
            td { @if row.status == SheetRowStatus::ToTransfer { div.actions { (super::statements::buttons(&visit, statement)) } } }
        }))
        @if !sheet.record.left_out.0.is_empty() {
            (visit.table(Some(Word::LeftOut), &[Word::SellerId, Word::Transferred, Word::Reason], &sheet.record.left_out.0, |row| html! {
                td { (sellers.link(&row.seller_id)) } td { (visit.money(row.amount, Currency::KRW)) }
                td { (lang.label(row.reason)) small { (row.reason.release(lang)) } }
            }))
        }
    };
    visit
        .page(
            &format!(
                "{} · {}",
                lang.label(Word::TransferSheets),
                lang.time(sheet.record.created_at)
            ),
            &body,
        )
        .await
}

pub(super) async fn file(visit: Visit, Ids(id): Ids<String>) -> Page<Response> {
    visit.check_keeps_books()?;
    let sheet = sheets::find(&visit.app, &id).await?;
    let sellers = SellerNames::read(&visit).await?;
    let cells = |line: &Value| {
        let cell = |name| line.get(name);
        let seller = cell("seller_id")
            .and_then(Value::as_str)
            .map(|id| sellers.name(id));
        json!([
            cell("bank"),
            cell("account_number"),
            cell("holder"),
            cell("amount"),
            seller,
            cell("day")
        ])
    };
    let rows: Vec<_> = sheet.lines(&visit.app).await?.iter().map(cells).collect();
    Ok(downloads::table(
        &sheet.file_name(),
        &["은행", "계좌번호", "예금주", "이체액", "판매자", "정산일"],
        &rows,
    ))
}
