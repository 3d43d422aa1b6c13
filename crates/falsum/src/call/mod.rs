//! Any command by name, with named arguments. The MCP server and the Python package stand on this.
//!
//! The command line's own types turn the arguments into a request, so a call means what its flags mean,
//! and the [`catalogue`] is read off those types.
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
mod given;
mod parse;
mod reply;
#[cfg(test)]
mod tests;
mod words;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use catalogue::{Argument, Command, Kind, catalogue, describe};
pub use falsum_evidence::interrupt::Interrupt;
use falsum_evidence::interrupt::Interrupted;
pub use falsum_render::{Format, PlainTable};
pub(crate) use given::Held;
pub use given::{Data, Given};
pub use reply::{Product, Reply};

use crate::gate::OwnMeasure;
use crate::{Error, Result};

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
        let command = describe(&self.command)?;
        let (words, held) = words::spell(command, self.arguments)?;
        let held = Held { measure: self.measure, ..held };
        let cli = parse::parse(command, &words)?;
        // The caller is a server or a notebook, which must outlive a fault in one call.
        catch_unwind(AssertUnwindSafe(|| cli.call(held, self.interrupt))).unwrap_or_else(|panic| {
            if panic.is::<Interrupted>() {
                return Err(Error::usage("the call was stopped", "Call again for a result."));
            }
            let message = panic.downcast_ref::<String>().map(String::as_str);
            Err(Error::unexpected(message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")))
        })
    }
}
