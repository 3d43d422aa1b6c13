//! Scores with one row for each system and query, as PyTerrier's per-query results have.

use falsum_data::runs::system_column;
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{did_you_mean, listed, quoted, shell_word};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::Measure;

use super::Request;
use super::score_table::{SUMMARY_IDS, SystemColumn, id_rank, is_text};
use crate::inputs::labels::{Groups, same_name};

const MEASURE_NAMES: [&str; 2] = ["measure", "metric"];
const VALUE_NAMES: [&str; 2] = ["value", "score"];

pub(super) struct Pivoted {
    /// The first row of each query.
    pub queries: Table,
    pub ids: Column,
    /// In the order in which they first come.
    pub systems: Vec<SystemColumn>,
    /// What the table calls its measure.
    pub measure: Option<String>,
}

/// `None` for a table with one column a system.
pub(super) fn pivot(
    table: &Table,
    ids: &Column,
    request: &Request,
    findings: &mut Vec<Finding>,
) -> Result<Option<Pivoted>> {
    let Some((system, values)) = roles(table, ids, request)? else { return Ok(None) };
    let (table, measure) = one_measure(table, request)?;
    let (ids, system) = (table.column(ids.name())?, table.column(system.name())?);
    let numbers = table.column(values.name())?.numbers()?;
    let is_query = |row: &usize| !SUMMARY_IDS.contains(&ids.text(*row).trim().to_lowercase().as_str());
    let rows: Vec<_> = (0..table.len()).filter(is_query).collect();
    let kept = table.select(&rows);
    let queries = Groups::complete(&kept.column(ids.name())?)?;
    let names = Groups::complete(&kept.column(system.name())?)?;
    if names.names.len() < 2 {
        let cause = format!("{} has fewer than two systems", quoted(system.name()));
        return Err(
            Error::input(cause, "Give the scores of the baseline and of another.").in_file(table.name())
        );
    }
    let (mut cells, mut firsts) = (vec![vec![None; queries.names.len()]; names.names.len()], Vec::new());
    for ((&row, &query), &name) in rows.iter().zip(&queries.of_row).zip(&names.of_row) {
        firsts.extend((query as usize == firsts.len()).then_some(row));
        if let Some(earlier) = cells[name as usize][query as usize].replace(row) {
            let (name, query) = (quoted(system.text(row)), quoted(ids.text(row)));
            let cause = format!("{name} has another score for query {query} on line {}", table.line(earlier));
            return Err(table.error(
                row,
                cause,
                "Keep one, or choose among the rows with --where COLUMN=VALUE.",
            ));
        }
    }
    let summaries = if rows.len() < table.len() { " Rows of means are left out." } else { "" };
    let message = format!(
        "{}: took {} for the query ids, {} for the systems and {} for the scores.{summaries}",
        table.name().display(),
        quoted(ids.name()),
        quoted(system.name()),
        quoted(values.name())
    );
    findings.push(Finding::info(Code::ScoreColumns, message));
    let of_system = |(name, rows): (String, Vec<Option<usize>>)| SystemColumn {
        name,
        scores: rows.into_iter().map(|row| numbers[row?]).collect(),
    };
    let is_plain = VALUE_NAMES.iter().any(|name| same_name(name, values.name()));
    let queries = table.select(&firsts);
    Ok(Some(Pivoted {
        ids: queries.column(ids.name())?,
        queries,
        systems: names.names.into_iter().zip(cells).map(of_system).collect(),
        measure: measure.or((!is_plain).then(|| values.name().to_owned())),
    }))
}

/// The columns of systems and of scores, if some query has rows for several systems.
fn roles(table: &Table, ids: &Column, request: &Request) -> Result<Option<(Column, Column)>> {
    let (queries, groups) = (Groups::of(ids), &request.groups);
    if queries.names.len() == table.len() {
        return Ok(None);
    }
    let is_free = |column: &Column| {
        let mut taken = groups
            .by
            .iter()
            .chain(&groups.cluster)
            .map(String::as_str)
            .chain(MEASURE_NAMES)
            .chain([ids.name()]);
        !taken.any(|name| same_name(name, column.name())) && id_rank(column).is_none()
    };
    let varies_in_a_query = |column: &Column| {
        let mut firsts = vec![None; queries.names.len()];
        column
            .texts()
            .zip(&queries.of_row)
            .any(|(text, &query)| *firsts[query as usize].get_or_insert(text) != text)
    };
    let mut columns =
        (0..table.names().len()).map(|index| table.column_at(index)).collect::<Result<Vec<_>>>()?;
    columns.retain(is_free);
    let usual = system_column(table).and_then(|name| columns.iter().position(|column| column.name() == name));
    let usual = usual.filter(|&index| varies_in_a_query(&columns[index])).map(|index| columns.remove(index));
    let (mut texts, numbers): (Vec<_>, Vec<_>) = columns.into_iter().partition(is_text);
    texts.retain(varies_in_a_query);
    let values = match (&request.options.score_column, &numbers[..]) {
        (Some(name), _) => Some(table.column(name)?),
        (None, [only]) => Some(only.clone()),
        (None, _) => {
            let is_asked = |column: &&Column| is_asked_for(column.name(), request);
            let is_usual = |column: &&Column| VALUE_NAMES.iter().any(|name| same_name(name, column.name()));
            numbers.iter().find(is_asked).or_else(|| numbers.iter().find(is_usual)).cloned()
        }
    };
    match (usual, values) {
        (Some(system), Some(values)) => Ok(Some((system, values))),
        (None, Some(values))
            if texts.len() == 1 && (numbers.len() == 1 || request.options.score_column.is_some()) =>
        {
            Ok(Some((texts.remove(0), values)))
        }
        (Some(system), None) if groups.cluster.is_none() && !numbers.is_empty() => {
            let cause = format!(
                "the systems could be the values of {}, or the columns {}",
                quoted(system.name()),
                listed(numbers.iter().map(Column::name))
            );
            let remedy = format!(
                "For the first, name the measure's column with --score-column. For the second, give --cluster {}.",
                shell_word(ids.name())
            );
            Err(Error::input(cause, remedy).in_file(table.name()))
        }
        _ => Ok(None),
    }
}

fn is_asked_for(name: &str, request: &Request) -> bool {
    name.trim().parse::<Measure>().is_ok_and(|measure| request.measures.contains(&measure))
}

/// The rows of one measure, with its name, where a column names the measures.
fn one_measure(table: &Table, request: &Request) -> Result<(Table, Option<String>)> {
    let Some(column) = table.find(&MEASURE_NAMES)? else { return Ok((table.clone(), None)) };
    let Groups { names, of_row } = Groups::of(&column);
    let asked = names.iter().position(|name| is_asked_for(name, request));
    let is_other = |name: &str| !request.measures.is_empty() && name.parse::<Measure>().is_ok();
    let Some(chosen) = asked.or((names.len() == 1 && !is_other(&names[0])).then_some(0)) else {
        let (cause, remedy) = match request.measures.first() {
            Some(measure) => {
                (format!("no row has the measure {measure}"), did_you_mean(&measure.to_string(), &names))
            }
            None => (
                format!("it holds several measures: {}", listed(&names)),
                format!(
                    "Choose one with -m, or with --where {}.",
                    shell_word(&format!("{}={}", column.name(), names[0]))
                ),
            ),
        };
        return Err(Error::usage(cause, remedy).in_file(table.name()));
    };
    let rows: Vec<_> = (0..table.len()).filter(|&row| of_row[row] as usize == chosen).collect();
    Ok((table.select(&rows), Some(names[chosen].clone())))
}
