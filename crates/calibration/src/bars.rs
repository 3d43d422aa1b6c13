//! Whether a critic's figure is shown to clear a bar.

use std::fmt;

use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Result, Verdict};
use falsum_stats::{normal_quantile, power};
use serde::Serialize;

use crate::{Assessment, Figures};

/// The figures that are better when lower.
const LOSSES: [&str; 5] = ["brier", "miscalibration", "uncertainty", "log_loss", "ece"];

/// The worst that a figure may be.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bar {
    /// The figure, as the report's JSON names it.
    pub figure: &'static str,
    /// Whether the limit is the least that passes, or the most.
    pub is_minimum: bool,
    /// The limit.
    pub limit: f64,
}

/// Whether one critic clears one bar.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ruling {
    /// The critic.
    pub critic: String,
    /// The bar.
    #[serde(flatten)]
    pub bar: Bar,
    /// The critic's figure.
    pub value: Option<f64>,
    /// The interval that decided.
    pub ci: Option<[f64; 2]>,
    /// PASS if all of the interval clears the bar, FAIL if none of it does, and otherwise INCONCLUSIVE.
    pub verdict: Verdict,
    /// When INCONCLUSIVE: about how many labels in all would settle it with 80% power, if the figure is true.
    pub labels_needed: Option<usize>,
}

impl Bar {
    /// Reads a floor such as `auroc=0.75`.
    pub fn at_least(text: &str) -> Result<Self> {
        Self::parse(text, true)
    }

    /// Reads a ceiling such as `ece=0.1`.
    pub fn at_most(text: &str) -> Result<Self> {
        Self::parse(text, false)
    }

    fn parse(text: &str, is_minimum: bool) -> Result<Self> {
        let parts =
            text.split_once('=').and_then(|(name, limit)| Some((name, limit.trim().parse::<f64>().ok()?)));
        let Some((name, limit)) = parts.filter(|(_, limit)| limit.is_finite()) else {
            let remedy = "Write FIGURE=VALUE, as in `--min` auroc=0.75 or `--max` ece=0.1.";
            return Err(Error::usage(format!("{} is no bar", quoted(text)), remedy));
        };
        let names = Figures::<f64>::default().named().map(|(name, _)| name);
        let typed = name.trim().to_lowercase().replace([' ', '-'], "_");
        let Some(figure) = names.into_iter().find(|&figure| figure == typed) else {
            return Err(Error::usage(format!("{} is no figure", quoted(name)), did_you_mean(&typed, names)));
        };
        if LOSSES.contains(&figure) == is_minimum {
            let (better, flag) = if is_minimum { ("lower", "--max") } else { ("higher", "--min") };
            return Err(Error::usage(
                format!("a {better} {figure} is better"),
                format!("Give it to `{flag}`."),
            ));
        }
        let lowest = if figure == "kappa" { -1.0 } else { 0.0 };
        if limit <= lowest || limit >= 1.0 && figure != "log_loss" {
            let cause = format!("no sample can show on which side of {limit} the true {figure} is");
            return Err(Error::usage(cause, "Give a value inside the figure's range, such as 0.75 for 75%."));
        }
        Ok(Self { figure, is_minimum, limit })
    }

    /// The level of the intervals when this many rulings are made at once. One end of an interval errs half as
    /// often as both, so two rulings can share the usual ones, and a false FAIL in any stays within `alpha`.
    pub fn alpha_among(rulings: usize, alpha: f64) -> f64 {
        alpha.min(2.0 * alpha / rulings as f64)
    }

    /// Decides on an assessment whose intervals are at `alpha`.
    pub fn rule(self, critic: &str, found: &Assessment, alpha: f64) -> Ruling {
        let (value, ci) = (found.figures.get(self.figure), found.ci.get(self.figure));
        let verdict = match ci.map(|ends| ends.map(|end| (end > self.limit) == self.is_minimum)) {
            Some([true, true]) => Verdict::Pass,
            Some([false, false]) => Verdict::Fail,
            _ => Verdict::Inconclusive,
        };
        let needed = |(value, [low, high]): (f64, [f64; 2])| {
            let reach = if value > self.limit { value - low } else { high - value };
            let spare = 1.0 - normal_quantile(power::USUAL_POWER) / normal_quantile(alpha / 2.0);
            power::whole(found.n as f64 * (spare * reach / (value - self.limit)).powi(2))
        };
        let labels_needed = value.zip(ci).filter(|_| verdict == Verdict::Inconclusive).and_then(needed);
        Ruling { critic: critic.to_owned(), bar: self, value, ci, verdict, labels_needed }
    }
}

impl fmt::Display for Bar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} or {}", self.figure, self.limit, if self.is_minimum { "more" } else { "less" })
    }
}

impl Ruling {
    /// The worst verdict of these, if there are any.
    pub fn overall(rulings: &[Self]) -> Option<Verdict> {
        let worst_first = [Verdict::Fail, Verdict::Inconclusive, Verdict::Pass];
        worst_first.into_iter().find(|&verdict| rulings.iter().any(|ruling| ruling.verdict == verdict))
    }
}
