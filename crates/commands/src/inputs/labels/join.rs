//! Scores that another file holds: a table, `{id: score}`, or another evaluation tool's output.

use std::borrow::Cow;
use std::collections::BTreeSet;

use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, did_you_mean, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Level, Result};
use foldhash::{HashMap, HashMapExt, HashSet};
use unicode_normalization::UnicodeNormalization;

use super::failures::is_promptfoo;
use super::scores::{Context, Converted};
use super::{CriticColumn, metrics};
use crate::inputs::tables::TableInput;

/// Where promptfoo's JSON keeps its rows. Its JSON Lines has one on each line.
const PROMPTFOO_ROWS: &str = "results.results";
/// A column with one of these words in its name is a record of the run, and no critic's score.
const BOOKKEEPING: [&str; 12] = [
    "duration",
    "latency",
    "elapsed",
    "time",
    "seconds",
    "ms",
    "cost",
    "tokens",
    "order",
    "index",
    "idx",
    "threshold",
];

pub(super) fn read(
    critic: &CriticColumn,
    file: &TableInput,
    labels: &Table,
    context: &mut Context,
    findings: &mut Vec<Finding>,
) -> Result<Converted> {
    let Some(id) = context.id else {
        let cause = format!("nothing says which row each score of {} belongs to", quoted(&critic.name));
        return Err(Error::usage(cause, "Name the column that both files share with --id COLUMN."));
    };
    let wanted = labels.column(id)?;
    let expected: Vec<_> = [id, &critic.name].into_iter().chain(context.conditions.columns()).collect();
    let table = context.choose_rows(open(file, &expected)?)?;
    findings.extend_from_slice(table.findings());
    let (table, column) = score_column(table, &critic.name, id)?;
    let ids = id_column(&table, id)?;
    let converted = critic.convert(&table, &column, context, findings)?;
    let rows = rows_by_id(&ids, &converted.p_stop)?;

    let matches: Vec<_> = wanted.texts().map(|id| rows.get(&composed(id.trim())).copied()).collect();
    let used: HashSet<_> = matches.iter().flatten().collect();
    if used.is_empty() {
        return Err(no_overlap(&wanted, &ids).in_file(table.name()));
    }
    let unmatched = matches.iter().filter(|row| row.is_none()).count();
    let unused = rows.len() - used.len();
    let message = format!(
        "{} is {} of {}: {} matched, {unmatched} had no score there, and {} there matched no row.",
        quoted(&critic.name),
        quoted(column.name()),
        quoted(&file.name()),
        counted(matches.len() - unmatched, "row", "rows"),
        counted(unused, "id", "ids"),
    );
    let (level, code) = if unmatched + unused == 0 {
        (Level::Info, Code::Joined)
    } else {
        (Level::Warn, Code::UnmatchedRows)
    };
    findings.push(Finding::new(level, code, message));
    let p_stop = matches.iter().map(|row| row.and_then(|row| converted.p_stop[row])).collect();
    Ok(Converted { p_stop, ..converted })
}

fn open(file: &TableInput, expected: &[&str]) -> Result<Table> {
    let plain = file.read_expecting(expected);
    let may_be_promptfoo = file.rows.is_none()
        && file.path().is_some_and(std::path::Path::is_file)
        && plain.as_ref().map_or(true, |table| !is_promptfoo(table) && table.column(expected[0]).is_err());
    if !may_be_promptfoo {
        return plain;
    }
    let mut nested = file.clone();
    nested.rows = Some(PROMPTFOO_ROWS.into());
    nested.read_expecting(expected).ok().filter(is_promptfoo).map_or(plain, Ok)
}

fn id_column(table: &Table, id: &str) -> Result<Column> {
    let leaf = id.rsplit('.').next().unwrap_or(id);
    let names = match is_promptfoo(table) {
        // A row's own `id` there is one that promptfoo made up, so the test's variables come first.
        true => vec![format!("vars.{leaf}"), format!("testCase.metadata.{leaf}"), id.into()],
        false if table.has_header() => vec![id.into(), leaf.into(), "id".into()],
        false => return table.column_at(0),
    };
    first_of(table, &names).map_or_else(|| table.column(id), Ok)
}

/// The critic's rows, and the column of its scores.
fn score_column(table: Table, critic: &str, id: &str) -> Result<(Table, Column)> {
    let (ids, mut others) = (id_column(&table, id)?, BTreeSet::new());
    let named = first_of(&table, &[critic.into(), format!("namedScores.{critic}")]);
    if let Some(column) =
        named.map_or_else(|| metrics::in_lists(&table, critic, &mut others), |named| Ok(Some(named)))?
    {
        return Ok((table, column));
    }
    let lists_metrics = !others.is_empty();
    let own_rows = metrics::in_rows(&table, critic, &ids, &mut others);
    let has_other_rows = own_rows.is_none() && !lists_metrics && !others.is_empty();
    let table = own_rows.unwrap_or(table);
    let usual = first_of(&table, &metrics::VALUES.map(String::from));
    let column = match usual {
        Some(column) if !has_other_rows => column,
        _ if !others.is_empty() => {
            let cause = format!("it has no metric {}", quoted(critic));
            return Err(Error::input(cause, did_you_mean(critic, others)).in_file(table.name()));
        }
        _ => only_scores(&table, critic, &ids)?,
    };
    Ok((table, column))
}

/// The one column that could hold scores.
fn only_scores(table: &Table, critic: &str, ids: &Column) -> Result<Column> {
    let columns = table.plain_columns().collect::<Result<Vec<_>>>()?;
    let mut others: Vec<_> = columns.into_iter().filter(|column| column.name() != ids.name()).collect();
    if others.len() > 1 {
        others.retain(Column::is_numeric);
    }
    if others.len() == 1 && !is_bookkeeping(others[0].name()) {
        return Ok(others.remove(0));
    }
    let cause = format!("there is no column {} or `score`", quoted(critic));
    let remedy = format!("Name the critic after its column, one of {}.", listed(table.names()));
    Err(Error::input(cause, remedy).in_file(table.name()))
}

fn is_bookkeeping(name: &str) -> bool {
    let spaced: String =
        name.chars().flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c])).collect();
    let mut words = [name, &spaced].into_iter().flat_map(|name| name.split(|c: char| !c.is_alphabetic()));
    words.any(|word| BOOKKEEPING.iter().any(|own| own.eq_ignore_ascii_case(word)))
}

/// An id with each accent as part of its letter, since Unicode has two ways to write that.
pub(super) fn composed(id: &str) -> Cow<'_, str> {
    if id.is_ascii() { id.into() } else { id.nfc().collect() }
}

fn first_of(table: &Table, names: &[String]) -> Option<Column> {
    names.iter().find_map(|name| table.column(name).ok())
}

fn rows_by_id<'a>(ids: &'a Column, scores: &[Option<f64>]) -> Result<HashMap<Cow<'a, str>, usize>> {
    let mut rows = HashMap::with_capacity(ids.len());
    for row in 0..ids.len() {
        let id = ids.id(row)?;
        let first = *rows.entry(composed(id)).or_insert(row);
        if scores[first] != scores[row] {
            let cause = format!("{} has another score on line {}", quoted(id), ids.line(first));
            return Err(ids.error(
                row,
                cause,
                "Keep one prompt, provider or run, as with --where COLUMN=VALUE.",
            ));
        }
    }
    Ok(rows)
}

pub(super) fn no_overlap(wanted: &Column, offered: &Column) -> Error {
    let loose = |id: &str| id.trim().trim_start_matches('0').to_lowercase();
    let known: HashSet<_> = offered.texts().map(loose).collect();
    let remedy = match wanted.texts().any(|id| known.contains(&loose(id))) {
        true => "They differ only in leading zeros or letter case: spell them the same way in both files.",
        false => "Name a column that both files share with --id.",
    };
    let (here, there) = (listed(offered.texts().take(3)), listed(wanted.texts().take(3)));
    Error::input(format!("none of its ids ({here}) is in the other table ({there})"), remedy)
}
