//! `hanbeon export`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::private_file::PrivateFile;
use super::{CliError, Configured, say};
use crate::flows::App;
use crate::flows::cut_over::export;
use crate::sheets::import::{Parsed, SubscriptionRow};
use crate::sheets::write;

#[derive(clap::Subcommand)]
pub(super) enum Sheet {
    /// The subscriptions that have not ended, with their billing keys
    Subscriptions {
        /// The CSV to create
        file: PathBuf,
        #[command(flatten)]
        configured: Configured,
    },
}

pub(super) async fn run(
    Sheet::Subscriptions { file, configured }: Sheet,
) -> Result<ExitCode, CliError> {
    let app = App::attach(configured.load()?).await?;
    let (mut sheet, mut after) = (PrivateFile::new(&file)?, String::new());
    let (mut count, mut billed_here) = (0, 0);
    sheet.write(&write::header(SubscriptionRow::COLUMNS))?;
    while let rows = export::page(&app, &after).await?
        && let Some(last) = rows.last()
    {
        sheet.write(&write::rows(
            SubscriptionRow::COLUMNS,
            &rows.iter().map(|row| &row.cells).collect::<Vec<_>>(),
        ))?;
        (count, billed_here) = (
            count + rows.len(),
            billed_here + rows.iter().filter(|row| row.billed_here).count(),
        );
        after.clone_from(&last.id);
    }
    sheet.keep()?;
    say(format!(
        "export: {count} subscriptions. {} holds billing keys, so only you can read it; delete it when you are done",
        file.display()
    ));
    if billed_here > 0 {
        say(format!(
            "note: {billed_here} are still billed here. Run `billing pause` before another system bills them"
        ));
    }
    Ok(ExitCode::SUCCESS)
}
