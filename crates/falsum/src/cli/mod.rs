//! The command line. `commands` has each command's flags, and `flags` those that several share.

mod commands;
mod context;
mod flags;
mod printing;
mod streams;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use falsum::call::{Held, Interrupt, Reply};
use falsum::{Outcome, Result};

use commands::Command;
use context::Context;

/// Tells people who build search and RAG whether a number holds up
#[derive(clap::Parser)]
#[command(
    name = "falsum",
    version,
    propagate_version = true,
    max_term_width = 110,
    after_help = "\
Exit codes: 0 done or PASS, 1 unexpected, 2 bad input, INCONCLUSIVE or BLOCKED, 3 drift, 10 FAIL,
11 refused by the guard.

Example:
  falsum gate qrels.txt run.txt"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: Context,
}

/// Runs a command line, whose first word is the program, and prints its report or its error. Gives the
/// exit code, and never ends the process itself.
pub fn main(words: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let words: Vec<OsString> = words.into_iter().map(Into::into).collect();
    let outcome = match Cli::try_parse_from(&words) {
        Ok(Cli { command, mut context }) => {
            context.program = words.first().and_then(|word| program(word.as_ref()));
            context.print(|context| command.run(context))
        }
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { Outcome::BadInput } else { Outcome::Done }
        }
    };
    outcome.exit_code()
}

impl Cli {
    /// Runs the command, and keeps its report.
    pub(crate) fn call(self, held: Held, interrupt: Interrupt) -> Result<Reply> {
        self.context.reply(held, interrupt, |context| self.command.run(context))
    }
}

/// The file that starts Falsum. Under the Python package, the running program is only the interpreter.
fn program(first_word: &Path) -> Option<PathBuf> {
    let is_falsum = |path: &PathBuf| path.file_stem().is_some_and(|name| name == "falsum") && path.is_file();
    [std::env::current_exe(), std::path::absolute(first_word)].into_iter().flatten().find(is_falsum)
}
