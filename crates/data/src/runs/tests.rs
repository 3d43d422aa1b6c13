use std::fmt::Write;

use falsum_evidence::Error;
use falsum_retrieval::Run;

use super::*;

fn written(folder: &tempfile::TempDir, name: &str, text: &str) -> std::path::PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

type Reading = Result<(Judged, Vec<Finding>), Error>;

/// What streaming makes of a file, and what holding it in memory does.
fn both_ways(path: &Path, qrels: &Qrels, options: &Options) -> [Reading; 2] {
    [true, false].map(|streams| {
        let mut reader = Reader::new(options)?;
        let judged = match streams {
            true => reader.judge_file(path, qrels)?,
            false => {
                let rows = reader.rows(path)?;
                reader.judge(&rows, qrels)?
            }
        };
        Ok((judged, reader.finish()?))
    })
}

fn is_streamed(path: &Path, qrels: &Qrels, options: &Options) -> bool {
    let mut input = crate::input::Input::open(path).unwrap();
    let form = forms::Forms::new(options).detect(&input, forms::Role::Run).unwrap();
    let forms::Form::Lines(layout) = form else { return false };
    stream::judge(&mut input, &layout, &rules::Rules::new(options).unwrap(), qrels).is_some()
}

/// About 2 MB in many stretches, with ties, comments, long lines and one query longer than a stretch.
fn large_run() -> (String, Qrels) {
    let (mut text, mut grades) = (String::new(), Vec::new());
    for query in 0..120u64 {
        for rank in 0..if query == 50 { 25_000 } else { query * 37 % 700 + 1 } {
            let padding = "x".repeat(if rank % 97 == 0 { 60 } else { 0 });
            let document = format!("d{rank}{padding}#{}", rank % 3);
            writeln!(text, "q{query} Q0 {document} {rank} {} tag\r", (rank * 7919 + query) % 101).unwrap();
            if rank % 41 == 0 && query % 10 != 0 {
                text += "\n# a comment\n";
                grades.push((format!("q{query}"), document, (rank % 4) as i32));
            }
        }
    }
    (text, Qrels::from_grades(grades).unwrap())
}

#[test]
fn streaming_and_holding_a_run_agree() {
    let (folder, (text, qrels)) = (tempfile::tempdir().unwrap(), large_run());
    let path = written(&folder, "run.txt", text.trim_end());
    let chunked = Options {
        doc_id: Some(r"^d\d\d?".into()),
        lower_is_better: true,
        depth: Some(9),
        ..Options::default()
    };
    for options in [Options::default(), chunked] {
        assert!(is_streamed(&path, &qrels, &options));
        let [streamed, held] = both_ways(&path, &qrels, &options);
        assert_eq!(held.as_ref().unwrap().0.skipped.len(), 12);
        assert!(streamed == held);
    }
}

#[test]
fn interleaved_queries_give_the_same_rankings() {
    let (folder, (text, qrels)) = (tempfile::tempdir().unwrap(), large_run());
    let mut lines: Vec<_> = text.lines().collect();
    lines.sort_by_key(|line| line.split(' ').nth(2));
    let paths = [written(&folder, "a.txt", &text), written(&folder, "b.txt", &lines.join("\n"))];
    assert!(!is_streamed(&paths[1], &qrels, &Options::default()));
    let judge = |path: std::path::PathBuf| Reader::new(&Options::default())?.judge_file(&path, &qrels);
    let [consecutive, interleaved] = paths.map(judge);
    assert!(consecutive.unwrap() == interleaved.unwrap());
}

#[test]
fn a_fault_deep_in_a_file_is_the_same_error_both_ways() {
    let (folder, (text, qrels)) = (tempfile::tempdir().unwrap(), large_run());
    for fault in ["q119 Q0 new 1 nan tag", "q119 Q0 d1#1 1 2 tag", "q3 Q0 d1#1 1 2 tag", "q119 Q0 cut 1"] {
        let path = written(&folder, "run.txt", &format!("{text}{fault}\n"));
        let [streamed, held] = both_ways(&path, &qrels, &Options::default()).map(Result::unwrap_err);
        assert_eq!((&streamed, streamed.line()), (&held, Some(text.lines().count() as u64 + 1)));
    }
}

fn contents(run: &Run) -> Vec<(&str, &str, f64)> {
    let hits = run.rankings().flat_map(|(query, hits)| hits.iter().map(move |hit| (query, hit)));
    hits.map(|(query, hit)| (query, run.documents().name(hit.document), hit.score)).collect()
}

#[test]
fn a_written_run_reads_back_in_every_form() {
    let folder = tempfile::tempdir().unwrap();
    let hits = [("007", 0.1 + 0.2), ("7", 0.3), ("é,\"x\"", -1e-300), ("a;b", 2.0)];
    let run = Run::from_scores([("01", hits), ("q2", hits)]).unwrap();
    for name in
        ["run", "run.trec.gz", "run.json", "run.json.gz", "run.csv", "run.tsv", "run.jsonl", "run.parquet"]
    {
        let path = folder.path().join(name);
        write_run(&path, &run, "my run").unwrap();
        let options = Options::default();
        let mut reader = Reader::new(&options).unwrap();
        let rows = reader.rows(&path).unwrap();
        let (read, _) = reader.whole(&rows, &Qrels::default()).unwrap();
        assert_eq!(contents(&read), contents(&run), "{name}");
    }
}

#[test]
fn ids_that_a_trec_line_cannot_hold_are_refused_and_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    for (query, document) in [("q", "my notes.md"), ("#q", "d"), ("q", "a\nq2 Q0 d 1 9 t")] {
        let run = Run::from_rankings([(query, [document])]).unwrap();
        let error = write_run(&folder.path().join("run.txt"), &run, "t").unwrap_err();
        assert!(error.remedy().contains(".json") && folder.path().read_dir().unwrap().count() == 0);
    }
}
