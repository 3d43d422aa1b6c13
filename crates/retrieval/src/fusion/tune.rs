//! Choosing weights by cross-validation, so that no query's judgements help to choose its own weights.

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::wording::counted;
use falsum_evidence::{Error, Result};
use falsum_stats::{Rng, derive_seed};
use rayon::prelude::*;

use super::{Fusion, Pool};
use crate::{Aggregation, Judgement, Kind, Measure, Qrels, RankedHit, Scorer};

/// Weights are tenths that sum to 1, as in ranx's `optimize_fusion`.
const FINEST_STEPS: usize = 10;
/// As many as six runs have in tenths. More runs take coarser steps.
const MOST_CANDIDATES: f64 = 3003.0;
/// Totals that are this close differ only by the rounding of their sums.
const TIE: f64 = 1e-9;

/// The weights for some of the judged queries, which were chosen on all the others.
#[derive(Debug, Clone, PartialEq)]
pub struct Fold {
    /// How many queries it has.
    pub queries: usize,
    /// A weight for each run.
    pub weights: Vec<f64>,
}

/// The weights that the judgements chose.
#[derive(Debug, Clone, PartialEq)]
pub struct Tuning {
    /// Those that are best on all the judged queries together, and the ones to use on new queries.
    pub overall: Vec<f64>,
    /// The folds.
    pub folds: Vec<Fold>,
    /// How many sets of weights were tried.
    pub candidates: usize,
    fold_of: Vec<Option<usize>>,
}

impl Tuning {
    /// Refuses a measure that weights can't be chosen on.
    pub fn check(measure: &Measure) -> Result<()> {
        let fault = match measure.kind() {
            _ if measure.aggregation() != Aggregation::Mean => "isn't a mean over queries",
            _ if measure.reads_subtopics() => "reads subtopics",
            Kind::Judged | Kind::Unjudged | Kind::RbpResidual { .. } => {
                "says what was judged, and not how good it is"
            }
            _ => return Ok(()),
        };
        let remedy = "Tune on a measure such as nDCG@10, AP or R@100.";
        Err(Error::usage(format!("weights can't be tuned on {measure}: it {fault}"), remedy))
    }

    /// The weights for a query, by its number in the fusion, that its own judgements had no part in.
    pub fn out_of_fold(&self, query: usize) -> &[f64] {
        self.fold_of[query].map_or(&self.overall, |fold| &self.folds[fold].weights)
    }
}

/// A judged query.
struct Case<'a> {
    number: usize,
    pool: &'a Pool<'a>,
    scorer: Scorer,
    /// The grade of each document in the pool.
    grades: Vec<Option<f64>>,
}

impl Fusion<'_> {
    /// Deals the judged queries into two `folds` or more, and finds the best weights outside each.
    pub fn tune(&self, qrels: &Qrels, measure: &Measure, folds: usize, seed: u64) -> Result<Tuning> {
        Tuning::check(measure)?;
        // In the order of the qrels, so that the order of a run's lines changes no fold.
        let mut cases: Vec<_> =
            (0..qrels.queries().len()).filter_map(|query| self.case(qrels, query, measure)).collect();
        if cases.len() < folds {
            let judged = counted(cases.len(), "judged query", "judged queries");
            let remedy = "Check that the qrels are for these queries, or give fewer `--folds`.";
            return Err(Error::input(format!("the runs have {judged}, too few for {folds} folds"), remedy));
        }
        Rng::new(derive_seed(seed, "folds")).shuffle(&mut cases);

        let candidates = candidates(self.runs);
        let depth = self.depth.min(measure.deepest_rank().unwrap_or(usize::MAX));
        let totals: Vec<_> =
            candidates.par_iter().map(|weights| fold_totals(&cases, weights, depth, folds)).collect();
        let best_outside = |left_out: Option<usize>| {
            let total = |totals: &Vec<f64>| -> f64 {
                (0..folds).filter(|&fold| Some(fold) != left_out).map(|fold| totals[fold]).sum()
            };
            let highest = totals.iter().map(total).fold(f64::MIN, f64::max);
            candidates[totals.iter().position(|totals| total(totals) >= highest - TIE).unwrap_or(0)].clone()
        };
        let mut fold_of = vec![None; self.pools.len()];
        cases.iter().enumerate().for_each(|(place, case)| fold_of[case.number] = Some(place % folds));
        let fold = |fold: usize| Fold {
            queries: (cases.len() - fold).div_ceil(folds),
            weights: best_outside(Some(fold)),
        };
        Ok(Tuning {
            overall: best_outside(None),
            folds: (0..folds).map(fold).collect(),
            candidates: candidates.len(),
            fold_of,
        })
    }

    fn case(&self, qrels: &Qrels, query: usize, measure: &Measure) -> Option<Case<'_>> {
        let id = qrels.queries().name(query as u32);
        let number = self.queries.find(id)? as usize;
        let pool = &self.pools[number];
        let grade = |document: &&str| qrels.judgement(id, document).map(|judged| judged.exact_grade());
        let scorer = measure.scorer(qrels.judgements(query).iter().map(Judgement::exact_grade));
        Some(Case { number, pool, scorer, grades: pool.documents.iter().map(grade).collect() })
    }
}

/// The sum of the scores in each fold.
fn fold_totals(cases: &[Case], weights: &[f64], depth: usize, folds: usize) -> Vec<f64> {
    checkpoint();
    let (mut totals, mut ranked, mut hits) = (vec![0.0; folds], Vec::new(), Vec::new());
    for (place, case) in cases.iter().enumerate() {
        case.pool.rank(weights, depth, &mut ranked);
        let grades = ranked.iter().map(|&(document, _)| case.grades[document]);
        hits.clear();
        hits.extend(grades.zip(1..).filter_map(|(grade, rank)| Some(RankedHit { rank, grade: grade? })));
        totals[place % folds] += case.scorer.score(&hits, ranked.len());
    }
    totals
}

/// The weights to try, from equal ones to the least even, so that a tie goes to the simpler choice.
fn candidates(runs: usize) -> Vec<Vec<f64>> {
    let count =
        |steps: usize| (1..=steps).map(|step| (runs - 1 + step) as f64 / step as f64).product::<f64>();
    let steps = (1..=FINEST_STEPS).rev().find(|&steps| count(steps).round() <= MOST_CANDIDATES).unwrap_or(1);
    let mut shares = shares(steps, runs);
    shares.retain(|share| share.iter().any(|&part| part != share[0]));
    shares.sort_by_key(|share| share.iter().map(|part| part * part).sum::<usize>());
    let weights = shares.iter().map(|share| share.iter().map(|&part| part as f64 / steps as f64).collect());
    [vec![1.0 / runs as f64; runs]].into_iter().chain(weights).collect()
}

/// Every way to share `steps` among `runs`.
fn shares(steps: usize, runs: usize) -> Vec<Vec<usize>> {
    if runs == 1 {
        return vec![vec![steps]];
    }
    let ending_with = |last: usize| {
        shares(steps - last, runs - 1).into_iter().map(move |mut share| {
            share.push(last);
            share
        })
    };
    (0..=steps).flat_map(ending_with).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fusion::Rule;
    use crate::{Evaluation, JudgedRun, Run};

    const QUERIES: usize = 17;

    /// Scores in whole steps, so that many tie.
    fn run(rng: &mut Rng) -> Run {
        let hits = |rng: &mut Rng| -> Vec<_> {
            rng.sample(20, 12)
                .into_iter()
                .map(|document| (document.to_string(), rng.below(6) as f64))
                .collect()
        };
        Run::from_scores((0..QUERIES).map(|query| (query.to_string(), hits(rng)))).unwrap()
    }

    fn grades(rng: &mut Rng) -> Vec<(String, String, i32)> {
        let pairs = (0..QUERIES).flat_map(|query| (0..9).map(move |document| (query, document)));
        pairs
            .map(|(query, document)| (query.to_string(), document.to_string(), rng.below(3) as i32))
            .collect()
    }

    #[test]
    fn the_overall_weights_are_those_that_evaluation_scores_highest() {
        for (seed, name) in (0..).zip(["nDCG@3", "AP", "P(judged_only=True)@2", "Bpref", "SetP"]) {
            let (mut rng, measure) = (Rng::new(seed), name.parse::<Measure>().unwrap());
            let (runs, qrels) =
                ([run(&mut rng), run(&mut rng)], Qrels::from_grades(grades(&mut rng)).unwrap());
            let fusion = Fusion::new(&runs, Rule::MinMax, 10).unwrap();
            let mean = |weights: &[f64]| {
                let judged = JudgedRun::new(&fusion.run(|_| weights).unwrap(), &qrels);
                measure.aggregate(
                    &Evaluation::new(&qrels, &judged, &Vec::from_iter(0..QUERIES)).scores(&measure),
                )
            };
            let highest = candidates(2).iter().map(|weights| mean(weights)).fold(0.0, f64::max);
            let chosen = mean(&fusion.tune(&qrels, &measure, 5, seed).unwrap().overall);
            falsum_testkit::assert_close(chosen, highest, 1e-12);
        }
    }

    #[test]
    fn a_query_s_own_judgements_never_move_its_weights() {
        let mut rng = Rng::new(7);
        let (runs, grades) = ([run(&mut rng), run(&mut rng), run(&mut rng)], grades(&mut rng));
        let fusion = Fusion::new(&runs, Rule::Standardised, usize::MAX).unwrap();
        let tuned = |turned: Option<usize>| {
            let rows = grades.iter().map(|(query, document, grade)| {
                (query, document, if query.parse().ok() == turned { 2 - grade } else { *grade })
            });
            fusion.tune(&Qrels::from_grades(rows).unwrap(), &Measure::default(), 4, 1).unwrap()
        };
        let (before, mut others_moved) = (tuned(None), false);
        for query in 0..QUERIES {
            let after = tuned(Some(query));
            assert_eq!(after.out_of_fold(query), before.out_of_fold(query));
            others_moved |= after != before;
        }
        assert!(others_moved);
        assert_eq!(before.folds.iter().map(|fold| fold.queries).collect::<Vec<_>>(), [5, 4, 4, 4]);
    }

    #[test]
    fn more_runs_take_coarser_steps() {
        assert_eq!([2, 3, 6, 7, 100].map(|runs| candidates(runs).len()), [11, 67, 3004, 3004, 101]);
    }
}
