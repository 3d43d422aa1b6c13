//! Verifying, anchors, peers and repair.

use super::{LEDGER, codes, drop_last_line, two_claims};
use crate::support::Scratch;

#[test]
fn the_ledger_may_be_named_before_or_after_the_verb() {
    let scratch = Scratch::new();
    scratch.run("ledger --ledger mine.jsonl register a --metric acc").exits(0);
    scratch.run("ledger anchor --ledger mine.jsonl").exits(0);
    scratch.run("ledger --ledger mine.jsonl anchor").exits(0);
    assert!(!scratch.path(LEDGER).exists());
}

#[test]
fn a_missing_or_empty_ledger_never_passes() {
    let scratch = Scratch::new();
    scratch.run("ledger verify").is_refused(&[LEDGER, "no such ledger"]);
    assert_eq!(
        codes(scratch.write(LEDGER, "\n").run("ledger verify --json").exits(3), "FAIL"),
        ["empty-ledger"]
    );
}

#[test]
fn an_edited_entry_exits_3_wherever_it_is_read() {
    let scratch = two_claims();
    scratch.write(LEDGER, scratch.read(LEDGER).replacen("0.55", "0.45", 1));
    scratch.run("ledger verify").exits(3).prints("line 1: this entry's seal doesn't match");
    for verb in ["certify model", "anchor -o anchor.json", "lint", "list", "negative --angles data", "repair"]
    {
        scratch.run(&format!("ledger {verb}")).exits(3);
    }
    assert!(!scratch.path("anchor.json").exists());
}

#[test]
fn a_ledger_that_an_editor_has_saved_still_verifies_and_grows() {
    let scratch = two_claims();
    scratch.run("ledger anchor -o anchor.json").exits(0);
    scratch.write(LEDGER, format!("\u{feff}{}", scratch.read(LEDGER).trim_end().replace('\n', "\r\n\r\n")));
    scratch.run("ledger register third --metric acc").exits(0);
    scratch.run("ledger verify --anchor anchor.json").exits(0).prints("over 3 entries");
}

#[test]
fn a_dropped_retraction_shows_against_its_copy() {
    let scratch = two_claims();
    scratch.run("ledger retract model --reason leaked").exits(0);
    drop_last_line(&scratch, LEDGER);
    scratch.run("ledger register padding --metric acc").exits(0);
    scratch.run("ledger certify model").exits(3).prints("a retraction has been removed");
    scratch.run("ledger verify").exits(3);
    scratch.run("claim guard").exits(3);
    scratch.run("ledger retract model --reason leaked").exits(0);
    scratch.run("ledger verify").exits(0);
    scratch.run("ledger certify model").exits(10);
}

#[test]
fn a_retraction_that_is_dropped_with_its_copy_shows_against_an_anchor() {
    let scratch = two_claims();
    scratch.run("ledger retract model --reason leaked").exits(0);
    scratch.run("ledger certify model -o certificate.json").exits(10);
    scratch.run("ledger anchor -o anchor.json").exits(0);
    drop_last_line(&scratch, LEDGER);
    std::fs::remove_file(scratch.path("mm_ledger.jsonl.retracted")).unwrap();
    assert_eq!(scratch.run("ledger certify model --json").exits(0).json()["verdict"], "CERTIFIED");
    scratch.run("ledger anchor --check anchor.json").exits(3).prints("truncated");
    scratch.run("ledger verify --certificate certificate.json").exits(3).prints("truncated");
    scratch.run("ledger register padding --metric acc").exits(0);
    scratch.run("ledger anchor --check anchor.json").exits(3).prints("rewritten");
    std::fs::remove_file(scratch.path(LEDGER)).unwrap();
    assert_eq!(
        scratch.run("ledger anchor --check anchor.json --json").exits(3).json()["anchors"][0],
        "replaced"
    );
}

#[test]
fn an_edit_that_keeps_the_stored_seals_is_no_extension() {
    let scratch = two_claims();
    scratch.run("ledger anchor -o anchor.json").exits(0);
    scratch.write(LEDGER, scratch.read(LEDGER).replacen("0.55", "0.45", 1));
    assert_eq!(
        scratch.run("ledger verify --anchor anchor.json --json").exits(3).json()["anchors"][0],
        "replaced"
    );
}

#[test]
fn redirected_output_serves_as_an_anchor_or_a_certificate() {
    let scratch = two_claims();
    for format in ["text", "json", "markdown"] {
        scratch.write("anchor", scratch.run(&format!("ledger anchor --format {format}")).stdout);
        scratch.write(
            "certificate",
            scratch.run(&format!("ledger certify model --value .720 --n 500 --format {format}")).stdout,
        );
        scratch.run("ledger verify --anchor anchor --certificate certificate").exits(0).prints("intact");
    }
    scratch.run("ledger verify --anchor certificate").is_refused(&["certificate", "no anchor"]);
}

#[test]
fn an_anchor_is_never_saved_over_its_ledger() {
    let scratch = two_claims();
    scratch.run("ledger anchor -o ./mm_ledger.jsonl").is_refused(&["this is a ledger"]);
    scratch.run("ledger verify").exits(0);
}

#[test]
fn a_peer_may_grow_but_not_shrink() {
    let scratch = two_claims();
    scratch.run("ledger peer mm_ledger.jsonl --name team --ledger mine.jsonl").exits(0);
    scratch.run("ledger register third --metric acc").exits(0);
    let check = |peer: &str| scratch.run(&format!("ledger verify --ledger mine.jsonl --peer {peer}"));
    check(LEDGER).exits(0).prints("only extended");
    check("teem=mm_ledger.jsonl").is_refused(&["Did you mean `team`?"]);
    (0..2).for_each(|_| drop_last_line(&scratch, LEDGER));
    check("team=mm_ledger.jsonl").exits(3).prints("truncated");
}

#[test]
fn nothing_is_written_after_a_torn_line_until_it_is_set_aside() {
    let scratch = two_claims();
    let (whole, torn) = (scratch.read(LEDGER), r#"{"claim_id": "half"#);
    scratch.write(LEDGER, whole.clone() + torn);
    assert_eq!(codes(scratch.run("ledger verify --json").exits(3), "FAIL"), ["torn-line"]);
    let refused = scratch.run("ledger register next --metric acc");
    assert!(refused.exits(3).stderr.contains("line 3") && refused.stderr.contains("falsum ledger repair"));
    scratch.run("ledger repair").exits(0).prints("moved to mm_ledger.jsonl.torn");
    assert_eq!([scratch.read(LEDGER), scratch.read("mm_ledger.jsonl.torn")], [whole, format!("{torn}\n")]);
    scratch.run("ledger register next --metric acc").exits(0);
    scratch.run("ledger repair").exits(0).prints("nothing was changed");
}

#[test]
fn a_file_that_is_no_ledger_is_left_alone() {
    let scratch = Scratch::new();
    for content in ["a,b\n1,2\n", "notes\n{ unfinished\n", "{\n  \"a\": 1\n}\n", "x\0\n\0"] {
        scratch.write(LEDGER, content).run("ledger register a --metric acc").exits(3);
        scratch.run("ledger repair").exits(3);
        assert_eq!(scratch.read(LEDGER), content);
    }
}

#[test]
fn files_in_format_1_still_open_and_newer_ones_are_refused() {
    let scratch = Scratch::new();
    let samples = [
        (LEDGER, include_str!("format-1/ledger.jsonl")),
        ("anchor.json", include_str!("format-1/anchor.json")),
        ("certificate.json", include_str!("format-1/certificate.json")),
    ];
    let verify = || scratch.run("ledger verify --anchor anchor.json --certificate certificate.json");
    for (name, content) in samples {
        scratch.write(name, content);
    }
    verify().exits(0).prints("intact");
    assert_eq!(scratch.run("ledger certify model --json").json()["verdict"], "CERTIFIED-WITH-WARNINGS");
    for (name, content) in samples {
        scratch.write(name, content.replace(r#""falsum_format": 1"#, r#""falsum_format": 2"#));
        verify().is_refused(&[name, "format 2", "Upgrade"]);
        scratch.write(name, content);
    }
}
