//! What the labels give away without a critic.

use falsum_calibration::{Method, Sample};
use falsum_data::table::Column;
use serde::Serialize;

use super::Estimate;

/// What a critic must beat to be of use, on all the labelled rows.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Baselines {
    /// The accuracy of passing everything.
    pub always_pass: Option<Estimate>,
    /// What each column of texts scores by its length.
    pub length: Vec<LengthBaseline>,
}

/// Stopping the longest texts first.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct LengthBaseline {
    /// The column of texts.
    pub column: String,
    /// The chance that a bad item has more characters than a good one.
    pub auroc: Option<Estimate>,
}

impl Baselines {
    pub(super) fn of(labels: &[Option<bool>], texts: &[Column], method: &Method) -> Self {
        let length = |column: &Column| {
            // Any rising map into [0, 1] keeps the order.
            let score = |text: &str| Some(1.0 - 1.0 / (1 + text.chars().count()) as f64);
            let sample = Sample::new(labels, &Vec::from_iter(column.texts().map(score)));
            LengthBaseline { column: column.name().to_owned(), auroc: sample.assess_order(method) }
        };
        Self {
            always_pass: Sample::new(labels, &vec![Some(0.0); labels.len()]).accuracy_of_passing(method),
            length: texts.iter().map(length).collect(),
        }
    }
}
