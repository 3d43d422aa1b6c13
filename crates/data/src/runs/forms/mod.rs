//! From a file in any form to rows of a query, a document and a value.

mod columns;
mod detect;
mod fields;
mod layout;
mod lists;
mod nested;
mod pairs;
mod queries;
mod scrutiny;
mod systems;
mod tables;

use std::collections::BTreeSet;

use falsum_evidence::wording::{counted, did_you_mean, quoted};
use falsum_evidence::{Code, Error, Finding, Result};

pub(super) use layout::Layout;
pub(super) use systems::Systems;
pub use systems::system_column;
pub use tables::{query_column, query_columns};

use super::order::OrderNames;
use super::{Options, RankBy};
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

    /// The flag that names the documents of such a file alone.
    fn flag(self) -> &'static str {
        match self {
            Self::Qrels => "--gold-column",
            Self::Run => "--retrieved-column",
        }
    }

    /// What that flag was given.
    fn own_column(self, options: &Options) -> &Option<String> {
        match self {
            Self::Qrels => &options.gold_column,
            Self::Run => &options.retrieved_column,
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
    /// A score, with a rank that must agree with it.
    Ranked {
        score: f64,
        rank: f32,
    },
    Rank(f64),
    /// It is only named: in a run after the documents above it, and in qrels as relevant.
    Listed,
}

impl Value {
    /// What a run says of a document, from its number and from its rank or its place in a list.
    fn placed(number: Option<Self>, rank: Option<f64>, options: &Options) -> Self {
        match (number, rank) {
            (Some(Self::Score(score)), Some(rank)) if !options.settle_order() => {
                Self::Ranked { score, rank: rank as f32 }
            }
            (Some(number), _) if !number.is_score() || options.rank_by != Some(RankBy::Rank) => number,
            (_, rank) => rank.map_or(Self::Listed, Self::Rank),
        }
    }

    pub fn is_score(self) -> bool {
        matches!(self, Self::Score(_) | Self::Ranked { .. })
    }

    #[inline(always)]
    pub fn rank_beside_score(self) -> Option<f32> {
        if let Self::Ranked { rank, .. } = self { Some(rank) } else { None }
    }

    /// A score that ranks the document, given how many its query has had before it.
    pub fn score(self, before: usize) -> f64 {
        match self {
            Self::Score(score) | Self::Ranked { score, .. } => score,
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
    /// The second field of TREC's qrels, which may name a subtopic or a model. Empty if there is none.
    pub iteration: &'a str,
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
    /// A JSON document that must be read whole to tell what it has at the path of `--rows`.
    Document,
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

/// What was noticed in the file that was read last.
#[derive(Default)]
pub(super) struct FileNotes {
    /// Whether a name or a form says that its numbers are grades, and no run's scores.
    pub names_grades: bool,
    /// Whether it has lists whose separator was told from the content.
    pub has_typed_lists: bool,
    pub order_names: OrderNames,
    pairs: pairs::Doubt,
    /// How many documents were listed without a grade.
    unrated: usize,
    /// Their queries.
    pub unfinished: BTreeSet<String>,
}

/// What lasts from one file to the next.
pub(super) struct Forms<'a> {
    pub options: &'a Options,
    pub findings: Vec<Finding>,
    pub file: FileNotes,
    /// The names in the options that some file had.
    used_names: BTreeSet<&'a str>,
    seen_columns: BTreeSet<String>,
    /// What the qrels took as relevant, if they are a table without grades of their own.
    gold: Option<scrutiny::Source>,
}

impl<'a> Forms<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            findings: Vec::new(),
            used_names: BTreeSet::new(),
            seen_columns: BTreeSet::new(),
            file: FileNotes::default(),
            gold: None,
        }
    }

    pub fn detect(&mut self, input: &Input, role: Role) -> Result<Form> {
        self.file = FileNotes::default();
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
            Form::Table { rows } => self.read_table(input, rows, role, sink),
            Form::Document => self.read_document(input, role, sink),
            Form::Nested => input.read_text().and_then(|text| self.read_nested(&text, role, sink)),
            Form::Lines(layout) => read_lines(&mut input, &layout, sink),
        };
        if self.file.unrated > 0 {
            let rows = counted(self.file.unrated, "row has", "rows have");
            let message = format!("{}: {rows} no grade. Their documents count as unjudged.", name.display());
            self.findings.push(Finding::info(Code::UnratedRows, message));
        }
        // Misread pairs cause other faults, so they are the one to name.
        self.file.pairs.check().and(read).map_err(|error| error.in_file(name))
    }

    pub fn finish(self) -> Result<Vec<Finding>> {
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
        let options = self.options;
        let named = [
            &options.query_column,
            &options.doc_column,
            &options.gold_column,
            &options.retrieved_column,
            &options.score_column,
            &options.grade_column,
        ];
        named.into_iter().filter_map(Option::as_deref).chain(options.conditions.columns())
    }
}

fn read_lines(input: &mut Input, layout: &Layout, sink: &mut impl Sink) -> Result<()> {
    let (mut bytes, mut systems) = (Vec::new(), Systems::default());
    while let Some(first) = input.next_lines(&mut bytes, READ_BYTES)? {
        layout.read(str::from_utf8(&bytes).map_err(Error::unexpected)?, first, &mut systems, |row| {
            sink.row(row)
        })?;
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
