//! `hanbeon doctor`.

use std::process::ExitCode;

use super::{Configured, exit_code, say};
use crate::flows::doctor::{self, Finding};

pub(super) async fn run(configured: &Configured) -> ExitCode {
    let mut is_well = true;
    let mut show = |part: &str, finding| {
        is_well &= !matches!(finding, Finding::Fails(_));
        say(match finding {
            Finding::Holds => format!("ok    {part}"),
            Finding::Note(advice) => format!("note  {part}: {advice}"),
            Finding::Fails(advice) => format!("FAIL  {part}: {advice}"),
        });
    };
    let examined = async { doctor::examine(&configured.load()?, &mut show).await };
    if let Err(error) = examined.await {
        show("configuration", Finding::Fails(error.to_string()));
    }
    exit_code(is_well)
}
