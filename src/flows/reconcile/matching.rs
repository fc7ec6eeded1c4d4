//! Matches a batch of a gateway's lines with our payments and refunds. What it keeps between
//! batches is one hash for each row that has matched.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use sea_orm::{EntityTrait, FromQueryResult};

use crate::domain::actor::Actor;
use crate::domain::calendar::{Timestamp, day_of};

use crate::domain::line::{Entry, Line};
use crate::domain::messages::Failure;
use crate::domain::payment::{GatewayApi, Provider};
use crate::flows::books::deposits;
use crate::flows::{App, Error};
use crate::store::entities::seller;
use crate::store::sql::{self, repeated};
use crate::store::{marks, queries};

/// More than this is the wrong file or the wrong account, and each would cost an inquiry.
const MAX_SUSPECTS: usize = 100_000;
const PAGE: usize = 5_000;

pub(super) struct Matcher<'a> {
    app: &'a App,
    purpose: Purpose<'a>,
    hasher: RandomState,
    matched: HashSet<u64>,
    /// Lines whose deposit is still to come, and will be booked then.
    pub not_due: u64,
}

enum Purpose<'a> {
    /// A gateway's own list. Sellers are paid only for payments that it has confirmed.
    Confirming { for_sellers: bool },
    /// A statement of what was paid into our bank account, from this source.
    Clearing(&'a str),
}

pub(super) struct Suspect {
    pub api: Option<GatewayApi>,
    pub line: Line,
}

/// A payment, or a refund that its gateway has made or accepted.
#[derive(FromQueryResult)]
struct Ours {
    id: String,
    order_id: String,
    is_refund: bool,
    provider: Provider,
    transaction_id: String,
    amount: i64,
    /// Only won that is in the ledger can be cleared from it.
    clearable: bool,
    /// For a refund whose deposit is booked, which one that was.
    deposit: Option<String>,
}

#[derive(FromQueryResult)]
struct Dated {
    id: String,
    order_id: String,
    gateway: GatewayApi,
    amount: i64,
    at: Timestamp,
}

pub(super) fn check_count(suspects: usize) -> Result<(), Error> {
    if suspects > MAX_SUSPECTS {
        return Err(Error::Conflict(Failure::TooManyDifferences));
    }
    Ok(())
}

impl<'a> Matcher<'a> {
    pub(super) async fn confirming(app: &'a App) -> Result<Self, Error> {
        let for_sellers = seller::Entity::find()
            .one(app.store.reader())
            .await?
            .is_some();
        Ok(Self::new(app, Purpose::Confirming { for_sellers }))
    }

    pub(super) fn clearing(app: &'a App, source: &'a str) -> Self {
        Self::new(app, Purpose::Clearing(source))
    }

    fn new(app: &'a App, purpose: Purpose<'a>) -> Self {
        Self {
            app,
            purpose,
            hasher: RandomState::new(),
            matched: HashSet::new(),
            not_due: 0,
        }
    }

    /// Gives the lines that match nothing of ours.
    pub(super) async fn check(
        &mut self,
        api: Option<GatewayApi>,
        lines: Vec<Line>,
    ) -> Result<Vec<Suspect>, Error> {
        let rows = self.ours(&lines).await?;
        let mut by_order = HashMap::<&str, Vec<&Ours>>::new();
        for row in &rows {
            by_order.entry(&row.order_id).or_default().push(row);
        }
        let (mut suspects, mut pairs) = (Vec::new(), Vec::new());
        for line in lines {
            match self.pair(
                &line,
                by_order
                    .get(line.order_id.as_str())
                    .map_or(&[], Vec::as_slice),
            ) {
                Some(row) => pairs.push((row, line)),
                None if self.is_legacy(&line.order_id).await? => {}
                None => suspects.push(Suspect { api, line }),
            }
        }
        match self.purpose {
            Purpose::Confirming { .. } => {
                self.confirm(
                    pairs
                        .iter()
                        .filter(|(row, _)| !row.is_refund)
                        .map(|(row, _)| row.id.as_str())
                        .collect(),
                )
                .await?
            }
            Purpose::Clearing(source) => self.clear(source, &pairs).await?,
        }
        Ok(suspects)
    }

    /// An id of ours can begin with the old system's prefix by chance.
    async fn is_legacy(&self, id: &str) -> Result<bool, Error> {
        Ok(self.app.config.is_legacy(id)
            && match id.parse() {
                Ok(id) => queries::order(self.app.store.reader(), &id)
                    .await?
                    .is_none(),
                Err(_) => true,
            })
    }

    fn pair<'r>(&mut self, line: &Line, rows: &[&'r Ours]) -> Option<&'r Ours> {
        // A statement can name a payment by the id of the PG behind our gateway.
        let named = |row: &&Ours| {
            line.transaction_id
                .as_ref()
                .is_none_or(|id| *id == row.transaction_id)
        };
        let by_amount_alone = matches!(self.purpose, Purpose::Clearing(_))
            && !rows.iter().copied().any(|row| named(&row));
        let candidates = || {
            rows.iter()
                .copied()
                .filter(|row| by_amount_alone || named(row))
        };
        let (is_refund, amount) = match line.entry {
            Entry::Sale(amount) => (false, amount),
            // A list cannot tell a new refund from an earlier one of the same amount. An inquiry can.
            Entry::Refund(_) if matches!(self.purpose, Purpose::Confirming { .. }) => return None,
            Entry::Refund(amount) => (true, amount),
            Entry::Payment { amount, returned } => {
                let payment = candidates().find(|row| !row.is_refund && row.amount == amount)?;
                let refunded: i64 = candidates()
                    .filter(|row| row.is_refund)
                    .map(|row| row.amount)
                    .sum();
                self.matched.extend(
                    candidates()
                        .filter(|_| refunded == returned)
                        .map(|row| self.hasher.hash_one(&row.id)),
                );
                return Some(payment).filter(|_| refunded == returned);
            }
            Entry::Unclear => return None,
        };
        let deposit = self.deposit_of(line);
        let has_date = line.clearing.is_some_and(|clearing| clearing.on.is_some());
        let fits = |row: &&Ours| {
            (row.is_refund, row.amount) == (is_refund, amount)
                && (!has_date || row.deposit.is_none() || row.deposit == deposit)
        };
        let mut fitting: Vec<_> = candidates().filter(fits).collect();
        fitting.sort_by_key(|row| (row.deposit != deposit, row.deposit.is_some()));
        fitting
            .into_iter()
            .find(|row| self.matched.insert(self.hasher.hash_one(&row.id)))
    }

    /// What tells a refund's line from that of an earlier refund of the same amount.
    fn deposit_of(&self, line: &Line) -> Option<String> {
        let (Purpose::Clearing(source), Entry::Refund(_)) = (&self.purpose, line.entry) else {
            return None;
        };
        Some(format!(
            "deposit of {}",
            line.clearing?
                .on
                .map_or_else(|| (*source).to_owned(), |day| day.to_string())
        ))
    }

    async fn ours(&self, lines: &[Line]) -> Result<Vec<Ours>, Error> {
        let ids = |lines: &mut dyn Iterator<Item = &Line>| {
            lines
                .map(|line| line.order_id.as_str().into())
                .collect::<Vec<sea_orm::Value>>()
        };
        let all = ids(&mut lines.iter());
        let with_refunds = ids(&mut lines
            .iter()
            .filter(|line| !matches!(line.entry, Entry::Sale(_))));
        let shared = "p.order_id, p.provider, p.transaction_id, p.booked AND p.currency = 'KRW' AS clearable";
        let payments = format!(
            "SELECT p.id, FALSE AS is_refund, p.amount, CAST(NULL AS TEXT) AS deposit, {shared} FROM payments p WHERE p.decision <> 'reversed' AND p.order_id"
        );
        let refunds = format!(
            "SELECT r.id, TRUE AS is_refund, r.amount, {shared},
                (SELECT MAX(m.mark) FROM marks m WHERE m.id = r.id AND m.mark LIKE 'deposit of %') AS deposit
             FROM refunds r JOIN payments p ON p.id = r.payment_id
             WHERE r.status <> 'failed' AND r.cancel_id IS NOT NULL AND r.transfer IS NULL AND r.order_id"
        );
        let mut rows = Vec::new();
        for (select, ids) in [(payments, all), (refunds, with_refunds)]
            .into_iter()
            .filter(|(_, ids)| !ids.is_empty())
        {
            rows.extend(
                sql::rows(
                    self.app.store.reader(),
                    &format!("{select} IN ({})", repeated("?", ids.len())),
                    ids,
                )
                .await?,
            );
        }
        Ok(rows)
    }

    /// Records that the gateway agrees about these payments.
    pub(super) async fn confirm(&self, payment_ids: Vec<&str>) -> Result<(), Error> {
        if matches!(self.purpose, Purpose::Confirming { for_sellers: true })
            && !payment_ids.is_empty()
        {
            let tx = self.app.store.begin(&Actor::System).await?;
            marks::set(&tx, marks::RECONCILED, payment_ids).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// Books the deposits that no earlier run has booked.
    async fn clear(&mut self, source: &str, pairs: &[(&Ours, Line)]) -> Result<(), Error> {
        let today = day_of(self.app.store.now());
        let cleared = pairs
            .iter()
            .filter(|(row, _)| row.clearable)
            .filter_map(|(row, line)| Some((*row, line, line.clearing?)));
        let paid: Vec<_> = cleared.collect();
        let later = paid
            .iter()
            .filter(|(.., clearing)| clearing.on > Some(today));
        self.not_due += u64::try_from(later.count()).unwrap_or(0);
        if paid.is_empty() {
            return Ok(());
        }
        let mut tx = deposits::begin(self.app).await?;
        let new = marks::set(
            &tx,
            marks::DEPOSITED,
            paid.iter().map(|(row, ..)| row.id.as_str()).collect(),
        )
        .await?;
        let mut sums = BTreeMap::<_, (i64, i64)>::new();
        for (row, line, clearing) in paid.into_iter().filter(|(row, ..)| new.contains(&row.id)) {
            if let Some(deposit) = self.deposit_of(line) {
                marks::set_one(&tx, deposit, &row.id).await?;
            }
            let (gross, fee) = sums
                .entry((row.provider, clearing.on.unwrap_or(today)))
                .or_default();
            (*gross, *fee) = (*gross + line.entry.signed(), *fee + clearing.fee);
        }
        for (whose, amounts) in sums {
            deposits::book(self.app, &mut tx, source, whose, amounts).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Our payments of `span` at `apis` that no line has matched: those on `route`, or else all, and our refunds too.
    pub(super) async fn unlisted(
        &self,
        span: &Range<Timestamp>,
        apis: &[GatewayApi],
        route: Option<&str>,
    ) -> Result<Vec<Suspect>, Error> {
        let payments = "SELECT p.id, p.order_id, p.gateway, p.amount, p.paid_at AS at FROM payments p JOIN orders o ON o.id = p.order_id
                        WHERE p.booked AND p.provider <> 'bank' AND p.decision <> 'reversed' AND COALESCE(o.route, '') = COALESCE(?, o.route, '')";
        let refunds = "SELECT r.id, r.order_id, p.gateway, -r.amount AS amount, r.finished_at AS at FROM refunds r JOIN payments p ON p.id = r.payment_id
                       WHERE p.booked AND r.status = 'succeeded' AND r.transfer IS NULL AND CAST(? AS TEXT) IS NULL";
        let mut suspects = Vec::new();
        for select in [payments, refunds] {
            let sql = format!(
                "SELECT * FROM ({select}) AS ours WHERE at >= ? AND (at > ? OR id > ?) AND at < ? ORDER BY at, id LIMIT {PAGE}"
            );
            let mut after = Some((span.start, String::new()));
            while let Some((at, id)) = after {
                let values = [
                    route.map(str::to_owned).into(),
                    at.into(),
                    at.into(),
                    id.into(),
                    span.end.into(),
                ];
                let page: Vec<Dated> = sql::rows(self.app.store.reader(), &sql, values).await?;
                after = page
                    .last()
                    .filter(|_| page.len() == PAGE)
                    .map(|last| (last.at, last.id.clone()));
                let unmatched = page.into_iter().filter(|row| {
                    apis.contains(&row.gateway)
                        && !self.matched.contains(&self.hasher.hash_one(&row.id))
                });
                suspects.extend(unmatched.map(|row| Suspect {
                    api: Some(row.gateway),
                    line: Line {
                        order_id: row.order_id,
                        transaction_id: None,
                        entry: Entry::of(row.amount),
                        clearing: None,
                    },
                }));
                check_count(suspects.len())?;
            }
        }
        Ok(suspects)
    }
}
