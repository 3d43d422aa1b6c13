use std::collections::HashSet;

use falsum_evidence::{Finding, Level, Verdict};

use crate::{Plot, ShadedText, Table};

/// What a piece of text says about the result. Each format chooses how to show it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tone {
    /// Neither good nor bad.
    #[default]
    Plain,
    /// A pass.
    Good,
    /// A warning, or a result that can't be told.
    Doubtful,
    /// A failure.
    Bad,
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Good,
            Verdict::Fail => Self::Bad,
            _ => Self::Doubtful,
        }
    }
}

impl From<Level> for Tone {
    fn from(level: Level) -> Self {
        match level {
            Level::Ok => Self::Good,
            Level::Info => Self::Plain,
            Level::Fail => Self::Bad,
            _ => Self::Doubtful,
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Block {
    Heading(String),
    Subheading(String),
    Paragraph(String),
    Verdict { tone: Tone, label: String, reason: String },
    Table(Table),
    Plot(Plot),
    Shaded { heading: String, note: String, texts: Vec<ShadedText> },
    Verbatim(Vec<String>),
    Findings(Vec<Finding>),
}

/// A report laid out for reading, in no format yet. All of its text is plain text.
#[derive(Debug, Clone)]
pub struct Document {
    pub(crate) title: String,
    pub(crate) blocks: Vec<Block>,
    shown: HashSet<Finding>,
}

impl Document {
    /// An empty document.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), blocks: Vec::new(), shown: HashSet::new() }
    }

    /// Starts a section.
    pub fn heading(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Heading(text.into()))
    }

    /// Starts a section within a section.
    pub fn subheading(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Subheading(text.into()))
    }

    /// Adds prose, which a terminal wraps.
    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Paragraph(text.into()))
    }

    /// Adds a verdict that stands out, with its reason.
    pub fn verdict(
        &mut self,
        tone: impl Into<Tone>,
        label: impl ToString,
        reason: impl Into<String>,
    ) -> &mut Self {
        self.push(Block::Verdict { tone: tone.into(), label: label.to_string(), reason: reason.into() })
    }

    /// Adds a table.
    pub fn table(&mut self, table: Table) -> &mut Self {
        self.push(Block::Table(table))
    }

    /// Adds a plot, which only a page shows.
    pub fn plot(&mut self, plot: impl Into<Plot>) -> &mut Self {
        self.push(Block::Plot(plot.into()))
    }

    /// Adds a section of texts with their doubtful parts shaded, which only a page shows.
    pub fn shaded(
        &mut self,
        heading: impl Into<String>,
        note: impl Into<String>,
        texts: Vec<ShadedText>,
    ) -> &mut Self {
        self.push(Block::Shaded { heading: heading.into(), note: note.into(), texts })
    }

    /// Adds lines that are never wrapped, such as commands to type or a diff.
    pub fn verbatim<S: Into<String>>(&mut self, lines: impl IntoIterator<Item = S>) -> &mut Self {
        self.push(Block::Verbatim(lines.into_iter().map(Into::into).collect()))
    }

    /// Adds the findings that the document doesn't show yet. A view calls this itself only where
    /// the findings are the result, as an audit's are.
    pub fn findings<'a>(&mut self, findings: impl IntoIterator<Item = &'a Finding>) -> &mut Self {
        let new: Vec<_> = findings.into_iter().filter(|finding| !self.shows(finding)).cloned().collect();
        self.shown.extend(new.iter().cloned());
        if new.is_empty() { self } else { self.push(Block::Findings(new)) }
    }

    /// Whether the document already holds this finding.
    pub fn shows(&self, finding: &Finding) -> bool {
        self.shown.contains(finding)
    }

    /// Adds the body of another document, without its title.
    pub fn append(&mut self, other: Self) -> &mut Self {
        self.blocks.extend(other.blocks);
        self.shown.extend(other.shown);
        self
    }

    /// The table that CSV and LaTeX print: the one marked as main, or else the first.
    pub(crate) fn main_table(&self) -> Option<&Table> {
        let mut tables = self.blocks.iter().filter_map(|block| match block {
            Block::Table(table) => Some(table),
            _ => None,
        });
        tables.clone().find(|table| table.is_main).or_else(|| tables.next())
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }
}
