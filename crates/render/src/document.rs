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
    Answer { tone: Tone, sentence: String, is_only_on_page: bool },
    Table(Table),
    Examples { heading: String, table: Table, is_only_on_page: bool },
    Picture(Plot),
    Plot(Plot),
    Shaded { heading: String, note: String, texts: Vec<ShadedText> },
    Verbatim(Vec<String>),
    Findings(Vec<Finding>),
}

/// A report laid out for reading, in no format yet. All of its text is plain text.
///
/// A page opens with the [answer](Self::answer), then the [pictures](Self::picture), then the worst
/// [examples](Self::examples), wherever a view added them. The other formats keep the view's order.
#[derive(Debug, Clone)]
pub struct Document {
    pub(crate) title: String,
    pub(crate) own_title: Option<String>,
    pub(crate) blocks: Vec<Block>,
    shown: HashSet<Finding>,
}

impl Document {
    /// An empty document.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), own_title: None, blocks: Vec::new(), shown: HashSet::new() }
    }

    /// Puts the user's own title, if there is one, over the document.
    pub fn titled(&mut self, title: Option<&str>) -> &mut Self {
        self.own_title = title.map(str::to_owned);
        self
    }

    /// The title for the top.
    pub(crate) fn top_title(&self) -> &str {
        self.own_title.as_deref().unwrap_or(&self.title)
    }

    /// Adds the answer, in a plain sentence. Without one, a page opens with the verdicts that no heading precedes.
    pub fn answer(&mut self, tone: impl Into<Tone>, sentence: impl Into<String>) -> &mut Self {
        self.push(Block::Answer { tone: tone.into(), sentence: sentence.into(), is_only_on_page: false })
    }

    /// Adds an answer that only a page shows, where a terminal's table already says it.
    pub fn page_answer(&mut self, tone: impl Into<Tone>, sentence: impl Into<String>) -> &mut Self {
        self.push(Block::Answer { tone: tone.into(), sentence: sentence.into(), is_only_on_page: true })
    }

    /// Adds a plot that shows the answer. Without one, the first plot follows the answer.
    pub fn picture(&mut self, plot: impl Into<Plot>) -> &mut Self {
        self.push(Block::Picture(plot.into()))
    }

    /// Adds a section of the worst examples. [`Self::shaded`] does so for texts with parts to mark.
    pub fn examples(&mut self, heading: impl Into<String>, table: Table) -> &mut Self {
        self.push(Block::Examples { heading: heading.into(), table, is_only_on_page: false })
    }

    /// Adds examples that only a page shows.
    pub fn page_examples(&mut self, heading: impl Into<String>, table: Table) -> &mut Self {
        self.push(Block::Examples { heading: heading.into(), table, is_only_on_page: true })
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
        // Its answer and its pictures aren't this document's.
        self.blocks.extend(other.blocks.into_iter().filter_map(|block| match block {
            Block::Answer { sentence, is_only_on_page, .. } => {
                (!is_only_on_page).then_some(Block::Paragraph(sentence))
            }
            Block::Picture(plot) => Some(Block::Plot(plot)),
            block => Some(block),
        }));
        self.shown.extend(other.shown);
        self
    }

    /// The table that CSV and LaTeX print: the one marked as main, or else the first.
    pub(crate) fn main_table(&self) -> Option<&Table> {
        let mut tables = self.blocks.iter().filter_map(|block| match block {
            Block::Table(table) | Block::Examples { table, is_only_on_page: false, .. } => Some(table),
            _ => None,
        });
        tables.clone().find(|table| table.is_main).or_else(|| tables.next())
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }
}
