//! Comparisons over a suite: the macro average and each collection, adjusted together.

use falsum_stats::strata::{Replicates, StratifiedMean, replicate_means, unit_means};
use falsum_stats::{Clusters, mean, sampled_p_value, weighted_holm};
use rayon::prelude::*;

use super::estimated::{Estimated, ONLY_PAIR, Spread};
use super::family::Tested;
use super::panel::mean_difference;
use super::{Comparer, Correction, Pair, PairedFigures, Panel, Reading};
use crate::{Grid, Scope};

/// One comparison of a suite.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Member {
    /// What it is over.
    pub scope: Scope,
    /// The two systems.
    pub pair: Pair,
    /// The place of its measure's grid.
    pub grid: usize,
}

impl Member {
    /// Scope by scope from the macro average, then pair by pair, and then grid by grid.
    pub fn all(grids: &[Grid], pairs: &[Pair]) -> Vec<Self> {
        let of_scope = |scope| {
            pairs.iter().flat_map(move |&pair| (0..grids.len()).map(move |grid| Self { scope, pair, grid }))
        };
        grids.iter().take(1).flat_map(Grid::scopes).flat_map(of_scope).collect()
    }
}

/// One comparison, before any adjustment.
struct Trial {
    means: [f64; 2],
    /// The two systems' scores on each collection, averaged over their seeds.
    panels: Vec<Panel>,
    estimate: Option<StratifiedMean>,
    /// The test of `compare` without a suite, for one run of each system on one collection.
    plain: Option<Tested>,
    difference: f64,
    p_value: f64,
    /// What is adjusted, in a table of several.
    cautious_p: f64,
}

impl Comparer {
    /// Every [`Member`]'s figures, unless a run is missing. Only the macro averages face the requirement.
    pub fn suite(&self, grids: &[Grid], pairs: &[Pair]) -> Vec<Option<PairedFigures>> {
        let (members, macros) = (Member::all(grids, pairs), grids.len() * pairs.len());
        let (trials, readings) = self.try_suite([grids; 2], &members);
        let figures = |((trial, reading), member): ((Option<Trial>, Option<Reading>), Member)| {
            let requirement = self.requirement.filter(|_| member.scope == Scope::Macro);
            Some(trial?.figures(&Self { requirement, ..*self }, reading?, macros))
        };
        trials.into_par_iter().zip(readings).zip(members).map(figures).collect()
    }

    /// Every [`Member`]'s verdict, with the baseline's scores from the first grids and the run's from the second.
    pub fn suite_readings(&self, grids: [&[Grid]; 2], pairs: &[Pair]) -> Vec<Option<Reading>> {
        self.try_suite(grids, &Member::all(grids[0], pairs)).1
    }

    fn try_suite(
        &self,
        grids: [&[Grid]; 2],
        members: &[Member],
    ) -> (Vec<Option<Trial>>, Vec<Option<Reading>>) {
        let trial = |&Member { scope, pair, grid }: &Member| {
            let (baseline, run) =
                (grids[0][grid].strata(pair.baseline, scope)?, grids[1][grid].strata(pair.run, scope)?);
            Some(Trial::new(self, &baseline, &run))
        };
        let trials: Vec<_> = members.par_iter().map(trial).collect();
        let (macros, collections) =
            (members.partition_point(|one| one.scope == Scope::Macro), grids[0][0].collections());
        // The macro averages are the headline, so they get half of α however many collections there are. One
        // collection is its own macro average, and isn't paid for twice.
        let adjusted = match collections {
            1 => trials.chunks(macros).flat_map(|trials| adjusted(trials, |_| 1.0)).collect(),
            _ => adjusted(&trials, |place| if place < macros { collections as f64 } else { 1.0 }),
        };
        let read = |(trial, p): (&Option<Trial>, Option<f64>)| {
            Some(Reading::new(trial.as_ref()?.difference, p?, self.alpha))
        };
        let readings = trials.iter().zip(adjusted).map(read).collect();
        (trials, readings)
    }
}

fn adjusted(trials: &[Option<Trial>], weight: impl Fn(usize) -> f64) -> Vec<Option<f64>> {
    let present = trials
        .iter()
        .enumerate()
        .filter_map(|(place, trial)| Some((trial.as_ref()?.cautious_p, weight(place))));
    let (p_values, weights): (Vec<_>, Vec<_>) = present.unzip();
    let (is_alone, mut by_holm) = (p_values.len() == 1, weighted_holm(&p_values, &weights).into_iter());
    let next = |trial: &Option<Trial>| {
        let own = trial.as_ref()?.p_value;
        Some(if is_alone { own } else { by_holm.next()?.max(own) })
    };
    trials.iter().map(next).collect()
}

impl Trial {
    fn new(comparer: &Comparer, baseline: &[Replicates], run: &[Replicates]) -> Self {
        let panel = |(baseline, run): (&Replicates, &Replicates)| {
            Panel::new(vec![unit_means(baseline), unit_means(run)], Clusters::singletons(run[0].len()))
        };
        let panels: Vec<_> = baseline.iter().zip(run).map(panel).collect();
        let differences: Vec<_> = panels.iter().map(|panel| panel.differences(ONLY_PAIR)).collect();
        let estimate = StratifiedMean::of_difference(run, baseline);
        // If only k queries differ, luck alone makes them all agree with a chance of 2 / 2ᵏ.
        let moved = differences.iter().flatten().filter(|&&difference| difference != 0.0).count();
        let at_least_luck = |p: Option<f64>| p.unwrap_or(1.0).max(2.0 * 0.5f64.powf(moved as f64)).min(1.0);
        let plain = matches!((baseline, run), ([[_]], [[_]])).then(|| {
            Comparer { correction: Correction::Holm, ..*comparer }.family(&panels, &[ONLY_PAIR]).tests[0]
        });
        let p_value = plain.map_or_else(
            || at_least_luck(estimate.map(|estimate| estimate.p_value())),
            |tested| tested.p_value,
        );
        // Holm's method reads a test far out in its tail, where skew makes it too bold. And no resample says
        // how far under 1 / resamples a p-value is.
        let for_skew = at_least_luck(estimate.map(|estimate| estimate.p_value_with_skew()));
        let is_off_scale =
            plain.is_some_and(|tested| !tested.is_exact && p_value <= sampled_p_value(0, comparer.resamples));
        Self {
            means: [baseline, run].map(|system| mean(&replicate_means(system)).unwrap_or_default()),
            difference: mean_difference(
                &differences.iter().map(|gaps| mean_difference(gaps)).collect::<Vec<_>>(),
            ),
            cautious_p: if is_off_scale { for_skew } else { for_skew.max(p_value) },
            panels,
            estimate,
            plain,
            p_value,
        }
    }

    fn figures(self, comparer: &Comparer, reading: Reading, comparisons: usize) -> PairedFigures {
        if let Some(tested) = &self.plain {
            return PairedFigures::new(comparer, &self.panels[0], tested, reading, comparisons);
        }
        let spread = self.estimate.map(|estimate| Spread {
            standard_error: estimate.standard_error,
            query_error: estimate.unit_error,
            freedom: estimate.freedom.round() as usize,
            interval: estimate.interval(comparer.alpha).map(|end| end.clamp(-1.0, 1.0)),
            bounds: Box::new(move |alpha| {
                Some(estimate.one_sided_bounds(alpha).map(|end| end.clamp(-1.0, 1.0)))
            }),
        });
        let estimated = Estimated { means: self.means, p_value: self.p_value, panels: self.panels, spread };
        estimated.figures(comparer, reading, comparisons)
    }
}
