//! Scores from a table with one row a query and one column a system.

use std::collections::HashSet;

use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::QrelsBuilder;

use super::Request;
use super::long_table::{self, Pivoted};
use super::scored::Scored;
use crate::inputs::chosen_rows::read_where;
use crate::inputs::foreign_options::{located, refuse_all_but};
use crate::inputs::runs::{Groups, Missing, QueryGroups};
use crate::inputs::tables::TableInput;

/// Names for a column of query ids, in lower case and without separators, the likeliest first.
const ID_NAMES: [&str; 14] = [
    "queryid",
    "qid",
    "topicid",
    "questionid",
    "id",
    "query",
    "topic",
    "question",
    "queryno",
    "index",
    "row",
    "unnamed:0",
    "indexlevel0",
    "",
];
/// The ids of the last row that trec_eval and spreadsheets add under the queries.
pub(super) const SUMMARY_IDS: [&str; 6] = ["all", "mean", "amean", "average", "avg", "total"];
/// Beyond this, the cubes in a skewness would overflow.
const LARGEST_SCORE: f64 = 1e50;

pub(super) fn read(input: &TableInput, request: &Request, findings: &mut Vec<Finding>) -> Result<Scored> {
    let Request { options, groups, .. } = request;
    let remedy = "Leave it out. In a table of scores, each cell is one query's final score.";
    refuse_all_but(
        &["missing", "query_column", "score_column", "lower_is_better", "rows", "sheet", "where"],
        options,
        "--scores",
        remedy,
    )?;
    let measure = match request.measures[..] {
        [] => None,
        [measure] => Some(measure.to_string()),
        _ => {
            return Err(Error::usage(
                "a table of scores holds one measure",
                "Give -m at most once, as its name.",
            ));
        }
    };
    let named =
        [&options.query_column, &groups.by, &groups.cluster].into_iter().flatten().map(String::as_str);
    let expected: Vec<_> = named.chain(["query_id", "qid", "topic"]).collect();
    let table = read_where(&located(input, options), &expected, &options.conditions)?;
    findings.extend_from_slice(table.findings());

    let columns: Vec<_> =
        (0..table.names().len()).map(|index| table.column_at(index)).collect::<Result<_>>()?;
    let ids = match &options.query_column {
        Some(name) => Some(table.column(name)?),
        None => id_column(&columns).cloned(),
    };
    let pivoted = ids.as_ref().map(|ids| long_table::pivot(&table, ids, request, findings)).transpose()?;
    let (table, Roles { ids, systems }, measure) = match pivoted.flatten() {
        Some(Pivoted { queries, ids, systems, measure: own }) => {
            (queries, Roles { ids: Some(ids), systems }, measure.or(own))
        }
        None if options.score_column.is_some() => {
            let remedy =
                "Leave it out, or give the table one row for each system and query, and a column `system`.";
            return Err(Error::usage(
                "--score-column doesn't apply to a table with one column a system",
                remedy,
            ));
        }
        None => {
            let roles = Roles::find(&table, columns, ids, request, findings)?;
            (table, roles, measure)
        }
    };
    let measure = measure.unwrap_or("score".into());
    let rows = scored_rows(&table, ids.as_ref(), &systems, options.missing, findings)?;
    let scores =
        systems.iter().map(|system| rows.iter().filter_map(|&row| system.scores[row]).collect()).collect();
    let line = |row: usize| format!("line {}", table.line(row));
    let id = |&row: &usize| {
        ids.as_ref()
            .map(|ids| ids.text(row).trim())
            .filter(|id| !id.is_empty())
            .map_or_else(|| line(row), String::from)
    };
    let queries: Vec<_> = rows.iter().map(id).collect();
    let mut groups = groups.clone();
    if let Some(ids) = ids.as_ref().filter(|_| groups.cluster.is_none())
        && let Some(finding) = repeated_ids(&queries)
    {
        findings.push(finding);
        // Given a table of queries, rows with one id are already one query of it.
        groups.cluster = groups.queries.is_none().then(|| ids.name().to_owned());
    }
    let (groups, numbers) = read_groups(&groups, &table.select(&rows), &queries, findings)?;
    let names = systems.into_iter().map(|system| system.name).collect();
    let scored =
        Scored::new(names, vec![(measure, scores)], queries.into_iter().zip(numbers).collect(), &groups);
    Ok(if options.lower_is_better { scored.turned() } else { scored })
}

pub(super) struct SystemColumn {
    pub name: String,
    /// One for each query.
    pub scores: Vec<Option<f64>>,
}

/// What each column is.
struct Roles {
    ids: Option<Column>,
    systems: Vec<SystemColumn>,
}

impl Roles {
    fn find(
        table: &Table,
        mut columns: Vec<Column>,
        ids: Option<Column>,
        request: &Request,
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        let grouping = [&request.groups.by, &request.groups.cluster].into_iter().flatten();
        let grouping = grouping.filter_map(|name| table.column(name).ok());
        let chosen_by = request.options.conditions.columns().filter_map(|name| table.column(name).ok());
        let taken: Vec<_> = ids
            .iter()
            .cloned()
            .chain(grouping)
            .chain(chosen_by)
            .map(|column| column.name().to_owned())
            .collect();
        columns.retain(|column| !taken.iter().any(|name| name == column.name()));
        let (numeric, others): (Vec<_>, Vec<_>) =
            columns.into_iter().partition(|column| id_rank(column).is_none() && !is_text(column));

        let mut notes = Vec::new();
        notes.extend(ids.iter().map(|ids| format!("took column {} for the query ids", quoted(ids.name()))));
        notes.extend(
            (!others.is_empty()).then(|| format!("left out {}", listed(others.iter().map(Column::name)))),
        );
        if !notes.is_empty() {
            let message = format!(
                "{}: {}. Every other column is a system.",
                table.name().display(),
                notes.join(", and ")
            );
            findings.push(Finding::info(Code::ScoreColumns, message));
        }
        check_systems(&numeric).map_err(|error| error.in_file(table.name()))?;
        let system =
            |column: Column| Ok(SystemColumn { name: column.name().to_owned(), scores: column.numbers()? });
        Ok(Self { ids, systems: numeric.into_iter().map(system).collect::<Result<_>>()? })
    }
}

fn check_systems(columns: &[Column]) -> Result<()> {
    if columns.len() < 2 {
        let cause = format!(
            "it has {} of scores, and a comparison needs two",
            counted(columns.len(), "column", "columns")
        );
        return Err(Error::input(
            cause,
            "Give it one row a query and one column a system, with the baseline first; or one row for each \
             system and query, with the columns `system`, `qid` and `value`.",
        ));
    }
    let mut names = HashSet::new();
    match columns.iter().find(|column| !names.insert(column.name())) {
        Some(column) => {
            Err(Error::input(format!("two columns are named {}", quoted(column.name())), "Rename one."))
        }
        None => Ok(()),
    }
}

pub(super) fn id_rank(column: &Column) -> Option<usize> {
    let name = column.name().to_lowercase().replace([' ', '_', '-', '.'], "");
    ID_NAMES.iter().position(|id| *id == name).filter(|_| !holds_fractions(column))
}

/// By its name, or else the first column, if its cells are all different and unlike the scores beside them.
fn id_column(columns: &[Column]) -> Option<&Column> {
    let named = columns.iter().filter_map(|column| Some((id_rank(column)?, column)));
    named.min_by_key(|(rank, _)| *rank).map(|(_, column)| column).or_else(|| {
        let (first, rest) = columns.split_first()?;
        let mut seen = HashSet::new();
        let is_distinct = !holds_fractions(first) && first.texts().all(|id| seen.insert(id));
        let is_count = |column: &Column| {
            numbers(column).all(|number| number.fract() == 0.0) && numbers(column).any(|number| number > 1.0)
        };
        (is_distinct && (is_text(first) || is_count(first) && !rest.iter().any(is_count))).then_some(first)
    })
}

fn numbers(column: &Column) -> impl Iterator<Item = f64> {
    (0..column.len()).filter_map(|row| column.number(row).ok().flatten())
}

/// Whether it has a number strictly between 0 and 1, as nearly every column of scores has and no id.
fn holds_fractions(column: &Column) -> bool {
    numbers(column).any(|number| number > 0.0 && number < 1.0)
}

/// A column of scores with some bad cells is still a system, and is refused at the first of them.
pub(super) fn is_text(column: &Column) -> bool {
    numbers(column).next().is_none() && (0..column.len()).any(|row| column.value(row).is_some())
}

/// The rows that are queries and have every system's score.
fn scored_rows(
    table: &Table,
    ids: Option<&Column>,
    systems: &[SystemColumn],
    missing: Missing,
    findings: &mut Vec<Finding>,
) -> Result<Vec<usize>> {
    let (file, mut end) = (table.name().display(), table.len());
    let last_id = ids.map(|ids| ids.text(end - 1).trim());
    if let Some(id) = last_id.filter(|id| SUMMARY_IDS.contains(&id.to_lowercase().as_str())) {
        findings.push(Finding::warn(
            Code::SummaryRow,
            format!("{file}: left out the last row, {}, as a summary.", quoted(id)),
        ));
        end -= 1;
    }
    let mut rows = Vec::new();
    for row in 0..end {
        let is_unusable =
            |system: &&SystemColumn| system.scores[row].is_none_or(|score| score.abs() > LARGEST_SCORE);
        match systems.iter().find(is_unusable) {
            None => rows.push(row),
            Some(system) if system.scores[row].is_none() && missing == Missing::Skip => {}
            Some(SystemColumn { name, scores }) => {
                let (fault, remedy) = match scores[row] {
                    None => ("has no score", "Fill it in, or leave such rows out with --missing skip."),
                    Some(_) => ("has a score that is infinite or too large", "Give it a score under 1e50."),
                };
                return Err(table.error(row, format!("{} {fault}", quoted(name)), remedy));
            }
        }
    }
    if rows.is_empty() {
        return Err(Error::input(
            "no query has a score from every system",
            "Score them on the same queries.",
        )
        .in_file(table.name()));
    }
    if rows.len() < end {
        let count = counted(end - rows.len(), "query", "queries");
        let message =
            format!("{file}: left out {count} that some system lacks, which flatters it if they were hard.");
        findings.push(Finding::warn(Code::MissingQueries, message));
    }
    Ok(rows)
}

fn repeated_ids(queries: &[String]) -> Option<Finding> {
    let mut seen = HashSet::new();
    let repeated = queries.iter().find(|id| !seen.insert(*id))?;
    let message =
        format!("Query {} is on several rows. Each query's rows are resampled together.", quoted(repeated));
    Some(Finding::info(Code::RepeatedIds, message))
}

/// The groups, and each row's number in them. Without a table of queries, the scores' own columns are used.
fn read_groups(
    groups: &QueryGroups,
    table: &Table,
    ids: &[String],
    findings: &mut Vec<Finding>,
) -> Result<(Groups, Vec<usize>)> {
    let (mut groups, mut keys) = (groups.clone(), ids.to_vec());
    if groups.queries.is_none() {
        if groups.by.is_none() && groups.cluster.is_none() {
            return Ok((Groups::default(), (0..ids.len()).collect()));
        }
        // Ids may repeat, and several JSON rows may share a line.
        keys = (1..=ids.len()).map(|row| format!("row {row}")).collect();
        let mut own =
            TableInput::memory(&table.name().display().to_string()).with_texts("row of scores", &keys)?;
        for name in groups.by.iter().chain(&groups.cluster) {
            own = own.with_texts(name, table.column(name)?.texts())?;
        }
        groups.queries = Some(own);
    }
    let mut builder = QrelsBuilder::default();
    keys.iter().for_each(|key| builder.add_query(key));
    let qrels = builder.build();
    let numbers =
        keys.iter().filter_map(|key| qrels.queries().find(key)).map(|number| number as usize).collect();
    Ok((groups.read(&qrels, findings)?, numbers))
}
