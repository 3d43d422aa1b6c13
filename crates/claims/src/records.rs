//! The files that hold what was promised, which no command's output may replace.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use falsum_data::output::{Guard, real_path};
use falsum_evidence::{Error, Result};

use crate::{claim, json, ledger};

/// More than any first entry, which at its longest holds a spec.
const LONGEST_ENTRY: u64 = 8 << 20;

/// The guard that a command holds while it runs. Besides its inputs, it keeps ledgers and claims' files.
pub fn guard() -> Guard {
    Guard::new(veto)
}

fn veto(path: &Path) -> Result<()> {
    let Some(real) = real_path(path) else { return Ok(()) };
    let error = if real.ends_with(ledger::DEFAULT_PATH) || starts_as_a_ledger(&real) {
        Error::usage("this is a ledger, which is only ever added to", "Give the output another name.")
    } else if let Some(owned) = claim::refusal_to_replace(&real) {
        owned
    } else {
        return Ok(());
    };
    Err(error.in_file(path))
}

/// An export is chained too, but is a copy, and says which schema it has.
fn starts_as_a_ledger(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let mut lines = BufReader::new(file.take(LONGEST_ENTRY)).lines().map_while(Result::ok);
    let first = lines.find(|line| !line.trim().is_empty()).unwrap_or_default();
    json::parse(first.trim_start_matches('\u{feff}')).is_ok_and(|entry| {
        ["seal", "prev_seal", "schema_version"].map(|key| entry.get(key).is_some()) == [true, true, false]
    })
}
