//! Keeping text in CSV from running as a formula in a spreadsheet, in a way that can be undone.
//!
//! Such text gets an apostrophe before it (<https://owasp.org/www-community/attacks/CSV_Injection>). Text
//! that already has apostrophes there gets one more, so that taking one off always gives it back.

use std::borrow::Cow;

const OPENERS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// The text as it is written to a cell.
pub fn defused(text: &str) -> Cow<'_, str> {
    if needs_apostrophe(text) { format!("'{text}").into() } else { text.into() }
}

/// The text that [`defused`] made this cell of.
pub fn restored(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_apostrophe(text)).unwrap_or(cell)
}

fn needs_apostrophe(text: &str) -> bool {
    // Some spreadsheets skip white space before a formula.
    let text = text.trim_start_matches('\'').trim();
    text.starts_with(OPENERS) && !is_signed_number(text)
}

/// In any locale. A dash alone is the usual mark of a missing value.
fn is_signed_number(text: &str) -> bool {
    let Some(digits) = text.strip_prefix(['-', '+']) else { return false };
    digits.chars().all(|c| c.is_ascii_digit() || ".,%".contains(c))
        || text.replace(',', ".").parse::<f64>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_gets_an_apostrophe_that_comes_off_again() {
        for text in ["=A1", "+cmd|x", "-2+3", "@me", " =1", "\t=1", "'=A1", "''-x", "＝1", "- a bullet"] {
            assert_eq!(defused(text), format!("'{text}"));
            assert_eq!(restored(&defused(text)), text);
        }
    }

    #[test]
    fn numbers_and_other_text_are_left_alone() {
        for text in ["-5", "+0.5", "-0,5", "-1.5e-3", "-12%", "-inf", "-", "a=b", "'tis", "'-5", "'", ""] {
            assert_eq!((&*defused(text), restored(text)), (text, text));
        }
    }
}
