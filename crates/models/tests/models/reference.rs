//! Random models against what sentence-transformers made of them, so that CI needs no PyTorch.
//!
//! The test leaves its models in the build's `tmp/reference`. If `synthetic` changes them,
//! `benches/peers/model_reference.py` takes that folder and writes `reference.json` again.

use std::path::Path;

use falsum_models::synthetic::{self, Shape};
use falsum_models::{Embedder, Nli, Reranker};
use falsum_stats::Rng;
use serde_json::{Value, json};

use crate::uncached;

const SMALL: Shape = Shape { hidden: 12, heads: 2, layers: 4, window: 700, ..synthetic::EMBEDDER };
const MODERNBERT: Shape = Shape { model_type: "modernbert", ..SMALL };
const MODELS: [(&str, Shape); 5] = [
    ("mpnet-embedder", Shape { model_type: "mpnet", ..SMALL }),
    ("modernbert-embedder", MODERNBERT),
    ("modernbert-nli", Shape { labels: synthetic::NLI.labels, ..MODERNBERT }),
    ("modernbert-reranker", Shape { labels: synthetic::RERANKER.labels, ..MODERNBERT }),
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
        _ => {
            let answers = Nli::load(name, &[], &runtime).unwrap().classify(&pairs).unwrap();
            let windows = answers.into_iter().flat_map(Result::unwrap);
            windows.map(|of| vec![of.contradiction.unwrap(), of.entailment, of.neutral]).collect()
        }
    }
}

#[test]
fn random_models_give_what_sentence_transformers_gave() {
    let (root, mut rng) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("reference"), Rng::new(5));
    let texts = [7, 150, 640].map(|tokens| synthetic::text(tokens, &mut rng));
    MODELS.iter().for_each(|(name, shape)| shape.save(&root.join(name), 9).unwrap());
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
