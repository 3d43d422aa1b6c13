//! All that changes a built-in critic's score.

use falsum_models::Verifier;
use serde::{Deserialize, Serialize};

use super::Critic;
use crate::inputs::models::Precision;

/// How one built-in critic is run. What that critic doesn't use is left empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct CriticSpec {
    /// Its model, with `@REVISION` where that is known. `None` is the critic's default.
    pub model: Option<String>,
    /// A local model's precision. `None` is f32.
    pub precision: Option<Precision>,
    /// What an NLI model's outputs mean, if its config doesn't say.
    pub nli_labels: Vec<String>,
    /// The user's own prompt or patterns.
    pub definition: Option<String>,
    /// An LLM's temperature.
    pub temperature: Option<f64>,
    /// Whether an LLM, or a model that marks spans, is given the question.
    pub has_question: bool,
}

impl CriticSpec {
    /// Whether both give a text the same score. One may spell out a model's owner and commit.
    pub fn is_like(&self, other: &Self) -> bool {
        let models = self.model.as_deref().zip(other.model.as_deref());
        let is_alias = models.is_some_and(|(ours, theirs)| names(ours, theirs) || names(theirs, ours));
        *self == Self { model: if is_alias { &self.model } else { &other.model }.clone(), ..other.clone() }
    }
}

/// Of the labels that the user named, those of a checker or a tagger, and those of an NLI model.
pub(super) fn by_kind(labels: &[String]) -> (Vec<String>, Vec<String>) {
    labels.iter().cloned().partition(|label| Verifier::has_label(label))
}

/// Those that are for this critic's model.
pub(super) fn labels_for(critic: Critic, labels: &[String]) -> Vec<String> {
    let (of_verifier, of_nli) = by_kind(labels);
    if critic == Critic::Ungrounded && !of_verifier.is_empty() { of_verifier } else { of_nli }
}

/// Whether `given` is `saved`, perhaps without the owner and the commit that were recorded with it.
pub(super) fn names(given: &str, saved: &str) -> bool {
    let is_short_for = |(name, revision): (&str, &str)| {
        // A folder's revision has a colon, and its parent is no owner.
        name == given
            || !revision.contains(':') && name.split_once('/').is_some_and(|(_, name)| name == given)
    };
    given == saved || saved.rsplit_once('@').is_some_and(is_short_for)
}
