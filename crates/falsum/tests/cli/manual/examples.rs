//! Made-up files, under the names that the manual gives to the reader's own.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::support::{Scratch, repository};

const QUERIES: usize = 60;
const LABELS: usize = 600;

pub fn folder() -> Scratch {
    let scratch = Scratch::new();
    rankings(&scratch);
    critics(&scratch);
    judges(&scratch);
    texts(&scratch);
    scratch
}

fn lines(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    let header = (!header.is_empty()).then(|| header.to_owned());
    header.into_iter().chain((0..rows).map(row)).map(|line| line + "\n").collect()
}

/// Spreads evenly over [0, 1), in no visible order.
fn scatter(row: usize, irrational: f64) -> f64 {
    (row as f64 * irrational).fract()
}

fn save(scratch: &Scratch, names: &[&str], content: &str) {
    for name in names {
        scratch.write(name, content);
    }
}

fn rankings(scratch: &Scratch) {
    let hits = |query: usize, worst_rank: usize| -> Vec<String> {
        (0..5)
            .map(|rank| format!("d{}", if rank == query % worst_rank { query } else { query + 1 + rank }))
            .collect()
    };
    let run = |worst_rank| {
        lines("", QUERIES * 5, |line| {
            format!("q{} Q0 {} 1 {}.5 t", line / 5, hits(line / 5, worst_rank)[line % 5], 5 - line % 5)
        })
    };
    scratch.write("qrels.txt", lines("", QUERIES, |query| format!("q{query} 0 d{query} {}", 1 + query % 3)));
    save(scratch, &["bm25.run", "old.txt"], &run(5));
    save(scratch, &["dense.run", "run.txt"], &run(3));
    save(scratch, &["hybrid.run", "new.txt"], &run(2));
    for name in ["bm25.run", "dense.run"] {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(scratch.read(name).as_bytes()).unwrap();
        scratch.write(&format!("{name}.gz"), packed.finish().unwrap());
    }
    let log = |query| json!({ "query": format!("topic {query}"), "retrieved": hits(query, 3), "gold": format!("d{query}") });
    save(scratch, &["log.jsonl", "bench.jsonl"], &lines("", QUERIES, |query| log(query).to_string()));
    scratch.write(
        "golden.csv",
        lines("query,relevant,topic", QUERIES, |query| format!("topic {query},d{query},t{}", query % 2)),
    );
    scratch.write("labels.txt", lines("", QUERIES + 5, |document| format!("d{document}")));
    scratch.write(
        "per_query.csv",
        lines("qid,old,new", QUERIES, |query| format!("q{query},0.{},0.{}", 1 + query % 5, 2 + query % 6)),
    );
}

fn critics(scratch: &Scratch) {
    let is_bad = |row| scatter(row, std::f64::consts::SQRT_2) < 0.4;
    let verdict = |row| if is_bad(row) { "bad" } else { "good" };
    let scores = |row| {
        let score = |doubt: f64| if is_bad(row) { 1.0 - doubt } else { doubt };
        let [good, poor] =
            [0.53 * scatter(row, std::f64::consts::E), 0.7 * scatter(row, std::f64::consts::PI)].map(score);
        format!("{good:.3},{poor:.3}")
    };
    let labelled = lines("verdict,stop,ungrounded,novel", LABELS, |row| {
        format!("{},{},{}", verdict(row), is_bad(row), scores(row))
    });
    save(scratch, &["scored.csv", "labelled.csv"], &labelled);
    let sampled = |row| format!("{},{}", if row < 100 { verdict(row) } else { "" }, scores(row));
    scratch.write("traffic.csv", lines("verdict,ungrounded,novel", LABELS, sampled));
    scratch.write(
        "new.csv",
        lines("context,answer,ungrounded,novel", 40, |row| format!("a source,an answer,{}", scores(row))),
    );
}

fn judges(scratch: &Scratch) {
    let grade = |row: usize, slips_every: usize| (row + usize::from(row % slips_every == 1)) % 4;
    for (name, slips_every) in [("human.qrels", 1), ("gpt.qrels", 7), ("llama.qrels", 3)] {
        scratch.write(
            name,
            lines("", QUERIES * 3, |row| {
                format!("q{} 0 d{} {}", row / 3, row / 3 + row % 3, grade(row, slips_every))
            }),
        );
    }
    let graded = |row| format!("{},{},{},t{}", grade(row, 1), grade(row, 7), grade(row, 3), row / 30);
    scratch.write("graded.csv", lines("human,gpt,llama,topic", QUERIES, graded));
    let verdict = |row: usize| {
        let ([left, right], winner) = ([["old", "new"], ["new", "old"]][row % 2], ["B", "A"][row % 2]);
        format!("{winner},{winner},{winner},{left},{right}")
    };
    scratch.write("verdicts.csv", lines("winner,winner_again,winner_swapped,left,right", QUERIES, verdict));
    let rating = |row| format!("{0},{0},{1}", 5 + row % 5, 2 + row % 4);
    scratch.write("ratings.csv", lines("score,score_again,baseline_score", QUERIES, rating));
}

fn texts(scratch: &Scratch) {
    let answers = std::fs::read_to_string(repository().join("datasets/demo/answers.csv")).unwrap();
    let answers = answers.replacen("source,answer,kind,stop", "context,answer,kind,verdict", 1);
    scratch.write("answers.csv", answers.replace(",1\n", ",bad\n").replace(",0\n", ",good\n"));
    scratch.write("passages.csv", "body\nThe moon raises the tides.\nYeast raises the dough.\n");
    scratch.write(
        "corpus.jsonl",
        json!({ "_id": "a", "title": "Tides", "text": "The moon raises them." }).to_string(),
    );
    save(
        scratch,
        &["docs/tides.md", "corpus/tides.md", "train.txt"],
        "The moon raises the tides on every topic.\n",
    );
    scratch.write("test.csv", "question,answer\nWhat raises the dough?,yeast\n");
    scratch.write("evaluate.py", "print(0.72)\n");
}
