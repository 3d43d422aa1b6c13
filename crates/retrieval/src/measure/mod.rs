//! What is measured (here), what it is called (`names`, `parse`) and how it is computed (`scorer`,
//! `diversity`).

mod diversity;
mod names;
mod parse;
mod scorer;
#[cfg(test)]
mod tests;

use falsum_evidence::{Error, Result};

pub(crate) use diversity::DiversityScorer;
pub use scorer::{RankedHit, Scorer};

use crate::{Grade, Qrels};

/// GMAP counts a lower AP as this, as trec_eval does, so that one zero doesn't zero the mean.
pub(crate) const GEOMETRIC_FLOOR: f64 = 1e-5;
/// Up to this grade, a sum of exponential gains is far from overflowing.
const HIGHEST_EXPONENT: Grade = 500;

/// What a grade is worth to nDCG.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gain {
    /// The grade itself, as in trec_eval.
    Linear,
    /// 2^grade − 1, as in Burges et al. 2005.
    Exponential,
}

/// A family of measures, with the parameters that only it has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// Normalised discounted cumulative gain.
    Ndcg(Gain),
    /// nDCG that gains less each time that a subtopic is repeated (Clarke et al. 2008).
    AlphaNdcg {
        /// The share of a subtopic's gain that each repeat loses.
        alpha: f64,
    },
    /// Average precision.
    AveragePrecision,
    /// Average precision, with a geometric mean over queries.
    GeometricAveragePrecision,
    /// Average precision inferred from a sampled pool (Yilmaz and Aslam 2006).
    InferredAveragePrecision,
    /// One over the rank of the first relevant document.
    ReciprocalRank,
    /// The share of the top k places that hold a relevant document.
    Precision,
    /// The share of the relevant documents that are in the top k.
    Recall,
    /// Whether the top k hold a relevant document.
    Success,
    /// Precision at the number of relevant documents.
    RPrecision,
    /// Binary preference (Buckley and Voorhees 2004).
    Bpref,
    /// The best precision at or beyond a level of recall.
    InterpolatedPrecision {
        /// That level, in [0, 1].
        recall: f64,
    },
    /// The share of the documents retrieved in the top k that the qrels list.
    Judged,
    /// The share of the top k places that hold an unlisted document or a negative grade.
    Unjudged,
    /// Rank-biased precision (Moffat and Zobel 2008).
    Rbp {
        /// The chance that the reader goes on to the next document.
        persistence: f64,
    },
    /// How much RBP could rise if every unjudged document were relevant.
    RbpResidual {
        /// The chance that the reader goes on to the next document.
        persistence: f64,
    },
    /// Expected reciprocal rank (Chapelle et al. 2009).
    ExpectedReciprocalRank {
        /// The top of the grading scale.
        max_grade: Grade,
    },
    /// The share of all the retrieved documents that are relevant.
    SetPrecision,
    /// The share of the relevant documents that were retrieved.
    SetRecall,
    /// The weighted harmonic mean of set precision and set recall.
    SetF {
        /// The weight of recall. It is not squared, following trec_eval.
        beta: f64,
    },
    /// The number of queries.
    QueryCount,
    /// The number of retrieved documents.
    RetrievedCount,
    /// The number of relevant documents.
    RelevantCount,
    /// The number of relevant documents that were retrieved.
    RelevantRetrievedCount,
}

/// How the queries' scores become one figure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aggregation {
    /// Their arithmetic mean.
    Mean,
    /// Their geometric mean.
    GeometricMean,
    /// Their sum.
    Sum,
}

/// A retrieval measure. It is parsed from its ir_measures or trec_eval name, in any letter case, and
/// displays as its ir_measures name.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measure {
    kind: Kind,
    cutoff: Option<usize>,
    /// `None` for a measure that uses grades as they are, or doesn't use them.
    level: Option<Grade>,
    /// Whether unjudged documents and negative grades are first taken out of the ranking.
    judged_only: bool,
}

impl Default for Measure {
    /// nDCG@10.
    fn default() -> Self {
        Self { kind: Kind::Ndcg(Gain::Linear), cutoff: Some(10), level: None, judged_only: false }
    }
}

impl Measure {
    /// Its family. For Falsum's own crates; no part of the public promise.
    #[doc(hidden)]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How far down a ranking it looks, unless it reads all of it.
    pub fn cutoff(&self) -> Option<usize> {
        self.cutoff
    }

    /// The lowest grade that counts as relevant. It is 1 for a graded measure.
    pub fn relevance_level(&self) -> Grade {
        self.level.unwrap_or(1)
    }

    /// Whether a document of this grade counts: from its level up, or for a graded measure above 0.
    pub fn is_relevant(&self, grade: f64) -> bool {
        self.level.map_or(grade > 0.0, |level| grade >= f64::from(level))
    }

    /// The same measure at another relevance level, if it is binary and at level 1: trec_eval's `-l`.
    #[must_use]
    pub fn raised_to(self, level: Grade) -> Self {
        Self { level: self.level.map(|own| if own == 1 { level.max(1) } else { own }), ..self }
    }

    /// The same measure on the judged documents alone: trec_eval's `-J` (Sakai's condensed lists).
    pub(crate) fn on_judged_only(self) -> Self {
        Self { judged_only: true, ..self }
    }

    /// Whether unjudged documents are taken out of the ranking first.
    pub fn is_judged_only(&self) -> bool {
        self.judged_only
    }

    /// Whether a higher score means more doubt about a run, and not a better run.
    pub fn rises_with_doubt(&self) -> bool {
        matches!(self.kind, Kind::Unjudged | Kind::RbpResidual { .. })
    }

    /// The lowest rank of a ranking that can change its score, unless any can.
    pub(crate) fn deepest_rank(&self) -> Option<usize> {
        self.cutoff.filter(|_| !self.judged_only)
    }

    /// Whether it needs judgements for each subtopic of a query.
    pub fn reads_subtopics(&self) -> bool {
        matches!(self.kind, Kind::AlphaNdcg { .. })
    }

    /// How the queries' scores become one figure.
    pub fn aggregation(&self) -> Aggregation {
        match self.kind {
            Kind::GeometricAveragePrecision => Aggregation::GeometricMean,
            Kind::QueryCount | Kind::RetrievedCount | Kind::RelevantCount | Kind::RelevantRetrievedCount => {
                Aggregation::Sum
            }
            _ => Aggregation::Mean,
        }
    }

    /// The figure for a whole run, from the scores of one query or more.
    pub fn aggregate(&self, scores: &[f64]) -> f64 {
        let count = scores.len() as f64;
        match self.aggregation() {
            Aggregation::Mean => scores.iter().sum::<f64>() / count,
            Aggregation::GeometricMean => (scores.iter().map(|score| score.ln()).sum::<f64>() / count).exp(),
            Aggregation::Sum => scores.iter().sum(),
        }
    }

    /// Whether a score depends on which of the documents that aren't relevant were judged.
    pub fn reads_nonrelevant_judgements(&self) -> bool {
        use Kind::*;
        self.judged_only
            || matches!(self.kind, Bpref | InferredAveragePrecision | Judged | Unjudged | RbpResidual { .. })
    }

    /// Refuses qrels whose grades lie beyond this measure's scale, or that lack the subtopics that it needs.
    pub fn check(&self, qrels: &Qrels) -> Result<()> {
        let limit = match self.kind {
            Kind::ExpectedReciprocalRank { max_grade } => max_grade,
            Kind::Ndcg(Gain::Exponential) => HIGHEST_EXPONENT,
            Kind::AlphaNdcg { .. } if !qrels.has_subtopics() => {
                return Err(Error::usage(
                    format!(
                        "{self} rewards covering a query's subtopics, and no query in the qrels has several"
                    ),
                    "Give lines of `query subtopic document grade`, or a table with a `subtopic` column.",
                ));
            }
            _ => return Ok(()),
        };
        let highest = qrels.exact_rows().map(|(_, _, grade)| grade.ceil() as Grade).max().unwrap_or(0);
        if highest <= limit {
            return Ok(());
        }
        let remedy = match highest <= HIGHEST_EXPONENT {
            true => format!("Name the top of the scale, as in `ERR(max_grade={highest})@20`."),
            false => "Use nDCG, whose gain is linear.".into(),
        };
        Err(Error::usage(format!("{self} takes grades up to {limit}, and the qrels reach {highest}"), remedy))
    }
}
