//! Nested JSON, and a column named `score`, are forms of both qrels and runs. Only their numbers can
//! show that two such files were given in the wrong order.

use falsum_evidence::Error;
use falsum_retrieval::{Judgement, Qrels};

/// The usual scales of relevance lie within this.
const USUAL_GRADES: std::ops::RangeInclusive<f64> = -2.0..=4.0;
/// Qrels with fewer different numbers than this are never taken for a run.
const FEWEST_SCORES: usize = 3;

/// What one file's numbers look like.
#[derive(Default)]
struct Numbers {
    count: usize,
    /// The most different numbers that one query has.
    most_different: usize,
    /// Of the queries with several documents, how many give two of them one number, and how many don't.
    tied: usize,
    untied: usize,
    has_unusual_grade: bool,
}

impl Numbers {
    fn of(queries: impl Iterator<Item = Vec<f64>>) -> Self {
        let mut all = Self::default();
        for mut numbers in queries {
            let count = numbers.len();
            numbers.sort_unstable_by(f64::total_cmp);
            numbers.dedup();
            all.count += count;
            all.most_different = all.most_different.max(numbers.len());
            all.tied += usize::from(numbers.len() < count);
            all.untied += usize::from(count > 1 && numbers.len() == count);
            all.has_unusual_grade |= !numbers.into_iter().all(is_usual_grade);
        }
        all
    }
}

pub(super) fn is_usual_grade(number: f64) -> bool {
    number.fract() == 0.0 && USUAL_GRADES.contains(&number)
}

/// The error for qrels whose numbers rank their documents, beside a run whose numbers don't. `scores`
/// has each query's, which are all usual grades, or is `None` for a run of `hits` plain ids.
pub(super) fn refusal(qrels: &Qrels, scores: Option<Vec<Vec<f64>>>, hits: usize) -> Option<Error> {
    let grades = |query| qrels.judgements(query).iter().map(Judgement::exact_grade).collect();
    let judged = Numbers::of((0..qrels.queries().len()).map(grades));
    let ranks_documents = judged.untied > judged.tied && judged.most_different >= FEWEST_SCORES;
    let is_swapped = match scores.map(|scores| Numbers::of(scores.into_iter())) {
        Some(run) => {
            let is_coarser = run.most_different < judged.most_different && run.untied <= run.tied;
            judged.has_unusual_grade && judged.untied > judged.tied || ranks_documents && is_coarser
        }
        None => ranks_documents && judged.has_unusual_grade && hits < judged.count,
    };
    is_swapped.then(|| {
        Error::input(
            "it was given as a run, but looks like qrels, and the qrels' numbers rank their documents as a run's do",
            "The files may be in the wrong order: give the qrels first, then the run. If they are in the right \
             order, say what ranks the run with --rank-by score or --rank-by rank.",
        )
    })
}
