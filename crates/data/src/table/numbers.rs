//! Numbers as people and spreadsheets spell them.

use std::sync::LazyLock;

use regex::Regex;

/// What tools write for a missing value. `None` isn't here, because it is also a common label.
const MISSING: [&str; 7] = ["", "nan", "null", "na", "n/a", "#n/a", "<na>"];
/// Where a number is expected, these are missing too.
const MISSING_NUMBER: [&str; 6] = ["none", "-", "–", "—", "-nan", "\\n"];

/// Digits in threes, and then decimals after the other mark: `1,234.5` or `1.234,5`.
static GROUPED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"^[+-]?[1-9]\d{0,2}((,\d{3})+(\.\d+)?|(\.\d{3})+(,\d+)?|([ '’\u{a0}\u{202f}]\d{3})+([.,]\d+)?)$";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The mark before the decimals.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
}

/// What one cell says, taken alone.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Missing,
    Number(f64),
    /// `1,234` or `1.234`: its mark stands before decimals or between thousands.
    Either {
        mark: Mark,
        decimal: f64,
        grouped: f64,
    },
    Words,
}

pub(super) fn is_missing(text: &str) -> bool {
    text.len() <= 4 && MISSING.iter().any(|missing| text.eq_ignore_ascii_case(missing))
}

pub(super) fn is_number(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
        && matches!(read(text), Reading::Number(_) | Reading::Either { .. })
}

#[inline]
pub(super) fn read(text: &str) -> Reading {
    match fast_float2::parse::<f64, _>(text) {
        Ok(number) if number.is_nan() => Reading::Missing,
        Ok(number) if !could_be_thousands(text.as_bytes()) => Reading::Number(number),
        Ok(decimal) if text.contains('.') => {
            Reading::Either { mark: Mark::Point, decimal, grouped: (decimal * 1000.0).round() }
        }
        _ => read_unusual(text.trim()),
    }
}

fn could_be_thousands(text: &[u8]) -> bool {
    let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    matches!(digits, [b'1'..=b'9', .., b'.' | b',', _, _, _] if digits.len() <= 7)
        && digits.iter().filter(|byte| !byte.is_ascii_digit()).count() == 1
}

fn read_unusual(text: &str) -> Reading {
    if is_missing(text) || MISSING_NUMBER.iter().any(|missing| text.eq_ignore_ascii_case(missing)) {
        return Reading::Missing;
    }
    let (text, exponent) = text.strip_suffix('%').map_or((text, ""), |share| (share.trim_end(), "e-2"));
    let text: String = text.chars().map(to_ascii).collect();
    let parse = |digits: String| fast_float2::parse::<f64, _>(digits + exponent).ok().filter(|x| !x.is_nan());
    let without_groups = |decimal: Option<char>| {
        let kept = text.chars().filter(|c| c.is_ascii_digit() || *c == '-' || Some(*c) == decimal);
        parse(kept.collect::<String>().replace(',', "."))
    };
    let decimal = parse(text.replace(',', "."));
    match decimal {
        Some(decimal) if exponent.is_empty() && could_be_thousands(text.as_bytes()) => Reading::Either {
            mark: if text.contains(',') { Mark::Comma } else { Mark::Point },
            decimal,
            grouped: without_groups(None).unwrap_or(decimal),
        },
        Some(number) => Reading::Number(number),
        None if GROUPED.is_match(&text) => {
            let last_mark = text.chars().rfind(|c| ".,".contains(*c));
            without_groups(last_mark.filter(|&mark| text.matches(mark).count() == 1))
                .map_or(Reading::Words, Reading::Number)
        }
        None => Reading::Words,
    }
}

/// A typeset minus, and the full-width forms of East Asian keyboards.
fn to_ascii(character: char) -> char {
    match character {
        '−' => '-',
        '＋'..='９' => char::from(b'+' + (character as u32 - '＋' as u32) as u8),
        other => other,
    }
}

/// The one decimal mark that a column's unambiguous cells use, if there is just one.
pub(super) fn decimal_mark<'a>(cells: impl IntoIterator<Item = &'a str>) -> Option<Mark> {
    let mut marks = cells.into_iter().filter_map(|text| {
        let last = text.chars().rfind(|c| ".,".contains(*c))?;
        let is_decimal = text.matches(last).count() == 1 && matches!(read(text), Reading::Number(_));
        is_decimal.then_some(if last == ',' { Mark::Comma } else { Mark::Point })
    });
    let first = marks.next()?;
    marks.all(|mark| mark == first).then_some(first)
}

/// Whether commas in these numbers can only be decimal marks: none has a point, and one can't be thousands.
pub(crate) fn has_decimal_commas<'a>(mut numbers: impl Iterator<Item = &'a str> + Clone) -> bool {
    decimal_mark(numbers.clone()) == Some(Mark::Comma) && !numbers.any(|number| number.contains('.'))
}

/// Whether a number survives a JSON parser, which has no infinity and rounds integers beyond 64 bits.
pub(super) fn fits_json(number: &str) -> bool {
    number.contains(['.', 'e', 'E']) || number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spreadsheet_spellings_are_read() {
        for (text, number) in [
            (" 0.5 ", 0.5),
            ("0,125", 0.125),
            ("1,5E-03", 0.0015),
            ("−2", -2.0),
            ("０．７５", 0.75),
            ("85.3%", 0.853),
            ("7 %", 0.07),
            ("1,234.5", 1234.5),
            ("1.234,5", 1234.5),
            ("1,234,567", 1_234_567.0),
            ("1\u{a0}234,5", 1234.5),
            ("1234,567", 1234.567),
        ] {
            assert_eq!(read(text), Reading::Number(number), "{text}");
        }
    }

    #[test]
    fn other_text_is_not_a_number() {
        for text in ["1,2,3", "1.2.3", "12 34", "0x10", "%", "1_000", "yes", "#DIV/0!"] {
            assert_eq!(read(text), Reading::Words, "{text}");
        }
        assert!(["", " ", "NaN", "None", "#N/A"].iter().all(|text| read(text) == Reading::Missing));
    }
}
