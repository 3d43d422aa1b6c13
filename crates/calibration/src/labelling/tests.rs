use falsum_stats::assisted::Arm;
use falsum_stats::{Clusters, sum};
use falsum_testkit::assert_close;

use super::*;

/// Scores of several shapes: spread out, votes, all alike, and with rows unscored.
fn scores(shape: u64, rows: usize, rng: &mut Rng) -> Vec<Option<f64>> {
    let score = |_| match shape % 4 {
        0 => Some(rng.uniform().powi(6)),
        1 => Some(f64::from(rng.chance(0.05))),
        2 => Some(0.0),
        _ => rng.chance(0.7).then(|| rng.uniform()),
    };
    (0..rows).map(score).collect()
}

#[test]
fn two_rounds_draw_different_rows_whose_weights_add_up_to_the_table() {
    for seed in 0..200 {
        let mut rng = Rng::new(seed);
        let (rows, first, second) = (1 + rng.below(400), 1 + rng.below(200), rng.below(200));
        let strata = Strata::new(&scores(seed, rows, &mut rng), Strata::count_for(first));
        let mut drawn = strata.draw(&[], first, &mut rng);
        drawn.extend(strata.draw(&drawn, second, &mut rng));
        let draws: Vec<_> = drawn.iter().map(|&row| strata.of(row)).collect();
        drawn.sort_unstable();
        drawn.dedup();
        assert_eq!((drawn.len(), draws.len()), ((first + second).min(rows), drawn.len()));

        let is_labelled: Vec<_> = (0..draws.len()).map(|at| at == 0 || rng.chance(0.3)).collect();
        let weights = design(&draws, &is_labelled).weights;
        let kept = weights.iter().zip(&is_labelled).filter(|(_, is_labelled)| **is_labelled);
        assert_close(sum(kept.map(|(weight, _)| *weight)), rows as f64, 1e-9);
    }
}

#[test]
fn high_scores_get_more_labels_but_never_so_many_that_a_useless_judge_costs_much() {
    for shape in 0..2 {
        let mut rng = Rng::new(shape);
        let scores = scores(shape, 5000, &mut rng);
        let strata = Strata::new(&scores, 10);
        let drawn = strata.draw(&[], 500, &mut rng);
        let draws: Vec<_> = drawn.iter().map(|&row| strata.of(row)).collect();
        let weights = design(&draws, &[true; 500]).weights;
        let waste = 500.0 * sum(weights.iter().map(|weight| (weight / 5000.0).powi(2)));
        assert!(1.1 < waste && waste < MOST_WASTE + 0.01, "{waste}");
        let high =
            |rows: &[usize]| rows.iter().filter(|&&row| scores[row] > Some(0.5)).count() * 5000 / rows.len();
        assert!(2 * high(&drawn) > 3 * high(&(0..5000).collect::<Vec<_>>()));
    }
}

#[test]
fn evening_out_gives_every_row_the_same_chance() {
    let weights = (0..40_000).map(|row| if row % 2 == 0 { 1.0 } else { 4.0 }).collect();
    let mut labels = vec![Some(true); 40_000];
    even_out(&mut labels, &Design { weights, strata: None }, &mut Rng::new(1));
    let kept = |first: usize| labels.iter().skip(first).step_by(2).flatten().count() as f64 / 20_000.0;
    assert_close(kept(0), 0.25, 0.01);
    assert_eq!(kept(1), 1.0);
}

#[test]
fn chosen_labels_are_noticed_and_random_ones_seldom_are() {
    let mut alarms = [0; 2];
    let clusters = Clusters::from_labels((0..1000).map(|row| row / 5));
    for trial in 0..300 {
        let scores = scores(0, 1000, &mut Rng::stream(4, trial));
        let gap = |scores: &[Option<f64>], clusters, is_labelled: &dyn Fn(usize) -> bool| {
            let labels: Vec<_> = (0..1000).map(|row| is_labelled(row).then_some(1.0)).collect();
            selection_gap(Arm::new(&labels, scores), clusters, 1)
        };
        alarms[0] += usize::from(gap(&scores, None, &|row| row < 100).is_some());
        let copies: Vec<_> = (0..1000).map(|row| scores[row / 5]).collect();
        alarms[1] += usize::from(gap(&copies, Some(&clusters), &|row| row < 100).is_some());
        assert!(gap(&scores, None, &|row| (0.1..0.4).contains(&scores[row].unwrap())).is_some());
        assert!(gap(&scores, None, &|row| row < 100 || scores[row] > Some(0.8)).is_some());
    }
    assert!(alarms[0] <= 4 && alarms[1] <= 6, "{alarms:?}");
}
