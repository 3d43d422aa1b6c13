//! `sample`, `estimate` and `compare --answers`: rates and changes from a judge and a few labels.

mod changes;
mod rates;
mod real;
mod world;

use falsum_stats::assisted::AssistedMean;
use falsum_stats::{Rng, derive_seed, sum};
use rayon::prelude::*;

use crate::catalogue::prelude::*;

pub(super) use changes::{CHANGES, ROUNDS};
pub(super) use rates::{CHOSEN, GRID, SHAPES};
pub(super) use real::{MTRAG, RAGTRUTH};

const DRAWS: usize = 1000;
const ALPHA: f64 = 0.05;

pub(super) const USUAL: PartPlan = PartPlan {
    name: "labels",
    title: "A rate and a change, from a judge and a few labels",
    rows: "case",
    method: "1,000 seeded tables a row. A rate has 3,000 rows, of which 6% are bad and 300 are labelled. Widths are \
             shares of that of 300 random labels alone. The good judge has an AUROC of 0.95, and the fair one 0.80. The \
             votes stop 80% of the bad and 2% of the good. A change has 1,500 pairs, of which 120 are labelled, and \
             `--require better`. Its judge has an AUROC of 0.95, and takes 0.7 off the log-odds of every new answer.",
    work: Work::Pure,
    measure: |_, sheet| {
        rates::usual(sheet);
        changes::usual(sheet);
        Ok(())
    },
};

/// One result for each seeded draw of a row.
fn draws<T: Send>(row: &str, draw: impl Fn(&mut Rng) -> T + Sync) -> Vec<T> {
    let seed = derive_seed(Settings::default().seed, row);
    (0..DRAWS).into_par_iter().panic_fuse().map(|index| draw(&mut Rng::stream(seed, index as u64))).collect()
}

fn share<T>(results: &[T], is_counted: impl Fn(&T) -> bool) -> Figure {
    Figure::share(results.iter().filter(|result| is_counted(result)).count(), results.len())
}

/// Without an estimate or an interval, nothing is claimed.
fn interval(found: Option<&AssistedMean>) -> [f64; 2] {
    found.and_then(|found| found.interval(ALPHA)).unwrap_or([0.0, 1.0])
}

fn covers([low, high]: [f64; 2], truth: f64) -> bool {
    low <= truth && truth <= high
}

fn mean_width(intervals: impl Iterator<Item = [f64; 2]>) -> f64 {
    sum(intervals.map(|[low, high]| high - low)) / DRAWS as f64
}

/// Each draw has the intervals of `sample`'s labels with the judge, of random labels with it, and of those alone.
fn put_intervals(sheet: &mut Sheet, row: &str, truth: f64, results: &[[[f64; 2]; 3]]) {
    let width = |way: usize| mean_width(results.iter().map(|ways| ways[way]));
    for (way, name) in ["sample", "random"].into_iter().enumerate() {
        sheet.put(row, format!("{name} covers"), share(results, |ways| covers(ways[way], truth)));
        sheet.put(row, format!("{name} width"), Figure::number(width(way) / width(2), DRAWS));
    }
    sheet.put(row, "width of labels alone", Figure::number(width(2), DRAWS));
}

#[cfg(test)]
mod tests;
