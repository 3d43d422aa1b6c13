//! Vectors from a server that speaks OpenAI's embeddings protocol, as Ollama, text-embeddings-inference and
//! vLLM do.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::OnceLock;

use falsum_data::cache::{self, Cache, Key, Kind};
use falsum_data::hash;
use falsum_evidence::interrupt::Interrupt;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Finding, Result};
use indicatif::{ProgressBar, ProgressFinish};
use ndarray::{Array2, aview1};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::LlmOptions;
use super::exchange::{Exchange, Failure};
use super::server::Server;

/// The most that text-embeddings-inference takes by default.
const TEXTS_A_REQUEST: usize = 32;
/// A server may hold any model behind a name, so it is known by its vector for this text.
const PROBE: &str = "The tide rises twice a day, and 17 boats leave with it.";
/// One model's vectors for a text differ by less than this share of their length, on any hardware.
const SAME_MODEL: f32 = 0.01;

/// Which server embeds, and how it is asked.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct EmbeddingServer {
    /// Its base URL, with or without `/v1` and `/embeddings`.
    pub url: String,
    /// The environment variable that holds the key, in place of `OPENAI_API_KEY`.
    pub key_variable: Option<String>,
    /// The most requests in flight at once.
    pub concurrency: usize,
    /// How many seconds one request may take.
    pub timeout: f64,
    /// How many times a request is sent again after a fault that may pass.
    pub retries: u32,
}

impl EmbeddingServer {
    /// The server at this address.
    pub fn new(url: impl Into<String>) -> Self {
        let LlmOptions { concurrency, timeout, retries, .. } = LlmOptions::default();
        Self { url: url.into(), key_variable: None, concurrency, timeout, retries }
    }
}

/// Which model a server embedded with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ServedModel {
    /// The model, as the server names it.
    pub name: String,
    /// Where requests went, without the URL's query, which may hold a secret.
    pub url: String,
    /// The length of a vector.
    pub dimensions: usize,
}

impl fmt::Display for ServedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at {}", self.name, self.url)
    }
}

/// One embedder on one server.
pub struct EmbeddingClient {
    exchange: Exchange,
    /// The requests wait on the network, so they get threads of their own.
    pool: rayon::ThreadPool,
    dimensions: usize,
    cache: Option<Cache>,
}

impl EmbeddingClient {
    /// Meets the server. One that can't embed is BLOCKED.
    pub fn new(server: &EmbeddingServer, model: &str, uses_cache: bool) -> Result<Self> {
        let EmbeddingServer { url, key_variable, concurrency, timeout, retries } = server.clone();
        let options = LlmOptions {
            url: Some(url),
            key_variable,
            concurrency,
            timeout,
            retries,
            ..LlmOptions::default()
        };
        options.check()?;
        let server = Server::for_embeddings(&options, model, |name| std::env::var(name).ok())?;
        let interrupt = Interrupt::current();
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(concurrency).start_handler(move |_| interrupt.obey());
        let (exchange, pool) = (Exchange::new(server, &options)?, pool.build().map_err(Error::unexpected)?);
        let client = Self { exchange, pool, dimensions: 0, cache: None };
        let probe = client.fetch(&[PROBE], &OnceLock::new())?.remove(0);
        let cache = uses_cache.then(|| shelf(client.exchange.server(), &probe));
        Ok(Self { dimensions: probe.len(), cache, ..client })
    }

    /// A row for each text, with `prompt` before it. Servers refuse an empty text, which gets zeros.
    pub fn embed(&self, prompt: &str, texts: &[impl AsRef<str>]) -> Result<Array2<f32>> {
        let whole =
            |text: &str| if text.trim().is_empty() { String::new() } else { format!("{prompt}{text}") };
        let texts: Vec<_> = texts.iter().map(|text| whole(text.as_ref())).collect();
        let mut seen = HashSet::from([""]);
        let distinct: Vec<_> = texts.iter().map(String::as_str).filter(|text| seen.insert(*text)).collect();
        let mut vectors: HashMap<&str, Vec<f32>> = HashMap::new();
        if let Some(cache) = &self.cache {
            let found = cache.get(&distinct.iter().copied().map(key).collect::<Vec<_>>());
            let found =
                distinct.iter().zip(found).filter_map(|(&text, bytes)| Some((text, from_bytes(&bytes?))));
            vectors.extend(found.filter(|(_, vector)| vector.len() == self.dimensions));
        }
        let missing: Vec<_> = distinct.into_iter().filter(|text| !vectors.contains_key(*text)).collect();
        vectors.extend(missing.iter().copied().zip(self.fetch_all(&missing)?));
        let mut matrix = Array2::zeros((texts.len(), self.dimensions));
        for (mut row, text) in matrix.rows_mut().into_iter().zip(&texts) {
            if let Some(vector) = vectors.get(text.as_str()) {
                row.assign(&aview1(&vector[..]));
            }
        }
        Ok(matrix)
    }

    /// Each batch is cached as it comes, so that a run which stops has lost nothing that it paid for.
    fn fetch_all(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let progress = ProgressBar::new(texts.len() as u64).with_finish(ProgressFinish::AndClear);
        let ended = OnceLock::new();
        let fetch = |texts: &[&str]| -> Result<Vec<Vec<f32>>> {
            let vectors = self.fetch(texts, &ended).map_err(|error| ended.get_or_init(|| error).clone())?;
            if let Some(cache) = &self.cache {
                cache.put(
                    &texts
                        .iter()
                        .zip(&vectors)
                        .map(|(text, vector)| (key(text), to_bytes(vector)))
                        .collect::<Vec<_>>(),
                );
            }
            progress.inc(texts.len() as u64);
            Ok(vectors)
        };
        let batches: Result<Vec<_>> =
            self.pool.install(|| texts.par_chunks(TEXTS_A_REQUEST).with_max_len(1).map(fetch).collect());
        Ok(batches?.concat())
    }

    /// A batch that is refused is halved, until it is small enough or the one text at fault is found.
    fn fetch(&self, texts: &[&str], ended: &OnceLock<Error>) -> Result<Vec<Vec<f32>>> {
        let request = |_| json!({ "model": self.exchange.server().provenance.name, "input": texts, "encoding_format": "float" });
        let parse = |body: &Value| vectors(body, texts.len(), self.dimensions);
        let jitter = f64::from(key(texts[0])[0]) / 255.0;
        let (what, why, remedy) = match self.exchange.post(request, parse, jitter, ended) {
            Ok((vectors, _)) => return Ok(vectors),
            Err(Failure::Fatal(error)) => return Err(error),
            Err(Failure::Rejected(_)) if texts.len() > 1 => {
                let (first, second) = texts.split_at(texts.len() / 2);
                return Ok([self.fetch(first, ended)?, self.fetch(second, ended)?].concat());
            }
            Err(Failure::Rejected(why)) if texts != [PROBE] => (
                format!("refused the text {}", quoted(texts[0])),
                why,
                "If it is too long, cut it into passages, or have the server truncate it.",
            ),
            Err(Failure::Rejected(why)) => {
                ("embeds nothing".into(), why, "Check that `--model` is an embedder that it has.")
            }
            Err(Failure::Passing(why)) => (
                "isn't giving vectors".into(),
                why,
                "Mend that, or raise `--timeout` or `--retries`, and run this again.",
            ),
        };
        let detail = why.detail.map(|detail| format!(": {detail}")).unwrap_or_default();
        Err(self.exchange.blocked(&format!("{what}: {}{detail}", why.reason), remedy))
    }

    /// Which model, and where.
    pub fn model(&self) -> ServedModel {
        let provenance = &self.exchange.server().provenance;
        ServedModel {
            name: provenance.name.clone(),
            url: provenance.url.clone(),
            dimensions: self.dimensions,
        }
    }

    /// What a report should say about the work so far.
    pub fn findings(&self) -> Vec<Finding> {
        self.cache.iter().filter_map(Cache::finding).collect()
    }
}

/// The cached vectors of the model that gave this `probe`. Another model behind the same name gets others.
fn shelf(server: &Server, probe: &[f32]) -> Cache {
    let identity = server.cache(Kind::Identity, "");
    let is_alike = |last: &Vec<u8>| {
        let (last, square) = (from_bytes(last), |value: f32| value * value);
        let apart: f32 = last.iter().zip(probe).map(|(a, b)| square(a - b)).sum();
        last.len() == probe.len()
            && apart <= square(SAME_MODEL) * probe.iter().copied().map(square).sum::<f32>()
    };
    let first = identity.get(&[key(PROBE)]).remove(0).filter(is_alike).unwrap_or_else(|| to_bytes(probe));
    let digest = hash::sha256(&first);
    identity.put(&[(key(PROBE), first)]);
    server.cache(Kind::Embeddings, &digest)
}

/// The vectors in the order of their texts, unless one is missing, misshapen or not finite. `dimensions` is 0
/// until it is known.
fn vectors(body: &Value, count: usize, dimensions: usize) -> Option<Vec<Vec<f32>>> {
    let mut vectors = vec![None; count];
    for (place, entry) in body["data"].as_array().filter(|data| data.len() == count)?.iter().enumerate() {
        let numbers = entry["embedding"].as_array()?.iter().map(|number| Some(number.as_f64()? as f32));
        let vector: Vec<f32> = numbers.collect::<Option<_>>()?;
        let is_finite = vector.iter().map(|value| value * value).sum::<f32>().is_finite();
        let fits = !vector.is_empty() && [0, vector.len()].contains(&dimensions);
        let index = entry["index"].as_u64().map_or(place, |index| index as usize);
        *vectors.get_mut(index)? = (is_finite && fits).then_some(vector);
    }
    vectors.into_iter().collect()
}

fn key(text: &str) -> Key {
    cache::key([text, ""])
}

fn to_bytes(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn from_bytes(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}
