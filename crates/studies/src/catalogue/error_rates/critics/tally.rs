//! Counting how often intervals miss, and how often tests decide.

use falsum_commands::calibrate::Estimate;
use falsum_stats::{Rng, derive_seed};
use indexmap::IndexMap;
use rayon::prelude::*;

use crate::catalogue::prelude::*;

/// A figure's name, the interval that one sample gave for it, and the truth.
pub(super) type Stated = (&'static str, Option<[f64; 2]>, Option<f64>);

/// Differences this small are rounding.
const ROUNDING: f64 = 1e-9;

/// One figure's intervals on one kind of data. A draw that states none doesn't count.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    stated: usize,
    missed: usize,
    width: f64,
}

impl Tally {
    pub fn misses(self) -> Figure {
        Figure::share(self.missed, self.stated)
    }

    pub fn mean_width(self) -> Figure {
        Figure::number(self.width / self.stated as f64, self.stated)
    }

    fn and(self, other: Self) -> Self {
        Self {
            stated: self.stated + other.stated,
            missed: self.missed + other.missed,
            width: self.width + other.width,
        }
    }
}

pub(super) fn alpha() -> f64 {
    Settings::default().alpha
}

/// The generator for one purpose.
pub(super) fn generator(purpose: &str, index: usize) -> Rng {
    Rng::stream(derive_seed(Settings::default().seed, purpose), index as u64)
}

/// What each of `count` seeded draws gives.
pub(super) fn draws<T: Send>(name: &str, count: usize, draw: impl Fn(&mut Rng) -> T + Sync) -> Vec<T> {
    (0..count).into_par_iter().map(|index| draw(&mut generator(name, index))).collect()
}

/// The share of `count` seeded draws on which something happens.
pub(super) fn share(name: &str, count: usize, happens: impl Fn(&mut Rng) -> bool + Sync) -> Figure {
    Figure::share(draws(name, count, happens).into_iter().filter(|&happened| happened).count(), count)
}

pub(super) fn stated(name: &'static str, found: Option<Estimate>, truth: Option<Estimate>) -> Stated {
    (name, found.and_then(|found| found.ci), truth.map(|truth| truth.value))
}

/// Draws `count` samples at a time, until every figure that is stated at all has been stated `count` times,
/// or ten times as many samples are drawn.
pub(super) fn tallies(
    name: &str,
    count: usize,
    draw: impl Fn(&mut Rng) -> Vec<Stated> + Sync,
) -> IndexMap<&'static str, Tally> {
    let mut all = IndexMap::<_, Tally>::new();
    for round in 0..10 {
        for (figure, interval, truth) in draws(&format!("{name} {round}"), count, &draw).concat() {
            let tally = all.entry(figure).or_default();
            if let Some(([low, high], truth)) = interval.zip(truth) {
                let is_missed = !(low - ROUNDING..=high + ROUNDING).contains(&truth);
                *tally = tally.and(Tally { stated: 1, missed: is_missed.into(), width: high - low });
            }
        }
        if all.values().all(|tally| tally.stated == 0 || tally.stated >= count) {
            break;
        }
    }
    all.retain(|_, tally| tally.stated > 0);
    all
}

/// A row for each figure: its worst kind of data, and all kinds together.
pub(super) fn put_worst(sheet: &mut Sheet, design: &str, kinds: &[(String, IndexMap<&'static str, Tally>)]) {
    let mut by_figure = IndexMap::<_, Vec<_>>::new();
    for (kind, tallies) in kinds {
        tallies.iter().for_each(|(figure, &tally)| by_figure.entry(figure).or_default().push((kind, tally)));
    }
    for (figure, tallies) in by_figure {
        let rate = |tally: Tally| tally.missed as f64 / tally.stated as f64;
        let Some(&(kind, worst)) = tallies.iter().max_by(|a, b| rate(a.1).total_cmp(&rate(b.1))) else {
            continue;
        };
        let all = tallies.iter().fold(Tally::default(), |all, &(_, tally)| all.and(tally));
        let row = format!("{figure}, {design}");
        sheet.put(&row, "misses", all.misses()).put(&row, "misses at worst", worst.misses());
        sheet.put(&row, "worst on", Figure::word(kind, tallies.len())).put(&row, "width", all.mean_width());
    }
}
