//! `ungrounded` with a model that marks spans, and with a two-label checker. Both have random weights.

use falsum_models::synthetic::{self, Shape};
use falsum_stats::Rng;
use falsum_testkit::assert_close;
use serde_json::{Value, json};

use super::{rows, scores};
use crate::support::{Scratch, number};

const SCORE: &str = "score items.jsonl --source source --candidate answer -o out.jsonl --json";
const TAGGER: &str = "--model ungrounded=tagger --nli-labels supported,unsupported";
const CHECKER: &str = "--model ungrounded=checker --nli-labels unsupported,supported";

/// With both models, whose labels have no names.
fn items(rows: impl IntoIterator<Item = Value>) -> Scratch {
    let scratch = Scratch::new();
    let shape =
        Shape { hidden: 24, heads: 3, layers: 2, labels: &["LABEL_0", "LABEL_1"], ..synthetic::RERANKER };
    ["tagger", "checker"].iter().for_each(|name| shape.save(&scratch.path(name), 1).unwrap());
    scratch.write("tagger/config.json", scratch.read("tagger/config.json").replace("Sequence", "Token"));
    scratch.write("items.jsonl", rows.into_iter().map(|row| format!("{row}\n")).collect::<String>());
    scratch
}

fn answers(count: usize) -> Vec<Value> {
    let rng = &mut Rng::new(1);
    let row = |_| {
        let [first, second, question, answer] = [30, 20, 5, 6].map(|words| synthetic::text(words, rng));
        json!({ "source": [first, second], "question": question, "answer": format!("Zoë 🙂 {answer}") })
    };
    (0..count).map(row).collect()
}

#[test]
fn a_marked_span_is_explained_in_characters_and_shown_on_the_page() {
    let scratch = items(answers(8));
    let ran = scratch.run(&format!("{SCORE} {TAGGER} --explain --html page.html"));
    assert_eq!(ran.exits(0).json()["timings"]["ungrounded"]["computed"], 8);
    let (first, mut spans) = (rows(&scratch), 0);
    for row in &first {
        let [start, end] = ["/ungrounded_start", "/ungrounded_end"].map(|side| number(row, side) as usize);
        let span: String = row["answer"].as_str().unwrap().chars().take(end).skip(start).collect();
        assert_eq!(row["ungrounded_sentence"], span);
        assert!(row["source"].to_string().contains(row["ungrounded_evidence"].as_str().unwrap()));
        spans += usize::from(row["answer"] != span);
    }
    assert!(spans > 0 && scratch.read("page.html").matches("<mark").count() >= 8);
    let again = scratch.run(&format!("{SCORE} {TAGGER} --explain"));
    assert_eq!(again.exits(0).json()["timings"]["ungrounded"]["computed"], 0);
    assert_eq!(rows(&scratch), first);
}

#[test]
fn a_checker_scores_an_answer_by_its_worst_statement_in_its_best_chunk() {
    let rng = &mut Rng::new(2);
    let [one, other] = [300, 300].map(|words| format!("The {}.", synthetic::text(words, rng)));
    let statements = ["People made the water.", "Some find time for water."];
    let row = |source: &str, answer: &str| json!({ "source": source, "answer": answer });
    let parts = statements.iter().flat_map(|statement| [row(&one, statement), row(&other, statement)]);
    let scratch = items(parts.chain([row(&format!("{one} {other}"), &statements.join(" "))]));
    scratch.run(&format!("{SCORE} {CHECKER} --explain")).exits(0);
    let own: Vec<_> = scores(&scratch, "ungrounded").into_iter().flatten().collect();
    let least = [own[0].min(own[1]), own[2].min(own[3])];
    assert_eq!(own[4], least[0].max(least[1]));
    assert_eq!(rows(&scratch)[4]["ungrounded_sentence"], statements[usize::from(least[1] > least[0])]);

    scratch.run(&format!("{SCORE} --model checker --nli-labels supported,unsupported")).exits(0);
    assert_close(scores(&scratch, "ungrounded")[0].unwrap(), 1.0 - own[0], 1e-12);
}

#[test]
fn a_model_that_could_be_misread_is_refused() {
    let scratch = items(answers(1));
    scratch.run(&format!("{SCORE} --model tagger")).is_refused(&["don't say", "supported,unsupported"]);
    scratch.run(&format!("{SCORE} --model checker")).is_refused(&["don't say", "unsupported,supported"]);
    scratch.run(&format!("{SCORE} {CHECKER} --question question")).is_refused(&["reads the question"]);
    scratch.run(&format!("{SCORE} --critic unsupported --model tagger")).is_refused(&["cross-encoder"]);
    scratch.write("t5/config.json", r#"{ "model_type": "t5" }"#);
    scratch.run(&format!("{SCORE} --model t5")).is_refused(&["T5", "MiniCheck-RoBERTa-Large"]);
}

#[test]
fn a_policy_gives_its_model_the_labels_passages_and_question_that_it_was_fitted_with() {
    let scratch = items(answers(200));
    let mut all = Vec::new();
    for model in [TAGGER, &format!("{TAGGER} --question question"), CHECKER] {
        scratch.run(&format!("{SCORE} {model}")).exits(0);
        // A random model tells nothing apart, so the labels are made to follow it.
        let own: Vec<_> = scores(&scratch, "ungrounded").into_iter().flatten().collect();
        let mean = own.iter().sum::<f64>() / own.len() as f64;
        let label = |score: &f64| format!("{}\n", json!({ "stop": *score > mean, "ungrounded": score }));
        scratch.write("out.jsonl", own.iter().map(label).collect::<String>());
        scratch
            .run("route fit out.jsonl --label stop --critic ungrounded --max-error 0.2 -o policy.json")
            .exits(0);

        let ran = scratch.run("route apply policy.json items.jsonl --no-cache -o out.jsonl --json");
        assert_eq!(ran.exits(0).finding("critics-changed"), None);
        // Other inputs would give other scores, and the decisions wouldn't follow these.
        let severity =
            |row: &Value| ["pass", "defer", "stop"].iter().position(|name| row["decision"] == *name);
        let mut decided: Vec<_> = own.iter().zip(rows(&scratch).iter().map(severity)).collect();
        decided.sort_by(|a, b| a.0.total_cmp(b.0));
        assert!(decided.is_sorted_by_key(|(_, severity)| severity) && decided[20].1 < decided[179].1);
        assert!(!all.contains(&own));
        all.push(own);
    }
}

#[test]
fn labels_stay_with_their_model_and_a_policy_refuses_another_in_its_folder() {
    let scratch = items(answers(200));
    Shape { hidden: 24, heads: 3, layers: 2, ..synthetic::NLI }.save(&scratch.path("nli"), 1).unwrap();
    let nli = "--model unsupported=nli --critic unsupported";
    scratch.run(&format!("{SCORE} {TAGGER} {nli},ungrounded")).exits(0);
    let mut scored = rows(&scratch);
    let mean = scored.iter().map(|row| number(row, "/ungrounded")).sum::<f64>() / 200.0;
    scored.iter_mut().for_each(|row| row["stop"] = (number(row, "/ungrounded") > mean).into());
    scratch.write("out.jsonl", scored.iter().map(|row| format!("{row}\n")).collect::<String>());
    scratch.run(&format!("{} {nli} --replace", SCORE.replace("items", "out"))).exits(0);
    scratch
        .run("route fit out.jsonl --label stop --critic ungrounded --max-error 0.2 -o policy.json")
        .exits(0);

    let apply = "route apply policy.json items.jsonl";
    scratch.run(apply).exits(0);
    scratch.write("tagger/config.json", scratch.read("tagger/config.json").replace("gelu", "relu"));
    scratch.run(apply).is_refused(&["`tagger` has changed"]);
    std::fs::remove_dir_all(scratch.path("tagger")).unwrap();
    scratch.run(apply).is_refused(&["folder `tagger` isn't here"]);
}

#[test]
fn a_source_without_words_is_unscored() {
    let scratch =
        items(["{}", "...", "the water"].map(|source| json!({ "source": source, "answer": "Yes." })));
    scratch.run(&format!("{SCORE} {TAGGER}")).exits(0);
    assert!(scores(&scratch, "ungrounded").iter().map(Option::is_some).eq([false, false, true]));
}
