//! What the notes on each query add up to.

use std::path::Path;

use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding};
use falsum_retrieval::Qrels;

use super::Options;
use super::rules::QueryOutcome;

/// The error for a run that shows that it, or the qrels, could be read in another way. `typed` says of
/// the qrels and of the run whether it had lists whose separator was told from the content.
pub(super) fn second_reading(
    outcomes: &[QueryOutcome],
    typed: [bool; 2],
    options: &Options,
) -> Option<Error> {
    let [gold_is_typed, run_is_typed] = typed;
    let separator = "Say what stands between the ids of a list with --separator, as in --separator ';' or \
                     --separator ';,', or give --separator none if each cell is one id.";
    let of_lists = |QueryOutcome { query, notes, .. }: &QueryOutcome| {
        let joined = notes.joined.as_ref().filter(|_| gold_is_typed || run_is_typed && notes.has_every_part);
        let fault = match (&notes.split, joined) {
            (Some(id), _) => format!("{}, which the qrels were read to list as several ids", quoted(id)),
            (None, Some(id)) => format!("part of {}, which could be one relevant id or several", quoted(id)),
            (None, None) => return None,
        };
        Some(Error::input(format!("query {} retrieved {fault}", quoted(query)), separator))
    };
    outcomes.iter().find_map(of_lists).or_else(|| {
        (reversed_by_scores(outcomes) == Some(false) && options.rank_by.is_none()).then(|| {
            Error::input(
                "its ranks fall down every ranking, as scores would",
                "If they are scores, name their column with --score-column. If they are ranks, give --rank-by rank.",
            )
        })
    })
}

pub(super) fn of_run(
    name: &Path,
    outcomes: &[QueryOutcome],
    qrels: &Qrels,
    options: &Options,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(reversed(outcomes, options));
    findings.extend(duplicates(outcomes));
    findings.extend(unmatched(outcomes));
    findings.extend(self_hits(outcomes, qrels, options));
    let misspelt: Vec<_> = lookalikes(outcomes).into_iter().chain(joined(outcomes)).collect();
    findings.extend(nothing_judged(outcomes, qrels).filter(|_| misspelt.is_empty()));
    findings.extend(misspelt);
    for finding in &mut findings {
        finding.message = format!("{}: {}", name.display(), finding.message);
    }
    findings
}

fn queries(count: usize) -> String {
    counted(count, "query", "queries")
}

/// If every ranking runs from worst to best, whether it is scores that say so, and not ranks.
fn reversed_by_scores(outcomes: &[QueryOutcome]) -> Option<bool> {
    let mut ordered =
        outcomes.iter().map(|outcome| &outcome.notes).filter(|notes| notes.is_reversed.is_some());
    let first = ordered.clone().next()?;
    ordered.all(|notes| notes.is_reversed == Some(true)).then_some(first.has_scores)
}

fn reversed(outcomes: &[QueryOutcome], options: &Options) -> Option<Finding> {
    let message = match options.lower_is_better {
        false => "scores rise down every ranking. If they are distances, give --lower-is-better.",
        true => "scores fall down every ranking. Unless they are distances, leave out --lower-is-better.",
    };
    reversed_by_scores(outcomes)?.then(|| Finding::warn(Code::ReversedScores, message))
}

fn duplicates(outcomes: &[QueryOutcome]) -> Option<Finding> {
    let count: usize = outcomes.iter().map(|outcome| outcome.notes.duplicates).sum();
    let hits = counted(count, "hit was", "hits were");
    let message = format!("{hits} dropped for repeating a document, which keeps its best place.");
    (count > 0).then(|| Finding::info(Code::DuplicatesMerged, message))
}

fn unmatched(outcomes: &[QueryOutcome]) -> Option<Finding> {
    let mut ids = outcomes.iter().filter_map(|outcome| outcome.notes.unmatched.as_deref());
    let example = quoted(ids.next()?);
    let message = format!(
        "--doc-id found nothing in some ids of {}, such as {example}. They are used as they are.",
        queries(1 + ids.count())
    );
    Some(Finding::warn(Code::DocIdUnmatched, message))
}

fn self_hits(outcomes: &[QueryOutcome], qrels: &Qrels, options: &Options) -> Option<Finding> {
    let own =
        outcomes.iter().filter(|outcome| outcome.notes.has_self_hit).map(|outcome| outcome.query.as_str());
    let count = own.clone().count();
    let relevant: Vec<_> = own
        .filter(|query| qrels.judgement(query, query).is_some_and(|judged| judged.exact_grade() > 0.0))
        .collect();
    let seen = format!("{} retrieved a document with the query's own id", queries(count));
    match (count, options.drop_self_hits) {
        (0, _) => None,
        (_, false) => {
            Some(Finding::info(Code::SelfHits, format!("{seen}. It is kept; --drop-self-hits drops it.")))
        }
        _ if relevant.is_empty() => {
            Some(Finding::info(Code::SelfHits, format!("{seen}, which was dropped.")))
        }
        _ => Some(Finding::warn(
            Code::RelevantSelfHits,
            format!(
                "{seen}, and it was dropped although it is relevant for {}. If queries and documents only \
                 happen to share ids, leave out --drop-self-hits.",
                listed(relevant)
            ),
        )),
    }
}

fn lookalikes(outcomes: &[QueryOutcome]) -> Option<Finding> {
    let mut pairs = outcomes.iter().filter_map(|outcome| outcome.notes.lookalike.as_ref());
    let [retrieved, judged] = pairs.next()?.each_ref().map(|id| quoted(id));
    let message = format!(
        "{} retrieved an id that matches a relevant one only after stripping zeros or letter case, such as \
         {retrieved} for {judged}. They count as different documents: spell them alike in both files.",
        queries(1 + pairs.count())
    );
    Some(Finding::warn(Code::LookalikeIds, message))
}

fn joined(outcomes: &[QueryOutcome]) -> Option<Finding> {
    let mut ids = outcomes.iter().filter_map(|outcome| outcome.notes.joined.as_deref());
    let example = quoted(ids.next()?);
    let message = format!(
        "{} retrieved part of what the qrels give as one id, such as {example}, and got no credit. If those \
         are several ids, say what stands between them with --separator.",
        queries(1 + ids.count())
    );
    Some(Finding::warn(Code::JoinedIds, message))
}

fn nothing_judged(outcomes: &[QueryOutcome], qrels: &Qrels) -> Option<Finding> {
    if outcomes
        .iter()
        .filter_map(|outcome| outcome.judged.as_ref())
        .any(|(_, ranking)| ranking.has_judged_hit())
    {
        return None;
    }
    let retrieved = outcomes.iter().find_map(|outcome| outcome.notes.unjudged_top.as_deref())?;
    let message = format!(
        "none of its documents is judged for its query. It has ids such as {}, and the qrels such as {}. If \
         it retrieves chunks of documents, map them with --doc-id. If another column has the qrels' ids, \
         name it with --retrieved-column.",
        quoted(retrieved),
        quoted(qrels.documents().iter().next()?)
    );
    Some(Finding::warn(Code::NoJudgedDocuments, message))
}
