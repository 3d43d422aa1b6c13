//! `falsum demo`: the main job, on data that is built into the binary.

use falsum_commands::gate::{GateMeasure, PoolInput};
use falsum_commands::inputs::labels::LabelledTable;
use falsum_commands::inputs::models::{ModelOptions, Provenance};
use falsum_commands::inputs::runs::{Qrels, QrelsInput, RunInput};
use falsum_commands::inputs::tables::TableInput;
use falsum_commands::retrieve::{CorpusInput, Method};
use falsum_commands::score::{Critic, CriticOptions};
use falsum_commands::{FORMAT, Settings, calibrate, gate, retrieve, score};
use falsum_evidence::{Code, Error, ErrorKind, Finding, Result};
use falsum_retrieval::gate::controls::{DEPTH, Synthetic, System};
use serde::Serialize;

use crate::own_data::{own_data, own_table};

/// The size of the synthetic bench.
const QUERIES: usize = 50;
const LABELS: usize = 20;
/// How many questions, and how many unsupported sentences, are shown.
const EXAMPLES: usize = 3;

/// How to run the demo.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Request {
    /// Where the models run. The demo uses the default ones.
    pub models: ModelOptions,
    /// The seed and the significance level.
    pub settings: Settings,
}

/// The demo's three parts. One whose model is out of reach is `None`, with a BLOCKED finding.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report.
    pub format: u32,
    /// A constant predictor, a plausible engine and an oracle, through the gate.
    pub controls: Vec<gate::Report>,
    /// MiniLM on a small corpus.
    pub retriever: Option<Retriever>,
    /// Three critics on a small model-labelled set.
    pub critics: Option<calibrate::Report>,
    /// The worst sentence of each of the worst few answers, and the source's nearest.
    pub caught: Vec<[String; 2]>,
    /// The models that ran.
    pub models: Vec<Provenance>,
    /// What couldn't be shown, and why.
    pub findings: Vec<Finding>,
}

/// A real retriever, through the gate.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Retriever {
    /// The first few questions, each with the id of the passage that came first.
    pub examples: Vec<[String; 2]>,
    /// The gate's report.
    pub gate: gate::Report,
}

impl falsum_commands::Report for Report {
    fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

/// Runs the demo. It is no test of the user's work, so it is done even if a part is BLOCKED.
pub fn run(request: &Request) -> Result<Report> {
    if !request.models.models.is_empty() {
        return Err(Error::usage("the demo runs the default models", "Leave out --model."));
    }
    let systems = [System::Constant, System::Plausible, System::Oracle];
    let controls = systems
        .into_iter()
        .map(|system| gate_control(system, QUERIES, request.settings))
        .collect::<Result<_>>()?;
    let (mut models, mut caught, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    let retriever = unless_blocked(gate_minilm(request, &mut models), Code::RetrieverBlocked, &mut findings)?;
    let critics = unless_blocked(
        calibrate_critics(request, &mut models, &mut caught),
        Code::CriticsBlocked,
        &mut findings,
    )?;
    Ok(Report { format: FORMAT, controls, retriever, critics, caught, models, findings })
}

fn unless_blocked<T>(result: Result<T>, code: Code, findings: &mut Vec<Finding>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Blocked => {
            findings.push(Finding::blocked(code, error.to_string()));
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// Gates a system whose verdict is known, on a synthetic bench of this many queries.
pub(crate) fn gate_control(system: System, queries: usize, settings: Settings) -> Result<gate::Report> {
    let synthetic = Synthetic::new(queries, LABELS, settings.seed);
    let mut request = gate::Request::of_bench(system.name(), synthetic.bench(system));
    request.measure = GateMeasure::BuiltIn(format!("nDCG@{DEPTH}").parse()?);
    (request.pool, request.settings) = (PoolInput::Size(synthetic.pool_size()), settings);
    gate::run(&request)
}

fn gate_minilm(demo: &Request, models: &mut Vec<Provenance>) -> Result<Retriever> {
    let questions = own_table("questions.csv", own_data!("demo/questions.csv"))?;
    let (asked, relevant) = (questions.column("query")?, questions.column("relevant")?);
    let corpus = own_table("corpus.jsonl", own_data!("demo/corpus.jsonl"))?;
    let mut request = retrieve::Request::new(Method::Dense);
    request.corpus = Some(CorpusInput::Table(TableInput::from_table(corpus)));
    (request.queries, request.k, request.models) =
        (Some(TableInput::from_table(questions)), 10, demo.models.clone());
    let retrieve::Report { run, documents, models: embedder, .. } = retrieve::run(&request)?;
    models.extend(embedder);

    let first_hit = |question: &str| {
        Some([question, run.documents().name(run.ranking(question)?.first()?.document)].map(str::to_owned))
    };
    let examples = asked.texts().take(EXAMPLES).filter_map(first_hit).collect();
    let qrels = Qrels::from_grades(
        asked.texts().zip(relevant.texts()).map(|(question, passage)| (question, passage, 1)),
    )?;
    let mut request = gate::Request::new(QrelsInput::memory(qrels), RunInput::memory("MiniLM", run));
    (request.pool, request.settings) = (PoolInput::Size(documents), demo.settings);
    Ok(Retriever { examples, gate: gate::run(&request)? })
}

fn calibrate_critics(
    demo: &Request,
    models: &mut Vec<Provenance>,
    caught: &mut Vec<[String; 2]>,
) -> Result<calibrate::Report> {
    let answers = TableInput::from_table(own_table("answers.csv", own_data!("demo/answers.csv"))?);
    let critics = [Critic::Distance, Critic::Novel, Critic::Ungrounded];
    let mut options = CriticOptions::new("answer").with_source("source");
    options.models = demo.models.clone();
    let mut request = score::Request::new(answers, critics, options);
    request.keep_worst = true;
    let scored = score::run(&request)?;
    models.extend(scored.critics.get(&Critic::Ungrounded).and_then(|critic| critic.model.clone()));
    let stopped = scored.worst.into_iter().flat_map(|(_, answers)| answers).take(EXAMPLES);
    let worst_sentence = |answer: score::CheckedAnswer| {
        let worst = answer.statements.into_iter().max_by(|a, b| a.score.total_cmp(&b.score))?;
        Some([answer.text[worst.span].to_owned(), worst.evidence])
    };
    caught.extend(stopped.filter_map(worst_sentence));

    let mut request =
        calibrate::Request::new(LabelledTable::new(scored.table, "stop", critics.map(Critic::name)));
    // Four answers share each source, and so aren't independent.
    (request.cluster, request.bins, request.settings) = (Some("source".into()), 5, demo.settings);
    calibrate::run(&request)
}
