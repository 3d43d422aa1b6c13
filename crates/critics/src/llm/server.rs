//! Where requests go, and the key that goes with them.

use std::fmt;
use std::net::IpAddr;

use falsum_data::cache::{Cache, Kind, Shelf};
use falsum_data::hash;
use falsum_data::secrets::{self, STRUCK, Secrets};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde::Serialize;

use super::LlmOptions;

/// Raise it when a [`Reply`](super::Reply) changes, so that those in the cache are left unread.
const REPLIES_VERSION: u32 = 2;

/// The model of the published study of critics, which is small enough for a laptop.
const OLLAMA_MODEL: &str = "qwen2.5:3b";
const OLLAMA_PORT: u16 = 11434;
const ANTHROPIC_HOST: &str = "api.anthropic.com";
const OPENAI_HOST: &str = "api.openai.com";

/// What messages call a kind of server, and the flags that describe it.
pub(super) struct Service {
    pub name: &'static str,
    /// What it sends.
    pub reply: &'static str,
    pub url_flag: &'static str,
    pub key_flag: &'static str,
    /// Those that decide where a request goes.
    pub route_flags: &'static str,
}

const CHAT: Service = Service {
    name: "the LLM server",
    reply: "a chat reply",
    url_flag: "--llm-url",
    key_flag: "--llm-key-env",
    route_flags: "--llm-url and --llm-api",
};
const EMBEDDING: Service = Service {
    name: "the embedding server",
    reply: "a vector for each text",
    url_flag: "`--embed-url`",
    key_flag: "`--embed-key-env`",
    route_flags: "`--embed-url`",
};

/// The wire format of an LLM server.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Api {
    /// Ollama's `/api/chat`.
    Ollama,
    /// `/chat/completions`, as OpenAI, llama.cpp, vLLM and many others serve it.
    #[value(name = "openai")]
    OpenAi,
    /// Anthropic's `/v1/messages`.
    Anthropic,
}

/// What each maker's own client assumes.
struct Conventions {
    url_variable: &'static str,
    key_variable: &'static str,
    url: &'static str,
    route: &'static str,
}

impl Api {
    /// The environment variable that gives its server's address.
    pub fn url_variable(self) -> &'static str {
        self.conventions().url_variable
    }

    /// The model that is asked when none is named.
    pub fn default_model(self) -> Option<&'static str> {
        (self == Self::Ollama).then_some(OLLAMA_MODEL)
    }

    fn conventions(self) -> Conventions {
        let (url_variable, key_variable, url, route) = match self {
            Self::Ollama => ("OLLAMA_HOST", "OLLAMA_API_KEY", "127.0.0.1", "/api/chat"),
            Self::OpenAi => {
                ("OPENAI_BASE_URL", "OPENAI_API_KEY", "https://api.openai.com", "/v1/chat/completions")
            }
            Self::Anthropic => {
                ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "https://api.anthropic.com", "/v1/messages")
            }
        };
        Conventions { url_variable, key_variable, url, route }
    }

    fn usual_for(url: &Url) -> Self {
        match (url.host_str(), url.path().trim_end_matches('/')) {
            (Some(ANTHROPIC_HOST), _) => Self::Anthropic,
            (Some(OPENAI_HOST), _) => Self::OpenAi,
            (_, "" | "/api" | "/api/chat") => Self::Ollama,
            (_, path) if path.ends_with("/v1/messages") => Self::Anthropic,
            _ => Self::OpenAi,
        }
    }

    /// Adds whatever part of the route the base URL lacks.
    fn endpoint(self, mut url: Url) -> Url {
        let route = self.conventions().route;
        let (first, rest) = route.split_at(route[1..].find('/').map_or(0, |slash| slash + 1));
        let base = url.path().trim_end_matches('/');
        let lacking = match base {
            _ if base.ends_with(rest) => "",
            // Compatible servers keep their routes under prefixes of their own, such as `/v1beta/openai`.
            _ if base.ends_with(first) || (self == Self::OpenAi && !base.is_empty()) => rest,
            _ => route,
        };
        let path = format!("{base}{lacking}");
        url.set_path(&path);
        url
    }
}

/// Which LLM gave the replies.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LlmProvenance {
    /// The model, as the server names it.
    pub name: String,
    /// The wire format.
    pub api: Api,
    /// Where requests went, without the URL's query, which may hold a secret.
    pub url: String,
    /// The temperature asked for, if one was.
    pub temperature: Option<f64>,
    /// The most tokens in a reply.
    pub max_tokens: u32,
}

impl fmt::Display for LlmProvenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.name, self.url)
    }
}

/// It has no `Debug`, so that the key can't be printed by accident.
#[derive(Clone)]
pub(super) struct Server {
    pub provenance: LlmProvenance,
    pub endpoint: Url,
    pub key_variable: String,
    pub service: &'static Service,
    key: Option<String>,
    secrets: Secrets,
}

impl Server {
    /// A shelf of the cache for this model. It goes by the whole address, whose query may choose a deployment,
    /// and by the `digest` that tells apart two models behind one name.
    pub fn cache(&self, kind: Kind, digest: &str) -> Cache {
        let model = self.provenance.name.clone();
        let asked = hash::sha256(format!("{} {model} {digest}", self.endpoint).as_bytes());
        Cache::of_user(Shelf {
            name: format!("v{REPLIES_VERSION}-{}-{asked}", <&str>::from(kind)),
            kind,
            model,
        })
    }

    /// The address that the options or the environment give, as opposed to the API's usual one.
    pub fn named_address(options: &LlmOptions, variable: impl Fn(&str) -> Option<String>) -> Option<String> {
        let from_environment = variable(options.api.unwrap_or(Api::Ollama).url_variable());
        options.url.clone().or(from_environment.filter(|address| !address.trim().is_empty()))
    }

    /// `variable` reads the environment.
    pub fn new(
        options: &LlmOptions,
        model: Option<&str>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        Self::serving(&CHAT, options, model, variable)
    }

    /// OpenAI's route for embeddings, which lies beside its route for chat.
    pub fn for_embeddings(
        options: &LlmOptions,
        model: &str,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let options = LlmOptions { api: Some(Api::OpenAi), ..options.clone() };
        let mut server = Self::serving(&EMBEDDING, &options, Some(model), variable)?;
        let base =
            server.endpoint.path().trim_end_matches("/chat/completions").trim_end_matches("/embeddings");
        let path = format!("{base}/embeddings");
        server.endpoint.set_path(&path);
        server.provenance.url = shown(&server.endpoint, &server.secrets);
        Ok(server)
    }

    fn serving(
        service: &'static Service,
        options: &LlmOptions,
        model: Option<&str>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let variable = |name: &str| {
            variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let presumed = options.api.unwrap_or(Api::Ollama);
        let address = Self::named_address(options, variable);
        let base = parse_url(address.as_deref().unwrap_or(presumed.conventions().url), presumed, service)?;
        let api =
            if options.url.is_some() && options.api.is_none() { Api::usual_for(&base) } else { presumed };
        let Some(name) = model.or(api.default_model()) else {
            let remedy =
                "Name one that the server has, with --model NAME, or --model llm=NAME beside other models.";
            return Err(Error::usage("no LLM is named", remedy));
        };
        let endpoint = api.endpoint(base);
        let key_variable =
            options.key_variable.clone().unwrap_or_else(|| api.conventions().key_variable.into());
        let key = variable(&key_variable);
        let secrets = Secrets::new(key.iter().cloned().chain(secrets_in(&endpoint)));
        let provenance = LlmProvenance {
            name: name.to_owned(),
            api,
            url: shown(&endpoint, &secrets),
            temperature: options.temperature.or((api != Api::Anthropic).then_some(0.0)),
            max_tokens: options.max_tokens,
        };
        let mut server = Self { provenance, endpoint, key, key_variable, service, secrets };
        if options.key_variable.is_some() && server.key.is_none() {
            // The name isn't shown: the commonest cause is the key itself given in its place.
            let flag = service.key_flag;
            let remedy = format!("Export the key, and give {flag} the variable's name, not its value.");
            return Err(Error::blocked(format!("the variable that {flag} names isn't set"), remedy));
        }
        // A key that was exported for the maker's own service isn't sent across a network in the clear.
        if options.key_variable.is_none() && server.endpoint.scheme() == "http" && !server.is_local() {
            server.key = None;
        }
        Ok(server)
    }

    pub fn is_local(&self) -> bool {
        let host = self.endpoint.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
    }

    pub fn is_a_makers_own(&self) -> bool {
        matches!(self.endpoint.host_str(), Some(ANTHROPIC_HOST | OPENAI_HOST))
    }

    /// Where Ollama's own route would be, if the address is one that Ollama serves.
    pub fn ollama_endpoint(&self) -> Option<Url> {
        let base = self.endpoint.path().strip_suffix(self.provenance.api.conventions().route)?;
        let mut endpoint = self.endpoint.clone();
        endpoint.set_path(&format!("{base}{}", Api::Ollama.conventions().route));
        Some(endpoint)
    }

    /// The same server, in Ollama's own protocol.
    pub fn as_ollama(&self) -> Self {
        let Some(endpoint) = self.ollama_endpoint() else { return self.clone() };
        let url = shown(&endpoint, &self.secrets);
        Self {
            provenance: LlmProvenance { api: Api::Ollama, url, ..self.provenance.clone() },
            endpoint,
            ..self.clone()
        }
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    /// Whether it is certain to refuse, so that the users' texts needn't be sent to find out.
    pub fn lacks_key(&self) -> bool {
        !self.has_key() && self.is_a_makers_own()
    }

    pub fn headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        let is_anthropic = self.provenance.api == Api::Anthropic;
        if is_anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        let Some(key) = &self.key else { return Ok(headers) };
        let (name, value) = match is_anthropic {
            true => (reqwest::header::HeaderName::from_static("x-api-key"), key.clone()),
            false => (AUTHORIZATION, format!("Bearer {key}")),
        };
        let mut value = HeaderValue::try_from(value).map_err(|_| {
            let cause = format!("the key in {} holds a control character", quoted(&self.key_variable));
            Error::input(cause, "Export the key again, on one line.")
        })?;
        value.set_sensitive(true);
        headers.insert(name, value);
        Ok(headers)
    }

    /// Strikes the keys from what a server said, since some repeat them, or the whole address.
    pub fn redact(&self, text: &str) -> String {
        let parameters = self.endpoint.query().unwrap_or_default().split('&');
        let named = parameters
            .filter(|pair| pair.split_once('=').is_some_and(|(name, _)| secrets::names_a_key(name)));
        named.fold(self.secrets.strike(text), |text, pair| text.replace(pair, STRUCK))
    }
}

/// Services name the parameter for a key as they please, so every value but a version is taken for one.
fn secrets_in(endpoint: &Url) -> Vec<String> {
    let sent = endpoint
        .query()
        .unwrap_or_default()
        .split('&')
        .map(|pair| pair.split_once('=').unwrap_or(("", pair)));
    let sent = sent.map(|(name, value)| (name.into(), value.into()));
    let values = endpoint.query_pairs().chain(sent).filter(|(name, _)| !name.ends_with("version"));
    values.map(|(_, value)| value.into_owned()).collect()
}

fn shown(endpoint: &Url, secrets: &Secrets) -> String {
    format!("{}{}", endpoint.origin().ascii_serialization(), secrets.strike(endpoint.path()))
}

/// A faulty URL isn't shown, as it may hold a password.
fn parse_url(address: &str, api: Api, Service { name, url_flag, key_flag, .. }: &Service) -> Result<Url> {
    let has_scheme = address.contains("://");
    let parsed = Url::parse(&if has_scheme { address.to_owned() } else { format!("http://{address}") });
    let Some(mut url) = parsed.ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
        let remedy = format!("Give {url_flag} an address such as http://localhost:8080/v1.");
        return Err(Error::usage(format!("{name}'s address isn't an HTTP URL"), remedy));
    };
    if !url.username().is_empty() || url.password().is_some() {
        let remedy = format!("Put the key in an environment variable, and name that with {key_flag}.");
        return Err(Error::usage(format!("{name}'s address holds a user name or a password"), remedy));
    }
    let names_port =
        address.split('/').next().is_some_and(|host| host.ends_with(":80")) || url.port().is_some();
    if api == Api::Ollama && !has_scheme && !names_port {
        url.set_port(Some(OLLAMA_PORT)).expect("an HTTP URL can have a port");
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only resolves: nothing here opens a connection.
    fn server(api: Option<Api>, url: Option<&str>, environment: &[(&str, &str)]) -> Result<Server> {
        let options = LlmOptions { api, url: url.map(Into::into), ..LlmOptions::default() };
        let variable =
            |name: &str| environment.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        Server::new(&options, Some("model"), variable)
    }

    #[test]
    fn a_base_url_gets_the_rest_of_its_route() {
        let cases = [
            (None, None, "http://127.0.0.1:11434/api/chat"),
            (None, Some("gpu.test"), "http://gpu.test:11434/api/chat"),
            (None, Some("http://gpu.test:8080/v1/"), "http://gpu.test:8080/v1/chat/completions"),
            (
                None,
                Some("https://a.test/v1beta/openai?key=secret"),
                "https://a.test/v1beta/openai/chat/completions",
            ),
            (None, Some("https://a.test/v1/chat/completions"), "https://a.test/v1/chat/completions"),
            (None, Some("https://a.test/v1/messages"), "https://a.test/v1/messages"),
            (Some(Api::OpenAi), None, "https://api.openai.com/v1/chat/completions"),
            (Some(Api::Anthropic), None, "https://api.anthropic.com/v1/messages"),
            (Some(Api::Anthropic), Some("https://a.test/proxy"), "https://a.test/proxy/v1/messages"),
            (Some(Api::Anthropic), Some("https://a.test/v1"), "https://a.test/v1/messages"),
        ];
        for (api, url, expected) in cases {
            assert_eq!(server(api, url, &[]).unwrap().provenance.url, expected);
        }
        let from_environment = server(None, None, &[("OLLAMA_HOST", "gpu.test:80")]).unwrap();
        assert_eq!(from_environment.provenance.url, "http://gpu.test/api/chat");
    }

    #[test]
    fn the_usual_key_never_crosses_a_network_in_the_clear() {
        let has_key = |url| server(None, Some(url), &[("OPENAI_API_KEY", "secret")]).unwrap().has_key();
        assert_eq!(
            ["https://a.test/v1", "http://[::1]:1/v1", "http://a.test/v1"].map(has_key),
            [true, true, false]
        );
        assert!(server(Some(Api::OpenAi), None, &[("OPENAI_API_KEY", " ")]).unwrap().lacks_key());
    }

    #[test]
    fn a_password_in_the_url_is_refused_and_not_shown() {
        for url in ["https://me:hunter2@a.test/v1", "ftp://hunter2"] {
            assert!(!server(None, Some(url), &[]).err().unwrap().to_string().contains("hunter2"));
        }
    }
}
