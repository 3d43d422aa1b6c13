//! `falsum judge qrels`: an LLM grades the pool of some runs, or the holes in their judgements.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use falsum_critics::Unscored;
use falsum_critics::llm::Client;
use falsum_critics::questions::Relevance;
use falsum_data::runs;
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use serde::Serialize;

use crate::FORMAT;
use crate::inputs::collection::{CollectionInput, Excerpt};
use crate::inputs::llm::{Cost, LlmOptions, LlmProvenance, TextInput};
use crate::inputs::runs::{Held, Qrels, QrelsInput, RunInput, RunOptions};
use crate::report::report;

/// That of TREC Deep Learning.
const USUAL_TOP_GRADE: u8 = 3;

/// What to grade.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct QrelsRequest {
    /// The runs whose top documents make the pool.
    pub runs: Vec<RunInput>,
    /// How many documents each run adds for each query.
    pub depth: usize,
    /// The texts of the queries and the documents.
    pub collection: CollectionInput,
    /// Judgements to complete. Only the unjudged documents of their queries are graded, and they are kept.
    pub qrels: Option<QrelsInput>,
    /// Grades run from 0 to this. Without it: the highest grade of `qrels`, or else 3.
    pub top_grade: Option<u8>,
    /// The task, in place of the built-in one, with `{query}` and `{passage}` where the texts go.
    pub prompt: Option<TextInput>,
    /// The model, as the server names it.
    pub model: Option<String>,
    /// The server.
    pub llm: LlmOptions,
    /// Whether replies are read from and written to the cache.
    pub cache: bool,
    /// Where to write the judgements. The report holds them either way.
    pub output: Option<PathBuf>,
    /// How the runs and the qrels are read.
    pub options: RunOptions,
}

impl QrelsRequest {
    /// The default for [`Self::depth`].
    pub const DEFAULT_DEPTH: usize = 10;

    /// A request to grade the top ten of each run.
    pub fn new<R: Into<RunInput>>(runs: impl IntoIterator<Item = R>, collection: CollectionInput) -> Self {
        Self {
            runs: runs.into_iter().map(Into::into).collect(),
            depth: Self::DEFAULT_DEPTH,
            collection,
            qrels: None,
            top_grade: None,
            prompt: None,
            model: None,
            llm: LlmOptions::default(),
            cache: true,
            output: None,
            options: RunOptions::default(),
        }
    }
}

/// The judgements, and how many are the model's.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct QrelsReport {
    /// The version of this report.
    pub format: u32,
    /// The runs' names.
    pub runs: Vec<String>,
    /// How many documents each added for each query.
    pub depth: usize,
    /// The judgements that were completed, if any.
    pub completed: Option<String>,
    /// How many of those there were. All are kept.
    pub kept: usize,
    /// How many queries had a document to grade.
    pub queries: usize,
    /// How many documents the model graded.
    pub graded: usize,
    /// How many got each grade, from 0 to the top.
    pub grades: Vec<usize>,
    /// How many got no grade. They stay unjudged.
    pub ungraded: usize,
    /// The model.
    pub llm: LlmProvenance,
    /// The SHA-256 of the user's own prompt.
    pub prompt_sha256: Option<String>,
    /// The file written, if one was.
    pub output: Option<String>,
    /// What the requests cost.
    pub timings: Cost,
    /// What the command noticed.
    pub findings: Vec<Finding>,
    /// The judgements that were kept, and the model's, which are marked as its own.
    #[serde(skip)]
    pub qrels: Qrels,
}

report!(QrelsReport);

/// Asks about each pair of a query and a document once, without saying which run found it or where.
pub fn qrels(request: &QrelsRequest) -> Result<QrelsReport> {
    let _guard = crate::guard_outputs();
    if request.depth == 0 || request.top_grade == Some(0) {
        return Err(Error::usage(
            "nothing could be relevant",
            "Give `--depth` and `--top-grade` values of 1 or more.",
        ));
    }
    let held = Held::load(&request.runs, request.qrels.as_ref(), &request.options)?;
    let (known, mut findings) = (&held.qrels, held.findings.clone());
    // A model's 3 beside people's 1 would count three times as much.
    let highest = known.exact_rows().map(|(.., grade)| (grade.ceil() as u8).max(1)).max();
    let top = request.top_grade.or(highest).unwrap_or(USUAL_TOP_GRADE);
    let (question, prompt_sha256) =
        TextInput::parse(request.prompt.as_ref(), |task| Relevance::new(top, task))?;
    let pool = pool(request, &held, &mut findings)?;
    let excerpt = Excerpt::read(&request.collection, &pool, &mut findings)?;
    let queries: HashMap<_, _> = excerpt.queries.into_iter().collect();
    let documents: HashMap<_, _> =
        excerpt.documents.into_iter().map(|(id, passages)| (id, passages.join("\n\n"))).collect();
    let pooled = pool.iter().filter(|(query, _)| queries.contains_key(*query));
    let pairs = pooled
        .clone()
        .flat_map(|(query, documents)| documents.iter().map(move |document| (*query, *document)));
    let (pairs, textless): (Vec<_>, Vec<_>) =
        pairs.partition(|(_, document)| !documents[*document].is_empty());
    if let Some(path) = &request.output {
        let (queries, documents): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        runs::check_qrels_output(
            path,
            known.queries().iter().chain(queries),
            known.documents().iter().chain(documents),
        )?;
    }

    let client = Client::new(&request.llm, request.model.as_deref(), request.cache)?;
    let asked: Vec<_> = pairs
        .iter()
        .map(|(query, document)| question.about(&queries[*query], &documents[*document]))
        .collect();
    let answers = client.ask(&asked, |reply| question.grade(reply))?;
    let (mut builder, mut grades, mut gaps) =
        (known.to_builder(), vec![0; usize::from(top) + 1], Gaps::new());
    for (&(query, document), answer) in pairs.iter().zip(answers) {
        match answer {
            Ok(grade) => {
                builder.add(query, document, grade, None)?;
                builder.attribute(query, document, &client.provenance().name);
                grades[grade as usize] += 1;
            }
            Err(Unscored { reason, detail, .. }) => {
                gaps.entry(reason).or_default().push((query, document, detail))
            }
        }
    }
    let graded: usize = grades.iter().sum();
    if let Some(gap) = gaps.iter().next().filter(|_| graded == 0) {
        let remedy = "Try another `--model`, a higher `--max-tokens`, or your own `--prompt`.";
        return Err(Error::blocked(
            format!("{} gave no grade at all: {}", client.provenance(), described(gap)),
            remedy,
        ));
    }
    for gap in &gaps {
        let count = counted(gap.1.len(), "document", "documents");
        let message = format!(
            "The model left {count} unjudged: {}. Most measures count them as not relevant.",
            described(gap)
        );
        findings.push(Finding::warn(Code::UngradedDocuments, message));
    }
    findings.extend(client.findings());
    let qrels = builder.build();
    request.output.as_deref().map(|path| runs::write_qrels(path, &qrels)).transpose()?;
    Ok(QrelsReport {
        format: FORMAT,
        runs: held.names.clone(),
        depth: request.depth,
        completed: request.qrels.as_ref().map(QrelsInput::name),
        kept: known.rows().count(),
        queries: pooled.filter(|(_, documents)| !documents.is_empty()).count(),
        graded,
        grades,
        ungraded: pairs.len() - graded + textless.len(),
        llm: client.provenance().clone(),
        prompt_sha256,
        output: request.output.as_ref().map(|path| path.display().to_string()),
        timings: client.cost(),
        findings,
        qrels,
    })
}

/// Each query, in order, with the documents to grade for it.
fn pool<'a>(
    request: &QrelsRequest,
    held: &'a Held,
    findings: &mut Vec<Finding>,
) -> Result<Vec<(&'a str, Vec<&'a str>)>> {
    let mut pool: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for run in &held.runs {
        for (query, hits) in run.rankings() {
            let top = hits.iter().take(request.depth).map(|hit| run.documents().name(hit.document));
            pool.entry(query)
                .or_default()
                .extend(top.filter(|document| held.qrels.judgement(query, document).is_none()));
        }
    }
    if let Some(qrels) = &request.qrels {
        let others: Vec<_> =
            pool.keys().copied().filter(|query| held.qrels.queries().find(query).is_none()).collect();
        if others.len() == pool.len() {
            let cause = format!("it judges none of the runs' queries, such as {}", listed(&others));
            return Err(
                Error::input(cause, "Check that the files are for the same queries.").in_file(qrels.name())
            );
        }
        pool.retain(|query, _| held.qrels.queries().find(query).is_some());
        let count = counted(others.len(), "query", "queries");
        let message = format!(
            "Skipped {count} without judgements ({}). Without `--qrels`, every query is graded.",
            listed(&others)
        );
        findings.extend((!others.is_empty()).then(|| Finding::info(Code::UnjudgedQueries, message)));
    }
    if pool.values().all(BTreeSet::is_empty) && request.qrels.is_none() {
        return Err(Error::input("the runs retrieved no document", "Give runs that have hits."));
    }
    Ok(pool.into_iter().map(|(query, documents)| (query, documents.into_iter().collect())).collect())
}

/// A query, a document, and what the model or its server said of them.
type Ungraded<'a> = (&'a str, &'a str, Option<String>);
/// The pairs without a grade, by the reason.
type Gaps<'a> = BTreeMap<String, Vec<Ungraded<'a>>>;

fn described((reason, pairs): (&String, &Vec<Ungraded>)) -> String {
    let (query, document, detail) = &pairs[0];
    let detail = detail.as_ref().map(|detail| format!(", which got {}", quoted(detail))).unwrap_or_default();
    format!(
        "{}, first for {} and query {}{detail}",
        reason.trim_end_matches('.'),
        quoted(document),
        quoted(query)
    )
}
