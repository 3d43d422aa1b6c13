use super::*;

#[test]
fn a_folder_gives_what_its_table_gives() {
    let scratch = experiment(&[("base", 5, 1), ("new", 3, 3)]);
    scratch.write("exp/base/law.json", "{\"ndcg\": 0.5}").write("exp/new/notes.txt", "Trained twice.");
    let [folder, table] =
        ["exp", "exp/suite.csv"].map(|suite| scratch.run(&format!("compare --suite {suite} --json")));
    assert!(folder.finding("not-in-suite").unwrap().contains("`base/law.json`, `new/notes.txt`"));
    let (folder, table) = (folder.json(), table.json());
    // A folder's collections come in the order of their names.
    assert_eq!(folder["comparisons"][1], table["comparisons"][2]);
    assert_eq!(folder["systems"][1]["means"], table["systems"][1]["means"]);
}

#[test]
fn a_collection_without_any_run_is_missing_and_not_dropped() {
    let scratch = experiment(&[("base", 5, 1), ("new", 3, 1)]);
    scratch.write("exp/qrels/hard.txt", qrels(5));
    for command in ["eval", "compare", "gate"] {
        let ran = scratch.run(&format!("{command} --suite exp --json"));
        assert!(ran.finding("missing-cells").unwrap().contains("`base on hard`, `new on hard`"), "{command}");
    }
}

#[test]
fn a_faulty_table_is_refused_with_its_line() {
    let faults = [
        ("law,qrels/law.txt,new,nowhere.run,", "there is no file"),
        ("law,qrels/news.txt,third,new/law.run,", "two qrels"),
        ("law,qrels/law.txt,new,base/law.run,", "two runs"),
        ("law,qrels/law.txt,new,./new/law.run,7", "are one file"),
        ("law,qrels/law.txt,new,base/law.run,7", "a run without one"),
        ("tax,,new,new/law.run,", "no qrels"),
        ("law,qrels/law.txt,,new/law.run,", "system"),
    ];
    let scratch = experiment(&[("base", 5, 1), ("new", 3, 1)]);
    for (row, cause) in faults {
        scratch.write("exp/bad.csv", format!("{}{row}\n", scratch.read("exp/suite.csv")));
        scratch.run("eval --suite exp/bad.csv").is_refused(&["bad.csv", "6", cause]);
    }
    scratch.write("exp/bad.csv", "collection,system,run\nlaw,new,new/law.run\n");
    scratch.run("eval --suite exp/bad.csv").is_refused(&["qrels"]);
}

#[test]
fn what_a_suite_cannot_do_is_refused() {
    let scratch = experiment(&[("base", 5, 1), ("new", 3, 1)]);
    scratch.run("eval --suite exp -m GMAP").is_refused(&["mean over queries"]);
    scratch.run("eval --suite exp -q").is_refused(&["table of queries"]);
    scratch.run("compare --suite exp --against nwe").is_refused(&["`new`"]);
    scratch.run("compare --suite exp --correction tukey").is_refused(&["Holm"]);
    scratch.run("compare --suite exp --require better --sequential").is_refused(&["--sequential"]);
    scratch.run("compare --suite exp --queries exp/suite.csv --by seed").is_refused(&["by collection"]);
    scratch.run("compare --suite exp/base").is_refused(&["qrels/COLLECTION"]);
    drop_rows(&scratch, "base");
    scratch.run("compare --suite exp/suite.csv").is_refused(&["one system"]);
    scratch
        .write("exp/new/tax.run", run(5, 2, 0))
        .run("eval --suite exp")
        .is_refused(&["new/tax.run", "no judgements"]);
}

#[test]
fn many_runs_with_one_fault_give_a_few_findings() {
    let scratch = experiment(&[("base", 5, 4), ("new", 3, 4)]);
    scratch.write("exp/qrels/law.txt", qrels(16));
    let report = scratch.run("eval --suite exp --json").json();
    let found: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|one| one["code"] == "missing-queries")
        .collect();
    let last = found[2]["message"].as_str().unwrap();
    assert!(
        found.len() == 3 && last.starts_with("On law: base (seed 2) lacks") && last.contains("5 more"),
        "{last}"
    );
}
