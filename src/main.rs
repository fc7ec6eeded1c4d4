//! The `hanbeon` command.

fn main() -> std::process::ExitCode {
    hanbeon::run()
}
