//! One judge's figures against the reference.

use std::collections::BTreeMap;

use falsum_calibration::grades::{self, Grading, Pair};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_stats::agreement::Confusion;
use serde::Serialize;

use super::read::{Graded, Rater};
use super::scale::{Scale, are_measurements};
use super::{AgreeSlice, SystemOrder};
use crate::Settings;
use crate::calibrate::Estimate;
use crate::judge::grade::Grade;
use crate::judge::tallied;

const MISMATCHES_SHOWN: usize = 3;

/// How far one judge agrees with the reference, on the items that both grade on the scale.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Agreement {
    /// The judge's name.
    #[serde(skip)]
    pub name: String,
    /// How many items the figures rest on.
    pub n: usize,
    /// How many of the reference's items the judge didn't grade.
    pub ungraded: usize,
    /// The judge's grades that aren't on the scale, and how often it gave each.
    pub off_scale: BTreeMap<String, usize>,
    /// The share of items that got the same grade.
    pub agreement: Option<f64>,
    /// Its interval.
    pub agreement_ci: Option<[f64; 2]>,
    /// Cohen's unweighted κ.
    pub kappa: Option<f64>,
    /// Its interval.
    pub kappa_ci: Option<[f64; 2]>,
    /// Krippendorff's α.
    pub alpha: Option<f64>,
    /// Its interval.
    pub alpha_ci: Option<[f64; 2]>,
    /// Spearman's ρ, where grades are in order.
    pub spearman: Option<f64>,
    /// Its interval.
    pub spearman_ci: Option<[f64; 2]>,
    /// Counts of items, with the reference's grade by row and the judge's by column.
    pub confusion: Vec<Vec<usize>>,
    /// The few items on which it is furthest from the reference, unless either side holds measurements.
    pub worst: Vec<Mismatch>,
    /// Given runs, how the judge ranks them by each measure.
    pub systems: Vec<SystemOrder>,
}

/// An item on which a judge and the reference differ.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// Its id, its query and document, or else its line.
    pub item: String,
    /// The reference's grade.
    pub reference: String,
    /// The judge's.
    pub judged: String,
}

pub(super) struct Comparison<'a> {
    graded: &'a Graded,
    judge: &'a Rater,
    scale: &'a Scale,
    /// Whether either side holds measurements, which have an order but no categories.
    is_continuous: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(graded: &'a Graded, judge: &'a Rater, scale: &'a Scale) -> Self {
        let is_continuous =
            scale.grades.is_empty() || are_measurements(&Grade::distinct(judge.grades.iter().flatten()));
        Self { graded, judge, scale, is_continuous }
    }

    fn judged(&self, grade: &Grade) -> Option<f64> {
        if self.is_continuous { grade.number() } else { self.scale.value(grade) }
    }

    fn trusted(&self, row: usize) -> Option<f64> {
        self.scale.value(self.graded.reference.grades[row].as_ref()?)
    }

    /// The figures on these rows, and the grades that they rest on.
    pub fn agreement(&self, rows: &[usize], settings: Settings) -> (Agreement, Grading) {
        let mut agreement = Agreement { name: self.judge.name.clone(), ..Agreement::default() };
        let mut pairs = Vec::new();
        for (row, reference) in rows.iter().filter_map(|&row| Some((row, self.trusted(row)?))) {
            match self.judge.grades[row].as_ref().map(|grade| (grade, self.judged(grade))) {
                None => agreement.ungraded += 1,
                Some((grade, None)) => *agreement.off_scale.entry(grade.to_string()).or_default() += 1,
                Some((_, Some(value))) => pairs.push(Pair { row: row as u32, grades: [reference, value] }),
            }
        }
        agreement.n = pairs.len();
        if !self.is_continuous && !pairs.is_empty() {
            let places = pairs.iter().map(|pair| (pair.grades[0] as usize, pair.grades[1] as usize));
            agreement.confusion = Confusion::of(self.scale.grades.len(), places).rows().to_vec();
            agreement.worst = self.worst(&pairs);
        }
        let scale = if self.is_continuous { grades::Scale::Measured } else { self.scale.kind() };
        let grading = Grading { scale, pairs };
        let found = grading.concord(self.graded.clusters.as_deref(), settings.alpha);
        let apart = |found: Option<Estimate>| (found.map(|it| it.value), found.and_then(|it| it.ci));
        (agreement.agreement, agreement.agreement_ci) = apart(found.agreement);
        (agreement.kappa, agreement.kappa_ci) = apart(found.kappa);
        (agreement.alpha, agreement.alpha_ci) = apart(found.alpha);
        (agreement.spearman, agreement.spearman_ci) = apart(found.spearman.filter(|_| self.scale.is_ordered));
        (agreement, grading)
    }

    fn worst(&self, pairs: &[Pair]) -> Vec<Mismatch> {
        let mut wrong: Vec<_> = pairs.iter().filter(|pair| pair.grades[0] != pair.grades[1]).collect();
        if self.scale.is_ordered {
            wrong.sort_by_key(|pair| std::cmp::Reverse((pair.grades[0] - pair.grades[1]).abs() as usize));
        }
        let mismatch = |pair: &Pair| {
            let [reference, judged] = pair.grades.map(|place| self.scale.grades[place as usize].to_string());
            Mismatch { item: self.graded.items[pair.row as usize].clone(), reference, judged }
        };
        wrong.into_iter().take(MISMATCHES_SHOWN).map(mismatch).collect()
    }

    /// What the figures on all the rows call for. A judge with no usable grade is an error.
    pub fn findings(&self, agreement: &Agreement) -> Result<Vec<Finding>> {
        let name = quoted(&agreement.name);
        let scale = listed(self.scale.grades.iter().map(ToString::to_string));
        let off_scale: usize = agreement.off_scale.values().sum();
        if agreement.n == 0 {
            let gives = if off_scale == 0 { "none".into() } else { tallied(&agreement.off_scale) };
            let cause = format!(
                "{name} has no grade on the scale {scale}: on the reference's items it gives {gives}"
            );
            return Err(Error::input(cause, "Use the same grades for both, or widen --scale."));
        }
        let mut findings = Vec::new();
        if off_scale > 0 {
            let (count, values) = (counted(off_scale, "grade", "grades"), tallied(&agreement.off_scale));
            let message = format!(
                "{name} gives {count} off the scale {scale}: {values}. Those items are left out. If they are \
                 real grades, give --scale or --grades."
            );
            findings.push(Finding::warn(Code::GradesOffScale, message));
        }
        if agreement.ungraded > 0 {
            let count = counted(agreement.ungraded, "item", "items");
            let message = format!(
                "{name} has no grade for {count} of the reference's. The rest may be the easier ones."
            );
            findings.push(Finding::warn(Code::UngradedItems, message));
        }
        findings.extend(
            self.undefined(agreement)
                .map(|why| Finding::info(Code::UndefinedFigure, format!("For {name}, {why}."))),
        );
        Ok(findings)
    }

    fn undefined(&self, agreement: &Agreement) -> Option<&'static str> {
        Some(match agreement {
            _ if self.is_continuous => {
                "κ and α are undefined: one side holds measurements and not grades, so only the order is compared. \
                 For probabilities, see `falsum calibrate`"
            }
            Agreement { kappa: None, .. } => "κ, α and ρ are undefined: both sides give one grade throughout",
            Agreement { kappa_ci: None, .. } | Agreement { alpha_ci: None, .. } => {
                "the intervals are undefined: they need two queries, clusters or rows"
            }
            Agreement { spearman: None, .. } if self.scale.is_ordered => {
                "ρ is undefined: one side gives one grade throughout"
            }
            Agreement { spearman: None, .. } => {
                "α is nominal and ρ undefined: the grades have no order. --grades gives one"
            }
            _ => return None,
        })
    }
}

pub(super) fn reference_off_scale(reference: &Rater, scale: &Scale) -> Option<Finding> {
    let mut counts = BTreeMap::new();
    for grade in reference.grades.iter().flatten().filter(|grade| scale.value(grade).is_none()) {
        *counts.entry(grade.to_string()).or_default() += 1;
    }
    let message =
        format!("The reference has grades off the scale: {}. Those items are left out.", tallied(&counts));
    (!counts.is_empty()).then(|| Finding::warn(Code::GradesOffScale, message))
}

pub(super) fn undefined_in_slices(slices: &[AgreeSlice]) -> Option<Finding> {
    let is_undefined = |slice: &&AgreeSlice| slice.judges.iter().any(|judge| judge.kappa_ci.is_none());
    let names = listed(slices.iter().filter(is_undefined).map(|slice| slice.key.to_string()));
    let message = format!("Some figures are undefined in {names}, where grades are too few or don't vary.");
    (!names.is_empty()).then(|| Finding::info(Code::UndefinedFigure, message))
}
