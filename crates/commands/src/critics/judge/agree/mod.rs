//! `falsum judge agree`: a judge's grades against a reference.

mod figures;
mod panel;
mod read;
mod scale;
mod systems;

use falsum_calibration::{Gap, grades};
use falsum_evidence::{Finding, Result};
use serde::{Serialize, Serializer};

use crate::inputs::SliceKey;
use crate::inputs::few_clusters::few_clusters;
use crate::inputs::labels::Disagreement;
use crate::inputs::raters::Raters;
use crate::inputs::runs::{Measure, QrelsInput, RunInput, RunOptions};
use crate::inputs::tables::TableInput;
use crate::report::report;
use crate::{FORMAT, Settings};
use figures::Comparison;
pub use figures::{Agreement, Mismatch};
use read::Graded;
use scale::Scale;
pub use systems::{SystemMeans, SystemOrder};

/// Where the grades are.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Grades {
    /// Relevance judgements, matched by query and document. Each query's count as one cluster.
    Qrels {
        /// The judgements that are trusted.
        reference: QrelsInput,
        /// Each judge's.
        judges: Vec<QrelsInput>,
    },
    /// Columns of a table, one row an item.
    Columns {
        /// The table.
        table: TableInput,
        /// The column of grades that are trusted, or several raters' with commas between.
        reference: String,
        /// Each judge's column.
        judges: Vec<String>,
    },
}

/// Which grades to compare.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AgreeRequest {
    /// The reference and the judges.
    pub grades: Grades,
    /// The lowest and the highest grade. Without it, the reference's.
    pub scale: Option<[f64; 2]>,
    /// Every grade from lowest to highest, in place of `scale`. It puts words in order.
    pub order: Vec<String>,
    /// How several raters' grades become one: their commonest, or their median.
    pub combine: Option<Disagreement>,
    /// For a table, the columns that slice the results.
    pub by: Vec<String>,
    /// For a table, the column whose equal rows count as one cluster.
    pub cluster: Option<String>,
    /// For a table, the column that names each item. Without it, one named `id`.
    pub id: Option<String>,
    /// For qrels, systems to rank under the reference and under each judge.
    pub runs: Vec<RunInput>,
    /// What they are ranked by.
    pub measures: Vec<Measure>,
    /// How the runs and the qrels are read.
    pub options: RunOptions,
    /// The seed and the confidence of the intervals.
    pub settings: Settings,
}

impl AgreeRequest {
    /// A request on the reference's own scale, without runs.
    pub fn new(grades: Grades) -> Self {
        Self {
            grades,
            scale: None,
            order: Vec::new(),
            combine: None,
            by: Vec::new(),
            cluster: None,
            id: None,
            runs: Vec::new(),
            measures: vec![Measure::default()],
            options: RunOptions::default(),
            settings: Settings::default(),
        }
    }
}

/// How far each judge agrees with the reference.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AgreeReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The name of the reference: a file or a column.
    pub reference: String,
    /// How many items it grades.
    pub items: usize,
    /// The grades, in the order of each confusion matrix's rows and columns.
    pub scale: Vec<String>,
    /// Whether they are in order, which makes α ordinal and not nominal.
    pub ordinal: bool,
    /// The seed and the confidence of the intervals.
    pub settings: Settings,
    /// Each judge, as given. In JSON, by name.
    #[serde(serialize_with = "by_name")]
    pub judges: Vec<Agreement>,
    /// How far the raters agree, where the reference is several.
    pub raters: Option<Raters>,
    /// The test of each figure between each two judges.
    pub gaps: Vec<Gap>,
    /// The same figures for each slice.
    pub slices: Vec<AgreeSlice>,
    /// What was noticed.
    pub findings: Vec<Finding>,
}

/// Agreement on the rows of one slice.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct AgreeSlice {
    /// What its rows have in common.
    #[serde(flatten)]
    pub key: SliceKey,
    /// Each judge, as given. In JSON, by name.
    #[serde(serialize_with = "by_name")]
    pub judges: Vec<Agreement>,
}

fn by_name<S: Serializer>(judges: &[Agreement], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(judges.iter().map(|judge| (&judge.name, judge)))
}

report!(AgreeReport, sample_size: |report| Some(report.items));

/// Sets each judge against the reference.
pub fn agree(request: &AgreeRequest) -> Result<AgreeReport> {
    request.settings.check()?;
    let mut findings = Vec::new();
    let mut graded = Graded::read(request, &mut findings)?;
    let scale = Scale::new(request, &graded.reference)?;
    findings.extend(figures::reference_off_scale(&graded.reference, &scale));
    findings.extend(scale::stray_grade(request, &graded.reference));
    let raters = panel::combine(request, &mut graded, &scale, &mut findings)?;
    if let Some(labels) = &graded.clusters {
        let balance = falsum_stats::Clusters::from_labels(labels).balance();
        findings.extend(request.cluster.as_ref().and_then(|column| few_clusters(column, balance)));
    }
    let comparisons: Vec<_> =
        graded.judges.iter().map(|judge| Comparison::new(&graded, judge, &scale)).collect();
    let figures = |rows: &[usize]| -> Vec<_> {
        comparisons.iter().map(|comparison| comparison.agreement(rows, request.settings)).collect()
    };

    let (mut judges, gradings): (Vec<_>, Vec<_>) =
        figures(&Vec::from_iter(0..graded.reference.grades.len())).into_iter().unzip();
    let named: Vec<_> = graded.judges.iter().map(|judge| judge.name.as_str()).zip(gradings).collect();
    let mut gaps = grades::gaps(&named, graded.clusters.as_deref(), request.settings.alpha);
    gaps.retain(|gap| scale.is_ordered || gap.figure != "spearman");
    for (agreement, comparison) in judges.iter().zip(&comparisons) {
        findings.extend(comparison.findings(agreement)?);
    }
    if let Some((reference, judged)) = graded.qrels.as_ref().filter(|_| !request.runs.is_empty()) {
        for (agreement, judge) in judges.iter_mut().zip(judged) {
            agreement.systems =
                systems::orders(request, [reference, judge], &agreement.name, &scale, &mut findings)?;
        }
    }
    let slices: Vec<_> = graded
        .slices
        .iter()
        .map(|(key, rows)| AgreeSlice {
            key: key.clone(),
            judges: figures(rows).into_iter().map(|found| found.0).collect(),
        })
        .collect();
    findings.extend(figures::undefined_in_slices(&slices));
    Ok(AgreeReport {
        format: FORMAT,
        reference: graded.reference.name.clone(),
        items: graded.reference.grades.iter().flatten().count(),
        scale: scale.grades.iter().map(ToString::to_string).collect(),
        ordinal: scale.is_ordered,
        settings: request.settings,
        judges,
        raters,
        gaps,
        slices,
        findings,
    })
}
