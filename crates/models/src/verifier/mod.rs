//! The three kinds of model that can say whether a source supports an answer, told apart by their files.

mod checker;
mod labels;
mod tagger;
#[cfg(test)]
mod tests;

use std::sync::Mutex;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, ErrorKind, Finding, Result};
use serde_json::Value;

pub use checker::Checker;
pub use tagger::{Answer, Tagged, Tagger, Token};

use crate::engine::{Engine, Found};
use crate::files::{Config, Files, GROUNDING_NLI};
use crate::nli::Choice;
use crate::{Nli, Provenance, Runtime, Work, resident};

/// The model of `ungrounded`.
#[derive(Clone)]
pub enum Verifier {
    /// It classifies a premise and a hypothesis.
    Nli(Nli),
    /// It classifies a part of a source and a claim, as one text.
    Checker(Checker),
    /// It classifies each token of an answer.
    Tagger(Tagger),
}

impl Verifier {
    /// Loads a model as [`Nli::load`] does. `None` is DeBERTa. `labels` may also be `supported` and
    /// `unsupported`, in the order of the logits.
    pub fn load(name: Option<&str>, labels: &[String], runtime: &Runtime) -> Result<Self> {
        static KEPT: Mutex<Vec<(Choice, Verifier)>> = Mutex::new(Vec::new());
        resident::or_load(&KEPT, (name.map(String::from), labels.to_vec(), *runtime), || {
            Self::read(name, labels, runtime)
        })
    }

    /// Whether a label is a checker's or a tagger's, and so no NLI model's.
    pub fn has_label(name: &str) -> bool {
        labels::is_supported(name).is_some()
    }

    /// Whether a model is a [`Tagger`], which alone has a place for the question. Only its config is read.
    pub fn takes_question(name: &str) -> Result<bool> {
        let config = Config::read(&mut Files::locate(Some(name), GROUNDING_NLI)?);
        Ok(config.map_err(|error| explained(error, Some(name)))?.is_token_classifier())
    }

    fn read(name: Option<&str>, given: &[String], runtime: &Runtime) -> Result<Self> {
        let found = Found::new(name, GROUNDING_NLI, runtime).map_err(|error| explained(error, name))?;
        let (model, own) = (&found.files.name, &found.config.labels());
        if found.config.is_token_classifier() {
            let unsupported = labels::of_tagger(model, own, given)?;
            return Tagger::start(found, unsupported).map(Self::Tagger);
        }
        found.require_classifier()?;
        match labels::of_checker(model, own, given)? {
            Some(unsupported) => Checker::start(found, unsupported).map(Self::Checker),
            None => Nli::start(found, given).map(Self::Nli),
        }
    }

    fn engine(&self) -> &Engine {
        match self {
            Self::Nli(model) => &model.engine,
            Self::Checker(model) => &model.engine,
            Self::Tagger(model) => &model.engine,
        }
    }

    /// Which model this is, and where it runs.
    pub fn provenance(&self) -> &Provenance {
        &self.engine().provenance
    }

    /// How much it has done so far.
    pub fn work(&self) -> Work {
        self.engine().work()
    }

    /// What a report should say about the work so far.
    pub fn findings(&self) -> Vec<Finding> {
        self.engine().findings()
    }
}

/// MiniCheck's best-known model is a T5, so its refusal names the two that run.
fn explained(error: Error, name: Option<&str>) -> Error {
    let of_t5 = || {
        let mut files = Files::locate(name, GROUNDING_NLI).ok()?;
        let config: Value = files.json("config.json").ok()??;
        (config["model_type"] == "t5").then(|| {
            Error::usage(
                format!("the model {} is a T5, which writes its verdict with a decoder", quoted(&files.name)),
                format!("Choose a checker that is an encoder: {}.", labels::CHECKERS.join(" or ")),
            )
        })
    };
    (error.kind() == ErrorKind::Usage).then(of_t5).flatten().unwrap_or(error)
}

/// The softmax of two logits, at `unsupported`.
fn doubt(logits: &[f32; 2], unsupported: usize) -> f64 {
    1.0 / (1.0 + (f64::from(logits[1 - unsupported]) - f64::from(logits[unsupported])).exp())
}
