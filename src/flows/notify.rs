//! Delivers alerts.

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use serde_json::Value;

use super::{App, Error, Next};
use crate::domain::actor::Actor;
use crate::domain::language::{Lang, Phrase};
use crate::domain::messages::{self, Alert};
use crate::notifiers::slack::SlackError;
use crate::store::entities::job::{Column, Entity, Model};
use crate::store::job::{Job, Lane};

/// Fewer than this are sent one by one.
const SUMMED_FROM: usize = 4;
const MOST_SUMMED: u64 = 1_000;
const LINKS_IN_A_SUM: usize = 10;

/// Every alert is logged, in English, so none is lost where Slack is not set up. A backlog of its
/// cause goes with it as one line, so that it holds up no other cause.
pub(crate) async fn alert(
    app: &App,
    id: &str,
    english: &str,
    data: Option<&Value>,
    link: Option<&str>,
) -> Result<Next, Error> {
    let words = |lang| {
        let words = messages::read_back::<Alert>(english, data, lang);
        link.map_or_else(|| words.clone(), |link| format!("{words}\n{link}"))
    };
    tracing::warn!(text = words(Lang::English), "alert");
    let Some(slack) = &app.slack else {
        return Ok(Next::Done);
    };
    let backlog = backlog(app, id).await?;
    let mut lines = vec![words(slack.language)];
    if !backlog.is_empty() {
        lines.push(
            Alert::MoreOfTheSame {
                count: backlog.len(),
            }
            .say(slack.language),
        );
        lines.extend(
            backlog
                .iter()
                .filter_map(|waiting| waiting.link.clone())
                .take(LINKS_IN_A_SUM),
        );
        lines.dedup();
    }
    match slack.post(&lines.join("\n")).await {
        Ok(()) => forget(app, backlog).await.map(|()| Next::Done),
        Err(SlackError::RateLimited(wait)) => Ok(Next::At(app.store.now() + wait)),
        Err(error) => Err(error.into()),
    }
}

struct Waiting {
    key: String,
    text: String,
    link: Option<String>,
}

/// The other alerts with the cause of `id`, if there are enough to sum up. One that has an incident
/// of its own must run, to close that.
async fn backlog(app: &App, id: &str) -> Result<Vec<Waiting>, Error> {
    let Some((cause, _)) = id.rsplit_once(':') else {
        return Ok(Vec::new());
    };
    let idle = Entity::find()
        .filter(Column::Lane.eq(Lane::Alerts.name()))
        .filter(Column::Key.starts_with(format!("alert:{cause}:")))
        .filter(Column::Lease.is_null())
        .filter(Expr::cust("NOT EXISTS (SELECT 1 FROM incidents n WHERE n.subject = jobs.key AND n.resolved_at IS NULL)"));
    let rows = idle
        .order_by_asc(Column::RunAt)
        .limit(MOST_SUMMED)
        .all(app.store.reader())
        .await?;
    let read = |Model { key, payload, .. }| match serde_json::from_value(payload) {
        Ok(Job::Alert { text, link, .. }) => Some(Waiting { key, text, link }),
        _ => None,
    };
    let is_enough = rows.len() >= SUMMED_FROM;
    Ok(rows
        .into_iter()
        .filter(|_| is_enough)
        .filter_map(read)
        .collect())
}

async fn forget(app: &App, sent: Vec<Waiting>) -> Result<(), Error> {
    if sent.is_empty() {
        return Ok(());
    }
    for Waiting { text, link, .. } in &sent {
        tracing::warn!(text, link, "alert");
    }
    let tx = app.store.begin(&Actor::System).await?;
    Entity::delete_many()
        .filter(Column::Key.is_in(sent.into_iter().map(|waiting| waiting.key)))
        .exec(tx.db())
        .await?;
    Ok(tx.commit().await?)
}
