//! Reports as text, tables, plots and pages. Internal to Falsum: use the `falsum` crate.
//!
//! A [`View`] lays a report out once, as a [`Document`]; each format then prints any document.
//! Views compute no statistic, and only the formats escape text, so a user's text stays text.
//!
//! ```
//! use falsum_render::{Cell, Document, Format, Table};
//!
//! let mut table = Table::new(["run", "AP"]);
//! table.row([Cell::text("a|b"), Cell::figure(0.25)]);
//! let mut document = Document::new("Runs");
//! document.table(table);
//! assert!(document.print(Format::Markdown).contains(r"| a\|b | 0.2500 |"));
//! ```

mod badge;
mod document;
mod formats;
mod plain;
mod plot;
mod shaded;
mod table;
mod views;

pub use badge::Badge;
pub use document::{Document, Tone};
pub use formats::{Format, escape_markup, escape_terminal};
pub use plain::PlainTable;
pub use plot::{Chart, Forest, Plot, lattice_diagrams};
pub use shaded::{ShadedPart, ShadedText};
pub use table::{Cell, Table};
pub use views::{View, research_pages};
