//! Transfer sheets. A statement is on one at a time, so that two sheets cannot pay it twice.

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::{bank_account, held, lines, set_off};
use crate::domain::actor::Actor;
use crate::domain::calendar::in_seoul;
use crate::domain::ids::new_id;
use crate::domain::seller::PayoutPeriod;
use crate::domain::statement::{AllLeftOut, HeldBecause, LeftOut, StatementStatus};
use crate::domain::text_enum::text_enum;
use crate::flows::{App, Error};

use crate::steps::idempotency::Idempotency;
use crate::store::entities::statement::{Column, Entity, Model};
use crate::store::entities::{transfer_sheet, transfer_sheet_row};
use crate::store::{StoreError, queries};

pub(crate) const COLUMNS: &[&str] = &[
    "bank",
    "account_number",
    "holder",
    "amount",
    "seller_id",
    "day",
    "statement_id",
];
/// Stands for the sheets of release 0.1, whose requests kept their rows and no id.
const EARLIER_SHEETS: &str = "ts_earlier";

text_enum! {
    pub(crate) enum SheetRowStatus {
        /// In the sheet's file.
        ToTransfer = "to_transfer" => ["이체 대기", "to transfer"],
        /// Its statement says why.
        Held = "held" => ["보류", "held"],
        Paid = "paid" => ["지급 완료", "paid"],
        /// Its statement was made due again.
        Withdrawn = "withdrawn" => ["목록에서 빠짐", "withdrawn"],
    }
}

text_enum! {
    pub(crate) enum EmptyBecause {
        NothingDue = "nothing_due" => ["계좌이체로 지급할 새 정산서가 없었습니다. 정산일이 되지 않았거나, 앞서 만든 이체 목록에 들어 있습니다", "no statement was due for a bank transfer: none is drawn up yet, or they are on earlier sheets"],
        AllHeld = "all_held" => ["이 목록에 넣을 정산서가 모두 보류되어 있습니다. 앞서 만든 목록의 이체는 그 목록에 남아 있습니다", "every statement for this sheet is held. Earlier sheets keep their own rows"],
        AllPaid = "all_paid" => ["모두 지급했거나 목록에서 뺐습니다", "every row has been paid or withdrawn"],
    }
}

/// A sheet, with its rows and their statements as they are now.
pub(crate) struct Sheet {
    pub record: transfer_sheet::Model,
    /// By seller, oldest first.
    pub rows: Vec<(SheetRow, Model)>,
}

/// A statement that was put on a sheet.
#[derive(Serialize, ToSchema)]
pub(crate) struct SheetRow {
    pub statement_id: String,
    pub seller_id: String,
    /// As it was put on the sheet.
    pub amount: i64,
    pub status: SheetRowStatus,
}

/// Puts the due statements of sellers who are paid by bank transfer on a new sheet. Gives its id, and
/// the same for a repeat of the request.
pub(crate) async fn make(app: &App, actor: &Actor, request: &Idempotency) -> Result<String, Error> {
    let mut tx = super::begin(app, actor).await?;
    if let Some(answer) = app.replay(&tx, request).await? {
        return Ok(serde_json::from_str(&answer).unwrap_or_else(|_| EARLIER_SHEETS.to_owned()));
    }
    let due = Entity::find().filter(Column::Status.eq(StatementStatus::Due));
    let sellers = due
        .select_only()
        .column(Column::SellerId)
        .distinct()
        .order_by_asc(Column::SellerId);
    let (id, mut rows, mut left_out) = (new_id("ts"), Vec::new(), Vec::new());
    for seller_id in sellers.into_tuple::<String>().all(tx.db()).await? {
        let seller = queries::seller(tx.db(), &seller_id).await?;
        if seller.toss_seller_id.is_some() {
            continue;
        }
        let account = bank_account(app, &seller)?.map(|account| account.masked());
        for due in set_off::apply(&mut tx, &seller_id).await? {
            let (statement_id, amount) = (due.statement.id.clone(), due.statement.amount);
            let reason = match account {
                _ if lines::is_in_doubt(tx.db(), &statement_id).await? => HeldBecause::Discrepancy,
                None => HeldBecause::NoAccount,
                Some(_) if due.waits_for_refund => HeldBecause::RefundPending,
                Some(_) => {
                    tx.update(&Model {
                        status: StatementStatus::Exported,
                        sheet_id: Some(id.clone()),
                        account: account.clone(),
                        failure: None,
                        updated_by: tx.by(),
                        ..due.statement
                    })
                    .await?;
                    rows.push(transfer_sheet_row::Model {
                        sheet_id: id.clone(),
                        statement_id,
                        amount,
                    });
                    continue;
                }
            };
            left_out.push(LeftOut {
                statement_id,
                seller_id: seller_id.clone(),
                amount,
                reason,
            });
        }
    }
    tx.insert([transfer_sheet::Model {
        id: id.clone(),
        left_out: AllLeftOut(left_out),
        created_at: tx.now,
        created_by: tx.by(),
    }])
    .await?;
    for rows in rows.chunks(1_000) {
        tx.insert(rows.to_vec()).await?;
    }
    app.commit_with_answer(tx, request, &id).await?;
    Ok(id)
}

pub(crate) async fn find(app: &App, id: &str) -> Result<Sheet, Error> {
    let (db, mut rows) = (app.store.reader(), Vec::new());
    let record = transfer_sheet::Entity::find_by_id(id).one(db).await?;
    let record = record.ok_or(Error::NotFound("transfer sheet"))?;
    let listed =
        transfer_sheet_row::Entity::find().filter(transfer_sheet_row::Column::SheetId.eq(id));
    for row in listed.all(db).await? {
        let statement = super::find(app, &row.statement_id).await?;
        let status = match statement.status {
            StatementStatus::Paid => SheetRowStatus::Paid,
            _ if statement.sheet_id.as_deref() != Some(id) => SheetRowStatus::Withdrawn,
            _ if held::of_statement(app, &statement).await?.is_some() => SheetRowStatus::Held,
            _ => SheetRowStatus::ToTransfer,
        };
        rows.push((
            SheetRow {
                statement_id: row.statement_id,
                seller_id: statement.seller_id.clone(),
                amount: row.amount,
                status,
            },
            statement,
        ));
    }
    rows.sort_by_key(|(row, statement)| {
        (
            row.seller_id.clone(),
            statement.payout_period,
            statement.number,
        )
    });
    // One transfer is made whole or not at all.
    let held: Vec<_> = rows
        .iter()
        .filter(|(row, _)| row.status == SheetRowStatus::Held)
        .map(|(_, held)| held.clone())
        .collect();
    for (row, statement) in &mut rows {
        if row.status == SheetRowStatus::ToTransfer
            && held.iter().any(|held| share_a_row(held, statement))
        {
            row.status = SheetRowStatus::Held;
        }
    }
    Ok(Sheet { record, rows })
}

impl Sheet {
    fn with(&self, status: SheetRowStatus) -> Vec<&Model> {
        self.rows
            .iter()
            .filter(|(row, _)| row.status == status)
            .map(|(_, statement)| statement)
            .collect()
    }

    pub(crate) fn empty_because(&self) -> Option<EmptyBecause> {
        let is_held = !self.with(SheetRowStatus::Held).is_empty()
            || (self.rows.is_empty() && !self.record.left_out.0.is_empty());
        match self.rows.as_slice() {
            _ if !self.with(SheetRowStatus::ToTransfer).is_empty() => None,
            _ if is_held => Some(EmptyBecause::AllHeld),
            [] => Some(EmptyBecause::NothingDue),
            _ => Some(EmptyBecause::AllPaid),
        }
    }

    pub(crate) fn file_name(&self) -> String {
        format!(
            "transfers-{}",
            in_seoul(self.record.created_at).format("%Y%m%d-%H%M")
        )
    }

    /// What is still to be transferred: for each transfer, its statements.
    pub(crate) fn transfers(&self) -> Vec<Vec<&Model>> {
        let waiting = self.with(SheetRowStatus::ToTransfer);
        waiting
            .chunk_by(|one, other| share_a_row(one, other))
            .map(<[_]>::to_vec)
            .collect()
    }

    /// The same for the bank, by [`COLUMNS`].
    pub(crate) async fn lines(&self, app: &App) -> Result<Vec<Value>, Error> {
        let mut lines = Vec::new();
        for row in self.transfers() {
            let last = row.last().ok_or(StoreError::Missing("statement"))?;
            let account = bank_account(
                app,
                &queries::seller(app.store.reader(), &last.seller_id).await?,
            )?;
            let account = account.ok_or(StoreError::Missing("seller's account"))?;
            let ids: Vec<_> = row.iter().map(|statement| statement.id.as_str()).collect();
            // Without a hyphen Excel would take it for a number, and drop its leading zeros.
            let (head, tail) = account.number.expose().split_at(3);
            lines.push(json!({
                "bank": account.bank.name(),
                "account_number": format!("{head}-{tail}"),
                "holder": account.holder,
                "amount": row.iter().map(|statement| statement.amount).sum::<i64>(),
                "seller_id": last.seller_id,
                "day": last.day,
                "statement_id": ids.join(" "),
            }));
        }
        Ok(lines)
    }
}

/// On one sheet, a seller's monthly statements are one transfer.
fn share_a_row(one: &Model, other: &Model) -> bool {
    one.seller_id == other.seller_id
        && [one.payout_period, other.payout_period] == [PayoutPeriod::Month; 2]
}

/// A statement, and if it is on a sheet those that share its row: the unpaid ones, or those that were paid with it.
pub(crate) async fn row_of(
    db: &impl ConnectionTrait,
    statement: Model,
) -> Result<Vec<Model>, Error> {
    if statement.sheet_id.is_none() {
        return Ok(vec![statement]);
    }
    let beside = Entity::find()
        .filter(Column::SellerId.eq(&statement.seller_id))
        .filter(Column::SheetId.eq(statement.sheet_id.clone()))
        .filter(Column::Status.eq(statement.status));
    let mut row = beside.order_by_asc(Column::Number).all(db).await?;
    row.retain(|other| {
        other.id == statement.id
            || (share_a_row(other, &statement) && other.reference == statement.reference)
    });
    Ok(row)
}
