//! `falsum judge check`: the probes of a judge, on verdicts that are already recorded.

mod columns;
mod recorded;
mod winners;

use falsum_calibration::judge::allow_for_chance;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Finding, Level, Result, Verdict};
use serde::Serialize;

use super::Check;
use crate::inputs::chosen_rows::read_where;
use crate::inputs::tables::TableInput;
use crate::inputs::{Conditions, SliceKey, slices};
use crate::report::report;
use crate::{FORMAT, Settings};
pub(super) use columns::{RATING, RIVAL_RATING, SWAPPED_ANSWER, VERDICT, repeated};
pub(super) use recorded::{Judgements, Recorded};

/// The column of verdicts given after the two answers changed places. Tools record them both ways, and the
/// wrong reading turns a good judge into a bad one.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Swapped {
    /// Each names the place that won: A is whichever answer was then shown first.
    Place(String),
    /// Each names the answer that won: A is still the answer that was first before the swap.
    Answer(String),
}

/// Which columns hold a judge's verdicts. With neither `verdicts` nor `ratings`, those of [`super::run`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CheckRequest {
    /// One row an item.
    pub table: TableInput,
    /// A pairwise judge's verdicts, one column for each time that it was asked.
    pub verdicts: Vec<String>,
    /// Its verdicts with the answers swapped.
    pub swapped: Option<Swapped>,
    /// The values that mean the first answer and the second, if they aren't usual ones.
    pub winner_values: Option<[String; 2]>,
    /// The values that mean a tie, if they aren't usual ones.
    pub tie_values: Vec<String>,
    /// The columns that name the system behind the first answer and the second.
    pub systems: Option<[String; 2]>,
    /// A rating judge's scores, one column for each time that it was asked.
    pub ratings: Vec<String>,
    /// Its scores for another system on the same items.
    pub rival: Option<String>,
    /// The lowest and the highest rating. Without it, any counts except −1, which marks an unparsed one.
    pub scale: Option<[f64; 2]>,
    /// A second judge's verdicts or ratings.
    pub other_judge: Option<String>,
    /// The rows to keep.
    pub conditions: Conditions,
    /// The columns that slice the results.
    pub by: Vec<String>,
    /// The seed of the resamples, and the level of the test for position bias.
    pub settings: Settings,
}

impl CheckRequest {
    /// A request for the columns that [`super::run`] writes.
    pub fn new(table: impl Into<TableInput>) -> Self {
        Self {
            table: table.into(),
            verdicts: Vec::new(),
            swapped: None,
            winner_values: None,
            tie_values: Vec::new(),
            systems: None,
            ratings: Vec::new(),
            rival: None,
            scale: None,
            other_judge: None,
            conditions: Conditions::default(),
            by: Vec::new(),
            settings: Settings::default(),
        }
    }
}

/// The checks that some rows allow.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Checks {
    /// How many rows there are.
    pub items: usize,
    /// Given swapped verdicts, the items that have the same parsed verdict in both orders.
    pub same_winner: Option<usize>,
    /// The checks that ran.
    pub checks: Vec<Check>,
}

impl Checks {
    /// The check with this code, such as `judge-swap`, if it ran.
    pub fn get(&self, code: &str) -> Option<&Check> {
        self.checks.iter().find(|check| check.finding.code == code)
    }
}

/// The checks on the rows of one slice.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CheckSlice {
    /// What its rows have in common.
    #[serde(flatten)]
    pub key: SliceKey,
    /// Its checks.
    #[serde(flatten)]
    pub checks: Checks,
}

/// What the probes found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The version of this report's fields.
    pub format: u32,
    /// The table's name.
    pub input: String,
    /// FAIL if any check fails, on all the rows or in a slice.
    pub verdict: Verdict,
    /// Whether the judge chose between two answers, or rated one.
    pub pairwise: bool,
    /// The seed of the resamples, and the level of the test for position bias.
    pub settings: Settings,
    /// The checks on all the rows.
    #[serde(flatten)]
    pub overall: Checks,
    /// The same for each slice.
    pub slices: Vec<CheckSlice>,
    /// Each overall check, each check that a slice fails, and what else was noticed.
    pub findings: Vec<Finding>,
}

impl CheckReport {
    /// `findings` are those from getting the verdicts.
    pub(super) fn new(
        input: String,
        recorded: &Recorded,
        rows: &[usize],
        slices: Vec<(SliceKey, Vec<usize>)>,
        settings: Settings,
        findings: Vec<Finding>,
    ) -> Self {
        let overall = recorded.checks(rows, settings);
        let slice = |(key, rows): (SliceKey, Vec<usize>)| CheckSlice {
            key,
            checks: recorded.checks(&rows, settings),
        };
        let mut slices: Vec<_> = slices.into_iter().map(slice).collect();
        let in_slices = slices.iter_mut().flat_map(|slice| &mut slice.checks.checks);
        allow_for_chance(&overall.checks, in_slices, settings.alpha);
        let failed_in_slices = slices.iter().flat_map(|slice| {
            let failed = slice
                .checks
                .checks
                .iter()
                .map(|check| &check.finding)
                .filter(|found| found.level == Level::Fail);
            failed.map(|found| {
                Finding::fail(found.code, format!("In {}: {}", quoted(&slice.key.to_string()), found.message))
            })
        });
        let checked = overall.checks.iter().map(|check| check.finding.clone()).chain(failed_in_slices);
        let findings: Vec<_> = checked.chain(recorded.not_run()).chain(findings).collect();
        let verdict = if findings.iter().any(|finding| finding.level == Level::Fail) {
            Verdict::Fail
        } else {
            Verdict::Pass
        };
        let pairwise = matches!(recorded.judgements, Judgements::Pairwise { .. });
        Self { format: FORMAT, input, verdict, pairwise, settings, overall, slices, findings }
    }
}

report!(CheckReport, |report| report.verdict.into(), sample_size: |report| Some(report.overall.items));

/// Runs every probe that the named columns allow.
pub fn check(request: &CheckRequest) -> Result<CheckReport> {
    request.settings.check()?;
    super::check_scale(request.scale)?;
    let named: Vec<_> = request.verdicts.iter().chain(&request.ratings).map(String::as_str).collect();
    let table = read_where(
        &request.table,
        if named.is_empty() { &[VERDICT, RATING] } else { &named },
        &request.conditions,
    )?;
    let mut findings = table.findings().to_vec();
    let recorded = columns::read(&table, request, &mut findings)?;
    let (rows, slices) = (Vec::from_iter(0..table.len()), slices::of(&table, &request.by, &mut findings)?);
    Ok(CheckReport::new(request.table.name(), &recorded, &rows, slices, request.settings, findings))
}
