//! The one way that `eval`, `gate` and `compare` read their runs and match them with the qrels.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use falsum_data::runs::{self, Missing, NoAnswer, Options, Reader, loose_id};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::{JudgedRun, Measure, Qrels, Run};

use super::{QrelsInput, RunInput};

/// How many ids of each side show that two files share no query.
const SAMPLE_IDS: usize = 3;

/// Runs, each reduced to what the qrels say about it.
#[derive(Default)]
pub(crate) struct Judged {
    pub qrels: Arc<Qrels>,
    /// The queries with a grade that was left empty.
    pub unfinished: BTreeSet<String>,
    pub runs: Vec<JudgedInput>,
    pub findings: Vec<Finding>,
}

/// One run with its unjudged documents too, cut to the depth.
pub(crate) struct Whole {
    pub qrels: Arc<Qrels>,
    pub run: Run,
    pub judged: JudgedInput,
    pub findings: Vec<Finding>,
}

pub(crate) struct JudgedInput {
    /// Distinct from the other runs' names.
    pub name: String,
    /// A TREC run's own name for itself, unless the user gave it another.
    pub tag: Option<String>,
    pub run: JudgedRun,
    /// The numbers in the qrels of the queries to score, ascending. There is at least one.
    pub queries: Vec<usize>,
    /// The judged queries that the run lacks.
    pub missing: Vec<String>,
    /// How many of its queries aren't judged.
    pub skipped: usize,
}

impl Judged {
    pub fn load(
        qrels: &QrelsInput,
        inputs: &[RunInput],
        options: &Options,
        measures: &[Measure],
    ) -> Result<Self> {
        if inputs.is_empty() {
            return Err(Error::usage("there is no run", "Give at least one."));
        }
        let (mut reader, qrels, unanswerable) = start(qrels, options, measures)?;
        let judge = |input: &RunInput| match input.path() {
            Some(path) => reader.judge_file(path, &qrels),
            None => input.rows(&mut reader).and_then(|rows| reader.judge(&rows, &qrels)),
        };
        let judged = inputs.iter().map(judge).collect::<Result<Vec<_>>>()?;
        let unfinished = reader.unfinished_queries().clone();
        let mut findings = finish(reader, &qrels, &unanswerable, measures)?;
        let mut runs = Vec::new();
        for ((input, name), judged) in inputs.iter().zip(distinct_names(inputs)).zip(judged) {
            let judged = without(judged, &unanswerable);
            runs.push(JudgedInput::new(input, name, judged, &qrels, options.missing, &mut findings)?);
        }
        Ok(Self { qrels, unfinished, runs, findings })
    }

    /// The queries that every run is scored on.
    pub fn shared_queries(&self) -> Result<Vec<usize>> {
        let is_shared = |query: &usize| self.runs.iter().all(|run| run.queries.binary_search(query).is_ok());
        let shared: Vec<_> = (0..self.qrels.queries().len()).filter(is_shared).collect();
        match shared.is_empty() {
            true => {
                Err(Error::input("no judged query is in every run", "Run the systems on the same queries."))
            }
            false => Ok(shared),
        }
    }
}

impl Whole {
    pub fn load(
        qrels: &QrelsInput,
        input: &RunInput,
        options: &Options,
        measures: &[Measure],
    ) -> Result<Self> {
        let (mut reader, qrels, unanswerable) = start(qrels, options, measures)?;
        let rows = input.rows(&mut reader)?;
        let (run, judged) = reader.whole(&rows, &qrels)?;
        let mut findings = finish(reader, &qrels, &unanswerable, measures)?;
        let judged = without(judged, &unanswerable);
        let judged =
            JudgedInput::new(input, input.name().into(), judged, &qrels, options.missing, &mut findings)?;
        Ok(Self { qrels, run, judged, findings })
    }

    /// The run that this one reranked. `--depth` cuts what is scored, and not what the reranker was given.
    pub fn first_stage(&mut self, input: &RunInput, options: &Options) -> Result<Run> {
        let mut options = options.clone();
        options.depth = None;
        let mut reader = Reader::new(&options)?;
        let rows = input.rows(&mut reader)?;
        let (run, _) = reader.whole(&rows, &self.qrels)?;
        // Its one error is a named column that this file lacks, and the other files have had that column.
        self.findings.extend(reader.finish().unwrap_or_default());
        Ok(run)
    }
}

/// The reader, the qrels, and in order the queries that were taken out of them for having no answer.
fn start<'a>(
    input: &QrelsInput,
    options: &'a Options,
    measures: &[Measure],
) -> Result<(Reader<'a>, Arc<Qrels>, Vec<String>)> {
    let mut reader = Reader::new(options)?.with_subtopics(measures.iter().any(Measure::reads_subtopics));
    let qrels = input.read(&mut reader)?;
    measures.iter().try_for_each(|measure| measure.check(&qrels))?;
    if options.no_answer != NoAnswer::Skip {
        return Ok((reader, qrels, Vec::new()));
    }
    let left_out = unanswerable(&qrels);
    if left_out.len() == qrels.queries().len() {
        let remedy = "Check its grades: one above 0 marks a relevant document.";
        return Err(Error::input("no query has a relevant document", remedy).in_file(input.name()));
    }
    let kept = qrels.of_queries(|query| !is_among(query, &left_out));
    Ok((reader, Arc::new(kept), left_out))
}

/// The queries without a relevant document, in order.
fn unanswerable(qrels: &Qrels) -> Vec<String> {
    let lacks_relevant = |&(query, _): &(usize, &str)| {
        qrels.judgements(query).iter().all(|judged| judged.exact_grade() <= 0.0)
    };
    qrels.queries().iter().enumerate().filter(lacks_relevant).map(|(_, id)| id.to_owned()).collect()
}

fn is_among(query: &str, ordered: &[String]) -> bool {
    ordered.binary_search_by(|other| other.as_str().cmp(query)).is_ok()
}

/// Queries that were left out on purpose aren't unjudged ones.
fn without(mut judged: runs::Judged, left_out: &[String]) -> runs::Judged {
    judged.skipped.retain(|query| !is_among(query, left_out));
    judged
}

fn finish(reader: Reader, qrels: &Qrels, left_out: &[String], measures: &[Measure]) -> Result<Vec<Finding>> {
    let mut findings = reader.finish()?;
    findings.extend(model_labels(qrels));
    let kept = unanswerable(qrels);
    for (queries, effect) in [
        (&kept[..], "Any run scores 0 there; --no-answer skip leaves them out."),
        (left_out, "They are left out."),
    ] {
        let count = counted(queries.len(), "judged query has", "judged queries have");
        let message = format!("{count} no relevant document ({}). {effect}", listed(queries));
        findings.extend((!queries.is_empty()).then(|| Finding::info(Code::NoRelevantDocuments, message)));
    }
    if let Some(measure) = measures.iter().find(|measure| measure.is_judged_only())
        && qrels.exact_rows().all(|(.., grade)| grade != 0.0)
    {
        let message = format!(
            "The qrels list only relevant documents, so {measure} takes every wrong hit out of the ranking, and \
             a bad run can score 1. Leave `judged_only` out."
        );
        findings.push(Finding::warn(Code::UnjudgedDocuments, message));
    }
    if let Some((.., grade)) = qrels.exact_rows().find(|&(.., grade)| 0.0 < grade && grade < 1.0)
        && let Some(measure) = measures.iter().find(|measure| !measure.is_relevant(grade))
    {
        let message =
            format!("Grades under 1, such as {grade}, gain in nDCG but aren't relevant to {measure}.");
        findings.push(Finding::info(Code::GradesUnderOne, message));
    }
    Ok(findings)
}

pub(super) fn model_labels(qrels: &Qrels) -> Option<Finding> {
    let counts = qrels.model_counts();
    (!counts.is_empty()).then(|| {
        let (labelled, all) = (counts.values().sum::<usize>(), qrels.rows().count());
        let message = format!(
            "{labelled} of the {all} judgements are model-labelled, by {}. A model can favour systems that \
             resemble it. `--human` corrects for that, with some queries that people judged.",
            listed(counts.keys())
        );
        Finding::warn(Code::ModelLabelledQrels, message)
    })
}

/// Runs whose files share a name go by their paths, and a name that is still shared gets a number.
pub(super) fn distinct_names(inputs: &[RunInput]) -> Vec<String> {
    let mut names = Vec::new();
    for input in inputs {
        let is_shared =
            inputs.iter().any(|other| other.name() == input.name() && other.path() != input.path());
        let path = input.path().filter(|_| is_shared && !input.is_named);
        let plain = path.map_or(input.name().into(), |path| path.display().to_string());
        let mut spellings = [plain.clone()].into_iter().chain((2..).map(|copy| format!("{plain} ({copy})")));
        names.extend(spellings.find(|name| !names.contains(name)));
    }
    names
}

impl JudgedInput {
    fn new(
        input: &RunInput,
        name: String,
        judged: runs::Judged,
        qrels: &Qrels,
        policy: Missing,
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        let runs::Judged { run, skipped, tag } = judged;
        let lacking = qrels.queries().iter().zip(&run.rankings).filter(|(_, ranking)| ranking.is_none());
        let missing: Vec<_> = lacking.map(|(query, _)| query.to_owned()).collect();
        let mismatch = Mismatch { name: &name, missing: &missing, skipped: &skipped };
        let file = input.path().unwrap_or(name.as_ref());
        if missing.len() == qrels.queries().len() {
            return Err(mismatch.no_overlap().in_file(file));
        }
        findings.extend(mismatch.findings(policy).map_err(|error| error.in_file(file))?);
        let is_scored = |query: &usize| policy != Missing::Skip || run.rankings[*query].is_some();
        let queries = (0..qrels.queries().len()).filter(is_scored).collect();
        Ok(Self { name, tag: tag.filter(|_| !input.is_named), run, queries, missing, skipped: skipped.len() })
    }
}

/// The queries that only the qrels have, and those that only a run has.
struct Mismatch<'a> {
    name: &'a str,
    missing: &'a [String],
    skipped: &'a [String],
}

impl Mismatch<'_> {
    fn no_overlap(&self) -> Error {
        let [run, qrels] = [self.skipped, self.missing].map(|ids| listed(ids.iter().take(SAMPLE_IDS)));
        let remedy = self.lookalikes().unwrap_or_else(|| {
            "Check that both files are for the same queries. If a table has both ids and texts, choose with \
             --query-column."
                .into()
        });
        Error::input(
            format!("none of its queries is judged: it has ids such as {run}, and the qrels {qrels}"),
            remedy,
        )
    }

    fn lookalikes(&self) -> Option<String> {
        let judged: HashMap<_, _> = self.missing.iter().map(|id| (loose_id(id), id)).collect();
        let (run, qrels) = self.skipped.iter().find_map(|id| Some((id, judged.get(&loose_id(id))?)))?;
        Some(format!(
            "Some query ids match only after stripping zeros or letter case, such as {} in the run and {} in \
             the qrels: spell them alike in both files.",
            quoted(run),
            quoted(qrels)
        ))
    }

    fn findings(&self, policy: Missing) -> Result<Vec<Finding>> {
        let (name, mut findings) = (self.name, Vec::new());
        if !self.missing.is_empty() {
            let count = counted(self.missing.len(), "judged query", "judged queries");
            let lacks = format!("lacks {count} ({})", listed(self.missing));
            let effect = match policy {
                Missing::Error => {
                    let remedy = "Run the system on every query, or choose --missing zero or --missing skip.";
                    return Err(Error::input(format!("it {lacks}"), remedy));
                }
                Missing::Skip => "They are left out, which flatters the run if they were the hard ones.",
                _ => "They score 0. If they weren't meant to be run, give --missing skip.",
            };
            findings.push(Finding::warn(Code::MissingQueries, format!("{name} {lacks}. {effect}")));
        }
        if !self.skipped.is_empty() {
            let count = counted(self.skipped.len(), "query", "queries");
            let message = format!("{name}: skipped {count} without judgements ({}).", listed(self.skipped));
            findings.push(Finding::info(Code::UnjudgedQueries, message));
        }
        findings.extend(
            self.lookalikes().map(|advice| Finding::warn(Code::LookalikeIds, format!("{name}: {advice}"))),
        );
        Ok(findings)
    }
}
