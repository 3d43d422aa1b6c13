//! `falsum sample --qrels`: what people should judge next.
//!
//! Queries are drawn at random, so that their judgements can correct an LLM's. Single documents are ranked by how
//! far their grades could move a difference.

use std::path::PathBuf;
use std::sync::Arc;

use falsum_data::runs::Reader;
use falsum_data::table::Table;
use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::pooling::{changes_if_relevant, pool};
use falsum_stats::{Rng, derive_seed};
use serde::Serialize;

use crate::critics::sample::check_sheet;
use crate::inputs::runs::{Aggregation, Measure, Qrels, QrelsInput, Run, RunInput, RunOptions, Whole};
use crate::inputs::tables::TableInput;
use crate::report::report;
use crate::{FORMAT, Settings, guard_outputs};

/// A measure without a cutoff has its runs pooled this deep, unless they are cut.
const USUAL_DEPTH: usize = 100;
/// Beside a sample of queries, this many unjudged documents are listed.
const LISTED: usize = 10;
/// The column that people fill in.
const GRADE: &str = "grade";

/// What to choose.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The judgements so far, which may be an LLM's.
    pub qrels: QrelsInput,
    /// One run or more. The first is the baseline.
    pub runs: Vec<RunInput>,
    /// How many queries to draw, or with `unjudged` how many documents to list.
    pub count: usize,
    /// Whether to choose single unjudged documents, and no queries.
    pub unjudged: bool,
    /// People's judgements so far. Their queries aren't drawn again.
    pub human: Option<QrelsInput>,
    /// The measure, whose cutoff is the depth of the pool.
    pub measure: Measure,
    /// Where to write the table for people to fill in.
    pub output: Option<PathBuf>,
    /// How the files are read.
    pub options: RunOptions,
    /// The seed of the draw.
    pub settings: Settings,
}

impl Request {
    /// A request for `count` queries.
    pub fn new<R: Into<RunInput>>(
        qrels: impl Into<QrelsInput>,
        runs: impl IntoIterator<Item = R>,
        count: usize,
    ) -> Self {
        Self {
            qrels: qrels.into(),
            runs: runs.into_iter().map(Into::into).collect(),
            count,
            unjudged: false,
            human: None,
            measure: Measure::default(),
            output: None,
            options: RunOptions::default(),
            settings: Settings::default(),
        }
    }

    fn check(&self) -> Result<()> {
        let (cause, remedy) = match self.measure {
            _ if self.runs.is_empty() => ("there is no run".into(), "Give each with `--run`."),
            _ if self.count == 0 => ("nothing would be chosen".into(), "Ask for 20 or more."),
            measure if measure.aggregation() != Aggregation::Mean || measure.reads_subtopics() => {
                (format!("documents can't be chosen for {measure}"), "Give a measure such as nDCG@10 or AP.")
            }
            _ => {
                let flag = if self.unjudged { "the qrels" } else { "`--human`" };
                return self.output.as_deref().map_or(Ok(()), |path| check_sheet(path, GRADE, flag));
            }
        };
        Err(Error::usage(cause, remedy))
    }
}

/// What was chosen.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this layout.
    pub format: u32,
    /// The queries for people to judge, in the order of the draw. Any first few are a random sample too.
    pub chosen_queries: Vec<String>,
    /// How many queries they were drawn from.
    pub queries: usize,
    /// How many documents there are to judge, each for one query.
    pub rows: usize,
    /// The unjudged documents that could move a figure most, largest first.
    pub unjudged: Vec<Unjudged>,
    /// How many documents of the pool are unjudged.
    pub unjudged_count: usize,
    /// The runs' names, with the baseline first.
    pub runs: Vec<String>,
    /// The judgements.
    pub qrels: String,
    /// The measure.
    pub measure: Measure,
    /// How deep the runs were pooled.
    pub depth: usize,
    /// The table for people to fill in, if it was written.
    pub output: Option<String>,
    /// The seed of the draw.
    pub settings: Settings,
    /// What the command noticed.
    pub findings: Vec<Finding>,
    /// That table, in memory.
    #[serde(skip)]
    pub sheet: TableInput,
}

/// A document that a run retrieved and nobody judged.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Unjudged {
    /// The query's id.
    pub query: String,
    /// The document's id.
    pub document: String,
    /// The run whose difference from the baseline it could move most.
    pub run: String,
    /// How that difference of means would change if the document got the highest grade. With one run, how its
    /// mean would.
    pub swing: f64,
}

report!(Report);

/// Chooses queries or documents, and writes them as a table with an empty `grade`.
pub fn run(request: &Request) -> Result<Report> {
    let _guard = guard_outputs();
    request.check()?;
    let (mut qrels, mut runs, mut findings) = (Arc::<Qrels>::default(), Vec::new(), Vec::new());
    let mut scored = Vec::new();
    for input in &request.runs {
        let whole = Whole::load(&request.qrels, input, &request.options, &[request.measure])?;
        let new: Vec<_> = whole.findings.into_iter().filter(|finding| !findings.contains(finding)).collect();
        findings.extend(new);
        scored.push(whole.judged.queries);
        runs.push(whole.run);
        qrels = whole.qrels;
    }
    let is_shared = |query: &usize| scored.iter().all(|own| own.binary_search(query).is_ok());
    let queries: Vec<_> = (0..qrels.queries().len()).filter(is_shared).collect();
    let depth = request.measure.cutoff().or(request.options.depth).unwrap_or(USUAL_DEPTH);
    let pools = Pools { request, qrels: &qrels, runs: &runs, queries: &queries, depth };
    let mut unjudged = pools.unjudged();
    let unjudged_count = unjudged.len();
    unjudged.retain(|one| one.swing != 0.0);
    unjudged.truncate(if request.unjudged { request.count } else { LISTED });
    let chosen = if request.unjudged { Vec::new() } else { pools.draw(&mut findings)? };
    let rows: Vec<_> = match request.unjudged {
        true => unjudged.iter().map(|one| (one.query.as_str(), one.document.as_str())).collect(),
        false => chosen.iter().flat_map(|&query| pools.rows(query)).collect(),
    };
    // It shows neither a rank nor the LLM's grade, since either would sway the judge.
    let mut sheet = Table::new("sheet");
    sheet.set_texts("query", rows.iter().map(|row| row.0))?;
    sheet.set_texts("document", rows.iter().map(|row| row.1))?;
    sheet.set_texts(GRADE, rows.iter().map(|_| ""))?;
    request.output.iter().try_for_each(|path| sheet.write(path))?;
    Ok(Report {
        format: FORMAT,
        chosen_queries: chosen.iter().map(|&query| pools.id(query).to_owned()).collect(),
        queries: queries.len(),
        rows: rows.len(),
        unjudged,
        unjudged_count,
        runs: request.runs.iter().map(|run| run.name().to_owned()).collect(),
        qrels: request.qrels.name(),
        measure: request.measure,
        depth,
        output: request.output.as_ref().map(|path| path.display().to_string()),
        settings: request.settings,
        findings,
        sheet: TableInput::from_table(sheet),
    })
}

struct Pools<'a> {
    request: &'a Request,
    qrels: &'a Qrels,
    runs: &'a [Run],
    queries: &'a [usize],
    depth: usize,
}

impl<'a> Pools<'a> {
    fn id(&self, query: usize) -> &'a str {
        self.qrels.queries().name(query as u32)
    }

    /// The next queries of one fixed shuffle, so that a second round only extends the first.
    fn draw(&self, findings: &mut Vec<Finding>) -> Result<Vec<usize>> {
        let Request { human, count, options, settings, .. } = self.request;
        let mut reader = Reader::new(options)?;
        let begun = human.as_ref().map(|human| human.read(&mut reader)).transpose()?.unwrap_or_default();
        let is_done =
            |id: &str| begun.queries().find(id).is_some() && !reader.unfinished_queries().contains(id);
        let mut left = self.queries.to_vec();
        Rng::new(derive_seed(settings.seed, "queries to judge")).shuffle(&mut left);
        left.retain(|&query| !is_done(self.id(query)));
        if left.len() < *count {
            let message = format!("Only {} left to judge.", counted(left.len(), "query is", "queries are"));
            findings.push(Finding::info(Code::FewQueriesLeft, message));
        }
        left.truncate(*count);
        Ok(left)
    }

    /// The pool, and what the qrels call relevant outside it, since that sets a query's best possible score.
    fn rows(&self, query: usize) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let (id, qrels) = (self.id(query), self.qrels);
        let relevant = qrels.judgements(query).iter().filter(|judged| judged.exact_grade() > 0.0);
        let mut documents = pool(self.runs, id, self.depth);
        documents.extend(relevant.map(|judged| qrels.documents().name(judged.document)));
        documents.into_iter().map(move |document| (id, document))
    }

    fn unjudged(&self) -> Vec<Unjudged> {
        let Request { measure, runs: inputs, .. } = self.request;
        let highest =
            self.qrels.exact_rows().map(|(.., grade)| grade).fold(measure.relevance_level().into(), f64::max);
        let mut all = Vec::new();
        for &query in self.queries {
            checkpoint();
            for (document, changes) in
                changes_if_relevant(self.qrels, query, self.runs, (measure, self.depth), highest)
            {
                let swings =
                    changes.iter().enumerate().skip(1).map(|(run, change)| (run, change - changes[0]));
                let (run, swing) =
                    swings.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).unwrap_or((0, changes[0]));
                all.push(Unjudged {
                    query: self.id(query).into(),
                    document: document.into(),
                    run: inputs[run].name().into(),
                    swing: swing / self.queries.len() as f64,
                });
            }
        }
        all.sort_by(|a, b| b.swing.abs().total_cmp(&a.swing.abs()));
        all
    }
}
