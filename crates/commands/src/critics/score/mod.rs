//! `falsum score`: each critic's P(stop) for each row of a table.
//!
//! ```
//! use falsum_commands::inputs::tables::TableInput;
//! use falsum_commands::score::{self, Critic, CriticOptions, Request};
//!
//! let table = TableInput::memory("posts").with_texts("text", ["One weird trick!", "We open at nine."])?;
//! let report = score::run(&Request::new(table, [Critic::Keywords], CriticOptions::new("text")))?;
//! assert_eq!(report.scores(Critic::Keywords), Some(&[Some(1.0), Some(0.0)][..]));
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod critic;
pub(crate) mod explanation;
pub(crate) mod roster;
mod scorer;
pub(crate) mod setup;
mod spec;
pub(crate) mod texts;
pub(crate) mod worst;

use std::collections::BTreeMap;
use std::path::PathBuf;

use falsum_data::table::{self, Appender, Table};
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Finding, Result};
use serde::Serialize;

use crate::FORMAT;
use crate::inputs::examples::Examples;
use crate::inputs::llm::Cost;
use crate::inputs::tables::{TableInput, gather_findings};
use crate::report::report;
pub use critic::{Critic, CriticOptions, CriticSummary};
pub use explanation::Explanation;
pub(crate) use scorer::Scorer;
use setup::Setup;
pub use spec::CriticSpec;
pub use worst::{CheckedAnswer, CheckedStatement};

/// What to score, and with which critics.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The rows to score.
    pub table: TableInput,
    /// Each adds a column with its name, in this order. With none, a source is checked by `ungrounded`.
    pub critics: Vec<Critic>,
    /// Where the texts are, and how the critics are set up.
    pub options: CriticOptions,
    /// Where to write the scored table.
    pub output: Option<PathBuf>,
    /// Whether a critic may overwrite a column that already has its name.
    pub replace: bool,
    /// Whether the report must hold the scored table and the scores, even with an `output`. If not, a large
    /// file goes there in batches, where the two formats allow it.
    pub keep_rows: bool,
    /// Whether the report holds the worst answers sentence by sentence, for a page to show.
    pub keep_worst: bool,
}

impl Request {
    /// A request that writes no file.
    pub fn new(
        table: impl Into<TableInput>,
        critics: impl IntoIterator<Item = Critic>,
        options: CriticOptions,
    ) -> Self {
        Self {
            table: table.into(),
            critics: critics.into_iter().collect(),
            options,
            output: None,
            replace: false,
            keep_rows: true,
            keep_worst: false,
        }
    }

    /// The critics, without repeats.
    fn checked_critics(&self) -> Result<Vec<Critic>> {
        let is_first = |&(index, critic): &(usize, &Critic)| !self.critics[..index].contains(critic);
        let mut critics: Vec<_> =
            self.critics.iter().enumerate().filter(is_first).map(|(_, &critic)| critic).collect();
        if critics.is_empty() && self.options.source.is_some() {
            critics.push(Critic::Ungrounded);
        } else if critics.is_empty() {
            let remedy =
                "Name a column with --source to check the candidates against, or a critic with --critic.";
            return Err(Error::usage(
                "no source or critic is named",
                format!("{remedy}{}", self.table.choices()),
            ));
        }
        if self.options.candidate.is_empty() {
            let flags =
                "Name the one to judge with --candidate, and what it should be faithful to with --source.";
            return Err(Error::usage(
                "no column of texts is named",
                format!("{flags}{}", self.table.choices()),
            ));
        }
        let CriticOptions { patterns, prompt, red_prompt, .. } = &self.options;
        let own_texts = [
            ("--patterns", patterns, Critic::Keywords),
            ("--prompt", prompt, Critic::Llm),
            ("--red-prompt", red_prompt, Critic::Red),
        ];
        match own_texts.iter().find(|(_, text, critic)| text.is_some() && !critics.contains(critic)) {
            Some((flag, _, critic)) => Err(Error::usage(
                format!("{flag} is for the critic `{critic}`, which isn't named"),
                format!("Add --critic {critic}, or leave {flag} out."),
            )),
            None => Ok(critics),
        }
    }
}

/// The scores, where they came from and what they cost.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this report's fields.
    pub format: u32,
    /// The table's name.
    pub input: String,
    /// The file written, if one was.
    pub output: Option<String>,
    /// The column of sources.
    pub source: Option<String>,
    /// The column of candidates.
    pub candidate: String,
    /// How many rows the table has.
    pub rows: usize,
    /// What each critic did.
    pub critics: BTreeMap<Critic, CriticSummary>,
    /// What each critic cost. The two NLI critics share one pass, and each shows all of it.
    pub timings: BTreeMap<Critic, Cost>,
    /// What was noticed.
    pub findings: Vec<Finding>,
    /// The input's columns and then the critics', ready for `calibrate`.
    #[serde(skip)]
    pub table: TableInput,
    /// If they were asked for: the critic that read each statement, and up to 1,000 answers, worst first.
    #[serde(skip)]
    pub worst: Option<(Critic, Vec<CheckedAnswer>)>,
    #[serde(skip)]
    scores: BTreeMap<Critic, Vec<Option<f64>>>,
}

impl Report {
    /// A critic's P(stop) for each row, if it was asked and the rows were kept. `None` marks an unscored row.
    pub fn scores(&self, critic: Critic) -> Option<&[Option<f64>]> {
        self.scores.get(&critic).map(Vec::as_slice)
    }
}

report!(Report, sample_size: |report| Some(report.rows));

/// Scores every row with every critic.
pub fn run(request: &Request) -> Result<Report> {
    let _guard = crate::guard_outputs();
    let (critics, options) = (request.checked_critics()?, &request.options);
    request.output.as_deref().map(table::check_output).transpose()?;
    let columns = options.columns();
    let files = request.table.large_file().zip(request.output.as_deref()).filter(|_| !request.keep_rows);
    let appender = files.map(|(input, output)| Appender::for_copy(input, output)).transpose()?.flatten();
    let mut batches = match appender {
        Some(_) => request.table.alike_batches(&columns)?,
        None => Box::new(std::iter::once(request.table.read_expecting(&columns))),
    };
    let input = batches.next().ok_or_else(|| Error::unexpected("the table has no batch"))??;
    request.output.as_deref().map(|path| input.check_output(path)).transpose()?;

    let mut scorer = Scorer::new(&input, &critics, options)?;
    check_columns(&input, &critics, &scorer, request)?;
    let mut setup = Setup::after(&request.table, &critics, options)?;
    request.output.as_deref().map(Setup::check_room_beside).transpose()?;
    let shown = [Critic::Ungrounded, Critic::Novel].into_iter().find(|critic| critics.contains(critic));
    let mut worst = shown.filter(|_| request.keep_worst).map(|critic| (critic, Vec::new()));
    let (mut rows, mut findings) = (0, Vec::new());
    let mut score = |mut table: Table| {
        scorer.move_to(&table)?;
        let candidates = table.column(&options.candidate)?;
        let (all, mut scores) = (Vec::from_iter(0..table.len()), BTreeMap::new());
        for &critic in &critics {
            let judgements = scorer.judge(critic, &all)?;
            let column: Vec<_> = judgements.iter().map(|own| own.as_ref().map(|own| own.score)).collect();
            table.set_numbers(critic.name(), column.iter().copied())?;
            setup.count(critic, &column);
            scorer.explain(critic, &judgements, &mut table)?;
            if let Some((_, answers)) = worst.as_mut().filter(|(shown, _)| *shown == critic) {
                worst::add(answers, judgements, &candidates, &Examples::new(&table, None, None, None));
            }
            scores.insert(critic, column);
        }
        rows += table.len();
        gather_findings(&table, &mut findings);
        Ok::<_, Error>((table, scores))
    };
    let (table, scores) = match appender.zip(request.output.as_deref()) {
        Some((mut appender, path)) => {
            std::iter::once(Ok(input))
                .chain(batches)
                .try_for_each(|batch| appender.push(&score(batch?)?.0))?;
            appender.finish()?;
            (TableInput::file(path), BTreeMap::new())
        }
        None => {
            let (table, scores) = score(input)?;
            request.output.as_deref().map(|path| table.write(path)).transpose()?;
            (TableInput::from_table(table), scores)
        }
    };
    let mut scoring = scorer.finish();
    if let Some(path) = &request.output {
        setup.pin_models(&scoring.critics);
        scoring.findings.extend(setup.leave_beside(path)?);
    }
    Ok(Report {
        format: FORMAT,
        input: request.table.name(),
        output: request.output.as_ref().map(|path| path.display().to_string()),
        source: options.source.clone(),
        candidate: options.candidate.clone(),
        rows,
        critics: scoring.critics,
        timings: scoring.timings,
        findings: [findings, scoring.findings].concat(),
        table,
        worst,
        scores,
    })
}

/// Refuses a flag that none of the critics would obey, and new columns whose names are taken.
fn check_columns(input: &Table, critics: &[Critic], scorer: &Scorer, request: &Request) -> Result<()> {
    let explanations = scorer.explanation_columns();
    if request.options.explain && explanations.is_empty() {
        let remedy = "Add `ungrounded`, `novel`, `keywords` or `llm`, or leave --explain out.";
        return Err(Error::usage("none of these critics can explain its scores", remedy));
    }
    if request.options.question.is_some() && !scorer.reads(|reads| reads.question) {
        let remedy = "Add --critic llm, with {question} in any prompt of your own, or give `ungrounded` a model \
                      that marks spans, or leave --question out.";
        return Err(Error::usage("none of these critics reads the question", remedy));
    }
    let scores = critics.iter().map(|critic| critic.name());
    check_room(input, scores.chain(explanations.iter().map(String::as_str)), request.replace)
}

/// Refuses to lose a column of the input to a new one of the same name, unless `replace` allows it.
pub(crate) fn check_room<'a>(
    table: &Table,
    new: impl IntoIterator<Item = &'a str>,
    replace: bool,
) -> Result<()> {
    let is_taken = |name: &&str| table.names().iter().any(|old| old.eq_ignore_ascii_case(name));
    match new.into_iter().find(is_taken) {
        Some(name) if !replace => {
            let cause = format!("it already has a column {}", quoted(name));
            Err(Error::input(cause, "Rename it, or add --replace to overwrite it.").in_file(table.name()))
        }
        _ => Ok(()),
    }
}
