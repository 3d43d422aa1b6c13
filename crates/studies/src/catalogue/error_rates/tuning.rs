//! `tune`'s intervals on the held-out rows.

use falsum_calibration::tune::{self, Metric, Objective};
use falsum_calibration::{Counts, Estimate, Sample};
use falsum_stats::{Rng, derive_seed, normal_cdf};
use rayon::prelude::*;

use crate::catalogue::prelude::*;

pub(super) const INTERVALS: PartPlan = PartPlan {
    name: "tune",
    title: "`tune`'s 95% intervals on the held-out rows",
    rows: "data and metric",
    method: "1,000 seeded tables a row, each split in half as `tune` splits it. The truth is the metric of the \
             starting and the chosen threshold on the whole population. A table that `tune` refuses, for lack of a \
             class, is drawn again. Clusters have geometric sizes, and their rows are near copies.",
    work: Work::FullSize,
    measure: |_, sheet| {
        for data in &DATA {
            for metric in METRICS {
                put_intervals(sheet, data, Objective { metric, ..Objective::default() });
            }
        }
        Ok(())
    },
};

const DRAWS: usize = 1000;
const METRICS: [Metric; 5] =
    [Metric::F1, Metric::Accuracy, Metric::BalancedAccuracy, Metric::Precision, Metric::Recall];

/// Scores are normal about 0.35 for good items and 0.65 for bad ones.
struct Data {
    name: &'static str,
    units: usize,
    stop_rate: f64,
    noise: f64,
    start: f64,
    /// Scores are rounded to this many steps.
    steps: f64,
    is_clustered: bool,
}

const PLAIN: Data = Data {
    name: "120 rows",
    units: 120,
    stop_rate: 0.4,
    noise: 0.2,
    start: 0.9,
    steps: 1e6,
    is_clustered: false,
};
const DATA: [Data; 9] = [
    Data { name: "20 rows", units: 20, ..PLAIN },
    PLAIN,
    Data { name: "1000 rows, a good start", units: 1000, start: 0.5, ..PLAIN },
    Data { name: "a good start", start: 0.5, ..PLAIN },
    Data { name: "5% bad", units: 240, stop_rate: 0.05, start: 0.5, ..PLAIN },
    Data { name: "near the ceiling", noise: 0.065, start: 0.55, ..PLAIN },
    Data { name: "ratings from 1 to 5", steps: 4.0, ..PLAIN },
    Data { name: "20 clusters", units: 20, start: 0.5, is_clustered: true, ..PLAIN },
    Data { name: "100 clusters", units: 100, start: 0.5, is_clustered: true, ..PLAIN },
];

impl Data {
    fn centre(stop: bool) -> f64 {
        if stop { 0.65 } else { 0.35 }
    }

    /// The labels, the scores and each row's cluster.
    fn draw(&self, rng: &mut Rng) -> (Vec<Option<bool>>, Vec<Option<f64>>, Vec<u32>) {
        let (mut labels, mut scores, mut clusters) = (Vec::new(), Vec::new(), Vec::new());
        for cluster in 0..self.units as u32 {
            let (stop, shared) = (rng.chance(self.stop_rate), rng.normal());
            loop {
                let score = Self::centre(stop) + self.noise * (0.96 * shared + 0.28 * rng.normal());
                labels.push(Some(stop));
                scores.push(Some((score.clamp(0.0, 1.0) * self.steps).round() / self.steps));
                clusters.push(cluster);
                if !(self.is_clustered && rng.chance(0.75)) {
                    break;
                }
            }
        }
        (labels, scores, clusters)
    }

    fn truth(&self, objective: Objective, cut: f64) -> Option<f64> {
        let lowest_stopped = ((cut * self.steps).ceil() - 0.5) / self.steps;
        let class = |stop: bool, share: f64| {
            let stopped = normal_cdf((Self::centre(stop) - lowest_stopped) / self.noise);
            [stopped, 1.0 - stopped].map(|rate| (1e9 * share * rate) as usize)
        };
        let mut counts = Counts::default();
        [counts.true_stops, counts.missed] = class(true, self.stop_rate);
        [counts.false_stops, counts.true_passes] = class(false, 1.0 - self.stop_rate);
        objective.value(&counts)
    }

    /// The figures before and after, and the gain, each with its truth.
    fn tune(&self, objective: Objective, rng: &mut Rng) -> Option<[Option<(Estimate, f64)>; 3]> {
        let (labels, scores, clusters) = self.draw(rng);
        let clusters = self.is_clustered.then_some(&clusters[..]);
        let is_held_out = tune::hold_out(&labels, clusters, 0.5, rng.bits());
        let side = |held: bool| {
            let rows = (0..labels.len()).filter(|&row| is_held_out[row] == held);
            let has = |stop| rows.clone().any(|row| labels[row] == Some(stop));
            (has(true) && has(false)).then(|| Sample::of_rows(&labels, &scores, rows.clone()))
        };
        let cuts: Vec<_> =
            [self.start].into_iter().chain((1..20).map(|step| f64::from(step) / 20.0)).collect();
        let search = tune::search(&side(false)?, objective, &cuts);
        let found = tune::validate(&search, &side(true)?, clusters, Settings::default().alpha)?;
        let [before, after] = [self.start, cuts[search.chosen()?]].map(|cut| self.truth(objective, cut));
        let gain = before.zip(after).map(|(before, after)| after - before);
        Some([found.before.zip(before), found.after.zip(after), found.gain.zip(gain)])
    }
}

fn put_intervals(sheet: &mut Sheet, data: &Data, objective: Objective) {
    let row = format!("{}, {}", data.name, objective.metric);
    let seed = derive_seed(Settings::default().seed, &row);
    let draw = |index| {
        let mut rng = Rng::stream(seed, index);
        std::iter::repeat_with(|| data.tune(objective, &mut rng)).flatten().next()
    };
    let draws: Vec<_> = (0..DRAWS as u64).into_par_iter().filter_map(draw).collect();
    for (at, figure) in ["before", "after", "gain"].into_iter().enumerate() {
        let stated = |draw: &[Option<(Estimate, f64)>; 3]| {
            draw[at].and_then(|(found, truth)| Some((found.ci?, truth)))
        };
        let intervals: Vec<_> = draws.iter().filter_map(stated).collect();
        let misses = intervals.iter().filter(|([low, high], truth)| truth < low || truth > high).count();
        let widths: Vec<_> = intervals.iter().map(|([low, high], _)| high - low).collect();
        sheet.put(&row, format!("{figure} wrong"), Figure::share(misses, DRAWS));
        sheet.put(&row, format!("{figure} width"), Figure::number(falsum_stats::mean(&widths), widths.len()));
    }
}
