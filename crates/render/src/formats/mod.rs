//! The formats that a [`Document`] prints in: one module each, with that format's escaping.

mod csv;
mod html;
mod latex;
mod markdown;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use html::class;
pub use html::escape_markup;
pub(crate) use markdown::escape as escape_markdown;
pub use text::escape_terminal;

use falsum_evidence::Error;

use crate::Document;

/// How a report is printed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal, with ANSI colours.
    Text,
    /// The report's own fields.
    Json,
    /// GitHub's Markdown.
    #[value(alias = "md")]
    Markdown,
    /// The main table, for the booktabs package.
    Latex,
    /// The main table, with every digit.
    Csv,
    /// A page that needs no other file.
    #[value(skip)]
    Html,
    /// trec_eval's layout.
    Trec,
    /// A badge, as the JSON that a Shields endpoint serves.
    Shields,
    /// A badge, as an image.
    Svg,
}

impl Format {
    /// Whether only some reports have this format.
    pub fn is_special(self) -> bool {
        matches!(self, Self::Trec | Self::Shields | Self::Svg)
    }

    /// The error for a report that lacks this special format.
    pub fn not_offered(self) -> Error {
        let cause = format!("this command has no {} format", format!("{self:?}").to_lowercase());
        Error::usage(cause, "Choose text, json, markdown, latex or csv.")
    }
}

/// Escapes prose, and hands each `name in backticks` to `code`. Only names of plain characters count,
/// so that nothing in one could be markup in any format.
fn prose(text: &str, escape: impl Fn(&str) -> String, code: impl Fn(&str) -> String) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || " _-./:=,".contains(character);
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, (name, after))) =
        rest.split_once('`').and_then(|(before, tail)| Some((before, tail.split_once('`')?)))
    {
        let stands_alone = !after.starts_with('`');
        out += &match stands_alone && !name.is_empty() && name.chars().all(is_plain) {
            true => escape(before) + &code(name),
            false => escape(&rest[..rest.len() - after.len()]),
        };
        rest = after;
    }
    out + &escape(rest)
}

impl Document {
    /// Prints the document. A format that isn't printed from a document gives text.
    pub fn print(&self, format: Format) -> String {
        match format {
            Format::Markdown => markdown::print(self),
            Format::Latex => self.main_table().map(latex::print).unwrap_or_default(),
            Format::Csv => self.main_table().map(csv::print).unwrap_or_default(),
            Format::Html => html::print(self),
            _ => text::print(self),
        }
    }

    /// Whether there is a table for CSV and LaTeX to print.
    pub fn has_table(&self) -> bool {
        self.main_table().is_some()
    }
}
