//! Which columns the labeller sees: the texts, and nothing that tells what a critic thought of them.

use std::collections::HashSet;

use falsum_data::table::{Column, Table};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Result};

use super::Request;
use crate::inputs::labels::same_name;
use crate::inputs::labels::sheet::DESIGN;
use crate::inputs::labels::versions::Aligned;

/// How many rows show what a column holds.
const LOOKED_AT: usize = 1000;
/// A column of a few values, none this long, holds categories, such as a verdict or a model's name.
const SHORTEST_PROSE: usize = 40;
/// A column with one of these words in its name holds somebody's opinion, or says where one came from.
const OPINIONS: [&str; 14] = [
    "score",
    "scores",
    "reason",
    "reasons",
    "reasoning",
    "explanation",
    "rationale",
    "critique",
    "verdict",
    "decision",
    "decided",
    "sha",
    "label",
    "labels",
];

pub(super) fn shown(request: &Request, aligned: &mut Aligned) -> Result<Vec<String>> {
    let input = &request.versions.input;
    let own = [aligned.id.as_str(), input.label.as_str(), DESIGN];
    let critics = input.critics.iter().map(|critic| critic.name.as_str());
    let hidden: Vec<&str> =
        own.into_iter().chain(critics).chain(request.versions.column.as_deref()).collect();
    let is_hidden = |name: &str| hidden.iter().any(|hidden| same_name(hidden, name));
    if let Some(name) = request.show.iter().find(|name| is_hidden(name)) {
        let remedy = "Leave it out of `--show`. A sheet has its own id, label and design, and hides the score and \
                      the version.";
        return Err(Error::usage(format!("{} can't be shown", quoted(name)), remedy));
    }
    let tables = || aligned.versions.iter().map(|version| &version.data.table);
    if !request.show.is_empty() {
        tables()
            .try_for_each(|table| request.show.iter().try_for_each(|name| table.column(name).map(drop)))?;
        return Ok(request.show.clone());
    }
    let mut shown =
        texts_of(&aligned.versions[0].data.table, input.critics.first().map(|own| own.name.as_str()))?;
    shown.retain(|name| {
        let columns = tables().map(|table| table.column(name)).collect::<Result<Vec<_>>>();
        !is_hidden(name) && columns.is_ok_and(|columns| !tells_versions_apart(&columns))
    });
    if shown.is_empty() {
        let message =
            "No column holds texts, so the sheet shows only ids. Name the columns to read with `--show`.";
        aligned.findings.push(Finding::warn(Code::NoTexts, message));
    }
    Ok(shown)
}

/// A version's own prompt, or its traces' ids and times, would tell the labeller whose an answer is.
fn tells_versions_apart(columns: &[Column]) -> bool {
    let is_constant = |column: &Column| column.len() > 1 && column.texts().all(|text| text == column.text(0));
    let is_code = |text: &str| {
        let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
        text.bytes().all(|byte| byte.is_ascii_graphic())
            && has(u8::is_ascii_digit)
            && has(u8::is_ascii_alphabetic)
    };
    let differs = columns.iter().any(|column| !column.texts().eq(columns[0].texts()));
    differs && (columns.iter().all(is_constant) || columns.iter().all(|column| column.texts().all(is_code)))
}

fn texts_of(table: &Table, critic: Option<&str>) -> Result<Vec<String>> {
    let head = table.select(&(0..table.len().min(LOOKED_AT)).collect::<Vec<_>>());
    let columns = (0..head.names().len()).map(|at| head.column_at(at)).collect::<Result<Vec<_>>>()?;
    // `score --explain` writes a critic's worst sentence beside its score, under the critic's name.
    let numeric = columns.iter().filter(|column| column.is_numeric()).map(Column::name);
    let prefixes: Vec<_> = numeric.chain(critic).map(|name| format!("{}_", name.to_lowercase())).collect();
    let is_opinion = |name: &str| {
        let name = name.to_lowercase();
        prefixes.iter().any(|prefix| name.starts_with(prefix))
            || name.split(|c: char| !c.is_alphabetic()).any(|word| OPINIONS.contains(&word))
    };
    let texts = columns.iter().filter(|column| holds_texts(column) && !is_opinion(column.name()));
    Ok(texts.map(|column| column.name().to_owned()).collect())
}

/// An object may hold scores, and a list of numbers is a vector.
fn holds_texts(column: &Column) -> bool {
    let values: HashSet<_> = (0..column.len()).filter_map(|row| column.value(row)).collect();
    let is_object =
        |row: usize| column.text(row).starts_with('{') && column.json(row).is_ok_and(|own| own.is_object());
    let has_words = |text: &&str| text.chars().any(|c| c.is_alphabetic() && c != 'e');
    (2 * values.len() > column.len() || values.iter().any(|text| text.len() >= SHORTEST_PROSE))
        && values.iter().any(has_words)
        && !(0..column.len()).all(is_object)
}
