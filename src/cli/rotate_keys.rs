//! `hanbeon rotate-keys`.

use std::process::ExitCode;

use super::{CliError, exit_code, say};
use crate::config::Config;
use crate::flows::App;

pub(super) async fn run(config: Config) -> Result<ExitCode, CliError> {
    let app = App::attach(config).await?;
    let moved = app.store.reseal_secrets(&app.cipher).await?;
    let left = app.store.count_stale_secrets(&app.cipher).await?;
    say(match left {
        0 => format!(
            "rotate-keys: {moved} values encrypted anew. All are now under the key that is listed first in `encryption_keys`, which must stay"
        ),
        _ => format!(
            "rotate-keys: {left} values were written under an earlier key meanwhile. Put the new key first on every server, and run this again"
        ),
    });
    Ok(exit_code(left == 0))
}
