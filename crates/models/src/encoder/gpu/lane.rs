//! A queue on the card, with the memory that one batch works in. While one lane's batch is copied, another's runs.

use super::layout::Layout;
use crate::card::{Address, Buffer, Card, Multiplier, OnCard};
use crate::encoder::Pooling;
use crate::text::Sequence;

/// Batches differ a little in size, so room is made in steps of this many tokens.
const ROOM_STEP: usize = 256;
/// An id, a position, a segment, a start, and the two ends of a range.
const NUMBERS_A_TOKEN: usize = 6;

pub(super) struct Lane {
    pub multiplier: Multiplier,
    /// How many tokens it has room for.
    pub room: usize,
    pub states: Buffer,
    pub pooled: Buffer,
    pub operand: Buffer,
    pub product: Buffer,
    numbers: Buffer,
}

/// Sequences packed end to end without padding, one row a token. The addresses are of i32.
pub(super) struct Batch {
    pub sequences: usize,
    pub longest: usize,
    /// How many the pooling gives.
    pub vectors: usize,
    /// Every token's id, then every position, then every segment.
    pub tokens: Address,
    pub positions: Address,
    /// Each sequence's first row, and then the number of rows.
    pub starts: Address,
    /// The first row of each pooled vector, and the one after its last.
    pub ranges: Address,
}

impl Lane {
    pub fn new(card: &Card, layout: &Layout, tokens: usize) -> OnCard<Self> {
        let (room, Layout { format, hidden, heads, head, wide, .. }) =
            (tokens.next_multiple_of(ROOM_STEP), *layout);
        let inputs = hidden.max(heads * head).max(wide);
        let outputs = hidden.max(layout.joined()).max(wide * (1 + usize::from(layout.is_gated)));
        Ok(Self {
            multiplier: Multiplier::new(card)?,
            room,
            states: card.allocate(room * hidden * size_of::<f32>())?,
            pooled: card.allocate(room * hidden * size_of::<f32>())?,
            operand: card.allocate(room * inputs * format.bytes())?,
            product: card.allocate(room * outputs * format.of_product().bytes())?,
            numbers: card.allocate((room * NUMBERS_A_TOKEN + 1) * size_of::<u32>())?,
        })
    }

    /// Everything crosses to the card in one copy.
    pub fn send(&self, sequences: &[&Sequence], origin: Option<u32>, pooling: Pooling) -> OnCard<Batch> {
        let mut numbers: Vec<u32> = sequences.iter().flat_map(|sequence| &sequence.ids).copied().collect();
        let tokens = numbers.len();
        numbers.extend(sequences.iter().flat_map(|sequence| sequence.positions(origin)));
        numbers.extend(sequences.iter().flat_map(|sequence| sequence.segments()));
        let (mut ranges, mut end) = (Vec::new(), 0);
        numbers.push(0);
        for sequence in sequences {
            let first = end + sequence.pooled_from as u32;
            end += sequence.len() as u32;
            numbers.push(end);
            match pooling {
                Pooling::First => ranges.push([first, first + 1]),
                Pooling::Last => ranges.push([end - 1, end]),
                Pooling::Mean | Pooling::Max => ranges.push([first, end]),
                Pooling::Each => ranges.extend((first..end).map(|token| [token, token + 1])),
            }
        }
        numbers.extend(ranges.as_flattened());
        self.multiplier.stream.upload(&numbers, &self.numbers)?;
        let at = |index: usize| self.numbers.start.plus(index * size_of::<u32>());
        Ok(Batch {
            sequences: sequences.len(),
            longest: sequences.iter().map(|sequence| sequence.len()).max().unwrap_or(0),
            vectors: ranges.len(),
            tokens: at(0),
            positions: at(tokens),
            starts: at(3 * tokens),
            ranges: at(3 * tokens + sequences.len() + 1),
        })
    }
}
