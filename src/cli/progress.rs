//! A progress bar on a terminal. Elsewhere only the lines that are said appear.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::say;
use crate::flows::Progress;

pub(super) struct Bar(ProgressBar);

impl Bar {
    pub(super) fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}")
            .unwrap_or(ProgressStyle::default_bar());
        Self(
            ProgressBar::no_length()
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
        )
    }
}

impl Progress for Bar {
    fn begin(&self, task: &'static str, steps: u64) {
        self.0.set_message(task);
        self.0.set_length(steps);
        self.0.set_position(0);
    }

    fn step(&self) {
        self.0.inc(1);
    }

    fn say(&self, line: String) {
        self.0.suspend(|| say(line));
    }
}
