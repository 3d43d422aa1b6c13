//! The critic that checks each statement against its evidence with an NLI model.

use std::time::Instant;

use falsum_evidence::{Finding, Result};
use falsum_models::{GROUNDING_NLI, Nli, Probabilities};
use rayon::prelude::*;

use super::{Check, checks, judgement, without_statements};
use crate::on_demand::OnDemand;
use crate::{Account, Critic, Explains, Item, Judged, ModelChoice, Unscored};

/// Evidence is held for this many items at a time, so that memory doesn't grow with the table.
const ITEMS_AT_ONCE: usize = 512;
/// The most doubt, in log odds, that counts. The fit saw no more.
const SUREST: f64 = 10.0;
/// docs/grounding.md says how these were fitted.
const ADDED: LogOdds = LogOdds { base: -3.5, per_doubt: 0.22, per_novelty: 1.45 };
const ALTERED: LogOdds = LogOdds { base: -1.3, per_doubt: 0.5, per_novelty: 0.0 };

struct LogOdds {
    base: f64,
    per_doubt: f64,
    per_novelty: f64,
}

/// P(some statement isn't supported). New words show what was added, and the model what was swapped or
/// negated.
pub struct Ungrounded(OnDemand<Nli>);

impl Ungrounded {
    /// With this NLI model.
    pub fn new(model: ModelChoice) -> Self {
        Self(OnDemand::new(model, |model| {
            Nli::load(Some(model.name.as_deref().unwrap_or(GROUNDING_NLI)), &model.nli_labels, &model.runtime)
        }))
    }
}

impl Critic for Ungrounded {
    fn judge(&self, items: &[Item], account: &mut Account) -> Result<Vec<Judged>> {
        let (model, mut judged) = (self.0.get()?, Vec::with_capacity(items.len()));
        for items in items.chunks(ITEMS_AT_ONCE) {
            let (started, before) = (Instant::now(), model.work());
            let checks: Vec<_> = items.par_iter().map(checks).collect();
            let pairs: Vec<_> =
                checks.iter().flatten().flatten().map(|check| (&check.premise, &check.claim)).collect();
            let seconds = started.elapsed().as_secs_f64();
            let answers = model.classify(&pairs)?;
            // The items that cost anything are counted by their share of the pairs that did.
            let computed =
                (items.len() * (model.work().computed - before.computed)).div_ceil(pairs.len().max(1));
            let mut answers = answers.into_iter();
            for checks in checks {
                judged.push(checks.and_then(|checks| {
                    let own: Vec<_> = answers.by_ref().take(checks.len()).collect();
                    let own = own.into_iter().collect::<Result<Vec<_>, _>>();
                    let own =
                        own.map_err(|_| Unscored::new("a sentence is too long for the model's window"))?;
                    let odds: Vec<_> =
                        checks.iter().zip(own).map(|(check, windows)| odds(check, &windows)).collect();
                    Ok(judgement(checks.into_iter().zip(odds), account))
                }));
            }
            account.cost.add(computed.min(items.len()), seconds + model.work().seconds - before.seconds);
        }
        account.model = Some(model.provenance().clone());
        Ok(judged)
    }

    fn explains(&self) -> Explains {
        Explains::Sentences
    }

    fn findings(&self, account: &Account) -> Vec<Finding> {
        without_statements(account)
            .into_iter()
            .chain(self.0.loaded().into_iter().flat_map(Nli::findings))
            .collect()
    }
}

/// The odds that a statement isn't supported: that something was added to the source, or altered.
fn odds(check: &Check, windows: &[Probabilities]) -> f64 {
    let entailment = windows.iter().map(|window| window.entailment).fold(0.0, f64::max);
    let doubt = ((1.0 - entailment).max(0.0) / entailment).ln().clamp(-SUREST, SUREST);
    let of =
        |fault: LogOdds| (fault.base + fault.per_doubt * doubt + fault.per_novelty * check.novelty).exp();
    // Doubt alone says less of a long sentence, whose support is more often scattered past the evidence.
    of(ADDED) + of(ALTERED) / (1 + check.words) as f64
}
