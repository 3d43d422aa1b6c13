use crate::args::prelude::*;
mod agree;
mod check;
mod qrels;
mod run;

/// Measure an LLM judge: against a reference, and against itself; or have it write qrels
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Example:
  falsum judge agree human.qrels gpt.qrels")]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(FromNamed, clap::Subcommand)]
enum Verb {
    Agree(Box<agree::Args>),
    Check(Box<check::Args>),
    Run(Box<run::Args>),
    Qrels(Box<qrels::Args>),
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        match self.verb {
            Verb::Agree(args) => args.prepare(context),
            Verb::Check(args) => args.prepare(context),
            Verb::Run(args) => args.prepare(context),
            Verb::Qrels(args) => args.prepare(context),
        }
    }
}

/// The two values of a flag that takes one for each answer, if it was given.
fn pair(flag: &str, values: Vec<String>) -> Result<Option<[String; 2]>> {
    let refuse = |values: Vec<String>| {
        Error::usage(
            format!("{flag} takes two values, not {}", values.len()),
            format!("Write {flag} FIRST,SECOND."),
        )
    };
    (!values.is_empty()).then(|| values.try_into().map_err(refuse)).transpose()
}
