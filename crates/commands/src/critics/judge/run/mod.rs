//! `falsum judge run`: asks a judge, again and with the answers swapped, and then checks it.

mod ask;
mod seal;

use std::path::PathBuf;

use falsum_critics::llm::Client;
use falsum_critics::questions::Question;
use falsum_data::table;
use falsum_evidence::{Error, Finding, Outcome, Result};
use serde::Serialize;

use super::CheckReport;
use super::check::{RATING, RIVAL_RATING, Recorded, SWAPPED_ANSWER, VERDICT, repeated};
use crate::Settings;
use crate::inputs::llm::{Cost, LlmOptions, LlmProvenance, TextInput};
use crate::inputs::slices;
use crate::inputs::tables::TableInput;
use crate::score::check_room;
use crate::score::texts::{Gaps, Texts};
use ask::{Interview, Round};
pub use seal::Seal;

const USUAL_SCALE: [f64; 2] = [1.0, 10.0];
const MOST_REPEATS: usize = 100;

/// What to ask a judge.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RunRequest {
    /// One row an item.
    pub table: TableInput,
    /// One column of answers to rate, or two to choose between. With a `scale`, two are each rated.
    pub candidates: Vec<String>,
    /// The column of what they answer: a question, an instruction or a passage.
    pub source: Option<String>,
    /// The lowest and the highest rating; 1 to 10 without it.
    pub scale: Option<[f64; 2]>,
    /// How many times each item is judged in its own order.
    pub repeats: usize,
    /// Whether a pairwise judge is also asked with the answers swapped.
    pub swap: bool,
    /// The judge's task, in place of the built-in one.
    pub prompt: Option<TextInput>,
    /// The model, as the server names it.
    pub model: Option<String>,
    /// The server.
    pub llm: LlmOptions,
    /// Whether replies are read from and written to the cache.
    pub cache: bool,
    /// The columns that name the system behind the first answer and the second.
    pub systems: Option<[String; 2]>,
    /// The columns that slice the results.
    pub by: Vec<String>,
    /// Where to write the table with the verdicts.
    pub output: Option<PathBuf>,
    /// Whether the verdicts may overwrite columns that already have their names.
    pub replace: bool,
    /// Where to seal the result.
    pub seal: Option<Seal>,
    /// The seed of the resamples, and the level of the test for position bias.
    pub settings: Settings,
}

impl RunRequest {
    /// A request that asks twice, and once more with two answers swapped.
    pub fn new<S: Into<String>>(
        table: impl Into<TableInput>,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        Self {
            table: table.into(),
            candidates: candidates.into_iter().map(Into::into).collect(),
            source: None,
            scale: None,
            repeats: 2,
            swap: true,
            prompt: None,
            model: None,
            llm: LlmOptions::default(),
            cache: true,
            systems: None,
            by: Vec::new(),
            output: None,
            replace: false,
            seal: None,
            settings: Settings::default(),
        }
    }

    fn question(&self) -> Result<Question> {
        self.settings.check()?;
        super::check_scale(self.scale)?;
        if !(1..=MOST_REPEATS).contains(&self.repeats) {
            let remedy = format!("Give it a value from 1 to {MOST_REPEATS}.");
            return Err(Error::usage(format!("--repeats is {}", self.repeats), remedy));
        }
        let [low, high] = self.scale.unwrap_or(USUAL_SCALE);
        match (self.candidates.len(), self.scale, &self.systems) {
            (2, None, _) => Ok(Question::Pairwise),
            (1 | 2, _, None) => Ok(Question::Rating(low..=high)),
            (1 | 2, ..) => {
                Err(Error::usage("--systems is for a pairwise judge", "Leave it out when rating."))
            }
            (count, ..) => Err(Error::usage(
                format!("--candidate names {count} columns"),
                "Name one to rate, or two to choose between.",
            )),
        }
    }

    /// Each round of questions: its column, and the candidates in the order that they are shown.
    fn rounds(&self, question: &Question) -> Vec<Round> {
        let round = |column, shown, repeat| Round { column, shown, repeat };
        let (name, shown, extra): (_, &[usize], _) = match question {
            Question::Pairwise => {
                (VERDICT, &[0, 1], self.swap.then(|| round(SWAPPED_ANSWER.into(), &[1, 0][..], 0)))
            }
            _ => {
                (RATING, &[0], (self.candidates.len() == 2).then(|| round(RIVAL_RATING.into(), &[1][..], 0)))
            }
        };
        (0..self.repeats).map(|repeat| round(repeated(name, repeat), shown, repeat)).chain(extra).collect()
    }
}

/// The judge's verdicts, and what the probes found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// The checks. In JSON, its fields are this report's own.
    #[serde(flatten)]
    pub check: CheckReport,
    /// The judge.
    pub llm: LlmProvenance,
    /// The SHA-256 of the user's own prompt.
    pub prompt_sha256: Option<String>,
    /// How many times each item was judged in its own order.
    pub repeats: usize,
    /// The file written, if one was.
    pub output: Option<String>,
    /// The seal of the ledger's new entry, if one was made.
    pub seal: Option<String>,
    /// What the requests cost.
    pub timings: Cost,
    /// The input's columns and then the verdicts.
    #[serde(skip)]
    pub table: TableInput,
}

impl crate::Report for RunReport {
    fn findings(&self) -> &[Finding] {
        &self.check.findings
    }

    fn outcome(&self) -> Outcome {
        self.check.outcome()
    }
}

/// Asks the judge about every row, and runs every probe that its verdicts allow.
pub fn run(request: &RunRequest) -> Result<RunReport> {
    let _guard = crate::guard_outputs();
    let question = request.question()?;
    request.output.as_deref().map(table::check_output).transpose()?;
    request.seal.as_ref().map(|seal| falsum_claims::ledger::check_appendable(&seal.ledger)).transpose()?;
    let columns: Vec<_> = request.source.iter().chain(&request.candidates).map(String::as_str).collect();
    let input = request.table.read_expecting(&columns)?;
    request.output.as_deref().map(|path| input.check_output(path)).transpose()?;
    let mut findings = input.findings().to_vec();
    let (prompt, prompt_sha256) = TextInput::parse(request.prompt.as_ref(), |task| question.prompt(task))?;
    let rounds = request.rounds(&question);
    check_room(
        &input,
        rounds.iter().map(|round| round.column.as_str()),
        request.replace || request.output.is_none(),
    )?;
    let systems = Recorded::read_systems(&input, request.systems.as_ref())?;
    let mut slices = slices::of(&input, &request.by, &mut findings)?;

    let texts = Texts::new(
        &input,
        [request.source.as_deref(), None],
        &request.candidates,
        "the judge",
        prompt.reads(),
    )?;
    let (mut empty_rows, mut table) = (Gaps::default(), input.clone());
    let items = texts.items(&Vec::from_iter(0..input.len()), &mut empty_rows);
    if items.is_empty() {
        let remedy = "Check --source and --candidate.";
        return Err(Error::input("no row has all the texts to judge", remedy).in_file(input.name()));
    }
    let client = Client::new(&request.llm, request.model.as_deref(), request.cache)?;
    let mut interview =
        Interview { client: &client, prompt: &prompt, items: &items, rounds: &rounds, gaps: Gaps::default() };
    let judgements = interview.judge(&question, request.repeats, &mut table)?;
    request.output.as_deref().map(|path| table.write(path)).transpose()?;

    findings.extend(empty_rows.findings(&input, "The judge", "row"));
    findings.extend(interview.gaps.findings(&input, "The judge", "request").chain(client.findings()));
    let rows: Vec<_> = items.iter().map(|item| item.row).collect();
    slices.iter_mut().for_each(|(_, members)| members.retain(|row| rows.binary_search(row).is_ok()));
    let recorded = Recorded { judgements, systems };
    let mut report = RunReport {
        check: CheckReport::new(request.table.name(), &recorded, &rows, slices, request.settings, findings),
        llm: client.provenance().clone(),
        prompt_sha256,
        repeats: request.repeats,
        output: request.output.as_ref().map(|path| path.display().to_string()),
        seal: None,
        timings: client.cost(),
        table: TableInput::from_table(table),
    };
    report.seal =
        request.seal.as_ref().map(|seal| seal.append(&report, recorded.unparsed_items(&rows))).transpose()?;
    Ok(report)
}
