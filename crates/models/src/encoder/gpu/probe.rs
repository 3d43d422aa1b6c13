//! Checks a card against the CPU as a model loads.
//!
//! A card, a driver and a model can meet in a way that nobody has tried, and a wrong embedding looks
//! like a right one.

use falsum_evidence::{Error, Result};

use crate::Precision;
use crate::card::{OnCard, blocked};
use crate::encoder::parts::Transformer;
use crate::encoder::{Encoder, Pooling, cpu};
use crate::files::Config;
use crate::text::Sequence;

/// The first spans two tiles of attention, and the second is padded.
const LENGTHS: [usize; 2] = [131, 5];
/// These take every step, a global and a local mask among them. More would only slow the start.
const LAYERS: usize = 2;

pub(super) struct Probe {
    sequences: [Sequence; 2],
    layers: usize,
    expected: Vec<f32>,
}

impl Probe {
    pub fn on_cpu(mut model: Transformer, config: &Config, pooling: Pooling) -> Result<Self> {
        let sequences = LENGTHS.map(|length| {
            let length = length.min(config.longest_sequence());
            let ids = (1..=length).map(|index| (index * 997 % config.sizes.vocab_size) as u32).collect();
            Sequence { ids, second_from: length, pooled_from: 0 }
        });
        model.layers.truncate(LAYERS);
        let (layers, encoder) = (model.layers.len(), cpu::Packed::new(model, pooling, cpu::native_width()));
        encoder.prepare();
        Ok(Self { expected: encoder.encode_all(&sequences)?, sequences, layers })
    }

    /// `card` gives the sequences' vectors after so many layers.
    pub fn check(
        &self,
        precision: Precision,
        card: impl Fn(&[&Sequence], usize) -> OnCard<Vec<f32>>,
    ) -> Result<()> {
        let error =
            relative_error(&card(&self.sequences.each_ref(), self.layers).map_err(blocked)?, &self.expected);
        let (most, remedy) = match precision {
            Precision::F32 => (1e-4, "Use --device cpu, and report this with the card's name."),
            Precision::F16 => (1e-2, "Use --precision f32, or --device cpu."),
            _ => (5e-2, "Use --precision f32, or --device cpu."),
        };
        if error <= most {
            return Ok(());
        }
        let cause = format!(
            "in {precision}, the card's result for a test input is {:.2}% off the CPU's",
            100.0 * error
        );
        Err(Error::blocked(cause, remedy))
    }
}

pub(super) fn relative_error(actual: &[f32], expected: &[f32]) -> f32 {
    let squared_error: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (squared_error / expected.iter().map(|value| value.powi(2)).sum::<f32>().max(f32::MIN_POSITIVE)).sqrt()
}
