//! The critic that counts new words.

use std::time::Instant;

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::{Finding, Result};
use rayon::prelude::*;

use super::{Check, checks, judgement, without_statements};
use crate::{Account, Critic, Explains, Item, Judged};

/// Evidence is held for this many items at a time.
const ITEMS_AT_ONCE: usize = 1024;
/// docs/grounding.md says how these were fitted.
const SCALE: f64 = 0.12;
const PER_NOVELTY: f64 = 1.15;
/// Small, so that an answer doesn't look bad just for copying many sentences.
const WITHOUT_NOVELTY: f64 = 0.1;

/// P(some statement isn't supported), from the words that the source lacks. It needs no model, and can't
/// see a fault that is made of the source's own words.
pub struct Novel;

impl Critic for Novel {
    fn judge(&self, items: &[Item], account: &mut Account) -> Result<Vec<Judged>> {
        let (started, mut judged) = (Instant::now(), Vec::with_capacity(items.len()));
        let with_odds = |check: Check| {
            let odds = SCALE * (WITHOUT_NOVELTY + (PER_NOVELTY * check.novelty).exp_m1());
            (check, odds)
        };
        for items in items.chunks(ITEMS_AT_ONCE) {
            checkpoint();
            for checks in items.par_iter().map(checks).collect::<Vec<_>>() {
                judged.push(checks.map(|checks| judgement(checks.into_iter().map(with_odds), account)));
            }
        }
        account.cost.add(items.len(), started.elapsed().as_secs_f64());
        Ok(judged)
    }

    fn explains(&self) -> Explains {
        Explains::Sentences
    }

    fn findings(&self, account: &Account) -> Vec<Finding> {
        without_statements(account).into_iter().collect()
    }
}
