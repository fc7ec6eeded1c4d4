//! `hanbeon init`.

use std::path::PathBuf;
use std::process::ExitCode;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::private_file::PrivateFile;
use super::{CliError, USUAL_CONFIG, say};

const TEMPLATE: &str = include_str!("init.toml");

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file to create
    #[arg(long, value_name = "FILE", default_value = USUAL_CONFIG)]
    config: PathBuf,
}

pub(super) fn run(Args { config }: &Args) -> Result<ExitCode, CliError> {
    let text = TEMPLATE
        .replace("API_KEY", &hex::encode(rand::random::<[u8; 24]>()))
        .replace(
            "ENCRYPTION_KEY",
            &BASE64_STANDARD.encode(rand::random::<[u8; 32]>()),
        );
    let mut file = PrivateFile::new(config)?;
    file.write(text.as_bytes())?;
    file.keep()?;
    let option = if config.as_os_str() == USUAL_CONFIG {
        String::new()
    } else {
        format!(" --config {}", config.display())
    };
    say(format!(
        "init: wrote {}, which only you can read. Add a gateway to it, then run `hanbeon doctor{option}`",
        config.display()
    ));
    Ok(ExitCode::SUCCESS)
}
