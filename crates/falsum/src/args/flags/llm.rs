//! Which LLM server to ask.

use crate::args::prelude::*;
use falsum_commands::inputs::llm::{Api, LlmOptions};

#[derive(FromNamed, clap::Args)]
#[command(next_help_heading = "LLM server")]
pub struct LlmServerFlags {
    /// The server's base URL [default: OLLAMA_HOST, OPENAI_BASE_URL or ANTHROPIC_BASE_URL, else the usual one]
    #[arg(long, value_name = "URL")]
    llm_url: Option<String>,
    /// The server's wire format [default: openai if the URL has a path such as /v1, else ollama]
    #[arg(long, value_enum, ignore_case = true, value_name = "API")]
    llm_api: Option<Api>,
    /// The environment variable with the key [default: OLLAMA_API_KEY, OPENAI_API_KEY or ANTHROPIC_API_KEY]
    #[arg(long, value_name = "NAME")]
    llm_key_env: Option<String>,
}

#[derive(FromNamed, clap::Args)]
#[command(next_help_heading = "LLM server")]
pub struct LlmFlags {
    #[command(flatten)]
    server: LlmServerFlags,
    /// The most requests in flight at once
    #[arg(long, value_name = "N", default_value_t = LlmOptions::default().concurrency)]
    concurrency: usize,
    /// How long one request may take
    #[arg(long, value_name = "SECONDS", default_value_t = LlmOptions::default().timeout)]
    timeout: f64,
    /// How many times to send a request again after a time-out, a rate limit or a server's fault
    #[arg(long, value_name = "N", default_value_t = LlmOptions::default().retries)]
    retries: u32,
    /// The most tokens in a reply, hidden reasoning included
    #[arg(long, value_name = "N", default_value_t = LlmOptions::default().max_tokens)]
    max_tokens: u32,
    /// The sampling temperature [default: 0; none is sent to Anthropic]
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// Recorded replies: read first, and extended with new ones; if they answer everything, no server is needed
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
}

impl LlmServerFlags {
    pub fn options(&self) -> LlmOptions {
        let mut options = LlmOptions::default();
        options.api = self.llm_api;
        (options.url, options.key_variable) = (self.llm_url.clone(), self.llm_key_env.clone());
        options
    }
}

impl LlmFlags {
    pub fn options(&self) -> LlmOptions {
        let mut options = self.server.options();
        (options.concurrency, options.timeout, options.retries) =
            (self.concurrency, self.timeout, self.retries);
        (options.max_tokens, options.temperature) = (self.max_tokens, self.temperature);
        options.replies.clone_from(&self.replies);
        options
    }
}
