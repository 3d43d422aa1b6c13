//! A value of a spec that knows its own path, so that every complaint says where it is.

use std::collections::BTreeMap;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};

use crate::yaml::{Node, Value};

#[derive(Clone)]
pub(in crate::claim) struct Field<'a> {
    pub(in crate::claim) node: &'a Node,
    pub(in crate::claim) path: String,
}

impl<'a> Field<'a> {
    pub(in crate::claim) fn root(node: &'a Node) -> Self {
        Self { node, path: String::new() }
    }

    fn child(&self, key: &str, node: &'a Node) -> Self {
        Self { node, path: if self.path.is_empty() { key.into() } else { format!("{}.{key}", self.path) } }
    }

    /// `complaint` follows the field's name.
    pub(super) fn error(&self, complaint: &str, remedy: impl Into<String>) -> Error {
        let name = if self.path.is_empty() { "the spec".into() } else { quoted(&self.path) };
        Error::input(format!("{name} {complaint}"), remedy).at_line(self.node.line)
    }

    pub(super) fn optional(&self, key: &str) -> Option<Self> {
        self.node.get(key).filter(|node| !matches!(node.value, Value::Null)).map(|node| self.child(key, node))
    }

    pub(super) fn required(&self, key: &str) -> Result<Self> {
        self.entries()?;
        self.optional(key)
            .ok_or_else(|| self.error(&format!("has no `{key}`"), "Add it; see docs/claim-specs.md."))
    }

    /// Reads the field `key` with `read`, if it is there.
    pub(super) fn maybe<T>(&self, key: &str, read: impl FnOnce(&Self) -> Result<T>) -> Result<Option<T>> {
        self.optional(key).as_ref().map(read).transpose()
    }

    pub(super) fn entries(&self) -> Result<Vec<(String, Self)>> {
        let entries =
            self.node.entries().ok_or_else(|| self.error("is not a mapping", "Write it as `key: value`."))?;
        let entry = |(key, value): &'a (Node, Node)| {
            let key = key.text().map_or_else(|| key.canonical().trim_end().to_owned(), str::to_owned);
            (key.clone(), self.child(&key, value))
        };
        Ok(entries.iter().map(entry).collect())
    }

    /// The items of a list. Any other value is a list of one.
    pub(super) fn items(&self) -> Vec<Self> {
        let Some(items) = self.node.items() else { return vec![self.clone()] };
        items.iter().enumerate().map(|(index, item)| self.child(&index.to_string(), item)).collect()
    }

    /// Every scalar and empty collection under this field.
    pub(in crate::claim) fn leaves(&self) -> Vec<Self> {
        let children = match &self.node.value {
            Value::List(_) => self.items(),
            _ => self.entries().unwrap_or_default().into_iter().map(|(_, field)| field).collect(),
        };
        if children.is_empty() {
            vec![self.clone()]
        } else {
            children.iter().flat_map(Self::leaves).collect()
        }
    }

    pub(super) fn text(&self) -> Result<String> {
        match self.node.text() {
            Some(text) if text.trim().is_empty() => Err(self.error("is empty", "Fill it in.")),
            Some(text) => Ok(text.to_owned()),
            None => Err(self.error("is not text", "Put it in quotes.")),
        }
    }

    pub(super) fn texts(&self) -> Result<Vec<String>> {
        self.items().iter().map(Self::text).collect()
    }

    pub(super) fn named_texts(&self) -> Result<BTreeMap<String, String>> {
        self.entries()?.into_iter().map(|(name, field)| Ok((name, field.text()?))).collect()
    }

    pub(super) fn number(&self) -> Result<f64> {
        self.node.to_json().as_f64().ok_or_else(|| {
            let remedy = "Write a finite number, with a decimal point and without quotes. YAML reads `1e-5` as text: write `1.0e-5`.";
            self.error("is not a number", remedy)
        })
    }

    /// A number for which `is_allowed`, as `range` says in words.
    pub(super) fn number_that(&self, is_allowed: fn(f64) -> bool, range: &str) -> Result<f64> {
        let number = self.number()?;
        if is_allowed(number) {
            Ok(number)
        } else {
            Err(self.error(&format!("is {number}"), format!("Make it {range}.")))
        }
    }

    pub(super) fn count<T: TryFrom<i128>>(&self) -> Result<T> {
        let count = if let Value::Int(count @ 1..) = self.node.value { count.try_into().ok() } else { None };
        count.ok_or_else(|| self.error("is not a count", "Write a whole number from 1 up."))
    }
}
