use super::prose;
use crate::document::Block;
use crate::{Cell, Document, Table, Tone};

const STYLE: &str = include_str!("page.css");
/// A page runs no script and fetches nothing, even if text were ever to slip past the escaping.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn print(document: &Document) -> String {
    let (title, subject) = (escape_markup(document.top_title()), escape_markup(&document.title));
    let [opening, rest] = opening_and_rest(&document.blocks)
        .map(|blocks| blocks.into_iter().map(|part| block(part) + "\n").collect::<String>());
    // What the report is of, which often names a file, stands over its details.
    let body = match &document.own_title {
        Some(_) => format!("<h1>{title}</h1>\n{opening}<h2 class=\"details\">{subject}</h2>\n{rest}"),
        None if opening.is_empty() => format!("<h1>{title}</h1>\n{rest}"),
        None => format!("{opening}<h1 class=\"details\">{subject}</h1>\n{rest}"),
    };
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<main>\n\
         {body}</main>\n</body>\n</html>\n"
    )
}

/// The answer, the pictures and the worst examples, and then the other blocks. Without an answer, no block moves.
fn opening_and_rest(blocks: &[Block]) -> [Vec<&Block>; 2] {
    let all = |is_wanted: fn(&Block) -> bool| (0..blocks.len()).filter(move |&at| is_wanted(&blocks[at]));
    let headless = all(|block| matches!(block, Block::Heading(_))).next().unwrap_or(blocks.len());
    let verdicts: Vec<_> =
        all(|block| matches!(block, Block::Verdict { .. })).filter(|&at| at < headless).collect();
    let mut opening: Vec<_> = all(|block| matches!(block, Block::Answer { .. })).collect();
    // Several verdicts under an answer are its details.
    if opening.is_empty() || verdicts.len() == 1 {
        opening.extend(verdicts);
    }
    if !opening.is_empty() {
        let pictures: Vec<_> = all(|block| matches!(block, Block::Picture(_))).collect();
        opening.extend(all(|block| matches!(block, Block::Plot(_))).next().filter(|_| pictures.is_empty()));
        opening.extend(pictures);
        opening.extend(all(|block| matches!(block, Block::Examples { .. } | Block::Shaded { .. })));
    }
    let rest = (0..blocks.len()).filter(|at| !opening.contains(at)).collect();
    [opening, rest].map(|places| places.into_iter().map(|at| &blocks[at]).collect())
}

/// Makes text safe inside an element or a quoted attribute, in HTML and in SVG.
pub fn escape_markup(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '"' => out += "&quot;",
            '\'' => out += "&#39;",
            '\n' | '\r' | '\t' => out.push(' '),
            // XML has no way to write these.
            _ if character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}') => {
                out.push('\u{fffd}')
            }
            _ => out.push(character),
        }
    }
    out
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("<h2>{}</h2>", escape_markup(text)),
        Block::Subheading(text) => format!("<h3>{}</h3>", escape_markup(text)),
        Block::Paragraph(text) => format!("<p>{}</p>", sentence(text)),
        Block::Verdict { tone, label, reason } => labelled("verdict", *tone, label, reason),
        Block::Table(rows) => table(rows),
        Block::Answer { tone, sentence: text, .. } => {
            format!("<p class=\"answer {}\">{}</p>", class(*tone), sentence(text))
        }
        Block::Examples { heading, table: rows, .. } => {
            format!("<h2>{}</h2>\n{}", escape_markup(heading), table(rows))
        }
        Block::Picture(plot) | Block::Plot(plot) => plot.figure(),
        Block::Shaded { heading, note, texts } => {
            let texts: String = texts.iter().map(|text| text.figure() + "\n").collect();
            format!("<h2>{}</h2>\n<p class=\"note\">{}</p>\n{texts}", escape_markup(heading), sentence(note))
        }
        Block::Verbatim(lines) => {
            format!(
                "<pre>{}</pre>",
                lines.iter().map(|line| escape_markup(line)).collect::<Vec<_>>().join("\n")
            )
        }
        Block::Findings(findings) => findings
            .iter()
            .map(|found| labelled("finding", found.level.into(), &found.level.to_string(), &found.message))
            .collect(),
    }
}

fn sentence(text: &str) -> String {
    prose(text, escape_markup, |name| format!("<code>{name}</code>"))
}

fn labelled(kind: &str, tone: Tone, label: &str, text: &str) -> String {
    format!("<p class=\"{kind} {}\"><b>{}</b> {}</p>", class(tone), escape_markup(label), sentence(text))
}

fn table(table: &Table) -> String {
    let kinds: Vec<_> = (0..table.header.len())
        .map(|column| if table.is_numeric(column) { "number" } else { "text" })
        .collect();
    let mut out = String::from("<div class=\"table\"><table>\n<thead><tr>");
    for (name, kind) in table.header.iter().zip(&kinds) {
        out += &format!("<th scope=\"col\" class=\"{kind}\">{}</th>", escape_markup(name));
    }
    out += "</tr></thead>\n<tbody>\n";
    for row in &table.rows {
        let cells: String = row.iter().zip(&kinds).map(|(value, kind)| cell(value, kind)).collect();
        out += &format!("<tr>{cells}</tr>\n");
    }
    out += "</tbody></table></div>";
    if let Some(note) = &table.note {
        out += &format!("<p class=\"note\">{}</p>", sentence(note));
    }
    out
}

fn cell(cell: &Cell, kind: &str) -> String {
    // Where a table is too wide, an interval drops whole under its figure.
    let mut text = match cell.shown_apart() {
        (value, Some(interval)) => format!("{} <span>{}</span>", sentence(&value), escape_markup(&interval)),
        (value, None) => sentence(&value),
    };
    if cell.is_strong {
        text = format!("<b>{text}</b>");
    }
    if !cell.mark.is_empty() {
        text += &format!("<sup>{}</sup>", escape_markup(&cell.mark));
    }
    format!("<td class=\"{kind} {}\">{text}</td>", class(cell.tone))
}

pub(crate) fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Good => "good",
        Tone::Doubtful => "doubtful",
        Tone::Bad => "bad",
    }
}
