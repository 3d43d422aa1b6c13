//! Asking an LLM server many questions, without paying for any of them twice.
//!
//! `server` says where a request goes and `wire` what it looks like. `exchange` sends one until it is
//! settled, and the [`Client`] runs several exchanges at a time behind the cache of replies. An
//! [`EmbeddingClient`] asks for vectors in the same way.

mod client;
mod embeddings;
mod exchange;
mod identity;
mod listing;
mod record;
mod server;
mod wire;

use std::path::PathBuf;

use falsum_evidence::{Error, Result};
use serde::{Deserialize, Serialize};

pub use client::{Client, Spending};
pub use embeddings::{EmbeddingClient, EmbeddingServer, ServedModel};
pub use listing::Listing;
pub use server::{Api, LlmProvenance};

const MOST_REQUESTS_AT_ONCE: usize = 256;
const LONGEST_TIMEOUT: f64 = 86_400.0;
const MOST_RETRIES: u32 = 100;

/// Which LLM server to ask, and how.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LlmOptions {
    /// The server's wire format. Without it: Anthropic's for its own host, OpenAI's for a URL with a path
    /// such as `/v1`, and otherwise Ollama's.
    pub api: Option<Api>,
    /// The server's base URL. Without it: the API's usual environment variable, and then its usual address.
    pub url: Option<String>,
    /// The environment variable that holds the key, in place of the API's usual one.
    pub key_variable: Option<String>,
    /// The most requests in flight at once.
    pub concurrency: usize,
    /// How many seconds one request may take.
    pub timeout: f64,
    /// How many times a request is sent again after a fault that may pass.
    pub retries: u32,
    /// The most tokens in a reply, a model's hidden reasoning included.
    pub max_tokens: u32,
    /// Without it: 0, except that Anthropic's API is sent none.
    pub temperature: Option<f64>,
    /// A file of recorded replies, which is read first and gets every new one. It can be committed, and when
    /// it answers everything, no server is needed.
    pub replies: Option<PathBuf>,
    /// Whether a reply that isn't recorded or cached is BLOCKED, so that no server is ever contacted.
    pub replay_only: bool,
}

impl Default for LlmOptions {
    fn default() -> Self {
        Self {
            api: None,
            url: None,
            key_variable: None,
            concurrency: 4,
            timeout: 120.0,
            retries: 4,
            max_tokens: 1024,
            temperature: None,
            replies: None,
            replay_only: false,
        }
    }
}

impl LlmOptions {
    fn check(&self) -> Result<()> {
        let limits = [
            ("--concurrency", self.concurrency as f64, 1.0, MOST_REQUESTS_AT_ONCE as f64),
            ("--timeout", self.timeout, 0.001, LONGEST_TIMEOUT),
            ("--retries", self.retries.into(), 0.0, MOST_RETRIES.into()),
            ("--max-tokens", self.max_tokens.into(), 1.0, u32::MAX.into()),
            ("--temperature", self.temperature.unwrap_or(0.0), 0.0, 2.0),
        ];
        match limits.into_iter().find(|(_, value, least, most)| !(least..=most).contains(&value)) {
            None => Ok(()),
            Some((flag, value, least, most)) => Err(Error::usage(
                format!("{flag} is {value}"),
                format!("Give it a value from {least} to {most}."),
            )),
        }
    }
}

/// One thing to ask.
#[derive(Debug, Clone)]
pub struct Query {
    /// What the model must know about the prompt's layout.
    pub(crate) system: &'static str,
    pub(crate) prompt: String,
    pub(crate) wants_probabilities: bool,
    /// Queries that differ only in this are each sent, where identical ones would share a reply.
    pub repeat: usize,
}

/// What the model said. The cache stores this, and nothing of the query or the key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub(crate) text: String,
    /// The token that begins the verdict, if one was stated and the server gave token probabilities.
    pub(crate) verdict_token: Option<Token>,
    /// Whether the reply ran into the limit on its length.
    pub(crate) was_cut: bool,
    /// The tokens read and written, where the server counted them.
    usage: Option<[u64; 2]>,
    /// Whether the model refused the temperature, and so answered at its own.
    has_own_temperature: bool,
}

/// A token with its log probability, in the shape that OpenAI and Ollama share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Token {
    pub token: String,
    /// llama.cpp writes null for −∞.
    pub logprob: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub top_logprobs: Option<Vec<Token>>,
}

impl Reply {
    /// Keeps the one token that matters, since each comes with twenty alternatives.
    pub(crate) fn new(text: String, tokens: &[Token], was_cut: bool) -> Self {
        let reply = Self { text, verdict_token: None, was_cut, usage: None, has_own_temperature: false };
        Self { verdict_token: crate::questions::verdict_token(&reply, tokens).cloned(), ..reply }
    }
}
