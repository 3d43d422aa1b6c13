//! The Hugging Face hub, and the cache that its clients share. Internal to Falsum: use the `falsum` crate.
//!
//! hf-hub's download is generic, so its whole network stack is compiled in whichever crate calls it.
//! This crate keeps that apart from the models, where optimising it took minutes.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{env, fs, thread};

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use hf_hub::progress::{DownloadEvent, Progress, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientBuilder, HFClientSync, HFError, HFResult};
use indicatif::ProgressBar;

/// How long the hub may stay silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const PATIENCE: Duration = Duration::from_secs(15);
const RETRIES: usize = 2;
/// Every model has this file, so it tells whether the model exists and at which commit.
const FIRST_FILE: &str = "config.json";

/// Where models come from.
pub struct Hub {
    new_bar: fn(&str) -> ProgressBar,
    endpoint: Option<String>,
    cache: PathBuf,
    offline: bool,
    patience: Duration,
    /// Starting a client takes a tenth of a second, which a model on disk needn't wait for.
    client: OnceCell<HFClientSync>,
}

/// A model at one commit.
pub struct Snapshot {
    hub: Hub,
    name: String,
    commit: String,
}

impl Hub {
    /// Obeys the variables that the hub's Python client does. `new_bar` makes a download's progress bar.
    pub fn from_environment(new_bar: fn(&str) -> ProgressBar) -> Self {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let is_true = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        Self {
            new_bar,
            endpoint: variable("HF_ENDPOINT"),
            cache: hf_hub::resolve_cache_dir(),
            offline: variable("HF_HUB_OFFLINE").is_some_and(is_true),
            patience: seconds.map_or(PATIENCE, Duration::from_secs),
            client: OnceCell::new(),
        }
    }

    /// Finds a model at a commit, a tag or a branch. The caller has checked that both are plain names.
    ///
    /// A branch that is on disk stays at the commit it had, so that results don't move between runs.
    pub fn snapshot(self, name: &str, revision: &str) -> Result<Snapshot> {
        let is_commit = |text: &str| text.len() == 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let folder = self.folder(name);
        let recorded = fs::read_to_string(folder.join("refs").join(revision)).unwrap_or_default();
        let known = [revision, recorded.trim()].into_iter().find(|text| is_commit(text));
        let commit = match known.filter(|commit| self.path_on_disk(name, commit, FIRST_FILE).exists()) {
            Some(commit) => commit.to_owned(),
            None => {
                let path = self.download(name, revision, FIRST_FILE)?.ok_or_else(|| not_served(name))?;
                let commit = path.parent().and_then(|folder| folder.file_name()).unwrap_or_default();
                commit.to_string_lossy().into_owned()
            }
        };
        Ok(Snapshot { hub: self, name: name.into(), commit })
    }

    /// Where a model's file is, once it has been fetched.
    pub fn path_on_disk(&self, name: &str, commit: &str, file: &str) -> PathBuf {
        self.folder(name).join("snapshots").join(commit).join(file)
    }

    /// Whether `HF_HUB_OFFLINE` forbids the network.
    pub fn is_offline(&self) -> bool {
        self.offline
    }

    fn folder(&self, name: &str) -> PathBuf {
        self.cache.join(format!("models--{}", name.replace('/', "--")))
    }

    fn client(&self) -> Result<HFClientSync> {
        if let Some(client) = self.client.get() {
            return Ok(client.clone());
        }
        let endpoint = self.endpoint.as_deref().unwrap_or("https://huggingface.co");
        let builder =
            HFClientBuilder::new().endpoint(endpoint).cache_dir(&self.cache).retry_max_attempts(RETRIES);
        let client = builder.build_sync().map_err(|error| {
            Error::blocked(
                format!("the hub's client didn't start: {error}"),
                "Check that HF_ENDPOINT is a URL.",
            )
        })?;
        Ok(self.client.get_or_init(|| client).clone())
    }

    /// `None` means that the hub has no such file.
    fn download(&self, name: &str, revision: &str, file: &str) -> Result<Option<PathBuf>> {
        if self.offline {
            return Err(Error::blocked(
                format!("{file} of the model {} isn't on disk, and HF_HUB_OFFLINE is set", quoted(name)),
                "Run this once without HF_HUB_OFFLINE, or give --model a folder.",
            ));
        }
        let events = start_download(self.client()?, name, revision, file);
        let bar = (self.new_bar)(&format!("Fetching {file} of {name}"));
        loop {
            checkpoint();
            match events.recv_timeout(self.patience) {
                Ok(Event::Waiting) => bar.tick(),
                Ok(Event::Bytes { done, of }) => {
                    bar.set_length(of);
                    bar.set_position(done);
                }
                Ok(Event::Finished(Ok(path))) => return Ok(Some(path)),
                Ok(Event::Finished(Err(HFError::EntryNotFound { .. }))) => return Ok(None),
                Ok(Event::Finished(Err(error))) => return Err(self.explain(name, &error)),
                Err(_) => return Err(unreachable(name, &format!("no answer in {:?}", self.patience))),
            }
        }
    }

    fn explain(&self, name: &str, error: &HFError) -> Error {
        match error {
            HFError::AuthRequired { .. } | HFError::Forbidden { .. } => not_served(name),
            HFError::Io(error) => Error::writing(&self.cache, error),
            HFError::Http { context } => unreachable(name, &format!("it answered {}", context.status)),
            _ => {
                let chain =
                    std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
                unreachable(name, &chain.last().map(ToString::to_string).unwrap_or_default())
            }
        }
    }
}

impl Snapshot {
    /// The commit's full hash.
    pub fn commit(&self) -> &str {
        &self.commit
    }

    /// The path of a file, or `None` if the model has no such file. Both answers are kept on disk.
    pub fn fetch(&self, file: &str) -> Result<Option<PathBuf>> {
        let under = |kind| self.hub.folder(&self.name).join(kind).join(&self.commit).join(file);
        let (present, absent) = (under("snapshots"), under(".no_exist"));
        if present.exists() || absent.exists() {
            return Ok(present.exists().then_some(present));
        }
        let path = self.hub.download(&self.name, &self.commit, file)?;
        if let (None, Some(folder)) = (&path, absent.parent()) {
            // The client leaves this mark only if the answer names the commit, which a mirror's may not.
            // Failing to leave it costs one more request next time.
            let _ = fs::create_dir_all(folder).and_then(|()| fs::write(&absent, ""));
        }
        Ok(path)
    }
}

enum Event {
    /// Another process is fetching the same file.
    Waiting,
    Bytes {
        done: u64,
        of: u64,
    },
    Finished(HFResult<PathBuf>),
}

struct Forward(Sender<Event>);

impl ProgressHandler for Forward {
    fn on_progress(&self, event: &ProgressEvent) {
        let (done, of) = match event {
            ProgressEvent::Download(DownloadEvent::Start { total_bytes, .. }) => (0, *total_bytes),
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed,
                total_bytes,
                ..
            }) => (*bytes_completed, *total_bytes),
            ProgressEvent::Download(DownloadEvent::Progress { files }) if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            _ => return,
        };
        let _ = self.0.send(Event::Bytes { done, of });
    }
}

/// The client has no time-out, so it works on a thread that the caller can give up on.
fn start_download(client: HFClientSync, name: &str, revision: &str, file: &str) -> mpsc::Receiver<Event> {
    let (sender, events) = mpsc::channel();
    let (owner, model) = hf_hub::split_id(name);
    let (repository, revision, file) = (client.model(owner, model), revision.to_owned(), file.to_owned());
    thread::spawn(move || {
        loop {
            let request = repository.download_file().filename(file.clone()).revision(revision.clone());
            match request.progress(Progress::new(Forward(sender.clone()))).send() {
                Err(HFError::CacheLockTimeout { .. }) if sender.send(Event::Waiting).is_ok() => {}
                result => return sender.send(Event::Finished(result)).is_ok(),
            }
        }
    });
    events
}

fn not_served(name: &str) -> Error {
    Error::blocked(
        format!("the hub doesn't serve the model {} at that revision", quoted(name)),
        "Check the name, set HF_TOKEN if the model is private or gated, or give --model a folder.",
    )
}

fn unreachable(name: &str, why: &str) -> Error {
    Error::blocked(
        format!("the model {} can't be fetched from the hub: {why}", quoted(name)),
        "Check the network and HF_ENDPOINT, or give --model a folder that holds the model.",
    )
}
