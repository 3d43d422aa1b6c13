use serde_json::json;

use super::{CASCADE, FIT, cells, labelled};
use crate::calibrate::simulated;
use crate::support::{Scratch, number};

#[test]
fn the_cheap_critic_goes_first_and_the_blind_one_is_dropped() {
    let scratch = labelled(4_000, 0.5);
    let report = scratch.run(&format!("{FIT} {CASCADE} --json")).exits(0).json();
    assert_eq!((&report["certified"], &report["dropped"]), (&json!(true), &json!(["blind"])));
    assert_eq!([&report["stages"][0]["critic"], &report["stages"][1]["critic"]], ["cheap", "dear"]);
    let reached = number(&report, "/stages/1/reached") / number(&report, "/tested_on");
    let cost = number(&report, "/cost_per_item");
    falsum_testkit::assert_close(cost, 1.0 + 10.0 * reached, 1e-12);
    falsum_testkit::assert_close(number(&report, "/saving"), 1.0 - cost / 10.0, 1e-12);
    assert!(number(&report, "/coverage") > 0.9 && cost < 6.0 && number(&report, "/miss_rate") < 0.06);
    assert_eq!(scratch.read("policy.json").parse::<serde_json::Value>().unwrap(), report["policy"]);

    scratch
        .run(&format!("{FIT} {CASCADE} --html fit.html"))
        .prints("CERTIFIED")
        .prints("the policy")
        .prints("cheap → dear");
    assert!(scratch.read("fit.html").contains("Errors against cost"));
}

#[test]
fn the_policy_is_the_same_on_any_number_of_threads() {
    let scratch = labelled(1_000, 0.5);
    let [one, eight] =
        [1, 8].map(|threads| scratch.run(&format!("{FIT} {CASCADE} --json --threads {threads}")));
    assert_eq!(one.exits(0).stdout, eight.stdout);
}

#[test]
fn too_few_labels_are_refused_with_the_number_that_would_do() {
    let scratch = Scratch::new();
    let faultless =
        |rows: usize| format!("stop,judge\n{}", ["1,0.9\n", "0,0.1\n"].repeat(rows)[..rows].concat());
    let ran = scratch.write("t.csv", faultless(58)).run(&format!("{FIT} --critic judge --json"));
    let report = ran.exits(2).json();
    assert_eq!((&report["certified"], &report["labels_needed"]), (&json!(false), &json!(59)));
    assert!(ran.finding("too-few-labels").unwrap().contains("5% takes at least 59 decided items"));
    scratch.run(&format!("{FIT} --critic judge --on-inconclusive fail")).exits(10).prints("REFUSED");
    assert!(!scratch.path("policy.json").exists());
    scratch
        .write("t.csv", faultless(59))
        .run(&format!("{FIT} --critic judge"))
        .exits(0)
        .prints("decides 100.0%");
    scratch.run(&format!("{FIT} --critic judge --confidence 0.99")).exits(2).prints("About 90 would do");
}

#[test]
fn a_critic_that_cannot_meet_the_bound_is_refused_whatever_the_labels() {
    let ran = labelled(2_000, 0.5).run(&format!("{FIT} --critic blind --json"));
    assert!(ran.exits(2).json()["labels_needed"].is_null() && ran.finding("out-of-reach").is_some());
}

#[test]
fn rare_bad_items_get_a_warning_until_misses_are_bounded() {
    let scratch = labelled(8_000, 0.03);
    let ran = scratch.run(&format!("{FIT} --critic cheap --json"));
    assert!(ran.finding("passing-all-meets-bound").is_some() && number(&ran.json(), "/miss_rate") > 0.3);
    let ran = scratch.run(&format!("{FIT} --critic cheap --max-missed 0.15 --json"));
    assert!(ran.finding("passing-all-meets-bound").is_none() && number(&ran.json(), "/miss_rate") < 0.15);
}

#[test]
fn a_cheap_deferral_spares_the_dear_critic_and_is_part_of_the_cost() {
    let report = labelled(4_000, 0.5).run(&format!("{FIT} {CASCADE} --defer-cost 3 --json")).exits(0).json();
    assert_eq!(report["dropped"], json!(["dear", "blind"]));
    let deferred = 1.0 - number(&report, "/coverage");
    falsum_testkit::assert_close(number(&report, "/cost_per_item"), 1.0 + 3.0 * deferred, 1e-12);
}

#[test]
fn a_fallback_leaves_nothing_to_defer() {
    let scratch = labelled(3_000, 0.5);
    for costs in ["--cost cheap=1,dear=10", "--cost cheap=1", ""] {
        let report =
            scratch.run(&format!("{FIT} --critic cheap --fallback dear {costs} --json")).exits(0).json();
        assert_eq!((number(&report, "/coverage"), &report["stages"][1]["critic"]), (1.0, &json!("dear")));
    }
}

#[test]
fn a_reversed_critic_is_refused() {
    let scratch = Scratch::new();
    scratch.write("t.csv", simulated(2, 500, 0.5, &[("quality", -4.0)]));
    scratch.run(&format!("{FIT} --critic quality")).is_refused(&["reversed", "--higher-is-better quality"]);
    let report =
        scratch.run(&format!("{FIT} --critic quality --higher-is-better quality --json")).exits(0).json();
    assert_eq!(report["policy"]["stages"][0]["higher_is_better"], true);
}

#[test]
fn copies_of_a_row_certify_nothing_once_they_are_clustered() {
    let scratch = Scratch::new();
    let rows: String = (0..200).map(|row| format!("q{},{1},{1}\n", row % 20, row % 2)).collect();
    scratch.write("t.csv", format!("id,stop,judge\n{rows}"));
    assert!(scratch.run(&format!("{FIT} --critic judge --json")).finding("repeated-ids").is_some());
    let refused = scratch.run(&format!("{FIT} --critic judge --cluster id"));
    refused.exits(2).prints("200 labels in 20 clusters can't certify");
    let report = scratch.run(&format!("{FIT} --critic judge --cluster id --json")).json();
    assert_eq!([&report["labels_needed"], &report["clusters_needed"]], [590, 59]);
}

#[test]
fn a_refusals_advice_is_the_same_for_any_seed_and_following_it_meets_a_stricter_test() {
    let scratch = labelled(70, 0.5);
    let fit = |flags: &str| scratch.run(&format!("{FIT} --critic cheap,dear --json {flags}"));
    let refused = fit("");
    assert!(refused.exits(2).finding("too-few-labels").unwrap().contains("`--attempt 2`"));
    let needed = number(&refused.json(), "/labels_needed");
    for seed in 1..5 {
        assert_eq!(number(&fit(&format!("--seed {seed}")).json(), "/labels_needed"), needed);
    }
    assert_eq!(fit("--attempt 2").json()["next_attempt"], 3);
    fit("--attempt 0").is_refused(&["--attempt"]);

    scratch.write("t.csv", simulated(1, needed as usize, 0.5, &super::CRITICS));
    let report = fit("--attempt 2").exits(0).json();
    let stages = report["stages"].as_array().unwrap();
    let total = |field: &str| stages.iter().map(|stage| number(stage, field) as usize).sum::<usize>();
    let bound =
        falsum_stats::binomial::upper_bound(total("/errors"), total("/passed") + total("/stopped"), 0.005);
    falsum_testkit::assert_close(number(&report, "/bounds/error_rate"), bound, 1e-9);
    assert!(bound <= 0.05 && report["promise"]["confidence"] == 0.95);
}

#[test]
fn a_rating_that_is_reliable_on_one_side_is_certified_there_on_its_own_scale() {
    let scratch = Scratch::new();
    let rows = ["0,5\n".repeat(60), "1,5\n".into(), "0,1\n".repeat(15), "1,1\n".repeat(24)].concat();
    scratch.write("t.csv", format!("stop,rating\n{}", rows.repeat(10)));
    let fit = format!("{FIT} --critic rating --higher-is-better rating --scale rating=1..5");
    scratch.run(&fit).exits(0).prints("rating passes at 3.0000 or more");
    let report = scratch.run(&format!("{fit} --json")).json();
    assert_eq!(report["stages"][0]["own_scale"], json!({"pass": 3.0, "stop": null}));
    assert!(number(&report, "/coverage") > 0.55);
}

#[test]
fn labels_on_the_easy_rows_alone_are_refused() {
    let table = simulated(3, 1_500, 0.5, &[("cheap", 2.4), ("dear", 4.0)]);
    let fit = |has_label: &dyn Fn(usize, f64) -> bool| {
        // The dear critic has seen only the labelled rows and the doubtful ones.
        let line = |(row, cells): (usize, &Vec<&str>)| {
            let cheap: f64 = cells[3].parse().unwrap();
            let label = if has_label(row, cheap) { cells[1] } else { "" };
            let dear = if has_label(row, cheap) || (0.1..0.9).contains(&cheap) { cells[4] } else { "" };
            format!("{label},{cheap},{dear}\n")
        };
        let rows: String = cells(&table).iter().enumerate().map(line).collect();
        let scratch = Scratch::new();
        scratch.write("t.csv", format!("stop,cheap,dear\n{rows}"));
        scratch.run(&format!("{FIT} --critic cheap,dear --json"))
    };
    fit(&|_, cheap| (cheap - 0.5).abs() > 0.45).is_refused(&["random sample", "falsum sample"]);
    assert!(fit(&|row, _| row % 3 == 0).json()["certified"].is_boolean());
}

#[test]
fn a_refusal_says_that_an_older_policy_is_still_there() {
    let scratch = labelled(500, 0.5);
    let fit = |critic: &str| scratch.run(&format!("{FIT} --critic {critic} --json"));
    assert!(fit("blind").exits(2).finding("older-policy-kept").is_none());
    fit("dear").exits(0);
    let older = scratch.read("policy.json");
    assert!(fit("blind").exits(2).finding("older-policy-kept").is_some());
    assert_eq!(scratch.read("policy.json"), older);
}

#[test]
fn a_lone_critic_whose_middle_is_not_a_half_is_pointed_to_learned_thresholds() {
    let scratch = Scratch::new();
    scratch.write("t.csv", format!("stop,low,plain\n{}", "0,0.1,0.1\n1,0.3,0.9\n".repeat(100)));
    let fit = |flags: &str| scratch.run(&format!("{FIT} {flags} --json"));
    assert!(fit("--critic low").finding("critic-off-centre").unwrap().contains("0 of 200"));
    for flags in ["--critic low --learn-share 0.3", "--critic plain"] {
        let ran = fit(flags);
        assert_eq!((number(&ran.json(), "/coverage"), ran.finding("critic-off-centre")), (1.0, None));
    }
}

#[test]
fn senseless_requests_are_refused() {
    let scratch = labelled(20, 0.5);
    for (flags, word) in [
        ("--max-error 5", "0.05 means 5%"),
        ("--max-error NaN", "--max-error"),
        ("--max-error 0.1 --max-missed 0", "--max-missed"),
        ("--max-error 0.1 --confidence 95", "0.95 means 95%"),
        ("--max-error 0.1 --cost cheap=1", "no cost for `dear`"),
        ("--max-error 0.1 --cost chaep=1,dear=2", "Did you mean `cheap`?"),
        ("--max-error 0.1 --cost cheap=-1,dear=2", "--cost"),
        ("--max-error 0.1 --learn-share 0", "--learn-share"),
        ("--max-error 0.1 -o nowhere/policy.json", "folder"),
    ] {
        scratch.run(&format!("route fit t.csv --critic cheap,dear {flags}")).is_refused(&[word]);
    }
}

#[test]
fn a_share_may_be_a_percentage_and_a_missing_critic_gets_the_columns() {
    let scratch = labelled(300, 0.5);
    let fit = |flags| scratch.run(&format!("route fit t.csv --json {flags}"));
    assert_eq!(
        fit("--critic dear --max-error 7%").stdout,
        fit("--critic dear --max-error 0.07").exits(0).stdout
    );
    fit("--max-error 7%").is_refused(&["--critic", "`cheap`"]);
}

#[test]
fn a_critic_that_fails_at_its_word_is_told_to_learn_thresholds_from_the_same_labels() {
    let scratch = Scratch::new();
    let row = |row: usize| format!("{},{}\n", usize::from(row >= 100), row as f64 / 4000.0);
    scratch.write("t.csv", format!("stop,low\n{}", (0..1000).map(row).collect::<String>()));
    let fit = format!("{FIT} --critic low");
    scratch.run(&fit).exits(2).prints("A second attempt on the same");
    assert_eq!(scratch.run(&format!("{fit} --json")).json()["next_attempt"], 2);
    assert!(number(&scratch.run(&format!("{fit} --attempt 2 --json")).exits(0).json(), "/coverage") > 0.95);
}

#[test]
fn a_large_cluster_counts_whatever_the_seed() {
    // The judge errs in one cluster alone: on a quarter of over half the rows, or on all of a sixth of them.
    for (size, every, limit) in [(500, 4, 0.12), (150, 1, 0.05)] {
        let row = |row: usize| {
            let (is_bad, is_wrong) = (row.is_multiple_of(3), row < size && row.is_multiple_of(every));
            format!("{},{},c{}\n", u8::from(is_bad), u8::from(is_bad != is_wrong), row.max(size - 1))
        };
        let scratch = Scratch::new();
        scratch.write("t.csv", "stop,judge,user\n".to_owned() + &(0..900).map(row).collect::<String>());
        for seed in 1..=8 {
            let line =
                format!("route fit t.csv --critic judge --cluster user --max-error {limit} --seed {seed}");
            scratch.run(&line).exits(2).prints("REFUSED");
        }
    }
}
