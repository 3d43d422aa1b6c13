//! One query's score under any order of its candidates.

use falsum_stats::{Rng, sum};

use super::GateMeasure;
use super::own_measure::OwnMeasure;
use super::random_retrieval::RandomRetrieval;
use crate::{Grade, Ids, Judgement, Kind, Measure, RankedHit, Scorer};

/// A document that can change the score, at its rank from 1.
#[derive(Debug, Clone, Copy)]
struct Placed {
    rank: usize,
    document: u32,
    grade: f64,
}

enum Scoring<'a> {
    BuiltIn(&'a Measure, Scorer),
    Own(&'a OwnMeasure, &'a Ids, Vec<(&'a str, Grade)>),
}

/// A query's gold and measure.
pub(super) struct Query<'a> {
    judgements: &'a [Judgement],
    scoring: Scoring<'a>,
    cutoff: usize,
}

impl<'a> Query<'a> {
    /// `judgements` are in the order of their documents.
    pub fn new(judgements: &'a [Judgement], measure: &'a GateMeasure, documents: &'a Ids) -> Self {
        let scoring = match measure {
            GateMeasure::BuiltIn(measure) => {
                Scoring::BuiltIn(measure, measure.scorer(judgements.iter().map(Judgement::exact_grade)))
            }
            GateMeasure::Own(measure) => {
                let relevant = judgements.iter().filter(|judged| judged.exact_grade() > 0.0);
                let gold = relevant.map(|judged| (documents.name(judged.document), judged.grade)).collect();
                Scoring::Own(measure, documents, gold)
            }
        };
        Self { judgements, scoring, cutoff: measure.cutoff().unwrap_or(usize::MAX) }
    }

    /// The score of a ranking's first `length` documents.
    pub fn score(&self, ranking: &[u32], length: usize) -> f64 {
        let ranking = &ranking[..ranking.len().min(length).min(self.cutoff)];
        self.score_placed(&self.placed(ranking, 1), ranking.len())
    }

    pub fn grade(&self, document: u32) -> f64 {
        let found = self.judgements.binary_search_by_key(&document, |judged| judged.document);
        found.map_or(0.0, |at| self.judgements[at].exact_grade())
    }

    /// A built-in measure reads only the relevant documents, and a caller's own may read any.
    fn placed(&self, ranking: &[u32], first_rank: usize) -> Vec<Placed> {
        let place = |(&document, rank): (&u32, usize)| Placed { rank, document, grade: self.grade(document) };
        let counts = |placed: &Placed| match self.scoring {
            Scoring::BuiltIn(measure, _) => measure.is_relevant(placed.grade),
            Scoring::Own(..) => true,
        };
        ranking.iter().zip(first_rank..).map(place).filter(counts).collect()
    }

    fn score_placed(&self, placed: &[Placed], length: usize) -> f64 {
        match &self.scoring {
            Scoring::BuiltIn(_, scorer) => {
                let hit = |&Placed { rank, grade, .. }: &Placed| RankedHit { rank, grade };
                scorer.score(&placed.iter().map(hit).collect::<Vec<_>>(), length)
            }
            Scoring::Own(measure, documents, gold) => {
                let ranking: Vec<_> = placed.iter().map(|placed| documents.name(placed.document)).collect();
                (measure.function)(&ranking, gold)
            }
        }
    }
}

/// The rankings of one query that are a random order of a head, then a fixed tail, cut to a length.
pub(super) struct Reordering<'a> {
    query: &'a Query<'a>,
    head: Vec<Placed>,
    head_length: usize,
    tail: Vec<Placed>,
    length: usize,
}

impl<'a> Reordering<'a> {
    pub fn new(query: &'a Query<'a>, head: &[u32], tail: &[u32], length: usize) -> Self {
        let length = length.min(query.cutoff).min(head.len() + tail.len());
        let tail = query.placed(&tail[..length.saturating_sub(head.len())], head.len() + 1);
        Self { query, head: query.placed(head, 1), head_length: head.len(), tail, length }
    }

    /// Adds the score of a new random order to each total. Only the documents that count are placed, by
    /// Fisher and Yates's first steps, which are uniform from any earlier order.
    pub fn add_scores(&self, totals: &mut [f64], rng: &mut Rng) {
        let (mut ranks, mut placed): (Vec<_>, _) = ((1..=self.head_length).collect(), Vec::new());
        for total in totals {
            placed.clear();
            for (step, document) in self.head.iter().enumerate() {
                ranks.swap(step, step + rng.below(self.head_length - step));
                if ranks[step] <= self.length {
                    placed.push(Placed { rank: ranks[step], ..*document });
                }
            }
            placed.sort_unstable_by_key(|placed| placed.rank);
            placed.extend(&self.tail);
            *total += self.query.score_placed(&placed, self.length);
        }
    }

    /// The mean score over every order, if the measure has a closed form.
    ///
    /// Each rank of the head holds a given document with chance 1 / its length, which settles a measure that
    /// is a sum over hits. What the tail adds doesn't depend on the order above it.
    pub fn expectation(&self) -> Option<f64> {
        let Scoring::BuiltIn(measure, scorer) = &self.query.scoring else { return None };
        let random = RandomRetrieval { pool: self.head_length, depth: self.length.min(self.head_length) };
        let relevant = self.head.len();
        let alone = |grade: f64| {
            let at = |rank| scorer.score(&[RankedHit { rank, grade }], self.length);
            sum((1..=random.depth).map(at)) / self.head_length as f64
        };
        let of_head = match measure.kind() {
            Kind::Ndcg(_)
            | Kind::Precision
            | Kind::Recall
            | Kind::RPrecision
            | Kind::Rbp { .. }
            | Kind::SetPrecision
            | Kind::SetRecall
            | Kind::SetF { .. } => sum(self.head.iter().map(|placed| alone(placed.grade))),
            Kind::AveragePrecision if relevant == 0 => 0.0,
            Kind::AveragePrecision => {
                let harmonic = sum((1..=random.depth).map(|rank| 1.0 / rank as f64));
                random.average_precision(relevant, harmonic) * relevant as f64 / scorer.relevant() as f64
            }
            Kind::ReciprocalRank => random.first_hit(relevant).reciprocal_rank,
            Kind::Success => random.first_hit(relevant).chance,
            _ => return None,
        };
        let score = |placed: &[Placed]| self.query.score_placed(placed, self.length);
        Some(of_head + score(&[&self.head[..], &self.tail[..]].concat()) - score(&self.head))
    }
}
