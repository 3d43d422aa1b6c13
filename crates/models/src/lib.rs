//! The embedder and the cross-encoders. Internal to Falsum: use the `falsum` crate.
//!
//! [`Embedder`], [`Nli`], [`Verifier`] and [`Reranker`] each turn texts into token sequences and read the numbers
//! that come back. The rest is shared: `files` finds and reads a model, `engine` skips what is cached
//! or repeated and keeps count, and `encoder` runs the transformer on the CPU or on a `card`.
//!
//! ```no_run
//! use falsum_models::{Embedder, Runtime};
//!
//! let embedder = Embedder::load(None, &Runtime::default())?;
//! let queries = embedder.queries(&["why do leaves fall?"])?;
//! let documents = embedder.documents(&["Trees shed leaves to save water.", "Prices fell in May."])?;
//! let similarities = embedder.similarities(queries.view(), documents.view())?;
//! assert!(similarities[[0, 0]] > similarities[[0, 1]]);
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod card;
mod embedder;
mod encoder;
mod engine;
mod families;
mod files;
pub mod inventory;
mod nli;
mod progress;
mod provenance;
mod reranker;
mod resident;
mod runtime;
mod scanner;
mod similarity;
pub mod synthetic;
mod text;
mod verifier;

pub use embedder::{Embedder, Prompt};
pub use nli::{Nli, Probabilities, TooLong};
pub use provenance::{Provenance, Work};
pub use reranker::Reranker;
pub use resident::keep_loaded;
pub use runtime::{Device, Precision, Runtime};
pub use scanner::{Near, Scan, Scanner};
pub use similarity::{Similarity, cosine};
pub use verifier::{Answer, Checker, Tagged, Tagger, Token, Verifier};
