//! The critic that compares embeddings.

use falsum_evidence::{Finding, Result};
use falsum_models::{Embedder, Prompt, cosine};

use crate::on_demand::OnDemand;
use crate::{Account, Cost, Critic, Item, Judged, ModelChoice};

/// Embeddings are held for this many items at a time, so that memory doesn't grow with the table.
const ITEMS_AT_ONCE: usize = 16_384;

/// 1 − the cosine of the source and the candidate, clamped to [0, 1].
pub struct Distance(OnDemand<Embedder>);

impl Distance {
    /// With this embedder.
    pub fn new(model: ModelChoice) -> Self {
        Self(OnDemand::new(model, |model| Embedder::load(model.name.as_deref(), &model.runtime)))
    }
}

impl Critic for Distance {
    fn judge(&self, items: &[Item], account: &mut Account) -> Result<Vec<Judged>> {
        let (embedder, mut judged) = (self.0.get()?, Vec::with_capacity(items.len()));
        for items in items.chunks(ITEMS_AT_ONCE) {
            let texts: Vec<_> = items.iter().flat_map(|item| [item.source, item.candidate]).collect();
            let embeddings = embedder.embed(Prompt::Default, &texts)?;
            let cosines =
                (0..items.len()).map(|item| cosine(embeddings.row(2 * item), embeddings.row(2 * item + 1)));
            judged.extend(cosines.map(|cosine| Ok((1.0 - cosine).clamp(0.0, 1.0).into())));
        }
        (account.model, account.cost) =
            (Some(embedder.provenance().clone()), Cost::of_model(embedder.work(), 2));
        Ok(judged)
    }

    fn findings(&self, _: &Account) -> Vec<Finding> {
        self.0.loaded().map(Embedder::findings).unwrap_or_default()
    }
}
