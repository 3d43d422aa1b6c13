//! `falsum route serve`, over HTTP.

mod client;
mod faults;
mod guards;

use serde_json::{Value, json};

use super::{CASCADE, CRITICS, FIT, cells, labelled};
use crate::calibrate::simulated;
use crate::support::{Scratch, number, repository};
use client::Served;

/// `keywords` stops a turnip, and then a `grade` from 1 to 5 decides.
fn with_sample_policy() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("policy.json", include_str!("../policy-v1.json"));
    scratch
}

/// Each stage is a critic, the highest score that passes and the lowest that stops.
fn with_policy(stages: &[(&str, Option<f64>, f64)]) -> Scratch {
    let scratch = with_sample_policy();
    let mut policy: Value = serde_json::from_str(&scratch.read("policy.json")).unwrap();
    let stage = |&(critic, pass_up_to, stop_from): &(&str, Option<f64>, f64)| {
        let mut stage = policy["stages"][0].clone();
        (stage["critic"], stage["built_in"]) = (json!(critic), json!((critic != "own").then_some(critic)));
        (stage["pass_up_to"], stage["stop_from"]) = (json!(pass_up_to), json!(stop_from));
        stage
    };
    policy["stages"] = stages.iter().map(stage).collect();
    policy["scoring"]["source"] = "source".into();
    scratch.write("policy.json", policy.to_string());
    scratch
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Posts each row alone, from several clients at once.
fn post_each(served: &Served, rows: &[Value], clients: usize) -> Vec<Value> {
    std::thread::scope(|scope| {
        let post = |rows: &[Value]| Vec::from_iter(rows.iter().map(|row| served.post(row).json(200)));
        let shares = rows.chunks(rows.len().div_ceil(clients));
        let clients: Vec<_> = shares.map(|rows| scope.spawn(move || post(rows))).collect();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    })
}

fn simulated_rows(seed: u64, rows: usize, stop_rate: f64) -> Vec<Value> {
    let row = |cells: Vec<&str>| {
        let [stop, cheap, dear] = [1, 4, 5].map(|column| cells[column].parse::<f64>().unwrap());
        json!({ "id": cells[0], "stop": stop as u8, "cheap": cheap, "dear": dear })
    };
    cells(&simulated(seed, rows, stop_rate, &CRITICS)).into_iter().map(row).collect()
}

fn fitted() -> Scratch {
    let scratch = labelled(4_000, 0.5);
    scratch.run(&format!("{FIT} {CASCADE}")).exits(0);
    scratch
}

#[test]
fn ready_scores_are_decided_as_apply_decides_them_and_the_log_is_a_table() {
    let (scratch, mut rows) = (fitted(), simulated_rows(2, 600, 0.5));
    rows[3]["cheap"] = Value::Null;
    scratch.write("new.json", json!(rows).to_string());
    scratch.run("route apply policy.json new.json -o out.jsonl").exits(0);
    let served = Served::start(&scratch, "--log log.jsonl");
    let answers = post_each(&served, &rows, 8);
    for (answer, applied) in answers.iter().zip(json_lines(&scratch.read("out.jsonl"))) {
        assert_eq!(
            [&answer["decision"], &answer["decided_by"]],
            [&applied["decision"], &applied["decided_by"]]
        );
    }
    assert!(answers.iter().any(|answer| answer["decided_by"] == "dear"));
    let stops =
        answers.iter().filter(|own| own["decision"] == "stop" && own["decided_by"] == "cheap").count();
    assert_eq!(served.metric(r#"decisions_total{decision="stop",decided_by="cheap"}"#), stops as f64);
    assert_eq!(served.metric("decide_seconds_count"), 600.0);
    assert_eq!(served.get("/health").json(200)["status"], "ok");
    assert_eq!(served.stop().exits(0).stderr, "");

    // A second server adds to the log, and a list gets a list.
    let served = Served::start(&scratch, "--log log.jsonl");
    assert_eq!(served.post(json!(rows[..50])).json(200), json!(answers[..50]));
    assert_eq!(served.post("[]").json(200), json!([]));
    assert_eq!(json_lines(&scratch.read("log.jsonl")).len(), 650);
    scratch.run("estimate log.jsonl --label stop --critic dear --json").exits(0);
    let again = scratch.run("route apply policy.json log.jsonl --json");
    assert_eq!(number(&again.exits(0).json(), "/rows"), 650.0);
}

#[test]
fn a_model_gets_concurrent_rows_in_batches_and_only_those_that_reach_it() {
    let scratch = with_policy(&[("novel", None, 0.5), ("unsupported", Some(0.3), 0.7)]);
    scratch.write("new.csv", std::fs::read(repository().join("datasets/demo/answers.csv")).unwrap());
    let ran = scratch.run("route apply policy.json new.csv --explain -o out.jsonl --html page.html --json");
    if ran.was_blocked() {
        return;
    }
    let reached = number(&ran.exits(0).json(), "/stages/1/reached");
    let applied = json_lines(&scratch.read("out.jsonl"));
    let rows: Vec<_> =
        applied.iter().map(|row| json!({ "Source": [row["source"]], "answer": row["answer"] })).collect();
    let served = Served::start(&scratch, "--log log.jsonl");
    let answers = post_each(&served, &rows, rows.len());
    for (answer, applied) in answers.iter().zip(&applied) {
        assert_eq!(
            [&answer["decision"], &answer["decided_by"]],
            [&applied["decision"], &applied["decided_by"]]
        );
        assert_eq!(answer["explanations"]["novel"]["sentence"], applied["novel_sentence"]);
    }
    assert!(reached > 4.0 && reached < rows.len() as f64, "{reached}");
    assert_eq!(served.metric(r#"batched_rows_total{critic="unsupported"}"#), reached);
    assert!(served.metric(r#"batches_total{critic="unsupported"}"#) < reached);
    assert!(!scratch.path(".served").exists(), "live traffic reached the cache");
    let page = scratch.read("page.html");
    assert!(
        page.contains("The answers, worst first") && page.contains(", stopped") && page.contains(", passed")
    );

    // A row alone has the same bits as in any batch, and the log has them too.
    let row = answers.iter().position(|answer| answer["decided_by"] == "unsupported").unwrap();
    assert_eq!(served.post(&rows[row]).json(200), answers[row]);
    let logged = json_lines(&scratch.read("log.jsonl")).pop().unwrap();
    assert_eq!(logged["unsupported"], answers[row]["scores"]["unsupported"]);
    assert_eq!(logged["novel_sentence"], applied[row]["novel_sentence"]);
}

#[test]
fn a_hundred_odd_scores_warn_though_they_come_one_at_a_time() {
    let scratch = fitted();
    let served = Served::start(&scratch, "");
    served.post(json!(simulated_rows(2, 1000, 0.5))).json(200);
    assert_eq!(served.metric(r#"scores_shifted{critic="cheap"}"#), 0.0);
    post_each(&served, &simulated_rows(3, 100, 0.99), 1);
    assert_eq!(served.metric(r#"scores_shifted{critic="cheap"}"#), 1.0);
    assert_eq!(served.get("/health").json(200)["warnings"][0], "scores-shifted");
    assert_eq!(served.stop().stderr.matches("reach `cheap` no longer look like").count(), 1);
}

#[test]
fn a_row_that_lacks_a_later_score_is_deferred_and_says_why() {
    let scratch = with_sample_policy();
    let served = Served::start(&scratch, "");
    let answer = served.post(json!({ "answer": "Hello" })).json(200);
    assert_eq!(
        (&answer["decision"], &answer["unscored"]["grade"]),
        (&json!("defer"), &json!("the row has no score `grade`"))
    );
    let answer = served.post(r#"{"keywords": NaN, "grade": "5"}"#).json(200);
    assert_eq!(
        (&answer["decision"], &answer["scores"]),
        (&json!("pass"), &json!({ "grade": 0.0, "keywords": null }))
    );
    assert_eq!(served.post(json!({ "answer": "Hello", "grade": 99 })).json(200)["decision"], "defer");
}

#[test]
fn the_description_has_the_policys_fields_and_every_field_of_an_answer() {
    let scratch = with_sample_policy();
    let served = Served::start(&scratch, "");
    let schemas = &served.get("/openapi.json").json(200)["components"]["schemas"];
    let names = |object: &Value| Vec::from_iter(object.as_object().unwrap().keys().cloned());
    assert_eq!(names(&schemas["Row"]["properties"]), ["answer", "keywords", "grade"]);
    assert_eq!(
        names(&schemas["Answer"]["properties"]),
        names(&served.post(json!({ "answer": "turnip" })).json(200))
    );
}

#[test]
fn a_log_of_the_first_format_is_added_to() {
    let scratch = with_sample_policy();
    let sample = include_str!("log-v1.jsonl");
    scratch.write("log.jsonl", sample.trim_end());
    Served::start(&scratch, "--log log.jsonl").post(json!({ "id": 7, "answer": "A turnip" })).json(200);
    let [old, mut new] = <[Value; 2]>::try_from(json_lines(&scratch.read("log.jsonl"))).unwrap();
    for changing in ["decided_at", "policy_sha256"] {
        assert_eq!(new[changing].as_str().map(str::len), old[changing].as_str().map(str::len));
        new[changing] = old[changing].clone();
    }
    assert_eq!(new, old);
}

#[test]
fn the_manuals_request_gets_the_manuals_answer() {
    let page = std::fs::read_to_string(repository().join("docs/serve.md")).unwrap();
    let between = |start: &str, end: &str| page.split_once(start).unwrap().1.split_once(end).unwrap().0;
    let scratch = with_policy(&[("novel", Some(0.01), 0.34)]);
    let answer = Served::start(&scratch, "--source context").post(between("-d '", "'")).json(200);
    let mut shown: Value = serde_json::from_str(between("```json", "```")).unwrap();
    falsum_testkit::assert_close(number(&answer, "/scores/novel"), number(&shown, "/scores/novel"), 1e-9);
    shown["scores"]["novel"] = answer["scores"]["novel"].clone();
    assert_eq!(answer, shown);
}
