//! One module a command: its flags, and the request that they make.

mod audit;
mod calibrate;
mod claim;
mod compare;
mod completions;
mod data;
mod demo;
mod doctor;
mod embed;
mod estimate;
mod eval;
mod evidence;
mod gate;
mod judge;
mod ledger;
mod lock;
mod mcp;
mod report;
mod retrieve;
mod route;
mod score;
mod study;
mod tune;

use falsum::{Outcome, Result};

use super::Context;

#[derive(clap::Subcommand)]
pub enum Command {
    Demo(Box<demo::Args>),
    Retrieve(Box<retrieve::Args>),
    Embed(Box<embed::Args>),
    Eval(Box<eval::Args>),
    Gate(Box<gate::Args>),
    Compare(Box<compare::Args>),
    Score(Box<score::Args>),
    Calibrate(Box<calibrate::Args>),
    Route(Box<route::Args>),
    Estimate(Box<estimate::Args>),
    Tune(Box<tune::Args>),
    Judge(Box<judge::Args>),
    Lock(Box<lock::Args>),
    Claim(Box<claim::Args>),
    Ledger(Box<ledger::Args>),
    Audit(Box<audit::Args>),
    Evidence(Box<evidence::Args>),
    Data(Box<data::Args>),
    Study(Box<study::Args>),
    Report(Box<report::Args>),
    Doctor(Box<doctor::Args>),
    Mcp(Box<mcp::Args>),
    Completions(Box<completions::Args>),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        match self {
            Self::Demo(args) => args.run(context),
            Self::Retrieve(args) => args.run(context),
            Self::Embed(args) => args.run(context),
            Self::Eval(args) => args.run(context),
            Self::Gate(args) => args.run(context),
            Self::Compare(args) => args.run(context),
            Self::Score(args) => args.run(context),
            Self::Calibrate(args) => args.run(context),
            Self::Route(args) => args.run(context),
            Self::Estimate(args) => args.run(context),
            Self::Tune(args) => args.run(context),
            Self::Judge(args) => args.run(context),
            Self::Lock(args) => args.run(context),
            Self::Claim(args) => args.run(context),
            Self::Ledger(args) => args.run(context),
            Self::Audit(args) => args.run(context),
            Self::Evidence(args) => args.run(context),
            Self::Data(args) => args.run(context),
            Self::Study(args) => args.run(context),
            Self::Report(args) => args.run(context),
            Self::Doctor(args) => args.run(context),
            Self::Mcp(args) => args.run(context),
            Self::Completions(args) => args.run(),
        }
    }
}
