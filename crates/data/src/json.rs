//! JSON as other programs really write it, and the versioned files that Falsum writes for later.

use std::borrow::Cow;
use std::path::Path;

use falsum_evidence::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// How deep lists and objects may nest.
pub const DEEPEST: usize = 100;

/// What Python's `json.dumps` writes for numbers that JSON lacks, and what is read in their place.
const NOT_JSON: [(&str, &str); 3] = [("NaN", "null"), ("-Infinity", "\"-inf\""), ("Infinity", "\"inf\"")];

/// The text with Python's `NaN` as `null` and its infinities as strings, on the same lines.
/// Nesting past [`DEEPEST`] is refused. Other faults are left for the parser to find.
pub fn standard(text: &str) -> Result<Cow<'_, str>> {
    let bytes = text.as_bytes();
    let (mut mended, mut copied, mut depth, mut at) = (String::new(), 0, 0usize, 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = closing_quote(bytes, at),
            b'[' | b'{' if depth == DEEPEST => return Err(too_deep(&bytes[..at])),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b'N' | b'I' | b'-' => {
                if let Some((word, meant)) = NOT_JSON.iter().find(|(word, _)| text[at..].starts_with(word)) {
                    mended.extend([&text[copied..at], meant]);
                    copied = at + word.len();
                    at = copied - 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    Ok(if copied == 0 { text.into() } else { Cow::Owned(mended + &text[copied..]) })
}

fn closing_quote(bytes: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + found] == b'"' {
            return at + found;
        }
        at += found + 2;
    }
    bytes.len()
}

fn too_deep(before: &[u8]) -> Error {
    Error::input(format!("the JSON nests more than {DEEPEST} levels deep"), "Flatten it.")
        .at_line(1 + crate::input::count_lines(before))
}

/// A parser's complaint, as an error that names the line.
pub fn syntax_error(error: &serde_json::Error) -> Error {
    let complaint = error.to_string();
    let complaint = complaint.rsplit_once(" at line ").map_or(complaint.as_str(), |(what, _)| what);
    let cause = format!("the JSON is malformed at column {}: {complaint}", error.column());
    let remedy = match error.is_eof() {
        true => "The file looks cut short: make it again.",
        false => "Mend it there. JSON has no comments, no single quotes and no comma after the last item.",
    };
    Error::input(cause, remedy).at_line(error.line().max(1) as u64)
}

/// Indented JSON that ends in a line break.
pub fn pretty(value: &impl Serialize) -> Result<String> {
    serde_json::to_string_pretty(value).map(|text| text + "\n").map_err(Error::unexpected)
}

/// Writes [`pretty`] JSON, whole or not at all.
pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    crate::output::write_bytes(path, pretty(value)?.as_bytes())
}

/// Refuses what a newer Falsum wrote, whose fields may mean something else.
pub fn refuse_newer(format: Option<u64>, newest: u64) -> Result<()> {
    let Some(format) = format.filter(|&format| format > newest) else { return Ok(()) };
    let cause = format!("this is in format {format}, and this Falsum reads up to format {newest}");
    // Not an input error, which callers take for damage and offer to overwrite.
    Err(Error::new(falsum_evidence::ErrorKind::Version, cause, "Upgrade Falsum."))
}

/// A kind of file that holds one object with a `format` version.
#[derive(Debug, Clone, Copy)]
pub struct Versioned {
    /// What messages call it. A file that has a `kind` must have this one.
    pub kind: &'static str,
    /// The version that is written, and the newest that is read.
    pub format: u32,
    /// The command that writes one.
    pub written_by: &'static str,
}

impl Versioned {
    /// Checks the kind and the version before any other field.
    pub fn parse<T: DeserializeOwned>(&self, text: &str) -> Result<T> {
        let foreign = || {
            let remedy = format!("Give the file that `{}` wrote.", self.written_by);
            Error::input(format!("this is not a {}", self.kind), remedy)
        };
        if !text.trim_start().starts_with('{') {
            return Err(foreign());
        }
        let outline: Value = serde_json::from_str(text).map_err(|error| syntax_error(&error))?;
        let is_ours = outline.get("kind").is_none_or(|kind| kind == self.kind);
        let format = outline["format"].as_u64().filter(|_| is_ours).ok_or_else(foreign)?;
        refuse_newer(Some(format), self.format.into())?;
        // Every report has a `format` too, and is easily given in place of the file that it describes.
        let is_report = outline.get("findings").is_some();
        serde_json::from_value(outline)
            .map_err(|error| if is_report { foreign() } else { self.damaged(error) })
    }

    /// The error for a file of this kind whose fields are wrong.
    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(
            format!("the {} is damaged: {cause}", self.kind),
            format!("Run `{}` again.", self.written_by),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nan_is_null_outside_strings_only() {
        let mended = standard(r#"{"NaN \" NaN": NaN, "é": [-Infinity, -1, Infinity]}"#).unwrap();
        assert_eq!(mended, r#"{"NaN \" NaN": null, "é": ["-inf", -1, "inf"]}"#);
    }

    #[test]
    fn nesting_is_limited() {
        assert!(standard(&"[".repeat(DEEPEST)).is_ok());
        assert_eq!(standard(&"[\n".repeat(DEEPEST + 1)).unwrap_err().line(), Some(DEEPEST as u64 + 1));
    }
}
