use falsum_data::output::write_bytes;
use falsum_studies::report::{self, CheckRequest, Request, Research};

use crate::args::flags::lab::LabFlags;
use crate::args::prelude::*;

/// Measure Falsum's own studies into reports/ and artifacts/, or check the committed figures
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum report snli retrieval/dl19\n  falsum report --check")]
pub struct Args {
    /// Only these studies, or parts of them as STUDY/PART
    #[arg(value_name = "STUDY", value_delimiter = ',')]
    only: Vec<String>,
    /// Write nothing: recompute the quick studies, and exit 3 if a committed figure has moved
    #[arg(long)]
    check: bool,
    /// Also take the lengthy parts, and with --check every part that runs a model on a whole data set
    #[arg(long)]
    full: bool,
    /// Exit 2, instead of skipping, where data or a model is absent
    #[arg(long, requires = "check")]
    strict: bool,
    #[command(flatten)]
    lab: LabFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let progress = context.progress;
        if self.check {
            let mut request = CheckRequest::default();
            (request.only, request.full, request.strict, request.lab) =
                (self.only, self.full, self.strict, self.lab.lab());
            return Work::of(move || report::check(&request, progress));
        }
        let mut request = Request::default();
        (request.only, request.full, request.lab) = (self.only, self.full, self.lab.lab());
        Work::of(move || {
            let report = report::run(&request, progress)?;
            for (extension, page) in falsum_render::research_pages(&report.research) {
                write_bytes(&Research::path(&request.lab.root).with_extension(extension), page.as_bytes())?;
            }
            Ok(report)
        })
    }
}
