//! Builds another command's request from a spec's `recompute` section, and runs it.

mod arguments;
mod labelled;
mod retrieval;

use falsum_claims::claim::{Job, Method, Recompute, Recomputed};
use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Result};
use serde::Serialize;
use serde_json::Value;

use crate::{calibrate, compare, gate, route};
use arguments::Arguments;

/// The commands that a spec can name, each with the version of its method. Raise a version with any
/// change that moves the command's figures, so that a replay says so rather than failing.
const METHODS: [(&str, u32); 5] =
    [("gate", 1), ("compare", 1), ("calibrate", 1), ("route fit", 1), ("study", 1)];
/// Platforms differ in the last bits of `ln` and `exp`, and in nothing else that these commands use.
const ARITHMETIC_TOLERANCE: f64 = 1e-9;

/// Measures these parts of one of Falsum's own studies, and returns its report.
pub type Studies = fn(study: &str, parts: &[String]) -> Result<Value>;

/// Falsum's commands, and its studies where the caller can reach them.
pub(super) struct Commands(pub(super) Option<Studies>);

enum Request {
    Gate(Box<gate::Request>),
    Compare(Box<compare::Request>),
    Calibrate(Box<calibrate::Request>),
    Route(Box<route::FitRequest>),
    Study { name: String, parts: Vec<String> },
}

impl Recompute for Commands {
    fn check(&self, job: &Job) -> Result<()> {
        request(job).map(drop)
    }

    fn recompute(&self, job: &Job) -> Result<Recomputed> {
        let (request, version) = request(job)?;
        let mut method = Method { version, tolerance: ARITHMETIC_TOLERANCE };
        let (report, sample_size) = match request {
            Request::Gate(request) => (json(gate::run(&request)?)?, None),
            Request::Compare(request) => (json(compare::run(&request)?)?, None),
            Request::Calibrate(request) => {
                let report = calibrate::run(&request)?;
                (json(&report)?, report.critics.iter().map(|critic| critic.assessment.n as u64).min())
            }
            Request::Route(request) => {
                let report = route::fit(&request)?;
                (json(&report)?, Some((report.learned_from + report.tested_on) as u64))
            }
            Request::Study { name, parts } => (self.study(&name, &parts, &mut method.tolerance)?, None),
        };
        Ok(Recomputed { report, sample_size, method })
    }
}

impl Commands {
    /// A part that runs a model has a tolerance of its own, since processors round differently.
    fn study(&self, name: &str, parts: &[String], tolerance: &mut f64) -> Result<Value> {
        let out_of_reach = || Error::blocked("a study can't be run from here", "Use the `falsum` command.");
        let report = self.0.ok_or_else(out_of_reach)?(name, parts)?;
        for part in report["parts"].as_object().into_iter().flat_map(|parts| parts.values()) {
            if let Some(reason) = part["blocked"].as_str() {
                return Err(Error::blocked(format!("the study {} can't be measured", quoted(name)), reason));
            }
            *tolerance = tolerance.max(part["tolerance"].as_f64().unwrap_or_default());
        }
        Ok(report)
    }
}

fn request(job: &Job) -> Result<(Request, u32)> {
    let Some(&(command, version)) = METHODS.iter().find(|(name, _)| *name == job.command) else {
        let remedy = did_you_mean(&job.command, METHODS.map(|(name, _)| name));
        return Err(Error::usage(format!("{} can't be recomputed", quoted(&job.command)), remedy));
    };
    let mut arguments = Arguments::new(job);
    let request = match command {
        "gate" => Request::Gate(retrieval::gate(&mut arguments)?.into()),
        "compare" => Request::Compare(retrieval::compare(&mut arguments)?.into()),
        "calibrate" => Request::Calibrate(labelled::calibrate(&mut arguments)?.into()),
        "route fit" => Request::Route(labelled::route(&mut arguments)?.into()),
        _ => {
            // A study finds its own files. The spec names them so that they are hashed.
            arguments.other_files();
            Request::Study { name: arguments.required("name")?, parts: arguments.words("part")? }
        }
    };
    arguments.finish().map(|()| (request, version))
}

fn json(report: impl Serialize) -> Result<Value> {
    serde_json::to_value(report).map_err(Error::unexpected)
}
