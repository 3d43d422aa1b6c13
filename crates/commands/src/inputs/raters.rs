//! Several people's labels for the same rows.

use falsum_calibration::grades::{self, Concord, Scale};
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use serde::Serialize;

/// How far two raters of one row agree. It is the ceiling for a judge: one that reaches it is as good as
/// another rater, and these labels can't show more.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Raters {
    /// How many rows have two ratings or more.
    pub n: usize,
    /// The figures.
    #[serde(flatten)]
    pub concord: Concord,
}

impl Raters {
    /// Each item is a row and its ratings. `None` if no row has two.
    pub(crate) fn of(
        items: impl IntoIterator<Item = (u32, Vec<f64>)>,
        scale: Scale,
        clusters: Option<&[u32]>,
        alpha: f64,
    ) -> Option<Self> {
        let items: Vec<_> = items.into_iter().filter(|(_, ratings)| ratings.len() > 1).collect();
        (!items.is_empty())
            .then(|| Self { n: items.len(), concord: grades::among_raters(&items, scale, clusters, alpha) })
    }
}

/// The names that `--label` may mean: itself, and each between its commas.
pub(crate) fn names(label: &str) -> impl Iterator<Item = &str> {
    [label].into_iter().chain(label.split(',').filter(move |&name| name != label))
}

/// The column that `--label` names, or if there is none, one for each name between its commas.
pub(crate) fn columns(table: &Table, label: &str) -> Result<Vec<Column>> {
    let whole = table.column(label);
    if whole.is_ok() || !label.contains(',') {
        return Ok(vec![whole?]);
    }
    let columns = label.split(',').map(|name| table.column(name.trim())).collect::<Result<Vec<_>>>()?;
    let is_repeated = |&at: &usize| columns[..at].iter().any(|earlier| earlier.name() == columns[at].name());
    match (0..columns.len()).find(is_repeated) {
        Some(at) => Err(Error::usage(
            format!("the rater {} is named twice", quoted(columns[at].name())),
            "Name it once.",
        )),
        None => Ok(columns),
    }
}
