//! `falsum compare --suite`: the macro average and each collection, over queries and seeds.

use falsum_evidence::wording::listed;
use falsum_evidence::{Code, Error, Finding, Outcome, Result, Verdict};
use falsum_retrieval::compare::Member;
use falsum_retrieval::{Evaluation, Grid};
use serde::Serialize;

use super::runs::comparable;
use super::{Correction, PairedFigures, Reading, Request, Requirement, Subject, Test, findings};
use crate::inputs::runs::{ByMeasure, Measure, RunOptions};
use crate::inputs::suites::{Contents, SuiteInput, SuiteReader, SuiteSystem};
use crate::report::report;
use crate::{FORMAT, Settings};

/// With fewer seeds, their spread is so uncertain that only a very large difference can be shown.
const ENOUGH_SEEDS: usize = 3;

/// Every comparison of a suite.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SuiteReport {
    /// The version of this layout.
    pub format: u32,
    /// With a requirement: PASS if every macro average shows it, FAIL if one shows the opposite, and
    /// otherwise INCONCLUSIVE.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The macro average first, and then each collection. Within each, pair by pair and measure by measure.
    pub comparisons: Vec<SuiteComparison>,
    /// The systems, with the baseline first.
    pub systems: Vec<SuiteSystem>,
    /// What the suite holds.
    #[serde(flatten)]
    pub contents: Contents,
    /// The measures.
    pub measures: Vec<Measure>,
    /// Whether every pair was compared.
    pub all_pairs: bool,
    /// The test of one run against one run, on one collection. The others are Welch's.
    pub test: Test,
    /// How the p-values were adjusted, over the whole table.
    pub correction: Correction,
    /// How many resamples that test drew.
    pub resamples: usize,
    /// What every macro average had to show.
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

/// One system against its baseline, on one measure.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SuiteComparison {
    /// The collection, or `None` for the macro average.
    pub collection: Option<String>,
    /// The system's name.
    pub run: String,
    /// The baseline's name.
    pub baseline: String,
    /// The measure.
    pub measure: Measure,
    /// The difference, its test and its verdict. There are none if a run is missing.
    #[serde(flatten)]
    pub figures: Option<PairedFigures>,
    /// The verdict under the order of tied documents that is worst for the system, and the best.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tie_orders: Option<[Reading; 2]>,
    /// The verdict once unjudged documents are taken out, where the qrels list some that aren't relevant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged_only: Option<Reading>,
}

impl SuiteComparison {
    fn title(&self) -> String {
        let scope = self.collection.as_deref().unwrap_or("the macro average");
        format!("{} against {} on {} ({scope})", self.run, self.baseline, self.measure)
    }
}

report!(SuiteReport, |report| report.verdict.map_or(Outcome::Done, Outcome::from));

type Scoring = fn(Evaluation, &Measure) -> Vec<f64>;

/// As the runs are, under the worst and the best order of ties, and on judged documents only.
const SCORINGS: [Scoring; 4] = [
    |run, measure| run.scores(measure),
    |run, measure| run.tie_ranges(measure).iter().map(|range| range[0]).collect(),
    |run, measure| run.tie_ranges(measure).iter().map(|range| range[1]).collect(),
    |run, measure| run.judged_only_scores(measure),
];

/// Compares the systems of a suite, with the options of a [`Request::default`].
pub fn run_suite(suite: &SuiteInput, request: &Request) -> Result<SuiteReport> {
    let comparer = request.holms_comparer("a suite")?;
    let (measures, mut findings) = (comparable(&request.measures)?, Vec::new());
    let has_files = !matches!(request.subject, Subject::Nothing);
    let mut reader = SuiteReader::new(suite, has_files, &request.groups, &mut findings)?;
    if reader.suite.systems.len() < 2 {
        let remedy = "Add another, or see this one's figures with `falsum eval --suite`.";
        return Err(Error::input("the suite has one system", remedy).in_file(suite.name()));
    }
    let pairs =
        request.pairs(reader.suite.systems.len(), measures.len() * (1 + reader.suite.collections.len()))?;
    let mut grids = SCORINGS.map(|_| vec![reader.grid(); measures.len()]);
    reader.each_collection(&request.options, &measures, &mut findings, |sitting, _| {
        let mut scorings = SCORINGS;
        // Where only relevant documents are judged, any ranking of those alone is nearly perfect.
        if sitting.judged.qrels.exact_rows().all(|(_, _, grade)| grade != 0.0) {
            scorings[3] = scorings[0];
        }
        for (grids, scoring) in grids.iter_mut().zip(scorings) {
            for (grid, measure) in grids.iter_mut().zip(&measures) {
                grid.push(sitting.scores(|run| scoring(run, measure)));
            }
        }
    })?;
    let [actual, worst, best, judged] = grids;
    let [at_worst, at_best, judged_only] = [[&best, &worst], [&worst, &best], [&judged; 2]]
        .map(|[baseline, run]| comparer.suite_readings([baseline, run], &pairs));
    let name = |system: usize| reader.suite.systems[system].name.clone();
    let comparison = |(place, (member, figures)): (usize, (Member, _))| SuiteComparison {
        collection: reader.collection_name(member.scope),
        run: name(member.pair.run),
        baseline: name(member.pair.baseline),
        measure: measures[member.grid],
        figures,
        tie_orders: at_worst[place].zip(at_best[place]).map(Into::into),
        judged_only: judged_only[place],
    };
    let members = Member::all(&actual, &pairs).into_iter().zip(comparer.suite(&actual, &pairs));
    let comparisons: Vec<_> = members.enumerate().map(comparison).collect();
    let readings = |one: &SuiteComparison| {
        Some((one.title(), one.figures.as_ref()?.verdict, one.tie_orders?, one.judged_only?))
    };
    let others = comparisons.iter().filter_map(readings);
    findings.extend(findings::of_readings(&others.collect::<Vec<_>>(), true));
    let unchecked = comparisons.iter().filter(|_| request.require.is_none());
    findings.extend(findings::erasing_failures(
        unchecked.filter_map(|one| Some((one.title(), one.figures.as_ref()?))),
        comparer.alpha,
    ));
    findings.extend(cautions(&reader));

    let verdict = |one: &SuiteComparison| one.figures.as_ref()?.requirement.map(|check| check.verdict);
    let macros = comparisons.iter().filter(|one| one.collection.is_none());
    let verdicts = macros.map(|one| verdict(one).unwrap_or(Verdict::Inconclusive));
    Ok(SuiteReport {
        format: FORMAT,
        verdict: request.require.and(verdicts.reduce(Verdict::worse)),
        comparisons,
        systems: reader.systems(&measures.iter().copied().zip(actual).collect::<ByMeasure<Grid>>(), None),
        contents: reader.contents,
        measures,
        all_pairs: request.all_pairs,
        test: comparer.test,
        correction: comparer.correction,
        resamples: comparer.resamples,
        require: request.require,
        margin: request.margin,
        options: request.options.clone(),
        settings: request.settings,
        findings,
    })
}

fn cautions(reader: &SuiteReader) -> Vec<Finding> {
    let systems =
        reader.suite.systems.iter().filter(|system| (2..ENOUGH_SEEDS).contains(&system.seeds.len()));
    let few: Vec<_> = systems.map(|system| &system.name).collect();
    let tiny: Vec<_> =
        reader.contents.collections.iter().filter(|one| one.queries == 1).map(|one| &one.name).collect();
    let of_seeds = format!(
        "Two seeds of {} say little of how far seeds vary, so only a large difference can be shown. A third helps most.",
        listed(&few)
    );
    let of_queries = format!(
        "One query gives no spread, so {} and the macro average have no interval or test.",
        listed(&tiny)
    );
    let findings = [
        (!few.is_empty()).then(|| Finding::info(Code::FewSeeds, of_seeds)),
        (!tiny.is_empty()).then(|| Finding::warn(Code::NoInterval, of_queries)),
    ];
    findings.into_iter().flatten().collect()
}
