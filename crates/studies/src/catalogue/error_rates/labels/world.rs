//! Tables whose every label is known, and the ways to hide most of them.

use falsum_calibration::estimate::Estimation;
use falsum_calibration::labelling::{self, Strata};
use falsum_stats::assisted::{Arm, Design};
use falsum_stats::{Clusters, Rng};

use super::interval;

/// Gives P(stop) for an item that is this bad, from 0 to 1.
pub(super) type Judge = fn(f64, &mut Rng) -> Option<f64>;

pub(super) fn logistic(log_odds: f64) -> Option<f64> {
    Some(1.0 / (1.0 + (-log_odds).exp()))
}

pub(super) const GOOD: Judge = |bad, rng| logistic(-3.0 + 1.5 * (2.33 * bad + rng.normal()));
pub(super) const FAIR: Judge = |bad, rng| logistic(-1.0 + 1.19 * bad + rng.normal());
pub(super) const VOTES: Judge = |bad, rng| Some(f64::from(rng.chance(0.02 + 0.78 * bad)));
/// Often flawless on a small sample, which tempts an interval to collapse.
pub(super) const NEARLY_PERFECT: Judge = |bad, rng| Some(f64::from(rng.chance(0.002 + 0.948 * bad)));
pub(super) const USELESS: Judge = |_, rng| Some(rng.uniform());
pub(super) const USELESS_VOTES: Judge = |_, rng| Some(f64::from(rng.chance(0.1)));

/// One version's answers.
#[derive(Default)]
pub(super) struct Answers {
    pub truth: Vec<f64>,
    pub scores: Vec<Option<f64>>,
}

impl Answers {
    pub fn judged(truth: Vec<f64>, judge: Judge, rng: &mut Rng) -> Self {
        Self { scores: truth.iter().map(|&bad| judge(bad, rng)).collect(), truth }
    }

    pub fn at_rate(rate: f64, rows: usize, judge: Judge, rng: &mut Rng) -> Self {
        Self::judged((0..rows).map(|_| f64::from(rng.chance(rate))).collect(), judge, rng)
    }

    pub fn only(&self, rows: &[usize]) -> Self {
        let (truth, scores) = rows.iter().map(|&row| (self.truth[row], self.scores[row])).unzip();
        Self { truth, scores }
    }

    pub fn labels(&self, rows: &[usize]) -> Vec<Option<f64>> {
        let mut labels = vec![None; self.truth.len()];
        rows.iter().for_each(|&row| labels[row] = Some(self.truth[row]));
        labels
    }
}

/// The rows that have labels.
pub(super) struct Chosen {
    pub rows: Vec<usize>,
    pub design: Option<Design>,
}

/// What `sample` draws by, for one version or two.
pub(super) fn strata(versions: &[Answers], labels: usize) -> Strata {
    let scores: Vec<_> = versions.iter().map(|version| &version.scores[..]).collect();
    Strata::new(&labelling::mean_scores(&scores, versions[0].truth.len()), Strata::count_for(labels))
}

impl Chosen {
    pub fn at_random(versions: &[Answers], labels: usize, rng: &mut Rng) -> Self {
        Self { rows: rng.sample(versions[0].truth.len(), labels), design: None }
    }

    pub fn by_sample(versions: &[Answers], labels: usize, rng: &mut Rng) -> Self {
        let strata = strata(versions, labels);
        Self::of_sheet(versions, &strata, &strata.draw(&[], labels, rng), labels)
    }

    /// A sheet of the `drawn` rows, of which the first few were labelled.
    pub fn of_sheet(versions: &[Answers], strata: &Strata, drawn: &[usize], labelled: usize) -> Self {
        let draws: Vec<_> = drawn.iter().map(|&row| strata.of(row)).collect();
        let design = labelling::design(&draws, &(0..drawn.len()).map(|at| at < labelled).collect::<Vec<_>>());
        let rows = drawn.iter().copied().map(Some);
        Self {
            rows: drawn.iter().copied().take(labelled).collect(),
            design: Some(labelling::spread(&design, rows, versions[0].truth.len())),
        }
    }

    /// The rate of one version, or the change between two.
    pub fn estimate(&self, versions: &[Answers], clusters: Option<&Clusters>) -> Option<Estimation> {
        let labels: Vec<_> = versions.iter().map(|version| version.labels(&self.rows)).collect();
        let arm = |at: usize| Arm {
            labels: &labels[at],
            scores: &versions[at].scores,
            design: self.design.as_ref(),
        };
        match versions.len() {
            1 => Estimation::of_rate(arm(0), clusters),
            _ => Estimation::of_change(arm(0), arm(1), clusters),
        }
    }
}

/// The intervals that [`put_intervals`](super::put_intervals) takes.
pub(super) fn three_ways(
    versions: &[Answers],
    labels: usize,
    clusters: Option<&Clusters>,
    rng: &mut Rng,
) -> [[f64; 2]; 3] {
    let [sampled, random] = [Chosen::by_sample, Chosen::at_random]
        .map(|choose| choose(versions, labels, rng).estimate(versions, clusters));
    let (sampled, random) = (sampled.as_ref(), random.as_ref());
    [sampled.map(|own| &own.combined), random.map(|own| &own.combined), random.map(|own| &own.labels_only)]
        .map(interval)
}

/// Each row's cluster, for clusters of geometric sizes with this mean.
pub(super) fn geometric_clusters(rows: usize, mean: f64, rng: &mut Rng) -> Vec<usize> {
    let next = |cluster: &mut usize, _| {
        *cluster += usize::from(rng.chance(1.0 / mean));
        Some(*cluster)
    };
    (0..rows).scan(0, next).collect()
}

/// A uniform number for each row, which is its cluster's own with the chance `alike`.
pub(super) fn related(of: &[usize], alike: f64, rng: &mut Rng) -> Vec<f64> {
    let shared: Vec<_> = (0..=of.iter().copied().max().unwrap_or(0)).map(|_| rng.uniform()).collect();
    of.iter().map(|&cluster| if rng.chance(alike) { shared[cluster] } else { rng.uniform() }).collect()
}
