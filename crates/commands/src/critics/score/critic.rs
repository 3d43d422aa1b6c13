//! The built-in critics, their settings, and what is reported of each.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::inputs::llm::{LlmOptions, LlmProvenance, TextInput};
use crate::inputs::models::{ModelOptions, Provenance};

/// A way to get P(stop): the probability that a candidate should not go out. The cheapest come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Critic {
    /// 1 if a manipulation pattern matches the candidate, else 0.
    Keywords,
    /// P(some statement isn't supported), from the words that the source lacks. It needs no model.
    Novel,
    /// 1 − the cosine of the two texts' embeddings, clamped to [0, 1].
    Distance,
    /// An NLI model's P(contradiction), with the source as premise.
    Contradiction,
    /// 1 − the same model's P(entailment).
    Unsupported,
    /// P(some statement isn't supported), from an NLI model's reading of each sentence, and its new words.
    /// Its model may also be a checker, or one that marks spans.
    Ungrounded,
    /// An LLM's verdict.
    Llm,
    /// The stated confidence of an LLM that is told to find a reason to stop.
    Red,
}

impl Critic {
    pub(super) const ALL: [Self; 8] = [
        Self::Keywords,
        Self::Novel,
        Self::Distance,
        Self::Contradiction,
        Self::Unsupported,
        Self::Ungrounded,
        Self::Llm,
        Self::Red,
    ];

    /// Its name on the command line, and that of its column.
    pub fn name(self) -> &'static str {
        match self {
            Self::Keywords => "keywords",
            Self::Novel => "novel",
            Self::Distance => "distance",
            Self::Contradiction => "contradiction",
            Self::Unsupported => "unsupported",
            Self::Ungrounded => "ungrounded",
            Self::Llm => "llm",
            Self::Red => "red",
        }
    }

    pub(crate) fn kind_of_model(self) -> Option<&'static str> {
        match self {
            Self::Keywords | Self::Novel => None,
            Self::Distance => Some("embedder"),
            Self::Contradiction | Self::Unsupported | Self::Ungrounded => Some("nli"),
            Self::Llm | Self::Red => Some("llm"),
        }
    }
}

impl FromStr for Critic {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|critic| critic.name().eq_ignore_ascii_case(name.trim())).ok_or_else(
            || {
                Error::usage(
                    format!("there is no critic {}", quoted(name)),
                    did_you_mean(name, Self::ALL.map(Self::name)),
                )
            },
        )
    }
}

impl fmt::Display for Critic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Where the texts are, and how the critics are set up.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CriticOptions {
    /// The column of texts to judge.
    pub candidate: String,
    /// The column of what they should be faithful to. A list of passages is joined in order.
    pub source: Option<String>,
    /// The column of the questions that the candidates answer, for `llm`, for prompts with `{question}`, and
    /// for an `ungrounded` whose model marks spans.
    pub question: Option<String>,
    /// Whether to add the columns that say why: the worst sentence with its evidence, or a reason.
    pub explain: bool,
    /// Which models to use, LLMs included, and whether to use cached results.
    pub models: ModelOptions,
    /// The server of `llm` and `red`.
    pub llm: LlmOptions,
    /// Patterns for `keywords`, in place of the built-in ones.
    pub patterns: Option<TextInput>,
    /// A task for `llm`, with `{source}`, `{candidate}` and perhaps `{question}` where the texts go.
    pub prompt: Option<TextInput>,
    /// The same for `red`.
    pub red_prompt: Option<TextInput>,
}

impl CriticOptions {
    /// The default critics, without a source.
    pub fn new(candidate: impl Into<String>) -> Self {
        Self {
            candidate: candidate.into(),
            source: None,
            question: None,
            explain: false,
            models: ModelOptions::default(),
            llm: LlmOptions::default(),
            patterns: None,
            prompt: None,
            red_prompt: None,
        }
    }

    /// Names the column of sources.
    #[must_use]
    pub fn with_source(self, source: impl Into<String>) -> Self {
        Self { source: Some(source.into()), ..self }
    }

    /// The columns that are named.
    pub(crate) fn columns(&self) -> Vec<&str> {
        self.source.iter().chain(&self.question).chain([&self.candidate]).map(String::as_str).collect()
    }

    /// The model of each of `critics` that is given one.
    pub(super) fn models_of(&self, critics: &[Critic]) -> Result<BTreeMap<Critic, &str>> {
        let (users, kinds): (Vec<_>, Vec<_>) = critics
            .iter()
            .filter_map(|&critic| Some((critic, (critic.name(), critic.kind_of_model()?))))
            .unzip();
        let assigned = users.into_iter().zip(self.models.assign(&kinds)?);
        let mut models: BTreeMap<_, _> =
            assigned.filter_map(|(critic, model)| Some((critic, model?))).collect();
        // The red team is the same LLM with another task, unless it has been given its own.
        if let Some(&llm) = models.get(&Critic::Llm).filter(|_| critics.contains(&Critic::Red)) {
            models.entry(Critic::Red).or_insert(llm);
        }
        Ok(models)
    }
}

/// What one critic did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct CriticSummary {
    /// How many rows got a score.
    pub scored: usize,
    /// How many didn't. A finding says why.
    pub unscored: usize,
    /// How many got a P(stop) of 0.5 or more.
    pub stopped: usize,
    /// The local model, if one ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<Provenance>,
    /// The LLM, if one was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llm: Option<LlmProvenance>,
    /// The SHA-256 of the user's own prompt or patterns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub definition_sha256: Option<String>,
    /// For `contradiction` and `unsupported`, the windows read: one a row, unless its source is long.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub windows: Option<usize>,
    /// For `novel` and `ungrounded`, the statements checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statements: Option<usize>,
    /// For `llm`, how many scores are a verdict's fixed figure, for want of token probabilities.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mapped: Option<usize>,
    /// For `keywords`, the rows that each category was the first to stop.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub categories: BTreeMap<String, usize>,
}
