//! Which texts the built-in critics read, and how the critics are set up.

use std::path::PathBuf;

use falsum::inputs::llm::TextInput;
use falsum::score::CriticOptions;

use super::llm::LlmFlags;
use super::models::ModelFlags;

#[derive(clap::Args)]
#[command(next_help_heading = "Texts and critics")]
pub struct CriticFlags {
    /// The column of what the candidates should be faithful to; a list of passages is joined in order
    #[arg(long, value_name = "COLUMN")]
    source: Option<String>,
    /// The column of texts to judge
    #[arg(long, value_name = "COLUMN")]
    candidate: Option<String>,
    /// The column of the questions that the candidates answer, for `llm`
    #[arg(long, value_name = "COLUMN")]
    question: Option<String>,
    /// Your own patterns for `keywords`: one phrase or /regular expression/ a line
    #[arg(long, value_name = "FILE")]
    patterns: Option<PathBuf>,
    /// Your own task for `llm`, with {source}, {candidate} and perhaps {question} where the texts go
    #[arg(long, value_name = "FILE")]
    prompt: Option<PathBuf>,
    /// The same for `red`
    #[arg(long, value_name = "FILE")]
    red_prompt: Option<PathBuf>,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    llm: LlmFlags,
}

impl CriticFlags {
    /// The candidate is empty without --candidate.
    pub fn options(&self) -> CriticOptions {
        let mut options = CriticOptions::new(self.candidate.clone().unwrap_or_default());
        (options.source, options.question) = (self.source.clone(), self.question.clone());
        (options.models, options.llm) = (self.models.options(), self.llm.options());
        [options.patterns, options.prompt, options.red_prompt] =
            [&self.patterns, &self.prompt, &self.red_prompt].map(|path| path.clone().map(TextInput::File));
        options
    }
}
