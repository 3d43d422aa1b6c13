//! Whether a message says that something is established which a claim's verdict doesn't support.

use std::collections::HashSet;

use falsum_evidence::Result;

use super::history::Histories;
use super::{Project, Ruling, Standing, State, survey};

const AFFIRMATIONS: [&str; 5] = ["confirmed", "proven", "validated", "works", "successful"];
const NEGATIONS: [&str; 16] = [
    "not", "never", "cannot", "cant", "isnt", "arent", "wasnt", "werent", "hasnt", "havent", "doesnt",
    "didnt", "couldnt", "wont", "neither", "nor",
];
/// A negation reaches this many words ahead, within its clause: "not yet been fully confirmed".
const REACH: usize = 4;
/// A message is about a claim when they share this many words of at least [`TELLING_LENGTH`] letters.
const SHARED_WORDS: usize = 2;
const TELLING_LENGTH: usize = 5;
/// Git drops everything from this line of a commit message on, such as the diff of `commit -v`.
const SCISSORS: &str = "# ------------------------ >8 ------------------------";

/// The claims that `message` affirms against their last verdict, or though they have drifted. Editing or
/// locking a spec again doesn't clear that verdict; only a new one does.
pub fn contradicted(project: &Project, message: &str, accept_amended: bool) -> Result<Vec<Standing>> {
    // Most commits affirm nothing, and shouldn't wait for data to be hashed.
    if !affirms(message) {
        project.names()?;
        return Histories::read(project).map(|_| Vec::new());
    }
    let message = normalised(message);
    let is_unsupported = |claim: &Standing| match (claim.state, claim.last_verdict) {
        (State::Retracted | State::Stale, _) | (_, Some(Ruling::Fail | Ruling::Inconclusive)) => true,
        (State::Amended, _) | (_, Some(Ruling::Amended)) => !accept_amended,
        _ => false,
    };
    let is_meant = |claim: &Standing| {
        [&claim.claim, &claim.live_claim]
            .into_iter()
            .flatten()
            .any(|text| is_about(&message, &normalised(text)))
    };
    Ok(survey(project)?.into_iter().filter(|claim| is_unsupported(claim) && is_meant(claim)).collect())
}

/// A commit message as Git will keep it, without its comments.
pub fn without_comments(message: &str) -> String {
    let kept = message.lines().take_while(|line| *line != SCISSORS);
    kept.filter(|line| !line.starts_with("# ") && !line.starts_with("#\t")).collect::<Vec<_>>().join("\n")
}

/// In lower case, without punctuation, and with single spaces.
fn normalised(text: &str) -> String {
    let letters: String =
        text.chars().filter(|c| !c.is_ascii_punctuation() && !"‘’“”".contains(*c)).collect();
    letters.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn affirms(message: &str) -> bool {
    message.split("\n\n").flat_map(|paragraph| paragraph.split(['.', ',', ';', ':', '!', '?', '—'])).any(
        |clause| {
            let clause = normalised(clause).replace("not only", "").replace("no longer", "not");
            let words: Vec<_> = clause.split_whitespace().collect();
            (0..words.len()).filter(|&at| AFFIRMATIONS.contains(&words[at])).any(|at| {
                let mut before =
                    words[..at].iter().rev().take(REACH).take_while(|word| !["but", "and"].contains(word));
                !before.any(|word| NEGATIONS.contains(word))
            })
        },
    )
}

fn is_about(message: &str, claim: &str) -> bool {
    let telling: HashSet<_> =
        claim.split(' ').filter(|word| word.chars().count() >= TELLING_LENGTH).collect();
    let shared: HashSet<_> = message.split(' ').filter(|word| telling.contains(word)).collect();
    !claim.is_empty() && (message.contains(claim) || claim.contains(message) || shared.len() >= SHARED_WORDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_negated_affirmation_is_none() {
        for message in
            ["request latency is NOT confirmed", "It isn’t yet fully\nvalidated", "this no longer works"]
        {
            assert!(!affirms(message), "{message}");
        }
    }

    #[test]
    fn a_negation_elsewhere_doesnt_hide_an_affirmation() {
        for message in [
            "Not easy, but confirmed",
            "not only confirmed",
            "It did not crash. Confirmed!",
            "not slow and works",
        ] {
            assert!(affirms(message), "{message}");
        }
    }

    #[test]
    fn gits_comments_and_diff_are_not_the_message() {
        let message = format!("Fix #7\n# works\n#8 too\n{SCISSORS}\n+confirmed\n");
        assert_eq!(without_comments(&message), "Fix #7\n#8 too");
    }
}
