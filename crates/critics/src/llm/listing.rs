//! Asking a server which models it has. It costs nothing, and sends no text of the user's.

use falsum_evidence::Result;
use reqwest::Url;
use serde_json::Value;

use super::exchange::Exchange;
use super::server::Server;
use super::{Api, LlmOptions};

/// What a server said of its models.
#[derive(Debug)]
pub struct Listing {
    /// Its wire format.
    pub api: Api,
    /// Where questions would go.
    pub url: String,
    /// The models' names, or `None` if something answers there that gives no list.
    pub models: Option<Vec<String>>,
}

impl Listing {
    /// Asks the server that the options or the API's variable name. If neither names one, the result is
    /// `None`: a usual address may belong to anything, so it isn't tried.
    pub fn fetch(options: &LlmOptions) -> Result<Option<Self>> {
        options.check()?;
        let variable = |name: &str| std::env::var(name).ok();
        if Server::named_address(options, variable).is_none() {
            return Ok(None);
        }
        // No model is asked anything, so any name will do.
        let server = Server::new(options, Some(""), variable)?;
        let (api, url) = (server.provenance.api, server.provenance.url.clone());
        let address = list_address(api, server.endpoint.clone());
        let body = Exchange::new(server, options)?.get(address)?;
        Ok(Some(Self { api, url, models: body.and_then(|body| names(api, &body)) }))
    }

    /// Whether the list has this model.
    pub fn has(&self, model: &str) -> bool {
        self.models.iter().flatten().any(|name| is_named(name, model))
    }
}

/// To Ollama, under any API, a name without a tag means `latest`, and letter case makes no difference.
pub(super) fn is_named(listed: &str, model: &str) -> bool {
    [listed, listed.trim_end_matches(":latest")].iter().any(|name| name.eq_ignore_ascii_case(model))
}

pub(super) fn list_address(api: Api, mut chat: Url) -> Url {
    let (chat_route, list_route) = match api {
        Api::Ollama => ("/chat", "/tags"),
        Api::OpenAi => ("/chat/completions", "/models"),
        Api::Anthropic => ("/messages", "/models"),
    };
    let path = format!("{}{list_route}", chat.path().trim_end_matches(chat_route));
    chat.set_path(&path);
    if api == Api::Anthropic {
        // Its list comes in pages, of 20 unless it is told.
        chat.query_pairs_mut().append_pair("limit", "1000");
    }
    chat
}

fn names(api: Api, body: &str) -> Option<Vec<String>> {
    let (list, name) = if api == Api::Ollama { ("models", "name") } else { ("data", "id") };
    let body: Value = serde_json::from_str(body).ok()?;
    Some(body[list].as_array()?.iter().filter_map(|model| model[name].as_str().map(Into::into)).collect())
}
