//! What this machine has for running models, found without using the network.

use falsum_evidence::Result;
use falsum_hub::Hub;
use rten_simd::isa;

use crate::card::Card;
pub use crate::card::libraries::{has_driver, look_in};
use crate::files::{PINNED, WEIGHTS, Weights};
use crate::progress;

const NEEDED: [&str; 3] = ["config.json", "tokenizer.json", WEIGHTS];

/// The name of the card that [`Device::Auto`](crate::Device::Auto) takes, or what is missing.
pub fn card() -> Result<String> {
    Ok(Card::open()?.name)
}

/// The vector instructions that the CPU's kernels choose, or `None` where they run as plain code.
pub fn instruction_set() -> Option<&'static str> {
    let best_first = [
        #[cfg(target_arch = "x86_64")]
        isa::Avx512Isa::new().map(|_| "AVX-512"),
        #[cfg(target_arch = "x86_64")]
        isa::Avx2Isa::new().map(|_| "AVX2 with FMA"),
        #[cfg(target_arch = "aarch64")]
        isa::ArmNeonIsa::new().map(|_| "Neon"),
    ];
    best_first.into_iter().flatten().next()
}

/// Each default model's name, and whether its pinned revision is on disk. Damaged weights are an error.
pub fn default_models() -> Vec<(&'static str, Result<bool>)> {
    let hub = Hub::from_environment(progress::of_bytes);
    let is_on_disk = |name, commit| {
        let path = |file| hub.path_on_disk(name, commit, file);
        match NEEDED.into_iter().all(|file| path(file).exists()) {
            true => Weights::open(&path(WEIGHTS)).map(|_| true),
            false => Ok(false),
        }
    };
    PINNED.into_iter().map(|(name, commit)| (name, is_on_disk(name, commit))).collect()
}

/// Whether `HF_HUB_OFFLINE` forbids fetching a model.
pub fn is_offline() -> bool {
    Hub::from_environment(progress::of_bytes).is_offline()
}
