use crate::args::prelude::*;
use falsum_commands::claim::{
    self, InitRequest, LockRequest, Project, ReplayRequest, RunRequest, VerdictRequest,
};

/// Start a claim: write its spec in .falsify/NAME
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim init gain --template retrieval")]
pub struct Init {
    /// The claim's name [default: the template's]
    #[arg(required_unless_present_any = ["template", "named"])]
    name: Option<String>,
    /// The claim's name, as the Falsification Engine takes it
    #[arg(long = "name", value_name = "NAME", conflicts_with = "name", hide = true)]
    named: Option<String>,
    /// Start from a working example: accuracy, latency, brier, llm-judge, ab, retrieval or critic
    #[arg(long)]
    template: Option<String>,
    /// Replace the claim's files; its history stays
    #[arg(long)]
    force: bool,
}

impl Init {
    pub fn prepare(self, project: Project, _: &Context) -> Result<Work> {
        let mut request =
            InitRequest::new(self.name.or(self.named).or(self.template.clone()).unwrap_or_default());
        (request.project, request.template, request.force) = (project, self.template, self.force);
        Work::of(move || claim::init(&request))
    }
}

/// Hash the spec and the evaluation data, and seal them in the ledger
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim lock gain")]
pub struct Lock {
    /// The claim's name
    name: String,
    /// Replace a lock that differs; looser terms after a result mark any pass AMENDED
    #[arg(long)]
    force: bool,
}

impl Lock {
    pub fn prepare(self, project: Project, context: &Context) -> Result<Work> {
        let mut request = LockRequest::new(self.name);
        (request.project, request.force) = (project, self.force);
        let commands = context.commands;
        Work::of(move || claim::lock(&request, commands))
    }
}

/// Run a locked claim's experiment and record it; new output is a new attempt
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim run gain")]
pub struct Run {
    /// The claim's name
    name: String,
}

impl Run {
    pub fn prepare(self, project: Project, context: &Context) -> Result<Work> {
        let mut request = RunRequest::new(self.name);
        request.project = project;
        let commands = context.commands;
        Work::of(move || claim::run(&request, commands))
    }
}

/// Judge the latest run: PASS exits 0, FAIL 10, INCONCLUSIVE and AMENDED 2
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim verdict gain --format svg > gain.svg")]
pub struct Verdict {
    /// The claim's name
    name: String,
    /// Exit 0 on a pass under criteria that were loosened after a result was seen
    #[arg(long)]
    accept_amended: bool,
}

impl Verdict {
    pub fn prepare(self, project: Project, _: &Context) -> Result<Work> {
        let mut request = VerdictRequest::new(self.name);
        (request.project, request.accept_amended) = (project, self.accept_amended);
        Work::of(move || claim::verdict(&request))
    }
}

/// Compute a run's figures again: a changed input exits 3, and a different figure 10
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim replay gain")]
pub struct Replay {
    /// A claim's name, for its latest run, or a run's id
    #[arg(value_name = "NAME|RUN")]
    target: String,
    /// Whose run the id is, if several claims have it
    #[arg(long, value_name = "NAME")]
    claim: Option<String>,
    /// How far a figure may move [default: as recorded]
    #[arg(long)]
    tolerance: Option<f64>,
}

impl Replay {
    pub fn prepare(self, project: Project, context: &Context) -> Result<Work> {
        let mut request = ReplayRequest::new(self.target);
        request.project = project;
        (request.claim, request.tolerance) = (self.claim, self.tolerance);
        let commands = context.commands;
        Work::of(move || claim::replay(&request, commands))
    }
}
