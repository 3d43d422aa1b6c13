//! Models that stay in memory between commands, for a worker that is given one batch after another.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use falsum_evidence::Result;

static IS_KEEPING: AtomicBool = AtomicBool::new(false);

/// From now on, this process loads each embedder and NLI model once, and keeps it. The work and the
/// findings that a model reports then cover all its calls so far. A router owns its models without this.
pub fn keep_loaded() {
    IS_KEEPING.store(true, Ordering::Relaxed);
}

/// The model that `choice` names: one of `kept`, or else from `load`.
pub(crate) fn or_load<C: PartialEq, M: Clone>(
    kept: &Mutex<Vec<(C, M)>>,
    choice: C,
    load: impl FnOnce() -> Result<M>,
) -> Result<M> {
    if !IS_KEEPING.load(Ordering::Relaxed) {
        return load();
    }
    let kept = || kept.lock().unwrap_or_else(PoisonError::into_inner);
    let found = kept().iter().find(|(own, _)| *own == choice).map(|(_, model)| model.clone());
    found.map_or_else(|| load().inspect(|model| kept().push((choice, model.clone()))), Ok)
}
