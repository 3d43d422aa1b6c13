//! What is behind an address and a model's name, by the server's own list of its models.

use falsum_data::cache::{self, Kind};
use falsum_evidence::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Api;
use super::exchange::Exchange;
use super::listing::{is_named, list_address};
use super::server::Server;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// Ollama also answers in the other formats, but there it cuts a long prompt in silence.
    pub is_ollama: bool,
    /// What changes when another model is given the name. It is empty if the server tells nothing.
    pub digest: String,
}

impl Identity {
    /// `None` if the server doesn't answer now. No text of the user's is sent.
    pub fn ask(exchange: &Exchange) -> Option<Self> {
        let server = exchange.given_server();
        let (api, model) = (server.provenance.api, &server.provenance.name);
        if server.is_a_makers_own() {
            return Some(Self::default());
        }
        let list = |api, chat| exchange.look_up(list_address(api, chat));
        let ask = || -> Result<Self> {
            if let Some(chat) = server.ollama_endpoint()
                && let Some(identity) = Self::of_ollama(&list(Api::Ollama, chat)?, model)
            {
                return Ok(identity);
            }
            Ok(match api {
                Api::OpenAi => Self::of_compatible(&list(api, server.endpoint.clone())?, model),
                _ => Self::default(),
            })
        };
        ask().ok()
    }

    /// Keeps what a server has said of its model, or where it said nothing, recalls what it last did.
    pub fn remember(server: &Server, said: Option<Self>) -> Self {
        let (cache, key) = (server.cache(Kind::Identity, ""), cache::Key::default());
        let last: Option<Self> =
            cache.get(&[key]).remove(0).and_then(|bytes| serde_json::from_slice(&bytes).ok());
        match (said, last.unwrap_or_default()) {
            (Some(said), last) if said != last => {
                cache.put(&[(key, json!(said).to_string().into_bytes())]);
                said
            }
            (_, last) => last,
        }
    }

    /// llama.cpp gives a list of this shape too, but without digests.
    fn of_ollama(list: &Value, model: &str) -> Option<Self> {
        let models = list["models"].as_array()?;
        let digest =
            |entry: &Value| entry["digest"].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        models.iter().find_map(digest)?;
        let own =
            models.iter().find(|entry| entry["name"].as_str().is_some_and(|name| is_named(name, model)));
        Some(Self { is_ollama: true, digest: own.and_then(digest).unwrap_or_default() })
    }

    /// vLLM gives the weights' path as `root`. llama.cpp describes them in `meta`, and answers to any name.
    fn of_compatible(list: &Value, model: &str) -> Self {
        let models = list["data"].as_array().map_or(&[][..], Vec::as_slice);
        let own =
            models.iter().find(|entry| entry["id"] == model).or(models.first().filter(|_| models.len() == 1));
        let digest = own.map(|own| json!([own["id"], own["digest"], own["root"], own["meta"]]).to_string());
        Self { is_ollama: false, digest: digest.unwrap_or_default() }
    }
}
