//! An answer's Markdown as plain text that remembers where it was written.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

/// A fence with one of these names holds prose.
const PROSE_FENCES: [&str; 5] = ["text", "txt", "plaintext", "markdown", "md"];

/// In bytes. A column's name is repeated in every row.
const LONGEST_NAME: usize = 80;

static HTML_TAG: LazyLock<Regex> = LazyLock::new(|| super::pattern(r"<!--.*?-->|</?[a-z][^<>]*>"));

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Prose,
    Heading,
    /// A table's row, with each cell after its column's name.
    Row,
    Code,
}

/// A paragraph, a list's item, a heading or a row, without its markup.
#[derive(Debug, Default)]
pub(super) struct Block {
    pub kind: Kind,
    pub text: String,
    /// Each run of `text`, and the bytes of the answer that it came from.
    runs: Vec<(Range<usize>, Range<usize>)>,
}

impl Block {
    /// The bytes of the answer that a part of `text` came from.
    pub fn origin(&self, part: &Range<usize>) -> Range<usize> {
        let first = self.runs.partition_point(|(run, _)| run.end <= part.start).min(self.runs.len() - 1);
        let last = self.runs.partition_point(|(run, _)| run.start < part.end).max(first + 1) - 1;
        // A run that was written otherwise, as `&amp;` or `code` in backticks is, counts whole.
        let within = |index: usize, place: usize| {
            let (run, written) = &self.runs[index];
            (run.len() == written.len()).then(|| written.start + place.clamp(run.start, run.end) - run.start)
        };
        within(first, part.start).unwrap_or(self.runs[first].1.start)
            ..within(last, part.end).unwrap_or(self.runs[last].1.end)
    }

    fn push(&mut self, text: &str, written: Range<usize>) {
        self.runs.push((self.text.len()..self.text.len() + text.len(), written));
        self.text += text;
    }
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    open: Block,
    columns: Vec<String>,
    column: usize,
    is_in_header: bool,
}

/// The blocks of `answer` from the byte `start` on.
pub(super) fn blocks(answer: &str, start: usize) -> Vec<Block> {
    let mut reader = Reader::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    for (event, written) in Parser::new_ext(&answer[start..], options).into_offset_iter() {
        reader.read(event, start + written.start..start + written.end, answer);
    }
    reader.close(Kind::Prose);
    reader.blocks
}

impl Reader {
    fn read(&mut self, event: Event, written: Range<usize>, answer: &str) {
        match event {
            Event::Text(text) | Event::Code(text) if self.is_in_header => {
                if let Some(name) = self.columns.last_mut() {
                    name.push_str(&text[..text.floor_char_boundary(LONGEST_NAME.saturating_sub(name.len()))]);
                }
            }
            Event::Text(text) | Event::Code(text) => self.open.push(&text, written),
            Event::Html(_) | Event::InlineHtml(_) => self.push_without_tags(written, answer),
            Event::SoftBreak | Event::HardBreak => self.open.text.push('\n'),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::Image { .. })
            | Event::End(
                TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image | TagEnd::TableCell,
            ) => {}
            Event::Start(Tag::Heading { .. }) => self.close(Kind::Heading),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(name)))
                if !PROSE_FENCES.contains(&&*name.to_lowercase()) =>
            {
                self.close(Kind::Code);
            }
            Event::Start(Tag::TableHead) => (self.columns, self.is_in_header) = (Vec::new(), true),
            Event::End(TagEnd::TableHead) => self.is_in_header = false,
            Event::Start(Tag::TableRow) => {
                self.close(Kind::Row);
                self.column = 0;
            }
            Event::Start(Tag::TableCell) if self.is_in_header => self.columns.push(String::new()),
            Event::Start(Tag::TableCell) => self.start_cell(),
            // "1975." alone is an empty item of a numbered list.
            Event::Start(Tag::Item)
                if answer[written.clone()]
                    .trim()
                    .strip_suffix('.')
                    .is_some_and(|rest| rest.parse::<u32>().is_ok()) =>
            {
                self.close(Kind::Prose);
                self.open.push(&answer[written.clone()], written);
            }
            Event::Start(_) | Event::End(_) => self.close(Kind::Prose),
            _ => {}
        }
    }

    /// The first cell is the row's subject, and needs no name.
    fn start_cell(&mut self) {
        if self.column > 0 {
            let name = self.columns.get(self.column).map_or("", String::as_str);
            self.open.text += &format!("{} {name} ", if self.column == 1 { ':' } else { ',' });
        }
        self.column += 1;
    }

    fn push_without_tags(&mut self, written: Range<usize>, answer: &str) {
        let mut start = written.start;
        for tag in HTML_TAG.find_iter(&answer[written.clone()]) {
            self.open.push(&answer[start..written.start + tag.start()], start..written.start + tag.start());
            let name = tag.as_str().trim_start_matches(['<', '/']).split([' ', '/', '>']).next();
            let ends_line = matches!(name, Some("br" | "p" | "li" | "div" | "tr" | "h1" | "h2" | "h3"));
            self.open.text.push(if ends_line { '\n' } else { ' ' });
            start = written.start + tag.end();
        }
        self.open.push(&answer[start..written.end], start..written.end);
    }

    fn close(&mut self, next: Kind) {
        let block = std::mem::replace(&mut self.open, Block { kind: next, ..Block::default() });
        self.blocks.extend((!block.runs.is_empty()).then_some(block));
    }
}
