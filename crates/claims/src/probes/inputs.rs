//! The keys of an audit's file, checked once so that the probes can trust them.

use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Code, Error, Finding, Result};

use crate::json::{self, Fields, Json, Number, Value};
use crate::metric::Range;

#[derive(Clone, Copy)]
enum Shape {
    Figure,
    Positive,
    Count,
    Name,
    Flag,
    Range,
    Names,
    Figures,
    FiguresByName,
    Verdicts,
    Items,
    Repeats,
    Pairs,
    Matches,
}

const KEYS: &[(&str, Shape)] = &[
    ("claim_id", Shape::Name),
    ("task", Shape::Name),
    ("metric", Shape::Name),
    ("metric_range", Shape::Range),
    ("higher_better", Shape::Flag),
    ("acc", Shape::Figure),
    ("n", Shape::Count),
    ("baseline", Shape::Figure),
    ("std", Shape::Positive),
    ("items", Shape::Count),
    ("decimals", Shape::Count),
    ("metrics", Shape::FiguresByName),
    ("competing_name", Shape::Name),
    ("competing_acc", Shape::Figure),
    ("margin", Shape::Positive),
    ("reward_terms", Shape::Names),
    ("train_items", Shape::Items),
    ("test_items", Shape::Items),
    ("seed_results", Shape::Figures),
    ("claimed_scope", Shape::Names),
    ("tested_scope", Shape::Names),
    ("min_detectable_effect", Shape::Positive),
    ("check_multiplicity", Shape::Flag),
    ("angles", Shape::Names),
    ("min_angles", Shape::Count),
    ("conclusion_scope", Shape::Names),
    ("score_pairs", Shape::Repeats),
    ("pairwise_results", Shape::Figures),
    ("ratings_matrix", Shape::Pairs),
    ("scores", Shape::Verdicts),
    ("forward_results", Shape::Figures),
    ("swapped_results", Shape::Figures),
    ("matches", Shape::Matches),
    ("scores_a", Shape::Figures),
    ("scores_b", Shape::Figures),
];

/// Other names for keys, most of them Measurement Mirror's parameters.
const ALIASES: &[(&str, &str)] = &[
    ("value", "acc"),
    ("reported_acc", "acc"),
    ("reported_value", "acc"),
    ("reported_metric", "metric"),
    ("baseline_value", "baseline"),
    ("competing_value", "competing_acc"),
    ("higher_is_better", "higher_better"),
    ("n_decimals", "decimals"),
];

/// The inputs of Measurement Mirror's probes ㉑ to ㉕.
const UNCHECKED: &[&str] =
    &["anchor_basis", "threshold_source", "judgment_basis", "anchor_line_source", "anchor_cell"];

impl Shape {
    fn fits(self, value: &Value) -> bool {
        let is_scalar = |value: &Value| !matches!(value, Value::List(_) | Value::Object(_));
        let is_name = |value: &Value| matches!(value, Value::Text(_) | Value::Number(_));
        let is_figure = |value: &Value| matches!(value, Value::Number(_) | Value::Null);
        let each =
            |fits: &dyn Fn(&Value) -> bool| value.as_list().is_some_and(|items| items.iter().all(fits));
        let rows = |fits: &dyn Fn(&[Value]) -> bool| each(&|row| row.as_list().is_some_and(fits));
        match self {
            Self::Figure => value.as_number().is_some(),
            Self::Positive => value.as_f64().is_some_and(|figure| figure > 0.0 && figure.is_finite()),
            Self::Count => value.as_f64().is_some_and(|count| count.fract() == 0.0 && count.abs() <= 1e15),
            Self::Name => is_name(value) && !value.to_name().trim().is_empty(),
            Self::Flag => value.as_bool().is_some(),
            Self::Range => Range::from_json(value).is_some(),
            Self::Names => is_name(value) || each(&is_name),
            Self::Figures => each(&is_figure),
            Self::FiguresByName => {
                value.as_object().is_some_and(|all| all.iter().all(|(_, one)| is_figure(one)))
            }
            Self::Verdicts => each(&is_scalar),
            Self::Items => value.as_str().is_some() || value.as_list().is_some(),
            Self::Repeats => rows(&|row| row.len() >= 2 && row.iter().all(is_scalar)),
            Self::Pairs => rows(&|row| row.len() == 2 && row.iter().all(is_scalar)),
            Self::Matches => {
                rows(&|row| matches!(row, [a, b, winner] if is_name(a) && is_name(b) && is_figure(winner)))
            }
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Figure => "a number",
            Self::Positive => "a number above 0",
            Self::Count => "a whole number, up to 10¹⁵",
            Self::Name => "a name",
            Self::Flag => "true or false",
            Self::Range => "[lowest, highest], or \"unbounded\"",
            Self::Names => "a list of names",
            Self::Figures => "a list of numbers",
            Self::FiguresByName => "an object of names and numbers",
            Self::Verdicts => "a list of numbers or words",
            Self::Items => "a list, or the path of a file",
            Self::Repeats => "a list with two or more verdicts for each item, such as [[1, 1], [0, 1]]",
            Self::Pairs => "a list with two ratings for each item, such as [[1, 1], [0, 1]]",
            Self::Matches => "a list of [first, second, winner], where the winner is 0 or 1",
        }
    }
}

/// What an audit was given. Every key has the shape that its probes expect, and none is `null`.
#[derive(Debug, Clone, Default)]
pub struct Inputs {
    fields: Fields,
    /// The keys that no probe reads.
    pub findings: Vec<Finding>,
}

impl Inputs {
    /// Reads a JSON object. Numbers keep their digits as written, which GRIM needs.
    pub fn parse(text: &str) -> Result<Self> {
        let Value::Object(fields) = json::parse(text)? else {
            return Err(Error::input(
                "this isn't a JSON object",
                "Write one such as {\"acc\": 0.72, \"n\": 500}.",
            ));
        };
        let mut inputs = Self::default();
        for (key, value) in fields.into_owned().into_pairs() {
            inputs.add(&key, value).map_err(|error| match line_of(&key, text) {
                Some(line) => error.at_line(line),
                None => error,
            })?;
        }
        Ok(inputs)
    }

    /// Sets a key, replacing any earlier value. `null` changes nothing.
    pub fn set(&mut self, key: &str, value: impl Into<Json>) -> Result<()> {
        let value = value.into();
        if value != Value::Null {
            self.fields.remove(key);
        }
        self.add(key, value)
    }

    fn add(&mut self, written: &str, value: Json) -> Result<()> {
        let lower = written.trim().to_lowercase();
        let key = ALIASES.iter().find(|(alias, _)| *alias == lower).map_or(&*lower, |(_, key)| key);
        let Some(&(_, shape)) = KEYS.iter().find(|(known, _)| *known == key) else {
            self.findings.push(unread(written));
            return Ok(());
        };
        let value = match shape {
            _ if value == Value::Null => return Ok(()),
            Shape::Figure | Shape::Figures | Shape::Positive | Shape::Count => unquoted(value),
            _ => value,
        };
        if !shape.fits(&value) {
            let cause = format!("{} is {}", quoted(written), quoted(&value.to_name()));
            return Err(Error::input(cause, format!("Make it {}.", shape.description())));
        }
        if self.fields.get(key).is_some_and(|earlier| *earlier != value) {
            return Err(Error::input(
                format!("`{key}` is given twice, once as {}", quoted(written)),
                "Keep one.",
            ));
        }
        self.fields.set(key, value);
        Ok(())
    }

    /// Every key and its value.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// Whether a probe would look at the ledger.
    pub fn need_a_ledger(&self) -> bool {
        ["claim_id", "angles", "check_multiplicity"].iter().any(|key| self.has(key))
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.fields.get(key).is_some_and(|value| *value != Value::Bool(false))
    }

    pub(super) fn name(&self, key: &str) -> Option<String> {
        self.fields.get(key).map(Value::to_name)
    }

    pub(super) fn names(&self, key: &str) -> Vec<String> {
        let values = self.fields.get(key).map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)));
        values.unwrap_or_default().iter().map(Value::to_name).collect()
    }

    pub(super) fn written(&self, key: &str) -> Option<&str> {
        self.fields.get(key)?.as_number().map(Number::as_written)
    }

    /// A negative count reads as 0.
    pub(super) fn count(&self, key: &str) -> Option<usize> {
        self.fields.number(key).map(|count| count as usize)
    }
}

/// A number in quotes is how a program keeps trailing zeros.
fn unquoted(value: Json) -> Json {
    if let Value::List(items) = value {
        return Value::List(items.into_iter().map(unquoted).collect());
    }
    let number =
        value.as_str().and_then(|text| json::parse(text).ok()).filter(|inner| inner.as_number().is_some());
    number.map(Value::into_owned).unwrap_or(value)
}

fn unread(key: &str) -> Finding {
    if UNCHECKED.contains(&key) {
        return Finding::info(
            Code::UncheckedKey,
            format!("Falsum has no probe for `{key}`, so it wasn't checked."),
        );
    }
    let remedy = did_you_mean(key, KEYS.iter().map(|(known, _)| known));
    Finding::warn(Code::UnknownKey, format!("No probe reads {}. {remedy}", quoted(key)))
}

fn line_of(key: &str, text: &str) -> Option<u64> {
    let spelt = format!("\"{key}\"");
    let (at, _) =
        text.match_indices(&spelt).find(|(at, _)| text[at + spelt.len()..].trim_start().starts_with(':'))?;
    Some(1 + text[..at].matches('\n').count() as u64)
}
