//! Compares our books with a gateway's, line by line.
//!
//! A line that does not match is only a suspicion. Its order is synced, which mends a lost webhook,
//! and an inquiry then decides. So midnight, or a refund on a later day, raises no finding.

mod matching;
mod recheck;
mod verdict;

use std::collections::HashSet;
use std::path::PathBuf;

use chrono::{Datelike, NaiveDate, TimeDelta};
use tokio::sync::mpsc;

use self::matching::{Matcher, Suspect};
use super::{App, Error};
use crate::domain::actor::Actor;
use crate::domain::calendar::{day_of, whole_day};
use crate::domain::ids::new_id;
use crate::domain::line::Line;
use crate::domain::messages::{Alert, ErrorCause, Incident, Lines, stored};
use crate::domain::payment::GatewayApi;
use crate::domain::text::storable_text;
use crate::sheets::Encoding;
use crate::sheets::settlement::{self, Layout};
use crate::steps::incidents;
use crate::store::deadline;
use crate::store::entities::{reconciliation, reconciliation_finding};

pub(super) use self::recheck::recheck;
pub(crate) use self::verdict::Finding;

/// The rest are counted, and printed by the command.
const MAX_INCIDENTS: usize = 1_000;
const FINDINGS_IN_AN_ALERT: usize = 10;
/// The source of a run that asked the gateways, and read no file.
pub(crate) const GATEWAYS: &str = "gateways";
/// When Toss has all of a day's settlements is unconfirmed, so these days are read again.
const TRAILING_DAYS: TimeDelta = TimeDelta::days(3);
/// A PG's clock and its gateway's can put a payment on different sides of midnight.
const MIDNIGHT_MARGIN: TimeDelta = TimeDelta::minutes(2);

#[derive(Default)]
pub(crate) struct Outcome {
    pub compared: u64,
    pub mended: u64,
    /// Lines of a file whose deposit is still to come.
    pub not_due: u64,
    pub findings: Vec<Finding>,
    /// The gateways that could not be compared to the end. They accuse nobody.
    pub failed: Vec<(GatewayApi, Error)>,
}

/// Told how many lines have been compared so far.
pub(crate) type Progress<'a> = &'a (dyn Fn(u64) + Sync);

pub(crate) struct File {
    /// What the run is listed as.
    pub name: String,
    pub path: PathBuf,
    pub layout: Layout,
    pub encoding: Encoding,
    /// A route and a day whose every sale the file should have.
    pub covers: Option<(String, NaiveDate)>,
}

/// Whether `day` is today in Seoul or before it, and one that the databases can store.
pub(crate) fn has_begun(app: &App, day: NaiveDate) -> bool {
    day.year() >= 1970 && day <= day_of(app.store.now())
}

/// Compares one day in Seoul with every gateway.
pub(crate) async fn day(
    app: &App,
    day: NaiveDate,
    progress: Progress<'_>,
) -> Result<Outcome, Error> {
    day_at(app, day, &app.gateways.accounts(), progress).await
}

/// The same with some of them. One that fails does not stop the others.
pub(crate) async fn day_at(
    app: &App,
    day: NaiveDate,
    apis: &[GatewayApi],
    progress: Progress<'_>,
) -> Result<Outcome, Error> {
    let mut outcome = Outcome::default();
    for &api in apis {
        let sound = outcome.findings.len();
        let work = one_gateway(app, day, api, &mut outcome, progress);
        if let Err(error) = deadline::allow(deadline::BOOKS, work).await {
            outcome.findings.truncate(sound);
            outcome.failed.push((api, error));
        }
    }
    record(app, GATEWAYS, Some(day), Ok(outcome)).await
}

async fn one_gateway(
    app: &App,
    day: NaiveDate,
    api: GatewayApi,
    outcome: &mut Outcome,
    progress: Progress<'_>,
) -> Result<(), Error> {
    let (mut matcher, span) = (Matcher::confirming(app).await?, whole_day(day));
    let listed = async |sink| Ok(app.gateways.get(api)?.list(span.clone(), sink).await?);
    let mut suspects = compare(&mut matcher, Some(api), listed, outcome, progress).await?;
    suspects.extend(
        matcher
            .unlisted(&span, &app.gateways.listed_by(api), None)
            .await?,
    );
    verdict::by_inquiry(app, &mut matcher, suspects, outcome).await?;

    if let Some(toss) = app.gateways.depositing(api) {
        let mut matcher = Matcher::clearing(app, api.as_str());
        // The next day too, so that a month's last deposit is known before the month ends.
        let days = day - TRAILING_DAYS..=day + TimeDelta::days(1);
        let listed = async |sink| Ok(toss.deposits(days, sink).await?);
        let suspects = compare(&mut matcher, Some(api), listed, outcome, progress).await?;
        verdict::by_statement(app, &mut matcher, suspects, outcome).await?;
    }
    Ok(())
}

/// Compares a settlement file that [`settlement::check`] has found sound.
pub(crate) async fn file(app: &App, file: File, progress: Progress<'_>) -> Result<Outcome, Error> {
    let File {
        name,
        path,
        layout,
        encoding,
        covers,
    } = file;
    let name = storable_text(&name);
    let work = async {
        let (mut outcome, mut matcher) = (Outcome::default(), Matcher::clearing(app, &name));
        let read = async |sink| {
            let reading = tokio::task::spawn_blocking(move || {
                settlement::stream(&path, &layout, encoding, &sink)
            });
            Ok(reading.await.map_err(|_| Error::Busy)??)
        };
        let suspects = compare(&mut matcher, None, read, &mut outcome, progress).await?;
        verdict::by_statement(app, &mut matcher, suspects, &mut outcome).await?;
        outcome.not_due = matcher.not_due;
        if let Some((route, day)) = &covers {
            let span = whole_day(*day);
            let unlisted = matcher
                .unlisted(
                    &(span.start + MIDNIGHT_MARGIN..span.end - MIDNIGHT_MARGIN),
                    GatewayApi::ALL,
                    Some(route),
                )
                .await?;
            // One that is in the file with another amount has its finding already.
            let found: HashSet<_> = outcome
                .findings
                .iter()
                .map(|finding| finding.order_id.clone())
                .collect();
            let absent = unlisted
                .into_iter()
                .filter(|suspect| !found.contains(&suspect.line.order_id));
            outcome.findings.extend(absent.map(Finding::not_in_file));
        }
        Ok(outcome)
    };
    let result = work.await;
    record(app, &name, covers.map(|(_, day)| day), result).await
}

/// Matches what `produce` lists, a batch at a time, and gives the lines that did not match.
async fn compare<F: Future<Output = Result<(), Error>>>(
    matcher: &mut Matcher<'_>,
    api: Option<GatewayApi>,
    produce: impl FnOnce(mpsc::Sender<Vec<Line>>) -> F,
    outcome: &mut Outcome,
    progress: Progress<'_>,
) -> Result<Vec<Suspect>, Error> {
    let (sink, mut batches) = mpsc::channel::<Vec<Line>>(4);
    let consume = async move {
        let mut suspects = Vec::new();
        while let Some(lines) = batches.recv().await {
            outcome.compared += u64::try_from(lines.len()).unwrap_or(0);
            suspects.extend(matcher.check(api, lines).await?);
            matching::check_count(suspects.len())?;
            progress(outcome.compared);
        }
        Ok(suspects)
    };
    tokio::try_join!(produce(sink), consume).map(|((), suspects)| suspects)
}

/// Only a run that got to its end accuses anybody.
async fn record(
    app: &App,
    source: &str,
    day: Option<NaiveDate>,
    mut result: Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    let mut tx = app.store.begin(&Actor::System).await?;
    let (id, nothing) = (new_id("rec"), Outcome::default());
    if let Ok(outcome) = &mut result {
        outcome.findings.sort_by_cached_key(Finding::subject);
        outcome
            .findings
            .dedup_by(|one, other| one.subject() == other.subject());
    }
    let outcome = result.as_ref().unwrap_or(&nothing);
    let mut news = Vec::new();
    for finding in outcome.findings.iter().take(MAX_INCIDENTS) {
        let order_id = finding
            .order_id
            .parse()
            .ok()
            .filter(|_| finding.is_our_order);
        let incident = Incident::Discrepancy {
            difference: finding.difference.clone(),
        };
        let opened =
            incidents::open_silently(&mut tx, &finding.subject(), order_id.as_ref(), &incident)
                .await?;
        news.extend(opened.map(|_| finding.difference.clone()));
    }
    if !news.is_empty() {
        let (findings, new) = (outcome.findings.len(), news.len());
        let first = Lines(news.into_iter().take(FINDINGS_IN_AN_ALERT).collect());
        let alert = match day.filter(|_| source == GATEWAYS) {
            Some(day) => Alert::DayReconciled {
                day,
                findings,
                new,
                first,
            },
            None => Alert::FileReconciled {
                file: source.to_owned(),
                findings,
                new,
                first,
            },
        };
        incidents::alert(&mut tx, &alert, None);
    }
    let count = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
    let error = (result.as_ref().err()).or(outcome.failed.first().map(|(_, error)| error));
    tx.insert([reconciliation::Model {
        id: id.clone(),
        source: source.to_owned(),
        day: day.map(|day| day.to_string()),
        compared: count(outcome.compared),
        mended: count(outcome.mended),
        findings: i64::try_from(outcome.findings.len()).unwrap_or(i64::MAX),
        error: error.map(|error| storable_text(&error.to_string())),
        error_data: error.map(|error| stored(&ErrorCause::from(error)).1),
        created_at: tx.now,
    }])
    .await?;
    let link = |finding: &Finding| reconciliation_finding::Model {
        reconciliation_id: id.clone(),
        subject: finding.subject(),
    };
    let links: Vec<_> = outcome
        .findings
        .iter()
        .take(MAX_INCIDENTS)
        .map(link)
        .collect();
    if !links.is_empty() {
        tx.insert(links).await?;
    }
    tx.commit().await?;
    result
}
