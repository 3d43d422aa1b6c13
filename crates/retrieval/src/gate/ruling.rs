//! From the gate's figures to its verdict.

use falsum_evidence::Verdict;
use falsum_stats::power::USUAL_POWER;
use falsum_stats::{mean, normal_quantile, sampled_p_value, standard_deviation};
use serde::Serialize;

use super::random_retrieval::RandomRetrieval;
use super::sampling::Spread;
use super::{ByNull, Gate, Null, Reranking};

/// Means this close are equal, whatever order their terms were added in.
const TOLERANCE: f64 = 1e-12;

/// How the gate's figures become a verdict.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// The four margins and the shuffle test, with INCONCLUSIVE when the bench can't tell.
    #[default]
    Full,
    /// The four margins alone. On a small bench it passes too many systems that never read the query.
    Published,
}

/// Why the gate gave its verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// PASS: every null is beaten by τ, and shuffling the golds rarely does as well.
    BeatsEveryNull,
    /// PASS under the published rule, though shuffling the golds often does as well.
    MarginsAlone,
    /// INCONCLUSIVE: every null is beaten by τ, but shuffling the golds often does as well.
    CouldBeLuck,
    /// INCONCLUSIVE: even a perfect run couldn't beat every null by τ.
    MarginOutOfReach,
    /// FAIL: the system does read the query, but gains less than τ by it.
    ReadsTooLittle,
    /// FAIL: a null comes within τ, and shuffling the golds often does as well.
    NoSignOfReading,
    /// FAIL: the candidates in a random order come within τ of the reranker.
    NoBetterThanShuffled,
    /// FAIL: the candidates in their own order score at least as well as the reranker.
    NoBetterThanCandidates,
    /// INCONCLUSIVE: even the candidates' best order couldn't beat a random one by τ.
    NoRoomToRerank,
    /// INCONCLUSIVE: the reranker beats both orders of its candidates, but that could be luck.
    RerankingCouldBeLuck,
}

/// The gate's verdict, and the figures behind it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ruling {
    /// The verdict.
    pub verdict: Verdict,
    /// Why.
    pub reason: Reason,
    /// How many queries were scored.
    pub queries: usize,
    /// The mean when each query has its own gold.
    pub real_mean: f64,
    /// Each null's mean.
    pub null_means: ByNull<f64>,
    /// The real mean less each null's.
    pub deltas: ByNull<f64>,
    /// The nulls that come within τ of the real mean.
    pub failed_nulls: Vec<Null>,
    /// The share of shuffles that score at least the real mean, counting the real order as one.
    pub p_value: f64,
    /// How many shuffles there were.
    pub shuffles: usize,
    /// How many queries look like copies of others, where enough do that the test also shuffled them as one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copies: Option<usize>,
    /// The nulls whose means are sampled, and so not exact.
    pub sampled_nulls: Vec<Null>,
    /// The trials of each sampled null.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trials: Option<usize>,
    /// The standard deviation of a sampled null's trials, if there are two or more.
    #[serde(skip_serializing_if = "is_all_none")]
    pub null_spreads: ByNull<Option<f64>>,
    /// A perfect run's smallest Δ. It is worked out only when a null has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub perfect_delta: Option<f64>,
    /// When the score could be luck: roughly how many queries would give the shuffle test 80% power,
    /// if the margin seen here is the true one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queries_needed: Option<usize>,
    /// How many different golds there are.
    pub distinct_golds: usize,
    /// How many documents null C draws from.
    pub pool_size: usize,
    /// How many documents null C retrieves for a query.
    pub random_depth: usize,
    /// For a reranker: its score beside its candidates'.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidates: Option<Reranking>,
}

fn is_all_none(values: &ByNull<Option<f64>>) -> bool {
    Null::ALL.iter().all(|&null| values[null].is_none())
}

pub(super) struct Figures {
    pub queries: usize,
    pub copies: Option<usize>,
    pub distinct_golds: usize,
    pub random: RandomRetrieval,
    pub real_mean: f64,
    pub nulls: ByNull<Spread>,
    pub trials: Option<usize>,
    /// The mean after each shuffle.
    pub shuffled: Vec<f64>,
}

impl Gate {
    /// `perfect_run` gives a perfect run's real mean, and its means under the nulls that swap golds.
    pub(super) fn rule_on(&self, figures: Figures, perfect_run: impl FnOnce() -> (f64, [f64; 2])) -> Ruling {
        let Figures { real_mean, nulls, ref shuffled, .. } = figures;
        let deltas = ByNull::from_fn(|null| delta(real_mean, nulls[null].mean));
        let failed_nulls: Vec<_> = Null::ALL.into_iter().filter(|&null| !self.clears(deltas[null])).collect();
        let p_value = share_as_high(shuffled, real_mean);
        let perfect_delta = (!failed_nulls.is_empty()).then(|| {
            let (perfect_mean, swapped) = perfect_run();
            delta(perfect_mean, swapped.into_iter().fold(nulls.random.mean, f64::max))
        });
        let (verdict, reason) = self.verdict(perfect_delta, p_value);
        Ruling {
            verdict,
            reason,
            queries: figures.queries,
            real_mean,
            null_means: ByNull::from_fn(|null| nulls[null].mean),
            deltas,
            failed_nulls,
            p_value,
            shuffles: shuffled.len(),
            copies: figures.copies,
            sampled_nulls: Null::ALL.into_iter().filter(|&null| nulls[null].is_sampled).collect(),
            trials: figures.trials,
            null_spreads: ByNull::from_fn(|null| nulls[null].deviation),
            perfect_delta,
            queries_needed: (reason == Reason::CouldBeLuck).then(|| self.queries_needed(&figures)).flatten(),
            distinct_golds: figures.distinct_golds,
            pool_size: figures.random.pool,
            random_depth: figures.random.depth,
            candidates: None,
        }
    }

    /// Whether a Δ is at least τ.
    pub fn clears(&self, delta: f64) -> bool {
        delta >= self.tau - TOLERANCE
    }

    /// There is a `perfect_delta` exactly when a null has failed.
    fn verdict(&self, perfect_delta: Option<f64>, p_value: f64) -> (Verdict, Reason) {
        match (perfect_delta, p_value <= self.alpha, self.rule) {
            (None, true, _) => (Verdict::Pass, Reason::BeatsEveryNull),
            (None, false, Rule::Published) => (Verdict::Pass, Reason::MarginsAlone),
            (None, false, Rule::Full) => (Verdict::Inconclusive, Reason::CouldBeLuck),
            (Some(best), _, Rule::Full) if !self.clears(best) => {
                (Verdict::Inconclusive, Reason::MarginOutOfReach)
            }
            (Some(_), true, _) => (Verdict::Fail, Reason::ReadsTooLittle),
            (Some(_), false, _) => (Verdict::Fail, Reason::NoSignOfReading),
        }
    }

    /// The shuffled means are close to normal, and their spread shrinks with the root of the queries.
    fn queries_needed(&self, figures: &Figures) -> Option<usize> {
        if sampled_p_value(0, figures.shuffled.len()) > self.alpha {
            return None;
        }
        let lead = (figures.real_mean - mean(&figures.shuffled)?) / standard_deviation(&figures.shuffled)?;
        let wanted = normal_quantile(USUAL_POWER) - normal_quantile(self.alpha);
        let needed = (figures.queries as f64 * (wanted / lead).powi(2)).ceil() as usize;
        (lead > 0.0).then_some(needed.max(figures.queries + 1))
    }
}

/// The p-value of the real mean among the shuffled ones.
pub(super) fn share_as_high(shuffled: &[f64], real_mean: f64) -> f64 {
    let lowest = real_mean - TOLERANCE * real_mean.abs().max(1.0);
    sampled_p_value(shuffled.iter().filter(|&&mean| mean >= lowest).count(), shuffled.len())
}

/// A constant system's real mean and its mean under D are one sum in two orders, so their Δ is 0 exactly.
pub(super) fn delta(real_mean: f64, null_mean: f64) -> f64 {
    let delta = real_mean - null_mean;
    if delta.abs() <= TOLERANCE * real_mean.abs() { 0.0 } else { delta }
}
