//! Random models against what sentence-transformers or transformers made of them, so that CI needs no PyTorch.
//!
//! The test leaves its models in the build's `tmp/reference`. If `synthetic` changes them,
//! `benches/peers/model_reference.py` takes that folder and writes `reference.json` again.

use std::path::Path;

use falsum_models::synthetic::{self, Shape};
use falsum_models::{Answer, Embedder, Nli, Reranker, Verifier};
use falsum_stats::Rng;
use serde_json::{Value, json};

use crate::uncached;

const SMALL: Shape = Shape { hidden: 12, heads: 2, layers: 4, window: 700, ..synthetic::EMBEDDER };
const MODERNBERT: Shape = Shape { model_type: "modernbert", ..SMALL };
const VERDICTS: &[&str] = &["supported", "unsupported"];
const MODELS: [(&str, Shape); 8] = [
    ("mpnet-embedder", Shape { model_type: "mpnet", ..SMALL }),
    ("modernbert-embedder", MODERNBERT),
    ("modernbert-nli", Shape { labels: synthetic::NLI.labels, ..MODERNBERT }),
    ("modernbert-reranker", Shape { labels: synthetic::RERANKER.labels, ..MODERNBERT }),
    ("modernbert-tagger", Shape { labels: VERDICTS, ..MODERNBERT }),
    ("bert-tagger", Shape { labels: VERDICTS, ..SMALL }),
    ("roberta-checker", Shape { model_type: "roberta", labels: VERDICTS, ..SMALL }),
    ("qwen3-embedder", Shape { model_type: "qwen3", heads: 4, head_size: Some(10), ..SMALL }),
];

/// A row for each text: its vector, or with the first text after it, its logit or its probabilities.
fn outputs(folder: &Path, labels: usize, texts: &[String]) -> Vec<Vec<f64>> {
    let (name, runtime) = (folder.to_str(), uncached());
    let pairs: Vec<_> = texts.iter().map(|text| (text, &texts[0])).collect();
    match labels {
        0 => {
            let vectors = Embedder::load(name, &runtime).unwrap().documents(texts).unwrap();
            vectors.rows().into_iter().map(|row| row.iter().map(|&value| value.into()).collect()).collect()
        }
        1 => {
            let logits = Reranker::load(name, &runtime).unwrap().score(&pairs).unwrap();
            logits.into_iter().map(|logit| vec![logit.into()]).collect()
        }
        2 => texts.iter().map(|text| doubts(name, text, &texts[0])).collect(),
        _ => {
            let answers = Nli::load(name, &[], &runtime).unwrap().classify(&pairs).unwrap();
            let windows = answers.into_iter().flat_map(Result::unwrap);
            windows.map(|of| vec![of.contradiction.unwrap(), of.entailment, of.neutral]).collect()
        }
    }
}

/// One for the answer, or one for each of its tokens.
fn doubts(name: Option<&str>, source: &str, text: &str) -> Vec<f64> {
    match Verifier::load(name, &[], &uncached()).unwrap() {
        Verifier::Checker(model) => vec![model.doubts(vec![[source, text]]).unwrap()[0].unwrap()],
        Verifier::Tagger(model) => {
            let tagged = model.tag(&[Answer { passages: vec![source], question: None, text }]);
            tagged.unwrap().remove(0).unwrap().tokens.iter().map(|token| token.doubt).collect()
        }
        Verifier::Nli(_) => panic!("its labels are no NLI model's"),
    }
}

#[test]
fn random_models_give_what_sentence_transformers_gave() {
    let (root, mut rng) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("reference"), Rng::new(5));
    let texts = [7, 150, 640].map(|tokens| synthetic::text(tokens, &mut rng));
    for (name, shape) in MODELS {
        shape.save(&root.join(name), 9).unwrap();
        if name.ends_with("tagger") {
            let path = root.join(name).join("config.json");
            std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("Sequence", "Token"))
                .unwrap();
        }
    }
    std::fs::write(root.join("texts.json"), json!(texts).to_string()).unwrap();
    let reference: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    for (name, shape) in MODELS {
        let expected: Vec<Vec<f64>> = serde_json::from_value(reference[name].clone()).unwrap();
        let (actual, expected) =
            (outputs(&root.join(name), shape.labels.len(), &texts).concat(), expected.concat());
        assert_eq!(actual.len(), expected.len(), "{name}");
        actual.into_iter().zip(expected).for_each(|(a, b)| falsum_testkit::assert_close(a, b, 2e-5));
    }
}
