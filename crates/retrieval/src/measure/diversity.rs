//! α-nDCG (Clarke et al. 2008), as the TREC Web track's `ndeval` computes it.

use super::scorer::{ratio, total};
use super::{Kind, Measure};
use crate::judged::TieOrder;
use crate::{JudgedRanking, SubtopicJudgement};

/// α-nDCG for one query.
pub(crate) struct DiversityScorer {
    measure: Measure,
    /// What a subtopic is still worth after each document that covers it.
    decay: f64,
    /// Each relevant document, ascending, with the subtopics that it covers.
    documents: Vec<(u32, Vec<usize>)>,
    subtopics: usize,
    ideal_dcg: f64,
}

/// What each subtopic is worth to a reader who has come so far.
struct Reader<'a> {
    scorer: &'a DiversityScorer,
    worth: Vec<f64>,
}

impl DiversityScorer {
    /// `None` for a measure that reads no subtopics. `judgements` are in the order of their documents.
    pub fn new(measure: &Measure, judgements: &[SubtopicJudgement]) -> Option<Self> {
        let Kind::AlphaNdcg { alpha } = measure.kind else { return None };
        let covered = |of_document: &[SubtopicJudgement]| {
            let relevant = of_document.iter().filter(|judged| measure.is_relevant(judged.grade));
            (of_document[0].document, relevant.map(|judged| judged.subtopic as usize).collect::<Vec<_>>())
        };
        let documents = judgements.chunk_by(|a, b| a.document == b.document).map(covered);
        let mut scorer = Self {
            measure: *measure,
            decay: 1.0 - alpha,
            documents: documents.filter(|(_, subtopics)| !subtopics.is_empty()).collect(),
            subtopics: judgements.iter().map(|judged| judged.subtopic as usize + 1).max().unwrap_or(0),
            ideal_dcg: 0.0,
        };
        scorer.ideal_dcg = scorer.greedy_dcg();
        Some(scorer)
    }

    /// The best order is NP-hard to find, so each place takes the document that gains most there.
    fn greedy_dcg(&self) -> f64 {
        let mut left: Vec<_> = self.documents.iter().map(|&(document, _)| document).collect();
        let mut reader = self.reader();
        total((1..=self.cutoff().min(left.len())).map(|rank| {
            let next = reader.take(&mut left, TieOrder::BestFirst);
            reader.read(next, rank)
        }))
    }

    /// Within a tie, the best and the worst order are greedy too.
    pub fn score(&self, ranking: &JudgedRanking, order: TieOrder) -> f64 {
        let (mut reader, mut dcg, mut assessed) = (self.reader(), 0.0, 0);
        for tied in ranking.ties() {
            let counts = |grade: f64| !self.measure.judged_only || grade >= 0.0;
            let tied: Vec<_> = tied.iter().filter(|hit| counts(hit.grade)).collect();
            let mut left: Vec<_> = tied.iter().map(|hit| hit.document).collect();
            for (place, hit) in tied.iter().enumerate() {
                let position = match order {
                    TieOrder::ById => hit.position,
                    TieOrder::BestFirst => hit.tie.start + place,
                    TieOrder::WorstFirst => hit.tie.end - tied.len() + place,
                };
                assessed += 1;
                let rank = if self.measure.judged_only { assessed } else { position + 1 };
                if position >= ranking.length() || rank > self.cutoff() {
                    return ratio(dcg, self.ideal_dcg);
                }
                let next = reader.take(&mut left, order);
                dcg += reader.read(next, rank);
            }
        }
        ratio(dcg, self.ideal_dcg)
    }

    fn cutoff(&self) -> usize {
        self.measure.cutoff.unwrap_or(usize::MAX)
    }

    fn reader(&self) -> Reader<'_> {
        Reader { scorer: self, worth: vec![1.0; self.subtopics] }
    }

    fn subtopics_of(&self, document: u32) -> &[usize] {
        match self.documents.binary_search_by_key(&document, |&(document, _)| document) {
            Ok(found) => &self.documents[found].1,
            Err(_) => &[],
        }
    }
}

impl Reader<'_> {
    fn gain(&self, document: u32) -> f64 {
        total(self.scorer.subtopics_of(document).iter().map(|&subtopic| self.worth[subtopic]))
    }

    /// Takes the next of some documents. Of the best ones it is the last, which is `ndeval`'s higher id.
    fn take(&self, left: &mut Vec<u32>, order: TieOrder) -> u32 {
        let gains = left.iter().map(|&document| self.gain(document)).enumerate();
        let chosen = match order {
            TieOrder::ById => None,
            TieOrder::BestFirst => gains.max_by(|a, b| a.1.total_cmp(&b.1)),
            TieOrder::WorstFirst => gains.min_by(|a, b| a.1.total_cmp(&b.1)),
        };
        left.remove(chosen.map_or(0, |(place, _)| place))
    }

    /// The discounted gain of a document at this rank.
    fn read(&mut self, document: u32, rank: usize) -> f64 {
        let gain = self.gain(document);
        for &subtopic in self.scorer.subtopics_of(document) {
            self.worth[subtopic] *= self.scorer.decay;
        }
        gain / (rank as f64 + 1.0).log2()
    }
}
