use falsum_studies::demo;

use crate::args::flags::models::ModelFlags;
use crate::args::prelude::*;

/// Gate retrievers and calibrate critics on built-in data
#[derive(FromNamed, clap::Args)]
#[command(after_help = "The first run downloads two models, 420 MB together.\n\nExample:\n  falsum demo")]
pub struct Args {
    #[command(flatten)]
    models: ModelFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = demo::Request::default();
        (request.settings, request.models) = (context.settings(), self.models.options());
        Work::of(move || demo::run(&request))
    }
}
