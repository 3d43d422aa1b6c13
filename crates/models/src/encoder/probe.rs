//! Checks a card against the CPU as a model loads.
//!
//! A card, a driver and a model can meet in a way that nobody has tried, and a wrong embedding looks
//! like a right one. The probe also has the driver load its kernels before any work is timed.

use falsum_evidence::{Error, Result};

use super::Encoder;
use crate::Precision;
use crate::files::Config;
use crate::text::Sequence;

/// The first spans two tiles of attention, and the second starts inside one.
const LENGTHS: [usize; 2] = [67, 5];

pub(super) fn check(
    card: &dyn Encoder,
    cpu: &dyn Encoder,
    config: &Config,
    precision: Precision,
) -> Result<()> {
    let sequences = LENGTHS.map(|length| {
        let length = length.min(config.longest_sequence());
        let ids = (1..=length).map(|index| (index * 997 % config.sizes.vocab_size) as u32).collect();
        Sequence { ids, second_from: length, pooled_from: 0 }
    });
    let (actual, expected) = (card.encode_all(&sequences)?, cpu.encode_all(&sequences)?);
    let squared_error: f32 = actual.iter().zip(&expected).map(|(a, b)| (a - b).powi(2)).sum();
    let error = (squared_error / expected.iter().map(|value| value.powi(2)).sum::<f32>()).sqrt();
    // These are far above rounding, and far below the error of a fault.
    let (most, remedy) = match precision {
        Precision::F32 => (1e-3, "Use --device cpu, and report this with the card's name."),
        _ => (0.15, "Use --precision f32, or --device cpu."),
    };
    if error <= most {
        return Ok(());
    }
    let cause =
        format!("in {precision}, the card's result for a test input is {:.1}% off the CPU's", 100.0 * error);
    Err(Error::blocked(cause, remedy))
}
