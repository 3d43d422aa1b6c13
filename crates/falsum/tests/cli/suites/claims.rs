use super::*;

fn claimed(suite: &str) -> Scratch {
    let scratch = experiment(&[("base", 9, 1), ("new", 2, 3)]);
    let spec = format!(
        "claim: The new recipe is better over the suite
falsification:
  failure_criteria:
    - {{metric: ci.low, direction: above, threshold: 0}}
    - {{metric: comparisons.news.difference, direction: above, threshold: 0}}
  minimum_sample_size: 75
  stopping_rule: once
experiment:
  recompute:
    command: compare
    data: {{suite: {suite}}}
"
    );
    scratch.write(".falsify/c/spec.yaml", spec).run("claim lock c").exits(0);
    scratch
}

#[test]
fn a_claim_hashes_every_file_that_its_suite_names() {
    for suite in ["exp/suite.csv", "exp"] {
        let scratch = claimed(suite);
        scratch.run("claim run c").exits(0);
        scratch.run("claim verdict c").exits(0);
        let files = falsum_data::folder::files(&scratch.path("exp"), |_| true).unwrap();
        assert_eq!(files.len(), 11);
        for file in files.iter().map(|(name, _)| format!("exp/{name}")) {
            let content = scratch.read(&file);
            scratch.write(&file, format!("{content}\n")).run("claim replay c").exits(3);
            scratch.write(&file, content);
        }
        scratch.run("claim replay c").exits(0).prints("REPRODUCED");
    }
}

#[test]
fn the_judgements_are_locked_and_the_runs_may_come_later() {
    for suite in ["exp/suite.csv", "exp"] {
        let scratch = claimed(suite);
        std::fs::remove_file(scratch.path("exp/new/0/law.run")).unwrap();
        scratch.run("claim lock c --force").exits(0);
        scratch.write("exp/qrels/law.txt", qrels(14)).run("claim run c").exits(3);
        scratch.write("exp/qrels/law.txt", qrels(15)).write("exp/new/0/law.run", run(14, 2, 0));
        scratch.run("claim run c").exits(0);
        let latest = scratch.read(".falsify/c/latest_run");
        let kept = scratch.read(&format!(".falsify/c/runs/{}/result.json", latest.trim()));
        assert!(!kept.contains(scratch.path("").to_str().unwrap()), "{kept}");
    }
}

#[test]
fn a_claim_on_the_macro_average_cannot_read_a_collection_in_its_place() {
    let scratch = claimed("exp");
    std::fs::remove_file(scratch.path("exp/new/0/law.run")).unwrap();
    scratch.run("claim run c").is_refused(&["ci.low"]);
}
