//! Replies in one file that can be committed, so that a result can be recomputed without the server.
//!
//! It is JSON Lines, sorted by key. It holds no prompt, no address and no credential.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use falsum_data::{cache, hash, input, output};
use falsum_evidence::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{LlmProvenance, Query, Reply};

const FORMAT: u32 = 1;

/// The SHA-256 of all that a reply depends on, whichever server and wire format it came through.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Key(String);

impl Key {
    pub fn new(llm: &LlmProvenance, query: &Query) -> Self {
        let asked = (&llm.name, llm.temperature, llm.max_tokens, query.system, &query.prompt, query.repeat);
        Self(hash::sha256(&serde_json::to_vec(&asked).expect("strings and numbers are JSON")))
    }

    pub fn in_cache(&self) -> cache::Key {
        cache::key(["", &self.0])
    }

    /// A number in [0, 1] that differs from key to key.
    pub fn fraction(&self) -> f64 {
        f64::from(u8::from_str_radix(&self.0[..2], 16).unwrap_or_default()) / 255.0
    }
}

#[derive(Serialize, Deserialize)]
struct Line<K, R> {
    format: u32,
    key: K,
    reply: R,
}

#[derive(Default)]
struct Replies {
    by_key: BTreeMap<Key, Reply>,
    has_new: bool,
}

pub(super) struct Record {
    path: PathBuf,
    replies: Mutex<Replies>,
}

impl Record {
    /// A file that doesn't exist yet is an empty record.
    pub fn open(path: &Path) -> Result<Self> {
        // It is an input even before it exists, so that no output is given its name.
        falsum_data::root::check(path)?;
        let _lock = output::lock_for_update(path);
        Ok(Self {
            path: path.to_owned(),
            replies: Mutex::new(Replies { by_key: read(path)?, has_new: false }),
        })
    }

    pub fn get(&self, key: &Key) -> Option<Reply> {
        self.replies().by_key.get(key).cloned()
    }

    pub fn add(&self, key: &Key, reply: &Reply) {
        let mut replies = self.replies();
        replies.has_new |= replies.by_key.insert(key.clone(), reply.clone()).is_none();
    }

    /// The file is read again first, under a lock, since another critic or process may have added to it.
    pub fn save(&self) -> Result<()> {
        let mut replies = self.replies();
        if !std::mem::take(&mut replies.has_new) {
            return Ok(());
        }
        let _lock = output::lock_for_update(&self.path);
        replies.by_key.append(&mut read(&self.path)?);
        output::write_atomically(&self.path, |file| {
            replies.by_key.iter().try_for_each(|(key, reply)| {
                let line =
                    serde_json::to_string(&Line { format: FORMAT, key, reply }).map_err(Error::unexpected)?;
                writeln!(file, "{line}").map_err(|error| Error::writing(&self.path, &error))
            })
        })
    }

    fn replies(&self) -> MutexGuard<'_, Replies> {
        self.replies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn read(path: &Path) -> Result<BTreeMap<Key, Reply>> {
    if !path.exists() {
        return output::check_creatable(path).map(|()| BTreeMap::new());
    }
    let text = input::read_text(path)?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    lines.map(|(line, number)| parse(line).map_err(|error| error.in_file(path).at_line(number))).collect()
}

fn parse(line: &str) -> Result<(Key, Reply)> {
    let foreign =
        |_| Error::input("this isn't a recorded reply", "Give --replies a file that it wrote, or a new one.");
    let json: serde_json::Value = serde_json::from_str(line).map_err(foreign)?;
    falsum_data::json::refuse_newer(json["format"].as_u64(), FORMAT.into())?;
    serde_json::from_value(json).map(|line: Line<Key, Reply>| (line.key, line.reply)).map_err(foreign)
}
