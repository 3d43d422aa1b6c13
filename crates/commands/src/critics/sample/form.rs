//! The sheet that a person fills in.

use std::path::Path;

use falsum_calibration::labelling::Strata;
use falsum_data::table::{self, Form, Table};
use falsum_evidence::{Error, Result};
use falsum_stats::Rng;

use super::Earlier;
use crate::inputs::labels::sheet::DESIGN;
use crate::inputs::labels::sheet::ticket::{self, Population, Ticket};
use crate::inputs::labels::versions::Aligned;
use crate::inputs::labels::{Versions, same_name};
use crate::inputs::tables::TableInput;

/// A longer scale is typed, not picked from a list.
const MOST_GRADES: f64 = 10.0;

/// One round's rows.
pub(super) struct Draw<'a> {
    pub strata: &'a Strata,
    /// How many strata were asked for.
    pub count: usize,
    pub round: u8,
    pub rows: &'a [usize],
}

/// Running the command again must not destroy a day's labelling. `flag` takes a sheet that is filled in.
pub(crate) fn check_sheet(path: &Path, label: &str, flag: &str) -> Result<()> {
    table::check_output(path)?;
    // Looking at the file doesn't make it an input.
    let _apart = crate::guard_outputs();
    let first = label.split(',').next().unwrap_or(label);
    let old = path.is_file().then(|| TableInput::file(path).read_expecting(&[first]).ok()).flatten();
    if old.is_some_and(|old| may_hold_labels(&old, first)) {
        let remedy = format!("Give the new sheet another name, and this one to {flag} to carry on from it.");
        return Err(Error::usage("it holds labels or notes, which would be lost", remedy).in_file(path));
    }
    Ok(())
}

/// Whether anything is written from the column of labels on. In a sheet that lacks it, they could be anywhere.
fn may_hold_labels(old: &Table, label: &str) -> bool {
    let names = old.names();
    let is_filled =
        |at: usize| old.column_at(at).is_ok_and(|own| (0..own.len()).any(|row| own.value(row).is_some()));
    match names.iter().position(|name| same_name(name, label)) {
        Some(first) => (first..names.len()).any(|at| names[at] != DESIGN && is_filled(at)),
        None => names.contains(&DESIGN),
    }
}

/// The earlier rows as they were, then the new ones. An item's answers are neighbours, in random order.
pub(super) fn sheet(
    versions: &Versions,
    aligned: &Aligned,
    earlier: Option<&Earlier>,
    draw: &Draw<'_>,
    shown: &[String],
    rng: &mut Rng,
) -> Result<Table> {
    let mut answers = Vec::new();
    for &row in draw.rows {
        let start = answers.len();
        answers.extend((0..aligned.versions.len()).map(|version| (row, version)));
        rng.shuffle(&mut answers[start..]);
    }
    let ids = aligned.ids()?;
    let population = Population::of(ids.texts());
    let ticket = |&(row, at): &(usize, usize)| {
        let version = &aligned.versions[at];
        let ticket = Ticket {
            id_key: ticket::id_key(ids.text(row)),
            score_key: ticket::score_key(version.scores().get(row).copied().flatten()),
            name_key: ticket::name_key(&version.name),
            version: earlier.map_or(at as u8, |earlier| earlier.numbers[at]),
            round: draw.round,
            strata: draw.count as u8,
            draw: draw.strata.of(row),
            population,
        };
        ticket.to_cell()
    };

    let id_cells = answers.iter().map(|&(row, _)| ids.text(row).trim().to_owned()).collect();
    let mut columns: Vec<(&str, Vec<String>)> = vec![(aligned.id.as_str(), id_cells)];
    for name in shown {
        let own = aligned.versions.iter().map(|version| version.data.table.column(name));
        let own = own.collect::<Result<Vec<_>>>()?;
        columns.push((
            name.as_str(),
            answers.iter().map(|&(row, at)| own[at].prose(row).into_owned()).collect(),
        ));
    }
    let blanks = || vec![String::new(); answers.len()];
    columns.extend(versions.input.label.split(',').map(|rater| (rater, blanks())));
    let old = earlier.map(|earlier| &earlier.sheet.table);
    for name in old.into_iter().flat_map(Table::names) {
        if !same_name(name, DESIGN) && !columns.iter().any(|(own, _)| same_name(own, name)) {
            columns.push((name, blanks()));
        }
    }
    columns.push((DESIGN, answers.iter().map(ticket).collect()));

    let mut sheet = Table::new("the sheet");
    for (name, new) in columns {
        let before = old.map(|old| old.find(&[name])).transpose()?.flatten();
        let before =
            (0..old.map_or(0, Table::len)).map(|row| before.as_ref().map_or("", |own| own.text(row)));
        sheet.set_texts(name, before.chain(new.iter().map(String::as_str)))?;
    }
    Ok(sheet)
}

/// The labels that the other commands will understand with the same options.
pub(super) fn choices(versions: &Versions) -> Vec<String> {
    let input = &versions.input;
    if let Some([worst, best]) = versions.grades {
        let is_short = worst.fract() == 0.0 && best.fract() == 0.0 && (best - worst).abs() <= MOST_GRADES;
        let grades =
            || (worst.min(best) as i64..=worst.max(best) as i64).map(|grade| grade.to_string()).collect();
        return if is_short { grades() } else { Vec::new() };
    } else if input.label_threshold.is_some() {
        return Vec::new();
    }
    let or = |given: &[String], usual: &str| {
        if given.is_empty() { vec![usual.to_owned()] } else { given.to_vec() }
    };
    [or(&input.stop_labels, "stop"), or(&input.pass_labels, "pass")].concat()
}

pub(super) fn write(sheet: &Table, versions: &Versions, path: &Path) -> Result<()> {
    let first = versions.input.label.split(',').next();
    let column = sheet.names().iter().position(|&name| Some(name) == first).unwrap_or(0);
    sheet.write_form(path, &Form { column, choices: choices(versions) })
}
