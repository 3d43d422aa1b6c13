//! The promise itself is measured by the `routing-promise` study, over 1,000 fits of each kind.

use falsum_stats::{Clusters, Rng, derive_seed};

use super::*;

/// Each critic sees the label through normal noise, at its own distance between the classes.
fn simulate(seed: u64, rows: usize, stop_rate: f64, skills: &[f64]) -> Rows {
    let mut rng = Rng::new(seed);
    let stops: Vec<_> = (0..rows).map(|_| rng.chance(stop_rate)).collect();
    let mut column = |&skill: &f64| {
        let score = |&stop: &bool| 1.0 / (1.0 + (skill * (0.5 - f64::from(stop)) + rng.normal()).exp());
        stops.iter().map(score).collect()
    };
    let scores = skills.iter().map(&mut column).collect();
    Rows::new(stops, scores)
}

fn problem(max_error: f64, costs: &[f64]) -> Problem {
    let promise = Promise::new(max_error);
    Problem {
        promise,
        costs: costs.to_vec(),
        fallback: None,
        defer_cost: None,
        learn_share: None,
        attempt: None,
        seed: 1,
    }
}

fn critics(fit: &Fit) -> Vec<usize> {
    fit.policy().unwrap().cascade.stages.iter().map(|stage| stage.critic).collect()
}

#[test]
fn five_percent_at_95_takes_59_faultless_items() {
    let problem = problem(0.05, &[1.0]);
    let fit = |rows| problem.fit(&simulate(1, rows, 0.5, &[30.0]));
    assert_eq!(fit(59).policy().unwrap().tally.coverage(), 1.0);
    for rows in [1, 20, 58] {
        assert!(fit(rows).policy().is_none());
        let advice = problem.advice(&simulate(1, rows, 0.5, &[30.0]), &fit(rows));
        assert_eq!(advice, Some(Advice { labels: 59, attempt: None }));
    }
}

#[test]
fn the_labels_said_to_be_needed_are_usually_enough() {
    for (skills, costs) in [(&[2.5][..], &[1.0][..]), (&[2.0, 3.0], &[1.0, 5.0])] {
        let problem = problem(0.05, costs);
        let advice = |seed| {
            let rows = simulate(seed, 50, 0.5, skills);
            problem.advice(&rows, &problem.fit(&rows))
        };
        let needs: Vec<_> = (0..60).filter_map(advice).collect();
        let is_certified = |&(seed, &Advice { labels, attempt }): &(u64, &Advice)| {
            Problem { attempt, ..problem.clone() }
                .fit(&simulate(seed, labels, 0.5, skills))
                .policy()
                .is_some()
        };
        let certified = (100..).zip(&needs).filter(is_certified).count();
        assert!(needs.len() >= 55 && certified * 2 > needs.len(), "{certified} of {needs:?}");
    }
}

#[test]
fn no_number_of_labels_helps_a_blind_critic() {
    let problem = problem(0.05, &[1.0]);
    let rows = simulate(2, 2_000, 0.5, &[0.0]);
    let fit = problem.fit(&rows);
    assert!(fit.policy().is_none() && problem.advice(&rows, &fit).is_none());
}

#[test]
fn a_cheap_critic_goes_first_and_a_blind_one_is_dropped() {
    let problem = problem(0.05, &[20.0, 0.5, 1.0]);
    let fit = problem.fit(&simulate(3, 10_000, 0.5, &[4.0, 0.0, 2.5]));
    assert_eq!(critics(&fit), [2, 0]);
    let policy = fit.policy().unwrap();
    assert!(policy.tally.coverage() > 0.96 && problem.cost(policy) < 10.0, "{policy:?}");
}

#[test]
fn a_dear_critic_that_adds_nothing_is_dropped() {
    assert_eq!(critics(&problem(0.05, &[1.0, 20.0]).fit(&simulate(4, 5_000, 0.5, &[4.5, 4.5]))), [0]);
}

#[test]
fn the_price_of_a_deferral_decides_whether_the_dear_critic_is_asked() {
    let rows = simulate(5, 10_000, 0.5, &[2.2, 4.0]);
    let fit = |defer_cost| Problem { defer_cost: Some(defer_cost), ..problem(0.05, &[1.0, 20.0]) }.fit(&rows);
    assert_eq!((critics(&fit(5.0)), critics(&fit(200.0))), (vec![0], vec![0, 1]));
}

#[test]
fn a_bound_on_misses_holds_where_passing_everything_would_do() {
    let (rows, mut problem) = (simulate(6, 20_000, 0.03, &[2.0]), problem(0.05, &[1.0]));
    assert!(problem.fit(&rows).policy().unwrap().tally.miss_rate().unwrap() > 0.5);
    problem.promise.max_missed = Some(0.1);
    let tally =
        problem.fit(&rows).policy().unwrap().cascade.clone().on(&simulate(7, 100_000, 0.03, &[2.0])).tally;
    assert!(tally.miss_rate().unwrap() <= 0.1 && tally.coverage() > 0.6, "{tally:?}");
}

#[test]
fn a_fallback_takes_what_is_left_and_its_errors_count() {
    for fallback_cost in [0.0, 50.0] {
        let problem = Problem { fallback: Some(1), ..problem(0.05, &[1.0, fallback_cost]) };
        let fit = problem.fit(&simulate(8, 6_000, 0.5, &[2.5, 4.0]));
        let tally = &fit.policy().unwrap().tally;
        assert_eq!((critics(&fit), tally.coverage()), (vec![0, 1], 1.0));
        assert!(tally.stages[1].reached * 2 < tally.rows);
        assert!(problem.fit(&simulate(9, 6_000, 0.5, &[2.5, 0.0])).policy().is_none());
    }
}

#[test]
fn labels_of_the_test_rows_never_change_the_sequence() {
    let problem = problem(0.1, &[1.0, 5.0]);
    let mut rows = simulate(10, 600, 0.5, &[2.0, 3.0]);
    let laid_out =
        |fit: Fit| (fit.certified.start, Vec::from_iter(fit.sequence.into_iter().map(|trial| trial.cascade)));
    let before = laid_out(problem.fit(&rows));
    let mut order: Vec<_> = (0..600).collect();
    Rng::new(derive_seed(problem.seed, "routing split")).shuffle(&mut order);
    order[problem.rows_to_learn_from(&rows)..].iter().for_each(|&row| rows.stops[row] ^= true);
    assert_eq!(laid_out(problem.fit(&rows)), before);
}

#[test]
fn odd_small_tables_fit_and_their_tallies_match_deciding_row_by_row() {
    for seed in 0..300 {
        let mut rng = Rng::new(seed);
        let mut rows =
            simulate(seed, 1 + rng.below(60), rng.below(3) as f64 / 2.0, &[3.0, 3.0][..=rng.below(2)]);
        let (levels, gaps) = (1.0 + rng.below(4) as f64, rng.below(3) as f64 / 2.0);
        for score in rows.scores.iter_mut().flatten() {
            *score = if rng.chance(gaps) { f64::NAN } else { (*score * levels).round() / levels };
        }
        rows.clusters = rng
            .chance(0.5)
            .then(|| Clusters::from_labels((0..rows.len()).map(|_| rng.below(1 + seed as usize % 9))));
        let problem = Problem { learn_share: Some(0.0), ..problem(0.3, &[1.0, 2.0][..rows.scores.len()]) };
        let learned =
            Problem { learn_share: None, fallback: (rows.scores.len() > 1).then_some(1), ..problem.clone() };
        assert!(learned.advice(&rows, &learned.fit(&rows)).is_none_or(|advice| advice.labels >= rows.len()));
        for trial in [problem.fit(&rows), learned.fit(&rows)].into_iter().flat_map(|fit| fit.sequence) {
            let Trial { cascade, tally } = trial.cascade.on(&rows);
            let decide = |row: usize| {
                cascade.stages.iter().find_map(|stage| stage.decide(rows.scores[stage.critic][row]))
            };
            let wrong = |&row: &usize| {
                decide(row).is_some_and(|decision| (decision == Decision::Stop) != rows.stops[row])
            };
            assert_eq!(tally.decided(), (0..rows.len()).filter_map(decide).count());
            assert_eq!(tally.errors(), (0..rows.len()).filter(wrong).count());
        }
    }
}

#[test]
fn a_shift_in_the_scores_is_noticed_and_chance_seldom_is() {
    let scores = |seed, stop_rate| simulate(seed, 500, stop_rate, &[3.0]).scores.remove(0);
    let alarms = |stop_rate| {
        let shift = |seed| Profile::of(&scores(seed, 0.5)).shift(&scores(seed + 1_000, stop_rate), 0.01);
        (0..200).filter_map(shift).count()
    };
    assert!(alarms(0.5) <= 4 && alarms(0.75) >= 195, "{} {}", alarms(0.5), alarms(0.75));
    let half_unscored = [scores(1, 0.5), vec![f64::NAN; 500]].concat();
    assert!(Profile::of(&scores(1, 0.5)).shift(&half_unscored, 0.01).is_some());
}

#[test]
fn clusters_of_copies_count_once_and_clusters_of_one_change_nothing() {
    let (rows, problem) = (simulate(11, 300, 0.5, &[3.0]), problem(0.1, &[1.0]));
    let voting = |rows: &Rows| Cascade { stages: vec![Stage::voting(0)] }.on(rows).tally.rates()[1];
    let alone = Rows { clusters: Some(Clusters::singletons(300)), ..rows.clone() };
    let copies = alone.select(&Vec::from_iter((0..1_500).map(|row| row / 5)));
    for clustered in [&alone, &copies] {
        assert_eq!(voting(clustered).upper_bound(0.05), voting(&rows).upper_bound(0.05));
    }
    assert_eq!(problem.fit(&alone).policy().unwrap().cascade, problem.fit(&rows).policy().unwrap().cascade);
}

#[test]
fn a_split_keeps_clusters_whole() {
    let mut rows = simulate(12, 200, 0.5, &[3.0]);
    rows.scores[0] = (0..200).map(|row| f64::from(row % 40)).collect();
    rows.clusters = Some(Clusters::from_labels((0..200).map(|row| row % 40)));
    let [learning, testing] = rows.split(60, 1);
    assert_eq!([learning.len(), learning.units(), testing.len(), testing.units()], [60, 12, 140, 28]);
    assert!(learning.scores[0].iter().all(|cluster| !testing.scores[0].contains(cluster)));
}

#[test]
fn numbered_attempts_together_spend_no_more_than_the_doubt() {
    let spent: f64 = (1..10_000).map(|attempt| Promise::new(0.1).at_attempt(Some(attempt)).doubt()).sum();
    assert!((0.0499..=0.05).contains(&spent), "{spent}");
}
