use falsum_stats::Rng;
use falsum_testkit::assert_close;
use rayon::prelude::*;

use crate::recalibration::Recalibrator;
use crate::{Assessment, Figures, Method, Panel, Sample};

const METHOD: Method = Method { bins: 10, alpha: 0.05, clusters: None };

type Columns = (Vec<Option<bool>>, Vec<Option<f64>>);

fn sample(rows: &[(f64, bool)]) -> Sample {
    let (labels, scores): Columns = rows.iter().map(|&(p, stop)| (Some(stop), Some(p))).unzip();
    Sample::new(&labels, &scores)
}

/// A critic whose log-odds are `boldness` times the true ones.
fn simulate(rng: &mut Rng, rows: usize, boldness: f64) -> Columns {
    let logistic = |odds: f64| 1.0 / (1.0 + (-odds).exp());
    let row = |_| {
        let odds = 2.0 * rng.normal() - 0.5;
        (Some(rng.chance(logistic(odds))), Some(logistic(boldness * odds)))
    };
    (0..rows).map(row).unzip()
}

fn listed<T: Copy>(f: &Figures<T>) -> [Option<T>; 14] {
    [
        f.accuracy,
        f.balanced_accuracy,
        f.precision,
        f.recall,
        f.specificity,
        f.f1,
        f.kappa,
        f.auroc,
        f.brier,
        f.miscalibration,
        f.discrimination,
        f.uncertainty,
        f.log_loss,
        f.ece,
    ]
}

/// Each figure's interval must hold its value on 400,000 rows in at least 91% of 400 samples, which
/// is over three standard errors under 95%.
fn assert_intervals_cover(boldness: f64, assess: impl Fn(Columns) -> Assessment + Sync) {
    let (labels, scores) = simulate(&mut Rng::new(1), 400_000, boldness);
    let truth = listed(&Sample::new(&labels, &scores).assess(&METHOD).figures).map(Option::unwrap);
    let draw = |index| listed(&assess(simulate(&mut Rng::stream(2, index), 300, boldness)).ci);
    let intervals: Vec<_> = (0..400).into_par_iter().map(draw).collect();
    let covered = |at: usize| {
        intervals
            .iter()
            .filter(|ci| ci[at].is_some_and(|[low, high]| low <= truth[at] && truth[at] <= high))
            .count()
    };
    let covered: Vec<_> = (0..truth.len()).map(covered).collect();
    assert!(covered.iter().all(|&count| count >= 364), "{covered:?}");
}

#[test]
fn intervals_cover_the_truth_for_a_calibrated_and_an_overconfident_critic() {
    for boldness in [1.0, 2.5] {
        assert_intervals_cover(boldness, |(labels, scores)| Sample::new(&labels, &scores).assess(&METHOD));
    }
}

#[test]
fn clustered_intervals_cover_the_truth_when_every_row_is_there_four_times() {
    let clusters: Vec<_> = (0..1200).map(|row| row % 300).collect();
    let method = Method { clusters: Some(&clusters), ..METHOD };
    assert_intervals_cover(2.5, |(labels, scores)| {
        Sample::new(&labels.repeat(4), &scores.repeat(4)).assess(&method)
    });
}

#[test]
fn a_few_clusters_of_any_sizes_keep_the_coverage() {
    const TRIALS: u64 = 1000;
    for sizes in
        [&[50, 50][..], &[50; 3], &[50; 5], &[100, 50, 33, 25], &[400, 10, 10], &[400, 10, 10, 10, 10]]
    {
        let clusters: Vec<u32> = (0..).zip(sizes).flat_map(|(cluster, &size)| vec![cluster; size]).collect();
        // Each cluster has its own stop rate, even on [0.1, 0.9]. Stopping everything is right at that rate.
        let covers = |trial| {
            let mut rng = Rng::stream(11, trial);
            let rates: Vec<_> = sizes.iter().map(|_| 0.1 + 0.8 * rng.uniform()).collect();
            let labels: Vec<_> = clusters.iter().map(|&of| Some(rng.chance(rates[of as usize]))).collect();
            let scores = vec![Some(0.9); labels.len()];
            let assessed =
                Sample::new(&labels, &scores).assess(&Method { clusters: Some(&clusters), ..METHOD }).ci;
            let numbers: Vec<_> = labels.iter().map(|label| label.map(f64::from)).collect();
            let (arm, groups) = (
                falsum_stats::assisted::Arm::new(&numbers, &scores),
                falsum_stats::Clusters::from_labels(&clusters),
            );
            let estimated = crate::estimate::Estimation::of_rate(arm, Some(&groups)).unwrap();
            [
                (assessed.accuracy, 0.5),
                (assessed.brier, 0.41),
                (estimated.combined.interval(METHOD.alpha), 0.5),
            ]
            .map(|(ci, truth)| ci.is_some_and(|[low, high]| (low..=high).contains(&truth)))
        };
        let covered: Vec<_> = (0..TRIALS).into_par_iter().map(covers).collect();
        let counts = [0, 1, 2].map(|figure| covered.iter().filter(|trial| trial[figure]).count());
        println!("{sizes:?}: {counts:?} of {TRIALS}");
        assert!(counts.iter().all(|&count| count >= 925), "{sizes:?}: {counts:?}");
    }
}

#[test]
fn the_brier_score_is_the_sum_of_its_parts_and_every_interval_holds_its_figure() {
    for index in 0..300 {
        let mut rng = Rng::stream(3, index);
        let rows: Vec<_> =
            (0..=rng.below(30)).map(|_| (rng.below(6) as f64 / 5.0, rng.chance(0.4))).collect();
        let Assessment { figures: f, ci, .. } = sample(&rows).assess(&METHOD);
        let parts = f.miscalibration.unwrap() - f.discrimination.unwrap() + f.uncertainty.unwrap();
        assert_close(f.brier.unwrap(), parts, 1e-12);
        for (value, ci) in listed(&f).into_iter().zip(listed(&ci)) {
            let Some((value, [low, high])) = value.zip(ci) else { continue };
            assert!(low - 1e-12 <= value && value <= high + 1e-12, "{value} [{low}, {high}] of {rows:?}");
        }
    }
}

#[test]
fn the_ece_of_chance_is_what_calibrated_critics_show() {
    for rows in [16, 200, 5_000] {
        let (_, scores) = simulate(&mut Rng::new(4), rows, 1.0);
        let assess = |index| {
            let mut rng = Rng::stream(5, index);
            let labels: Vec<_> = scores.iter().map(|p| p.map(|p| rng.chance(p))).collect();
            Sample::new(&labels, &scores).assess(&METHOD)
        };
        let draws: Vec<_> = (0..500).into_par_iter().map(assess).collect();
        let (chance, eces) =
            (draws[0].ece_if_calibrated.unwrap(), draws.iter().filter_map(|draw| draw.figures.ece));
        assert_close(eces.clone().sum::<f64>() / 500.0 / chance.expected, 1.0, 0.05);
        assert!(eces.filter(|&ece| ece > chance.up_to).count() <= 35);
    }
}

#[test]
fn the_risk_curve_takes_the_surest_first_and_keeps_ties_together() {
    let sample = sample(&[(0.0, false), (1.0, false), (0.25, false), (0.625, true), (0.5, false)]);
    let curve: Vec<_> = sample.risk_coverage().iter().map(|point| (point.coverage, point.risk)).collect();
    assert_eq!(curve, [(0.4, 0.5), (0.6, 1.0 / 3.0), (0.8, 0.25), (1.0, 0.4)]);
    assert_eq!(sample.mistakes().map(|item| item.row).collect::<Vec<_>>(), [1, 4]);
}

#[test]
fn recalibration_mends_an_overconfident_critic_and_earns_nothing_from_noise() {
    let (labels, scores) = simulate(&mut Rng::new(6), 4_000, 2.5);
    let (mut rng, bold) = (Rng::new(7), Sample::new(&labels, &scores));
    let noise = sample(&(0..200).map(|_| (rng.uniform(), rng.chance(0.5))).collect::<Vec<_>>());
    assert!(bold.assess(&METHOD).figures.ece.unwrap() > 0.08);
    for method in [Recalibrator::Platt, Recalibrator::Isotonic] {
        let held_out = |sample| method.cross_validate(sample, None, 1).unwrap().assess(&METHOD).figures;
        assert!(held_out(&bold).ece.unwrap() < 0.025);
        let figures = held_out(&noise);
        assert!(figures.brier.unwrap() > figures.uncertainty.unwrap() - 0.003);
    }
}

#[test]
fn platt_scaling_survives_constant_scores_and_classes_that_do_not_overlap() {
    let constant = Recalibrator::Platt.fit(&sample(&[(0.9, true), (0.9, false)])).unwrap();
    assert_close(constant.apply(0.9), 0.5, 1e-6);
    let apart = Recalibrator::Platt.fit(&sample(&[(0.0, false), (1.0, true)].repeat(8))).unwrap();
    assert_close(apart.apply(1.0), 0.9, 1e-6);
}

#[test]
fn the_held_out_choice_equals_refitting_without_each_cluster() {
    let mut rng = Rng::new(8);
    let labels: Vec<_> = (0..24).map(|_| Some(rng.chance(0.5))).collect();
    let scores: Vec<Vec<_>> = (0..6).map(|_| (0..24).map(|_| Some(rng.uniform())).collect()).collect();
    let loss =
        |critic: &[Option<f64>], row: usize| (critic[row].unwrap() - f64::from(labels[row].unwrap())).powi(2);
    for size in [1, 4] {
        let clusters: Vec<_> = (0..24).map(|row| row / size).collect();
        let held_out = |row: usize| {
            let others = || (0..24).filter(|&other| clusters[other] != clusters[row]);
            let total = |critic: &[Option<f64>]| others().map(|other| loss(critic, other)).sum::<f64>();
            loss(scores.iter().min_by(|a, b| total(a).total_cmp(&total(b))).unwrap(), row)
        };
        let method = Method { clusters: (size > 1).then_some(&clusters), ..METHOD };
        let panel = Panel::new(&labels, scores.iter().map(|column| ("", column.as_slice())), method).unwrap();
        assert_close(
            panel.selection().held_out_brier.value,
            (0..24).map(held_out).sum::<f64>() / 24.0,
            1e-12,
        );
    }
}

#[test]
fn intervals_of_agreement_cover_the_truth() {
    let agreement = |rng: &mut Rng, rows: usize| {
        let labels: Vec<_> = (0..rows).map(|_| Some(rng.chance(0.3))).collect();
        let mut vote = |slips| {
            labels.iter().map(|label| label.map(|stop| f64::from(stop ^ rng.chance(slips)))).collect()
        };
        let scores: [Vec<_>; 3] = [0.05, 0.15, 0.3].map(&mut vote);
        let found = Panel::new(&labels, scores.iter().map(|column| ("", column.as_slice())), METHOD)
            .unwrap()
            .agreement();
        [found.fleiss_kappa.unwrap(), found.pairs[0].cohen_kappa.unwrap()]
    };
    let truth = agreement(&mut Rng::new(9), 200_000);
    let draws: Vec<_> = (0..400).map(|index| agreement(&mut Rng::stream(10, index), 150)).collect();
    for (at, truth) in truth.iter().enumerate() {
        let covers = |[low, high]: [f64; 2]| low <= truth.value && truth.value <= high;
        let covered = draws.iter().filter(|draw| draw[at].ci.is_some_and(covers)).count();
        assert!((364..=394).contains(&covered), "{covered}");
    }
}
