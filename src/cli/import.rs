//! `hanbeon import`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::progress::Bar;
use super::{CliError, Configured, exit_code, say};
use crate::flows::cut_over::import::{self, Importable, Tally};
use crate::flows::{App, Error};
use crate::sheets::import::{AccessRow, SubscriptionRow, Table, delimiter};
use crate::sheets::{Encoding, SheetError};

#[derive(clap::Subcommand)]
pub(super) enum Sheet {
    /// Subscribers, with their billing keys. They get access, and are not billed until `billing activate`
    Subscriptions(Args),
    /// Tickets and enrollments
    Access(Args),
}

#[derive(clap::Args)]
pub(super) struct Args {
    /// A CSV or xlsx file
    sheet: PathBuf,
    #[command(flatten)]
    configured: Configured,
    /// A CSV's encoding
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    encoding: Encoding,
    /// What separates a CSV's cells: one character, or `tab`. A comma, tab or semicolon is found by itself
    #[arg(long, value_parser = delimiter)]
    delimiter: Option<u8>,
    /// Check every row and key, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) async fn run(sheet: Sheet) -> Result<ExitCode, CliError> {
    match sheet {
        Sheet::Subscriptions(args) => read::<SubscriptionRow>(args).await,
        Sheet::Access(args) => read::<AccessRow>(args).await,
    }
}

async fn read<I: Importable>(args: Args) -> Result<ExitCode, CliError> {
    let app = App::attach(args.configured.load()?).await?;
    let table = Table {
        path: args.sheet,
        encoding: args.encoding,
        delimiter: args.delimiter,
    };
    let imported = import::run::<I>(&app, table, args.dry_run, &Bar::new()).await;
    let Tally {
        new,
        updated,
        unchanged,
        bad,
    } = match imported {
        Ok(tally) => tally,
        Err(Error::Sheet(error @ SheetError::Unreadable { .. })) => {
            return Err(Error::from(error).into());
        }
        Err(Error::Sheet(error)) => {
            say(format!("{error}\nimport: nothing was written"));
            return Ok(ExitCode::FAILURE);
        }
        Err(error) => return Err(CliError::Interrupted(error)),
    };
    let counts = format!("{new} new, {updated} updated, {unchanged} unchanged");
    say(match (bad, args.dry_run) {
        (0, false) => format!("import: {counts}"),
        (0, true) => format!("dry run: {counts}; nothing was written"),
        _ => format!(
            "import: {bad} of {} rows are bad; nothing was written",
            new + updated + unchanged + bad
        ),
    });
    Ok(exit_code(bad == 0))
}
