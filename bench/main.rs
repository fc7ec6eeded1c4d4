//! The benchmarks. `bench/run` starts them, and `docs/performance.md` explains them.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    reason = "a benchmark fails by panicking"
)]

mod books;
mod console;
mod cpu;
mod figures;
mod gateway;
mod growth;
mod import;
mod indexes;
mod load;
mod orders;
mod payments;
mod purchases;
mod reconcile;
mod renewals;
mod rivals;
mod site;

use std::process::ExitCode;
use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

/// The clients and the gateway share one thread, to leave the cores to what is measured.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    builder.worker_threads(1).enable_all().build().unwrap()
});

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let asked: Vec<_> = std::env::args().filter(|word| word != "--bench").collect();
    match asked[1..].join(" ").as_str() {
        "" => payments::run(&payments::FULL),
        "--quick" => payments::run(&payments::QUICK),
        "rates" => payments::run(&payments::RATES),
        "alone" => payments::alone(),
        "purchases" => purchases::run(),
        "renewals" => payments::latency(&payments::FULL),
        "growth" => growth::run(),
        "books" => books::run(),
        "console" => console::run(),
        "import" => import::run(),
        "reconcile" => reconcile::run(),
        _ => {
            eprintln!(
                "usage: bench/run [--quick | rates | alone | purchases | renewals | growth | books | console | import | reconcile]"
            );
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
