//! What each kind of model is given, on small random ones.

use falsum_stats::Rng;
use serde_json::json;

use super::*;
use crate::TooLong;
use crate::engine::Task;
use crate::synthetic::{self, Shape};

const WINDOW: usize = 160;
const SEPARATOR: u32 = 2;

fn load(class: &str, labels: &'static [&'static str]) -> Verifier {
    let (folder, runtime) = (tempfile::tempdir().unwrap(), Runtime { cache: false, ..Runtime::default() });
    let shape =
        Shape { hidden: 24, heads: 3, layers: 2, window: WINDOW, labels, ..crate::synthetic::EMBEDDER };
    shape.save(folder.path(), 1).unwrap();
    let path = folder.path().join("config.json");
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("Sequence", class)).unwrap();
    Verifier::load(folder.path().to_str(), &[], &runtime).unwrap()
}

fn tagger(labels: &'static [&'static str]) -> Tagger {
    let Verifier::Tagger(tagger) = load("Token", labels) else { panic!("it isn't a tagger") };
    tagger
}

fn checker() -> Checker {
    let Verifier::Checker(checker) = load("Sequence", &["unsupported", "supported"]) else {
        panic!("no checker")
    };
    checker
}

fn tag(tagger: &Tagger, passages: &[&str], text: &str) -> Tagged {
    tagger.tag(&[Answer { passages: passages.into(), question: None, text }]).unwrap().remove(0).unwrap()
}

/// Whether every three tokens in a row of `whole` are in one of the `parts`.
fn is_covered(whole: &[u32], parts: &[&[u32]]) -> bool {
    whole.windows(3).all(|run| parts.iter().any(|part| part.windows(3).any(|own| own == run)))
}

#[test]
fn a_tagger_reads_all_of_any_source_and_answer_within_its_window() {
    let (tagger, rng) = (tagger(&["supported", "unsupported"]), &mut Rng::new(1));
    let tokenizer = &tagger.engine.tokenizer;
    for case in 0..40 {
        let mut text = |most: usize| synthetic::text(1 + rng.below(most), rng) + " [SEP]";
        let passages: Vec<_> = (0..=case % 5).map(|_| text(if case % 3 == 0 { 300 } else { 50 })).collect();
        let (question, answer) = ((case % 2 == 0).then(|| text(5)), text(200));
        let (_, sequences) = tagger.sequences([&json!([question, passages]).to_string(), &answer]).unwrap();
        let (prompts, pieces): (Vec<_>, Vec<_>) =
            sequences.iter().map(|own| own.ids.split_at(own.pooled_from)).unzip();
        assert!(passages.iter().all(|passage| is_covered(&tokenizer.ids(passage).unwrap(), &prompts)));
        assert!(is_covered(&tokenizer.ids(&answer).unwrap(), &pieces));
        for sequence in &sequences {
            assert!(sequence.len() <= WINDOW);
            assert_eq!(sequence.ids.iter().filter(|&&id| id == SEPARATOR).count(), 2);
        }
    }
}

#[test]
fn an_answer_that_fits_beside_its_prompt_is_read_whole() {
    let (tagger, answer) = (tagger(&["supported", "unsupported"]), synthetic::text(120, &mut Rng::new(5)));
    let (_, sequences) = tagger.sequences([&json!([null, ["the water"]]).to_string(), &answer]).unwrap();
    assert_eq!((sequences.len(), tag(&tagger, &["the water"], &answer).tokens.len()), (1, 120));
}

#[test]
fn each_token_has_its_bytes_and_the_same_doubt_in_any_batch() {
    let (tagger, rng) = (tagger(&["supported", "unsupported"]), &mut Rng::new(2));
    let texts = [1, 300, 40, 79].map(|words| format!("Zoë 東京🙂  {}", synthetic::text(words, rng)));
    let answers = texts.each_ref().map(|text| Answer { passages: vec!["the water"], question: None, text });
    for (text, together) in texts.iter().zip(tagger.tag(&answers).unwrap()) {
        let alone = tag(&tagger, &["the water"], text);
        assert!(alone.tokens.iter().map(|token| &text[token.span.clone()]).eq(text.split_whitespace()));
        assert!(alone.tokens.iter().all(|token| 0.0 < token.doubt && token.doubt < 1.0));
        assert_eq!(together, Ok(alone));
    }
}

#[test]
fn support_in_one_window_is_enough_and_labels_give_the_direction() {
    let (forward, backward) =
        (tagger(&["supported", "hallucinated"]), tagger(&["hallucinated", "supported"]));
    let rng = &mut Rng::new(3);
    let [first, second, answer] = [100, 100, 20].map(|words| synthetic::text(words, rng));
    let [both, one, other] =
        [&[&*first, &second][..], &[&first], &[&second]].map(|passages| tag(&forward, passages, &answer));
    assert_eq!((both.windows, one.windows), (2, 1));
    for (index, turned) in tag(&backward, &[&first], &answer).tokens.iter().enumerate() {
        let [both, one, other] = [&both, &one, &other].map(|tagged| tagged.tokens[index].doubt);
        assert!(one != other && both == one.min(other) && (one + turned.doubt - 1.0).abs() < 1e-12);
    }
}

#[test]
fn what_a_tagger_can_t_read_whole_is_refused() {
    let (tagger, long, huge) =
        (tagger(&["supported", "unsupported"]), "the ".repeat(9000), "a".repeat(2 << 20));
    for (source, question, text, why) in [
        (&*huge, None, "the", TooLong::Source),
        ("the", Some(&*long), "the", TooLong::Question),
        (&long, None, &long, TooLong::Together),
    ] {
        assert_eq!(tagger.tag(&[Answer { passages: vec![source], question, text }]).unwrap(), [Err(why)]);
    }
}

#[test]
fn a_checker_reads_one_text_and_never_cuts_the_claim() {
    let (checker, rng) = (checker(), &mut Rng::new(4));
    let (chunk, claim) = (synthetic::text(400, rng), synthetic::text(30, rng) + " [SEP]");
    let (_, sequences) = checker.sequences([&chunk, &claim]).unwrap();
    let ids = |text| checker.engine.tokenizer.ids(text).unwrap();
    let ending = [vec![SEPARATOR], ids(&claim), vec![SEPARATOR]].concat();
    let windows: Vec<_> = sequences.iter().map(|own| own.ids.strip_suffix(&ending[..]).unwrap()).collect();
    assert!(is_covered(&ids(&chunk), &windows) && !ids(&claim).contains(&SEPARATOR));
    assert!(sequences.iter().all(|own| own.len() == WINDOW && own.segments().all(|segment| segment == 0)));
    assert_eq!(checker.doubts(vec![[&claim, &chunk]]).unwrap(), [Err(TooLong::Candidate)]);
}

#[test]
fn chunks_are_runs_of_sentences_of_up_to_400_tokens() {
    let [a, b, c, d] = [("the ", 150), ("of ", 250), ("and ", 1), ("to ", 500)]
        .map(|(word, count)| word.repeat(count).trim().to_owned());
    let chunks = checker().chunks(&format!("{a}\n{b}|{c}|{c}|{d}\n"), |line| line.split('|').collect());
    assert_eq!(chunks.unwrap(), Ok(vec![format!("{a}\n{b}"), format!("{c} {c}"), d]));
}
