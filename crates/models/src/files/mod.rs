//! Finding a model's files, in a folder or on the hub, and reading them.

mod config;
mod recipe;
mod weights;

use std::path::{Path, PathBuf};

use falsum_data::hash;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use falsum_hub::{Hub, Snapshot};
use serde::de::DeserializeOwned;

pub(crate) use config::{Config, Sizes};
pub(crate) use recipe::{Prompts, Recipe};
pub(crate) use weights::{Values, WEIGHTS, Weights};

use crate::progress;

pub(crate) const EMBEDDER: &str = "sentence-transformers/all-MiniLM-L6-v2";
pub(crate) const NLI: &str = "cross-encoder/nli-MiniLM2-L6-H768";
/// The NLI model that checks an answer's statements against their evidence.
pub(crate) const GROUNDING_NLI: &str = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0";
pub(crate) const RERANKER: &str = "cross-encoder/ms-marco-MiniLM-L6-v2";

pub(crate) const PINNED: [(&str, &str); 4] = [
    (EMBEDDER, "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    (NLI, "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"),
    (GROUNDING_NLI, "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8"),
    (RERANKER, "233902d25c440f23af6f7d6e94d2946bac0bee0a"),
];

/// How a folder's revision starts. No commit or branch can.
pub(crate) const OF_FOLDER: &str = "sha256:";

/// One model's files. They are fetched as they are asked for, so a refusal comes before the weights.
pub(crate) struct Files {
    pub name: String,
    place: Place,
}

enum Place {
    Folder { path: PathBuf, read: Vec<String>, pinned: Option<String> },
    Hub(Box<Snapshot>),
}

impl Files {
    /// A name without an owner gets the default model's, as it does in sentence-transformers.
    pub fn locate(given: Option<&str>, default: &str) -> Result<Self> {
        let pin = given.and_then(|given| given.rsplit_once('@')).filter(|(_, at)| at.starts_with(OF_FOLDER));
        let (folder, pinned) = pin.map_or((given, None), |(folder, at)| (Some(folder), Some(at.to_owned())));
        match folder {
            Some(folder) if Path::new(folder).is_dir() => {
                let place = Place::Folder { path: folder.into(), read: Vec::new(), pinned };
                return Ok(Self { name: folder.into(), place });
            }
            Some(folder) if pinned.is_some() => {
                return Err(Error::input(
                    format!("the model's folder {} isn't here", quoted(folder)),
                    "Run this where the rows were scored, or give --model the folder's path.",
                ));
            }
            _ => {}
        }
        let (name, revision) = parse_name(given.unwrap_or(default), default)?;
        Ok(Self {
            place: Place::Hub(Hub::from_environment(progress::of_bytes).snapshot(&name, revision)?.into()),
            name,
        })
    }

    /// The path of a file, if the model has it.
    pub fn find(&mut self, file: &str) -> Result<Option<PathBuf>> {
        if !is_plain_path(file) {
            return Err(self.unsupported(format!("it names the file {}, outside its folder", quoted(file))));
        }
        match &mut self.place {
            Place::Hub(snapshot) => snapshot.fetch(file),
            Place::Folder { path, read, .. } => {
                let found = Some(path.join(file)).filter(|path| path.is_file());
                read.extend(found.is_some().then(|| file.to_owned()));
                Ok(found)
            }
        }
    }

    pub fn require(&mut self, file: &str) -> Result<PathBuf> {
        self.find(file)?.ok_or_else(|| {
            Error::input(
                format!("the model {} has no {file}", quoted(&self.name)),
                "Load it in a recent transformers or sentence-transformers, save it to a folder with \
                 `save_pretrained`, and give that folder.",
            )
        })
    }

    /// A JSON file's content, if the model has it.
    pub fn json<T: DeserializeOwned>(&mut self, file: &str) -> Result<Option<T>> {
        self.find(file)?.map(|path| read_json(&path)).transpose()
    }

    /// Identifies the content of every file that has been found so far, unless that differs from a folder's pin.
    pub fn revision(&self) -> Result<String> {
        match &self.place {
            Place::Hub(snapshot) => Ok(snapshot.commit().into()),
            Place::Folder { path, read, pinned } => {
                let line = |file| Ok(format!("{}  {file}\n", hash::sha256_file(&path.join(file))?));
                let mut lines = read.iter().map(line).collect::<Result<Vec<_>>>()?;
                lines.sort();
                lines.dedup();
                let revision = format!("{OF_FOLDER}{}", hash::sha256(lines.concat().as_bytes()));
                if pinned.as_ref().is_some_and(|pinned| *pinned != revision) {
                    return Err(Error::input(
                        format!("the model in {} has changed since it scored the rows", quoted(&self.name)),
                        "Put that model back, or score the rows with this one and fit again.",
                    ));
                }
                Ok(revision)
            }
        }
    }

    pub fn unsupported(&self, why: impl AsRef<str>) -> Error {
        Error::usage(
            format!("the model {} isn't supported: {}", quoted(&self.name), why.as_ref()),
            "Choose a BERT, RoBERTa, XLM-RoBERTa, DistilBERT, MPNet, DeBERTa-v3 or ModernBERT model that was \
             trained for this task, or Qwen3 to embed, or leave --model out.",
        )
    }
}

fn parse_name<'a>(given: &'a str, default: &str) -> Result<(String, &'a str)> {
    let (name, revision) = given.split_once('@').map_or((given, None), |(name, at)| (name, Some(at)));
    let on_hub = is_plain_path(name) && name.matches('/').count() <= 1 && revision.is_none_or(is_plain_path);
    if !on_hub || Path::new(given).is_file() {
        return Err(Error::input(
            format!("the model {} is neither a folder nor a name on the hub", quoted(given)),
            format!("Give the folder that holds its config.json, or a name such as {default}."),
        ));
    }
    let name = match default.split_once('/') {
        Some((owner, _)) if !name.contains('/') => format!("{owner}/{name}"),
        _ => name.to_owned(),
    };
    let pinned = PINNED.iter().find(|(pinned, _)| *pinned == name).map(|(_, commit)| *commit);
    Ok((name, revision.or(pinned).unwrap_or("main")))
}

/// Names become paths in the hub's cache, so none may climb out of it.
fn is_plain_path(path: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    path.split('/').all(|part| !part.is_empty() && !part.starts_with('.') && part.chars().all(plain))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).map_err(|error| Error::reading(path, &error))?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_str(&read_text(path)?)
        .map_err(|error| damaged(path, &error).at_line(error.line() as u64))
}

pub(crate) fn damaged(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::input(
        format!("this model file can't be used: {why}"),
        "Delete it, then download or save the model again.",
    )
    .in_file(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_models_are_pinned_however_they_are_named() {
        for given in [EMBEDDER, "all-MiniLM-L6-v2"] {
            assert_eq!(parse_name(given, EMBEDDER).unwrap(), (EMBEDDER.into(), PINNED[0].1));
        }
        assert_eq!(parse_name("all-MiniLM-L6-v2@v1.0", EMBEDDER).unwrap(), (EMBEDDER.into(), "v1.0"));
        assert_eq!(parse_name("owner/model", EMBEDDER).unwrap(), ("owner/model".into(), "main"));
    }

    #[test]
    fn a_missing_folder_is_not_sent_to_the_hub() {
        for given in ["./model", "/models/mine", "a/b/c", "../model", "", "a b", "a/b@../c", "Cargo.toml"] {
            assert!(parse_name(given, EMBEDDER).unwrap_err().cause().contains("neither a folder"), "{given}");
        }
    }
}
