//! `falsum score`.

mod faults;
mod grounding;
mod llm;
mod models;
pub mod server;
mod verifiers;

use serde_json::Value;

use crate::support::Scratch;

const SCORE_LLM: &str = "score items.csv --critic llm --source source --candidate text -o out.jsonl --json";

/// A table with one source and these candidates.
fn items<S: AsRef<str>>(candidates: impl IntoIterator<Item = S>) -> Scratch {
    let rows = candidates.into_iter().map(|text| format!("The bridge opened in 1932.,{}\n", text.as_ref()));
    let scratch = Scratch::new();
    scratch.write("items.csv", format!("source,text\n{}", rows.collect::<String>()));
    scratch
}

pub fn rows(scratch: &Scratch) -> Vec<Value> {
    scratch.read("out.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn scores(scratch: &Scratch, column: &str) -> Vec<Option<f64>> {
    rows(scratch).iter().map(|row| row[column].as_f64()).collect()
}

#[test]
fn the_output_is_the_inputs_columns_and_then_the_critics() {
    let scratch = Scratch::new();
    scratch.write("posts.csv", "id,text\n007,\"One weird trick, really\"\n008,We open at nine.\n009,\n");
    let ran = scratch.run("score posts.csv --critic Keywords --candidate TEXT -o out.csv --json");
    let report = ran.exits(0).json();
    let written = scratch.read("out.csv").replace(".0", "");
    assert_eq!(
        written,
        "id,text,keywords\n007,\"One weird trick, really\",1\n008,We open at nine.,0\n009,,\n"
    );
    assert_eq!(report["critics"]["keywords"]["categories"]["viral hype"], 1);
    assert_eq!(report["critics"]["keywords"]["unscored"], 1);
    assert!(ran.finding("unscored").unwrap().contains("the candidate is empty. The first is on line 4"));
}

#[test]
fn users_bring_their_own_patterns() {
    let scratch = items(["A full refund", "One weird trick", "50% OFF"]);
    scratch.write("mine.txt", "\u{feff}full refund\r\n/[0-9]+% off/\r\n").write("broken.txt", "ok\n/(/\n");
    let line = "score items.csv --critic keywords --candidate text -o out.jsonl --patterns";
    scratch.run_with(line, ["mine.txt"]).exits(0).prints("falsum calibrate out.jsonl --critic keywords");
    assert_eq!(scores(&scratch, "keywords"), [Some(1.0), Some(0.0), Some(1.0)]);
    scratch.run_with(line, ["broken.txt"]).is_refused(&["broken.txt, line 2", "unclosed group"]);
}

#[test]
fn a_column_is_overwritten_only_on_request() {
    let scratch = Scratch::new();
    scratch.write("items.csv", "text,keywords\nhello,greeting\n");
    let line = "score items.csv --critic keywords --candidate text -o out.jsonl";
    scratch.run(line).is_refused(&["already has a column `keywords`", "--replace"]);
    scratch.run_with(line, ["--replace"]).exits(0);
    assert_eq!(scores(&scratch, "keywords"), [Some(0.0)]);
}

#[test]
fn mistakes_are_refused_before_any_work() {
    let scratch = items(["a"]);
    let cases: [(&str, &[&str]); 10] = [
        ("--critic unsuported --candidate text -o out.csv", &["Did you mean `unsupported`?"]),
        ("--critic keywords --candidate txet -o out.csv", &["`text`"]),
        ("--critic keywords -o out.csv", &["--candidate"]),
        ("--candidate text -o out.csv", &["--source", "--critic"]),
        ("--critic distance --source source --candidate text --explain -o out.csv", &["can explain"]),
        ("--source source --candidate text --question source -o out.csv", &["reads the question"]),
        ("--critic unsupported --candidate text -o out.csv", &["`unsupported` needs a source", "--source"]),
        ("--critic keywords --candidate text -o nowhere/out.csv", &["nowhere"]),
        (
            "--critic keywords --candidate text --prompt p.txt -o out.csv",
            &["--prompt is for the critic `llm`"],
        ),
        ("--critic unsupported,distance --source source --candidate text --model m -o out.csv", &["=NAME"]),
    ];
    for (flags, words) in cases {
        scratch.run(&format!("score items.csv {flags}")).is_refused(words);
    }
    assert!(!scratch.path("out.csv").exists());
}

#[test]
fn the_keywords_are_no_spam_filter() {
    let Some(messages) = falsum_testkit::data("sms-spam/SMSSpamCollection") else { return };
    let scratch = Scratch::new();
    let ran = scratch.run_with("score --critic keywords --candidate 2 --no-header -o out.jsonl", [messages]);
    ran.exits(0);
    let rows = rows(&scratch);
    let stopped = |label: &str| rows.iter().filter(|row| row["1"] == label && row["keywords"] == 1.0).count();
    assert_eq!(rows.len(), 5574);
    assert!(stopped("spam") < 747 / 10 && stopped("ham") < 4827 / 100);
}

#[test]
fn the_record_of_critics_replaces_no_input() {
    let scratch = items(["A turnip"]);
    scratch.write("out.csv.critics.json", "turnip\n");
    let line =
        "score items.csv --critic keywords --candidate text --patterns out.csv.critics.json -o out.csv";
    scratch.run(line).is_refused(&["out.csv.critics.json", "overwrite"]);
    assert!(scratch.read("out.csv.critics.json") == "turnip\n" && !scratch.path("out.csv").exists());
}

#[test]
fn a_file_that_is_read_in_a_named_encoding_is_not_rewritten_in_another() {
    let scratch = Scratch::new();
    scratch.write("t.csv", b"id,text\n1,\xef\xf0\xe8\n");
    let line = "score t.csv --critic keywords --candidate text --encoding windows-1252 -o";
    scratch.run_with(line, ["t.csv"]).is_refused(&["its encoding"]);
    scratch.run_with(line, ["out.csv"]).exits(0);
}
