//! The JSON Schemas of what a tool takes and gives.

use rmcp::model::{JsonObject, object};
use serde_json::{Value, json};

use crate::call::{Argument, Command, Kind};

pub(super) fn of_command(command: &Command, defaults: &JsonObject) -> JsonObject {
    let property = |argument: &Argument| (argument.name.clone(), of_argument(argument, defaults));
    let required = command.arguments.iter().filter(|argument| argument.is_required);
    of_object(
        command.arguments.iter().map(property).collect(),
        required.map(|argument| &*argument.name).collect(),
    )
}

pub(super) fn of_object(properties: JsonObject, required: Vec<&str>) -> JsonObject {
    object(
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
    )
}

/// What every report has. Each command's page in the manual gives the rest.
pub(super) fn of_report() -> JsonObject {
    let text = json!({"type": "string"});
    let finding = json!({
        "type": "object",
        "properties": {"level": text, "code": text, "message": text},
        "required": ["level", "code", "message"],
    });
    let exit_code = "0 done or PASS, 2 INCONCLUSIVE or BLOCKED, 3 drift, 10 FAIL";
    object(json!({
        "type": "object",
        "properties": {
            "format": {"type": "integer"},
            "findings": {"type": "array", "items": finding},
            "exit_code": {"type": "integer", "description": exit_code},
        },
        "required": ["format", "findings"],
    }))
}

fn of_argument(argument: &Argument, defaults: &JsonObject) -> Value {
    let one = of_value(argument);
    let list = json!({"type": "array", "items": one});
    let mut schema = match (argument.is_list, argument.takes_names) {
        (false, _) => one,
        (true, false) => list,
        (true, true) => {
            let named = if argument.kind == Kind::Text { json!({"type": ["string", "number"]}) } else { one };
            json!({"anyOf": [list, {"type": "object", "additionalProperties": named}]})
        }
    };
    let in_memory = if argument.kind.takes_data() { ". A path, or the content as JSON" } else { "" };
    schema["description"] = format!("{}{in_memory}", argument.help).into();
    if let Some(default) = defaults.get(&argument.name).or(argument.default.as_ref()) {
        schema["default"] = default.clone();
    }
    schema
}

fn of_value(argument: &Argument) -> Value {
    let text = json!({"type": "string"});
    match argument.kind {
        _ if !argument.choices.is_empty() => json!({"type": "string", "enum": argument.choices}),
        Kind::Flag => json!({"type": "boolean"}),
        Kind::Integer => json!({"type": "integer"}),
        Kind::Number => json!({"type": "number"}),
        Kind::Text | Kind::Path => text,
        Kind::Range => {
            json!({"anyOf": [text, {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}]})
        }
        Kind::File | Kind::Table | Kind::Run | Kind::Qrels => {
            json!({"anyOf": [text, {"type": "object"}, {"type": "array", "items": {"type": "object"}}]})
        }
    }
}
