//! Tests that are adjusted together, and their verdicts.

use std::fmt;

use falsum_stats::{MeanEstimate, RandomisedTukey, holm, max_t, paired_permutation};
use rayon::prelude::*;
use serde::Serialize;

use super::panel::mean_difference;
use super::{Comparer, Correction, Pair, PairedFigures, Panel, Test};

/// What a comparison shows of a run against its baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
#[non_exhaustive]
pub enum ComparisonVerdict {
    /// Better, with an adjusted p of at most α.
    Hit,
    /// Better, but not significantly.
    UnderNs,
    /// Not better, and not significantly worse.
    Miss,
    /// Worse, with an adjusted p of at most α.
    Worse,
}

impl ComparisonVerdict {
    /// Whether the difference is significant, in either direction.
    pub fn is_significant(self) -> bool {
        matches!(self, Self::Hit | Self::Worse)
    }
}

impl fmt::Display for ComparisonVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hit => "HIT",
            Self::UnderNs => "UNDER-NS",
            Self::Miss => "MISS",
            Self::Worse => "WORSE",
        })
    }
}

/// A comparison's verdict under one way of scoring its queries.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The run's mean less the baseline's.
    pub difference: f64,
    /// The p-value, adjusted for the other comparisons.
    pub p_adjusted: f64,
    /// The verdict.
    pub verdict: ComparisonVerdict,
}

impl Reading {
    pub(super) fn new(difference: f64, p_adjusted: f64, alpha: f64) -> Self {
        let verdict = match (difference > 0.0, p_adjusted <= alpha) {
            (true, true) => ComparisonVerdict::Hit,
            (true, false) => ComparisonVerdict::UnderNs,
            (false, true) => ComparisonVerdict::Worse,
            (false, false) => ComparisonVerdict::Miss,
        };
        Self { difference, p_adjusted, verdict }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Tested {
    pub panel: usize,
    pub pair: Pair,
    pub difference: f64,
    pub p_value: f64,
    pub is_exact: bool,
}

/// Comparisons that have been tested, and are adjusted for one another.
#[derive(Debug)]
pub struct Family<'a> {
    comparer: Comparer,
    panels: &'a [Panel],
    pub(super) tests: Vec<Tested>,
    readings: Vec<Reading>,
    /// One for each panel, under that correction.
    tukeys: Vec<RandomisedTukey>,
}

impl<'a> Family<'a> {
    pub(super) fn new(comparer: Comparer, panels: &'a [Panel], pairs: &[Pair]) -> Self {
        let tukey = |panel: &Panel| {
            RandomisedTukey::new(panel.cluster_totals().view(), comparer.resamples, comparer.seed)
        };
        let tukeys = if comparer.correction == Correction::Tukey {
            panels.iter().map(tukey).collect()
        } else {
            Vec::new()
        };
        let mut family = Self { comparer, panels, tests: Vec::new(), readings: Vec::new(), tukeys };
        let test = |index: usize| {
            let (pair, panel) = (pairs[index / panels.len()], index % panels.len());
            family.test(panel, pair, &panels[panel].differences(pair))
        };
        family.tests = (0..pairs.len() * panels.len()).into_par_iter().map(test).collect();
        family.readings = family.read(&family.tests, |pair, panel| panels[panel].differences(pair));
        family
    }

    /// Each comparison's pair, and the index of its panel.
    pub fn members(&self) -> impl ExactSizeIterator<Item = (Pair, usize)> {
        self.tests.iter().map(|tested| (tested.pair, tested.panel))
    }

    /// Each comparison's verdict.
    pub fn readings(&self) -> Vec<Reading> {
        self.readings.clone()
    }

    /// Each comparison's verdict, if the queries of each pair on each panel differed like this.
    pub fn readings_if(&self, differences: impl Fn(Pair, usize) -> Vec<f64> + Sync) -> Vec<Reading> {
        let test = |&Tested { panel, pair, .. }: &Tested| self.test(panel, pair, &differences(pair, panel));
        self.read(&self.tests.par_iter().map(test).collect::<Vec<_>>(), &differences)
    }

    /// Each comparison in full.
    pub fn figures(&self) -> Vec<PairedFigures> {
        let figures = |(tested, &reading): (&Tested, &Reading)| {
            PairedFigures::new(&self.comparer, &self.panels[tested.panel], tested, reading, self.tests.len())
        };
        self.tests.par_iter().zip(&self.readings).map(figures).collect()
    }

    fn test(&self, panel: usize, pair: Pair, differences: &[f64]) -> Tested {
        let (clusters, difference) = (&self.panels[panel].clusters, mean_difference(differences));
        let (p_value, is_exact) = match self.comparer.test {
            Test::Permutation => {
                let test = paired_permutation(
                    &clusters.totals(differences),
                    self.comparer.resamples,
                    self.comparer.seed,
                );
                (test.p_value, test.is_exact)
            }
            Test::T => {
                (MeanEstimate::new(differences, clusters).map_or(1.0, |estimate| estimate.p_value()), false)
            }
        };
        Tested { panel, pair, difference, p_value, is_exact }
    }

    fn read(&self, tests: &[Tested], differences: impl Fn(Pair, usize) -> Vec<f64> + Sync) -> Vec<Reading> {
        let read = |(tested, p): (&Tested, f64)| Reading::new(tested.difference, p, self.comparer.alpha);
        tests.iter().zip(self.adjusted(tests, differences)).map(read).collect()
    }

    /// No adjusted p is under the pair's own.
    fn adjusted(&self, tests: &[Tested], differences: impl Fn(Pair, usize) -> Vec<f64> + Sync) -> Vec<f64> {
        let Comparer { correction, resamples, seed, .. } = self.comparer;
        let panels = self.panels.len();
        let mut p_values: Vec<_> = tests.iter().map(|tested| tested.p_value).collect();
        match correction {
            Correction::Holm => return holm(&p_values),
            Correction::Tukey => {
                for (p_value, tested) in p_values.iter_mut().zip(tests) {
                    let gap = tested.difference * self.panels[tested.panel].clusters.rows() as f64;
                    *p_value = p_value.max(self.tukeys[tested.panel].p_value(gap));
                }
            }
            Correction::MaxT => {
                for (place, panel) in self.panels.iter().enumerate() {
                    let of_pair = |pair: usize| differences(tests[pair * panels + place].pair, place);
                    let within = max_t(tests.len() / panels, of_pair, &panel.clusters, resamples, seed);
                    for (p_value, within) in p_values.iter_mut().skip(place).step_by(panels).zip(within) {
                        *p_value = p_value.max(within);
                    }
                }
                if tests.len() == panels {
                    return holm(&p_values);
                }
            }
        }
        p_values.iter().map(|p_value| (p_value * panels as f64).min(1.0)).collect()
    }
}
