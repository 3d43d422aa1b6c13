//! Scores from runs, and the other ways that those runs could have been scored.

use falsum_evidence::{Error, Finding, Result};
use falsum_retrieval::compare::{Comparer, Family, Pair, Panel, differences};
use falsum_retrieval::{Aggregation, Evaluation};
use falsum_stats::Clusters;

use super::scored::Scored;
use super::{Comparison, Request};
use crate::inputs::runs::{Doubts, Judged, Measure, QrelsInput, QueryGroups, RunInput};

pub(super) struct Runs {
    judged: Judged,
    measures: Vec<Measure>,
    queries: Vec<usize>,
}

impl Runs {
    pub fn load(
        qrels: &QrelsInput,
        inputs: &[RunInput],
        request: &Request,
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        if inputs.len() < 2 {
            let remedy = "Give a baseline and at least one run: falsum compare QRELS BASELINE RUN.";
            return Err(Error::usage("a comparison needs two runs", remedy));
        }
        let measures = comparable(&request.measures)?;
        let mut judged = Judged::load(qrels, inputs, &request.options, &measures)?;
        findings.append(&mut judged.findings);
        Ok(Self { queries: judged.shared_queries()?, judged, measures })
    }

    pub fn scored(&self, groups: &QueryGroups, findings: &mut Vec<Finding>) -> Result<Scored> {
        let Judged { qrels, runs, .. } = &self.judged;
        let scores = |measure: &Measure| {
            (measure.to_string(), self.evaluations().map(|run| run.scores(measure)).collect())
        };
        let mut scored = Scored::new(
            runs.iter().map(|run| run.name.clone()).collect(),
            self.measures.iter().map(scores).collect(),
            self.queries
                .iter()
                .map(|&query| (qrels.queries().name(query as u32).to_owned(), query))
                .collect(),
            &groups.read(qrels, findings)?,
        );
        for ((system, run), evaluation) in scored.systems.iter_mut().zip(runs).zip(self.evaluations()) {
            system.missing_queries = Some(run.missing.clone());
            system.doubts = Some(Doubts::of(&run.name, evaluation, &self.measures, findings));
        }
        Ok(scored)
    }

    pub fn judges_nonrelevant(&self) -> bool {
        self.judged.qrels.exact_rows().any(|(_, _, grade)| grade == 0.0)
    }

    /// Tests each comparison again under the extreme tie orders, and on judged documents only.
    pub fn add_other_readings(
        &self,
        comparisons: &mut [Comparison],
        family: &Family,
        comparer: &Comparer,
        pairs: &[Pair],
        clusters: &Clusters,
    ) {
        let condensed = |measure: &Measure| {
            Panel::new(
                self.evaluations().map(|run| run.judged_only_scores(measure)).collect(),
                clusters.clone(),
            )
        };
        let condensed: Vec<_> = self.measures.iter().map(condensed).collect();
        let judged_only = comparer.family(&condensed, pairs).readings();

        let extremes = |measure: &Measure| -> Vec<[Vec<f64>; 2]> {
            let ends =
                |ranges: Vec<[f64; 2]>| [0, 1].map(|end| ranges.iter().map(|range| range[end]).collect());
            self.evaluations().map(|run| ends(run.tie_ranges(measure))).collect()
        };
        let extremes: Vec<_> = self.measures.iter().map(extremes).collect();
        let ties_matter = extremes.iter().flatten().any(|[worst, best]| worst != best);
        let [worst, best] = [0, 1].map(|end| match ties_matter {
            true => family.readings_if(|pair, measure| {
                differences(&extremes[measure][pair.run][end], &extremes[measure][pair.baseline][1 - end])
            }),
            false => family.readings(),
        });
        for (index, comparison) in comparisons.iter_mut().enumerate() {
            comparison.tie_orders = Some([worst[index], best[index]]);
            comparison.judged_only = Some(judged_only[index]);
        }
    }

    fn evaluations(&self) -> impl Iterator<Item = Evaluation<'_>> {
        self.judged.runs.iter().map(|input| Evaluation::new(&self.judged.qrels, &input.run, &self.queries))
    }
}

/// The measures without repeats, which would only inflate the correction.
pub(super) fn comparable(asked: &[Measure]) -> Result<Vec<Measure>> {
    let mut measures = Vec::new();
    for measure in asked {
        let fault = match measure {
            _ if measure.aggregation() != Aggregation::Mean => Some("isn't a mean over queries"),
            _ if measure.rises_with_doubt() => Some("rises with doubt, and not with quality"),
            _ => None,
        };
        if let Some(fault) = fault {
            let remedy = "Compare on a measure such as nDCG@10 or AP, and see this one with falsum eval.";
            return Err(Error::usage(format!("runs can't be compared on {measure}: it {fault}"), remedy));
        }
        if !measures.contains(measure) {
            measures.push(*measure);
        }
    }
    Ok(if measures.is_empty() { vec![Measure::default()] } else { measures })
}
