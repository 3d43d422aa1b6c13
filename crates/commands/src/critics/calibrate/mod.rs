//! `falsum calibrate`: how far each critic's scores can be trusted, measured against labels.

mod baselines;
mod findings;
mod recalibrate;
mod report;

use std::path::PathBuf;

use falsum_calibration::{Method, Panel, Sample};
use falsum_data::table::Column;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Error, Finding, Result};
use rayon::prelude::*;

use crate::inputs::examples::Examples;
use crate::inputs::labels::{self, Labelled, LabelledTable, Scores};
pub use crate::inputs::raters::Raters;
use crate::inputs::{SliceKey, slices};
use crate::score::setup::Setup;
use crate::{FORMAT, Settings};
pub use baselines::{Baselines, LengthBaseline};
pub use falsum_calibration::bars::{Bar, Ruling};
pub use falsum_calibration::grades::Concord;
pub use falsum_calibration::recalibration::Recalibrator;
pub use falsum_calibration::{
    Agreement, Assessment, Bin, CalibratedEce, Counts, Ensemble, Estimate, Figures, Gap, PairAgreement,
    RiskPoint, Selection,
};
pub use recalibrate::{ApplyReport, ApplyRequest, Recalibrated, SavedRecalibration, apply};
pub use report::{CriticReport, Mistake, PanelReport, Recalibration, Report, Slice};

const MOST_BINS: usize = 1_000;
const MOST_SLICES: usize = 1_000;
const MOST_CRITICS: usize = 100;

/// What to calibrate.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The labels and the critics.
    pub input: LabelledTable,
    /// How many equal bins ECE has: 10.
    pub bins: usize,
    /// Columns to slice the figures by.
    pub by: Vec<String>,
    /// The column that groups related rows.
    pub cluster: Option<String>,
    /// How many of each critic's most confident mistakes to list: 3.
    pub mistakes: usize,
    /// Columns to show beside each mistake.
    pub text: Vec<String>,
    /// The column of the texts that were judged, whose length is a baseline. Without it: the one that `score`
    /// recorded beside the table, or else those of `text`.
    pub candidate: Option<String>,
    /// The column of the texts that those should rest on, by which a page marks a mistake's unsupported
    /// sentence. Without it: the one that `score` recorded.
    pub source: Option<String>,
    /// The bars that every critic must clear.
    pub bars: Vec<Bar>,
    /// Recalibrations to score by cross-validation.
    pub recalibrate: Vec<Recalibrator>,
    /// Where to save each critic's best recalibration. Unless some are named, both kinds are tried.
    pub output: Option<PathBuf>,
    /// The intervals' confidence, and the seed of the folds.
    pub settings: Settings,
}

impl Request {
    /// Every figure for each critic, without slices or recalibration.
    pub fn new(input: LabelledTable) -> Self {
        Self {
            input,
            bins: 10,
            by: Vec::new(),
            cluster: None,
            mistakes: 3,
            text: Vec::new(),
            candidate: None,
            source: None,
            bars: Vec::new(),
            recalibrate: Vec::new(),
            output: None,
            settings: Settings::default(),
        }
    }

    fn check(&self) -> Result<()> {
        self.settings.check()?;
        if !(1..=MOST_BINS).contains(&self.bins) {
            let remedy = format!("Give --bins a number from 1 to {MOST_BINS}.");
            return Err(Error::usage(format!("ECE can't have {} bins", self.bins), remedy));
        }
        if self.input.critics.len() > MOST_CRITICS {
            let cause = format!("there are {} critics", self.input.critics.len());
            return Err(Error::usage(cause, format!("Calibrate at most {MOST_CRITICS} at a time.")));
        }
        self.output.as_deref().map_or(Ok(()), falsum_data::output::check_writable)
    }

    fn recalibrators(&self) -> impl Iterator<Item = Recalibrator> {
        let wants_both = self.recalibrate.is_empty() && self.output.is_some();
        let both = [Recalibrator::Platt, Recalibrator::Isotonic].into_iter();
        both.filter(move |method| wants_both || self.recalibrate.contains(method))
    }
}

/// Measures each critic, and with several, how they agree and combine.
pub fn run(request: &Request) -> Result<Report> {
    let _guard = crate::guard_outputs();
    request.check()?;
    let recorded = Setup::beside(&request.input.table)?;
    let source = request.source.as_deref().or(recorded.as_ref().and_then(Setup::source));
    let recorded = recorded.as_ref().map(Setup::candidate);
    let named = request.by.iter().chain(&request.cluster).chain(&request.text).chain(&request.candidate);
    let mut data = request.input.read(&Vec::from_iter(named.map(String::as_str).chain(recorded)))?;
    // A column that was only recorded may have been removed since.
    let texts = match (&request.candidate, recorded.and_then(|name| data.table.column(name).ok())) {
        (Some(name), _) => vec![data.table.column(name)?],
        (None, Some(column)) => vec![column],
        (None, None) => request.text.iter().map(|name| data.table.column(name)).collect::<Result<_>>()?,
    };
    let clusters = data.clusters(request.cluster.as_deref())?;
    let clusters = clusters.as_ref().map(|groups| groups.of_row.as_slice());
    let selection = data.selection(clusters);
    let is_random = selection.is_none();
    match selection {
        Some(error) if request.input.labels.is_some() || request.input.weight.is_some() => return Err(error),
        Some(error) => {
            let message = format!("The figures hold for the labelled rows alone, because {}.", error.cause());
            data.findings.push(Finding::warn(Code::LabelsNotRandom, format!("{message} {}", error.remedy())));
        }
        None => {}
    }
    let method = Method { bins: request.bins, alpha: request.settings.alpha, clusters };
    let shown = request.input.id.iter().chain(&request.text).map(|name| data.table.column(name));
    request.source.as_ref().map(|name| data.table.column(name)).transpose()?;
    let examples = Examples::new(
        &data.table,
        request.input.id.as_deref(),
        request.candidate.as_deref().or(recorded),
        source,
    );
    let work = Work { request, data: &data, method, examples, shown: shown.collect::<Result<_>>()? };

    let mut of_slices = Vec::new();
    let slices = work.slices(&mut of_slices)?;
    let (critics, (panel, baselines)) = rayon::join(
        || data.critics.par_iter().map(|scores| work.critic(scores)).collect::<Vec<_>>(),
        || (work.panel(), Baselines::of(&data.labels, &texts, &method)),
    );
    let (critics, noticed): (Vec<_>, Vec<_>) = critics.into_iter().unzip();
    if critics.iter().all(|critic| critic.assessment.n == 0) {
        let remedy = "Name a column of scores with --critic.";
        return Err(Error::input("no row has both a label and a score", remedy).in_file(data.table.name()));
    }
    let recalibration = match (recalibrate::fit(request, &data, &critics), &request.output) {
        (fit, None) => fit.ok(),
        (fit, Some(path)) => Some(fit.and_then(|fit| falsum_data::json::write(path, &fit).map(|()| fit))?),
    };

    let bars = work.bars(is_random);
    let mut report = Report {
        format: FORMAT,
        verdict: Ruling::overall(&bars),
        bars,
        labels: request.input.provenance(),
        bins: request.bins,
        cluster: request.cluster.clone(),
        settings: request.settings,
        rows: data.labels.len(),
        labelled: data.labels.iter().flatten().count(),
        to_stop: data.labels.iter().flatten().filter(|&&stop| stop).count(),
        critics,
        baselines,
        raters: labels::raters(&request.input, &data.table, clusters, method.alpha),
        panel,
        slices,
        recalibration,
        output: request.output.as_ref().map(|path| path.display().to_string()),
        findings: data
            .findings
            .iter()
            .cloned()
            .chain(data.unlabelled())
            .chain(noticed.concat())
            .chain(of_slices)
            .collect(),
    };
    report.findings.extend(findings::of_all(&report));
    Ok(report)
}

struct Work<'a> {
    request: &'a Request,
    data: &'a Labelled,
    method: Method<'a>,
    examples: Examples<'a>,
    /// The columns that go beside a mistake.
    shown: Vec<Column>,
}

impl Work<'_> {
    fn critic(&self, scores: &Scores) -> (CriticReport, Vec<Finding>) {
        let sample = Sample::new(&self.data.labels, &scores.p_stop);
        let recalibration = |method: Recalibrator| {
            let cross_validated = method.assess(&sample, &self.method, self.request.settings.seed)?;
            Some(Recalibration { method, cross_validated })
        };
        let mistake = |item: &falsum_calibration::Item| {
            let row = item.row as usize;
            let cells =
                self.shown.iter().map(|column| (column.name().to_owned(), column.prose(row).into_owned()));
            Mistake {
                id: self.examples.id(row),
                answer: self.examples.answer(row, &scores.name, item.p_stop),
                line: self.data.table.line(row),
                p_stop: item.p_stop,
                stop: item.stop,
                cells: cells.collect(),
            }
        };
        let report = CriticReport {
            name: scores.name.clone(),
            reading: scores.reading,
            unscored: self.data.labels.iter().flatten().count() - sample.len(),
            assessment: sample.assess(&self.method),
            reliability: sample.reliability(&self.method),
            risk_coverage: sample.risk_coverage(),
            mistakes: sample.mistakes().take(self.request.mistakes).map(mistake).collect(),
            recalibrations: self.request.recalibrators().filter_map(recalibration).collect(),
        };
        let reversal =
            scores.reversal(&sample).map(|error| Finding::warn(Code::CriticReversed, error.to_string()));
        let findings = findings::of_critic(&report, self.request, reversal);
        (report, findings)
    }

    fn bars(&self, is_random: bool) -> Vec<Ruling> {
        let (bars, critics) = (&self.request.bars, &self.data.critics);
        let method =
            Method { alpha: Bar::alpha_among(bars.len() * critics.len(), self.method.alpha), ..self.method };
        let of_critic = |scores: &Scores| -> Vec<_> {
            let mut found = Sample::new(&self.data.labels, &scores.p_stop).assess(&method);
            if !is_random {
                // Labels on the extreme scores flatter a critic, and no interval allows for that.
                found.ci = Figures::default();
            }
            bars.iter().map(|bar| bar.rule(&scores.name, &found, method.alpha)).collect()
        };
        critics.iter().filter(|_| !bars.is_empty()).flat_map(of_critic).collect()
    }

    fn panel(&self) -> Option<PanelReport> {
        if self.data.critics.len() < 2 {
            return None;
        }
        let critics = self.data.critics.iter().map(|scores| (scores.name.as_str(), scores.p_stop.as_slice()));
        let panel = Panel::new(&self.data.labels, critics, self.method)?;
        let (naive, weighted) = rayon::join(|| panel.naive_ensemble(), || panel.weighted_ensemble());
        let (agreement, best) = rayon::join(|| panel.agreement(), || panel.selection());
        Some(PanelReport { n: panel.rows(), agreement, gaps: panel.gaps(), best, naive, weighted })
    }

    fn slices(&self, findings: &mut Vec<Finding>) -> Result<Vec<Slice>> {
        let slices = slices::of(&self.data.table, &self.request.by, findings)?;
        if slices.len() > MOST_SLICES {
            let cause = format!("{} has {} different values", quoted(&slices[0].0.column), slices.len());
            return Err(Error::usage(cause, format!("Give --by a column with at most {MOST_SLICES}.")));
        }
        let slice = |(key, rows): (SliceKey, Vec<usize>)| {
            let assess = |scores: &Scores| {
                let sample = Sample::of_rows(&self.data.labels, &scores.p_stop, rows.iter().copied());
                (scores.name.clone(), sample.assess(&self.method))
            };
            Slice { key, critics: self.data.critics.iter().map(assess).collect() }
        };
        Ok(slices.into_par_iter().map(slice).collect())
    }
}
