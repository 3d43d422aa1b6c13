//! Where each token of a text is written.

use std::ops::Range;

use falsum_evidence::{Error, Result};

use super::Tokenizer;

impl Tokenizer {
    /// The bytes of each of [`Self::ids`]. Tokens that share a character each get all of it.
    pub fn offsets(&self, text: &str) -> Result<Vec<Range<usize>>> {
        let encoding = self.inner.encode(text, false).map_err(Error::unexpected)?;
        let mut kept = self.ids(text)?.into_iter().peekable();
        let tokens = encoding.get_ids().iter().zip(encoding.get_offsets());
        let tokens = tokens.filter(|(id, _)| kept.next_if_eq(*id).is_some());
        let whole = |(_, &(start, end))| text.floor_char_boundary(start)..text.ceil_char_boundary(end);
        Ok(tokens.map(whole).collect())
    }

    /// How many special tokens follow the last text of a sequence.
    pub fn closing_length(&self) -> usize {
        self.template.after.len()
    }
}
