//! Whether one critic or judge beats another on the same rows.

use falsum_stats::holm;
use serde::Serialize;

use crate::influence::Influence;
use crate::intervals::Sampling;

/// One figure of two critics or judges, on the rows that both scored.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// The figure, as the report's JSON names it.
    pub figure: &'static str,
    /// The two names.
    pub between: [String; 2],
    /// How many rows they share.
    pub n: usize,
    /// The first's figure less the second's.
    pub difference: f64,
    /// Its interval, for this pair alone.
    pub ci: Option<[f64; 2]>,
    /// The two-sided p-value against no difference.
    pub p_value: Option<f64>,
    /// The same after Holm's correction for all the pairs.
    pub adjusted_p: Option<f64>,
    /// The better of the two, if the corrected test tells them apart.
    pub better: Option<String>,
}

impl Gap {
    pub(crate) fn new(
        figure: &'static str,
        between: [&str; 2],
        gap: &Influence,
        sampling: &Sampling,
    ) -> Self {
        Self {
            figure,
            between: between.map(str::to_owned),
            n: gap.terms.len(),
            difference: gap.value,
            ci: gap.estimate(sampling, [-2.0, 2.0]).ci,
            p_value: gap.p_value(sampling, 0.0),
            adjusted_p: None,
            better: None,
        }
    }

    /// Corrects one figure's tests as a family, and names each winner.
    pub(crate) fn decide(mut family: Vec<Self>, is_higher_better: bool, alpha: f64) -> Vec<Self> {
        let adjusted = holm(&Vec::from_iter(family.iter().map(|gap| gap.p_value.unwrap_or(1.0))));
        for (gap, adjusted) in family.iter_mut().zip(adjusted) {
            gap.adjusted_p = gap.p_value.and(Some(adjusted));
            let winner = usize::from((gap.difference > 0.0) != is_higher_better);
            gap.better = (adjusted <= alpha).then(|| gap.between[winner].clone());
        }
        family
    }

    /// Those that `name` was tested against by `figure`, and wasn't shown to beat.
    pub fn rivals<'a>(gaps: &'a [Self], figure: &str, name: &str) -> Vec<&'a str> {
        let open = gaps.iter().filter(|gap| gap.figure == figure && gap.better.as_deref() != Some(name));
        let other = |gap: &'a Self| {
            gap.between.iter().position(|own| own == name).map(|place| gap.between[1 - place].as_str())
        };
        open.filter_map(other).collect()
    }

    /// The one of `count` that beats each of the others by `figure`, if any does.
    pub fn best<'a>(gaps: &'a [Self], figure: &str, count: usize) -> Option<&'a str> {
        let winners =
            || gaps.iter().filter(|gap| gap.figure == figure).filter_map(|gap| gap.better.as_deref());
        winners().find(|&name| winners().filter(|&other| other == name).count() + 1 == count)
    }
}

/// Each two of `count`, the earlier first.
pub(crate) fn each_pair(count: usize) -> Vec<(usize, usize)> {
    (0..count).flat_map(|first| (first + 1..count).map(move |second| (first, second))).collect()
}
