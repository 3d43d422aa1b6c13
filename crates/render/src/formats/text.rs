use anstyle::{AnsiColor, Style};
use falsum_evidence::Finding;
use unicode_width::UnicodeWidthStr;

use crate::document::Block;
use crate::{Cell, Document, Table, Tone};

/// Prose wraps here, whatever the terminal, so that output is the same everywhere.
const WIDTH: usize = 100;
const BOLD: Style = Style::new().bold();

pub(super) fn print(document: &Document) -> String {
    let mut parts = vec![styled(BOLD, &escape_terminal(document.top_title()))];
    parts.extend(document.blocks.iter().filter_map(|block| {
        Some(match block {
            Block::Heading(text) => styled(BOLD.underline(), &escape_terminal(text)),
            Block::Subheading(text) => styled(BOLD, &escape_terminal(text)),
            Block::Paragraph(text) => wrapped(text, 0),
            Block::Verdict { tone, label, reason } => labelled(*tone, &escape_terminal(label), reason),
            Block::Table(rows) => table(rows),
            Block::Answer { sentence, is_only_on_page: false, .. } => wrapped(sentence, 0),
            Block::Examples { heading, table: rows, is_only_on_page: false } => {
                format!("{}\n\n{}", styled(BOLD.underline(), &escape_terminal(heading)), table(rows))
            }
            Block::Answer { .. } | Block::Examples { .. } => return None,
            Block::Picture(_) | Block::Plot(_) | Block::Shaded { .. } => return None,
            Block::Verbatim(lines) => {
                lines_of(lines.iter().map(|line| format!("  {}", escape_terminal(line))))
            }
            Block::Findings(findings) => lines_of(findings.iter().map(finding)),
        })
    }));
    parts.join("\n\n") + "\n"
}

/// Spells out the characters that would move the cursor, recolour a terminal or reorder a line.
pub fn escape_terminal(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\r' | '\t' => out.push(' '),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => out.extend(character.escape_unicode()),
            _ if character.is_control() => out.extend(character.escape_unicode()),
            _ => out.push(character),
        }
    }
    out
}

fn finding(finding: &Finding) -> String {
    labelled(finding.level.into(), &format!("{:4}", finding.level), &finding.message)
}

fn labelled(tone: Tone, label: &str, text: &str) -> String {
    format!("{}  {}", styled(colour(tone).bold(), label), wrapped(text, label.width() + 2))
}

/// Wraps text that starts at column `indent`, and keeps later lines under it.
fn wrapped(text: &str, indent: usize) -> String {
    let mut out = String::new();
    let mut column = indent;
    for word in escape_terminal(text).split(' ').filter(|word| !word.is_empty()) {
        if column > indent && column + 1 + word.width() > WIDTH {
            out += &format!("\n{:indent$}", "");
            column = indent;
        } else if column > indent {
            out.push(' ');
            column += 1;
        }
        out += word;
        column += word.width();
    }
    out
}

/// In a table too wide for the page, a row with several intervals has them on a line of their own.
fn table(table: &Table) -> String {
    let header: Vec<_> = table.header.iter().map(|name| Cell::text(name).strong()).collect();
    let rows: Vec<_> = std::iter::once(&header).chain(&table.rows).collect();
    let width_of = |cell: &Cell| 2 + cell.shown().width() + cell.mark.width();
    let has_several = |row: &Vec<Cell>| row.iter().filter(|cell| cell.interval.is_some()).count() > 1;
    let width =
        || (0..header.len()).filter_map(|at| rows.iter().map(|row| width_of(&row[at])).max()).sum::<usize>();
    let lines = if table.rows.iter().any(has_several) && width() > WIDTH {
        let stacked: Vec<_> = rows.iter().flat_map(|row| stacked(row)).collect();
        aligned(table, &Vec::from_iter(&stacked))
    } else {
        aligned(table, &rows)
    };
    lines_of(lines.into_iter().chain(table.note.iter().map(|note| format!("  {}", wrapped(note, 2)))))
}

/// A row's values, and under them its intervals if it has any.
fn stacked(row: &[Cell]) -> impl Iterator<Item = Vec<Cell>> + use<> {
    let values = row.iter().map(|cell| cell.clone().within(None)).collect();
    let intervals = row.iter().map(|cell| Cell::text(cell.shown_apart().1.unwrap_or_default())).collect();
    std::iter::once(values).chain(row.iter().any(|cell| cell.interval.is_some()).then_some(intervals))
}

fn aligned(table: &Table, rows: &[&Vec<Cell>]) -> Vec<String> {
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..table.header.len() {
        let texts: Vec<_> = rows.iter().map(|row| escape_terminal(&row[column].shown())).collect();
        let marks: Vec<_> = rows.iter().map(|row| escape_terminal(&row[column].mark)).collect();
        let widest = |texts: &[String]| texts.iter().map(|text| text.width()).max().unwrap_or(0);
        let (text_width, mark_width, is_numeric) = (widest(&texts), widest(&marks), table.is_numeric(column));
        for (((line, row), text), mark) in lines.iter_mut().zip(rows).zip(&texts).zip(&marks) {
            let cell = &row[column];
            let style = if cell.is_strong { colour(cell.tone).bold() } else { colour(cell.tone) };
            let (gap, after) = (" ".repeat(text_width - text.width()), " ".repeat(mark_width - mark.width()));
            let text = styled(style, text);
            *line += &match is_numeric {
                true => format!("  {gap}{text}{mark}{after}"),
                false => format!("  {text}{mark}{gap}{after}"),
            };
        }
    }
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}

fn lines_of(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

fn colour(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Doubtful => AnsiColor::Yellow.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
    }
}

fn styled(style: Style, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{style}{text}{style:#}") }
}
