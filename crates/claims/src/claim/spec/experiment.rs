//! The `experiment` section of a spec.

use std::collections::BTreeMap;
use std::time::Duration;

use falsum_evidence::Result;
use falsum_evidence::wording::{did_you_mean, quoted};
use serde_json::{Map, Value};

use super::Field;
use crate::claim::inputs::SUITE;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(300);
pub(super) const KEYS: [&str; 8] =
    ["command", "metric_fn", "result", "recompute", "data", "dataset", "timeout_s", "tolerance"];
const RECIPE_KEYS: [&str; 4] = ["command", "data", "output", "options"];
/// The commands whose every result rests on a test of significance.
const TESTS: [&str; 5] = ["gate", "compare", "route fit", "judge check", "tune"];
/// The options that make a test of any other command.
const BARS: [&str; 2] = ["min", "max"];

#[derive(Debug, Clone)]
pub(in crate::claim) struct Experiment {
    /// Absent only when Falsum recomputes the claim from files that exist already.
    pub(in crate::claim) command: Option<String>,
    pub(in crate::claim) time_limit: Duration,
    /// Files and folders that are hashed into the lock.
    pub(in crate::claim) data: Vec<String>,
    /// How far a replayed figure may move.
    pub(in crate::claim) tolerance: Option<f64>,
    pub(in crate::claim) measure: Measure,
}

/// Where the figures come from.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::claim) enum Measure {
    /// A Python function, as `module:function`.
    Function(String),
    /// The JSON that the command prints.
    Stdout,
    /// A JSON file that the command writes.
    File(String),
    /// One of Falsum's commands.
    Recompute(Recipe),
}

/// A command of Falsum's, with its files by role.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::claim) struct Recipe {
    pub(in crate::claim) command: String,
    /// The evaluation data, which is hashed into the lock.
    pub(in crate::claim) data: BTreeMap<String, String>,
    /// The system's output, which is hashed at each run.
    pub(in crate::claim) output: BTreeMap<String, String>,
    pub(in crate::claim) options: Map<String, Value>,
}

impl Recipe {
    /// Every file, with its role.
    pub(in crate::claim) fn sources(&self) -> impl Iterator<Item = (&String, &String)> {
        self.data.iter().chain(&self.output)
    }
}

impl Experiment {
    pub(super) fn read(section: &Field) -> Result<Self> {
        let measure = measure(section)?;
        let command = match measure {
            Measure::Recompute(_) => section.maybe("command", Field::text)?,
            _ => Some(section.required("command")?.text()?),
        };
        let seconds =
            section.maybe("timeout_s", |f| f.number_that(|s| s > 0.0 && s <= 1e9, "above 0, in seconds"))?;
        Ok(Self {
            command,
            time_limit: seconds.map_or(DEFAULT_TIME_LIMIT, Duration::from_secs_f64),
            data: section.maybe("data", Field::texts)?.unwrap_or_default(),
            tolerance: section
                .maybe("tolerance", |f| f.number_that(|tolerance| tolerance >= 0.0, "0 or more"))?,
            measure,
        })
    }

    pub(in crate::claim) fn recipe(&self) -> Option<&Recipe> {
        if let Measure::Recompute(recipe) = &self.measure { Some(recipe) } else { None }
    }

    pub(super) fn is_a_test(&self) -> bool {
        self.recipe().is_some_and(|recipe| {
            TESTS.contains(&recipe.command.as_str())
                || BARS.iter().any(|bar| recipe.options.contains_key(*bar))
        })
    }
}

fn measure(section: &Field) -> Result<Measure> {
    match ["metric_fn", "result", "recompute"].map(|key| section.optional(key)) {
        [Some(function), None, None] => function_name(&function).map(Measure::Function),
        [None, Some(file), None] => file.text().map(Measure::File),
        [None, None, Some(section)] => recipe(&section).map(Measure::Recompute),
        [None, None, None] => Ok(Measure::Stdout),
        _ => Err(section
            .error("has several sources of figures", "Keep one of `metric_fn`, `result` and `recompute`.")),
    }
}

fn function_name(field: &Field) -> Result<String> {
    let name = field.text()?;
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_');
    match name.split_once(':') {
        Some((module, function)) if module.split('.').all(is_word) && is_word(function) => Ok(name),
        _ => Err(field.error(&format!("is {}", quoted(&name)), "Write it as `package.module:function`.")),
    }
}

fn recipe(section: &Field) -> Result<Recipe> {
    if let Some((key, field)) =
        section.entries()?.iter().find(|(key, _)| !RECIPE_KEYS.contains(&key.as_str()))
    {
        return Err(field.error("means nothing here", did_you_mean(key, RECIPE_KEYS)));
    }
    let options = section.maybe("options", Field::entries)?.unwrap_or_default();
    let recipe = Recipe {
        command: section.required("command")?.text()?,
        data: section.maybe("data", Field::named_texts)?.unwrap_or_default(),
        output: section.maybe("output", Field::named_texts)?.unwrap_or_default(),
        options: options.iter().map(|(key, field)| (key.replace('-', "_"), field.node.to_json())).collect(),
    };
    // What a figure is judged against must be locked, or an edit to it would be only another attempt.
    let is_truth = |role: &str| {
        ["qrels", "human", "labels", SUITE].contains(&role)
            || (role, &*recipe.command) == ("reference", "judge agree")
    };
    match recipe.output.keys().find(|role| recipe.data.contains_key(*role) || is_truth(role)) {
        Some(role) => {
            Err(section.error(&format!("has {} under `output`", quoted(role)), "Keep it under `data` alone."))
        }
        None => Ok(recipe),
    }
}
