//! The verbs about claims that are already in the ledger.

use std::num::NonZeroU32;

use crate::args::prelude::*;
use falsum_commands::ledger::{self, ListRequest, NegativeRequest, RetractRequest};

/// Withdraw a claim for good, and name the claims that rest on it
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum ledger retract data-v1 --reason 'the test set leaked'")]
pub struct Retract {
    /// The claim
    id: String,
    /// Why
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Retract {
    pub fn prepare(self, ledger: PathBuf, _: &Context) -> Result<Work> {
        let mut request = RetractRequest::new(self.id, self.reason);
        request.ledger = ledger;
        Work::of(move || ledger::retract(&request))
    }
}

/// Check that it isn't too soon to conclude that something doesn't work
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum ledger negative --angles hyde-scifact,hyde-fiqa,hyde-nfcorpus")]
pub struct Negative {
    /// The registered experiments that the conclusion rests on
    #[arg(long, required = true, value_name = "ID", value_delimiter = ',', num_args = 1..)]
    angles: Vec<String>,
    /// How many distinct ones it needs [default: 3]
    #[arg(long, value_name = "N")]
    min_angles: Option<NonZeroU32>,
    /// What the conclusion covers
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 1..)]
    conclusion_scope: Vec<String>,
    /// What was tested
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 1..)]
    tested_scope: Vec<String>,
}

impl Negative {
    pub fn prepare(self, ledger: PathBuf, _: &Context) -> Result<Work> {
        let mut request = NegativeRequest::new(self.angles);
        (request.ledger, request.min_angles) = (ledger, self.min_angles.map(NonZeroU32::get));
        (request.conclusion_scope, request.tested_scope) = (self.conclusion_scope, self.tested_scope);
        Work::of(move || ledger::negative(&request))
    }
}

/// List the claims, and which are retracted or stale
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum ledger list")]
pub struct List {}

impl List {
    pub fn prepare(self, ledger: PathBuf, _: &Context) -> Result<Work> {
        let mut request = ListRequest::default();
        request.ledger = ledger;
        Work::of(move || ledger::list(&request))
    }
}
