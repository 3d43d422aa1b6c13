//! Saving each critic's recalibration, and applying it to new scores.

use std::path::PathBuf;

use falsum_calibration::Sample;
use falsum_calibration::recalibration::Curve;
use falsum_data::input::FileInput;
use falsum_data::json::Versioned;
use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use serde::{Deserialize, Serialize};

use super::{CriticReport, Recalibration, Request};
use crate::FORMAT;
use crate::inputs::labels::{LabelSource, Labelled, Reading, ScoredTable, Scores};
use crate::inputs::tables::TableInput;
use crate::report::report;
use crate::score::check_room;
use crate::stored::{self, Stored};

/// Each critic's best recalibration. As JSON, it is the file that [`apply`] reads.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SavedRecalibration {
    kind: String,
    format: u32,
    fitted_on: LabelSource,
    critics: Vec<SavedCritic>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct SavedCritic {
    name: String,
    #[serde(flatten)]
    reading: Reading,
    rows: usize,
    curve: Curve,
}

impl Stored for SavedRecalibration {
    const FILE: Versioned =
        Versioned { kind: "recalibration", format: 1, written_by: "falsum calibrate -o FILE" };

    fn fault(&self) -> Option<String> {
        let invalid = self.critics.iter().find(|critic| !critic.curve.is_valid())?;
        Some(format!("the curve of {} doesn't give probabilities", quoted(&invalid.name)))
    }
}

/// Fits on every row the method that cross-validation scored best.
pub(super) fn fit(
    request: &Request,
    data: &Labelled,
    reports: &[CriticReport],
) -> Result<SavedRecalibration> {
    let fit = |(scores, report): (&Scores, &CriticReport)| {
        let brier = |tried: &Recalibration| tried.cross_validated.figures.brier.unwrap_or(f64::INFINITY);
        let best = report.recalibrations.iter().min_by(|a, b| brier(a).total_cmp(&brier(b)));
        let sample = Sample::new(&data.labels, &scores.p_stop);
        let curve = best.and_then(|best| best.method.fit(&sample)).ok_or_else(|| {
            let cause = format!("{} has too few rows of each class to be recalibrated", quoted(&scores.name));
            Error::input(cause, "Label more rows, or leave this critic out.").in_file(data.table.name())
        })?;
        Ok(SavedCritic { name: scores.name.clone(), reading: scores.reading, rows: sample.len(), curve })
    };
    let critics = data.critics.iter().zip(reports).map(fit).collect::<Result<_>>()?;
    let Versioned { kind, format, .. } = SavedRecalibration::FILE;
    Ok(SavedRecalibration { kind: kind.into(), format, fitted_on: request.input.provenance(), critics })
}

/// New scores to recalibrate.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ApplyRequest {
    /// The file that [`Request::output`] named.
    pub recalibration: FileInput,
    /// The scores, as the critics gave them.
    pub input: ScoredTable,
    /// Where to write the table, with a column `NAME_calibrated` of P(stop) for each critic.
    pub output: Option<PathBuf>,
    /// Whether those may overwrite columns that already have their names.
    pub replace: bool,
}

impl ApplyRequest {
    /// Recalibrates without writing a file.
    pub fn new(recalibration: impl Into<FileInput>, input: ScoredTable) -> Self {
        Self { recalibration: recalibration.into(), input, output: None, replace: false }
    }
}

/// What was recalibrated.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ApplyReport {
    /// The version of this report's layout.
    pub format: u32,
    /// The recalibration's file.
    pub recalibration: String,
    /// The table's name.
    pub input: String,
    /// How many rows it has.
    pub rows: usize,
    /// The new columns.
    pub columns: Vec<Recalibrated>,
    /// Where the table was written.
    pub output: Option<String>,
    /// What was noticed.
    pub findings: Vec<Finding>,
    /// The input's columns, and then the new ones.
    #[serde(skip)]
    pub recalibrated: TableInput,
}

/// One critic's new column.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Recalibrated {
    /// The critic.
    pub critic: String,
    /// The column's name.
    pub column: String,
    /// How many rows have no score, and so stay empty.
    pub unscored: usize,
    /// Each row's recalibrated P(stop). JSON leaves it to the table.
    #[serde(skip)]
    pub p_stop: Vec<Option<f64>>,
}

report!(ApplyReport);

/// Maps new scores through a saved recalibration.
pub fn apply(request: &ApplyRequest) -> Result<ApplyReport> {
    let _guard = crate::guard_outputs();
    request.output.as_deref().map_or(Ok(()), falsum_data::table::check_output)?;
    let mut findings = Vec::new();
    let saved: SavedRecalibration = stored::read(request.recalibration.clone())?;
    let names: Vec<_> = saved.critics.iter().map(|critic| critic.name.as_str()).collect();
    let mut table = request.input.read(&names, &mut findings)?;
    let (present, absent): (Vec<_>, Vec<_>) =
        saved.critics.iter().partition(|critic| request.input.has(&table, &critic.name));
    if !absent.is_empty() {
        let cause = format!("the table has no column {}", listed(absent.iter().map(|critic| &critic.name)));
        if present.is_empty() {
            return Err(
                Error::input(cause, "Score it first, or add scores with --join.").in_file(table.name())
            );
        }
        findings
            .push(Finding::warn(Code::CriticAbsent, format!("Not every critic was recalibrated: {cause}.")));
    }

    let mut columns = Vec::new();
    for critic in present {
        let scores = request.input.scores(&table, &critic.name, critic.reading, &mut findings)?;
        let p_stop: Vec<_> =
            scores.iter().map(|score| score.map(|score| critic.curve.apply(score))).collect();
        let (column, unscored) =
            (format!("{}_calibrated", critic.name), scores.iter().filter(|p| p.is_none()).count());
        check_room(&table, [column.as_str()], request.replace)?;
        table.set_numbers(&column, p_stop.iter().copied())?;
        columns.push(Recalibrated { critic: critic.name.clone(), column, unscored, p_stop });
    }
    request.output.as_deref().map_or(Ok(()), |path| table.write(path))?;
    Ok(ApplyReport {
        format: FORMAT,
        recalibration: request.recalibration.name().display().to_string(),
        input: request.input.table.name(),
        rows: table.len(),
        columns,
        output: request.output.as_ref().map(|path| path.display().to_string()),
        findings,
        recalibrated: TableInput::from_table(table),
    })
}
