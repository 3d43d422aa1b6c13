//! The whole answer against the whole source, token by token. Its score is its most doubted token's, so it is
//! stopped just when a span is marked.

use std::ops::Range;

use falsum_evidence::Result;
use falsum_models::{Answer, Tagged, Tagger, Token};
use rayon::prelude::*;

use super::Prepared;
use crate::grounding::{answer, checks, source_of};
use crate::{Account, Item, Judged, Judgement, Remark, Unscored};

/// A token is marked when "unsupported" is its likelier label.
const MARKED_FROM: f64 = 0.5;

pub(super) fn judge<'a>(
    model: &Tagger,
    items: &[Item<'a>],
    account: &mut Account,
    prepared: Prepared,
) -> Result<Vec<Judged>> {
    let answer = |item: &Item<'a>| Answer {
        passages: item.passages(),
        question: Some(item.question).filter(|question| !question.is_empty()),
        text: &item.candidate[start(item.candidate)..],
    };
    let answers: Vec<_> = items.iter().map(answer).collect();
    // The model needs no statements. They only carry the evidence, and the shading of what isn't marked.
    let statements = |item| match checks(item) {
        Ok(checks) => Ok(checks.into_iter().map(|check| check.remark).collect()),
        Err(_) => source_of(item).map(|_| Vec::new()),
    };
    let statements: Vec<Result<Vec<_>, _>> = items.par_iter().map(statements).collect();
    prepared(answers.len());
    let tagged = model.tag(&answers)?;
    let mut judge = |item: &Item, statements: Vec<Remark>, Tagged { tokens, windows }| {
        let tokens = written(item.candidate, tokens);
        let score =
            most_doubt(&tokens).ok_or_else(|| Unscored::new("the candidate holds no text to check"))?;
        *account.statements.get_or_insert(0) += statements.len();
        if windows > 1 {
            account.windowed = [account.windowed[0] + 1, account.windowed[1] + windows];
        }
        Ok(Judgement { score, reason: None, remarks: remarks(item.candidate, &tokens, statements) })
    };
    let each = items.iter().zip(statements).zip(tagged);
    Ok(each
        .map(|((item, statements), tagged)| judge(item, statements?, tagged.map_err(Unscored::new)?))
        .collect())
}

/// Where the model starts to read.
fn start(candidate: &str) -> usize {
    match answer::after_reasoning(candidate) {
        0 => 0,
        end => candidate.len() - candidate[end..].trim_start().len(),
    }
}

/// The tokens as bytes of the candidate, without the space around them. One that is only space claims nothing.
fn written(candidate: &str, tokens: Vec<Token>) -> Vec<Token> {
    let skipped = start(candidate);
    let trimmed = |Token { span, doubt }| {
        let (end, text) = (skipped + span.end, &candidate[skipped..][span]);
        let start = end - text.trim_start().len();
        Token { span: start..start + text.trim().len(), doubt }
    };
    tokens.into_iter().map(trimmed).filter(|token| !token.span.is_empty()).collect()
}

fn most_doubt(tokens: &[Token]) -> Option<f64> {
    tokens.iter().map(|token| token.doubt).reduce(f64::max)
}

/// Each run of marked tokens, and each statement that has none, in order.
fn remarks(candidate: &str, tokens: &[Token], statements: Vec<Remark>) -> Vec<Remark> {
    let spans = marked(tokens);
    let of_span = |Token { span, doubt }: &Token| {
        let around = overlapping(&statements, |statement| &statement.span, span);
        let new_words = around.iter().flat_map(|statement| &statement.new_words);
        Remark {
            span: span.clone(),
            score: *doubt,
            evidence: around.first().map(|statement| statement.evidence.clone()).unwrap_or_default(),
            new_words: new_words.filter(|word| candidate[span.clone()].contains(*word)).cloned().collect(),
        }
    };
    let mut remarks: Vec<_> = spans.iter().map(of_span).collect();
    for statement in statements {
        let [spans, tokens] =
            [&spans[..], tokens].map(|all| overlapping(all, |own| &own.span, &statement.span));
        remarks.extend(
            spans.is_empty().then(|| Remark { score: most_doubt(tokens).unwrap_or(0.0), ..statement }),
        );
    }
    remarks.sort_by_key(|remark| remark.span.start);
    remarks
}

/// Each run of marked tokens as one, with its highest doubt. Runs that share a character are joined.
fn marked(tokens: &[Token]) -> Vec<Token> {
    let (mut spans, mut is_open) = (Vec::<Token>::new(), false);
    for token in tokens {
        let is_marked = token.doubt >= MARKED_FROM;
        match spans.last_mut().filter(|last| is_open || token.span.start < last.span.end) {
            _ if !is_marked => {}
            Some(last) => (last.span.end, last.doubt) = (token.span.end, last.doubt.max(token.doubt)),
            None => spans.push(token.clone()),
        }
        is_open = is_marked;
    }
    spans
}

/// Those of `parts`, which are in order, that share a byte with `span`.
fn overlapping<'a, T>(parts: &'a [T], bytes: fn(&T) -> &Range<usize>, span: &Range<usize>) -> &'a [T] {
    let rest = &parts[parts.partition_point(|part| bytes(part).end <= span.start)..];
    &rest[..rest.partition_point(|part| bytes(part).start < span.end)]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each remark's text, score and evidence, where the model's tokens are these texts.
    fn remarks_on(reasoning: &str, tokens: &[(&str, f64)]) -> Vec<(String, f64, String)> {
        let (mut answer, mut tagged) = (String::new(), Vec::new());
        for &(text, doubt) in tokens {
            tagged.push(Token { span: answer.len()..answer.len() + text.len(), doubt });
            answer += text;
        }
        let candidate = &format!("{reasoning}{answer}");
        let item = Item::new("Zoë built it. It opened in 1932.", candidate);
        let statements = checks(&item).unwrap().into_iter().map(|check| check.remark).collect();
        let remarks = remarks(candidate, &written(candidate, tagged), statements).into_iter();
        remarks.map(|remark| (candidate[remark.span].into(), remark.score, remark.evidence)).collect()
    }

    #[test]
    fn marked_runs_stand_in_for_their_statements() {
        let tokens = [
            ("Sure!", 0.7),
            (" Zoë", 0.1),
            (" built", 0.3),
            (" it.", 0.2),
            ("\n\n", 0.99),
            ("It opened", 0.4),
            (" in", 0.5),
            (" 1975", 0.9),
            (".", 0.1),
        ];
        let expected = [
            ("Sure!", 0.7, ""),
            ("Zoë built it.", 0.3, "Zoë built it."),
            ("in 1975", 0.9, "It opened in 1932."),
        ];
        for reasoning in ["", "<think>Hm, é…</think>\n\n"] {
            assert_eq!(
                remarks_on(reasoning, &tokens),
                expected.map(|(a, b, c)| (a.to_owned(), b, c.to_owned()))
            );
        }
    }

    #[test]
    fn the_bytes_of_one_character_make_one_span() {
        let token = |span, doubt| Token { span, doubt };
        let tokens =
            [token(0..4, 0.6), token(0..4, 0.1), token(0..4, 0.8), token(4..5, 0.1), token(5..6, 0.7)];
        assert_eq!(marked(&tokens), [token(0..4, 0.8), token(5..6, 0.7)]);
    }
}
