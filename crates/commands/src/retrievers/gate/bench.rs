//! A bench from a table with one row a query.

use std::collections::HashSet;

use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::gate::Bench;
use rayon::prelude::*;
use serde_json::Value;

use crate::inputs::chosen_rows::read_where;
use crate::inputs::foreign_options::{located, refuse_all_but};
use crate::inputs::runs::{Duplicates, Grade, RunOptions};
use crate::inputs::tables::TableInput;

const RETRIEVED: &str = "retrieved";
const GOLD: &str = "gold";
const GRADE: &str = "rel";
/// This many rows' lists are parsed in parallel before they are added, so that few are held at once.
const BLOCK: usize = 4096;

pub(super) fn read(input: &TableInput, options: &RunOptions, findings: &mut Vec<Finding>) -> Result<Bench> {
    let usable = [
        "depth",
        "duplicates",
        "doc_column",
        "gold_column",
        "retrieved_column",
        "grade_column",
        "rows",
        "sheet",
        "where",
    ];
    refuse_all_but(
        &usable,
        options,
        "--bench",
        "Give a golden set and a run instead: falsum gate QRELS RUN.",
    )?;
    let retrieved =
        options.retrieved_column.as_deref().or(options.doc_column.as_deref()).unwrap_or(RETRIEVED);
    let gold = options.gold_column.as_deref().unwrap_or(GOLD);
    let table = read_where(&located(input, options), &[retrieved, gold, GRADE], &options.conditions)?;
    findings.extend_from_slice(table.findings());
    let (retrieved, gold) = (table.column(retrieved)?, table.column(gold)?);
    if retrieved.name() == gold.name() {
        let cause = format!("the column {} would be scored against itself", quoted(gold.name()));
        return Err(Error::usage(cause, "Give --gold-column and --retrieved-column different columns."));
    }
    let grades = match &options.grade_column {
        Some(name) => Some(table.column(name)?),
        None => table.find(&[GRADE])?,
    };

    let mut bench = Bench::default();
    let mut empty_rows = Vec::new();
    for start in (0..table.len()).step_by(BLOCK) {
        let rows = start..table.len().min(start + BLOCK);
        let rankings: Vec<_> =
            rows.clone().into_par_iter().map(|row| ranking(&retrieved, row, options)).collect();
        for (row, ranking) in rows.zip(rankings) {
            let ranking = ranking?;
            empty_rows.extend(ranking.is_empty().then_some(row));
            let grade = grades.as_ref().map_or(Ok(1), |grades| grade(grades, row))?;
            let added = bench.add(ranking, labels(&gold, row)?, grade);
            added.map_err(|error| table.error(row, error.cause(), error.remedy()))?;
        }
    }
    findings.extend(empty_rankings(&table, &empty_rows));
    Ok(bench)
}

fn ranking(column: &Column, row: usize, options: &RunOptions) -> Result<Vec<String>> {
    let mut ranking = ids(column, row)?;
    if options.duplicates == Duplicates::Best {
        let mut seen = HashSet::new();
        ranking.retain(|id| seen.insert(id.clone()));
    }
    ranking.truncate(options.depth.unwrap_or(usize::MAX));
    Ok(ranking)
}

/// A label may hold a comma, so only a list in brackets is several labels.
fn labels(column: &Column, row: usize) -> Result<Vec<String>> {
    let label = column.id(row)?;
    let is_nested = label.starts_with(['[', '{']) && !column.json(row)?.is_string();
    if is_nested { ids(column, row) } else { Ok(vec![label.to_owned()]) }
}

/// A null is refused, since leaving it out would move the ids under it up a rank.
fn ids(column: &Column, row: usize) -> Result<Vec<String>> {
    let id = |item: Value| match item {
        Value::String(id) if id.trim().len() == id.len() => Ok(id),
        Value::String(id) => Ok(id.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Ok(item.to_string()),
        _ => Err(column.error(
            row,
            format!("{} in {} is not an id", quoted(&item.to_string()), quoted(column.name())),
            "List plain ids. A log of objects with scores is read by falsum gate QRELS RUN.",
        )),
    };
    column.items(row)?.into_iter().map(id).collect()
}

fn grade(column: &Column, row: usize) -> Result<Grade> {
    match column.number(row)? {
        None => Ok(1),
        Some(grade) if f64::from(grade as Grade) == grade => Ok(grade as Grade),
        Some(_) => {
            let cause = format!("the grade {} is not a whole number", quoted(column.text(row)));
            Err(column.error(row, cause, "Use grades such as 1, 2 and 3."))
        }
    }
}

fn empty_rankings(table: &Table, rows: &[usize]) -> Option<Finding> {
    let lines = listed(rows.iter().map(|&row| table.line(row).to_string()));
    let (file, count) = (table.name().display(), counted(rows.len(), "query", "queries"));
    let message = format!("{file}: nothing is retrieved for {count}, which score 0. See line {lines}.");
    (!rows.is_empty()).then(|| Finding::warn(Code::EmptyRankings, message))
}
