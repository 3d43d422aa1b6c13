use falsum_models::synthetic::{self, Shape};

use super::{CASCADE, CRITICS, FIT, cells, labelled};
use crate::calibrate::simulated;
use crate::support::{Scratch, number};

const SAMPLE: &str = include_str!("policy-v1.json");
const APPLY: &str = "route apply policy.json new.csv -o out.csv";

#[test]
fn new_items_are_decided_within_the_promise_and_a_shift_is_noticed() {
    let scratch = labelled(4_000, 0.5);
    scratch.run(&format!("{FIT} {CASCADE}")).exits(0);
    let new = simulated(2, 10_000, 0.5, &CRITICS);
    let ran = scratch.write("new.csv", &new).run(&format!("{APPLY} --json"));
    assert!(ran.exits(0).finding("scores-shifted").is_none());

    let out = scratch.read("out.csv");
    assert!(out.starts_with("id,stop,topic,blind,cheap,dear,decision,decided_by\n"));
    assert!(out.lines().zip(new.lines()).all(|(out, new)| out.starts_with(new)));
    let decided: Vec<_> = cells(&out).into_iter().filter(|row| row[6] != "defer").collect();
    let wrong = decided.iter().filter(|row| (row[6] == "stop") != (row[1] == "1")).count();
    assert_eq!(number(&ran.json(), "/coverage"), decided.len() as f64 / 10_000.0);
    assert!(decided.len() > 9_000 && wrong * 20 <= decided.len(), "{wrong} of {}", decided.len());

    scratch.write("new.csv", simulated(3, 1_000, 0.2, &CRITICS));
    assert!(
        scratch
            .run(&format!("{APPLY} --json"))
            .exits(0)
            .finding("scores-shifted")
            .unwrap()
            .contains("`cheap`")
    );
}

#[test]
fn a_policy_of_the_first_format_still_applies() {
    let scratch = Scratch::new();
    scratch.write("policy.json", SAMPLE).write("grades.json", r#"{"b": 5, "c": 3, "d": 1}"#);
    scratch.write("new.csv", "id,keywords\na,1\nb,0\nc,0\nd,\ne,0\n");
    scratch
        .run(&format!("{APPLY} --join grade=grades.json --id id"))
        .exits(0)
        .prints("1 passed, 2 stopped and 2 deferred");
    let out = scratch.read("out.csv");
    let decisions: Vec<_> = cells(&out).iter().map(|row| row[2..].join(" ")).collect();
    assert_eq!(decisions, ["stop keywords", "pass grade", "defer ", "stop grade", "defer "]);
    scratch.run(APPLY).is_refused(&["new.csv", "`grade`"]);
    scratch.run("route apply policy.json out.csv -o again.csv").is_refused(&["`decision`", "--replace"]);
}

#[test]
fn raw_text_is_scored_with_the_columns_and_patterns_that_the_policy_records() {
    let scratch = Scratch::new();
    scratch
        .write("policy.json", SAMPLE)
        .write("new.csv", "answer,grade\nBuy a turnip,5\nOne weird trick,5\n");
    assert_eq!(scratch.run(&format!("{APPLY} --json")).exits(0).json()["stages"][0]["ran"]["scored"], 2);
    assert_eq!(
        cells(&scratch.read("out.csv")).iter().map(|row| row[2]).collect::<Vec<_>>(),
        ["stop", "pass"]
    );
    scratch.write("other.txt", "trick\n");
    assert!(
        scratch.run(&format!("{APPLY} --patterns other.txt --json")).finding("critics-changed").is_some()
    );
}

#[test]
fn a_policy_learns_from_score_how_its_critics_were_set_up() {
    const SCORE: &str = "score raw.csv --critic keywords --candidate answer -o t.csv";
    let scratch = Scratch::new();
    scratch
        .write("raw.csv", "stop,answer\n".to_owned() + &"1,Buy a turnip\n0,We open at nine\n".repeat(50))
        .write("own.txt", "turnip\n")
        .write("new.csv", "answer\nA turnip\nOne weird trick\n");
    scratch.run(&format!("{SCORE} --patterns own.txt")).exits(0).prints("t.csv.critics.json");
    let fit = |flags: &str| scratch.run(&format!("{FIT} --critic keywords --json {flags}"));
    let decisions = || {
        scratch.run(APPLY).exits(0);
        cells(&scratch.read("out.csv")).iter().map(|row| row[1]).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(fit("").exits(0).finding("scores-taken-as-given"), None);
    assert_eq!(decisions(), "stop pass");
    scratch.write("t.csv.critics.json", include_str!("critics-v1.json"));
    fit("").exits(0);
    assert_eq!(decisions(), "stop pass");

    // Without the record, nothing says which patterns scored the table.
    std::fs::remove_file(scratch.path("t.csv.critics.json")).unwrap();
    assert!(fit("").exits(0).finding("scores-taken-as-given").is_some());
    scratch.run(&format!("{APPLY} --candidate answer")).is_refused(&["`keywords`", "doesn't say how"]);
    fit("--candidate answer --patterns own.txt").exits(0);
    assert_eq!(decisions(), "stop pass");

    // A record must not outlive the scores that it describes.
    scratch.run(&format!("{SCORE} --patterns own.txt")).exits(0);
    scratch.write("raw.csv", scratch.read("raw.csv").replace("Buy a turnip", "One weird trick"));
    scratch.run(SCORE).exits(0);
    fit("").exits(0);
    assert_eq!(decisions(), "pass stop");
    scratch.run("score new.csv --critic keywords --candidate answer --patterns own.txt -o own.csv").exits(0);
    scratch.run("route apply policy.json own.csv").is_refused(&["`keywords`", "patterns"]);
    fit("--candidate stop").is_refused(&["`answer`", "--candidate"]);
    scratch.write("t.csv", "stop,keywords\n".to_owned() + &"1,1\n0,0\n".repeat(60));
    assert!(fit("").exits(0).finding("scores-taken-as-given").is_some());
}

#[test]
fn a_record_speaks_only_for_the_columns_that_score_wrote() {
    let scratch = Scratch::new();
    let rows = "1,0.9,It is blue.\n0,0.1,It is red.\n".repeat(50);
    scratch.write("raw.csv", format!("stop,novel,answer\n{rows}"));
    scratch.run("score raw.csv --critic keywords --candidate answer -o t.csv").exits(0);
    let ran = scratch.run(&format!("{FIT} --critic novel --json"));
    assert!(ran.exits(0).finding("scores-taken-as-given").unwrap().contains("`novel`"));
}

#[test]
fn a_policy_scores_in_the_precision_that_it_was_fitted_in() {
    let scratch = Scratch::new();
    Shape { hidden: 24, heads: 3, layers: 1, ..synthetic::NLI }.save(&scratch.path("tiny"), 1).unwrap();
    scratch.write("new.csv", "a,b\nthe water,no water\n");
    scratch.run("score new.csv --critic unsupported --source a --candidate b --model tiny --precision int8 -o t.csv").exits(0);
    // A random model tells nothing apart, so the rows that are fitted are made up, with the same sum of scores.
    let score: f64 = cells(&scratch.read("t.csv"))[0][2].parse().unwrap();
    let rows = format!("1,{}\n", score / 50.0).repeat(50) + &"0,0\n".repeat(50);
    scratch.write("t.csv", format!("stop,unsupported\n{rows}"));
    scratch.run(&format!("{FIT} --critic unsupported --learn-share 0.3")).exits(0);
    let ran = scratch.run(&format!("{APPLY} --json"));
    assert_eq!(ran.exits(0).json()["stages"][0]["ran"]["model"]["precision"], "int8");
    assert_eq!(ran.finding("critics-changed"), None);
}

#[test]
fn a_decision_carries_the_sentence_that_it_rests_on() {
    let (good, bad) =
        ("It opens at nine.", "It opens at nine. Tickets cost 12 euros for visitors from Norway.");
    let scratch = Scratch::new();
    let rows = format!("1,It opens at nine.,{bad}\n0,It opens at nine.,{good}\n");
    scratch.write("new.csv", format!("stop,context,answer\n{rows}"));
    scratch.write("raw.csv", format!("stop,context,answer\n{}", rows.repeat(50)));
    scratch.run("score raw.csv --critic novel --source context --candidate answer -o t.csv").exits(0);
    scratch.run(&format!("{FIT} --critic novel")).exits(0);
    scratch.run(&format!("{APPLY} --explain")).exits(0);
    let expected = ["stop", "novel", "Tickets cost 12 euros for visitors from Norway.", "18", "65", good];
    assert_eq!(cells(&scratch.read("out.csv"))[0][3..], expected);
    let given = scratch.run("route apply policy.json t.csv --explain --json");
    assert!(given.exits(0).finding("scores-unexplained").is_some());
}

#[test]
fn a_later_model_runs_only_on_the_items_that_reach_it() {
    // `keywords` stops half of the bad rows, and `unsupported` tells the rest.
    let rows = ["1,1,0.5\n", "1,0,0.95\n", "0,0,0.05\n", "1,1,0.6\n"].repeat(100).concat();
    let scratch = Scratch::new();
    scratch.write("t.csv", format!("stop,keywords,unsupported\n{rows}"));
    let flags =
        "--critic keywords,unsupported --cost keywords=0,unsupported=10 --source context --candidate answer";
    scratch.run(&format!("{FIT} {flags}")).exits(0);
    let source = "The museum opens at nine every day.";
    let answers =
        ["One weird trick opens the museum!", "The museum opens at nine.", "The museum never opens."];
    scratch.write(
        "new.csv",
        format!("context,answer\n{}", answers.map(|answer| format!("{source},{answer}\n")).concat()),
    );
    let ran = scratch.run(&format!("{APPLY} --json"));
    if ran.was_blocked() {
        return;
    }
    assert_eq!(ran.exits(0).json()["stages"][1]["ran"]["scored"], 2);
    let out = scratch.read("out.csv");
    let decisions: Vec<_> = cells(&out).iter().map(|row| row[2..].join(" ")).collect();
    assert_eq!(decisions, ["stop keywords", "pass unsupported", "stop unsupported"]);
}

#[test]
fn a_newer_or_damaged_policy_is_refused() {
    for (content, cause) in [
        (SAMPLE.replace("\"format\": 1", "\"format\": 2"), "Upgrade Falsum"),
        (SAMPLE.replace("\"pass_up_to\": 0.25", "\"pass_up_to\": 0.9"), "thresholds of `grade`"),
        (SAMPLE.replace("\"stop_from\": 0.75", "\"stop_form\": 0.75"), "stop_from"),
        ("id,keywords\n".into(), "not a routing policy"),
    ] {
        let scratch = Scratch::new();
        scratch.write("policy.json", content).write("new.csv", "keywords,grade\n1,2\n");
        scratch.run(APPLY).is_refused(&["policy.json", cause]);
        assert!(!scratch.path("out.csv").exists());
    }
}
