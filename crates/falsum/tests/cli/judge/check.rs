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

#[test]
fn a_tie_can_have_any_name() {
    let scratch = table("one,two", ["x,x", "y,y", "level,x", "y,level"].repeat(3));
    let line = "judge check t.csv --verdict one,two --winner-values x,y";
    scratch.run(line).is_refused(&["--tie-value level"]);
    scratch.run(&format!("{line} --tie-value tie")).exits(0);
    scratch.run(&format!("{line} --tie-value level")).exits(10).prints("6 of 12 (50.0%) items got another");
    scratch.run(&format!("{line} --tie-value x")).is_refused(&["both"]);
    let ran =
        table("id,won", ["a,0", "b,1", "c,2"]).run("judge check t.csv --verdict won --tie-value 0 --json");
    assert_eq!(check(&ran.exits(0).json(), "judge-bias")["of"], 2);
}

#[test]
fn ties_alone_are_no_verdict_on_a_judge_whose_winners_were_not_read() {
    let scratch = table("id,won", ["a,one", "b,tie", "c,two", "d,tie"]);
    scratch.run("judge check t.csv --verdict won").is_refused(&["`one` (1), `two` (1)", "--winner-values"]);
    scratch.run("judge check t.csv --verdict won --winner-values one,two").exits(0);
}

#[test]
fn weighted_and_graded_preferences_name_winners() {
    let firsts = |rows: [&str; 4], flags: &str| {
        let ran = table("id,won", rows.map(|row| format!("x,{row}")))
            .run(&format!("judge check t.csv --verdict won --json {flags}"));
        ["count", "of"].map(|field| check(&ran.exits(0).json(), "judge-bias")[field].as_u64().unwrap())
    };
    assert_eq!(firsts(["1.01", "1", "1.5", "1.8"], ""), [2, 3]);
    assert_eq!(firsts(["A>>B", "[[A>B]]", "A=B", "B>>A"], ""), [2, 3]);
    assert_eq!(firsts(["0.9", "0.6", "0.5", "0.1"], "--winner-values 1,0"), [2, 3]);
    table("id,won", ["a,0.9", "b,0.2"])
        .run("judge check t.csv --verdict won")
        .is_refused(&["fractions", "1,0"]);
}

#[test]
fn a_slice_fails_only_where_chance_among_all_the_slices_is_ruled_out() {
    let verdicts = |lopsided: usize| {
        let row = move |row: usize| {
            let is_first = if row < 20 { row < lopsided } else { row.is_multiple_of(2) };
            format!("t{},{}", row / 20, if is_first { "A" } else { "B" })
        };
        table("topic,verdict", (0..400).map(row))
    };
    verdicts(16).run("judge check t.csv --where topic=t0").exits(10);
    verdicts(16).run("judge check t.csv --by topic").exits(0);
    verdicts(19).run("judge check t.csv --by topic").exits(10).prints("In `topic=t0`");
}
