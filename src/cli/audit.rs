//! `hanbeon audit`.

use std::process::ExitCode;

use super::{CliError, exit_code, say};
use crate::config::Config;
use crate::store::Store;
use crate::store::audit::CHECKS;

pub(super) async fn run(config: &Config) -> Result<ExitCode, CliError> {
    let violations = Store::open_existing(config).await?.audit().await?;
    for violation in &violations {
        say(format!(
            "{}: {}",
            violation.problem,
            violation.ids.join(", ")
        ));
    }
    say(format!(
        "audit: {} of {} checks hold",
        CHECKS.len() - violations.len(),
        CHECKS.len()
    ));
    Ok(exit_code(violations.is_empty()))
}
