//! Claims whose figures Falsum computes itself.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use super::*;
use crate::support::number;

const RUN: &str = ".falsify/c/system.run";
const QRELS: &str = ".falsify/c/qrels.txt";

/// A project whose claim `c` is a template's, not yet locked.
fn from_template(template: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.run(&format!("claim init c --template {template}")).exits(0);
    scratch
}

fn retrieval() -> Scratch {
    let scratch = from_template("retrieval");
    scratch.run("claim lock c").exits(0);
    scratch
}

fn recorded_report(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.read(&(latest_run(scratch) + "/result.json"))).unwrap()
}

/// Changes the run's bytes and none of its rankings.
fn retag(scratch: &Scratch) {
    edit(scratch, RUN, " system", " system+");
}

/// Rewrites the ledger with a chain that holds, as another Falsum would have written it.
fn reseal(scratch: &Scratch, change: &str) -> Option<String> {
    let program = format!(
        "import hashlib, json, sys
entries, head = [json.loads(line) for line in open(sys.argv[1], encoding='utf-8')], 'genesis'
with open(sys.argv[1], 'w') as ledger:
    for entry in entries:
        if entry['_type'] == 'claim_run': {change}
        del entry['seal']
        entry['prev_seal'] = head
        head = hashlib.sha256(json.dumps(entry, sort_keys=True, ensure_ascii=False).encode()).hexdigest()
        print(json.dumps(entry | {{'seal': head}}), file=ledger)"
    );
    falsum_testkit::python(["-c", &program, scratch.path(LEDGER).to_str().unwrap()])
}

#[test]
fn each_attempt_is_the_command_itself_at_its_share_of_alpha() {
    let scratch = retrieval();
    let verdict = judge(&scratch).exits(0).json();
    assert_eq!([&verdict["alpha"], &verdict["evidence_class"]], [&json!(0.025), &json!("EXECUTED")]);
    let direct = |alpha: f64| {
        let line = format!("compare {QRELS} .falsify/c/baseline.run {RUN} --json --alpha {alpha}");
        number(&scratch.run(&line).json(), "/comparisons/0/ci/0")
    };
    assert_eq!(verdict["observed_value"], direct(0.025));
    assert!(direct(0.025) < direct(0.05));
    assert_eq!(
        scratch.run("claim verdict c --json --alpha 0.4 --seed 1").json()["observed_value"],
        direct(0.025)
    );
    scratch.run("ledger certify c").exits(0).prints("EXECUTED");
}

#[test]
fn attempts_are_counted_across_forced_locks_and_a_later_one_cant_pass() {
    let scratch = retrieval();
    let first = scratch.read(RUN);
    judge(&scratch).exits(0);
    assert_eq!(judge(&scratch).exits(0).json()["attempts"], 1);
    retag(&scratch);
    assert_eq!(judge(&scratch).exits(0).json()["attempts"], 2);
    relock(&scratch, "The new retriever", "Our retriever");
    retag(&scratch);
    let third = judge(&scratch).exits(2).json();
    assert_eq!([&third["attempts"], &third["reason"]], [&json!(3), &json!("attempts_exhausted")]);
    let again = judge(scratch.write(RUN, first)).exits(0).json();
    assert_eq!([&again["attempt"], &again["attempts"]], [1, 3]);
}

#[test]
fn a_test_allows_one_attempt_unless_it_says() {
    let scratch = from_template("retrieval");
    relock(&scratch, "  attempts: 2\n", "");
    assert_eq!(judge(&scratch).exits(0).json()["alpha"], 0.05);
    retag(&scratch);
    judge(&scratch).exits(2);
}

#[test]
fn other_data_or_options_after_a_result_are_amendments() {
    for (file, old, new) in [
        (QRELS, "q0 0 gold0 1\n", ""),
        (".falsify/c/baseline.run", "gold1 ", "lost1 "),
        (SPEC, "{measure: nDCG@10}", "{measure: AP}"),
        (SPEC, "{measure: nDCG@10}", "{measure: nDCG@10, seed: 7}"),
        (SPEC, "  attempts: 2", "  attempts: 2\n  alpha: 0.2"),
    ] {
        let scratch = retrieval();
        judge(&scratch).exits(0);
        edit(&scratch, file, old, new);
        for verb in ["run", "verdict", "replay", "lock", "diff"] {
            scratch.run(&format!("claim {verb} c")).exits(3);
        }
        assert_eq!(state(&scratch), "STALE");
        scratch.run("claim lock c --force").exits(0);
        assert_eq!(judge(&scratch).exits(2).json()["verdict"], "AMENDED", "{new}");
    }
}

#[test]
fn a_replay_needs_only_the_inputs_and_writes_nothing() {
    let original = retrieval();
    original.run("claim run c").exits(0);
    let scratch = Scratch::new();
    copy_into(&scratch, &original.path(""));
    std::fs::remove_dir_all(scratch.path(".falsify/c/runs")).unwrap();
    scratch.run("claim replay c --threads 1").exits(0).prints("REPRODUCED");
    assert_eq!(scratch.read(LEDGER), original.read(LEDGER));
    retag(&scratch);
    assert!(scratch.run("claim replay c").exits(3).stderr.contains("system.run"));
}

#[test]
fn a_replay_tells_rounding_from_a_different_figure_and_a_corrected_method() {
    let figure = "entry['reading']['figures']['ci.low']";
    for (change, code, said) in [
        (format!("{figure} += 1e-12"), 0, "REPRODUCED"),
        (format!("{figure} += 1e-4"), 10, "DIFFERS"),
        (format!("{figure} += 1e-4; entry['method']['version'] = 0"), 2, "version 0 of the method"),
    ] {
        let scratch = retrieval();
        judge(&scratch).exits(0);
        if reseal(&scratch, &change).is_some() {
            scratch.run("claim replay c").exits(code).prints(said);
        }
    }
}

#[test]
fn the_gates_verdict_is_the_claims() {
    let scratch = from_template("retrieval");
    edit(
        &scratch,
        SPEC,
        "ci.low, direction: above, threshold: 0",
        "verdict, direction: equals, threshold: PASS",
    );
    edit(&scratch, SPEC, ", baseline: \".falsify/c/baseline.run\"", "");
    edit(&scratch, SPEC, "{measure: nDCG@10}", "{pool-size: 1000, depth: 5}");
    relock(&scratch, "command: compare", "command: gate");
    judge(&scratch).exits(0);
    let direct =
        scratch.run(&format!("gate {QRELS} {RUN} --pool-size 1000 --depth 5 --alpha 0.025 --json")).json();
    for key in ["deltas", "p_value", "options", "settings"] {
        assert_eq!(recorded_report(&scratch)[key], direct[key], "{key}");
    }
    let constant: String = (0..60).map(|query| format!("q{query} Q0 gold0 1 1 constant\n")).collect();
    assert_ne!(judge(scratch.write(RUN, constant)).code, 0);
}

#[test]
fn calibrate_and_route_give_the_figures_that_their_commands_give() {
    let flags = ".falsify/c/labels.csv --label label --stop-label bad --id id --json";
    let brier = from_template("brier");
    brier.run("claim lock c").exits(0);
    let direct = brier.run(&format!("calibrate {flags} --join model=.falsify/c/scores.csv")).json();
    assert_eq!(judge(&brier).exits(0).json()["observed_value"], direct["critics"]["model"]["brier"]);

    let critic = from_template("critic");
    relock(&critic, "attempts: 1", "attempts: 5");
    let line = format!(
        "route fit {flags} --join critic=.falsify/c/scores.csv --max-error 0.1 --confidence 0.99 -o p.json"
    );
    assert_eq!(
        judge(&critic).exits(0).json()["criteria"][1]["observed"],
        critic.run(&line).json()["coverage"]
    );
}

#[test]
fn the_flags_that_settle_a_reading_reach_a_claim() {
    let expected = judge(&retrieval()).json()["observed_value"].take();
    let scratch = from_template("retrieval");
    let mut tags = Vec::new();
    for file in [RUN, ".falsify/c/baseline.run"] {
        let run = scratch.read(file);
        tags.push(format!("tag={}", run.split_whitespace().nth(5).unwrap()));
        scratch.write(file, format!("{run}{} Q0 stray 1 99 other\n", run.split_whitespace().next().unwrap()));
    }
    edit(&scratch, SPEC, "nDCG@10}", &format!("nDCG@10, where: {tags:?}, rank-by: score, no_answer: skip}}"));
    scratch.run("claim lock c").exits(0);
    assert_eq!(judge(&scratch).json()["observed_value"], expected);

    let brier = from_template("brier");
    edit(
        &brier,
        SPEC,
        "{id: id,",
        "{where: {label: bad}, disagreement: skip, score_words: {odd: 0.5}, id: id,",
    );
    brier.run("claim lock c").exits(0);
    brier.run("claim run c").exits(0);
    assert_eq!(recorded_report(&brier)["labels"]["where"], json!(["label=bad"]));
}

#[test]
fn a_recipe_that_couldnt_run_is_refused_before_it_is_locked() {
    for (old, new, words) in [
        ("command: compare", "command: compair", "Did you mean `compare`"),
        ("{measure:", "{maesure:", "Did you mean `measure`"),
        ("nDCG@10}", "nDGC@10}", "nDCG"),
        ("{measure: nDCG@10}", "{alpha: 0.2}", "falsification.alpha"),
        ("{measure: nDCG@10}", "{require: beter}", "Did you mean `better`"),
        ("{run:", "{system:", "needs a `run`"),
        ("qrels.txt", "none.txt", "no such file"),
    ] {
        let scratch = from_template("retrieval");
        edit(&scratch, SPEC, old, new);
        scratch.run("claim lock c").is_refused(&[words]);
        assert!(!scratch.path(LEDGER).exists());
    }
}

#[test]
fn a_mistyped_metric_shows_no_figure_and_costs_nothing() {
    let scratch = from_template("retrieval");
    relock(&scratch, "metric: ci.low", "metric: diference");
    scratch.run("claim run c").is_refused(&["Did you mean `difference`"]);
    relock(&scratch, "diference", "difference");
    assert_eq!(judge(&scratch).exits(0).json()["attempts"], 1);
}

#[test]
fn a_catalogues_files_leave_no_machine_path_and_are_blocked_where_absent() {
    let Some(data) = falsum_testkit::data("trec-dl19") else { return };
    let scratch = from_template("retrieval");
    for (old, new) in [
        ("qrels.txt", "qrels.dl19-passage.txt"),
        ("baseline.run", "runs/BM25.2019.res"),
        ("system.run", "runs/ANCE.2019.res"),
    ] {
        edit(&scratch, SPEC, &format!(".falsify/c/{old}"), &format!("catalogue:trec-dl19/{new}"));
    }
    relock(&scratch, "size: 50", "size: 43");
    judge(&scratch).exits(0);
    let report = recorded_report(&scratch);
    falsum_testkit::assert_close(number(&report, "/comparisons/0/difference"), 0.1742, 5e-5);
    assert!(!(report.to_string() + &scratch.read(LEDGER)).contains(data.to_str().unwrap()));
    let elsewhere = Ran::of(scratch.command().env_remove("FALSUM_DATA").args(["claim", "replay", "c"]));
    assert!(elsewhere.exits(2).stderr.starts_with("BLOCKED: "));
}

/// The project was locked, run and judged while `compare` still gave a bootstrap interval.
#[test]
fn a_claim_run_under_an_earlier_method_verifies_and_its_replay_blames_the_method() {
    let scratch = Scratch::new();
    copy_into(&scratch, &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/claim/method-1"));
    scratch.run("claim verify export.jsonl --strict").exits(0);
    scratch.run("ledger verify").exits(0);
    assert_eq!(scratch.run("claim verdict c --json").exits(0).json()["verdict"], "PASS");
    let replay = scratch.run("claim replay c --json").exits(2).json();
    assert_eq!((&replay["method_versions"][0], &replay["figures"][0]["agrees"]), (&json!(1), &json!(false)));
    scratch.run("claim replay c").prints("METHOD CHANGED The data is as it was hashed");
    edit(&scratch, "scores.csv", "0.42", "0.43");
    scratch.run("claim replay c").exits(3);
}

#[test]
fn a_project_saved_in_format_1_still_opens() {
    let scratch = Scratch::new();
    copy_into(&scratch, &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/claim/format-1"));
    assert_eq!(state(&scratch), "AMENDED");
    assert_eq!(scratch.run("claim export").stdout, scratch.read("export.jsonl"));
    scratch.run("claim verify export.jsonl --strict").exits(0);
    // It ran an earlier method of `compare`, which gave the same difference.
    scratch.run("claim replay c").exits(2).prints("METHOD CHANGED").prints("0.1500 0.1500 yes");
    assert_eq!(scratch.run("claim verdict c --json").exits(2).json()["attempts"], 1);
}

#[test]
fn a_folder_is_locked_whole_and_a_gzipped_file_by_its_content() {
    let pack = |level| {
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
        packed.write_all(&b"label\n".repeat(100)).unwrap();
        packed.finish().unwrap()
    };
    let scratch = Scratch::new();
    scratch.write("set/a.txt", "a").write("labels.gz", pack(0));
    scratch.write(SPEC, format!("{ACCURACY}  data: [set, labels.gz]\n")).run("claim lock c").exits(0);
    scratch.write("labels.gz", pack(9)).run("claim diff c").exits(0);
    scratch.write("set/b.txt", "b").run("claim diff c").exits(3).prints("! set has changed");
}

#[test]
fn a_claim_over_windows_1252_verifies_and_replays_with_its_encoding() {
    let scratch = from_template("retrieval");
    let accented = |file| scratch.read(file).replace("gold", "doré");
    scratch.write(QRELS, accented(QRELS).chars().map(|c| c as u8).collect::<Vec<_>>());
    for run in [RUN, ".falsify/c/baseline.run"] {
        scratch.write(run, accented(run));
    }
    let flag = format!("--encoding {QRELS}=windows-1252");
    scratch.run("claim lock c").exits(0);
    scratch.run(&format!("claim run c {flag}")).exits(0);
    for line in ["claim verdict c", "claim guard", "ledger verify", "ledger certify c"] {
        scratch.run(line).exits(0);
    }
    scratch.run("claim replay c").is_refused(&["qrels.txt, line 1", "--encoding"]);
    assert_eq!(
        scratch.run(&format!("claim replay c --json {flag}")).exits(0).json()["verdict"],
        "REPRODUCED"
    );
}
