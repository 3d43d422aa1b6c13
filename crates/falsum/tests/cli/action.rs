//! The GitHub Action: the step of `action.yml`, run as a runner would run it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use assert_cmd::Command;
use serde_json::Value;

use crate::support::{Ran, Scratch, repository};

struct Job {
    scratch: Scratch,
    action: Value,
    /// The folders of `PATH`.
    path: Vec<PathBuf>,
    /// Where releases are, in place of GitHub.
    server: String,
}

struct Step {
    ran: Ran,
    summary: String,
    outputs: HashMap<String, String>,
}

impl Job {
    /// 40 queries, with a run that is always right, one that is right for half, and one that never reads.
    fn new() -> Option<Self> {
        let as_json = "import json, sys, yaml; print(json.dumps(yaml.safe_load(open(sys.argv[1]))))";
        let action =
            falsum_testkit::python([Path::new("-c"), Path::new(as_json), &repository().join("action.yml")])?;
        let scratch = Scratch::new();
        let run = |hit: fn(usize) -> usize| {
            (0..40).map(|q| format!("q{q} Q0 d{} 1 1.5 t\n", hit(q))).collect::<String>()
        };
        scratch.write("qrels.txt", (0..40).map(|q| format!("q{q} 0 d{q} 1\n")).collect::<String>());
        scratch
            .write("good.run", run(|q| q))
            .write("half.run", run(|q| q - q % 2))
            .write("constant.run", run(|_| 0));
        let binary = Path::new(env!("CARGO_BIN_EXE_falsum")).parent().unwrap().to_owned();
        let others = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>();
        let path =
            [binary].into_iter().chain(others.into_iter().filter(|folder| !folder.join("falsum").exists()));
        Some(Self {
            scratch,
            action: serde_json::from_str(&action).unwrap(),
            path: path.collect(),
            server: String::new(),
        })
    }

    fn step(&self, inputs: &[(&str, &str)]) -> Step {
        let step = &self.action["runs"]["steps"][0];
        let script = step["run"].as_str().unwrap();
        assert!(!script.contains("${{"), "inputs must reach the shell only through env");
        let mut command = Command::new("bash");
        command.args(["-eo", "pipefail", "-c", script]).current_dir(self.scratch.path(""));
        for (variable, expression) in step["env"].as_object().unwrap() {
            let context = expression.as_str().unwrap().trim_matches(['$', '{', '}', ' ']);
            let value = context.strip_prefix("inputs.").map_or("tester/falsum", |name| {
                let given = inputs.iter().rev().find(|input| input.0 == name).map(|input| input.1);
                given.or(self.action["inputs"][name]["default"].as_str()).unwrap_or("")
            });
            command.env(variable, value);
        }
        for file in ["GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_PATH"] {
            command.env(file, self.scratch.write(file, "").path(file));
        }
        command.env("GITHUB_ACTION_PATH", repository()).env("RUNNER_TEMP", self.scratch.path(""));
        command.env("GITHUB_SERVER_URL", &self.server).env("no_proxy", "*");
        let ran = Ran::of(command.env("PATH", std::env::join_paths(&self.path).unwrap()));
        let written = self.scratch.read("GITHUB_OUTPUT");
        let outputs = written.lines().map(|line| line.split_once('=').unwrap());
        let outputs = outputs.map(|(name, value)| (name.into(), value.into())).collect();
        Step { ran, summary: self.scratch.read("GITHUB_STEP_SUMMARY"), outputs }
    }

    fn check(&self, run: &str, more: &[(&str, &str)]) -> Step {
        self.step(&[&[("qrels", "qrels.txt"), ("run", run)], more].concat())
    }
}

#[test]
fn a_better_run_passes_with_every_output_and_both_reports() {
    let Some(job) = Job::new() else { return };
    let step = job.check("good.run", &[("baseline", "half.run"), ("require", "better"), ("measure", "RR@5")]);
    step.ran.exits(0);
    let declared = job.action["outputs"].as_object().unwrap();
    for (name, output) in declared {
        assert_eq!(output["value"], format!("${{{{ steps.check.outputs.{name} }}}}"));
    }
    let values: Vec<_> = declared.keys().filter_map(|name| step.outputs.get(name)).collect();
    assert_eq!(values, ["PASS", "PASS", "1.0", "HIT", "0.5", "PASS"]);
    for line in ["gate qrels.txt good.run", "compare qrels.txt half.run good.run --require better"] {
        let report = job.scratch.run(&format!("{line} -m RR@5 --format markdown")).stdout;
        assert!(report.starts_with("## ") && step.summary.contains(&report), "{}", step.summary);
    }
}

#[test]
fn a_failed_gate_or_a_regression_fails_the_step() {
    let Some(job) = Job::new() else { return };
    let blind = job.check("constant.run", &[("on-inconclusive", "pass")]);
    blind.ran.exits(10).prints("::error");
    assert!(blind.outputs["gate"] == "FAIL" && !blind.outputs.contains_key("comparison"));

    let worse =
        job.check("half.run", &[("baseline", "good.run"), ("require", "not-worse"), ("margin", "0.01")]);
    worse.ran.exits(10);
    assert_eq!(["gate", "comparison", "verdict"].map(|name| &worse.outputs[name]), ["PASS", "WORSE", "FAIL"]);
    job.check("half.run", &[("baseline", "good.run")]).ran.exits(0);
}

#[test]
fn a_table_is_held_to_its_bars_with_or_without_a_run() {
    let Some(job) = Job::new() else { return };
    let row = |row: usize| {
        let is_bad = row.is_multiple_of(5);
        format!(
            "{},{}\n",
            if is_bad { "bad" } else { "good" },
            0.4 * f64::from(is_bad) + (row % 7) as f64 / 12.0
        )
    };
    job.scratch.write("t.csv", "verdict,judge\n".to_owned() + &(0..400).map(row).collect::<String>());
    let table =
        [("table", "t.csv"), ("critic", "judge"), ("table-flags", "--label verdict --stop-label bad")];
    let bars = |min, max| [&table[..], &[("calibrate-min", min), ("estimate-max", max)]].concat();
    let passed = job.step(&bars("auroc=0.6,recall=0.5", "0.3"));
    passed.ran.exits(0);
    assert_eq!(["verdict", "calibration", "estimate"].map(|name| &passed.outputs[name]), ["PASS"; 3]);
    falsum_testkit::assert_close(passed.outputs["rate"].parse().unwrap(), 0.2, 1e-9);
    assert!(passed.summary.contains("clears the bar") && !passed.outputs.contains_key("gate"));
    for failing in [bars("auroc=0.999", ""), bars("", "0.05")] {
        let step = job.check("good.run", &failing);
        assert_eq!((step.ran.code, &*step.outputs["gate"], &*step.outputs["verdict"]), (10, "PASS", "FAIL"));
    }
    job.step(&table).ran.exits(2).prints("no bar to clear");
    job.check("good.run", &[("estimate-max", "0.1")]).ran.exits(2).prints("needs a table");
}

#[test]
fn only_an_inconclusive_verdict_can_be_let_through() {
    let Some(job) = Job::new() else { return };
    let unsettled = [("baseline", "good.run"), ("require", "not-worse"), ("margin", "0.001")];
    let lenient = [&unsettled[..], &[("on-inconclusive", "pass")]].concat();
    job.check("good.run", &unsettled).ran.exits(10);
    let let_through = job.check("good.run", &lenient);
    assert_eq!((let_through.ran.code, let_through.outputs["verdict"].as_str()), (0, "INCONCLUSIVE"));

    for (mistake, said) in [
        (("run", "typo.run"), "no such file"),
        (("run", ""), "input run is empty"),
        (("baseline", ""), "needs a baseline"),
        (("flags", "--doc-id 'a"), "split into words"),
        (("gate-flags", "--help"), "no report"),
        (("on-inconclusive", "yes"), "pass or fail"),
    ] {
        let step = job.check("good.run", &[&lenient[..], &[mistake]].concat());
        step.ran.exits(2).prints(said);
        assert!(step.outputs.is_empty() && step.summary.contains(said), "{}", step.summary);
    }
}

#[test]
fn odd_file_names_and_flags_stay_text() {
    let Some(job) = Job::new() else { return };
    let name = "-my run's $(touch made) *.run";
    job.scratch.write(name, job.scratch.read("good.run").replace(" 1 1.5", "#2 1 1.5"));
    let step = job.check(name, &[("flags", "--doc-id '^[^#]+'"), ("gate-flags", "--pool-size\n1000")]);
    assert_eq!((step.ran.code, step.outputs["score"].as_str()), (0, "1.0"));
    assert!(!job.scratch.path("made").exists());

    let missing = job.check("<b>\n::notice::x", &[]);
    assert_eq!(missing.ran.exits(2).stdout.lines().count(), 1);
    assert!(!missing.summary.contains("<b>"));
}

#[test]
fn without_falsum_the_release_is_fetched_and_held_to_its_checksum() {
    let Some(mut job) = Job::new() else { return };
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    let archive = format!("falsum-{}-{system}.tar.gz", std::env::consts::ARCH);
    let workflow = std::fs::read_to_string(repository().join(".github/workflows/release.yml")).unwrap();
    assert!(
        workflow.contains("falsum-$TARGET.tar.gz")
            && workflow.contains(archive[7..].trim_end_matches(".tar.gz"))
    );

    // A script that calls the binary stands in for it, which is too large to compress in a test.
    let release = format!("tester/falsum/releases/download/v{}", env!("CARGO_PKG_VERSION"));
    let stand_in = format!("#!/bin/sh\nexec '{}' \"$@\"\n", env!("CARGO_BIN_EXE_falsum"));
    job.scratch.write(&format!("{release}/falsum"), stand_in);
    let pack =
        format!("tar -czf {archive} falsum && (sha256sum {archive} || shasum -a 256 {archive}) > SHA256SUMS");
    Ran::of(Command::new("sh").args(["-c", &pack]).current_dir(job.scratch.path(&release))).exits(0);
    let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
    let (serving, root) = (server.clone(), job.scratch.path(""));
    std::thread::spawn(move || {
        for request in serving.incoming_requests() {
            let file = std::fs::read(root.join(&request.url()[1..])).unwrap_or_default();
            request.respond(tiny_http::Response::from_data(file)).unwrap();
        }
    });
    job.server = format!("http://{}", server.server_addr());
    job.path.remove(0);

    job.check("good.run", &[]).ran.exits(0);
    assert!(Path::new(job.scratch.read("GITHUB_PATH").trim()).join("falsum").is_file());
    job.scratch.write(&format!("{release}/{archive}"), "cut short");
    job.check("good.run", &[]).ran.exits(2).prints("doesn't match");
    server.unblock();
}
