//! Which texts the built-in critics read, and how the critics are set up.

use falsum_commands::inputs::llm::TextInput;
use falsum_commands::score::CriticOptions;

use super::llm::LlmFlags;
use super::models::ModelFlags;
use crate::args::prelude::*;

#[derive(FromNamed, clap::Args)]
#[command(next_help_heading = "Texts and critics")]
pub struct CriticFlags {
    /// The column of what the candidates should be faithful to; a list of passages is joined in order
    #[arg(long, value_name = "COLUMN")]
    source: Option<String>,
    /// The column of texts to judge
    #[arg(long, value_name = "COLUMN")]
    candidate: Option<String>,
    /// The column of the questions that the candidates answer, for `llm` and for a model that marks spans
    #[arg(long, value_name = "COLUMN")]
    question: Option<String>,
    /// Your own patterns for `keywords`: one phrase or /regular expression/ a line
    #[arg(long, value_name = "FILE")]
    patterns: Option<FileInput>,
    /// Your own task for `llm`, with {source}, {candidate} and perhaps {question} where the texts go
    #[arg(long, value_name = "FILE")]
    prompt: Option<FileInput>,
    /// The same for `red`
    #[arg(long, value_name = "FILE")]
    red_prompt: Option<FileInput>,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    llm: LlmFlags,
}

impl CriticFlags {
    /// The candidate is empty without --candidate.
    pub fn options(&self) -> Result<CriticOptions> {
        let mut options = CriticOptions::new(self.candidate.clone().unwrap_or_default());
        (options.source, options.question) = (self.source.clone(), self.question.clone());
        (options.models, options.llm) = (self.models.options(), self.llm.options());
        options.patterns = text(self.patterns.as_ref())?;
        (options.prompt, options.red_prompt) = (text(self.prompt.as_ref())?, text(self.red_prompt.as_ref())?);
        Ok(options)
    }
}

/// A prompt or patterns, as the library takes them.
pub fn text(file: Option<&FileInput>) -> Result<Option<TextInput>> {
    let Some(file) = file else { return Ok(None) };
    Ok(Some(match file.path() {
        Some(path) => TextInput::File(path.into()),
        None => TextInput::Memory(file.read_text()?.replace("\r\n", "\n")),
    }))
}
