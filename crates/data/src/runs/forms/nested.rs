//! JSON with a key for each query: `{query: {document: score}}` or `{query: [document, …]}`.

use std::fmt;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use foldhash::HashSet;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::columns::{QUERY, is_spelling_of, is_usual_name};
use super::layout::Meaning;
use super::lists::{value, value_of_text};
use super::{Form, Forms, Role, Row, Sink};
use crate::input::Input;
use crate::json;
use crate::runs::Options;

const UNDER_A_KEY: &str = "If the queries lie under a key of this document, name it with --rows.";

/// An object's entries in order. Unlike a map, they keep a repeated key, and each value's place.
type Entries<'t> = Vec<(String, &'t RawValue)>;

/// Gathers entries up to the first fault, so that the cut-off head of a file can be looked at too.
struct Gather<'e, 't>(&'e mut Entries<'t>);

impl<'t> Visitor<'t> for Gather<'_, 't> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(())
    }
}

fn entries(object: &str) -> (Entries<'_>, serde_json::Result<()>) {
    let mut entries = Vec::new();
    let outcome = serde_json::Deserializer::from_str(object).deserialize_map(Gather(&mut entries));
    (entries, outcome)
}

/// The form of JSON that starts with `head`.
pub(super) fn detect(head: &[u8], options: &Options) -> Form {
    let head = String::from_utf8_lossy(head);
    let Some(path) = options.rows.as_deref().filter(|_| head.trim_start().starts_with('{')) else {
        return shape(&head, options);
    };
    // `--rows` is for the files that have its key: the other may be nested, or JSON Lines.
    let mut values = serde_json::Deserializer::from_str(&head).into_iter::<&RawValue>();
    match values.next() {
        Some(Ok(first)) if values.next().is_some() => match has_first_key(first.get(), path) {
            true => Form::Table { rows: options.rows.clone() },
            false => shape(&head, options),
        },
        _ => Form::Document,
    }
}

fn has_first_key(object: &str, path: &str) -> bool {
    under(object, path.split('.').next().unwrap_or(path)).is_some()
}

/// The value at a dotted path of keys, which match in any letter case.
fn under<'t>(object: &'t str, path: &str) -> Option<&'t str> {
    path.split('.').filter(|step| !step.is_empty()).try_fold(object, |object, step| {
        let (fields, _) = entries(object);
        let exact = fields.iter().find(|(key, _)| key == step);
        let loose = step.to_lowercase().replace(['_', '-', ' '], "");
        exact
            .or_else(|| fields.iter().find(|(key, _)| is_spelling_of(key, &loose)))
            .map(|(_, value)| value.get())
    })
}

/// Tells nested JSON from rows: rows have a field for the query, or plain values.
fn shape(head: &str, options: &Options) -> Form {
    let names_query = |key: &str| {
        let named = options.query_column.as_deref().and_then(|path| path.split('.').next());
        named.is_some_and(|name| name.eq_ignore_ascii_case(key))
            || QUERY.iter().any(|usual| *usual != "q" && is_spelling_of(key, usual))
    };
    let Some(inside) = head.trim_start().strip_prefix('{') else { return Form::Table { rows: None } };
    let (top, _) = entries(head);
    // The first value may be longer than the head, so its key and its first item are read by themselves.
    let starts_with_column = inside.split('"').nth(1).is_some_and(|key| key != "q" && is_usual_name(key));
    if starts_with_column || top.iter().any(|(key, _)| names_query(key)) {
        return Form::Table { rows: None };
    }
    let first_item = inside.split_once(':').and_then(|(_, rest)| rest.trim_start().strip_prefix('['));
    let lists_rows = first_item.is_some_and(|item| {
        entries(item).0.iter().any(|(key, _)| names_query(key) && !is_spelling_of(key, "id"))
    });
    let has_plain_value = top.iter().any(|(_, value)| !value.get().starts_with(['{', '[', 'n']));
    match lists_rows || has_plain_value {
        true => Form::Table { rows: options.rows.clone() },
        false => Form::Nested,
    }
}

/// Finds the lines of slices of a text, when they are asked for in order.
struct LineCounter<'t> {
    text: &'t str,
    offset: usize,
    line: u64,
}

impl LineCounter<'_> {
    fn line_of(&mut self, value: &RawValue) -> u64 {
        let offset = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        self.line += memchr::memchr_iter(b'\n', &self.text.as_bytes()[self.offset..offset]).count() as u64;
        self.offset = offset;
        self.line
    }
}

impl Forms<'_> {
    /// Reads what a document has at the path of `--rows`, or all of it if it has no such key.
    pub(super) fn read_document(&mut self, mut input: Input, role: Role, sink: &mut impl Sink) -> Result<()> {
        let (options, text) = (self.options, input.read_text()?);
        let (standard, path) = (json::standard(&text)?, options.rows.as_deref().unwrap_or_default());
        let is_one_value = serde_json::from_str::<&RawValue>(&standard).is_ok();
        let part = under(&standard, path).filter(|_| is_one_value);
        let rows = match part {
            Some(part) if matches!(shape(part, options), Form::Nested) => {
                return self.read_objects(&standard, part, role, sink);
            }
            _ if has_first_key(&standard, path) => options.rows.clone(),
            _ => match shape(&standard, options) {
                Form::Table { rows } => rows,
                _ => return self.read_objects(&standard, &standard, role, sink),
            },
        };
        self.read_table(Input::from_bytes(input.name(), text.as_bytes())?, rows, role, sink)
    }

    pub(super) fn read_nested(&mut self, text: &str, role: Role, sink: &mut impl Sink) -> Result<()> {
        let text = json::standard(text)?;
        self.read_objects(&text, &text, role, sink)
    }

    /// Reads one object, or one on each line, from a part of `text`.
    fn read_objects(&mut self, text: &str, part: &str, role: Role, sink: &mut impl Sink) -> Result<()> {
        let mut lines = LineCounter { text, offset: 0, line: 1 };
        let mut seen = HashSet::default();
        for object in serde_json::Deserializer::from_str(part).into_iter::<&RawValue>() {
            let object = object.map_err(|error| json::syntax_error(&error))?;
            for (query, documents) in
                whole_entries(object, role).map_err(|error| error.at_line(lines.line_of(object)))?
            {
                let (query, line) = (query.trim(), lines.line_of(documents));
                if !seen.insert(query.to_owned()) && role == Role::Run {
                    let cause = format!("query {} has two rankings", quoted(query));
                    return Err(Error::input(cause, "Give each query once.").at_line(line));
                }
                let read = self.read_documents(query, documents, role, &mut lines, sink);
                read.map_err(|error| error.at_line(lines.line))?;
            }
        }
        Ok(())
    }

    fn read_documents(
        &mut self,
        query: &str,
        documents: &RawValue,
        role: Role,
        lines: &mut LineCounter,
        sink: &mut impl Sink,
    ) -> Result<()> {
        if let Ok(items) = serde_json::from_str::<Option<Vec<&RawValue>>>(documents.get()) {
            sink.query(query);
            let (items, first) = (items.unwrap_or_default(), lines.line);
            let item_lines: Vec<_> = items.iter().map(|item| lines.line_of(item)).collect();
            let entries = items.into_iter().map(parsed).collect::<Result<Vec<_>>>();
            let entries = entries.and_then(|items| self.entries(&items, ("", first), role));
            for (entry, place) in entries.map_err(|error| error.at_line(first))?.iter().zip(1u32..) {
                let (value, line) =
                    (self.value_of(entry, None, Some(place.into()), role), item_lines[entry.item]);
                sink.row(Row { query, document: &entry.document, value, iteration: "", line })
                    .map_err(|error| error.at_line(line))?;
            }
            return Ok(());
        }
        let (meaning, numbers) = (Meaning::usual(role), whole_entries(documents, role)?);
        if numbers.is_empty() {
            sink.query(query);
        }
        for (document, number) in numbers {
            let line = lines.line_of(number);
            if role == Role::Qrels && number.get() == "null" {
                self.file.unrated += 1;
                self.file.unfinished.insert(query.to_owned());
                continue;
            }
            let value = value_of_text(number.get(), meaning).or_else(|_| value(&parsed(number)?, meaning));
            let value = value.map_err(|error| match number.get() {
                "null" => error,
                _ => Error::input(error.cause(), format!("{} {UNDER_A_KEY}", error.remedy())),
            })?;
            sink.row(Row { query, document: document.trim(), value, iteration: "", line })?;
        }
        Ok(())
    }
}

fn whole_entries(object: &RawValue, role: Role) -> Result<Entries<'_>> {
    match entries(object.get()) {
        (entries, Ok(())) => Ok(entries),
        _ => Err(Error::input(format!("{} isn't a list or an object", quoted(object.get())), role.forms())),
    }
}

fn parsed(raw: &RawValue) -> Result<Json> {
    serde_json::from_str(raw.get()).map_err(|_| {
        Error::input(format!("{} can't be read", quoted(raw.get())), "Write it as standard JSON.")
    })
}
