//! `falsum lock`.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::Scratch;

fn locked_corpus() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("corpus/a.txt", "abc").write("corpus/deep/.hidden", "b").write("corpus/c.bin", [0, 255]);
    scratch.run("lock corpus -o corpus.lock.json --score 0.5").exits(0);
    scratch
}

#[test]
fn records_every_files_sha256_and_the_score() {
    let lock: Value = serde_json::from_str(&locked_corpus().read("corpus.lock.json")).unwrap();
    // The "abc" vector of FIPS 180.
    let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(lock["files"]["a.txt"], json!({ "sha256": abc, "bytes": 3 }));
    assert_eq!(
        lock["files"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["a.txt", "c.bin", "deep/.hidden"]
    );
    assert_eq!((&lock["format"], &lock["score"]), (&json!(1), &json!(0.5)));
}

#[test]
fn names_what_was_added_removed_and_changed() {
    let scratch = locked_corpus();
    scratch.run("lock corpus --check corpus.lock.json").exits(0).prints("MATCH 3 files are as locked");
    scratch.write("corpus/a.txt", "abd").write("corpus/new.txt", "");
    std::fs::remove_file(scratch.path("corpus/c.bin")).unwrap();
    let report = scratch.run("lock corpus --check corpus.lock.json --json").exits(3).json();
    assert_eq!(
        [&report["added"], &report["removed"], &report["changed"]],
        [&json!(["new.txt"]), &json!(["c.bin"]), &json!(["a.txt"])]
    );
}

#[test]
fn another_score_is_drift() {
    let scratch = locked_corpus();
    scratch.run("lock corpus --check corpus.lock.json --score 0.5").exits(0);
    scratch.run("lock corpus --check corpus.lock.json --score 0.51").exits(3).prints("0.5 was locked");
}

#[test]
fn a_lock_inside_its_folder_leaves_itself_out() {
    let scratch = locked_corpus();
    for _ in 0..2 {
        scratch.run("lock corpus -o corpus/state.json").exits(0);
        scratch.run("lock corpus --check corpus/state.json").exits(0);
    }
}

#[test]
fn binds_to_the_commit_and_notes_a_later_one() {
    let scratch = locked_corpus();
    let git = |line: &str| {
        let identity =
            ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
        let output = Command::new("git")
            .current_dir(scratch.path(""))
            .args(identity)
            .args(line.split(' '))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    for line in ["init", "add corpus", "commit -m first"] {
        git(line);
    }
    let report = scratch.run("lock . -o state.json --json").exits(0).json();
    assert_eq!(report["lock"]["git"], json!({ "commit": git("rev-parse HEAD"), "dirty": false }));
    git("commit --allow-empty -m second");
    assert!(scratch.run("lock . --check state.json --json").exits(0).finding("another-commit").is_some());
}

#[test]
fn bad_input_is_refused_and_writes_nothing() {
    let scratch = locked_corpus();
    scratch.run("lock nowhere -o new.json").is_refused(&["nowhere", "no such folder"]);
    assert!(!scratch.path("new.json").exists());
    scratch.run("lock corpus -o corpus/a.txt").is_refused(&["a.txt", "not a lock"]);
    assert_eq!(scratch.read("corpus/a.txt"), "abc");
    scratch.write("torn.json", "{\n\"format\": 1,\n\"files\": {").write("later.json", r#"{"format": 2}"#);
    scratch.run("lock corpus --check torn.json").is_refused(&["torn.json, line 3", "cut short"]);
    scratch.write("report.json", scratch.run("lock corpus -o again.json --json").stdout);
    scratch.run("lock corpus --check report.json").is_refused(&["report.json", "not a state lock"]);
    scratch.run("lock corpus --check later.json").is_refused(&["format 2", "Upgrade"]);
}

#[test]
fn a_lock_of_format_1_still_opens() {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples/state-lock-1");
    let files = [sample.join("corpus"), "--check".into(), sample.join("lock.json")];
    let report = Scratch::new().run_with("lock --json --score 0.75", files).exits(0).json();
    assert_eq!(report["locked_files"], 2);
    assert_eq!(report["locked_git"]["commit"].as_str().unwrap().len(), 40);
}
