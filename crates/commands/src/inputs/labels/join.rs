//! Scores that another file holds: a table, `{id: score}`, or promptfoo's or ragas's output.

use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Error, Finding, Level, Result};
use foldhash::{HashMap, HashMapExt, HashSet};

use super::CriticColumn;
use super::scores::is_promptfoo;
use crate::inputs::tables::TableInput;

/// Where promptfoo's JSON keeps its rows. Its JSON Lines has one on each line.
const PROMPTFOO_ROWS: &str = "results.results";

pub(super) fn read(
    critic: &CriticColumn,
    file: &TableInput,
    labels: &Table,
    id: Option<&str>,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Option<f64>>> {
    let Some(id) = id else {
        let cause = format!("nothing says which row each score of {} belongs to", quoted(&critic.name));
        return Err(Error::usage(cause, "Name the column that both files share with --id COLUMN."));
    };
    let wanted = labels.column(id)?;
    let table = open(file, &[id, &critic.name])?;
    findings.extend_from_slice(table.findings());
    let ids = id_column(&table, id)?;
    let column = score_column(&table, &critic.name, &ids)?;
    let scores = critic.convert(&table, &column, findings)?;
    let rows = rows_by_id(&ids, &scores)?;

    let matches: Vec<_> = wanted.texts().map(|id| rows.get(id.trim()).copied()).collect();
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
    let (level, code) =
        if unmatched + unused == 0 { (Level::Info, "joined") } else { (Level::Warn, "unmatched-rows") };
    findings.push(Finding::new(level, code, message));
    Ok(matches.iter().map(|row| row.and_then(|row| scores[row])).collect())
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

fn score_column(table: &Table, critic: &str, ids: &Column) -> Result<Column> {
    let names = [critic.into(), format!("namedScores.{critic}"), "score".into(), "value".into()];
    if let Some(column) = first_of(table, &names) {
        return Ok(column);
    }
    let columns = table.plain_columns().collect::<Result<Vec<_>>>()?;
    let mut others: Vec<_> = columns.into_iter().filter(|column| column.name() != ids.name()).collect();
    if others.len() > 1 {
        others.retain(Column::is_numeric);
    }
    if others.len() == 1 {
        return Ok(others.remove(0));
    }
    let cause = format!("there is no column {} or `score`", quoted(critic));
    let remedy = format!("Name the critic after its column, one of {}.", listed(table.names()));
    Err(Error::input(cause, remedy).in_file(table.name()))
}

fn first_of(table: &Table, names: &[String]) -> Option<Column> {
    names.iter().find_map(|name| table.column(name).ok())
}

fn rows_by_id<'a>(ids: &'a Column, scores: &[Option<f64>]) -> Result<HashMap<&'a str, usize>> {
    let mut rows = HashMap::with_capacity(ids.len());
    for row in 0..ids.len() {
        let id = ids.id(row)?;
        let first = *rows.entry(id).or_insert(row);
        if scores[first] != scores[row] {
            let cause = format!("{} has another score on line {}", quoted(id), ids.line(first));
            return Err(ids.error(row, cause, "Keep one score for each id: one prompt, provider or run."));
        }
    }
    Ok(rows)
}

fn no_overlap(wanted: &Column, offered: &Column) -> Error {
    let loose = |id: &str| id.trim().trim_start_matches('0').to_lowercase();
    let known: HashSet<_> = offered.texts().map(loose).collect();
    let remedy = match wanted.texts().any(|id| known.contains(&loose(id))) {
        true => "They differ only in leading zeros or letter case: spell them the same way in both files.",
        false => "Name a column that both files share with --id.",
    };
    let (here, there) = (listed(offered.texts().take(3)), listed(wanted.texts().take(3)));
    Error::input(format!("none of its ids ({here}) is in the other table ({there})"), remedy)
}
