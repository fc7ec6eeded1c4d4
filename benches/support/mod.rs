//! What the benchmarks share. Memory figures are read from Linux's `/proc`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use sea_orm::{ConnectionTrait, Database};

/// A migrated SQLite database in a folder of its own.
pub struct Site {
    pub folder: tempfile::TempDir,
}

impl Site {
    pub fn new(rows: &str) -> Self {
        let site = Self {
            folder: tempfile::tempdir().unwrap(),
        };
        // A server migrates the database before it says that it is listening.
        let mut server = site.hanbeon("serve");
        BufReader::new(server.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        server.kill().unwrap();
        server.wait().unwrap();
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let db = Database::connect(site.url()).await.unwrap();
            db.execute_unprepared(rows).await.unwrap();
            db.close().await.unwrap();
        });
        site
    }

    fn url(&self) -> String {
        format!("sqlite://{}", self.folder.path().join("bench.db").display())
    }

    /// Nothing that is measured calls the gateway.
    fn hanbeon(&self, arguments: &str) -> Child {
        let settings = [
            ("HANBEON_LISTEN", "127.0.0.1:0"),
            ("HANBEON_PUBLIC_URL", "http://127.0.0.1"),
            ("HANBEON_MODE", "test"),
            ("HANBEON_DATABASE_URL", &self.url()),
            ("HANBEON_BOOKS__DAILY", "false"),
            (
                "HANBEON_API_KEYS",
                "[{ name = 'bench', key = '0123456789012345678901234' }]",
            ),
            (
                "HANBEON_ENCRYPTION_KEYS",
                "['MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=']",
            ),
            ("HANBEON_TOSS__API_URL", "http://127.0.0.1:9"),
            ("HANBEON_TOSS__SECRET_KEY", "test_sk_bench"),
            ("HANBEON_TOSS__CLIENT_KEY", "test_ck_bench"),
        ];
        let mut command = Command::new(env!("CARGO_BIN_EXE_hanbeon"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.folder)
            .env_clear()
            .envs(settings);
        command.stdout(Stdio::piped()).spawn().unwrap()
    }

    /// Runs a command that must say `expected`, and prints its time and peak memory.
    pub fn measure(&self, arguments: &str, expected: &str) {
        let (started, mut run, mut peak) = (Instant::now(), self.hanbeon(arguments), String::new());
        while run.try_wait().unwrap().is_none() {
            let status =
                std::fs::read_to_string(format!("/proc/{}/status", run.id())).unwrap_or_default();
            peak = status
                .lines()
                .find_map(|line| line.strip_prefix("VmHWM:"))
                .map_or(peak, |size| size.trim().to_owned());
            std::thread::sleep(Duration::from_millis(50));
        }
        let took = started.elapsed();
        assert_eq!(
            String::from_utf8(run.wait_with_output().unwrap().stdout)
                .unwrap()
                .trim(),
            expected
        );
        println!("{expected}; in {took:.1?}, with a peak of {peak}");
    }
}
