//! Records of a ledger's state that are kept outside it: in a file, or in a peer's ledger.

use falsum_data::input::FileInput;
use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Error, Finding, Level, Result};
use serde::Serialize;

use super::entry::{FORMAT, FORMAT_KEY, check_format};
use super::{Entry, Ledger};
use crate::json::{self, Fields, Value};
use crate::time::{self, Timestamp};

/// The head and the hash of a ledger that has no file.
pub(super) const EMPTY: &str = "empty";

/// How a ledger compares with an earlier state of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Continuity {
    /// Not a byte has changed.
    Intact,
    /// The earlier entries are all still there.
    Extended,
    /// Some of them are gone or rewritten.
    Replaced,
}

/// A ledger's state at one moment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Anchor {
    /// How many entries it had.
    pub entries: usize,
    /// The seal of the last.
    pub head: String,
    /// The SHA-256 of the file.
    pub hash: String,
}

impl Anchor {
    /// The state of a ledger now.
    pub fn of(ledger: &Ledger) -> Self {
        Self {
            entries: ledger.chain.seals.len(),
            head: ledger.chain.head().unwrap_or(EMPTY).to_owned(),
            hash: ledger.hash().unwrap_or_else(|| EMPTY.to_owned()),
        }
    }

    /// The anchor of `ledger` as it is stored.
    pub fn to_fields(&self, ledger: &Ledger) -> Fields {
        self.under(["entry_count", "head_seal", "anchor_hash"])
            .with("_type", "anchor")
            .with(FORMAT_KEY, FORMAT)
            .with("ts", time::to_seconds(Timestamp::now()))
            .with("ledger_path", ledger.path.display().to_string())
            .with("chain_ok", ledger.chain.is_intact())
    }

    /// Every anchor in a file.
    pub fn read_all(file: &FileInput) -> Result<Vec<Self>> {
        let read = |fields| Self::from_keys(&fields, ["entry_count", "head_seal", "anchor_hash"]);
        let anchors: Option<_> = read_saved(file, "anchor")?.into_iter().map(read).collect();
        let cause = "an anchor lacks its `entry_count` or its `head_seal`";
        anchors.ok_or_else(|| Error::input(cause, "Use another copy of it.").in_file(file.name()))
    }

    /// The entry by which one ledger bears witness to the state of the peer called `name`.
    pub fn to_peer_witness(&self, name: &str) -> Fields {
        self.under(PEER_KEYS).with("_type", "peer_witness").with("peer", name)
    }

    /// The peer that an entry bears witness to, and its state then.
    pub fn from_peer_witness(entry: &Entry) -> Option<(&str, Self)> {
        let name = entry.fields.text("peer").filter(|_| entry.kind() == Some("peer_witness"))?;
        Some((name, Self::from_keys(&entry.fields, PEER_KEYS)?))
    }

    fn under(&self, [entries, head, hash]: [&str; 3]) -> Fields {
        Fields::new().with(entries, self.entries).with(head, &self.head).with(hash, &self.hash)
    }

    pub(super) fn from_keys(fields: &Fields, [entries, head, hash]: [&str; 3]) -> Option<Self> {
        Some(Self {
            entries: fields.count(entries)?.try_into().ok()?,
            head: fields.text(head)?.to_owned(),
            hash: fields.text(hash).unwrap_or_default().to_owned(),
        })
    }

    /// Whether `ledger`, whose state is `now`, continues this state. `witness` starts the message.
    pub fn compare(&self, ledger: &Ledger, now: &Self, code: Code, witness: &str) -> (Continuity, Finding) {
        let Self { entries, .. } = *self;
        let bears_head = entries == 0 || ledger.chain.seals.get(entries - 1) == Some(&self.head);
        let is_edited = ledger.chain.faults.iter().any(|fault| fault.entries_before < entries);
        let (continuity, state) = if self.hash == now.hash {
            (Continuity::Intact, "The ledger is intact: not a byte has changed".into())
        } else if now.entries < entries {
            (
                Continuity::Replaced,
                format!("The ledger was truncated or replaced: it now has {}", now.entries),
            )
        } else if !bears_head || is_edited {
            (Continuity::Replaced, "The ledger was rewritten or replaced: they are no longer the same".into())
        } else {
            let added = now.entries - entries;
            (
                Continuity::Extended,
                format!("The ledger was only extended: they are all there, and {added} more"),
            )
        };
        let level = if continuity == Continuity::Replaced { Level::Fail } else { Level::Ok };
        let message = format!("{witness} saw {}. {state}.", counted(entries, "entry", "entries"));
        (continuity, Finding::new(level, code, message))
    }
}

const PEER_KEYS: [&str; 3] = ["peer_entries", "peer_head_seal", "peer_anchor"];

/// The objects of one `_type` in a file. It may hold one, or one a line, or a command's output:
/// people keep these by redirecting it.
pub(super) fn read_saved(file: &FileInput, kind: &str) -> Result<Vec<Fields>> {
    let (path, text) = (file.name(), file.read_text()?);
    let in_file = |error: json::SyntaxError| Error::from(error).in_file(path);
    let values = match json::parse(&text) {
        Ok(whole) => vec![whole],
        Err(error) if text.lines().any(|line| line.trim() == "{") => return Err(in_file(error)),
        Err(_) => {
            let lines = (1..).zip(text.lines()).filter(|(_, line)| line.trim_start().starts_with('{'));
            let parsed = lines
                .map(|(line, text)| json::parse(text).map_err(|error| json::SyntaxError { line, ..error }));
            parsed.collect::<Result<_, _>>().map_err(in_file)?
        }
    };
    let objects = values.iter().filter_map(|value: &Value| value.get(kind).unwrap_or(value).as_object());
    let found: Vec<_> = objects
        .filter(|fields| fields.text("_type") == Some(kind))
        .map(|fields| fields.clone().into_owned())
        .collect();
    found.iter().try_for_each(check_format).map_err(|error| error.in_file(path))?;
    if found.is_empty() {
        let remedy = "Name a file that `falsum ledger anchor` or `falsum ledger certify` wrote with -o.";
        return Err(Error::input(format!("there is no {kind} in this file"), remedy).in_file(path));
    }
    Ok(found)
}
