//! The Falsification Engine's folders open here, and ours open there.

use std::process::Command;

use serde_json::Value;

use super::*;

const NAMES: [&str; 4] = ["failing", "legacy_013", "passing", "small"];

fn samples() -> Option<Scratch> {
    let scratch = Scratch::new();
    copy_into(&scratch, &falsum_testkit::vectors("spec-samples")?);
    Some(scratch)
}

fn read_json(scratch: &Scratch, file: &str) -> Value {
    serde_json::from_str(&scratch.read(file)).unwrap()
}

/// Runs the real engine, and returns its exit code.
fn engine(scratch: &Scratch, line: &str) -> Option<i32> {
    falsum_testkit::python(["-V"])?;
    let mut command = Command::new(std::env::var_os("FALSUM_PYTHON")?);
    command.args(["-B", "-c", "import falsify, sys; sys.exit(falsify.main())"]).args(line.split(' '));
    let output = command.current_dir(scratch.path("")).output().unwrap();
    assert!(!String::from_utf8_lossy(&output.stderr).contains("Traceback"), "{output:?}");
    output.status.code()
}

/// Dates every verdict, since statistics and scores go by their age.
fn date_verdicts(scratch: &Scratch, days_ago: u32) {
    let python = format!(
        "from datetime import *; print((datetime.now(timezone.utc) - timedelta({days_ago})).isoformat())"
    );
    let Some(moment) = falsum_testkit::python(["-c", &python]) else { return };
    for name in NAMES {
        let file = format!(".falsify/{name}/verdict.json");
        edit(scratch, &file, read_json(scratch, &file)["checked_at"].as_str().unwrap(), moment.trim());
    }
}

#[test]
fn the_samples_have_their_states_figures_and_score() {
    let (Some(scratch), Some(_)) = (samples(), falsum_testkit::python(["-V"])) else { return };
    date_verdicts(&scratch, 0);
    let (ours, theirs) =
        (scratch.run("claim stats --json").exits(0).json(), read_json(&scratch, "stats.json"));
    for (index, theirs) in theirs.as_array().unwrap().iter().enumerate() {
        let ours = &ours["claims"][index];
        for key in ["name", "state", "metric", "n", "value", "age_days"] {
            assert_eq!(ours[key], theirs[key], "{key}");
        }
        assert_eq!(ours["threshold"].as_f64(), theirs["threshold"].as_f64());
    }
    let score = scratch.run("claim score --json").exits(0).json();
    for (key, theirs) in read_json(&scratch, "score.json").as_object().unwrap() {
        assert_eq!(&score[key], theirs, "{key}");
    }
    scratch.run("claim score --strict").exits(10);
    assert!(!scratch.path(LEDGER).exists());

    date_verdicts(&scratch, 7);
    assert_eq!(scratch.run("claim score --json").json()["stale"], 0);
    date_verdicts(&scratch, 8);
    assert_eq!(scratch.run("claim score --json").exits(10).json()["stale"], 4);
    assert_eq!(scratch.run("claim why passing --json").json()["state"], "PASS");
}

#[test]
fn the_samples_export_byte_for_byte_and_an_edited_verdict_shows() {
    let Some(scratch) = samples() else { return };
    assert_eq!(scratch.run("claim export --include-runs").exits(0).stdout, scratch.read("export.jsonl"));
    scratch.run("claim verify export.jsonl --strict").exits(0).prints("VALID");
    let export = scratch.read("export.jsonl");
    let mut reversed: Vec<_> = export.split_inclusive('\n').collect();
    reversed.reverse();
    for (text, code) in [
        (export.replace("FAIL", "PASS"), "unsupported-pass"),
        (export.replace("\"locked_hash\": \"2", "\"locked_hash\": \"3"), "wrong-lock"),
        (export.replace("\"run\"", "\"walk\""), "unknown-type"),
        (export.replace("\"state\"", "\"status\""), "missing-field"),
        (export.clone() + reversed[0], "repeated"),
        (export.clone() + reversed[2], "out-of-order"),
        (reversed.concat(), "before-lock"),
        (String::new(), "empty"),
    ] {
        assert!(
            scratch
                .write("x.jsonl", text)
                .run("claim verify x.jsonl --json")
                .exits(10)
                .finding(code)
                .is_some(),
            "{code}"
        );
    }
    scratch.write("x.jsonl", export.trim_end()).run("claim verify x.jsonl").exits(0);
    scratch.run("claim verify x.jsonl --strict").exits(10);
}

#[test]
fn the_samples_replay_and_are_judged_alike_with_either_form_of_latest_run() {
    for is_link in [false, cfg!(unix)] {
        let (Some(scratch), Some(_)) = (samples(), falsum_testkit::python(["-V"])) else { return };
        for (name, code) in NAMES.into_iter().zip([10, 0, 0, 2]) {
            let (pointer, file) =
                (format!(".falsify/{name}/latest_run"), format!(".falsify/{name}/verdict.json"));
            let (id, theirs) = (scratch.read(&pointer).trim().to_owned(), read_json(&scratch, &file));
            #[cfg(unix)]
            if is_link {
                std::fs::remove_file(scratch.path(&pointer)).unwrap();
                std::os::unix::fs::symlink(format!("runs/{id}"), scratch.path(&pointer)).unwrap();
            }
            scratch.run(&format!("claim replay {id}")).exits(0);
            scratch.run(&format!("claim verdict {name}")).exits(code);
            let ours = read_json(&scratch, &file);
            for (key, theirs) in theirs.as_object().unwrap().iter().filter(|(key, _)| *key != "checked_at") {
                assert_eq!(&ours[key], theirs, "{name}: {key}");
            }
            assert_eq!(scratch.run(&format!("claim lock {name} --json")).exits(0).json()["is_new"], false);
            assert_eq!(scratch.run(&format!("claim run {name} --json")).exits(0).json()["attempt"], 1);
            assert_ne!(scratch.read(&pointer).trim(), id);
        }
    }
}

#[test]
fn our_locks_on_the_samples_have_the_engines_text() {
    let Some(samples) = samples() else { return };
    for name in NAMES {
        let spec = format!(".falsify/{name}/spec.yaml");
        let theirs = read_json(&samples, &format!(".falsify/{name}/spec.lock.json"));
        let hashed = samples.run(&format!("claim diff --file-vs-file {spec} {spec} --json")).json();
        assert_eq!(hashed["new_hash"], theirs["spec_hash"]);
        if name == "passing" {
            // It has a key of its own, which only a lock that exists already may.
            Scratch::new().write(SPEC, samples.read(&spec)).run("claim lock c").is_refused(&["`extra`"]);
            assert!(samples.run("claim lock passing --json").exits(0).finding("doubtful-spec").is_some());
            continue;
        }
        let ours = read_json(&locked(&samples.read(&spec)), ".falsify/c/spec.lock.json");
        assert_eq!(
            [&ours["canonical_yaml"], &ours["spec_hash"]],
            [&theirs["canonical_yaml"], &theirs["spec_hash"]]
        );
    }
}

#[test]
fn the_engine_accepts_our_lock_our_run_and_our_export() {
    let Some(samples) = samples() else { return };
    let scratch = Scratch::new();
    scratch
        .write("metrics.py", samples.read("metrics.py"))
        .write(SPEC, samples.read(".falsify/passing/spec.yaml").split_once("extra:").unwrap().0);
    scratch.run("claim lock c").exits(0);
    let lock = scratch.read(".falsify/c/spec.lock.json");
    for line in ["lock c", "diff c", "run c", "verdict c"] {
        let Some(code) = engine(&scratch, line) else { return };
        assert_eq!(code, 0, "{line}");
    }
    assert_eq!(scratch.read(".falsify/c/spec.lock.json"), lock);
    assert_eq!(read_json(&scratch, ".falsify/c/verdict.json")["bar_integrity"], "LOCKED");

    let id = judge(&scratch).exits(0).json()["run_ref"].as_str().unwrap().to_owned();
    scratch.run("claim export --include-runs -o all.jsonl").exits(0);
    for line in [&format!("replay {id}"), "verify all.jsonl --strict", "score --strict", "verdict c"] {
        assert_eq!(engine(&scratch, line), Some(0), "{line}");
    }
}

#[test]
fn a_pass_that_the_engine_gave_on_loosened_terms_is_no_plain_pass_here() {
    let Some(scratch) = samples() else { return };
    let state = || scratch.run("claim why failing --json").json()["state"].clone();
    edit(&scratch, ".falsify/failing/spec.yaml", "threshold: 200", "threshold: 300");
    let Some(code) = engine(&scratch, "verdict failing") else { return };
    assert_eq!((code, state()), (0, "STALE".into()));
    assert_eq!([engine(&scratch, "lock failing --force"), engine(&scratch, "verdict failing")], [Some(0); 2]);
    assert_eq!(state(), "UNRUN");
    assert_eq!([engine(&scratch, "run failing"), engine(&scratch, "verdict failing")], [Some(0); 2]);
    assert_eq!(state(), "AMENDED");
    scratch.run("claim verdict failing").exits(2).prints("AMENDED");
}

#[test]
fn an_old_lock_without_its_text_or_its_runs_still_binds() {
    let (Some(scratch), Some(_)) = (samples(), falsum_testkit::python(["-V"])) else { return };
    let mut lock = read_json(&scratch, ".falsify/failing/spec.lock.json");
    lock.as_object_mut().unwrap().remove("canonical_yaml");
    scratch.write(".falsify/failing/spec.lock.json", lock.to_string());
    std::fs::remove_dir_all(scratch.path(".falsify/failing/runs")).unwrap();
    assert_eq!(scratch.run("claim why failing --json").json()["state"], "FAIL");
    edit(&scratch, ".falsify/failing/spec.yaml", "threshold: 200", "threshold: 300");
    scratch.run("claim lock failing --force").exits(0);
    scratch.run("claim run failing").exits(0);
    scratch.run("claim verdict failing").exits(2).prints("AMENDED");
}
