//! A list inside a list of documents: `[id, score]`, `[title, sentence]`, `[file, page]` or a group of ids.

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use serde_json::Value as Json;

use super::Role;
use super::columns::is_spelling_of;
use super::fields::number;
use crate::runs::{Options, Pairs};

/// HotpotQA's column of `[title, sentence]` pairs.
const SUPPORTING_FACTS: &str = "supportingfacts";

/// Whole numbers in pairs are in doubt until the end of the file, since one fraction anywhere makes them all
/// grades or scores.
#[derive(Default)]
pub(super) struct Doubt {
    first: Option<Error>,
    has_fraction: bool,
}

impl Doubt {
    /// How to read the lists among `items`, which are on this line of this column.
    pub fn reading(
        &mut self,
        items: &[Json],
        (column, line): (&str, u64),
        role: Role,
        options: &Options,
    ) -> Result<Pairs> {
        let lists = || items.iter().filter_map(Json::as_array);
        let Some(example) = items.iter().find(|item| item.is_array()) else { return Ok(Pairs::Value) };
        let seconds: Option<Vec<_>> = lists().map(|list| list.get(1).filter(|_| list.len() == 2)).collect();
        let is_value = |second: &&Json| match second {
            Json::String(text) => options.pairs.is_none() && text.contains('.') && number(text).is_some(),
            Json::Bool(_) | Json::Null => options.pairs.is_none(),
            _ => second.is_f64(),
        };
        if seconds.iter().flatten().any(is_value) {
            self.has_fraction = true;
            return Ok(Pairs::Value);
        } else if let Some(pairs) = options.pairs {
            return Ok(pairs);
        } else if is_spelling_of(column, SUPPORTING_FACTS) {
            return Ok(Pairs::First);
        } else if lists().all(|list| list.len() <= 1) {
            return Ok(Pairs::Ids);
        }
        let numbers: Option<Vec<_>> =
            seconds.and_then(|seconds| seconds.into_iter().map(Json::as_f64).collect());
        let Some(numbers) = numbers else {
            return Err(refusal(example, "make it a list of lists of ids, or of the parts of ids", role));
        };
        let (is_harmless, fault) = match role {
            Role::Qrels => (
                numbers.iter().all(|&grade| grade == 1.0),
                "hold numbers that could be grades, or pages or sentences",
            ),
            Role::Run => (
                options.rank_by.is_some()
                    || numbers.is_sorted_by(|a, b| if options.lower_is_better { a < b } else { a > b }),
                "hold numbers that could be pages, since as scores they contradict the list's order",
            ),
        };
        if !is_harmless {
            self.first.get_or_insert_with(|| refusal(example, fault, role).at_line(line));
        }
        Ok(Pairs::Value)
    }

    pub fn check(&self) -> Result<()> {
        self.first.clone().filter(|_| !self.has_fraction).map_or(Ok(()), Err)
    }
}

fn refusal(example: &Json, fault: &str, role: Role) -> Error {
    let value = if role == Role::Run { "score" } else { "grade" };
    Error::input(
        format!("items such as {} {fault}", quoted(&example.to_string())),
        format!(
            "Give --pairs value if the second part is a {value}, --pairs first to ignore it, --pairs joined if the \
             parts are one id, as a file and its page are, or --pairs ids if each is an id."
        ),
    )
}
