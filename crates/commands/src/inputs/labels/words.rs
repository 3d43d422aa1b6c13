//! The scores that a critic's words stand for.

use std::collections::BTreeMap;

use falsum_data::table::Column;
use serde::{Deserialize, Serialize};

use super::meaning::truth;
use super::{Reading, same_name};

/// Inspect's scorers write these for correct, partly correct, incorrect and no answer.
const INSPECT_QUALITIES: [(&str, f64); 4] = [("C", 1.0), ("P", 0.5), ("I", 0.0), ("N", 0.0)];

/// Words that critics give in place of numbers, in any letter case, each with its score on the critic's
/// scale. `None` says that the word is no verdict.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ScoreWords(BTreeMap<String, Option<f64>>);

impl<S: Into<String>> FromIterator<(S, Option<f64>)> for ScoreWords {
    fn from_iter<I: IntoIterator<Item = (S, Option<f64>)>>(words: I) -> Self {
        Self(words.into_iter().map(|(word, score)| (word.into(), score)).collect())
    }
}

/// How the words of one column are read.
pub(super) struct Vocabulary<'a> {
    given: &'a ScoreWords,
    reading: Reading,
    /// Whether `N` stands among Inspect's letters, and isn't short for no.
    is_inspects: bool,
}

impl<'a> Vocabulary<'a> {
    pub fn of(column: &Column, given: &'a ScoreWords, reading: Reading) -> Self {
        let letters =
            || column.texts().map(str::trim).filter(|text| matches!(text.as_bytes(), [b'A'..=b'Z']));
        let is_inspects = letters().all(|letter| INSPECT_QUALITIES.iter().any(|(own, _)| *own == letter))
            && letters().any(|letter| ["C", "I"].contains(&letter));
        Self { given, reading, is_inspects }
    }

    /// What the user said of a word.
    pub fn given(&self, word: &str) -> Option<Option<f64>> {
        self.given.0.iter().find(|(own, _)| same_name(own, word)).map(|(_, score)| *score)
    }

    /// The score of a usual word. `true` is the top of the scale, whichever way that points.
    pub fn usual(&self, word: &str) -> Option<f64> {
        let [low, high] = self.reading.range();
        let of_quality = |quality: f64| {
            low + (high - low) * if self.reading.higher_is_better { quality } else { 1.0 - quality }
        };
        let letter = INSPECT_QUALITIES.iter().find(|(letter, _)| self.is_inspects && *letter == word.trim());
        if let Some(&(_, quality)) = letter {
            return Some(of_quality(quality));
        }
        match word.trim().trim_end_matches('.').to_lowercase().as_str() {
            "stop" | "fail" | "reject" | "incorrect" => Some(of_quality(0.0)),
            "pass" | "approve" | "accept" | "correct" => Some(of_quality(1.0)),
            word => truth(word).map(|is_top| if is_top { high } else { low }),
        }
    }
}
