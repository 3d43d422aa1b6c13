//! Whether test items were in the training data.

use std::borrow::Cow;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Finding};
use foldhash::{HashMap, HashMapExt, HashSet};
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::case::{Probed, lacks};
use super::{Case, near_duplicates};
use crate::json::Json;

const CODE: Code = Code::Leakage;
/// A finding numbers this many of the test items that it counts.
const ITEMS_SHOWN: usize = 8;

/// An item that isn't blank.
struct Item<'a> {
    /// Its place in its list, counted from 1.
    number: usize,
    text: Cow<'a, str>,
    /// Its words in lower case, with a space between them.
    normalised: String,
}

fn items(values: &[Json]) -> Vec<Item<'_>> {
    let items = values.par_iter().enumerate().filter_map(|(index, value)| {
        let text = value.as_str().map_or_else(|| value.to_name().into(), Cow::Borrowed);
        let is_blank = *value == Json::Null || text.trim().is_empty();
        (!is_blank).then(|| Item { number: index + 1, normalised: normalised(&text), text })
    });
    items.collect()
}

/// Without a letter an item is a number or a sum, whose punctuation matters: −1 isn't 1.
fn normalised(text: &str) -> String {
    if !text.contains(char::is_alphabetic) {
        return text.split_whitespace().collect();
    }
    // An accent or a full-width letter has several encodings, and programs differ on which they write.
    let lower =
        if text.is_ascii() { text.to_lowercase() } else { String::from_iter(text.nfkc()).to_lowercase() };
    let words = lower.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(super) fn leakage(case: &Case) -> Probed {
    let [train, test] = ["train_items", "test_items"].map(|key| items(case.inputs.fields().list(key)));
    if train.is_empty() || test.is_empty() {
        return lacks("at least one training item and one test item");
    }
    let texts: HashSet<&str> = train.iter().map(|item| &*item.text).collect();
    let mut originals = HashMap::with_capacity(train.len());
    let distinct: Vec<_> = train
        .iter()
        .filter(|&item| originals.entry(&*item.normalised).or_insert(item).number == item.number)
        .collect();

    let (mut exact, mut reworded, mut unmatched) = (Vec::new(), Vec::new(), Vec::new());
    for item in &test {
        match originals.get(&*item.normalised) {
            Some(&original) if texts.contains(&*item.text) => exact.push((item, original)),
            Some(&original) => reworded.push((item, original)),
            None => unmatched.push(item),
        }
    }
    let [known, sought] =
        [&distinct, &unmatched].map(|items| items.iter().map(|item| &*item.normalised).collect::<Vec<_>>());
    let matches = near_duplicates::find(&known, &sought).matches;
    let near: Vec<_> =
        unmatched.iter().zip(matches).filter_map(|(&item, found)| Some((item, distinct[found?]))).collect();

    let describe = |pairs: &[(&Item, &Item)], how| describe(pairs, test.len(), how);
    let findings: Vec<_> = [
        describe(&exact, "are in the training data").map(|message| Finding::fail(CODE, message)),
        describe(&reworded, "are in the training data but for case, spacing or punctuation")
            .map(|message| Finding::fail(CODE, message)),
        describe(&near, "share 70% of their words with a training item")
            .map(|message| Finding::warn(CODE, message)),
    ]
    .into_iter()
    .flatten()
    .collect();
    let clean =
        format!("None of the {} test items is in or near the {} training items.", test.len(), train.len());
    Ok(if findings.is_empty() { vec![Finding::ok(CODE, clean)] } else { findings })
}

/// Each pair is a test item and the training item that it matches.
fn describe(pairs: &[(&Item, &Item)], tested: usize, how: &str) -> Option<String> {
    let (first, original) = pairs.first()?;
    let mut numbers: Vec<_> =
        pairs.iter().take(ITEMS_SHOWN).map(|(item, _)| item.number.to_string()).collect();
    numbers.extend((pairs.len() > ITEMS_SHOWN).then(|| "…".into()));
    let (count, share) = (pairs.len(), 100.0 * pairs.len() as f64 / tested as f64);
    Some(format!(
        "{count} of {tested} test items ({share:.1}%) {how}, which flatters the score: {}. \
         The first, {}, matches training item {}, {}.",
        numbers.join(", "),
        quoted(&first.text),
        original.number,
        quoted(&original.text),
    ))
}
