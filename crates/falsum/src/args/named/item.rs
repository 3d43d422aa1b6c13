//! One value of a call, and the types of field that it can become.

use std::fmt::Display;
use std::num::{NonZeroU32, NonZeroUsize};

use falsum_commands::inputs::Condition;
use falsum_commands::inputs::runs::Grade;
use falsum_data::input::NamedEncoding;
use falsum_evidence::wording::{did_you_mean, quoted};
use serde_json::Value;

use super::{Argument, Data, Given, Kind};
use crate::args::prelude::*;

/// An argument's only value, or one of its list.
pub struct Item<'a> {
    argument: &'a Argument,
    pub name: Option<String>,
    /// Its number, in a list of several.
    place: Option<usize>,
    given: Given,
}

/// A type of field that has no parser of its own in `#[arg]`.
pub trait Parameter: Sized {
    fn of(item: &Item) -> Result<Self>;
}

/// Tells `{query: hits}` from `{name: run}`: no run is a list of hits, or an object of numbers.
fn is_of_one_query(value: &Value) -> bool {
    // A row of a run has its query too.
    let is_hit =
        |item: &Value| item.as_object().is_none_or(|hit| hit.len() <= 2 && hit.contains_key("score"));
    match value {
        Value::Array(items) => items.first().is_some_and(is_hit),
        Value::Object(members) => !members.is_empty() && members.values().all(Value::is_number),
        _ => false,
    }
}

/// Tells one table's rows from a list of runs or tables, whose members are all lists or objects.
fn are_rows(items: &[Value]) -> bool {
    let first = items.first().and_then(Value::as_object);
    first.is_some_and(|row| row.values().any(|cell| cell.is_string() || cell.is_number()))
}

impl<'a> Item<'a> {
    pub(super) fn alone(argument: &'a Argument, given: Given) -> Self {
        Self { argument, name: None, place: None, given }
    }

    /// The values in what was given. There are none if it leaves the argument out.
    pub fn all(argument: &'a Argument, given: Given) -> Result<Vec<Self>> {
        let Argument { is_list, takes_names, takes_true, splits_at_commas, kind, .. } = *argument;
        let is_ranked = matches!(kind, Kind::Run | Kind::Qrels);
        let is_one = |items: &[Value]| match kind {
            Kind::Range => !items.is_empty() && items.iter().all(Value::is_number),
            Kind::Run | Kind::Qrels | Kind::Table => are_rows(items),
            _ => false,
        };
        // A name may have several texts, as a column does in `where`.
        let of_member = |(name, value): (String, Value)| match value {
            Value::Array(texts) if kind == Kind::Text => {
                texts.into_iter().map(|text| (Some(name.clone()), text.into())).collect()
            }
            one => vec![(Some(name), one.into())],
        };
        let items: Vec<(Option<String>, Given)> = match given {
            Given::Json(Value::Null) => return Ok(Vec::new()),
            Given::Json(Value::Bool(false)) if kind == Kind::Flag || takes_true => Vec::new(),
            Given::Json(Value::String(text)) if splits_at_commas => {
                text.split(',').map(|item| (None, Value::from(item).into())).collect()
            }
            Given::Json(Value::Array(items)) if is_list && !is_one(&items) => {
                items.into_iter().map(|item| (None, item.into())).collect()
            }
            Given::Json(Value::Object(members))
                if is_list && takes_names && !(is_ranked && members.values().any(is_of_one_query)) =>
            {
                members.into_iter().flat_map(of_member).collect()
            }
            Given::List(items) if is_list => items.into_iter().map(|item| (None, item)).collect(),
            Given::Named(items) if takes_names && (is_list || items.len() == 1) => {
                items.into_iter().map(|(name, item)| (Some(name), item)).collect()
            }
            one => vec![(None, one)],
        };
        let given = items.len();
        if let Some(count) = argument.count.filter(|&count| count != given) {
            let cause = format!("{} takes {count} values, not {given}", quoted(&argument.name));
            return Err(Error::usage(cause, argument.remedy()));
        }
        let item =
            |(place, (name, one))| Self { argument, name, place: (given > 1).then_some(place), given: one };
        Ok((1..).zip(items).map(item).collect())
    }

    pub(super) fn is_true(&self) -> bool {
        matches!(self.given, Given::Json(Value::Bool(true)))
    }

    /// What the field's parser makes of it, with any name before it as `NAME=`.
    pub fn parsed<T, E: Display>(&self, parse: impl Fn(&str) -> Result<T, E>) -> Result<T> {
        let text = self.name.iter().cloned().chain([self.text()?]).collect::<Vec<_>>().join("=");
        parse(&text).map_err(|reason| {
            self.refuse(format!("can't be {}: {reason}", quoted(&text)), self.argument.remedy())
        })
    }

    pub fn choice<T: clap::ValueEnum>(&self) -> Result<T> {
        let text = self.text()?;
        let unknown = |_| {
            self.refuse(format!("can't be {}", quoted(&text)), did_you_mean(&text, &self.argument.choices))
        };
        T::from_str(&text, true).map_err(unknown)
    }

    fn text(&self) -> Result<String> {
        let value = match &self.given {
            Given::Json(value) => value,
            Given::Path(path) => return path.to_str().map(Into::into).ok_or_else(|| self.mismatch()),
            _ => return Err(self.mismatch()),
        };
        match (self.argument.kind, value) {
            (_, Value::String(text)) => Ok(text.clone()),
            (Kind::Integer, Value::Number(number)) => {
                let text = number.to_string();
                Ok(text.strip_suffix(".0").unwrap_or(&text).into())
            }
            (Kind::Number | Kind::Range | Kind::Text, Value::Number(_)) | (Kind::Text, Value::Bool(_)) => {
                Ok(value.to_string())
            }
            (Kind::Text, Value::Null) if self.name.is_some() => Ok("none".into()),
            (Kind::Range, Value::Array(ends)) if ends.len() == 2 && ends.iter().all(Value::is_number) => {
                Ok(format!("{}..{}", ends[0], ends[1]))
            }
            _ => Err(self.mismatch()),
        }
    }

    /// What reports call data that has no file.
    fn label(&self) -> String {
        let noun = match self.argument.kind {
            Kind::Run if self.argument.is_list => "run",
            Kind::Qrels if self.argument.is_list => "judge",
            _ => &self.argument.name,
        };
        self.name.clone().unwrap_or_else(|| self.place.map_or(noun.into(), |place| format!("{noun} {place}")))
    }

    pub(super) fn mismatch(&self) -> Error {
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
        let given = match &self.given {
            Given::Json(value) => quoted(&value.to_string()),
            Given::Path(path) => quoted(&path.to_string_lossy()),
            Given::Data(Data::Run(_)) => "a run".into(),
            Given::Data(_) => "data in memory".into(),
            Given::List(_) | Given::Named(_) => "several values".into(),
        };
        let each = if self.argument.is_list { " for each item" } else { "" };
        self.refuse(format!("takes {wanted}{each}, not {given}"), self.argument.remedy())
    }

    fn refuse(&self, fault: String, remedy: String) -> Error {
        Error::usage(format!("{} {fault}", quoted(&self.argument.name)), remedy)
    }
}

macro_rules! parsed {
    ($($field:ty),*) => {$(
        impl Parameter for $field {
            fn of(item: &Item) -> Result<Self> {
                item.parsed(str::parse)
            }
        }
    )*};
}

parsed!(String, f64, usize, u64, u32, u16, u8, Grade, NonZeroU32, NonZeroUsize, Condition, NamedEncoding);

impl Parameter for Pair {
    fn of(item: &Item) -> Result<Self> {
        String::of(item).map(Self)
    }
}

impl Parameter for PathBuf {
    fn of(item: &Item) -> Result<Self> {
        if let Given::Path(path) = &item.given { Ok(path.clone()) } else { item.text().map(Into::into) }
    }
}

impl Parameter for FileInput {
    fn of(item: &Item) -> Result<Self> {
        let name = format!("<{}>", item.label());
        match &item.given {
            Given::Json(content @ (Value::Array(_) | Value::Object(_))) => {
                Ok(Self::memory(name, content.to_string().into_bytes()))
            }
            Given::Data(Data::Bytes(bytes)) => Ok(Self::memory(name, bytes.clone())),
            Given::Data(Data::Table(table)) => Ok(Self::memory(name, table.to_json_lines()?)),
            _ => PathBuf::of(item).map(Into::into),
        }
    }
}

impl Parameter for TableInput {
    fn of(item: &Item) -> Result<Self> {
        match &item.given {
            Given::Data(Data::Table(table)) => Ok(Self::from_table(table.clone())),
            _ => FileInput::of(item).map(Self::file),
        }
    }
}

impl Parameter for QrelsInput {
    fn of(item: &Item) -> Result<Self> {
        let qrels = Self::file(FileInput::of(item)?);
        Ok(if item.name.is_some() || qrels.path().is_none() { qrels.named(item.label()) } else { qrels })
    }
}

impl Parameter for RunInput {
    fn of(item: &Item) -> Result<Self> {
        Ok(match (&item.given, &item.name) {
            (Given::Data(Data::Run(run)), _) => Self::memory(item.label(), run.clone()),
            (Given::Json(Value::String(word)), None) => Self::parse(word),
            (Given::Path(path), None) => Self::file(path),
            _ => Self::named(item.label(), FileInput::of(item)?),
        })
    }
}
