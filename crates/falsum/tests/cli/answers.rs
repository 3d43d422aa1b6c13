//! `falsum compare --answers`.

use falsum_testkit::assert_close;

use crate::sample::{answers, label};
use crate::support::{Scratch, number};

const READ: &str = "--id id --critic judge";

/// 1,500 pairs, of which a sheet has 200. The judge favours the new version.
fn labelled(rates: [f64; 2]) -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("old.csv", answers(1500, rates[0], 0.0, 1))
        .write("new.csv", answers(1500, rates[1], -1.0, 2));
    scratch.run(&format!("sample old.csv new.csv {READ} -n 200 -o s.csv")).exits(0);
    label(&scratch, "s.csv");
    scratch
}

/// The table with a label on the rows that `is_labelled` picks by number and score.
fn with_labels(table: &str, words: [&str; 2], is_labelled: impl Fn(usize, f64) -> bool) -> String {
    let line = |(row, line): (usize, &str)| {
        let is_shown = is_labelled(row, line.split(',').nth(3).unwrap().parse().unwrap());
        format!("{line},{}\n", if is_shown { words[usize::from(line.contains("wrong"))] } else { "" })
    };
    format!(
        "{},stop\n{}",
        table.lines().next().unwrap(),
        table.lines().skip(1).enumerate().map(line).collect::<String>()
    )
}

#[test]
fn fewer_bad_answers_is_better_and_the_sheet_knows_each_version_under_any_name() {
    let scratch = labelled([0.3, 0.15]);
    assert!(!scratch.read("s.csv").contains("old") && scratch.read("s.csv").lines().count() == 401);
    let ran = scratch
        .run(&format!("compare --answers old.csv new.csv {READ} --labels s.csv --require better --json"));
    let report = ran.exits(0).json();
    let [low, high] = [0, 1].map(|end| number(&report, &format!("/comparisons/0/ci/{end}")));
    assert!(low < -0.15 && -0.15 < high && report["comparisons"][0]["verdict"] == "HIT", "{report}");
    let worst = &report["comparisons"][0]["worse"][0];
    assert!(
        worst["answers"][0].as_str().unwrap().contains("right")
            && worst["answers"][1].as_str().unwrap().contains("wrong")
    );

    let swapped =
        format!("compare --answers old=new.csv new=old.csv {READ} --labels s.csv --require better --json");
    assert_close(number(&scratch.run(&swapped).exits(10).json(), "/comparisons/0/ci/0"), -high, 1e-9);
    let alone = scratch.run(&format!("estimate new.csv {READ} --labels s.csv --json")).exits(0).json();
    assert_eq!(alone["ci"], report["versions"][1]["ci"]);
}

#[test]
fn a_judge_that_favours_the_new_version_cant_make_it_win() {
    let scratch = labelled([0.3, 0.3]);
    let run =
        |more: &str| scratch.run(&format!("compare --answers old.csv new.csv {READ} --labels s.csv {more}"));
    let report = run("--require better --json").exits(2).json();
    assert!(number(&report, "/comparisons/0/critic_only") < -0.1 && report["verdict"] == "INCONCLUSIVE");
    run("--require not-worse --margin 0.15").exits(0).prints("PASS");
    run("--require equivalent --margin 0.15 --html page.html").exits(0);
    assert!(scratch.read("page.html").contains("<svg"));
    run("--require not-worse").is_refused(&["margin"]);
    run("--depth 3").is_refused(&["--depth"]);
}

#[test]
fn labels_in_the_tables_may_be_grades_and_versions_may_share_a_table() {
    let scratch = Scratch::new();
    let mut long = String::new();
    for (name, rate, seed) in [("a", 0.3, 1), ("b", 0.1, 2), ("c", 0.55, 3)] {
        let table = with_labels(&answers(600, rate, 0.0, seed), ["5", "3"], |row, _| row < 200);
        scratch.write(&format!("{name}.csv"), &table);
        let lines = table.lines().enumerate().skip(usize::from(name != "a"));
        long.extend(lines.map(|(at, line)| format!("{line},{}\n", if at == 0 { "model" } else { name })));
    }
    scratch.write("long.csv", long);
    let run =
        |tables: &str, more: &str| scratch.run(&format!("compare --answers {tables} {READ} --json {more}"));
    let graded = run("a.csv b.csv c.csv", "--grades 1..5 --by topic").exits(0).json();
    assert!(graded["comparisons"][0]["verdict"] == "HIT" && graded["comparisons"][1]["verdict"] == "WORSE");
    assert!(number(&graded, "/confidence") == 0.975 && graded["slices"].as_array().unwrap().len() == 4);
    let cut = run("long.csv", "--versions model --label-threshold 4 --stop-label low").exits(0).json();
    let change = "/comparisons/0/difference";
    assert_close(number(&graded, change), number(&cut, change) / 2.0, 1e-9);
    let chosen = run("long.csv", "--versions model=c,b --grades 1..5").exits(0).json();
    assert_eq!(chosen["versions"][0]["name"], "c");
    run("a.csv b.csv", "--grades 1..4").exits(2);
    let clustered = run("a.csv b.csv", "--grades 1..5 --cluster topic").exits(0).json();
    assert_eq!(clustered["comparisons"][0]["verdict"], "UNDER-NS");
}

#[test]
fn labels_on_flagged_answers_give_no_verdict() {
    let scratch = Scratch::new();
    for (name, seed) in [("old.csv", 1), ("new.csv", 2)] {
        scratch.write(
            name,
            with_labels(&answers(600, 0.3, 0.0, seed), ["0", "1"], |row, score| row < 40 || score > 0.8),
        );
    }
    let ran = scratch.run(&format!("compare --answers old.csv new.csv {READ} --json"));
    assert!(
        ran.exits(2).json()["comparisons"][0]["difference"].is_null()
            && ran.finding("labels-not-random").is_some()
    );
}

#[test]
fn it_takes_labels_and_two_versions_of_the_same_items() {
    let scratch = labelled([0.3, 0.3]);
    scratch.run(&format!("compare --answers old.csv new.csv {READ}")).is_refused(&["falsum sample"]);
    scratch.run(&format!("compare --answers old.csv {READ} --labels s.csv")).is_refused(&["one version"]);
    scratch.run("compare --scores old.csv --critic judge").is_refused(&["--answers"]);
    scratch.write("third.csv", answers(1500, 0.3, 0.0, 3));
    scratch
        .run(&format!("compare --answers old.csv third.csv {READ} --labels s.csv"))
        .is_refused(&["`third`"]);
    scratch.write("short.csv", answers(1400, 0.3, 0.0, 3));
    let ran = scratch.run(&format!("sample old.csv short.csv {READ} -o p.csv --json"));
    assert!(ran.json()["rows"] == 1400 && ran.finding("unpaired-items").unwrap().contains("100 items"));
}

#[test]
fn a_table_of_scores_may_hold_faults() {
    let scratch = Scratch::new();
    let rows =
        |bad: u8| (0..80).map(move |row| [row % 2 == 0, row % 8 == 0].map(|own| u8::from(own) ^ 1 ^ bad));
    for (name, bad) in [("faults.csv", 1), ("merits.csv", 0)] {
        scratch.write(
            name,
            "old,new\n".to_owned()
                + &rows(bad).map(|[old, new]| format!("{old},{new}\n")).collect::<String>(),
        );
    }
    let faults =
        scratch.run("compare --scores faults.csv --lower-is-better --require better --json").exits(0).json();
    let merits = scratch.run("compare --scores merits.csv --require better --json").exits(0).json();
    for field in ["verdict", "difference", "ci", "p_value", "requirement"] {
        assert_eq!(faults["comparisons"][0][field], merits["comparisons"][0][field], "{field}");
    }
    assert!(
        number(&faults, "/comparisons/0/run_mean") == 0.125
            && number(&faults, "/systems/0/means/score") == 0.5
    );
    assert_eq!(number(&faults, "/comparisons/0/largest_gains/0/baseline"), 1.0);
    scratch.run("compare --scores faults.csv --require better").exits(10);
}

#[test]
fn several_raters_grades_are_averaged_or_give_their_median() {
    let scratch = Scratch::new();
    for (name, grades) in [("old.csv", "5,5,2"), ("new.csv", "1,,3")] {
        let rows = (0..20).map(|row| format!("{row},0.{},{grades}\n", row % 10));
        scratch.write(name, "id,judge,a,b,c\n".to_owned() + &rows.collect::<String>());
    }
    for (more, change) in [("", 0.5), ("--combine median", 0.75)] {
        let line =
            format!("compare --answers old.csv new.csv {READ} --label a,b,c --grades 1..5 --json {more}");
        assert_close(number(&scratch.run(&line).exits(0).json(), "/comparisons/0/difference"), change, 1e-9);
    }
}
