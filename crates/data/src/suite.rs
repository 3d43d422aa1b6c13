//! Which run belongs to which system, collection and seed: a table that lists them, or a folder that holds them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};

use crate::input::stem;
use crate::table::{Column, ReadOptions, Table};
use crate::{folder, output, root};

/// The columns that a suite's table must have. It may have `seed` too.
pub const COLUMNS: [&str; 4] = ["collection", "qrels", "system", "run"];
/// Where a suite's folder keeps its judgements.
pub const QRELS_FOLDER: &str = "qrels";
const LAYOUT: &str = "A suite's folder holds qrels/COLLECTION.txt, and SYSTEM/COLLECTION.run or \
                      SYSTEM/SEED/COLLECTION.run.";

/// The files of an experiment. Each path is as the suite gives it: [`Suite::locate`] finds the file.
#[derive(Debug, Clone, Default)]
pub struct Suite {
    /// In the order of the table, or of their names.
    pub collections: Vec<Collection>,
    /// In the same order. The first is the baseline.
    pub systems: Vec<System>,
    /// What reading it noticed.
    pub findings: Vec<Finding>,
    base: PathBuf,
}

/// Queries that are judged together.
#[derive(Debug, Clone)]
pub struct Collection {
    /// Its name.
    pub name: String,
    /// Its judgements.
    pub qrels: PathBuf,
}

/// One recipe, which may have been run with several seeds.
#[derive(Debug, Clone)]
pub struct System {
    /// Its name.
    pub name: String,
    /// Every seed that it has on any collection. A run without one has the empty seed.
    pub seeds: Vec<String>,
    /// By the place of the collection, and then of the seed.
    pub runs: BTreeMap<(usize, usize), PathBuf>,
}

impl Suite {
    /// Reads a table or a folder.
    pub fn read(path: &Path) -> Result<Self> {
        root::check(path)?;
        if path.is_dir() {
            return Self::of_folder(path).map_err(|error| error.in_file(path));
        }
        // A pipe is in no folder.
        let base = path.parent().filter(|_| path.is_file() && !path.starts_with("/dev"));
        Self::of_table(&read_table(path)?, base.unwrap_or(Path::new("")))
    }

    /// A table with one row a run, whose paths start from `base`.
    pub fn of_table(table: &Table, base: &Path) -> Result<Self> {
        let [collection, qrels, system, run] = COLUMNS.map(|name| table.column(name));
        let (collection, qrels, system, run) = (collection?, qrels?, system?, run?);
        let seed = table.find(&["seed"])?;
        let mut suite = Self { base: base.into(), findings: table.findings().to_vec(), ..Self::default() };
        for row in 0..table.len() {
            let collection = (collection.id(row)?, suite.file(&qrels, row)?);
            let seed = seed.as_ref().and_then(|seeds| seeds.value(row)).unwrap_or_default();
            let (system, run) = (system.id(row)?, suite.file(&run, row)?);
            let added = suite.collection(collection).and_then(|place| suite.add(place, system, seed, run));
            added.map_err(|error| table.error(row, error.cause(), error.remedy()))?;
        }
        suite.with_runs("Give it a row for each run.").map_err(|error| error.in_file(table.name()))
    }

    /// The judgements that a table names, whether or not its runs are there yet.
    pub fn qrels_of_table(path: &Path) -> Result<Vec<PathBuf>> {
        let qrels = read_table(path)?.column("qrels")?;
        Ok((0..qrels.len()).filter_map(|row| qrels.value(row)).map(PathBuf::from).collect())
    }

    /// Where a file of the suite is.
    pub fn locate(&self, file: &Path) -> PathBuf {
        self.base.join(file)
    }

    /// Every run's file.
    pub fn runs(&self) -> impl Iterator<Item = &PathBuf> {
        self.systems.iter().flat_map(|system| system.runs.values())
    }

    /// Makes this system the first.
    pub fn lead_with(&mut self, name: &str) -> Result<()> {
        let Some(place) = self.systems.iter().position(|system| system.name == name) else {
            let remedy = did_you_mean(name, self.systems.iter().map(|system| &system.name));
            return Err(Error::usage(format!("the suite has no system {}", quoted(name)), remedy));
        };
        self.systems[..=place].rotate_right(1);
        Ok(())
    }

    fn of_folder(path: &Path) -> Result<Self> {
        let mut suite = Self { base: path.into(), ..Self::default() };
        let (mut others, mut passed_over) = (Vec::new(), Vec::new());
        for (name, _) in folder::files(path, |name| !name.starts_with('.'))? {
            match name.split('/').collect::<Vec<_>>()[..] {
                [QRELS_FOLDER, file] => _ = suite.collection((&stem(file.as_ref()), Some((&name).into())))?,
                [_] => {}
                _ => others.push(name),
            }
        }
        if suite.collections.is_empty() {
            return Err(Error::input(format!("there are no judgements under {QRELS_FOLDER}/"), LAYOUT));
        }
        let is_run = |name: &str| name.ends_with(".run") || name.ends_with(".run.gz");
        // Beside scifact.run, scifact.json holds something else.
        let with_runs: Vec<_> =
            others.iter().filter(|name| is_run(name)).map(|name| Path::new(name).parent()).collect();
        for name in &others {
            let (parts, collection) = (name.split('/').collect::<Vec<_>>(), stem(name.as_ref()));
            let place = suite.collections.iter().position(|known| known.name == collection);
            let is_wanted = is_run(name) || !with_runs.contains(&Path::new(name).parent());
            match (&parts[..], place.filter(|_| is_wanted && parts[0] != QRELS_FOLDER)) {
                ([system, _], Some(place)) => suite.add(place, system, "", Some(name.into()))?,
                ([system, seed, _], Some(place)) => suite.add(place, system, seed, Some(name.into()))?,
                (_, None) if is_run(name) => {
                    return Err(Error::input(format!("the run {} has no judgements", quoted(name)), LAYOUT));
                }
                _ => passed_over.push(name),
            }
        }
        if !passed_over.is_empty() {
            let message = format!("Not read as runs: {}. {LAYOUT}", listed(passed_over));
            suite.findings.push(Finding::info(Code::NotInSuite, message));
        }
        suite.with_runs(LAYOUT)
    }

    fn with_runs(self, remedy: &str) -> Result<Self> {
        if self.runs().next().is_none() {
            Err(Error::input("the suite has no run", remedy))
        } else {
            Ok(self)
        }
    }

    /// The file that a cell names, if it names one. All are looked for before any is read.
    fn file(&self, column: &Column, row: usize) -> Result<Option<PathBuf>> {
        let Some(name) = column.value(row) else { return Ok(None) };
        let path = self.locate(name.as_ref());
        root::check_place(&path)?;
        if path.is_file() {
            return Ok(Some(name.into()));
        }
        let remedy =
            "Paths start from the table's own folder. For a run that wasn't made, leave the cell empty.";
        Err(column.error(row, format!("there is no file {}", quoted(&path.to_string_lossy())), remedy))
    }

    /// The place of a collection, which is added if it is new.
    fn collection(&mut self, (name, qrels): (&str, Option<PathBuf>)) -> Result<usize> {
        let refused = |fault: String| {
            Err(Error::input(
                format!("the collection {} has {fault}", quoted(name)),
                "Give it one file of judgements.",
            ))
        };
        match (self.collections.iter().position(|known| known.name == name), qrels) {
            (Some(place), Some(qrels)) if !self.is_same(&qrels, &self.collections[place].qrels) => {
                refused(format!("two qrels, {}", both(&self.collections[place].qrels, &qrels)))
            }
            (Some(place), _) => Ok(place),
            (None, Some(qrels)) => {
                self.collections.push(Collection { name: name.into(), qrels });
                Ok(self.collections.len() - 1)
            }
            (None, None) => refused("no qrels on its first row".into()),
        }
    }

    fn add(&mut self, collection: usize, name: &str, seed: &str, run: Option<PathBuf>) -> Result<()> {
        let place = self.systems.iter().position(|system| system.name == name).unwrap_or_else(|| {
            self.systems.push(System { name: name.into(), seeds: Vec::new(), runs: BTreeMap::new() });
            self.systems.len() - 1
        });
        let seeds = &mut self.systems[place].seeds;
        let seed = seeds.iter().position(|known| known == seed).unwrap_or_else(|| {
            seeds.push(seed.into());
            seeds.len() - 1
        });
        let Some(run) = run else { return Ok(()) };
        let (runs, title) = (&self.systems[place].runs, quoted(&self.collections[collection].name));
        if let Some(earlier) = runs.get(&(collection, seed)) {
            let cause = format!("{} has two runs on {title}, {}", quoted(name), both(earlier, &run));
            return Err(Error::input(cause, "Keep one, or give each a seed of its own."));
        }
        if runs.range((collection, 0)..(collection + 1, 0)).any(|(_, earlier)| self.is_same(earlier, &run)) {
            let cause = format!("two seeds of {} on {title} are one file", quoted(name));
            return Err(Error::input(
                cause,
                "Give each seed its own run. A system without seeds needs one row.",
            ));
        }
        // Beside the seeds' runs it is often their average, or an ensemble.
        let seeds = &self.systems[place].seeds;
        if runs.keys().any(|&(_, other)| seeds[other].is_empty() != seeds[seed].is_empty()) {
            return Err(Error::input(
                format!("{} has runs with a seed, and a run without one", quoted(name)),
                "Give that run its seed, or make it a system of its own.",
            ));
        }
        self.systems[place].runs.insert((collection, seed), run);
        Ok(())
    }

    fn is_same(&self, a: &Path, b: &Path) -> bool {
        a == b || output::is_same_file(&self.locate(a), &self.locate(b))
    }
}

fn read_table(path: &Path) -> Result<Table> {
    Table::read(path, &ReadOptions { expected: COLUMNS.map(String::from).into(), ..ReadOptions::default() })
}

fn both(a: &Path, b: &Path) -> String {
    format!("{} and {}", quoted(&a.to_string_lossy()), quoted(&b.to_string_lossy()))
}
