//! Delivers alerts.

use super::{App, Error, Next};
use crate::notifiers::slack::SlackError;

/// Every alert is logged, so none is lost where Slack is not set up.
pub(crate) async fn alert(app: &App, text: &str) -> Result<Next, Error> {
    tracing::warn!(text, "alert");
    let Some(slack) = &app.slack else {
        return Ok(Next::Done);
    };
    match slack.post(text).await {
        Ok(()) => Ok(Next::Done),
        Err(SlackError::RateLimited(wait)) => Ok(Next::At(app.store.now() + wait)),
        Err(error) => Err(error.into()),
    }
}
