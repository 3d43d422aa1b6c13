use falsum_testkit::assert_close;

use super::*;
use crate::support::number;

/// People find each query's right document. The LLM also likes whatever `new` puts first.
fn judged(by_people: impl Iterator<Item = usize>) -> Scratch {
    let scratch = Scratch::new();
    let liked: String = (0..200).map(|query| format!("q{query} 0 liked0 1\n")).collect();
    let human: String = by_people.map(|query| format!("q{query} 0 right{query} 1\n")).collect();
    scratch.write("llm.txt", qrels(200) + &liked).write("people.txt", human);
    scratch.write("old.run", run(200, 4, 1)).write("new.run", run(200, 4, 2).replace("other0", "liked0"));
    scratch
}

#[test]
fn a_run_that_only_the_llm_favours_is_not_called_better() {
    let scratch = judged(0..40);
    let ran = scratch.run("compare llm.txt old.run new.run --human people.txt --require better --json");
    let report = ran.json();
    assert_ne!(report["verdict"], "PASS");
    assert_ne!(report["comparisons"][0]["verdict"], "HIT");
    assert!(ran.finding("llm-favours-a-run").is_some());
    for (judge, qrels) in [("llm", "llm.txt"), ("human", "people.txt")] {
        let alone = scratch.run(&format!("compare {qrels} old.run new.run --json")).json();
        for field in ["difference", "ci", "verdict"] {
            assert_eq!(report["comparisons"][0][judge][field], alone["comparisons"][0][field]);
        }
    }
    assert_eq!(report["comparisons"][0]["llm"]["verdict"], "HIT");
    let [run, baseline, difference] = ["run_mean", "baseline_mean", "difference"]
        .map(|field| number(&report, &format!("/comparisons/0/{field}")));
    assert_close(run - baseline, difference, 1e-12);
    let shown = scratch.run("compare llm.txt old.run new.run --human people.txt --html page.html");
    shown.exits(0).prints("new the LLM 200").prints("new people 40").prints("new corrected 200");
    assert!(scratch.read("page.html").contains("<svg"));
}

#[test]
fn an_llm_that_is_right_gives_its_own_figure_with_a_narrower_interval_than_peoples() {
    let scratch = judged(0..40);
    let report = scratch
        .write("llm.txt", qrels(200))
        .run("eval llm.txt old.run --human people.txt -m RR --json")
        .json();
    let figure = |path: &str| number(&report, &format!("/runs/0/{path}"));
    let gap = |path: &str| (figure(path) - figure("llm/means/RR")).abs();
    assert!(gap("means/RR") < gap("human/means/RR") / 3.0);
    assert!(figure("ci/RR/1") - figure("ci/RR/0") < figure("human/ci/RR/1") - figure("human/ci/RR/0"));
    assert_eq!([&report["queries"], &report["human_queries"]], [200, 40]);
}

#[test]
fn with_every_query_judged_the_corrected_figure_is_peoples_and_floors_use_it() {
    let scratch = judged(0..200);
    let report =
        scratch.run("eval llm.txt new.run --human people.txt -m RR --min RR=0.9 --json").exits(10).json();
    assert_close(number(&report, "/runs/0/means/RR"), number(&report, "/runs/0/human/means/RR"), 1e-12);
    assert_close(number(&report, "/runs/0/llm/means/RR"), 1.0, 1e-12);
}

#[test]
fn a_sample_that_is_small_or_not_random_is_said_to_be() {
    let line = "eval llm.txt old.run --human people.txt --json";
    assert!(
        judged((0..5).chain([900])).run(line).finding("few-human-queries").unwrap().contains("5 queries")
    );
    assert!(judged((0..30).chain([900])).run(line).finding("human-only-queries").unwrap().contains("q900"));
    assert_eq!(judged(0..30).run(line).finding("human-queries-not-random"), None);
    let old = run(200, 4, 1);
    let easy = (0..200).filter(|query| old.contains(&format!("right{query} 1 ")));
    assert!(judged(easy).run(line).finding("human-queries-not-random").is_some());
    judged(0..1).run(line).is_refused(&["people.txt", "shares 1 query"]);
    judged(0..30)
        .run("eval llm.txt old.run --human people.txt --no-answer skip")
        .is_refused(&["--no-answer"]);
}

#[test]
fn on_llmjudge_ten_queries_undo_an_llms_liking_for_its_own_ranking() {
    let Some(data) = falsum_testkit::data("llmjudge") else { return };
    let (scratch, read) = (Scratch::new(), |file: &str| std::fs::read_to_string(data.join(file)).unwrap());
    for (run, judge) in [("old.run", "Olz-gpt4o"), ("new.run", "willia-umbrela1")] {
        let line = |line: &str| {
            let fields: Vec<_> = line.split_whitespace().collect();
            format!("{} Q0 {} 0 {} t\n", fields[0], fields[2], fields[3])
        };
        scratch.write(run, read(&format!("judges/{judge}.txt")).lines().map(line).collect::<String>());
    }
    let people = read("llmjudge_test_qrel_idx.txt");
    let mut queries: Vec<_> = people.lines().filter_map(|line| line.split(' ').next()).collect();
    queries.sort_unstable();
    queries.dedup();
    let is_kept = |line: &&str| queries[..10].iter().any(|query| line.starts_with(&format!("{query} ")));
    scratch.write("people.txt", people.split_inclusive('\n').filter(is_kept).collect::<String>());
    scratch.write("llm.txt", read("judges/willia-umbrela1.txt"));
    let report = scratch.run("compare llm.txt old.run new.run --human people.txt --json").exits(0).json();
    assert_eq!(report["comparisons"][0]["llm"]["verdict"], "HIT");
    assert_ne!(report["comparisons"][0]["verdict"], "HIT");
    // On all 25 queries, people's qrels give −0.018.
    assert!(
        number(&report, "/comparisons/0/ci/0") < -0.018 && -0.018 < number(&report, "/comparisons/0/ci/1")
    );
}

#[test]
fn a_query_that_people_left_half_graded_is_not_theirs_and_is_drawn_again() {
    let scratch = judged(0..30);
    let sheet = |queries: usize| {
        let rows: String = (0..queries).map(|query| format!("q{query},right{query},1\n")).collect();
        format!("query,document,grade\n{rows}q30,other1,0\nq30,right30,\nq31,right31,\n")
    };
    let eval = |people: &str| scratch.run(&format!("eval llm.txt old.run --human {people} --json"));
    scratch.write("sheet.csv", sheet(30));
    let (stopped, whole) = (eval("sheet.csv"), eval("people.txt"));
    assert_eq!(stopped.json()["runs"], whole.json()["runs"]);
    assert!(stopped.finding("unrated-rows").unwrap().contains("empty for `q30`,"));
    let left = scratch.run("sample --qrels llm.txt --run old.run --human sheet.csv -n 200 --json").json();
    assert_eq!(left["chosen_queries"].as_array().unwrap().len(), 170);
    scratch.write("sheet.csv", sheet(1));
    scratch.run("eval llm.txt old.run --human sheet.csv").is_refused(&["sheet.csv", "`q30`", "with 0"]);
}

#[test]
fn a_models_judgements_are_not_taken_for_peoples() {
    let scratch = judged(0..30);
    scratch.write("marked.txt", qrels(200).replace(" 0 ", " llm:tiny "));
    scratch.run("eval people.txt old.run --human marked.txt").is_refused(&["marked.txt", "`tiny`"]);
    scratch.run("compare llm.txt old.run new.run --human ./llm.txt").is_refused(&["llm.txt", "both"]);
}

#[test]
fn one_outlier_does_not_throw_the_corrected_interval_beyond_peoples_own() {
    // The LLM says nothing, and people find the right document first once, and otherwise last.
    let scratch = Scratch::new();
    let people: String = (1..12).map(|query| format!("q{query} 0 other{} 1\n", 8 + query % 2)).collect();
    scratch
        .write("llm.txt", qrels(50))
        .write("old.run", run(50, 1, 1))
        .write("people.txt", qrels(1) + &people);
    let report = scratch.run("eval llm.txt old.run --human people.txt -m RR --json").exits(0).json();
    let [corrected, peoples] = ["ci", "human/ci"].map(|ci| number(&report, &format!("/runs/0/{ci}/RR/1")));
    assert!(corrected < peoples + 0.02, "{corrected} and {peoples}");
}
