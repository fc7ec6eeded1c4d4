//! `hanbeon reconcile`.

use std::path::PathBuf;
use std::process::ExitCode;

use chrono::NaiveDate;
use indicatif::{ProgressBar, ProgressStyle};

use super::{CliError, Configured, exit_code, say};
use crate::flows::{App, Error, reconcile};
use crate::sheets::Encoding;
use crate::sheets::column_map::ColumnMap;
use crate::sheets::settlement::{self, Layout};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("layout").args(["inicis", "map"]))]
pub(super) struct Args {
    #[command(flatten)]
    configured: Configured,
    /// The day in Seoul to compare with the gateways, such as 2027-01-31. With --file and --route:
    /// the day whose every sale the file should have
    #[arg(long, required_unless_present = "file")]
    date: Option<NaiveDate>,
    /// A gateway's settlement file to compare instead
    #[arg(long, requires = "layout")]
    file: Option<PathBuf>,
    /// The file is KG Inicis's settlement feed
    #[arg(long, requires = "file")]
    inicis: bool,
    /// The TOML column map of a delimited, fixed-width or xlsx file
    #[arg(long, value_name = "FILE", requires = "file")]
    map: Option<PathBuf>,
    /// The file's encoding
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    encoding: Encoding,
    /// The route that the file is of
    #[arg(long, requires_all = ["file", "date"])]
    route: Option<String>,
}

pub(super) async fn run(args: Args) -> Result<ExitCode, CliError> {
    let app = App::attach(args.configured.load()?).await?;
    if args
        .date
        .is_some_and(|date| !reconcile::has_begun(&app, date))
    {
        return Err(Error::invalid("--date", "must be today or a day before it, in Seoul").into());
    }
    let bar = ProgressBar::no_length().with_style(
        ProgressStyle::with_template("{wide_bar} {human_pos} lines")
            .unwrap_or(ProgressStyle::default_bar()),
    );
    let progress = |lines| bar.set_position(lines);
    let result = match (args.file, args.date) {
        (Some(path), date) => {
            if date.is_some() && app.gateways.routes.named(args.route.as_deref()).is_none() {
                return Err(Error::invalid(
                    "--route",
                    "must name a configured route when a file is to cover a --date",
                )
                .into());
            }
            let layout = args
                .map
                .map(|map| ColumnMap::load(&map))
                .transpose()
                .map_err(Error::from)?
                .map_or(Layout::Inicis, Layout::Mapped);
            bar.set_length(
                settlement::check(&path, &layout, args.encoding)
                    .map_err(Error::from)?
                    .lines,
            );
            reconcile::file(
                &app,
                reconcile::File {
                    name: path
                        .file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                        .into_owned(),
                    path,
                    layout,
                    encoding: args.encoding,
                    covers: args.route.zip(date),
                },
                &progress,
            )
            .await
        }
        (None, date) => reconcile::day(&app, date.unwrap_or_default(), &progress).await,
    };
    bar.finish_and_clear();
    let outcome = result.map_err(CliError::Incomplete)?;
    outcome.findings.iter().for_each(say);
    if outcome.not_due > 0 {
        say(format!(
            "note: {} lines have a deposit date that is still to come. Each is booked on its day",
            outcome.not_due
        ));
    }
    if let Some((_, error)) = outcome.failed.into_iter().next() {
        return Err(CliError::Incomplete(error));
    }
    say(format!(
        "reconcile: {} lines compared, {} mended, {} findings",
        outcome.compared,
        outcome.mended,
        outcome.findings.len()
    ));
    Ok(exit_code(outcome.findings.is_empty()))
}
