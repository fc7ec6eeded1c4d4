//! Child processes that end with their test.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

pub const HANBEON: &str = env!("CARGO_BIN_EXE_hanbeon");

pub fn example(name: &str) -> PathBuf {
    let path = Path::new(HANBEON)
        .with_file_name("examples")
        .join(format!("{name}{}", std::env::consts::EXE_SUFFIX));
    assert!(
        path.exists(),
        "{} is missing: run `cargo test` without `--test`, which builds the examples",
        path.display()
    );
    path
}

/// A command that none of the developer's own settings reach.
pub fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("HANBEON_") || name == "RUST_LOG")
    {
        command.env_remove(name);
    }
    command.env("TZ", "UTC").env("RUST_BACKTRACE", "0");
    command
}

pub struct Process {
    child: Child,
    stdout: BufReader<ChildStdout>,
    /// The first URL that it printed.
    pub url: String,
}

impl Process {
    /// Returns once it is listening. Its stderr is added to `log`.
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let stderr = File::options().create(true).append(true).open(log).unwrap();
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn()
            .unwrap();
        let mut process = Self {
            stdout: BufReader::new(child.stdout.take().unwrap()),
            child,
            url: String::new(),
        };
        let line = process.read_through("http://");
        let start = line.find("http://").unwrap_or_else(|| {
            panic!(
                "it did not start: {}",
                std::fs::read_to_string(log).unwrap()
            )
        });
        process.url = line[start..].split(',').next().unwrap().to_owned();
        process
    }

    /// Its output up to the end of the next line that has `marker`.
    pub fn read_through(&mut self, marker: &str) -> String {
        let mut output = String::new();
        while !output.contains(marker) && self.stdout.read_line(&mut output).unwrap() > 0 {}
        output
    }

    pub fn terminate(&self) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -TERM {}", self.child.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    /// The most memory that it has used, by Linux's `/proc`.
    pub fn peak_mib(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        status
            .split("VmHWM:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<u64>()
            .unwrap()
            / 1024
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
