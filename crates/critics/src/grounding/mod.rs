//! Whether a source supports each statement of an answer.
//!
//! `answer` finds the statements, through `markdown`, `sentences` and `framing`. `source` indexes the
//! source by its `words`, and picks each statement's evidence. [`Novel`] scores a statement by the words that
//! the source lacks, and [`Ungrounded`] by those and an NLI model's reading of the evidence, or by a model
//! that was trained for just this.

mod answer;
mod framing;
mod markdown;
mod novel;
mod records;
mod sentences;
mod source;
#[cfg(test)]
mod tests;
mod ungrounded;
mod words;

use std::collections::HashSet;

use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Finding};
use regex::Regex;

pub use novel::Novel;
pub use ungrounded::Ungrounded;

use crate::{Account, Item, Judgement, Remark, Unscored};
use source::Source;
use words::{Form, Word};

/// The bytes of evidence for one statement: about six sentences.
const EVIDENCE: usize = 750;

/// One statement, beside what its source has on it.
struct Check {
    /// Its score is yet to be set.
    remark: Remark,
    claim: String,
    premise: String,
    /// The root of the weighted count of its new words.
    novelty: f64,
    /// How many content words it has.
    words: usize,
}

fn source_of<'a>(item: &Item<'a>) -> Result<Source<'a>, Unscored> {
    Some(Source::new(item.source))
        .filter(|source| !source.is_empty())
        .ok_or_else(|| Unscored::new("the source has no words"))
}

/// Sets each of an item's statements beside its evidence.
fn checks(item: &Item) -> Result<Vec<Check>, Unscored> {
    let (statements, source) = (answer::statements(item.candidate)?, source_of(item)?);
    let (mut checks, mut before) = (Vec::with_capacity(statements.len()), Vec::new());
    for answer::Statement { span, claim } in &statements {
        let (words, mut seen) = (words::of(claim), HashSet::new());
        let new: Vec<_> = words.iter().filter(|word| !source.has(word) && seen.insert(&word.stem)).collect();
        let evidence = source.evidence(&words, &before, EVIDENCE);
        let shown = new.iter().filter(|word| word.form != Form::Plain).map(|word| word.written.to_owned());
        checks.push(Check {
            remark: Remark {
                span: span.clone(),
                score: 0.0,
                evidence: evidence.nearest.into(),
                new_words: shown.collect(),
            },
            claim: claim.clone(),
            premise: evidence.premise,
            novelty: new.iter().map(|word| weight(word)).sum::<f64>().sqrt(),
            words: words.len(),
        });
        before = words;
    }
    Ok(checks)
}

fn weight(new_word: &Word) -> f64 {
    match new_word.form {
        Form::Plain => 0.3,
        Form::Other => 1.0,
        Form::Name => 2.0,
        Form::Number => 4.0,
    }
}

/// The judgement of an answer whose statements have these odds of being unsupported.
///
/// The odds add up, as they do when faults are rare and one is enough. So an answer scores at least what its
/// worst statement does, and no padding can hide that.
fn judgement(statements: impl Iterator<Item = (Check, f64)>, account: &mut Account) -> Judgement {
    let probability = |odds: f64| odds / (1.0 + odds);
    let (mut all_odds, mut remarks) = (0.0, Vec::new());
    for (check, odds) in statements {
        all_odds += odds;
        remarks.push(Remark { score: probability(odds), ..check.remark });
    }
    count(&remarks, account);
    Judgement { score: probability(all_odds), reason: None, remarks }
}

fn count(statements: &[Remark], account: &mut Account) {
    *account.statements.get_or_insert(0) += statements.len();
    account.without_statements += usize::from(statements.is_empty());
}

fn too_long_a_sentence() -> Unscored {
    Unscored::new("a sentence is too long for the model's window")
}

fn without_statements(account: &Account) -> Option<Finding> {
    let message = format!(
        "{} no statement, as a refusal or a greeting doesn't. With nothing unsupported, the score is 0.",
        counted(account.without_statements, "candidate makes", "candidates make")
    );
    (account.without_statements > 0).then(|| Finding::info(Code::NoStatement, message))
}

fn pattern(expression: &str) -> Regex {
    Regex::new(&format!("(?i){expression}")).expect("the tests use every pattern")
}
