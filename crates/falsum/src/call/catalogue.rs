//! Each command and its arguments, read off their one definition.

use std::sync::LazyLock;

use clap::{Arg, Args};
use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Result};
use serde::Serialize;

use crate::args::Invocation;
use crate::args::named::Argument;

/// The verbs that make no report.
const NOT_CALLED: [&str; 2] = ["help", "serve"];
/// The flags that only choose what is printed, which a reply leaves to its reader.
const PRINTING: [&str; 4] = ["help", "json", "format", "badge"];

/// Every command, as a tree.
pub(super) static TREE: LazyLock<clap::Command> = LazyLock::new(|| {
    let mut root = Invocation::augment_args(clap::Command::new("falsum"));
    root.build();
    root
});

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

/// Every command that makes a report, in the order of `--help`.
pub fn catalogue() -> &'static [Command] {
    static CATALOGUE: LazyLock<Vec<Command>> = LazyLock::new(|| {
        let mut commands = Vec::new();
        gather(&TREE, "", &mut commands);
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

fn gather(parent: &clap::Command, prefix: &str, commands: &mut Vec<Command>) {
    for command in parent.get_subcommands().filter(|command| !NOT_CALLED.contains(&command.get_name())) {
        let name = format!("{prefix}{}", command.get_name());
        if !command.is_subcommand_required_set() {
            commands.push(Command::of(name.clone(), command));
        }
        gather(command, &format!("{name} "), commands);
    }
}

impl Command {
    pub(super) fn of(name: String, command: &clap::Command) -> Self {
        let is_common = |arg: &Arg| TREE.get_arguments().any(|common| common.get_id() == arg.get_id());
        let mut arguments: Vec<_> = (command.get_arguments())
            .filter(|arg| !arg.is_hide_set() && !PRINTING.contains(&arg.get_id().as_str()))
            .map(|arg| Argument { is_common: is_common(arg), ..Argument::of(arg) })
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

    /// The error, with each flag that it names spelt as this command's argument.
    pub fn in_own_names(&self, error: Error) -> Error {
        error.reworded(|text| super::respell(text, |name| Some(self.argument(name).ok()?.name.clone())))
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
