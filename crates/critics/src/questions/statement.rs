//! Finding the answer that a reply states: after a label, in a tag, at its very start, or alone on its last line.

use std::sync::LazyLock;

use regex::Regex;

use crate::llm::Reply;

/// Quotes, brackets and Markdown around an answer.
const OPENING: &str = r#"[\s"'`*_#(\[]*"#;
const CLOSING: &str = r#"["'`*_)\]}]*"#;
const SEPARATOR: &str = r#"["'*_ ]*(?::|=|\bis\b:?)"#;

static WORD: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let word = format!(r"(?<answer>[a-z]+){CLOSING}");
    // "Candidate A" is an answer after a label or on its own, but at the start it may head a review of A.
    let named = format!(r"{OPENING}(?:(?:candidate|answer|response)[ _])?{word}");
    // What ends a statement, where more words would make it part of a sentence or a list of choices.
    let aside = r#"\([^)]*(?:\z|\)[ \t]*(?:\r?\n|\z|[.!;"*]))"#;
    let end = format!(r#"[ \t]*(?:\r?\n|\z|[.!;}}—–]|{aside}|-\s|,\s*(?:"|because\b|as\b|since\b))"#);
    [
        pattern(&format!(r"(?:\b(?:verdict|decision|winner|answer){SEPARATOR}|\[\[){named}{end}")),
        pattern(&format!(r"\A{OPENING}{word}{end}")),
        pattern(&format!(r"(?:\A|\n){named}[.!]?{CLOSING}\s*\z")),
    ]
});

static NUMBER: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    let digits = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)";
    let number = format!(
        r"{OPENING}(?<answer>-?{digits}){CLOSING} ?(?:(?<percent>%)|(?:/|\(?out of) ?(?<top>{digits}))?{CLOSING}"
    );
    // A digit after the stop would make it a decimal comma, a range or a version.
    let end = r#"[ \t]*(?:\r?\n|\z|[.,;!](?:\s|"|\z)|[(}]|[-—–]\s+[a-z]|because\b)"#;
    let label = "(?<label>confidence|probability|rating|score|grade)";
    [
        pattern(&format!(r"(?:\b{label}(?: score| level)?{SEPARATOR}|\[\[){number}{end}")),
        // The prompt puts texts between tags, and some models answer in kind.
        pattern(&format!(r"<{label}[>=]{number}\s*(?:</|>|\z)")),
        pattern(&format!(r"\A{number}\.?[ \t]*(?:\r?\n|\z)")),
        pattern(&format!(r"(?:\A|\n){number}\.?\s*\z")),
    ]
});

fn pattern(expression: &str) -> Regex {
    Regex::new(&format!("(?i){expression}")).expect("the tests use every pattern")
}

/// A number, as in `0.8`, `80%` or `8/10`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Number {
    pub value: f64,
    pub out_of: Option<f64>,
}

/// The meaning of the one word of `choices` that the reply states, and where in its text that first is.
pub(super) fn word<T: Copy + PartialEq>(reply: &Reply, choices: &[(&str, T)]) -> Option<(T, usize)> {
    let meaning = |found: &regex::Captures| {
        let word = found["answer"].to_lowercase();
        let is_form_of = |choice: &str| match word.strip_prefix(choice) {
            Some(ending) => ending.is_empty() || (choice.len() > 1 && matches!(ending, "d" | "ed")),
            None => false,
        };
        choices.iter().find(|(choice, _)| is_form_of(choice)).map(|&(_, meaning)| meaning)
    };
    // A reply that opens with "A." and has a "B." further down is going through the choices. Reading its
    // first heading as a vote would give the judge a position bias that it doesn't have.
    let opens_with = |text: &str| meaning(&WORD[1].captures(text)?);
    let text = &reply.text[after_reasoning(reply)..];
    let has_headings =
        opens_with(text).is_some_and(|first| text.lines().filter_map(opens_with).any(|other| other != first));
    stated(reply, if has_headings { &WORD[..1] } else { &WORD[..] }, meaning)
}

/// The reply's text after its reasoning, less a word of `choices` that opens it.
pub(super) fn without_word<'a, T: Copy + PartialEq>(reply: &'a Reply, choices: &[(&str, T)]) -> &'a str {
    let start = after_reasoning(reply);
    let opening = word(reply, choices).map(|(_, place)| place);
    let opening = opening.filter(|&place| reply.text[start..place].split_whitespace().nth(2).is_none());
    let rest = opening.map_or(&reply.text[start..], |place| {
        let after_word = reply.text[place..].trim_start_matches(char::is_alphabetic);
        after_word.trim_start_matches(|c: char| c.is_whitespace() || "*_`.,:;!-–—".contains(c))
    });
    rest.trim()
}

/// The one number that the reply states, bare or after one of `labels`.
pub(super) fn number(reply: &Reply, labels: &[&str]) -> Option<Number> {
    let number = stated(reply, &NUMBER[..], |found| {
        let is_ours = |label: &str| labels.iter().any(|ours| label.eq_ignore_ascii_case(ours));
        let top = found.name("top").and_then(|top| top.as_str().parse().ok());
        let number = Number {
            value: found["answer"].parse().ok()?,
            out_of: found.name("percent").map(|_| 100.0).or(top),
        };
        found.name("label").is_none_or(|label| is_ours(label.as_str())).then_some(number)
    });
    number.map(|(number, _)| number)
}

fn after_reasoning(reply: &Reply) -> usize {
    reply.text.rfind("</think>").map_or(0, |end| end + "</think>".len())
}

fn stated<T: PartialEq>(
    reply: &Reply,
    patterns: &[Regex],
    read: impl Fn(&regex::Captures) -> Option<T>,
) -> Option<(T, usize)> {
    let start = after_reasoning(reply);
    let text = Some(&reply.text[start..]).filter(|text| !text.contains("<think>"))?;
    let mut statements: Vec<_> = (patterns.iter().flat_map(|pattern| pattern.captures_iter(text)))
        .filter_map(|found| Some((read(&found)?, found.name("answer")?)))
        // A reply that was cut off after "0." or "1" may have been about to say 0.9 or 10.
        .filter(|(_, place)| !reply.was_cut || !matches!(&text[place.end()..], "" | "."))
        .map(|(answer, place)| (answer, start + place.start()))
        .collect();
    statements.sort_by_key(|statement| statement.1);
    let agree = statements.windows(2).all(|pair| pair[0].0 == pair[1].0);
    statements.into_iter().next().filter(|_| agree)
}
