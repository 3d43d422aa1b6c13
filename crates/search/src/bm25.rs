//! BM25 as Lucene's `BM25Similarity` scores it.

use falsum_evidence::interrupt::checkpoint;
use foldhash::HashMap;
use rayon::prelude::*;

use crate::analysis::terms;
use crate::ranking::TopK;
use crate::{Corpus, Hit, Ranking};

/// Passages analysed at a time, so that the terms of a whole corpus are never held as strings.
const INDEXING_BLOCK: usize = 4096;

/// BM25's two parameters. The defaults are Anserini's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bm25Parameters {
    /// How slowly a repeated term stops adding to the score.
    pub k1: f64,
    /// How much a long passage is discounted, from 0 to 1.
    pub b: f64,
}

impl Default for Bm25Parameters {
    fn default() -> Self {
        Self { k1: 0.9, b: 0.4 }
    }
}

struct Posting {
    passage: u32,
    frequency: u32,
}

/// An inverted index of a corpus of fewer than 2³² passages.
pub struct Bm25<'a> {
    corpus: &'a Corpus,
    postings: HashMap<String, Vec<Posting>>,
    /// For each passage, k1 · (1 − b + b · length / average length).
    saturation: Vec<f64>,
    /// Lucene leaves passages without a term out of N and of the average length.
    indexed: f64,
}

impl<'a> Bm25<'a> {
    /// Indexes every passage.
    pub fn index(corpus: &'a Corpus, Bm25Parameters { k1, b }: Bm25Parameters) -> Self {
        let mut postings: HashMap<String, Vec<Posting>> = HashMap::default();
        let mut lengths = Vec::with_capacity(corpus.passages().len());
        for block in corpus.passages().chunks(INDEXING_BLOCK) {
            checkpoint();
            for counts in block.par_iter().map(|text| term_counts(text)).collect::<Vec<_>>() {
                let passage = lengths.len() as u32;
                lengths.push(counts.iter().map(|(_, frequency)| frequency).sum::<u32>());
                for (term, frequency) in counts {
                    postings.entry(term).or_default().push(Posting { passage, frequency });
                }
            }
        }
        let indexed = lengths.iter().filter(|&&length| length > 0).count() as f64;
        let average = lengths.iter().map(|&length| f64::from(length)).sum::<f64>() / indexed;
        let saturation =
            lengths.iter().map(|&length| k1 * (1.0 - b + b * f64::from(stored(length)) / average));
        Self { corpus, postings, saturation: saturation.collect(), indexed }
    }

    /// The best `k` documents for each query. A document that shares no term with it isn't ranked.
    pub fn search<S: AsRef<str> + Sync>(&self, queries: &[S], k: usize) -> Vec<Ranking> {
        let scratch = || vec![0.0; self.saturation.len()];
        queries.par_iter().map_init(scratch, |scores, query| self.rank(query.as_ref(), k, scores)).collect()
    }

    /// `scores` is all zeros before and after.
    fn rank(&self, query: &str, k: usize, scores: &mut [f64]) -> Ranking {
        checkpoint();
        let mut matched = Vec::new();
        for (term, repeats) in term_counts(query) {
            let Some(postings) = self.postings.get(&term) else { continue };
            let holding = postings.len() as f64;
            let weight = f64::from(repeats) * ((self.indexed - holding + 0.5) / (holding + 0.5)).ln_1p();
            for posting in postings {
                let (passage, frequency) = (posting.passage as usize, f64::from(posting.frequency));
                if scores[passage] == 0.0 {
                    matched.push(passage);
                }
                scores[passage] += weight * frequency / (frequency + self.saturation[passage]);
            }
        }
        // Each term adds one ascending stretch, and the stable sort merges such stretches quickly.
        matched.sort();
        let mut top = TopK::new(k);
        for passage in matched {
            let score = std::mem::take(&mut scores[passage]);
            top.offer(Hit { document: self.corpus.document_of(passage), passage, score });
        }
        top.into_ranking()
    }
}

/// A text's distinct terms, in a fixed order, each with its count.
fn term_counts(text: &str) -> Vec<(String, u32)> {
    let mut terms = terms(text);
    terms.sort_unstable();
    terms.chunk_by_mut(|a, b| a == b).map(|same| (std::mem::take(&mut same[0]), same.len() as u32)).collect()
}

/// A length as Lucene's one-byte norm keeps it (`SmallFloat.intToByte4`): exact up to 24, and past
/// that, the excess over 24 cut to four significant bits.
fn stored(length: u32) -> u32 {
    const EXACT: u32 = 24;
    let Some(excess) = length.checked_sub(EXACT) else { return length };
    let dropped_bits = (u32::BITS - excess.leading_zeros()).saturating_sub(4);
    EXACT + (excess >> dropped_bits << dropped_bits)
}

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;

    use super::*;

    fn corpus(texts: &[&str]) -> Corpus {
        Corpus::new(
            texts.iter().enumerate().map(|(id, text)| (id.to_string(), vec![text.to_string()])).collect(),
        )
    }

    #[test]
    fn scores_follow_the_formula() {
        let corpus = corpus(&["cat cat dog", "dog", "fish bird", "the"]);
        let ranking = &Bm25::index(&corpus, Bm25Parameters::default()).search(&["cats and dogs"], 10)[0];
        let idf = |holding: f64| (1.0 + (3.0 - holding + 0.5) / (holding + 0.5)).ln();
        let saturation = |length: f64| 0.9 * (0.6 + 0.4 * length / 2.0);
        assert_eq!(ranking.iter().map(|hit| corpus.id(hit.document)).collect::<Vec<_>>(), ["0", "1"]);
        let first = idf(1.0) * 2.0 / (2.0 + saturation(3.0)) + idf(2.0) / (1.0 + saturation(3.0));
        assert_close(ranking[0].score, first, 1e-12);
        assert_close(ranking[1].score, idf(2.0) / (1.0 + saturation(1.0)), 1e-12);
    }

    #[test]
    fn a_cut_through_tied_scores_keeps_the_highest_ids() {
        let corpus = corpus(&["cat"; 5]);
        let ranking = &Bm25::index(&corpus, Bm25Parameters::default()).search(&["cat"], 2)[0];
        assert_eq!(ranking.iter().map(|hit| corpus.id(hit.document)).collect::<Vec<_>>(), ["4", "3"]);
    }

    #[test]
    fn lengths_lose_precision_as_lucenes_do() {
        assert_eq!([0, 23, 40, 41, 42, 57, 100, 1000].map(stored), [0, 23, 40, 40, 42, 56, 96, 984]);
    }
}
