//! One critic among the several whose scores a file names in its cells, and not in its header.

use std::collections::BTreeSet;

use falsum_data::table::{Column, Table};
use falsum_evidence::Result;
use falsum_evidence::wording::quoted;
use serde_json::Value;

/// The fields and columns that may name a metric, and those that may hold its score.
const NAMES: [&str; 7] = ["metric", "metric_name", "name", "key", "scorer", "evaluator", "critic"];
pub(super) const VALUES: [&str; 2] = ["score", "value"];

/// Letter case, spaces, `_` and `-` don't matter, as in a column's name.
fn is_named(name: &str, critic: &str) -> bool {
    let [name, critic] =
        [name, critic].map(|text| text.chars().filter(|c| !" _-".contains(*c)).flat_map(char::to_lowercase));
    name.eq(critic)
}

/// The critic's column, or else its item in each row's list of metrics.
pub(super) fn own_column(table: &Table, critic: &str) -> Result<Column> {
    table.column(critic).or_else(|unknown| in_lists(table, critic, &mut BTreeSet::new())?.ok_or(unknown))
}

/// The critic's scores from a column of lists such as deepeval's `metricsData`, wherever it stands in
/// each. The names of the other metrics go to `others`.
pub(super) fn in_lists(table: &Table, critic: &str, others: &mut BTreeSet<String>) -> Result<Option<Column>> {
    for index in 0..table.names().len() {
        let Ok(lists) = table.column_at(index) else { continue };
        let lists_objects =
            |text: &str| text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
        if !lists.texts().any(lists_objects) {
            continue;
        }
        let scores =
            (0..lists.len()).map(|row| in_list(&lists, row, critic, others)).collect::<Result<Vec<_>>>()?;
        if scores.iter().any(Option::is_some) {
            let (mut found, name) = (table.clone(), format!("{}[{critic}]", lists.name()));
            found.set_texts(&name, scores.into_iter().map(Option::unwrap_or_default))?;
            return found.column(&name).map(Some);
        }
    }
    Ok(None)
}

/// The text of the critic's score in one list, which is empty if the critic failed.
fn in_list(
    lists: &Column,
    row: usize,
    critic: &str,
    others: &mut BTreeSet<String>,
) -> Result<Option<String>> {
    let (list, mut found) = (lists.json(row)?, None);
    for item in list.as_array().into_iter().flatten() {
        let Some(name) = NAMES.iter().find_map(|key| item[*key].as_str()) else { continue };
        let score = VALUES.iter().find_map(|key| item.get(*key));
        if !is_named(name, critic) {
            others.extend(score.filter(|_| !others.contains(name)).map(|_| name.to_owned()));
            continue;
        }
        let has_failed = !matches!(&item["error"], Value::Null | Value::Bool(false)) && item["error"] != "";
        let text = match score.filter(|_| !has_failed) {
            None | Some(Value::Null) => String::new(),
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
        };
        if found.replace(text.clone()).is_some_and(|earlier| earlier != text) {
            let cause = format!("{} lists two scores of {}", quoted(lists.name()), quoted(critic));
            return Err(lists.error(row, cause, "Give each metric a name of its own."));
        }
    }
    Ok(found)
}

/// The critic's rows of a table with one row for each item and metric, as Langfuse records scores. The
/// names of the other metrics go to `others`.
pub(super) fn in_rows(
    table: &Table,
    critic: &str,
    ids: &Column,
    others: &mut BTreeSet<String>,
) -> Option<Table> {
    let columns = NAMES.iter().filter_map(|name| table.find(&[name]).ok()?);
    for names in columns.filter(|names| names.name() != ids.name()) {
        let rows: Vec<_> = (0..names.len()).filter(|&row| is_named(names.text(row), critic)).collect();
        if !rows.is_empty() {
            return Some(table.select(&rows));
        }
        // A name on every row is the item's own, and a single one leaves no choice to make.
        let distinct: BTreeSet<_> = names.texts().map(str::trim).collect();
        let has_repeated_id = || ids.texts().collect::<BTreeSet<_>>().len() < ids.len();
        if distinct.len() > 1 && distinct.len() < ids.len() && has_repeated_id() {
            others.extend(distinct.into_iter().map(str::to_owned));
        }
    }
    None
}
