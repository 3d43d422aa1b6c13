//! What decides the built-in critics' scores, so that new items are scored as the labelled ones were.
//!
//! A table has no place for it, so `score` leaves it in a file beside one whose critics aren't the
//! default ones. `route fit` copies it from there into the policy, and `route apply` follows it.

use std::path::{Path, PathBuf};

use falsum_data::input;
use falsum_data::json::{self, Versioned};
use falsum_evidence::{Error, Finding, Result};
use serde::{Deserialize, Serialize};

use super::{Critic, CriticOptions};
use crate::inputs::llm::TextInput;
use crate::inputs::tables::TableInput;
use crate::stored::{self, Stored};

/// A server's address is left out, since a key is sent there: only the person who runs a command may
/// choose it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Setup {
    source: Option<String>,
    candidate: String,
    models: Vec<String>,
    nli_labels: Vec<String>,
    patterns: Option<String>,
    prompt: Option<String>,
    red_prompt: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    kind: String,
    format: u32,
    #[serde(flatten)]
    setup: Setup,
}

impl Stored for Saved {
    const FILE: Versioned = Versioned { kind: "record of critics", format: 1, written_by: "falsum score" };
}

impl Setup {
    pub fn of(options: &CriticOptions, findings: &mut Vec<Finding>) -> Result<Self> {
        let mut text = |given: &Option<TextInput>| match given {
            Some(TextInput::File(path)) => input::read_text(path, findings).map(Some),
            Some(TextInput::Memory(text)) => Ok(Some(text.clone())),
            None => Ok(None),
        };
        Ok(Self {
            source: options.source.clone(),
            candidate: options.candidate.clone(),
            models: options.models.models.clone(),
            nli_labels: options.models.nli_labels.clone(),
            patterns: text(&options.patterns)?,
            prompt: text(&options.prompt)?,
            red_prompt: text(&options.red_prompt)?,
        })
    }

    /// What `score` left beside this table, if anything.
    pub fn beside(table: &TableInput, findings: &mut Vec<Finding>) -> Result<Option<Self>> {
        let path = table.path().map(path_beside).filter(|path| path.is_file());
        path.map(|path| stored::read(&path, findings).map(|saved: Saved| saved.setup)).transpose()
    }

    /// The set-up of a table's columns, once `critics` have been added to it with these options.
    pub(super) fn after(table: &TableInput, critics: &[Critic], options: &CriticOptions) -> Result<Self> {
        let (mut now, earlier) = (Self::of(options, &mut Vec::new())?, Self::beside(table, &mut Vec::new())?);
        let earlier = earlier.unwrap_or_default();
        let is_kept = |choice: &String| user(choice).is_some_and(|user| !critics.contains(&user));
        let chosen =
            options.models_of(critics)?.into_iter().map(|(critic, model)| format!("{critic}={model}"));
        now.models = earlier.models.into_iter().filter(is_kept).chain(chosen).collect();
        for (critic, text, earlier) in [
            (Critic::Keywords, &mut now.patterns, earlier.patterns),
            (Critic::Llm, &mut now.prompt, earlier.prompt),
            (Critic::Red, &mut now.red_prompt, earlier.red_prompt),
        ] {
            if !critics.contains(&critic) {
                *text = earlier;
            }
        }
        if !critics.iter().any(|critic| matches!(critic, Critic::Contradiction | Critic::Unsupported)) {
            now.nli_labels = earlier.nli_labels;
        }
        now.source = now.source.or(earlier.source);
        Ok(now)
    }

    /// Whether every critic has its default model, prompt and patterns.
    pub fn is_default(&self) -> bool {
        Self { source: None, candidate: String::new(), ..self.clone() } == Self::default()
    }

    /// Saves it beside a table that was just written. The default needs no file, and removes a stale one.
    pub(super) fn leave_beside(self, table: &Path) -> Result<Option<Finding>> {
        let path = path_beside(table);
        if self.is_default() || !table.is_file() {
            let is_stale = path.is_file() && stored::read::<Saved>(&path, &mut Vec::new()).is_ok();
            let removed = if is_stale { std::fs::remove_file(&path) } else { Ok(()) };
            return removed.map(|()| None).map_err(|error| Error::writing(&path, &error));
        }
        json::write(
            &path,
            &Saved { kind: Saved::FILE.kind.into(), format: Saved::FILE.format, setup: self },
        )?;
        let message = format!(
            "{} records the models, prompts and patterns. Keep it beside the table, and `route fit` puts them \
             in its policy.",
            path.display()
        );
        Ok(Some(Finding::info("critics-recorded", message)))
    }

    /// Fills in what `options` leaves open, and warns of whatever it sets otherwise.
    pub fn complete(&self, options: &mut CriticOptions, findings: &mut Vec<Finding>) -> Result<()> {
        if options.candidate.is_empty() {
            options.candidate.clone_from(&self.candidate);
        }
        options.source = options.source.take().or_else(|| self.source.clone());
        let models = &mut options.models;
        let is_saved = |given: &String| {
            self.models
                .iter()
                .any(|saved| saved == given || saved.split_once('=').is_some_and(|(_, name)| name == given))
        };
        if models.models.iter().all(is_saved) {
            models.models.clone_from(&self.models);
        }
        if models.nli_labels.is_empty() {
            models.nli_labels.clone_from(&self.nli_labels);
        }
        let given = [&mut options.patterns, &mut options.prompt, &mut options.red_prompt];
        for (given, saved) in given.into_iter().zip([&self.patterns, &self.prompt, &self.red_prompt]) {
            *given = given.take().or_else(|| saved.clone().map(TextInput::Memory));
        }
        let now = Self::of(options, &mut Vec::new())?;
        if (Self { source: self.source.clone(), candidate: self.candidate.clone(), ..now }) != *self {
            let message = "The models, prompts or patterns aren't the recorded ones. A policy's promise holds only \
                           for those that scored the rows it was fitted on.";
            findings.push(Finding::warn("critics-changed", message));
        }
        Ok(())
    }
}

/// The critic that a `CRITIC=MODEL` names.
pub(crate) fn user(choice: &str) -> Option<Critic> {
    choice.split_once('=')?.0.parse().ok()
}

fn path_beside(table: &Path) -> PathBuf {
    table.with_added_extension("critics.json")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scoring_in_steps_keeps_each_critics_own_model() {
        let folder = tempfile::tempdir().unwrap();
        let table = folder.path().join("t.csv");
        std::fs::write(&table, "").unwrap();
        let score = |critics: &[Critic], models: &[&str]| {
            let mut options = CriticOptions::new("answer");
            options.models.models = models.iter().map(|&model| model.into()).collect();
            let setup = Setup::after(&TableInput::file(&table), critics, &options).unwrap();
            setup.clone().leave_beside(&table).unwrap();
            setup.models.join(" ")
        };
        assert_eq!(score(&[Critic::Llm, Critic::Red], &["llm=a"]), "llm=a red=a");
        assert_eq!(score(&[Critic::Distance], &["b"]), "llm=a red=a distance=b");
        assert_eq!(score(&[Critic::Red], &[]), "llm=a distance=b");
    }
}
