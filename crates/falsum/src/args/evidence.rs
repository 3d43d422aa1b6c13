use crate::args::prelude::*;
use falsum_commands::evidence;

/// Find the strongest evidence class that an argument admits; an over-claim exits 10
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
The classes, weakest first: UNKNOWN, ASSUMPTION, SPECIFIED or INFERENCE, SOURCE, EXECUTED. An argument:
  claim: The new index is safe to ship.
  claimed: EXECUTED
  all_of:
    - {premise: It passed the gate., class: EXECUTED}
    - {premise: Live queries resemble the bench., class: ASSUMPTION}

Example:
  falsum evidence argument.yaml")]
pub struct Args {
    /// The argument, in YAML or JSON
    file: FileInput,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let mut request = evidence::Request::new(self.file.name());
        request.text = self.file.path().is_none().then(|| self.file.read_text()).transpose()?;
        Work::of(move || evidence::run(&request))
    }
}
