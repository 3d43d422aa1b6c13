//! The LLM server, if the user names one.

use falsum_critics::llm::{Api, Listing, LlmOptions};
use falsum_evidence::wording::{counted, did_you_mean, quoted, shell_word};
use falsum_evidence::{Code, ErrorKind, Finding, Result};

use super::blocked;

const CODE: Code = Code::Llm;

pub(super) fn server(options: &LlmOptions, model: Option<&str>) -> Result<Finding> {
    match Listing::fetch(options) {
        Ok(Some(listing)) => Ok(judge(&listing, model.or(listing.api.default_model()))),
        Ok(None) => {
            let variable = options.api.unwrap_or(Api::Ollama).url_variable();
            let message = format!(
                "No LLM server is named, so none was tried. To check one, give --llm-url or set {variable}."
            );
            Ok(Finding::info(CODE, message))
        }
        Err(error) if error.kind() == ErrorKind::Usage && options.url.is_some() => Err(error),
        Err(error) => Ok(blocked(CODE, "The LLM", &error)),
    }
}

fn judge(listing: &Listing, model: Option<&str>) -> Finding {
    let server = format!("The LLM server at {}", listing.url);
    let Some(models) = &listing.models else {
        let message = format!(
            "{server} gives no list of models. Check --llm-url and --llm-api; if they are right, try `falsum score` on one row."
        );
        return Finding::warn(CODE, message);
    };
    match model {
        None => Finding::ok(
            CODE,
            format!("{server} answers, and has {}.", counted(models.len(), "model", "models")),
        ),
        Some(model) if listing.has(model) => {
            Finding::ok(CODE, format!("{server} answers, and has {}.", quoted(model)))
        }
        // Only a warning: llama.cpp answers to any name, and hosted services to aliases that they don't list.
        Some(model) => {
            let pull = format!("Run `ollama pull {}`, or give --model another. ", shell_word(model));
            let pull = if listing.api == Api::Ollama { &pull } else { "" };
            Finding::warn(
                CODE,
                format!("{server} doesn't list {}. {pull}{}", quoted(model), did_you_mean(model, models)),
            )
        }
    }
}
