//! The hub's `resolve` route, over plain HTTP, which mirrors and proxies serve too.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::time::Duration;

use falsum_data::{hash, output};
use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::{Error, Result};
use indicatif::ProgressBar;
use reqwest::blocking::{Client, Response};
use reqwest::redirect::Policy;
use reqwest::{Method, Url};

use crate::settings::Settings;

/// The wait before each further try.
const BACK_OFFS: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const MOST_REDIRECTS: usize = 10;
const BLOCK: usize = 256 << 10;

/// Why a file didn't come.
pub(crate) enum Fault {
    /// There is no such model, or it is closed to this user.
    Refused,
    /// Another try may succeed.
    Passing(String),
    Lasting(String),
    /// The cache couldn't be written.
    Ours(Error),
}

/// What the hub says of a file, before it is fetched.
pub(crate) struct Listed {
    pub commit: String,
    pub etag: String,
    size: Option<u64>,
    /// A large file's tag is the SHA-256 of its content.
    sha256: Option<String>,
}

impl Listed {
    /// Other clients have been known to keep an error page under a file's tag.
    pub fn is_in(&self, blob: &Path) -> bool {
        blob.metadata().is_ok_and(|blob| Some(blob.len()) == self.size)
            && self.sha256.as_ref().is_none_or(|sha256| hash::sha256_file(blob).as_ref() == Ok(sha256))
    }
}

pub(crate) struct Remote {
    endpoint: Url,
    token: Option<String>,
    patience: Duration,
    /// It stays on the hub's host, since a large file is described by the redirect to its store.
    describing: Client,
    /// It follows any redirect, and reqwest leaves the token behind when the host changes.
    fetching: Client,
}

impl Remote {
    pub fn new(settings: &Settings) -> Result<Self> {
        let endpoint =
            Url::parse(&settings.endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let endpoint = endpoint
            .ok_or_else(|| Error::blocked("the hub's address isn't an HTTP URL", "Check HF_ENDPOINT."))?;
        let within_the_hub = Policy::custom(|attempt| {
            let is_near =
                attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
            if is_near && attempt.previous().len() <= MOST_REDIRECTS {
                attempt.follow()
            } else {
                attempt.stop()
            }
        });
        // A blocking client's time limit is on each read, not on the whole download.
        let client = |redirects| {
            let builder = Client::builder().user_agent(concat!("falsum/", env!("CARGO_PKG_VERSION")));
            builder.timeout(settings.patience).redirect(redirects).build().map_err(Error::unexpected)
        };
        Ok(Self {
            endpoint,
            token: settings.token(),
            patience: settings.patience,
            describing: client(within_the_hub)?,
            fetching: client(Policy::limited(MOST_REDIRECTS))?,
        })
    }

    /// `None` if the model has no such file.
    pub fn describe(&self, name: &str, revision: &str, file: &str) -> Result<Option<Listed>, Fault> {
        retried(|| {
            let response = self.send(&self.describing, Method::HEAD, name, revision, file)?;
            let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok());
            let status = response.status();
            if status == 404 && header("x-error-code").is_none_or(|code| code == "EntryNotFound") {
                return Ok(None);
            } else if !status.is_success() && !status.is_redirection() {
                return Err(fault_of(&response));
            }
            // Both become names in the cache.
            let is_plain =
                |tag: &&str| !tag.is_empty() && tag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            let tag = |name| {
                header(name).map(|tag| tag.trim_start_matches("W/").trim_matches('"')).filter(is_plain)
            };
            let commit = header("x-repo-commit").filter(|commit| crate::is_commit(commit));
            let Some((commit, etag)) = commit.zip(tag("x-linked-etag").or(tag("etag"))) else {
                return Err(Fault::Lasting("its answer doesn't name the file's commit and tag".into()));
            };
            let size = header("x-linked-size").or(header("content-length").filter(|_| status.is_success()));
            Ok(Some(Listed {
                commit: commit.to_owned(),
                etag: etag.to_owned(),
                size: size.and_then(|size| size.parse().ok()),
                sha256: tag("x-linked-etag").filter(|tag| tag.len() == 64).map(str::to_lowercase),
            }))
        })
    }

    /// Writes `blob` only once the status, the length and any hash are right.
    pub fn download(
        &self,
        name: &str,
        file: &str,
        listed: &Listed,
        blob: &Path,
        bar: &ProgressBar,
    ) -> Result<(), Fault> {
        let unwritable = |error| Fault::Ours(Error::writing(blob, &error));
        let mut content = retried(|| {
            let mut response = self.send(&self.fetching, Method::GET, name, &listed.commit, file)?;
            if response.status() != 200 {
                return Err(fault_of(&response));
            }
            let mut content = output::spool_for(blob).map_err(Fault::Ours)?;
            let (mut block, mut size) = (vec![0; BLOCK], 0);
            bar.set_length(listed.size.unwrap_or(0));
            loop {
                checkpoint();
                match response.read(&mut block).map_err(|_| Fault::Passing(format!("{file} broke off")))? {
                    0 => break,
                    length => {
                        content.write_all(&block[..length]).map_err(unwritable)?;
                        size += length as u64;
                    }
                }
                bar.set_position(size);
            }
            let mut is_whole = listed.size.is_none_or(|listed| listed == size);
            if let Some(sha256) = &listed.sha256 {
                content.rewind().map_err(unwritable)?;
                is_whole &= hash::sha256_stream(&content).map_err(unwritable)? == *sha256;
            }
            if is_whole { Ok(content) } else { Err(Fault::Passing(format!("what came isn't {file}"))) }
        })?;
        content.rewind().map_err(unwritable)?;
        output::write_atomically(blob, |to| {
            std::io::copy(&mut content, to).map(drop).map_err(|error| Error::writing(blob, &error))
        })
        .map_err(Fault::Ours)
    }

    fn send(
        &self,
        client: &Client,
        method: Method,
        name: &str,
        revision: &str,
        file: &str,
    ) -> Result<Response, Fault> {
        checkpoint();
        let mut url = self.endpoint.clone();
        url.path_segments_mut()
            .expect("an HTTP URL has a path")
            .pop_if_empty()
            .extend(name.split('/').chain(["resolve", revision]).chain(file.split('/')));
        // The length of a packed answer wouldn't be the file's.
        let request = client.request(method, url).header("accept-encoding", "identity");
        let request = self.token.iter().fold(request, |request, token| request.bearer_auth(token));
        request.send().map_err(|error| {
            if error.is_timeout() {
                return Fault::Lasting(format!("no answer in {:?}", self.patience));
            }
            let error = error.without_url();
            let causes =
                std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            Fault::Passing(causes.last().map(ToString::to_string).unwrap_or_default())
        })
    }
}

fn fault_of(response: &Response) -> Fault {
    let answered = format!("it answered {}", response.status());
    match response.status().as_u16() {
        401 | 403 | 404 => Fault::Refused,
        408 | 429 | 500.. => Fault::Passing(answered),
        _ => Fault::Lasting(answered),
    }
}

fn retried<T>(mut attempt: impl FnMut() -> Result<T, Fault>) -> Result<T, Fault> {
    for wait in BACK_OFFS {
        match attempt() {
            Err(Fault::Passing(_)) => std::thread::sleep(wait),
            settled => return settled,
        }
    }
    attempt()
}
