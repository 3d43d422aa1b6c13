//! `falsum judge`: how far an LLM judge can be trusted.
//!
//! [`agree`] sets a judge's grades against a reference, [`check`] probes verdicts that are already
//! recorded, and [`run`] asks a judge for them first. [`qrels`] asks one to grade what some runs retrieved.

mod agree;
mod check;
mod grade;
mod qrels;
mod run;

use std::collections::BTreeMap;

use falsum_evidence::{Error, Result};

pub use crate::calibrate::{Concord, Gap, Raters};
pub use agree::{
    AgreeReport, AgreeRequest, AgreeSlice, Agreement, Grades, Mismatch, SystemMeans, SystemOrder, agree,
};
pub use check::{CheckReport, CheckRequest, CheckSlice, Checks, Swapped, check};
pub use falsum_calibration::judge::Check;
pub use qrels::{QrelsReport, QrelsRequest, qrels};
pub use run::{RunReport, RunRequest, Seal, run};

fn check_scale(scale: Option<[f64; 2]>) -> Result<()> {
    match scale {
        Some([low, high]) if !(low.is_finite() && high.is_finite() && low < high) => Err(Error::usage(
            format!("the scale runs from {low} to {high}"),
            "Give --scale the lowest grade and then the highest, as in 1..5.",
        )),
        _ => Ok(()),
    }
}

/// Values that weren't understood, each with its count: "`5` (2), `10` (1)".
fn tallied(counts: &BTreeMap<String, usize>) -> String {
    const MOST_NAMED: usize = 8;
    let named = counts.iter().take(MOST_NAMED);
    let named = named.map(|(value, count)| format!("{} ({count})", falsum_evidence::wording::quoted(value)));
    named.chain((counts.len() > MOST_NAMED).then(|| "and more".into())).collect::<Vec<_>>().join(", ")
}
