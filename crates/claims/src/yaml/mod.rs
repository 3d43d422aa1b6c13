//! YAML 1.1, read as PyYAML's safe loader reads it and written as its safe dumper writes it.
//!
//! A lock is the hash of a spec's [canonical](Node::canonical) text, so the two have to agree to
//! the byte. Documents that are too long, too deep or self-expanding are refused as they are read.
//!
//! ```
//! let node = falsum_claims::yaml::parse("b: [yes, 010]  # a comment\na: 1.0e-5")?;
//! assert_eq!(node.canonical(), "a: 1.0e-05\nb:\n- true\n- 8\n");
//! assert_eq!(node.to_json()["b"][1], 8);
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod canonical;
mod quoting;
mod read;
mod scalar;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde_json::Value as Json;

pub use read::{DEEPEST, LONGEST, parse, read, read_strictly};

/// A value and the line that it starts on, counted from 1.
#[derive(Debug, Clone)]
pub struct Node {
    /// The value.
    pub value: Value,
    /// The line.
    pub line: u64,
}

/// A YAML value. An alias shares its anchor's allocation, which is how the canonical text finds it.
#[derive(Debug, Clone)]
pub enum Value {
    /// `~`, `null` or nothing.
    Null,
    /// `true`, `yes`, `on` and their opposites.
    Bool(bool),
    /// A whole number, in any base.
    Int(i128),
    /// A number with a point.
    Float(f64),
    /// Text.
    Text(Arc<str>),
    /// A date or a time, in the ISO form that Python prints.
    Moment(Arc<str>),
    /// A sequence.
    List(Arc<Vec<Node>>),
    /// A mapping, in the order written, with merges expanded. Its keys are distinct scalars.
    Map(Arc<Vec<(Node, Node)>>),
}

impl Node {
    /// The text that `yaml.safe_dump` gives with sorted keys, block style, raw Unicode and a width
    /// of 4096. Comments, order and layout make no difference to it.
    pub fn canonical(&self) -> String {
        canonical::write(self)
    }

    /// The value of `key`, if this is a mapping that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.iter().find(|(name, _)| name.text() == Some(key)).map(|(_, value)| value)
    }

    /// The text, if this is text.
    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// The items, if this is a sequence.
    pub fn items(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    /// The keys and values, if this is a mapping.
    pub fn entries(&self) -> Option<&[(Self, Self)]> {
        if let Value::Map(entries) = &self.value { Some(entries) } else { None }
    }

    /// The same tree as JSON. What JSON lacks becomes text: dates, keys of other types, `.inf`,
    /// `.nan` and whole numbers beyond 64 bits.
    pub fn to_json(&self) -> Json {
        let spelt = |node: &Self| scalar::spell(&node.value).into_owned();
        let number = |number: Option<_>| number.map_or_else(|| spelt(self).into(), Json::Number);
        match &self.value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Int(whole) => number(serde_json::Number::from_i128(*whole)),
            Value::Float(float) => number(serde_json::Number::from_f64(*float)),
            Value::Text(text) | Value::Moment(text) => text.as_ref().into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Map(entries) => entries.iter().map(|(key, value)| (spelt(key), value.to_json())).collect(),
        }
    }
}
