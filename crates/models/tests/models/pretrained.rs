//! The default models against PyTorch's outputs.

use falsum_evidence::{ErrorKind, Result};
use falsum_models::{Embedder, Nli, Reranker};
use falsum_testkit::assert_close;
use serde_json::Value;

use crate::uncached;

fn unless_blocked<T>(loaded: Result<T>) -> Option<T> {
    match loaded {
        Err(error) if error.kind() == ErrorKind::Blocked => {
            falsum_testkit::skip(error);
            None
        }
        loaded => Some(loaded.unwrap()),
    }
}

fn json_lines(path: &std::path::Path) -> Vec<Value> {
    let text = falsum_data::input::read_text(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn data_lines(folder: &str, file: &str) -> Option<Vec<Value>> {
    Some(json_lines(
        &falsum_data::input::with_or_without_gz(&falsum_testkit::data(folder)?.join(file)).unwrap(),
    ))
}

#[test]
fn embeddings_equal_pytorch_s_alone_and_in_a_batch() {
    let Some(vectors) = falsum_testkit::vectors("minilm-scifact-queries-16.jsonl") else { return };
    let Some(queries) = data_lines("scifact", "queries.jsonl") else { return };
    let Some(embedder) = unless_blocked(Embedder::load(None, &uncached())) else { return };
    let vectors = json_lines(&vectors);
    let text =
        |id: &Value| queries.iter().find(|query| query["_id"] == *id).unwrap()["text"].as_str().unwrap();
    let texts: Vec<_> = vectors.iter().map(|vector| text(&vector["query"])).collect();
    let together = embedder.queries(&texts).unwrap();
    assert_eq!((together.dim(), embedder.window()), ((16, 384), 256));
    for ((row, vector), text) in together.rows().into_iter().zip(&vectors).zip(texts) {
        assert_eq!(embedder.queries(&[text]).unwrap().row(0), row);
        for (index, &value) in row.iter().enumerate() {
            assert_close(value.into(), vector["embedding"][index].as_f64().unwrap(), 1e-5);
        }
    }
}

#[test]
fn nli_probabilities_equal_pytorch_s_alone_and_in_a_batch() {
    let Some(vectors) = falsum_testkit::vectors("nli-snli-250.csv") else { return };
    let Some(snli) = data_lines("snli", "snli_1.0_test.jsonl") else { return };
    let Some(nli) = unless_blocked(Nli::load(None, &[], &uncached())) else { return };
    let table = std::fs::read_to_string(vectors).unwrap();
    let rows: Vec<Vec<f64>> = table
        .lines()
        .skip(1)
        .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect();
    let sentence = |row: f64, field| snli[row as usize][field].as_str().unwrap();
    let pairs: Vec<_> =
        rows.iter().map(|row| (sentence(row[0], "sentence1"), sentence(row[0], "sentence2"))).collect();
    let answers = nli.classify(&pairs).unwrap();
    assert_eq!(answers.len(), 250);
    for (answer, row) in answers.iter().zip(&rows) {
        let [window] = answer.as_ref().unwrap()[..] else { panic!("a short pair has one window") };
        assert_close(window.contradiction.unwrap(), row[1], 1e-4);
        assert_close(window.entailment, row[2], 1e-4);
        assert_close(window.neutral, row[3], 1e-4);
    }
    assert_eq!(nli.classify(&pairs[7..8]).unwrap(), answers[7..8]);
}

/// The expected logits are sentence-transformers 6.3's, on PyTorch 2.13.
#[test]
fn reranker_scores_equal_pytorch_s() {
    let Some(reranker) = unless_blocked(Reranker::load(None, &uncached())) else { return };
    let (query, long) = ("Why do leaves fall?", "Prices fell in May. ".repeat(200));
    let scores =
        reranker.score(&[(query, "Trees shed their leaves to save water."), (query, &long)]).unwrap();
    assert_close(scores[0].into(), -1.791_289, 1e-4);
    assert_close(scores[1].into(), -7.228_793, 1e-4);
}
