//! Files in and out. Internal to Falsum: use the `falsum` crate.
//!
//! An [`input::Input`] hides how a file was saved: its compression, its encoding and its line ends.
//! A [`table::Table`] hides its format, and [`runs`] reads rankings and judgements from either.
//! Everything is written through [`output`], whole or not at all.
//!
//! ```
//! use falsum_data::input::Input;
//! use falsum_data::table::{ReadOptions, Table};
//!
//! let input = Input::from_bytes("scores.csv", "ID;Score\r\n007;0,5\r\n008;\r\n")?;
//! let table = Table::from_input(input, &ReadOptions::default())?;
//! assert_eq!(table.column("id")?.id(0)?, "007");
//! assert_eq!(table.column("score")?.numbers()?, [Some(0.5), None]);
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

pub mod cache;
pub mod catalogue;
pub mod embeddings;
pub mod folder;
pub mod formula;
pub mod hash;
pub mod input;
pub mod json;
pub mod output;
pub mod root;
pub mod runs;
pub mod secrets;
pub mod suite;
pub mod table;
