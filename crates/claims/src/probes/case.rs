use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Finding};

use super::Inputs;
use crate::json::Value;
use crate::ledger::{History, Ledger, Registration};
use crate::metric::{self, Range};

/// A share is compared with a coin unless a baseline is given.
const USUAL_BASELINE: f64 = 0.5;

/// Why a probe stopped before its rule.
pub(super) enum Halt {
    /// It needs this, which the case doesn't have.
    Lacks(String),
    /// This input is NaN or infinite, which passes no probe.
    NotFinite(&'static str),
}

pub(super) type Probed<T = Vec<Finding>> = Result<T, Halt>;

pub(super) fn lacks<T>(what: &str) -> Probed<T> {
    Err(Halt::Lacks(what.to_owned()))
}

/// An audit's inputs, read in the light of the ledger: what was sealed outranks what is reported.
#[derive(Debug)]
pub struct Case<'a> {
    pub(super) inputs: &'a Inputs,
    pub(super) ledger: Option<&'a Ledger>,
    pub(super) history: History<'a>,
    pub(super) claim_id: String,
    pub(super) registration: Option<Registration>,
    pub(super) metric: String,
    pub(super) alpha: f64,
    pub(super) seed: u64,
}

impl<'a> Case<'a> {
    /// Tests are at `alpha`, and resamples are drawn from `seed`.
    pub fn new(inputs: &'a Inputs, ledger: Option<&'a Ledger>, alpha: f64, seed: u64) -> Self {
        let history = ledger.map(|ledger| History::of(&ledger.entries)).unwrap_or_default();
        let claim_id = inputs.name("claim_id");
        let registration = claim_id.as_ref().and_then(|id| history.record(id).registration());
        let unnamed = if inputs.has("items") { "rating" } else { "acc" };
        let metric = inputs.name("metric").or_else(|| Some(registration.as_ref()?.metric.clone()));
        let metric = metric.unwrap_or_else(|| unnamed.into());
        Self {
            inputs,
            ledger,
            history,
            claim_id: claim_id.unwrap_or_default(),
            registration,
            metric,
            alpha,
            seed,
        }
    }

    /// What the probes assume that nobody declared.
    pub fn assumptions(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        if !self.inputs.has("acc") && !self.inputs.has("seed_results") {
            return findings;
        }
        if self.declared_direction().is_none() && !self.is_higher_better() {
            let message = format!(
                "Lower is taken to be better for {}. Set `higher_better` if it isn't.",
                quoted(&self.metric)
            );
            findings.push(Finding::info(Code::AssumedDirection, message));
        }
        if let (None, Some(baseline)) = (self.declared_baseline(), self.usual_baseline()) {
            let message =
                format!("The baseline is taken to be {baseline}, a coin's. Set `baseline` if it isn't.");
            findings.push(Finding::info(Code::AssumedBaseline, message));
        }
        findings
    }

    /// The registration, if it is about the metric that is reported.
    pub(super) fn sealed(&self) -> Option<&Registration> {
        self.registration.as_ref().filter(|registration| registration.measures(&self.metric))
    }

    pub(super) fn figure(&self, key: &'static str) -> Probed<f64> {
        match self.inputs.fields().number(key) {
            Some(figure) if figure.is_finite() => Ok(figure),
            Some(_) => Err(Halt::NotFinite(key)),
            None => lacks(&format!("`{key}`")),
        }
    }

    pub(super) fn sample_size(&self) -> Probed<usize> {
        self.inputs.count("n").filter(|&n| n > 0).map_or_else(|| lacks("an `n` above 0"), Ok)
    }

    pub(super) fn declared_range(&self) -> Option<Range> {
        let given = || self.inputs.fields().get("metric_range").and_then(Range::from_json);
        self.sealed().and_then(|sealed| sealed.range).or_else(given)
    }

    pub(super) fn range(&self) -> Range {
        self.declared_range().unwrap_or_else(|| Range::of_name(&self.metric))
    }

    /// What stands for "all", if the metric is a share: 1 or 100.
    pub(super) fn whole(&self) -> Probed<f64> {
        self.range().whole().map_or_else(|| lacks("a metric that runs from 0 to 1, or to 100"), Ok)
    }

    /// A figure of a share, as a rate from 0 to 1.
    pub(super) fn rate(&self, figure: f64) -> Probed<f64> {
        let whole = self.whole()?;
        if self.range().contains(figure) {
            Ok(figure / whole)
        } else {
            lacks("figures within the metric's range")
        }
    }

    /// Whether the result is judged by its own spread, rather than as a count of items.
    pub(super) fn is_continuous(&self) -> bool {
        self.range().whole().is_none()
            || (self.inputs.has("std") && metric::is_counted(&self.metric) != Some(true))
    }

    fn declared_direction(&self) -> Option<bool> {
        let given = || self.inputs.fields().get("higher_better").and_then(Value::as_bool);
        self.sealed().and_then(Registration::declared_direction).or_else(given)
    }

    pub(super) fn is_higher_better(&self) -> bool {
        self.declared_direction().unwrap_or_else(|| !metric::is_lower_better(&self.metric))
    }

    /// How much better `value` is than `other`.
    pub(super) fn advantage(&self, value: f64, other: f64) -> f64 {
        if self.is_higher_better() { value - other } else { other - value }
    }

    /// The harder of the sealed baseline and the reported one.
    fn declared_baseline(&self) -> Option<f64> {
        let both =
            [self.sealed().and_then(|sealed| sealed.baseline), self.inputs.fields().number("baseline")];
        both.into_iter()
            .flatten()
            .reduce(|sealed, given| if self.advantage(given, sealed) > 0.0 { given } else { sealed })
    }

    fn usual_baseline(&self) -> Option<f64> {
        let whole = self.range().whole().filter(|_| metric::is_counted(&self.metric) != Some(false));
        whole.map(|whole| USUAL_BASELINE * whole)
    }

    pub(super) fn baseline(&self) -> Probed<f64> {
        match self.declared_baseline().or(self.usual_baseline()) {
            Some(baseline) if baseline.is_finite() => Ok(baseline),
            Some(_) => Err(Halt::NotFinite("baseline")),
            None => lacks("`baseline`"),
        }
    }
}
