//! `falsum estimate`: the true stop rate, from many critic scores and a few labels.

use falsum_calibration::estimate::{self, Estimation, FEWEST_FOR_WEIGHT, SCARCE};
use falsum_calibration::{Sample, VOTE_THRESHOLD};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Error, Finding, Result};
use serde::Serialize;

use crate::inputs::labels::{LabelSource, LabelledTable};
use crate::inputs::{SliceKey, slices};
use crate::{FORMAT, Settings};

/// Asks for the share of items that should be stopped.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// One critic's score on each row, and labels on a random sample of them.
    pub input: LabelledTable,
    /// Columns for each of whose values the rate is also estimated.
    pub by: Vec<String>,
    /// The column that groups related rows.
    pub cluster: Option<String>,
    /// Intervals have confidence 1 − α. Nothing here is random, so the seed plays no part.
    pub settings: Settings,
}

impl Request {
    /// A request for the rate over all rows.
    pub fn new(input: LabelledTable) -> Self {
        Self { input, by: Vec::new(), cluster: None, settings: Settings::default() }
    }
}

/// The stop rate, beside what the labels alone and the critic alone would say.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's layout.
    pub format: u32,
    /// Where the labels came from.
    pub labels: LabelSource,
    /// The critic's name.
    pub critic: String,
    /// The column that grouped related rows.
    pub cluster: Option<String>,
    /// The significance level.
    pub settings: Settings,
    /// The figures over all rows.
    #[serde(flatten)]
    pub overall: Figures,
    /// The figures for each value of the `by` columns.
    pub slices: Vec<Slice>,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

/// What some rows say about the stop rate. Without a label among them, the estimates are `None`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// The stop rate, from the labels and the critic.
    pub estimate: Option<f64>,
    /// Its interval.
    pub ci: Option<[f64; 2]>,
    /// The share of the labels that say stop.
    pub labels_only: Option<f64>,
    /// Its interval.
    pub labels_only_ci: Option<[f64; 2]>,
    /// The critic's mean P(stop), which carries its bias.
    pub critic_mean: Option<f64>,
    /// The share of scored rows that the critic would stop, which carries it too.
    pub critic_rate: Option<f64>,
    /// How much the critic counted, from 0 to 1: the λ of PPI++.
    pub weight: Option<f64>,
    /// How many independent labels would give as narrow an interval with no critic.
    pub effective_labels: Option<f64>,
    /// How many rows have a label.
    pub labelled: usize,
    /// How many have none.
    pub unlabelled: usize,
    /// How many rows of either kind have no score.
    pub unscored: usize,
}

/// The rows that share one value of a column.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Slice {
    /// What its rows have in common.
    #[serde(flatten)]
    pub key: SliceKey,
    /// The figures for those rows.
    #[serde(flatten)]
    pub figures: Figures,
}

impl crate::Report for Report {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

/// Estimates the stop rate by PPI++.
pub fn run(request: &Request) -> Result<Report> {
    request.settings.check()?;
    let others: Vec<_> = request.by.iter().chain(&request.cluster).map(String::as_str).collect();
    let (mut labelled, critic) = request.input.read_one_critic(&others)?;
    let clusters = labelled.clusters(request.cluster.as_deref())?.map(|groups| groups.of_row);
    let rows = Rows { labels: labelled.labels, p_stop: critic.p_stop.clone(), clusters };
    let (overall, estimation) = rows.figures(request.settings.alpha);
    let estimation = estimation.ok_or_else(|| {
        let remedy =
            "Label a random sample of the rows: without labels, the critic's bias can't be measured.";
        Error::input("no row has a label", remedy).in_file(labelled.table.name())
    })?;

    let mut findings = labelled.findings;
    findings.extend(rows.selection_warning());
    let reversal = critic.reversal(&Sample::new(&rows.labels, &rows.p_stop));
    findings.extend(reversal.map(|error| Finding::warn("critic-reversed", error.to_string())));
    findings.extend(caveats(&critic.name, &overall, &estimation));

    let slice = |(key, members): (SliceKey, Vec<usize>)| Slice {
        key,
        figures: rows.only(&members).figures(request.settings.alpha).0,
    };
    let slices: Vec<_> =
        slices::of(&labelled.table, &request.by, &mut findings)?.into_iter().map(slice).collect();
    findings.extend(undefined_slices(&slices));
    Ok(Report {
        format: FORMAT,
        labels: request.input.provenance(),
        critic: critic.name,
        cluster: request.cluster.clone(),
        settings: request.settings,
        overall,
        slices,
        findings,
    })
}

struct Rows {
    labels: Vec<Option<bool>>,
    p_stop: Vec<Option<f64>>,
    clusters: Option<Vec<u32>>,
}

impl Rows {
    fn figures(&self, alpha: f64) -> (Figures, Option<Estimation>) {
        let estimation = estimate::estimate(&self.labels, &self.p_stop, self.clusters.as_deref(), alpha);
        let (combined, labels_only) =
            estimation.as_ref().map(|found| (found.combined, found.labels_only)).unzip();
        let scores: Vec<_> = self.p_stop.iter().flatten().copied().collect();
        let votes: Vec<_> = scores.iter().map(|&score| f64::from(score >= VOTE_THRESHOLD)).collect();
        let labelled = self.labels.iter().flatten().count();
        let figures = Figures {
            estimate: combined.map(|rate| rate.value),
            ci: combined.and_then(|rate| rate.ci),
            labels_only: labels_only.map(|rate| rate.value),
            labels_only_ci: labels_only.and_then(|rate| rate.ci),
            critic_mean: falsum_stats::mean(&scores),
            critic_rate: falsum_stats::mean(&votes),
            weight: estimation.as_ref().map(|found| found.weight),
            effective_labels: combined.map(|rate| rate.effective_labels),
            labelled,
            unlabelled: self.labels.len() - labelled,
            unscored: self.p_stop.len() - scores.len(),
        };
        (figures, estimation)
    }

    fn only(&self, rows: &[usize]) -> Self {
        fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| values[row]).collect()
        }
        let clusters = self.clusters.as_deref().map(|clusters| pick(clusters, rows));
        Self { labels: pick(&self.labels, rows), p_stop: pick(&self.p_stop, rows), clusters }
    }

    fn selection_warning(&self) -> Option<Finding> {
        let message = format!(
            "The labelled rows don't look like a random sample: their scores differ from the other rows' by up \
             to {:.0} points of cumulative share, as they do when only flagged or deferred items get labels. \
             Neither interval can then be trusted. Label rows drawn at random.",
            100.0 * estimate::selection_gap(&self.labels, &self.p_stop)?
        );
        Some(Finding::warn("labels-not-random", message))
    }
}

fn caveats(critic: &str, figures: &Figures, estimation: &Estimation) -> Vec<Finding> {
    let mut findings = Vec::new();
    if estimation.is_scarce() {
        let message = format!(
            "{} of {} say stop. With under {SCARCE} in a class the usual interval covers too seldom, so a wider \
             one is given. More labels would narrow it.",
            estimation.stops,
            counted(estimation.labelled, "label", "labels"),
        );
        findings.push(Finding::info("scarce-class", message));
    }
    if estimation.weight == 0.0 {
        let reason = match figures {
            Figures { unlabelled: 0, .. } => "every row has a label".into(),
            Figures { critic_mean: None, .. } => "it scored no row".into(),
            Figures { labelled: 0..FEWEST_FOR_WEIGHT, .. } => {
                format!("weighing it takes {FEWEST_FOR_WEIGHT} labels")
            }
            _ => "its scores aren't higher on the rows labelled stop".into(),
        };
        let message =
            format!("The estimate is the labels' own, and {} took no part: {reason}.", quoted(critic));
        findings.push(Finding::info("critic-unused", message));
    }
    if figures.unscored > 0 {
        let message = format!(
            "{} no score. They stay in the estimate through their labels, and are left out of the critic's own figures.",
            counted(figures.unscored, "row has", "rows have")
        );
        findings.push(Finding::warn("unscored-rows", message));
    }
    if figures.ci.is_none() {
        let message =
            "All the labels are in one cluster, so there is no interval. Label rows of several clusters.";
        findings.push(Finding::warn("no-interval", message));
    }
    findings
}

fn undefined_slices(slices: &[Slice]) -> Option<Finding> {
    let is_undefined = |slice: &&Slice| slice.figures.ci.is_none() || slice.figures.critic_mean.is_none();
    let names: Vec<_> = slices.iter().filter(is_undefined).map(|slice| slice.key.to_string()).collect();
    let message =
        format!("Some figures are undefined for {}, for lack of labels or of scores.", listed(&names));
    (!names.is_empty()).then(|| Finding::info("slice-undefined", message))
}
