//! One reference from several raters.

use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, Finding, Result};

use super::read::Graded;
use super::scale::Scale;
use super::{AgreeRequest, Raters};
use crate::inputs::labels::Disagreement;
use crate::judge::grade::Grade;

/// Where the reference holds several raters' grades, one rater after another, leaves it one grade an item.
pub(super) fn combine(
    request: &AgreeRequest,
    graded: &mut Graded,
    scale: &Scale,
    findings: &mut Vec<Finding>,
) -> Result<Option<Raters>> {
    let (all, name) = (&graded.reference.grades, quoted(&graded.reference.name));
    let items = graded.judges[0].grades.len();
    if all.len() == items {
        let cause = format!("there is only one rater, {name}, so there is nothing to combine");
        let remedy = "Give `--label` several columns of a table, or leave `--combine` out.";
        return request.combine.map_or(Ok(None), |_| Err(Error::usage(cause, remedy)));
    }
    let ascending = |item: usize| {
        let given = all.iter().skip(item).step_by(items).flatten();
        let mut values: Vec<_> = given.filter_map(|grade| scale.value(grade)).collect();
        values.sort_by(f64::total_cmp);
        values
    };
    let ratings: Vec<_> = (0..items).map(ascending).collect();
    let is_disputed = |values: &&Vec<f64>| values.first() != values.last();
    let rule: fn(&[f64]) -> Option<f64> = match (request.combine, ratings.iter().filter(is_disputed).count())
    {
        (_, 0) | (Some(Disagreement::Majority), _) => commonest,
        (Some(Disagreement::Median), _) if scale.is_ordered => {
            |values| values.get(values.len().checked_sub(1)? / 2).copied()
        }
        (Some(Disagreement::Median), _) => {
            let remedy = "Put them in order with `--grades`, or give `--combine` majority.";
            return Err(Error::usage("the grades have no order, and so no median", remedy));
        }
        (_, disputed) => {
            let cause = format!("the raters {name} disagree on {}", counted(disputed, "item", "items"));
            return Err(Error::usage(cause, "Give `--combine` majority or median."));
        }
    };
    let grade = |value: f64| scale.grades.get(value as usize).cloned().unwrap_or(Grade::Number(value));
    let combined: Vec<_> = ratings.iter().map(|values| rule(values).map(grade)).collect();
    let split =
        ratings.iter().zip(&combined).filter(|(values, grade)| !values.is_empty() && grade.is_none()).count();
    let message = format!(
        "The raters are evenly split on {}, which are left out. Those are the hard ones, so the rest flatter a judge.",
        counted(split, "item", "items")
    );
    findings.extend((split > 0).then(|| Finding::warn(Code::SplitRatings, message)));
    graded.reference.grades = combined;
    Ok(Raters::of((0..).zip(ratings), scale.kind(), graded.clusters.as_deref(), request.settings.alpha))
}

/// The value that more raters give than any other.
fn commonest(ascending: &[f64]) -> Option<f64> {
    let runs = || ascending.chunk_by(|a, b| a == b);
    let longest = runs().max_by_key(|run| run.len())?;
    (runs().filter(|run| run.len() == longest.len()).count() == 1).then_some(longest[0])
}
