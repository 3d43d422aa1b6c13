//! The types of cells that came from delimited text, for the formats that have types.

use std::borrow::Cow;

use crate::table::lookup::folded;
use crate::table::{Cells, Type};

/// One type a cell. Untyped cells are numbers only if their whole column is, spelt just as a program
/// would print them again (so `007`, `1.10` and `12e3` stay text), and the column isn't named like an id.
pub(super) fn of<'a>(name: &str, cells: &'a Cells) -> Cow<'a, [Type]> {
    if let Some(types) = &cells.types {
        return types.into();
    }
    let all = |fits: fn(&str) -> bool| cells.texts().all(|text| text.is_empty() || fits(text));
    let kind = match () {
        () if !is_named_like_an_id(name) && (all(is_shortest) || all(is_python_float)) => Type::Number,
        () if all(|text| matches!(text, "true" | "false")) => Type::Boolean,
        () => Type::Text,
    };
    cells.texts().map(|text| if text.is_empty() { Type::Null } else { kind }).collect()
}

/// As in `7` and `0.25`.
fn is_shortest(text: &str) -> bool {
    text.parse::<i64>().map_or_else(
        |_| text.contains(['.', 'e']) && !text.ends_with(".0") && is_python_float(text),
        |whole| whole.to_string() == text,
    )
}

/// As in `7.0`, `0.25` and `1e-05`.
fn is_python_float(text: &str) -> bool {
    text.parse::<f64>().is_ok_and(|float| {
        let exponent_unpadded = text.replace("e-0", "e-").replace("e+", "e");
        let is_in_full = text.contains('.') && float.to_string() == text;
        float.is_finite()
            && (is_in_full || text.contains(['.', '-', '+']) && format!("{float:?}") == exponent_unpadded)
    })
}

fn is_named_like_an_id(name: &str) -> bool {
    let last_word = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or(name);
    last_word.eq_ignore_ascii_case("id")
        || name.ends_with("Id")
        || ["qid", "pid", "docid", "docno", "queryid", "uid"].contains(&folded(name).as_str())
}
