//! What a report says about a model: which one ran, where, and how much it did.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::files::OF_FOLDER;
use crate::{Device, Precision};

/// Which model ran, and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The model's name on the hub, or its folder.
    pub name: String,
    /// The hub's commit. For a folder, `sha256:` and a hash of the files that were read.
    pub revision: String,
    /// The CPU or CUDA; never [`Device::Auto`].
    pub device: Device,
    /// Why the CPU, or which card.
    pub device_reason: String,
    /// The precision that was used.
    pub precision: Precision,
    /// How many of an embedder's dimensions were kept, if that was chosen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dimensions: Option<usize>,
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, revision, device, device_reason, precision, dimensions } = self;
        let short: String = revision.trim_start_matches(OF_FOLDER).chars().take(7).collect();
        let kept = dimensions.map(|kept| format!(" cut to {kept} dimensions,")).unwrap_or_default();
        write!(f, "{name} at {short},{kept} {precision} on {device} ({device_reason})")
    }
}

/// How much a model has done. It depends on the cache and the machine, so it is a timing, not a figure.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Work {
    /// The texts or pairs that were asked for.
    pub items: usize,
    /// Those that went through the model. The others were cached, or repeated an earlier item.
    pub computed: usize,
    /// The tokens that went through the model.
    pub tokens: usize,
    /// The wall time of tokenising and running them, without loading the model.
    pub seconds: f64,
}
