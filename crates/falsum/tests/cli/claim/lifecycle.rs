//! One claim, from its template to its export.

use serde_json::{Value, json};

use super::*;

fn with_function(body: &str, spec: &str) -> Option<Scratch> {
    falsum_testkit::python(["-V"])?;
    let scratch = Scratch::new();
    scratch.write("metrics.py", format!("def measure(run):\n    {body}\n"));
    scratch.write(SPEC, spec.replace("cat result.json", "echo\n  metric_fn: metrics:measure"));
    scratch.run("claim lock c").exits(0);
    Some(scratch)
}

fn with_latency() -> String {
    ACCURACY.replace("  minimum", "    - {metric: latency.p95, direction: below, threshold: 200}\n  minimum")
}

#[test]
fn every_template_passes_and_replays_as_it_is() {
    if falsum_testkit::python(["-V"]).is_none() {
        return;
    }
    let scratch = Scratch::new();
    for template in ["accuracy", "latency", "brier", "llm-judge", "ab", "retrieval", "critic"] {
        scratch.run(&format!("claim init --template {template}")).exits(0);
        for verb in ["lock", "run", "verdict", "replay", "diff", "why", "trend"] {
            scratch.run(&format!("claim {verb} {template}")).exits(0);
        }
    }
    assert_eq!(scratch.run("claim score --json").exits(0).json()["pass"], 7);
    scratch.run("ledger verify").exits(0);
}

#[test]
fn a_blank_spec_cant_be_locked_or_overwritten() {
    let scratch = Scratch::new();
    scratch.run("claim init c").exits(0).prints("falsum claim lock c");
    scratch.run("claim lock c").is_refused(&["spec.yaml, line 2", "placeholder"]);
    scratch.run("claim init c").is_refused(&["--force"]);
    scratch.run("claim init d --template retreival").is_refused(&["Did you mean `retrieval`"]);
    assert_eq!(state(&scratch), "UNLOCKED");
}

#[test]
fn a_less_than_sign_is_no_placeholder() {
    locked(&ACCURACY.replace("The classifier", "latency < 200 and todos > 3 and"));
}

#[test]
fn a_bad_spec_is_refused_with_its_line_and_remedy() {
    for (old, new, words) in [
        ("0.8", "1e-5", ["line 4", "1.0e-5"]),
        ("above", "abvoe", ["line 4", "Did you mean `above`"]),
        ("size: 20", "size: 0", ["line 5", "from 1 up"]),
        ("  command: cat result.json", "  metric_fn: a:b", ["line 8", "has no `command`"]),
        ("  stopping", "  atempts: 3\n  stopping", ["line 6", "Did you mean `attempts`"]),
        ("claim:", "depends-on: [a]\nclaim:", ["line 1", "Did you mean `depends_on`"]),
        ("0.8}", "0.8, margin: 0.1}", ["line 4", "margin"]),
        ("0.8}", "0,8}", ["line 4", "decimal point"]),
        ("above, threshold: 0.8", "equals, threshold: '0,8'", ["line 4", "decimal point"]),
        ("0.8}", "0.8, threshold: 0.1}", ["`threshold`", "Keep one"]),
        ("experiment:", "claim: Another\nexperiment:", ["line 7", "on line 1 too"]),
        ("cat result.json", "./measure --api-key hunter2", ["line 8", "$API_KEY"]),
        ("claim:", "format: 2\nclaim:", ["format 2", "Upgrade"]),
    ] {
        Scratch::new().write(SPEC, ACCURACY.replace(old, new)).run("claim lock c").is_refused(&words);
    }
}

#[test]
fn a_spec_in_another_encoding_gets_no_new_lock_and_keeps_one_that_it_has() {
    let spec = ACCURACY.replace("once", "once, à la fin");
    let latin: Vec<u8> = spec.chars().map(|letter| letter as u8).collect();
    Scratch::new().write(SPEC, &latin).run("claim lock c").is_refused(&["line 6", "UTF-8"]);
    let scratch = locked(&spec);
    assert!(
        scratch.write(SPEC, latin).run("claim lock c --json").exits(0).finding("doubtful-spec").is_some()
    );
    measure(&scratch, 0.9).exits(0);
}

#[test]
fn a_key_that_the_command_prints_is_not_kept() {
    let scratch =
        locked(&ACCURACY.replace("cat result.json", "echo $MY_API_KEY; echo $MY_API_KEY >&2; false"));
    let ran = Ran::of(scratch.command().env("MY_API_KEY", "open-sesame").args(["claim", "run", "c"]));
    assert!(!ran.exits(1).prints("[key]").stdout.contains("sesame"));
    assert_eq!(scratch.read(&(latest_run(&scratch) + "/stdout.txt")), "[key]\n");
}

#[test]
fn a_spec_as_windows_saves_it_has_the_same_hash() {
    let scratch = locked(ACCURACY);
    let text = format!("\u{feff}# a comment\r\n{}", ACCURACY.replace('\n', "\r\n").replace("0.8", "0.80"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        assert_eq!(scratch.write(SPEC, bytes).run("claim lock c --json").exits(0).json()["is_new"], false);
    }
}

#[test]
fn the_threshold_itself_fails_and_each_step_is_sealed() {
    let scratch = locked(ACCURACY);
    assert_eq!(measure(&scratch, 0.8).exits(10).json()["verdict"], "FAIL");
    let verdict = measure(&scratch, 0.81).exits(0).json();
    assert_eq!([&verdict["attempts"], &verdict["evidence_class"]], [&json!(2), &json!("SOURCE")]);
    let kind = |line: &str| serde_json::from_str::<Value>(line).unwrap()["_type"].clone();
    let kinds: Vec<_> = scratch.read(LEDGER).lines().map(kind).collect();
    assert_eq!(kinds, ["claim_lock", "claim_run", "claim_verdict", "claim_run", "claim_verdict"]);
    assert_eq!(measure(&scratch, 0.81).json()["attempts"], 2);
    assert_eq!(scratch.run("claim trend c --json").json()["trend"], "improving");
}

#[test]
fn there_is_no_verdict_without_a_lock_and_a_run() {
    let scratch = judged(0.9);
    scratch.write(".falsify/d/spec.yaml", ACCURACY).run("claim verdict d").is_refused(&["isn't locked"]);
    scratch.run("claim lock d").exits(0);
    scratch.run("claim verdict d").is_refused(&["has no run"]);
    std::fs::remove_file(scratch.path(".falsify/c/spec.lock.json")).unwrap();
    scratch.run("claim verdict c").exits(2);
    scratch.run("claim lock c").exits(3);
}

#[test]
fn each_criterion_is_held_to_its_own_metric() {
    let scratch = locked(&with_latency());
    scratch.write("result.json", "loading…\n{\"accuracy\": 0.9, \"latency\": {\"p95\": 250}, \"n\": 50}\n");
    let verdict = judge(&scratch).exits(10).json();
    assert_eq!([&verdict["criteria"][0]["holds"], &verdict["criteria"][1]["holds"]], [true, false]);
}

#[test]
fn a_metric_function_may_return_a_mapping_and_print() {
    let body = "print('noise'); return {'accuracy': 0.9, 'latency': {'p95': 150}}, 50";
    let Some(scratch) = with_function(body, &with_latency()) else { return };
    assert_eq!(judge(&scratch).exits(0).json()["sample_size"], 50);
}

#[test]
fn one_number_cant_stand_for_two_metrics() {
    let Some(scratch) = with_function("return 0.9, 50", &with_latency()) else { return };
    judge(&scratch).is_refused(&["several metrics"]);
}

#[test]
fn a_bare_number_doesnt_skip_the_sample_minimum() {
    let Some(scratch) = with_function("return 0.9", ACCURACY) else { return };
    assert_eq!(judge(&scratch).exits(2).json()["reason"], "sample_size_unknown");
}

#[test]
fn a_metric_that_raises_exits_1_and_can_be_mended() {
    let Some(scratch) = with_function("return 1 / 0", ACCURACY) else { return };
    assert!(judge(&scratch).exits(1).stderr.contains("ZeroDivisionError"));
    edit(&scratch, "metrics.py", "1 / 0", "0.9, 50");
    scratch.run("claim lock c --force").exits(0);
    judge(&scratch).exits(0);
}

#[test]
fn the_metrics_code_is_locked_too() {
    let Some(scratch) = with_function("return 0.7, 50", ACCURACY) else { return };
    judge(&scratch).exits(10);
    edit(&scratch, "metrics.py", "0.7", "0.9");
    for verb in ["verdict", "run", "replay", "diff", "lock"] {
        scratch.run(&format!("claim {verb} c")).exits(3);
    }
    scratch.run("claim lock c --force").exits(0);
    assert_eq!(judge(&scratch).exits(2).json()["verdict"], "AMENDED");
}

#[test]
fn a_figure_that_moves_on_replay_exits_10() {
    let Some(scratch) = with_function("return float(open('x').read()), 50", ACCURACY) else { return };
    judge(scratch.write("x", "0.9")).exits(0);
    scratch.write("x", "0.91").run("claim replay c").exits(10).prints("DIFFERS");
    let id = scratch.read(".falsify/c/latest_run");
    scratch.run(&format!("claim replay {id} --tolerance 0.02")).exits(0);
    assert_eq!(judge(&scratch).json()["attempts"], 2);
}

#[test]
fn an_undefined_figure_is_inconclusive() {
    let scratch = locked(ACCURACY);
    scratch.write("result.json", r#"{"accuracy": NaN, "n": 50}"#);
    assert!(judge(&scratch).exits(2).finding("undefined-figure").is_some());
    scratch.run("claim verdict c --on-inconclusive fail").exits(10);
}

#[test]
fn a_result_file_is_kept_with_its_run() {
    let scratch = locked(&ACCURACY.replace("cat result.json", "date\n  result: result.json"));
    measure(&scratch, 0.7).exits(10);
    scratch.write("result.json", "{}").run("claim replay c").exits(0);
    edit(&scratch, &(latest_run(&scratch) + "/result.json"), "0.7", "0.9");
    scratch.run("claim verdict c").exits(3);
}

#[test]
fn a_run_that_failed_cant_pass() {
    let scratch = locked(&ACCURACY.replace("cat result.json", "cat result.json; exit 7"));
    scratch
        .write("result.json", r#"{"accuracy": 0.9, "n": 50}"#)
        .run("claim run c")
        .exits(1)
        .prints("exited with 7");
    scratch.run("claim verdict c").exits(1);
    assert_eq!(state(&scratch), "UNRUN");
}

#[test]
fn a_timeout_keeps_the_output_and_the_metadata() {
    let scratch = locked(&ACCURACY.replace("cat result.json", "echo early; sleep 30\n  timeout_s: 1.5"));
    scratch.run("claim run c").exits(1);
    let meta: Value =
        serde_json::from_str(&scratch.read(&(latest_run(&scratch) + "/run_meta.json"))).unwrap();
    assert_eq!([&meta["returncode"], &meta["timed_out"]], [&json!(124), &json!(true)]);
    assert_eq!(scratch.read(&(latest_run(&scratch) + "/stdout.txt")), "early\n");
}

#[test]
fn a_torn_lock_is_replaced_only_by_force() {
    let scratch = locked(ACCURACY);
    let torn = scratch.read(".falsify/c/spec.lock.json")[..60].to_owned();
    scratch.write(".falsify/c/spec.lock.json", &torn).run("claim lock c").exits(3);
    assert_eq!(scratch.read(".falsify/c/spec.lock.json"), torn);
    scratch.run("claim lock c --force").exits(0);
}

#[test]
fn a_newer_lock_is_refused_even_by_force() {
    let scratch = locked(ACCURACY);
    edit(&scratch, ".falsify/c/spec.lock.json", "\"format\": 1", "\"format\": 2");
    scratch.run("claim lock c --force").is_refused(&["format 2", "Upgrade"]);
}

#[test]
fn a_diff_names_the_values_that_changed() {
    let scratch = locked(ACCURACY);
    edit(scratch.write("old.yaml", ACCURACY), SPEC, "0.8", "0.7");
    let path = "falsification.failure_criteria.0.threshold";
    for line in ["claim diff c".into(), format!("claim diff --file-vs-file old.yaml {SPEC}")] {
        scratch.run(&line).exits(3).prints(&format!("- {path}: 0.8 + {path}: 0.7"));
    }
}

#[test]
fn a_pass_lapses_with_a_newer_run_and_a_failure_doesnt() {
    for (accuracy, after) in [(0.9, "UNRUN"), (0.7, "FAIL")] {
        let scratch = judged(accuracy);
        scratch.write("result.json", r#"{"accuracy": 0.5, "n": 50}"#).run("claim run c").exits(0);
        assert_eq!(state(&scratch), after);
    }
}

#[test]
fn an_export_shows_an_edit_or_a_gap() {
    let scratch = judged(0.7);
    relock(&scratch, "0.8", "0.6");
    judge(&scratch);
    scratch.run("claim export --include-runs -o all.jsonl").exits(0);
    scratch.run("claim verify all.jsonl --strict").exits(0).prints("6 records");
    let export = scratch.read("all.jsonl");
    let without_failure: String =
        export.split_inclusive('\n').filter(|line| !line.contains("FAIL")).collect();
    for (text, code) in [(export.replace("AMENDED", "PASS"), "bad-seal"), (without_failure, "broken-chain")] {
        assert!(
            scratch
                .write("x.jsonl", text)
                .run("claim verify x.jsonl --json")
                .exits(10)
                .finding(code)
                .is_some()
        );
    }
    let last: Value = serde_json::from_str(export.lines().last().unwrap()).unwrap();
    scratch.run(&format!("claim export -o x.jsonl --since {}", last["ts"].as_str().unwrap())).exits(0);
    scratch.run("claim verify x.jsonl --strict").exits(0).prints("2 records");
}

#[test]
fn a_project_elsewhere_runs_in_its_own_root() {
    let scratch = Scratch::new();
    scratch.write(&format!("sub/{SPEC}"), ACCURACY).write("sub/result.json", r#"{"accuracy": 1, "n": 20}"#);
    for verb in ["lock", "run", "verdict"] {
        scratch.run(&format!("claim {verb} c --root sub")).exits(0);
    }
    assert!(scratch.path("sub").join(LEDGER).exists());
    scratch.run("claim guard --root nowhere").is_refused(&["no such folder"]);
}
