//! Runs under two sets of judgements: an LLM's on every query, and people's on a few.

use falsum_data::output::is_same_file;
use falsum_evidence::wording::{counted, listed};
use falsum_evidence::{Code, Error, Finding, Level, Result};
use falsum_retrieval::compare::TwiceJudged;
use falsum_retrieval::{Evaluation, Qrels};
use falsum_stats::assisted::FEWEST_FOR_JUDGE;
use falsum_stats::{Clusters, normal_quantile, standard_deviation};
use serde::Serialize;

use super::load::model_labels;
use super::{ByMeasure, Doubts, Judged, Measure, NoAnswer, QrelsInput, QueryGroups, RunInput, RunOptions};

/// A random sample is called unlike the rest this often.
const FALSE_ALARM: f64 = 0.002;

/// One run's figures by an LLM, by people, and corrected.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CorrectedRun {
    /// Distinct from the other runs' names.
    pub name: String,
    /// What people would give it if they judged every query.
    #[serde(flatten)]
    pub corrected: Means,
    /// By the LLM's judgements, on every query.
    pub llm: Means,
    /// By people's, on the queries that they judged.
    pub human: Means,
}

/// A run's figures by one set of judgements.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Means {
    /// The mean on each measure.
    pub means: ByMeasure<f64>,
    /// Where the mean over all such queries lies, with confidence 1 − α.
    pub ci: ByMeasure<Option<[f64; 2]>>,
}

/// Whose judgements were used, on how many queries.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Judges {
    /// The LLM's judgements.
    pub qrels: String,
    /// People's judgements.
    pub human: String,
    /// How many queries every run was scored on.
    pub queries: usize,
    /// How many of those people judged.
    pub human_queries: usize,
}

pub(crate) struct DoublyJudged {
    pub judges: Judges,
    pub names: Vec<String>,
    /// One for each measure.
    pub scores: Vec<TwiceJudged>,
    pub findings: Vec<Finding>,
    measures: Vec<Measure>,
}

impl DoublyJudged {
    pub fn load(
        [llm_input, human_input]: [&QrelsInput; 2],
        runs: &[RunInput],
        options: &RunOptions,
        groups: &QueryGroups,
        measures: &[Measure],
    ) -> Result<Self> {
        check(runs, options, groups)?;
        let mut llm = Judged::load(llm_input, runs, options, measures)?;
        let human = Judged::load(human_input, runs, options, measures)?;
        check_are_peoples([llm_input, human_input], &human.qrels)?;
        let (queries, mut findings) = (llm.shared_queries()?, std::mem::take(&mut llm.findings));
        // The advice to give `--human` has been taken.
        let advice = model_labels(&llm.qrels);
        findings.retain(|finding| Some(finding) != advice.as_ref());
        let (mut judged, mut places, mut strays) = (Vec::new(), Vec::new(), Vec::new());
        // Its empty grades would count as not relevant, and the LLM would be corrected towards that.
        let (unfinished, finished): (Vec<_>, Vec<_>) = human
            .shared_queries()?
            .into_iter()
            .partition(|&query| human.unfinished.contains(human.qrels.queries().name(query as u32)));
        if !unfinished.is_empty() {
            let ids = listed(unfinished.iter().map(|&query| human.qrels.queries().name(query as u32)));
            let remedy = "Fill in every grade, with 0 for a document that isn't relevant.";
            if finished.len() < 2 {
                return Err(Error::input(format!("some grades are empty for {ids}"), remedy)
                    .in_file(human_input.name()));
            }
            let message = format!(
                "Some of people's grades are empty for {ids}, so only the LLM's count there. {remedy}"
            );
            findings.push(Finding::warn(Code::UnratedRows, message));
        }
        for query in finished {
            let id = human.qrels.queries().name(query as u32);
            match llm
                .qrels
                .queries()
                .find(id)
                .and_then(|number| queries.binary_search(&(number as usize)).ok())
            {
                Some(place) => {
                    judged.push(query);
                    places.push(place);
                }
                None => strays.push(id),
            }
        }
        if judged.len() < 2 {
            let cause =
                format!("it shares {} with {}", counted(judged.len(), "query", "queries"), llm_input.name());
            let remedy = "Have people judge 20 or more of the LLM's queries. `falsum sample` chooses them.";
            return Err(Error::input(cause, remedy).in_file(human_input.name()));
        }
        if !strays.is_empty() {
            let message = format!(
                "Only people judged {}, so that is left out. Have the LLM judge every query.",
                listed(strays)
            );
            findings.push(Finding::warn(Code::HumanOnlyQueries, message));
        }
        // Of course people's qrels lack most queries, so only their warnings are kept.
        let mut of_people = human.findings.clone();
        for (ours, theirs) in llm.runs.iter().zip(&human.runs) {
            Doubts::of(&ours.name, Evaluation::new(&llm.qrels, &ours.run, &queries), measures, &mut findings);
            let by_people = Evaluation::new(&human.qrels, &theirs.run, &judged);
            Doubts::of(&format!("{}, by people", theirs.name), by_people, measures, &mut of_people);
        }
        of_people.retain(|finding| finding.level == Level::Warn && !findings.contains(finding));
        findings.append(&mut of_people);

        let by = |judge: &Judged, queries: &[usize], measure: &Measure| {
            judge
                .runs
                .iter()
                .map(|run| Evaluation::new(&judge.qrels, &run.run, queries).scores(measure))
                .collect()
        };
        let twice = |measure| {
            TwiceJudged::new(by(&llm, &queries, measure), by(&human, &judged, measure), places.clone())
        };
        let mut loaded = Self {
            judges: Judges {
                qrels: llm_input.name(),
                human: human_input.name(),
                queries: queries.len(),
                human_queries: judged.len(),
            },
            names: llm.runs.iter().map(|run| run.name.clone()).collect(),
            scores: measures.iter().map(twice).collect(),
            findings,
            measures: measures.to_vec(),
        };
        loaded.findings.extend([loaded.too_few(), loaded.unlike_the_rest()].into_iter().flatten());
        Ok(loaded)
    }

    pub fn runs(&self, alpha: f64) -> Vec<CorrectedRun> {
        type Figure = (f64, Option<[f64; 2]>);
        let means = |figure: &dyn Fn(&Measure, &TwiceJudged) -> Figure| {
            let figures: ByMeasure<_> = self
                .measures
                .iter()
                .zip(&self.scores)
                .map(|(measure, scores)| (*measure, figure(measure, scores)))
                .collect();
            Means { means: figures.map(|_, figure| figure.0), ci: figures.map(|_, figure| figure.1) }
        };
        let plain = |measure: &Measure, scores: &[f64]| {
            let interval = measure.interval(scores, &Clusters::singletons(scores.len()), alpha);
            (measure.aggregate(scores), interval.map(|(_, ends)| ends))
        };
        let run = |(run, name): (usize, &String)| CorrectedRun {
            name: name.clone(),
            corrected: means(&|_, scores| scores.corrected_mean(run, alpha)),
            llm: means(&|measure, scores| plain(measure, scores.llm.scores(run))),
            human: means(&|measure, scores| plain(measure, scores.human.scores(run))),
        };
        self.names.iter().enumerate().map(run).collect()
    }

    fn too_few(&self) -> Option<Finding> {
        let message = format!(
            "People judged {} queries. It takes {FEWEST_FOR_JUDGE} to learn how far the LLM can be trusted, so the \
             corrected figures rest on people's alone. `falsum sample` chooses more.",
            self.judges.human_queries
        );
        (self.judges.human_queries < FEWEST_FOR_JUDGE).then(|| Finding::warn(Code::FewHumanQueries, message))
    }

    /// The LLM scored every query, so it can tell when people were given the hard ones or the easy ones.
    fn unlike_the_rest(&self) -> Option<Finding> {
        let Judges { queries, human_queries, .. } = self.judges;
        let critical = -normal_quantile(FALSE_ALARM / (2 * self.names.len()) as f64);
        let shrinkage = (1.0 / human_queries as f64 - 1.0 / queries as f64).sqrt();
        let scores = self.scores.first().filter(|_| human_queries < queries)?;
        let is_far = |&run: &usize| {
            standard_deviation(scores.llm.scores(run))
                .is_some_and(|spread| scores.gap(run).abs() > critical * spread * shrinkage)
        };
        let run = (0..self.names.len()).find(is_far)?;
        let message = format!(
            "The queries that people judged don't look like a random sample: on them, the LLM gives {} {:+.4} beside \
             its mean. The correction holds only for a random sample, such as `falsum sample` draws.",
            self.names[run],
            scores.gap(run)
        );
        Some(Finding::warn(Code::HumanQueriesNotRandom, message))
    }
}

/// Otherwise a model's figure would be reported as people's.
fn check_are_peoples([llm, human]: [&QrelsInput; 2], qrels: &Qrels) -> Result<()> {
    let models = qrels.model_counts();
    let cause = if !models.is_empty() {
        format!("it has judgements that are model-labelled, by {}", listed(models.keys()))
    } else if llm.path().zip(human.path()).is_some_and(|(llm, human)| is_same_file(llm, human)) {
        "it is given both as the LLM's judgements and as people's".into()
    } else {
        return Ok(());
    };
    let remedy = "Give the LLM's qrels first, and only people's as `--human`.";
    Err(Error::input(cause, remedy).in_file(human.name()))
}

fn check(runs: &[RunInput], options: &RunOptions, groups: &QueryGroups) -> Result<()> {
    let refused = |cause: &str, remedy: &str| Err(Error::usage(cause, remedy));
    if groups.are_given() {
        return refused(
            "`--human` takes no groups of queries",
            "Leave out `--queries`, `--by` and `--cluster`.",
        );
    }
    if options.no_answer == NoAnswer::Skip {
        return refused("the LLM and people would skip different queries", "Leave out `--no-answer`.");
    }
    match runs
        .iter()
        .filter_map(RunInput::path)
        .find(|path| path.as_os_str() == "-" || (path.exists() && !path.is_file()))
    {
        Some(path) => refused("with `--human` a run is read twice, so it must be a file", "Save it first.")
            .map_err(|error| error.in_file(path)),
        None => Ok(()),
    }
}
