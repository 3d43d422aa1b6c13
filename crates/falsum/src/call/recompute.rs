//! A claim's `recompute` section as a call, so that any command with a figure can be a claim's subject.

use std::path::Path;

use falsum_commands::claim::{Job, Method, Recompute, Recomputed};
use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Result};
use falsum_studies::MODEL_TOLERANCE;
use serde_json::Value;

use super::{Argument, Call, Command, Given, Kind, catalogue};

/// The version of each command's method, where it isn't 1. Raise it with any change that moves the
/// command's figures, so that a replay says so rather than failing.
const METHODS: &[(&str, u32)] = &[
    ("audit", 2),
    ("calibrate", 2),
    ("compare", 2),
    ("estimate", 2),
    ("gate", 2),
    ("judge agree", 2),
    ("judge check", 2),
    ("route fit", 2),
    ("tune", 2),
];
/// These keep records or files, or look at the machine, and give no figure.
const WITHOUT_FIGURES: [&str; 10] =
    ["claim", "ledger", "lock", "data", "report", "doctor", "cache", "demo", "embed", "sample"];
/// These may run a model, whose figures differ from one processor to another.
const WITH_MODELS: [&str; 4] = ["score", "route apply", "retrieve", "rerank"];
/// Platforms differ in the last bits of `ln` and `exp`, and in nothing else that the other commands use.
const ARITHMETIC_TOLERANCE: f64 = 1e-9;
/// The roles that come first among a command's runs. `compare` needs both.
const FIRST_RUNS: [&str; 2] = ["baseline", "run"];

/// Falsum's commands, as a claim runs them.
pub struct Commands;

impl Recompute for Commands {
    fn check(&self, job: &Job) -> Result<()> {
        let command = subject(job)?;
        call(command, job)?.check()
    }

    fn recompute(&self, job: &Job) -> Result<Recomputed> {
        let command = subject(job)?;
        let reply = call(command, job)?.run_here()?;
        let report = reply.json()?;
        let runs_models = WITH_MODELS.contains(&&*command.name);
        let mut tolerance = if runs_models { MODEL_TOLERANCE } else { ARITHMETIC_TOLERANCE };
        // Each part of a study has its own.
        for part in report["parts"].as_object().into_iter().flat_map(|parts| parts.values()) {
            if let Some(reason) = part["blocked"].as_str() {
                return Err(Error::blocked("the study can't be measured", reason));
            }
            tolerance = tolerance.max(part["tolerance"].as_f64().unwrap_or_default());
        }
        let version =
            METHODS.iter().find(|(name, _)| *name == command.name).map_or(1, |(_, version)| *version);
        Ok(Recomputed { report, sample_size: reply.sample_size(), method: Method { version, tolerance } })
    }
}

fn subject(job: &Job) -> Result<&'static Command> {
    let has_figures =
        |command: &&Command| !WITHOUT_FIGURES.contains(&command.name.split(' ').next().unwrap_or_default());
    let mut subjects = catalogue().iter().filter(has_figures);
    let names = subjects.clone().map(|command| &command.name);
    subjects.find(|command| command.name == job.command).ok_or_else(|| {
        Error::usage(
            format!("{} can't be recomputed", quoted(&job.command)),
            did_you_mean(&job.command, names),
        )
    })
}

fn call(command: &Command, job: &Job) -> Result<Call> {
    let mut call = Call::new(&command.name).with("alpha", Value::from(job.alpha));
    for (name, value) in &job.options {
        let argument = command.argument(name)?;
        check_option(command, argument, value)?;
        // In a spec, one word is one item, whatever commas it has.
        let is_word = argument.is_list && value.is_string();
        call = call.with(name, if is_word { Value::Array(vec![value.clone()]) } else { value.clone() });
    }
    with_files(call, command, job)
}

/// An option may not reach what the lock doesn't hold, or change what the attempts share.
fn check_option(command: &Command, argument: &Argument, value: &Value) -> Result<()> {
    let remedy = match &*argument.name {
        "alpha" | "confidence" => "Set `falsification.alpha`, which is shared among the attempts.",
        "seed" => return Ok(()),
        // Or replaying a stranger's claim could send them a key.
        name if name.ends_with("_url") || name.ends_with("_key_env") => "Name the server in the environment.",
        "model" | "rerank" if names_a_folder(value) => {
            "A folder's weights aren't hashed. Give NAME@REVISION."
        }
        _ if argument.kind.takes_data() => "Name its file under `data` or `output`.",
        _ if argument.is_common || argument.kind == Kind::Path => "Leave it out.",
        _ => return Ok(()),
    };
    Err(Error::input(
        format!("`{}` takes no option {} in a spec", command.name, quoted(&argument.name)),
        remedy,
    ))
}

fn names_a_folder(models: &Value) -> bool {
    match models {
        Value::String(word) => {
            word.split('=').any(|name| name.starts_with(['.', '/']) || Path::new(name).is_dir())
        }
        Value::Array(models) => models.iter().any(names_a_folder),
        Value::Object(models) => models.values().any(names_a_folder),
        _ => false,
    }
}

/// A role is an argument's name. Any other names one of the command's runs, judges or critics, so that a
/// criterion's path doesn't depend on a file's name.
fn with_files(mut call: Call, command: &Command, job: &Job) -> Result<Call> {
    let inputs = || command.arguments.iter().filter(|argument| argument.kind.takes_data());
    let mut others = Vec::new();
    for (role, path) in &job.files {
        let named = (role.clone(), Given::Path(path.clone()));
        match inputs().find(|argument| argument.name == *role) {
            Some(argument) if argument.takes_names => call = call.with(role, Given::Named(vec![named])),
            Some(_) => call = call.with(role, named.1),
            None => others.push(named),
        }
    }
    // A study finds its own files. The spec names them so that they are hashed.
    if others.is_empty() || command.name == "study" {
        return Ok(call);
    }
    let lacking =
        FIRST_RUNS.into_iter().find(|role| command.name == "compare" && !job.files.contains_key(*role));
    if let Some(role) = lacking {
        return Err(Error::input(
            format!("`compare` needs a `{role}`"),
            "Name its file under `data` or `output`.",
        ));
    }
    // Without judgements, what `compare` is given are versions of answers.
    let mut lists = inputs().filter(|argument| argument.is_list && argument.takes_names);
    let are_answers = command.name == "compare" && !job.files.contains_key("qrels");
    let Some(list) = lists.find(|argument| !are_answers || argument.name == "answers") else {
        let remedy = did_you_mean(&others[0].0, inputs().map(|argument| &argument.name));
        return Err(Error::input(
            format!("`{}` takes no file {}", command.name, quoted(&others[0].0)),
            remedy,
        ));
    };
    others.sort_by_key(|(role, _)| {
        FIRST_RUNS.iter().position(|first| first == role).unwrap_or(FIRST_RUNS.len())
    });
    Ok(call.with(&list.name, Given::Named(others)))
}
