//! The statements that an answer makes.

use std::ops::Range;

use super::markdown::{self, Block, Kind};
use super::words::{self, Form};
use super::{framing, sentences};
use crate::Unscored;

/// In bytes. Beside its evidence, a statement this long still fits a model's window.
const LONGEST_STATEMENT: usize = 640;
/// A heading or a list's lead-in with more words than this says something of its own.
const LONGEST_LABEL: usize = 6;

/// One sentence that claims something.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Statement {
    /// The bytes of the answer that it is written in.
    pub span: Range<usize>,
    /// What it claims, without markup or framing.
    pub claim: String,
}

/// A refusal has no statements. An answer whose only content can't be checked is unscored.
pub(super) fn statements(answer: &str) -> Result<Vec<Statement>, Unscored> {
    let blocks = markdown::blocks(answer, after_reasoning(answer));
    let (mut statements, mut labels, mut unchecked) = (Vec::new(), Vec::new(), None);
    if blocks.is_empty() {
        return Err(Unscored::new("the candidate holds markup, and no statement"));
    }
    for block in &blocks {
        if block.kind == Kind::Code {
            unchecked = Some("the candidate holds code, and no statement");
            continue;
        }
        for part in parts(block) {
            let sentence = &block.text[part.clone()];
            if framing::says_yes_or_no(sentence) {
                unchecked = Some("the candidate is a bare yes or no");
            }
            let Some(claim) = framing::claim(sentence) else { continue };
            let list = if is_label(block, &claim) { &mut labels } else { &mut statements };
            list.push(Statement { span: with_its_markup(answer, block.origin(&part)), claim });
        }
    }
    match (statements.is_empty(), unchecked) {
        (true, Some(reason)) => Err(Unscored::new(reason)),
        // With nothing beside it, a label is the answer.
        (true, None) => Ok(labels),
        (false, _) => Ok(statements),
    }
}

pub(super) fn after_reasoning(answer: &str) -> usize {
    let end = answer.find("</think>").filter(|_| answer.trim_start().starts_with("<think>"));
    end.map_or(0, |end| end + "</think>".len())
}

fn parts(block: &Block) -> Vec<Range<usize>> {
    match block.kind == Kind::Row && block.text.len() <= LONGEST_STATEMENT {
        true => std::iter::once(0..block.text.len()).collect(),
        false => sentences::split(&block.text, LONGEST_STATEMENT),
    }
}

/// Whether it only introduces or numbers other statements, or names nothing that a source could have.
fn is_label(block: &Block, claim: &str) -> bool {
    let words = words::of(claim);
    let introduces = block.kind == Kind::Heading && !claim.ends_with('.') || claim.ends_with(':');
    let says_little = words.len() <= LONGEST_LABEL && words.iter().all(|word| word.form != Form::Number);
    let is_numbering = claim.strip_suffix(['.', ')']).is_some_and(|rest| rest.len() <= 2);
    words.is_empty() || is_numbering || introduces && says_little
}

/// Takes in the marks of emphasis and of a link at a sentence's ends, so that it is quoted as it was written.
fn with_its_markup(answer: &str, span: Range<usize>) -> Range<usize> {
    let (start, end) = (answer.floor_char_boundary(span.start), answer.ceil_char_boundary(span.end));
    let after = &answer[end..];
    let after_link =
        after.strip_prefix("](").and_then(|rest| rest.split_once(')')).map_or(after, |(_, rest)| rest);
    answer[..start].trim_end_matches(['*', '_', '[']).len()
        ..answer.len() - after_link.trim_start_matches(['*', '_']).len()
}
