//! Running a locked claim's experiment, and recording what it gave.

use std::fs;
use std::time::Duration;

use falsum_data::hash::sha256;
use falsum_data::secrets::Secrets;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Level, Result};
use serde::Serialize;
use serde_json::json;

use super::history::{History, Run};
use super::locked::Locked;
use super::project::{self, LATEST_RUN, LOCK, RESULT, RUN_META, STDOUT};
use super::reading::Reading;
use super::recompute::{Job, Recompute};
use super::spec::{Measure, Recipe, Spec};
use super::{Project, inputs};
use crate::process::{self, Ending, Finished, Options};
use crate::time::{self, Timestamp};

/// The exit code of a command that ran out of time, as `timeout` gives it.
const TIMED_OUT: i32 = 124;
const COMPLAINT_LINES: usize = 10;

/// A run that has been recorded.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RunSummary {
    /// The claim's name.
    pub name: String,
    /// The name of the run's folder.
    pub run_id: String,
    /// The command's exit code: 124 at the time limit, and 0 where there is no command.
    pub returncode: i32,
    /// Whether the command was stopped at the time limit.
    pub timed_out: bool,
    /// Whether Falsum computed the figures itself.
    pub recomputed: bool,
    /// Which attempt this output is, from 1. A run that failed without giving its figures is none.
    pub attempt: Option<u32>,
    /// How many attempts can pass. `None` is any number.
    pub attempts_allowed: Option<u32>,
    /// How long the command took.
    pub duration_s: f64,
}

/// Runs the experiment. A command that fails is recorded too.
pub fn run(
    project: &Project,
    name: &str,
    commands: &dyn Recompute,
    findings: &mut Vec<Finding>,
) -> Result<RunSummary> {
    let Locked { folder, spec, lock, mut history } = Locked::open(project, name)?;
    let pinned = inputs::check_evaluation(project, &spec, &history.pinned(&lock.id()))?;
    let left_over = result_file(project, &spec);
    let finished = execute(project, &spec)?;
    let returncode = if let Ending::Exited(code) = finished.ending { code } else { TIMED_OUT };
    let mut run = Run {
        run_id: new_id(&history, finished.started),
        lock_id: lock.id(),
        started_at: time::to_microseconds(finished.started),
        returncode,
        output_hash: sha256(&finished.stdout),
        printed: !finished.stdout.is_empty(),
        // The command itself may have rewritten the evaluation's files.
        inputs: if spec.experiment.command.is_some() {
            inputs::check_evaluation(project, &spec, &pinned)?
        } else {
            pinned
        },
        ..Run::default()
    };
    let result = match spec.experiment.recipe() {
        Some(recipe) if returncode == 0 => {
            Some(recompute(project, &spec, recipe, commands, &mut run, findings)?)
        }
        _ => result_file(project, &spec)
            .filter(|result| returncode == 0 || left_over.as_ref() != Some(result))
            .inspect(|result| run.output_hash = sha256(result)),
    };

    let path = folder.run(&run.run_id);
    project::write_json(&path.join(LOCK), &lock)?;
    project::write(&path.join("stderr.txt"), &finished.stderr)?;
    for (file, bytes) in [(STDOUT, Some(&finished.stdout)), (RESULT, result.as_ref())] {
        let Some(bytes) = bytes else { continue };
        project::write(&path.join(file), bytes)?;
        run.files.insert(file.into(), sha256(bytes));
    }
    if returncode != 0 {
        findings.push(failure(&spec, &finished));
        // A metric function could make a figure out of a crash, so only a finished report counts.
        if matches!(spec.experiment.measure, Measure::Stdout | Measure::File(_)) {
            run.reading = Reading::of_run(project, &spec, &path).ok();
        }
    } else if run.reading.is_none() {
        let unmeasured = |error| {
            findings.push(Finding::warn(Code::Unmeasured, format!("The run has no figures: {error}")))
        };
        run.reading = Reading::of_run(project, &spec, &path).map_err(unmeasured).ok();
    }
    let (run_id, recomputed) = (run.run_id.clone(), run.method.is_some());
    let metadata = metadata(&spec, &finished, &run);
    history.seal_run(project, name, run)?;
    // Written after the entry, or another process could adopt the run as one that the ledger lacks.
    project::write_json(&path.join(RUN_META), &metadata)?;
    project::write(&folder.file(LATEST_RUN), format!("{run_id}\n").as_bytes())?;
    Ok(RunSummary {
        name: folder.name,
        attempt: history.attempts().of_run.get(run_id.as_str()).copied(),
        run_id,
        returncode,
        timed_out: finished.ending == Ending::TimedOut,
        recomputed,
        attempts_allowed: spec.attempts,
        duration_s: finished.duration.as_secs_f64(),
    })
}

fn execute(project: &Project, spec: &Spec) -> Result<Finished> {
    let Some(line) = &spec.experiment.command else {
        let (now, ending, duration) = (Timestamp::now(), Ending::Exited(0), Duration::ZERO);
        return Ok(Finished {
            ending,
            stdout: Vec::new(),
            stderr: Vec::new(),
            started: now,
            ended: now,
            duration,
        });
    };
    let mut command = process::shell(line);
    command.current_dir(project.working_directory());
    let mut finished =
        process::run(command, Options { time_limit: Some(spec.experiment.time_limit), echo: false })
            .map_err(|error| {
                Error::unexpected(format!("the command {} couldn't be run: {error}", quoted(line)))
            })?;
    // What it printed is kept in files that are often committed, and quoted in reports and exports.
    let secrets = Secrets::of_environment();
    for printed in [&mut finished.stdout, &mut finished.stderr] {
        *printed = secrets.strike_bytes(printed);
    }
    Ok(finished)
}

/// Ids give the order of runs, so a new one follows every other even if the clock was set back.
fn new_id(history: &History, started: Timestamp) -> String {
    let latest = history.latest_run().and_then(|run| time::parse(&run.run_id.replace('_', ".")));
    let soonest = latest.and_then(|latest| latest.checked_add(Duration::from_micros(1)).ok());
    time::to_run_id(soonest.map_or(started, |soonest| soonest.max(started)))
}

/// The file that the spec's `result` names, as it is now.
fn result_file(project: &Project, spec: &Spec) -> Option<Vec<u8>> {
    let Measure::File(file) = &spec.experiment.measure else { return None };
    fs::read(project.root.join(file)).ok()
}

/// An error here shows no figure and records nothing, so a mistyped metric costs no attempt.
fn recompute(
    project: &Project,
    spec: &Spec,
    recipe: &Recipe,
    commands: &dyn Recompute,
    run: &mut Run,
    findings: &mut Vec<Finding>,
) -> Result<Vec<u8>> {
    run.outputs = inputs::hash_output(project, recipe)?;
    run.output_hash = sha256(run.outputs.values().map(String::as_str).collect::<String>().as_bytes());
    let job = Job::new(project, spec, recipe)?;
    let mut recomputed = commands.recompute(&job)?;
    job.restore_names(recipe, &mut recomputed.report);
    run.reading = Some(Reading::of_result(spec, &recomputed.report, recomputed.sample_size)?);
    run.method = Some(recomputed.method);
    let theirs: Vec<Finding> =
        serde_json::from_value(recomputed.report["findings"].clone()).unwrap_or_default();
    findings.extend(theirs.into_iter().filter(|finding| finding.level == Level::Warn));
    Ok(format!("{:#}\n", recomputed.report).into_bytes())
}

fn failure(spec: &Spec, finished: &Finished) -> Finding {
    let Ending::Exited(code) = finished.ending else {
        let limit = spec.experiment.time_limit.as_secs_f64();
        let message =
            format!("The command was stopped after {limit} s. `experiment.timeout_s` sets that limit.");
        return Finding::fail(Code::TimedOut, message);
    };
    let complaint = String::from_utf8_lossy(&finished.stderr);
    let mut last: Vec<_> = complaint.trim_end().lines().rev().take(COMPLAINT_LINES).map(quoted).collect();
    last.reverse();
    let said = if last.is_empty() { String::new() } else { format!(" It said: {}", last.join(" ")) };
    Finding::fail(
        Code::CommandFailed,
        format!("The command exited with {code}, so this run can't be judged.{said}"),
    )
}

/// The engine's fields, less those that describe the machine: these files are often committed.
/// The last two tell attempts apart if the ledger loses the run, as to a `git checkout`.
fn metadata(spec: &Spec, finished: &Finished, run: &Run) -> serde_json::Value {
    json!({
        "command": spec.experiment.command,
        "start": time::to_microseconds(finished.started),
        "end": time::to_microseconds(finished.ended),
        "duration_s": finished.duration.as_micros() as f64 / 1e6,
        "returncode": run.returncode,
        "timed_out": finished.ending == Ending::TimedOut,
        "output_hash": run.output_hash,
        "reading": run.reading.as_ref().filter(|_| run.method.is_none()),
    })
}

/// A drift error if a file in the run's folder isn't the one that the run left.
pub(super) fn check_files(folder: &std::path::Path, run: &Run) -> Result<()> {
    for (file, hash) in &run.files {
        let path = folder.join(file);
        if !falsum_data::hash::sha256_file(&path).is_ok_and(|now| now == *hash) {
            return Err(Error::drift(
                "this has changed since the run",
                "Restore it, or run the claim again.",
            )
            .in_file(path));
        }
    }
    Ok(())
}
