//! Does my retriever read the query, and is the new one better?

pub mod compare;
pub mod embed;
pub mod eval;
pub mod fuse;
pub mod gate;
pub mod judging;
pub mod rerank;
pub mod retrieve;
