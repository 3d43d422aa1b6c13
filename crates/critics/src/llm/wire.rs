//! The three wire formats, as each maker's own client library defines them.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Api, LlmProvenance, Query, Reply, Token};

/// How many alternatives to a token are asked for, in turn: the most that OpenAI and Ollama allow, the most
/// that Azure does, and then no probabilities at all.
const ALTERNATIVES: [u32; 2] = [20, 5];

/// The parameters that a model has refused. Reasoning models take no temperature and give no token
/// probabilities, and older servers know the limit on a reply's length only as `max_tokens`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Refused {
    /// How many of [`ALTERNATIVES`].
    alternatives: usize,
    pub temperature: bool,
    max_completion_tokens: bool,
}

impl Refused {
    /// What to leave out next, if an error names a parameter of the request. Servers word this as they
    /// please, so only the name counts. Each step asks for less, so the steps come to an end.
    pub fn after(self, request: &Value, error: &str) -> Option<Self> {
        let json: Value = serde_json::from_str(error).unwrap_or_default();
        let complaint = format!("{} {}", json["error"]["param"], error_message(error)).to_lowercase();
        let steps = [
            ("top_logprobs", "top_logprobs", Self { alternatives: self.alternatives + 1, ..self }),
            // vLLM: "Requested sample logprobs of 20, which is greater than max allowed: 5".
            ("logprobs of", "top_logprobs", Self { alternatives: self.alternatives + 1, ..self }),
            ("logprobs", "logprobs", Self { alternatives: ALTERNATIVES.len(), ..self }),
            ("temperature", "temperature", Self { temperature: true, ..self }),
            ("max_completion_tokens", "max_completion_tokens", Self { max_completion_tokens: true, ..self }),
        ];
        let was_sent = |name: &str| request.get(name).or(request["options"].get(name)).is_some();
        let named = steps.into_iter().filter(|(_, parameter, _)| was_sent(parameter));
        let placed = named.filter_map(|(words, _, less)| Some((complaint.find(words)?, less)));
        placed.min_by_key(|(at, _)| *at).map(|(_, less)| less)
    }
}

pub(super) fn request(llm: &LlmProvenance, query: &Query, refused: Refused) -> Value {
    let user = json!({ "role": "user", "content": query.prompt });
    let messages = json!([{ "role": "system", "content": query.system }, user]);
    let mut body = match llm.api {
        // Left to itself, Ollama cuts a prompt that is too long, and the model judges what remains.
        Api::Ollama => json!({
            "model": llm.name, "messages": messages, "stream": false, "truncate": false, "shift": false,
            "options": { "num_predict": llm.max_tokens },
        }),
        Api::OpenAi => {
            let limit = if refused.max_completion_tokens { "max_tokens" } else { "max_completion_tokens" };
            json!({ "model": llm.name, "messages": messages, limit: llm.max_tokens })
        }
        Api::Anthropic => {
            json!({ "model": llm.name, "system": query.system, "messages": [user], "max_tokens": llm.max_tokens })
        }
    };
    if let Some(temperature) = llm.temperature.filter(|_| !refused.temperature) {
        let sampling = if llm.api == Api::Ollama { &mut body["options"] } else { &mut body };
        sampling["temperature"] = temperature.into();
    }
    if let Some(&alternatives) = ALTERNATIVES.get(refused.alternatives)
        && query.wants_probabilities
        && llm.api != Api::Anthropic
    {
        body["logprobs"] = true.into();
        body["top_logprobs"] = alternatives.into();
    }
    body
}

/// Whether a body under a 200 is a fault, perhaps with the start of a reply. Gateways give an `error`,
/// OpenRouter finishes with `error`, vLLM with `abort`, and Ollama isn't `done`.
pub(super) fn reports_a_fault(body: &Value) -> bool {
    let choice = &body["choices"][0];
    [&body["error"], &choice["error"]].iter().any(|error| error.is_object() || error.as_str() > Some(""))
        || matches!(
            choice["finish_reason"].as_str(),
            Some("error" | "abort" | "insufficient_system_resource")
        )
        || body["done"] == false
}

/// `None` if the body isn't a reply in this API's format.
pub(super) fn reply(api: Api, body: &Value) -> Option<Reply> {
    let (text, tokens, stop, usage) = match api {
        Api::Ollama => {
            let usage = [&body["prompt_eval_count"], &body["eval_count"]];
            (message_text(&body["message"])?, &body["logprobs"], &body["done_reason"], usage)
        }
        Api::OpenAi => {
            let choice = &body["choices"][0];
            let usage = [&body["usage"]["prompt_tokens"], &body["usage"]["completion_tokens"]];
            (
                message_text(&choice["message"])?,
                &choice["logprobs"]["content"],
                &choice["finish_reason"],
                usage,
            )
        }
        Api::Anthropic => {
            let usage = [&body["usage"]["input_tokens"], &body["usage"]["output_tokens"]];
            (text_blocks(body["content"].as_array()?), &Value::Null, &body["stop_reason"], usage)
        }
    };
    let is_filtered = matches!(stop.as_str(), Some("refusal" | "content_filter"));
    let was_cut = matches!(stop.as_str(), Some("length" | "max_tokens" | "model_context_window_exceeded"));
    let tokens: Vec<Token> = Deserialize::deserialize(tokens).unwrap_or_default();
    let reply = Reply::new(if is_filtered { String::new() } else { text }, &tokens, was_cut);
    Some(Reply { usage: usage[0].as_u64().zip(usage[1].as_u64()).map(Into::into), ..reply })
}

/// A refusal has null for its content, and some compatible servers send a list of blocks.
fn message_text(message: &Value) -> Option<String> {
    Some(match message.as_object()?.get("content") {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(blocks)) => text_blocks(blocks),
        _ => String::new(),
    })
}

fn text_blocks(blocks: &[Value]) -> String {
    blocks.iter().filter(|block| block["type"] == "text").filter_map(|block| block["text"].as_str()).collect()
}

/// What an error's body says. Ollama's `error` is a string, and the others' is an object.
pub(super) fn error_message(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    // Gemini's compatible route puts the error in a list.
    let json = json.get(0).unwrap_or(&json);
    let (error, choice) = (&json["error"], &json["choices"][0]);
    // OpenRouter says only "Provider returned error", and passes the provider's own words on.
    let places =
        [&error["metadata"]["raw"], &error["message"], error, &json["message"], &choice["error"]["message"]];
    places.into_iter().find_map(Value::as_str).unwrap_or(body).to_owned()
}

/// Whether the money has run out, which waiting won't mend. OpenAI says so with a code under a 429, and
/// Anthropic in words under a 400.
pub(super) fn is_out_of_credit(body: &str) -> bool {
    let signs = ["insufficient_quota", "credit_balance", "spend_limit", "credit balance", "API usage limit"];
    signs.iter().any(|sign| body.contains(sign))
}

/// Whether a 403 is a moderator's refusal of one text, as on OpenRouter, and not of the account.
pub(super) fn is_about_the_text(body: &str) -> bool {
    let signs =
        ["flagged", "moderation", "content_policy", "content_filter", "guardrail", "prompt injection"];
    signs.iter().any(|sign| body.to_lowercase().contains(sign))
}
