//! Lists and objects inside a cell: as JSON, as other programs print them, or as people type them.

use std::iter::Peekable;
use std::str::Chars;

use falsum_evidence::Result;
use serde_json::{Map, Value};

use super::Column;
use crate::json;

/// What separates typed items. The first that a column uses anywhere is its separator.
const SEPARATORS: [char; 4] = ['\n', ';', '|', ','];

/// What stands around the items when R, Scala, NumPy, Python, SQL and PostgreSQL print a list.
const WRAPPERS: [(&str, char); 13] = [
    ("c(", ')'),
    ("list(", ')'),
    ("List(", ')'),
    ("Vector(", ')'),
    ("Set(", ')'),
    ("ArraySeq(", ')'),
    ("ArrayBuffer(", ')'),
    ("WrappedArray(", ')'),
    ("array(", ')'),
    ("set(", ')'),
    ("frozenset(", ')'),
    ("ARRAY[", ']'),
    ("{", '}'),
];
/// How R prints a vector without items.
const EMPTY_VECTORS: [&str; 3] = ["character(0)", "integer(0)", "numeric(0)"];

impl Column {
    /// [`Self::items`], where typed items lie between any of these characters. With none, text that is
    /// neither JSON nor Python is one item.
    pub(crate) fn items_between(&self, row: usize, separators: &str) -> Result<Vec<Value>> {
        let Value::String(text) = self.json(row)? else { return self.items(row) };
        let typed = || {
            let items = text.split(|c| separators.contains(c)).map(str::trim);
            items.filter(|item| !item.is_empty()).map(Value::from).collect()
        };
        Ok(printed(&text).filter(|_| !separators.is_empty()).unwrap_or_else(typed))
    }
}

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
    let uses = |cell: &str, separator: char| cell.trim().contains(separator) && printed(cell).is_none();
    SEPARATORS.into_iter().find(|&separator| cells.clone().any(|cell| uses(cell, separator)))
}

/// The items of a typed list, such as `a; b` or `[a, b]`.
pub(super) fn split(text: &str, separator: Option<char>) -> Vec<Value> {
    if let Some(items) = printed(text) {
        return items;
    }
    let text = text.trim();
    let inside = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let text = inside.filter(|inside| !inside.contains(['[', ']'])).unwrap_or(text);
    let items = text.split(|c| Some(c) == separator).map(|item| item.trim().trim_end_matches([',', ';']));
    items.filter(|item| !item.is_empty()).map(Value::from).collect()
}

/// Whether another program printed several items here. One id may wear braces, as a GUID does.
pub(crate) fn prints_several(text: &str) -> bool {
    nested(text).is_none() && printed(text).is_some_and(|items| items.len() > 1)
}

/// The items of a list as another program prints it, such as R's `c("a", "b")` or PostgreSQL's `{a,b}`.
fn printed(text: &str) -> Option<Vec<Value>> {
    let text = text.trim();
    if EMPTY_VECTORS.contains(&text) {
        return Some(Vec::new());
    }
    let unwrapped = |&(opening, closing): &(&str, char)| {
        Some((text.strip_prefix(opening)?.strip_suffix(closing)?, closing))
    };
    let Some((inside, closing)) = WRAPPERS.iter().find_map(unwrapped) else {
        // Quotes around each item mark a list that has lost its brackets.
        let is_quoted = ['"', '\''].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote));
        return is_quoted.then(|| between_commas(text, ']'))?.filter(|items| items.len() > 1);
    };
    match nested(inside.rsplit_once(", dtype=").map_or(inside, |(list, _)| list)) {
        Some(Value::Array(items)) if closing == ')' => Some(items),
        _ => between_commas(inside, closing),
    }
}

/// Items with quotes or without. `None` if the list closes early, as `{a} and {b}` does.
fn between_commas(text: &str, closing: char) -> Option<Vec<Value>> {
    let (mut reader, mut items) = (Python(text.chars().peekable()), Vec::new());
    reader.skip_spaces();
    while reader.0.peek().is_some() {
        if let Some(quote) = reader.0.next_if(|c| "\"'".contains(*c)) {
            items.push(reader.string(quote)?.into());
        } else {
            let bare: String = std::iter::from_fn(|| reader.0.next_if(|&c| c != ',')).collect();
            let opened = bare.matches(['(', '[', '{']).count();
            if bare.contains('"')
                || bare.split(['(', '[', '{']).next()?.contains(closing)
                || opened > bare.matches([')', ']', '}']).count()
            {
                return None;
            }
            items.push(if ["NULL", "NA"].contains(&bare.trim()) { Value::Null } else { bare.trim().into() });
        }
        if !reader.eat(',') && reader.0.peek().is_some() {
            return None;
        }
        reader.skip_spaces();
    }
    Some(items)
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
    fn what_other_programs_print_is_read() {
        for (text, items) in [
            (r#"c("a, b", "c")"#, json!(["a, b", "c"])),
            ("character(0)", json!([])),
            (r#"{007,"x \"y\"",it's}"#, json!(["007", "x \"y\"", "it's"])),
            ("WrappedArray(Mill (film), b)", json!(["Mill (film)", "b"])),
            ("array(['a', 'b'], dtype=object)", json!(["a", "b"])),
            ("'a', 'b'", json!(["a", "b"])),
            ("{a} and {b}", json!(["{a} and {b}"])),
            ("\"Heroes\"", json!(["\"Heroes\""])),
        ] {
            assert_eq!(Value::from(split(text, None)), items, "{text}");
        }
    }

    #[test]
    fn prose_in_brackets_is_not_a_list() {
        for text in ["[citation needed]", "[1] Smith", "[007]", "['a' ... 'z']", "['a'", &"[".repeat(9999)] {
            assert_eq!(nested(text), None, "{text}");
        }
    }
}
