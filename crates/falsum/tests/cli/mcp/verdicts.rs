use serde_json::{Value, json};

use super::{Session, assert_refused, call, report, spec};
use crate::support::Scratch;

fn judge(scratch: &Scratch, name: &str, accuracy: f64) {
    scratch.write(&format!(".falsify/{name}/spec.yaml"), spec("items.txt")).write("items.txt", "one\n");
    scratch.write("result.json", format!(r#"{{"accuracy": {accuracy}, "n": 100}}"#));
    for verb in ["lock", "run", "verdict"] {
        scratch.run_with(&format!("claim {verb}"), [name]);
    }
}

fn contents(resource: &Value) -> Value {
    serde_json::from_str(resource["contents"][0]["text"].as_str().unwrap()).unwrap()
}

#[test]
fn claims_are_reported_as_the_ledger_has_them_and_never_run() {
    let scratch = Scratch::new();
    for (name, accuracy) in [("große wins", 0.9), ("loses", 0.5), ("forged", 0.5)] {
        judge(&scratch, name, accuracy);
    }
    let verdict = ".falsify/forged/verdict.json";
    scratch.write(verdict, scratch.read(verdict).replace("FAIL", "PASS"));
    scratch.write(".falsify/waits/spec.yaml", spec("items.txt")).run("claim lock waits").exits(0);
    std::fs::remove_file(scratch.path("ran")).unwrap();

    let about = |tool, name| call(tool, json!({"claim_name": name}));
    let steps = [
        call("list_verdicts", json!({})),
        call("get_stats", json!({})),
        about("get_verdict", "große wins"),
        json!(["read_resource", "falsify://verdicts"]),
        json!(["read_resource", "falsify://stats"]),
        json!(["read_resource", "falsify://verdicts/gro%C3%9Fe%20wins"]),
        about("get_verdict", "forged"),
        about("check_claim", "waits"),
        about("check_claim", "loses"),
        about("get_verdict", "lose"),
        json!(["read_resource", "falsify://verdicts/..%2Fx"]),
        json!(["list_resources"]),
        json!(["list_resource_templates"]),
    ];
    let Some(results) = Session::new(&scratch).take(&steps) else { return };
    assert!(!scratch.path("ran").exists());

    let states: Vec<_> =
        report(&results[0])["claims"].as_array().unwrap().iter().map(|row| &row["state"]).collect();
    assert_eq!(states, ["STALE", "PASS", "FAIL", "UNRUN"]);
    let counts =
        ["total", "pass", "fail", "stale", "unrun", "inconclusive"].map(|key| &report(&results[1])[key]);
    assert_eq!(counts, [4, 1, 1, 1, 1, 0]);
    let stored: Value = serde_json::from_str(&scratch.read(".falsify/große wins/verdict.json")).unwrap();
    for key in "verdict observed_value sample_size metric direction threshold run_ref checked_at".split(' ') {
        assert!(!stored[key].is_null() && report(&results[2])[key] == stored[key], "{key}");
    }
    (0..3).for_each(|tool| assert_eq!(contents(&results[tool + 3]), *report(&results[tool])));

    assert_eq!(["state", "verdict"].map(|key| &report(&results[6])[key]), ["STALE", "FAIL"]);
    let (waits, lock) = (report(&results[7]), scratch.read(".falsify/waits/spec.lock.json"));
    assert!(
        waits["locked"] == true
            && waits["latest_run"].is_null()
            && lock.contains(waits["hash"].as_str().unwrap())
    );
    assert_eq!(report(&results[8])["latest_run"]["run_id"], scratch.read(".falsify/loses/latest_run").trim());
    assert_refused(&results[9], "Did you mean `loses`?");
    assert!(results[10]["protocolError"].as_str().unwrap().contains("can't name a claim"));
    assert_eq!(results[11]["resources"][3]["uri"], steps[5][1]);
    assert_eq!(results[12]["resourceTemplates"][0]["uriTemplate"], "falsify://verdicts/{claim}");
}
