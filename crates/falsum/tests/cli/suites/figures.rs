use falsum_testkit::assert_close;
use serde_json::{Value, json};

use super::*;
use crate::support::number;

/// The macro average of RR from the files, and its test by a two-way analysis of variance of each system.
const ORACLE: &str = "
import csv, json, sys, numpy as np
from pathlib import Path
from scipy import stats
suite, cells = Path(sys.argv[1]), {}
for row in csv.DictReader(suite.open()):
    lines = [line.split() for line in (suite.parent / row['run']).open()]
    scores = [1 / int(line[3]) for line in lines if line[2].startswith('right')]
    cells.setdefault(row['system'], {}).setdefault(row['collection'], []).append(scores)
old, new = ([np.array(cell) for cell in system.values()] for system in cells.values())
gaps = [b.mean(0) - a.mean(0) for a, b in zip(old, new)]
parts = np.array([gap.var(ddof=1) / len(gap) / len(gaps) ** 2 for gap in gaps])
variance, freedom = parts.sum(), parts.sum() ** 2 / sum(p ** 2 / (len(g) - 1) for p, g in zip(parts, gaps))
macros, seeds = np.mean([cell.mean(1) for cell in new], axis=0), len(new[0])
if seeds > 1:
    squares = [((x - x.mean(0) - x.mean(1)[:, None] + x.mean()) ** 2).sum() for x in new]
    residual = sum(s / ((seeds - 1) * (x.shape[1] - 1) * x.size) for s, x in zip(squares, new)) / len(new) ** 2
    spread = macros.var(ddof=1) / seeds
    own, doubted = max(variance - residual, 0), spread * (seeds - 1) / stats.chi2.ppf(0.25, seeds - 1)
    variance += max(spread - residual, 0)
    freedom = (own + doubted) ** 2 / (own ** 2 / freedom + doubted ** 2 / (seeds - 1))
gap = np.mean([gap.mean() for gap in gaps])
low, high = stats.t.interval(0.95, freedom, gap, variance ** 0.5)
print(json.dumps({'/comparisons/0/difference': gap, '/comparisons/0/ci/0': low, '/comparisons/0/ci/1': high,
    '/comparisons/0/p_value': 2 * stats.t.sf(abs(gap) / variance ** 0.5, freedom), '/systems/1/means/RR': macros.mean(),
    **({'/systems/1/sd/RR': macros.std(ddof=1)} if seeds > 1 else {})}))
";

#[test]
fn the_macro_average_and_its_test_are_scipys() {
    for seeds in [1, 4] {
        let scratch = experiment(&[("old", 5, 1), ("new", 4, seeds)]);
        let suite = scratch.path("exp/suite.csv");
        let Some(theirs) = falsum_testkit::python(["-c", ORACLE, suite.to_str().unwrap()]) else { return };
        let ours = scratch.run("compare --suite exp/suite.csv -m RR --json").exits(0).json();
        for (pointer, figure) in serde_json::from_str::<Value>(&theirs).unwrap().as_object().unwrap() {
            assert_close(number(&ours, pointer), figure.as_f64().unwrap(), 1e-9);
        }
    }
}

#[test]
fn the_macro_average_comes_first_and_each_collection_is_as_it_is_alone() {
    let scratch = experiment(&[("old", 5, 1), ("new", 4, 1)]);
    let ran = scratch.run("compare --suite exp/suite.csv --json");
    let (suite, levels) = (ran.json(), scratch.run("eval --suite exp/suite.csv --json").json());
    let scopes: Vec<_> =
        suite["comparisons"].as_array().unwrap().iter().map(|one| &one["collection"]).collect();
    assert_eq!(scopes, [&Value::Null, &json!("news"), &json!("law")]);
    assert!(ran.finding("one-seed").unwrap().contains("`old`, `new`"));

    let files = "exp/qrels/law.txt exp/old/law.run exp/new/law.run -m nDCG@10 --json";
    let [alone, level] = ["compare", "eval"].map(|command| scratch.run(&format!("{command} {files}")).json());
    for field in ["difference", "ci", "p_value", "wins", "cohens_d"] {
        assert_eq!(suite["comparisons"][2][field], alone["comparisons"][0][field], "{field}");
    }
    assert_eq!(levels["runs"][1]["collections"][1]["ci"], level["runs"][1]["ci"]);
    assert!(number(&suite, "/comparisons/2/p_adjusted") > number(&alone, "/comparisons/0/p_adjusted"));
}

#[test]
fn seeds_that_disagree_are_no_evidence_however_many_queries_there_are() {
    let (scratch, mut table) = (Scratch::new(), "collection,qrels,system,run,seed\n".to_owned());
    scratch.write("qrels.txt", qrels(2000));
    for (seed, (system, worst)) in
        [("a", 3), ("a", 6), ("a", 5), ("b", 2), ("b", 6), ("b", 4)].into_iter().enumerate()
    {
        scratch.write(&format!("{seed}.run"), run(2000, worst, seed as u64));
        table += &format!("c,qrels.txt,{system},{seed}.run,{seed}\n");
    }
    let ran = scratch.write("suite.csv", table).run("compare --suite suite.csv --require better --json");
    let report = ran.exits(2).json();
    assert!(number(&report, "/comparisons/0/difference") > 0.04);
    assert_eq!(report["comparisons"][0]["verdict"], "UNDER-NS");
    assert_eq!(report["comparisons"][0]["queries_needed"], Value::Null);
    assert_eq!(report["comparisons"][0]["p_adjusted"], report["comparisons"][0]["p_value"]);
    assert_eq!(ran.finding("one-seed"), None);
}

#[test]
fn a_requirement_and_a_floor_are_on_the_macro_average() {
    let scratch = experiment(&[("old", 9, 1), ("new", 2, 3)]);
    scratch
        .run("compare --suite exp/suite.csv --require better")
        .exits(0)
        .prints("PASS On the macro average.");
    scratch.run("compare --suite exp/suite.csv --require better --against new").exits(10);
    scratch.run("eval --suite exp/suite.csv --min nDCG@10=0.3").exits(0);
    let under = scratch.run("eval --suite exp/suite.csv --min nDCG@10=0.7 --json");
    assert!(under.exits(10).finding("under-floor").unwrap().starts_with("old has"));
}

#[test]
fn a_missing_run_is_named_and_never_averaged_over() {
    for (gone, seeds_left) in [("new/1/law", 2), ("law.txt,new", 0)] {
        let scratch = experiment(&[("old", 9, 1), ("new", 2, 3)]);
        drop_rows(&scratch, gone);
        let ran = scratch.run("compare --suite exp/suite.csv --require better --json");
        let report = ran.exits(2).json();
        assert!(ran.finding("missing-cells").unwrap().contains("new (seed 1) on law"));
        assert_eq!(
            report["comparisons"][0],
            json!({"collection": null, "run": "new", "baseline": "old", "measure": "nDCG@10"})
        );
        assert_eq!(report["comparisons"][1]["verdict"], "HIT");
        assert_eq!(report["systems"][1]["means"]["nDCG@10"], Value::Null);
        assert_eq!(report["systems"][1]["collections"][1]["seeds"], seeds_left);
        scratch
            .run("compare --suite exp/suite.csv --format latex")
            .exits(0)
            .prints("& n/a \\\\")
            .prints("Missing: new (seed");
        scratch.run("eval --suite exp/suite.csv --min nDCG@10=0.1").exits(2);
        scratch.run("gate --suite exp/suite.csv").exits(2).prints("law new 1 missing");
    }
}

#[test]
fn the_papers_table_has_spreads_and_marks_and_keeps_names_as_text() {
    let scratch = experiment(&[("old", 9, 1), ("<b>&_new", 2, 3), ("same", 9, 3)]);
    let report = scratch.run("compare --suite exp/suite.csv --json").json();
    let [mean, sd] = ["means", "sd"].map(|field| number(&report, &format!("/systems/1/{field}/nDCG@10")));
    let printed = |format: &str| {
        scratch.run(&format!("compare --suite exp/suite.csv --html page.html --format {format}"))
    };
    let latex = printed("latex");
    latex.prints("system & news & law & macro \\\\").prints("\\textless{}b\\textgreater{}\\&\\_new & ");
    latex.prints(&format!("\\textbf{{{mean:.4} $\\pm$ {sd:.4}}}\\textsuperscript{{$\\uparrow$}} \\\\ same"));
    assert!(!latex.stdout.lines().any(|line| line.starts_with("same") && line.contains("arrow")));
    printed("markdown").prints(&format!("**{mean:.4} ± {sd:.4}**<sup>▲</sup> |"));
    printed("csv").prints("system,news,news sd,law,law sd,macro,macro sd").prints(&format!("{mean},{sd}"));
    let page = scratch.read("page.html");
    assert!(page.matches("<svg").count() == 3 && !page.contains("<b>&_new"));
    scratch.run("compare --suite exp/suite.csv --all-pairs --format markdown").prints("<sup>ac</sup>");
}

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let scratch = experiment(&[("old", 5, 1), ("new", 4, 2), ("third", 3, 1)]);
    let [one, three] = [1, 3].map(|threads| {
        scratch.run(&format!("compare --suite exp --all-pairs -m AP,P@1 --json --threads {threads}"))
    });
    assert_eq!(one.exits(0).stdout, three.stdout);
    assert_eq!(one.json()["comparisons"].as_array().unwrap().len(), 3 * 3 * 2);
}

#[test]
fn the_gate_passes_a_suite_only_if_it_passes_every_run() {
    let scratch = experiment(&[("old", 3, 1), ("new", 2, 2)]);
    assert_eq!(scratch.run("gate --suite exp --json").exits(0).json()["runs"].as_array().unwrap().len(), 6);
    let constant: String = (0..15).map(|query| format!("q{query} Q0 right0 1 1 t\n")).collect();
    scratch.write("exp/new/1/law.run", constant).run("gate --suite exp").exits(10).prints("law new 1 FAIL");
    scratch.run("gate --suite exp --pool-size 9").is_refused(&["one collection"]);
}

#[test]
fn only_a_figure_that_beats_another_is_bold() {
    let scratch = experiment(&[("old", 9, 1), ("new", 2, 1)]);
    let bold = |measure: &str| {
        let ran = scratch.run(&format!("eval --suite exp/suite.csv -m {measure} --format latex"));
        ran.exits(0).stdout.matches("textbf").count()
    };
    assert_eq!([bold("RR"), bold("Unjudged@2")], [3, 0]);
    drop_rows(&scratch, "new/law");
    assert_eq!(bold("RR"), 1);
}
