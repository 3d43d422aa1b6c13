//! Judges a run as it streams by, on every thread, in memory that doesn't grow with its depth.
//!
//! Each thread takes the next stretch of whole queries, and ranks them while their text is still in
//! its cache. No document id is copied or interned.

use std::sync::Mutex;

use falsum_evidence::Result;
use falsum_retrieval::{Candidate, Qrels};
use foldhash::HashMap;
use rayon::prelude::*;

use super::forms::{Layout, Systems};
use super::order::{OrderNames, contradiction};
use super::rules::{QueryOutcome, Rules};
use crate::input::Input;

/// A stretch and the rows parsed from it fit in a core's second-level cache.
const STRETCH_BYTES: usize = 256 << 10;

/// Consecutive lines, with the number of the first.
#[derive(Default)]
struct Lines {
    bytes: Vec<u8>,
    first: u64,
}

struct Source<'a> {
    input: &'a mut Input,
    /// The lines of the last query read, which may go on in the lines to come.
    held: Lines,
    outcomes: HashMap<String, QueryOutcome>,
    has_failed: bool,
}

/// `None` when the file has any fault, or a query whose lines aren't consecutive.
pub(super) fn judge(
    input: &mut Input,
    layout: &Layout,
    rules: &Rules,
    qrels: &Qrels,
) -> Option<Vec<QueryOutcome>> {
    let source = Source { input, held: Lines::default(), outcomes: HashMap::default(), has_failed: false };
    let source = Mutex::new(source);
    let work = || -> Option<()> {
        let (mut stretch, mut outcomes) = ([Lines::default(), Lines::default()], Vec::new());
        while source.lock().ok()?.exchange(outcomes, &mut stretch, layout)? {
            outcomes = judge_stretch(&stretch, layout, rules, qrels)?;
        }
        Some(())
    };
    (0..rayon::current_num_threads()).into_par_iter().for_each(|_| {
        if work().is_none()
            && let Ok(mut source) = source.lock()
        {
            source.has_failed = true;
        }
    });
    let Source { outcomes, has_failed, .. } = source.into_inner().ok()?;
    (!has_failed && !outcomes.is_empty()).then(|| outcomes.into_values().collect())
}

impl Source<'_> {
    /// Takes a thread's outcomes and refills its stretch. Says whether there was anything left.
    fn exchange(
        &mut self,
        outcomes: Vec<QueryOutcome>,
        stretch: &mut [Lines; 2],
        layout: &Layout,
    ) -> Option<bool> {
        for outcome in outcomes {
            self.has_failed |= self.outcomes.insert(outcome.query.clone(), outcome).is_some();
        }
        if self.has_failed {
            return None;
        }
        let [held, fresh] = stretch;
        held.bytes.clear();
        std::mem::swap(held, &mut self.held);
        loop {
            let Some(first) = self.input.next_lines(&mut fresh.bytes, STRETCH_BYTES).ok()? else {
                fresh.bytes.clear();
                return Some(!held.bytes.is_empty());
            };
            fresh.first = first;
            let cut = start_of_last_query(&fresh.bytes, layout);
            if cut > 0 {
                self.held.first = first + memchr::memchr_iter(b'\n', &fresh.bytes[..cut]).count() as u64;
                self.held.bytes.extend(fresh.bytes.drain(cut..));
                return Some(true);
            }
            if held.bytes.is_empty() {
                held.first = first;
            }
            held.bytes.extend_from_slice(&fresh.bytes);
        }
    }
}

/// Where the lines of the last query start. A wrong answer can't change a result: it would split a
/// query, and that ends the streaming.
fn start_of_last_query(text: &[u8], layout: &Layout) -> usize {
    let (mut start, mut last) = (text.len(), None);
    while start > 0 {
        let above = memchr::memrchr(b'\n', &text[..start - 1]).map_or(0, |newline| newline + 1);
        if let Some(query) = layout.query_of(&text[above..start])
            && *last.get_or_insert(query) != query
        {
            break;
        }
        start = above;
    }
    start
}

fn judge_stretch(
    stretch: &[Lines; 2],
    layout: &Layout,
    rules: &Rules,
    qrels: &Qrels,
) -> Option<Vec<QueryOutcome>> {
    let (mut outcomes, mut query, mut rows) = (Vec::new(), "", Vec::new());
    let (mut ranks, mut systems) = (Vec::new(), Systems::default());
    let mut conclude = |query: &str, rows: &mut Vec<_>, ranks: &mut Vec<f32>| -> Result<()> {
        let next = Vec::with_capacity(rows.len());
        let rows = std::mem::replace(rows, next);
        if let Some(pair) = contradiction(&rows, ranks, rules.options) {
            return Err(OrderNames::default().refusal(query, pair));
        }
        ranks.clear();
        if !rows.is_empty() {
            outcomes.push(rules.judge(query, rows, layout.has_scores(), qrels)?);
        }
        Ok(())
    };
    for lines in stretch {
        let read = layout.read(
            str::from_utf8(&lines.bytes).ok()?,
            lines.first,
            &mut systems,
            #[inline(always)]
            |row| {
                if !is_same(row.query, query) {
                    conclude(std::mem::replace(&mut query, row.query), &mut rows, &mut ranks)?;
                }
                if let Some(rank) = row.value.rank_beside_score() {
                    ranks.push(rank);
                }
                rows.push(Candidate {
                    document: row.document,
                    score: row.value.score(rows.len()),
                    line: row.line,
                });
                Ok(())
            },
        );
        read.ok()?;
    }
    conclude(query, &mut rows, &mut ranks).ok()?;
    Some(outcomes)
}

/// `a == b`, without calling `memcmp` for an id of the usual length.
#[inline(always)]
fn is_same(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    match a.len() {
        length if length != b.len() => false,
        4..=8 => a.first_chunk::<4>() == b.first_chunk() && a.last_chunk::<4>() == b.last_chunk(),
        _ => a == b,
    }
}
