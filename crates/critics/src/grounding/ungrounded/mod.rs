//! The critic that has a model check an answer against its source. Each kind of model has a file.

mod by_checker;
mod by_nli;
mod by_tagger;

use std::time::Instant;

use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Finding, Result};
use falsum_models::Verifier;

use super::without_statements;
use crate::on_demand::OnDemand;
use crate::{Account, Critic, Explains, Item, Judged, ModelChoice, Reads};

/// Evidence is held for this many items at a time, so that memory doesn't grow with the table.
const ITEMS_AT_ONCE: usize = 512;

/// P(some statement isn't supported), by an NLI model, a checker or a tagger.
pub struct Ungrounded {
    model: OnDemand<Verifier>,
    reads_question: bool,
}

impl Ungrounded {
    /// With this model. If there are questions, a model that was named has its config read now, to learn
    /// whether it takes them.
    pub fn new(model: ModelChoice, has_questions: bool) -> Result<Self> {
        let name = model.name.as_deref().filter(|_| has_questions);
        let reads_question = name.map_or(Ok(false), Verifier::takes_question)?;
        let load =
            |model: &ModelChoice| Verifier::load(model.name.as_deref(), &model.nli_labels, &model.runtime);
        Ok(Self { model: OnDemand::new(model, load), reads_question })
    }
}

impl Critic for Ungrounded {
    fn judge(&self, items: &[Item], account: &mut Account) -> Result<Vec<Judged>> {
        let (model, mut judged) = (self.model.get()?, Vec::with_capacity(items.len()));
        for items in items.chunks(ITEMS_AT_ONCE) {
            let (started, before) = (Instant::now(), model.work());
            // The model keeps its own time, which leaves out the end of its loading.
            let (mut inputs, mut seconds) = (0, 0.0);
            let prepared = &mut |count| (inputs, seconds) = (count, started.elapsed().as_secs_f64());
            judged.extend(match model {
                Verifier::Nli(model) => by_nli::judge(model, items, account, prepared)?,
                Verifier::Checker(model) => by_checker::judge(model, items, account, prepared)?,
                Verifier::Tagger(model) => by_tagger::judge(model, items, account, prepared)?,
            });
            // The items that cost anything are counted by their share of the inputs that did.
            let computed = (items.len() * (model.work().computed - before.computed)).div_ceil(inputs.max(1));
            account.cost.add(computed.min(items.len()), seconds + model.work().seconds - before.seconds);
        }
        account.model = Some(model.provenance().clone());
        Ok(judged)
    }

    fn reads(&self) -> Reads {
        Reads { source: true, question: self.reads_question }
    }

    fn explains(&self) -> Explains {
        Explains::Sentences
    }

    fn findings(&self, account: &Account) -> Vec<Finding> {
        let [sources, windows] = account.windowed;
        let message = format!(
            "{} longer than the model's window, and read in {windows} windows. What any one of them supports \
             counts as supported.",
            counted(sources, "source was", "sources were")
        );
        let windowed = (sources > 0).then(|| Finding::info(Code::WindowedSources, message));
        let of_model = self.model.loaded().into_iter().flat_map(Verifier::findings);
        without_statements(account).into_iter().chain(windowed).chain(of_model).collect()
    }
}

/// Is told how many inputs a model is about to get, once they are ready.
type Prepared<'a> = &'a mut dyn FnMut(usize);
