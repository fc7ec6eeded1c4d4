//! `hanbeon billing`.

use std::process::ExitCode;

use super::progress::Bar;
use super::{CliError, Configured, exit_code, say};
use crate::flows::cut_over::{self, Batch, Moved, activate, hand_back};
use crate::flows::{App, Error};

#[derive(clap::Subcommand)]
pub(super) enum Move {
    /// Revoke the old system's schedules, then bill from here. Safe to interrupt and repeat
    Activate {
        #[command(flatten)]
        args: Args,
        /// Also take over those whose paid period is over, and charge them now
        #[arg(long)]
        overdue: bool,
    },
    /// Revoke our schedules and stop billing, so that another system can. Safe to interrupt and repeat
    Pause(Args),
}

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    configured: Configured,
    /// At most this many customers, in the order of their ids
    #[arg(long)]
    limit: Option<usize>,
    /// Only this customer. It can be repeated
    #[arg(long, value_name = "ID")]
    customer: Vec<String>,
}

pub(super) async fn run(way: Move) -> Result<ExitCode, CliError> {
    let (Move::Activate { args, .. } | Move::Pause(args)) = &way;
    let app = App::attach(args.configured.load()?).await?;
    let batch = Batch {
        customers: args.customer.clone(),
        limit: args.limit,
    };
    let (moved, [done_as, left_as]) = match way {
        Move::Activate { overdue, .. } => (
            activate::activate(&app, &batch, overdue, &Bar::new()).await,
            ["activated", "held back"],
        ),
        Move::Pause(_) => (
            hand_back::pause(&app, &batch, &Bar::new()).await,
            ["paused", "with a charge under way"],
        ),
    };
    let Moved { done, left } = moved.map_err(|error| match error {
        Error::Invalid { .. } => error.into(),
        _ => CliError::Interrupted(error),
    })?;
    say(format!(
        "billing: {done} {done_as}, {left} {left_as}; {} billed externally",
        cut_over::count_billed_externally(&app).await?
    ));
    Ok(exit_code(left == 0))
}
