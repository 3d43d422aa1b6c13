//! A parameter as callers see it, read off its field.

use std::any::TypeId;
use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use clap::{Arg, ArgAction};
use falsum_commands::inputs::Condition;
use falsum_commands::inputs::runs::Grade;
use falsum_data::input::NamedEncoding;
use falsum_evidence::wording::quoted;
use serde::Serialize;
use serde_json::Value;

use crate::args::flags::labels::{Join, Scale};
use crate::args::flags::versions::Version;
use crate::args::prelude::*;

/// No call needs it, since the reply holds what would be written there.
pub(super) const OUTPUT: &str = "output";

/// One argument of a command.
#[derive(Debug, Clone, Serialize)]
pub struct Argument {
    /// The flag in snake_case, or the positional argument's name.
    pub name: String,
    /// The name of its field, which a call may use too, such as `method` for `with`. Often it is the same.
    pub alias: String,
    /// What `--help` says.
    pub help: String,
    /// What one value is.
    pub kind: Kind,
    /// The only values that it takes, if there is such a list.
    pub choices: Vec<String>,
    /// Its value when it is left out, unless only `help` can say.
    pub default: Option<Value>,
    /// Whether every call must give it. An `output` is never required.
    pub is_required: bool,
    /// Whether the command line takes it without a flag.
    pub is_positional: bool,
    /// Whether it takes several values.
    pub is_list: bool,
    /// Whether its values may have names, as `NAME=VALUE` or as an object.
    pub takes_names: bool,
    /// Whether `true` gives it without a value, as `--rerank` may be.
    pub takes_true: bool,
    /// Whether every command has it.
    pub is_common: bool,
    #[serde(skip)]
    pub(crate) splits_at_commas: bool,
    /// How many values it takes, if that is fixed and more than one.
    #[serde(skip)]
    pub(crate) count: Option<usize>,
}

/// What one value of an [`Argument`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// True or false.
    Flag,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Text. A number or a Boolean is taken as it is written.
    Text,
    /// The lowest and the highest of something: a list of two numbers, or text as on the command line.
    Range,
    /// A folder, or a file that is written to.
    Path,
    /// A file that is read, or its content.
    File,
    /// The same, for a table.
    Table,
    /// The same, for a run.
    Run,
    /// The same, for relevance judgements.
    Qrels,
}

impl Kind {
    /// Whether [`Data`](super::Data) may stand in for the path.
    pub fn takes_data(self) -> bool {
        matches!(self, Self::File | Self::Table | Self::Run | Self::Qrels)
    }

    /// What the field's type takes, and whether each value may have a name.
    pub(crate) fn of(arg: &Arg) -> (Self, bool) {
        macro_rules! is {
            ($($parsed:ty),*) => { [$(TypeId::of::<$parsed>()),*].iter().any(|id| arg.get_value_parser().type_id() == *id) };
        }
        let kind = match () {
            () if !arg.get_action().takes_values() => Self::Flag,
            () if is!(usize, u64, u32, u16, u8, Grade, NonZeroU32, NonZeroUsize) => Self::Integer,
            () if is!(f64, Duration) => Self::Number,
            () if is!([f64; 2], Scale) => Self::Range,
            () if is!(PathBuf) => Self::Path,
            () if is!(FileInput, Join) => Self::File,
            () if is!(TableInput, Version) => Self::Table,
            () if is!(RunInput) => Self::Run,
            () if is!(QrelsInput) => Self::Qrels,
            () => Self::Text,
        };
        (
            kind,
            is!(
                RunInput,
                Version,
                Join,
                Scale,
                Pair,
                Condition,
                NamedEncoding,
                (String, f64),
                (String, Option<f64>)
            ),
        )
    }
}

impl Argument {
    pub(crate) fn of(arg: &Arg) -> Self {
        let (id, (kind, takes_names)) = (arg.get_id().as_str(), Kind::of(arg));
        let count = arg.get_num_args().unwrap_or_default();
        let is_list = matches!(arg.get_action(), ArgAction::Append) || count.max_values() > 1;
        let default = arg.get_default_values().first().map(|text| text.to_string_lossy());
        let choices = if kind == Kind::Flag { Vec::new() } else { arg.get_possible_values() };
        let explained: Vec<_> = (choices.iter())
            .filter_map(|choice| Some(format!(". {}: {}", choice.get_name(), choice.get_help()?)))
            .collect();
        Self {
            name: arg.get_long().map_or(id.into(), |long| long.replace('-', "_")),
            alias: id.into(),
            help: arg.get_help().map(ToString::to_string).unwrap_or_default() + &explained.concat(),
            kind,
            choices: choices.iter().map(|choice| choice.get_name().into()).collect(),
            default: default.and_then(|text| match kind {
                Kind::Flag | Kind::Integer | Kind::Number => text.parse().ok(),
                _ => Some(text.into()),
            }),
            is_required: arg.is_required_set() && id != OUTPUT,
            is_positional: arg.is_positional(),
            is_list,
            takes_names: takes_names || kind == Kind::Qrels && is_list,
            takes_true: kind != Kind::Flag && !arg.is_positional() && count.min_values() == 0,
            is_common: false,
            splits_at_commas: arg.get_value_delimiter().is_some(),
            count: Some(count.min_values()).filter(|&least| least > 1 && least == count.max_values()),
        }
    }

    /// What to tell a caller who got it wrong.
    pub(crate) fn remedy(&self) -> String {
        format!("{}: {}.", quoted(&self.name), self.help)
    }
}
