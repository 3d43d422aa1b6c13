mod certify;
mod claims;
mod integrity;
mod register;
mod witness;

use crate::args::prelude::*;
use falsum_commands::ledger::DEFAULT_PATH;

/// Seal a claim's criteria before its result, in a chain that shows any later edit
#[derive(FromNamed, clap::Args)]
#[command(after_help = "A broken chain exits 3.

Example:
  falsum ledger register v2 --metric acc --pass 0.7 --kill-threshold 0.6
  falsum ledger certify v2 --value 0.72 --n 500")]
pub struct Args {
    /// The ledger
    #[arg(long, global = true, value_name = "FILE", default_value = DEFAULT_PATH)]
    ledger: PathBuf,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(FromNamed, clap::Subcommand)]
enum Verb {
    Register(Box<register::Register>),
    Lint(register::Lint),
    #[command(alias = "run")]
    Witness(witness::Witness),
    Certify(certify::Certify),
    Retract(claims::Retract),
    Negative(claims::Negative),
    List(claims::List),
    Verify(integrity::Verify),
    Anchor(integrity::Anchor),
    Peer(integrity::Peer),
    Repair(integrity::Repair),
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        match self.verb {
            Verb::Register(verb) => verb.prepare(self.ledger, context),
            Verb::Lint(verb) => verb.prepare(self.ledger, context),
            Verb::Witness(verb) => verb.prepare(self.ledger, context),
            Verb::Certify(verb) => verb.prepare(self.ledger, context),
            Verb::Retract(verb) => verb.prepare(self.ledger, context),
            Verb::Negative(verb) => verb.prepare(self.ledger, context),
            Verb::List(verb) => verb.prepare(self.ledger, context),
            Verb::Verify(verb) => verb.prepare(self.ledger, context),
            Verb::Anchor(verb) => verb.prepare(self.ledger, context),
            Verb::Peer(verb) => verb.prepare(self.ledger, context),
            Verb::Repair(verb) => verb.prepare(self.ledger, context),
        }
    }
}
