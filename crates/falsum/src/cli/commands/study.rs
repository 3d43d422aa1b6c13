use falsum::{Outcome, Result, study};

use crate::cli::Context;
use crate::cli::flags::lab::LabFlags;

/// Measure one of Falsum's own studies, and print it
#[derive(clap::Args)]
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
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let mut request = study::Request::new(self.name);
        (request.parts, request.full, request.lab) = (self.parts, self.full, self.lab.lab());
        context.show(|| study::run(&request))
    }
}
