//! `falsum rerank`.

use crate::support::{Scratch, number, repository};

#[test]
fn it_equals_retrieve_s_own_second_stage_and_ends_with_the_gate() {
    let scratch = Scratch::new();
    for name in ["corpus.jsonl", "questions.csv"] {
        scratch.write(name, std::fs::read(repository().join("datasets/demo").join(name)).unwrap());
    }
    let texts = "--corpus corpus.jsonl --queries questions.csv";
    scratch.run(&format!("retrieve {texts} --with bm25 -k 8 -o first.csv")).exits(0);
    let ran = scratch.run(&format!("rerank first.csv {texts} --depth 5 -o second.csv"));
    if ran.was_blocked() {
        return;
    }
    ran.exits(0).prints("falsum gate QRELS second.csv --candidates first.csv");
    scratch.run(&format!("retrieve {texts} --with bm25 -k 8 --rerank --rerank-depth 5 -o both.csv")).exits(0);
    assert_eq!(scratch.read("second.csv"), scratch.read("both.csv"));
    assert_ne!(scratch.read("second.csv"), scratch.read("first.csv"));

    let gated = scratch
        .run(&format!("rerank first.csv {texts} --depth 5 -o second.csv --qrels questions.csv --json"));
    let direct = scratch.run("gate questions.csv second.csv --candidates first.csv --json");
    let (ours, theirs) = (gated.exits(direct.code).json(), direct.json());
    assert_eq!(
        [&ours["gate"]["verdict"], &ours["gate"]["candidates"]],
        [&theirs["verdict"], &theirs["candidates"]]
    );
    assert!(number(&ours, "/gate/candidates/own_order_mean") > 0.0);
}

fn help_pages() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "docs/faq.md",
        "# Refunds\n\nWe refund unused items.\n\n# Shipping\n\nParcels arrive in a week.\n",
    );
    scratch.write("docs/login.md", "Reset your password from the login page.").write("docs/blank.md", "");
    scratch.write("queries.csv", "qid,query\nq,when do parcels arrive?\n");
    let hits = ["login.md", "blank.md", "faq.md", "gone.md", "lost.md"].iter().zip(1..);
    let run: String = hits.map(|(file, rank)| format!("q Q0 {file} {rank} {}.5 t\n", 9 - rank)).collect();
    scratch.write("first.run", run + "unasked Q0 faq.md 1 1.5 t\n");
    scratch
}

#[test]
fn a_file_counts_by_its_best_passage_and_deeper_hits_need_no_text() {
    let scratch = help_pages();
    let ran =
        scratch.run("rerank first.run --corpus docs --queries queries.csv --depth 3 -o second.run --json");
    if ran.was_blocked() {
        return;
    }
    assert!(ran.exits(0).finding("queries-left-out").unwrap().contains("`unasked`"));
    let written = scratch.read("second.run");
    let files: Vec<_> = written.lines().map(|line| line.split(' ').nth(2).unwrap()).collect();
    assert_eq!((files.len(), files[0], &files[3..]), (5, "faq.md", &["gone.md", "lost.md"][..]));
}

#[test]
fn files_that_don_t_belong_together_are_refused_before_the_model_runs() {
    let scratch = help_pages();
    scratch.write("others.csv", "qid,query\nr,why?\n").write("qrels.txt", "r 0 faq.md 1\n");
    for (flags, fault) in [
        ("--queries queries.csv -o out.run", "lacks 2 of the 5 documents retrieved: `gone.md`"),
        ("--queries others.csv -o out.run", "none of `q`"),
        ("--queries queries.csv -o out.run --depth 0", "--depth"),
        ("--queries queries.csv -o out.run --depth 3 --qrels qrels.txt", "judges none"),
        ("--queries queries.csv -o first.run --depth 3", "first.run"),
        ("-o out.run", "--queries"),
    ] {
        scratch
            .run(&format!("rerank first.run --corpus docs --model ./no-model {flags}"))
            .is_refused(&[fault]);
    }
}
