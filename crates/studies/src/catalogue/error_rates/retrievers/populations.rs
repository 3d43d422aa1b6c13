//! Per-query scores of the shapes that users have, with their true means.

use falsum_retrieval::compare::Panel;
use falsum_stats::{Clusters, Rng, derive_seed, mean};

use crate::catalogue::prelude::*;

/// A made-up population has this many clusters.
const POOL: usize = 20_000;

/// One cluster: for each of its queries, each system's score.
pub(super) type Cluster = Vec<Vec<f64>>;

/// A name, and a way to make up a cluster.
pub(super) type Shape = (&'static str, fn(&mut Rng) -> Cluster);

/// Every query that there is. A sample draws clusters from it with replacement.
pub(super) struct Population {
    pub name: &'static str,
    /// Each system's true mean.
    pub means: Vec<f64>,
    clusters: Vec<Cluster>,
}

impl Population {
    pub fn made_up((name, cluster): Shape) -> Self {
        let mut rng = Rng::new(derive_seed(Settings::default().seed, name));
        Self::new(name, (0..POOL).map(|_| cluster(&mut rng)).collect())
    }

    /// The real systems of two TREC collections.
    pub fn trec(sheet: &mut Sheet) -> Result<Vec<Self>> {
        let mut populations = Vec::new();
        for (name, file) in [("TREC-8", "adhoc8_ap.csv"), ("TREC Web", "web2010_ndcg20.csv")] {
            let path = sheet.read(&format!("trec-score-matrices/{file}"))?;
            let text = std::fs::read_to_string(path).map_err(Error::unexpected)?;
            let topic = |line: &str| {
                let scores = line.split(',').map(|cell| cell.parse::<f64>().map_err(Error::unexpected));
                Ok(vec![scores.collect::<Result<Vec<_>>>()?])
            };
            populations.push(Self::new(name, text.lines().skip(1).map(topic).collect::<Result<_>>()?));
        }
        Ok(populations)
    }

    fn new(name: &'static str, clusters: Vec<Cluster>) -> Self {
        let systems =
            by_system(&clusters.iter().collect::<Vec<_>>(), &Vec::from_iter(0..clusters[0][0].len()));
        Self { name, means: systems.iter().filter_map(|scores| mean(scores)).collect(), clusters }
    }

    /// Samples `count` clusters. If there are more than `systems`, those are chosen at random.
    pub fn sample(&self, systems: usize, count: usize, rng: &mut Rng) -> Sample {
        let chosen = if systems < self.means.len() {
            rng.sample(self.means.len(), systems)
        } else {
            (0..systems).collect()
        };
        let drawn: Vec<_> = (0..count).map(|_| &self.clusters[rng.below(self.clusters.len())]).collect();
        Sample {
            scores: by_system(&drawn, &chosen),
            sizes: drawn.iter().map(|cluster| cluster.len()).collect(),
            truths: chosen.iter().map(|&system| self.means[system]).collect(),
        }
    }
}

fn by_system(clusters: &[&Cluster], systems: &[usize]) -> Vec<Vec<f64>> {
    let scores = |&system: &usize| clusters.iter().copied().flatten().map(|query| query[system]).collect();
    systems.iter().map(scores).collect()
}

/// Some systems' scores on some clusters of queries.
#[derive(Clone)]
pub(super) struct Sample {
    pub scores: Vec<Vec<f64>>,
    /// Each system's true mean.
    pub truths: Vec<f64>,
    sizes: Vec<usize>,
}

impl Sample {
    /// Fresh clusters, for a shape whose true means are known by design and not needed.
    pub fn fresh(cluster: impl Fn(&mut Rng) -> Cluster, count: usize, rng: &mut Rng) -> Self {
        let drawn: Vec<_> = (0..count).map(|_| cluster(rng)).collect();
        let scores = by_system(&drawn.iter().collect::<Vec<_>>(), &Vec::from_iter(0..drawn[0][0].len()));
        Self { scores, truths: Vec::new(), sizes: drawn.iter().map(Vec::len).collect() }
    }

    /// The second system's true mean less the first's.
    pub fn true_difference(&self) -> f64 {
        self.truths[1] - self.truths[0]
    }

    pub fn clusters(&self) -> Clusters {
        let labels =
            self.sizes.iter().enumerate().flat_map(|(label, &size)| std::iter::repeat_n(label, size));
        if self.sizes.len() == self.scores[0].len() {
            Clusters::singletons(self.sizes.len())
        } else {
            Clusters::from_labels(labels)
        }
    }

    pub fn panel(&self) -> Panel {
        Panel::new(self.scores.clone(), self.clusters())
    }

    /// These systems on these of its clusters.
    pub fn part(&self, systems: [usize; 2], clusters: std::ops::Range<usize>) -> Panel {
        let [start, end] = [clusters.start, clusters.end].map(|end| self.sizes[..end].iter().sum::<usize>());
        let scores = systems.iter().map(|&system| self.scores[system][start..end].to_vec()).collect();
        Self { scores, truths: Vec::new(), sizes: self.sizes[clusters].to_vec() }.panel()
    }

    /// Shifts every system's scores so that its true mean is zero.
    pub fn equalised(mut self) -> Self {
        for (scores, truth) in self.scores.iter_mut().zip(&mut self.truths) {
            scores.iter_mut().for_each(|score| *score -= *truth);
            *truth = 0.0;
        }
        self
    }

    /// Swaps the first two systems on each cluster at the toss of a coin.
    pub fn swapped(mut self, rng: &mut Rng) -> Self {
        for rows in self.clusters().iter().filter(|_| rng.chance(0.5)) {
            for &row in rows {
                (self.scores[0][row], self.scores[1][row]) = (self.scores[1][row], self.scores[0][row]);
            }
        }
        self
    }
}

/// A middling score, from 0 to 1 with a mean of a half.
pub(super) fn middling(rng: &mut Rng) -> f64 {
    (rng.uniform() + rng.uniform()) / 2.0
}

pub(super) fn coin(chance: f64, rng: &mut Rng) -> f64 {
    f64::from(u8::from(rng.chance(chance)))
}

/// Exponential, with a mean of 1.
pub(super) fn long_tailed(rng: &mut Rng) -> f64 {
    -(-rng.uniform()).ln_1p()
}

/// Geometric, with this mean.
pub(super) fn uneven_size(mean: f64, rng: &mut Rng) -> usize {
    std::iter::repeat_with(|| rng.chance(1.0 / mean)).take_while(|&stops| !stops).count() + 1
}

/// A query on which the old run scores `old`, and the new what `change` makes of that.
pub(super) fn changed(old: f64, change: impl FnOnce(f64) -> f64) -> Cluster {
    vec![vec![old, change(old).clamp(0.0, 1.0)]]
}

/// Two runs, the old and the new.
pub(super) const PAIRS: [Shape; 12] = [
    ("even noise", |rng| changed(middling(rng), |old| old + 0.045 + 0.1 * rng.normal())),
    ("near copies", |rng| changed(middling(rng), |old| old + 0.01 + 0.02 * rng.normal())),
    ("a hard bench", |rng| changed(rng.uniform().powi(6), |old| old * 2.4 * middling(rng))),
    ("a heavy tail", |rng| changed(middling(rng), |old| old - 0.03 * rng.normal().exp())),
    ("mostly ties", |rng| {
        changed(middling(rng), |old| if rng.chance(0.1) { old * rng.uniform() } else { old })
    }),
    ("reciprocal ranks", |rng| {
        let old = 1.0 / uneven_size(1.6, rng) as f64;
        changed(old, |old| if rng.chance(0.3) { 1.0 / uneven_size(4.0, rng) as f64 } else { old })
    }),
    ("a ceiling", |rng| {
        changed((1.1 + 0.2 * rng.normal()).clamp(0.0, 1.0), |old| if rng.chance(0.4) { 1.0 } else { old })
    }),
    ("hits and misses", |rng| {
        changed(coin(0.7, rng), |old| if rng.chance(0.5) { coin(0.9, rng) } else { old })
    }),
    ("rare misses", |rng| changed(1.0, |_| coin(0.97, rng))),
    ("time-outs", |rng| changed(middling(rng), |old| old * coin(0.965, rng))),
    ("a steady gain with time-outs", |rng| {
        changed(0.8 + 0.05 * rng.normal().clamp(-3.0, 3.0), |old| {
            (old + 0.04 + 0.02 * rng.normal()) * coin(0.98, rng)
        })
    }),
    ("uneven clusters", |rng| {
        // Large clusters are harder, and gain less.
        let size = if rng.chance(0.05) { uneven_size(20.0, rng) } else { uneven_size(2.0, rng) };
        let (level, gain) =
            (rng.uniform() / (size as f64).powf(0.2), 0.08 / size as f64 + 0.06 * rng.normal());
        let query = |_| changed((level + rng.uniform()) / 2.0, |old| old + gain + 0.06 * rng.normal());
        (0..size).flat_map(query).collect()
    }),
];
