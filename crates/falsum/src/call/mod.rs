//! Any command by name, with named arguments. Python, the MCP server and a claim's replay stand on this.
//!
//! A call fills the same `Args` as the command line does, and the [`catalogue`] is read off those types.
//!
//! ```
//! use falsum::call::Call;
//! use serde_json::json;
//!
//! let qrels = json!({"q1": {"a": 1}, "q2": {"b": 1}});
//! let runs = json!({"mine": {"q1": {"a": 2.0, "b": 1.0}, "q2": {"a": 2.0, "b": 1.0}}});
//! let reply = Call::new("eval").with("qrels", qrels).with("runs", runs).with("measure", json!(["RR"])).run()?;
//! assert_eq!(reply.json()?["runs"][0]["means"]["RR"], 0.75);
//! # Ok::<(), falsum::Error>(())
//! ```

mod catalogue;
mod recompute;
mod router;
mod spelling;
#[cfg(test)]
mod tests;
mod workers;

use std::collections::HashMap;

pub use catalogue::{Command, catalogue, describe};
use falsum_commands::gate::OwnMeasure;
pub use falsum_evidence::interrupt::Interrupt;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
pub use falsum_render::{Format, PlainTable};
pub(crate) use recompute::Commands;
pub use router::describe_router;
pub use spelling::respell;
pub use workers::on_workers;

pub use crate::args::named::{Argument, Data, Given, Kind};
use crate::args::named::{FromNamed, Item, Named};
use crate::args::{Context, Invocation};
pub use crate::args::{Product, Reply};

/// One command and its arguments.
#[derive(Debug, Clone)]
pub struct Call {
    command: String,
    arguments: Vec<(String, Given)>,
    interrupt: Interrupt,
    measure: Option<OwnMeasure>,
}

impl Call {
    /// A command as it is typed, such as `gate` or `ledger register`.
    pub fn new(command: impl Into<String>) -> Self {
        Self {
            command: command.into(),
            arguments: Vec::new(),
            interrupt: Interrupt::default(),
            measure: None,
        }
    }

    /// Gives the argument of this [`Argument::name`] or [`Argument::alias`]. A null leaves it out.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<Given>) -> Self {
        self.arguments.push((name.into(), value.into()));
        self
    }

    /// Gives each member of a JSON object as an argument.
    #[must_use]
    pub fn with_all(self, arguments: serde_json::Map<String, serde_json::Value>) -> Self {
        arguments.into_iter().fold(self, |call, (name, value)| call.with(name, value))
    }

    /// Stops the work, with an error, soon after `interrupt` is raised.
    #[must_use]
    pub fn obeying(self, interrupt: Interrupt) -> Self {
        Self { interrupt, ..self }
    }

    /// Gives `gate` a measure of the caller's own.
    #[must_use]
    pub fn measuring(self, measure: OwnMeasure) -> Self {
        Self { measure: Some(measure), ..self }
    }

    /// Runs the command on threads of its own, and prints nothing on standard output. A FAIL is a
    /// reply. Several calls may run at once.
    pub fn run(self) -> Result<Reply> {
        let interrupt = self.interrupt.clone();
        let (command, context) = self.read()?;
        on_workers(context.common.threads(), &interrupt, || command.run(&context))
    }

    /// The same on the threads of the command that asks, and with its encodings.
    fn run_here(self) -> Result<Reply> {
        let (command, context) = self.read()?;
        command.run(&context)
    }

    /// Refuses arguments that couldn't run, and reads no file.
    fn check(self) -> Result<()> {
        let (command, context) = self.read()?;
        command.prepare(&context).map(drop)
    }

    fn read(self) -> Result<(crate::args::Command, Context)> {
        let (described, measure) = (describe(&self.command)?, self.measure.clone());
        let verbs: Vec<_> = described.name.split(' ').collect();
        let Invocation { command, common } = self.fill(described, &catalogue::TREE, &verbs)?;
        Ok((command, Context { measure, ..Context::new(common, &Commands) }))
    }

    /// `verbs` lead from `level` to the command.
    fn fill<T: FromNamed>(self, command: &Command, level: &clap::Command, verbs: &[&str]) -> Result<T> {
        let mut items = HashMap::new();
        for (name, given) in self.arguments {
            let argument = command.argument(&name)?;
            let values = Item::all(argument, given)?;
            if !values.is_empty() && items.insert(argument.alias.as_str(), values).is_some() {
                return Err(Error::usage(
                    format!("{} is given twice", quoted(&argument.name)),
                    "Give it once.",
                ));
            }
        }
        let named = Named { name: &command.name, level, verbs, items: &items };
        named.check()?;
        T::from_named(&named)
    }
}
