use serde::Serialize;

use crate::json::{Fields, Json, Value};
use crate::metric::Range;

/// The side of a threshold on which a claim is dead.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum KillDirection {
    /// As for an accuracy.
    Below,
    /// As for an error.
    Above,
}

impl KillDirection {
    /// The name in a ledger.
    pub fn name(self) -> &'static str {
        match self {
            Self::Below => "below",
            Self::Above => "above",
        }
    }
}

/// A result that would falsify a claim, in a form that can be checked.
#[derive(Debug, Clone, PartialEq)]
pub struct KillThreshold {
    /// What it is a threshold on. Without one, the claim's own metric is meant.
    pub metric: Option<String>,
    /// A result equal to this survives.
    pub threshold: f64,
    /// The side that is fatal.
    pub direction: KillDirection,
}

/// A check that was made before sealing, such as a control.
#[derive(Debug, Clone, PartialEq)]
pub struct PreSealCheck {
    /// What was checked.
    pub name: String,
    /// What came of it.
    pub result: Option<String>,
}

/// What a claim promised before its result was seen. Other tools' entries may lack any part.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Registration {
    /// The claim's name.
    pub claim_id: String,
    /// The one metric that it commits to.
    pub metric: String,
    /// The fewest items that a result may rest on.
    pub min_n: Option<u64>,
    /// What the result must beat.
    pub baseline: Option<f64>,
    /// What the result must reach.
    pub pass_threshold: Option<f64>,
    /// Which way the metric runs.
    pub higher_is_better: Option<bool>,
    /// What would falsify the claim, in words.
    pub kill_condition: Option<String>,
    /// What would falsify the claim, as a number.
    pub kill_threshold: Option<KillThreshold>,
    /// The claims that it rests on.
    pub depends_on: Vec<String>,
    /// The values that the metric can take.
    pub range: Option<Range>,
    /// What guessing would score.
    pub chance: Option<f64>,
    /// The checks made before sealing.
    pub checks: Vec<PreSealCheck>,
    /// Known reasons for which the result could mislead.
    pub confounds: Vec<String>,
}

impl Registration {
    pub(super) fn from_fields(fields: &Fields) -> Self {
        let text = |key| fields.text(key).filter(|text| !text.trim().is_empty()).map(str::to_owned);
        Self {
            claim_id: fields.text("claim_id").unwrap_or_default().to_owned(),
            metric: text("metric").unwrap_or_default(),
            min_n: fields.count("min_n"),
            baseline: fields.number("baseline"),
            pass_threshold: fields.number("pass_threshold"),
            higher_is_better: fields.get("higher_is_better").and_then(Value::as_bool),
            kill_condition: text("kill_condition"),
            kill_threshold: fields.get("kill_threshold").and_then(read_kill_threshold),
            depends_on: names(fields, "depends_on"),
            range: fields.get("metric_range").and_then(Range::from_json),
            chance: fields.number("chance"),
            checks: fields.list("pre_seal_checks").iter().map(read_check).collect(),
            confounds: names(fields, "known_confounds"),
        }
    }

    /// The entry, ready to be appended.
    pub fn to_fields(&self) -> Fields {
        let kill = self.kill_threshold.as_ref().map(|kill| {
            let fields = Fields::new().with_optional("metric", kill.metric.as_ref());
            fields.with("threshold", kill.threshold).with("direction", kill.direction.name())
        });
        let checks = self.checks.iter().map(|check| match &check.result {
            Some(result) => Json::from(Fields::new().with("name", &check.name).with("result", result)),
            None => Json::from(&check.name),
        });
        Fields::new()
            .with("claim_id", &self.claim_id)
            .with("metric", &self.metric)
            .with_optional("min_n", self.min_n)
            .with_optional("baseline", self.baseline)
            .with_optional("pass_threshold", self.pass_threshold)
            .with_optional("higher_is_better", self.higher_is_better)
            .with_optional("kill_condition", self.kill_condition.as_ref())
            .with_optional("kill_threshold", kill)
            .with_optional("depends_on", unless_empty(self.depends_on.clone()))
            .with_optional("metric_range", self.range.map(Range::to_json))
            .with_optional("chance", self.chance)
            .with_optional("pre_seal_checks", unless_empty(checks.collect()))
            .with_optional("known_confounds", unless_empty(self.confounds.clone()))
    }

    /// Whether `metric` is the one that was registered.
    pub fn measures(&self, metric: &str) -> bool {
        self.metric.eq_ignore_ascii_case(metric)
    }

    /// Whether higher is better, where the entry says so outright or by the side that is fatal.
    pub fn declared_direction(&self) -> Option<bool> {
        let kill = self
            .kill_threshold
            .as_ref()
            .filter(|kill| kill.metric.as_ref().is_none_or(|name| self.measures(name)));
        self.higher_is_better.or(kill.map(|kill| kill.direction == KillDirection::Below))
    }
}

pub(super) fn names(fields: &Fields, key: &str) -> Vec<String> {
    let alone = fields.text(key).map(str::to_owned);
    fields.list(key).iter().map(Value::to_name).chain(alone).collect()
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

fn read_kill_threshold(value: &Value) -> Option<KillThreshold> {
    let fields = value.as_object()?;
    let direction = match fields.text("direction") {
        None | Some("below") => KillDirection::Below,
        Some("above") => KillDirection::Above,
        Some(_) => return None,
    };
    let threshold = fields.number("threshold").filter(|threshold| !threshold.is_nan())?;
    Some(KillThreshold { metric: fields.text("metric").map(str::to_owned), threshold, direction })
}

fn read_check(value: &Value) -> PreSealCheck {
    let details = value.as_object().filter(|fields| fields.iter().any(|(key, _)| key != "name"));
    PreSealCheck {
        name: value.get("name").unwrap_or(value).to_name(),
        result: details.map(|fields| fields.get("result").unwrap_or(value).to_name()),
    }
}
