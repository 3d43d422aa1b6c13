use falsum_evidence::Verdict;
use falsum_stats::{Clusters, Rng, binomial, mean};
use falsum_testkit::{assert_close, data};
use rayon::prelude::*;

use super::*;

const SAMPLES: usize = 2000;

fn quick(seed: u64) -> Comparer {
    Comparer { resamples: 199, ..Comparer::new(seed, 0.05) }
}

fn panel(systems: Vec<Vec<f64>>) -> Panel {
    let clusters = Clusters::singletons(systems[0].len());
    Panel::new(systems, clusters)
}

fn compare(comparer: Comparer, panel: Panel) -> PairedFigures {
    comparer.family(&[panel], &Pair::with_first(2)).figures().remove(0)
}

fn rate(happens: impl Fn(&mut Rng, u64) -> bool + Sync) -> f64 {
    let count = (0..SAMPLES as u64)
        .into_par_iter()
        .filter(|&sample| happens(&mut Rng::stream(1, sample), sample))
        .count();
    count as f64 / SAMPLES as f64
}

/// Each system's scores, from one of the public matrices.
fn trec_systems(name: &str) -> Option<Vec<Vec<f64>>> {
    let text = std::fs::read_to_string(data(&format!("trec-score-matrices/{name}.csv"))?).unwrap();
    let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    let rows: Vec<Vec<f64>> = text.lines().skip(1).map(row).collect();
    Some((0..rows[0].len()).map(|system| rows.iter().map(|row| row[system]).collect()).collect())
}

#[test]
fn on_trec_systems_made_equal_both_tests_reject_at_the_rate_alpha() {
    for name in ["adhoc8_ap", "web2010_ndcg20"] {
        let Some(systems) = trec_systems(name) else { return };
        for test in [Test::Permutation, Test::T] {
            let rejected = rate(|rng, seed| {
                let mut pair: Vec<_> =
                    rng.sample(systems.len(), 2).into_iter().map(|at| systems[at].clone()).collect();
                for topic in (0..pair[0].len()).filter(|_| rng.chance(0.5)) {
                    (pair[0][topic], pair[1][topic]) = (pair[1][topic], pair[0][topic]);
                }
                let panels = [panel(pair)];
                Comparer { test, ..quick(seed) }.family(&panels, &Pair::with_first(2)).readings()[0]
                    .verdict
                    .is_significant()
            });
            println!("{name}, {test:?}: {rejected}");
            assert_close(rejected, 0.05, 0.015);
        }
    }
}

/// Whether `not-worse` is shown for a run that loses exactly the margin.
fn passes_at_the_margin(baseline: Vec<f64>, run: Vec<f64>, true_loss: f64) -> bool {
    let comparer = Comparer {
        requirement: Some(Requirement::NotWorse),
        margin: Some(true_loss),
        resamples: 0,
        ..quick(0)
    };
    compare(comparer, panel(vec![baseline, run])).requirement.unwrap().verdict == Verdict::Pass
}

#[test]
fn on_trec_systems_a_requirement_keeps_its_error_rate_at_the_margin() {
    for name in ["adhoc8_ap", "web2010_ndcg20"] {
        let Some(systems) = trec_systems(name) else { return };
        for queries in [10, 25, 50, 200] {
            let passed = rate(|rng, _| {
                let mut pair: Vec<_> =
                    rng.sample(systems.len(), 2).into_iter().map(|at| &systems[at]).collect();
                pair.sort_by(|a, b| mean(b).unwrap().total_cmp(&mean(a).unwrap()));
                let topics: Vec<_> = (0..queries).map(|_| rng.below(pair[0].len())).collect();
                let sampled = |scores: &[f64]| topics.iter().map(|&topic| scores[topic]).collect();
                passes_at_the_margin(
                    sampled(pair[0]),
                    sampled(pair[1]),
                    mean(pair[0]).unwrap() - mean(pair[1]).unwrap(),
                )
            });
            println!("{name}, {queries} queries: {passed}");
            assert!(
                binomial::at_least((passed * SAMPLES as f64) as usize, SAMPLES, 0.05) > 0.001,
                "{passed}"
            );
        }
    }
}

#[test]
fn on_small_and_skewed_samples_a_requirement_keeps_its_error_rate_at_the_margin() {
    type Draw = fn(&mut Rng) -> [f64; 2];
    let populations: [(&str, Draw); 5] = [
        ("normal", |rng| [0.5, 0.45 + 0.1 * rng.normal()]),
        ("a long tail of gains", |rng| [0.5, 0.35 - 0.1 * (1.0 - rng.uniform()).ln()]),
        ("a long tail of losses", |rng| [0.5, 0.55 + 0.1 * (1.0 - rng.uniform()).ln()]),
        ("hits and misses", |rng| {
            [f64::from(u8::from(rng.chance(0.8))), f64::from(u8::from(rng.chance(0.75)))]
        }),
        ("rare misses", |rng| [1.0, f64::from(u8::from(rng.chance(0.95)))]),
    ];
    for (name, draw) in populations {
        for queries in [10, 25, 50, 200] {
            let passed = rate(|rng, _| {
                let (baseline, run) = (0..queries).map(|_| <(f64, f64)>::from(draw(rng))).unzip();
                passes_at_the_margin(baseline, run, 0.05)
            });
            println!("{name}, {queries} queries: {passed}");
            assert!(
                binomial::at_least((passed * SAMPLES as f64) as usize, SAMPLES, 0.05) > 0.001,
                "{name}: {passed}"
            );
        }
    }
}

#[test]
fn each_requirement_is_shown_refuted_or_left_open() {
    use Verdict::*;
    let verdicts = |gain: f64, spread: f64| {
        let run: Vec<_> =
            (0..200).map(|query| 0.5 + gain + if query % 2 == 0 { spread } else { -spread }).collect();
        [Requirement::Better, Requirement::NotWorse, Requirement::Equivalent].map(|requirement| {
            let comparer = Comparer { requirement: Some(requirement), margin: Some(0.02), ..quick(1) };
            compare(comparer, panel(vec![vec![0.5; 200], run.clone()])).requirement.unwrap().verdict
        })
    };
    assert_eq!(verdicts(0.1, 0.05), [Pass, Pass, Fail]);
    assert_eq!(verdicts(0.0, 0.05), [Inconclusive, Pass, Pass]);
    assert_eq!(verdicts(0.0, 0.0), [Inconclusive, Pass, Pass]);
    assert_eq!(verdicts(0.0, 0.4), [Inconclusive; 3]);
    assert_eq!(verdicts(-0.1, 0.05), [Fail; 3]);
}

fn not_worse(margin: f64, sequential: bool) -> Comparer {
    Comparer { requirement: Some(Requirement::NotWorse), margin: Some(margin), sequential, ..quick(1) }
}

#[test]
fn identical_runs_pass_at_just_the_queries_advised() {
    let check = |queries: usize, sequential| {
        compare(not_worse(0.012, sequential), panel(vec![vec![0.9; queries]; 2])).requirement.unwrap()
    };
    // The fewest n with 0.9 (1 − α^(1/n)) under 0.012: 224 at α = 0.05, and 275 at half of that.
    assert_eq!(
        [223, 224].map(|queries| check(queries, false).verdict),
        [Verdict::Inconclusive, Verdict::Pass]
    );
    assert_eq!(check(40, false).queries_to_settle, Some(275));
    assert_close(check(40, false).unseen_share.unwrap(), binomial::upper_bound(0, 40, 0.05), 1e-12);
    assert_eq!(
        [274, 275].map(|queries| check(queries, true).verdict),
        [Verdict::Inconclusive, Verdict::Pass]
    );
}

#[test]
fn the_queries_advised_settle_a_requirement_as_often_as_promised() {
    type Draw = fn(&mut Rng) -> (f64, f64);
    let populations: [(Draw, [f64; 2]); 2] = [
        (|rng| (0.5, 0.5 + 0.1 * rng.normal()), [0.4, 0.6]),
        (|rng| (f64::from(u8::from(rng.chance(0.5))), f64::from(u8::from(rng.chance(0.5)))), [0.0, 1.0]),
    ];
    for ((draw, [low, high]), margin) in populations.into_iter().zip([0.02, 0.1]) {
        // A pilot with exactly the population's mean and spread.
        let pilot = match low {
            0.0 => vec![[low, high].repeat(20), [low, low, high, high].repeat(10)],
            _ => vec![vec![0.5; 40], [low, high].repeat(20)],
        };
        let advised = compare(not_worse(margin, false), panel(pilot)).queries_needed.unwrap();
        let passed = rate(|rng, _| {
            let (baseline, run) = (0..advised).map(|_| draw(rng)).unzip();
            let figures = compare(not_worse(margin, true), panel(vec![baseline, run]));
            figures.requirement.unwrap().verdict == Verdict::Pass
        });
        assert_close(passed, 0.8, 0.04);
    }
}

#[test]
fn the_bounds_lie_within_the_interval_and_hold_the_difference() {
    for seed in 0..300 {
        let mut rng = Rng::new(seed);
        let (queries, moved, power) = (5 + rng.below(60), rng.uniform(), rng.below(6) as i32);
        let baseline: Vec<_> = (0..queries).map(|_| rng.uniform()).collect();
        let run = baseline.iter().map(|&old| if rng.chance(moved) { rng.uniform().powi(power) } else { old });
        let systems = vec![baseline.clone(), run.collect()];
        let figures = compare(not_worse(0.01, seed.is_multiple_of(2)), panel(systems));
        let ([low, high], [first, last]) =
            (figures.requirement.unwrap().bounds.unwrap(), figures.ci.unwrap());
        assert!([-1.0, first, low, figures.difference, high, last, 1.0].is_sorted(), "{figures:?}");
    }
}

#[test]
fn many_runs_just_above_the_margin_seldom_fail_the_call() {
    let failed = rate(|rng, _| {
        let mut system = |mean: f64| (0..60).map(|_| mean + 0.2 * rng.normal()).collect();
        let panels = [panel([vec![vec![0.5; 60]], (0..8).map(|_| system(0.4801)).collect()].concat())];
        let figures = not_worse(0.02, false).family(&panels, &Pair::with_first(9)).figures();
        figures.iter().any(|figures| figures.requirement.unwrap().verdict == Verdict::Fail)
    });
    assert!(failed < 0.06, "{failed}");
}

#[test]
fn the_queries_needed_give_the_power_promised() {
    let sample = |queries: usize, rng: &mut Rng| {
        panel(vec![vec![0.0; queries], (0..queries).map(|_| 0.03 + 0.1 * rng.normal()).collect()])
    };
    let pilot = compare(Comparer { margin: Some(0.03), ..quick(1) }, sample(20_000, &mut Rng::new(2)));
    let needed = pilot.queries_needed.unwrap();
    let found = rate(|rng, seed| {
        quick(seed).family(&[sample(needed, rng)], &Pair::with_first(2)).readings()[0].verdict
            == ComparisonVerdict::Hit
    });
    assert_close(found, 0.8, 0.035);
}

#[test]
fn related_queries_are_not_counted_as_independent() {
    let rejected = |clusters: Clusters| {
        rate(|rng, seed| {
            let run = (0..12).flat_map(|_| [rng.normal(); 5]).collect();
            let panels = [Panel::new(vec![vec![0.0; 60], run], clusters.clone())];
            quick(seed).family(&panels, &Pair::with_first(2)).readings()[0].verdict.is_significant()
        })
    };
    assert_close(rejected(Clusters::from_labels((0..60).map(|query| query / 5))), 0.05, 0.015);
    assert!(rejected(Clusters::singletons(60)) > 0.3);
}

#[test]
fn gains_and_losses_that_cancel_are_a_miss() {
    let figures = compare(quick(1), panel(vec![vec![0.1, 0.7, 0.1 + 0.2], vec![0.3, 0.5, 0.3]]));
    assert_eq!((figures.difference, figures.verdict, figures.p_value), (0.0, ComparisonVerdict::Miss, 1.0));
    assert_eq!((figures.wins, figures.ties, figures.losses, figures.queries_needed), (1, 1, 1, None));
}

#[test]
fn swapping_the_systems_mirrors_the_figures() {
    let mut rng = Rng::new(3);
    let [a, b] = [0.0, 0.3].map(|gain| (0..50).map(|_| gain + rng.uniform()).collect::<Vec<_>>());
    let (forward, backward) =
        (compare(quick(1), panel(vec![a.clone(), b.clone()])), compare(quick(1), panel(vec![b, a])));
    assert_eq!((forward.verdict, backward.verdict), (ComparisonVerdict::Hit, ComparisonVerdict::Worse));
    assert_eq!((forward.p_value, forward.queries_needed), (backward.p_value, backward.queries_needed));
    assert_close(forward.ci.unwrap()[0], -backward.ci.unwrap()[1], 1e-12);
}
