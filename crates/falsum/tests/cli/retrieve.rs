//! `falsum retrieve`.

use std::path::Path;

use falsum_testkit::assert_close;

use crate::support::{Scratch, number};

const FAQ: &str =
    "# Refunds\n\nWe refund unused items within 30 days.\n\n# Shipping\n\nParcels arrive in a week.\n";

fn help_pages() -> Scratch {
    let scratch = Scratch::new();
    scratch
        .write("docs/faq.md", FAQ)
        .write("docs/account/log in.txt", "Reset your password from the login page.");
    scratch.write("docs/logo.png", [0x89, 0]);
    let golden =
        "query,relevant\n\"my parcel, when does it arrive?\",faq.md\nforgot my password,account/log in.txt\n";
    scratch.write("golden.csv", golden);
    scratch
}

/// The demo's questions are paraphrases, so that terms alone can't answer them.
fn paraphrases() -> Scratch {
    let demo = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/demo");
    let scratch = Scratch::new();
    for name in ["corpus.jsonl", "questions.csv"] {
        scratch.write(name, std::fs::read(demo.join(name)).unwrap());
    }
    scratch
}

fn mean(scratch: &Scratch, files: &str, measure: &str) -> f64 {
    number(
        &scratch.run(&format!("eval {files} -m {measure} --json")).exits(0).json(),
        &format!("/runs/0/means/{measure}"),
    )
}

#[test]
fn bm25_on_scifact_is_near_anserinis_published_figure() {
    let Some(scifact) = falsum_testkit::data("scifact") else { return };
    let scratch = Scratch::new();
    let report = scratch.run_with("retrieve --with bm25 -o bm25.run --json", [&scifact]).exits(0).json();
    assert_eq!((number(&report, "/documents"), number(&report, "/queries")), (5183.0, 300.0));
    scratch.write("test.tsv", std::fs::read(scifact.join("qrels/test.tsv")).unwrap());
    assert_close(mean(&scratch, "test.tsv bm25.run", "nDCG@10"), 0.6789, 0.01);

    scratch.run("retrieve scifact --with bm25 -o by-name.run --threads 1").exits(0);
    assert!(scratch.read("by-name.run") == scratch.read("bm25.run"));
}

#[test]
fn a_folder_and_a_golden_set_go_straight_to_eval() {
    let scratch = help_pages();
    let ran = scratch.run("retrieve --corpus docs --queries golden.csv --with bm25 -o run.jsonl --json");
    assert!(ran.exits(0).finding("files-left-out").unwrap().contains("logo.png"));
    assert_eq!(mean(&scratch, "golden.csv run.jsonl", "RR@10"), 1.0);
}

#[test]
fn passages_get_numbered_ids() {
    let scratch = help_pages();
    scratch.write("list.txt", "parcels, arriving\r\n\r\nzebra\r\n");
    let ran =
        scratch.run("retrieve --corpus docs --passages --queries list.txt --with bm25 -o run.json --json");
    assert!(ran.exits(0).finding("no-hits").unwrap().contains("zebra"));
    let run: serde_json::Value = serde_json::from_str(&scratch.read("run.json")).unwrap();
    assert!(run["parcels, arriving"]["faq.md#2"].is_number(), "{run}");
}

#[test]
fn ids_that_trec_form_cannot_hold_are_refused() {
    let scratch = help_pages();
    scratch
        .run("retrieve --corpus docs --queries golden.csv --with bm25 -o run.txt")
        .is_refused(&["run.txt"]);
    assert!(!scratch.path("run.txt").exists());
}

#[test]
fn ms_marcos_headerless_files_lose_no_row() {
    let scratch = Scratch::new();
    scratch.write("collection.tsv", "0\tThe moon raises the tides.\n1\tYeast raises the dough.\n");
    scratch.write("queries.tsv", "007\twhat is a tide\n8\twhat is yeast\n");
    scratch.run("retrieve --corpus collection.tsv --queries queries.tsv --with bm25 -o run.txt").exits(0);
    let hits: Vec<_> = scratch
        .read("run.txt")
        .lines()
        .map(|line| line.split_whitespace().take(3).collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(hits, ["007 Q0 0", "8 Q0 1"]);
}

#[test]
fn a_bad_corpus_is_refused_with_its_line() {
    let scratch = help_pages();
    scratch.write("twice.csv", "id,text\na,one\nb,two\na,three\n").write("odd.csv", "key,words\na,one\n");
    let retrieve = |corpus| {
        scratch.run(&format!("retrieve --corpus {corpus} --queries golden.csv --with bm25 -o run.csv"))
    };
    retrieve("twice.csv").is_refused(&["twice.csv, line 4", "also on line 2"]);
    retrieve("odd.csv").is_refused(&["odd.csv", "--doc-column"]);
    scratch.run("retrieve docs --with bm25 -o run.csv").is_refused(&["not a BEIR folder", "--corpus"]);
}

#[test]
fn the_models_find_paraphrases_that_bm25_misses() {
    let scratch = paraphrases();
    let retrieve = |how| {
        scratch.run(&format!(
            "retrieve --corpus corpus.jsonl --queries questions.csv -k 10 -o run.csv --with {how}"
        ))
    };
    let recall_of = |how| {
        let ran = retrieve(how);
        (!ran.was_blocked()).then(|| (ran.exits(0), mean(&scratch, "questions.csv run.csv", "R@5")).1)
    };
    let bm25 = recall_of("bm25").unwrap();
    let Some(dense) = recall_of("dense") else { return };
    let hybrid = recall_of("hybrid").unwrap();
    assert!(dense > 0.9 && hybrid > bm25 + 0.2, "{bm25} {dense} {hybrid}");

    let fused = scratch.read("run.csv");
    let Some(reranked) = recall_of("hybrid --rerank --rerank-depth 5") else { return };
    assert_eq!(reranked, hybrid, "reranking the top 5 can't change which documents are in it");
    assert!(scratch.read("run.csv") != fused);
}

#[test]
fn the_question_is_searched_for_and_never_the_passage_beside_it() {
    let scratch = help_pages();
    for (queries, id) in [
        ("question,doc_id,text\nforgot my password,faq.md,Parcels arrive\n", "forgot my password"),
        ("query,text\nq1,forgot my password\n", "q1"),
    ] {
        scratch.write("queries.csv", queries);
        scratch.run("retrieve --corpus docs --queries queries.csv --with bm25 -o run.json").exits(0);
        let run: serde_json::Value = serde_json::from_str(&scratch.read("run.json")).unwrap();
        assert_eq!(run[id].as_object().unwrap().keys().collect::<Vec<_>>(), ["account/log in.txt"]);
    }
}

#[test]
fn a_run_never_overwrites_the_golden_set() {
    let scratch = help_pages();
    let golden = scratch.read("golden.csv");
    scratch
        .run("retrieve --corpus docs --queries golden.csv --with bm25 -o ./golden.csv")
        .is_refused(&["overwrite"]);
    assert_eq!(scratch.read("golden.csv"), golden);
}

#[test]
fn a_corpus_of_chunks_is_also_the_gates_pool() {
    let scratch = Scratch::new();
    scratch.write("corpus.csv", "text,chunk_id\nmoon,a\nyeast,b\nsalt,c\n");
    scratch.write("golden.csv", "query,relevant\nmoon,a\nyeast,b\n");
    scratch.run("retrieve --corpus corpus.csv --queries golden.csv --with bm25 -o run.csv").exits(0);
    let report = scratch.run("gate golden.csv run.csv --pool corpus.csv --json").json();
    assert_eq!(number(&report, "/pool_size"), 3.0);
}

#[test]
fn the_queries_can_be_picked_out_of_a_larger_file_and_ranks_are_whole() {
    let scratch = help_pages();
    scratch.write(
        "all.json",
        r#"{"pages": [{"id": "faq.md", "text": "parcels arrive"}],
            "old": [{"query_id": "q0", "query": "parcels"}], "new": [{"query_id": "q1", "query": "parcels"}]}"#,
    );
    for flags in ["docs --rows new", "all.json --rows pages --query-rows new"] {
        scratch.run(&format!("retrieve --with bm25 --queries all.json -o run.csv --corpus {flags}")).exits(0);
        assert!(scratch.read("run.csv").lines().nth(1).unwrap().starts_with("q1,faq.md,1,"), "{flags}");
    }
}

#[test]
fn a_corpus_goes_by_docno_and_a_list_of_passages_is_searched_as_its_text() {
    let scratch = Scratch::new();
    let row = r#"{"docid": 0, "docno": "menu", "text": ["Open daily.", "A caf\u00e9 too."]}"#;
    scratch.write("corpus.jsonl", row).write("queries.csv", "qid,query\nq,café\n");
    scratch.run("retrieve --corpus corpus.jsonl --queries queries.csv --with bm25 -o run.txt").exits(0);
    assert!(scratch.read("run.txt").starts_with("q Q0 menu 1 "));
}
