//! A job's files and options, taken one by one, so that any left over can be refused.

use std::collections::BTreeMap;
use std::path::PathBuf;

use falsum_claims::claim::Job;
use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Settings;

pub(super) struct Arguments {
    job: Job,
    roles: Vec<&'static str>,
    options: Vec<String>,
}

impl Arguments {
    pub(super) fn new(job: &Job) -> Self {
        Self { job: job.clone(), roles: Vec::new(), options: Vec::new() }
    }

    pub(super) fn file(&mut self, role: &'static str) -> Option<PathBuf> {
        self.roles.push(role);
        self.job.files.remove(role)
    }

    pub(super) fn required_file(&mut self, role: &'static str) -> Result<PathBuf> {
        self.file(role).ok_or_else(|| {
            Error::input(
                format!("`{}` needs a `{role}`", self.job.command),
                "Name its file under `data` or `output`.",
            )
        })
    }

    /// The files that no role has claimed, by the names that the spec gave them.
    pub(super) fn other_files(&mut self) -> BTreeMap<String, PathBuf> {
        std::mem::take(&mut self.job.files)
    }

    pub(super) fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        self.options.push(name.to_owned());
        self.job.options.remove(name).map(|value| read(name, value)).transpose()
    }

    pub(super) fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| {
            Error::input(format!("`{}` needs `{name}`", self.job.command), "Add it to `options`.")
        })
    }

    /// Replaces `field` if the option is given.
    pub(super) fn set<T: DeserializeOwned>(&mut self, name: &str, field: &mut T) -> Result<()> {
        if let Some(value) = self.optional(name)? {
            *field = value;
        }
        Ok(())
    }

    /// One of `choices`, by the name that it has in a report.
    pub(super) fn choice<T: Copy + Serialize>(&mut self, name: &str, choices: &[T]) -> Result<Option<T>> {
        let Some(typed) = self.optional::<String>(name)? else { return Ok(None) };
        let names =
            choices.iter().map(|choice| read(name, super::json(choice)?)).collect::<Result<Vec<String>>>()?;
        match names.iter().position(|known| known.eq_ignore_ascii_case(&typed)) {
            Some(index) => Ok(Some(choices[index])),
            None => Err(Error::input(format!("`{name}` is {}", quoted(&typed)), did_you_mean(&typed, names))),
        }
    }

    /// One word or a list of them. A label such as `1` or `yes` needs no quotes.
    pub(super) fn words(&mut self, name: &str) -> Result<Vec<String>> {
        let word = |value: Value| if let Value::String(word) = value { word } else { value.to_string() };
        Ok(match self.optional(name)? {
            Some(Value::Array(items)) => items.into_iter().map(word).collect(),
            one => one.into_iter().map(word).collect(),
        })
    }

    /// A mapping from names, such as critics', to a value each.
    pub(super) fn by_name<T: DeserializeOwned>(&mut self, name: &str) -> Result<BTreeMap<String, T>> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    /// A struct whose every field is an option of the same name.
    pub(super) fn group<T: Default + Serialize + DeserializeOwned>(&mut self) -> Result<T> {
        let mut fields = super::json(T::default())?;
        for (name, field) in fields.as_object_mut().into_iter().flatten() {
            self.set(name, field)?;
        }
        read("options", fields)
    }

    pub(super) fn settings(&mut self) -> Result<Settings> {
        let mut settings = Settings { alpha: self.job.alpha, ..Settings::default() };
        self.set("seed", &mut settings.seed)?;
        Ok(settings)
    }

    /// An option that had no effect would make the lock promise something that isn't done.
    pub(super) fn finish(self) -> Result<()> {
        let command = &self.job.command;
        if let Some(role) = self.job.files.keys().next() {
            return Err(Error::input(
                format!("`{command}` takes no file {}", quoted(role)),
                did_you_mean(role, self.roles),
            ));
        }
        let Some(name) = self.job.options.keys().next() else { return Ok(()) };
        let remedy = match name.as_str() {
            "alpha" | "confidence" => "Set `falsification.alpha`, which is shared among the attempts.".into(),
            _ => did_you_mean(name, self.options),
        };
        Err(Error::input(format!("`{command}` takes no option {} in a spec", quoted(name)), remedy))
    }
}

fn read<T: DeserializeOwned>(name: &str, value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| {
        Error::input(format!("`{name}` can't be read: {error}"), "Write it as docs/claim-specs.md shows.")
    })
}
