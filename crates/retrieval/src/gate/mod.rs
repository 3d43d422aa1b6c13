//! The four-null gate: does a retrieval score come from reading the query?
//!
//! A query's *gold* is its relevant documents with their grades, and `M[q][g]` is the measure of query
//! q's ranking against gold g. The real mean takes each query's own gold. Each [`Null`] breaks the
//! link between query and gold in another way, and the shuffle test asks whether luck in the choice
//! of queries could explain the score.
//!
//! ```
//! use falsum_evidence::Verdict;
//! use falsum_retrieval::gate::controls::{Synthetic, System};
//! use falsum_retrieval::gate::{Gate, GateMeasure, Pool};
//!
//! let bench = Synthetic::new(50, 12, 2026).bench(System::Constant);
//! let measure = GateMeasure::BuiltIn("nDCG@5".parse()?);
//! let ruling = Gate::new(2026, 0.05).judge(&bench, &measure, &Pool::Size(12))?;
//! assert_eq!((ruling.verdict, ruling.deltas.marginal), (Verdict::Fail, 0.0));
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod bench;
mod candidates;
pub mod controls;
mod copies;
mod golds;
mod matrix;
mod nulls;
mod own_measure;
mod pool;
mod random_retrieval;
mod reordering;
mod reranker;
mod ruling;
mod sampling;
#[cfg(test)]
mod tests;

use std::fmt;

use falsum_evidence::{Error, Result};

pub use bench::Bench;
pub use candidates::Candidates;
pub use nulls::{ByNull, Null};
pub use own_measure::OwnMeasure;
pub use pool::Pool;
pub use reranker::Reranking;
pub use ruling::{Reason, Rule, Ruling};

use self::golds::Golds;
use self::matrix::Matrix;
use self::own_measure::OwnCells;
use self::random_retrieval::RandomRetrieval;
use self::ruling::{Figures, share_as_high};
use self::sampling::{Cells, Sampler, Spread};
use crate::{Aggregation, Measure, Qrels};

/// The trials of the published protocol. A caller's own measure gets these unless told otherwise.
const PUBLISHED_TRIALS: usize = 50;
/// The trials for C when a built-in measure has no closed form. They cost little.
const TRIALS_FOR_C: usize = 1000;
/// Past this many queries, the default falls from 9,999 shuffles to 999.
const MANY_QUERIES: usize = 2000;
/// The limit on trials, on shuffles and on the length of C's rankings.
const MOST_DRAWS: usize = 10_000_000;

/// What the gate scores rankings with.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum GateMeasure {
    /// One of Falsum's measures. Its nulls are exact.
    BuiltIn(Measure),
    /// A function of the caller's. Its nulls are sampled.
    Own(OwnMeasure),
}

impl GateMeasure {
    /// Refuses a measure that isn't a mean over queries, or that reads more than the relevant documents.
    pub fn check(&self) -> Result<()> {
        let fault = match self {
            Self::BuiltIn(measure) if measure.aggregation() != Aggregation::Mean => {
                "isn't a mean over queries"
            }
            Self::BuiltIn(measure) if measure.reads_subtopics() => {
                "reads subtopics, which the nulls don't swap"
            }
            Self::BuiltIn(measure) if measure.reads_nonrelevant_judgements() => {
                "depends on which documents were judged, and the nulls swap only the relevant ones"
            }
            _ => return Ok(()),
        };
        let remedy = "Gate on a measure such as nDCG@10, AP, RR@10 or R@100.";
        Err(Error::usage(format!("the gate can't use {self}: it {fault}"), remedy))
    }

    fn cutoff(&self) -> Option<usize> {
        match self {
            Self::BuiltIn(measure) => measure.cutoff(),
            Self::Own(measure) => measure.cutoff,
        }
    }
}

impl From<Measure> for GateMeasure {
    fn from(measure: Measure) -> Self {
        Self::BuiltIn(measure)
    }
}

impl From<OwnMeasure> for GateMeasure {
    fn from(measure: OwnMeasure) -> Self {
        Self::Own(measure)
    }
}

impl fmt::Display for GateMeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BuiltIn(measure) => measure.fmt(f),
            Self::Own(measure) => f.pad(&measure.name),
        }
    }
}

/// The gate's parameters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gate {
    /// τ, the margin by which the real mean must beat every null.
    pub tau: f64,
    /// The level of the shuffle test.
    pub alpha: f64,
    /// The seed of the shuffles and the trials.
    pub seed: u64,
    /// Samples each null this many times, in place of its exact expectation.
    pub trials: Option<usize>,
    /// How many shuffles. The default is 9,999, or 999 above 2,000 queries.
    pub shuffles: Option<usize>,
    /// How the figures become a verdict.
    pub rule: Rule,
}

impl Gate {
    /// The published margin.
    pub const DEFAULT_TAU: f64 = 0.05;

    /// The exact gate with the published margin and the shuffle test.
    pub fn new(seed: u64, alpha: f64) -> Self {
        Self { tau: Self::DEFAULT_TAU, alpha, seed, trials: None, shuffles: None, rule: Rule::default() }
    }

    /// Refuses parameters that mean nothing, or that would never finish.
    pub fn check(&self) -> Result<()> {
        if !(self.tau > 0.0 && self.tau.is_finite()) {
            let remedy = "Give --tau a value above 0, in the measure's own units: the default is 0.05.";
            return Err(Error::usage(format!("the margin τ is {}", self.tau), remedy));
        }
        for (flag, count) in [("trials", self.trials), ("shuffles", self.shuffles)] {
            if let Some(count) = count.filter(|count| !(1..=MOST_DRAWS).contains(count)) {
                let remedy = format!("Give --{flag} a number from 1 to {MOST_DRAWS}, or leave it out.");
                return Err(Error::usage(format!("there can't be {count} {flag}"), remedy));
            }
        }
        Ok(())
    }

    /// Puts a bench through the gate.
    pub fn judge(&self, bench: &Bench, measure: &GateMeasure, pool: &Pool) -> Result<Ruling> {
        self.check()?;
        measure.check()?;
        if bench.is_empty() {
            return Err(Error::input("the bench has no queries", "Give it one row for each query."));
        }
        let random = RandomRetrieval::new(bench, pool, measure.cutoff())?;
        match measure {
            GateMeasure::BuiltIn(measure) => {
                measure.check(&Qrels::from_grades([("", "", bench.highest_grade())])?)?;
                Ok(self.judge_built_in(bench, measure, random))
            }
            GateMeasure::Own(measure) => self.judge_own(bench, measure, pool, random),
        }
    }

    fn judge_built_in(&self, bench: &Bench, measure: &Measure, random: RandomRetrieval) -> Ruling {
        let golds = Golds::new(bench, |grade| measure.is_relevant(grade));
        let matrix = Matrix::new(&bench.rankings, &golds, measure);
        let sampler = Sampler {
            golds: &golds,
            random,
            seed: self.seed,
            copies: copies::count(&bench.rankings, &golds),
        };
        let closed_form = random.expectation(measure, &golds);
        let trials = self.trials.or(closed_form.is_none().then_some(TRIALS_FOR_C));
        let nulls = ByNull::from_fn(|null| match (self.trials, null, closed_form) {
            (Some(trials), ..) => sampler.null(&matrix, null, trials),
            (None, Null::Random, Some(expectation)) => Spread::exactly(expectation),
            (None, Null::Random, None) => sampler.null(&matrix, null, TRIALS_FOR_C),
            (None, ..) => Spread::exactly(matrix.expectation(null)),
        });
        self.rule_on(self.figures(&sampler, &matrix, nulls, trials), || {
            let perfect = Matrix::new(&golds.perfect_rankings(), &golds, measure);
            (
                sampler.real_mean(&perfect),
                [Null::Uniform, Null::Marginal].map(|null| perfect.expectation(null)),
            )
        })
    }

    fn judge_own(
        &self,
        bench: &Bench,
        measure: &OwnMeasure,
        pool: &Pool,
        random: RandomRetrieval,
    ) -> Result<Ruling> {
        if bench.judgements.iter().flatten().any(|judged| judged.exact_grade().fract() != 0.0) {
            let cause = "a measure of your own is given whole grades, and these have fractions";
            return Err(Error::usage(cause, "Scale the grades to whole numbers, or use a built-in measure."));
        }
        let golds = Golds::new(bench, |grade| grade > 0.0);
        let (pool, perfect_rankings) = (pool.names(bench), golds.perfect_rankings());
        let cells = OwnCells::new(measure, bench, &bench.rankings, &golds, &pool);
        let perfect = OwnCells::new(measure, bench, &perfect_rankings, &golds, &pool);
        let sampler = Sampler {
            golds: &golds,
            random,
            seed: self.seed,
            copies: copies::count(&bench.rankings, &golds),
        };
        let trials = self.trials.unwrap_or(PUBLISHED_TRIALS);
        let nulls = ByNull::from_fn(|null| sampler.null(&cells, null, trials));
        let ruling = self.rule_on(self.figures(&sampler, &cells, nulls, Some(trials)), || {
            let nulls = [Null::Uniform, Null::Marginal].map(|null| sampler.null(&perfect, null, trials).mean);
            (sampler.real_mean(&perfect), nulls)
        });
        cells.check().and(perfect.check()).map(|()| ruling)
    }

    fn figures(
        &self,
        sampler: &Sampler,
        cells: &impl Cells,
        nulls: ByNull<Spread>,
        trials: Option<usize>,
    ) -> Figures {
        let queries = sampler.golds.of_query.len();
        let shuffles = self.shuffles.unwrap_or(if queries > MANY_QUERIES { 999 } else { 9999 });
        let real_mean = sampler.real_mean(cells);
        let mut shuffled = sampler.shuffled_means(cells, shuffles);
        if sampler.copies.is_some() {
            // Renaming the golds keeps copies together. The system must pass both tests, so the harder stands.
            let renamed = sampler.null_means(cells, Null::Permuted, shuffles);
            if share_as_high(&renamed, real_mean) > share_as_high(&shuffled, real_mean) {
                shuffled = renamed;
            }
        }
        Figures {
            queries,
            copies: sampler.copies,
            distinct_golds: sampler.golds.labels.count(),
            random: sampler.random,
            real_mean,
            nulls,
            trials,
            shuffled,
        }
    }
}
