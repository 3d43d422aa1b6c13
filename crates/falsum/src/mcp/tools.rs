//! Which tools there are, what each may change, and how one is run.

use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::Value;

use super::schema;
use super::verdicts::Query;
use crate::Result;
use crate::call::{self, Argument, Call, Command, Interrupt};

/// No command here starts a program or uses the network. That is why `ledger witness` is absent.
const COMMANDS: [(&str, Effect); 18] = [
    ("gate", Effect::Reads),
    ("eval", Effect::Reads),
    ("compare", Effect::Reads),
    ("calibrate", Effect::Adds),
    ("sample", Effect::Adds),
    ("estimate", Effect::Reads),
    ("audit", Effect::Reads),
    ("evidence", Effect::Reads),
    ("ledger register", Effect::Adds),
    ("ledger lint", Effect::Reads),
    ("ledger certify", Effect::Adds),
    ("ledger retract", Effect::Withdraws),
    ("ledger negative", Effect::Reads),
    ("ledger list", Effect::Reads),
    ("ledger verify", Effect::Reads),
    ("ledger anchor", Effect::Adds),
    ("ledger peer", Effect::Adds),
    ("ledger repair", Effect::Withdraws),
];
/// Of the flags that every command has, the rest are the server's own or would write a page.
const SETTINGS: [&str; 3] = ["seed", "alpha", "encoding"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    Reads,
    /// A ledger's entry, or a new file.
    Adds,
    /// Takes a claim or a line out of the ledger's reckoning.
    Withdraws,
}

#[derive(Clone)]
pub(super) enum Tool {
    /// A command, with only the arguments that are offered.
    Command(Command, Effect),
    Claims(Query),
}

impl Tool {
    pub fn all() -> Result<Vec<Self>> {
        let offer = |(name, effect)| {
            let mut command = call::describe(name)?.clone();
            let is_offered = |argument: &Argument| !argument.is_common || SETTINGS.contains(&&*argument.name);
            command.arguments.retain(is_offered);
            Ok(Self::Command(command, effect))
        };
        COMMANDS.into_iter().map(offer).chain(Query::ALL.map(Self::Claims).map(Ok)).collect()
    }

    pub fn name(&self) -> String {
        match self {
            Self::Command(command, _) => command.name.replace(' ', "_"),
            Self::Claims(query) => query.name().into(),
        }
    }

    pub fn listed(&self, defaults: &JsonObject) -> rmcp::model::Tool {
        let (description, arguments, effect) = match self {
            Self::Command(command, effect) => {
                let description = format!("{}. {}", command.about, command.notes);
                (description.trim_end().into(), schema::of_command(command, defaults), *effect)
            }
            Self::Claims(query) => (query.description().to_owned(), query.schema(), Effect::Reads),
        };
        let hints = (ToolAnnotations::new().open_world(false))
            .read_only(effect == Effect::Reads)
            .idempotent(effect == Effect::Reads)
            .destructive(effect == Effect::Withdraws);
        rmcp::model::Tool::new(self.name(), description, arguments)
            .with_raw_output_schema(schema::of_report().into())
            .with_annotations(hints)
    }

    /// The report, with the code that the command line would exit with.
    pub fn run(
        &self,
        arguments: JsonObject,
        mut defaults: JsonObject,
        interrupt: Interrupt,
    ) -> Result<Value> {
        let command = match self {
            Self::Command(command, _) => command,
            Self::Claims(query) => return query.answer(&arguments),
        };
        arguments.keys().try_for_each(|name| command.argument(name).map(drop))?;
        defaults.retain(|name, _| arguments.get(name).is_none_or(Value::is_null));
        let call = Call::new(&command.name).with_all(arguments).with_all(defaults).obeying(interrupt);
        let reply = call.run().map_err(|error| command.in_own_names(error))?;
        let mut report = reply.json()?;
        report["exit_code"] = reply.outcome.exit_code().into();
        Ok(report)
    }
}
