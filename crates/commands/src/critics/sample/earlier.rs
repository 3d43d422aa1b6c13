//! The sheet that a further round adds to.

use std::collections::BTreeSet;

use falsum_calibration::labelling::Strata;
use falsum_evidence::{Error, Result};

use crate::inputs::labels::Versions;
use crate::inputs::labels::sheet::ticket::Ticket;
use crate::inputs::labels::sheet::{Placement, Sheet};
use crate::inputs::labels::versions::Aligned;

pub(super) struct Earlier {
    pub sheet: Sheet,
    pub placement: Placement,
    /// The table's rows that it has.
    pub taken: Vec<usize>,
    pub strata: usize,
    /// Its latest round.
    pub round: u8,
    /// The number that it gives each version.
    pub numbers: Vec<u8>,
}

impl Earlier {
    pub fn read(versions: &Versions, aligned: &mut Aligned) -> Result<Option<Self>> {
        let Some(sheet) = Sheet::read(&versions.input, &mut aligned.findings)? else { return Ok(None) };
        let Some(design) = sheet.design() else {
            let remedy =
                "Only a sheet from `falsum sample` can be added to. Leave out `--labels` to start one.";
            return Err(Error::input("it has no design", remedy).in_file(sheet.table.name()));
        };
        let placement = sheet.place(aligned)?;
        let tickets = || sheet.tickets.iter().flatten();
        let all: BTreeSet<_> = tickets().map(|ticket| ticket.version).collect();
        if placement.is_part || all.len() != placement.rows.len() {
            return Err(drawn_otherwise(&sheet));
        }
        let taken: BTreeSet<_> = placement.rows.iter().flatten().filter_map(|&(_, row)| row).collect();
        let number =
            |rows: &Vec<(usize, Option<usize>)>| sheet.tickets[rows.first()?.0].map(|own| own.version);
        Ok(Some(Self {
            taken: taken.into_iter().collect(),
            strata: design.strata.into(),
            round: tickets().map(|ticket| ticket.round).max().unwrap_or(1),
            numbers: placement.rows.iter().filter_map(number).collect(),
            placement,
            sheet,
        }))
    }

    /// The rounds are one sample only if they have the same strata.
    pub fn check(&self, strata: &Strata) -> Result<()> {
        let agrees = |&(at, row): &(usize, Option<usize>)| {
            let drawn: Option<(Ticket, usize)> = self.sheet.tickets[at].zip(row);
            drawn.is_none_or(|(ticket, row)| ticket.draw == strata.of(row))
        };
        if self.placement.rows.iter().flatten().all(agrees) {
            Ok(())
        } else {
            Err(drawn_otherwise(&self.sheet))
        }
    }
}

fn drawn_otherwise(sheet: &Sheet) -> Error {
    let remedy = "Give the tables, `--critic` and `--where` that drew its first round.";
    Error::input("it was drawn from other rows or by other scores", remedy).in_file(sheet.table.name())
}
