//! Lists and objects inside a cell: as JSON, as Python prints them, or as people type them.

use std::iter::Peekable;
use std::str::Chars;

use serde_json::{Map, Value};

use crate::json;

/// What separates typed items. The first that a column uses anywhere is its separator.
const SEPARATORS: [char; 4] = ['\n', ';', '|', ','];

/// The list or object that the text spells, in JSON or in Python.
pub fn nested(text: &str) -> Option<Value> {
    let text = text.trim();
    if !text.starts_with(['[', '{', '(']) {
        return None;
    }
    serde_json::from_str(text).ok().or_else(|| {
        let mut python = Python(text.chars().peekable());
        python.value(0).filter(|_| python.0.next().is_none())
    })
}

/// The separator of a column's typed lists.
pub(super) fn separator<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> Option<char> {
    SEPARATORS.into_iter().find(|&separator| cells.clone().any(|cell| cell.trim().contains(separator)))
}

/// The items of a typed list, such as `a; b` or `[a, b]`.
pub(super) fn split(text: &str, separator: Option<char>) -> Vec<Value> {
    let text = text.trim();
    let inside = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let text = inside.filter(|inside| !inside.contains(['[', ']'])).unwrap_or(text);
    let items = text.split(|c| Some(c) == separator).map(|item| item.trim().trim_end_matches([',', ';']));
    items.filter(|item| !item.is_empty()).map(Value::from).collect()
}

/// A reader of what `repr` prints, which is how pandas saves a list or a dict in a CSV file.
struct Python<'a>(Peekable<Chars<'a>>);

impl Python<'_> {
    fn value(&mut self, depth: usize) -> Option<Value> {
        self.skip_spaces();
        let opening = self.0.next_if(|c| "[({'\"".contains(*c));
        match opening {
            _ if depth > json::DEEPEST => None,
            Some('[') => self.collection(']', depth),
            Some('(') => self.collection(')', depth),
            Some('{') => self.collection('}', depth),
            Some(quote) => self.string(quote).map(Value::String),
            None => self.word(depth),
        }
    }

    /// A list, tuple, set or dict. NumPy puts no commas between items.
    fn collection(&mut self, closing: char, depth: usize) -> Option<Value> {
        let (mut items, mut fields) = (Vec::new(), Map::new());
        while !self.eat(closing) {
            let item = self.value(depth + 1)?;
            if closing == '}' && self.eat(':') {
                let key = item.as_str().map_or_else(|| item.to_string(), str::to_owned);
                fields.insert(key, self.value(depth + 1)?);
            } else {
                items.push(item);
            }
            self.eat(',');
        }
        match (items.is_empty(), fields.is_empty()) {
            (true, _) if closing == '}' => Some(Value::Object(fields)),
            (_, true) => Some(Value::Array(items)),
            _ => None,
        }
    }

    fn string(&mut self, quote: char) -> Option<String> {
        let mut text = String::new();
        loop {
            match self.0.next()? {
                '\\' => text.push(self.escaped()?),
                c if c == quote => return Some(text),
                c => text.push(c),
            }
        }
    }

    fn escaped(&mut self) -> Option<char> {
        let digits = match self.0.next()? {
            'n' => return Some('\n'),
            't' => return Some('\t'),
            'r' => return Some('\r'),
            'x' => 2,
            'u' => 4,
            'U' => 8,
            c => return "\\'\"/".contains(c).then_some(c),
        };
        char::from_u32(u32::from_str_radix(&self.0.by_ref().take(digits).collect::<String>(), 16).ok()?)
    }

    /// A constant, a number, or one of NumPy 2's scalars, such as `np.float64(0.5)`.
    fn word(&mut self, depth: usize) -> Option<Value> {
        let word: String =
            std::iter::from_fn(|| self.0.next_if(|c| c.is_alphanumeric() || "+-._".contains(*c))).collect();
        match word.as_str() {
            "None" | "nan" | "null" | "NaN" => Some(Value::Null),
            "True" | "true" | "np.True_" => Some(true.into()),
            "False" | "false" | "np.False_" => Some(false.into()),
            _ if word.starts_with("np.") && self.eat('(') => self.value(depth + 1).filter(|_| self.eat(')')),
            _ => word.trim_end_matches('.').parse().ok().map(Value::Number),
        }
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.skip_spaces();
        self.0.next_if_eq(&wanted).is_some()
    }

    fn skip_spaces(&mut self) {
        while self.0.next_if(|c| c.is_whitespace()).is_some() {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_python_prints_is_read() {
        for (text, value) in [
            (r#"['a, b', "it's", 'x\n\xe9']"#, json!(["a, b", "it's", "x\né"])),
            ("['a' 'b'\n 'c']", json!(["a", "b", "c"])),
            ("[('d1', np.float64(0.5)), ('d2', nan)]", json!([["d1", 0.5], ["d2", null]])),
            ("{'id': 7, 'ok': True, 3: {'x'}}", json!({"id": 7, "ok": true, "3": ["x"]})),
        ] {
            assert_eq!(nested(text), Some(value));
        }
    }

    #[test]
    fn prose_in_brackets_is_not_a_list() {
        for text in ["[citation needed]", "[1] Smith", "[007]", "['a' ... 'z']", "['a'", &"[".repeat(9999)] {
            assert_eq!(nested(text), None, "{text}");
        }
    }
}
