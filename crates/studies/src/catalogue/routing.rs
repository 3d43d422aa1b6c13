//! Whether routing keeps its promise, and how much it decides on real data.

use falsum_calibration::route::{Cascade, Problem, Promise, Rows, Stage, Tally};
use falsum_commands::score::Critic;
use falsum_stats::{Rng, binomial, derive_seed};
use rayon::prelude::*;

use super::labelled::{BEGIN_TEST, every_score, score_with};
use super::prelude::*;

pub(super) const PROMISE: StudyPlan = StudyPlan {
    name: "routing-promise",
    title: "How often routing breaks its promise",
    parts: &[PartPlan {
        name: "simulation",
        title: "Fits at 95% confidence whose policy breaks a bound",
        rows: "fit",
        method: "1,000 seeded fits a row, each on rows drawn with replacement from a simulated population of \
                 20,000, on which a policy's true rates are counted. Errors are bounded at 10%, and misses, \
                 where they are, at 20%. A refusal breaks no promise and has no coverage. The critic that is \
                 just too poor errs on 10.2% of items at every level of confidence, which is the hardest case.",
        work: Work::Pure,
        measure: |_, sheet| {
            promise(sheet);
            Ok(())
        },
    }],
};

pub(super) const BEGIN: StudyPlan = StudyPlan {
    name: "routing",
    title: "Routing on BEGIN test",
    parts: &[PartPlan {
        name: "splits",
        title: "Fitted on 1,800 rows at 95% confidence, and scored on the other 1,807",
        rows: "error bound and policy",
        method: "Means of 200 seeded splits, the same for every row; a refusal has no coverage and no cost. \
                 Intervals are over splits of this one data set. The baseline tests one symmetric threshold of \
                 `unsupported` at each 1% of coverage from 20% upward. `distance` costs 1 and `unsupported` 4, \
                 the ratio of their models' weights outside the embeddings. A held-out half is a sample too, so \
                 it exceeds the bound more often than the true rate does.",
        work: Work::FullSize,
        measure: begin,
    }],
};

const FITS: usize = 1000;
const POPULATION: usize = 20_000;
const SPLITS: usize = 200;
const FITTED_ROWS: usize = 1800;
/// Of `distance` and `unsupported`.
const BEGIN_COSTS: [f64; 2] = [1.0, 4.0];

pub(super) fn problem(max_error: f64, costs: &[f64]) -> Problem {
    let promise = Promise::new(max_error);
    Problem {
        promise,
        costs: costs.to_vec(),
        fallback: None,
        defer_cost: None,
        learn_share: None,
        attempt: None,
        seed: 0,
    }
}

pub(super) fn certified(problem: &Problem, rows: &Rows, rng: &mut Rng) -> Option<Cascade> {
    Some(Problem { seed: rng.bits(), ..problem.clone() }.fit(rows).policy()?.cascade.clone())
}

pub(super) fn breaks(promise: &Promise, tally: &Tally) -> bool {
    let misses = tally.miss_rate().zip(promise.max_missed);
    tally.error_rate().is_some_and(|rate| rate > promise.max_error)
        || misses.is_some_and(|(rate, most)| rate > most)
}

fn mean(values: impl Iterator<Item = f64>) -> Figure {
    Figure::mean(&values.collect::<Vec<_>>())
}

fn coverage(tally: &Option<Tally>) -> f64 {
    tally.as_ref().map_or(0.0, Tally::coverage)
}

fn promise(sheet: &mut Sheet) {
    let mut few_misses = problem(0.1, &[1.0, 10.0]);
    few_misses.promise.max_missed = Some(0.2);
    let kinds = [
        ("one critic", problem(0.1, &[1.0]), population(0.5, &[2.0])),
        ("one critic, just too poor", problem(0.1, &[1.0]), just_too_poor()),
        ("three critics", problem(0.1, &[1.0, 4.0, 20.0]), population(0.5, &[1.5, 2.0, 2.3])),
        ("two critics, misses bounded", few_misses, population(0.25, &[1.5, 2.3])),
        (
            "a critic and a fallback",
            Problem { fallback: Some(1), ..problem(0.1, &[1.0, 20.0]) },
            population(0.5, &[1.5, 3.2]),
        ),
    ];
    for (kind, problem, population) in &kinds {
        for labels in [300, 1000] {
            let row = format!("{kind}, {labels} labels");
            let seed = derive_seed(Settings::default().seed, &row);
            let truth = |index| {
                let mut rng = Rng::stream(seed, index);
                let drawn: Vec<_> = (0..labels).map(|_| rng.below(POPULATION)).collect();
                Some(certified(problem, &population.select(&drawn), &mut rng)?.on(population).tally)
            };
            let truths: Vec<_> = (0..FITS as u64).into_par_iter().map(truth).collect();
            let broken = truths.iter().flatten().filter(|tally| breaks(&problem.promise, tally)).count();
            sheet.put(&row, "broken", Figure::share(broken, FITS));
            sheet.put(&row, "certified", Figure::share(truths.iter().flatten().count(), FITS));
            sheet.put(&row, "coverage", mean(truths.iter().map(coverage)));
        }
    }
}

/// Each critic sets the classes `skill` deviations apart. Half the noise is shared, so they err together.
pub(super) fn population(stop_rate: f64, skills: &[f64]) -> Rows {
    let mut rng = Rng::new(derive_seed(Settings::default().seed, "routing population"));
    let items: Vec<_> = (0..POPULATION).map(|_| (rng.chance(stop_rate), rng.normal())).collect();
    let column = |&skill: &f64| {
        let score = |&(stop, shared): &(bool, f64)| {
            let signal =
                skill * (f64::from(stop) - 0.5) + (shared + rng.normal()) * std::f64::consts::FRAC_1_SQRT_2;
            1.0 / (1.0 + (-2.0 * signal).exp())
        };
        items.iter().map(score).collect()
    };
    Rows::new(items.iter().map(|item| item.0).collect(), skills.iter().map(column).collect())
}

/// The wrong votes are spread evenly through the scores, so every policy breaks the bound.
pub(super) fn just_too_poor() -> Rows {
    let scores: Vec<_> = (0..POPULATION).map(|row| (row as f64 + 0.5) / POPULATION as f64).collect();
    let stops =
        scores.iter().enumerate().map(|(row, &score)| (score >= 0.5) ^ (row * 102 % 1000 < 102)).collect();
    Rows::new(stops, vec![scores])
}

fn begin(lab: &Lab, sheet: &mut Sheet) -> Result<()> {
    let table = BEGIN_TEST.table(sheet)?;
    let stops = table.column("stop")?.texts().map(|label| label == "1").collect();
    let critics = [Critic::Distance, Critic::Unsupported];
    let report = score_with(TableInput::from_table(table), &critics, BEGIN_TEST.options(lab), sheet)?;
    let scores = critics.iter().map(|&critic| every_score(&report, critic)).collect::<Result<_>>()?;
    let both = Rows::new(stops, scores);
    let alone = Rows::new(both.stops.clone(), both.scores[1..].to_vec());

    for (max_error, published) in [(0.1, 0.84), (0.05, 0.34)] {
        let (one, two) = (problem(max_error, &BEGIN_COSTS[1..]), problem(max_error, &BEGIN_COSTS));
        let row = |policy| format!("{}%, {policy}", 100.0 * max_error);
        let baseline = splits(sheet, &row("baseline"), &one, &alone, |rows, _| baseline(&one.promise, rows));
        sheet.put(row("baseline"), "coverage", mean(baseline.iter().copied()).published(published));
        for (policy, problem, rows) in
            [("unsupported", &one, &alone), ("distance, then unsupported", &two, &both)]
        {
            let ours = splits(sheet, &row(policy), problem, rows, |rows, rng| certified(problem, rows, rng));
            let gains = ours.iter().zip(&baseline).map(|(ours, baseline)| ours - baseline);
            sheet.put(row(policy), "over the baseline", mean(gains));
        }
    }
    Ok(())
}

/// Fills in one row, and gives each split's coverage.
pub(super) fn splits(
    sheet: &mut Sheet,
    row: &str,
    problem: &Problem,
    rows: &Rows,
    fit: impl Fn(&Rows, &mut Rng) -> Option<Cascade> + Sync,
) -> Vec<f64> {
    let held_out = |index| {
        let mut rng = Rng::stream(derive_seed(Settings::default().seed, "routing splits"), index);
        let order = rng.sample(rows.len(), rows.len());
        let (fitted, others) = order.split_at(FITTED_ROWS.min(rows.len() / 2));
        Some(fit(&rows.select(fitted), &mut rng)?.on(&rows.select(others)))
    };
    let trials: Vec<_> = (0..SPLITS as u64).into_par_iter().map(held_out).collect();
    let coverages: Vec<_> =
        trials.iter().map(|trial| trial.as_ref().map_or(0.0, |trial| trial.tally.coverage())).collect();
    let fitted = || trials.iter().flatten();
    let over = fitted().filter(|trial| breaks(&problem.promise, &trial.tally)).count();
    sheet.put(row, "coverage", mean(coverages.iter().copied()));
    sheet.put(row, "certified", Figure::share(fitted().count(), SPLITS));
    sheet.put(row, "error rate", mean(fitted().filter_map(|trial| trial.tally.error_rate())));
    sheet.put(row, "over the bound", Figure::share(over, SPLITS));
    sheet.put(row, "cost", mean(fitted().map(|trial| problem.cost(trial))));
    coverages
}

/// The last of the thresholds at 20%, 21%, ... coverage before an exact test fails.
fn baseline(promise: &Promise, rows: &Rows) -> Option<Cascade> {
    let mut doubts: Vec<_> = rows.scores[0].iter().map(|&p_stop| p_stop.min(1.0 - p_stop)).collect();
    doubts.sort_unstable_by(f64::total_cmp);
    let trial = |percent: usize| {
        let doubt = doubts[(percent * doubts.len()).div_ceil(100) - 1];
        Cascade { stages: vec![Stage { critic: 0, pass_up_to: Some(doubt), stop_from: Some(1.0 - doubt) }] }
            .on(rows)
    };
    let passes = |tally: &Tally| {
        binomial::cdf(tally.errors(), tally.decided(), promise.max_error) <= 1.0 - promise.confidence
    };
    (20..=100).map(trial).take_while(|trial| passes(&trial.tally)).last().map(|trial| trial.cascade)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_promise_is_broken_at_most_one_time_in_twenty() {
        let mut sheet = Sheet::default();
        promise(&mut sheet);
        for (row, column, figure) in sheet.cells() {
            let share = figure.as_number().unwrap();
            assert!(column != "broken" || share <= 0.05, "{row}: {share}");
            // Refusing every time would keep the promise too.
            assert!(column != "certified" || row.contains("too poor") || share > 0.3, "{row}: {share}");
        }
    }

    #[test]
    fn a_lone_critic_covers_at_least_what_the_baseline_does() {
        let rows = population(0.5, &[2.0]).select(&Vec::from_iter(0..2 * FITTED_ROWS));
        for problem in [problem(0.1, &[1.0]), problem(0.05, &[1.0])] {
            let sheet = &mut Sheet::default();
            let ours = splits(sheet, "", &problem, &rows, |rows, rng| certified(&problem, rows, rng));
            let theirs = splits(sheet, "", &problem, &rows, |rows, _| baseline(&problem.promise, rows));
            assert!(ours.iter().sum::<f64>() >= theirs.iter().sum::<f64>());
        }
    }
}
