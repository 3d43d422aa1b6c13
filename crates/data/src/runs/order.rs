//! A run may give two orders, by its scores and by its ranks, as when a reranker leaves the first
//! stage's scores behind. Nothing says which is meant, so they must agree.

use falsum_evidence::Error;
use falsum_evidence::wording::quoted;
use falsum_retrieval::Candidate;

use super::Options;

/// What a file calls its two orders.
#[derive(Debug, Clone, Default)]
pub(super) struct OrderNames {
    /// `None` where the order is that of a list or of the rows.
    pub ranks: Option<String>,
    pub scores: Option<String>,
}

/// Whether ranks rise and scores never do down a query's rows, as in nearly every file. That takes no sorting.
pub(super) fn is_plainly_ordered(
    scores: impl Iterator<Item = f64>,
    ranks: &[f32],
    options: &Options,
) -> bool {
    let sign = if options.lower_is_better { 1.0 } else { -1.0 };
    ranks.is_sorted() && scores.map(|score| sign * score).is_sorted()
}

/// Two of a query's rows, of which the first has the better rank and the worse score.
pub(super) fn contradiction<'a>(
    rows: &[Candidate<'a>],
    ranks: &[f32],
    options: &Options,
) -> Option<[Candidate<'a>; 2]> {
    if ranks.len() != rows.len() || is_plainly_ordered(rows.iter().map(|row| row.score), ranks, options) {
        return None;
    }
    let merit = |row: usize| if options.lower_is_better { -rows[row].score } else { rows[row].score };
    let mut order: Vec<_> = (0..rows.len()).collect();
    order.sort_by(|&a, &b| ranks[a].total_cmp(&ranks[b]).then(merit(b).total_cmp(&merit(a))));
    // Rankings that the user asked to merge each have ranks of their own.
    let repeats_a_rank = || order.windows(2).any(|pair| ranks[pair[0]] == ranks[pair[1]]);
    let pair = order.windows(2).find(|pair| merit(pair[0]) < merit(pair[1]))?;
    let are_merged = options.duplicates == super::Duplicates::Best && repeats_a_rank();
    (!are_merged).then(|| [rows[pair[0]], rows[pair[1]]])
}

impl OrderNames {
    pub fn refusal(&self, query: &str, [above, below]: [Candidate; 2]) -> Error {
        let ranks = self.ranks.as_deref().map_or("the order in the file".into(), quoted);
        let scores = self.scores.as_deref().map_or("the score".into(), quoted);
        let cause = format!(
            "in query {}, {ranks} puts {} above {}, but {scores} puts it below",
            quoted(query),
            quoted(above.document),
            quoted(below.document)
        );
        let remedy = "Give --rank-by rank if the order is right, as after a reranker. If the scores are, give \
                      --rank-by score or name them with --score-column, and add --lower-is-better for distances.";
        Error::input(cause, remedy).at_line(below.line)
    }
}
