//! Runs and judgements, in every form that people have them.
//!
//! `forms` turns any file into rows of a query, a document and a value. Rows become [`Qrels`] in
//! `judgements`, and rankings in `rules`. A run is either held whole as [`RunRows`] or, when its
//! queries come one after another, judged as it streams by in `stream`.

mod findings;
mod forms;
mod judgements;
mod options;
mod order;
mod reader;
mod rows;
mod rules;
mod stream;
mod swapped;
#[cfg(test)]
mod tests;
mod write;

use std::path::Path;

use falsum_evidence::{Finding, Result};
use falsum_retrieval::Qrels;

pub use forms::{query_column, query_columns, system_column};
pub use options::{Duplicates, Missing, NoAnswer, Options, Pairs, RankBy, ScorePrecision};
pub use reader::{Judged, Reader};
pub use rows::RunRows;
pub use rules::loose_id;
pub use write::{check_output, check_qrels_output, qrels_table, write_qrels, write_run};

/// A judgement is a model's when its iteration, a field that other tools ignore, is this and the model's name.
const MODEL_MARK: &str = "llm:";

/// Reads one file of judgements.
pub fn read_qrels(path: &Path, options: &Options, findings: &mut Vec<Finding>) -> Result<Qrels> {
    let mut reader = Reader::new(options)?;
    let qrels = reader.qrels(path)?;
    findings.extend(reader.finish()?);
    Ok(qrels)
}
