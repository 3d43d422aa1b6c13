//! Runs and qrels as tables: one row a document, or one row a query with a list of documents.

use falsum_evidence::wording::{quoted, shell_word};
use falsum_evidence::{Code, Error, Finding, Result};
use foldhash::HashMap;
use serde_json::Value as Json;

use super::columns::{self, Columns, DOCUMENT, Header};
use super::layout::Meaning;
use super::lists::{usual, value, value_of_text};
use super::{Forms, Role, Row, Sink, Value};
use crate::input::Input;
use crate::runs::{Duplicates, RankBy};
use crate::table::{self, Column, ReadOptions, Table};

/// The rows from which the meaning of columns without names is judged.
const SAMPLE_ROWS: usize = 4096;

/// The chosen columns of one batch of rows.
struct Cells {
    queries: Column,
    documents: Column,
    may_list: bool,
    values: Option<(Column, Meaning)>,
    /// Ranks that the scores must agree with.
    ranks: Option<Column>,
    checks_order: bool,
    iterations: Option<Column>,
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
            let (columns, scrutiny) = match &mut chosen {
                Some(both) => both,
                None => {
                    let columns = self.choose(&batch, role)?;
                    let scrutiny = self.scrutiny(&batch, &columns, role)?;
                    chosen.insert((columns, scrutiny))
                }
            };
            let batch = scrutiny.admit(batch, columns)?;
            let values = columns
                .value
                .as_ref()
                .map(|(name, meaning)| batch.column(name).map(|cells| (cells, *meaning)));
            let cells = Cells {
                queries: batch.column(&columns.query)?,
                documents: batch.column(&columns.documents)?,
                may_list: columns.may_list,
                values: values.transpose()?,
                ranks: columns
                    .rank
                    .as_ref()
                    .filter(|_| columns.checks_order)
                    .and_then(|name| batch.column(name).ok()),
                checks_order: columns.checks_order,
                iterations: columns.iteration.as_ref().map(|name| batch.column(name)).transpose()?,
            };
            for row in 0..batch.len() {
                self.read_row(&cells, row, role, &mut lists, sink)
                    .map_err(|error| error.at_line(batch.line(row)))?;
            }
            Ok(())
        })?;
        chosen.map_or(Ok(()), |(_, scrutiny)| scrutiny.finish())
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
        let mut columns = self.named(&header, role)?;
        let documents = table.column(&columns.documents)?;
        let has_printed_lists = documents.texts().take(SAMPLE_ROWS).any(table::prints_several);
        columns.may_list |= has_printed_lists;
        if holds_answers(&documents) {
            let cause = format!("{} holds yes or no, so it names no document", quoted(documents.name()));
            return Err(Error::input(cause, "Name the column of documents with --doc-column."));
        }
        // The flag for one role says that this column alone has the documents.
        let is_named = role.own_column(self.options).as_deref().is_some_and(header.has);
        if !is_named {
            refuse_spilt_list(table, &columns, role)?;
        }
        let is_settled = match role {
            Role::Run => self.options.rank_by == Some(RankBy::Rank) || is_named && columns.may_list,
            Role::Qrels => is_named,
        };
        let lists_in_brackets = has_printed_lists || documents.text(0).trim_start().starts_with(['[', '{']);
        let is_usual_list = columns.may_list && columns::is_usual_name(&columns.documents);
        if columns.value.is_none() && !is_usual_list && !lists_in_brackets {
            self.findings.push(without_numbers(table, &columns, role, is_settled)?);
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
        let text = cells.documents.text(row).trim();
        let is_bracketed = text.starts_with(['[', '{']) && !cells.documents.json(row)?.is_string();
        let is_one_document = !cells.may_list && !is_bracketed;
        if is_one_document && cells.is_unrated(row) {
            self.file.unrated += 1;
            self.file.unfinished.extend(cells.queries.id(row).ok().map(str::to_owned));
            return Ok(());
        }
        let (query, line) = (cells.queries.id(row)?, cells.queries.line(row));
        let iteration = cells.iterations.as_ref().map_or("", |column| column.text(row).trim());
        if is_one_document {
            let value = match role {
                Role::Run => Value::placed(cells.value(row)?, cells.rank(row), self.options),
                Role::Qrels => cells.value(row)?.unwrap_or(Value::Listed),
            };
            return sink.row(Row { query, document: cells.documents.id(row)?, value, iteration, line });
        }
        sink.query(query);
        let items = match self.options.separators() {
            Some(separators) => cells.documents.items_between(row, &separators)?,
            None => {
                self.file.has_typed_lists |= !is_bracketed && !text.is_empty();
                cells.documents.items(row)?
            }
        };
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
        if let Some(numbers) = numbers_by_id(&items).filter(|_| text.starts_with('{')) {
            return numbers.iter().try_for_each(|(document, number)| {
                let value = value(number, Meaning::usual(role))?;
                sink.row(Row { query, document: document.trim(), value, iteration, line })
            });
        }
        let values = cells.values_of_list(row, items.len(), is_whole_list)?;
        let ranks = cells.ranks_of_list(row, items.len());
        let entries = self.entries(&items, (cells.documents.name(), line), role)?;
        for (entry, place) in entries.iter().zip(1u32..) {
            let place = match &ranks {
                Some(ranks) => Some(ranks[entry.item]),
                None => is_whole_list.then_some(place.into()),
            };
            let value = self.value_of(entry, values[entry.item], place, role);
            sink.row(Row { query, document: &entry.document, value, iteration, line })?;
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

    /// Whether the row's grade has been left empty.
    fn is_unrated(&self, row: usize) -> bool {
        matches!(&self.values, Some((grades, Meaning::Grade)) if grades.value(row).is_none())
    }

    /// The rank that the row's score must agree with. Some libraries call similarities distances, so
    /// those must agree at least with the order of the rows.
    fn rank(&self, row: usize) -> Option<f64> {
        match (&self.ranks, &self.values) {
            (Some(ranks), _) => {
                ranks.text(row).parse::<u32>().ok().map(f64::from).or_else(|| ranks.number(row).ok()?)
            }
            (None, Some((_, Meaning::Distance))) if self.checks_order => Some(self.queries.line(row) as f64),
            (None, _) => None,
        }
    }

    /// The same for each of a list's documents.
    fn ranks_of_list(&self, row: usize, count: usize) -> Option<Vec<f64>> {
        let rank = |item: &Json| item.as_f64().or_else(|| item.as_str()?.trim().parse().ok());
        let ranks: Vec<_> = self.ranks.as_ref()?.items(row).ok()?.iter().map(rank).collect::<Option<_>>()?;
        (ranks.len() == count).then_some(ranks)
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

/// The one object of a cell, if it maps ids to numbers and isn't a document itself.
fn numbers_by_id(items: &[Json]) -> Option<&serde_json::Map<String, Json>> {
    let [map] = items else { return None };
    map.as_object().filter(|_| usual(map, DOCUMENT).or(usual(map, &["id"])).is_none())
}

/// Says how rows without scores or grades are read. Another column that may be them is an error, until
/// the user has settled that it isn't.
fn without_numbers(table: &Table, columns: &Columns, role: Role, is_settled: bool) -> Result<Finding> {
    let (what, flag, reading) = match role {
        Role::Run => ("scores", "--score-column", "the order of each query's rows is its ranking"),
        Role::Qrels => ("grades", "--grade-column", "every document in it is relevant, with grade 1"),
    };
    let settling = match role {
        Role::Run => "--rank-by rank".into(),
        Role::Qrels => format!("--gold-column {}", shell_word(&columns.documents)),
    };
    for column in table.plain_columns().take_while(|_| !is_settled).flatten() {
        let name = column.name();
        let is_chosen = [&columns.query, &columns.documents].iter().any(|own| own.eq_ignore_ascii_case(name));
        let is_row_number = name.is_empty() || columns::is_usual_name(name);
        let holds = if role == Role::Qrels && holds_answers(&column) {
            "yes or no"
        } else if !is_chosen && !is_row_number && column.is_numeric() {
            "numbers"
        } else {
            continue;
        };
        let cause = format!("no column has a usual name for {what}, but {} holds {holds}", quoted(name));
        return Err(Error::input(cause, format!("Name it with {flag}, or give {settling} if {reading}.")));
    }
    let message = format!("{}: it has no column of {what}, so {reading}.", table.name().display());
    Ok(Finding::info(Code::ImpliedValues, message))
}

/// Whether a column says only yes or no.
fn holds_answers(column: &Column) -> bool {
    let is_answer = |text: &str| !columns::is_number(text) && value_of_text(text, Meaning::Grade).is_ok();
    let mut cells = column.texts().map(str::trim).filter(|text| !text.is_empty()).peekable();
    cells.peek().is_some() && cells.all(is_answer)
}

/// People continue a list in the cells to its right, under no name.
fn refuse_spilt_list(table: &Table, columns: &Columns, role: Role) -> Result<()> {
    let names = table.names();
    let is_spilt = |pair: &[&str]| pair[0].eq_ignore_ascii_case(&columns.documents) && pair[1].is_empty();
    let Some(index) = names.windows(2).position(is_spilt) else { return Ok(()) };
    let beside = table.column_at(index + 1)?;
    let Some(row) = (0..beside.len()).find(|&row| beside.value(row).is_some()) else { return Ok(()) };
    let cause = format!(
        "{} stands to the right of {}, under no name",
        quoted(beside.text(row)),
        quoted(&columns.documents)
    );
    let remedy = format!(
        "If such cells are documents, list them in one cell, with `;` between them. To leave them out, give {} {}.",
        role.flag(),
        shell_word(&columns.documents)
    );
    Err(beside.error(row, cause, remedy))
}
