//! Runs and qrels as tables: one row a document, or one row a query with a list of documents.

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Finding, Result};
use foldhash::HashMap;
use serde_json::Value as Json;

use super::columns::{self, Columns, DOCUMENT, Header};
use super::layout::Meaning;
use super::lists::{usual, value, value_of_text};
use super::{Forms, Role, Row, Sink, Value};
use crate::input::Input;
use crate::runs::Duplicates;
use crate::table::{self, Column, ReadOptions, Table};

/// The rows from which the meaning of columns without names is judged.
const SAMPLE_ROWS: usize = 4096;

/// The chosen columns of one batch of rows.
struct Cells {
    queries: Column,
    documents: Column,
    may_list: bool,
    values: Option<(Column, Meaning)>,
}

/// The columns of a table that could hold query ids, the likeliest first. A named one is the only one.
pub fn query_columns(table: &Table, named: Option<&str>) -> Result<Vec<Column>> {
    if let Some(name) = named {
        return Ok(vec![table.column(name)?]);
    }
    let names = table.names();
    let spelt = |usual| names.iter().filter(move |name| columns::is_spelling_of(name, usual));
    columns::QUERY.iter().copied().flat_map(spelt).map(|name| table.column(name)).collect()
}

/// The column from which a golden set or a log takes its query ids.
pub fn query_column(table: &Table, named: Option<&str>) -> Result<Option<Column>> {
    Ok(query_columns(table, named)?.into_iter().next())
}

impl Forms<'_> {
    pub(super) fn read_table(
        &mut self,
        input: Input,
        rows: Option<String>,
        role: Role,
        sink: &mut impl Sink,
    ) -> Result<()> {
        // A column's number is no sign of a header.
        let named = self.named_columns().filter(|name| !columns::is_number(name));
        let expected = named.map(str::to_owned).chain(columns::usual_names().map(str::to_owned)).collect();
        let options = ReadOptions { rows, sheet: self.options.sheet.clone(), header: None, expected };
        let (mut chosen, mut lists) = (None, HashMap::default());
        table::batches(input, &options)?.read_ahead(|batch| {
            let new = batch.findings().iter().filter(|finding| !self.findings.contains(finding));
            self.findings.extend(new.cloned().collect::<Vec<_>>());
            if batch.is_empty() {
                return Ok(());
            }
            let columns = match &chosen {
                Some(columns) => columns,
                None => &*chosen.insert(self.choose(&batch, role)?),
            };
            let values = columns
                .value
                .as_ref()
                .map(|(name, meaning)| batch.column(name).map(|cells| (cells, *meaning)));
            let cells = Cells {
                queries: batch.column(&columns.query)?,
                documents: batch.column(&columns.documents)?,
                may_list: columns.may_list,
                values: values.transpose()?,
            };
            for row in 0..batch.len() {
                self.read_row(&cells, row, role, &mut lists, sink)
                    .map_err(|error| error.at_line(batch.line(row)))?;
            }
            Ok(())
        })
    }

    fn choose(&mut self, table: &Table, role: Role) -> Result<Columns> {
        let names: Vec<_> = table.names().into_iter().map(str::to_owned).collect();
        let header = Header { names: &names, has: &|name| table.column(name).is_ok() };
        if !table.has_header() {
            let cells = (0..names.len()).map(|index| table.column_at(index)).collect::<Result<Vec<_>>>()?;
            let row = |row| cells.iter().map(|column| column.text(row).trim()).collect();
            let sample: Vec<_> = (0..table.len().min(SAMPLE_ROWS)).map(row).collect();
            return self.positional(&header, &sample, role).map_err(|error| error.at_line(table.line(0)));
        }
        let columns = self.named(&header, role)?;
        let documents = table.column(&columns.documents)?;
        if holds_answers(&documents) {
            let cause = format!("{} holds yes or no, so it names no document", quoted(documents.name()));
            return Err(Error::input(cause, "Name the column of documents with --doc-column."));
        }
        self.findings.extend(spilt_list(table, &columns)?);
        let lists_in_brackets = documents.text(0).trim_start().starts_with(['[', '{']);
        let is_usual_list = columns.may_list && columns::is_usual_name(&columns.documents);
        if columns.value.is_none() && !is_usual_list && !lists_in_brackets {
            self.findings.push(without_numbers(table, &columns, role)?);
        }
        Ok(columns)
    }

    /// `lists` has the line of each query that a run gave a whole list for.
    fn read_row(
        &mut self,
        cells: &Cells,
        row: usize,
        role: Role,
        lists: &mut HashMap<String, u64>,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let (query, line) = (cells.queries.id(row)?, cells.queries.line(row));
        let text = cells.documents.text(row).trim();
        let is_bracketed = text.starts_with(['[', '{']) && !cells.documents.json(row)?.is_string();
        if !cells.may_list && !is_bracketed {
            let value = cells.value(row)?.unwrap_or(Value::Listed);
            return sink.row(Row { query, document: cells.documents.id(row)?, value, line });
        }
        sink.query(query);
        let items = cells.items(row)?;
        let is_whole_list = is_bracketed || items.len() > 1;
        if role == Role::Run
            && is_whole_list
            && let Some(earlier) = lists.insert(query.to_owned(), line)
            && self.options.duplicates == Duplicates::Error
        {
            let cause =
                format!("query {} has two rankings, on line {earlier} and line {line}", quoted(query));
            return Err(Error::input(cause, "Keep one, or give --duplicates best to merge them."));
        }
        let values = cells.values_of_list(row, items.len(), is_whole_list)?;
        for ((item, beside), rank) in items.iter().zip(values).zip(1u32..) {
            let (document, own) = self.item(item, role)?;
            let place = if is_whole_list { Value::Rank(rank.into()) } else { Value::Listed };
            sink.row(Row { query, document: &document, value: own.or(beside).unwrap_or(place), line })?;
        }
        Ok(())
    }
}

impl Cells {
    fn value(&self, row: usize) -> Result<Option<Value>> {
        let read = |(column, meaning): &(Column, Meaning)| match column.number(row) {
            Ok(Some(number)) => meaning.of(number),
            Ok(None) => value_of_text(column.text(row), *meaning),
            Err(error) => value_of_text(column.text(row), *meaning).map_err(|_| error),
        };
        self.values.as_ref().map(read).transpose()
    }

    /// A cell's items. An object that maps ids to numbers gives pairs.
    fn items(&self, row: usize) -> Result<Vec<Json>> {
        let items = self.documents.items(row)?;
        let is_map = self.documents.text(row).trim_start().starts_with('{');
        Ok(match &items[..] {
            [map @ Json::Object(pairs)]
                if is_map && usual(map, DOCUMENT).or(usual(map, &["id"])).is_none() =>
            {
                pairs.iter().map(|(id, number)| serde_json::json!([id, number])).collect()
            }
            _ => items,
        })
    }

    /// The number that the value column gives each of a list's documents.
    fn values_of_list(&self, row: usize, count: usize, is_whole_list: bool) -> Result<Vec<Option<Value>>> {
        let Some((column, meaning)) = self.values.as_ref().filter(|_| count > 0) else {
            return Ok(vec![None; count]);
        };
        let text = column.text(row).trim();
        let is_one_value = column.number(row).is_ok() || value_of_text(text, *meaning).is_ok();
        // Grades are whole, so `3,0` is two of them.
        let lists_grades = *meaning == Meaning::Grade && count > 1 && text.contains(',');
        if is_one_value && !lists_grades {
            // One score can't rank a whole list: it is about something else, such as the answer.
            let applies = !is_whole_list || *meaning == Meaning::Grade;
            return Ok(vec![if applies { self.value(row)? } else { None }; count]);
        }
        let numbers = column.items(row)?;
        if numbers.len() != count {
            let cause =
                format!("{} lists {} values for {count} documents", quoted(column.name()), numbers.len());
            return Err(Error::input(cause, "Give each document one value."));
        }
        numbers.iter().map(|number| value(number, *meaning).map(Some)).collect()
    }
}

/// Says how rows without scores or grades are read. Another column of numbers may be them, and is an error.
fn without_numbers(table: &Table, columns: &Columns, role: Role) -> Result<Finding> {
    let (what, flag, reading) = match role {
        Role::Run => ("scores", "--score-column", "the order of each query's rows is its ranking"),
        Role::Qrels => ("grades", "--grade-column", "every document in it is relevant, with grade 1"),
    };
    let mut answers = None;
    for column in table.plain_columns().flatten() {
        let name = column.name();
        if role == Role::Qrels && holds_answers(&column) {
            answers = answers.or(Some(quoted(name)));
        }
        let is_chosen = [&columns.query, &columns.documents].iter().any(|own| own.eq_ignore_ascii_case(name));
        let is_row_number = name.is_empty() || columns::is_usual_name(name);
        if !is_chosen && !is_row_number && column.is_numeric() {
            let cause = format!("no column has a usual name for {what}, but {} holds numbers", quoted(name));
            return Err(Error::input(
                cause,
                format!("Name it with {flag}, or remove it if they aren't {what}."),
            ));
        }
    }
    let message = format!("{}: it has no column of {what}, so {reading}.", table.name().display());
    Ok(match answers {
        Some(name) => Finding::warn(
            "implied-values",
            format!("{message} If {name} says which are, name it with {flag}."),
        ),
        None => Finding::info("implied-values", message),
    })
}

/// Whether a column says only yes or no.
fn holds_answers(column: &Column) -> bool {
    let is_answer = |text: &str| !columns::is_number(text) && value_of_text(text, Meaning::Grade).is_ok();
    let mut cells = column.texts().map(str::trim).filter(|text| !text.is_empty()).peekable();
    cells.peek().is_some() && cells.all(is_answer)
}

/// People continue a list in the cells to its right, under no name.
fn spilt_list(table: &Table, columns: &Columns) -> Result<Option<Finding>> {
    let names = table.names();
    let is_spilt = |pair: &[&str]| pair[0].eq_ignore_ascii_case(&columns.documents) && pair[1].is_empty();
    let Some(index) = names.windows(2).position(is_spilt) else { return Ok(None) };
    let beside = table.column_at(index + 1)?;
    Ok((0..beside.len()).find(|&row| beside.value(row).is_some()).map(|row| {
        let message = format!(
            "{}: the cells to the right of {} have no column name and aren't read, such as {} on line {}. If \
             they are documents, list them in one cell, with `;` between them.",
            table.name().display(),
            quoted(&columns.documents),
            quoted(beside.text(row)),
            beside.line(row)
        );
        Finding::warn("unnamed-cells", message)
    }))
}
