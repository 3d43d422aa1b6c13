mod lifecycle;
mod overview;
mod upkeep;

use crate::args::prelude::*;
use falsum_commands::claim::Project;

/// Lock a claim before you see its result, then run, judge and replay it
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Example:
  falsum claim init gain --template retrieval
  falsum claim lock gain && falsum claim run gain && falsum claim verdict gain")]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
    /// The folder that holds .falsify; a spec's commands and paths start there [default: .]
    #[arg(long, global = true, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The ledger that seals the claims [default: mm_ledger.jsonl in the root]
    #[arg(long, global = true, value_name = "FILE")]
    ledger: Option<PathBuf>,
}

#[derive(FromNamed, clap::Subcommand)]
enum Verb {
    Init(lifecycle::Init),
    Lock(lifecycle::Lock),
    Run(lifecycle::Run),
    Verdict(lifecycle::Verdict),
    Replay(lifecycle::Replay),
    Diff(upkeep::Diff),
    List(overview::List),
    Why(overview::Why),
    Trend(overview::Trend),
    Stats(overview::Stats),
    Score(overview::Score),
    Export(upkeep::Export),
    Verify(upkeep::Verify),
    Guard(upkeep::Guard),
    Hook(upkeep::Hooks),
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut project = Project::new(self.root.unwrap_or_default());
        project.ledger = self.ledger;
        match self.verb {
            Verb::Init(args) => args.prepare(project, context),
            Verb::Lock(args) => args.prepare(project, context),
            Verb::Run(args) => args.prepare(project, context),
            Verb::Verdict(args) => args.prepare(project, context),
            Verb::Replay(args) => args.prepare(project, context),
            Verb::Diff(args) => args.prepare(project, context),
            Verb::List(args) => args.prepare(project, context),
            Verb::Why(args) => args.prepare(project, context),
            Verb::Trend(args) => args.prepare(project, context),
            Verb::Stats(args) => args.prepare(project, context),
            Verb::Score(args) => args.prepare(project, context),
            Verb::Export(args) => args.prepare(project, context),
            Verb::Verify(args) => args.prepare(context),
            Verb::Guard(args) => args.prepare(project, context),
            Verb::Hook(args) => args.prepare(project, context),
        }
    }
}
