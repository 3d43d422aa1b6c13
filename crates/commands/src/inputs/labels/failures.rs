//! Rows on which the critic itself failed. Tools give them a score of 0, though nothing graded them.

use falsum_data::table::{Column, Table};
use falsum_evidence::Result;
use serde_json::Value;

/// promptfoo's `ResultFailureReason.ERROR`.
const PROMPTFOO_ERROR: &str = "2";
/// What a column `status` says of a row that wasn't graded. `FAIL` is a verdict.
const ERROR_STATUSES: [&str; 4] = ["error", "errored", "timeout", "timed out"];

pub(super) fn is_promptfoo(table: &Table) -> bool {
    let names = table.names();
    names.contains(&"failureReason") && names.contains(&"testIdx")
}

/// For each row, whether the critic of `scores` failed on it. Beside labels, a column `status` may be
/// about anything, so it counts only in a file of scores or in promptfoo's CSV.
pub(super) fn rows(table: &Table, scores: &Column, is_joined: bool) -> Result<Vec<bool>> {
    let mut failed = vec![false; table.len()];
    let mut mark = |has_failed: &dyn Fn(usize) -> bool| {
        failed.iter_mut().enumerate().for_each(|(row, failed)| *failed |= has_failed(row));
    };
    if is_promptfoo(table) {
        let reasons = table.column("failureReason")?;
        mark(&|row| reasons.value(row) == Some(PROMPTFOO_ERROR));
    }
    if let Ok(Some(results)) = table.find(&["gradingResult"]) {
        let metric = scores.name().strip_prefix("namedScores.");
        mark(&|row| results.json(row).is_ok_and(|result| has_grader_error(&result, metric)));
    }
    if (is_joined || table.names().contains(&"Grader Reason"))
        && let Ok(Some(statuses)) = table.find(&["status"])
    {
        mark(&|row| ERROR_STATUSES.iter().any(|error| statuses.text(row).trim().eq_ignore_ascii_case(error)));
    }
    Ok(failed)
}

/// Whether promptfoo flags the grader of some assertion. Another metric's failure doesn't touch a named one.
fn has_grader_error(result: &Value, metric: Option<&str>) -> bool {
    let own = result["assertion"]["metric"].as_str();
    if let Some(metric) = metric.filter(|_| result["assertion"].is_object()) {
        if own.is_some_and(|own| own.eq_ignore_ascii_case(metric)) {
            return has_grader_error(result, None);
        } else if !result["componentResults"].is_array() {
            return false;
        }
    }
    let mut components = result["componentResults"].as_array().into_iter().flatten();
    result["metadata"]["graderError"] == true
        || components.any(|component| has_grader_error(component, metric))
}
