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

/// Implements [`Report`] for one with a `findings` field. It may be given its outcome and its `sample_size`,
/// each as a function of the report.
macro_rules! report {
    ($report:ty $(, sample_size: $size:expr)?) => {
        $crate::report::report!($report, |_| falsum_evidence::Outcome::Done $(, sample_size: $size)?);
    };
    ($report:ty, $outcome:expr $(, sample_size: $size:expr)?) => {
        impl $crate::Report for $report {
            fn findings(&self) -> &[falsum_evidence::Finding] {
                &self.findings
            }

            fn outcome(&self) -> falsum_evidence::Outcome {
                let outcome: fn(&Self) -> falsum_evidence::Outcome = $outcome;
                outcome(self)
            }

            $(fn sample_size(&self) -> Option<u64> {
                let size: fn(&Self) -> Option<usize> = $size;
                size(self).map(|size| size as u64)
            })?
        }
    };
}
pub(crate) use report;
