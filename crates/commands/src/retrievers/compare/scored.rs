//! Every system's score on every query, wherever they came from.

use falsum_retrieval::compare::{Comparer, Family, Pair, PairedFigures, Panel, differences};
use falsum_stats::Clusters;

use super::{Comparison, Movement, Slice, System};
use crate::inputs::SliceKey;
use crate::inputs::runs::Groups;

/// How many of the queries that moved most are named, each way.
const MOVERS: usize = 3;
/// With more comparisons than this, a page of per-query plots is no use to anyone.
const MOST_PLOTS: usize = 24;

/// The queries with one value of `--by`.
pub(super) struct Members {
    name: String,
    positions: Vec<usize>,
    clusters: Clusters,
}

pub(super) struct Scored {
    pub systems: Vec<System>,
    pub measures: Vec<String>,
    pub queries: Vec<String>,
    /// One for each measure.
    pub panels: Vec<Panel>,
    pub clusters: Clusters,
    pub slices: Vec<Members>,
    /// The scores as they were given, where the panels have them turned over.
    given: Option<Vec<Panel>>,
}

impl Scored {
    /// Each measure comes with one list of scores a system. Each query comes with its number in `groups`.
    pub fn new(
        names: Vec<String>,
        measures: Vec<(String, Vec<Vec<f64>>)>,
        queries: Vec<(String, usize)>,
        groups: &Groups,
    ) -> Self {
        let (queries, numbers): (Vec<_>, Vec<_>) = queries.into_iter().unzip();
        let clusters = groups.clusters(&numbers);
        let (measures, panels): (Vec<_>, Vec<_>) =
            measures.into_iter().map(|(name, scores)| (name, Panel::new(scores, clusters.clone()))).unzip();
        let system = |(system, name)| {
            let means = measures.iter().cloned().zip(panels.iter().map(|panel| panel.mean(system))).collect();
            System { name, means, missing_queries: None, doubts: None }
        };
        let systems = names.into_iter().enumerate().map(system).collect();
        let slice = |(name, positions): (String, Vec<usize>)| Members {
            name,
            clusters: groups.clusters(&picked(&numbers, &positions)),
            positions,
        };
        let slices = groups.slices(&numbers).into_iter().map(slice).collect();
        Self { systems, measures, queries, panels, clusters, slices, given: None }
    }

    /// For scores of which less is better. Each becomes its distance from the worst, which is 1 for shares, so
    /// that a difference is a gain and a failure scores 0, as everywhere else.
    pub fn turned(mut self) -> Self {
        let turn = |panel: &Panel| {
            let all = || (0..self.systems.len()).map(|system| panel.scores(system));
            let are_shares = all().flatten().all(|score| (0.0..=1.0).contains(score));
            let worst = if are_shares { 1.0 } else { all().flatten().copied().fold(f64::MIN, f64::max) };
            let scores = all().map(|scores| scores.iter().map(|score| worst - score).collect());
            Panel::new(scores.collect(), self.clusters.clone())
        };
        let turned = self.panels.iter().map(turn).collect();
        self.given = Some(std::mem::replace(&mut self.panels, turned));
        self
    }

    pub fn comparisons(&self, family: &Family) -> Vec<Comparison> {
        let everyone: Vec<_> = (0..self.queries.len()).collect();
        let is_plotted = family.members().len() <= MOST_PLOTS;
        let compared =
            |((pair, measure), figures)| self.comparison(pair, measure, figures, &everyone, is_plotted);
        family.members().zip(family.figures()).map(compared).collect()
    }

    /// All the slices are one family, since looking through many for a difference will find one.
    pub fn slices(&self, column: &str, comparer: &Comparer, pairs: &[Pair]) -> Vec<Slice> {
        let cut = |slice: &Members, panel: &Panel| {
            let scores = (0..self.systems.len()).map(|system| picked(panel.scores(system), &slice.positions));
            Panel::new(scores.collect(), slice.clusters.clone())
        };
        let panels: Vec<_> = self
            .slices
            .iter()
            .flat_map(|slice| self.panels.iter().map(move |panel| cut(slice, panel)))
            .collect();
        let empty = |slice: &Members| Slice {
            key: SliceKey { column: column.into(), value: slice.name.clone() },
            queries: slice.positions.len(),
            comparisons: Vec::new(),
        };
        let mut groups: Vec<_> = self.slices.iter().map(empty).collect();
        let family = comparer.family(&panels, pairs);
        for ((pair, panel), figures) in family.members().zip(family.figures()) {
            let (slice, measure) = (panel / self.measures.len(), panel % self.measures.len());
            let comparison = self.comparison(pair, measure, figures, &self.slices[slice].positions, false);
            groups[slice].comparisons.push(comparison);
        }
        groups
    }

    fn comparison(
        &self,
        pair: Pair,
        measure: usize,
        mut figures: PairedFigures,
        positions: &[usize],
        is_plotted: bool,
    ) -> Comparison {
        let panel = &self.panels[measure];
        let (baseline, run) = (panel.scores(pair.baseline), panel.scores(pair.run));
        let differences = differences(&picked(run, positions), &picked(baseline, positions));
        let mut moves: Vec<_> = differences.into_iter().zip(positions.iter().copied()).collect();
        moves.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let shown = self.given.as_ref().map_or(panel, |given| &given[measure]);
        let (baseline, run) = (shown.scores(pair.baseline), shown.scores(pair.run));
        if self.given.is_some() {
            [figures.baseline_mean, figures.run_mean] =
                [baseline, run].map(|scores| falsum_stats::mean(&picked(scores, positions)).unwrap_or(0.0));
        }
        let movement = |&(difference, query): &(f64, usize)| Movement {
            query: self.queries[query].clone(),
            baseline: baseline[query],
            run: run[query],
            difference,
        };
        Comparison {
            run: self.systems[pair.run].name.clone(),
            baseline: self.systems[pair.baseline].name.clone(),
            measure: self.measures[measure].clone(),
            largest_gains: moves.iter().take(MOVERS.min(figures.wins)).map(movement).collect(),
            largest_losses: moves.iter().rev().take(MOVERS.min(figures.losses)).map(movement).collect(),
            figures,
            tie_orders: None,
            judged_only: None,
            sorted_differences: moves
                .iter()
                .filter(|_| is_plotted)
                .map(|&(difference, _)| difference)
                .collect(),
        }
    }
}

fn picked<T: Copy>(values: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| values[position]).collect()
}
