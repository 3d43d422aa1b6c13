//! Splitting a line into fields, and reading its number. This is where a large run's time goes.

use wide::u8x16;

/// The most fields that are read from a line: those of a TREC run.
pub(super) const MOST_FIELDS: usize = 6;
/// One bit of a `u64` stands for each byte of a short line.
const WINDOW: usize = 64;

/// A line's first fields, with one to spare that shows whether it goes on.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    fields: [&'a str; MOST_FIELDS + 1],
    count: usize,
}

/// Spaces, tabs and carriage returns, and the other control characters with them.
pub(super) fn is_blank(byte: u8) -> bool {
    byte <= b' '
}

impl<'a> Fields<'a> {
    /// Splits a line at runs of blanks.
    pub fn between_blanks(line: &'a str) -> Self {
        let mut rest = line;
        Self::of(std::iter::repeat_with(|| {
            let start = rest.bytes().take_while(|&byte| is_blank(byte)).count();
            let length = rest.bytes().skip(start).take_while(|&byte| !is_blank(byte)).count();
            let field;
            (field, rest) = rest[start..].split_at(length);
            field
        }))
    }

    /// Splits a line at tabs alone, so that a field may hold spaces. An empty field ends the line.
    pub fn between_tabs(line: &'a str) -> Self {
        Self::of(line.split('\t').map(str::trim_ascii))
    }

    fn of(all: impl Iterator<Item = &'a str>) -> Self {
        let (mut fields, mut count) = ([""; _], 0);
        for (slot, field) in fields.iter_mut().zip(all.take_while(|field| !field.is_empty())) {
            *slot = field;
            count += 1;
        }
        Self { fields, count }
    }

    pub fn as_slice(&self) -> &[&'a str] {
        &self.fields[..self.count]
    }
}

/// [`Fields::between_blanks`] for a line of under 64 bytes, sixteen bytes at a time and without a
/// branch for each. A bit is set for the first byte of each field, and for the byte after its last.
#[derive(Clone, Copy)]
pub(super) struct ShortLine<'a> {
    text: &'a str,
    pub length: usize,
    starts: u64,
    ends: u64,
}

impl<'a> ShortLine<'a> {
    /// The first line of `text`, unless it is long or near the end.
    #[inline(always)]
    pub fn first_of(text: &'a str) -> Option<Self> {
        let window = text.as_bytes().first_chunk::<WINDOW>()?;
        let (mut blanks, mut newlines) = (0u64, 0u64);
        for (index, bytes) in window.as_chunks::<16>().0.iter().enumerate() {
            let bytes = u8x16::from_array(*bytes);
            blanks |= u64::from(bytes.min(u8x16::splat(b' ')).simd_eq(bytes).to_bitmask()) << (16 * index);
            newlines |= u64::from(bytes.simd_eq(u8x16::splat(b'\n')).to_bitmask()) << (16 * index);
        }
        let filled = !blanks & (newlines ^ newlines.checked_sub(1)?);
        let (starts, ends) = (filled & !(filled << 1), !filled & (filled << 1));
        Some(Self { text, length: newlines.trailing_zeros() as usize, starts, ends })
    }

    #[inline(always)]
    pub fn has_exactly(&self, count: usize) -> bool {
        let last = without_lowest(self.starts, count - 1);
        last != 0 && without_lowest(last, 1) == 0
    }

    /// Whether a field that the line has is `0` or `1`. Most ranks are longer, which the bits alone show.
    #[inline(always)]
    pub fn is_zero_or_one(&self, index: usize) -> bool {
        let starts = without_lowest(self.starts, index);
        let is_one_byte = (starts & starts.wrapping_neg()) << 1 & self.ends != 0;
        is_one_byte && matches!(self.text.as_bytes()[starts.trailing_zeros() as usize], b'0' | b'1')
    }

    /// A field that the line has.
    #[inline(always)]
    pub fn get(&self, index: usize) -> &'a str {
        let edge = |bits| without_lowest(bits, index).trailing_zeros() as usize;
        &self.text[edge(self.starts)..edge(self.ends)]
    }
}

#[inline(always)]
fn without_lowest(mut bits: u64, count: usize) -> u64 {
    for _ in 0..count {
        bits &= bits.wrapping_sub(1);
    }
    bits
}

/// The nearest `f64` to a number in any notation. NaN is no number.
#[inline(always)]
pub(super) fn number(text: &str) -> Option<f64> {
    plain_decimal(text.as_bytes()).or_else(|| any_number(text))
}

#[inline(never)]
fn any_number(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|number: &f64| !number.is_nan())
}

/// Reads what `%f` prints, taking the decimals together as one word (Lemire 2021). With at most 15
/// digits both sides of the division are exact, so the quotient is correctly rounded (Clinger 1990).
#[inline(always)]
fn plain_decimal(text: &[u8]) -> Option<f64> {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    const POWERS: [i64; 8] = [10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    const LONGEST_WHOLE: usize = 7;

    let tail = u64::from_le_bytes(*text.last_chunk()?);
    let is_negative = text[0] == b'-';
    let (mut whole, mut point) = (0, usize::from(is_negative));
    while text[point].is_ascii_digit() && point < LONGEST_WHOLE {
        whole = 10 * whole + i64::from(text[point] - b'0');
        point += 1;
    }
    let decimals = text.len() - point - 1;
    let power = *POWERS.get(decimals.wrapping_sub(1))?;
    let digits = (tail ^ (EACH_BYTE * u64::from(b'0'))) & (u64::MAX << (8 * (8 - decimals)));
    // A byte above 9 reaches its top bit when 0x76 is added, or has it already.
    if text[point] != b'.' || (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80) != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    let fraction = (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64;
    let magnitude = (whole * power + fraction) as f64 / power as f64;
    Some(if is_negative { -magnitude } else { magnitude })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 5000, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() })]

        #[test]
        fn both_splitters_agree_with_the_standard_library(line in "[ab1é界 \t\r]{0,60}", rest in "[a \n]{64}") {
            let expected: Vec<_> = line.split_ascii_whitespace().collect();
            let fields = Fields::between_blanks(&line);
            prop_assert_eq!(fields.as_slice(), &expected[..expected.len().min(MOST_FIELDS + 1)]);

            let text = format!("{line}\n{rest}");
            let short = ShortLine::first_of(&text);
            prop_assert_eq!(short.map(|short| short.length), Some(line.len()).filter(|&length| length < WINDOW));
            if let Some(short) = short {
                prop_assert!((1..40).all(|count| short.has_exactly(count) == (count == expected.len())));
                prop_assert_eq!((0..expected.len()).map(|index| short.get(index)).collect::<Vec<_>>(), expected);
            }
        }

        #[test]
        fn numbers_agree_with_the_standard_library(text in r"-?[0-9]{0,9}\.[0-9]{0,10}|-?[0-9]{1,3}\.[0-9/:eé]{5,8}|[0-9.e+-]{1,12}") {
            prop_assert_eq!(number(&text).map(f64::to_bits), text.parse().ok().map(f64::to_bits));
        }
    }
}
