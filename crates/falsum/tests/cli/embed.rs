//! `falsum embed`, and through it the cache and the choice of device.

use std::process::Stdio;

use falsum_models::synthetic::{self, Shape};
use falsum_stats::Rng;

use crate::support::{Ran, Scratch, number};

const TINY: Shape = Shape { hidden: 24, heads: 3, layers: 1, ..synthetic::EMBEDDER };
pub const EMBED: &str = "embed rows.csv --text body -o out.npy --json";

/// Three rows, and a random model in the folder `tiny`.
pub fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("rows.csv", "id,title,body\n007,what,the water\nb,,some people\nc,more,the water\n");
    TINY.save(&scratch.path("tiny"), 1).unwrap();
    scratch
}

pub fn matrix(scratch: &Scratch) -> Vec<f32> {
    let bytes = std::fs::read(scratch.path("out.npy")).unwrap();
    let start = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
    bytes[start..].as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
}

pub fn computed(ran: &Ran) -> usize {
    number(&ran.exits(0).json(), "/timings/computed") as usize
}

#[test]
fn the_default_model_is_pinned_and_puts_related_texts_together() {
    let scratch = Scratch::new();
    scratch
        .write("rows.csv", "body\nA dog runs in the park.\nA puppy plays outside.\nInterest rates rose.\n");
    let ran = scratch.run(&format!("{EMBED} --device cpu"));
    if ran.was_blocked() {
        return;
    }
    let report = ran.exits(0).json();
    assert_eq!(report["model"]["revision"], "1110a243fdf4706b3f48f1d95db1a4f5529b4d41");
    assert_eq!((&report["model"]["device"], &report["model"]["precision"]), (&"cpu".into(), &"f32".into()));
    let matrix = matrix(&scratch);
    let rows: Vec<_> = matrix.chunks(384).collect();
    let dot = |a: usize, b: usize| rows[a].iter().zip(rows[b]).map(|(a, b)| a * b).sum::<f32>();
    assert!(rows.len() == 3 && (dot(0, 0) - 1.0).abs() < 1e-5 && dot(0, 1) > dot(0, 2) + 0.2);
}

#[test]
fn parquet_keeps_the_ids_and_columns_are_joined() {
    let scratch = scratch();
    scratch
        .run("embed rows.csv --text Title,body -o out.parquet --model tiny")
        .exits(0)
        .prints("3 vectors of 24");
    scratch.write("rows.csv", "body\nwhat the water\nsome people\nmore the water\n");
    scratch.run(&format!("{EMBED} --model tiny --no-cache")).exits(0);
    let script = "import sys, numpy, pyarrow.parquet as pq\n\
                  table = pq.read_table(sys.argv[1]).to_pydict()\n\
                  print(table['id'], table['embedding'] == numpy.load(sys.argv[2]).tolist())";
    let arguments = ["-c".into(), script.into(), scratch.path("out.parquet"), scratch.path("out.npy")];
    let Some(printed) = falsum_testkit::python(arguments) else { return };
    assert_eq!(printed.trim(), "['007', 'b', 'c'] True");
}

#[test]
fn chosen_dimensions_are_the_first_ones_at_unit_length_and_are_reported() {
    let scratch = scratch();
    Shape { model_type: "qwen3", ..TINY }.save(&scratch.path("qwen"), 1).unwrap();
    let line = format!("{EMBED} --model qwen");
    assert!(scratch.run(&line).exits(0).json()["model"].get("dimensions").is_none());
    let whole = matrix(&scratch);
    let report = scratch.run(&format!("{line} --dimensions 10")).exits(0).json();
    assert_eq!((&report["dimensions"], &report["model"]["dimensions"]), (&10.into(), &10.into()));
    let cut = matrix(&scratch);
    assert_eq!(cut.len(), 30);
    for (cut, whole) in cut.chunks(10).zip(whole.chunks(24)) {
        let length = whole[..10].iter().map(|value| value * value).sum::<f32>().sqrt();
        assert!(cut.iter().zip(whole).all(|(cut, whole)| (cut - whole / length).abs() < 1e-6));
    }
    for impossible in [0, 25] {
        let ran = scratch
            .run(&format!("embed rows.csv --text body -o out.npy --model qwen --dimensions {impossible}"));
        assert!(ran.exits(2).stderr.contains("from 1 to 24"));
    }
}

#[test]
fn a_search_takes_chosen_dimensions_only_from_a_local_embedder() {
    let scratch = scratch();
    scratch
        .write("corpus.csv", "id,text\na,the water\nb,some people\n")
        .write("queries.csv", "id,text\nq,what water\n");
    let line = "retrieve --corpus corpus.csv --queries queries.csv -o run.txt --dimensions 8";
    scratch.run(&format!("{line} --with dense --model tiny")).exits(0).prints("cut to 8 dimensions");
    assert!(scratch.run(&format!("{line} --with bm25")).exits(2).stderr.contains("Leave out `--dimensions`"));
}

#[test]
fn a_prompt_that_is_given_goes_before_each_text_once_it_is_chosen() {
    let scratch = scratch();
    let line = format!("{EMBED} --model tiny");
    assert!(
        scratch.run_with(&line, ["--query-prompt", "what "]).exits(0).finding("prompt-not-chosen").is_some()
    );
    assert_eq!(
        scratch.run_with(&line, ["--query-prompt", "what ", "--prompt-name", "query"]).json()["prompt"],
        "what "
    );
    let prompted = matrix(&scratch);
    scratch.write("rows.csv", "body\nwhat the water\n").run(&line).exits(0);
    assert_eq!(matrix(&scratch), prompted[..24]);
}

#[test]
fn a_window_is_read_under_an_older_name_too() {
    let scratch = scratch();
    scratch.write("tiny/sentence_xlm-roberta_config.json", r#"{"max_seq_length": 12}"#);
    assert_eq!(scratch.run(&format!("{EMBED} --model tiny")).exits(0).json()["window"], 12);
}

#[test]
fn a_second_run_computes_only_what_is_new() {
    let scratch = scratch();
    let run = |more: &str| computed(&scratch.run(&format!("{EMBED} --model tiny {more}")));
    assert_eq!(run("--no-cache"), 2);
    assert!(!scratch.path(".cache").exists());
    let uncached = matrix(&scratch);
    assert_eq!([run(""), run("--no-cache"), run("--threads 3")], [2, 2, 0]);
    assert_eq!(matrix(&scratch), uncached);
    scratch.write("rows.csv", "body\nthe water\nno water\n");
    assert_eq!(run(""), 1);
    TINY.save(&scratch.path("tiny"), 2).unwrap();
    assert_eq!(run(""), 2);
}

#[test]
fn a_killed_run_leaves_no_output_and_resumes() {
    let scratch = scratch();
    Shape { hidden: 96, ..TINY }.save(&scratch.path("tiny"), 1).unwrap();
    let mut rng = Rng::new(1);
    scratch.write(
        "rows.csv",
        (0..3000).fold("body\n".to_owned(), |all, _| all + &synthetic::text(100, &mut rng) + "\n"),
    );
    let line = format!("{EMBED} --model tiny --device cpu");
    let mut child = std::process::Command::new(env!("CARGO_BIN_EXE_falsum"))
        .args(line.split_whitespace().chain(["--threads", "1"]))
        .current_dir(scratch.path(""))
        .env("FALSUM_CACHE", scratch.path(".cache"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while crate::cache::items(&scratch) == 0 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    // On a busy machine it may have finished first, and then there is nothing left to compute.
    let finished = child.wait().is_ok() && scratch.path("out.npy").exists();
    let mut names = std::fs::read_dir(scratch.path("")).unwrap().flatten().map(|entry| entry.file_name());
    assert!(!names.any(|name| name.to_string_lossy().starts_with(".falsum-")));
    let left = computed(&scratch.run(&line));
    assert!(left < 3000 && (left == 0 || !finished), "{left}");
    let resumed = matrix(&scratch);
    scratch.run(&format!("{line} --no-cache")).exits(0);
    assert!(matrix(&scratch) == resumed);
}

#[test]
fn a_cache_that_cannot_be_written_is_only_a_warning() {
    let scratch = scratch();
    scratch.write(".cache", "a file where the folder should be");
    assert!(scratch.run(&format!("{EMBED} --model tiny")).exits(0).finding("cache-unusable").is_some());
}

#[test]
fn empty_and_long_texts_are_reported_and_nothing_is_drawn_on_a_pipe() {
    let scratch = scratch();
    scratch.write("rows.csv", format!("id,body\na,the\nb,\nc,{}\n", "the ".repeat(300)));
    let ran = scratch.run(&format!("{EMBED} --model tiny"));
    assert!(ran.exits(0).finding("empty-texts").unwrap().contains("1 row, first on line 3"));
    assert!(ran.finding("truncated-texts").unwrap().contains("1 of 3"));
    assert_eq!((matrix(&scratch).len(), ran.stderr.as_str()), (3 * 24, ""));
}

#[test]
fn bad_requests_are_refused_and_write_nothing() {
    let scratch = scratch();
    scratch.write("none.csv", "id,body\n");
    for (line, words) in [
        ("rows.csv --text bdy -o out.npy --model tiny", "Did you mean `body`?"),
        ("none.csv --text body -o out.npy --model tiny", "no rows"),
        ("rows.csv --text body -o out.txt --model tiny", ".npy or .parquet"),
        ("rows.csv --text body -o out.npy --model ./absent", "neither a folder nor a name"),
        ("rows.csv --text body -o out.npy --model tiny,tiny", "runs one model"),
        (
            "rows.csv --text body -o out.npy --model tiny --device cpu --precision f16",
            "in f32 or int8, not f16",
        ),
    ] {
        scratch.run(&format!("embed {line}")).is_refused(&[words]);
    }
    assert!(!scratch.path("out.npy").exists());
}

#[test]
fn int8_is_near_f32_is_reported_and_has_its_own_cache() {
    let (scratch, line) = (scratch(), format!("{EMBED} --model tiny"));
    assert_eq!(computed(&scratch.run(&line)), 2);
    let (exact, line) = (matrix(&scratch), line + " --precision int8");
    let ran = scratch.run(&line);
    assert_eq!((computed(&ran), ran.json()["model"]["precision"].as_str()), (2, Some("int8")));
    let near = matrix(&scratch);
    assert!(near != exact && near.iter().zip(exact).all(|(near, exact)| (near - exact).abs() < 0.02));
    assert_eq!((computed(&scratch.run(&line)), matrix(&scratch)), (0, near));
    scratch.run(&format!("{line} --device cuda")).is_refused(&["not int8"]);
}

#[test]
fn a_large_file_goes_in_batches_and_is_checked_before_any_work() {
    let scratch = scratch();
    scratch.run(&format!("{EMBED} --model tiny --no-cache")).exits(0);
    let (three, padding) = (matrix(&scratch), "x".repeat(1000));
    let rows = format!("the water,{padding}\nsome people,{padding}\nthe water,{padding}\n").repeat(3000);
    scratch.write("rows.csv", format!("body,more\n{rows}a,b,c\n"));
    scratch.run(&format!("{EMBED} --model absent")).is_refused(&["9002", "3 cells"]);
    scratch.write("rows.csv", format!("body,more\n{rows},b\n"));
    let ran = scratch.run(&format!("{EMBED} --model tiny"));
    assert!(ran.exits(0).finding("empty-texts").unwrap().contains("line 9002"));
    assert!(matrix(&scratch)[..9000 * TINY.hidden] == three.repeat(3000));
}
