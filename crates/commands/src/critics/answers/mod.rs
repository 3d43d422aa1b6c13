//! `falsum compare --answers`: does the new version give fewer bad answers?
//!
//! A critic scores every answer of each version, and people label a few. The labels correct the critic for
//! each version apart, so a critic that favours one can't make it win.

mod report;
mod worse;

use falsum_calibration::Sample;
use falsum_calibration::estimate::{Bar, Estimation};
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, Finding, Result, Verdict};
use falsum_retrieval::compare::{Comparer, ComparisonVerdict, Requirement};
use falsum_stats::Clusters;
use falsum_stats::assisted::Arm;

use crate::estimate::Figures;
use crate::inputs::labels::Versions;
use crate::inputs::labels::versions::{Aligned, pick};
use crate::inputs::labels::weighing::{chosen_round, selection_warning};
use crate::inputs::slices;
use crate::{FORMAT, Settings};
pub use report::{Change, Comparison, Report, Slice, Version};
pub use worse::WorseAnswer;

/// What to compare.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// Two versions or more, with one critic. Each is compared with the first.
    pub versions: Versions,
    /// What every comparison must show. Fewer bad answers is better.
    pub require: Option<Requirement>,
    /// The smallest change in the rate that matters.
    pub margin: Option<f64>,
    /// Columns of the baseline, for each of whose values the change is also estimated.
    pub by: Vec<String>,
    /// The column of the baseline that groups related items.
    pub cluster: Option<String>,
    /// The column of answers, to quote those that got worse. By default `answer`, `response` or `output`.
    pub candidate: Option<String>,
    /// How many times labels have been added and the question asked, this one included. By default the sheet says.
    pub round: Option<u32>,
    /// The significance level. Nothing here is random, so the seed plays no part.
    pub settings: Settings,
}

impl Request {
    /// A request that requires nothing.
    pub fn new(versions: Versions) -> Self {
        Self {
            versions,
            require: None,
            margin: None,
            by: Vec::new(),
            cluster: None,
            candidate: None,
            round: None,
            settings: Settings::default(),
        }
    }

    fn check(&self) -> Result<()> {
        self.settings.check()?;
        let usual = Comparer::new(self.settings.seed, self.settings.alpha);
        Comparer { requirement: self.require, margin: self.margin, ..usual }.check()?;
        if let Some(margin) = self.margin.filter(|&margin| margin >= 1.0) {
            let remedy = "Give `--margin` a share of the answers, such as 0.02 for two points.";
            return Err(Error::usage(format!("the margin is {margin}"), remedy));
        }
        self.versions.input.check_one_critic()
    }

    /// The comparisons share α, so that none is wrong by luck among many.
    fn bar(&self, comparisons: usize) -> Bar {
        let (alpha, margin) = (self.settings.alpha / comparisons as f64, self.margin.unwrap_or(0.0));
        match self.require {
            None => Bar::on_interval([f64::NEG_INFINITY, 0.0], alpha),
            Some(Requirement::Better) => Bar::on_bounds([f64::NEG_INFINITY, 0.0], alpha),
            Some(Requirement::NotWorse) => Bar::on_bounds([f64::NEG_INFINITY, margin], alpha),
            Some(_) => Bar::on_bounds([-margin, margin], alpha),
        }
    }
}

/// Compares each version's rate of bad answers with the baseline's.
pub fn run(request: &Request) -> Result<Report> {
    request.check()?;
    let others: Vec<_> = request.by.iter().chain(&request.cluster).map(String::as_str).collect();
    let mut aligned = request.versions.read(&others)?;
    check_labels(&aligned)?;
    let groups = aligned.versions[0].data.clusters(request.cluster.as_deref())?.map(|groups| groups.of_row);
    let clusters = groups.as_deref().map(Clusters::from_labels);
    let mut findings = [&aligned.findings[..], &aligned.versions[0].data.findings].concat();
    let selection = selection(&aligned, clusters.as_ref());
    let is_random = selection.is_none();
    findings.extend(selection.into_iter().chain(doubts(&aligned)));

    let (old, news) = (&aligned.versions[0], &aligned.versions[1..]);
    let (round, bar) = (chosen_round(request.round, old.data.round)?, request.bar(news.len()));
    let change = |old: Arm<'_>, new: Arm<'_>, clusters: Option<&Clusters>, bar: Bar| {
        let found = Estimation::of_change(old, new, clusters).filter(|_| is_random);
        (
            Change::new(old, new, found.as_ref(), bar.alpha_in(round)),
            found.map(|found| bar.rule(&found, round)),
        )
    };
    let mut comparisons = Vec::new();
    for new in news {
        let (change, ruling) = change(old.arm(), new.arm(), clusters.as_ref(), bar);
        comparisons.push(Comparison {
            version: new.name.clone(),
            requirement: request
                .require
                .map(|_| ruling.map_or(Verdict::Inconclusive, |ruling| ruling.verdict)),
            more_labels: ruling.and_then(|ruling| ruling.more_labels),
            change,
            worse: worse::answers(old, new, &aligned.ids()?, request.candidate.as_deref())?,
        });
    }

    let parts = slices::of(&old.data.table, &request.by, &mut findings)?;
    let shared = request.settings.alpha / (parts.len() * news.len()).max(1) as f64;
    let for_slices = Bar::on_interval([f64::NEG_INFINITY, 0.0], shared);
    let mut slices = Vec::new();
    for (key, rows) in parts {
        let clusters = groups.as_deref().map(|groups| Clusters::from_labels(pick(groups, &rows)));
        for new in news {
            let (change, _) =
                change(old.part(&rows).arm(), new.part(&rows).arm(), clusters.as_ref(), for_slices);
            slices.push(Slice { key: key.clone(), version: new.name.clone(), change });
        }
    }
    let version = |version: &crate::inputs::labels::versions::Version| {
        let found = Estimation::of_rate(version.arm(), clusters.as_ref()).filter(|_| is_random);
        let figures = Figures::new(version.arm(), found.as_ref(), request.settings.alpha);
        Version { name: version.name.clone(), figures }
    };
    let verdicts = || comparisons.iter().filter_map(|comparison| comparison.requirement);
    let worst = [Verdict::Fail, Verdict::Inconclusive, Verdict::Pass]
        .into_iter()
        .find(|&own| verdicts().any(|v| v == own));
    Ok(Report {
        format: FORMAT,
        verdict: if is_random { worst } else { Some(Verdict::Inconclusive) },
        items: old.labels.len(),
        versions: aligned.versions.iter().map(version).collect(),
        comparisons,
        slices,
        round,
        confidence: 1.0 - bar.alpha_in(round),
        is_drawn: old.data.is_drawn(),
        labels: request.versions.input.provenance(),
        grades: request.versions.grades,
        critic: old.data.critics[0].name.clone(),
        require: request.require,
        margin: request.margin,
        cluster: request.cluster.clone(),
        settings: request.settings,
        findings,
    })
}

fn check_labels(aligned: &Aligned) -> Result<()> {
    if aligned.versions.len() < 2 {
        let remedy = "Give a table for each version, or name the column of versions with `--versions`.";
        return Err(Error::usage("there is only one version", remedy));
    }
    let Some(version) = aligned.versions.iter().find(|version| version.labels.iter().all(Option::is_none))
    else {
        return Ok(());
    };
    let remedy = "Label the pairs that `falsum sample` draws: the critic's bias may differ between versions.";
    Err(Error::input(format!("no answer of {} has a label", quoted(&version.name)), remedy))
}

/// People also choose the pairs on which the critic sees a change, which neither version's scores show.
fn selection(aligned: &Aligned, clusters: Option<&Clusters>) -> Option<Finding> {
    let (old, news) = aligned.versions.split_first().filter(|(old, _)| !old.data.is_drawn())?;
    let gaps = |scores: &[Option<f64>]| -> Vec<_> {
        scores.iter().zip(old.scores()).map(|(new, old)| Some((*new)? - (*old)?)).collect()
    };
    let gaps: Vec<_> = news.iter().map(|new| gaps(new.scores())).collect();
    let of_gaps = news.iter().zip(&gaps).map(|(new, scores)| Arm { scores, ..new.arm() });
    let arms: Vec<_> = aligned.versions.iter().map(|version| version.arm()).chain(of_gaps).collect();
    selection_warning(&arms, clusters)
}

fn doubts(aligned: &Aligned) -> Vec<Finding> {
    let reversal = aligned.versions.iter().find_map(|version| {
        version.data.critics[0].reversal(&Sample::new(&version.data.labels, version.scores()))
    });
    let unscored =
        aligned.versions.iter().flat_map(|version| version.scores()).filter(|own| own.is_none()).count();
    let message = format!(
        "{} no score. They stay in the estimate through their labels.",
        counted(unscored, "answer has", "answers have")
    );
    let reversal = reversal.map(|error| Finding::warn(Code::CriticReversed, error.to_string()));
    reversal.into_iter().chain((unscored > 0).then(|| Finding::warn(Code::UnscoredRows, message))).collect()
}

impl Change {
    fn new(old: Arm<'_>, new: Arm<'_>, found: Option<&Estimation>, alpha: f64) -> Self {
        let (combined, labels_only) = found.map(|found| (&found.combined, &found.labels_only)).unzip();
        let ci = combined.and_then(|change| change.interval(alpha));
        let gaps = old.scores.iter().zip(new.scores).filter_map(|(old, new)| Some((*new)? - (*old)?));
        let pairs = || old.labels.iter().zip(new.labels).filter_map(|(old, new)| old.zip(*new));
        Self {
            verdict: combined.zip(ci).map(|(change, [low, high])| match change.mean {
                _ if high < 0.0 => ComparisonVerdict::Hit,
                _ if low > 0.0 => ComparisonVerdict::Worse,
                mean if mean < 0.0 => ComparisonVerdict::UnderNs,
                _ => ComparisonVerdict::Miss,
            }),
            difference: combined.map(|change| change.mean),
            ci,
            p_value: combined.and_then(|change| change.p_value()),
            labels_only: labels_only.map(|change| change.mean),
            labels_only_ci: labels_only.and_then(|change| change.interval(alpha)),
            critic_only: falsum_stats::mean(&gaps.collect::<Vec<_>>()),
            items: old.labels.len(),
            labelled_pairs: pairs().count(),
            got_better: pairs().filter(|(old, new)| new < old).count(),
            got_worse: pairs().filter(|(old, new)| new > old).count(),
        }
    }
}
