//! `falsum audit`: every probe whose inputs a file has.

mod source;

use std::path::PathBuf;

use falsum_claims::ledger::{DEFAULT_PATH, Ledger};
use falsum_claims::probes::{self, Case, GROUPS, Inputs, Lacks, PROBES, Probe};
use falsum_evidence::{Error, Finding, Level, Result, Verdict};
use serde::Serialize;

use crate::report::report;
use crate::{FORMAT, Settings};
pub(crate) use source::read_inputs;
pub use source::{ItemFiles, Source};

/// What to audit.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// The result, as one JSON object.
    pub source: Option<Source>,
    /// Files for the leakage probe, in place of the source's items.
    pub items: ItemFiles,
    /// Groups, probes or probes' numbers. With none, every probe is tried.
    pub probes: Vec<String>,
    /// The ledger. Without it, the usual one is read if it exists and a probe would look at it.
    pub ledger: Option<PathBuf>,
    /// The tests' α, and the seed of the resamples.
    pub settings: Settings,
}

impl Request {
    /// A whole audit of `source`.
    pub fn new(source: Source) -> Self {
        Self { source: Some(source), ..Self::default() }
    }
}

/// What the probes found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's fields.
    pub format: u32,
    /// The file that was audited.
    pub input: Option<String>,
    /// The ledger that was read.
    pub ledger: Option<String>,
    /// The tests' α, and the seed of the resamples.
    pub settings: Settings,
    /// FAIL if any finding is, and INCONCLUSIVE if no probe could run.
    pub verdict: Verdict,
    /// The probes that ran, each with its worst level.
    pub ran: Vec<Ran>,
    /// The probes that didn't, each with what it lacks.
    pub skipped: Vec<Skipped>,
    /// Every probe's findings. Their codes are the probes' names, except for faults in the chain.
    pub findings: Vec<Finding>,
}

/// Which probe is meant.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProbeName {
    /// Its name.
    pub probe: &'static str,
    /// Its number in Measurement Mirror, where it has one.
    pub number: Option<u8>,
    /// Its group.
    pub group: &'static str,
}

impl ProbeName {
    fn of(probe: &Probe) -> Self {
        Self { probe: probe.name, number: probe.number, group: probe.group }
    }
}

/// A probe that ran.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Ran {
    /// Which.
    #[serde(flatten)]
    pub name: ProbeName,
    /// The worst of its findings.
    pub level: Level,
}

/// A probe that couldn't run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// Which.
    #[serde(flatten)]
    pub name: ProbeName,
    /// What it needs and wasn't given.
    pub lacks: Vec<String>,
}

report!(Report, |report| report.verdict.into());

impl Report {
    pub(crate) fn of(
        probes: &[&Probe],
        inputs: &Inputs,
        ledger: Option<&Ledger>,
        settings: Settings,
    ) -> Self {
        let case = Case::new(inputs, ledger, settings.alpha, settings.seed);
        let (mut ran, mut skipped, mut findings) = (Vec::new(), Vec::new(), inputs.findings.clone());
        if probes.iter().any(|probe| ["stats", "design"].contains(&probe.group)) {
            findings.extend(case.assumptions());
        }
        for probe in probes {
            let name = ProbeName::of(probe);
            match probe.run(&case) {
                Ok(found) => {
                    ran.push(Ran {
                        name,
                        level: found.iter().map(|finding| finding.level).max().unwrap_or(Level::Ok),
                    });
                    findings.extend(found);
                }
                Err(Lacks(lacks)) => skipped.push(Skipped { name, lacks }),
            }
        }
        let (ledger, verdict) =
            (ledger.map(|ledger| ledger.path.display().to_string()), verdict_of(ran.len(), &findings));
        Self { format: FORMAT, input: None, ledger, settings, verdict, ran, skipped, findings }
    }
}

/// Checking nothing is never a pass.
pub(crate) fn verdict_of(checks: usize, findings: &[Finding]) -> Verdict {
    match checks {
        0 => Verdict::Inconclusive,
        _ if findings.iter().any(|finding| finding.level == Level::Fail) => Verdict::Fail,
        _ => Verdict::Pass,
    }
}

/// Runs each chosen probe whose inputs are there, and says what the others lack.
pub fn run(request: &Request) -> Result<Report> {
    request.settings.check()?;
    let probes = chosen(&request.probes)?;
    if request.source.is_none() && request.items.train.is_none() && request.items.test.is_none() {
        return Err(Error::usage(
            "there is nothing to audit",
            "Name a JSON file, or give --train-items and --test-items.",
        ));
    }
    let inputs = read_inputs(request.source.as_ref(), &request.items)?;
    let ledger = match &request.ledger {
        Some(path) => Some(Ledger::read(path)?),
        None if inputs.need_a_ledger() => {
            Some(Ledger::read_or_empty(DEFAULT_PATH.as_ref())?).filter(Ledger::exists)
        }
        None => None,
    };
    let input = request.source.as_ref().and_then(Source::path).map(|path| path.display().to_string());
    Ok(Report { input, ..Report::of(&probes, &inputs, ledger.as_ref(), request.settings) })
}

fn chosen(words: &[String]) -> Result<Vec<&'static Probe>> {
    let named = words.iter().map(|word| probes::named(word)).collect::<Result<Vec<_>>>()?.concat();
    let is_chosen = |probe: &&Probe| words.is_empty() || named.iter().any(|named| named.name == probe.name);
    Ok(PROBES.iter().filter(is_chosen).collect())
}

/// Every group of probes.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GroupsReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The groups, in the order of an audit.
    pub groups: Vec<Group>,
    /// There are none.
    pub findings: Vec<Finding>,
}

/// Probes that answer one question.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// Its name.
    pub name: &'static str,
    /// What its probes ask.
    pub question: &'static str,
    /// Its probes.
    pub probes: Vec<Listed>,
}

/// A probe of a group.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// Which.
    #[serde(flatten)]
    pub name: ProbeName,
    /// The keys without which it can't run.
    pub needs: &'static [&'static str],
}

report!(GroupsReport);

/// Lists the groups, their probes and what each needs.
pub fn groups() -> GroupsReport {
    let groups = GROUPS.iter().map(|group| {
        let probes = PROBES.iter().filter(|probe| probe.group == group.name);
        let probes = probes.map(|probe| Listed { name: ProbeName::of(probe), needs: probe.needs }).collect();
        Group { name: group.name, question: group.question, probes }
    });
    GroupsReport { format: FORMAT, groups: groups.collect(), findings: Vec::new() }
}
