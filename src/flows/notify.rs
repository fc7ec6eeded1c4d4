//! Delivers alerts.

use super::{App, Error, Next};
use crate::domain::language::Lang;
use crate::domain::messages;
use crate::domain::messages::Alert;
use crate::notifiers::slack::SlackError;
use serde_json::Value;

/// Every alert is logged, in English, so none is lost where Slack is not set up.
pub(crate) async fn alert(
    app: &App,
    english: &str,
    data: Option<&Value>,
    link: Option<&str>,
) -> Result<Next, Error> {
    let text = |lang| {
        let words = messages::read_back::<Alert>(english, data, lang);
        link.map_or_else(|| words.clone(), |link| format!("{words}\n{link}"))
    };
    tracing::warn!(text = text(Lang::English), "alert");
    let Some(slack) = &app.slack else {
        return Ok(Next::Done);
    };
    match slack.post(&text(slack.language)).await {
        Ok(()) => Ok(Next::Done),
        Err(SlackError::RateLimited(wait)) => Ok(Next::At(app.store.now() + wait)),
        Err(error) => Err(error.into()),
    }
}
