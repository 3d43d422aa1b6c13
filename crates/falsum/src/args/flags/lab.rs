//! Where studies are measured.

use falsum_studies::study::Lab;

use super::llm::LlmFlags;
use super::models::ModelFlags;
use crate::args::prelude::*;

#[derive(FromNamed, clap::Args)]
pub struct LabFlags {
    /// Falsum's repository, which holds reports/ and artifacts/
    #[arg(long, value_name = "DIR", default_value = ".")]
    root: PathBuf,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    llm: LlmFlags,
}

impl LabFlags {
    pub fn lab(self) -> Lab {
        let mut lab = Lab::default();
        (lab.root, lab.models, lab.llm) = (self.root, self.models.options(), self.llm.options());
        lab
    }
}
