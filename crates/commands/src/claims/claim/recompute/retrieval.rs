//! The requests of `gate` and `compare`.

use falsum_evidence::{Error, Result};

use super::arguments::Arguments;
use crate::compare::{self, Correction, Requirement, Test};
use crate::gate::{self, PoolInput, Rule};
use crate::inputs::runs::{Measure, RunInput};
use crate::inputs::tables::TableInput;

pub(super) fn gate(arguments: &mut Arguments) -> Result<gate::Request> {
    let mut request = match arguments.file("bench") {
        Some(bench) => gate::Request::of_table(bench),
        None => gate::Request::new(arguments.required_file("qrels")?, run(arguments, "run")?),
    };
    if let Some(measure) = arguments.optional::<String>("measure")? {
        request.measure = measure.parse::<Measure>()?.into();
    }
    request.pool = match (arguments.file("pool"), arguments.optional("pool_size")?) {
        (Some(_), Some(_)) => return Err(Error::input("there is both a pool and a pool size", "Keep one.")),
        (file, size) => file.map(PoolInput::File).or(size.map(PoolInput::Size)).unwrap_or_default(),
    };
    request.candidates = arguments.file("candidates").map(|file| RunInput::named("candidates", file));
    arguments.set("tau", &mut request.tau)?;
    arguments.set("trials", &mut request.trials)?;
    arguments.set("shuffles", &mut request.shuffles)?;
    request.rule = arguments.choice("rule", &[Rule::Full, Rule::Published])?.unwrap_or_default();
    (request.options, request.settings) = (arguments.group()?, arguments.settings()?);
    Ok(request)
}

pub(super) fn compare(arguments: &mut Arguments) -> Result<compare::Request> {
    let mut request = match arguments.file("scores") {
        Some(scores) => compare::Request::of_scores(scores),
        None => {
            let qrels = arguments.required_file("qrels")?;
            compare::Request::new(qrels, [run(arguments, "baseline")?, run(arguments, "run")?])
        }
    };
    request.measures = Measure::parse_list(&arguments.words("measure")?)?;
    request.test = arguments.choice("test", &[Test::Permutation, Test::T])?.unwrap_or_default();
    request.correction = arguments.choice("correction", &[Correction::Holm, Correction::Tukey])?;
    request.require = arguments
        .choice("require", &[Requirement::Better, Requirement::NotWorse, Requirement::Equivalent])?;
    arguments.set("margin", &mut request.margin)?;
    arguments.set("resamples", &mut request.resamples)?;
    arguments.set("all_pairs", &mut request.all_pairs)?;
    request.groups.queries = arguments.file("queries").map(TableInput::file);
    arguments.set("by", &mut request.groups.by)?;
    arguments.set("cluster", &mut request.groups.cluster)?;
    (request.options, request.settings) = (arguments.group()?, arguments.settings()?);
    Ok(request)
}

/// A run goes by its role, so that a criterion's path doesn't depend on a file's name.
fn run(arguments: &mut Arguments, role: &'static str) -> Result<RunInput> {
    Ok(RunInput::named(role, arguments.required_file(role)?))
}
