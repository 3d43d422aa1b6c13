//! The words that carry a text's content, in a form that survives rewording.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Stems are cut to this many letters, which joins "analysis" and "analyse" where the stemmer doesn't.
const STEM_LETTERS: usize = 6;
/// No English word is longer, and stemming a blob of data would only be slow.
const LONGEST_STEMMED: usize = 64;
const NUMBER_WORDS: [(&str, u32); 36] = [
    ("zero", 0),
    ("two", 2),
    ("three", 3),
    ("four", 4),
    ("five", 5),
    ("six", 6),
    ("seven", 7),
    ("eight", 8),
    ("nine", 9),
    ("ten", 10),
    ("eleven", 11),
    ("twelve", 12),
    ("thirteen", 13),
    ("fourteen", 14),
    ("fifteen", 15),
    ("sixteen", 16),
    ("seventeen", 17),
    ("eighteen", 18),
    ("nineteen", 19),
    ("twenty", 20),
    ("thirty", 30),
    ("forty", 40),
    ("fifty", 50),
    ("sixty", 60),
    ("seventy", 70),
    ("eighty", 80),
    ("ninety", 90),
    ("hundred", 100),
    ("third", 3),
    ("fourth", 4),
    ("fifth", 5),
    ("sixth", 6),
    ("seventh", 7),
    ("eighth", 8),
    ("ninth", 9),
    ("tenth", 10),
];

/// A number, a character of a script that doesn't space its words, or a run of other letters.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}";
    let letters = format!(r"[\p{{L}}\p{{M}}--[{unspaced}]]+");
    let number = r"(?:[0-9]{1,3}(?:,[0-9]{3})+\b|[0-9]+)(?:\.[0-9]+)?|\B\.[0-9]+";
    Regex::new(&format!("{number}|[{unspaced}]|{letters}")).expect("the tests use every pattern")
});

static FUNCTION_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| listed(include_str!("function_words.txt")));
static PLAIN_STEMS: LazyLock<HashSet<String>> =
    LazyLock::new(|| listed(include_str!("plain_words.txt")).into_iter().map(stem).collect());

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Number,
    /// It has a capital, and doesn't open its sentence.
    Name,
    /// A word that rewording brings in without adding a fact, such as "include" or "various".
    Plain,
    Other,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Word<'a> {
    pub written: &'a str,
    pub stem: String,
    pub form: Form,
}

/// The content words of a sentence, in order.
pub(super) fn of(sentence: &str) -> Vec<Word<'_>> {
    let word = |token: regex::Match<'_>| {
        let written = &sentence[token.range()];
        let lower: String =
            written.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).collect();
        if let Some(stem) = number(&lower) {
            return Some(Word { written, stem, form: Form::Number });
        }
        if lower.len() < 2 || is_function_word(&lower) {
            return None;
        }
        let stem = stem(&lower);
        let follows_a_word =
            sentence[..token.start()].trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',');
        let form = match written.starts_with(char::is_uppercase) && follows_a_word {
            _ if PLAIN_STEMS.contains(&stem) => Form::Plain,
            true => Form::Name,
            false => Form::Other,
        };
        Some(Word { written, stem, form })
    };
    TOKEN.find_iter(sentence).filter_map(word).collect()
}

pub(super) fn is_function_word(lower: &str) -> bool {
    FUNCTION_WORDS.contains(lower)
}

/// One spelling for `1,500`, `1500.0` and `01500`, and for "three" and `3`.
fn number(lower: &str) -> Option<String> {
    if !lower.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return NUMBER_WORDS.iter().find(|(word, _)| *word == lower).map(|(_, value)| value.to_string());
    }
    let digits = lower.replace(',', "");
    let digits =
        if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { &digits };
    Some(match digits.trim_start_matches('0') {
        "" => "0".into(),
        digits => digits.into(),
    })
}

fn stem(lower: &str) -> String {
    let lower = &lower[..lower.floor_char_boundary(LONGEST_STEMMED)];
    Stemmer::create(Algorithm::English).stem(lower).chars().take(STEM_LETTERS).collect()
}

fn listed(file: &str) -> HashSet<&str> {
    file.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}
