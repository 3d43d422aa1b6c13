//! Whole runs in memory, for the commands that make another file from them.

use std::sync::Arc;

use falsum_data::runs::{Options, Reader};
use falsum_evidence::{Error, Finding, Result};
use falsum_retrieval::{Qrels, Run};

use super::load::distinct_names;
use super::{QrelsInput, RunInput};

pub(crate) struct Held {
    pub runs: Vec<Run>,
    /// A distinct name for each.
    pub names: Vec<String>,
    /// Empty if none were given.
    pub qrels: Arc<Qrels>,
    /// The options that are left to apply when the runs are scored. The others have been applied.
    pub for_scoring: Options,
    pub findings: Vec<Finding>,
}

impl Held {
    pub fn load(inputs: &[RunInput], qrels: Option<&QrelsInput>, options: &Options) -> Result<Self> {
        if inputs.is_empty() {
            return Err(Error::usage("there is no run", "Give at least one."));
        }
        let mut reader = Reader::new(options)?;
        let qrels = qrels.map(|input| input.read(&mut reader)).transpose()?.unwrap_or_default();
        let mut runs = Vec::new();
        for input in inputs {
            let rows = input.rows(&mut reader)?;
            runs.push(reader.whole(&rows, &qrels)?.0);
        }
        let mut for_scoring = Options::default();
        (for_scoring.missing, for_scoring.no_answer) = (options.missing, options.no_answer);
        Ok(Self { runs, names: distinct_names(inputs), qrels, for_scoring, findings: reader.finish()? })
    }
}
