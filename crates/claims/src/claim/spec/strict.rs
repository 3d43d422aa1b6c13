//! What a spec must meet to get a new lock: every word of it means something, and nothing is secret.
//!
//! A spec that is locked already isn't held to this, since its text can't change.

use falsum_data::secrets::Secrets;
use falsum_evidence::Result;
use falsum_evidence::wording::{did_you_mean, quoted};

use super::{Field, experiment};
use crate::yaml::{Node, Value};

const ROOT_KEYS: [&str; 8] =
    ["claim", "falsification", "experiment", "depends_on", "kind", "format", "environment", "artifacts"];
const CRITERION_KEYS: [&str; 3] = ["metric", "direction", "threshold"];
/// The last two are the Falsification Engine's.
const SECTIONS: [(&str, &[&str]); 4] = [
    (
        "falsification",
        &["failure_criteria", "minimum_sample_size", "sample_size", "stopping_rule", "attempts", "alpha"],
    ),
    ("experiment", &experiment::KEYS),
    ("environment", &["python", "packages"]),
    ("artifacts", &["outputs"]),
];
const DECIMAL_POINT: &str = "Write a number with a decimal point and no separators, as in `0.5` or `1000`.";

/// Refuses the first thing that would be hashed and then ignored, misread or published.
pub(in crate::claim) fn check(tree: &Node) -> Result<()> {
    let root = Field::root(tree);
    refuse_unknown(&root, &ROOT_KEYS)?;
    for (name, known) in SECTIONS {
        root.maybe(name, |section| refuse_unknown(section, known))?;
    }
    root.maybe("kind", Field::text)?;
    root.maybe("format", Field::count::<u32>)?;
    for criterion in root.required("falsification")?.required("failure_criteria")?.items() {
        refuse_unknown(&criterion, &CRITERION_KEYS)?;
        let threshold = criterion.required("threshold")?;
        if threshold.node.text().is_some_and(|word| word.replace(',', ".").parse::<f64>().is_ok()) {
            return Err(threshold.error("has a comma in it", DECIMAL_POINT));
        }
    }
    let recipe = root.required("experiment")?.optional("recompute");
    recipe.map(|recipe| recipe.maybe("options", refuse_respelt)).transpose()?;
    refuse_secrets(&root)
}

fn refuse_unknown(section: &Field, known: &[&str]) -> Result<()> {
    let entries = section.entries()?;
    let Some((key, field)) = entries.iter().find(|(key, _)| !known.contains(&key.as_str())) else {
        return Ok(());
    };
    // Between braces a comma ends the value, so `0,5` is 0 and then the key 5.
    Err(match key.starts_with(|c: char| c.is_ascii_digit()) && matches!(field.node.value, Value::Null) {
        true => section.error(&format!("has a comma that cuts {} off a number", quoted(key)), DECIMAL_POINT),
        false => field.error(
            "is not a key of a spec",
            format!("{} A note can go in a `#` comment.", did_you_mean(key, known)),
        ),
    })
}

/// `pool-size` and `pool_size` are one option.
fn refuse_respelt(options: &Field) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match options.entries()?.iter().find(|(key, _)| !seen.insert(key.replace('-', "_"))) {
        Some((_, field)) => Err(field.error("is given twice", "Keep one.")),
        None => Ok(()),
    }
}

/// The spec's text is sealed in the ledger, from which nothing can be taken out.
fn refuse_secrets(root: &Field) -> Result<()> {
    let secrets = Secrets::of_environment();
    let holds_a_key = |leaf: &Field| {
        leaf.node.text().is_some_and(|text| match leaf.path.as_str() {
            "experiment.command" => secrets.strike_named(text) != text,
            _ => secrets.strike(text) != text,
        })
    };
    match root.leaves().into_iter().find(holds_a_key) {
        Some(leaf) => Err(leaf.error(
            "holds a key or a password, which the ledger would keep for good",
            "Export it, and write its variable in the command, as in `--api-key \"$API_KEY\"`.",
        )),
        None => Ok(()),
    }
}
