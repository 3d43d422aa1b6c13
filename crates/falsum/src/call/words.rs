//! Spelling named arguments as the words that [`parse`](super::parse) reads.

use std::ffi::OsString;
use std::path::PathBuf;

use falsum_evidence::wording::quoted;
use serde_json::Value;

use super::{Argument, Command, Data, Given, Held, Kind};
use crate::inputs::runs::{QrelsInput, RunInput};
use crate::inputs::tables::TableInput;
use crate::{Error, Result};

/// A word `--ALIAS=VALUE` for each value, so that no value can be read as a flag.
pub(super) fn spell(command: &Command, arguments: Vec<(String, Given)>) -> Result<(Vec<OsString>, Held)> {
    let (mut words, mut held, mut seen) = (Vec::new(), Held::default(), Vec::new());
    for (name, given) in arguments {
        let argument = command.argument(&name)?;
        if matches!(given, Given::Json(Value::Null)) {
            continue;
        }
        if seen.contains(&&argument.name) {
            return Err(Error::usage(format!("{} is given twice", quoted(&argument.name)), "Give it once."));
        }
        seen.push(&argument.name);
        let flag = format!("--{}", argument.alias);
        match given {
            Given::Json(Value::Bool(is_set)) if argument.kind == Kind::Flag || argument.takes_true => {
                words.extend(is_set.then(|| flag.into()));
            }
            given => {
                for value in (Speller { argument, held: &mut held }).values(given)? {
                    words.push([OsString::from(&flag), value].join("=".as_ref()));
                }
            }
        }
    }
    Ok((words, held))
}

/// Tells `{query: hits}` from `{name: run}`: no run is a list of ids, or an object of numbers.
fn is_of_one_query(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.first().is_some_and(|item| item.is_string() || item.is_number()),
        Value::Object(members) => !members.is_empty() && members.values().all(Value::is_number),
        _ => false,
    }
}

struct Speller<'a> {
    argument: &'a Argument,
    held: &'a mut Held,
}

impl Speller<'_> {
    fn values(&mut self, given: Given) -> Result<Vec<OsString>> {
        let Argument { is_list, takes_names, splits_at_commas, kind, .. } = *self.argument;
        let is_ranked = matches!(kind, Kind::Run | Kind::Qrels);
        let is_range = |items: &[Value]| kind == Kind::Range && items.iter().all(Value::is_number);
        let items: Vec<(Option<String>, Given)> = match given {
            Given::Json(Value::String(text)) if splits_at_commas => {
                text.split(',').map(|item| (None, Value::from(item).into())).collect()
            }
            Given::Json(Value::Array(items)) if is_list && (items.is_empty() || !is_range(&items)) => {
                items.into_iter().map(|item| (None, item.into())).collect()
            }
            Given::Json(Value::Object(members))
                if is_list && takes_names && !(is_ranked && members.values().any(is_of_one_query)) =>
            {
                members.into_iter().map(|(name, item)| (Some(name), item.into())).collect()
            }
            Given::List(items) if is_list => items.into_iter().map(|item| (None, item)).collect(),
            Given::Named(items) if takes_names && (is_list || items.len() == 1) => {
                items.into_iter().map(|(name, item)| (Some(name), item)).collect()
            }
            one => vec![(None, one)],
        };
        if let Some(count) = self.argument.count.filter(|&count| count != items.len()) {
            return Err(self.refuse(format!("takes {count} values, not {}", items.len())));
        }
        let is_alone = items.len() == 1;
        let value = |(place, (name, item))| self.value(name, (!is_alone).then_some(place), item);
        (1..).zip(items).map(value).collect()
    }

    /// `place` tells apart the items of a list that have no names.
    fn value(&mut self, name: Option<String>, place: Option<usize>, given: Given) -> Result<OsString> {
        let kind = self.argument.kind;
        let is_pair = self.argument.takes_names && !matches!(kind, Kind::Run | Kind::Qrels);
        let label = name.clone().unwrap_or_else(|| {
            let noun = match kind {
                Kind::Run => "run",
                Kind::Qrels if self.argument.is_list => "judge",
                _ => &self.argument.name,
            };
            place.map_or(noun.into(), |place| format!("{noun} {place}"))
        });
        let word = match given {
            Given::Json(content @ (Value::Array(_) | Value::Object(_))) if kind.takes_data() => {
                self.hold(&label, Data::Bytes(content.to_string().into_bytes().into()))?
            }
            Given::Data(data) if kind.takes_data() => self.hold(&label, data)?,
            Given::Json(value) => self.text(&value)?.into(),
            Given::Path(path) if kind == Kind::Run && name.is_none() => {
                self.held.runs.insert(path.clone(), RunInput::file(&path));
                path
            }
            Given::Path(path) => path,
            Given::Data(_) => return Err(self.mismatch("data in memory")),
            Given::List(_) | Given::Named(_) => return Err(self.mismatch("several values")),
        };
        Ok(match name {
            None => word.into(),
            Some(name) if !is_pair => self.rename(name, word).into(),
            Some(name) if name.contains('=') && matches!(kind, Kind::File | Kind::Path) => {
                return Err(self.refuse(format!("can't have the name {}, with its `=`", quoted(&name))));
            }
            Some(name) => [OsString::from(name), word.into()].join("=".as_ref()),
        })
    }

    /// Keeps the data, and gives the word that stands for it.
    fn hold(&mut self, label: &str, data: Data) -> Result<PathBuf> {
        let (kind, word) = (self.argument.kind, self.held.unused_word(label));
        let bytes = match data {
            Data::Bytes(bytes) => bytes,
            Data::Table(table) if kind != Kind::Table => table.to_json_lines()?.into(),
            Data::Table(table) => {
                self.held.tables.insert(word.clone(), TableInput::from_table(table));
                return Ok(word);
            }
            Data::Run(run) if kind == Kind::Run => {
                self.held.runs.insert(word.clone(), RunInput::memory(label, run));
                return Ok(word);
            }
            Data::Qrels(qrels) if kind == Kind::Qrels => {
                self.held.qrels.insert(word.clone(), QrelsInput::memory(qrels).named(label));
                return Ok(word);
            }
            Data::Run(_) => return Err(self.mismatch("a run")),
            Data::Qrels(_) => return Err(self.mismatch("qrels")),
        };
        self.held.files.insert(word.clone(), bytes);
        if kind == Kind::Run {
            self.held.runs.insert(word.clone(), RunInput::named(label, &word));
        } else if kind == Kind::Qrels {
            self.held.qrels.insert(word.clone(), QrelsInput::file(&word).named(label));
        }
        Ok(word)
    }

    /// Names a run or qrels without `NAME=PATH`, which would misread a name that has a `=`.
    fn rename(&mut self, name: String, file: PathBuf) -> PathBuf {
        if self.held.runs.contains_key(&file) || self.held.qrels.contains_key(&file) {
            return file;
        }
        let word = self.held.unused_word(&name);
        if self.argument.kind == Kind::Run {
            self.held.runs.insert(word.clone(), RunInput::named(name, file));
        } else {
            self.held.qrels.insert(word.clone(), QrelsInput::file(file).named(name));
        }
        word
    }

    fn text(&self, value: &Value) -> Result<String> {
        match (self.argument.kind, value) {
            (Kind::Flag, _) => Err(self.mismatch(&quoted(&value.to_string()))),
            (_, Value::String(text)) => Ok(text.clone()),
            (Kind::Integer, Value::Number(number)) => {
                let text = number.to_string();
                Ok(text.strip_suffix(".0").unwrap_or(&text).into())
            }
            (Kind::Number | Kind::Range | Kind::Text, Value::Number(_)) | (Kind::Text, Value::Bool(_)) => {
                Ok(value.to_string())
            }
            (Kind::Range, Value::Array(ends)) if ends.len() == 2 && ends.iter().all(Value::is_number) => {
                Ok(format!("{}..{}", ends[0], ends[1]))
            }
            _ => Err(self.mismatch(&quoted(&value.to_string()))),
        }
    }

    fn mismatch(&self, given: &str) -> Error {
        let wanted = match self.argument.kind {
            Kind::Flag => "true or false",
            Kind::Integer => "a whole number",
            Kind::Number => "a number",
            Kind::Text => "text",
            Kind::Range => "the lowest and the highest number",
            Kind::Path => "a path",
            Kind::File => "a file's path or content",
            Kind::Table => "a table or its path",
            Kind::Run => "a run or its path",
            Kind::Qrels => "qrels or their path",
        };
        let each = if self.argument.is_list { " for each item" } else { "" };
        self.refuse(format!("takes {wanted}{each}, not {given}"))
    }

    fn refuse(&self, fault: String) -> Error {
        Error::usage(format!("{} {fault}", quoted(&self.argument.name)), self.argument.remedy())
    }
}
