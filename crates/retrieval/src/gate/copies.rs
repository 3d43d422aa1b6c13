//! Whether a bench repeats its queries, as paraphrases and logs do.
//!
//! Copies share a gold and get about the same ranking, so one lucky guess counts several times, and the
//! shuffle test would take that for many. The gate has no query's text: it knows copies by their rankings.

use falsum_stats::Clusters;
use rayon::prelude::*;

use super::golds::Golds;

/// Rankings are alike when this many of their top documents are the same, in any order.
const TOP: usize = 5;
/// Shorter rankings than this are alike too often by chance.
const SHORTEST: usize = 3;
/// Fewer copies than this, or than one query in `RAREST`, hardly move the test.
const FEWEST_COPIES: usize = 5;
const RAREST: usize = 20;
/// With fewer golds, there are too few ways to rename them for any system to pass.
const FEWEST_GOLDS: usize = 5;

/// How many queries have the gold and the top documents of an earlier one, if that is well beyond chance.
pub(super) fn count(rankings: &[Vec<u32>], golds: &Golds) -> Option<usize> {
    let top = |(query, ranking): (usize, &Vec<u32>)| {
        let (mut top, length) = ([u32::MAX; TOP], ranking.len().min(TOP));
        top[..length].copy_from_slice(&ranking[..length]);
        top.sort_unstable();
        (length >= SHORTEST).then_some((top, golds.of_query[query]))
    };
    let mut tops: Vec<_> = rankings.iter().enumerate().filter_map(top).collect();
    tops.par_sort_unstable();
    let copies = tops.len() - tops.chunk_by(|a, b| a == b).count();
    if copies < FEWEST_COPIES.max(rankings.len() / RAREST) || golds.labels.count() < FEWEST_GOLDS {
        return None;
    }
    let alike = pairs(tops.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len));
    let share_gold = pairs(tops.chunk_by(|a, b| a == b).map(<[_]>::len)) / alike;
    (share_gold > chance_of_one_gold(&golds.labels).midpoint(1.0)).then_some(copies)
}

fn pairs(sizes: impl IntoIterator<Item = usize>) -> f64 {
    sizes.into_iter().map(|size| size as f64 * (size - 1) as f64 / 2.0).sum()
}

fn chance_of_one_gold(labels: &Clusters) -> f64 {
    pairs(labels.iter().map(<[usize]>::len)) / pairs([labels.rows()])
}
