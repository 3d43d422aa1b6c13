//! Which model to run, and where.

use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Error, Result};
pub use falsum_models::{Device, Precision, Provenance, Similarity, Work, keep_loaded};
use falsum_models::{Embedder, Runtime};
use serde::{Deserialize, Serialize};

/// The models that a command runs, and how.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ModelOptions {
    /// Models to use in place of the defaults. Each is a name on the hub, `NAME@REVISION` or a folder,
    /// with `CRITIC=` before it where a command runs several.
    pub models: Vec<String>,
    /// Where they run.
    pub device: Device,
    /// In what precision.
    pub precision: Precision,
    /// Whether results are read from and written to the cache.
    pub cache: bool,
    /// What an NLI model's outputs mean, in order, if its config doesn't name them.
    pub nli_labels: Vec<String>,
    /// What goes before each query that is embedded, in place of the model's own prompt.
    pub query_prompt: Option<String>,
    /// The same for each document.
    pub document_prompt: Option<String>,
    /// How many of the embedder's dimensions `embed` and `retrieve` keep, from the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dimensions: Option<usize>,
}

impl Default for ModelOptions {
    fn default() -> Self {
        let Runtime { device, precision, cache } = Runtime::default();
        Self {
            models: Vec::new(),
            device,
            precision,
            cache,
            nli_labels: Vec::new(),
            query_prompt: None,
            document_prompt: None,
            dimensions: None,
        }
    }
}

impl ModelOptions {
    pub(crate) fn runtime(&self) -> Runtime {
        Runtime { device: self.device, precision: self.precision, cache: self.cache }
    }

    /// Loads the embedder of a command that runs no other model.
    pub(crate) fn embedder(&self) -> Result<Embedder> {
        let embedder = Embedder::load(self.only()?, &self.runtime())?;
        let embedder = embedder.with_prompts(self.query_prompt.clone(), self.document_prompt.clone());
        match self.dimensions {
            Some(dimensions) => embedder.with_dimensions(dimensions),
            None => Ok(embedder),
        }
    }

    /// The model of a command that runs one, or `None` for its default.
    pub(crate) fn only(&self) -> Result<Option<&str>> {
        match &self.models[..] {
            [] => Ok(None),
            [name] => Ok(Some(name)),
            names => Err(Error::usage(
                format!("this command runs one model, not {}", listed(names)),
                "Give --model once.",
            )),
        }
    }

    /// The model of each `(user, kind of model)`, or `None` for its default. A name without a user goes
    /// to all that have none of their own, which must then be of one kind.
    pub(crate) fn assign(&self, users: &[(&str, &str)]) -> Result<Vec<Option<&str>>> {
        let mut names = vec![None; users.len()];
        let mut bare = Vec::new();
        for choice in &self.models {
            // A folder's path may hold `=` too.
            let Some((user, name)) = choice.split_once('=').filter(|(user, _)| !user.contains(['/', '\\']))
            else {
                bare.push(choice.as_str());
                continue;
            };
            let Some(index) = users.iter().position(|(known, _)| known.eq_ignore_ascii_case(user)) else {
                let cause = format!("--model names {}, which runs no model here", quoted(user));
                return Err(Error::usage(cause, did_you_mean(user, users.iter().map(|(user, _)| user))));
            };
            if names[index].replace(name).is_some() {
                return Err(Error::usage(format!("{} is given two models", quoted(user)), "Give it one."));
            }
        }
        let open: Vec<_> =
            users.iter().zip(&names).filter(|(_, name)| name.is_none()).map(|(user, _)| user).collect();
        match (&bare[..], &open[..]) {
            ([], _) => Ok(names),
            ([name], [(_, kind), ..]) if open.iter().all(|(_, other)| other == kind) => {
                Ok(names.into_iter().map(|own| own.or(Some(name))).collect())
            }
            (_, []) => Err(Error::usage(
                format!("nothing here would use {}", listed(bare)),
                "Leave that --model out.",
            )),
            (_, [(user, _), ..]) => Err(Error::usage(
                format!(
                    "it isn't clear which of {} should use {}",
                    listed(open.iter().map(|(user, _)| user)),
                    listed(bare)
                ),
                format!("Say which, as in --model {user}=NAME."),
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const USERS: [(&str, &str); 3] =
        [("contradiction", "nli"), ("unsupported", "nli"), ("distance", "embedder")];

    fn assign(models: &[&str], users: &[(&str, &str)]) -> Result<String> {
        let options =
            ModelOptions { models: models.iter().map(|&name| name.into()).collect(), ..Default::default() };
        Ok(options.assign(users)?.iter().map(|name| name.unwrap_or("-")).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_bare_name_goes_to_the_one_kind_without_a_model() {
        assert_eq!(assign(&[], &USERS).unwrap(), "- - -");
        assert_eq!(assign(&["a"], &USERS[..2]).unwrap(), "a a");
        assert_eq!(assign(&["Distance=b", "./lr=1/a"], &USERS).unwrap(), "./lr=1/a ./lr=1/a b");
        assert_eq!(assign(&["unsupported=a"], &USERS).unwrap(), "- a -");
    }

    #[test]
    fn a_name_that_could_mean_two_things_or_nothing_is_refused() {
        let refusal = |models: &[&str], users| assign(models, users).unwrap_err().to_string();
        assert!(refusal(&["a"], &USERS).contains("--model contradiction=NAME"));
        assert!(refusal(&["distanse=a"], &USERS).contains("Did you mean `distance`?"));
        assert!(refusal(&["distance=a", "distance=b"], &USERS).contains("two models"));
        assert!(refusal(&["a"], &[]).contains("nothing here would use `a`"));
    }
}
