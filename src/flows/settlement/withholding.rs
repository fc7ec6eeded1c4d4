//! The tax that was withheld from freelancers in a month: what the filing needs, and its payment.

use chrono::{Datelike, NaiveDate, TimeDelta};
use sea_orm::{
    ColumnTrait, ConnectionTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder,
};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, day_of};
use crate::domain::incident::IncidentCause;
use crate::domain::ledger::Posting;
use crate::domain::messages::{Complaint, Incident, Resolution};
use crate::domain::money::Money;
use crate::domain::months::Months;
use crate::domain::withholding::{DUE_DAY, INCOME_TAX_PERCENT, WithheldTax};
use crate::flows::{App, Error};
use crate::sheets::write;
use crate::steps::incidents;
use crate::store::entities::withholding_payment::{Column, Entity, Model};
use crate::store::{queries, sql};

const TOLD_BEFORE: TimeDelta = TimeDelta::days(5);
/// How far back unpaid tax is looked for. A transfer can be recorded late.
const MONTHS_WATCHED: usize = 6;

/// What one freelancer was paid for one month's sales, in won.
#[derive(FromQueryResult, Serialize, ToSchema)]
pub(crate) struct WithheldFrom {
    pub seller_id: String,
    pub name: String,
    /// The month of the sales (귀속연월).
    pub earned_in: String,
    pub statements: i64,
    /// Before tax.
    pub pay: i64,
    pub income_tax: i64,
    pub local_tax: i64,
    /// What was transferred.
    pub amount: i64,
}

pub(crate) struct Withholding {
    pub month: Months,
    pub due_on: NaiveDate,
    pub sellers: Vec<WithheldFrom>,
    pub payments: Vec<Model>,
}

impl Withholding {
    /// By the day of each transfer, whenever that was recorded.
    pub(crate) async fn of(db: &impl ConnectionTrait, month: Months) -> Result<Self, Error> {
        let sql = "
            SELECT s.seller_id, r.name, SUBSTR(s.day, 1, 7) AS earned_in, COUNT(*) AS statements,
                CAST(SUM(s.amount + s.income_tax + s.local_tax) AS BIGINT) AS pay, CAST(SUM(s.amount) AS BIGINT) AS amount,
                CAST(SUM(s.income_tax) AS BIGINT) AS income_tax, CAST(SUM(s.local_tax) AS BIGINT) AS local_tax
            FROM statements s JOIN sellers r ON r.id = s.seller_id
            WHERE s.kind = 'freelancer' AND s.paid_at >= ? AND s.paid_at < ? GROUP BY 1, 2, 3 ORDER BY 1, 3";
        let span: [Timestamp; 2] = [month.span().start, month.span().end];
        let payments = Entity::find().filter(Column::Month.eq(month.to_string()));
        let eve = month
            .next()
            .first_day()
            .with_day(DUE_DAY - 1)
            .unwrap_or_default();
        Ok(Self {
            month,
            due_on: queries::business_days(db).await?.after(eve, 1),
            sellers: sql::rows(db, sql, span.map(Into::into)).await?,
            payments: payments.order_by_asc(Column::CreatedAt).all(db).await?,
        })
    }

    pub(crate) fn withheld(&self, tax: WithheldTax) -> i64 {
        let of = |seller: &WithheldFrom| match tax {
            WithheldTax::Income => seller.income_tax,
            WithheldTax::Local => seller.local_tax,
        };
        self.sellers.iter().map(of).sum()
    }

    pub(crate) fn owed(&self, tax: WithheldTax) -> i64 {
        let paid = self.payments.iter().filter(|payment| payment.tax == tax);
        self.withheld(tax) - paid.map(|payment| payment.amount).sum::<i64>()
    }

    fn all_owed(&self) -> i64 {
        WithheldTax::ALL.iter().map(|&tax| self.owed(tax)).sum()
    }

    /// The CSV for the 간이지급명세서. Its filer fills in the two columns that we do not keep.
    pub(crate) fn file(&self) -> Vec<u8> {
        const COLUMNS: &[&str] = &[
            "지급연월",
            "귀속연월",
            "판매자 ID",
            "성명",
            "주민등록번호",
            "업종코드",
            "지급 건수",
            "지급액",
            "세율(%)",
            "소득세",
            "지방소득세",
            "차인지급액",
        ];
        let row = |seller: &WithheldFrom| {
            // Excel would turn 2027-01 into a date.
            let [paid_in, earned_in] =
                [&self.month.to_string(), &seller.earned_in].map(|month| month.replace('-', ""));
            json!({
                "지급연월": paid_in, "귀속연월": earned_in, "판매자 ID": seller.seller_id, "성명": seller.name,
                "지급 건수": seller.statements, "지급액": seller.pay, "세율(%)": INCOME_TAX_PERCENT,
                "소득세": seller.income_tax, "지방소득세": seller.local_tax, "차인지급액": seller.amount,
            })
        };
        [
            write::header(COLUMNS),
            write::rows(COLUMNS, &self.sellers.iter().map(row).collect::<Vec<_>>()),
        ]
        .concat()
    }
}

pub(crate) struct TaxPayment {
    pub tax: WithheldTax,
    pub amount: i64,
    pub reference: String,
    /// Today by default.
    pub paid_on: Option<NaiveDate>,
}

/// Safe to repeat.
pub(crate) async fn record_payment(
    app: &App,
    actor: &Actor,
    month: Months,
    paid: TaxPayment,
) -> Result<(), Error> {
    let TaxPayment {
        tax,
        amount,
        reference,
        paid_on,
    } = paid;
    let mut tx = super::begin(app, actor).await?;
    let (withholding, today) = (Withholding::of(tx.db(), month).await?, day_of(tx.now));
    let day = paid_on.unwrap_or(today);
    match (withholding.payments.iter())
        .find(|known| (known.tax, &known.reference) == (tax, &reference))
    {
        Some(known) if known.amount == amount => return Ok(()),
        Some(known) => {
            return Err(Error::invalid(
                "reference",
                Complaint::ReferenceUsed {
                    amount: Money::won(known.amount),
                },
            ));
        }
        None if amount > withholding.owed(tax) => {
            return Err(Error::invalid(
                "amount",
                Complaint::MoreThanOwed {
                    owed: Money::won(withholding.owed(tax)),
                },
            ));
        }
        None if !(month.first_day()..=today).contains(&day) => {
            return Err(Error::invalid(
                "paid_on",
                Complaint::NotADayFrom {
                    first: month.first_day(),
                },
            ));
        }
        None => {}
    }
    tx.post_on(
        day,
        &Posting::tax_payment(tax, amount),
        &format!("{month} {reference}"),
    )
    .await?;
    tx.insert([Model {
        month: month.to_string(),
        tax,
        reference,
        amount,
        created_at: tx.now,
        created_by: tx.by(),
    }])
    .await?;
    if amount == withholding.all_owed() {
        incidents::resolve(
            &tx,
            &[IncidentCause::WithholdingDue],
            &month.to_string(),
            &Resolution::WithholdingPaid,
        )
        .await?;
    }
    Ok(tx.commit().await?)
}

/// Tells a person of tax that is about to be late. An incident that is closed with the tax unpaid opens again.
pub(super) async fn remind(app: &App) -> Result<(), Error> {
    let today = day_of(app.store.now());
    let months = std::iter::successors(Some(Months::of(today).previous()), |month| {
        Some(month.previous())
    });
    for month in months.take(MONTHS_WATCHED) {
        let withholding = Withholding::of(app.store.reader(), month).await?;
        let (amount, due_on) = (Money::won(withholding.all_owed()), withholding.due_on);
        if amount.minor() > 0 && due_on - TOLD_BEFORE <= today {
            let month = month.to_string();
            app.report(
                &month.clone(),
                Incident::WithholdingDue {
                    month,
                    amount,
                    due_on,
                },
            )
            .await?;
        }
    }
    Ok(())
}
