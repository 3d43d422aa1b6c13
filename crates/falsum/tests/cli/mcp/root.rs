//! The root is `root/`. Beside it, `outside/` holds files that every tool would otherwise accept.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{Session, assert_refused, call, report, spec, write_runs};
use crate::support::Scratch;

const OUTSIDE: &str = "under the server's root";
const REGISTER: &str = "ledger register v2 --metric acc --pass 0.7 --kill-threshold 0.6 --ledger";

fn link(scratch: &Scratch, name: &str, target: &str) {
    symlink(scratch.path(target), scratch.path(name)).unwrap();
}

fn in_root(scratch: &Scratch) -> Session<'_> {
    Session { root: "root", ..Session::new(scratch) }
}

fn gate(name: &str, value: impl Into<Value>) -> Value {
    call("gate", json!({"qrels": "qrels.txt", "run": "good.run", name: value.into()}))
}

#[test]
fn nothing_outside_is_read() {
    let scratch = Scratch::new();
    write_runs(&scratch, "root/");
    write_runs(&scratch, "outside/");
    scratch.write("outside/items.txt", "one\n").write("root/items.txt", "two\n");
    scratch.write("outside/scifact/corpus.jsonl", "{\"_id\": \"d0\"}\n");
    scratch.write("outside/scores.json", r#"{"a": 0.5}"#).write("root/labels.csv", "id,stop\na,1\nb,0\n");
    scratch.write("root/names.json", r#"{"train_items": "../outside/items.txt", "test_items": "items.txt"}"#);
    scratch.write("root/own/corpus.txt", "").run(&format!("{REGISTER} outside/ledger.jsonl")).exits(0);
    scratch.run(&format!("{REGISTER} root/own.jsonl")).exits(0);
    link(&scratch, "root/link.run", "outside/good.run");
    link(&scratch, "root/folder", "outside");
    link(&scratch, "root/own/corpus.jsonl", "outside/scifact/corpus.jsonl");
    link(&scratch, "root/mm_ledger.jsonl", "outside/ledger.jsonl");
    link(&scratch, "root/near.run", "root/good.run");
    let absolute = |name| scratch.path(name).to_str().unwrap().to_owned();

    let allowed = ["near.run", "own/../good.run", &absolute("root/good.run")].map(|run| gate("run", run));
    let refused = [
        gate("run", "../outside/good.run"),
        gate("run", "../outside/none.run"),
        gate("run", "../outside/../root/good.run"),
        gate("run", "../none/../root/good.run"),
        gate("run", absolute("outside/good.run")),
        gate("run", "name=../outside/good.run"),
        gate("run", "link.run"),
        gate("run", "folder/good.run"),
        gate("pool", "../outside"),
        gate("pool", "own"),
        gate("pool", "scifact"),
        call("eval", json!({"qrels": "qrels.txt", "runs": {"name": "link.run"}})),
        call(
            "calibrate",
            json!({"table": "labels.csv", "id": "id", "join": {"c": "../outside/scores.json"}}),
        ),
        call("audit", json!({"file": "names.json", "groups": ["leakage"], "ledger": "own.jsonl"})),
        call("ledger_certify", json!({"id": "v2", "audit": "names.json", "ledger": "own.jsonl"})),
        call("ledger_verify", json!({"anchor": ["folder/ledger.jsonl"], "ledger": "own.jsonl"})),
        call("ledger_peer", json!({"file": "folder/ledger.jsonl", "ledger": "own.jsonl"})),
        call("ledger_list", json!({})),
        call("list_verdicts", json!({})),
    ];
    let stdin = [gate("qrels", "-"), gate("run", "name=-")];
    // A download would ask this mirror, which has nothing.
    let mirror = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let address = format!("http://{}", mirror.server_addr());
    std::thread::spawn(move || {
        mirror.incoming_requests().for_each(|ask| drop(ask.respond(tiny_http::Response::empty(404))))
    });
    let env = json!({"FALSUM_DATA": scratch.path("outside"), "FALSUM_CACHE": scratch.path("cache"),
        "FALSUM_DATA_MIRROR": address});
    let steps = [&stdin[..], &allowed, &refused].concat();
    let Some(results) = Session { env, ..in_root(&scratch) }.take(&steps) else { return };
    results[..2].iter().for_each(|result| assert_refused(result, "standard input"));
    results[2..5].iter().for_each(|result| assert_eq!(report(result)["verdict"], "PASS"));
    results[5..].iter().for_each(|result| assert_refused(result, OUTSIDE));
    assert!(!scratch.path("cache").exists());
}

#[test]
fn nothing_outside_is_written_and_no_file_is_replaced() {
    let scratch = Scratch::new();
    scratch.write("outside/kept.json", "{}").write("root/kept.json", "{}");
    scratch.write("root/items.csv", "id,answer\na,Yes\nb,No\n");
    scratch.run(&format!("{REGISTER} root/mm_ledger.jsonl")).exits(0);
    scratch.write("root/torn.jsonl", scratch.read("root/mm_ledger.jsonl") + "{\"claim_id\": \"v");
    link(&scratch, "root/folder", "outside");
    link(&scratch, "root/link.json", "outside/kept.json");
    link(&scratch, "root/dangling.json", "outside/new.json");
    link(&scratch, "root/torn.jsonl.torn", "outside/new.torn");
    let absolute = scratch.path("outside/new.json");
    let paths =
        ["../outside/new.json", absolute.to_str().unwrap(), "folder/new.json", "link.json", "dangling.json"];
    let writes = paths.iter().flat_map(|path| {
        let register =
            json!({"id": "v3", "metric": "acc", "pass": 0.7, "kill_threshold": 0.6, "ledger": path});
        let sheet = json!({"tables": ["items.csv"], "output": path});
        [
            call("ledger_anchor", json!({"output": path})),
            call("ledger_register", register),
            call("sample", sheet),
        ]
    });
    let first = [
        call("ledger_anchor", json!({"output": "kept.json"})),
        call("ledger_repair", json!({"ledger": "torn.jsonl"})),
    ];
    let Some(results) = in_root(&scratch).take(&Vec::from_iter(first.into_iter().chain(writes))) else {
        return;
    };
    assert_refused(&results[0], "replaces no file");
    results[1..].iter().for_each(|result| assert_refused(result, OUTSIDE));
    assert_eq!(scratch.path("outside").read_dir().unwrap().count(), 1);
    assert_eq!(["outside/kept.json", "root/kept.json"].map(|file| scratch.read(file)), ["{}", "{}"]);
}

#[test]
fn a_claim_reaches_nothing_outside_and_says_what_went_unchecked() {
    let scratch = Scratch::new();
    scratch
        .write("outside/items.txt", "one\n")
        .write("outside/spec.yaml", spec("").replace("eighty", "SECRET"));
    scratch.write("root/data/near.txt", "two\n");
    link(&scratch, "root/data/far.txt", "outside/items.txt");
    for (name, data) in [("file", "../outside/items.txt"), ("folder", "data")] {
        scratch.write(&format!("root/.falsify/{name}/spec.yaml"), spec(data));
        scratch.run(&format!("claim lock {name} --root root")).exits(0);
    }
    scratch.write("outside/items.txt", "changed\n").write("root/.falsify/linked/notes.txt", "");
    link(&scratch, "root/.falsify/linked/spec.yaml", "outside/spec.yaml");
    assert_eq!(scratch.run("claim why file --root root --json").json()["state"], "STALE");

    let steps = ["file", "folder", "linked"].map(|name| call("check_claim", json!({"claim_name": name})));
    let Some(results) = in_root(&scratch).take(&steps) else { return };
    for result in &results[..2] {
        let reason = report(result)["reason"].as_str().unwrap();
        assert!(reason.contains("data wasn't checked") && reason.contains(OUTSIDE), "{reason}");
    }
    assert!(!report(&results[2]).to_string().contains("SECRET"), "{}", results[2]);
}
