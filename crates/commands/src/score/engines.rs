//! The local models behind the critics, each loaded once, when it is first needed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use falsum_critics::Unscored;
use falsum_evidence::wording::counted;
use falsum_evidence::{Finding, Result};
use falsum_models::{Embedder, Nli, Probabilities, Runtime};

use super::texts::Item;

/// An NLI model with the rows that it has read, so that its two critics share one forward pass.
pub(super) struct NliPass {
    pub model: Nli,
    rows: HashMap<usize, Result<Vec<Probabilities>, Unscored>>,
    /// How many sources needed several windows, and how many those came to.
    windowed: (usize, usize),
}

impl NliPass {
    /// The probabilities in each window of each item.
    pub fn windows(&mut self, items: &[Item]) -> Result<Vec<Result<&[Probabilities], Unscored>>> {
        let new: Vec<_> = items.iter().filter(|item| !self.rows.contains_key(&item.row)).collect();
        let pairs: Vec<_> = new.iter().map(|item| (&*item.source, item.candidates[0])).collect();
        for (item, windows) in new.iter().zip(self.model.classify(&pairs)?) {
            if let Ok(windows @ [_, _, ..]) = windows.as_deref() {
                self.windowed = (self.windowed.0 + 1, self.windowed.1 + windows.len());
            }
            self.rows.insert(item.row, windows.map_err(Unscored::new));
        }
        Ok(items.iter().map(|item| self.rows[&item.row].as_deref().map_err(Clone::clone)).collect())
    }

    pub fn forget_rows(&mut self) {
        self.rows.clear();
    }

    pub fn findings(&self) -> Vec<Finding> {
        let (sources, windows) = self.windowed;
        let message = format!(
            "{} longer than the NLI model's window, and read in {windows} overlapping windows. Support that is \
             spread over several windows can be missed.",
            counted(sources, "source was", "sources were")
        );
        let windowed = (sources > 0).then(|| Finding::info("windowed-sources", message));
        windowed.into_iter().chain(self.model.findings()).collect()
    }
}

/// The models in use, by name. `None` is the default.
pub(super) struct Engines<'a> {
    runtime: Runtime,
    nli_labels: &'a [String],
    pub embedder: Option<Embedder>,
    pub nli: HashMap<Option<&'a str>, NliPass>,
}

impl<'a> Engines<'a> {
    pub fn new(runtime: Runtime, nli_labels: &'a [String]) -> Self {
        Self { runtime, nli_labels, embedder: None, nli: HashMap::new() }
    }

    pub fn embedder(&mut self, name: Option<&str>) -> Result<&Embedder> {
        let embedder = self.embedder.take().map_or_else(|| Embedder::load(name, &self.runtime), Ok)?;
        Ok(self.embedder.insert(embedder))
    }

    pub fn nli(&mut self, name: Option<&'a str>) -> Result<&mut NliPass> {
        Ok(match self.nli.entry(name) {
            Entry::Occupied(pass) => pass.into_mut(),
            Entry::Vacant(place) => place.insert(NliPass {
                model: Nli::load(name, self.nli_labels, &self.runtime)?,
                rows: HashMap::new(),
                windowed: (0, 0),
            }),
        })
    }
}
