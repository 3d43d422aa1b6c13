//! The options for runs, when the input is a plain table in their place.

use falsum_evidence::{Error, Result};

use super::runs::RunOptions;
use super::tables::TableInput;

/// Refuses an option that is set and isn't `usable` with `input`: ignoring it would be a silent misread.
pub fn refuse_all_but(usable: &[&str], options: &RunOptions, input: &str, remedy: &str) -> Result<()> {
    if options.depth == Some(0) {
        return Err(Error::usage("the depth is 0", "Give --depth a number from 1 up."));
    }
    let fields = |options: &RunOptions| serde_json::to_value(options).map_err(Error::unexpected);
    let (given, defaults) = (fields(options)?, fields(&RunOptions::default())?);
    let mut set =
        given.as_object().into_iter().flatten().filter(|(name, value)| defaults[name.as_str()] != **value);
    match set.find(|(name, _)| !usable.contains(&name.as_str())) {
        Some((name, _)) => {
            Err(Error::usage(format!("--{} doesn't apply to {input}", name.replace('_', "-")), remedy))
        }
        None => Ok(()),
    }
}

/// The table, with the options' choice of rows and sheet where it has none of its own.
pub fn located(table: &TableInput, options: &RunOptions) -> TableInput {
    let mut table = table.clone();
    table.rows = table.rows.or_else(|| options.rows.clone());
    table.sheet = table.sheet.or_else(|| options.sheet.clone());
    table
}
