//! Public sets of answers that people checked against their sources, in one shape.

use std::collections::HashMap;
use std::ops::Range;

use falsum_data::hash::sha256;
use falsum_data::input;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::catalogue::labelled::{BEGIN_TEST, FEVER_TEST, LabelledSet};
use crate::catalogue::prelude::*;

/// MTRAG's answers are rated from 1 to 4 for faithfulness.
const FAITHFUL: f64 = 4.0;

pub(crate) struct Answer {
    pub source: String,
    pub text: String,
    pub is_bad: bool,
    /// The characters that people marked as unsupported, where the set has them.
    pub marked: Vec<Range<usize>>,
    /// The LLM that wrote it, for RAGTruth.
    pub model: String,
}

#[derive(Clone, Copy)]
pub(crate) struct AnswerSet {
    pub name: &'static str,
    read: fn(&mut Sheet) -> Result<Vec<Answer>>,
}

pub(crate) const QA: AnswerSet = AnswerSet { name: "RAGTruth QA", read: |sheet| ragtruth("qa", sheet) };
pub(crate) const SUMMARY: AnswerSet =
    AnswerSet { name: "RAGTruth summary", read: |sheet| ragtruth("summary", sheet) };
pub(super) const RECORDS: AnswerSet =
    AnswerSet { name: "RAGTruth JSON", read: |sheet| ragtruth("data2txt", sheet) };
pub(super) const WICE: AnswerSet = AnswerSet { name: "WiCE pages", read: wice };
pub(super) const BEGIN: AnswerSet = AnswerSet { name: "BEGIN", read: |sheet| flat(&BEGIN_TEST, sheet) };
pub(super) const MTRAG: AnswerSet = AnswerSet { name: "MTRAG", read: mtrag };
pub(super) const FEVER: AnswerSet =
    AnswerSet { name: "FEVER-Symmetric", read: |sheet| flat(&FEVER_TEST, sheet) };
pub(super) const ALL: [AnswerSet; 7] = [QA, SUMMARY, WICE, BEGIN, MTRAG, FEVER, RECORDS];

impl AnswerSet {
    /// Up to `most` answers of the half that no setting was chosen on: those whose source's SHA-256 starts with
    /// an odd byte. They come in the order of another hash, so the first few are a random sample.
    pub fn held_out(&self, most: usize, sheet: &mut Sheet) -> Result<Vec<Answer>> {
        let is_held_out = |answer: &Answer| {
            u8::from_str_radix(&sha256(answer.source.as_bytes())[..2], 16).is_ok_and(|byte| byte % 2 == 1)
        };
        let mut answers = (self.read)(sheet)?;
        answers.retain(|answer| !answer.source.trim().is_empty() && is_held_out(answer));
        answers.sort_by_cached_key(|answer| sha256(format!("{}{}", answer.source, answer.text).as_bytes()));
        answers.truncate(most);
        Ok(answers)
    }
}

/// With the columns `source`, `answer` and `stop`.
pub(super) fn table(answers: &[Answer]) -> Result<TableInput> {
    TableInput::memory("answers")
        .with_texts("source", answers.iter().map(|answer| &answer.source))?
        .with_texts("answer", answers.iter().map(|answer| &answer.text))?
        .with_numbers("stop", answers.iter().map(|answer| f64::from(answer.is_bad)))
}

/// The JSON values of a file, one after another.
pub(crate) fn values<T: DeserializeOwned>(file: &str, sheet: &mut Sheet) -> Result<Vec<T>> {
    let path = sheet.read(file)?;
    let text = input::read_text(&path)?;
    let damaged = |error: serde_json::Error| {
        Error::input(error.to_string(), "Fetch it again with `falsum data get`.").in_file(&path)
    };
    serde_json::Deserializer::from_str(&text).into_iter().map(|value| value.map_err(damaged)).collect()
}

fn ragtruth(task: &str, sheet: &mut Sheet) -> Result<Vec<Answer>> {
    #[derive(Deserialize)]
    struct Source {
        source: Value,
        responses: Vec<Response>,
    }
    #[derive(Deserialize)]
    struct Response {
        response: String,
        model: String,
        labels: Vec<Span>,
    }
    #[derive(Deserialize)]
    struct Span {
        start: usize,
        end: usize,
    }
    let mut answers = Vec::new();
    for Source { source, responses } in values(&format!("ragtruth/ragtruth_{task}.jsonl"), sheet)? {
        let prose = source.as_str().or(source["passages"].as_str());
        let source = prose.map_or_else(|| source.to_string(), str::to_owned);
        answers.extend(responses.into_iter().map(|Response { response, model, labels }| Answer {
            source: source.clone(),
            text: response,
            model,
            is_bad: !labels.is_empty(),
            marked: labels.iter().map(|span| span.start..span.end).collect(),
        }));
    }
    Ok(answers)
}

fn wice(sheet: &mut Sheet) -> Result<Vec<Answer>> {
    #[derive(Deserialize)]
    struct Claim {
        claim: String,
        evidence: Vec<String>,
        label: String,
    }
    let answer = |Claim { claim, evidence, label }| Answer {
        source: evidence.join("\n\n"),
        text: claim,
        is_bad: label != "supported",
        marked: Vec::new(),
        model: String::new(),
    };
    Ok(values("wice/pages_claim_test.jsonl", sheet)?.into_iter().map(answer).collect())
}

fn mtrag(sheet: &mut Sheet) -> Result<Vec<Answer>> {
    let file = values::<Value>("mtrag/human_evaluations.json", sheet)?.pop().unwrap_or_default();
    let list = |name: &str| file[name].as_array().into_iter().flatten();
    let by_id =
        |name, id: &str| -> HashMap<_, _> { list(name).map(|item| (item[id].as_str(), item)).collect() };
    let (documents, tasks) = (by_id("documents", "document_id"), by_id("tasks", "task_id"));
    let answer = |evaluation: &Value| {
        let passage = |context: &Value| documents.get(&context["document_id"].as_str())?["text"].as_str();
        let contexts = tasks.get(&evaluation["task_id"].as_str())?["contexts"].as_array()?;
        Some(Answer {
            source: contexts.iter().map(passage).collect::<Option<Vec<_>>>()?.join("\n\n"),
            text: evaluation["model_response"].as_str()?.to_owned(),
            is_bad: is_unfaithful(evaluation)?,
            marked: Vec::new(),
            model: String::new(),
        })
    };
    let damaged =
        || Error::input("an evaluation lacks its task, its passages or its ratings", "Fetch MTRAG again.");
    list("evaluations").map(|evaluation| answer(evaluation).ok_or_else(damaged)).collect()
}

/// Whether people's median rating of one of MTRAG's answers is under the top of the scale.
pub(crate) fn is_unfaithful(evaluation: &Value) -> Option<bool> {
    let rating = |rating: &Value| rating["value"].as_f64().or_else(|| rating["value"].as_str()?.parse().ok());
    let ratings = evaluation["annotations"]["faithfulness"].as_object()?.values().map(rating);
    let ratings: Vec<f64> = ratings.collect::<Option<_>>()?;
    Some(2 * ratings.iter().filter(|&&rating| rating >= FAITHFUL).count() <= ratings.len())
}

fn flat(set: &LabelledSet, sheet: &mut Sheet) -> Result<Vec<Answer>> {
    let table = set.table(sheet)?;
    let (sources, texts, labels) =
        (table.column(set.source)?, table.column(set.candidate)?, table.column("stop")?);
    let answer = |row| Answer {
        source: sources.text(row).to_owned(),
        text: texts.text(row).to_owned(),
        is_bad: labels.text(row) == "1",
        marked: Vec::new(),
        model: String::new(),
    };
    Ok((0..table.len()).map(answer).collect())
}
