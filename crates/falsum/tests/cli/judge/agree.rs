use falsum_testkit::{assert_close, data};
use serde_json::json;

use crate::support::{Scratch, number};

#[test]
fn llmjudge_has_its_published_kappa_and_alpha() {
    let Some(folder) = data("llmjudge") else { return };
    let published = [
        ("willia-umbrela1", 0.2863, 0.4918),
        ("h2oloo-zeroshot1", 0.2817, 0.4812),
        ("Olz-gpt4o", 0.2625, 0.5020),
        ("TREMA-nuggets", 0.0604, 0.1691),
    ];
    let off_scale = ["RMITIR-llama70B", "h2oloo-zeroshot2"];
    let judges =
        published.iter().map(|judge| judge.0).chain(off_scale).map(|name| format!("judges/{name}.txt"));
    let files =
        ["llmjudge_test_qrel_idx.txt".to_owned()].into_iter().chain(judges).map(|file| folder.join(file));
    let ran = Scratch::new().run_with("judge agree --json", files);
    let report = ran.exits(0).json();
    for (name, kappa, alpha) in published {
        let judge = &report["judges"][name];
        assert_close(number(judge, "/kappa"), kappa, 5e-5);
        assert_close(number(judge, "/alpha"), alpha, 5e-5);
        assert!(number(judge, "/kappa_ci/0") < kappa && kappa < number(judge, "/kappa_ci/1"));
        assert_eq!(judge["n"], 4423);
    }
    for name in off_scale {
        let judge = &report["judges"][name];
        let left_out: u64 =
            judge["off_scale"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
        assert!(
            left_out > 0
                && judge["n"] == 4423 - left_out
                && judge["confusion"].as_array().unwrap().len() == 4
        );
    }
    assert!(ran.finding("grades-off-scale").unwrap().contains("RMITIR-llama70B"));
}

#[test]
fn measurements_get_their_published_rank_correlation_and_no_kappa() {
    let Some(folder) = data("xsum-faithfulness") else { return };
    let mut files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let table = files.find(|path| path.extension().is_some_and(|extension| extension == "csv"));
    let ran =
        Scratch::new().run_with("judge agree --json --label Faithful --judge Entailment,R1,BERTScore", table);
    let report = ran.exits(0).json();
    for (name, rho) in [("Entailment", 0.431), ("R1", 0.197), ("BERTScore", 0.190)] {
        assert_close(number(&report["judges"][name], "/spearman"), rho, 5e-4);
        assert!(report["judges"][name]["kappa"].is_null());
    }
    assert!(ran.finding("undefined-figure").unwrap().contains("measurements"));
}

#[test]
fn words_are_nominal_until_they_are_put_in_order() {
    let scratch = Scratch::new();
    let rows = "x,bad,Bad\nx,bad,fair\nx,fair,fair\nx,good,GOOD\ny,good,fair\ny,good,superb\ny,fair,\n";
    scratch.write("graded.csv", format!("topic,human,gpt\n{rows}"));
    let line = "judge agree graded.csv --label human --judge gpt --json";
    let ran = scratch.run(&format!("{line} --by topic"));
    let nominal = ran.exits(0).json();
    let judge = &nominal["judges"]["gpt"];
    assert_eq!(judge["confusion"], json!([[1, 1, 0], [0, 1, 0], [0, 1, 1]]));
    assert_eq!((&judge["ungraded"], &judge["off_scale"]), (&json!(1), &json!({ "superb": 1 })));
    assert_close(number(judge, "/kappa"), (0.6 - 0.28) / (1.0 - 0.28), 1e-12);
    assert_eq!(nominal["slices"][0]["judges"]["gpt"]["agreement"], 0.75);
    assert!(ran.finding("ungraded-items").is_some());

    let ordinal = scratch.run(&format!("{line} --grades bad,fair,good")).exits(0).json();
    assert_eq!((&nominal["ordinal"], &ordinal["ordinal"]), (&json!(false), &json!(true)));
    assert!(number(&ordinal, "/judges/gpt/alpha") > number(judge, "/alpha"));
}

#[test]
fn one_class_has_no_kappa_and_says_why() {
    let scratch = Scratch::new();
    scratch.write("graded.csv", "human,gpt\n1,1\n1,1\n");
    let ran = scratch.run("judge agree graded.csv --label human --judge gpt --json");
    assert!(ran.exits(0).json()["judges"]["gpt"]["kappa"].is_null());
    assert!(ran.finding("undefined-figure").unwrap().contains("one grade throughout"));
}

#[test]
fn runs_are_ranked_under_the_reference_and_under_each_judge() {
    let scratch = Scratch::new();
    scratch.write("human.txt", "q 0 a 2\nq 0 b 1\nq 0 c 0\nonly 0 a 1\n");
    scratch
        .write("same.txt", "q 0 a 2\nq 0 b 1\nq 0 c 0\n")
        .write("odd.txt", "q 0 a 1\nq 0 b 2\nq 0 c 0\nq 0 d 1\n");
    for top in ["a", "b", "c"] {
        scratch.write(&format!("{top}.run"), format!("q Q0 {top} 1 1.0 tag\n"));
    }
    let line = "judge agree human.txt same.txt odd.txt --run c.run a.run b.run -m nDCG@1";
    let ran = scratch.run(&format!("{line} --json"));
    let report = ran.exits(0).json();
    let (same, odd) = (&report["judges"]["same"]["systems"][0], &report["judges"]["odd"]["systems"][0]);
    assert_eq!(
        (&same["kendall_tau"], &same["same_best"], &odd["same_best"]),
        (&json!(1.0), &json!(true), &json!(false))
    );
    assert_close(number(odd, "/kendall_tau"), 1.0 / 3.0, 1e-12);
    assert_eq!(odd["runs"][0], json!({ "name": "a", "reference": 1.0, "judge": 0.5 }));
    assert!(ran.finding("other-best-run").is_some() && ran.finding("unmatched-pairs").is_some());
    scratch.run(line).exits(0).prints("Kendall's τ is 0.3333, and the best run is not the same.");
}

#[test]
fn grades_that_cannot_be_compared_are_refused() {
    let scratch = Scratch::new();
    scratch.write("human.txt", "q 0 a 1\nq 0 b 0\n").write("other.txt", "7 0 a 1\n");
    scratch.write("graded.csv", "human,gpt,mixed\n1,good,1\n0,bad,skip\n");
    scratch.run("judge agree human.txt").is_refused(&["no judge"]);
    scratch.run("judge agree human.txt other.txt").is_refused(&["other.txt", "query `7`", "query `q`"]);
    scratch.run("judge agree graded.csv --label human --judge gpt").is_refused(&["`bad` (1), `good` (1)"]);
    scratch.run("judge agree graded.csv --label mixed --judge human").is_refused(&["`skip`", "--scale"]);
    scratch
        .run("judge agree graded.csv --label human --judge human --scale 5..1")
        .is_refused(&["from 5 to 1"]);
}

#[test]
fn few_clusters_give_a_wide_interval_and_a_warning() {
    let row = |row: usize| {
        format!("{},{},{},{}\n", row % 2, usize::from(row % 7 < 5) * (row % 2), row / 24, row / 6)
    };
    let scratch = Scratch::new();
    scratch.write("t.csv", "human,judge,site,page\n".to_owned() + &(0..120).map(row).collect::<String>());
    let agree =
        |by| scratch.run(&format!("judge agree t.csv --label human --judge judge --cluster {by} --json"));
    let (five, twenty) = (agree("site"), agree("page"));
    let lowest = |report| number(&report, "/judges/judge/kappa_ci/0");
    assert!(lowest(five.exits(0).json()) < lowest(twenty.json()));
    assert!(five.finding("few-clusters").unwrap().contains("only 5 clusters"));
    assert!(
        twenty.json()["judges"]["judge"]["kappa_ci"].is_array() && twenty.finding("few-clusters").is_none()
    );
}

#[test]
fn a_row_of_totals_and_a_slice_spelt_two_ways_are_noticed() {
    let rows = "human,judge,topic\n".to_owned() + &"0,0,billing\n1,1,login\n2,1,login\n".repeat(4);
    let agree = |table: &str| {
        Scratch::new()
            .write("t.csv", table)
            .run("judge agree t.csv --label human --judge judge --by topic --json")
    };
    let (clean, saved) = (agree(&rows), agree(&format!("{rows}0,0,Billing.\n12,8,\n")));
    assert_eq!([clean.finding("stray-grade"), clean.finding("similar-slices")], [None, None]);
    assert!(saved.finding("stray-grade").unwrap().contains("--scale 0..2"));
    assert!(saved.finding("similar-slices").unwrap().contains("`Billing.` and `billing`"));
}

#[test]
fn true_is_one_beside_zeros_and_ones_and_no_grade_of_a_longer_scale() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "human,llm,stars\n1,True,1\n0,False,2\n1,no,3\n0,FALSE,0\n");
    let report = scratch.run("judge agree t.csv --label human --judge llm --json").exits(0).json();
    assert_eq!(report["judges"]["llm"]["kappa"], 0.5);
    scratch.run("judge agree t.csv --label stars --judge llm").is_refused(&["no grade on the scale"]);
}

/// Krippendorff's (2011) worked example: four observers, twelve units, and some ratings missing.
const OBSERVERS: &str = "a,b,c,d,judge\n1,1,,1,1\n2,2,3,2,2\n3,3,3,3,3\n3,3,3,3,3\n2,2,2,2,2\n1,2,3,4,2\n4,4,4,4,4\n\
                         1,1,2,1,1\n2,2,2,2,2\n,5,5,5,5\n,,1,1,1\n,3,,,1\n";

#[test]
fn several_raters_have_their_published_alpha_and_become_one_reference() {
    let scratch = Scratch::new();
    scratch.write("t.csv", OBSERVERS);
    let agree = |flags: &str| scratch.run(&format!("judge agree t.csv --judge judge --json {flags}"));
    let median = agree("--label a,b,c,d --combine median").exits(0).json();
    assert_close(number(&median, "/raters/alpha/value"), 0.815, 5e-4);
    assert_eq!((&median["raters"]["n"], &median["judges"]["judge"]["n"]), (&json!(11), &json!(12)));
    assert_eq!(
        median["judges"]["judge"]["worst"],
        json!([{ "item": "line 13", "reference": "3", "judged": "1" }])
    );

    let majority = agree("--label a,b,c,d --combine majority");
    assert_eq!(majority.json()["judges"]["judge"]["n"], 11);
    assert!(majority.finding("split-ratings").is_some());
    agree("--label a,b,c,d").is_refused(&["disagree on 3 items", "--combine"]);
    agree("--label a --combine median").is_refused(&["only one rater"]);
}

#[test]
fn two_judges_are_tested_on_the_items_that_both_grade() {
    let row = |row: usize| {
        let slips = |every: usize| (row + usize::from(row.is_multiple_of(every))) % 3;
        format!(
            "{},{},{},{}\n",
            row % 3,
            slips(10),
            slips(11),
            if row < 150 { slips(2).to_string() } else { String::new() }
        )
    };
    let scratch = Scratch::new();
    scratch.write("t.csv", "human,one,twin,poor\n".to_owned() + &(0..200).map(row).collect::<String>());
    let line = "judge agree t.csv --label human --judge one,twin,poor";
    scratch.run(line).exits(0).prints("`twin` has the highest κ, but isn't shown to beat `one`.");
    let report = scratch.run(&format!("{line} --json")).json();
    let (peers, apart) = (&report["gaps"][0], &report["gaps"][1]);
    assert!(peers["better"].is_null() && apart["better"] == "one" && apart["n"] == 150);
    assert_close(number(apart, "/difference"), 0.9 - 0.5, 1e-12);
    for figure in ["agreement", "kappa", "alpha", "spearman"] {
        let at = |path: String| number(&report, &format!("/judges/one/{path}"));
        assert!(
            at(format!("{figure}_ci/0")) < at(figure.into())
                && at(figure.into()) < at(format!("{figure}_ci/1"))
        );
    }
}
