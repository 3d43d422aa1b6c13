use super::{escape_terminal, prose};
use crate::document::Block;
use crate::table::Value;
use crate::{Cell, Document, Table};

pub(super) fn print(document: &Document) -> String {
    let mut parts = vec![format!("## {}", escape(document.top_title()))];
    parts.extend(document.blocks.iter().filter_map(|block| {
        Some(match block {
            Block::Heading(text) => format!("### {}", escape(text)),
            Block::Subheading(text) => format!("#### {}", escape(text)),
            Block::Paragraph(text) => escape_line(text),
            Block::Verdict { label, reason, .. } => format!("**{}** {}", escape(label), sentence(reason)),
            Block::Table(rows) => table(rows),
            Block::Answer { sentence, is_only_on_page: false, .. } => escape_line(sentence),
            Block::Examples { heading, table: rows, is_only_on_page: false } => {
                format!("### {}\n\n{}", escape(heading), table(rows))
            }
            Block::Answer { .. } | Block::Examples { .. } => return None,
            Block::Picture(_) | Block::Plot(_) | Block::Shaded { .. } => return None,
            Block::Verbatim(lines) => fenced(lines),
            Block::Findings(findings) => {
                let items = findings
                    .iter()
                    .map(|found| format!("- **{}** {}", found.level, sentence(&found.message)));
                items.collect::<Vec<_>>().join("\n")
            }
        })
    }));
    parts.join("\n\n") + "\n"
}

fn table(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let rule = |column| if table.is_numeric(column) { "--:" } else { "---" }.to_owned();
    let mut lines = vec![
        row(table.header.iter().map(|name| escape(name)).collect()),
        row((0..table.header.len()).map(rule).collect()),
    ];
    lines.extend(table.rows.iter().map(|cells| row(cells.iter().map(cell).collect())));
    if let Some(note) = &table.note {
        lines.extend([String::new(), escape_line(note)]);
    }
    lines.join("\n")
}

fn cell(cell: &Cell) -> String {
    let text = if matches!(cell.value, Value::Text(_)) { escape(&cell.shown()) } else { cell.shown() };
    let text = if cell.is_strong { format!("**{text}**") } else { text };
    if cell.mark.is_empty() { text } else { format!("{text}<sup>{}</sup>", escape(&cell.mark)) }
}

/// A fence longer than any run of backticks inside it can't be closed early.
fn fenced(lines: &[String]) -> String {
    let body = lines.iter().map(|line| escape_terminal(line)).collect::<Vec<_>>().join("\n");
    let longest_run = body.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{body}\n{fence}")
}

fn sentence(text: &str) -> String {
    prose(text, escape, |name| format!("`{name}`"))
}

/// Escapes text that starts a line, where more characters have a meaning.
fn escape_line(text: &str) -> String {
    let text = sentence(text.trim_start());
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let (number, rest) = text.split_at(digits);
    let opens_block = match digits {
        0 => rest.starts_with(['#', '-', '+', '=']),
        _ => rest.starts_with(". ") || rest.starts_with(") "),
    };
    if opens_block { format!("{number}\\{rest}") } else { text }
}

/// GitHub makes links of addresses, mentions and issue numbers even when they are escaped, but not in code.
pub(crate) fn escape(text: &str) -> String {
    let is_part = |character: char| character.is_alphanumeric() || "@#:/.-_?=%+".contains(character);
    let text = escape_terminal(text);
    let (mut out, mut escaped_to, mut start) = (String::new(), 0, 0);
    for piece in text.split_inclusive(|character| !is_part(character)) {
        let word = piece.trim_end_matches(|character| !is_part(character)).trim_end_matches(['.', ':', '?']);
        if would_be_a_link(word) {
            out += &format!("{}`{word}`", escape_marks(&text[escaped_to..start]));
            escaped_to = start + word.len();
        }
        start += piece.len();
    }
    out + &escape_marks(&text[escaped_to..])
}

/// `nDCG@10` and `faq.md#3` are neither mentions nor addresses.
fn would_be_a_link(word: &str) -> bool {
    let is_live = |(at, mark): (usize, &str)| {
        let (before, after) = (&word[..at], &word[at + 1..]);
        let starts_a_word = !before.ends_with(|character: char| character.is_ascii_alphanumeric());
        let is_mail = after.contains('.') && after.ends_with(char::is_alphabetic);
        match mark {
            "@" => !after.is_empty() && (starts_a_word || is_mail),
            _ => {
                after.starts_with(|character: char| character.is_ascii_digit())
                    && (starts_a_word || before.contains('/'))
            }
        }
    };
    word.contains("://")
        || word.to_lowercase().contains("www.")
        || word.match_indices(['@', '#']).any(is_live)
}

fn escape_marks(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let is_word = |index: usize| characters.get(index).is_some_and(|character| character.is_alphanumeric());
    let mut out = String::new();
    for (index, &character) in characters.iter().enumerate() {
        // An underscore inside a word starts no emphasis, and names are full of them.
        let is_inert = character == '_' && index > 0 && is_word(index - 1) && is_word(index + 1);
        match character {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' if !is_inert => {
                out.extend(['\\', character])
            }
            _ => out.push(character),
        }
    }
    out
}
