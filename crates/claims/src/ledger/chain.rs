use std::path::Path;

use falsum_evidence::wording::{counted, shell_word};
use falsum_evidence::{Code, Error, Finding};

use super::entry::{GENESIS, SHORT_SEAL};
use crate::json::{self, Object, Value};

/// A report names this many faults, and counts the rest.
const FAULTS_SHOWN: usize = 10;

/// What is wrong with a line of a ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flaw {
    /// It isn't an entry at all, for this reason.
    Malformed(&'static str),
    /// It is the last line, and its writer stopped halfway.
    Torn,
    /// Its fields don't give its seal.
    BadSeal,
    /// It is the first entry, and doesn't say so.
    NoGenesis,
    /// Its `prev_seal` isn't the seal of the entry before.
    BrokenLink,
    /// It is gone, and was a retraction.
    LostRetraction,
}

impl Flaw {
    fn code(self) -> Code {
        match self {
            Self::Malformed(_) => Code::MalformedEntry,
            Self::Torn => Code::TornLine,
            Self::BadSeal => Code::BadSeal,
            Self::NoGenesis => Code::NoGenesis,
            Self::BrokenLink => Code::BrokenLink,
            Self::LostRetraction => Code::LostRetraction,
        }
    }

    fn cause(self) -> String {
        match self {
            Self::Malformed(reason) => format!("this line is malformed: {reason}"),
            Self::Torn => "the last line is torn: its writer stopped halfway".into(),
            Self::BadSeal => "this entry's seal doesn't match its fields: it was edited after sealing".into(),
            Self::NoGenesis => "the first entry's `prev_seal` isn't `genesis`: the start is missing".into(),
            Self::LostRetraction => "a retraction has been removed from the ledger".into(),
            Self::BrokenLink => {
                "the link to the entry before is broken: one was removed, added or moved".into()
            }
        }
    }

    pub(super) fn to_error(self, ledger: &Path) -> Error {
        let remedy = match self {
            Self::Torn => {
                let ledger = shell_word(&ledger.display().to_string());
                format!("Set it aside with `falsum ledger repair --ledger {ledger}`; no whole entry is lost.")
            }
            Self::LostRetraction => format!(
                "Restore the ledger, or run `falsum ledger retract` again for each claim in {}.",
                super::retractions::copies_of(ledger).display()
            ),
            _ => "Restore the ledger from a copy that you trust.".into(),
        };
        Error::drift(self.cause(), remedy).in_file(ledger)
    }
}

/// A flaw, and where it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fault {
    /// Counted from 1.
    pub line: u64,
    /// What is wrong there.
    pub flaw: Flaw,
    pub(super) entries_before: usize,
}

impl Fault {
    pub(super) fn to_error(self, ledger: &Path) -> Error {
        self.flaw.to_error(ledger).at_line(self.line)
    }
}

/// What checking every seal and link found.
#[derive(Debug, Clone, Default)]
pub struct Chain {
    /// The stored seal of each entry, in order.
    pub seals: Vec<String>,
    /// What is wrong, in order.
    pub faults: Vec<Fault>,
    signed: usize,
}

impl Chain {
    /// Whether there are entries, and nothing is wrong with them.
    pub fn is_intact(&self) -> bool {
        self.faults.is_empty() && !self.seals.is_empty()
    }

    /// The last entry's seal.
    pub fn head(&self) -> Option<&str> {
        self.seals.last().map(String::as_str)
    }

    pub(super) fn add_fault(&mut self, line: u64, flaw: Flaw) {
        self.faults.push(Fault { line, flaw, entries_before: self.seals.len() });
    }

    pub(super) fn add(&mut self, line: u64, link: Link) {
        let previous = link.previous.as_deref();
        let broken = match self.head() {
            None => {
                (!previous.is_some_and(|seal| seal.eq_ignore_ascii_case(GENESIS))).then_some(Flaw::NoGenesis)
            }
            head => (previous != head).then_some(Flaw::BrokenLink),
        };
        for flaw in broken.into_iter().chain((!link.is_sealed).then_some(Flaw::BadSeal)) {
            self.add_fault(line, flaw);
        }
        self.signed += usize::from(link.is_signed);
        self.seals.push(link.seal);
    }

    /// The state of the chain of the ledger at `path`, for people.
    pub fn findings(&self, path: &Path) -> Vec<Finding> {
        let entries = |count| counted(count, "entry", "entries");
        let shown = self.faults.iter().take(FAULTS_SHOWN);
        let mut findings: Vec<_> =
            shown.map(|fault| Finding::fail(fault.flaw.code(), fault.to_error(path).to_string())).collect();
        if self.faults.len() > FAULTS_SHOWN {
            findings.push(Finding::fail(
                Code::MoreFaults,
                format!("There are {} faults in all.", self.faults.len()),
            ));
        } else if self.is_intact() {
            let message = format!("Every seal and link holds, over {}.", entries(self.seals.len()));
            findings.push(Finding::ok(Code::Chain, message));
        } else if self.faults.is_empty() {
            let message = format!("{} is missing or empty, so it proves nothing.", path.display());
            findings.push(Finding::fail(Code::EmptyLedger, message));
        }
        let short = self.seals.iter().filter(|seal| seal.len() == SHORT_SEAL).count();
        if short > 0 {
            let message = format!(
                "The old {SHORT_SEAL}-digit seal, which is easier to forge, is on {}.",
                entries(short)
            );
            findings.push(Finding::info(Code::ShortSeals, message));
        }
        if self.signed > 0 {
            let message =
                format!("A signature is on {}. Falsum checks seals, not signatures.", entries(self.signed));
            findings.push(Finding::info(Code::UncheckedSignatures, message));
        }
        findings
    }
}

/// What the chain needs of one entry.
pub(super) struct Link {
    pub seal: String,
    pub is_sealed: bool,
    previous: Option<String>,
    is_signed: bool,
}

impl Link {
    pub fn of(fields: &Object) -> Self {
        Self {
            seal: fields.text("seal").unwrap_or_default().to_owned(),
            is_sealed: super::is_sealed(fields),
            previous: fields.text("prev_seal").map(str::to_owned),
            is_signed: fields.get("sig").is_some(),
        }
    }
}

/// Reads one line. Only the last can be torn: it is then the start of an entry, or, after a power
/// cut, ends in zero bytes.
pub(super) fn parse_line(line: &[u8], is_last: bool) -> Result<Object<'_>, Flaw> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let (reason, is_cut_short) = match std::str::from_utf8(line).map(json::parse) {
        Ok(Ok(Value::Object(fields))) => return Ok(fields),
        Ok(Ok(_)) => ("it isn't a JSON object", false),
        Ok(Err(error)) => (error.cause, error.is_cut_short),
        Err(error) => ("it isn't UTF-8", error.error_len().is_none()),
    };
    let is_torn = is_last && matches!(line, [b'{' | 0, ..]) && (is_cut_short || line.ends_with(b"\0"));
    Err(if is_torn { Flaw::Torn } else { Flaw::Malformed(reason) })
}
