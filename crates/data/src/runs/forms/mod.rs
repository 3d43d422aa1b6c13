//! From a file in any form to rows of a query, a document and a value.

mod columns;
mod detect;
mod fields;
mod layout;
mod lists;
mod nested;
mod tables;

use std::collections::BTreeSet;

use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Finding, Result};

pub(super) use layout::Layout;
pub use tables::{query_column, query_columns};

use super::Options;
use crate::input::{Input, Kind};

const READ_BYTES: usize = 256 << 10;

/// What a file was given as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Qrels,
    Run,
}

impl Role {
    /// The remedy for a file in no known form.
    pub fn forms(self) -> &'static str {
        match self {
            Self::Qrels => {
                "Give lines of `query 0 document grade`, JSON as {query: {document: grade}}, or a table with \
                 the columns `query` and `relevant`."
            }
            Self::Run => {
                "Give lines of `query Q0 document rank score tag`, JSON as {query: {document: score}}, or a \
                 table with the columns `query` and `retrieved`."
            }
        }
    }

    /// The error for a file that shows this `sign` of having the other role.
    pub fn wrong_order(self, sign: &str) -> Error {
        let mistake = match self {
            Self::Qrels => "it was given as the qrels, but looks like a run",
            Self::Run => "it was given as a run, but looks like qrels",
        };
        let remedy = "The files may be in the wrong order: give the qrels first, then the run.";
        Error::input(format!("{mistake}: {sign}"), remedy)
    }
}

/// What a file says of a document. A number is never NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Value {
    /// A score, or in qrels a grade.
    Score(f64),
    Rank(f64),
    /// It is only named: in a run after the documents above it, and in qrels as relevant.
    Listed,
}

impl Value {
    pub fn is_score(self) -> bool {
        matches!(self, Self::Score(_))
    }

    /// A score that ranks the document, given how many its query has had before it.
    pub fn score(self, before: usize) -> f64 {
        match self {
            Self::Score(score) => score,
            Self::Rank(rank) => -rank,
            Self::Listed => -(before as f64 + 1.0),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Row<'a> {
    pub query: &'a str,
    pub document: &'a str,
    pub value: Value,
    pub line: u64,
}

/// Takes a file's rows. The caller adds the file and the line to an error.
pub(super) trait Sink {
    /// Announces a query that may have no rows.
    fn query(&mut self, query: &str);
    fn row(&mut self, row: Row) -> Result<()>;
}

pub(super) enum Form {
    /// Fields between spaces or tabs: TREC, BEIR and MS MARCO.
    Lines(Layout),
    /// JSON with a key for each query.
    Nested,
    /// Anything that the table reader reads. A JSON document may have its rows under a key.
    Table { rows: Option<String> },
}

impl Form {
    pub fn tag(&self) -> Option<String> {
        if let Self::Lines(layout) = self { layout.tag.clone() } else { None }
    }

    pub fn has_three_unnamed_columns(&self) -> bool {
        matches!(self, Self::Lines(layout) if layout.places.width == 3 && layout.header_line == 0)
    }
}

/// What lasts from one file to the next.
pub(super) struct Forms<'a> {
    pub options: &'a Options,
    pub findings: Vec<Finding>,
    /// The names in the options that some file had.
    used_names: BTreeSet<&'a str>,
    seen_columns: BTreeSet<String>,
    /// Whether some run's scores are named as distances.
    has_distances: bool,
}

impl<'a> Forms<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            findings: Vec::new(),
            used_names: BTreeSet::new(),
            seen_columns: BTreeSet::new(),
            has_distances: false,
        }
    }

    pub fn detect(&mut self, input: &Input, role: Role) -> Result<Form> {
        if input.kind() != Kind::Text {
            return Ok(Form::Table { rows: None });
        }
        if input.looks_like_json() {
            return Ok(nested::detect(input.head(), self.options));
        }
        let layout = self.detect_layout(input.head(), role).map_err(|error| error.in_file(input.name()))?;
        Ok(layout.map_or(Form::Table { rows: None }, Form::Lines))
    }

    pub fn read(&mut self, mut input: Input, form: Form, role: Role, sink: &mut impl Sink) -> Result<()> {
        let name = input.name().to_owned();
        let read = match form {
            Form::Table { rows } => {
                return self.read_table(input, rows, role, sink).map_err(|error| error.in_file(name));
            }
            Form::Nested => input.read_text().and_then(|text| self.read_nested(&text, role, sink)),
            Form::Lines(layout) => read_lines(&mut input, &layout, sink),
        };
        read.map_err(|error| error.in_file(name))
    }

    pub fn finish(mut self) -> Result<Vec<Finding>> {
        let is_said = self.findings.iter().any(|finding| finding.code == "reversed-scores");
        if self.has_distances && !self.options.lower_is_better && !is_said {
            let message = "A run's scores are named `distance`, yet the highest is ranked first. If the nearest \
                           is best, give --lower-is-better.";
            self.findings.push(Finding::warn("scores-named-distance", message));
        }
        let Some(name) = self.named_columns().find(|name| !self.used_names.contains(name)) else {
            return Ok(self.findings);
        };
        let remedy = match self.seen_columns.is_empty() {
            true => "Leave the name out: these files have no header.".into(),
            false => did_you_mean(name, &self.seen_columns),
        };
        Err(Error::usage(format!("no file has a column named {}", quoted(name)), remedy))
    }

    fn named_columns(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let Options { query_column, doc_column, score_column, grade_column, .. } = self.options;
        [query_column, doc_column, score_column, grade_column].into_iter().filter_map(Option::as_deref)
    }
}

fn read_lines(input: &mut Input, layout: &Layout, sink: &mut impl Sink) -> Result<()> {
    let mut bytes = Vec::new();
    while let Some(first) = input.next_lines(&mut bytes, READ_BYTES)? {
        layout.read(str::from_utf8(&bytes).map_err(Error::unexpected)?, first, |row| sink.row(row))?;
    }
    Ok(())
}

/// The error for a score, rank or grade that is missing or is no number.
fn not_a_number(what: &str, text: &str) -> Error {
    let cause = match text {
        "" | "null" => format!("the {what} is missing or NaN"),
        _ => format!("the {what} {} isn't a number", quoted(text)),
    };
    Error::input(cause, format!("Give every document a {what}, written as in 2 or 0.75, or remove the row."))
}
