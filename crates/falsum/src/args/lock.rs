use crate::args::prelude::*;
use falsum_commands::lock;

/// Record the SHA-256 of every file in a folder, or check the folder for drift
#[derive(FromNamed, clap::Args)]
#[command(
    after_help = "Example:\n  falsum lock corpus -o corpus.lock.json --score 0.6451\n  falsum lock corpus --check corpus.lock.json"
)]
pub struct Args {
    /// The folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write the lock to this JSON file
    #[arg(short, long, value_name = "FILE", required_unless_present = "check", conflicts_with = "check")]
    output: Option<PathBuf>,
    /// Name what was added, removed or changed since this lock, and exit 3 if anything was
    #[arg(long, value_name = "FILE")]
    check: Option<FileInput>,
    /// The score measured on this state; with --check, it must equal the locked one
    #[arg(long, allow_negative_numbers = true)]
    score: Option<f64>,
    /// The git repository to bind to [default: the one that holds DIR, or else the working directory]
    #[arg(long, value_name = "DIR")]
    repository: Option<PathBuf>,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        if let Some(file) = self.check {
            let mut request = lock::CheckRequest::new(self.folder, file);
            (request.score, request.repository) = (self.score, self.repository);
            return Work::of(move || lock::check(&request));
        }
        let mut request = lock::Request::new(self.folder);
        (request.output, request.score, request.repository) = (self.output, self.score, self.repository);
        Work::of(move || lock::run(&request))
    }
}
