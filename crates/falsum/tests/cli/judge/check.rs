use falsum_testkit::data;

use super::check;
use crate::support::Scratch;

fn table(header: &str, rows: impl IntoIterator<Item = impl AsRef<str>>) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("t.csv", rows.into_iter().fold(format!("{header}\n"), |text, row| text + row.as_ref() + "\n"));
    scratch
}

#[test]
fn llmbar_has_its_published_counts_of_the_same_winner() {
    let Some(verdicts) = data("llmbar/verdicts.csv") else { return };
    let line = "judge check --verdict winner_original_order --swapped-answer winner_swapped_order --by subset,judge --json";
    let report = Scratch::new().run_with(line, [verdicts]).exits(10).json();
    let published = [
        ("MT-Bench / GPT-4", 174, 200, "OK"),
        ("MT-Bench / ChatGPT", 115, 200, "WARN"),
        ("FairEval / ChatGPT", 12, 66, "FAIL"),
    ];
    for (name, same, items, level) in published {
        let slice = report["slices"].as_array().unwrap().iter().find(|slice| slice["value"] == name).unwrap();
        assert!(slice["same_winner"] == same && slice["items"] == items, "{slice}");
        assert_eq!(check(slice, "judge-swap")["level"], level);
    }
}

#[test]
fn the_flag_says_what_a_swapped_verdict_names() {
    let scratch = table("won,swapped", ["A,a", "B,b", "a,A", "b,B", "tie,tie", "A,A"]);
    scratch.run("judge check t.csv --verdict won --swapped-answer swapped").exits(0).prints("6 of 6 items");
    scratch
        .run("judge check t.csv --verdict won --swapped-place swapped")
        .exits(10)
        .prints("reads the place");
}

#[test]
fn unparsed_verdicts_are_counted_and_are_no_votes() {
    let scratch = table("id,won", ["a,0", "b,1", "c,-1", "d,-1", "e,", "f,error", "g,-1"]);
    let ran = scratch.run("judge check t.csv --verdict won --json");
    let report = ran.exits(0).json();
    assert!(check(&report, "judge-parse")["count"] == 5 && check(&report, "judge-bias")["figure"] == 0.5);
    assert!(ran.finding("unknown-verdicts").unwrap().contains("`error` (1)."));
}

#[test]
fn a_circle_fails_and_two_systems_have_their_lead_tested() {
    let scratch = table("left,right,won", ["x,y,model_a", "y,z,model_a", "x,z,model_b"]);
    let line = "judge check t.csv --verdict won --systems left,right";
    scratch.run(line).exits(10).prints("`x` beats `y` beats `z` beats `x`");
    let scratch = table("left,right,won", ["x,y,1", "y,x,2"].repeat(4));
    assert_eq!(
        check(&scratch.run_with(line, ["--json"]).exits(0).json(), "ranking-stability")["figure"],
        1.0
    );
}

#[test]
fn ratings_get_every_check_that_their_columns_allow() {
    let row = |item: usize| format!("{0},{0},{1},{2}", item % 10 + 1, item % 5 + 1, item * 7 % 11);
    let scratch = table("first,again,rival,other", (0..200).map(row));
    let line =
        "judge check t.csv --rating first,again --rival rival --other-judge other --scale 1..10 --json";
    let ran = scratch.run(line);
    let report = ran.exits(10).json();
    let level = |code| check(&report, code)["level"].as_str().unwrap();
    let codes =
        ["judge-parse", "judge-consistency", "judge-score-sanity", "ranking-stability", "inter-rater"];
    assert_eq!(codes.map(level), ["OK", "OK", "OK", "OK", "FAIL"]);
    assert!(ran.finding("unknown-verdicts").unwrap().contains("`other`"));
    assert_eq!(scratch.run_with(line, ["--threads", "1"]).stdout, ran.stdout);
}

#[test]
fn verdicts_that_could_mean_two_things_are_refused() {
    let scratch = table("ones,three,names", ["1,0,old", "1,1,new", "1,2,old"]);
    scratch.run("judge check t.csv").is_refused(&["--verdict", "--rating"]);
    scratch.run("judge check t.csv --verdict ones").is_refused(&["all 1", "--winner-values"]);
    scratch.run("judge check t.csv --verdict three").is_refused(&["both 0 and 2"]);
    scratch.run("judge check t.csv --verdict names").is_refused(&["`new` (1), `old` (2)", "--winner-values"]);
    scratch.run("judge check t.csv --verdict names --winner-values old,new").exits(0);
    scratch.run("judge check t.csv --verdict names --rival ones").is_refused(&["mix"]);
}
