//! `falsum estimate`: the true stop rate, from many critic scores and a few labels.

use falsum_calibration::estimate::{Bar, Estimation, effective_labels};
use falsum_calibration::{Sample, VOTE_THRESHOLD};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Outcome, Result, Verdict};
use falsum_stats::Clusters;
use falsum_stats::assisted::{Arm, FEWEST_FOR_JUDGE, SCARCE};
use serde::Serialize;

use crate::inputs::examples::Examples;
use crate::inputs::labels::versions::{Aligned, pick};
use crate::inputs::labels::weighing::{chosen_round, selection_warning};
use crate::inputs::labels::{LabelSource, LabelledTable, Versions};
use crate::inputs::{SliceKey, slices};
use crate::score::CheckedAnswer;
use crate::{FORMAT, Settings};

const WORST_SHOWN: usize = 5;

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
    /// The rate that the true one must be shown to be under.
    pub max: Option<f64>,
    /// How many times labels have been added and `max` asked, this one included. By default the sheet says.
    pub round: Option<u32>,
    /// Intervals have confidence 1 − α. Nothing here is random, so the seed plays no part.
    pub settings: Settings,
}

impl Request {
    /// A request for the rate over all rows.
    pub fn new(input: LabelledTable) -> Self {
        Self { input, by: Vec::new(), cluster: None, max: None, round: None, settings: Settings::default() }
    }

    fn check(&self) -> Result<()> {
        self.settings.check()?;
        if let Some(max) = self.max.filter(|&max| !(0.0 < max && max < 1.0)) {
            let remedy = "Give `--max` a share between 0 and 1, such as 0.1 for 10%.";
            return Err(Error::usage(format!("the highest rate allowed is {max}"), remedy));
        }
        self.input.check_one_critic()
    }
}

/// The stop rate, beside what the labels alone and the critic alone would say.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's layout.
    pub format: u32,
    /// Whether the rate is under `max`. Labels that aren't a random sample are INCONCLUSIVE even without one.
    pub verdict: Option<Verdict>,
    /// The rate that the true one had to be under.
    pub max: Option<f64>,
    /// The round of labels, from 1.
    pub round: u8,
    /// That of the intervals. With `max` it rises in each round, so that asking again is safe.
    pub confidence: f64,
    /// About how many more labels would settle an INCONCLUSIVE, unless the table has too few rows for that.
    pub more_labels: Option<usize>,
    /// Whether `sample` drew the labelled rows.
    pub is_drawn: bool,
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
    /// For a page: the answers that the critic doubts most, but for those labelled good.
    #[serde(skip)]
    pub worst: Vec<CheckedAnswer>,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

/// What some rows say about the stop rate. Without a random label among them, the estimates are `None`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// The stop rate, from the labels and the critic.
    pub estimate: Option<f64>,
    /// Its interval.
    pub ci: Option<[f64; 2]>,
    /// The share of the labels that say stop, weighed by their design.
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

    fn sample_size(&self) -> Option<u64> {
        Some(self.overall.labelled as u64)
    }

    fn outcome(&self) -> Outcome {
        self.verdict.map_or(Outcome::Done, Outcome::from)
    }
}

/// Estimates the stop rate by PPI++.
pub fn run(request: &Request) -> Result<Report> {
    request.check()?;
    let others: Vec<_> = request.by.iter().chain(&request.cluster).map(String::as_str).collect();
    let Aligned { mut versions, mut findings, .. } = Versions::from(request.input.clone()).read(&others)?;
    let mut version = versions.remove(0);
    let groups = version.data.clusters(request.cluster.as_deref())?.map(|groups| groups.of_row);
    let clusters = groups.as_deref().map(Clusters::from_labels);
    findings.append(&mut version.data.findings);
    let (arm, critic) = (version.arm(), &version.data.critics[0]);
    let estimation = Estimation::of_rate(arm, clusters.as_ref()).ok_or_else(|| {
        let remedy =
            "Label the rows that `falsum sample` draws: without labels, the critic's bias can't be measured.";
        Error::input("no row has a label", remedy).in_file(version.data.table.name())
    })?;
    let selection = selection_warning(&[arm], clusters.as_ref()).filter(|_| !version.data.is_drawn());
    let estimation = Some(estimation).filter(|_| selection.is_none());
    findings.extend(selection);

    let round = chosen_round(request.round, version.data.round)?;
    let bar = request.max.map(|max| Bar::on_interval([f64::NEG_INFINITY, max], request.settings.alpha));
    let alpha = bar.map_or(request.settings.alpha, |bar| bar.alpha_in(round));
    let ruling = bar.zip(estimation.as_ref()).map(|(bar, estimation)| bar.rule(estimation, round));
    let overall = Figures::new(arm, estimation.as_ref(), alpha);
    let reversal = critic.reversal(&Sample::new(&version.data.labels, &critic.p_stop));
    findings.extend(reversal.map(|error| Finding::warn(Code::CriticReversed, error.to_string())));

    let slice = |(key, rows): (SliceKey, Vec<usize>)| {
        let part = version.part(&rows);
        let clusters = groups.as_deref().map(|groups| Clusters::from_labels(pick(groups, &rows)));
        let own = estimation.as_ref().and_then(|_| Estimation::of_rate(part.arm(), clusters.as_ref()));
        Slice { key, figures: Figures::new(part.arm(), own.as_ref(), alpha) }
    };
    let slices: Vec<_> =
        slices::of(&version.data.table, &request.by, &mut findings)?.into_iter().map(slice).collect();
    if let Some(estimation) = &estimation {
        findings.extend(caveats(&critic.name, arm, &overall, estimation));
        findings.extend(undefined_slices(&slices));
    }
    let examples = Examples::new(&version.data.table, request.input.id.as_deref(), None, None).or_usual();
    let doubted =
        |row: usize| Some((row, critic.p_stop[row].filter(|_| version.data.labels[row] != Some(false))?));
    let mut doubted: Vec<_> = (0..critic.p_stop.len()).filter_map(doubted).collect();
    doubted.sort_by(|a, b| b.1.total_cmp(&a.1));
    doubted.truncate(WORST_SHOWN);
    Ok(Report {
        worst: doubted
            .into_iter()
            .filter_map(|(row, score)| examples.answer(row, &critic.name, score))
            .collect(),
        format: FORMAT,
        verdict: estimation.as_ref().map_or(Some(Verdict::Inconclusive), |_| Some(ruling?.verdict)),
        max: request.max,
        round,
        confidence: 1.0 - alpha,
        more_labels: ruling.and_then(|ruling| ruling.more_labels),
        is_drawn: version.data.is_drawn(),
        labels: request.input.provenance(),
        critic: critic.name.clone(),
        cluster: request.cluster.clone(),
        settings: request.settings,
        overall,
        slices,
        findings,
    })
}

impl Figures {
    pub(crate) fn new(arm: Arm<'_>, estimation: Option<&Estimation>, alpha: f64) -> Self {
        let (combined, labels_only) = estimation.map(|found| (&found.combined, &found.labels_only)).unzip();
        let scores: Vec<_> = arm.scores.iter().flatten().copied().collect();
        let votes: Vec<_> = scores.iter().map(|&score| f64::from(score >= VOTE_THRESHOLD)).collect();
        let (rows, labelled) = (arm.labels.len(), arm.labels.iter().flatten().count());
        let unlabelled = rows - labelled;
        Self {
            estimate: combined.map(|rate| rate.mean),
            ci: combined.and_then(|rate| rate.interval(alpha)),
            labels_only: labels_only.map(|rate| rate.mean),
            labels_only_ci: labels_only.and_then(|rate| rate.interval(alpha)),
            critic_mean: falsum_stats::mean(&scores),
            critic_rate: falsum_stats::mean(&votes),
            weight: combined.map(|rate| (rate.coefficients[0] * unlabelled as f64 / rows as f64).min(1.0)),
            effective_labels: combined.map(|rate| effective_labels(rate, alpha).unwrap_or(1.0)),
            labelled,
            unlabelled,
            unscored: rows - scores.len(),
        }
    }
}

fn caveats(critic: &str, arm: Arm<'_>, figures: &Figures, estimation: &Estimation) -> Vec<Finding> {
    let mut findings = Vec::new();
    if estimation.combined.is_scarce() {
        let message = format!(
            "{} of {} say stop. With under {SCARCE} in a class the usual interval covers too seldom, so a wider \
             one is given. More labels would narrow it.",
            arm.labels.iter().filter(|&&label| label == Some(1.0)).count(),
            counted(estimation.labelled, "label", "labels"),
        );
        findings.push(Finding::info(Code::ScarceClass, message));
    }
    if figures.weight == Some(0.0) {
        let reason = match figures {
            Figures { unlabelled: 0, .. } => "every row has a label".into(),
            Figures { critic_mean: None, .. } => "it scored no row".into(),
            Figures { labelled: 0..FEWEST_FOR_JUDGE, .. } => {
                format!("weighing it takes {FEWEST_FOR_JUDGE} labels")
            }
            _ => "its scores aren't higher on the rows labelled stop".into(),
        };
        let message =
            format!("The estimate is the labels' own, and {} took no part: {reason}.", quoted(critic));
        findings.push(Finding::info(Code::CriticUnused, message));
    }
    if figures.unscored > 0 {
        let message = format!(
            "{} no score. They stay in the estimate through their labels, and are left out of the critic's own figures.",
            counted(figures.unscored, "row has", "rows have")
        );
        findings.push(Finding::warn(Code::UnscoredRows, message));
    }
    if figures.ci.is_none() {
        let message =
            "All the labels are in one cluster, so there is no interval. Label rows of several clusters.";
        findings.push(Finding::warn(Code::NoInterval, message));
    }
    findings
}

fn undefined_slices(slices: &[Slice]) -> Option<Finding> {
    let is_undefined = |slice: &&Slice| slice.figures.ci.is_none() || slice.figures.critic_mean.is_none();
    let names: Vec<_> = slices.iter().filter(is_undefined).map(|slice| slice.key.to_string()).collect();
    let message =
        format!("Some figures are undefined for {}, for lack of labels or of scores.", listed(&names));
    (!names.is_empty()).then(|| Finding::info(Code::SliceUndefined, message))
}
