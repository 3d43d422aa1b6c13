//! What decides the built-in critics' scores, so that new items are scored as the labelled ones were.
//!
//! A table has no place for it, so `score` leaves it in a file beside the table. `route fit` copies it from there into the policy, and `route apply` follows it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use falsum_data::json::{self, Versioned};
use falsum_data::{input, output};
use falsum_evidence::{Finding, Result};
use serde::{Deserialize, Serialize};

use super::{Critic, CriticOptions, CriticSummary};
use crate::inputs::llm::TextInput;
use crate::inputs::models::Precision;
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    question: Option<String>,
    /// `None` is f32.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    precision: Option<Precision>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    /// The critics whose columns it describes. `None` is all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    critics: Option<BTreeSet<Critic>>,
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
    pub fn of(options: &CriticOptions) -> Result<Self> {
        let text = |given: &Option<TextInput>| match given {
            Some(TextInput::File(path)) => input::read_text(path).map(Some),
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
            question: options.question.clone(),
            precision: Some(options.models.precision).filter(|&precision| precision != Precision::F32),
            temperature: options.llm.temperature,
            critics: None,
        })
    }

    /// What `score` left beside this table, if anything.
    pub fn beside(table: &TableInput) -> Result<Option<Self>> {
        let path = table.path().map(path_beside).filter(|path| path.is_file());
        path.map(|path| stored::read(&path).map(|saved: Saved| saved.setup)).transpose()
    }

    /// The set-up of a table's columns, once `critics` have been added to it with these options.
    pub(super) fn after(table: &TableInput, critics: &[Critic], options: &CriticOptions) -> Result<Self> {
        let (mut now, earlier) = (Self::of(options)?, Self::beside(table)?);
        let earlier = earlier.unwrap_or(Self { critics: Some(BTreeSet::new()), ..Self::default() });
        let runs = |kinds: &[&str]| {
            critics.iter().any(|critic| critic.kind_of_model().is_some_and(|kind| kinds.contains(&kind)))
        };
        if !runs(&["nli"]) {
            now.nli_labels.clone_from(&earlier.nli_labels);
        }
        if !runs(&["nli", "embedder"]) {
            now.precision = earlier.precision;
        }
        if !runs(&["llm"]) {
            (now.question, now.temperature) = (earlier.question.clone(), earlier.temperature);
        }
        now.source = now.source.or_else(|| earlier.source.clone());
        let kept = Critic::ALL
            .into_iter()
            .filter(|&critic| earlier.describes(critic) && now.runs_like(&earlier, critic));
        now.critics = Some(kept.chain(critics.iter().copied()).collect());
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
        Ok(now)
    }

    /// Whether the settings that critics share are the same in both, as far as `critic` uses them.
    fn runs_like(&self, other: &Self, critic: Critic) -> bool {
        let has_own_settings = match critic.kind_of_model() {
            None => true,
            Some("llm") => (&self.question, self.temperature) == (&other.question, other.temperature),
            Some(kind) => {
                self.precision == other.precision && (kind != "nli" || self.nli_labels == other.nli_labels)
            }
        };
        let has_same_source = critic == Critic::Keywords || self.source == other.source;
        has_own_settings && has_same_source && self.candidate == other.candidate
    }

    /// Whether it says how this critic's column was scored.
    pub fn describes(&self, critic: Critic) -> bool {
        !self.candidate.is_empty() && self.critics.as_ref().is_none_or(|critics| critics.contains(&critic))
    }

    /// The column of texts that were judged.
    pub fn candidate(&self) -> &str {
        &self.candidate
    }

    /// The same, for only the critics that `other` describes.
    pub fn limited_to(self, other: &Self) -> Self {
        Self { critics: other.critics.clone(), ..self }
    }

    /// Names the commit of each model that the user chose from the hub, where a branch can move.
    pub(super) fn pin_models(&mut self, ran: &BTreeMap<Critic, CriticSummary>) {
        for choice in &mut self.models {
            let Some((critic, model)) =
                user(choice).and_then(|critic| Some((critic, ran.get(&critic)?.model.as_ref()?)))
            else {
                continue;
            };
            if !model.revision.starts_with("sha256:") {
                *choice = format!("{critic}={}@{}", model.name, model.revision);
            }
        }
    }

    /// Saves it beside a table that was just written.
    pub(super) fn leave_beside(self, table: &Path) -> Result<Option<Finding>> {
        if output::is_stream(table) {
            return Ok(None);
        }
        let path = path_beside(table);
        json::write(
            &path,
            &Saved { kind: Saved::FILE.kind.into(), format: Saved::FILE.format, setup: self },
        )?;
        let message = format!(
            "{} records how the critics were run. Keep it beside the table, for `calibrate` and `route fit`.",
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
        options.question = options.question.take().or_else(|| self.question.clone());
        options.llm.temperature = options.llm.temperature.or(self.temperature);
        let models = &mut options.models;
        if models.precision == Precision::F32 {
            models.precision = self.precision.unwrap_or_default();
        }
        let is_saved = |given: &String| self.models.iter().any(|saved| is_same_model(given, saved));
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
        let now = Self::of(options)?;
        let Self { source, candidate, question, critics, .. } = self.clone();
        // The columns may have other names, but a question can't come or go.
        let question = now.question.as_ref().map(|name| question.unwrap_or_else(|| name.clone()));
        if (Self { source, candidate, question, critics, ..now }) != *self {
            let message = "The models, precision, prompts or patterns aren't the recorded ones. A policy's promise holds only \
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

/// A recorded choice spells out what the user may have left out: the critic, the owner and the commit.
fn is_same_model(given: &str, saved: &str) -> bool {
    let [given_name, saved_name] = [given, saved].map(|choice| {
        choice.split_once('=').filter(|_| user(choice).is_some()).map_or(choice, |(_, name)| name)
    });
    let unpinned = saved_name.rsplit_once('@').map_or(saved_name, |(name, _)| name);
    let is_same_name = [saved_name, unpinned].contains(&given_name)
        || saved_name != unpinned && unpinned.split_once('/').is_some_and(|(_, name)| name == given_name);
    is_same_name && user(given).is_none_or(|critic| user(saved) == Some(critic))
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
