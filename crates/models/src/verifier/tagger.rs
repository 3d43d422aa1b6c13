//! A token classifier that marks unsupported spans, given the input that LettuceDetect's are (Kovács and
//! Recski 2025).

use std::ops::Range;
use std::sync::Arc;

use falsum_evidence::{Error, Result};
use rayon::prelude::*;

use super::doubt;
use crate::TooLong;
use crate::encoder::{Head, Pooling};
use crate::engine::{Engine, Fit, Found, Item, Output, Task};
use crate::nli::{LONGEST_SOURCE, SMALLEST_SHARE, windows};
use crate::text::{Sequence, Tokenizer};

/// LettuceDetect trains and runs on no more tokens than this, whatever the encoder could take.
const LONGEST_WINDOW: usize = 4096;
/// Each piece of an answer meets each window of its source, so the work is the product of their lengths.
const MOST_SEQUENCES: usize = 4096;

/// A model that reads a prompt with the source in it, and then says of each token of the answer whether
/// the source supports it.
#[derive(Clone)]
pub struct Tagger {
    pub(super) engine: Arc<Engine>,
    /// Which logit says so.
    unsupported: usize,
}

/// An answer, with what it was written from.
#[derive(Debug, Clone)]
pub struct Answer<'a> {
    /// The source.
    pub passages: Vec<&'a str>,
    /// Without one, the answer is read as a summary.
    pub question: Option<&'a str>,
    /// What is tagged.
    pub text: &'a str,
}

/// A tagger's view of an answer.
#[derive(Debug, Clone, PartialEq)]
pub struct Tagged {
    /// All its tokens, in order.
    pub tokens: Vec<Token>,
    /// How many windows the source took.
    pub windows: usize,
}

/// A tagger's view of one token.
#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    /// The bytes of the answer that it is written in. Tokens that share a character each have all of it.
    pub span: Range<usize>,
    /// The probability that it is unsupported, in the window of the source that supports it best.
    pub doubt: f64,
}

impl Tagger {
    pub(super) fn start(mut found: Found, unsupported: usize) -> Result<Self> {
        let mut tokenizer = Tokenizer::load(&mut found.files, &found.config, None)?;
        tokenizer.window = tokenizer.window.min(LONGEST_WINDOW);
        tokenizer.ignore_special_tokens_in_text();
        let weights = found.weights()?;
        let head = Head::token_classifier(&found.config, &weights)?;
        let engine = found.start("tag", tokenizer, &weights, Pooling::Each, head)?;
        Ok(Self { engine: engine.into(), unsupported })
    }

    /// Each answer's tokens.
    pub fn tag(&self, answers: &[Answer]) -> Result<Vec<Result<Tagged, TooLong>>> {
        // As one text, which is the key in the cache.
        let given = |answer: &Answer| serde_json::json!([answer.question, answer.passages]).to_string();
        let given: Vec<_> = answers.iter().map(given).collect();
        let items = given.iter().zip(answers).map(|(given, answer)| [given.as_str(), answer.text]);
        let outputs = self.engine.run(self, items.collect())?;
        let read = |(answer, Output { fit, values }): (&Answer, Output)| match fit {
            Fit::FirstTooLong if is_too_long(&answer.passages) => Ok(Err(TooLong::Source)),
            Fit::FirstTooLong => Ok(Err(TooLong::Question)),
            Fit::SecondTooLong => Ok(Err(TooLong::Together)),
            _ => self.read(answer.text, values.as_chunks().0).map(Ok),
        };
        answers.par_iter().zip(outputs).map(read).collect()
    }

    /// LettuceDetect takes a token's highest doubt among the windows, which marks whatever only one of them
    /// supports. Here support in one is enough.
    fn read(&self, text: &str, mut logits: &[[f32; 2]]) -> Result<Tagged> {
        let spans = self.engine.tokenizer.offsets(text)?;
        let (closing, mut windows) = (self.engine.tokenizer.closing_length(), 0);
        let pieces = self.pieces(spans.len(), logits.len() == spans.len() + closing);
        let mut tokens: Vec<_> = spans.into_iter().map(|span| Token { span, doubt: 1.0 }).collect();
        while !logits.is_empty() {
            for (index, piece) in pieces.iter().enumerate() {
                let own = logits.split_off(..piece.len() + closing);
                let own = own.ok_or_else(|| Error::unexpected("the model's outputs don't fit the answer"))?;
                // Where two pieces overlap, each has the half that is further from its edge.
                let seam = |next: usize| pieces[next].start.midpoint(pieces[next - 1].end);
                let start = if index == 0 { 0 } else { seam(index) };
                let end = if index + 1 == pieces.len() { piece.end } else { seam(index + 1) };
                for (token, logits) in tokens[start..end].iter_mut().zip(&own[start - piece.start..]) {
                    token.doubt = token.doubt.min(doubt(logits, self.unsupported));
                }
            }
            windows += 1;
        }
        Ok(Tagged { tokens, windows })
    }

    /// The equally long pieces in which an answer of so many tokens is read. Unless all of the prompt fits
    /// beside it, the prompt keeps half the window.
    fn pieces(&self, tokens: usize, all_fits: bool) -> Vec<Range<usize>> {
        let room = if all_fits { tokens } else { self.engine.tokenizer.room_for_two() / 2 };
        windows(tokens, room.max(1)).collect()
    }

    /// Prompts of at most `room` tokens that share out the passages, unless the question leaves them too little.
    fn prompts(
        &self,
        question: Option<&str>,
        passages: &[String],
        room: usize,
    ) -> Result<Option<Vec<Vec<u32>>>> {
        let tokenizer = &self.engine.tokenizer;
        let bare = tokenizer.ids(&prompt(question, &[String::new()]).concat())?.len();
        let Some(spare) = room.checked_sub(bare).filter(|spare| *spare >= tokenizer.window / SMALLEST_SHARE)
        else {
            return Ok(None);
        };
        let mut prompts = Vec::new();
        for group in self.groups(passages, spare)? {
            let parts = prompt(question, &passages[group]);
            let whole = tokenizer.ids(&parts.concat())?;
            if whole.len() <= room {
                prompts.push(whole);
                continue;
            }
            // Where LettuceDetect would cut a passage off, it is read in windows.
            let [opening, source, closing] = parts.map(|part| tokenizer.ids(&part));
            let (opening, source, closing) = (opening?, source?, closing?);
            let Some(spare) = room.checked_sub(opening.len() + closing.len()).filter(|spare| *spare > 0)
            else {
                return Ok(None);
            };
            let framed = |window| [&opening[..], &source[window], &closing[..]].concat();
            prompts.extend(windows(source.len(), spare).map(framed));
        }
        Ok(Some(prompts))
    }

    /// Runs of passages whose numbered lines come to at most `room` tokens, or of one passage.
    fn groups(&self, passages: &[String], room: usize) -> Result<Vec<Range<usize>>> {
        let (mut groups, mut used) = (Vec::<Range<usize>>::new(), 0);
        for (index, passage) in passages.iter().enumerate() {
            let tokens = self.engine.tokenizer.ids(&format!("passage {}: {passage}", index + 1))?.len();
            // One more for the line break.
            used += 1 + tokens;
            match groups.last_mut().filter(|_| used <= room) {
                Some(group) => group.end += 1,
                None => {
                    groups.push(index..index + 1);
                    used = tokens;
                }
            }
        }
        Ok(groups)
    }
}

impl Task for Tagger {
    fn doing(&self) -> &'static str {
        "Checking against sources"
    }

    fn sequences(&self, [given, answer]: Item) -> Result<(Fit, Vec<Sequence>)> {
        let (question, passages): (Option<String>, Vec<String>) =
            serde_json::from_str(given).map_err(Error::unexpected)?;
        if is_too_long(&passages) || is_too_long(question.as_slice()) {
            return Ok((Fit::FirstTooLong, Vec::new()));
        }
        if is_too_long(&[answer]) {
            return Ok((Fit::SecondTooLong, Vec::new()));
        }
        let tokenizer = &self.engine.tokenizer;
        let answer = tokenizer.ids(answer)?;
        let whole = tokenizer.ids(&prompt(question.as_deref(), &passages).concat())?;
        let pieces = self.pieces(answer.len(), whole.len() + answer.len() <= tokenizer.room_for_two());
        let room = tokenizer.room_for_two().saturating_sub(pieces[0].len());
        let prompts = if whole.len() <= room {
            Some(vec![whole])
        } else {
            self.prompts(question.as_deref(), &passages, room)?
        };
        let Some(prompts) = prompts else { return Ok((Fit::FirstTooLong, Vec::new())) };
        if prompts.len() * pieces.len() > MOST_SEQUENCES {
            return Ok((Fit::SecondTooLong, Vec::new()));
        }
        let pair = |prompt: &[u32], piece: &Range<usize>| {
            let ids = tokenizer.pair(prompt, &answer[piece.clone()]).ids;
            let pooled_from = ids.len() - piece.len() - tokenizer.closing_length();
            // LettuceDetect gives the model no segment types.
            Sequence { second_from: ids.len(), pooled_from, ids }
        };
        let sequences = prompts.iter().flat_map(|prompt| pieces.iter().map(|piece| pair(prompt, piece)));
        Ok((Fit::Whole, sequences.collect()))
    }
}

fn is_too_long(texts: &[impl AsRef<str>]) -> bool {
    texts.iter().map(|text| text.as_ref().len()).sum::<usize>() > LONGEST_SOURCE
}

/// What comes before the first passage, the passages, and what follows. The words are RAGTruth's (Niu et al.
/// 2024), as LettuceDetect fills them in: its models were trained on them.
fn prompt(question: Option<&str>, passages: &[String]) -> [String; 3] {
    let line = |(index, passage)| match index {
        0 => format!(" {passage}"),
        _ => format!("\npassage {}: {passage}", index + 1),
    };
    let source = passages.iter().enumerate().map(line).collect();
    let Some(question) = question else {
        return ["Summarize the following text:\npassage 1:".into(), source, "\noutput:".into()];
    };
    let opening = format!(
        "Briefly answer the following question:\n{question}\nBear in mind that your response should be strictly \
         based on the following {} passages:\npassage 1:",
        passages.len()
    );
    let closing = "\nIn case the passages do not contain the necessary information to answer the question, please \
                   reply with: \"Unable to answer based on given passages.\"\noutput:";
    [opening, source, closing.into()]
}
