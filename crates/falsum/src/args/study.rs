use falsum_studies::study;

use crate::args::flags::lab::LabFlags;
use crate::args::prelude::*;

/// Measure one of Falsum's own studies, and print it
#[derive(FromNamed, clap::Args)]
#[command(after_help = format!(
    "Studies: {}.\nThey fix their own seed and significance level.\n\nExample:\n  falsum study snli --part sample",
    study::names().collect::<Vec<_>>().join(", ")
))]
pub struct Args {
    /// The study
    name: String,
    /// Measure only these parts
    #[arg(long = "part", value_name = "PART", value_delimiter = ',')]
    parts: Vec<String>,
    /// Also measure the lengthy parts
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    lab: LabFlags,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let mut request = study::Request::new(self.name);
        (request.parts, request.full, request.lab) = (self.parts, self.full, self.lab.lab());
        Work::of(move || study::run(&request))
    }
}
