//! The log, on stderr: JSON for a server, and errors in plain text for any other command.

use std::io::{self, Write};

use tracing_subscriber::EnvFilter;

use crate::domain::card_number;

pub(super) fn start(serving: bool) {
    let level = if serving {
        "warn,hanbeon=info"
    } else {
        "error"
    };
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| level.into());
    let log = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(|| Masked);
    // A merchant's program may have set up its own.
    if serving {
        log.json()
            .flatten_event(true)
            .with_current_span(false)
            .try_init()
            .ok();
    } else {
        log.try_init().ok();
    }
}

/// It is given one whole line at a time.
struct Masked;

impl Write for Masked {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(card_number::mask(&String::from_utf8_lossy(line)).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
