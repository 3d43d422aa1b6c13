//! The variables that the hub's Python client obeys, read as it reads them.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

/// How long the hub may stay silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const PATIENCE: Duration = Duration::from_secs(15);

pub(crate) struct Settings {
    pub endpoint: String,
    pub cache: PathBuf,
    pub offline: bool,
    pub patience: Duration,
    home: PathBuf,
}

impl Settings {
    pub fn from_environment() -> Self {
        let caches = || path("XDG_CACHE_HOME").unwrap_or_else(|| expanded("~/.cache"));
        let home = path("HF_HOME").unwrap_or_else(|| caches().join("huggingface"));
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            cache: path("HF_HUB_CACHE").or_else(|| path("HUGGINGFACE_HUB_CACHE")).unwrap_or(home.join("hub")),
            offline: is_on("HF_HUB_OFFLINE"),
            patience: seconds.map_or(PATIENCE, Duration::from_secs),
            home,
        }
    }

    /// The one in the environment, or else the one that `hf auth login` saved.
    pub fn token(&self) -> Option<String> {
        if is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
            return None;
        }
        let saved = || fs::read_to_string(path("HF_TOKEN_PATH").unwrap_or(self.home.join("token"))).ok();
        variable("HF_TOKEN")
            .or_else(saved)
            .map(|token| token.trim().to_owned())
            .filter(|token| !token.is_empty())
    }
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()))
}

fn path(name: &str) -> Option<PathBuf> {
    variable(name).map(|path| expanded(&path))
}

/// A Dockerfile or a workflow sets a variable without a shell, and so leaves `~` and `$HOME` in it.
fn expanded(path: &str) -> PathBuf {
    let part = |(index, part): (usize, &str)| {
        let value = match part.strip_prefix('$') {
            Some(name) => variable(name.trim_matches(['{', '}'])),
            None if (index, part) == (0, "~") => env::home_dir().map(|home| home.display().to_string()),
            None => None,
        };
        value.unwrap_or_else(|| part.to_owned())
    };
    path.split('/').enumerate().map(part).collect::<Vec<_>>().join("/").into()
}
