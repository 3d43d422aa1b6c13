//! No output costs a user a file, and what passes through a command comes out as it went in.

#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use falsum::inputs::tables::TableInput;
use falsum::score::{self, Critic, CriticOptions};
use serde_json::json;

use crate::support::Scratch;

const KEYWORDS: &str = "--critic keywords --candidate text";
const POSTS: &str = "id,text\na,One weird trick!\nb,We open at nine.\n";
const SCORED: &str = "id,text,keywords\na,One weird trick!,1.0\nb,We open at nine.,0.0\n";

fn with_posts() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("posts.csv", POSTS);
    scratch
}

fn score_to(scratch: &Scratch, output: &str) -> crate::support::Ran {
    scratch.run(&format!("score posts.csv {KEYWORDS} -o {output}"))
}

fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = falsum_data::folder::files(folder, |name| name != ".cache").unwrap();
    files.into_iter().map(|(name, path)| (name, fs::read(path).unwrap())).collect()
}

#[track_caller]
fn assert_refused(scratch: &Scratch, line: &str, words: &str) {
    let before = contents(&scratch.path(""));
    let ran = scratch.run(line);
    assert!(ran.code == 2 && ran.stderr.contains(words), "{line}: {ran:?}");
    assert!(contents(&scratch.path("")) == before, "{line}");
}

#[test]
fn no_input_is_an_output_under_any_of_its_names() {
    let scratch = with_posts();
    let rows = (0..200).map(|n| format!("r{n},{},0.{}{},text {n}\n", n % 2, 1 + 7 * (n % 2), n % 9));
    scratch
        .write("labels.csv", "id,stop,judge,text\n".to_owned() + &rows.collect::<String>())
        .write(
            "other.csv",
            (0..200).fold("id,score\na,0.5\nb,0.5\n".to_owned(), |all, n| all + &format!("r{n},0.5\n")),
        )
        .write("patterns.csv", "refund\n")
        .write("beir/corpus.jsonl", "{\"_id\": \"d\", \"text\": \"tides\"}\n")
        .write("beir/queries.jsonl", "{\"_id\": \"q\", \"text\": \"tides\"}\n")
        .write("beir/qrels/test.tsv", "query-id\tcorpus-id\tscore\nq\td\t1\n")
        .write("run.txt", "q Q0 d 1 1.0 t\n")
        .write("audit.json", r#"{"acc": 0.7, "n": 500}"#);
    scratch.run("calibrate labels.csv --critic judge -o curve.json").exits(0);
    scratch.run("route fit labels.csv --critic judge --max-error 0.2 -o policy.json").exits(0);
    scratch.run("ledger register v --metric acc").exits(0);
    symlink("labels.csv", scratch.path("soft.csv")).unwrap();
    symlink("run.txt", scratch.path("page.html")).unwrap();
    fs::hard_link(scratch.path("labels.csv"), scratch.path("hard.csv")).unwrap();
    for line in [
        "calibrate labels.csv --critic judge -o labels.csv",
        "calibrate labels.csv --critic judge -o beir/../soft.csv",
        "route fit labels.csv --critic judge --max-error 0.2 -o hard.csv",
        "route apply policy.json labels.csv -o policy.json",
        "calibrate apply curve.json labels.csv -o curve.json",
        "calibrate apply curve.json posts.csv --join judge=other.csv --id id -o other.csv",
        "score posts.csv --critic keywords --candidate text --patterns patterns.csv -o patterns.csv",
        "score posts.csv --critic llm --source id --candidate text --llm-url http://127.0.0.1:9/v1 --model m --replies r.jsonl -o r.jsonl",
        "retrieve beir --with bm25 -o beir/qrels/test.tsv",
        "retrieve beir --with bm25 -o beir/corpus.jsonl",
        "eval beir/qrels/test.tsv run.txt --html page.html",
        "ledger certify v --audit audit.json -o audit.json",
    ] {
        assert_refused(&scratch, line, "a file that the command reads");
    }
    assert_refused(
        &scratch,
        "calibrate labels.csv --critic judge -o new.html --html ./new.html",
        "two outputs",
    );
}

#[test]
fn no_ledger_and_no_claims_file_is_an_output() {
    let scratch = with_posts();
    for verb in ["init c --template retrieval", "lock c", "run c", "verdict c"] {
        scratch.run(&format!("claim {verb}")).exits(0);
    }
    scratch.run("ledger register v --metric acc --ledger team.jsonl").exits(0);
    fs::hard_link(scratch.path(".falsify/c/spec.lock.json"), scratch.path("alias.json")).unwrap();
    for (output, words) in [
        ("mm_ledger.jsonl", "a ledger"),
        ("team.jsonl", "a ledger"),
        ("alias.json", "a record of the claim `c`"),
        (".falsify/c/verdict.json", "a record of the claim"),
        (".falsify/c/runs/new.json", "a record of the claim"),
    ] {
        for command in [&format!("score posts.csv {KEYWORDS}"), "claim export", "ledger anchor"] {
            assert_refused(&scratch, &format!("{command} -o {output}"), words);
        }
    }
    assert_refused(&scratch, "ledger anchor -o .falsify/c/spec.yaml", "a record of the claim");
    assert_refused(&scratch, "ledger anchor -o .falsify/c/qrels.txt", "has locked this file");
    for line in ["claim export -o all.jsonl", "ledger certify c -o certificate.json"].repeat(2) {
        scratch.run(line).exits(0);
    }
}

#[test]
fn the_library_is_guarded_too() {
    let scratch = with_posts();
    scratch.run("ledger register v --metric acc").exits(0);
    let table = TableInput::file(scratch.path("posts.csv"));
    let mut request = score::Request::new(table, [Critic::Keywords], CriticOptions::new("text"));
    request.output = Some(scratch.path("mm_ledger.jsonl"));
    assert!(score::run(&request).unwrap_err().cause().contains("a ledger"));
    request.output = Some(scratch.path("posts.csv"));
    score::run(&request).unwrap();
    assert_eq!(scratch.read("posts.csv"), SCORED);
}

#[test]
fn a_table_gains_columns_in_place_only_if_nothing_is_lost() {
    let scratch = with_posts();
    let in_place =
        |name: &str| format!("score {name} --critic keywords --candidate text --replace -o {name}");
    for name in ["t.csv", "t.tsv.gz", "t.json", "t.jsonl", "t.parquet"] {
        score_to(&scratch, name).exits(0);
        scratch.run(&in_place(name)).exits(0);
        scratch.run(&format!("score {name} {KEYWORDS} --replace -o back.csv")).exits(0);
        assert_eq!(scratch.read("back.csv"), SCORED);
    }
    score_to(&scratch, "book.xlsx").exits(0);
    let rows = json!([{ "text": "a" }, { "text": "b" }]);
    scratch
        .write("titled.csv", format!("Exported on Monday\n{POSTS}"))
        .write("wrapped.json", json!({ "model": "m", "rows": rows }).to_string())
        .write("nested.jsonl", format!("{0}\n{0}\n", json!({ "model": "m", "rows": rows })));
    for line in ["book.xlsx", "titled.csv", "wrapped.json"].map(in_place) {
        assert_refused(&scratch, &line, "would lose");
    }
    assert_refused(&scratch, &(in_place("nested.jsonl") + " --rows rows"), "would lose");
}

#[test]
fn a_file_keeps_its_other_names_its_owner_and_its_permissions() {
    let scratch = with_posts();
    for old in ["short", &"long".repeat(100)] {
        let _ = fs::remove_file(scratch.path("twin.csv"));
        fs::hard_link(scratch.write("linked.csv", old).path("linked.csv"), scratch.path("twin.csv")).unwrap();
        score_to(&scratch, "linked.csv").exits(0);
        assert_eq!(scratch.read("twin.csv"), SCORED);
    }
    let own = scratch.write("own.csv", "old").path("own.csv");
    fs::set_permissions(&own, PermissionsExt::from_mode(0o640)).unwrap();
    // Only the superuser can give a file away.
    let _ = chown(&own, Some(4321), Some(4321));
    let about = || own.metadata().map(|file| (file.uid(), file.gid(), file.mode())).unwrap();
    let before = about();
    score_to(&scratch, "own.csv").exits(0);
    assert_eq!((about(), scratch.read("own.csv")), (before, SCORED.into()));

    fs::set_permissions(&own, PermissionsExt::from_mode(0o444)).unwrap();
    assert_refused(&scratch, &format!("score posts.csv {KEYWORDS} -o own.csv"), "read-only");
}

#[test]
fn a_link_to_nothing_yet_is_written_through() {
    let scratch = with_posts();
    fs::create_dir(scratch.path("results")).unwrap();
    symlink("results/first.csv", scratch.path("latest.csv")).unwrap();
    score_to(&scratch, "latest.csv").exits(0);
    assert!(scratch.path("latest.csv").is_symlink() && scratch.read("results/first.csv") == SCORED);
}

#[test]
fn streams_are_written_to_and_the_report_makes_way() {
    let scratch = with_posts();
    let ran = score_to(&scratch, "-");
    assert!(ran.exits(0).stdout == SCORED && ran.stderr.contains("keywords") && !scratch.path("-").exists());
    score_to(&scratch, "/dev/null").exits(0);

    let log = File::options().append(true).open(scratch.write("log", "before\n").path("log")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_falsum"));
    command
        .args(format!("score posts.csv {KEYWORDS} -o /dev/stdout").split(' '))
        .current_dir(scratch.path(""));
    assert!(command.stdout(log).stderr(Stdio::null()).status().unwrap().success());
    assert_eq!(scratch.read("log"), format!("before\n{SCORED}"));

    assert!(Command::new("mkfifo").arg(scratch.path("pipe")).status().unwrap().success());
    let pipe = scratch.path("pipe");
    let reader = std::thread::spawn(|| fs::read_to_string(pipe).unwrap());
    score_to(&scratch, "pipe").exits(0);
    assert_eq!(reader.join().unwrap(), SCORED);
}

#[test]
fn a_write_in_progress_has_no_name_to_leave_behind() {
    let scratch = with_posts();
    let before = contents(&scratch.path(""));
    let written = falsum_data::output::write_atomically(&scratch.path("posts.csv"), |file| {
        std::io::Write::write_all(file, &[b'x'; 100_000]).unwrap();
        Ok(contents(&scratch.path("")))
    });
    assert!(written.unwrap() == before && scratch.read("posts.csv").len() == 100_000);
}

#[test]
fn cells_come_out_as_they_were_typed() {
    let scratch = Scratch::new();
    let typed = "version,commit,code,share,text\n2.10,34e5,010,0.25,a\n2.1,1e3,10,-1,b\n";
    scratch.write("posts.csv", typed);
    for name in ["t.parquet", "t.xlsx", "t.jsonl"] {
        score_to(&scratch, name).exits(0);
        let back = scratch.run(&format!("score {name} {KEYWORDS} --replace -o -")).exits(0).stdout.clone();
        assert_eq!(back.replace(",keywords", "").replace(",0.0\n", "\n"), typed, "{name}");
    }
    assert!(
        scratch
            .read("t.jsonl")
            .starts_with(r#"{"version":"2.10","commit":"34e5","code":"010","share":0.25,"#)
    );
}

#[test]
fn no_text_runs_as_a_formula_and_all_of_it_reads_back() {
    let scratch = Scratch::new();
    let rows = ["=A1", "@cmd", "-2+3", "'=B2", "-0.5", "+\"x\", y"]
        .map(|text| json!({ "=name": "n", "text": text }));
    scratch.write("in.json", json!(rows).to_string());
    for name in ["out.csv", "out.tsv"] {
        scratch.run(&format!("score in.json {KEYWORDS} -o {name}")).exits(0);
        scratch.run(&format!("score {name} {KEYWORDS} --replace -o out.jsonl")).exits(0);
        let back = crate::score::rows(&scratch);
        assert!(
            back.iter().zip(&rows).all(|(back, row)| back["text"] == row["text"] && back["=name"] == "n"),
            "{back:?}"
        );
    }
    let written = scratch.read("out.csv");
    for cell in ["'=name", "n,'=A1,", "n,'@cmd,", "n,'-2+3,", "n,''=B2,", "n,-0.5,", "n,\"'+"] {
        assert!(written.contains(cell), "{cell} is not in {written}");
    }
}
