//! `hanbeon doctor`.

use std::process::ExitCode;

use super::{Configured, exit_code, say};
use crate::flows::doctor::{self, CheckResult};

pub(super) async fn run(configured: &Configured) -> ExitCode {
    let mut is_well = true;
    let mut show = |part: &str, result| {
        is_well &= !matches!(result, CheckResult::Fails(_));
        say(match result {
            CheckResult::Passes => format!("ok    {part}"),
            CheckResult::Note(advice) => format!("note  {part}: {advice}"),
            CheckResult::Fails(advice) => format!("FAIL  {part}: {advice}"),
        });
    };
    let examined = async { doctor::examine(&configured.load()?, &mut show).await };
    if let Err(error) = examined.await {
        show("configuration", CheckResult::Fails(error.to_string()));
    }
    exit_code(is_well)
}
