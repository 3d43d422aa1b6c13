//! The `falsum` command. The Python package's entry point makes the same call.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(falsum::cli::main(std::env::args_os()))
}
