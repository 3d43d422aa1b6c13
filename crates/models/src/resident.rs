//! Models that stay in memory between calls, for a worker that is given one batch after another.

use std::any::Any;
use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::{Mutex, OnceLock, PoisonError};

use falsum_evidence::Result;

static RESIDENT: OnceLock<Mutex<HashMap<String, Box<dyn Any + Send>>>> = OnceLock::new();

/// From now on, this process loads each embedder and NLI model once, and keeps it. The work and the
/// findings that a model reports then cover all its calls so far.
pub fn keep_loaded() {
    RESIDENT.get_or_init(Mutex::default);
}

/// The model that `arguments` name, from `load` unless it has been kept.
pub(crate) fn or_load<M: Clone + Send + 'static>(
    arguments: impl Debug,
    load: impl FnOnce() -> Result<M>,
) -> Result<M> {
    let Some(resident) = RESIDENT.get() else { return load() };
    let models = || resident.lock().unwrap_or_else(PoisonError::into_inner);
    let key = format!("{} {arguments:?}", std::any::type_name::<M>());
    if let Some(model) = models().get(&key).and_then(|model| model.downcast_ref::<M>()) {
        return Ok(model.clone());
    }
    load().inspect(|model| drop(models().insert(key, Box::new(model.clone()))))
}
