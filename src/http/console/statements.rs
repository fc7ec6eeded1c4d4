//! Sellers' statements.

use std::collections::HashMap;

use axum::response::Response;
use maud::{Markup, html};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryTrait, Select};

use super::actions::Action;
use super::frame::link;
use super::paging::Listing;
use super::visit::Visit;
use crate::domain::messages::ActorName;
use crate::domain::money::Currency;
use crate::domain::statement::{HeldBecause, StatementStatus};
use crate::flows::settlement::set_off::as_payable;
use crate::flows::settlement::{self, held, lines, payout, seller_file};
use crate::http::downloads;
use crate::http::extract::{Ids, Params};
use crate::http::pages::{Page, Word};
use crate::store::entities::seller;
use crate::store::entities::statement::{Column, Entity, Model};
use crate::store::queries;

/// Sellers' names, by their ids.
pub(super) struct SellerNames(HashMap<String, String>);

impl SellerNames {
    pub(super) async fn read(visit: &Visit) -> Result<Self, crate::flows::Error> {
        let sellers = seller::Entity::find().all(visit.app.store.reader()).await?;
        Ok(Self(
            sellers
                .into_iter()
                .map(|seller| (seller.id, seller.name))
                .collect(),
        ))
    }

    pub(super) fn name<'a>(&'a self, id: &'a str) -> &'a str {
        self.0.get(id).map_or(id, String::as_str)
    }

    pub(super) fn link(&self, id: &str) -> Markup {
        html! { a href={ "/console/sellers/" (id) } { (self.name(id)) } }
    }
}

pub(super) const BY: [Column; 2] = [Column::CreatedAt, Column::Id];

pub(super) fn wanted(listing: &Listing) -> Select<Entity> {
    Entity::find().apply_if(listing.status(), |all, status: StatementStatus| {
        all.filter(Column::Status.eq(status))
    })
}

pub(super) async fn list(visit: Visit, Params(listing): Params<Listing>) -> Page {
    let (rows, more) = listing
        .read(&visit, wanted(&listing), BY, |row| row.id.clone())
        .await?;
    let statements = table(&visit, None, &held::of_statements(&visit.app, rows).await?).await?;
    let body = html! {
        div.actions {
            (visit.action_button(Action::Settle, "sellers")) (visit.action_button(Action::ExportSheet, "sellers"))
            a.button href="/console/sheets" { (visit.lang.label(Word::TransferSheets)) }
            a.button href="/console/sellers" { (visit.lang.label(Word::Sellers)) }
        }
        (listing.tabs(&visit, Word::All, StatementStatus::ALL.iter()))
        (listing.days_form(&visit))
        (statements)
        (more)
    };
    visit
        .page(&visit.lang.label(Word::Settlements), &body)
        .await
}

pub(super) async fn table(
    visit: &Visit,
    title: Option<Word>,
    rows: &[(Model, Option<HeldBecause>)],
) -> Page {
    let (lang, sellers) = (visit.lang, SellerNames::read(visit).await?);
    let mut payable = Vec::new();
    for (statement, held) in rows {
        payable.push((as_payable(&visit.app, statement.clone()).await?, *held));
    }
    let columns = [
        Word::Period,
        Word::SellerId,
        Word::Sales,
        Word::Transferred,
        Word::Status,
    ];
    Ok(visit.table(title, &columns, &payable, |(statement, held)| html! {
        td { a href={ "/console/settlements/" (statement.id) } { (statement.period(lang)) } }
        td { (sellers.link(&statement.seller_id)) }
        td { (visit.money(statement.sales, Currency::KRW)) }
        td { (visit.money(statement.amount, Currency::KRW)) }
        td { (visit.badge(statement.status)) @if let Some(held) = held { " " span.badge.bad { (lang.label(held)) } small { (held.release(lang)) } } }
    }))
}

pub(super) fn buttons(visit: &Visit, statement: &Model) -> Markup {
    let actions: &[Action] = match statement.status {
        StatementStatus::Due => &[Action::PayStatement],
        StatementStatus::Carried if statement.set_off > 0 => &[Action::PayStatement],
        StatementStatus::Failed if payout::was_paid_otherwise(statement) => &[Action::PayStatement],
        StatementStatus::Exported | StatementStatus::Failed => {
            &[Action::PayStatement, Action::RetryStatement]
        }
        _ => &[],
    };
    html! { @for &action in actions { (visit.action_button(action, &statement.id)) } }
}

pub(super) async fn show(visit: Visit, Ids(id): Ids<String>) -> Page {
    let (lang, db, statement) = (
        visit.lang,
        visit.app.store.reader(),
        as_payable(&visit.app, settlement::find(&visit.app, &id).await?).await?,
    );
    let (lines, seller) = (
        lines::of_statement(db, &statement).await?,
        queries::seller(db, &statement.seller_id).await?,
    );
    let held = held::of_statement(&visit.app, &statement).await?;
    let body = html! {
        @if let Some(held) = held { p.alert { strong { (lang.label(held)) } ": " (held.release(lang)) } }
        div.actions {
            @if held != Some(HeldBecause::Discrepancy) { (buttons(&visit, &statement)) }
            @if visit.keeps_books() { a.button href={ "/console/settlements/" (id) "/file" } { (lang.t("판매자에게 보낼 정산서(엑셀)", "The seller's file")) } }
        }
        div.story {
            (visit.table(Some(Word::Orders), &[Word::Time, Word::Order, Word::Kind, Word::Amount], &lines, |line| html! {
                td { (visit.time(line.at)) } td { (line.product.as_deref().unwrap_or_default()) small { (link("orders", &line.order_id)) } }
                td { (lang.label(line.kind)) } td { (visit.money(line.amount, Currency::KRW)) }
            }))
            section.card {
                (visit.badge(statement.status)) " " (visit.badge(statement.kind))
                dl.bill {
                    @for (figure, won) in statement.figures() { dt { (lang.label(figure)) } dd { (visit.money(won, Currency::KRW)) } }
                    dt.total { (lang.label(Word::Transferred)) } dd.total { (visit.money(statement.amount, Currency::KRW)) }
                    @if let Some(account) = &statement.account { dt { (lang.t("계좌", "Account")) } dd { (account) } }
                    @if let Some(sheet) = &statement.sheet_id { dt { (lang.label(Word::TransferSheets)) } dd { a href={ "/console/sheets/" (sheet) } { (lang.t("보기", "Open")) } } }
                    @if let Some(at) = statement.paid_at {
                        dt { (lang.label(Word::PaidOn)) } dd { (lang.day(at)) }
                        dt { (lang.label(Word::Reference)) } dd { (statement.reference.as_deref().unwrap_or_default()) }
                        dt { (lang.label(Word::Actor)) } dd { (lang.label(ActorName(&statement.updated_by))) }
                    }
                }
                @if let Some(why) = &statement.failure { p.alert { (lang.label(why)) } }
            }
        }
    };
    visit
        .page(
            &format!("{} · {}", seller.name, statement.period(lang)),
            &body,
        )
        .await
}

pub(super) async fn file(visit: Visit, Ids(id): Ids<String>) -> Page<Response> {
    visit.check_keeps_books()?;
    let statement = as_payable(&visit.app, settlement::find(&visit.app, &id).await?).await?;
    Ok(downloads::workbook(
        &statement.file_name(),
        seller_file::write(&visit.app, &statement).await?,
    ))
}
