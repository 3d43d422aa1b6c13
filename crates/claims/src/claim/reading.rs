//! The figures that a run gave, from a JSON result or from a Python function.

use std::collections::BTreeMap;
use std::io::ErrorKind as IoErrorKind;
use std::path::Path;
use std::process::Command;

use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::criterion::{Criterion, shown};
use super::project::{RESULT, STDOUT, parse_json};
use super::spec::{Measure, Spec};
use super::{Project, lookup};
use crate::process::{self, Ending, Options};

const CALLER: &str = include_str!("metric_fn.py");
/// The caller's exit code when the function can't be imported.
const CANNOT_LOAD: i32 = 2;
/// Where a result is expected to give its sample size, unless the spec says.
const SAMPLE_SIZES: [&str; 3] = ["n", "sample_size", "queries"];

/// A run's figure for each metric that the criteria name. An undefined figure is `null`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Reading {
    pub(super) figures: BTreeMap<String, Value>,
    pub(super) sample_size: Option<u64>,
}

impl Reading {
    /// Measures the run that is kept in `folder`.
    pub(super) fn of_run(project: &Project, spec: &Spec, folder: &Path) -> Result<Self> {
        let file = folder.join(match &spec.experiment.measure {
            Measure::Function(name) => {
                let answer = call(project, spec, name, folder)?;
                return Self::of_result(spec, &answer["figures"], count(&answer["n"])?);
            }
            Measure::Stdout => STDOUT,
            Measure::File(_) | Measure::Recompute(_) => RESULT,
        });
        let text = falsum_data::input::Input::open(&file)?.read_text()?;
        // A command may log as it goes, and print its result last.
        let last_line = text.trim_end().lines().next_back().unwrap_or_default();
        let result = parse_json(&text).or_else(|error| parse_json(last_line).map_err(|_| error));
        result.and_then(|result| Self::of_result(spec, &result, None)).map_err(|error| error.in_file(file))
    }

    /// Picks the figures out of a result. A bare value is the figure of the spec's only metric.
    pub(super) fn of_result(spec: &Spec, result: &Value, sample_size: Option<u64>) -> Result<Self> {
        let is_bare = !result.is_object() && !result.is_array();
        if is_bare && spec.criteria.iter().any(|criterion| criterion.metric != spec.criteria[0].metric) {
            let remedy = "Return a mapping from each metric's name to its figure.";
            return Err(Error::input(
                "the criteria name several metrics, and the result is one value",
                remedy,
            ));
        }
        let mut figures = BTreeMap::new();
        for criterion in &spec.criteria {
            let figure = if is_bare { result } else { find(result, &criterion.metric)? };
            check_type(criterion, figure)?;
            figures.insert(criterion.metric.clone(), figure.clone());
        }
        let usual = || SAMPLE_SIZES.iter().find_map(|path| count(lookup::find(result, path).ok()?).ok()?);
        let sample_size = match &spec.sample_size {
            Some(path) => count(find(result, path)?)?,
            None => sample_size.or_else(usual),
        };
        Ok(Self { figures, sample_size })
    }

    pub(super) fn figure(&self, metric: &str) -> &Value {
        self.figures.get(metric).unwrap_or(&Value::Null)
    }

    /// Whether the two differ on a metric that both have.
    pub(super) fn contradicts(&self, other: &Self) -> bool {
        let differ = |ours: &Value, theirs: &Value| match (ours.as_f64(), theirs.as_f64()) {
            (Some(ours), Some(theirs)) => ours != theirs,
            _ => ours != theirs,
        };
        self.figures
            .iter()
            .any(|(metric, ours)| other.figures.get(metric).is_some_and(|theirs| differ(ours, theirs)))
    }
}

fn find<'a>(result: &'a Value, path: &str) -> Result<&'a Value> {
    lookup::find(result, path).map_err(|choices| {
        let typed = path.rsplit('.').next().unwrap_or(path);
        Error::input(format!("the result has no {}", quoted(path)), did_you_mean(typed, choices))
    })
}

fn check_type(criterion: &Criterion, figure: &Value) -> Result<()> {
    if figure.is_null() || criterion.direction.holds(figure, &criterion.threshold).is_some() {
        return Ok(());
    }
    let (metric, threshold) = (quoted(&criterion.metric), quoted(&shown(&criterion.threshold)));
    Err(Error::input(
        format!("{metric} can't be compared with {threshold}, because it is of another type"),
        "Name one figure, such as `ci.low` for an interval's lower end.",
    ))
}

fn count(value: &Value) -> Result<Option<u64>> {
    match value.as_f64() {
        Some(count) if count >= 0.0 && count.fract() == 0.0 => Ok(Some(count as u64)),
        None if value.is_null() => Ok(None),
        _ => Err(Error::input(
            format!("the sample size is {}", quoted(&shown(value))),
            "Report a whole number.",
        )),
    }
}

fn call(project: &Project, spec: &Spec, name: &str, folder: &Path) -> Result<Value> {
    let folder = std::path::absolute(folder).map_err(|error| Error::reading(folder, &error))?;
    let chosen = std::env::var_os("FALSUM_PYTHON").filter(|python| !python.is_empty());
    for python in chosen.map_or_else(|| vec!["python3".into(), "python".into()], |python| vec![python]) {
        let mut command = Command::new(python);
        command.args(["-B", "-c", CALLER, name]).arg(&folder).current_dir(project.working_directory());
        let finished = match process::run(
            command,
            Options { time_limit: Some(spec.experiment.time_limit), echo: false },
        ) {
            Err(error) if error.kind() == IoErrorKind::NotFound => continue,
            finished => finished.map_err(Error::unexpected)?,
        };
        let complaint = String::from_utf8_lossy(&finished.stderr);
        let complaint = complaint.trim_end().lines().next_back().unwrap_or("it gave no reason");
        let (kind, cause) = match finished.ending {
            Ending::Exited(0) => return parse_json(&String::from_utf8_lossy(&finished.stdout)),
            Ending::Exited(CANNOT_LOAD) => (ErrorKind::Input, format!("can't be loaded: {complaint}")),
            Ending::Exited(_) => (ErrorKind::Unexpected, format!("failed: {complaint}")),
            Ending::TimedOut => (ErrorKind::Unexpected, "ran past `experiment.timeout_s`".into()),
        };
        let remedy = "It is imported from the project's root, and called with the run's folder.";
        return Err(Error::new(kind, format!("the metric function {} {cause}", quoted(name)), remedy));
    }
    Err(Error::blocked(
        "`metric_fn` needs Python, and none was found",
        "Install it, or name it in FALSUM_PYTHON.",
    ))
}
