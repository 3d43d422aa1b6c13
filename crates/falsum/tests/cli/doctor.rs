//! `falsum doctor`.

use std::net::TcpListener;

use serde_json::json;

use crate::score::server::{Answer, KEY, Server};
use crate::support::{Ran, Scratch};

const EMBEDDER: &str = "hub/models--sentence-transformers--all-MiniLM-L6-v2/snapshots/\
                        1110a243fdf4706b3f48f1d95db1a4f5529b4d41";

/// Runs with nothing of the machine's own: no models, no data, and no server or key.
fn doctor(scratch: &Scratch, flags: &str, environment: &[(&str, &str)]) -> Ran {
    let mut command = scratch.command();
    command.env_clear().env("FALSUM_CACHE", scratch.path("cache")).env("HF_HUB_CACHE", scratch.path("hub"));
    Ran::of(
        command.envs(environment.iter().copied()).args(["doctor", "--json"]).args(flags.split_whitespace()),
    )
}

/// One check's findings, each as `LEVEL message`.
fn said(ran: &Ran, check: &str) -> String {
    let report = ran.json();
    let findings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["code"] == check);
    let line = |finding: &serde_json::Value| {
        format!("{} {}\n", finding["level"].as_str().unwrap(), finding["message"].as_str().unwrap())
    };
    findings.map(line).collect()
}

#[track_caller]
fn assert_says(ran: &Ran, check: &str, phrases: &[&str]) {
    let said = said(ran, check);
    assert!(phrases.iter().all(|phrase| said.contains(phrase)), "{phrases:?} are not all in: {said}");
}

#[test]
fn a_bare_machine_is_well_and_is_left_as_it_was() {
    let (scratch, hub) = (Scratch::new(), Server::start(|_| Answer::error(500, "unwanted")));
    let ran = doctor(&scratch, "--threads 3", &[("HF_ENDPOINT", &hub.url), ("FALSUM_DATA_MIRROR", &hub.url)]);
    ran.exits(0);
    assert_says(&ran, "device", &["OK", "CPU, on 3 threads"]);
    assert_says(&ran, "models", &["INFO", "not on disk", "nli-MiniLM2", "first use"]);
    assert_says(&ran, "cache", &["OK", "0.0 MiB"]);
    assert_says(&ran, "data", &["INFO", "0 of", "falsum data get"]);
    assert_says(&ran, "llm", &["INFO", "none was tried", "OLLAMA_HOST"]);
    assert_says(&ran, "claims", &["INFO", "claim init"]);
    assert_says(&ran, "ledger", &["INFO", "no ledger"]);
    assert_says(&ran, "self-test", &["OK", "all 50 known good and known bad cases right"]);
    assert!(hub.seen().is_empty());
    assert_eq!(std::fs::read_dir(scratch.path("")).unwrap().count(), 0);
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[test]
fn the_instruction_set_is_the_one_that_linux_reports() {
    let processor = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let has =
        |flags: &[&str]| flags.iter().all(|flag| processor.split_whitespace().any(|word| word == *flag));
    let expected = match (has(&["avx512f", "avx512vl", "avx512bw", "avx512dq"]), has(&["avx2", "fma"])) {
        (true, _) => "use AVX-512",
        (_, true) => "use AVX2",
        _ => "WARN",
    };
    assert_says(&doctor(&Scratch::new(), "", &[]), "instruction-set", &[expected]);
}

#[test]
fn a_model_is_whole_or_absent_or_damaged() {
    let scratch = Scratch::new();
    let header = br#"{"bias":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}"#;
    let weights = [&(header.len() as u64).to_le_bytes()[..], header, &[0; 4]].concat();
    scratch
        .write(&format!("{EMBEDDER}/config.json"), "{}")
        .write(&format!("{EMBEDDER}/tokenizer.json"), "{}");
    let offline = doctor(&scratch, "", &[("HF_HUB_OFFLINE", "1")]);
    assert_says(offline.exits(0), "models", &["WARN Models not on disk: `sentence-", "HF_HUB_OFFLINE"]);

    scratch.write(&format!("{EMBEDDER}/model.safetensors"), &weights);
    assert_says(doctor(&scratch, "", &[]).exits(0), "models", &["OK Models on disk: `sentence-"]);

    scratch.write(&format!("{EMBEDDER}/model.safetensors"), &weights[..weights.len() - 1]);
    assert_says(doctor(&scratch, "", &[]).exits(2), "models", &["BLOCKED", "model.safetensors", "Delete it"]);
}

#[test]
fn the_cache_is_measured_and_wrong_folders_are_named() {
    let scratch = Scratch::new();
    scratch.write("cache/models/a", vec![0; 3 << 19]).write("file", "");
    assert_says(&doctor(&scratch, "", &[]), "cache", &["1.5 MiB"]);
    let ran = doctor(&scratch, "", &[("FALSUM_CACHE", "file/cache"), ("FALSUM_DATA", "typo")]);
    assert_says(ran.exits(2), "cache", &["BLOCKED", "file/cache", "Set FALSUM_CACHE"]);
    assert_says(&ran, "data", &["WARN FALSUM_DATA is typo"]);
}

#[test]
fn a_named_server_is_asked_only_for_its_models() {
    let server = Server::start(|seen| match seen.path.as_str() {
        "/api/tags" => Answer::new(200, json!({ "models": [{ "name": "llama3:latest" }] })),
        _ => Answer::new(200, json!({ "data": [{ "id": "tiny" }, { "id": "large" }] })),
    });
    let (scratch, url) = (Scratch::new(), server.url.as_str());
    let ollama = |flags| doctor(&scratch, flags, &[("OLLAMA_HOST", url)]);
    assert_says(ollama("--model llama3").exits(0), "llm", &["OK", "has `llama3`"]);
    assert_says(ollama("").exits(0), "llm", &["WARN", "ollama pull qwen2.5:3b"]);
    let openai = doctor(&scratch, &format!("--llm-url {url}/v1 --model tinny"), &[("OPENAI_API_KEY", KEY)]);
    assert_says(&openai, "llm", &["WARN", "Did you mean `tiny`?"]);
    let anthropic = doctor(&scratch, "--llm-api anthropic", &[("ANTHROPIC_BASE_URL", url)]);
    assert_says(&anthropic, "llm", &["OK", "2 models"]);

    let seen = server.seen();
    let paths: Vec<_> = seen.iter().map(|seen| seen.path.as_str()).collect();
    assert_eq!(paths, ["/api/tags", "/api/tags", "/v1/models", "/v1/models?limit=1000"]);
    assert!(seen.iter().all(|seen| seen.body.is_null()));
    assert_eq!(seen[2].header("authorization"), Some(format!("Bearer {KEY}").as_str()));
}

#[test]
fn a_servers_fault_has_a_remedy_and_stops_no_other_check() {
    let scratch = Scratch::new();
    for (status, exit, phrases) in [
        (401, 2, ["BLOCKED", "OPENAI_API_KEY"]),
        (503, 2, ["answered 503", "Read its log"]),
        (404, 0, ["WARN", "no list of models"]),
        (200, 0, ["WARN", "no list of models"]),
    ] {
        let server = Server::start(move |_| Answer::error(status, KEY));
        let ran = doctor(&scratch, &format!("--llm-url {}/v1", server.url), &[("OPENAI_API_KEY", KEY)]);
        assert_says(ran.exits(exit), "llm", &phrases);
        assert_says(&ran, "self-test", &["OK"]);
        assert!(!ran.stdout.contains(KEY));
    }
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let flags = format!("--llm-url {} --timeout 0.1", silent.local_addr().unwrap());
    assert_says(doctor(&scratch, &flags, &[]).exits(2), "llm", &["BLOCKED", "--timeout 0.1"]);
}

#[test]
fn a_drifted_claim_and_a_broken_ledger_are_found() {
    let scratch = Scratch::new();
    for verb in ["init gain --template retrieval", "lock gain", "run gain", "verdict gain"] {
        scratch.run(&format!("claim {verb}")).exits(0);
    }
    let well = doctor(&scratch, "", &[]);
    assert_says(well.exits(0), "claims", &["OK 1 of 1 claim passed"]);
    assert_says(&well, "ledger", &["OK", "3 entries"]);

    let spec = ".falsify/gain/spec.yaml";
    scratch.write(spec, scratch.read(spec).replace("threshold: 0", "threshold: -1"));
    assert_says(
        doctor(&scratch, "", &[]).exits(0),
        "claims",
        &["WARN", "`gain` is STALE", "falsum claim diff"],
    );

    scratch.write("mm_ledger.jsonl", scratch.read("mm_ledger.jsonl").replacen("gain", "loss", 1));
    assert_says(doctor(&scratch, "", &[]).exits(3), "ledger", &["FAIL", "line 1"]);
    doctor(&scratch, "--root typo", &[]).is_refused(&["typo", "--root"]);
}
