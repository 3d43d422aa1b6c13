use std::ops::Range;

use crate::{Candidate, Qrels, RankedHit, Ranking, Run};

/// How documents with equal scores are ordered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TieOrder {
    /// Id descending, as trec_eval has it.
    ById,
    /// The highest grade first, and documents outside the qrels last.
    BestFirst,
    /// The reverse of that.
    WorstFirst,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct JudgedHit {
    pub position: usize,
    /// A number in [`Qrels::documents`].
    pub document: u32,
    pub grade: f64,
    /// The positions of every document with this one's score.
    pub tie: Range<usize>,
}

/// All that a measure can ask of one ranking: its length, and where its judged documents are.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JudgedRanking {
    hits: Vec<JudgedHit>,
    length: usize,
}

impl JudgedRanking {
    /// Finds the judged documents of a query, by its number in `qrels`, in the top `depth` of a ranking.
    pub fn new(ranking: &Ranking, qrels: &Qrels, query: usize, depth: usize) -> Self {
        let ranked = ranking.hits();
        let found = qrels.judgements(query).iter().filter_map(|judgement| {
            let position = ranking.position(qrels.documents().name(judgement.document))?;
            let score = ranked[position].score;
            let tie = ranked.partition_point(|hit| hit.score > score)
                ..ranked.partition_point(|hit| hit.score >= score);
            // A document below the depth is kept if another tie order could lift it above.
            let (document, grade) = (judgement.document, judgement.exact_grade());
            (tie.start < depth).then_some(JudgedHit { position, document, grade, tie })
        });
        let mut hits: Vec<_> = found.collect();
        hits.sort_unstable_by_key(|hit| hit.position);
        Self { hits, length: ranked.len().min(depth) }
    }

    /// How many documents were retrieved.
    pub fn length(&self) -> usize {
        self.length
    }

    /// Whether the qrels list any of its documents.
    pub fn has_judged_hit(&self) -> bool {
        !self.hits.is_empty()
    }

    pub(crate) fn has_judged_tie(&self) -> bool {
        self.hits.iter().any(|hit| hit.tie.len() > 1)
    }

    /// The judged hits in order, in groups that share a score.
    pub(crate) fn ties(&self) -> impl Iterator<Item = &[JudgedHit]> {
        self.hits.chunk_by(|a, b| a.tie == b.tie)
    }

    pub(crate) fn arranged(&self, order: TieOrder) -> Vec<RankedHit> {
        let mut arranged = Vec::with_capacity(self.hits.len());
        for tied in self.ties() {
            let from = arranged.len();
            arranged.extend(tied.iter().map(|hit| RankedHit { rank: hit.position + 1, grade: hit.grade }));
            let group = &mut arranged[from..];
            let above = match order {
                TieOrder::ById => continue,
                TieOrder::BestFirst => {
                    group.sort_unstable_by(|a, b| b.grade.total_cmp(&a.grade));
                    tied[0].tie.start
                }
                TieOrder::WorstFirst => {
                    group.sort_unstable_by(|a, b| a.grade.total_cmp(&b.grade));
                    tied[0].tie.end - tied.len()
                }
            };
            group.iter_mut().zip(above + 1..).for_each(|(hit, rank)| hit.rank = rank);
        }
        arranged.retain(|hit| hit.rank <= self.length);
        arranged
    }
}

/// A run, reduced to what its qrels say about it.
#[derive(Debug, Clone, PartialEq)]
pub struct JudgedRun {
    /// One for each query of the qrels, by its number there. `None` where the run lacks the query.
    pub rankings: Vec<Option<JudgedRanking>>,
}

impl JudgedRun {
    /// Judges every ranking of a run to its full depth. Queries outside the qrels are left out.
    pub fn new(run: &Run, qrels: &Qrels) -> Self {
        let judge = |(number, query)| {
            let candidates = run.ranking(query)?.iter().map(|hit| Candidate {
                document: run.documents().name(hit.document),
                score: hit.score,
                line: 0,
            });
            Some(JudgedRanking::new(&Ranking::new(candidates.collect()), qrels, number, usize::MAX))
        };
        Self { rankings: qrels.queries().iter().enumerate().map(judge).collect() }
    }
}
