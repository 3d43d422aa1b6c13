//! `falsum compare --human`: a difference under an LLM's judgements, corrected by people's.

use falsum_evidence::wording::listed;
use falsum_evidence::{Code, Error, Finding, Outcome, Result, Verdict};
use falsum_retrieval::compare::{Comparer, Panel, TwiceJudged};
use serde::Serialize;

use super::runs::comparable;
use super::{Correction, PairedFigures, Request, Requirement, Subject};
use crate::inputs::runs::{CorrectedRun, DoublyJudged, Judges, Measure, QrelsInput, RunOptions};
use crate::{FORMAT, Settings};

/// Every comparison of a call, by an LLM's judgements and by people's.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CorrectedReport {
    /// The version of this layout.
    pub format: u32,
    /// With a requirement: PASS if every corrected difference shows it, FAIL if one shows the opposite, and
    /// otherwise INCONCLUSIVE.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// Pair by pair, and within a pair measure by measure.
    pub comparisons: Vec<CorrectedComparison>,
    /// The runs, with the baseline first. Each is corrected on its own, as `eval` corrects it.
    pub systems: Vec<CorrectedRun>,
    /// Whose judgements were used.
    #[serde(flatten)]
    pub judges: Judges,
    /// The measures.
    pub measures: Vec<Measure>,
    /// Whether every pair was compared.
    pub all_pairs: bool,
    /// How the p-values were adjusted.
    pub correction: Correction,
    /// What every corrected difference had to show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub require: Option<Requirement>,
    /// The smallest difference that matters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub margin: Option<f64>,
    /// How the files were read.
    pub options: RunOptions,
    /// The seed and the significance level.
    pub settings: Settings,
    /// What the command noticed.
    pub findings: Vec<Finding>,
}

/// One run against its baseline, on one measure.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CorrectedComparison {
    /// The run's name.
    pub run: String,
    /// The baseline's name.
    pub baseline: String,
    /// The measure.
    pub measure: Measure,
    /// The corrected difference, its test and its verdict. Its queries are those that people judged.
    #[serde(flatten)]
    pub figures: PairedFigures,
    /// By the LLM's judgements alone, on every query.
    pub llm: PairedFigures,
    /// By people's alone, on the queries that they judged.
    pub human: PairedFigures,
}

impl crate::Report for CorrectedReport {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The LLM's many queries can't stand in for people's few.
    fn sample_size(&self) -> Option<u64> {
        Some(self.judges.human_queries as u64)
    }

    fn outcome(&self) -> Outcome {
        self.verdict.map_or(Outcome::Done, Outcome::from)
    }
}

/// Takes the request's qrels to be an LLM's, and corrects them with people's on a random few of the queries.
pub fn run_corrected(request: &Request, human: &QrelsInput) -> Result<CorrectedReport> {
    let comparer = request.holms_comparer("`--human`")?;
    let (qrels, runs) = match &request.subject {
        Subject::Runs(qrels, runs) if runs.len() > 1 => (qrels, runs),
        _ => {
            let remedy = "Give them in this order: falsum compare LLM_QRELS BASELINE RUN --human QRELS.";
            return Err(Error::usage("`--human` needs an LLM's qrels and two runs", remedy));
        }
    };
    let measures = comparable(&request.measures)?;
    let pairs = request.pairs(runs.len(), measures.len())?;
    let judged = DoublyJudged::load([qrels, human], runs, &request.options, &request.groups, &measures)?;
    let alone = |judge: fn(&TwiceJudged) -> &Panel| {
        let panels: Vec<_> = judged.scores.iter().map(judge).cloned().collect();
        Comparer { requirement: None, ..request.comparer(runs.len()) }.family(&panels, &pairs).figures()
    };
    let each_alone = alone(|scores| &scores.llm).into_iter().zip(alone(|scores| &scores.human));
    let members = pairs.iter().flat_map(|pair| measures.iter().map(move |measure| (pair, measure)));
    let comparisons: Vec<_> = (members.zip(comparer.corrected(&judged.scores, &pairs)).zip(each_alone))
        .map(|(((pair, &measure), figures), (llm, human))| CorrectedComparison {
            run: judged.names[pair.run].clone(),
            baseline: judged.names[pair.baseline].clone(),
            measure,
            figures,
            llm,
            human,
        })
        .collect();
    let (systems, mut findings) = (judged.runs(request.settings.alpha), judged.findings);
    findings.extend(misjudged(&comparisons));
    let checks = comparisons.iter().filter_map(|comparison| comparison.figures.requirement);
    Ok(CorrectedReport {
        format: FORMAT,
        verdict: checks.map(|check| check.verdict).reduce(Verdict::worse),
        comparisons,
        systems,
        judges: judged.judges,
        measures,
        all_pairs: request.all_pairs,
        correction: comparer.correction,
        require: request.require,
        margin: request.margin,
        options: request.options.clone(),
        settings: request.settings,
        findings,
    })
}

fn misjudged(comparisons: &[CorrectedComparison]) -> Option<Finding> {
    let is_apart = |one: &&CorrectedComparison| {
        one.figures.ci.zip(one.llm.ci).is_some_and(|(ours, llms)| ours[1] < llms[0] || llms[1] < ours[0])
    };
    let name = |one: &CorrectedComparison| format!("{} against {} on {}", one.run, one.baseline, one.measure);
    let names: Vec<_> = comparisons.iter().filter(is_apart).map(name).collect();
    let message = format!(
        "The LLM's judgements favour one run more than people's do, in {}. Don't use them alone for these runs.",
        listed(&names)
    );
    (!names.is_empty()).then(|| Finding::warn(Code::LlmFavoursARun, message))
}
