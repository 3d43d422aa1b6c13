//! The seam between a claim and the command that recomputes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use falsum_evidence::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::spec::{Recipe, Spec};
use super::{Project, inputs};

/// Runs Falsum's own commands for the specs that name one.
pub trait Recompute {
    /// Refuses a job that couldn't run, without reading its files.
    fn check(&self, job: &Job) -> Result<()>;

    /// Runs the job.
    fn recompute(&self, job: &Job) -> Result<Recomputed>;
}

/// A spec's `recompute` section, with its files found.
#[derive(Debug, Clone)]
pub struct Job {
    /// Such as `compare`.
    pub command: String,
    /// The evaluation data and the system's output, by role.
    pub files: BTreeMap<String, PathBuf>,
    /// The command's options, with underscores in their names.
    pub options: Map<String, Value>,
    /// The level of this attempt's tests.
    pub alpha: f64,
}

/// What a [`Job`] gave.
#[derive(Debug, Clone)]
pub struct Recomputed {
    /// The command's report.
    pub report: Value,
    /// How many queries or items it rests on, where the report's usual fields don't say.
    pub sample_size: Option<u64>,
    /// How it was computed.
    pub method: Method,
}

/// What a replay needs to know of how figures were computed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Method {
    /// It goes up whenever a correction changes the command's figures.
    pub version: u32,
    /// How far another processor may move a figure.
    pub tolerance: f64,
}

impl Job {
    pub(super) fn new(project: &Project, spec: &Spec, recipe: &Recipe) -> Result<Self> {
        let files =
            recipe.sources().map(|(role, source)| Ok((role.clone(), inputs::locate(project, source)?)));
        Ok(Self {
            command: recipe.command.clone(),
            files: files.collect::<Result<_>>()?,
            options: recipe.options.clone(),
            alpha: spec.alpha_per_attempt(),
        })
    }

    /// Names each file in a report as the spec does, so that no machine's paths are kept.
    pub(super) fn restore_names(&self, recipe: &Recipe, report: &mut Value) {
        match report {
            Value::String(text) => {
                for (role, source) in recipe.sources() {
                    *text = text.replace(self.files[role].to_string_lossy().as_ref(), source);
                }
                if let Some(folder) =
                    recipe.data.get(inputs::SUITE).and_then(|suite| Path::new(suite).parent())
                    && let Some(found) =
                        self.files[inputs::SUITE].parent().filter(|found| found.is_absolute())
                {
                    *text = text.replace(
                        found.join("").to_string_lossy().as_ref(),
                        &folder.join("").to_string_lossy(),
                    );
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.restore_names(recipe, item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.restore_names(recipe, field)),
            _ => {}
        }
    }
}
