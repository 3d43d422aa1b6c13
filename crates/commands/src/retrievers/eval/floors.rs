use std::str::FromStr;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Level, Result, Verdict};
use serde::Serialize;

use super::RunReport;
use crate::inputs::runs::{Aggregation, ByMeasure, Grade, Measure};

/// A mean that is exactly the floor must not fail by the rounding of its sum.
const TOLERANCE: f64 = 1e-12;

/// The least that a run's figure may be. It is parsed from `nDCG@10=0.5`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Floor {
    /// The figure's measure.
    pub measure: Measure,
    /// The least that passes.
    pub value: f64,
}

impl Floor {
    /// A floor of `value` on `measure`.
    pub fn new(measure: Measure, value: f64) -> Self {
        Self { measure, value }
    }

    /// Whether a figure passes.
    pub fn is_reached_by(&self, figure: f64) -> bool {
        figure >= self.value - TOLERANCE
    }

    fn shortfall(&self, name: &str, mean: f64) -> Option<Finding> {
        let Self { measure, value } = self;
        // Four decimals could show a figure that fails as equal to the floor.
        let shown = if value - mean < 1e-4 { mean.to_string() } else { format!("{mean:.4}") };
        let message = format!("{name} has {measure} {shown}, under the floor of {value}.");
        (!self.is_reached_by(mean)).then(|| Finding::fail(Code::UnderFloor, message))
    }

    fn finding(&self, run: &RunReport) -> Option<Finding> {
        let (name, Self { measure, value }) = (&run.name, self);
        let (&mean, &[worst, _]) = (run.figures.means.get(measure)?, run.doubts.tie_range.get(measure)?);
        if let Some(shortfall) = self.shortfall(name, mean) {
            return Some(shortfall);
        }
        let message = format!(
            "{name} reaches the floor of {value} on {measure} only by the order of its tied scores: another \
             order gives {worst:.4}. Break the ties in the system."
        );
        (!self.is_reached_by(worst)).then(|| Finding::warn(Code::FloorRestsOnTies, message))
    }
}

impl FromStr for Floor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts =
            text.rsplit_once('=').and_then(|(measure, value)| Some((measure, value.trim().parse().ok()?)));
        let Some((measure, value)) = parts else {
            let cause = format!("the floor {} isn't MEASURE=VALUE", quoted(text));
            return Err(Error::usage(cause, "Write it as in --min nDCG@10=0.5."));
        };
        Ok(Self { measure: measure.parse()?, value })
    }
}

/// The floors on measures at the request's relevance level. A value that no figure could have is refused.
pub(super) fn at_level(floors: &[Floor], level: Grade) -> Result<Vec<Floor>> {
    let checked = |&Floor { measure, value }: &Floor| {
        let highest = if measure.aggregation() == Aggregation::Sum { f64::MAX } else { 1.0 };
        let remedy = "Give a figure from 0 to 1, such as 0.5, or for a count any number from 0 up.";
        match (0.0..=highest).contains(&value) {
            true => Ok(Floor::new(measure.raised_to(level), value)),
            false => Err(Error::usage(format!("the floor on {measure} is {value}"), remedy)),
        }
    };
    floors.iter().map(checked).collect()
}

pub(super) fn verdict(floors: &[Floor], runs: &[RunReport], findings: &mut Vec<Finding>) -> Option<Verdict> {
    floors.first()?;
    let found: Vec<_> =
        runs.iter().flat_map(|run| floors.iter().filter_map(|floor| floor.finding(run))).collect();
    let has_failed = found.iter().any(|finding| finding.level == Level::Fail);
    findings.extend(found);
    Some(if has_failed { Verdict::Fail } else { Verdict::Pass })
}

/// The same for figures that are derived from runs. One that is missing can't pass.
pub(super) fn verdict_of_means<'a>(
    floors: &[Floor],
    means: impl Iterator<Item = (&'a str, ByMeasure<Option<f64>>)>,
    findings: &mut Vec<Finding>,
) -> Option<Verdict> {
    let mut verdicts = Vec::new();
    for (name, means) in means {
        for floor in floors {
            let shortfall =
                means.get(&floor.measure).copied().flatten().map(|mean| floor.shortfall(name, mean));
            verdicts.push(match shortfall {
                None => Verdict::Inconclusive,
                Some(None) => Verdict::Pass,
                Some(Some(_)) => Verdict::Fail,
            });
            findings.extend(shortfall.flatten());
        }
    }
    verdicts.into_iter().reduce(Verdict::worse)
}
