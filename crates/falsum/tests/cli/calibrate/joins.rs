//! Scores that other tools made, in their own files.

use falsum_testkit::assert_close;
use serde_json::{Value, json};

use crate::support::{Ran, Scratch, number};

const LABELS: &str = "id,stop\n007,1\nb,0\nc,0\nd,1\n";

fn joined(name: &str, content: &str, flags: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("t.csv", LABELS).write(name, content);
    scratch.run(&format!("calibrate t.csv --json --join judge={name} {flags}"))
}

fn figures(ran: &Ran, critic: &str) -> [f64; 3] {
    ["n", "unscored", "brier"]
        .map(|figure| number(&ran.exits(0).json(), &format!("/critics/{critic}/{figure}")))
}

#[test]
fn scores_are_matched_by_id_and_the_unmatched_are_counted() {
    for (name, content) in [
        ("s.json", r#"{"c": 0.5, "007": 1, "7": 0, "b": 0.5}"#),
        ("s.csv", "model,ID,p\nx,c,0.5\nx,007,1\nx,7,0\nx,b,0.5\nx,b,0.5\n"),
        ("s.tsv", "c\t0.5\n007\t1\n7\t0\nb\t0.5\n"),
    ] {
        let ran = joined(name, content, "--id id --critic judge");
        assert_eq!(figures(&ran, "judge"), [3.0, 1.0, 0.5 / 3.0], "{name}");
        assert!(
            ran.finding("unmatched-rows").unwrap().contains("3 rows matched, 1 had no score there, and 1 id")
        );
    }
}

#[test]
fn a_join_that_could_be_misread_is_refused() {
    joined("s.json", r#"{"b": 0.5}"#, "").is_refused(&["--id"]);
    joined("s.json", r#"{"7": 0.5, "B": 0.1}"#, "--id id").is_refused(&["s.json", "leading zeros"]);
    joined("s.csv", "id,score\nb,0.1\nb,0.2\n", "--id id").is_refused(&["s.csv, line 3", "line 2"]);
    joined("s.csv", "id,x,y\nb,0.1,0.2\n", "--id id").is_refused(&["`x`, `y`"]);
}

/// The fields of promptfoo's `EvaluateResult`, in its `src/types/index.ts`.
fn promptfoo_rows() -> Vec<Value> {
    let row = |(index, (id, score, failure_reason)): (usize, (&str, f64, u8))| {
        let graded = failure_reason != 2;
        json!({
            "id": format!("made-up-{index}"), "promptIdx": 0, "testIdx": index, "provider": {"id": "echo"},
            "vars": {"id": id, "bad": (index % 3 == 0).to_string()}, "testCase": {"vars": {"id": id}},
            "success": failure_reason == 0, "failureReason": failure_reason, "score": score, "latencyMs": 3,
            "namedScores": if graded { json!({"grounded": score.round()}) } else { json!({}) },
            "gradingResult": graded.then(|| json!({"pass": failure_reason == 0, "score": score, "reason": "-"})),
        })
    };
    [("007", 0.25, 1), ("b", 0.75, 0), ("c", 0.0, 2), ("d", 0.25, 1)]
        .into_iter()
        .enumerate()
        .map(row)
        .collect()
}

#[test]
fn promptfoos_output_is_read_and_its_errors_are_unscored() {
    let summary =
        json!({"version": 3, "prompts": [{"raw": "{{id}}"}], "results": promptfoo_rows(), "stats": {}});
    let document =
        json!({"evalId": "eval-1", "results": summary, "config": {"tests": [{"vars": {"id": "b"}}]}});
    let lines: String = promptfoo_rows().iter().map(|row| format!("{row}\n")).collect();
    for (name, content) in [("out.json", format!("{document:#}")), ("out.jsonl", lines)] {
        let ran = joined(
            name,
            &content,
            &format!("--id id --join grounded={name} --higher-is-better judge,grounded"),
        );
        assert_eq!(
            [figures(&ran, "judge"), figures(&ran, "grounded")],
            [[3.0, 1.0, 0.0625], [3.0, 1.0, 0.0]]
        );
    }
    let flags =
        "--rows results.results --label vars.bad --stop-label true --critic score --higher-is-better score";
    let ran = Scratch::new()
        .write("out.json", document.to_string())
        .run(&format!("calibrate out.json --json {flags}"));
    assert_eq!(figures(&ran, "score"), [3.0, 1.0, 0.0625]);
}

#[test]
fn a_graders_failure_is_unscored() {
    let csv = "id,Status,Score,Grader Reason\n007,FAIL,0.25,-\nb,PASS,0.75,-\nc,ERROR,0.00,\nd,FAIL,0.25,-\n";
    let ran = joined("s.csv", csv, "--id id --higher-is-better judge");
    assert_eq!(figures(&ran, "judge"), [3.0, 1.0, 0.0625]);
    assert!(ran.finding("critic-failed").unwrap().contains("line 4"));

    let mut rows = promptfoo_rows();
    let component = json!({"score": 0, "assertion": {"metric": "tone"}, "metadata": {"graderError": true}});
    rows[0]["gradingResult"]["componentResults"] = json!([component]);
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    let ran = joined("s.jsonl", &lines, "--id id --join grounded=s.jsonl --higher-is-better judge,grounded");
    assert_eq!([figures(&ran, "judge"), figures(&ran, "grounded")], [[2.0, 2.0, 0.0625], [3.0, 1.0, 0.0]]);
}

#[test]
fn a_metric_is_found_by_its_name_in_a_list_or_among_the_rows() {
    let case = |id: &str, metrics: Value| json!({"id": id, "metricsData": metrics, "runDuration": 0.5});
    let cases = json!({"testCases": [
        case("007", json!([{"name": "Judge", "score": 0.75}, {"name": "Tone", "score": 0.1}])),
        case("b", json!([{"name": "Tone", "score": 0.9}, {"name": "Judge", "score": 0.25}])),
        case("c", json!([{"name": "Judge", "score": 0, "error": "timed out"}])),
    ]})
    .to_string();
    let rows = "id,name,value\n007,judge,0.75\n007,tone,0.1\nb,tone,0.9\nb,judge,0.25\n";
    for (name, content) in [("s.json", cases.as_str()), ("s.csv", rows)] {
        assert_eq!(figures(&joined(name, content, "--id id"), "judge"), [2.0, 2.0, 0.0625]);
        let renamed = content.replace("udge", "udged");
        joined(name, &renamed, "--id id").is_refused(&["no metric `judge`", "udged`"]);
    }
    joined("s.csv", "id,note,latency_ms\nb,x,0.5\n", "--id id").is_refused(&["`latency_ms`"]);
    joined("s.csv", "id,judge,other\nb,,0.5\nc,NaN,0.5\n", "--id id")
        .is_refused(&["s.csv", "empty on every row"]);
}

#[test]
fn rows_and_where_reach_a_joined_file() {
    let rounds = json!({"first": [{"id": "b", "score": 1}], "last": [{"id": "b", "score": 0.5}]}).to_string();
    assert_eq!(figures(&joined("s.json", &rounds, "--id id --rows last"), "judge"), [1.0, 3.0, 0.25]);
    joined("s.json", &rounds, "--id id --rows lats").is_refused(&["`last`"]);
    let scratch = Scratch::new();
    scratch
        .write("t.jsonl", "{\"id\": \"b\", \"stop\": 0}\n{\"id\": \"c\", \"stop\": 1}\n")
        .write("s.json", rounds);
    let ran = scratch.run("calibrate t.jsonl --json --join judge=s.json --id id --rows last");
    assert_eq!(figures(&ran, "judge"), [1.0, 1.0, 0.25]);
    let ran = joined("s.csv", "id,model,score\nb,old,1\nb,new,0.5\n", "--id id --where model=new");
    assert_eq!(figures(&ran, "judge"), [1.0, 3.0, 0.25]);
}

#[test]
fn sheet_reaches_a_joined_workbook() {
    let scratch = Scratch::new();
    let program = "import sys, pandas as pd\n\
        with pd.ExcelWriter(sys.argv[1]) as book: \
        [pd.DataFrame({'id': ['b'], 'score': [p]}).to_excel(book, sheet_name=s, index=False) for s, p in [('x', 1), ('y', 0.5)]]";
    if falsum_testkit::python(["-c", program, scratch.path("s.xlsx").to_str().unwrap()]).is_none() {
        return;
    }
    let ran =
        scratch.write("t.csv", LABELS).run("calibrate t.csv --json --join judge=s.xlsx --id id --sheet y");
    assert_eq!(figures(&ran, "judge"), [1.0, 3.0, 0.25]);
}

/// ragas's `EvaluationResult.to_pandas` has the sample's fields, a column a metric, NaN for a failure and no id.
#[test]
fn ragass_output_is_read_in_each_form_that_pandas_saves() {
    let scratch = Scratch::new();
    let program = "import os, sys, pandas as pd; os.chdir(sys.argv[1])\n\
        frame = pd.DataFrame({'user_input': ['Who?', 'Why, then?', 'When?'], 'retrieved_contexts': [['a', 'b']] * 3,\n\
        'response': list('xyz'), 'faithfulness': [0.25, 0.75, float('nan')], 'answer_relevancy': [1.0] * 3})\n\
        frame.to_csv('r.csv'); frame.to_parquet('r.parquet'); frame.to_json('r.jsonl', orient='records', lines=True)";
    if falsum_testkit::python(["-c", program, scratch.path("").to_str().unwrap()]).is_none() {
        return;
    }
    scratch.write("t.csv", "user_input,stop\n\"Why, then?\",0\nWho?,1\nWhen?,1\n");
    for file in ["r.csv", "r.parquet", "r.jsonl"] {
        let flags = format!("--id user_input --join faithfulness={file} --higher-is-better faithfulness");
        assert_eq!(
            figures(&scratch.run(&format!("calibrate t.csv --json {flags}")), "faithfulness"),
            [2.0, 1.0, 0.0625]
        );
    }
}

#[test]
fn a_list_of_passages_beside_a_mistake_is_joined_in_order() {
    let scratch = Scratch::new();
    scratch.write("t.jsonl", r#"{"stop": 1, "judge": 0.1, "context": ["first", "second"]}"#);
    let report = scratch.run("calibrate t.jsonl --critic judge --text context --json").json();
    assert_eq!(report["critics"]["judge"]["mistakes"][0]["cells"]["context"], "first\n\nsecond");
}

#[test]
fn wices_recorded_critics_have_the_figures_that_scikit_learn_gives_them() {
    let Some(wice) = falsum_testkit::data("wice") else { return };
    let labels = wice.join("oracle_chunks_claim_test.jsonl.gz").display().to_string();
    let program = "import json, sys, pandas as pd; from sklearn import metrics\n\
        rows = pd.read_json(sys.argv[1], lines=True); supported = json.load(open(sys.argv[2]))\n\
        p = 1 - rows.meta.map(lambda meta: supported.get(meta['id'])).dropna(); y = rows.label[p.index] != 'supported'\n\
        print(len(p), len(rows) - len(p), metrics.brier_score_loss(y, p), metrics.roc_auc_score(y, p))";
    for name in ["gpt-4-0613", "t5-3b-anli-wice"] {
        let scores = wice.join(format!("scores/{name}.test.json")).display().to_string();
        let flags =
            "calibrate --json --label label --pass-label supported --id meta.id --higher-is-better judge";
        let ran = Scratch::new().run_with(flags, [&labels, "--join", &format!("judge={scores}")]);
        assert!(ran.exits(0).finding("repeated-ids").unwrap().contains("--cluster meta.id"));
        assert!(ran.finding("unmatched-rows").is_some());
        let Some(theirs) = falsum_testkit::python(["-c", program, &labels, &scores]) else { return };
        for (figure, theirs) in ["n", "unscored", "brier", "auroc"].iter().zip(theirs.split_whitespace()) {
            assert_close(
                number(&ran.json(), &format!("/critics/judge/{figure}")),
                theirs.parse().unwrap(),
                1e-9,
            );
        }
    }
}
