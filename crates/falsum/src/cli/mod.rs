//! The command line: it parses, runs and prints. Each command's flags are in [`args`].

mod completions;
mod mcp;
mod printing;
mod streams;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anstyle::AnsiColor;
use clap::Parser;
use falsum_evidence::{Finding, Outcome, Result};

use crate::args::{self, Common, Context};
use crate::call::{Commands, Interrupt, on_workers};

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
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Reporting(args::Command),
    Mcp(mcp::Args),
    Completions(completions::Args),
}

/// Runs a command line, whose first word is the program, and prints its report or its error. Gives the
/// exit code, and never ends the process itself.
pub fn main(words: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let words: Vec<OsString> = words.into_iter().map(Into::into).collect();
    let outcome = match Cli::try_parse_from(&words) {
        Ok(Cli { command, common }) => {
            let context = Context {
                prints: true,
                progress: |part| streams::tell("measuring", AnsiColor::Cyan, part),
                program: words.first().and_then(|word| program(word.as_ref())),
                ..Context::new(common, &Commands)
            };
            run(command, &context).unwrap_or_else(|error| {
                printing::error(&error, context.common.format());
                error.outcome()
            })
        }
        Err(error) => {
            let _ = error.print();
            if error.use_stderr() { Outcome::BadInput } else { Outcome::Done }
        }
    };
    outcome.exit_code()
}

fn run(command: Command, context: &Context) -> Result<Outcome> {
    if let Command::Reporting(args::Command::Route(route)) = &command
        && let Some(server) = route.server()
    {
        let announce = |address| streams::print(&format!("Listening on http://{address}\n"), false);
        let warn = |finding: &Finding| streams::tell("warning", AnsiColor::Yellow, &finding.message);
        return crate::serve::run(server.request(context)?, announce, warn).map(|()| Outcome::Done);
    }
    let common = &context.common;
    let reply = match command {
        Command::Mcp(args) => return args.run(context),
        Command::Completions(args) => return args.run(),
        // Most commands are brief, and many never need a second thread.
        Command::Reporting(command) if common.threads.is_none() && common.encoding.is_empty() => {
            command.run(context)
        }
        Command::Reporting(command) => {
            on_workers(common.threads(), &Interrupt::default(), || command.run(context))
        }
    }?;
    printing::reply(&reply, common.format()).map(|()| reply.outcome)
}

/// The file that starts Falsum. Under the Python package, the running program is only the interpreter.
fn program(first_word: &Path) -> Option<PathBuf> {
    let is_falsum = |path: &PathBuf| path.file_stem().is_some_and(|name| name == "falsum") && path.is_file();
    [std::env::current_exe(), std::path::absolute(first_word)].into_iter().flatten().find(is_falsum)
}
