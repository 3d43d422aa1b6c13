//! A run held in memory, whatever the order of its rows.

use std::path::{Path, PathBuf};

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use falsum_retrieval::{Candidate, Ids, Qrels, Run};
use rayon::prelude::*;

use super::forms::{Role, Row, Sink, Value};
use super::order::{OrderNames, contradiction, is_plainly_ordered};
use super::rules::{QueryOutcome, Rules};
use super::{Options, swapped};

/// A run's rows, grouped by query and not yet ranked.
#[derive(Debug)]
pub struct RunRows {
    pub(super) name: PathBuf,
    pub(super) tag: Option<String>,
    queries: Ids,
    groups: Vec<Group>,
    latest: Option<u32>,
}

/// Ids are laid end to end and not interned, since most documents are retrieved only once.
#[derive(Debug, Default)]
struct Group {
    documents: String,
    hits: Vec<StoredHit>,
    has_scores: bool,
    /// The ranks that stood beside the scores, until they have been checked.
    ranks: Vec<f32>,
}

#[derive(Debug)]
struct StoredHit {
    score: f64,
    /// Where the id ends in the group's text.
    end: u32,
    line: u32,
}

impl RunRows {
    pub(super) fn new(name: &Path, tag: Option<String>) -> Self {
        Self { name: name.to_owned(), tag, queries: Ids::default(), groups: Vec::new(), latest: None }
    }

    /// The rows of a run that was built in memory, so that the same options apply to it as to a file.
    pub fn of(name: &str, run: &Run) -> Result<Self> {
        let mut rows = Self::new(Path::new(name), None);
        for (query, hits) in run.rankings() {
            rows.query(query);
            for (hit, line) in hits.iter().zip(1..) {
                let document = run.documents().name(hit.document);
                rows.row(Row { query, document, value: Value::Score(hit.score), iteration: "", line })?;
            }
        }
        Ok(rows)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Refuses ranks that contradict the scores beside them, and then forgets the ranks.
    pub(super) fn check_order(&mut self, names: &OrderNames, options: &Options) -> Result<()> {
        let queries = &self.queries;
        let refusal = |(number, group): (usize, &mut Group)| {
            let ranks = std::mem::take(&mut group.ranks);
            if ranks.is_empty() || is_plainly_ordered(group.hits.iter().map(|hit| hit.score), &ranks, options)
            {
                return None;
            }
            let pair = contradiction(&group.candidates(), &ranks, options)?;
            Some(names.refusal(queries.name(number as u32), pair))
        };
        let first = self.groups.par_iter_mut().enumerate().find_map_first(refusal);
        first.map_or(Ok(()), |error| Err(error.in_file(&self.name)))
    }

    /// Refuses a run that looks more like qrels than these do.
    pub(super) fn check_roles(&self, qrels: &Qrels) -> Result<()> {
        let scored = || self.groups.iter().filter(|group| group.has_scores);
        if self.tag.is_some()
            || !scored().flat_map(|group| &group.hits).all(|hit| swapped::is_usual_grade(hit.score))
        {
            return Ok(());
        }
        let scores: Vec<Vec<_>> =
            scored().map(|group| group.hits.iter().map(|hit| hit.score).collect()).collect();
        let hits = self.groups.iter().map(|group| group.hits.len()).sum();
        let refusal = swapped::refusal(qrels, Some(scores).filter(|scores| !scores.is_empty()), hits);
        refusal.map_or(Ok(()), |error| Err(error.in_file(&self.name)))
    }

    pub(super) fn judge(&self, rules: &Rules, qrels: &Qrels) -> Result<Vec<QueryOutcome>> {
        if self.groups.is_empty() {
            return Err(Error::input("it holds no ranking", Role::Run.forms()).in_file(&self.name));
        }
        let judge = |(number, group): (usize, &Group)| {
            rules.judge(self.queries.name(number as u32), group.candidates(), group.has_scores, qrels)
        };
        // Collected before the first error is picked, so that it is the same on any number of threads.
        let outcomes: Vec<_> = self.groups.par_iter().enumerate().map(judge).collect();
        outcomes.into_iter().collect::<Result<_>>().map_err(|error| error.in_file(&self.name))
    }

    pub(super) fn to_run(&self, rules: &Rules) -> Result<Run> {
        let mut run = Run::default();
        for (query, group) in self.queries.iter().zip(&self.groups) {
            let query = rules.respelt(query);
            let (ranking, _) = rules.rank(query, group.candidates(), group.has_scores)?;
            run.add_ranked(query, &ranking, rules.depth());
        }
        Ok(run)
    }

    fn group(&mut self, query: &str) -> &mut Group {
        let latest = self.latest.filter(|&latest| self.queries.name(latest) == query);
        let number = latest.unwrap_or_else(|| self.queries.intern(query));
        self.latest = Some(number);
        self.groups.resize_with(self.queries.len(), Group::default);
        &mut self.groups[number as usize]
    }
}

impl Sink for RunRows {
    fn query(&mut self, query: &str) {
        self.group(query);
    }

    fn row(&mut self, row: Row) -> Result<()> {
        let group = self.group(row.query);
        if !group.hits.is_empty() && group.has_scores != row.value.is_score() {
            let cause = format!("query {} has documents with a score and without one", quoted(row.query));
            return Err(Error::input(cause, "Give every document a score, or none."));
        }
        group.has_scores = row.value.is_score();
        group.ranks.extend(row.value.rank_beside_score());
        group.documents.push_str(row.document);
        let (Ok(end), Ok(line)) = (group.documents.len().try_into(), row.line.try_into()) else {
            let cause = "the run has more than 2³² lines, or more than 4 GiB of ids for one query";
            return Err(Error::input(cause, "Split it by query, or keep the top of each ranking."));
        };
        group.hits.push(StoredHit { score: row.value.score(group.hits.len()), end, line });
        Ok(())
    }
}

impl Group {
    fn candidates(&self) -> Vec<Candidate<'_>> {
        let mut start = 0;
        let candidates = self.hits.iter().map(|hit| {
            let document = &self.documents[start..hit.end as usize];
            start = hit.end as usize;
            Candidate { document, score: hit.score, line: hit.line.into() }
        });
        candidates.collect()
    }
}
