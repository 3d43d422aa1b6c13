//! Reads a suite one collection at a time, so that only the scores are ever held for all of it.

use std::path::Path;

use falsum_data::suite::Suite;
use falsum_evidence::wording::{counted, listed};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::{Evaluation, Grid};

use super::{Collection, Contents, MissingCell, SuiteInput};
use crate::inputs::runs::{Doubts, Judged, Measure, QrelsInput, QueryGroups, RunInput, RunOptions};

/// Of findings that share a code, this many are given and the rest are counted.
const MOST_ALIKE: usize = 3;

pub(crate) struct SuiteReader {
    pub suite: Suite,
    pub contents: Contents,
}

/// One collection's runs, on the queries that all of them are scored on.
pub(crate) struct Sitting {
    pub judged: Judged,
    pub queries: Vec<usize>,
    /// How many of the runs are each system's.
    counts: Vec<usize>,
}

impl SuiteReader {
    /// `has_files` is whether the request names runs or judgements of its own.
    pub fn new(
        input: &SuiteInput,
        has_files: bool,
        groups: &QueryGroups,
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        if has_files {
            return Err(Error::usage("a suite names its own judgements and runs", "Give the suite alone."));
        }
        if groups.are_given() {
            let remedy = "Give that collection's qrels and runs without `--suite`.";
            return Err(Error::usage("a suite's queries are grouped by collection alone", remedy));
        }
        let suite = input.read()?;
        let collections = suite.collections.iter().map(|collection| Collection {
            name: collection.name.clone(),
            qrels: collection.qrels.display().to_string(),
            queries: 0,
        });
        let missing_cells = missing_cells(&suite);
        findings.extend_from_slice(&suite.findings);
        findings.extend(gaps(&missing_cells));
        let contents =
            Contents { suite: input.name(), queries: 0, collections: collections.collect(), missing_cells };
        Ok(Self { suite, contents })
    }

    /// A grid that has no collection yet.
    pub fn grid(&self) -> Grid {
        Grid::new(self.suite.systems.iter().map(|system| system.seeds.len()).collect())
    }

    pub fn qrels(&self, collection: usize) -> QrelsInput {
        QrelsInput::file(self.suite.locate(&self.suite.collections[collection].qrels))
    }

    /// A collection's runs, each with its system's place and its seed.
    pub fn runs(&self, collection: usize) -> impl Iterator<Item = (usize, &str, RunInput)> {
        self.suite.systems.iter().enumerate().flat_map(move |(place, system)| {
            system.runs.range((collection, 0)..(collection + 1, 0)).map(move |(&(_, seed), file)| {
                let seed = system.seeds[seed].as_str();
                (place, seed, self.run(&run_name(&system.name, seed), file))
            })
        })
    }

    fn run(&self, name: &str, file: &Path) -> RunInput {
        RunInput::named(name, self.suite.locate(file))
    }

    pub fn count_queries(&mut self, collection: usize, queries: usize) {
        self.contents.collections[collection].queries = queries;
        self.contents.queries = self.contents.collections.iter().map(|one| one.queries).sum();
    }

    /// Judges each collection's runs in turn. What `visit` notices is said to be of that collection.
    pub fn each_collection(
        &mut self,
        options: &RunOptions,
        measures: &[Measure],
        findings: &mut Vec<Finding>,
        mut visit: impl FnMut(&Sitting, &mut Vec<Finding>),
    ) -> Result<()> {
        let mut noticed = Vec::new();
        for collection in 0..self.suite.collections.len() {
            let (qrels, mut counts) = (self.qrels(collection), vec![0; self.suite.systems.len()]);
            let runs: Vec<_> =
                self.runs(collection).inspect(|run| counts[run.0] += 1).map(|run| run.2).collect();
            let mut judged = match runs.is_empty() {
                true => Judged::default(),
                false => Judged::load(&qrels, &runs, options, measures)
                    .map_err(|error| error.in_file(qrels.name()))?,
            };
            let queries = match runs.is_empty() {
                true => Vec::new(),
                false => judged.shared_queries().map_err(|error| error.in_file(qrels.name()))?,
            };
            let mut own = std::mem::take(&mut judged.findings);
            let sitting = Sitting { judged, queries, counts };
            for (run, evaluation) in sitting.judged.runs.iter().zip(sitting.evaluations()) {
                Doubts::of(&run.name, evaluation, measures, &mut own);
            }
            visit(&sitting, &mut own);
            self.count_queries(collection, sitting.queries.len());
            noticed.extend(self.of_collection(collection, own));
        }
        findings.extend(self.single_seeds());
        findings.extend(condensed(noticed));
        Ok(())
    }

    pub fn of_collection(&self, collection: usize, mut findings: Vec<Finding>) -> Vec<Finding> {
        for finding in &mut findings {
            finding.message = format!("On {}: {}", self.suite.collections[collection].name, finding.message);
        }
        findings
    }

    fn single_seeds(&self) -> Option<Finding> {
        let single = self.suite.systems.iter().filter(|system| system.seeds.len() == 1);
        let names: Vec<_> = single.map(|system| &system.name).collect();
        let message = format!(
            "There is one seed of {}, so the intervals and the tests are of those very runs. If training them \
             again would give other runs, add three seeds or more.",
            listed(&names)
        );
        (!names.is_empty()).then(|| Finding::info(Code::OneSeed, message))
    }
}

impl Sitting {
    /// What `score` makes of each run, by system and then by seed.
    pub fn scores<T>(&self, score: impl Fn(Evaluation) -> T) -> Vec<Vec<T>> {
        let mut runs = self.evaluations().map(score);
        self.counts.iter().map(|&count| runs.by_ref().take(count).collect()).collect()
    }

    fn evaluations(&self) -> impl Iterator<Item = Evaluation<'_>> {
        self.judged.runs.iter().map(|input| Evaluation::new(&self.judged.qrels, &input.run, &self.queries))
    }
}

fn run_name(system: &str, seed: &str) -> String {
    if seed.is_empty() { system.into() } else { format!("{system} (seed {seed})") }
}

fn missing_cells(suite: &Suite) -> Vec<MissingCell> {
    let mut missing = Vec::new();
    for system in &suite.systems {
        for (place, collection) in suite.collections.iter().enumerate() {
            let lacking = system
                .seeds
                .iter()
                .enumerate()
                .filter(|&(seed, _)| !system.runs.contains_key(&(place, seed)));
            missing.extend(lacking.map(|(_, seed)| MissingCell {
                system: system.name.clone(),
                collection: collection.name.clone(),
                seed: Some(seed.clone()).filter(|seed| !seed.is_empty()),
            }));
        }
    }
    missing
}

fn gaps(missing: &[MissingCell]) -> Option<Finding> {
    let name = |cell: &MissingCell| {
        format!("{} on {}", run_name(&cell.system, cell.seed.as_deref().unwrap_or_default()), cell.collection)
    };
    let message = format!(
        "The suite lacks {}: {}. A system that lacks a run has no macro average. Add the run, or take that \
         collection or seed out of the suite.",
        counted(missing.len(), "run", "runs"),
        listed(missing.iter().map(name))
    );
    (!missing.is_empty()).then(|| Finding::warn(Code::MissingCells, message))
}

/// Hundreds of runs would give hundreds of findings that say the same.
pub(crate) fn condensed(findings: Vec<Finding>) -> Vec<Finding> {
    let mut kinds: Vec<Vec<Finding>> = Vec::new();
    for finding in findings {
        match kinds.iter_mut().find(|kind| kind[0].code == finding.code && kind[0].level == finding.level) {
            Some(kind) => kind.push(finding),
            None => kinds.push(vec![finding]),
        }
    }
    for kind in kinds.iter_mut().filter(|kind| kind.len() > MOST_ALIKE) {
        let more = counted(kind.len() - MOST_ALIKE, "more finding is", "more findings are");
        kind.truncate(MOST_ALIKE);
        kind[MOST_ALIKE - 1].message += &format!(" {more} of this kind.");
    }
    kinds.concat()
}
