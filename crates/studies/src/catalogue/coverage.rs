//! Whether the intervals cover and the tests keep their level, by simulation.

use falsum_retrieval::Measure;
use falsum_stats::{Bootstrap, Clusters, MeanEstimate, Rng, derive_seed, paired_permutation, wilson};
use rayon::prelude::*;

use super::prelude::*;

pub(super) const STUDY: StudyPlan = StudyPlan {
    name: "coverage",
    title: "How often the intervals and the tests are wrong",
    parts: &[
        PartPlan {
            name: "intervals",
            title: "The share of 95% intervals that hold the truth",
            rows: "sample size",
            method: "2,000 seeded samples a row, and 1,000 resamples. Even scores are uniform on [0, 1]. Skewed scores \
                     are the fourth power of those, so that most are near 0, as on a hard bench. `eval` has \
                     an interval of its own. The bootstrap and Wilson's serve other figures, and the study \
                     `error-rates` measures each as its command uses it.",
            work: Work::Pure,
            measure: intervals,
        },
        PartPlan {
            name: "tests",
            title: "The share of equal systems that a test at 5% tells apart",
            rows: "sample size",
            method: "2,000 seeded pairs of systems a row, each with skewed scores, and 1,000 resamples.",
            work: Work::Pure,
            measure: tests,
        },
    ],
};

const SAMPLES: usize = 2000;
const RESAMPLES: usize = 1000;
const SIZES: [usize; 6] = [10, 25, 50, 100, 200, 400];

/// A column's name, and one simulated sample of a size at a level α.
type Trial = (&'static str, fn(usize, f64, &mut Rng) -> bool);

fn intervals(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let trials: [Trial; 7] = [
        ("eval, even scores", |n, alpha, rng| eval_covers(0.5, n, alpha, || score(1, rng))),
        ("eval, skewed scores", |n, alpha, rng| eval_covers(0.2, n, alpha, || score(4, rng))),
        ("eval, rate 0.9", |n, alpha, rng| {
            eval_covers(0.9, n, alpha, || f64::from(u8::from(rng.chance(0.9))))
        }),
        ("bootstrap, even scores", |n, alpha, rng| bootstrap_covers(1, n, alpha, rng)),
        ("bootstrap, skewed scores", |n, alpha, rng| bootstrap_covers(4, n, alpha, rng)),
        ("Wilson, rate 0.5", |n, alpha, rng| wilson_covers(0.5, n, alpha, rng)),
        ("Wilson, rate 0.9", |n, alpha, rng| wilson_covers(0.9, n, alpha, rng)),
    ];
    simulate(&trials, sheet);
    sheet.plot("coverage", trials.map(|(column, _)| column), Some(1.0 - Settings::default().alpha));
    Ok(())
}

fn tests(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let trials: [Trial; 2] = [
        ("permutation test", |n, alpha, rng| {
            paired_permutation(&differences(n, rng), RESAMPLES, rng.bits()).p_value <= alpha
        }),
        ("t test", |n, alpha, rng| {
            MeanEstimate::new(&differences(n, rng), &Clusters::singletons(n))
                .is_some_and(|mean| mean.p_value() <= alpha)
        }),
    ];
    simulate(&trials, sheet);
    sheet.plot("false alarms", trials.map(|(column, _)| column), Some(Settings::default().alpha));
    Ok(())
}

fn simulate(trials: &[Trial], sheet: &mut Sheet) {
    let Settings { seed, alpha, .. } = Settings::default();
    for size in SIZES {
        for &(column, trial) in trials {
            let seed = derive_seed(seed, &format!("{column} {size}"));
            let hits = (0..SAMPLES as u64)
                .into_par_iter()
                .filter(|&index| trial(size, alpha, &mut Rng::stream(seed, index)));
            sheet.put(size, column, Figure::share(hits.count(), SAMPLES));
        }
    }
}

/// A power of a uniform draw, whose mean is 1 / (power + 1).
fn score(power: u32, rng: &mut Rng) -> f64 {
    std::iter::repeat_n(rng.uniform(), power as usize).product()
}

fn eval_covers(truth: f64, n: usize, alpha: f64, score: impl FnMut() -> f64) -> bool {
    let scores: Vec<_> = std::iter::repeat_with(score).take(n).collect();
    let interval = Measure::default().interval(&scores, &Clusters::singletons(n), alpha);
    interval.is_some_and(|(_, [low, high])| (low..=high).contains(&truth))
}

fn bootstrap_covers(power: u32, n: usize, alpha: f64, rng: &mut Rng) -> bool {
    let scores: Vec<_> = (0..n).map(|_| score(power, rng)).collect();
    let interval = Bootstrap::new(rng.bits(), alpha).with_resamples(RESAMPLES).mean(&scores);
    interval.is_some_and(|[low, high]| (low..=high).contains(&(1.0 / f64::from(power + 1))))
}

fn wilson_covers(rate: f64, n: usize, alpha: f64, rng: &mut Rng) -> bool {
    let [low, high] = wilson((0..n).filter(|_| rng.chance(rate)).count(), n, alpha);
    (low..=high).contains(&rate)
}

fn differences(n: usize, rng: &mut Rng) -> Vec<f64> {
    (0..n).map(|_| score(4, rng) - score(4, rng)).collect()
}
