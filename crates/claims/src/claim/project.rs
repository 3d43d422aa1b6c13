//! Where claims live on disk, and the rule that nothing is written outside a claim's folder.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use falsum_evidence::wording::{did_you_mean, quoted, shell_word};
use falsum_evidence::{Error, Result};
use serde::Serialize;
use serde_json::Value;

use crate::json::{Json, Style};
use crate::ledger;

/// The version of specs, locks, verdicts and ledger entries that Falsum writes.
pub(super) const FORMAT: u32 = 1;
pub(super) const CLAIMS: &str = ".falsify";
pub(super) const SPEC: &str = "spec.yaml";
pub(super) const LOCK: &str = "spec.lock.json";
pub(super) const VERDICT: &str = "verdict.json";
pub(super) const RUN_META: &str = "run_meta.json";
pub(super) const STDOUT: &str = "stdout.txt";
pub(super) const RESULT: &str = "result.json";
pub(super) const LATEST_RUN: &str = "latest_run";
pub(super) const RUNS: &str = "runs";
const LONGEST_NAME: usize = 200;

/// A folder that holds `.falsify/`, and the ledger that its claims are sealed in.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Project {
    /// Commands run here, and a spec's paths start here. By default, the working directory.
    pub root: PathBuf,
    /// By default, `mm_ledger.jsonl` in the root.
    pub ledger: Option<PathBuf>,
}

impl Project {
    /// The project in `root`, with its usual ledger.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), ledger: None }
    }

    /// The ledger that was named, or else the usual one.
    pub fn ledger_path(&self) -> PathBuf {
        self.ledger.clone().unwrap_or_else(|| self.root.join(ledger::DEFAULT_PATH))
    }

    /// The project of a ledger: the folder beside it, or else the working directory, if either has claims.
    pub fn around(ledger: &Path) -> Option<Self> {
        let root = ledger.parent().into_iter().chain([Path::new("")]).find(|root| root.join(CLAIMS).is_dir());
        root.map(|root| Self { root: root.to_owned(), ledger: Some(ledger.to_owned()) })
    }

    /// A ledger that is kept elsewhere may be other projects' too.
    pub(super) fn holds_its_ledger(&self) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        let both = real(&self.ledger_path()).zip(real(self.working_directory()));
        self.ledger.is_none() || both.is_some_and(|(ledger, root)| ledger.starts_with(root))
    }

    pub(super) fn working_directory(&self) -> &Path {
        if self.root.as_os_str().is_empty() { Path::new(".") } else { &self.root }
    }

    /// The folder of a claim that may not exist yet.
    pub(super) fn folder(&self, name: &str) -> Result<Folder> {
        let is_odd = |c: char| c.is_control() || "/\\:".contains(c);
        if name.is_empty()
            || name.len() > LONGEST_NAME
            || name.starts_with(['.', '-'])
            || name.contains(is_odd)
        {
            return Err(Error::usage(
                format!("{} can't name a claim", quoted(name)),
                "A name is one folder's, such as `reranker-gain`: no slash or colon, and no dot or dash first.",
            ));
        }
        let path = self.root.join(CLAIMS).join(name);
        refuse_link(&path)?;
        falsum_data::root::check(&path)?;
        refuse_link(&path.join(RUNS))?;
        Ok(Folder { name: name.to_owned(), path })
    }

    /// The folder of a claim that exists.
    pub(super) fn claim(&self, name: &str) -> Result<Folder> {
        let folder = self.folder(name)?;
        if folder.holds_a_claim() {
            return Ok(folder);
        }
        let remedy = match self.names()? {
            names if names.is_empty() => format!("Start it with `{}`.", folder.command("init")),
            names => did_you_mean(name, names),
        };
        Err(Error::usage(format!("there is no claim {} in {CLAIMS}", quoted(name)), remedy))
    }

    /// The claims' names, sorted.
    pub(super) fn names(&self) -> Result<Vec<String>> {
        // A mistyped root would otherwise pass the guard as a project without claims.
        if !self.working_directory().is_dir() {
            return Err(Error::usage("there is no such folder", "Check --root.").in_file(&self.root));
        }
        let claims = self.root.join(CLAIMS);
        Ok(names_in(&claims)?.into_iter().filter(|name| holds_a_claim(&claims.join(name))).collect())
    }
}

fn holds_a_claim(folder: &Path) -> bool {
    folder.join(SPEC).exists() || folder.join(LOCK).exists()
}

fn refuse_link(path: &Path) -> Result<()> {
    if path.is_symlink() {
        let error = Error::input("this is a link to another folder", "Replace it with the folder itself.");
        return Err(error.in_file(path));
    }
    Ok(())
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    falsum_data::root::check(folder)?;
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(|error| Error::reading(folder, &error))?,
    };
    let mut names: Vec<_> =
        entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    Ok(names)
}

/// `.falsify/NAME`.
#[derive(Debug, Clone)]
pub(super) struct Folder {
    pub(super) name: String,
    pub(super) path: PathBuf,
}

impl Folder {
    pub(super) fn holds_a_claim(&self) -> bool {
        holds_a_claim(&self.path)
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub(super) fn run(&self, id: &str) -> PathBuf {
        self.path.join(RUNS).join(id)
    }

    /// The runs that have a folder, oldest first.
    pub(super) fn run_ids(&self) -> Result<Vec<String>> {
        let ids = names_in(&self.path.join(RUNS))?;
        Ok(ids.into_iter().filter(|id| is_run_id(id) && !self.run(id).is_symlink()).collect())
    }

    /// The command line that does `verb` to this claim.
    pub(super) fn command(&self, verb: &str) -> String {
        format!("falsum claim {verb} {}", shell_word(&self.name))
    }
}

/// Whether this looks like `20261225T053841_269065Z`, and so is safe in a path.
pub(super) fn is_run_id(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_digit())
        && id.chars().all(|c| c.is_ascii_digit() || "T_Z".contains(c))
}

/// Writes a file of a claim. A link in its place is replaced, never followed.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if path.is_symlink() {
        remove(path)?;
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(|error| Error::writing(folder, &error))?;
    }
    falsum_data::output::write_bytes(path, bytes)
}

/// Writes JSON as the Falsification Engine does: sorted, indented and in ASCII.
pub(super) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, (Json::from_typed(value)?.render(Style::INDENTED) + "\n").as_bytes())
}

pub(super) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::writing(path, &error)),
        _ => Ok(()),
    }
}

/// Reads JSON, in which Python's `NaN` is `null`.
pub(super) fn parse_json(text: &str) -> Result<Value> {
    crate::json::parse(text.trim_start_matches('\u{feff}'))?.to_typed().map_err(Error::unexpected)
}

/// Reads a claim's JSON file, or gives `None` if there is none. A newer format is refused.
pub(super) fn read_json(path: &Path) -> Result<Option<Value>> {
    falsum_data::root::check(path)?;
    if !path.exists() {
        return Ok(None);
    }
    let value = parse_json(&falsum_data::input::read_text(path)?);
    value
        .and_then(|value| refuse_newer(value["format"].as_u64()).map(|()| Some(value)))
        .map_err(|e| e.in_file(path))
}

pub(super) fn refuse_newer(format: Option<u64>) -> Result<()> {
    falsum_data::json::refuse_newer(format, FORMAT.into())
}
