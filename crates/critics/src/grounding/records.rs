//! A source that is JSON, as lines that a model of prose can read.

use serde_json::Value;

/// A text with more words than this is a passage, and reads better without its key.
const LONGEST_VALUE: usize = 12;

/// One line for each value, after its key and the key above that. A null says nothing.
pub(super) fn as_text(record: &Value) -> String {
    let mut lines = Vec::new();
    push_lines(record, ["", ""], &mut lines);
    lines.join("\n\n")
}

fn push_lines(value: &Value, keys: [&str; 2], lines: &mut Vec<String>) {
    let said = match value {
        Value::Null => return,
        Value::Array(items) => return items.iter().for_each(|item| push_lines(item, keys, lines)),
        Value::Object(fields) => {
            return fields.iter().for_each(|(key, field)| push_lines(field, [keys[1], key], lines));
        }
        Value::String(text) if keys[1].is_empty() || text.split_whitespace().nth(LONGEST_VALUE).is_some() => {
            return lines.push(text.clone());
        }
        Value::String(text) => text.trim().trim_end_matches('.').to_owned(),
        Value::Bool(holds) => if *holds { "yes" } else { "no" }.into(),
        Value::Number(number) => number.to_string(),
    };
    if !said.is_empty() {
        lines.push(format!("{}: {said}.", spaced(&keys.join(" ")).trim()));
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
