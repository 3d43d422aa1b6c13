//! A source that is JSON, as lines that a model of prose can read.

use serde_json::Value;

/// A text with more words than this is a passage, and reads better apart from its keys.
const LONGEST_VALUE: usize = 12;
/// In bytes. Keys are repeated on every line under them, so only the innermost are kept.
const LONGEST_PATH: usize = 120;

/// One line for each value, after its keys. A null says nothing.
pub(super) fn as_text(record: &Value) -> String {
    let mut lines = Vec::new();
    push_lines(record, "", &mut lines);
    lines.join("\n\n")
}

fn push_lines(value: &Value, path: &str, lines: &mut Vec<String>) {
    let said = match value {
        Value::Null => return,
        Value::Array(items) => return items.iter().for_each(|item| push_lines(item, path, lines)),
        Value::Object(fields) => {
            return fields.iter().for_each(|(key, field)| {
                let path = format!("{path} {}", spaced(key));
                push_lines(
                    field,
                    path[path.ceil_char_boundary(path.len().saturating_sub(LONGEST_PATH))..].trim(),
                    lines,
                );
            });
        }
        Value::String(text) if path.is_empty() => return lines.push(text.clone()),
        Value::String(text) if text.split_whitespace().nth(LONGEST_VALUE).is_some() => {
            return lines.extend([format!("{path}:"), text.clone()]);
        }
        Value::String(text) => text.trim().trim_end_matches('.').to_owned(),
        Value::Bool(holds) => if *holds { "yes" } else { "no" }.into(),
        Value::Number(number) => number.to_string(),
    };
    if !said.is_empty() {
        lines.push(format!("{path}: {said}."));
    }
}

/// `opening_hours` and `OpeningHours` as two words.
fn spaced(key: &str) -> String {
    let mut words = String::new();
    for character in key.chars() {
        if character.is_uppercase() && words.ends_with(char::is_lowercase) {
            words.push(' ');
        }
        words.push(if character == '_' { ' ' } else { character });
    }
    words
}
