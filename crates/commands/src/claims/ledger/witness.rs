use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use falsum_claims::ledger::{Writer, append, witness_entry};
use falsum_claims::process::{self, Ending, Finished, Options};
use falsum_data::output::{check_writable, write_bytes};
use falsum_data::secrets::Secrets;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Level, Outcome, Result};
use serde::Serialize;

use super::{DEFAULT_PATH, done_unless, has_failed, report, require_text, to_value};
use crate::{FORMAT, doctor};

const KEPT: [&str; 2] = ["stdout.txt", "stderr.txt"];

/// A command to run for the record.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WitnessRequest {
    /// The ledger, which is created if need be.
    pub ledger: PathBuf,
    /// The claim that the run is for.
    pub claim_id: String,
    /// The program and its arguments. No shell reads them, and any key among them isn't sealed.
    pub command: Vec<String>,
    /// The command is killed after this long.
    pub time_limit: Option<Duration>,
    /// Whether the probes' self-test must pass first.
    pub self_test: bool,
    /// Whether the command's output is copied to standard error as it comes.
    pub echo: bool,
    /// A folder to keep the output in, as `stdout.txt` and `stderr.txt`.
    pub keep: Option<PathBuf>,
}

impl WitnessRequest {
    /// A run of `command` without a time limit, after the self-test.
    pub fn new(claim_id: impl Into<String>, command: Vec<String>) -> Self {
        let (ledger, claim_id) = (DEFAULT_PATH.into(), claim_id.into());
        Self { ledger, claim_id, command, time_limit: None, self_test: true, echo: false, keep: None }
    }
}

/// The record of a run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WitnessReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The ledger.
    pub ledger: String,
    /// The claim.
    pub claim_id: String,
    /// The entry's seal.
    pub seal: String,
    /// The entry, with `command`, `returncode`, `run_status` and `output_hash`.
    pub entry: serde_json::Value,
    /// The self-test, and how the command ended.
    pub findings: Vec<Finding>,
}

report!(WitnessReport, |report| done_unless(has_failed(&report.findings), Outcome::Unexpected));

/// Runs a command, and seals when it ran, how it ended and a hash of its output. A run that fails
/// is sealed too.
pub fn witness(request: &WitnessRequest) -> Result<WitnessReport> {
    let _guard = crate::guard_outputs();
    require_text("claim's name", &request.claim_id)?;
    let Some((program, arguments)) = request.command.split_first() else {
        return Err(Error::usage("there is no command to run", "Put it after `--`."));
    };
    let mut findings = Vec::from_iter(request.self_test.then(doctor::probes_self_test).transpose()?);
    if let Some(failed) = findings.iter().find(|finding| finding.level == Level::Fail) {
        return Err(Error::unexpected(&failed.message));
    }
    // Find out now, and not after hours of work, whether the run can be recorded.
    if let Some(folder) = &request.keep {
        std::fs::create_dir_all(folder).map_err(|error| Error::writing(folder, &error))?;
        KEPT.iter().try_for_each(|name| check_writable(&folder.join(name)))?;
    }
    drop(Writer::open(&request.ledger)?);

    let mut command = Command::new(program);
    command.args(arguments);
    let run = process::run(command, Options { time_limit: request.time_limit, echo: request.echo });
    let shown = Secrets::of_environment().strike_arguments(&request.command);
    let entry = append(&request.ledger, witness_entry(&request.claim_id, &shown, run.as_ref().ok()))?;
    findings.push(ending(&shown[0], &run));
    if let (Some(folder), Ok(finished)) = (&request.keep, &run) {
        keep(folder, finished)?;
    }
    Ok(WitnessReport {
        format: FORMAT,
        ledger: request.ledger.display().to_string(),
        claim_id: request.claim_id.clone(),
        seal: entry.seal().to_owned(),
        entry: to_value(&entry.fields)?,
        findings,
    })
}

fn ending(program: &str, run: &std::io::Result<Finished>) -> Finding {
    let (level, how) = match run.as_ref().map(|finished| finished.ending) {
        Ok(Ending::Exited(0)) => (Level::Ok, "exited with 0".into()),
        Ok(Ending::Exited(code @ ..0)) => {
            (Level::Fail, format!("was killed by signal {}", code.unsigned_abs()))
        }
        Ok(Ending::Exited(code)) => (Level::Fail, format!("exited with {code}")),
        Ok(Ending::TimedOut) => (Level::Fail, "was killed at the time limit".into()),
        Err(error) => (Level::Fail, format!("couldn't be run: {error}")),
    };
    Finding::new(level, Code::Command, format!("{} {how}.", quoted(program)))
}

fn keep(folder: &Path, finished: &Finished) -> Result<()> {
    let mut streams = KEPT.iter().zip([&finished.stdout, &finished.stderr]);
    streams.try_for_each(|(name, bytes)| write_bytes(&folder.join(name), bytes))
}
