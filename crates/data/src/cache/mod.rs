//! Where Falsum keeps what it can fetch or compute again.
//!
//! Embeddings, scores and LLM replies share one SQLite file, in which each model has a [`Shelf`]. A cache
//! that fails costs time and never a result, so [`Cache`] returns no error: it misses, and has a finding.

mod database;
mod old_folders;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Result};
use serde::Serialize;

use crate::hash;
use database::{Database, Fault};

const DEFAULT_LIMIT: u64 = 10_000_000_000;
/// How long a cache that another process keeps locked is left alone, so that not every batch waits for it.
const REST: Duration = Duration::from_secs(60);

/// `FALSUM_CACHE`, or else `falsum` in the user's cache folder. It may not exist yet.
pub fn root() -> Result<PathBuf> {
    let chosen = std::env::var_os("FALSUM_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(dirs::cache_dir()?.join("falsum"))).ok_or_else(|| {
        Error::blocked("this user has no cache folder", "Set FALSUM_CACHE to a folder that you may write to.")
    })
}

/// What a result is found by on its shelf.
pub type Key = [u8; 16];

/// The key of a pair of texts.
pub fn key([first, second]: [&str; 2]) -> Key {
    let length = (first.len() as u64).to_le_bytes();
    let digest = hash::digest(&[&length, first.as_bytes(), second.as_bytes()].concat());
    std::array::from_fn(|index| digest[index])
}

/// What a shelf holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// A model's vectors.
    Embeddings,
    /// A local model's scores of pairs.
    Scores,
    /// An LLM's replies. They were paid for, so they are evicted last.
    Replies,
    /// What a server last said of its model, without which its replies can't be found while it is down.
    Identity,
}

/// The results of one model, used in one way.
#[derive(Debug, Clone)]
pub struct Shelf {
    /// It must differ whenever a key's result would.
    pub name: String,
    /// What the results are.
    pub kind: Kind,
    /// The model, as people know it.
    pub model: String,
}

/// How much of one kind the cache holds for one model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Holding {
    /// `embeddings`, `scores` or `replies`.
    pub kind: String,
    /// The model's name.
    pub model: String,
    /// How many results.
    pub items: u64,
    /// Their size, without the keys and the index.
    pub bytes: u64,
}

/// Where the cache is, and how large it may grow.
#[derive(Debug, Clone)]
pub struct Store {
    /// The folder of its file.
    pub root: PathBuf,
    /// The most bytes that the file may have.
    pub limit: u64,
}

impl Store {
    /// The one that `FALSUM_CACHE` and `FALSUM_CACHE_LIMIT` describe.
    pub fn of_user() -> Result<Self> {
        let limit = std::env::var_os("FALSUM_CACHE_LIMIT").filter(|limit| !limit.is_empty());
        let limit = limit.map_or(Ok(DEFAULT_LIMIT), |limit| parse_size(&limit.to_string_lossy()))?;
        Ok(Self { root: root()?, limit })
    }

    /// The database. Its name has the layout's version, so that two versions of Falsum can share a folder.
    pub fn file(&self) -> PathBuf {
        self.root.join("results-1.sqlite")
    }

    /// What it holds. Nothing is created or mended.
    pub fn holdings(&self) -> Result<Vec<Holding>> {
        Database(self).holdings().map_err(|fault| {
            let cause = format!("the cache can't be read: {fault}");
            Error::input(cause, "`falsum cache clear` starts it afresh.").in_file(self.file())
        })
    }

    /// The size of its file.
    pub fn bytes(&self) -> u64 {
        self.file().metadata().map_or(0, |file| file.len())
    }

    /// The size of what earlier versions cached, which nothing reads now.
    pub fn old_bytes(&self) -> u64 {
        old_folders::bytes(&self.root)
    }

    /// Removes every result, those of earlier versions too. Data sets stay.
    pub fn clear(&self) -> Result<()> {
        old_folders::remove(&self.root)?;
        let file = self.file();
        // Emptying it is safe beside other processes, but needs room on the disk.
        if file.exists() && Database(self).reset().is_err() {
            std::fs::remove_file(&file).map_err(|error| Error::writing(&file, &error))?;
        }
        Ok(())
    }
}

fn parse_size(text: &str) -> Result<u64> {
    const UNITS: [(&str, f64); 5] = [("", 1.0), ("k", 1e3), ("m", 1e6), ("g", 1e9), ("t", 1e12)];
    let lower = text.trim().to_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let (prefix, is_binary) =
        unit.strip_suffix("ib").map_or((unit.trim_end_matches('b'), false), |prefix| (prefix, true));
    let power = UNITS.iter().position(|(name, _)| *name == prefix);
    let scale = power.map(|power| if is_binary { 1024f64.powi(power as i32) } else { UNITS[power].1 });
    // A bare number is refused: someone who meant gigabytes would lose all that they had cached.
    match number.trim().parse::<f64>().ok().zip(scale) {
        Some((number, scale)) if number >= 0.0 && !unit.is_empty() => Ok((number * scale) as u64),
        _ => Err(Error::usage(
            format!("FALSUM_CACHE_LIMIT is {}", quoted(text)),
            "Give it a size with a unit, such as 500MB or 20GB.",
        )),
    }
}

/// One shelf of the cache. Any number of threads and processes may use it at once.
pub struct Cache {
    store: Result<Store>,
    shelf: Shelf,
    trouble: Mutex<Trouble>,
}

#[derive(Default)]
struct Trouble {
    finding: Option<Finding>,
    rests_until: Option<Instant>,
}

impl Cache {
    /// A shelf of the user's cache. No file is touched until it is used.
    pub fn of_user(shelf: Shelf) -> Self {
        Self { store: Store::of_user(), shelf, trouble: Mutex::default() }
    }

    /// A shelf of this store.
    pub fn new(store: Store, shelf: Shelf) -> Self {
        Self { store: Ok(store), shelf, trouble: Mutex::default() }
    }

    /// Each key's result, if the cache has it intact.
    pub fn get(&self, keys: &[Key]) -> Vec<Option<Vec<u8>>> {
        let found = (!keys.is_empty()).then(|| self.attempt(|database| database.get(&self.shelf, keys)));
        found.flatten().unwrap_or_else(|| vec![None; keys.len()])
    }

    /// Keeps these results, and evicts the least recently used to stay within the limit.
    pub fn put(&self, results: &[(Key, Vec<u8>)]) {
        if !results.is_empty() {
            self.attempt(|database| database.put(&self.shelf, results));
        }
    }

    /// What last went wrong, if anything has.
    pub fn finding(&self) -> Option<Finding> {
        self.trouble().finding.clone()
    }

    fn attempt<T>(&self, action: impl Fn(&Database) -> Result<T, Fault>) -> Option<T> {
        // It is held throughout, so that threads queue here and don't poll SQLite's lock.
        let mut trouble = self.trouble();
        if trouble.rests_until.is_some_and(|end| Instant::now() < end) {
            return None;
        }
        let store = self.store.as_ref();
        let store =
            store.inspect_err(|error| trouble.finding = Some(unusable(error.cause(), error.remedy())));
        let store = store.ok()?;
        let (database, file) = (Database(store), store.file());
        let mut done = action(&database);
        if done.as_ref().is_err_and(Fault::is_damage) {
            let message = format!("The cache, {}, was damaged, and has been started afresh.", file.display());
            trouble.finding = Some(Finding::warn(Code::CacheDamaged, message));
            done = database.reset().and_then(|()| action(&database));
        }
        done.inspect_err(|fault| {
            trouble.rests_until = fault.is_busy().then(|| Instant::now() + REST);
            let remedy = "Set FALSUM_CACHE to a folder that has room, and that you may write to.";
            trouble.finding = Some(unusable(&format!("{}: {fault}", file.display()), remedy));
        })
        .ok()
    }

    fn trouble(&self) -> MutexGuard<'_, Trouble> {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn unusable(cause: &str, remedy: &str) -> Finding {
    let message = format!(
        "The cache can't be used ({cause}), so the next run will compute or ask for these results again. {remedy}"
    );
    Finding::warn(Code::CacheUnusable, message)
}
