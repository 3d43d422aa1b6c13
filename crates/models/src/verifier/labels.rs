//! Which of a model's two logits means "unsupported". A wrong guess would turn every score over, so none is made.

use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Error, Result};

use crate::nli;

/// Their configs name no labels. MiniCheck's inference code reads the second logit as support.
pub(super) const CHECKERS: [&str; 2] =
    ["lytang/MiniCheck-RoBERTa-Large", "lytang/MiniCheck-DeBERTa-v3-Large"];
/// How LettuceDetect's names start, as it spells them. Its code reads the second logit as unsupported.
const TAGGERS: [&str; 2] = ["krlabsorg/lettucedect-", "krlabsorg/tinylettuce-"];

/// For a token classifier with the labels `own`, which the user has named `given`.
pub(super) fn of_tagger(model: &str, own: &[String], given: &[String]) -> Result<usize> {
    if own.len() != 2 {
        return Err(Error::usage(
            format!("the model {} tags tokens as {}, not as supported or not", quoted(model), listed(own)),
            "Choose one with two labels, such as KRLabsOrg/lettucedect-base-modernbert-en-v1.",
        ));
    }
    let is_published = TAGGERS.iter().any(|start| model.to_lowercase().starts_with(start));
    let remedy = "If it marks unsupported spans, name them in the order of its outputs: LettuceDetect's are \
                  --nli-labels supported,unsupported.";
    let known = unsupported_at(own).or(is_published.then_some(1));
    agreed(own, known, given, unsupported_at(given)).map_err(|why| refusal(model, own, &why, remedy))
}

/// The same for a classifier of texts. `None` is an NLI model, which has labels of its own kind.
pub(super) fn of_checker(model: &str, own: &[String], given: &[String]) -> Result<Option<usize>> {
    if own.len() != 2 || nli::not_entailment_at(own).is_some() {
        return Ok(None);
    }
    let is_published = CHECKERS.iter().any(|name| name.eq_ignore_ascii_case(model));
    let remedy = "Name them in the order of its outputs: --nli-labels unsupported,supported for a checker such \
                  as MiniCheck's, or as in not_entailment,entailment for an NLI model.";
    let (known, as_nli) = (unsupported_at(own).or(is_published.then_some(0)), nli::not_entailment_at(given));
    let place = agreed(own, known, given, unsupported_at(given).or(as_nli));
    Ok(Some(place.map_err(|why| refusal(model, own, &why, remedy))?).filter(|_| as_nli.is_none()))
}

/// The place that is `known` of the model, or else `named` by the labels `given`.
fn agreed(
    own: &[String],
    known: Option<usize>,
    given: &[String],
    named: Option<usize>,
) -> Result<usize, String> {
    // One label that is understood is too little to go by, but enough to show a mistake.
    let denies = |place: usize| {
        is_supported(&own[place]) == Some(true) || is_supported(&own[1 - place]) == Some(false)
    };
    match (known, named) {
        (Some(known), _) if given.is_empty() => Ok(known),
        (None, _) if given.is_empty() => Err("which don't say what is supported".into()),
        (_, Some(named)) if denies(named) || known == Some(1 - named) => {
            Err(format!("which contradict {}", listed(given)))
        }
        (_, Some(named)) => Ok(named),
        (_, None) => Err(format!("which can't be read as {}", listed(given))),
    }
}

fn refusal(model: &str, own: &[String], why: &str, remedy: &str) -> Error {
    Error::usage(format!("the model {} has the labels {}, {why}", quoted(model), listed(own)), remedy)
}

/// `None` for a name that is no checker's or tagger's label.
pub(super) fn is_supported(name: &str) -> Option<bool> {
    match nli::letters(name).as_str() {
        "supported" => Some(true),
        "unsupported" | "notsupported" | "hallucinated" | "hallucination" => Some(false),
        _ => None,
    }
}

fn unsupported_at(names: &[String]) -> Option<usize> {
    match names.iter().map(|name| is_supported(name)).collect::<Option<Vec<_>>>()?[..] {
        [false, true] => Some(0),
        [true, false] => Some(1),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNNAMED: &str = "LABEL_0,LABEL_1";
    const LETTUCE: &str = "KRLabsOrg/lettucedect-base-modernbert-en-v1";

    fn names(list: &str) -> Vec<String> {
        list.split_terminator(',').map(String::from).collect()
    }

    #[test]
    fn a_tagger_s_labels_are_named_or_published_and_never_guessed() {
        for (model, own, given, expected) in [
            ("a/b", "supported,HALLUCINATED", "", Ok(1)),
            ("a/b", "not_supported,supported", "", Ok(0)),
            ("a/b", UNNAMED, "unsupported,supported", Ok(0)),
            (LETTUCE, UNNAMED, "", Ok(1)),
            (LETTUCE, "hallucinated,supported", "", Ok(0)),
            (LETTUCE, UNNAMED, "unsupported,supported", Err("contradict")),
            ("a/b", "hallucination,O", "supported,unsupported", Err("contradict")),
            ("a/b", "hallucination,O", "unsupported,supported", Ok(0)),
            ("someone/lettucedect-copy", UNNAMED, "", Err("don't say")),
            (CHECKERS[0], UNNAMED, "", Err("don't say")),
            ("a/b", UNNAMED, "supported,supported", Err("can't be read")),
            (LETTUCE, "O,B-PER,I-PER", "supported,unsupported", Err("tags tokens as")),
        ] {
            match (of_tagger(model, &names(own), &names(given)), expected) {
                (Err(error), Err(why)) => assert!(error.cause().contains(why), "{error}"),
                (place, _) => assert_eq!(place.ok(), expected.ok(), "{model} {own} {given}"),
            }
        }
    }

    #[test]
    fn a_checker_is_told_from_an_nli_model_by_its_labels() {
        for (model, own, given, expected) in [
            (CHECKERS[1], "0,1", "", Ok(Some(0))),
            ("a/b", "0,1", "unsupported,supported", Ok(Some(0))),
            ("a/b", "supported,unsupported", "", Ok(Some(1))),
            ("a/b", "entailment,not_entailment", "", Ok(None)),
            ("a/b", "LABEL_0,LABEL_1,LABEL_2", "", Ok(None)),
            ("a/b", UNNAMED, "entailment,not_entailment", Ok(None)),
            ("a/b", UNNAMED, "", Err("don't say")),
            ("a/b", "NEGATIVE,POSITIVE", "", Err("don't say")),
            (CHECKERS[0], "0,1", "supported,unsupported", Err("contradict")),
            (CHECKERS[0], "0,1", "entailment,not_entailment", Err("contradict")),
        ] {
            match (of_checker(model, &names(own), &names(given)), expected) {
                (Err(error), Err(why)) => assert!(error.cause().contains(why), "{error}"),
                (place, _) => assert_eq!(place.ok(), expected.ok(), "{model} {own} {given}"),
            }
        }
    }
}
