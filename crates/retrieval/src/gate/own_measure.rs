//! A caller's own measure, about which the gate assumes nothing.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use falsum_stats::Rng;

use super::Bench;
use super::golds::{Golds, deduplicated};
use super::random_retrieval::RandomRetrieval;
use super::sampling::Cells;
use crate::{Grade, Judgement};

/// While `M` has at most this many cells, the function is called once for each that is needed.
const REMEMBERED_CELLS: usize = 1 << 22;

pub(super) type Function = dyn Fn(&[&str], &[(&str, Grade)]) -> f64 + Send + Sync;

/// A function from a ranking and a gold to a score, where higher is better.
#[derive(Clone)]
pub struct OwnMeasure {
    pub(super) name: String,
    pub(super) cutoff: Option<usize>,
    pub(super) function: Arc<Function>,
}

impl OwnMeasure {
    /// `function` is given the top `cutoff` ids, best first, and a gold's relevant ids with their
    /// grades. It must give the same finite score for the same arguments. When the pool is known only
    /// by its size, null C's rankings also hold ids of the form `unseen-17`.
    pub fn new(
        name: impl Into<String>,
        cutoff: Option<usize>,
        function: impl Fn(&[&str], &[(&str, Grade)]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), cutoff, function: Arc::new(function) }
    }
}

impl fmt::Debug for OwnMeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OwnMeasure")
            .field("name", &self.name)
            .field("cutoff", &self.cutoff)
            .finish_non_exhaustive()
    }
}

pub(super) struct OwnCells<'a> {
    measure: &'a OwnMeasure,
    rankings: Vec<Vec<&'a str>>,
    row_of_query: Vec<u32>,
    golds: Vec<Vec<(&'a str, Grade)>>,
    pool: &'a [&'a str],
    /// Row after row. Empty when `M` is too large.
    remembered: Vec<OnceLock<f64>>,
    gave_no_number: AtomicBool,
}

impl<'a> OwnCells<'a> {
    pub fn new(
        measure: &'a OwnMeasure,
        bench: &'a Bench,
        rankings: &[Vec<u32>],
        golds: &Golds,
        pool: &'a [&'a str],
    ) -> Self {
        let depth = measure.cutoff.unwrap_or(usize::MAX);
        let (rankings, row_of_query) =
            deduplicated(rankings.iter().map(|ranking| &ranking[..ranking.len().min(depth)]));
        let ids = |ranking: &[u32]| ranking.iter().map(|&document| bench.documents.name(document)).collect();
        let graded = |judged: &Judgement| (bench.documents.name(judged.document), judged.grade);
        let cells = rankings.len() * golds.distinct.len();
        Self {
            measure,
            rankings: rankings.into_iter().map(ids).collect(),
            row_of_query,
            golds: golds.distinct.iter().map(|gold| gold.iter().map(graded).collect()).collect(),
            pool,
            remembered: vec![OnceLock::new(); if cells <= REMEMBERED_CELLS { cells } else { 0 }],
            gave_no_number: AtomicBool::new(false),
        }
    }

    /// Refuses the figures if any score so far was NaN or infinite.
    pub fn check(&self) -> Result<()> {
        if !self.gave_no_number.load(Ordering::Relaxed) {
            return Ok(());
        }
        Err(Error::input(
            format!("the measure {} gave a score that isn't a finite number", quoted(&self.measure.name)),
            "Make it score every ranking against every gold, empty ones included.",
        ))
    }

    fn score(&self, ranking: &[&str], gold: usize) -> f64 {
        let score = (self.measure.function)(ranking, &self.golds[gold]);
        if score.is_finite() {
            return score;
        }
        self.gave_no_number.store(true, Ordering::Relaxed);
        0.0
    }
}

impl Cells for OwnCells<'_> {
    fn total(&self, golds: &[u32]) -> f64 {
        let cell = |(&row, &gold): (&u32, &u32)| {
            let (row, gold) = (row as usize, gold as usize);
            let score = || self.score(&self.rankings[row], gold);
            let Some(cell) = self.remembered.get(row * self.golds.len() + gold) else { return score() };
            // Scored outside the lock, since the function may itself wait on the thread pool.
            cell.get().copied().unwrap_or_else(|| {
                let score = score();
                *cell.get_or_init(|| score)
            })
        };
        self.row_of_query.iter().zip(golds).map(cell).fold(0.0, |total, score| total + score)
    }

    fn random_score(&self, gold: u32, random: RandomRetrieval, rng: &mut Rng) -> f64 {
        let id = |drawn: usize| {
            self.pool.get(drawn).map_or_else(|| format!("unseen-{drawn}").into(), |&id| Cow::from(id))
        };
        let ids: Vec<Cow<str>> = rng.sample(random.pool, random.depth).into_iter().map(id).collect();
        self.score(&ids.iter().map(|id| &**id).collect::<Vec<_>>(), gold as usize)
    }

    fn has_one_row(&self) -> bool {
        self.rankings.len() == 1
    }
}
