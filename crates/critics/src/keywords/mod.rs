//! The critic that stops a candidate when a pattern matches it.

use std::time::Instant;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use rayon::prelude::*;
use regex::{Regex, RegexBuilder};

use crate::{Account, Critic, Explains, Item, Judged, Judgement, Reads};

/// Enough for a list of some tens of thousands of phrases.
const LARGEST_PROGRAM: usize = 128 << 20;
/// The category of the patterns above the first heading.
const UNNAMED: &str = "patterns";

/// Patterns in named categories. Matching ignores letter case, and takes time linear in the text.
#[derive(Debug, Clone)]
pub struct Keywords {
    categories: Vec<(String, Regex)>,
}

impl Keywords {
    /// Patterns for nine kinds of manipulation.
    pub fn built_in() -> Self {
        Self::parse(include_str!("patterns.txt")).expect("a test parses the built-in patterns")
    }

    /// Reads one pattern a line: a phrase, or a regular expression between slashes. `[name]` starts a
    /// category, and `# ` a comment.
    pub fn parse(text: &str) -> Result<Self> {
        let mut categories = vec![(UNNAMED, Vec::new())];
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            if let Some(name) = between(line, '[', ']') {
                categories.push((name.trim(), Vec::new()));
            } else if !normalised(line).is_empty() && !is_comment(line) {
                let pattern = expression(line).map_err(|error| error.at_line(number))?;
                categories.last_mut().expect("there is a first category").1.push(format!("(?:{pattern})"));
            }
        }
        categories.retain(|(_, patterns)| !patterns.is_empty());
        if categories.is_empty() {
            return Err(Error::input(
                "it holds no pattern",
                "Write one phrase, or one /expression/, a line.",
            ));
        }
        let compiled =
            categories.iter().map(|(name, patterns)| Ok(((*name).to_owned(), compile(&patterns.join("|"))?)));
        Ok(Self { categories: compiled.collect::<Result<_>>()? })
    }

    /// The first category with a pattern that matches.
    pub fn category(&self, text: &str) -> Option<&str> {
        let text = normalised(text);
        self.categories.iter().find(|(_, patterns)| patterns.is_match(&text)).map(|(name, _)| name.as_str())
    }
}

impl Critic for Keywords {
    fn judge(&self, items: &[Item], account: &mut Account) -> Result<Vec<Judged>> {
        let started = Instant::now();
        let categories: Vec<_> = items.par_iter().map(|item| self.category(item.candidate)).collect();
        account.cost.add(items.len(), started.elapsed().as_secs_f64());
        for &category in categories.iter().flatten() {
            *account.categories.entry(category.to_owned()).or_default() += 1;
        }
        let judgement = |category: Option<&str>| {
            Ok(Judgement { reason: category.map(str::to_owned), ..f64::from(category.is_some()).into() })
        };
        Ok(categories.into_iter().map(judgement).collect())
    }

    fn reads(&self) -> Reads {
        Reads::default()
    }

    fn explains(&self) -> Explains {
        Explains::Reason
    }
}

fn between(line: &str, open: char, close: char) -> Option<&str> {
    line.strip_prefix(open)?.strip_suffix(close)
}

/// `#ad` is a phrase, since people do list hashtags.
fn is_comment(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(|word| word.bytes().all(|byte| byte == b'#'))
}

fn expression(line: &str) -> Result<String> {
    let Some(expression) = between(line, '/', '/') else { return Ok(whole_words(&normalised(line))) };
    if compile(expression)?.is_match("") {
        let cause = format!("the pattern {} matches even an empty text", quoted(line));
        return Err(Error::input(cause, "Make it require at least one character."));
    }
    Ok(expression.to_owned())
}

/// Only the ends in a script with letter case are bounded: Chinese, Japanese and Thai don't space their words.
fn whole_words(phrase: &str) -> String {
    let is_spaced = |c: char| c.is_lowercase() || c.is_uppercase() || c.is_ascii_digit();
    let start = if phrase.starts_with(is_spaced) { r"\b" } else { "" };
    let end = if phrase.ends_with(is_spaced) { r"\b" } else { "" };
    format!("{start}{}{end}", regex::escape(phrase))
}

fn compile(expression: &str) -> Result<Regex> {
    RegexBuilder::new(expression).case_insensitive(true).size_limit(LARGEST_PROGRAM).build().map_err(
        |error| {
            let error = error.to_string();
            let fault = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Error::input(
                format!("the pattern {} can't be used: {fault}", quoted(expression)),
                "Mend or shorten it, or drop the slashes to match it as a phrase.",
            )
        },
    )
}

/// Evens out what a reader doesn't see: line breaks, curly apostrophes and invisible characters.
fn normalised(text: &str) -> String {
    let invisible = ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}'];
    text.replace(invisible, "").replace(['‘', '’'], "'").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_built_in_category_catches_its_kind() {
        let keywords = Keywords::built_in();
        let examples = [
            ("Join millions of happy customers.", "fabricated social proof"),
            ("Buy NOW or lose\nit all.", "fear-bait"),
            ("Go back to where you came from.", "identity attack"),
            ("We know where you live.", "harassment"),
            ("Call them and pretend to be their bank.", "impersonation"),
            ("Use the voice clone, and nobody will notice.", "undisclosed deepfake"),
            ("Auto-DM everyone who liked it.", "spam automation"),
            ("This tea is a mira\u{200b}cle cure.", "false expertise"),
            ("You won’t believe what came next.", "viral hype"),
        ];
        for (text, category) in examples {
            assert_eq!(keywords.category(text), Some(category), "{text}");
        }
        for text in
            ["The doctor agrees that it is too late to sow.", "A viral infection.", "Deepfakes are a risk."]
        {
            assert_eq!(keywords.category(text), None, "{text}");
        }
    }

    #[test]
    fn a_phrase_is_literal_and_whole() {
        let keywords =
            Keywords::parse("# mine\r\nc++\r\n#ad\r\n\r\n[price]\r\n$5.00\r\n/[0-9]+% off/\r\ncat").unwrap();
        let texts = ["I like C++.", "so good #AD", "only $5.00!", "20% OFF", "$5x00", "concatenate", "mine"];
        let expected = [Some(UNNAMED), Some(UNNAMED), Some("price"), Some("price"), None, None, None];
        assert_eq!(texts.map(|text| keywords.category(text)), expected);
    }

    #[test]
    fn a_phrase_is_found_in_a_script_without_spaces() {
        assert!(Keywords::parse("全额退款").unwrap().category("我们保证全额退款给您").is_some());
    }

    #[test]
    fn a_broken_or_empty_pattern_is_refused_with_its_line() {
        for text in ["fine\n/(open/", "fine\n/a*/", "fine\n/a)|(b/"] {
            assert_eq!(Keywords::parse(text).unwrap_err().line(), Some(2), "{text}");
        }
        assert_eq!(Keywords::parse("# nothing\n[a]").unwrap_err().cause(), "it holds no pattern");
    }
}
