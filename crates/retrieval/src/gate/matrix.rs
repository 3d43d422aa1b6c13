//! `M` for a built-in measure, which is zero unless a ranking holds a document of the gold.
//!
//! An inverted index from document to golds finds the other cells. Equal rankings share a row, and
//! equal golds a column. A row too long to keep is summed once, and its cells are scored again on
//! demand, so memory never grows with queries squared.

use std::ops::Range;

use falsum_evidence::interrupt::checkpoint;
use falsum_stats::{Rng, sum};
use foldhash::HashMap;
use rayon::prelude::*;

use super::Null;
use super::golds::{Golds, deduplicated};
use super::random_retrieval::RandomRetrieval;
use super::sampling::Cells;
use crate::{Judgement, Measure, RankedHit, Scorer};

/// A row of up to this many cells is always kept.
const SHORT_ROW: usize = 64;
/// Longer rows are kept while all rows together would stay within this many cells.
const KEPT_CELLS: usize = 1 << 21;

/// A ranking, less the documents that are in no gold.
#[derive(PartialEq, Eq, Hash)]
struct Reduced {
    /// `(document, rank)`, in the order of the documents.
    hits: Vec<(u32, u32)>,
    length: usize,
}

/// A row's non-zero cells as `(gold, score)`, in the order of the golds.
type Row = Vec<(u32, f64)>;

pub(super) struct Matrix<'a> {
    columns: Columns<'a>,
    rankings: Vec<Reduced>,
    kept: KeptCells,
    row_of_query: Vec<u32>,
    /// For each query, a Bloom filter of the golds that its ranking scores on.
    filters: Vec<u64>,
    /// The exact means of nulls B and D.
    expectations: [f64; 2],
}

impl<'a> Matrix<'a> {
    pub fn new(rankings: &[Vec<u32>], golds: &'a Golds, measure: &Measure) -> Self {
        let columns = Columns::new(golds, measure);
        let depth = measure.cutoff().unwrap_or(usize::MAX);
        let reduced: Vec<_> = rankings.par_iter().map(|ranking| columns.reduce(ranking, depth)).collect();
        let (rankings, row_of_query) = deduplicated(reduced.into_iter());

        let longest_kept = SHORT_ROW.max(KEPT_CELLS / rankings.len());
        let keep = |ranking| (columns.reach(ranking) <= longest_kept).then(|| columns.row(ranking));
        let kept_rows: Vec<_> = rankings.par_iter().map(keep).collect();

        let filter = |row: &Row| row.iter().fold(0, |filter, &(gold, _)| filter | filter_bits(gold));
        let filters: Vec<_> = kept_rows.iter().map(|row| row.as_ref().map_or(u64::MAX, filter)).collect();
        let filters = row_of_query.iter().map(|&row| filters[row as usize]).collect();

        let by_row = columns.row_expectations(&rankings, &kept_rows);
        let mean = |null: usize| sum(row_of_query.iter().map(|&row| by_row[row as usize][null]));
        let expectations = [0, 1].map(|null| mean(null) / row_of_query.len() as f64);
        let kept = KeptCells::new(kept_rows, &row_of_query);
        Self { columns, rankings, kept, row_of_query, filters, expectations }
    }

    /// The exact mean of a null that swaps golds. Under A, as under B, a query meets each gold equally often.
    pub fn expectation(&self, null: Null) -> f64 {
        self.expectations[usize::from(null == Null::Marginal)]
    }

    fn cell(&self, query: usize, gold: u32, scratch: &mut Vec<RankedHit>) -> f64 {
        let score = || self.columns.score(&self.rankings[self.row_of_query[query] as usize], gold, scratch);
        self.kept.get(query, gold).unwrap_or_else(score)
    }
}

/// The kept rows, end to end. Most look-ups find nothing, so the golds lie apart from the scores, and
/// a large bench's stay in the processor's cache.
struct KeptCells {
    span_of_query: Vec<Option<Range<u32>>>,
    golds: Vec<u32>,
    scores: Vec<f64>,
}

impl KeptCells {
    fn new(rows: Vec<Option<Row>>, row_of_query: &[u32]) -> Self {
        let (mut golds, mut scores) = (Vec::new(), Vec::new());
        let mut append = |row: Row| {
            let span = u32::try_from(golds.len()).ok()?..u32::try_from(golds.len() + row.len()).ok()?;
            golds.extend(row.iter().map(|cell| cell.0));
            scores.extend(row.iter().map(|cell| cell.1));
            Some(span)
        };
        let spans: Vec<_> = rows.into_iter().map(|row| row.and_then(&mut append)).collect();
        Self {
            span_of_query: row_of_query.iter().map(|&row| spans[row as usize].clone()).collect(),
            golds,
            scores,
        }
    }

    /// The cell, or `None` if its row wasn't kept.
    #[inline]
    fn get(&self, query: usize, gold: u32) -> Option<f64> {
        let span = self.span_of_query[query].as_ref()?;
        let (start, end) = (span.start as usize, span.end as usize);
        Some(self.golds[start..end].binary_search(&gold).map_or(0.0, |at| self.scores[start + at]))
    }
}

/// Two of 64 bits, by Fibonacci hashing.
#[inline]
fn filter_bits(gold: u32) -> u64 {
    (1 << (gold % 64)) | (1 << (gold.wrapping_mul(0x9e37_79b1) >> 26))
}

impl Cells for Matrix<'_> {
    /// The shuffle test's hot loop. Nearly every cell is zero, at places that can't be predicted, so a
    /// pass without branches first picks out the queries that the filters can't rule out.
    fn total(&self, golds: &[u32]) -> f64 {
        const BLOCK: usize = 256;
        let (mut total, mut scratch, mut candidates) = (0.0, Vec::new(), [0u8; BLOCK]);
        for (block, (golds, filters)) in golds.chunks(BLOCK).zip(self.filters.chunks(BLOCK)).enumerate() {
            let mut found = 0;
            for (place, (&gold, filter)) in golds.iter().zip(filters).enumerate() {
                candidates[found % BLOCK] = place as u8;
                found += usize::from(filter_bits(gold) & !filter == 0);
            }
            for place in candidates[..found].iter().map(|&place| usize::from(place)) {
                total += self.cell(block * BLOCK + place, golds[place], &mut scratch);
            }
        }
        total
    }

    /// Draws where the gold's documents land in a random order of the pool, which is far less work
    /// than drawing a deep ranking.
    fn random_score(&self, gold: u32, random: RandomRetrieval, rng: &mut Rng) -> f64 {
        let (judgements, scorer) = self.columns.golds[gold as usize];
        let places = rng.sample(random.pool, judgements.len()).into_iter().zip(judgements);
        let retrieved = places.filter(|(place, _)| *place < random.depth);
        let mut hits: Vec<_> = retrieved
            .map(|(place, judged)| RankedHit { rank: place + 1, grade: judged.exact_grade() })
            .collect();
        hits.sort_unstable_by_key(|hit| hit.rank);
        scorer.score(&hits, random.depth)
    }

    fn has_one_row(&self) -> bool {
        self.rankings.len() == 1
    }
}

/// The golds, ready to score rankings against.
struct Columns<'a> {
    golds: Vec<(&'a [Judgement], Scorer)>,
    chances: Vec<[f64; 2]>,
    golds_of_document: HashMap<u32, Vec<u32>>,
}

impl<'a> Columns<'a> {
    fn new(golds: &'a Golds, measure: &Measure) -> Self {
        let mut golds_of_document: HashMap<_, Vec<_>> = HashMap::default();
        for (judgements, gold) in golds.distinct.iter().zip(0..) {
            judgements
                .iter()
                .for_each(|judged| golds_of_document.entry(judged.document).or_default().push(gold));
        }
        let prepared =
            |gold: &'a Vec<Judgement>| (&gold[..], measure.scorer(gold.iter().map(Judgement::exact_grade)));
        Self {
            golds: golds.distinct.iter().map(prepared).collect(),
            chances: golds.chances(),
            golds_of_document,
        }
    }

    fn reduce(&self, ranking: &[u32], depth: usize) -> Reduced {
        let ranked = ranking.iter().copied().take(depth).zip(1..);
        let mut hits: Vec<_> =
            ranked.filter(|(document, _)| self.golds_of_document.contains_key(document)).collect();
        hits.sort_unstable();
        Reduced { hits, length: ranking.len().min(depth) }
    }

    fn golds_of(&self, hit: &(u32, u32)) -> &[u32] {
        &self.golds_of_document[&hit.0]
    }

    /// At least the number of non-zero cells in a ranking's row.
    fn reach(&self, ranking: &Reduced) -> usize {
        ranking.hits.iter().map(|hit| self.golds_of(hit).len()).sum::<usize>().min(self.golds.len())
    }

    fn golds_with<'h>(&self, hits: impl Iterator<Item = &'h (u32, u32)>) -> Vec<u32> {
        let mut golds: Vec<_> = hits.flat_map(|hit| self.golds_of(hit)).copied().collect();
        golds.sort_unstable();
        golds.dedup();
        golds
    }

    fn row(&self, ranking: &Reduced) -> Row {
        let mut scratch = Vec::new();
        let golds = self.golds_with(ranking.hits.iter());
        golds.into_iter().map(|gold| (gold, self.score(ranking, gold, &mut scratch))).collect()
    }

    fn score(&self, ranking: &Reduced, gold: u32, found: &mut Vec<RankedHit>) -> f64 {
        let ((judgements, scorer), hits) = (&self.golds[gold as usize], &ranking.hits);
        let matched = |hit: &(u32, u32), judged: &Judgement| RankedHit {
            rank: hit.1 as usize,
            grade: judged.exact_grade(),
        };
        found.clear();
        if hits.len() < judgements.len() {
            found.extend(hits.iter().filter_map(|hit| {
                Some(matched(
                    hit,
                    &judgements[judgements.binary_search_by_key(&hit.0, |judged| judged.document).ok()?],
                ))
            }));
        } else {
            found.extend(judgements.iter().filter_map(|judged| {
                Some(matched(&hits[hits.binary_search_by_key(&judged.document, |hit| hit.0).ok()?], judged))
            }));
        }
        found.sort_unstable_by_key(|hit| hit.rank);
        scorer.score(found, ranking.length)
    }

    fn expectations(&self, cells: &[(u32, f64)]) -> [f64; 2] {
        [0, 1].map(|null| sum(cells.iter().map(|&(gold, score)| score * self.chances[gold as usize][null])))
    }

    /// Each row's expected score under nulls B and D.
    ///
    /// A row is long because of a few popular documents, and many rankings hold those at the same
    /// ranks. So the popular part of a ranking is scored against every gold once for all the rankings
    /// that share it, and only the golds that a ranking's other documents touch are then corrected.
    fn row_expectations(&self, rankings: &[Reduced], kept_rows: &[Option<Row>]) -> Vec<[f64; 2]> {
        let most_for_rare = SHORT_ROW.max(self.golds.len().isqrt());
        let is_popular = |hit: &(u32, u32)| self.golds_of(hit).len() > most_for_rare;
        let (parts, part_of_row) = deduplicated(rankings.iter().zip(kept_rows).map(|(ranking, kept)| {
            let hits = if kept.is_some() { &[][..] } else { &ranking.hits };
            Reduced { hits: hits.iter().copied().filter(is_popular).collect(), length: ranking.length }
        }));
        let by_part: Vec<_> = parts.par_iter().map(|part| self.expectations(&self.row(part))).collect();

        let of_row = |(row, ranking): (usize, &Reduced)| {
            checkpoint();
            if let Some(cells) = &kept_rows[row] {
                return self.expectations(cells);
            }
            let (part, mut scratch) = (part_of_row[row] as usize, Vec::new());
            let change = |gold| {
                (gold, self.score(ranking, gold, &mut scratch) - self.score(&parts[part], gold, &mut scratch))
            };
            let touched = self.golds_with(ranking.hits.iter().filter(|hit| !is_popular(hit)));
            let changes = self.expectations(&touched.into_iter().map(change).collect::<Row>());
            [0, 1].map(|null| by_part[part][null] + changes[null])
        };
        rankings.par_iter().panic_fuse().enumerate().map(of_row).collect()
    }
}
