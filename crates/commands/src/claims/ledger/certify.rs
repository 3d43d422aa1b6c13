use std::path::PathBuf;

use falsum_claims::claim::{self, Project, State};
use falsum_claims::ledger::{Audited, Certificate, History, Ledger};
use falsum_claims::probes::{Inputs, PROBES};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Level, Outcome, Result};
use serde::Serialize;

use super::{DEFAULT_PATH, EvidenceClass, Standing, report, require_text, save, to_value};
use crate::{FORMAT, Settings, audit};

/// The keys of a result that its certificate repeats.
const REPORTED_KEYS: [&str; 4] = ["metric", "acc", "n", "baseline"];

/// A claim to certify, with its result if that should be audited too.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CertifyRequest {
    /// The ledger.
    pub ledger: PathBuf,
    /// The folder that holds `.falsify/`: by default, the ledger's, or else the working directory.
    pub root: Option<PathBuf>,
    /// The claim.
    pub claim_id: String,
    /// The result as written: `0.70` says more than `0.7`.
    pub value: Option<String>,
    /// How many items it rests on.
    pub n: Option<u64>,
    /// Its metric: by default, the registered one.
    pub metric: Option<String>,
    /// A baseline to beat, if it is harder than the registered one.
    pub baseline: Option<f64>,
    /// More inputs for the probes.
    pub audit: Option<audit::Source>,
    /// Whether an AMENDED claim counts as done.
    pub accept_amended: bool,
    /// Where to save the certificate.
    pub output: Option<PathBuf>,
    /// The probes' α and seed.
    pub settings: Settings,
}

impl CertifyRequest {
    /// A certificate of what the usual ledger holds about a claim.
    pub fn new(claim_id: impl Into<String>) -> Self {
        Self {
            ledger: DEFAULT_PATH.into(),
            root: None,
            claim_id: claim_id.into(),
            value: None,
            n: None,
            metric: None,
            baseline: None,
            audit: None,
            accept_amended: false,
            output: None,
            settings: Settings::default(),
        }
    }

    fn inputs(&self) -> Result<Option<Inputs>> {
        if self.audit.is_none() && self.value.is_none() {
            return match self.n.is_some() || self.metric.is_some() || self.baseline.is_some() {
                true => Err(Error::usage("a result is described, but its value is missing", "Add --value.")),
                false => Ok(None),
            };
        }
        let mut inputs = audit::read_inputs(self.audit.as_ref(), &audit::ItemFiles::default())?;
        if let Some(other) = inputs.fields().text("claim_id").filter(|&id| id != self.claim_id) {
            return Err(Error::usage(
                format!("the audit is of another claim, {}", quoted(other)),
                "Certify that one.",
            ));
        }
        // People write `.72`, which JSON doesn't allow.
        let value = self
            .value
            .as_ref()
            .map(|text| if text.starts_with('.') { format!("0{text}") } else { text.clone() });
        inputs.set("claim_id", &self.claim_id)?;
        inputs.set("acc", value)?;
        inputs.set("n", self.n)?;
        inputs.set("metric", self.metric.as_ref())?;
        inputs.set("baseline", self.baseline)?;
        Ok(Some(inputs))
    }
}

/// A certificate, with the reasons for it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CertifyReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The ledger.
    pub ledger: String,
    /// The claim.
    pub claim_id: String,
    /// Where it stands.
    pub verdict: Standing,
    /// How it is known: EXECUTED only if Falsum recomputed it and everything that it rests on.
    pub evidence_class: EvidenceClass,
    /// Whether it passed only under criteria that were loosened after a result was seen.
    pub amended: bool,
    /// Whether the ledger has entries, and every seal and link holds.
    pub chain_ok: bool,
    /// The sealed certificate.
    pub certificate: serde_json::Value,
    /// Where it was saved.
    pub output: Option<String>,
    /// The probes' α and seed.
    pub settings: Settings,
    /// Everything that the verdict rests on.
    pub findings: Vec<Finding>,
    #[serde(skip)]
    accepts_amended: bool,
    #[serde(skip)]
    has_drifted: bool,
}

report!(CertifyReport, |report| match report.verdict {
    _ if !report.chain_ok || report.has_drifted => Outcome::Drift,
    Standing::Certified | Standing::CertifiedWithWarnings => Outcome::Done,
    Standing::Amended if report.accepts_amended => Outcome::Done,
    Standing::Amended => Outcome::Amended,
    Standing::Rejected => Outcome::Fail,
    // Not INCONCLUSIVE, which --on-inconclusive could turn into a pass.
    _ => Outcome::Blocked,
});

/// Issues a sealed certificate of where a claim stands in the ledger as it is now.
pub fn certify(request: &CertifyRequest) -> Result<CertifyReport> {
    let _guard = crate::guard_outputs();
    request.output.as_deref().map(falsum_data::output::check_writable).transpose()?;
    request.settings.check()?;
    require_text("claim's name", &request.claim_id)?;
    let inputs = request.inputs()?;
    let ledger = Ledger::read(&request.ledger)?;
    let audited = inputs.map(|inputs| audit_result(&inputs, &ledger, request.settings));
    let of_files = check_files(request, &ledger)?;
    let has_drifted = super::has_failed(&of_files);
    let certificate = Certificate::issue(&ledger, &request.claim_id, audited, of_files);
    request.output.as_ref().map(|path| save(&certificate.fields, path)).transpose()?;
    Ok(CertifyReport {
        format: FORMAT,
        ledger: request.ledger.display().to_string(),
        claim_id: request.claim_id.clone(),
        verdict: certificate.standing,
        evidence_class: certificate.evidence_class,
        amended: certificate.is_amended,
        chain_ok: ledger.chain.is_intact(),
        certificate: to_value(&certificate.fields)?,
        output: request.output.as_ref().map(|path| path.display().to_string()),
        settings: request.settings,
        findings: certificate.findings,
        accepts_amended: request.accept_amended,
        has_drifted,
    })
}

/// Holds the files of a locked claim, and of the locked claims that it rests on, to what the ledger says.
fn check_files(request: &CertifyRequest, ledger: &Ledger) -> Result<Vec<Finding>> {
    let (history, id) = (History::of(&ledger.entries), &request.claim_id);
    let mut locked = history.dependencies(id);
    locked.insert(id.clone());
    locked.retain(|name| history.record(name).lock.is_some());
    if locked.is_empty() || !ledger.chain.is_intact() {
        return Ok(Vec::new());
    }
    let named = request.root.as_ref().map(|root| {
        let mut project = Project::new(root);
        project.ledger = Some(request.ledger.clone());
        project
    });
    let Some(project) = named.or_else(|| Project::around(&request.ledger)) else {
        let message =
            "There is no .falsify here, so the locked files weren't checked. Name their project with --root.";
        return Ok(vec![Finding::warn(Code::FilesUnchecked, message)]);
    };
    let mut findings = Vec::new();
    for name in &locked {
        let standing = claim::explain(&project, name)?;
        if matches!(standing.state, State::Stale | State::Unknown) {
            let level = if name == id { Level::Fail } else { Level::Warn };
            let message = format!("{} has drifted: {}", quoted(name), standing.reason);
            findings.push(Finding::new(level, Code::ClaimDrifted, message));
        }
    }
    Ok(findings)
}

/// Runs every probe but those of the chain and the cascade, which every certificate has anyway.
fn audit_result(inputs: &Inputs, ledger: &Ledger, settings: Settings) -> Audited {
    let probes: Vec<_> = PROBES.iter().filter(|probe| !["chain", "cascade"].contains(&probe.name)).collect();
    let reported = REPORTED_KEYS.into_iter().filter_map(|key| Some((key, inputs.fields().get(key)?.clone())));
    // NaN has no form in a report's JSON, where the certificate must keep its seal.
    let reported = reported.filter(|(_, value)| value.as_f64().is_none_or(f64::is_finite)).collect();
    Audited { reported, findings: audit::Report::of(&probes, inputs, Some(ledger), settings).findings }
}
