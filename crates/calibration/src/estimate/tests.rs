use falsum_evidence::Verdict;
use falsum_stats::{Rng, binomial, sum, wilson};
use falsum_testkit::assert_close;
use rayon::prelude::*;

use super::*;

const ALPHA: f64 = 0.05;

type Critic = fn(bool, &mut Rng) -> f64;

/// Ranks well, and scores the average good item near 0.3.
fn alarmist(stop: bool, rng: &mut Rng) -> f64 {
    1.0 / (1.0 + (1.0 - 3.0 * f64::from(stop) - rng.normal()).exp())
}

/// A verdict that misses one bad item in five.
fn lenient(stop: bool, rng: &mut Rng) -> f64 {
    f64::from(rng.chance(if stop { 0.8 } else { 0.02 }))
}

/// Often flawless on a small sample, which tempts an interval to collapse.
fn nearly_perfect(stop: bool, rng: &mut Rng) -> f64 {
    f64::from(rng.chance(if stop { 0.95 } else { 0.002 }))
}

fn draw(
    rate: f64,
    labelled: usize,
    rows: usize,
    critic: Critic,
    rng: &mut Rng,
) -> (Vec<Option<f64>>, Vec<Option<f64>>) {
    let row = |row| {
        let stop = rng.chance(rate);
        ((row < labelled).then_some(f64::from(stop)), Some(critic(stop, rng)))
    };
    (0..rows).map(row).unzip()
}

fn estimate(labels: &[Option<f64>], scores: &[Option<f64>], clusters: Option<&[u32]>) -> Estimation {
    Estimation::of_rate(Arm::new(labels, scores), clusters.map(Clusters::from_labels).as_ref()).unwrap()
}

fn covers(rate: &AssistedMean, truth: f64) -> bool {
    rate.interval(ALPHA).is_some_and(|[low, high]| low <= truth && truth <= high)
}

fn width(rate: &AssistedMean) -> f64 {
    rate.interval(ALPHA).map_or(1.0, |[low, high]| high - low)
}

/// Fails if so few hits would come by chance once in a thousand times at the nominal coverage.
#[track_caller]
fn assert_nominal(hits: usize, trials: usize, what: &str) {
    assert!(binomial::cdf(hits, trials, 1.0 - ALPHA) > 0.001, "{what}: covered {hits} of {trials}");
}

#[test]
fn the_interval_covers_with_a_biased_critic_at_every_stop_rate() {
    const TRIALS: usize = 2000;
    let critics: [(&str, Critic); 3] =
        [("alarmist", alarmist), ("lenient", lenient), ("nearly perfect", nearly_perfect)];
    for (name, critic) in critics {
        for rate in [0.02, 0.05, 0.1, 0.2, 0.5] {
            let trial = |trial| {
                let (labels, scores) = draw(rate, 100, 1100, critic, &mut Rng::stream(2026, trial as u64));
                estimate(&labels, &scores, None)
            };
            let results: Vec<_> = (0..TRIALS).into_par_iter().map(trial).collect();
            let hits = results.iter().filter(|result| covers(&result.combined, rate)).count();
            let narrowing = sum(results.iter().map(|result| width(&result.combined)))
                / sum(results.iter().map(|result| width(&result.labels_only)));
            assert_nominal(hits, TRIALS, &format!("{name} at {rate}"));
            assert!(narrowing < 1.0);
        }
    }
}

#[test]
fn clusters_keep_the_coverage_when_rows_are_copies() {
    const TRIALS: usize = 1000;
    let (mut with, mut without) = (0, 0);
    for trial in 0..TRIALS {
        let (labels, scores) = draw(0.3, 40, 200, alarmist, &mut Rng::stream(7, trial as u64));
        let of: Vec<u32> = (0..1000).map(|row| row / 5).collect();
        let (labels, scores): (Vec<_>, Vec<_>) =
            of.iter().map(|&item| (labels[item as usize], scores[item as usize])).unzip();
        with += usize::from(covers(&estimate(&labels, &scores, Some(&of)).combined, 0.3));
        without += usize::from(covers(&estimate(&labels, &scores, None).combined, 0.3));
    }
    assert_nominal(with, TRIALS, "clustered");
    assert!(without < TRIALS * 3 / 4);
}

#[test]
fn a_critic_that_says_nothing_leaves_the_wilson_interval() {
    let (labels, _) = draw(0.4, 60, 300, lenient, &mut Rng::new(2));
    let reversed: Vec<_> = labels.iter().map(|label| Some(1.0 - label.unwrap_or(0.0))).collect();
    for scores in [vec![Some(0.7); 300], vec![None; 300], reversed] {
        let result = estimate(&labels, &scores, None);
        assert_eq!(result.combined, result.labels_only);
        let expected = wilson(sum(labels.iter().flatten().copied()) as usize, 60, ALPHA);
        for (end, expected) in result.combined.interval(ALPHA).unwrap().into_iter().zip(expected) {
            assert_close(end, expected, 1e-12);
        }
    }
}

#[test]
fn rows_that_the_critic_fails_on_stay_in_the_estimate() {
    // The critic crashes on half of the bad items, so leaving those rows out would give 1/3.
    let crashing: Critic = |stop, rng| if stop && rng.chance(0.5) { f64::NAN } else { lenient(stop, rng) };
    let (labels, scores) = draw(0.5, 2000, 20_000, crashing, &mut Rng::new(3));
    let scores: Vec<_> = scores.into_iter().map(|score| score.filter(|score| !score.is_nan())).collect();
    assert_close(estimate(&labels, &scores, None).combined.mean, 0.5, 0.03);
}

#[test]
fn labels_without_a_critic_are_worth_their_number() {
    for rate in [0.0, 0.03, 0.4, 1.0] {
        let (labels, _) = draw(rate, 60, 300, lenient, &mut Rng::new(4));
        assert_close(effective_labels(&estimate(&labels, &[], None).combined, ALPHA).unwrap(), 60.0, 1e-4);
    }
}

#[test]
fn all_the_rounds_together_spend_alpha() {
    for bar in [Bar::on_interval, Bar::on_bounds].map(|bar| bar([0.0, 1.0], ALPHA)) {
        assert_close(sum((1..=60).map(|round| bar.alpha_in(round) / 2.0)), ALPHA, 1e-12);
    }
    assert_eq!(Bar::on_interval([0.0, 1.0], ALPHA).alpha_in(1), ALPHA);
}

#[test]
fn the_labels_that_a_ruling_asks_for_usually_settle_it() {
    let bar = Bar::on_interval([f64::NEG_INFINITY, 0.25], ALPHA);
    let first: Vec<_> = (0..5000).map(|row| (row < 100).then_some(f64::from(row < 20))).collect();
    let ruling = bar.rule(&estimate(&first, &[], None), 1);
    assert_eq!(ruling.verdict, Verdict::Inconclusive);
    let labels = 100 + ruling.more_labels.unwrap();
    let passes = |&trial: &u64| {
        let (labels, _) = draw(0.2, labels, labels, lenient, &mut Rng::stream(5, trial));
        bar.rule(&estimate(&labels, &[], None), 2).verdict == Verdict::Pass
    };
    let passed = (0..500).filter(passes).count();
    assert!((380..470).contains(&passed), "{passed} of 500 with {labels} labels");
}
