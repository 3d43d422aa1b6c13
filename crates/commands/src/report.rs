use falsum_evidence::{Finding, Outcome};
use serde::Serialize;

/// The version in the `format` field of every command's report. Fields may be added within a version.
pub const FORMAT: u32 = 1;

/// What a command returns. Its JSON form is what `--json` prints.
pub trait Report: Serialize {
    /// What the command noticed.
    fn findings(&self) -> &[Finding];

    /// How the command ended.
    fn outcome(&self) -> Outcome {
        Outcome::Done
    }

    /// How many items its figures rest on, for a claim, where no field named `n` or `queries` says.
    #[doc(hidden)]
    fn sample_size(&self) -> Option<u64> {
        None
    }
}
