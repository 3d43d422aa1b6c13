use crate::args::prelude::*;
use falsum_commands::claim::{self, ListRequest, Project, ScoreRequest, TrendRequest, WhyRequest};
use falsum_render::{Format, View};

/// List the claims and their states
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim list --json")]
pub struct List {
    #[command(flatten)]
    filter: Filter,
}

#[derive(FromNamed, clap::Args)]
pub struct Filter {
    /// Only claims whose name holds this text
    #[arg(long, value_name = "TEXT")]
    pub name: Option<String>,
}

impl Filter {
    fn request(self, project: Project) -> ListRequest {
        let mut request = ListRequest::default();
        (request.project, request.name) = (project, self.name);
        request
    }
}

impl List {
    pub fn prepare(self, project: Project, _: &Context) -> Result<Work> {
        Work::of(move || claim::list(&self.filter.request(project)))
    }
}

/// Show each claim's last figure; a verdict over a week old is STALE
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim stats --html claims.html")]
pub struct Stats {
    #[command(flatten)]
    filter: Filter,
}

impl Stats {
    pub fn prepare(self, project: Project, _: &Context) -> Result<Work> {
        Work::of(move || claim::stats(&self.filter.request(project)))
    }
}

/// Say where a claim stands, why, and what to do next
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim why gain")]
pub struct Why {
    /// The claim's name
    name: String,
    /// List every run, not only the last five
    #[arg(long)]
    verbose: bool,
}

impl Why {
    pub fn prepare(self, project: Project, _: &Context) -> Result<Work> {
        let mut request = WhyRequest::new(self.name);
        request.project = project;
        if self.verbose {
            request.last = usize::MAX;
        }
        Work::of(move || claim::why(&request))
    }
}

/// Follow a claim's first metric over its judged runs
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim trend gain --last 50 --html trend.html")]
pub struct Trend {
    /// The claim's name
    name: String,
    /// How many runs to take
    #[arg(long, value_name = "N", default_value_t = TrendRequest::new("").last)]
    last: usize,
    /// The most characters that the sparkline may have
    #[arg(long, value_name = "N", default_value_t = TrendRequest::new("").width)]
    width: usize,
    /// Draw the sparkline in ASCII
    #[arg(long)]
    ascii: bool,
}

impl Trend {
    pub fn prepare(self, project: Project, _: &Context) -> Result<Work> {
        let mut request = TrendRequest::new(self.name);
        (request.project, request.last, request.width, request.ascii) =
            (project, self.last, self.width, self.ascii);
        Work::of(move || claim::trend(&request))
    }
}

/// Score the claims from 0 to 1; below half the threshold exits 10
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum claim score -o badge.svg")]
pub struct Score {
    /// The score that is good enough
    #[arg(long, default_value_t = ScoreRequest::default().threshold)]
    threshold: f64,
    /// Count the specs with this `kind`, or `all`; `dogfood` is the kind of a spec that names none
    #[arg(long, value_name = "KIND", default_value_t = ScoreRequest::default().scope)]
    scope: String,
    /// Exit 10 on any score below the threshold
    #[arg(long)]
    strict: bool,
    /// Also write a badge: an image (.svg), or a Shields endpoint (.json)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Score {
    pub fn prepare(self, project: Project, _: &Context) -> Result<Work> {
        let mut request = ScoreRequest::default();
        (request.project, request.threshold) = (project, self.threshold);
        (request.scope, request.strict) = (self.scope, self.strict);
        Work::of(move || {
            self.output.as_deref().map(falsum_data::output::check_writable).transpose()?;
            let report = claim::score(&request)?;
            let Some(file) = &self.output else { return Ok(report) };
            let format = match file.extension().map(|extension| extension.to_ascii_lowercase()) {
                Some(extension) if extension == "svg" => Format::Svg,
                Some(extension) if extension == "json" => Format::Shields,
                _ if falsum_data::output::is_stream(file) => Format::Svg,
                _ => {
                    return Err(
                        Error::usage("this names no kind of badge", "End it in .svg or .json.").in_file(file)
                    );
                }
            };
            falsum_data::output::write_bytes(file, report.print_own(format).unwrap_or_default().as_bytes())?;
            Ok(report)
        })
    }
}
