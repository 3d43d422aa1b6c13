//! Reading a call's words with the command line's own parser.

use std::error::Error as _;
use std::ffi::OsString;

use clap::builder::Resettable;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches};
use falsum_evidence::wording::{did_you_mean, quoted};

use super::{Argument, Command};
use crate::cli::Cli;
use crate::{Error, Result};

pub(super) fn parse(command: &Command, words: &[OsString]) -> Result<Cli> {
    let path = ["falsum"].into_iter().chain(command.name.split(' ')).map(OsString::from);
    (by_name(Cli::command()).try_get_matches_from(path.chain(words.iter().cloned())))
        .and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches))
        .map_err(|error| explain(command, &error))
}

/// The same rules, but every argument is a flag named by its id, and takes one whole value at a time.
fn by_name(command: clap::Command) -> clap::Command {
    let flag = |arg: Arg| {
        let id = arg.get_id().clone();
        let mut arg = arg.long(id.clone()).short(None).alias(None).last(false).value_delimiter(None);
        if arg.get_num_args().is_some_and(|count| count.max_values() > 1) {
            arg = arg.num_args(1).value_name("VALUE").action(ArgAction::Append);
        }
        // The reply holds what would be written.
        if id == "output" { arg.required(false).required_unless_present(Resettable::Reset) } else { arg }
    };
    command.mut_args(flag).mut_subcommands(by_name)
}

/// Says what clap found in the call's own terms, without flags.
fn explain(command: &Command, error: &clap::Error) -> Error {
    let texts = |kind| match error.get(kind) {
        Some(ContextValue::String(text)) => std::slice::from_ref(text),
        Some(ContextValue::Strings(texts)) => texts.as_slice(),
        _ => &[],
    };
    let arguments = |kind| -> Vec<&Argument> {
        let ids =
            texts(kind).iter().filter_map(|usage| usage.trim_start_matches('-').split([' ', '[']).next());
        ids.filter_map(|id| command.arguments.iter().find(|argument| argument.alias == id)).collect()
    };
    let names = |arguments: &[&Argument]| {
        arguments.iter().map(|argument| quoted(&argument.name)).collect::<Vec<_>>().join(" and ")
    };
    let faulty = arguments(ContextKind::InvalidArg);
    let value = texts(ContextKind::InvalidValue).first();
    match (error.kind(), faulty.first(), value) {
        (ErrorKind::MissingRequiredArgument, Some(_), _) => {
            let meanings: Vec<_> = faulty.iter().map(|argument| argument.remedy()).collect();
            Error::usage(format!("{} needs {}", command.name, names(&faulty)), meanings.join(" "))
        }
        (ErrorKind::ArgumentConflict, Some(_), _) => {
            let others = names(&arguments(ContextKind::PriorArg));
            Error::usage(format!("{} can't be given with {others}", names(&faulty)), "Leave one out.")
        }
        (_, Some(argument), Some(value)) => {
            let reason = error.source().map(|reason| format!(": {reason}")).unwrap_or_default();
            let remedy = match argument.choices.is_empty() {
                true => argument.remedy(),
                false => did_you_mean(value, &argument.choices),
            };
            Error::usage(format!("{} can't be {}{reason}", names(&faulty), quoted(value)), remedy)
        }
        _ => Error::usage(error.kind().to_string(), format!("See `falsum {} --help`.", command.name)),
    }
}
