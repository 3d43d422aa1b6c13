//! Why a row got its score, and the columns that say so.

use falsum_critics::{Explains, Judgement};
use falsum_data::table::{Column, Table};
use falsum_evidence::Result;
use serde::Serialize;

use super::Critic;

/// Why a critic gave its score: a reason, or the worst sentence with its evidence.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The pattern that matched, or an LLM's own words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The candidate's least supported sentence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sentence: Option<String>,
    /// Where that starts, in characters, so that `candidate[start:end]` is the sentence in Python.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<usize>,
    /// Where it ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<usize>,
    /// The source's sentence that is nearest to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
}

impl Explanation {
    pub(crate) fn of(judgement: &Judgement, candidate: &str) -> Option<Self> {
        let (worst, characters) = (judgement.worst(), |bytes: usize| candidate[..bytes].chars().count());
        (worst.is_some() || judgement.reason.is_some()).then(|| Self {
            reason: judgement.reason.clone(),
            sentence: worst.map(|remark| candidate[remark.span.clone()].into()),
            start: worst.map(|remark| characters(remark.span.start)),
            end: worst.map(|remark| characters(remark.span.end)),
            evidence: worst.map(|remark| remark.evidence.clone()),
        })
    }
}

pub(super) fn names(critic: Critic, explains: Explains) -> Vec<String> {
    let parts: &[_] = match explains {
        Explains::Nothing => &[],
        Explains::Reason => &["reason"],
        Explains::Sentences => &["sentence", "start", "end", "evidence"],
    };
    parts.iter().map(|part| format!("{critic}_{part}")).collect()
}

/// Whether a table has a critic's explanations.
pub(crate) fn is_in(table: &Table, critic: &str) -> bool {
    table.names().iter().any(|name| matches!(name.strip_prefix(critic), Some("_sentence" | "_reason")))
}

pub(super) fn write(
    critic: Critic,
    explains: Explains,
    judgements: &[Option<Judgement>],
    candidates: &Column,
    table: &mut Table,
) -> Result<()> {
    let explain = |(own, text): (&Option<Judgement>, &str)| Explanation::of(own.as_ref()?, text);
    let rows: Vec<_> =
        judgements.iter().zip(candidates.texts()).map(explain).map(Option::unwrap_or_default).collect();
    match &names(critic, explains)[..] {
        [reason] => table.set_texts(reason, rows.iter().map(|why| why.reason.as_deref().unwrap_or(""))),
        [sentence, start, end, evidence] => {
            table.set_texts(sentence, rows.iter().map(|why| why.sentence.as_deref().unwrap_or("")))?;
            table.set_values(start, rows.iter().map(|why| why.start.into()))?;
            table.set_values(end, rows.iter().map(|why| why.end.into()))?;
            table.set_texts(evidence, rows.iter().map(|why| why.evidence.as_deref().unwrap_or("")))
        }
        _ => Ok(()),
    }
}
