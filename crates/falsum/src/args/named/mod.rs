//! Filling a command's `Args` from named values, which Python, MCP and a claim's spec give.
//!
//! `argument` describes a parameter, `given` is what a caller may give for it, and `item` makes each value
//! into the field's type. Defaults and rules come from the command's clap definition.

mod argument;
mod given;
mod item;

use std::collections::HashMap;

pub use argument::{Argument, Kind};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
pub use given::{Data, Given};
pub use item::{Item, Parameter};
use serde_json::Value;

/// What `#[derive(FromNamed)]` implements.
pub trait FromNamed: Sized {
    fn from_named(named: &Named) -> Result<Self>;
}

impl<T: FromNamed> FromNamed for Box<T> {
    fn from_named(named: &Named) -> Result<Self> {
        T::from_named(named).map(Self::new)
    }
}

/// A call's values, as one level of the tree of commands sees them.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    /// The whole command, such as `route fit`.
    pub name: &'a str,
    pub level: &'a clap::Command,
    /// The words of the name that are below this level.
    pub verbs: &'a [&'a str],
    /// By the field's name. No list is empty.
    pub items: &'a HashMap<&'a str, Vec<Item<'a>>>,
}

impl<'a> Named<'a> {
    /// The next word of the command's name, and the level that it leads to.
    pub fn verb(&self) -> Option<(&'a str, Self)> {
        let (verb, verbs) = self.verbs.split_first()?;
        Some((verb, Self { level: self.level.find_subcommand(verb)?, verbs, ..*self }))
    }

    /// Refuses a call that lacks a required argument, or has two that conflict.
    pub fn check(&self) -> Result<()> {
        if let Some((_, below)) = self.verb() {
            return below.check();
        }
        for arg in self.level.get_arguments() {
            let id = arg.get_id().as_str();
            if arg.is_required_set() {
                self.required_unless(id, &[])?;
            }
            let mut rivals = self.level.get_arg_conflicts_with(arg).into_iter();
            if let Some(rival) = rivals.find(|rival| self.has(id) && self.has(rival.get_id().as_str())) {
                let [name, rival] = [arg, rival].map(|arg| quoted(&Argument::of(arg).name));
                return Err(Error::usage(format!("{name} can't be given with {rival}"), "Leave one out."));
            }
        }
        Ok(())
    }

    pub fn requires(&self, id: &str, other: &str) -> Result<()> {
        if self.has(id) && !self.has(other) { Err(self.missing(other)) } else { Ok(()) }
    }

    pub fn required_unless(&self, id: &str, others: &[&str]) -> Result<()> {
        let is_met = self.has(id) || others.iter().any(|other| self.has(other));
        if is_met || id == argument::OUTPUT || !self.verbs.is_empty() {
            Ok(())
        } else {
            Err(self.missing(id))
        }
    }

    /// The values that were given, or else the default.
    pub fn list<T>(&self, id: &str, convert: impl Fn(&Item) -> Result<T>) -> Result<Vec<T>> {
        if self.has(id) {
            return self.items[id].iter().map(convert).collect();
        }
        let Some(arg) = self.arg(id).filter(|arg| !arg.get_default_values().is_empty()) else {
            return Ok(Vec::new());
        };
        let argument = Argument::of(arg);
        let defaults = arg.get_default_values().iter().map(|text| Value::from(text.to_string_lossy()));
        defaults.map(|value| convert(&Item::alone(&argument, value.into()))).collect()
    }

    pub fn optional<T>(&self, id: &str, convert: impl Fn(&Item) -> Result<T>) -> Result<Option<T>> {
        Ok(self.list(id, convert)?.pop())
    }

    pub fn one<T>(&self, id: &str, convert: impl Fn(&Item) -> Result<T>) -> Result<T> {
        self.optional(id, convert)?.ok_or_else(|| self.missing(id))
    }

    pub fn flag(&self, id: &str) -> Result<bool> {
        match self.has(id).then(|| &self.items[id][0]) {
            Some(item) if !item.is_true() => Err(item.mismatch()),
            item => Ok(item.is_some()),
        }
    }

    /// For a flag whose value may be left out.
    pub fn switch_or_value<T>(
        &self,
        id: &str,
        convert: impl Fn(&Item) -> Result<T>,
    ) -> Result<Option<Option<T>>> {
        self.optional(id, |item| (!item.is_true()).then(|| convert(item)).transpose())
    }

    fn arg(&self, id: &str) -> Option<&'a clap::Arg> {
        self.level.get_arguments().find(|arg| arg.get_id() == id)
    }

    /// A verb's values aren't those of the command above it, though the names may be the same.
    fn has(&self, id: &str) -> bool {
        self.items.contains_key(id)
            && (self.verbs.is_empty() || self.arg(id).is_some_and(clap::Arg::is_global_set))
    }

    fn missing(&self, id: &str) -> Error {
        let Some(argument) = self.arg(id).map(Argument::of) else { return Error::unexpected(id) };
        Error::usage(format!("{} needs {}", self.name, quoted(&argument.name)), argument.remedy())
    }
}
