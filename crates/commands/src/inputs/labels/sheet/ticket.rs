//! The cell of a sheet that says how its row was drawn.
//!
//! Each row carries all that is needed to weigh it, so the design survives sorting, saving and deleting. The
//! cell is scrambled, since the stratum would tell a labeller the score. That hides it from a glance, and is
//! no secret. Its layout is in `docs/sample.md`.

use std::collections::HashSet;

use falsum_calibration::labelling::Draw;
use falsum_stats::{Rng, derive_seed};

use crate::inputs::labels::join::composed;

/// The version of the layout. A letter also keeps a spreadsheet from reading the cell as a number.
const PREFIX: &str = "s1-";
/// The bytes of each field, in the order of [`Ticket::fields`].
const WIDTHS: [usize; 10] = [5, 2, 2, 1, 1, 1, 1, 4, 4, 4];
const CHECK_BYTES: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ticket {
    pub id_key: u64,
    /// Tells which version of an answer the row showed, whatever the files are called.
    pub score_key: u64,
    /// Does so when the scores are another critic's.
    pub name_key: u64,
    pub version: u8,
    /// Counted from 1.
    pub round: u8,
    pub strata: u8,
    pub draw: Draw,
    pub population: Population,
}

/// The rows that a sheet was drawn from, in any order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Population {
    pub rows: usize,
    key: u32,
}

impl Population {
    pub fn of<'a>(ids: impl Iterator<Item = &'a str>) -> Self {
        let keys: HashSet<_> = ids.map(hash).collect();
        Self { rows: keys.len(), key: keys.iter().fold(0, |total: u32, &key| total.wrapping_add(key as u32)) }
    }
}

fn hash(text: &str) -> u64 {
    derive_seed(0, &composed(text.trim()))
}

pub(crate) fn id_key(id: &str) -> u64 {
    hash(id) >> 24
}

pub(crate) fn name_key(name: &str) -> u64 {
    hash(name) >> 48
}

/// Four decimals survive any format that the table is saved in.
pub(crate) fn score_key(p_stop: Option<f64>) -> u64 {
    p_stop.map_or(u16::MAX.into(), |p_stop| (p_stop * 1e4).round() as u64)
}

impl Ticket {
    fn fields(&self) -> [u64; 10] {
        [
            self.id_key,
            self.score_key,
            self.name_key,
            self.version.into(),
            self.round.into(),
            self.strata.into(),
            self.draw.stratum.into(),
            self.draw.out_of as u64,
            self.population.rows as u64,
            self.population.key.into(),
        ]
    }

    pub fn to_cell(self) -> String {
        let field = |(value, width): (u64, usize)| value.to_le_bytes().into_iter().take(width);
        let mut bytes: Vec<_> = self.fields().into_iter().zip(WIDTHS).flat_map(field).collect();
        let check = checksum(&bytes);
        scramble(&mut bytes, check);
        format!("{PREFIX}{}{}", hex(&check.to_be_bytes()), hex(&bytes))
    }

    pub fn is_meant(cell: &str) -> bool {
        cell.starts_with(PREFIX)
    }

    /// `None` unless the cell is exactly one that [`Self::to_cell`] wrote.
    pub fn from_cell(cell: &str) -> Option<Self> {
        let length = 2 * (CHECK_BYTES + WIDTHS.iter().sum::<usize>());
        let digits = cell.strip_prefix(PREFIX).filter(|digits| digits.len() == length)?;
        let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        let mut bytes: Vec<u8> = (0..length).step_by(2).map(byte).collect::<Option<_>>()?;
        let (check, body) = bytes.split_first_chunk_mut::<CHECK_BYTES>()?;
        let check = u32::from_be_bytes(*check);
        scramble(body, check);
        let mut rest = body.iter();
        let field =
            |width| rest.by_ref().take(width).zip(0..).map(|(&b, at)| u64::from(b) << (8 * at)).sum::<u64>();
        let [id_key, score_key, name_key, version, round, strata, stratum, out_of, rows, key] =
            WIDTHS.map(field);
        (checksum(body) == check && stratum < strata && out_of > 0).then_some(Self {
            id_key,
            score_key,
            name_key,
            version: version as u8,
            round: round as u8,
            strata: strata as u8,
            draw: Draw { stratum: stratum as u32, out_of: out_of as usize },
            population: Population { rows: rows as usize, key: key as u32 },
        })
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn checksum(bytes: &[u8]) -> u32 {
    derive_seed(0, &hex(bytes)) as u32
}

/// Doing it twice undoes it.
fn scramble(bytes: &mut [u8], check: u32) {
    let mut rng = Rng::new(check.into());
    bytes.iter_mut().for_each(|byte| *byte ^= rng.bits() as u8);
}
