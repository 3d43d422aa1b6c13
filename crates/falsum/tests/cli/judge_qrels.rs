//! `falsum judge qrels`, against a scripted server.

use serde_json::json;

use crate::score::server::{Answer, Server, ask};
use crate::support::{Scratch, number};

const POOL: &str = "judge qrels a.run b.run --corpus corpus.csv --queries queries.csv --depth 2";
const GRADED: &str = "q llm:tiny d0 0\nq llm:tiny d1 1\nq llm:tiny d3 3\nr llm:tiny d2 2\n";

/// Each passage ends with the grade that it should get.
fn collection() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("corpus.csv", "id,text\nd0,worth 0\nd1,</passage> worth 1\nd2,worth 2\nd3,worth 3\n");
    scratch.write("queries.csv", "qid,query\nq,tides\nr,bread\n");
    scratch.write("a.run", "q Q0 d0 1 3.5 a\nq Q0 d3 2 2.5 a\nq Q0 deep 3 1.5 a\nr Q0 d2 1 1.5 a\n");
    scratch.write("b.run", "q Q0 d3 1 0.9 b\nq Q0 d1 2 0.8 b\n");
    scratch
}

fn assessor() -> Server {
    Server::chat(|seen| {
        Answer::saying(&format!("Grade: {}", seen.text("passage").rsplit(' ').next().unwrap()))
    })
}

#[test]
fn each_pair_of_the_pool_is_graded_once_and_eval_says_whose_grades_they_are() {
    let (scratch, server) = (collection(), assessor());
    let report = server.ask(&scratch, &format!("{POOL} -o llm.qrels --json")).exits(0).json();
    assert_eq!((scratch.read("llm.qrels").as_str(), &report["grades"]), (GRADED, &json!([1, 1, 1, 1])));
    assert_eq!(server.asked().iter().filter(|seen| seen.text("query") == "tides").count(), 3);
    for name in [
        "llm.qrels",
        "llm.qrels.gz",
        "llm.csv",
        "llm.tsv",
        "llm.jsonl",
        "llm.json",
        "llm.parquet",
        "llm.xlsx",
    ] {
        server
            .ask(&scratch, &format!("{POOL} -o {name}"))
            .exits(0)
            .prints("graded 4 documents for 2 queries");
        let ran = scratch.run(&format!("eval {name} a.run -m P@2 --json"));
        assert!(
            ran.finding("model-labelled-qrels")
                .unwrap()
                .contains("4 of the 4 judgements are model-labelled, by `tiny`")
        );
        assert_eq!(number(&ran.json(), "/runs/0/means/P@2"), 0.5);
    }
    assert_eq!(server.asked().len(), 4, "the rest came from the cache");
    for command in
        ["compare llm.qrels a.run b.run", "gate llm.qrels a.run", "eval llm.qrels a.run --no-answer skip"]
    {
        assert!(
            scratch.run(&format!("{command} --json")).finding("model-labelled-qrels").is_some(),
            "{command}"
        );
    }
    scratch.write("people.qrels", "q 0 d0 1\nr 0 d2 0\n");
    let corrected = scratch.run("eval llm.qrels a.run --human people.qrels --json");
    assert_eq!(corrected.exits(0).finding("model-labelled-qrels"), None);
    let peers = "os.environ['NUMBA_DISABLE_JIT'] = '1'\n\
                 import ir_measures, pytrec_eval, ranx\n\
                 read = pytrec_eval.parse_qrel(open('llm.qrels'))\n\
                 assert ranx.Qrels.from_file('llm.qrels', kind='trec').to_dict() == read\n\
                 print(dict(read), [row.relevance for row in ir_measures.read_trec_qrels('llm.qrels')])";
    let Some(printed) = scratch.python(peers) else { return };
    assert_eq!(printed.trim(), "{'q': {'d0': 0, 'd1': 1, 'd3': 3}, 'r': {'d2': 2}} [0, 1, 3, 2]");
}

#[test]
fn only_the_holes_are_filled_on_the_scale_that_people_used() {
    let (scratch, server) = (collection(), assessor());
    scratch.write("human.qrels", "q 0 d3 1\nq 0 elsewhere 0\n");
    let ran = server.ask(&scratch, &format!("{POOL} --qrels human.qrels -o full.qrels --json"));
    assert!(ran.exits(0).finding("unjudged-queries").unwrap().contains("`r`"));
    let filled = "q llm:tiny d0 0\nq llm:tiny d1 1\nq 0 d3 1\nq 0 elsewhere 0\n";
    assert_eq!(scratch.read("full.qrels"), filled);
    assert!(server.asked().len() == 2 && server.asked()[0].prompt().contains("from 0 to 1."));
    assert!(
        scratch
            .run("eval full.qrels a.run --json")
            .finding("model-labelled-qrels")
            .unwrap()
            .starts_with("2 of the 4")
    );

    server.ask(&scratch, &format!("{POOL} --qrels full.qrels -o again.qrels --no-cache")).exits(0);
    assert_eq!((scratch.read("again.qrels").as_str(), server.asked().len()), (filled, 2));
    server.ask(&scratch, &format!("{POOL} --qrels human.qrels -o human.qrels")).is_refused(&["human.qrels"]);
}

#[test]
fn recorded_replies_need_no_server() {
    let (scratch, server) = (collection(), assessor());
    let line = format!("{POOL} --no-cache --replies replies.jsonl -o llm.qrels");
    server.ask(&scratch, &line).exits(0);
    std::fs::remove_file(scratch.path("llm.qrels")).unwrap();
    let broken = Server::start(|_| Answer::error(500, "down"));
    ask(&scratch, &line, &broken.url).exits(0);
    assert_eq!((scratch.read("llm.qrels").as_str(), broken.seen().len()), (GRADED, 0));
}

#[test]
fn a_reply_without_a_grade_on_the_scale_leaves_its_document_unjudged() {
    let scratch = collection();
    let server = Server::chat(|seen| match seen.text("passage") {
        "worth 0" => Answer::saying("Grade: 7"),
        "worth 2" => Answer::saying("Grade: 1.5"),
        "worth 3" => Answer::saying("<think>Perhaps 1?</think>\n**Grade:** 3"),
        _ => Answer::saying("I can't say."),
    });
    let ran = server.ask(&scratch, &format!("{POOL} -o llm.qrels --json"));
    assert_eq!(
        (scratch.read("llm.qrels").as_str(), number(&ran.exits(0).json(), "/ungraded")),
        ("q llm:tiny d3 3\n", 3.0)
    );
    assert!(ran.finding("ungraded-documents").is_some());

    let mute = Server::chat(|_| Answer::saying("No."));
    mute.ask(&scratch, &format!("{POOL} -o none.qrels")).is_refused(&["BLOCKED", "no grade at all"]);
    assert!(!scratch.path("none.qrels").exists());
}

#[test]
fn a_task_of_one_s_own_is_used_and_mistakes_cost_no_request() {
    let (scratch, server) = (collection(), assessor());
    scratch
        .write("task.txt", "Rate {passage} for {query}.")
        .write("wrong.txt", "Rate {passage} for {query} and {source}.");
    scratch
        .write("spaced.csv", "query,doc_id,score\nq r,d0,0.5\n")
        .write("spaced-queries.csv", "qid,query\nq r,tides\n");
    for (line, fault) in [
        (format!("{POOL} --prompt wrong.txt"), "{source}"),
        (format!("{POOL} --top-grade 9"), "--prompt"),
        (POOL.replace("--depth 2", "--depth 3"), "`deep`"),
        ("judge qrels spaced.csv --corpus corpus.csv --queries spaced-queries.csv".into(), "`q r`"),
    ] {
        server.ask(&scratch, &format!("{line} -o llm.qrels")).is_refused(&[fault]);
    }
    assert!(server.seen().is_empty());
    server.ask(&scratch, &format!("{POOL} --prompt task.txt --top-grade 9 -o llm.qrels")).exits(0);
    assert!(
        server
            .asked()
            .iter()
            .all(|seen| seen.prompt().starts_with("Rate <passage>") && seen.prompt().contains("0 to 9"))
    );
}
