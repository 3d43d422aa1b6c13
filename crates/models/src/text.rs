//! From texts to the token sequences that a model reads.

mod offsets;

use std::str::FromStr;

use falsum_evidence::{Error, Result};
use serde_json::Value;
use tokenizers::NormalizerWrapper;

use crate::files::{Config, Files, damaged, read_text};

/// Tokens this far from the end of a shortened text are the same as in the whole text.
const SETTLED_TOKENS: usize = 128;
/// Enough bytes for a token of nearly any prose, so that a long text is rarely tokenised twice.
const BYTES_PER_TOKEN: usize = 6;
/// No model works with fewer tokens than this.
const SMALLEST_WINDOW: usize = 8;

/// One input of the encoder, special tokens included.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Sequence {
    pub ids: Vec<u32>,
    /// Tokens from here on have segment type 1.
    pub second_from: usize,
    /// Tokens before this one are a prompt that the pooling leaves out.
    pub pooled_from: usize,
}

impl Sequence {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn segments(&self) -> impl Iterator<Item = u32> {
        (0..self.len()).map(|index| u32::from(index >= self.second_from))
    }

    /// With an origin, positions count up from it, and a literal padding token stays at it.
    pub fn positions(&self, origin: Option<u32>) -> impl Iterator<Item = u32> {
        self.ids.iter().scan(origin.map_or(0, |origin| origin + 1), move |next, &id| match origin {
            Some(padding) if id == padding => Some(padding),
            _ => Some(std::mem::replace(next, *next + 1)),
        })
    }
}

/// The special tokens before, between and after the texts.
struct Template {
    before: Vec<u32>,
    between: Vec<u32>,
    after: Vec<u32>,
    marks_second: bool,
    /// Before and after a text that is alone.
    around_one: [Vec<u32>; 2],
}

pub(crate) struct Tokenizer {
    inner: tokenizers::Tokenizer,
    template: Template,
    vocabulary: usize,
    /// The most tokens in a sequence.
    pub window: usize,
}

impl Tokenizer {
    pub fn load(files: &mut Files, config: &Config, window: Option<usize>) -> Result<Self> {
        let settings: Value = files.json("tokenizer_config.json")?.unwrap_or_default();
        let path = files.require("tokenizer.json")?;
        let mut inner =
            tokenizers::Tokenizer::from_str(&read_text(&path)?).map_err(|why| damaged(&path, why))?;
        let mut template = configure(&mut inner, &settings).map_err(|why| damaged(&path, why))?;
        template.marks_second &= config.segment_types() > 1;
        // A tokenizer without a limit declares 1e30, which the cast saturates.
        let declared = settings["model_max_length"].as_f64().map(|length| length as usize);
        let window = window.or(declared).unwrap_or(usize::MAX).min(config.longest_sequence());
        if window < SMALLEST_WINDOW {
            return Err(files.unsupported(format!("its window is {window} tokens")));
        }
        let tokenizer = Self { inner, template, vocabulary: config.sizes.vocab_size, window };
        let (one, two) = (tokenizer.single(&[]).ids, tokenizer.pair(&[], &[]).ids);
        // An empty text would have no token to pool.
        if one.is_empty() || two.is_empty() && (config.is_classifier() || config.is_token_classifier()) {
            return Err(files.unsupported("its tokenizer adds no special token to a text"));
        }
        tokenizer.check(&[one, two].concat())?;
        Ok(tokenizer)
    }

    /// From now on, a text that spells out `[SEP]` or `</s>` never gets that token.
    pub fn ignore_special_tokens_in_text(&mut self) {
        self.inner.set_encode_special_tokens(true);
    }

    /// A text's tokens, without special ones.
    pub fn ids(&self, text: &str) -> Result<Vec<u32>> {
        let mut ids = self.inner.encode_fast(text, false).map_err(Error::unexpected)?.get_ids().to_vec();
        if self.inner.get_encode_special_tokens() {
            // SentencePiece vocabularies list the separators as ordinary pieces too.
            let Template { before, between, after, .. } = &self.template;
            ids.retain(|id| [before, between, after].iter().all(|special| !special.contains(id)));
        }
        self.check(&ids)?;
        Ok(ids)
    }

    /// A text's tokens, or at least more than a window of them, however long the text is.
    pub fn leading_ids(&self, text: &str) -> Result<Vec<u32>> {
        let enough = self.window + SETTLED_TOKENS;
        let mut bytes = enough * BYTES_PER_TOKEN;
        loop {
            let ids = self.ids(&text[..text.floor_char_boundary(bytes)])?;
            if bytes >= text.len() || ids.len() >= enough {
                return Ok(ids);
            }
            bytes *= 2;
        }
    }

    fn check(&self, ids: &[u32]) -> Result<()> {
        match ids.iter().find(|&&id| id as usize >= self.vocabulary) {
            None => Ok(()),
            Some(id) => Err(Error::input(
                format!("the tokenizer gave token {id}, but the model knows only {}", self.vocabulary),
                "Use the tokenizer.json that was saved with these weights.",
            )),
        }
    }

    pub fn room_for_one(&self) -> usize {
        self.window.saturating_sub(self.template.around_one.iter().map(Vec::len).sum())
    }

    pub fn room_for_two(&self) -> usize {
        let Template { before, between, after, .. } = &self.template;
        self.window.saturating_sub(before.len() + between.len() + after.len())
    }

    pub fn single(&self, ids: &[u32]) -> Sequence {
        let [before, after] = &self.template.around_one;
        let ids = [before, ids, after].concat();
        Sequence { second_from: ids.len(), pooled_from: 0, ids }
    }

    /// How many tokens of a sequence its opening and this prompt take.
    pub fn prompt_length(&self, prompt: &str) -> Result<usize> {
        Ok(self.template.around_one[0].len() + self.ids(prompt)?.len())
    }

    pub fn pair(&self, first: &[u32], second: &[u32]) -> Sequence {
        let Template { before, between, after, marks_second, .. } = &self.template;
        let ids = [before, first, between, second, after].concat();
        let second_from = if *marks_second { ids.len() - second.len() - after.len() } else { ids.len() };
        Sequence { ids, second_from, pooled_from: 0 }
    }
}

/// Switches off the file's own padding and truncation, and learns its template from samples.
fn configure(tokenizer: &mut tokenizers::Tokenizer, settings: &Value) -> tokenizers::Result<Template> {
    tokenizer.with_truncation(None)?.with_padding(None);
    // Where the two files disagree on letter case, transformers obeys the settings.
    if let (Some(NormalizerWrapper::BertNormalizer(normalizer)), Some(lowercase)) =
        (tokenizer.get_normalizer(), settings["do_lower_case"].as_bool())
    {
        let mut normalizer = *normalizer;
        normalizer.lowercase = lowercase;
        tokenizer.with_normalizer(Some(normalizer))?;
    }
    let word = tokenizer.encode_fast("a", false)?;
    let length = word.len();
    let sample = |second: Option<tokenizers::Encoding>| -> tokenizers::Result<_> {
        let texts = 1 + usize::from(second.is_some());
        let sample = tokenizer.post_process(word.clone(), second, true)?;
        let text: Vec<usize> =
            (0..sample.len()).filter(|&index| sample.get_special_tokens_mask()[index] == 0).collect();
        match length > 0 && text.len() == texts * length {
            true => Ok((sample, text)),
            false => Err("it doesn't keep a text's tokens as they are".into()),
        }
    };
    let ((one, alone), (two, text)) = (sample(None)?, sample(Some(word.clone()))?);
    let ids = two.get_ids();
    Ok(Template {
        before: ids[..text[0]].to_vec(),
        between: ids[text[0] + length..text[length]].to_vec(),
        after: ids[text[length] + length..].to_vec(),
        marks_second: two.get_type_ids()[text[length]] == 1,
        around_one: [one.get_ids()[..alone[0]].to_vec(), one.get_ids()[alone[0] + length..].to_vec()],
    })
}
