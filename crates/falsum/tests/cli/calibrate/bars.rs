//! Bars for CI, the tests between critics, several raters, and what a page opens with.

use falsum_testkit::assert_close;

use super::{calibrate, simulated};
use crate::support::{Scratch, number};

#[test]
fn a_bar_is_decided_by_the_interval() {
    let table = simulated(1, 300, 0.3, &[("weak", 0.5), ("fair", 1.5)]);
    let found = calibrate(&table, "--critic fair").json();
    let [auroc, low, high] =
        ["auroc", "ci/auroc/0", "ci/auroc/1"].map(|at| number(&found, &format!("/critics/fair/{at}")));
    let bar = |limit: f64| calibrate(&table, &format!("--critic fair --min auroc={limit}"));
    assert_eq!(bar(low - 0.001).exits(0).json()["verdict"], "PASS");
    assert_eq!(bar(high + 0.001).exits(10).json()["verdict"], "FAIL");
    let open = bar((low + auroc) / 2.0).exits(2).json();
    assert!(open["verdict"] == "INCONCLUSIVE" && number(&open, "/bars/0/labels_needed") > 1200.0);

    // Every critic must clear every bar, and four chances to fail make the intervals wider.
    let all = calibrate(&table, &format!("--critic fair,weak --min AUROC={} --max brier=0.9", low - 0.02))
        .exits(10)
        .json();
    assert!(all["bars"][0]["verdict"] == "PASS" && number(&all, "/bars/0/ci/0") < low);
    calibrate("stop,fair\n0,0.1\n0,0.2\n", "--critic fair --min auroc=0.6").exits(2);
}

#[test]
fn a_senseless_bar_is_refused() {
    for (bar, said) in [
        ("--min 0.75", "FIGURE=VALUE"),
        ("--min aurc=0.7", "Did you mean `auroc`?"),
        ("--min auroc=75", "range"),
        ("--min auroc=NaN", "is no bar"),
        ("--min brier=0.2", "a lower brier is better"),
        ("--max recall=0.2", "a higher recall is better"),
    ] {
        calibrate("stop,judge\n1,0.9\n0,0.1\n", &format!("--critic judge {bar}")).is_refused(&[said]);
    }
}

#[test]
fn a_critic_is_the_best_only_where_a_test_shows_it() {
    let scratch = Scratch::new();
    scratch.write("t.csv", simulated(4, 400, 0.4, &[("weak", 0.3), ("one", 2.0), ("twin", 2.0)]));
    let peers = scratch.run("calibrate t.csv --critic weak,one,twin");
    peers.exits(0).prints("isn't shown to beat");
    assert!(!peers.stdout.contains("the best"), "{}", peers.stdout);
    scratch.run("calibrate t.csv --critic weak,one").prints("`one` is the best of the 2 by AUROC");

    let report = scratch.run("calibrate t.csv --critic weak,one,twin --json").json();
    let gap = &report["panel"]["gaps"][0];
    let own = |name: &str| number(&report, &format!("/critics/{name}/auroc"));
    assert_close(number(gap, "/difference"), own("weak") - own("one"), 1e-12);
    assert!(gap["better"] == "one" && number(gap, "/adjusted_p") > number(gap, "/p_value"));
}

#[test]
fn several_raters_are_combined_and_their_agreement_is_the_ceiling() {
    let table = "a,b,c,judge\n1,1,2,0.9\n1,4,5,0.2\n5,4,4,0.1\n2,2,5,0.7\n1,4,,0.6\n,,,0.5\n";
    let flags = "--critic judge --label a,b,c --label-threshold 3 --stop-label low";
    calibrate(table, flags).is_refused(&["line 3", "--combine"]);
    calibrate(table, "--critic judge --label a,A --stop-label 1").is_refused(&["twice"]);
    calibrate(table, "--critic judge --label a,d --stop-label 1").is_refused(&["`d`"]);
    // 1 and 4 are an even split, and their median of 2.5 is low.
    for (rule, labelled, to_stop) in [("majority", 4, 2), ("median", 5, 3)] {
        let report = calibrate(table, &format!("{flags} --combine {rule}")).exits(0).json();
        assert!(report["labelled"] == labelled && report["to_stop"] == to_stop, "{rule}");
        // Of 13 pairs of ratings, 8 agree. Of their 26 ratings, 13 are low.
        assert_close(number(&report, "/raters/agreement/value"), 8.0 / 13.0, 1e-12);
        assert_close(number(&report, "/raters/kappa/value"), (8.0 / 13.0 - 0.5) / 0.5, 1e-12);
    }
    let ran =
        Scratch::new().write("t.csv", table).run(&format!("estimate t.csv {flags} --combine median --json"));
    assert!(ran.finding("disputed-labels").unwrap().contains("62%"));
    let one_column =
        calibrate("\"ok,really\",judge\n1,0.9\n0,0.1\n", "--critic judge --label ok,really --stop-label 1");
    assert!(one_column.exits(0).json()["raters"].is_null());
}

#[test]
fn the_page_opens_with_the_answer_and_marks_the_unsupported_sentence() {
    let scratch = Scratch::new();
    let row = |id: &str, stop: u8, score: f64, more: &str| {
        format!("{id},{stop},{score},The library opens at nine.,The library opens at nine.{more}\n")
    };
    let rows = [
        row("q1", 0, 0.1, ""),
        row("q2", 1, 0.2, " Parking costs 12 euros."),
        row("q3", 1, 0.9, " It has a zoo."),
    ];
    scratch.write("t.csv", format!("id,stop,judge,context,answer\n{}", rows.concat()));
    let line =
        "calibrate t.csv --critic judge --candidate answer --source context --html t.html --title <Ours>";
    scratch.run(line).exits(0).prints("judge q2 0.2000 stop");
    let page = scratch.read("t.html");
    let parts = [
        "<h1>&lt;Ours&gt;",
        "stops 50% of the bad",
        "<svg",
        "q2, judge passed a bad answer",
        ">Parking costs 12 euros.</mark>",
        "t.csv",
    ];
    assert!(parts.map(|part| page.find(part).expect(part)).is_sorted());
}

#[test]
fn the_pages_of_a_rate_and_of_two_versions_mark_their_worst_answers() {
    let scratch = Scratch::new();
    let table = |bad_every: usize| {
        let row = |row: usize| {
            let (stop, score, more) =
                if row % bad_every == 1 { (1, 0.9, " Parking costs 12 euros.") } else { (0, 0.1, "") };
            format!("q{row},{stop},{score},It opens at nine.,It opens at nine.{more}\n")
        };
        "id,stop,judge,context,answer\n".to_owned() + &(0..60).map(row).collect::<String>()
    };
    scratch.write("old.csv", table(30)).write("new.csv", table(3));
    for (line, worst) in [("estimate new.csv", "q1, "), ("compare --answers old.csv new.csv --id id", "q4, ")]
    {
        scratch.run(&format!("{line} --critic judge --html t.html")).exits(0);
        let page = scratch.read("t.html");
        let parts = ["<main>\n<p class=", "<svg", worst, ">Parking costs 12 euros.</mark>", "<h1"];
        assert!(parts.map(|part| page.find(part).expect(part)).is_sorted(), "{line}");
    }
}

#[test]
fn labels_on_the_extreme_scores_settle_no_bar() {
    let row = |row: u16| {
        let label = if row < 60 {
            "0"
        } else if row >= 460 {
            "1"
        } else {
            ""
        };
        format!("{label},{}\n", f64::from(row) / 500.0)
    };
    let table = "stop,fair\n".to_owned() + &(0..500).map(row).collect::<String>();
    let ran = calibrate(&table, "--critic fair --min auroc=0.7");
    assert!(ran.exits(2).json()["verdict"] == "INCONCLUSIVE" && ran.finding("labels-not-random").is_some());
}
