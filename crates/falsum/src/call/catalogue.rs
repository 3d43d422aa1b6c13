//! Each command and its arguments, read off the command line's own definition.

use std::any::TypeId;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use clap::{Arg, ArgAction, CommandFactory};
use falsum_evidence::wording::{did_you_mean, quoted};
use serde::Serialize;
use serde_json::Value;

use crate::cli::Cli;
use crate::inputs::runs::Grade;
use crate::{Error, Result};

/// The commands that make no report.
const NOT_CALLED: [&str; 3] = ["help", "mcp", "completions"];
/// The flags that only choose what is printed, which a reply leaves to its reader.
const PRINTING: [&str; 5] = ["help", "version", "json", "format", "badge"];
/// The flags whose file is written to.
const WRITTEN: [&str; 4] = ["output", "html", "ledger", "replies"];

/// A command that can be called.
#[derive(Debug, Clone, Serialize)]
pub struct Command {
    /// As it is typed, such as `gate` or `ledger register`.
    pub name: String,
    /// What it does, in a line.
    pub about: String,
    /// What `--help` says after the flags and before the example.
    pub notes: String,
    /// The positional ones first, in their order, and those of every command last.
    pub arguments: Vec<Argument>,
}

/// One argument of a [`Command`].
#[derive(Debug, Clone, Serialize)]
pub struct Argument {
    /// The flag in snake_case, or the positional argument's name.
    pub name: String,
    /// Another name that a call may use, such as `method` for `with`. Often it is the same.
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
    pub(super) splits_at_commas: bool,
    /// How many values it takes, if that is fixed and more than one.
    #[serde(skip)]
    pub(super) count: Option<usize>,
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

    /// The parser's type tells numbers from paths, and the value's name in `--help` tells what a file holds.
    fn of(arg: &Arg) -> Self {
        let parsed = arg.get_value_parser().type_id();
        let is_any = |types: &[TypeId]| types.iter().any(|id| parsed == *id);
        let integers = [
            TypeId::of::<usize>(),
            TypeId::of::<u64>(),
            TypeId::of::<u32>(),
            TypeId::of::<u16>(),
            TypeId::of::<Grade>(),
        ];
        let is_path = is_any(&[TypeId::of::<PathBuf>(), TypeId::of::<std::ffi::OsString>()]);
        match value_name(arg) {
            _ if !arg.get_action().takes_values() => Self::Flag,
            _ if is_any(&integers) => Self::Integer,
            _ if is_any(&[TypeId::of::<f64>(), TypeId::of::<Duration>()]) => Self::Number,
            _ if WRITTEN.contains(&arg.get_id().as_str()) => Self::Path,
            name if name.contains("LOW") => Self::Range,
            "NAME=FILE" => Self::File,
            "DIR" | "LEDGER" | "[NAME=]LEDGER" => Self::Path,
            _ if !is_path => Self::Text,
            "RUN" => Self::Run,
            "QRELS" | "REFERENCE" | "JUDGE" => Self::Qrels,
            "TABLE" | "CORPUS" => Self::Table,
            _ => Self::File,
        }
    }
}

/// Every command that makes a report, in the order of `--help`.
pub fn catalogue() -> &'static [Command] {
    static CATALOGUE: LazyLock<Vec<Command>> = LazyLock::new(|| {
        let (mut root, mut commands) = (Cli::command(), Vec::new());
        root.build();
        gather(&root, &root, "", &mut commands);
        commands
    });
    &CATALOGUE
}

/// The command of this name.
pub fn describe(name: &str) -> Result<&'static Command> {
    catalogue().iter().find(|command| command.name == name).ok_or_else(|| {
        let remedy = did_you_mean(name, catalogue().iter().map(|command| &command.name));
        Error::usage(format!("there is no command {}", quoted(name)), remedy)
    })
}

fn gather(root: &clap::Command, parent: &clap::Command, prefix: &str, commands: &mut Vec<Command>) {
    for command in parent.get_subcommands().filter(|command| !NOT_CALLED.contains(&command.get_name())) {
        let name = format!("{prefix}{}", command.get_name());
        if !command.is_subcommand_required_set() {
            commands.push(Command::of(name.clone(), command, root));
        }
        gather(root, command, &format!("{name} "), commands);
    }
}

impl Command {
    fn of(name: String, command: &clap::Command, root: &clap::Command) -> Self {
        let is_common = |arg: &Arg| root.get_arguments().any(|common| common.get_id() == arg.get_id());
        let mut arguments: Vec<_> = (command.get_arguments())
            .filter(|arg| !arg.is_hide_set() && !PRINTING.contains(&arg.get_id().as_str()))
            .map(|arg| Argument::of(arg, is_common(arg)))
            .collect();
        arguments.sort_by_key(|argument| (!argument.is_positional, argument.is_common));
        let after = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let notes = after.split("Example").next().unwrap_or_default().trim().to_owned();
        Self {
            name,
            about: command.get_about().map(ToString::to_string).unwrap_or_default(),
            notes,
            arguments,
        }
    }

    /// The argument of this name or alias.
    pub fn argument(&self, name: &str) -> Result<&Argument> {
        let named = self.arguments.iter().find(|argument| argument.name == name);
        named.or_else(|| self.arguments.iter().find(|argument| argument.alias == name)).ok_or_else(|| {
            let remedy = did_you_mean(name, self.arguments.iter().map(|argument| &argument.name));
            Error::usage(format!("{} has no argument {}", self.name, quoted(name)), remedy)
        })
    }
}

impl Argument {
    fn of(arg: &Arg, is_common: bool) -> Self {
        let (id, kind) = (arg.get_id().as_str(), Kind::of(arg));
        let count = arg.get_num_args().unwrap_or_default();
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
            is_required: arg.is_required_set() && id != "output",
            is_positional: arg.is_positional(),
            is_list: matches!(arg.get_action(), ArgAction::Append) || count.max_values() > 1,
            takes_names: kind == Kind::Run || value_name(arg) == "JUDGE" || value_name(arg).contains('='),
            takes_true: kind != Kind::Flag && !arg.is_positional() && count.min_values() == 0,
            is_common,
            splits_at_commas: arg.get_value_delimiter().is_some(),
            count: Some(count.min_values()).filter(|&least| least > 1 && least == count.max_values()),
        }
    }

    /// What to tell a caller who got it wrong.
    pub(super) fn remedy(&self) -> String {
        format!("{}: {}.", quoted(&self.name), self.help)
    }
}

fn value_name(arg: &Arg) -> &str {
    arg.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str())
}
