//! The flags of `compare --answers`.

use falsum_commands::answers::Request;
use falsum_commands::inputs::foreign_options::{located, refuse_all_but};
use falsum_commands::inputs::runs::{QueryGroups, RunOptions};

use crate::args::flags::labels::ReadingFlags;
use crate::args::flags::versions::{Version, VersionFlags};
use crate::args::prelude::*;

const HEADING: &str = "Comparing answers";

#[derive(FromNamed, clap::Args)]
pub struct AnswerFlags {
    /// In place of runs: each version's table of answers, with a critic's scores and a few labels, as PATH or NAME=PATH; the first is the baseline, and fewer bad answers is better
    #[arg(long, value_name = "TABLE", num_args = 1.., help_heading = HEADING)]
    #[arg(conflicts_with_all = ["qrels", "runs", "scores", "measures", "all_pairs", "test", "correction", "resamples", "sequential", "queries"])]
    answers: Vec<Version>,
    /// The column of answers, to quote those that got worse [default: answer, response or output]
    #[arg(long, value_name = "COLUMN", requires = "answers", help_heading = HEADING)]
    candidate: Option<String>,
    /// How many times you have added labels and asked, this time included [default: the sheet's rounds]
    #[arg(long, value_name = "N", requires = "answers", help_heading = HEADING)]
    round: Option<u32>,
    #[command(flatten)]
    versions: VersionFlags,
    #[command(flatten)]
    reading: ReadingFlags,
}

impl AnswerFlags {
    /// `None` unless answers are given.
    pub fn request(self, options: &RunOptions, groups: &QueryGroups) -> Result<Option<Request>> {
        if self.answers.is_empty() {
            if self.versions.is_given() || self.reading.is_given() {
                let remedy = "Give each version's table to `--answers`, or leave those options out.";
                return Err(Error::usage("labels and critics are for comparing answers", remedy));
            }
            return Ok(None);
        }
        let remedy = "Leave it out. A critic is read as P(stop), unless it is given to `--higher-is-better`.";
        refuse_all_but(&["where", "rows", "sheet"], options, "answers", remedy)?;
        let mut versions = self
            .versions
            .versions(self.answers, |table| self.reading.input(located(&table, options), None))?;
        versions.input.conditions = options.conditions.clone();
        let mut request = Request::new(versions);
        (request.by, request.cluster) = (groups.by.iter().cloned().collect(), groups.cluster.clone());
        (request.candidate, request.round) = (self.candidate, self.round);
        Ok(Some(request))
    }
}
