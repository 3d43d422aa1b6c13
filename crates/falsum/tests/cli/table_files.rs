//! A table as people really save it gives the same result as a clean one. `estimate` stands for
//! every command that reads tables: each row's label, score and topic reaches its figures.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

const FLAGS: &str = "--label label --stop-label bad --critic score --by topic --json";

/// Each row is an id, a topic, a label and a score.
fn rows() -> Vec<[String; 4]> {
    let row = |n: usize| {
        let is_bad = n.is_multiple_of(3);
        let label = if n >= 24 {
            ""
        } else if is_bad {
            "bad"
        } else {
            "ok"
        };
        let score = (n * 7 % 40 + 50 * usize::from(is_bad)) as f64 / 100.0;
        [format!("{n:03}"), ["café", "faq#3"][n % 2].into(), label.into(), score.to_string()]
    };
    (0..60).map(row).collect()
}

fn csv() -> String {
    rows().iter().fold("id,topic,label,score\n".into(), |text: String, row| text + &row.join(",") + "\n")
}

fn records() -> Vec<Value> {
    let record = |[id, topic, label, score]: [String; 4]| json!({"id": id, "topic": topic, "label": Some(label).filter(|label| !label.is_empty()), "score": score.parse::<f64>().unwrap()});
    rows().into_iter().map(record).collect()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn estimate(name: &str, content: impl AsRef<[u8]>, flags: &str) -> Ran {
    Scratch::new().write(name, content).run(&format!("estimate {name} {flags}"))
}

#[track_caller]
fn assert_same_as_clean(ran: &Ran) {
    let figures = |ran: &Ran| {
        let report = ran.exits(0).json();
        let slices =
            report["slices"].as_array().unwrap().iter().map(|slice| json!([slice["value"], slice["ci"]]));
        json!([
            report["estimate"],
            report["ci"],
            report["labelled"],
            report["unlabelled"],
            slices.collect::<Value>()
        ])
    };
    let clean = figures(&estimate("clean.csv", csv(), FLAGS));
    assert_eq!((&clean[2], &clean[3], &clean[4][0][0]), (&json!(24), &json!(36), &json!("café")));
    assert_eq!(figures(ran), clean);
}

#[track_caller]
fn assert_reads(name: &str, content: impl AsRef<[u8]>) {
    assert_same_as_clean(&estimate(name, content, FLAGS));
}

#[test]
fn the_format_is_found_from_the_content() {
    assert_reads("table", csv());
    assert_reads("table.csv", csv().replace(',', "\t"));
    assert_reads("table.json", csv());
    assert_reads("table.csv", json!(records()).to_string());
}

#[test]
fn gzip_is_transparent_whatever_the_name() {
    assert_reads("table.csv.gz", gzip(csv()));
    assert_reads("table.csv", gzip(csv()));
    assert_reads("table.csv.gz", csv());
}

#[test]
fn a_dash_is_standard_input() {
    for content in [csv().into_bytes(), gzip(json!(records()).to_string())] {
        let scratch = Scratch::new();
        assert_same_as_clean(&Ran::of(
            scratch.command().args(["estimate", "-"]).args(FLAGS.split(' ')).write_stdin(content),
        ));
    }
}

#[test]
fn byte_order_marks_and_utf_16_are_read() {
    let marked = format!("\u{feff}{}", csv());
    assert_reads("t.csv", &marked);
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_reads("t.txt", marked.replace(',', "\t").encode_utf16().flat_map(unit).collect::<Vec<_>>());
    }
}

#[test]
fn windows_1252_is_read_when_it_is_named() {
    let saved: Vec<_> = csv().chars().map(|c| c as u8).collect();
    estimate("t.csv", &saved, FLAGS).is_refused(&["t.csv, line 2", "--encoding", "CSV UTF-8"]);
    let flags = format!("{FLAGS} --encoding windows-1252");
    assert_same_as_clean(&estimate("t.csv", &saved, &flags));
    assert_same_as_clean(&estimate("t.csv.gz", gzip(&saved), &flags));
    let (scratch, words) = (Scratch::new(), flags.split(' '));
    assert_same_as_clean(&Ran::of(scratch.command().args(["estimate", "-"]).args(words).write_stdin(saved)));
}

#[test]
fn line_ends_and_blank_rows_make_no_difference() {
    for end in ["\r\n", "\r", "\n\n", "\r\n,,,\r\n", ",,\n"] {
        assert_reads("t.csv", csv().replace('\n', end));
    }
}

#[test]
fn semicolons_decimal_commas_and_spaces_are_read() {
    assert_reads("t.csv", csv().replace(',', ";").replace('.', ","));
    assert_reads("t.csv", csv().replace(',', " , "));
    assert_reads("t.txt", csv().replace(",,", ",NA,").replace(',', "   "));
}

#[test]
fn an_ambiguous_or_unquoted_decimal_comma_is_refused() {
    estimate("t.csv", csv().replace('.', ","), FLAGS).is_refused(&["t.csv, line 2", "decimal comma"]);
    let flags = "--label grade --label-threshold 2 --stop-label low --critic score";
    estimate("t.csv", "grade;score\n3;0,5\n1,250;0,25\n", flags).is_refused(&["line 3", "1.25 or 1250"]);
}

#[test]
fn a_title_or_comments_may_stand_above_the_header() {
    for title in ["Weekly review\n\n", "Weekly review,,,\nExported,2024-05-01,,\n", "# a, b, c, d\n# e\n"] {
        let ran = estimate("t.csv", title.to_owned() + &csv(), FLAGS);
        assert_same_as_clean(&ran);
        assert!(ran.finding("title-rows").is_some());
    }
}

#[test]
fn without_a_header_columns_go_by_number() {
    let body = csv().split_once('\n').unwrap().1.to_owned();
    assert_same_as_clean(&estimate("t.csv", &body, "--label 3 --stop-label bad --critic 4 --by 2 --json"));
    estimate("t.csv", &body, FLAGS).is_refused(&["no column `score`", "no header"]);
}

#[test]
fn names_and_labels_may_be_in_any_letter_case() {
    assert_reads(
        "t.csv",
        csv().replace("label,score", " LABEL,Score ").replace("bad", "Bad").replacen("Bad", "BAD", 2),
    );
}

#[test]
fn json_lines_dotted_paths_and_rows_are_read() {
    assert_reads("t.jsonl", records().iter().map(|record| format!("{record}\r\n")).collect::<String>());
    let nested: Vec<_> = records().into_iter().map(|record| json!({ "meta": record })).collect();
    let document = json!({"runs": {"old": [{"meta": {}}], "new": nested}, "version": 2}).to_string();
    let flags = "--label meta.label --stop-label bad --critic meta.score --by meta.topic --json";
    assert_same_as_clean(&estimate("t.json", &document, &format!("{flags} --rows runs.new")));
    estimate("t.json", &document, flags).is_refused(&["--rows", "`runs.old`, `runs.new`"]);
    estimate("t.json", &document, &format!("{flags} --rows runs.nwe")).is_refused(&["`nwe`", "`new`"]);
}

#[test]
fn parquet_and_xlsx_from_pandas_are_read() {
    let scratch = Scratch::new();
    let script = "import os, sys, pandas as pd\n\
        os.chdir(sys.argv[1]); table = pd.read_csv('t.csv', dtype={'id': str})\n\
        table.to_parquet('parquet.bin'); table.to_json('columns.json')\n\
        with pd.ExcelWriter('t.xlsx') as book:\n \
        pd.DataFrame({'notes': ['read me']}).to_excel(book, sheet_name='About', index=False)\n \
        table.to_excel(book, sheet_name='Data', index=False, startrow=2, startcol=1)\n \
        book.sheets['Data']['B1'] = 'Weekly review'";
    if falsum_testkit::python(["-c", script, scratch.write("t.csv", csv()).path("").to_str().unwrap()])
        .is_none()
    {
        return;
    }
    for file in ["parquet.bin", "columns.json", "t.xlsx", "t.xlsx --sheet data"] {
        assert_same_as_clean(&scratch.run(&format!("estimate {file} {FLAGS}")));
    }
    scratch.run(&format!("estimate t.xlsx --sheet Dta {FLAGS}")).is_refused(&["Did you mean `Data`"]);
    for file in ["parquet.bin", "t.xlsx"] {
        let bytes = std::fs::read(scratch.path(file)).unwrap();
        estimate(file, &bytes[..bytes.len() / 2], FLAGS).is_refused(&[file, "can't be read as"]);
    }
    // Some damage makes the decoder panic, which must print nothing: every run checks for that.
    let whole = std::fs::read(scratch.path("parquet.bin")).unwrap();
    let decoder_gave_up = |at: usize| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x5b;
        estimate("t.parquet", bytes, FLAGS).stderr.contains("gave up")
    };
    assert!((4..whole.len()).any(decoder_gave_up));
    assert_reads("t.parquet.gz", gzip(&whole));
}

#[test]
fn ids_are_opaque_but_a_json_integer_is_its_digits() {
    let scratch = Scratch::new();
    scratch.write("scores.jsonl", "{\"id\": 7, \"judge\": 0.9}\n{\"id\": \"8\", \"judge\": 0.1}\n");
    let line = "estimate labels.csv --join judge=scores.jsonl --id id --json";
    assert_eq!(scratch.write("labels.csv", "id,stop\n7,1\n8,0\n").run(line).exits(0).json()["unscored"], 0);
    scratch.write("labels.csv", "id,stop\n007,1\n008,0\n").run(line).is_refused(&["007", "zeros"]);
}

#[test]
fn a_broken_file_names_the_line_the_cause_and_the_remedy() {
    let whole = csv();
    estimate("t.csv", &whole[..whole.len() - 9], FLAGS).is_refused(&["t.csv, line 61", "2 cells", "whole"]);
    estimate("t.csv", whole.replace("005,", "\"005,"), FLAGS).is_refused(&["line 7", "quote"]);
    estimate("t.csv.gz", &gzip(&whole)[..100], FLAGS).is_refused(&["t.csv.gz", "cut short"]);
    estimate("t.csv", "", FLAGS).is_refused(&["empty"]);
    estimate("t.csv", "id,topic,label,score\n", FLAGS).is_refused(&["no rows"]);
    estimate("t.csv", &whole, "--label lable --stop-label bad --critic score")
        .is_refused(&["Did you mean `label`"]);
    Scratch::new().run(&format!("estimate absent.csv {FLAGS}")).is_refused(&["absent.csv", "no such file"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let megabyte_of = |byte| gzip(vec![byte; 1 << 20]);
    estimate("t.json", "[".repeat(100_000), FLAGS).is_refused(&["100 levels"]);
    estimate("t.csv.gz", megabyte_of(b'x').repeat(65), FLAGS).is_refused(&["line 1", "64 MiB"]);
    estimate("t.csv.gz", megabyte_of(b'\n').repeat(5000), FLAGS).is_refused(&["200 times"]);
    estimate("t.csv", "a,".repeat(100_001), FLAGS).is_refused(&["100000 columns"]);

    let scratch = Scratch::new();
    let sparse =
        std::fs::File::options().write(true).open(scratch.write("t.csv", csv().repeat(100)).path("t.csv"));
    sparse.unwrap().set_len(2_000_000_001).unwrap();
    scratch.run(&format!("estimate t.csv {FLAGS}")).is_refused(&["2 GB"]);
}

#[test]
fn one_column_of_texts_that_each_hold_a_number_is_not_cut_at_spaces() {
    let scratch = Scratch::new();
    scratch.write("corpus.csv", "id,text\na,tides\nb,moons\n");
    scratch.write("queries.csv", "body\nrow 1 tides\nrow 2 moons\nrow 3 tides\n");
    scratch.run("retrieve --corpus corpus.csv --queries queries.csv --query-text-column body --with bm25 -o run.csv").exits(0);
    assert!(scratch.read("run.csv").contains("row 2 moons,b,"));
    assert_reads("t.txt", "Review\n".to_owned() + &csv().replace(",,", ",NA,").replace(',', " "));
}
