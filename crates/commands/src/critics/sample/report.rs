//! What was drawn.

use std::collections::BTreeMap;

use falsum_calibration::labelling::Strata;
use falsum_evidence::Finding;
use serde::Serialize;

use crate::Settings;
use crate::inputs::tables::TableInput;
use crate::report::report;

/// The sheet, and how its rows were chosen.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's layout.
    pub format: u32,
    /// The names of the versions. The sheet has a row for each one's answer to each item.
    pub versions: Vec<String>,
    /// The critic whose scores guided the draw. Without one, every row had the same chance.
    pub critic: Option<String>,
    /// How many items there were to choose among.
    pub rows: usize,
    /// The round, from 1.
    pub round: u8,
    /// How many items this round drew.
    pub drawn: usize,
    /// How many the sheet already had.
    pub drawn_before: usize,
    /// The bands of scores, from the lowest.
    pub strata: Vec<Stratum>,
    /// How many labels the width that was asked for needs.
    pub forecast: Option<Forecast>,
    /// The column to fill in.
    pub label: String,
    /// What to fill it with.
    pub choices: Vec<String>,
    /// The columns that the labeller sees.
    pub shown: Vec<String>,
    /// Where the sheet was written.
    pub output: Option<String>,
    /// The seed and the significance level.
    pub settings: Settings,
    /// What the command noticed.
    pub findings: Vec<Finding>,
    /// The sheet, in memory.
    #[serde(skip)]
    pub sheet: TableInput,
}

/// Rows with like scores, which had the same chance of being drawn.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Stratum {
    /// The lowest and the highest P(stop) in it, unless none is scored.
    pub scores: Option<[f64; 2]>,
    /// How many items it has.
    pub rows: usize,
    /// How many of them are in the sheet.
    pub drawn: usize,
}

/// What an interval of some width takes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Forecast {
    /// The width, from end to end.
    pub width: f64,
    /// About how many items need a label, in all. `None` if the table has too few.
    pub labels: Option<usize>,
    /// The width that the earlier sheet's labels give. Without any, the forecast takes the critic's mean for
    /// the rate, and expects no help from the critic.
    pub width_now: Option<f64>,
}

impl Stratum {
    pub(super) fn all(strata: &Strata, scores: &[Option<f64>], drawn: &[usize]) -> Vec<Self> {
        let mut all = BTreeMap::<u32, Self>::new();
        for (row, score) in scores.iter().enumerate() {
            let own = all.entry(strata.of(row).stratum).or_default();
            own.rows += 1;
            if let &Some(score) = score {
                own.scores =
                    Some(own.scores.map_or([score; 2], |[low, high]| [low.min(score), high.max(score)]));
            }
        }
        drawn.iter().for_each(|&row| all.entry(strata.of(row).stratum).or_default().drawn += 1);
        all.into_values().collect()
    }
}

report!(Report);
