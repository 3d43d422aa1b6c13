//! Made-up populations, whose own figures are the truth for samples drawn from them.

use falsum_stats::Rng;

use super::tally::generator;

/// How many rows a population has, at least.
const ROWS: usize = 40_000;

/// How a sample is drawn.
#[derive(Clone, Copy)]
pub(super) struct Design {
    pub name: &'static str,
    units: usize,
    /// The mean size of a cluster. Sizes are geometric.
    size: usize,
}

impl Design {
    pub const ALL: [Self; 7] = [
        Self::of_items("10 items", 10),
        Self::of_items("30 items", 30),
        Self::USUAL,
        Self::of_items("1,000 items", 1000),
        Self { name: "5 clusters of about 20", units: 5, size: 20 },
        Self { name: "15 clusters of about 8", units: 15, size: 8 },
        Self { name: "100 clusters of about 4", units: 100, size: 4 },
    ];
    pub const USUAL: Self = Self::of_items("120 items", 120);

    pub const fn of_items(name: &'static str, units: usize) -> Self {
        Self { name, units, size: 1 }
    }
}

/// What the rows of a cluster share. Each is about standard normal, and 0 for independent rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Shared {
    /// How much likelier its items are to be bad.
    pub badness: f64,
    /// How much harder they are to judge. Large clusters are harder.
    pub difficulty: f64,
}

pub(super) struct Population<T> {
    design: Design,
    units: Vec<Vec<T>>,
}

impl<T: Copy> Population<T> {
    pub fn new(name: &str, design: Design, row: impl Fn(Shared, &mut Rng) -> T) -> Self {
        let (mut rng, mean) = (generator(&format!("population {name}"), 0), design.size as f64);
        let unit = |_| {
            if design.size == 1 {
                return vec![row(Shared::default(), &mut rng)];
            }
            let size = 1 + (0..).take_while(|_| !rng.chance(1.0 / mean)).count();
            let shared = Shared {
                badness: rng.normal(),
                difficulty: 0.8 * rng.normal() + 0.5 * (size as f64 / mean - 1.0),
            };
            (0..size).map(|_| row(shared, &mut rng)).collect()
        };
        Self { design, units: (0..ROWS / design.size).map(unit).collect() }
    }

    pub fn rows(&self) -> Vec<T> {
        self.units.concat()
    }

    /// Some rows, and their clusters if they have any.
    pub fn sample(&self, rng: &mut Rng) -> (Vec<T>, Option<Vec<u32>>) {
        let (mut rows, mut clusters) = (Vec::new(), Vec::new());
        for cluster in 0..self.design.units as u32 {
            rows.extend_from_slice(&self.units[rng.below(self.units.len())]);
            clusters.resize(rows.len(), cluster);
        }
        (rows, (self.design.size > 1).then_some(clusters))
    }
}

/// How a critic scores.
#[derive(Clone, Copy)]
pub(super) enum Critic {
    /// Bad items are this many deviations above good ones, and its log-odds are the true ones times the second.
    Scores(f64, f64),
    /// It stops this share of the bad items, and this of the good.
    Votes(f64, f64),
    /// It is sure and right, except for 15% of the bad items, which look just like good ones.
    Fooled,
    /// It rates from 1 to 5.
    Stars,
}

impl Critic {
    pub const ALL: [(&str, Self); 9] = [
        ("calibrated scores", Self::Scores(1.5, 1.0)),
        ("sharp scores", Self::Scores(3.0, 1.0)),
        ("overconfident scores", Self::Scores(1.5, 3.0)),
        ("weak scores", Self::Scores(0.3, 3.0)),
        ("scores with a blind spot", Self::Fooled),
        ("five stars", Self::Stars),
        ("votes", Self::Votes(0.85, 0.15)),
        ("cautious votes", Self::Votes(0.5, 0.02)),
        ("nearly perfect votes", Self::Votes(0.985, 0.015)),
    ];

    /// Its P(stop) for an item, where `rate` of all items are bad.
    pub fn score(self, is_bad: bool, rate: f64, shared: Shared, rng: &mut Rng) -> f64 {
        let signal = f64::from(is_bad) * (1.0 - 0.25 * shared.difficulty);
        match self {
            Self::Scores(gap, boldness) => {
                logistic(log_odds(rate) + boldness * gap * (rng.normal() + gap * signal - gap / 2.0))
            }
            Self::Votes(of_bad, of_good) => {
                let wrong =
                    logistic(log_odds(if is_bad { 1.0 - of_bad } else { of_good }) + 0.7 * shared.difficulty);
                f64::from(is_bad != rng.chance(wrong))
            }
            Self::Fooled => logistic(2.0 * rng.normal() + 8.0 * signal * f64::from(rng.chance(0.85)) - 4.0),
            Self::Stars => (rng.normal() + 2.0 * signal + 0.7).round().clamp(0.0, 4.0) / 4.0,
        }
    }
}

pub(super) fn is_bad(rate: f64, shared: Shared, rng: &mut Rng) -> bool {
    rng.chance(logistic(log_odds(rate) + 0.7 * shared.badness))
}

fn log_odds(rate: f64) -> f64 {
    (rate / (1.0 - rate)).ln()
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}
