//! Draws up a seller's statements from their account in the ledger.

use std::collections::BTreeMap;

use chrono::{NaiveDate, TimeDelta};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder};

use super::lines::{self, Unsettled};
use super::{begin, set_off};
use crate::domain::actor::Actor;
use crate::domain::calendar::{day_of, whole_day};
use crate::domain::ids::derived_id;
use crate::domain::ledger::{Account, Posting, PostingKind};
use crate::domain::months::Months;
use crate::domain::seller::{FeeLine, PayoutPeriod, SellerKind, fees, priced_at};
use crate::domain::statement::{HeldBecause, StatementStatus};
use crate::flows::{App, Error};
use crate::gateways::capabilities;
use crate::store::entities::statement::{Column, Entity, Model};
use crate::store::entities::{seller, seller_terms};
use crate::store::job::Job;
use crate::store::{Tx, queries, sql};

/// For so long a month's statement waits for a reconciliation that is behind. A sale that it goes
/// without waits a whole month.
const WAIT_FOR_RECONCILIATION: TimeDelta = TimeDelta::days(5);

/// Which statement a seller's line goes on.
pub(super) struct Schedule {
    period: PayoutPeriod,
    /// The first month that has no statement yet.
    open_month: Option<Months>,
}

impl Schedule {
    pub(super) async fn of(
        db: &impl ConnectionTrait,
        seller: &seller::Model,
    ) -> Result<Self, Error> {
        let monthly = of_seller(&seller.id).filter(Column::PayoutPeriod.eq(PayoutPeriod::Month));
        let last = match seller.payout_period {
            PayoutPeriod::Month => monthly.one(db).await?,
            PayoutPeriod::Day => None,
        };
        Ok(Self {
            period: seller.payout_period,
            open_month: last.map(|last| last.month().next()),
        })
    }

    /// That statement's `day`.
    pub(super) fn day(&self, line: &Unsettled) -> NaiveDate {
        let (day, month) = (day_of(line.at), Months::of(day_of(line.at)));
        match self.period {
            PayoutPeriod::Day => day,
            PayoutPeriod::Month => self
                .open_month
                .map_or(month, |open| open.max(month))
                .last_day(),
        }
    }
}

/// Newest first.
fn of_seller(seller_id: &str) -> sea_orm::Select<Entity> {
    Entity::find()
        .filter(Column::SellerId.eq(seller_id))
        .order_by_desc(Column::Number)
}

/// One for each day or month up to `through`. A seller who changed their kind in it gets one for each kind.
pub(super) async fn draw_up(
    app: &App,
    actor: &Actor,
    seller: &seller::Model,
    through: NaiveDate,
) -> Result<Vec<Model>, Error> {
    let mut tx = begin(app, actor).await?;
    let terms = queries::seller_terms(tx.db(), &seller.id).await?;
    let last = of_seller(&seller.id)
        .one(tx.db())
        .await?
        .map_or(0, |last| last.number);
    for (((day, kind), lines), number) in due_lines(&tx, seller, through)
        .await?
        .into_iter()
        .zip(last + 1..)
    {
        let [gateway_fee, platform_fee] = fees(lines.iter().map(|line| with_terms(line, &terms)));
        let sum = |refunds| -> i64 {
            let wanted = lines
                .iter()
                .filter(|line| (line.kind == PostingKind::Refund) == refunds);
            wanted.map(|line| line.amount).sum()
        };
        let (sales, refunds, carried_in) =
            (sum(false), -sum(true), carried(tx.db(), &seller.id).await?);
        let pay = sales - refunds - gateway_fee - platform_fee + carried_in;
        let untaxed = Model {
            // A database that was restored from a backup arrives at the same id, and finds its payout.
            id: derived_id("st", &format!("{} {number} {day}", seller.id)),
            seller_id: seller.id.clone(),
            number,
            day: day.to_string(),
            payout_period: seller.payout_period,
            kind,
            status: if pay > 0 {
                StatementStatus::Due
            } else {
                StatementStatus::Carried
            },
            sales,
            refunds,
            gateway_fee,
            platform_fee,
            carried_in,
            set_off: 0,
            income_tax: 0,
            local_tax: 0,
            amount: pay,
            attempt: 1,
            sent_at: None,
            reference: None,
            sheet_id: None,
            account: None,
            failure: None,
            paid_at: None,
            created_at: tx.now,
            updated_by: tx.by(),
        };
        tx.insert([untaxed.paying(pay)]).await?;
        lines::put_on(&tx, &untaxed, &lines).await?;
        let account = Account::Seller(seller.id.clone());
        tx.post_about(
            &Posting::commission(&account, kind, gateway_fee, platform_fee),
            &untaxed.id,
        );
    }
    tx.post_now().await?;
    set_off::apply(&mut tx, &seller.id).await?;
    if seller.toss_seller_id.is_some() {
        let due = of_seller(&seller.id).filter(Column::Status.eq(StatementStatus::Due));
        for statement in due.all(tx.db()).await? {
            tx.enqueue_now(Job::Payout { id: statement.id });
        }
    }
    let mut made = of_seller(&seller.id)
        .filter(Column::Number.gt(last))
        .all(tx.db())
        .await?;
    made.reverse();
    tx.commit().await?;
    Ok(made)
}

/// By their statement's day, and the seller's kind at their sale.
async fn due_lines(
    tx: &Tx,
    seller: &seller::Model,
    through: NaiveDate,
) -> Result<BTreeMap<(NaiveDate, SellerKind), Vec<Unsettled>>, Error> {
    let (schedule, mut due) = (
        Schedule::of(tx.db(), seller).await?,
        BTreeMap::<_, Vec<_>>::new(),
    );
    let is_monthly = seller.payout_period == PayoutPeriod::Month;
    let mut last = through;
    if is_monthly && Months::of(through).last_day() != through {
        last = Months::of(through).previous().last_day();
    }
    let unsettled = lines::unsettled(tx.db(), &seller.id, whole_day(last).end).await?;
    let is_behind = |line: &Unsettled| {
        line.held() == Some(HeldBecause::Unreconciled)
            && Months::of(day_of(line.at)) == Months::of(last)
    };
    if is_monthly && through < last + WAIT_FOR_RECONCILIATION && unsettled.iter().any(is_behind) {
        last = Months::of(last).previous().last_day();
    }
    for line in unsettled {
        let (day, kind) = (
            schedule.day(&line),
            SellerKind::of(&seller.id, line.freelancers.as_ref()),
        );
        if day <= last && line.held().is_none() {
            due.entry((day, kind)).or_default().push(line);
        }
    }
    Ok(due)
}

/// What the seller's statements so far leave for the next: what was set off, less any shortfall.
pub(super) async fn carried(db: &impl ConnectionTrait, seller_id: &str) -> Result<i64, Error> {
    let sql = "SELECT SUM(set_off + CASE WHEN amount < 0 THEN amount ELSE 0 END - carried_in) FROM statements WHERE seller_id = ?";
    Ok(sql::sum(db, sql, [seller_id.into()]).await?)
}

fn with_terms(line: &Unsettled, terms: &[seller_terms::Model]) -> FeeLine {
    let terms = seller_terms::in_force(terms, priced_at(line.paid_at, line.booked_at));
    let [gateway, platform] = terms.map_or([0; 2], |terms| {
        [terms.gateway_fee_bp, terms.platform_fee_bp]
    });
    let met_a_gateway = capabilities::of(line.gateway).answers;
    FeeLine {
        kind: line.kind,
        amount: line.amount,
        before: line.earlier,
        rates: [if met_a_gateway { gateway } else { 0 }, platform],
        refund_returns_fees: terms.is_some_and(|terms| terms.refund_returns_fees),
    }
}
