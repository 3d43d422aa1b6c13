use serde_json::{Value, json};

use super::{Session, assert_refused, call, report, write_runs};
use crate::support::Scratch;

#[test]
fn each_tool_gives_the_command_lines_report_and_exit_code() {
    let scratch = Scratch::new();
    write_runs(&scratch, "");
    let rows = (0..60).map(|row| format!("{},{}\n", row % 2, 0.1 + 0.4 * f64::from(row % 3)));
    scratch.write("scored.csv", format!("stop,critic\n{}", rows.collect::<String>()));
    let items = (0..60).map(|row| format!("q{row},0.{}\n", row % 10));
    scratch.write("items.csv", format!("id,critic\n{}", items.collect::<String>()));
    scratch.write("result.json", r#"{"acc": 0.51, "n": 20, "baseline": 0.5}"#);
    scratch
        .write("argument.yaml", "claimed: EXECUTED\nall_of:\n  - {premise: A guess., class: ASSUMPTION}\n");
    let cases = [
        ("gate qrels.txt good.run --tau 0.1", json!({"qrels": "qrels.txt", "run": "good.run", "tau": 0.1})),
        ("gate qrels.txt lazy.run", json!({"qrels": "qrels.txt", "run": "lazy.run"})),
        (
            "eval qrels.txt a=good.run b=lazy.run -m AP,P@1 -q --min AP=0.5",
            json!({"qrels": "qrels.txt", "runs": {"a": "good.run", "b": "lazy.run"}, "measure": ["AP", "P@1"],
                "per_query": true, "min": {"AP": 0.5}}),
        ),
        (
            "compare qrels.txt lazy.run good.run --require better --seed 7",
            json!({"qrels": "qrels.txt", "runs": ["lazy.run", "good.run"], "require": "better", "seed": 7}),
        ),
        ("calibrate scored.csv --critic critic", json!({"table": "scored.csv", "critic": ["critic"]})),
        ("estimate scored.csv --critic critic", json!({"table": "scored.csv", "critic": ["critic"]})),
        (
            "sample items.csv --critic critic --width 0.3",
            json!({"tables": ["items.csv"], "critic": ["critic"], "width": 0.3}),
        ),
        ("audit result.json", json!({"file": "result.json"})),
        ("evidence argument.yaml", json!({"file": "argument.yaml"})),
    ];
    let steps = cases.clone().map(|(line, arguments)| call(line.split(' ').next().unwrap(), arguments));
    let Some(results) = Session::new(&scratch).take(&steps) else { return };
    for ((line, _), result) in cases.iter().zip(&results) {
        let ran = scratch.run(&format!("{line} --json"));
        let mut expected = ran.json();
        expected["exit_code"] = ran.code.into();
        assert_eq!(*report(result), expected, "{line}");
    }
    assert_eq!([0, 1].map(|case| &report(&results[case])["verdict"]), ["PASS", "FAIL"]);
}

#[test]
fn data_may_be_given_in_place_of_a_file_and_bad_input_gets_a_remedy() {
    let scratch = Scratch::new();
    write_runs(&scratch, "");
    scratch.write("torn.run", "q0 Q0 d0 1 1.0 t\nq1 Q0 d1 1 high t\n");
    let argument = json!({"claimed": "SOURCE", "all_of": [{"premise": "It ran.", "class": "EXECUTED"}]});
    let gate = |more: Value| {
        let mut arguments = json!({"qrels": "qrels.txt", "run": "good.run"});
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        call("gate", arguments)
    };
    let steps = [
        call("eval", json!({"qrels": {"q": {"b": 1}}, "runs": [{"q": {"a": 2, "b": 1}}], "measure": ["RR"]})),
        call("evidence", json!({"file": argument})),
        gate(json!({"run": "torn.run"})),
        gate(json!({"pool_sise": 9})),
        gate(json!({"rule": "publshed"})),
        gate(json!({"html": "page.html"})),
        call("gate", json!({})),
        call("gaet", json!({})),
    ];
    let Some(results) = Session::new(&scratch).take(&steps) else { return };
    assert_eq!(report(&results[0])["runs"][0]["means"]["RR"], 0.5);
    assert_eq!(report(&results[1])["verdict"], "PASS");
    let refusals = ["torn.run, line 2", "`pool_size`", "`published`", "no argument `html`", "needs `qrels`"];
    results[2..].iter().zip(refusals).for_each(|(result, words)| assert_refused(result, words));
    assert!(results[7]["protocolError"].as_str().unwrap().contains("`gate`"));
}

#[test]
fn the_ledgers_verbs_keep_a_chain_that_the_command_line_accepts() {
    let scratch = Scratch::new();
    scratch
        .run("ledger register theirs --metric acc --pass 0.7 --kill-threshold 0.6 --ledger peer.jsonl")
        .exits(0);
    let id = "--help, or -o x";
    let steps = [
        call("ledger_register", json!({"id": id, "metric": "acc", "pass": 0.7, "kill_threshold": 0.6})),
        call("ledger_lint", json!({})),
        call("ledger_certify", json!({"id": id, "value": "0.40", "n": 500, "output": "certificate.json"})),
        call("ledger_negative", json!({"angles": [id]})),
        call("ledger_anchor", json!({"output": "anchor.json"})),
        call("ledger_peer", json!({"file": "peer.jsonl", "name": "them"})),
        call("ledger_retract", json!({"id": id, "reason": "It leaked."})),
        call("ledger_repair", json!({})),
        call("ledger_verify", json!({"anchor": ["anchor.json"], "peer": {"them": "peer.jsonl"}})),
        call("ledger_list", json!({})),
        json!(["list_tools"]),
    ];
    let Some(results) = Session::new(&scratch).take(&steps) else { return };
    let codes: Vec<_> = results[..10].iter().map(|result| &report(result)["exit_code"]).collect();
    assert_eq!(codes, [0, 0, 10, 10, 0, 0, 0, 0, 0, 0]);
    assert_eq!(report(&results[9])["claims"], scratch.run("ledger list --json").json()["claims"]);
    scratch.run("ledger verify --anchor anchor.json --certificate certificate.json").exits(0);

    let tools = results[10]["tools"].as_array().unwrap();
    let changers = tools.iter().filter(|tool| tool["annotations"]["readOnlyHint"] != true);
    let changers: Vec<_> = changers.map(|tool| tool["name"].as_str().unwrap()).collect();
    let expected = "calibrate sample ledger_register ledger_certify ledger_retract ledger_anchor ledger_peer ledger_repair";
    assert_eq!(changers.join(" "), expected);
    for tool in tools {
        let properties = &tool["inputSchema"]["properties"];
        assert!(properties["command"].is_null(), "{tool}");
        assert!(
            properties["output"].is_null() || changers.contains(&tool["name"].as_str().unwrap()),
            "{tool}"
        );
    }
}

#[test]
fn pings_are_answered_while_a_tool_works() {
    let scratch = Scratch::new();
    let arguments = json!({"id": "v2", "metric": "acc", "pass": 0.7, "kill_threshold": 0.6});
    let step = json!(["ping_during", scratch.path("mm_ledger.jsonl"), "ledger_register", arguments]);
    let Some(results) = Session { mode: "legacy", ..Session::new(&scratch) }.take(&[step]) else { return };
    assert_eq!(report(&results[0])["exit_code"], 0);
}
