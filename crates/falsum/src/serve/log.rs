//! The log of decisions: JSON Lines, with the columns that `route apply --explain` writes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use falsum_data::output;
use serde_json::{Map, Value, json};

use falsum_evidence::Code;

use crate::route::Routed;
use crate::{Error, Finding, Result};

const FORMAT: u64 = 1;
/// The field that has the format's version, and so marks a file as a log.
const MARK: &str = "log_format";

pub(super) struct Log {
    path: PathBuf,
    /// The file, and why the last write failed if it did.
    state: Mutex<(File, Option<Finding>)>,
}

impl Log {
    /// Refuses to add to anything but an earlier log.
    pub fn check(path: &Path) -> Result<()> {
        output::check_writable(path)?;
        let refused = |cause| {
            Err(Error::usage(cause, "Give `--log` a new file, such as decisions.jsonl.").in_file(path))
        };
        if output::is_stream(path) {
            return refused("a pipe's reader could hold up every request");
        }
        let first = File::open(path).ok().and_then(|file| BufReader::new(file).lines().next());
        let format =
            |line: io::Result<String>| serde_json::from_str::<Value>(&line.ok()?).ok()?[MARK].as_u64();
        match first.map(format) {
            Some(None) => refused("this file isn't a log of decisions"),
            Some(format) => {
                falsum_data::json::refuse_newer(format, FORMAT).map_err(|error| error.in_file(path))
            }
            None => Ok(()),
        }
    }

    /// It holds users' texts, so only its owner may read a new one.
    pub fn open(path: &Path) -> Result<Self> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.read(true).append(true).create(true).open(path).and_then(end_last_line);
        Ok(Self {
            state: Mutex::new((file.map_err(|error| Error::writing(path, &error))?, None)),
            path: path.into(),
        })
    }

    /// Adds all of the lines or none. Only the first failure in a row comes with a finding.
    pub fn append(&self, lines: &str) -> Result<(), Option<Finding>> {
        let (file, fault) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let written = file.metadata().and_then(|before| {
            file.write_all(lines.as_bytes()).inspect_err(|_| drop(file.set_len(before.len())))
        });
        let earlier = fault.take();
        written.map_err(|error| {
            let message = format!("Decisions go on, but {} is missing them: {error}.", self.path.display());
            *fault = Some(Finding::warn(Code::LogFailing, message));
            fault.clone().filter(|_| earlier.is_none())
        })
    }

    pub fn fault(&self) -> Option<Finding> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).1.clone()
    }
}

/// An editor or a crash may have left it open.
fn end_last_line(mut file: File) -> io::Result<File> {
    let mut last = [b'\n'];
    if file.metadata()?.len() > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    if last != [b'\n'] {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

/// Each row as it came, with an id if it had none, the scores that were computed for it, their explanations and its decision.
pub(super) fn lines(rows: Vec<Value>, routed: &[Routed], policy_sha256: &str) -> String {
    let now = format!("{:.3}", jiff::Timestamp::now());
    let line = |(mut row, routed): (Value, &Routed)| {
        if row["id"].is_null() {
            static COUNT: AtomicU64 = AtomicU64::new(0);
            row["id"] =
                format!("{now}-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed)).into();
        }
        if let Some(fields) = row.as_object_mut() {
            routed.scores.keys().for_each(|critic| _ = fields.shift_remove(&format!("{critic}_unscored")));
        }
        for critic in &routed.computed {
            row[critic] = routed.scores[critic].into();
            let parts: Map<_, _> =
                serde_json::from_value(json!(routed.explanations.get(critic))).unwrap_or_default();
            parts.into_iter().for_each(|(part, value)| row[format!("{critic}_{part}")] = value);
        }
        for (critic, why) in &routed.unscored {
            row[format!("{critic}_unscored")] = why.as_str().into();
        }
        row["decision"] = routed.decision.name().into();
        row["decided_by"] = routed.decided_by.as_deref().into();
        row["decided_at"] = now.as_str().into();
        row["policy_sha256"] = policy_sha256.into();
        row[MARK] = FORMAT.into();
        format!("{row}\n")
    };
    rows.into_iter().zip(routed).map(line).collect()
}
