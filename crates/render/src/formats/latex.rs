use crate::table::Value;
use crate::{Cell, Table};

pub(super) fn print(table: &Table) -> String {
    let alignment: String =
        (0..table.header.len()).map(|column| if table.is_numeric(column) { 'r' } else { 'l' }).collect();
    let mut out =
        format!("% Needs \\usepackage{{booktabs}}.\n\\begin{{tabular}}{{{alignment}}}\n\\toprule\n");
    out += &row(table.header.iter().map(|name| escape(name)));
    out += "\\midrule\n";
    for cells in &table.rows {
        out += &row(cells.iter().map(cell));
    }
    out += "\\bottomrule\n\\end{tabular}\n";
    if let Some(note) = &table.note {
        out += &format!("\n{{\\footnotesize {}}}\n", escape(note));
    }
    out
}

fn row(cells: impl Iterator<Item = String>) -> String {
    cells.collect::<Vec<_>>().join(" & ") + " \\\\\n"
}

fn cell(cell: &Cell) -> String {
    let mut text = escape(&cell.shown());
    if matches!(cell.value, Value::Figure(_)) {
        text = text.replace('-', "$-$");
    }
    if cell.is_strong {
        text = format!("\\textbf{{{text}}}");
    }
    if !cell.mark.is_empty() {
        text += &format!("\\textsuperscript{{{}}}", escape(&cell.mark));
    }
    text
}

fn escape(text: &str) -> String {
    let mut out = String::new();
    for character in text.chars() {
        match character {
            '&' | '%' | '$' | '#' | '_' | '{' | '}' => out.extend(['\\', character]),
            // At the start of a row, these would be read as options of the `\\` before them.
            '[' | '*' => out.extend(['{', character, '}']),
            '\\' => out += "\\textbackslash{}",
            '~' => out += "\\textasciitilde{}",
            '^' => out += "\\textasciicircum{}",
            '<' => out += "\\textless{}",
            '>' => out += "\\textgreater{}",
            '|' => out += "\\textbar{}",
            '†' => out += "\\dag{}",
            '‡' => out += "\\ddag{}",
            _ if character.is_control() => out.push(' '),
            _ => match math_symbol(character) {
                Some(symbol) => out += &format!("${symbol}$"),
                None => out.push(character),
            },
        }
    }
    out
}

/// The symbols that our own views write, and that pdfLaTeX has only in math mode.
fn math_symbol(character: char) -> Option<&'static str> {
    Some(match character {
        'α' => "\\alpha",
        'κ' => "\\kappa",
        'ρ' => "\\rho",
        'τ' => "\\tau",
        'Δ' => "\\Delta",
        '≤' => "\\leq",
        '≥' => "\\geq",
        '−' => "-",
        '±' => "\\pm",
        '▲' | '↑' => "\\uparrow",
        '▼' | '↓' => "\\downarrow",
        '→' => "\\rightarrow",
        '✓' => "\\surd",
        '✗' => "\\times",
        _ => return None,
    })
}
