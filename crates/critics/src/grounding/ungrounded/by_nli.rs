//! Each statement against its evidence. New words show what was added, and an NLI model what was swapped or
//! negated.

use falsum_evidence::Result;
use falsum_models::{Nli, Probabilities};
use rayon::prelude::*;

use super::Prepared;
use crate::grounding::{Check, checks, judgement, too_long_a_sentence};
use crate::{Account, Item, Judged};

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

pub(super) fn judge(
    model: &Nli,
    items: &[Item],
    account: &mut Account,
    prepared: Prepared,
) -> Result<Vec<Judged>> {
    let checks: Vec<_> = items.par_iter().map(checks).collect();
    let pairs: Vec<_> =
        checks.iter().flatten().flatten().map(|check| (&check.premise, &check.claim)).collect();
    prepared(pairs.len());
    let mut answers = model.classify(&pairs)?.into_iter();
    let mut judge = |checks: Vec<Check>| {
        let own: Vec<_> = answers.by_ref().take(checks.len()).collect();
        let own = own.into_iter().collect::<Result<Vec<_>, _>>().map_err(|_| too_long_a_sentence())?;
        let odds: Vec<_> = checks.iter().zip(own).map(|(check, windows)| odds(check, &windows)).collect();
        Ok(judgement(checks.into_iter().zip(odds), account))
    };
    Ok(checks.into_iter().map(|checks| checks.and_then(&mut judge)).collect())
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
