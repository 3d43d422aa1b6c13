//! Which rows choose the threshold, and which score it.

use std::collections::HashMap;

use falsum_calibration::{Sample, tune};
use falsum_data::table::Column;
use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Error, Result};

use super::Request;
use crate::inputs::labels::Labelled;

const TUNING: [&str; 7] = ["train", "training", "tune", "tuning", "dev", "val", "validation"];
const HELD_OUT: [&str; 4] = ["test", "holdout", "held-out", "held_out"];

/// The tuning rows, which have both classes, and the held-out rows, which do too.
pub(super) fn of(
    request: &Request,
    labelled: &Labelled,
    p_stop: &[Option<f64>],
    clusters: Option<&[u32]>,
) -> Result<[Sample; 2]> {
    let usable: Vec<_> = labelled.labels.iter().zip(p_stop).map(|(label, score)| score.and(*label)).collect();
    let is_held_out = match &request.split {
        Some(column) => named(&labelled.table.column(column)?, &usable, clusters)?,
        None => tune::hold_out(&usable, clusters, request.holdout, request.settings.seed),
    };
    let side = |held: bool, name: &str| {
        let rows = (0..usable.len()).filter(|&row| is_held_out[row] == held);
        let lacks = |(stop, _): &(bool, &str)| !rows.clone().any(|row| usable[row] == Some(*stop));
        let Some((_, class)) = [(true, "stop"), (false, "pass")].into_iter().find(lacks) else {
            return Ok(Sample::of_rows(&usable, p_stop, rows));
        };
        let remedy = "Each side of the split needs scored rows of both classes: label more rows.";
        Err(Error::input(format!("no {name} row has a score and a label that means {class}"), remedy)
            .in_file(labelled.table.name()))
    };
    Ok([side(false, "tuning")?, side(true, "held-out")?])
}

fn named(column: &Column, usable: &[Option<bool>], clusters: Option<&[u32]>) -> Result<Vec<bool>> {
    let mut side_of_cluster = HashMap::new();
    let is_held_out = |row: usize| {
        let word = column.text(row).trim().to_lowercase();
        let is_held_out = HELD_OUT.contains(&word.as_str());
        if usable[row].is_none() {
            Ok(false)
        } else if !is_held_out && !TUNING.contains(&word.as_str()) {
            let remedy = format!(
                "Write one of {} to tune on it, or one of {} to hold it out.",
                listed(TUNING),
                listed(HELD_OUT)
            );
            Err(column.error(row, format!("{} names no side of the split", quoted(&word)), remedy))
        } else if clusters
            .is_some_and(|of| *side_of_cluster.entry(of[row]).or_insert(is_held_out) != is_held_out)
        {
            let remedy = "Keep related rows on one side, or the held-out rows have had a say in the choice.";
            Err(column.error(row, "this row's cluster is on both sides of the split", remedy))
        } else {
            Ok(is_held_out)
        }
    };
    (0..usable.len()).map(is_held_out).collect()
}
