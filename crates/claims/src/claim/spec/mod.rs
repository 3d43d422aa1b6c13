//! A spec: what is claimed, what would falsify it, and how it is measured.

mod experiment;
mod field;
pub(super) mod strict;

use std::path::Path;

use falsum_data::hash::sha256;
use falsum_evidence::Result;
use falsum_evidence::wording::{did_you_mean, quoted};
use serde_json::Value;

pub(super) use experiment::{Experiment, Measure, Recipe};
pub(super) use field::Field;

use super::criterion::{Criterion, Direction};
use super::project::refuse_newer;
use crate::yaml::{self, Node};

const DEFAULT_ALPHA: f64 = 0.05;
const PLACEHOLDERS: [&str; 4] = ["TODO", "FIXME", "REPLACE_ME", "XXX"];

/// The `kind` of a spec that names none, as the Falsification Engine has it.
pub const DEFAULT_KIND: &str = "dogfood";

#[derive(Debug, Clone)]
pub(super) struct Spec {
    pub(super) claim: String,
    pub(super) kind: String,
    /// Never empty.
    pub(super) criteria: Vec<Criterion>,
    pub(super) minimum_sample_size: u64,
    /// Where the result gives its sample size.
    pub(super) sample_size: Option<String>,
    /// `None` when the claim rests on no test and declares no limit.
    pub(super) attempts: Option<u32>,
    pub(super) alpha: f64,
    pub(super) depends_on: Vec<String>,
    pub(super) experiment: Experiment,
    pub(super) tree: Node,
}

/// The hash that a lock holds.
pub(super) fn hash(tree: &Node) -> String {
    sha256(tree.canonical().as_bytes())
}

impl Spec {
    /// Checks the tree that was read from `path`.
    pub(super) fn from_file(tree: Node, path: &Path) -> Result<Self> {
        Self::from_tree(tree).map_err(|error| error.in_file(path))
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
        Self::from_tree(yaml::parse(text)?)
    }

    fn from_tree(tree: Node) -> Result<Self> {
        let root = Field::root(&tree);
        refuse_newer(tree.get("format").and_then(|format| format.to_json().as_u64()))?;
        let claim = root.required("claim")?.text()?;
        let falsification = root.required("falsification")?;
        let criteria = criteria(&falsification.required("failure_criteria")?)?;
        falsification.required("stopping_rule")?.text()?;
        let experiment = Experiment::read(&root.required("experiment")?)?;
        let is_a_test = experiment.is_a_test() || criteria.iter().any(Criterion::is_a_test);
        let alpha =
            |field: &Field| field.number_that(|alpha| alpha > 0.0 && alpha < 0.5, "above 0 and below 0.5");
        Ok(Self {
            claim,
            kind: tree.get("kind").and_then(Node::text).unwrap_or(DEFAULT_KIND).to_owned(),
            minimum_sample_size: falsification.required("minimum_sample_size")?.count()?,
            sample_size: falsification.maybe("sample_size", Field::text)?,
            attempts: falsification.maybe("attempts", Field::count)?.or(is_a_test.then_some(1)),
            alpha: falsification.maybe("alpha", alpha)?.unwrap_or(DEFAULT_ALPHA),
            depends_on: root.maybe("depends_on", Field::texts)?.unwrap_or_default(),
            criteria,
            experiment,
            tree: tree.clone(),
        })
    }

    /// The level that each attempt is tested at, by Bonferroni's inequality.
    pub(super) fn alpha_per_attempt(&self) -> f64 {
        self.alpha / f64::from(self.attempts.unwrap_or(1))
    }

    /// The criteria as one attempt faces them.
    pub(super) fn criteria_per_attempt(&self) -> impl Iterator<Item = Criterion> {
        self.criteria.iter().map(|criterion| criterion.shared_among(self.attempts.unwrap_or(1)))
    }
}

/// Refuses a spec that still has a template's blanks.
pub(super) fn refuse_placeholders(tree: &Node) -> Result<()> {
    match Field::root(tree).leaves().iter().find(|leaf| leaf.node.text().is_some_and(is_placeholder)) {
        Some(blank) => Err(blank.error("is still a placeholder", "Fill it in, then lock the claim.")),
        None => Ok(()),
    }
}

/// `<like this>` as a whole value, or one of the marker words. `latency < 200` is neither.
fn is_placeholder(text: &str) -> bool {
    let inside = text.trim().strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    inside.is_some_and(|inside| {
        !inside.contains(['<', '>']) && (!inside.contains('=') || inside.contains("=="))
    }) || text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| PLACEHOLDERS.contains(&word))
}

fn criteria(list: &Field) -> Result<Vec<Criterion>> {
    let criteria = list.items().iter().map(criterion).collect::<Result<Vec<_>>>()?;
    if criteria.is_empty() {
        return Err(list.error("is empty", "Give at least one metric, with its direction and threshold."));
    }
    Ok(criteria)
}

fn criterion(field: &Field) -> Result<Criterion> {
    let (direction, threshold) = (field.required("direction")?, field.required("threshold")?);
    let name = direction.text()?;
    let direction = Direction::ALL.into_iter().find(|known| known.name() == name).ok_or_else(|| {
        direction
            .error(&format!("is {}", quoted(&name)), did_you_mean(&name, Direction::ALL.map(Direction::name)))
    })?;
    let is_word_or_flag = match threshold.node.to_json() {
        Value::String(word) => threshold.node.text().is_some() && word.parse::<f64>().is_err(),
        other => other.is_boolean(),
    };
    if !(is_word_or_flag && direction == Direction::Equals) {
        threshold.number()?;
    }
    Ok(Criterion {
        metric: field.required("metric")?.text()?,
        direction,
        threshold: threshold.node.to_json(),
    })
}
