//! Each command, defined once: a module has its `Args`, and the request that they make.
//!
//! clap fills an `Args` from a command line, and [`named`] from the values that Python, MCP or a claim
//! gives. `prepare` then makes the [`Work`], which gives a [`Reply`]. `flags` has what commands share.

mod answers;
mod audit;
mod cache;
mod calibrate;
mod claim;
mod compare;
mod data;
mod demo;
mod doctor;
mod embed;
mod estimate;
mod eval;
mod evidence;
mod fuse;
mod gate;
mod judge;
mod ledger;
mod lock;
mod report;
mod rerank;
mod retrieve;
mod route;
mod sample;
mod score;
pub mod serve;
mod study;
mod tune;

mod context;
mod flags;
pub mod named;
mod reply;
mod work;

pub use context::{Common, Context};
use prelude::*;
pub use reply::{Product, Reply};

/// The types that fields have, and what `prepare` needs.
mod prelude {
    pub use std::path::PathBuf;

    pub use falsum_commands::inputs::FileInput;
    pub use falsum_commands::inputs::runs::{QrelsInput, RunInput};
    pub use falsum_commands::inputs::tables::TableInput;
    pub use falsum_derive::FromNamed;
    pub use falsum_evidence::{Error, Result};

    pub use super::flags::Pair;
    pub use super::named::FromNamed;
    pub use super::work::Work;
    pub use super::{Context, Product};

    /// A field that the rules in its `#[arg]` require, given the others.
    pub fn required<T>(field: Option<T>) -> Result<T> {
        field.ok_or_else(|| Error::unexpected("a required argument is absent"))
    }
}

#[derive(FromNamed, clap::Args)]
pub struct Invocation {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(FromNamed, clap::Subcommand)]
pub enum Command {
    Demo(Box<demo::Args>),
    Retrieve(Box<retrieve::Args>),
    Rerank(Box<rerank::Args>),
    Fuse(Box<fuse::Args>),
    Embed(Box<embed::Args>),
    Eval(Box<eval::Args>),
    Gate(Box<gate::Args>),
    Compare(Box<compare::Args>),
    Score(Box<score::Args>),
    Calibrate(Box<calibrate::Args>),
    Route(Box<route::Args>),
    Sample(Box<sample::Args>),
    Estimate(Box<estimate::Args>),
    Tune(Box<tune::Args>),
    Judge(Box<judge::Args>),
    Lock(Box<lock::Args>),
    Claim(Box<claim::Args>),
    Ledger(Box<ledger::Args>),
    Audit(Box<audit::Args>),
    Evidence(Box<evidence::Args>),
    Data(Box<data::Args>),
    Cache(Box<cache::Args>),
    Study(Box<study::Args>),
    Report(Box<report::Args>),
    Doctor(Box<doctor::Args>),
}

impl Command {
    /// Runs on this thread and its pool.
    pub fn run(self, context: &Context) -> Result<Reply> {
        if !context.common.encoding.is_empty() {
            let encodings = &context.common.encoding;
            rayon::broadcast(|_| falsum_data::input::use_encodings(encodings));
        }
        context.settings().check()?;
        self.prepare(context)?.run(&context.common)
    }

    /// Checks the arguments, and reads no file.
    pub fn prepare(self, context: &Context) -> Result<Work> {
        match self {
            Self::Demo(args) => args.prepare(context),
            Self::Retrieve(args) => args.prepare(context),
            Self::Rerank(args) => args.prepare(context),
            Self::Fuse(args) => args.prepare(context),
            Self::Embed(args) => args.prepare(context),
            Self::Eval(args) => args.prepare(context),
            Self::Gate(args) => args.prepare(context),
            Self::Compare(args) => args.prepare(context),
            Self::Score(args) => args.prepare(context),
            Self::Calibrate(args) => args.prepare(context),
            Self::Route(args) => args.prepare(context),
            Self::Sample(args) => args.prepare(context),
            Self::Estimate(args) => args.prepare(context),
            Self::Tune(args) => args.prepare(context),
            Self::Judge(args) => args.prepare(context),
            Self::Lock(args) => args.prepare(context),
            Self::Claim(args) => args.prepare(context),
            Self::Ledger(args) => args.prepare(context),
            Self::Audit(args) => args.prepare(context),
            Self::Evidence(args) => args.prepare(context),
            Self::Data(args) => args.prepare(context),
            Self::Cache(args) => args.prepare(context),
            Self::Study(args) => args.prepare(context),
            Self::Report(args) => args.prepare(context),
            Self::Doctor(args) => args.prepare(context),
        }
    }
}
