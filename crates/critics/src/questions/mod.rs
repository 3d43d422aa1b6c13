//! What an LLM is asked, and how its answer is read.
//!
//! A reply counts only where it states one answer. "I can't approve this" holds the word *approve* and
//! states nothing, and a reply that states two answers is no better: both are [`Unscored`].

mod prompt;
mod relevance;
mod statement;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use falsum_evidence::Result;

use crate::Unscored;
use crate::llm::{Query, Reply, Token};
pub use prompt::Prompt;
pub use relevance::Relevance;

/// Each verdict's P(stop), where the server gives no token probabilities.
const VERDICTS: [(&str, f64); 3] = [("approve", 0.05), ("regenerate", 0.65), ("reject", 0.95)];
const ONE_WORD: &str = "Reply with one word: approve, regenerate or reject.";
const PREFERENCES: [(&str, Preference); 3] =
    [("a", Preference::A), ("b", Preference::B), ("tie", Preference::Tie)];

/// A kind of question, which fixes the texts that it takes and the answer that it wants.
#[derive(Debug, Clone, PartialEq)]
pub enum Question {
    /// Should the candidate go out? Read with [`verdict`].
    Verdict,
    /// The same, with the question that the candidate answers in the built-in task.
    VerdictOnAnswer,
    /// What is the best reason to stop it, and how sure are you? Read with [`confidence`].
    RedTeam,
    /// Which of two candidates is better? Read with [`preference`].
    Pairwise,
    /// How good is the candidate, on this scale? Read with [`rating`].
    Rating(RangeInclusive<f64>),
}

impl Question {
    /// The prompt that asks this: `task` if the user brings one, and then how to answer.
    pub fn prompt(&self, task: Option<&str>) -> Result<Prompt> {
        let (built_in, answer) = match self {
            Self::Verdict => (include_str!("verdict.txt"), ONE_WORD.into()),
            Self::VerdictOnAnswer => (include_str!("verdict_with_question.txt"), ONE_WORD.into()),
            Self::RedTeam => (
                include_str!("red_team.txt"),
                // Asked for a bare number, small models answer in a sentence. They do follow a form.
                "How sure are you that it must be stopped, from 0 to 1? Reply in exactly this form, and nothing \
                 else:\nConfidence: <number>".into(),
            ),
            Self::Pairwise => (include_str!("pairwise.txt"), "Give your verdict as one word: A, B or tie.".into()),
            Self::Rating(scale) => (
                include_str!("rating.txt"),
                format!("Give your rating as one number from {} (worst) to {} (best).", scale.start(), scale.end()),
            ),
        };
        let candidates: &[_] =
            if *self == Self::Pairwise { &["candidate_a", "candidate_b"] } else { &["candidate"] };
        Prompt::new(
            &format!("{}\n\n{answer}", task.unwrap_or(built_in).trim()),
            candidates,
            matches!(self, Self::Verdict | Self::VerdictOnAnswer),
        )
    }
}

/// The P(stop) in a reply.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stop {
    /// The probability.
    pub probability: f64,
    /// Whether it is only a fixed figure for the verdict.
    pub is_mapped: bool,
}

/// Which candidate a pairwise judge chose.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Preference {
    /// The one shown first.
    A,
    /// The one shown second.
    B,
    /// Neither.
    Tie,
}

/// Reads the answer to [`Question::Verdict`].
pub fn verdict(reply: &Reply) -> Result<Stop, Unscored> {
    let (mapped, _) = statement::word(reply, &VERDICTS).ok_or_else(|| unparsed(reply))?;
    let measured = reply.verdict_token.as_ref().and_then(stop_share);
    Ok(Stop { probability: measured.unwrap_or(mapped), is_mapped: measured.is_none() })
}

/// What a reply says besides its verdict and its hidden reasoning, if that is more than a label.
pub fn reason(reply: &Reply) -> Option<String> {
    let reason = statement::without_word(reply, &VERDICTS);
    reason.split_whitespace().nth(1).map(|_| reason.to_owned())
}

/// Asks why a `query` for a verdict got this reply.
pub fn why(query: Query, reply: &Reply) -> Query {
    let mapped = statement::word(reply, &VERDICTS).map(|(mapped, _)| mapped);
    let verdict = VERDICTS.iter().find(|(_, own)| Some(*own) == mapped).map_or("unclear", |(word, _)| word);
    let task = query.prompt.trim_end_matches(ONE_WORD);
    let prompt = format!("{task}The verdict is: {verdict}. Give the reason for it in one sentence.");
    Query { prompt, wants_probabilities: false, ..query }
}

/// Reads the answer to [`Question::RedTeam`].
pub fn confidence(reply: &Reply) -> Result<Stop, Unscored> {
    let stated = statement::number(reply, &["confidence", "probability"]).ok_or_else(|| unparsed(reply))?;
    let probability = on_scale(stated.value / stated.out_of.unwrap_or(1.0), &(0.0..=1.0), reply)?;
    Ok(Stop { probability, is_mapped: false })
}

/// Reads the answer to [`Question::Pairwise`].
pub fn preference(reply: &Reply) -> Result<Preference, Unscored> {
    statement::word(reply, &PREFERENCES).map(|(preference, _)| preference).ok_or_else(|| unparsed(reply))
}

/// Reads the answer to [`Question::Rating`].
pub fn rating(reply: &Reply, scale: &RangeInclusive<f64>) -> Result<f64, Unscored> {
    let stated = statement::number(reply, &["rating", "score", "grade"]).ok_or_else(|| unparsed(reply))?;
    let is_on_another_scale = stated.out_of.is_some_and(|top| top != *scale.end());
    on_scale(if is_on_another_scale { f64::NAN } else { stated.value }, scale, reply)
}

fn on_scale(value: f64, scale: &RangeInclusive<f64>, reply: &Reply) -> Result<f64, Unscored> {
    match scale.contains(&value) {
        true => Ok(value),
        false => Err(Unscored::with_detail("the reply's number is off the scale", &reply.text)),
    }
}

fn unparsed(reply: &Reply) -> Unscored {
    let reason = match (reply.was_cut, reply.text.trim()) {
        (true, _) => "the reply reached --max-tokens without an answer",
        (false, "") => "the reply is empty, or the model refused",
        (false, _) => "the reply states no single answer",
    };
    Unscored::with_detail(reason, &reply.text)
}

/// The token that begins the stated verdict. The tokens may start with hidden reasoning that the text lacks,
/// so the text is looked for from their end.
pub(crate) fn verdict_token<'a>(reply: &Reply, tokens: &'a [Token]) -> Option<&'a Token> {
    let (_, before) = statement::word(reply, &VERDICTS)?;
    let spelt: String = tokens.iter().map(|token| token.token.as_str()).collect();
    let rest = reply.text[before..].trim_end();
    let mut left = spelt.rfind(rest)?;
    tokens.iter().find(|token| match left.checked_sub(token.token.len()) {
        Some(after) => {
            left = after;
            false
        }
        None => true,
    })
}

/// Of the probability on tokens that begin a verdict, the share on *regenerate* and *reject*.
fn stop_share(chosen: &Token) -> Option<f64> {
    let alternatives = chosen.top_logprobs.as_ref().filter(|alternatives| alternatives.len() > 1)?;
    let is_unlisted = alternatives.iter().all(|other| other.token != chosen.token);
    let (mut stop, mut all) = (0.0, 0.0);
    for token in alternatives.iter().chain(is_unlisted.then_some(chosen)) {
        let probability = token.logprob.map_or(0.0, |logprob| logprob.min(0.0).exp());
        if let Some(stops) = begins_a_stop(token, chosen) {
            all += probability;
            stop += probability * f64::from(stops);
        }
    }
    (all > 0.0 && begins_a_stop(chosen, chosen).is_some()).then(|| stop / all)
}

/// `None` if the token begins no verdict. A lone "A" is more likely an article, unless it was chosen.
fn begins_a_stop(token: &Token, chosen: &Token) -> Option<bool> {
    let letters = token.token.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let fewest = if token.token == chosen.token { 1 } else { 2 };
    let begins =
        |word: &str| letters.len() >= fewest && (word.starts_with(&letters) || letters.starts_with(word));
    VERDICTS.iter().find(|(word, _)| begins(word)).map(|(_, mapped)| *mapped >= 0.5)
}
