//! A local model that is loaded when it is first needed.

use std::sync::OnceLock;

use falsum_evidence::Result;
use falsum_models::Runtime;

/// Which model a critic runs, and how.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ModelChoice {
    /// Its name on the hub, or its folder. `None` is the critic's default.
    pub name: Option<String>,
    /// What an NLI model's outputs mean, if its config doesn't say.
    pub nli_labels: Vec<String>,
    /// Where it runs, and in what precision.
    pub runtime: Runtime,
}

pub(crate) struct OnDemand<M> {
    pub choice: ModelChoice,
    load: fn(&ModelChoice) -> Result<M>,
    model: OnceLock<M>,
}

impl<M> OnDemand<M> {
    pub fn new(choice: ModelChoice, load: fn(&ModelChoice) -> Result<M>) -> Self {
        Self { choice, load, model: OnceLock::new() }
    }

    /// No lock is held while it loads, since a thread that waits in Rayon may take up another call.
    pub fn get(&self) -> Result<&M> {
        match self.model.get() {
            Some(model) => Ok(model),
            None => (self.load)(&self.choice).map(|model| self.model.get_or_init(|| model)),
        }
    }

    pub fn loaded(&self) -> Option<&M> {
        self.model.get()
    }
}
