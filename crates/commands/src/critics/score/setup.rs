//! What decides the built-in critics' scores, so that new items are scored as the labelled ones were.
//!
//! A table has no place for it, so `score` leaves it in a file beside the table. `route fit` copies it from there into the policy, and `route apply` follows it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use falsum_data::json::{self, Versioned};
use falsum_data::table::Table;
use falsum_data::{input, output};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_models::Verifier;
use serde::{Deserialize, Serialize};

use super::{Critic, CriticOptions, CriticSpec, CriticSummary, spec};
use crate::inputs::labels::same_name;
use crate::inputs::llm::TextInput;
use crate::inputs::models::Precision;
use crate::inputs::tables::TableInput;
use crate::stored::{self, Stored};

/// How far a score may move, on average, when a spreadsheet saves it again.
const ROUNDING: f64 = 1e-5;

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
    /// Whether `ungrounded`'s model reads the question, if there is one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    ungrounded_takes_question: bool,
    /// `None` is f32.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    precision: Option<Precision>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    /// The critics whose columns it describes, each with the sum of its scores. `None` is all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    critics: Option<BTreeMap<Critic, f64>>,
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
    pub fn of(options: &CriticOptions, ungrounded_takes_question: bool) -> Result<Self> {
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
            ungrounded_takes_question,
            precision: Some(options.models.precision).filter(|&precision| precision != Precision::F32),
            temperature: options.llm.temperature,
            critics: None,
        })
    }

    /// That of options which this one has completed.
    pub fn renewed(&self, options: &CriticOptions) -> Result<Self> {
        Self::of(options, self.ungrounded_takes_question)
    }

    /// What `score` left beside this table, if anything.
    pub fn beside(table: &TableInput) -> Result<Option<Self>> {
        // It isn't among the command's inputs, since scoring a table in place renews it.
        let _guard = crate::guard_outputs();
        let path = table.path().map(path_beside).filter(|path| path.is_file());
        path.map(|path| stored::read(&path).map(|saved: Saved| saved.setup)).transpose()
    }

    /// The same, for only the columns that still hold the scores that it was written for. A record stays
    /// behind when another program replaces its table.
    pub fn of_scores_in(input: &TableInput, table: &Table) -> Result<Option<Self>> {
        let is_as_written = |critic: &Critic, sum: &mut f64| {
            let scores = table.column(critic.name()).and_then(|column| column.numbers());
            scores.is_ok_and(|scores| {
                (scores.iter().flatten().sum::<f64>() - *sum).abs() <= ROUNDING * table.len() as f64
            })
        };
        let mut setup = Self::beside(input)?;
        setup
            .iter_mut()
            .flat_map(|setup| &mut setup.critics)
            .for_each(|critics| critics.retain(is_as_written));
        Ok(setup.filter(|setup| setup.critics.as_ref().is_none_or(|critics| !critics.is_empty())))
    }

    /// Adds a batch's scores to a critic's sum.
    pub(super) fn count(&mut self, critic: Critic, scores: &[Option<f64>]) {
        *self.critics.get_or_insert_default().entry(critic).or_default() +=
            scores.iter().flatten().sum::<f64>();
    }

    /// The set-up of a table's columns, once `critics` have been added to it with these options.
    pub(super) fn after(table: &TableInput, critics: &[Critic], options: &CriticOptions) -> Result<Self> {
        let chosen = options.models_of(critics)?;
        let takes_question =
            chosen.get(&Critic::Ungrounded).map_or(Ok(false), |name| Verifier::takes_question(name))?;
        let (mut now, earlier) = (Self::of(options, takes_question)?, Self::beside(table)?);
        let earlier = earlier.unwrap_or(Self { critics: Some(BTreeMap::new()), ..Self::default() });
        let runs = |kinds: &[&str]| {
            critics.iter().any(|critic| critic.kind_of_model().is_some_and(|kind| kinds.contains(&kind)))
        };
        let (of_verifier, of_nli) = spec::by_kind(&now.nli_labels);
        let (earlier_of_verifier, earlier_of_nli) = spec::by_kind(&earlier.nli_labels);
        let runs_nli = critics.iter().any(|&critic| {
            critic.kind_of_model() == Some("nli") && (critic != Critic::Ungrounded || of_verifier.is_empty())
        });
        now.nli_labels = [
            if critics.contains(&Critic::Ungrounded) { of_verifier } else { earlier_of_verifier },
            if runs_nli { of_nli } else { earlier_of_nli },
        ]
        .concat();
        if !runs(&["nli", "embedder"]) {
            now.precision = earlier.precision;
        }
        if !runs(&["llm"]) {
            now.temperature = earlier.temperature;
        }
        if !runs(&["llm"]) && !takes_question {
            now.question.clone_from(&earlier.question);
        }
        if !critics.contains(&Critic::Ungrounded) {
            now.ungrounded_takes_question = earlier.ungrounded_takes_question;
        }
        now.source = now.source.or_else(|| earlier.source.clone());
        let is_kept = |choice: &&String| user(choice).is_some_and(|user| !critics.contains(&user));
        let chosen = chosen.into_iter().map(|(critic, model)| format!("{critic}={model}"));
        now.models = earlier.models.iter().filter(is_kept).cloned().chain(chosen).collect();
        for (critic, text, earlier) in [
            (Critic::Keywords, &mut now.patterns, &earlier.patterns),
            (Critic::Llm, &mut now.prompt, &earlier.prompt),
            (Critic::Red, &mut now.red_prompt, &earlier.red_prompt),
        ] {
            if !critics.contains(&critic) {
                text.clone_from(earlier);
            }
        }
        // The record has one place for the settings that critics share, so a column may no longer fit it.
        let mut sums = earlier.critics.clone().unwrap_or_default();
        sums.retain(|&own, _| now.spec(own) == earlier.spec(own) && now.texts(own) == earlier.texts(own));
        sums.extend(critics.iter().map(|&critic| (critic, 0.0)));
        Ok(Self { critics: Some(sums), ..now })
    }

    /// What it says of one critic.
    pub fn spec(&self, critic: Critic) -> CriticSpec {
        let kind = critic.kind_of_model();
        let chosen = |by: Option<Critic>| self.models.iter().find(|choice| user(choice) == by);
        let model = kind.and(chosen(Some(critic)).or(chosen(None)));
        let takes_question =
            kind == Some("llm") || critic == Critic::Ungrounded && self.ungrounded_takes_question;
        CriticSpec {
            model: model.map(|choice| model_name(choice).into()),
            precision: self.precision.filter(|_| matches!(kind, Some("nli" | "embedder"))),
            nli_labels: if kind == Some("nli") {
                spec::labels_for(critic, &self.nli_labels)
            } else {
                Vec::new()
            },
            definition: match critic {
                Critic::Keywords => self.patterns.clone(),
                Critic::Llm => self.prompt.clone(),
                Critic::Red => self.red_prompt.clone(),
                _ => None,
            },
            temperature: self.temperature.filter(|_| kind == Some("llm")),
            has_question: takes_question && self.question.is_some(),
        }
    }

    /// The columns that a critic read.
    fn texts(&self, critic: Critic) -> [Option<&String>; 3] {
        let question = self.question.as_ref().filter(|_| self.spec(critic).has_question);
        [self.source.as_ref().filter(|_| critic != Critic::Keywords), question, Some(&self.candidate)]
    }

    /// Refuses other columns of texts than those that were scored, unless these have been renamed.
    pub fn check_columns(&self, options: &CriticOptions, table: &Table) -> Result<()> {
        let candidate = Some(&options.candidate).filter(|name| !name.is_empty());
        for (flag, recorded, given) in [
            ("--source", self.source.as_ref(), options.source.as_ref()),
            ("--candidate", Some(&self.candidate), candidate),
        ] {
            let Some((recorded, given)) = recorded.zip(given) else { continue };
            if !same_name(recorded, given) && table.names().iter().any(|name| same_name(name, recorded)) {
                let cause =
                    format!("it was scored on {}, and {flag} names {}", quoted(recorded), quoted(given));
                return Err(Error::usage(cause, format!("Leave {flag} out, or score it again."))
                    .in_file(table.name()));
            }
        }
        Ok(())
    }

    /// Whether it says how this critic's column was scored.
    pub fn describes(&self, critic: Critic) -> bool {
        !self.candidate.is_empty()
            && self.critics.as_ref().is_none_or(|critics| critics.contains_key(&critic))
    }

    /// The column of the texts that they were checked against.
    pub fn source(&self) -> Option<&str> {
        self.source.as_deref()
    }

    /// The column of texts that were judged.
    pub fn candidate(&self) -> &str {
        &self.candidate
    }

    /// The same, for only the critics that `other` describes.
    pub fn limited_to(self, other: &Self) -> Self {
        Self { critics: other.critics.clone(), ..self }
    }

    /// Names the revision of each model that the user chose, since a branch can move and a folder change.
    pub(super) fn pin_models(&mut self, ran: &BTreeMap<Critic, CriticSummary>) {
        for choice in &mut self.models {
            let Some((critic, model)) =
                user(choice).and_then(|critic| Some((critic, ran.get(&critic)?.model.as_ref()?)))
            else {
                continue;
            };
            *choice = format!("{critic}={}@{}", model.name, model.revision);
        }
    }

    /// Refuses, before the work, a table whose record couldn't or mustn't be written.
    pub(super) fn check_room_beside(table: &Path) -> Result<()> {
        if output::is_stream(table) { Ok(()) } else { output::check_writable(&path_beside(table)) }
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
        Ok(Some(Finding::info(Code::CriticsRecorded, message)))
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
        let now = self.renewed(options)?;
        if Critic::ALL.into_iter().any(|own| self.describes(own) && !now.spec(own).is_like(&self.spec(own))) {
            let message = "The models, precision, prompts or patterns aren't the recorded ones. A policy's promise holds only \
                           for those that scored the rows it was fitted on.";
            findings.push(Finding::warn(Code::CriticsChanged, message));
        }
        Ok(())
    }
}

/// The critic that a `CRITIC=MODEL` names.
pub(crate) fn user(choice: &str) -> Option<Critic> {
    choice.split_once('=')?.0.parse().ok()
}

fn model_name(choice: &str) -> &str {
    choice.split_once('=').filter(|_| user(choice).is_some()).map_or(choice, |(_, name)| name)
}

/// A recorded choice spells out what the user may have left out: the critic, the owner and the commit.
fn is_same_model(given: &str, saved: &str) -> bool {
    spec::names(model_name(given), model_name(saved))
        && user(given).is_none_or(|own| user(saved) == Some(own))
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
