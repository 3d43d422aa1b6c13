//! The critics that run a local model.

use falsum_models::synthetic::{self, Shape};
use falsum_testkit::assert_close;
use serde_json::{Value, json};

use super::{rows, scores};
use crate::support::{Scratch, number};

const BOTH: &str = "--critic contradiction unsupported -o out.jsonl --no-cache --json";

fn write_lines(scratch: &Scratch, rows: impl IntoIterator<Item = Value>) {
    scratch.write("items.jsonl", rows.into_iter().map(|row| format!("{row}\n")).collect::<String>());
}

#[test]
fn both_nli_critics_come_from_one_pass_and_match_pytorch() {
    let Some(vectors) = falsum_testkit::vectors("nli-snli-250.csv") else { return };
    let Some(snli) = falsum_testkit::data("snli/snli_1.0_test.jsonl.gz") else { return };
    let snli =
        std::io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(snli).unwrap())).unwrap();
    let (snli, vectors) = (Vec::from_iter(snli.lines()), std::fs::read_to_string(vectors).unwrap());
    let parse = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>();
    let expected: Vec<_> = vectors.lines().skip(1).take(24).map(parse).collect();
    let scratch = Scratch::new();
    write_lines(&scratch, expected.iter().map(|row| serde_json::from_str(snli[row[0] as usize]).unwrap()));

    let ran = scratch.run(&format!("score items.jsonl --source sentence1 --candidate sentence2 {BOTH}"));
    if ran.was_blocked() {
        return;
    }
    for (row, expected) in rows(&scratch).iter().zip(&expected) {
        assert_close(number(row, "/contradiction"), expected[1], 1e-4);
        assert_close(number(row, "/unsupported"), 1.0 - expected[2], 1e-4);
    }
    let report = ran.exits(0).json();
    assert_eq!(report["critics"]["unsupported"]["scored"], 24);
    assert_eq!(report["timings"]["unsupported"]["computed"], 24);
    assert_eq!(report["timings"]["unsupported"], report["timings"]["contradiction"]);
}

#[test]
fn a_long_source_is_scored_by_its_extreme_windows() {
    let filler = |day| format!("On day {day} the clerk filed the usual reports and watered the plants.");
    let plain: Vec<_> = (1..40).map(filler).collect();
    let extended = [plain.clone(), vec!["The museum's roof is made of copper.".into(); 3]].concat();
    let claim = "The museum has a copper roof.";
    let items = [(&plain, claim), (&extended, claim), (&plain, &"word ".repeat(900))];
    let scratch = Scratch::new();
    write_lines(&scratch, items.map(|(contexts, answer)| json!({ "contexts": contexts, "answer": answer })));

    let ran = scratch.run(&format!("score items.jsonl --source contexts --candidate answer {BOTH}"));
    if ran.was_blocked() {
        return;
    }
    assert_eq!(ran.exits(0).json()["critics"]["unsupported"]["windows"], 4);
    assert!(ran.finding("windowed-sources").is_some() && ran.finding("unscored").unwrap().contains("line 3"));
    // The two sources share their first window, which contradicts most. Only the last holds any support.
    let (unsupported, contradiction) = (scores(&scratch, "unsupported"), scores(&scratch, "contradiction"));
    assert!(unsupported[1].unwrap() < unsupported[0].unwrap() - 0.01, "{unsupported:?}");
    assert_close(contradiction[1].unwrap(), contradiction[0].unwrap(), 1e-4);
    assert_eq!(unsupported[2], None);
}

/// A `.json` output is never written in batches, so it shows what the whole table gives.
#[test]
fn a_large_file_is_scored_in_batches_as_it_would_be_whole() {
    let scratch = Scratch::new();
    Shape { hidden: 24, heads: 3, layers: 1, ..synthetic::NLI }.save(&scratch.path("tiny"), 1).unwrap();
    let row = |row: usize| {
        let candidate = if row == 5000 { String::new() } else { "water ".repeat(1 + row % 11) };
        let more = if row < 8500 { "early" } else { "late" };
        json!({ "a": "the ".repeat(1 + row % 7), "b": candidate, more: "x".repeat(1000) })
    };
    write_lines(&scratch, (0..9000).map(row));
    let line = "score items.jsonl --critic unsupported --source a --candidate b --model tiny --json -o";
    let [whole, lines, _] = ["out.json", "out.jsonl", "out.csv"].map(|name| scratch.run_with(line, [name]));
    let expected: Vec<Value> = serde_json::from_str(&scratch.read("out.json")).unwrap();
    assert!(rows(&scratch) == expected);
    assert!(lines.finding("unscored").unwrap().contains("line 5001"));
    assert_eq!(lines.finding("unscored"), whole.finding("unscored"));
    for field in ["rows", "critics"] {
        assert_eq!(lines.exits(0).json()[field], whole.exits(0).json()[field]);
    }
    let cell =
        |value: &Value| value.as_str().map_or_else(|| value.to_string().replace("null", ""), String::from);
    let as_csv = |row: &Value| Vec::from_iter(row.as_object().unwrap().values().map(cell)).join(",");
    let header = "a,b,early,late,unsupported".to_owned();
    assert!(scratch.read("out.csv").lines().eq(std::iter::once(header).chain(expected.iter().map(as_csv))));
}

#[test]
fn distance_is_one_minus_the_cosine_of_the_reference_embeddings() {
    let Some(vectors) = falsum_testkit::vectors("minilm-scifact-queries-16.jsonl") else { return };
    let Some(texts) = falsum_testkit::data("scifact/queries.jsonl") else { return };
    let [queries, texts] = [vectors, texts].map(|path| -> Vec<Value> {
        std::fs::read_to_string(path)
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    });
    let text = |query: &Value| &texts.iter().find(|text| text["_id"] == query["query"]).unwrap()["text"];
    let scratch = Scratch::new();
    write_lines(&scratch, queries.iter().map(|query| json!({ "a": text(&queries[0]), "b": text(query) })));

    let ran = scratch.run("score items.jsonl --critic distance --source a --candidate b -o out.jsonl");
    if ran.was_blocked() {
        return;
    }
    ran.exits(0).prints("all-MiniLM-L6-v2");
    let embedding = |query: &Value| serde_json::from_value::<Vec<f64>>(query["embedding"].clone()).unwrap();
    for (query, distance) in queries.iter().zip(scores(&scratch, "distance")) {
        let cosine: f64 = embedding(query).iter().zip(embedding(&queries[0])).map(|(a, b)| a * b).sum();
        assert_close(distance.unwrap(), (1.0 - cosine).clamp(0.0, 1.0), 1e-4);
    }
}
