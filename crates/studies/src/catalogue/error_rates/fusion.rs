//! How much tuned weights flatter a fused run, on the queries that chose them and out of fold.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use falsum_retrieval::fusion::{Fusion, Rule};
use falsum_retrieval::{Evaluation, JudgedRun, Measure, Qrels, Run};
use falsum_stats::{Clusters, MeanEstimate, Rng, derive_seed};
use rayon::prelude::*;

use crate::catalogue::prelude::*;

pub(super) const TUNING: PartPlan = PartPlan {
    name: "fuse",
    title: "`fuse --tune`: does the tuned figure flatter?",
    rows: "runs, and judged queries",
    method: "1,000 samples a row from 1,500 simulated queries, each with 16 candidates of which 2 are relevant. Three \
             runs are fused by min-max scores, and tuned for nDCG@10 in 5 folds. An excess is a figure's gain over \
             equal weights in the sample, less the gain of the same weights on all 1,500, and should be 0. \
             \"Called better\" is a one-sided paired t test at 5% against equal weights. Where the runs are alike, \
             equal weights are the best, so it is an error. Where one run is noise, it is the power.",
    work: Work::Pure,
    measure: |_, sheet| {
        for (name, skills) in [("alike", [1.0; 3]), ("one is noise", [1.5, 1.0, 0.0])] {
            let world = World::new(skills)?;
            for queries in [25, 100] {
                world.measure(&format!("{name}, {queries}"), queries, sheet)?;
            }
        }
        Ok(())
    },
};

const DRAWS: usize = 1000;
const POPULATION: usize = 1500;
const CANDIDATES: usize = 16;
const RELEVANT: [&str; 2] = ["7", "8"];
const FOLDS: usize = 5;
const EQUAL: [f64; 3] = [1.0 / 3.0; 3];

/// Three runs on every query that could be sampled.
struct World(Vec<Run>);

/// A sample's queries, each with its weights when they are tuned on the same queries, and out of fold.
type Sample = Vec<(usize, [[u64; 3]; 2])>;

impl World {
    /// A run scores a document as its skill, if the document is relevant, plus normal noise. Where the skills
    /// are equal, each query comes with the runs in all three rotations, so that no run is better by chance.
    fn new(skills: [f64; 3]) -> Result<Self> {
        let (are_alike, seed) = (skills == [skills[0]; 3], derive_seed(Settings::default().seed, "fuse"));
        let hits = |run: usize, query: usize| {
            let stream = if are_alike { query / 3 * 3 + (query + run) % 3 } else { query * 3 + run };
            let mut rng = Rng::stream(seed, stream as u64);
            (0..CANDIDATES).map(|document| document.to_string()).map(move |document| {
                let score =
                    rng.normal() + if RELEVANT.contains(&document.as_str()) { skills[run] } else { 0.0 };
                (document, score)
            })
        };
        let run = |run| Run::from_scores((0..POPULATION).map(|query| (id(query), hits(run, query))));
        (0..3).map(run).collect::<Result<_>>().map(Self)
    }

    fn measure(&self, row: &str, queries: usize, sheet: &mut Sheet) -> Result<()> {
        let fusion = Fusion::new(&self.0, Rule::MinMax, usize::MAX)?;
        let samples: Vec<_> =
            (0..DRAWS).into_par_iter().map(|draw| sample(&fusion, queries, draw)).collect::<Result<_>>()?;
        let all = qrels(0..POPULATION)?;
        let equal = scores(&fusion, &all, &EQUAL)?;
        // For each set of weights, every query's gain over equal weights, and their mean.
        let mut gains: HashMap<[u64; 3], (Vec<f64>, f64)> = HashMap::new();
        for weights in samples.iter().flatten().flat_map(|(_, both)| both) {
            if let Entry::Vacant(unseen) = gains.entry(*weights) {
                let scores = scores(&fusion, &all, &weights.map(f64::from_bits))?;
                let each: Vec<_> = scores.iter().zip(&equal).map(|(tuned, equal)| tuned - equal).collect();
                let overall = mean(&each);
                unseen.insert((each, overall));
            }
        }
        for (side, name) in ["flattering", "honest"].into_iter().enumerate() {
            let (mut excesses, mut called_better) = (Vec::new(), 0);
            for sample in &samples {
                let pairs =
                    sample.iter().map(|(query, both)| (gains[&both[side]].0[*query], gains[&both[side]].1));
                let (seen, truths): (Vec<_>, Vec<_>) = pairs.unzip();
                excesses.push(mean(&seen) - mean(&truths));
                let estimate = MeanEstimate::new(&seen, &Clusters::singletons(queries));
                called_better += usize::from(
                    estimate.is_some_and(|gain| gain.one_sided_bounds(Settings::default().alpha)[0] > 0.0),
                );
            }
            sheet.put(row, format!("{name} excess"), Figure::mean(&excesses));
            sheet.put(row, format!("{name} called better"), Figure::share(called_better, DRAWS));
        }
        Ok(())
    }
}

fn sample(fusion: &Fusion, queries: usize, draw: usize) -> Result<Sample> {
    let mut rng = Rng::stream(derive_seed(Settings::default().seed, "fuse-samples"), draw as u64);
    let chosen = rng.sample(POPULATION, queries);
    let tuning = fusion.tune(&qrels(chosen.iter().copied())?, &Measure::default(), FOLDS, rng.bits())?;
    let bits = |weights: &[f64]| [0, 1, 2].map(|run| weights[run].to_bits());
    Ok(chosen
        .into_iter()
        .map(|query| (query, [bits(&tuning.overall), bits(tuning.out_of_fold(query))]))
        .collect())
}

fn scores(fusion: &Fusion, all: &Qrels, weights: &[f64]) -> Result<Vec<f64>> {
    let judged = JudgedRun::new(&fusion.run(|_| weights)?, all);
    Ok(Evaluation::new(all, &judged, &Vec::from_iter(0..POPULATION)).scores(&Measure::default()))
}

fn qrels(queries: impl Iterator<Item = usize>) -> Result<Qrels> {
    Qrels::from_grades(queries.flat_map(|query| RELEVANT.map(|document| (id(query), document, 1))))
}

/// Ids that sort as their numbers do, so that a query has one number in the runs and the qrels.
fn id(query: usize) -> String {
    format!("{query:04}")
}

fn mean(values: &[f64]) -> f64 {
    falsum_stats::mean(values).unwrap_or_default()
}
