use std::path::PathBuf;

use falsum_stats::{Rng, holm};
use falsum_testkit::{assert_close, data};
use serde_json::Value;

use crate::support::{Ran, Scratch, number};

fn dl19(runs: &[&str]) -> Option<Vec<PathBuf>> {
    let runs = runs.iter().map(|run| data(&format!("trec-dl19/runs/{run}.2019.res.gz")));
    [data("trec-dl19/qrels.dl19-passage.txt")].into_iter().chain(runs).collect()
}

fn each(report: &Value, field: &str) -> Vec<Value> {
    report["comparisons"].as_array().unwrap().iter().map(|comparison| comparison[field].clone()).collect()
}

/// Queries in two kinds and eight families, on which `new` gains this much over `old`.
fn with_scores(queries: usize, gain: f64) -> Scratch {
    let mut rng = Rng::new(1);
    let row = |query: usize| {
        let old = 0.3 + 0.4 * rng.uniform();
        let new = old + gain + if query.is_multiple_of(2) { 0.03 } else { -0.03 };
        format!(
            "q{query},{},f{},{old:.6},{new:.6}\n",
            ["easy", "hard"][2 * query / queries],
            8 * query / queries
        )
    };
    let scratch = Scratch::new();
    scratch.write(
        "scores.csv",
        "qid,kind,family,old,new\n".to_owned() + &(0..queries).map(row).collect::<String>(),
    );
    scratch
}

/// Twelve queries, where `r` is relevant, `n` is not and `u` is unjudged. Each run is `(document, score)` pairs.
fn with_runs(baseline: &[(&str, u8)], run: &[(&str, u8)]) -> Scratch {
    let lines = |hits: &[(&str, u8)]| -> String {
        (0..12)
            .flat_map(|query| hits.iter().map(move |(id, score)| format!("q{query} Q0 {id} 0 {score} x\n")))
            .collect()
    };
    let qrels: String = (0..12).map(|query| format!("q{query} 0 r 1\nq{query} 0 n 0\n")).collect();
    let scratch = Scratch::new();
    scratch.write("qrels.txt", qrels).write("old.run", lines(baseline)).write("new.run", lines(run));
    scratch
}

#[test]
fn dl19_gives_the_reference_comparisons() {
    let Some(files) = dl19(&["BM25", "BM25RM3", "ANCE"]) else { return };
    let report = Scratch::new().run_with("compare --json --resamples 100000", files).exits(0).json();
    for (index, [difference, p_value, slack, d]) in
        [[0.0361, 0.035, 0.003, 0.331], [0.1742, 0.0002, 0.00015, 0.622]].into_iter().enumerate()
    {
        let figure = |field: &str| number(&report, &format!("/comparisons/{index}/{field}"));
        assert_close(figure("difference"), difference, 5e-5);
        assert_close(figure("p_value"), p_value, slack);
        assert_close(figure("cohens_d"), d, 5e-4);
        assert!(figure("ci/0") < difference && difference < figure("ci/1"));
        assert!(figure("queries_needed_range/0") < figure("queries_needed"));
    }
    assert_eq!(each(&report, "verdict"), ["HIT", "HIT"]);
}

#[test]
fn holms_family_is_every_run_and_measure() {
    let Some(files) = dl19(&["BM25", "BM25RM3", "ANCE"]) else { return };
    let report = Scratch::new().run_with("compare --json --test t -m nDCG@10,RR@10 -m nDCG@10", files).json();
    let figures =
        |field| each(&report, field).iter().map(|value| value.as_f64().unwrap()).collect::<Vec<_>>();
    assert_eq!(each(&report, "measure"), ["nDCG@10", "RR@10", "nDCG@10", "RR@10"]);
    assert_eq!(figures("p_adjusted"), holm(&figures("p_value")));
    assert_eq!(each(&report, "verdict")[0], "UNDER-NS");
}

#[test]
fn every_pair_gets_max_t_and_a_papers_table() {
    let Some(files) = dl19(&["ANCE", "BM25", "prf_rank_beta1"]) else { return };
    let run = |flags: &str| {
        Scratch::new().run_with(&format!("compare --all-pairs --resamples 2000 {flags}"), &files)
    };
    let report = run("--json").json();
    assert_eq!((&report["correction"], each(&report, "run").len()), (&"max-t".into(), 3));
    run("--correction tukey").prints("randomised Tukey test");
    assert_eq!(each(&report, "verdict")[0], "WORSE");
    run("--format latex")
        .prints(r"0.6537\textsuperscript{b}")
        .prints(r"prf\_rank\_beta1")
        .prints(r"\textbf{0.7352}");
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let Some(files) = dl19(&["BM25", "BM25RM3", "ANCE"]) else { return };
    let run = |flags: &str| {
        Scratch::new()
            .run_with(&format!("compare --json --all-pairs --resamples 3000 {flags}"), &files)
            .stdout
    };
    let one = run("--threads 1");
    assert!(one.contains("p_value") && one == run("--threads 2") && one == run("--threads 8"));
}

#[test]
fn a_requirement_sets_the_exit_code() {
    for (gain, requirement, code) in [
        (0.05, "better", 0),
        (0.002, "better", 2),
        (-0.05, "better", 10),
        (0.0, "not-worse --margin 0.02", 0),
        (-0.02, "not-worse --margin 0.02", 2),
        (-0.05, "not-worse --margin 0.02", 10),
        (0.0, "equivalent --margin 0.02", 0),
        (0.05, "equivalent --margin 0.02", 10),
    ] {
        with_scores(200, gain)
            .run(&format!("compare --scores scores.csv --require {requirement}"))
            .exits(code)
            .prints("Required:");
    }
    with_scores(40, -0.05).run("compare --scores scores.csv").exits(0).prints("WORSE new is worse than old");
}

#[test]
fn every_comparison_must_meet_the_requirement() {
    let scratch = with_runs(&[("n", 2), ("r", 1)], &[("r", 2), ("n", 1)]);
    scratch.run("compare qrels.txt old.run new.run --require better").exits(0);
    scratch
        .run("compare qrels.txt old.run new.run again=old.run --require better")
        .exits(2)
        .prints("in 1 of 2");
    scratch
        .run("compare qrels.txt new.run old.run again=new.run --require better")
        .exits(10)
        .prints("in 1 of 2");
}

#[test]
fn a_run_against_itself_has_undefined_figures_that_are_explained() {
    let ran = with_runs(&[("n", 2), ("r", 1)], &[])
        .run("compare qrels.txt old.run old.run --json --require equivalent --margin 0.01");
    let comparison = &ran.exits(2).json()["comparisons"][0];
    assert_eq!((&comparison["verdict"], &comparison["p_value"]), (&"MISS".into(), &1.0.into()));
    assert!(comparison["cohens_d"].is_null() && comparison["detectable_gain"].is_null());
    assert!(ran.finding("no-spread").is_some() && ran.finding("unseen-failures").is_some());
}

#[test]
fn a_requirement_shows_one_pair_of_bounds_and_one_number_of_queries() {
    let scratch = with_scores(40, 0.02);
    let line = "compare --scores scores.csv --require better";
    let comparison = scratch.run(&format!("{line} --json")).exits(2).json()["comparisons"][0].take();
    let [first, low, high, last] = ["/ci/0", "/requirement/bounds/0", "/requirement/bounds/1", "/ci/1"]
        .map(|at| number(&comparison, at));
    assert!(first < low && high < last);
    assert_eq!(comparison["queries_needed"], comparison["requirement"]["queries_to_settle"]);
    let ran = scratch.run(line);
    ran.prints(&format!("{low:+.4} {high:+.4} INCONCLUSIVE {}", comparison["queries_needed"]));
    assert!(!ran.stdout.contains('[') && !ran.stdout.contains("queries needed"), "{}", ran.stdout);
}

#[test]
fn advice_to_add_queries_names_the_sequential_mode_and_following_it_settles_the_requirement() {
    let line = "compare --scores scores.csv --json";
    let advice = |ran: &Ran| ran.finding("asking-again").unwrap();
    assert!(advice(&with_scores(40, 0.002).run(line)).contains("`--require better --sequential`"));
    let first = with_scores(40, 0.02).run(&format!("{line} --require better"));
    assert!(advice(&first).contains("`--sequential`"));

    let scratch = with_scores(number(&first.json(), "/comparisons/0/queries_needed") as usize, 0.02);
    let [once, always] = ["", "--sequential"].map(|mode| {
        let report = scratch.run(&format!("{line} --require better {mode}")).exits(0).json();
        assert_eq!(report["sequential"], !mode.is_empty());
        number(&report, "/comparisons/0/requirement/bounds/0")
    });
    assert!(always < once);
}

#[test]
fn a_small_steady_gain_is_a_hit_that_rare_failures_could_erase() {
    let scratch = Scratch::new();
    scratch.write(
        "t.csv",
        "old,new
"
        .to_owned()
            + &"0.49,0.495
0.49,0.505
"
            .repeat(25),
    );
    let ran = scratch.run("compare --scores t.csv --json");
    // 0.98 of a gain of 0.01 is 0.02 of a loss of 0.49.
    assert_close(number(&ran.json(), "/comparisons/0/erasing_failure/share"), 0.02, 1e-12);
    assert!(ran.finding("rare-failure-could-erase").is_some());
    scratch.run("compare --scores t.csv").prints("HIT").prints("What could overturn it").prints("2.0% 36.4%");
    scratch.run("compare --scores t.csv --require better").exits(2);
}

#[test]
fn runs_that_never_differ_have_an_interval_with_some_width() {
    for rows in [
        "1,1
0,0
",
        "0.9,0.9
0.4,0.4
",
        "90,90
40,40
",
    ] {
        let scratch = Scratch::new();
        scratch.write(
            "t.csv",
            "old,new
"
            .to_owned()
                + &rows.repeat(25),
        );
        let report = scratch.run("compare --scores t.csv --json").exits(0).json();
        let top = number(&report, "/systems/0/means/score");
        let [low, high] = ["0", "1"].map(|end| number(&report, &format!("/comparisons/0/ci/{end}")));
        // A failure on 5% of queries is absent from one such sample in 13.
        assert!(low < -0.05 * top && high > 0.05 * top, "{rows}: {low} to {high}");
    }
}

#[test]
fn many_wins_and_two_losses_are_a_hit_among_three_runs() {
    let rows = [("0,1,0\n", 25), ("1,0,1\n", 2), ("1,1,0\n", 8), ("0,0,1\n", 7), ("1,1,1\n", 58)];
    let scratch = Scratch::new();
    scratch
        .write("t.csv", "old,new,other\n".to_owned() + &rows.map(|(row, times)| row.repeat(times)).concat());
    assert_eq!(each(&scratch.run("compare --scores t.csv --json").json(), "verdict"), ["HIT", "MISS"]);
}

#[test]
fn a_gain_between_near_copies_is_found_beside_unrelated_systems() {
    let mut rng = Rng::new(5);
    let row = |_| {
        let [base, far, further] = [(); 3].map(|()| 0.2 + 0.6 * rng.uniform());
        format!(
            "{base:.5},{:.5},{far:.5},{further:.5}
",
            base + 0.015 + 0.02 * rng.normal()
        )
    };
    let scratch = Scratch::new();
    scratch.write(
        "t.csv",
        "base,copy,far,further
"
        .to_owned()
            + &(0..50).map(row).collect::<String>(),
    );
    let verdict = |flags: &str| {
        each(&scratch.run(&format!("compare --scores t.csv --all-pairs --json {flags}")).json(), "verdict")
            .remove(0)
    };
    assert_eq!([verdict(""), verdict("--correction tukey")], ["HIT", "UNDER-NS"]);
}

#[test]
fn it_says_when_tie_order_alone_could_reverse_the_verdict() {
    let ran = with_runs(&[("n", 3), ("r", 2)], &[("r", 1), ("n", 1), ("a", 1)])
        .run("compare qrels.txt old.run new.run -m RR --json");
    let report = ran.json();
    assert_eq!(
        (&report["comparisons"][0]["verdict"], &report["comparisons"][0]["tie_orders"][0]["verdict"]),
        (&"HIT".into(), &"WORSE".into())
    );
    assert_close(number(&report, "/systems/1/tie_range/RR/0"), 1.0 / 3.0, 1e-12);
    assert!(ran.finding("ties-could-reverse").unwrap().contains("from WORSE"));
}

#[test]
fn it_says_when_the_verdict_does_not_hold_on_judged_documents() {
    let ran = with_runs(&[("n", 2), ("r", 1)], &[("u", 3), ("v", 2), ("r", 1)])
        .run("compare qrels.txt old.run new.run -m RR --json");
    assert_eq!(each(&ran.json(), "verdict"), ["WORSE"]);
    assert_close(number(&ran.json(), "/systems/1/unjudged_share"), 2.0 / 3.0, 1e-12);
    assert!(ran.finding("judged-only-differs").unwrap().contains("is HIT (+0.5000), and not WORSE"));
    assert_eq!(ran.finding("ties-could-reverse"), None);
}

#[test]
fn groups_and_clusters_come_from_the_scores_or_from_a_table_of_queries() {
    let scratch = with_scores(40, 0.05);
    let run = |more: &str| {
        scratch
            .run(&format!("compare --scores scores.csv --json --by kind --cluster family {more}"))
            .exits(0)
            .json()
    };
    let report = run("");
    assert_eq!(
        (&report["clusters"], &report["slices"][1]["value"], &report["slices"][1]["queries"]),
        (&8.into(), &"hard".into(), &20.into())
    );
    // Eight families that all gain: 2 of 256 signings are as extreme.
    assert_eq!(each(&report, "p_value"), [2.0 / 256.0]);
    assert_eq!(run("--queries scores.csv")["slices"], report["slices"]);
}

#[test]
fn a_column_of_ids_is_never_a_system() {
    let scratch = Scratch::new();
    let table = |header: &str, id: fn(usize) -> String| {
        header.to_owned()
            + &(0..8)
                .map(|row| format!("{}0.{row}5,0.{}\n", id(row), (row * row + 3) % 10))
                .collect::<String>()
    };
    let numbered = |row: usize| format!("{},", 401 + row);
    let figures = |content: String| {
        let report = scratch.write("t.csv", content).run("compare --scores t.csv --json").exits(0).json();
        ["difference", "p_value"].map(|field| each(&report, field))
    };
    let clean = figures(table("old,new\n", |_| String::new()));
    for header in ["Topic,old,new\n", ",old,new\n", "case,old,new\n", ""] {
        assert_eq!(figures(table(header, numbered)), clean, "{header}");
    }
    assert_eq!(figures(table("prompt,old,new\n", |row| format!("why {row},")) + "all,0.4,0.5\n"), clean);
    assert_eq!(figures(table("old,new\n", |_| String::new()).replace(',', ";").replace('.', ",")), clean);
}

#[test]
fn a_broken_table_is_refused_with_its_line() {
    let scratch = Scratch::new();
    for (cell, cause) in [("", "--missing skip"), ("oops", "isn't a number"), ("inf", "infinite")] {
        scratch.write("t.csv", format!("old,new\n0.1,0.2\n0.3,{cell}\n0.5,0.7\n"));
        scratch.run("compare --scores t.csv").is_refused(&["t.csv, line 3", cause]);
    }
    scratch.write("t.csv", "old,new\n0.1,0.2\n0.3,\n");
    let ran = scratch.run("compare --scores t.csv --missing skip --json");
    assert!(ran.exits(0).finding("missing-queries").is_some() && ran.finding("no-interval").is_some());
    scratch
        .write("t.csv", "qid,old\na,0.1\nb,0.2\n")
        .run("compare --scores t.csv")
        .is_refused(&["t.csv", "needs two"]);
}

#[test]
fn a_request_that_means_nothing_is_refused() {
    let scratch = with_runs(&[("r", 1)], &[("n", 1)]);
    for (arguments, word) in [
        ("", "two runs"),
        ("new.run --require not-worse", "--margin"),
        ("new.run --margin -0.1", "--margin"),
        ("new.run --resamples 99999999999", "--resamples"),
        ("new.run --sequential", "--require"),
        ("new.run -m GMAP", "GMAP"),
    ] {
        scratch.run(&format!("compare qrels.txt old.run {arguments}")).is_refused(&[word]);
    }
}

#[test]
fn the_page_has_both_plots_and_keeps_names_as_text() {
    let scratch = with_runs(&[("n", 2), ("r", 1)], &[("r", 2)]);
    scratch
        .run("compare qrels.txt old.run <blink>=new.run --html page.html")
        .exits(0)
        .prints("Queries that moved most");
    let page = scratch.read("page.html");
    assert_eq!(page.matches("<svg").count(), 2);
    assert!(page.contains("&lt;blink&gt;") && !page.contains("<blink"));
}

#[test]
fn three_queries_get_an_interval_wider_than_their_range() {
    let scratch = Scratch::new();
    scratch.write("scores.csv", "old,new\n0.1,0.2\n0.1,0.3\n0.1,0.4\n");
    let report = scratch.run("compare --scores scores.csv --json").exits(0).json();
    // Student's interval is 0.2 ± 4.303 · 0.1 / √3.
    assert!(
        number(&report, "/comparisons/0/ci/0") < -0.048 && number(&report, "/comparisons/0/ci/1") > 0.448
    );
}

#[test]
fn a_table_with_a_row_for_each_system_and_query_is_compared_as_its_wide_form() {
    let (mut wide, mut long, mut by_measure) =
        ("qid,old,new\n".to_owned(), "name,qid,measure,value\n".to_owned(), "run,qid,AP,RR\n".to_owned());
    for (query, [old, new]) in [[0.2, 0.5], [0.4, 0.5], [0.7, 0.6], [0.1, 0.9]].into_iter().enumerate() {
        wide += &format!("q{query},{old},{new}\n");
        for (system, score) in [("old", old), ("new", new)] {
            long += &format!("{system},q{query},AP,{score}\n{system},q{query},RR,0.5\n");
            by_measure += &format!("{system},q{query},{score},0.5\n");
        }
    }
    let compared = |table: &str, flags: &str| {
        Scratch::new().write("t.csv", table).run(&format!("compare --scores t.csv --json {flags}"))
    };
    let expected = compared(&wide, "-m AP").exits(0).json()["comparisons"].take();
    for (table, flags) in [
        (&long, "-m AP"),
        (&long, "--where measure=AP"),
        (&by_measure, "-m AP"),
        (&by_measure, "--score-column AP"),
    ] {
        assert_eq!(compared(table, flags).exits(0).json()["comparisons"], expected, "{flags}");
    }
    compared(&long, "").is_refused(&["`AP`, `RR`", "-m"]);
    compared(&by_measure, "").is_refused(&["--score-column", "--cluster qid"]);
    compared(&format!("{long}old,q9,AP,0.5\n"), "-m AP").is_refused(&["line 18", "`new` has no score"]);
    compared(&format!("{long}old,q0,AP,0.5\n"), "-m AP").is_refused(&["line 18", "line 2"]);
}

#[test]
fn rows_with_one_query_id_are_resampled_together() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "qid,old,new\n".to_owned() + &"a,0.1,0.4\nb,0.2,0.3\nc,0.5,0.7\n".repeat(4));
    let report = scratch.run("compare --scores t.csv --json").exits(0).json();
    assert!(report["clusters"] == 3 && report["comparisons"][0]["p_value"] == 0.25, "{report}");
}
