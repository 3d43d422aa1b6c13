//! Which LLM to ask, and with what words.

use std::path::PathBuf;

pub use falsum_critics::Cost;
pub use falsum_critics::llm::{Api, LlmOptions, LlmProvenance};
use falsum_data::{hash, input};
use falsum_evidence::Result;

/// A prompt or a list of patterns, from a file or from memory.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextInput {
    /// The path of a text file.
    File(PathBuf),
    /// The text itself.
    Memory(String),
}

impl TextInput {
    /// What `parse` makes of the user's text or of the lack of one, and the text's SHA-256.
    pub(crate) fn parse<T>(
        input: Option<&Self>,
        parse: impl FnOnce(Option<&str>) -> Result<T>,
    ) -> Result<(T, Option<String>)> {
        let hashed = |text: &str| Some(hash::sha256(text.as_bytes()));
        match input {
            None => Ok((parse(None)?, None)),
            Some(Self::Memory(text)) => Ok((parse(Some(text))?, hashed(text))),
            Some(Self::File(path)) => {
                let text = input::read_text(path)?.replace("\r\n", "\n");
                Ok((parse(Some(&text)).map_err(|error| error.in_file(path))?, hashed(&text)))
            }
        }
    }
}
