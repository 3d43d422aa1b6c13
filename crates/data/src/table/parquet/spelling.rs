//! A value as text, by the types of Parquet's LogicalTypes.md and as other tools print it.

use chrono::{DateTime, NaiveDateTime};
use falsum_evidence::Result;
use half::f16;
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::data_type::Int96;
use parquet::schema::types::ColumnDescriptor;

use super::leaves::{Leaf, Values};
use super::unreadable;
use crate::table::{CellsBuilder, Type};

const NANOSECONDS: i64 = 1_000_000_000;
const SECONDS_A_DAY: i64 = 86_400;

/// What a leaf's integers or bytes stand for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    /// Signed integers, or bytes of no stated kind.
    Plain,
    Unsigned,
    Decimal {
        scale: usize,
    },
    Date,
    Time {
        per_second: i64,
    },
    Timestamp {
        per_second: i64,
        is_utc: bool,
    },
    Text,
    Uuid,
    Float16,
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => NANOSECONDS,
        };
        // The library fills in the older annotation wherever the newer one has an equal.
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Float16), _) => Self::Float16,
            (Some(LogicalType::Time(time)), _) => Self::Time { per_second: per_second(&time.unit) },
            (Some(LogicalType::Timestamp(time)), _) => {
                Self::Timestamp { per_second: per_second(&time.unit), is_utc: time.is_adjusted_to_u_t_c }
            }
            (_, Old::UTF8 | Old::ENUM | Old::JSON) => Self::Text,
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (_, Old::DECIMAL) => Self::Decimal { scale: column.type_scale().max(0) as usize },
            (_, Old::DATE) => Self::Date,
            (_, Old::TIME_MILLIS) => Self::Time { per_second: 1_000 },
            (_, Old::TIME_MICROS) => Self::Time { per_second: 1_000_000 },
            (_, Old::TIMESTAMP_MILLIS) => Self::Timestamp { per_second: 1_000, is_utc: true },
            (_, Old::TIMESTAMP_MICROS) => Self::Timestamp { per_second: 1_000_000, is_utc: true },
            _ => Self::Plain,
        }
    }

    #[inline]
    fn push_integer(self, signed: i64, unsigned: u64, cells: &mut CellsBuilder) {
        let moment = |per_second: i64| {
            instant(signed.div_euclid(per_second), signed.rem_euclid(per_second) * (NANOSECONDS / per_second))
        };
        match self {
            Self::Unsigned => cells.push_str(Type::Number, itoa::Buffer::new().format(unsigned)),
            Self::Decimal { scale } => push_decimal(&signed.to_string(), scale, cells),
            Self::Date if let Some(day) = instant(signed.saturating_mul(SECONDS_A_DAY), 0) => {
                cells.push(Type::Text, day.date());
            }
            Self::Time { per_second } if let Some(moment) = moment(per_second) => {
                cells.push(Type::Text, moment.time());
            }
            Self::Timestamp { per_second, is_utc } if let Some(moment) = moment(per_second) => {
                cells.push(Type::Text, format_args!("{moment}{}", if is_utc { "Z" } else { "" }));
            }
            // A time beyond the calendar stays a number too.
            _ => cells.push_str(Type::Number, itoa::Buffer::new().format(signed)),
        }
    }

    #[inline]
    fn push_bytes(self, bytes: &[u8], cells: &mut CellsBuilder) -> Result<()> {
        let is_printable = |text: &&str| text.chars().all(|c| !c.is_control() || c.is_ascii_whitespace());
        match (self, bytes) {
            (Self::Text, _) => {
                let text = str::from_utf8(bytes).map_err(|_| unreadable("some of its text isn't UTF-8"))?;
                cells.push_str(Type::Text, text);
            }
            (Self::Decimal { scale }, _) => {
                push_decimal(&BigInt::from_signed_bytes_be(bytes).to_string(), scale, cells);
            }
            (Self::Uuid, _) => {
                let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hexadecimal(&bytes[group]));
                cells.push_str(Type::Text, &groups.join("-"));
            }
            (Self::Float16, &[low, high]) => cells.push_float(shortest(f16::from_le_bytes([low, high]))),
            // Older writers don't mark text as text.
            _ => match str::from_utf8(bytes).ok().filter(is_printable) {
                Some(text) => cells.push_str(Type::Text, text),
                None => cells.push_str(Type::Text, &hexadecimal(bytes)),
            },
        }
        Ok(())
    }
}

/// Whether a leaf's values are floats, whole or not.
pub(super) fn holds_floats(leaf: &Leaf) -> bool {
    matches!(leaf.values, Values::Floats(_) | Values::Doubles(_))
        || Meaning::of(&leaf.column) == Meaning::Float16
}

/// Adds a cell for each of a leaf's slots.
pub(super) fn push_slots(leaf: &Leaf, cells: &mut CellsBuilder) -> Result<()> {
    let meaning = Meaning::of(&leaf.column);
    match &leaf.values {
        Values::Booleans(values) => {
            each(leaf, values, cells, |value, cells| cells.push(Type::Boolean, value))
        }
        Values::Int32(values) => each(leaf, values, cells, |&value, cells| {
            meaning.push_integer(value.into(), value.cast_unsigned().into(), cells);
        }),
        Values::Int64(values) => each(leaf, values, cells, |&value, cells| {
            meaning.push_integer(value, value.cast_unsigned(), cells)
        }),
        Values::Int96(values) => each(leaf, values, cells, push_old_timestamp),
        Values::Floats(values) => each(leaf, values, cells, |&value, cells| cells.push_float(value)),
        Values::Doubles(values) => each(leaf, values, cells, |&value, cells| cells.push_float(value)),
        Values::Bytes(values) => {
            try_each(leaf, values, cells, |value, cells| meaning.push_bytes(value.data(), cells))
        }
        Values::FixedBytes(values) => {
            try_each(leaf, values, cells, |value, cells| meaning.push_bytes(value.data(), cells))
        }
    }
}

fn each<T>(
    leaf: &Leaf,
    values: &[T],
    cells: &mut CellsBuilder,
    push: impl Fn(&T, &mut CellsBuilder),
) -> Result<()> {
    try_each(leaf, values, cells, |value, cells| {
        push(value, cells);
        Ok(())
    })
}

fn try_each<T>(
    leaf: &Leaf,
    values: &[T],
    cells: &mut CellsBuilder,
    push: impl Fn(&T, &mut CellsBuilder) -> Result<()>,
) -> Result<()> {
    let (has_nulls, mut values) = (values.len() < leaf.levels.slots, values.iter());
    for slot in 0..leaf.levels.slots {
        match (!has_nulls || leaf.has_value(slot)).then(|| values.next()).flatten() {
            Some(value) => push(value, cells)?,
            None => cells.push_str(Type::Null, ""),
        }
    }
    Ok(())
}

fn instant(seconds: i64, nanoseconds: i64) -> Option<NaiveDateTime> {
    DateTime::from_timestamp(seconds, nanoseconds as u32).map(|instant| instant.naive_utc())
}

/// Spark and Impala store the nanoseconds into a day, and then the day.
fn push_old_timestamp(value: &Int96, cells: &mut CellsBuilder) {
    let into_the_day = i64::from(value.data()[1]) << 32 | i64::from(value.data()[0]);
    match instant(value.to_seconds(), into_the_day.rem_euclid(NANOSECONDS)) {
        Some(moment) => cells.push(Type::Text, moment),
        None => cells.push(Type::Number, value.to_seconds()),
    }
}

fn push_decimal(unscaled: &str, scale: usize, cells: &mut CellsBuilder) {
    if scale == 0 {
        return cells.push_str(Type::Number, unscaled);
    }
    let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
    let digits = format!("{digits:0>0$}", scale + 1);
    let (whole, decimals) = digits.split_at(digits.len() - scale);
    cells.push(Type::Number, format_args!("{sign}{whole}.{decimals}"));
}

fn hexadecimal(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}

/// The number of fewest digits that rounds to this one, as NumPy prints it: 0.1, not 0.099975586.
fn shortest(float: f16) -> f64 {
    let exact = float.to_f64();
    let mut rounded = (0..5).filter_map(|decimals| format!("{exact:.decimals$e}").parse().ok());
    rounded.find(|&short| f16::from_f64(short) == float).unwrap_or(exact)
}
