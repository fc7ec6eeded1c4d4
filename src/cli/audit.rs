//! `hanbeon audit`.

use std::process::ExitCode;

use super::{CliError, exit_code, say};
use crate::config::Config;
use crate::store::Store;
use crate::store::audit::CHECKS;

pub(super) async fn run(config: &Config) -> Result<ExitCode, CliError> {
    let findings = Store::open_existing(config).await?.audit().await?;
    for finding in &findings {
        say(format!("{}: {}", finding.problem, finding.ids.join(", ")));
    }
    say(format!(
        "audit: {} of {} checks hold",
        CHECKS.len() - findings.len(),
        CHECKS.len()
    ));
    Ok(exit_code(findings.is_empty()))
}
