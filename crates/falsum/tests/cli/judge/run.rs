use serde_json::{Value, json};

use super::check;
use crate::score::server::{Answer, Seen, Server};
use crate::score::{rows, scores};
use crate::support::Scratch;

const PAIRWISE: &str = "judge run pairs.csv --source question --candidate old,new -o out.jsonl --json";

/// Eight items on which `new` is always the longer answer, and a row with nothing to judge.
fn pairs() -> Scratch {
    let rows = (1..=8).map(|item| format!("question {item},{},{}\n", "x".repeat(item), "y".repeat(item + 1)));
    let scratch = Scratch::new();
    scratch.write("pairs.csv", format!("question,old,new\n{}question 9,,y\n", rows.collect::<String>()));
    scratch
}

fn prefers_longer(seen: &Seen) -> Answer {
    Answer::saying(if seen.text("candidate_a").len() > seen.text("candidate_b").len() { "A" } else { "B" })
}

#[test]
fn a_judge_that_reads_the_answers_passes_and_its_table_checks_the_same() {
    let (server, scratch) = (Server::chat(prefers_longer), pairs());
    let ran = server.ask(&scratch, PAIRWISE);
    let report = ran.exits(0).json();
    assert!(report["items"] == 8 && report["same_winner"] == 8 && ran.finding("unscored").is_some());
    assert_eq!(server.asked().len(), 8 * 3);
    let first = &rows(&scratch)[0];
    assert_eq!(
        ["verdict", "verdict_2", "swapped_answer"].map(|column| first[column].as_str()),
        [Some("B"); 3]
    );

    let checked = scratch.run("judge check out.jsonl --json").exits(0).json();
    for code in ["judge-consistency", "judge-bias", "judge-swap", "judge-score-sanity"] {
        assert_eq!(check(&checked, code), check(&report, code));
    }
}

#[test]
fn only_the_swap_catches_a_judge_that_reads_nothing_but_the_question() {
    let server =
        Server::chat(|seen| Answer::saying(if seen.text("source") < "question 5" { "A" } else { "B" }));
    server.ask(&pairs(), &format!("{PAIRWISE} --no-swap")).exits(0);
    let report = server.ask(&pairs(), PAIRWISE).exits(10).json();
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["level"] == "FAIL");
    assert_eq!(failed.map(|check| check["code"].as_str().unwrap()).collect::<Vec<_>>(), ["judge-swap"]);
}

#[test]
fn a_repeat_is_really_asked_again() {
    let server = Server::chat(|seen| Answer::saying(if seen.number < 8 { "3" } else { "4" }));
    let ran = server.ask(&pairs(), "judge run pairs.csv --source question --candidate old --json");
    assert_eq!(check(&ran.exits(10).json(), "judge-consistency")["figure"], 1.0);
}

#[test]
fn two_rated_candidates_have_their_ranking_tested() {
    let server = Server::chat(|seen| Answer::saying(&format!("Rating: {}", seen.text("candidate").len())));
    let scratch = pairs();
    let ran = server.ask(&scratch, &format!("{PAIRWISE} --scale 1..8 --repeats 1"));
    assert_eq!(check(&ran.exits(0).json(), "ranking-stability")["figure"], 1.0);
    assert_eq!(scores(&scratch, "rival_rating")[6..], [Some(8.0), None, None]);
    assert!(server.asked()[0].prompt().ends_with("from 1 (worst) to 8 (best)."));
}

#[test]
fn the_result_is_sealed_in_a_ledger() {
    let (server, scratch) = (Server::chat(prefers_longer), pairs());
    let report =
        server.ask(&scratch, &format!("{PAIRWISE} --ledger l.jsonl --claim judge_v1")).exits(0).json();
    let entry: Value = serde_json::from_str(&scratch.read("l.jsonl")).unwrap();
    let expected = json!({
        "_type": "judge_run", "claim_id": "judge_v1", "n_items": 8, "runs": 2, "pairwise": true, "parse_failures": 0,
        "findings_ok": 5, "findings_warn": 0, "findings_fail": 0, "flip_count": 0, "flip_rate": 0.0,
        "a_win_rate": 0.5, "swap_lock_rate": 0.0, "seal": report["seal"],
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&entry[field], value, "{field}");
    }
    scratch.run("ledger verify --ledger l.jsonl").exits(0);
}

#[test]
fn a_blocked_run_seals_nothing() {
    let (server, scratch) = (Server::chat(|_| Answer::error(404, "no such model")), pairs());
    assert!(
        server.ask(&scratch, &format!("{PAIRWISE} --ledger l.jsonl")).exits(2).finding("blocked").is_some()
    );
    assert!(!scratch.path("l.jsonl").exists() && !scratch.path("out.jsonl").exists());
}
