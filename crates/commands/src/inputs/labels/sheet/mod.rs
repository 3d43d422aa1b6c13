//! Labels in a table of their own, and the rows that they belong to.

pub(crate) mod ticket;

use std::collections::BTreeSet;

use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use foldhash::HashMap;

use super::join::{composed, no_overlap};
use super::versions::{Aligned, Version, rows_by_id};
use super::{LabelledTable, same_name};
use ticket::{Population, Ticket};

/// The column of tickets.
pub(crate) const DESIGN: &str = "design";
/// In a sheet of one's own, the column that says which version a row is of.
const VERSION: &str = "version";

pub(crate) struct Sheet {
    pub table: Table,
    ids: Column,
    /// One for each row that `sample` drew.
    pub tickets: Vec<Option<Ticket>>,
}

/// Where a sheet's rows belong.
pub(crate) struct Placement {
    /// For each version: its rows of the sheet, each with its row of the table if it has one.
    pub rows: Vec<Vec<(usize, Option<usize>)>>,
    /// Whether `--where` has left only some of the rows that the sheet was drawn from.
    pub is_part: bool,
}

impl Sheet {
    pub fn read(input: &LabelledTable, findings: &mut Vec<Finding>) -> Result<Option<Self>> {
        let Some(file) = &input.labels else { return Ok(None) };
        let id = input.id_name();
        let table =
            file.read_expecting(&Vec::from_iter(crate::inputs::raters::names(&input.label).chain([id])))?;
        findings.extend_from_slice(table.findings());
        let design = table.find(&[DESIGN])?.filter(|column| column.texts().any(Ticket::is_meant));
        // A design needs all its rows. Any other sheet may hold the labels of several models under one id.
        let table = if design.is_some() { table } else { input.conditions.within(&table).select(table)? };
        let ticket = |row: usize| {
            let Some((column, cell)) = design.as_ref().and_then(|column| Some((column, column.value(row)?)))
            else {
                return Ok(None);
            };
            let remedy = "Put back the cell that `falsum sample` wrote, or remove the row.";
            Ticket::from_cell(cell)
                .map(Some)
                .ok_or_else(|| column.error(row, "its design has been altered", remedy))
        };
        let tickets = (0..table.len()).map(ticket).collect::<Result<_>>()?;
        let sheet = Self { ids: table.column(id)?, table, tickets };
        sheet.check_one_draw().map(|()| Some(sheet))
    }

    /// Any ticket, for what they all share.
    pub fn design(&self) -> Option<Ticket> {
        self.tickets.iter().flatten().next().copied()
    }

    fn check_one_draw(&self) -> Result<()> {
        let Some(first) = self.design() else { return Ok(()) };
        let mut sizes = HashMap::default();
        let is_foreign = |ticket: &Option<Ticket>| {
            ticket.is_some_and(|Ticket { population, strata, draw, .. }| {
                let size = *sizes.entry(draw.stratum).or_insert(draw.out_of);
                (population, strata, size) != (first.population, first.strata, draw.out_of)
            })
        };
        let remedy = "Add to a sheet with `falsum sample --labels SHEET`, which keeps one design.";
        let foreign = self.tickets.iter().position(is_foreign);
        foreign.map_or(Ok(()), |row| Err(self.table.error(row, "it is from another sample", remedy)))
    }

    /// Finds each row's item. Rows that came after the draw had no chance of a label, and are dropped.
    pub fn place(&self, aligned: &mut Aligned) -> Result<Placement> {
        let is_part = self.design().map_or(Ok(false), |design| self.fit(design.population, aligned))?;
        let ids = aligned.ids()?;
        let rows = self.rows_in(&ids)?;
        if rows.iter().all(Option::is_none) {
            return Err(no_overlap(&ids, &self.ids).in_file(self.table.name()));
        }
        let mut shared = Vec::new();
        for version in &aligned.versions {
            let own = match self.design() {
                Some(_) => self.drawn_for(version, aligned.versions.len(), &rows, &mut aligned.findings)?,
                None => self.named_for(version, aligned)?,
            };
            if shared.contains(&own) {
                return Err(self.unknown_version(version));
            }
            shared.push(own);
        }
        aligned.findings.extend(self.strays(&rows));
        let placed = |own: Vec<usize>| own.into_iter().map(|at| (at, rows[at])).collect();
        Ok(Placement { rows: shared.into_iter().map(placed).collect(), is_part })
    }

    fn fit(&self, population: Population, aligned: &mut Aligned) -> Result<bool> {
        let ids = aligned.ids()?;
        if Population::of(ids.texts().take(population.rows)) == population {
            if ids.len() > population.rows {
                let later = counted(ids.len() - population.rows, "row", "rows");
                let message = format!("The {later} added since the sheet was drawn took no part.");
                aligned.findings.push(Finding::warn(Code::RowsAfterSample, message));
                aligned.keep(&(0..population.rows).collect::<Vec<_>>());
            }
            return Ok(false);
        }
        let first = &aligned.versions[0].data;
        if let Some(all) = &first.unfiltered
            && Population::of(all.column(&aligned.id)?.texts()) == population
        {
            return Ok(true);
        }
        let cause = format!(
            "it was drawn from {}, which aren't these {} of {}",
            counted(population.rows, "row", "rows"),
            ids.len(),
            quoted(&first.table.name().display().to_string())
        );
        let remedy = "Give the tables, `--id` and `--where` that `falsum sample` had, or draw a new sheet.";
        Err(Error::input(cause, remedy).in_file(self.table.name()))
    }

    /// Each row's row of the table. A spreadsheet may have turned an id such as `007` into a number, so a
    /// drawn row is also found by its ticket.
    fn rows_in(&self, ids: &Column) -> Result<Vec<Option<usize>>> {
        let by_id = rows_by_id(ids)?;
        let by_key: HashMap<_, _> = ids.texts().map(ticket::id_key).zip(0usize..).collect();
        let row_of = |(at, ticket): (usize, &Option<Ticket>)| {
            let id = self.ids.text(at).trim();
            match (ticket, by_id.get(&composed(id))) {
                (None, named) => Ok(named.copied().filter(|_| self.design().is_none())),
                (Some(ticket), None) => Ok(by_key.get(&ticket.id_key).copied()),
                (Some(ticket), Some(&row)) if ticket.id_key == ticket::id_key(id) => Ok(Some(row)),
                _ => Err(self.ids.error(
                    at,
                    format!("{} has another row's design", quoted(id)),
                    "Sort whole rows, with every column. If only some were sorted, undo that.",
                )),
            }
        };
        self.tickets.iter().enumerate().map(row_of).collect()
    }

    /// The rows that showed this version: those with its scores, or failing that with its name.
    fn drawn_for(
        &self,
        version: &Version,
        given: usize,
        rows: &[Option<usize>],
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<usize>> {
        let of = |number: u8| {
            let tickets = self.tickets.iter().enumerate().filter_map(|(at, ticket)| Some((at, (*ticket)?)));
            tickets.filter(move |(_, ticket)| ticket.version == number)
        };
        let has_scores = |&number: &u8| {
            let agrees = |p_stop: &[Option<f64>]| {
                let is_near = |key: u64, row: usize| key.abs_diff(ticket::score_key(p_stop[row])) <= 1;
                of(number).all(|(at, ticket)| rows[at].is_none_or(|row| is_near(ticket.score_key, row)))
            };
            let unscored = || of(number).all(|(_, ticket)| ticket.score_key == ticket::score_key(None));
            unscored() || version.data.critics.iter().any(|critic| agrees(&critic.p_stop))
        };
        let has_name =
            |&number: &u8| of(number).any(|(_, ticket)| ticket.name_key == ticket::name_key(&version.name));
        let all: BTreeSet<u8> = self.tickets.iter().flatten().map(|ticket| ticket.version).collect();
        let scored: Vec<u8> = all.iter().copied().filter(has_scores).collect();
        let number = match scored[..] {
            [only] => Some(only),
            [] if all.len() == 1 && given == 1 => all.first().copied(),
            [] => all.iter().copied().find(has_name),
            _ => scored.iter().copied().find(has_name),
        };
        let number = number.ok_or_else(|| self.unknown_version(version))?;
        if scored.is_empty() {
            let message = format!(
                "The scores of {} aren't those that the sheet was drawn by. Another critic's will do, but if the \
                 answers have changed, these labels aren't theirs.",
                quoted(&version.name)
            );
            findings.push(Finding::warn(Code::ScoresChanged, message));
        }
        Ok(of(number).map(|(at, _)| at).collect())
    }

    /// The rows of a sheet without a design that are of this version.
    fn named_for(&self, version: &Version, aligned: &Aligned) -> Result<Vec<usize>> {
        let rows = 0..self.table.len();
        if aligned.versions.len() == 1 {
            return Ok(rows.collect());
        }
        let names: Vec<_> = aligned.column.as_deref().into_iter().chain([VERSION]).collect();
        let column = self.table.find(&names)?;
        let is_own =
            |&at: &usize| column.as_ref().is_some_and(|column| same_name(column.text(at), &version.name));
        let own: Vec<_> = rows.filter(is_own).collect();
        if own.is_empty() { Err(self.unknown_version(version)) } else { Ok(own) }
    }

    fn unknown_version(&self, version: &Version) -> Error {
        let remedy = match self.design() {
            Some(_) => "Give the versions that `falsum sample` had, with their names or their scores.",
            None => "Draw the sheet with `falsum sample`, or name each row's version in a column `version`.",
        };
        let cause = format!("nothing says which of its rows are of {}", quoted(&version.name));
        Error::input(cause, remedy).in_file(self.table.name())
    }

    fn strays(&self, rows: &[Option<usize>]) -> Option<Finding> {
        let is_stray = |&at: &usize| rows[at].is_none() && self.tickets[at].is_none();
        let ids: Vec<_> = (0..rows.len()).filter(is_stray).filter_map(|at| self.ids.value(at)).collect();
        let fault =
            if self.design().is_some() { "that `falsum sample` didn't draw" } else { "that the table lacks" };
        let message = format!(
            "The sheet has {} {fault}, which took no part: {}.",
            counted(ids.len(), "row", "rows"),
            listed(&ids)
        );
        (!ids.is_empty()).then(|| Finding::warn(Code::UnmatchedRows, message))
    }
}
