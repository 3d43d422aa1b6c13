//! The two critics that give an NLI model the source as its premise, and the whole candidate as its hypothesis.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use falsum_data::hash::sha256;
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_models::{Nli, Probabilities, TooLong};

use crate::on_demand::OnDemand;
use crate::{Account, Cost, Critic, Item, Judged, ModelChoice, Unscored};

type Windows = Result<Vec<Probabilities>, TooLong>;

/// An NLI model with the items that it read last, so that its two critics share one forward pass.
pub struct NliPass {
    model: OnDemand<Nli>,
    /// By the hashes of the source and the candidate.
    last_read: Mutex<HashMap<[String; 2], Windows>>,
}

impl NliPass {
    /// Of this model.
    pub fn new(model: ModelChoice) -> Arc<Self> {
        let load = |model: &ModelChoice| Nli::load(model.name.as_deref(), &model.nli_labels, &model.runtime);
        Arc::new(Self { model: OnDemand::new(model, load), last_read: Mutex::default() })
    }

    /// Which model it runs.
    pub fn choice(&self) -> &ModelChoice {
        &self.model.choice
    }

    fn read(&self, items: &[Item]) -> Result<Vec<Windows>> {
        let last_read = || self.last_read.lock().unwrap_or_else(PoisonError::into_inner);
        let key = |item: &Item| [item.source, item.candidate].map(|text| sha256(text.as_bytes()));
        let keys: Vec<_> = items.iter().map(key).collect();
        let known: Option<_> = keys.iter().map(|key| last_read().get(key).cloned()).collect();
        if let Some(windows) = known {
            return Ok(windows);
        }
        let pairs: Vec<_> = items.iter().map(|item| (item.source, item.candidate)).collect();
        let windows = self.model.get()?.classify(&pairs)?;
        *last_read() = keys.into_iter().zip(windows.iter().cloned()).collect();
        Ok(windows)
    }
}

/// What is read from an NLI model's answer.
pub enum Inference {
    /// P(contradiction) in the source's most contradicting window.
    Contradiction(Arc<NliPass>),
    /// 1 − P(entailment) in the source's best supporting window.
    Unsupported(Arc<NliPass>),
}

impl Inference {
    fn pass(&self) -> &NliPass {
        let (Self::Contradiction(pass) | Self::Unsupported(pass)) = self;
        pass
    }

    fn score(&self, windows: &[Probabilities]) -> f64 {
        match self {
            Self::Contradiction(_) => {
                windows.iter().filter_map(|window| window.contradiction).fold(0.0, f64::max)
            }
            Self::Unsupported(_) => {
                windows.iter().map(|window| (1.0 - window.entailment).max(0.0)).fold(1.0, f64::min)
            }
        }
    }
}

impl Critic for Inference {
    fn judge(&self, items: &[Item], account: &mut Account) -> Result<Vec<Judged>> {
        let model = self.pass().model.get()?;
        if matches!(self, Self::Contradiction(_)) && !model.tells_contradiction() {
            let cause =
                format!("the model {} has no label for contradiction", quoted(&model.provenance().name));
            return Err(Error::usage(
                cause,
                "Use --critic unsupported with it, or a model with three labels.",
            ));
        }
        let read = self.pass().read(items)?;
        let counts = || read.iter().flatten().map(Vec::len);
        *account.windows.get_or_insert(0) += counts().sum::<usize>();
        for windows in counts().filter(|&windows| windows > 1) {
            account.windowed = [account.windowed[0] + 1, account.windowed[1] + windows];
        }
        (account.model, account.cost) = (Some(model.provenance().clone()), Cost::of_model(model.work(), 1));
        Ok(read.into_iter().map(|windows| Ok(self.score(&windows.map_err(Unscored::new)?).into())).collect())
    }

    fn findings(&self, account: &Account) -> Vec<Finding> {
        let [sources, windows] = account.windowed;
        let message = format!(
            "{} longer than the NLI model's window, and read in {windows} overlapping windows. This model is for \
             single claims and short sources: for whole answers and long sources, use `ungrounded`.",
            counted(sources, "source was", "sources were")
        );
        let windowed = (sources > 0).then(|| Finding::info(Code::WindowedSources, message));
        windowed.into_iter().chain(self.pass().model.loaded().into_iter().flat_map(Nli::findings)).collect()
    }
}
