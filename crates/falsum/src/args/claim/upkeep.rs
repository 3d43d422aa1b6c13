use falsum_commands::claim::{
    self, DiffRequest, ExportRequest, GuardRequest, Hook, HookAction, HookRequest, Project, VerifyRequest,
};
use falsum_render::Format;

use super::overview::Filter;
use crate::args::prelude::*;

/// Show how a claim's spec and data differ from its lock; any difference exits 3
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim diff gain")]
pub struct Diff {
    /// The claim's name
    #[arg(required_unless_present = "file_vs_file", conflicts_with = "file_vs_file")]
    name: Option<String>,
    /// Compare two spec files instead
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], action = clap::ArgAction::Set)]
    file_vs_file: Vec<FileInput>,
}

impl Diff {
    pub fn prepare(self, project: Project, _: &Context) -> Result<Work> {
        let request = match <[FileInput; 2]>::try_from(self.file_vs_file) {
            Ok([old, new]) => DiffRequest::Files(old, new),
            Err(_) => DiffRequest::Claim(project, self.name.unwrap_or_default()),
        };
        Work::of(move || claim::diff(&request))
    }
}

/// Write the claims' locks and verdicts as JSON Lines
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim export --include-runs -o claims.jsonl")]
pub struct Export {
    #[command(flatten)]
    filter: Filter,
    /// Only what happened from this date or time on, with the lock that it happened under
    #[arg(long, value_name = "DATE")]
    since: Option<String>,
    /// Export the runs too
    #[arg(long)]
    include_runs: bool,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Export {
    pub fn prepare(self, project: Project, context: &Context) -> Result<Work> {
        let mut request = ExportRequest::default();
        (request.project, request.name, request.since) = (project, self.filter.name, self.since);
        (request.include_runs, request.output) = (self.include_runs, self.output);
        let is_printed =
            request.output.is_none() && context.prints && context.common.format() == Format::Text;
        Work::making(
            move || claim::export(&request),
            move |report| is_printed.then(|| Product::Text(report.text())),
        )
    }
}

/// Check an export; an invalid one exits 10
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim verify claims.jsonl")]
pub struct Verify {
    /// The export
    file: FileInput,
    /// Take a warning as invalid too
    #[arg(long)]
    strict: bool,
}

impl Verify {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let mut request = VerifyRequest::new(self.file);
        request.strict = self.strict;
        Work::of(move || claim::verify(&request))
    }
}

/// Refuse a message that affirms an unsupported claim (exit 11), or check every claim (exit 10)
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim guard \"the reranker's gain is confirmed\"")]
pub struct Guard {
    /// The message; without one, exit 10 if any claim has failed or drifted
    message: Vec<String>,
    /// Read a commit message from this file
    #[arg(long, value_name = "FILE")]
    file: Option<FileInput>,
    /// Count an AMENDED pass as a pass
    #[arg(long)]
    accept_amended: bool,
    /// A command to run first, which must succeed
    #[arg(last = true)]
    command: Vec<String>,
}

impl Guard {
    pub fn prepare(self, project: Project, _: &Context) -> Result<Work> {
        let mut request = GuardRequest::default();
        request.message = (!self.message.is_empty()).then(|| self.message.join(" "));
        (request.project, request.message_file) = (project, self.file);
        (request.command, request.accept_amended) = (self.command, self.accept_amended);
        Work::of(move || claim::guard(&request))
    }
}

/// Install or remove the Git hooks that call the guard; your own hooks are kept
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim hook install commit-msg")]
pub struct Hooks {
    /// What to do
    #[arg(value_enum)]
    action: HookAction,
    /// Which hooks [default: both]
    #[arg(value_enum, value_delimiter = ',')]
    hooks: Vec<Hook>,
}

impl Hooks {
    pub fn prepare(self, project: Project, context: &Context) -> Result<Work> {
        let mut request = HookRequest::new(self.action);
        (request.project, request.program) = (project, context.program.clone());
        if !self.hooks.is_empty() {
            request.hooks = self.hooks;
        }
        Work::of(move || claim::hook(&request))
    }
}
