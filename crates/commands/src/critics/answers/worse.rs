//! The answers to read first.

use falsum_calibration::VOTE_THRESHOLD;
use falsum_data::table::Column;
use falsum_evidence::Result;
use serde::Serialize;

use crate::inputs::examples::{Examples, USUAL_CANDIDATES};
use crate::inputs::labels::versions::Version;
use crate::score::CheckedAnswer;

const MOST: usize = 50;

/// An item whose new answer is worse than its old one. Each pair is the old, then the new.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WorseAnswer {
    /// The item's id.
    pub id: String,
    /// Whether both labels say so. If not, the critic stands in for those that are missing.
    pub is_labelled: bool,
    /// The labels, from 0, which passes, to 1.
    pub labels: [Option<f64>; 2],
    /// The critic's P(stop).
    pub scores: [Option<f64>; 2],
    /// The answers, where their column is known.
    pub answers: [Option<String>; 2],
    /// The new answer, for a page to show.
    #[serde(skip)]
    pub shown: Option<CheckedAnswer>,
}

pub(super) fn answers(
    old: &Version,
    new: &Version,
    ids: &Column,
    candidate: Option<&str>,
) -> Result<Vec<WorseAnswer>> {
    let texts = |version: &Version| match candidate {
        Some(name) => version.data.table.column(name).map(Some),
        None => version.data.table.find(&USUAL_CANDIDATES),
    };
    let texts = [texts(old)?, texts(new)?];
    let rise = |row: usize| {
        let [before, after] = [old, new].map(|version| version.labels[row].or(version.scores()[row]));
        let (before, after) = before.zip(after)?;
        let is_labelled = old.labels[row].is_some() && new.labels[row].is_some();
        let is_worse =
            if is_labelled { after > before } else { before < VOTE_THRESHOLD && after >= VOTE_THRESHOLD };
        is_worse.then_some((is_labelled, after - before, row))
    };
    let mut rows: Vec<_> = (0..ids.len()).filter_map(rise).collect();
    rows.sort_by(|a, b| b.0.cmp(&a.0).then(b.1.total_cmp(&a.1)));
    let examples = Examples::new(&new.data.table, Some(ids.name()), candidate, None).or_usual();
    let critic = new.data.critics.first().map_or("", |critic| critic.name.as_str());
    let answer = |(is_labelled, _, row): (bool, f64, usize)| WorseAnswer {
        id: ids.text(row).trim().to_owned(),
        is_labelled,
        shown: new.scores()[row].and_then(|score| examples.answer(row, critic, score)),
        labels: [old, new].map(|version| version.labels[row]),
        scores: [old, new].map(|version| version.scores()[row]),
        answers: texts.each_ref().map(|column| Some(column.as_ref()?.prose(row).into_owned())),
    };
    Ok(rows.into_iter().take(MOST).map(answer).collect())
}
