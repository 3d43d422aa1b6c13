//! Any command that gives a figure can be a claim's subject.

use super::*;
use crate::support::number;

fn spec(criterion: &str, recipe: &str) -> String {
    format!(
        "claim: The figure holds.
falsification:
  failure_criteria: [{criterion}]
  minimum_sample_size: 2
  stopping_rule: once
experiment:
  recompute: {recipe}
"
    )
}

fn project() -> Scratch {
    let scratch = Scratch::new();
    let row = |n: u32| {
        let label =
            if n.is_multiple_of(2) { u32::from(n.is_multiple_of(10)).to_string() } else { String::new() };
        format!("{label},{}\n", if n.is_multiple_of(5) { 0.8 } else { 0.1 })
    };
    scratch.write("t.csv", format!("stop,judge\n{}", (0..400).map(row).collect::<String>()));
    scratch.write("q.txt", "1 0 a 1\n1 0 b 0\n2 0 a 0\n2 0 b 1\n");
    scratch.write("llm.txt", "1 0 a 1\n1 0 b 0\n2 0 a 1\n2 0 b 1\n");
    scratch.write("r.txt", "1 Q0 a 1 2 t\n1 Q0 b 2 1 t\n2 Q0 a 1 2 t\n2 Q0 b 2 1 t\n");
    scratch
}

#[test]
fn a_claim_gets_the_figure_that_the_command_line_does() {
    for (recipe, line, metric) in [
        (
            "{command: estimate, data: {table: t.csv}, options: {critic: judge}}",
            "estimate t.csv --critic judge",
            "/estimate",
        ),
        (
            "{command: eval, data: {qrels: q.txt}, output: {new: r.txt}, options: {measure: RR}}",
            "eval q.txt new=r.txt -m RR",
            "/runs/0/means/RR",
        ),
        (
            "{command: judge agree, data: {reference: q.txt}, output: {llm: llm.txt}}",
            "judge agree q.txt llm.txt",
            "/judges/llm/kappa",
        ),
    ] {
        let scratch = project();
        let figure = number(&scratch.run(&format!("{line} --json")).json(), metric);
        let criterion = format!("{{metric: {metric}, direction: equals, threshold: {figure:.12}}}");
        scratch.write(SPEC, spec(&criterion, recipe)).run("claim lock c").exits(0);
        assert_eq!(judge(&scratch).json()["verdict"], "PASS", "{recipe}");
        scratch.run("claim replay c").exits(0);
    }
}

#[test]
fn a_spec_reaches_no_file_that_it_doesnt_hash() {
    for (recipe, words) in [
        ("{command: estimate, options: {table: t.csv}}", "under `data` or `output`"),
        (
            "{command: calibrate, data: {table: t.csv}, options: {join: {a: t.csv}}}",
            "under `data` or `output`",
        ),
        (
            "{command: calibrate, data: {table: t.csv}, options: {output: new.json}}",
            "takes no option `output`",
        ),
        ("{command: estimate, data: {table: t.csv}, options: {html: page.html}}", "takes no option `html`"),
        ("{command: judge check, data: {table: t.csv, other: q.txt}}", "takes no file `other`"),
        ("{command: estimate, data: {table: t.csv}, output: {labels: t.csv}}", "under `data` alone"),
        ("{command: score, data: {table: t.csv}, options: {llm_key_env: HOME}}", "in the environment"),
        ("{command: score, data: {table: t.csv}, options: {model: {distance: ./mine}}}", "aren't hashed"),
        ("{command: ledger witness, options: {id: c, command: [ls]}}", "can't be recomputed"),
    ] {
        let scratch = project();
        scratch.write(SPEC, spec("{metric: n, direction: above, threshold: 0}", recipe));
        scratch.run("claim lock c").is_refused(&[words]);
    }
}
