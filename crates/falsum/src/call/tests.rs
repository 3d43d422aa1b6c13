use falsum_data::table::Table;
use serde_json::{Value, json};

use super::*;
use crate::inputs::runs::{Qrels, QrelsInput, Run, RunInput};
use crate::{Outcome, gate};

fn call(command: &str, arguments: Value) -> Call {
    Call::new(command).with_all(arguments.as_object().unwrap().clone())
}

fn refusal(command: &str, arguments: Value) -> String {
    call(command, arguments).run().unwrap_err().to_string()
}

fn table(rows: Value) -> Data {
    Data::Table(Table::from_records("rows", rows.as_array().unwrap()).unwrap())
}

/// Sixty items, which a critic of this name mostly gets right.
fn scored(critic: &str) -> Value {
    let row = |n: u32| json!({"stop": n % 2, critic: 0.1 + 0.5 * f64::from(n % 2) + 0.005 * f64::from(n)});
    (0..60).map(row).collect()
}

#[test]
fn every_argument_fills_its_field_as_the_catalogue_describes_it() {
    for command in catalogue() {
        for argument in &command.arguments {
            let one = match argument.kind {
                _ if !argument.choices.is_empty() => json!(argument.choices[0]),
                Kind::Flag => json!(true),
                Kind::Integer => json!(2),
                Kind::Number => json!(0.5),
                Kind::Range => json!([-1, 5]),
                _ => json!("--help"),
            };
            let value = match (argument.is_list, argument.takes_names) {
                (true, true) if argument.name == "encoding" => json!({"Cargo.toml": "gbk"}),
                (true, true) if argument.kind == Kind::Text => json!({"name": 1}),
                (true, true) => json!({"name": one}),
                (true, false) => json!([one, one]),
                _ => one,
            };
            let mut call = Call::new(&command.name).with(&argument.name, value);
            for other in
                command.arguments.iter().filter(|other| other.is_required && other.name != argument.name)
            {
                call = call.with(&other.name, json!(other.choices.first().map_or("1", |choice| choice)));
            }
            // Only an argument that this one calls for may be missing.
            if let Err(error) = call.read() {
                assert!(error.cause().contains(" needs "), "{} {}: {error}", command.name, argument.name);
            }
            assert!(
                !argument.help.is_empty()
                    && command.argument(&argument.name).unwrap().alias == argument.alias
            );
        }
    }
}

#[test]
fn every_form_of_a_run_gives_the_librarys_ruling() {
    let golds = [("q1", "a", 1), ("q2", "b", 1), ("q3", "c", 1)];
    let qrels = Qrels::from_grades(golds).unwrap();
    let run = Run::from_rankings([("q1", ["a", "b"]), ("q2", ["a", "b"]), ("q3", ["c", "a"])]).unwrap();
    let request = gate::Request::new(QrelsInput::memory(qrels), RunInput::memory("run", run.clone()));
    let expected = gate::run(&request).unwrap().ruling;

    let rows = json!([
        {"query_id": "q1", "retrieved": ["a", "b"]},
        {"query_id": "q2", "retrieved": ["a", "b"]},
        {"query_id": "q3", "retrieved": ["c", "a"]},
    ]);
    let trec = "q1 Q0 a 1 2 t\nq1 Q0 b 2 1 t\nq2 Q0 a 1 2 t\nq2 Q0 b 2 1 t\nq3 Q0 c 1 2 t\nq3 Q0 a 2 1 t\n";
    let forms = [Data::Run(run.into()), table(rows.clone()), Data::Bytes(trec.as_bytes().into())];
    std::thread::scope(|scope| {
        for (threads, form) in (1..).zip(forms.map(Given::Data).into_iter().chain([rows.into()])) {
            let qrels = json!({"q1": {"a": 1}, "q2": {"b": 1}, "q3": {"c": 1}});
            let call = Call::new("gate").with("qrels", qrels).with("run", form);
            let expected = &expected;
            scope.spawn(move || {
                let reply = call.with("threads", json!(threads)).run().unwrap();
                assert_eq!(reply.json().unwrap()["real_mean"], expected.real_mean);
                assert_eq!(reply.outcome, Outcome::from(expected.verdict));
            });
        }
    });
}

#[test]
fn an_item_of_a_list_is_never_split_or_read_as_a_flag() {
    let critic = "--json, v2";
    let reply = call("calibrate", json!({"table": scored(critic), "critic": [critic]})).run().unwrap();
    assert_eq!(reply.json().unwrap()["critics"][critic]["n"], 60);
    assert_eq!(reply.tables()[0].rows[0][0], critic);
    assert!(reply.print(Format::Text).unwrap().contains(critic) && reply.print(Format::Svg).is_err());

    let runs = json!({"k1=0.9,b=0.4": {"q": {"a": 1.0}}});
    let reply =
        call("eval", json!({"qrels": {"q": {"a": 1}}, "runs": runs, "measure": "AP,RR"})).run().unwrap();
    let run = &reply.json().unwrap()["runs"][0];
    assert_eq!((&run["name"], &run["means"]), (&json!("k1=0.9,b=0.4"), &json!({"AP": 1.0, "RR": 1.0})));
}

#[test]
fn what_would_be_written_comes_back_instead() {
    let answers = table(json!([{"answer": "buy now"}, {"answer": "hello"}]));
    let score = call("score", json!({"critic": "keywords", "candidate": "answer"})).with("table", answers);
    let reply = score.with("patterns", Data::Bytes(b"buy now\n"[..].into())).run().unwrap();
    let Some(Product::Table(scored)) = reply.product else { panic!("no table") };
    assert_eq!(scored.column("keywords").unwrap().numbers().unwrap(), [Some(1.0), Some(0.0)]);

    let corpus = json!([{"id": "d1", "text": "tides"}, {"id": "d2", "text": "bread"}]);
    let queries = json!([{"id": "q", "text": "bread"}]);
    let reply =
        call("retrieve", json!({"with": "bm25", "corpus": corpus, "queries": queries})).run().unwrap();
    let Some(Product::Run(run)) = reply.product else { panic!("no run") };
    let eval =
        call("eval", json!({"qrels": {"q": {"d2": 1}}, "measure": ["RR"]})).with("runs", Data::Run(run));
    assert_eq!(eval.run().unwrap().json().unwrap()["runs"][0]["means"]["RR"], 1.0);
}

#[test]
fn a_mistake_is_explained_in_the_calls_own_names() {
    let cases = [
        ("gaet", json!({}), "Did you mean `gate`?"),
        ("gate", json!({"pool_sise": 1}), "Did you mean `pool_size`"),
        ("gate", json!({"qrels": "q"}), "gate needs `run`"),
        (
            "gate",
            json!({"bench": "b", "pool": "p", "pool_size": 1}),
            "`pool` can't be given with `pool_size`",
        ),
        ("gate", json!({"bench": "b", "trials": 1.5}), "`trials` can't be `1.5`"),
        ("gate", json!({"bench": "b", "tau": [1]}), "`tau` takes a number"),
        ("gate", json!({"bench": "b", "drop_self_hits": "no"}), "takes true or false"),
        ("eval", json!({"measure": "AP", "measures": "RR"}), "`measure` is given twice"),
        ("eval", json!({"qrels": "q", "runs": []}), "eval needs `runs`"),
        ("claim diff", json!({"file_vs_file": ["a"]}), "takes 2 values"),
    ];
    for (command, arguments, words) in cases {
        let message = refusal(command, arguments);
        assert!(message.contains(words), "{words:?} is not in: {message}");
    }
}

#[test]
fn an_interrupt_ends_a_call_with_an_error() {
    let interrupt = Interrupt::default();
    interrupt.raise();
    let calibrate = call("calibrate", json!({"table": scored("c"), "critic": "c"}));
    assert_eq!(calibrate.clone().obeying(interrupt).run().unwrap_err().kind(), crate::ErrorKind::Cancelled);
    // The next call has the same threads, and an interrupt of its own.
    calibrate.run().unwrap();
}

#[test]
fn one_runs_content_is_told_from_runs_with_names() {
    let (scored, listed) = (json!({"q": {"a": 1.0, "b": 2.0}}), json!({"q": ["b", "a"]}));
    let hits = json!({"q": [{"id": "b", "score": 2.0}, {"id": "a", "score": 1.0}]});
    let rows = json!([{"query": "q", "doc": "a", "score": 1.0}, {"query": "q", "doc": "b", "score": 2.0}]);
    let unnamed = [scored.clone(), listed, hits, json!({"q": [["b", 2.5], ["a", 1.5]]}), rows.clone()];
    let named = [json!({"mine": scored}), json!({"mine": rows})];
    for (runs, name) in unnamed.map(|runs| (runs, "run")).into_iter().chain(named.map(|runs| (runs, "mine")))
    {
        let call = Call::new("eval").with("qrels", json!({"q": {"a": 1}})).with("measure", json!("RR"));
        let run = &call.with("runs", runs).run().unwrap().json().unwrap()["runs"][0];
        assert_eq!((&run["name"], &run["means"]["RR"]), (&json!(name), &json!(0.5)));
    }
}
