//! BM25, exact dense search, fusion and reranking. Internal to Falsum: use the `falsum` crate.
//!
//! A [`Corpus`] is documents cut into passages. Every method scores passages, and ranks each
//! document by its best one. The methods that need a model are handed the function that runs it.
//!
//! ```
//! use falsum_search::{Bm25, Bm25Parameters, Corpus};
//!
//! let corpus = Corpus::new(vec![
//!     ("tides".into(), vec!["The moon raises the tides.".into()]),
//!     ("bread".into(), vec!["Yeast raises the dough.".into()]),
//! ]);
//! let rankings = Bm25::index(&corpus, Bm25Parameters::default()).search(&["what causes a tide?"], 10);
//! assert_eq!(corpus.id(rankings[0][0].document), "tides");
//! ```

mod analysis;
mod bm25;
mod corpus;
mod dense;
mod fusion;
mod nearest;
mod passages;
mod ranking;
mod rerank;

pub use bm25::{Bm25, Bm25Parameters};
pub use corpus::Corpus;
pub use dense::dense_search;
pub use fusion::fuse;
pub use nearest::Nearest;
pub use passages::split_into_passages;
pub use ranking::{Hit, Ranking};
pub use rerank::{Reread, rerank};
