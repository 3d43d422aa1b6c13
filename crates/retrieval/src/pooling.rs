//! Which documents are worth judging.

use std::collections::BTreeSet;

use crate::{Judgement, Measure, Qrels, RankedHit, Run};

/// The documents that any of the runs has in a query's top `depth`, in the order of their ids.
pub fn pool<'a>(runs: &'a [Run], query: &str, depth: usize) -> BTreeSet<&'a str> {
    runs.iter().flat_map(|run| documents(run, query).take(depth)).collect()
}

/// For each unjudged document of a query's pool, how each run's score would change if it got `grade`.
pub fn changes_if_relevant<'a>(
    qrels: &Qrels,
    query: usize,
    runs: &'a [Run],
    (measure, depth): (&Measure, usize),
    grade: f64,
) -> Vec<(&'a str, Vec<f64>)> {
    let id = qrels.queries().name(query as u32);
    let grades = || qrels.judgements(query).iter().map(Judgement::exact_grade);
    let (before, after) = (measure.scorer(grades()), measure.scorer(grades().chain([grade])));
    let judged = |run: &Run| -> Vec<RankedHit> {
        let hit =
            |(document, rank)| Some(RankedHit { rank, grade: qrels.judgement(id, document)?.exact_grade() });
        documents(run, id).zip(1..).filter_map(hit).collect()
    };
    let hits: Vec<_> = runs.iter().map(judged).collect();
    let changes = |document: &'a str| {
        let change = |(run, hits): (&Run, &Vec<RankedHit>)| {
            let (mut with, length) = (hits.clone(), run.ranking(id).map_or(0, <[_]>::len));
            if let Some(place) = documents(run, id).position(|other| other == document) {
                with.insert(
                    hits.partition_point(|hit| hit.rank <= place),
                    RankedHit { rank: place + 1, grade },
                );
            }
            after.score(&with, length) - before.score(hits, length)
        };
        (document, runs.iter().zip(&hits).map(change).collect())
    };
    pool(runs, id, depth)
        .into_iter()
        .filter(|document| qrels.judgement(id, document).is_none())
        .map(changes)
        .collect()
}

fn documents<'a>(run: &'a Run, query: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    run.ranking(query).unwrap_or_default().iter().map(|hit| run.documents().name(hit.document))
}
