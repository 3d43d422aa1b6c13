//! The ways in which any file may have been saved.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::*;

const QRELS_CSV: &str = "query_id,doc_id,relevance\nq1,a,2\nq1,b,0\nq1,c,1\nq2,d,1\n";
const RUN_CSV: &str = "query_id,doc_id,score\nq1,b,0.9\nq1,a,0.75\nq1,x,0.5\nq1,c,0.25\nq2,d,1.5\nq2,y,0.5\n";

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[track_caller]
fn assert_harmless<T: AsRef<[u8]>>(change: impl Fn(&str) -> T) {
    assert_clean(&eval(change(QRELS), change(RUN), ""));
    assert_clean(&eval(change(QRELS_CSV), change(RUN_CSV), ""));
}

#[test]
fn gzip_is_transparent() {
    assert_harmless(gzip);
    let whole = gzip(RUN);
    eval(QRELS, &whole[..whole.len() - 12], "").is_refused(&["retrieved"]);
}

#[test]
fn a_dash_is_standard_input() {
    let scratch = Scratch::new();
    scratch.write("qrels", QRELS).write("run", RUN);
    for (files, input) in [(["qrels", "-"], gzip(RUN)), (["-", "run"], QRELS.into())] {
        assert_clean(&Ran::of(
            scratch.command().args(["eval", "--json", "-qm", "RR,AP,NumRet"]).args(files).write_stdin(input),
        ));
    }
}

#[test]
fn a_byte_order_mark_is_skipped() {
    assert_harmless(|text| format!("\u{feff}{text}"));
}

#[test]
fn utf16_is_read() {
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_harmless(|text| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>());
    }
}

#[test]
fn line_ends_and_blank_rows_do_not_matter() {
    for end in ["\r\n", "\r", "\n\n", "\n \n", " \n"] {
        assert_harmless(|text| text.replace('\n', end));
    }
    assert_harmless(|text| format!("\n{}", text.trim_end()));
}

#[test]
fn comments_are_skipped_and_an_id_may_hold_a_hash() {
    let commented = |text: &str| format!("# made today, by me\n{}#q9 0 a 1\n", text.replace(" a ", " a#1 "));
    assert_clean(&eval(commented(QRELS), commented(RUN), ""));
}

#[test]
fn tabs_spaces_commas_and_semicolons_separate_fields() {
    for separator in ["\t", "   ", " \t ", ",", ", ", ";"] {
        assert_clean(&eval(QRELS.replace(' ', separator), RUN.replace(' ', separator), ""));
    }
    assert_clean(&eval(QRELS.replacen(' ', "\t", 5), RUN.replace(" Q0 ", "\tQ0\t"), ""));
    for separator in ["\t", " ", ";"] {
        assert_harmless(|text| text.replace(',', separator));
    }
}

#[test]
fn decimal_commas_are_read_unless_they_could_be_thousands() {
    assert_harmless(|text| text.replace(',', ";").replace('.', ","));
    eval(QRELS, "q1 Q0 a 1 1,250 t\nq1 Q0 b 2 990 t\n", "").is_refused(&["line 1", "1,250"]);
}

#[test]
fn a_header_is_optional_in_any_case_and_may_have_a_title() {
    let headed = |title: &str| {
        let (qrels, run) = (
            format!("{title}QID Iter DocNo Rel\n{QRELS}"),
            format!("{title}qid Q0 docno RANK Score tag\n{RUN}"),
        );
        for separator in [" ", "\t", ","] {
            assert_clean(&eval(qrels.replace(' ', separator), run.replace(' ', separator), ""));
        }
    };
    headed("");
    headed("Results\n\n");
    let body = |text: &str| text.split_once('\n').unwrap().1.to_owned();
    assert_clean(&eval(body(QRELS_CSV), body(RUN_CSV), ""));
}

#[test]
fn parquet_and_xlsx_are_read() {
    let scratch = Scratch::new();
    scratch.write("qrels.csv", QRELS_CSV).write("run.csv", RUN_CSV);
    let convert = "
import os, sys, pandas
os.chdir(sys.argv[1])
for name in ['qrels', 'run']:
    table = pandas.read_csv(name + '.csv')
    table.to_parquet(name + '.parquet')
    table.to_excel(name + '.xlsx')
table.groupby('query_id').agg(retrieved=('doc_id', list), scores=('score', list)).to_parquet('log.parquet')
pandas.DataFrame({'qid': [7], 'docno': [70], 'score': [0.5]}).to_parquet('integers.parquet')";
    if falsum_testkit::python(["-c", convert, scratch.path("").to_str().unwrap()]).is_none() {
        return;
    }
    for files in ["qrels.parquet run.parquet", "qrels.xlsx run.xlsx", "qrels.csv log.parquet"] {
        assert_clean(&scratch.run(&format!("eval {files} --json -q -m RR,AP,NumRet")));
    }
    scratch.write("qrels.txt", "7 0 70 1\n");
    assert_eq!(mean(&scratch.run("eval qrels.txt integers.parquet --json -m RR"), "RR"), 1.0);
}

#[test]
fn nested_fields_and_rows_are_named_by_dotted_paths() {
    let log = json!({"version": 2, "data": {"items": [
        {"meta": {"id": "q1"}, "out": {"ids": ["b", "a", "x", "c"]}},
        {"meta": {"id": "q2"}, "out": {"ids": ["d", "y"]}},
    ]}});
    let flags = "--rows data.items --query-column meta.id --doc-column out.ids";
    assert_clean(&eval(QRELS, log.to_string(), flags));
    assert_clean(&eval(r#"{"q1": ["a", "c"], "q2": ["d"]}"#, log.to_string(), flags));
}

#[test]
fn ids_are_opaque_and_near_misses_are_pointed_out() {
    for (judged, retrieved) in [("007", "7"), ("7", "007"), ("FAQ", "faq")] {
        let ran = eval(format!("q 0 {judged} 1\n"), format!("q Q0 {retrieved} 1 1 t\n"), "");
        assert_eq!(mean(&ran, "RR"), 0.0);
        assert!(ran.finding("lookalike-ids").unwrap().contains("zeros or letter case"));
        eval(format!("{judged} 0 a 1\n"), format!("{retrieved} Q0 a 1 1 t\n"), "")
            .is_refused(&["zeros or letter case"]);
    }
    assert!(
        eval("1 0 a 1\n02 0 a 1\n", "1 Q0 a 1 1 t\n2 Q0 a 1 1 t\n", "").finding("lookalike-ids").is_some()
    );
}

#[test]
fn in_json_an_integer_and_its_string_are_one_id() {
    let ran = eval(r#"{"7": {"70": 1}}"#, r#"[{"query": 7, "retrieved": [5, 70]}]"#, "");
    assert_eq!(mean(&ran, "RR"), 0.5);
}

#[test]
fn input_past_a_limit_is_refused() {
    eval(QRELS, format!("{RUN}q2 Q0 {}", "x".repeat(65 << 20)), "").is_refused(&[
        "retrieved",
        "line 7",
        "64 MiB",
    ]);
    eval(QRELS, format!("{{\"q1\": {}", "[".repeat(100_000)), "").is_refused(&["retrieved", "100 levels"]);
}

#[test]
fn a_missing_or_empty_file_is_refused() {
    Scratch::new().run("eval qrels.txt run.txt").is_refused(&["qrels.txt", "no such file"]);
    for empty in ["", "# nothing\n", "{}", "[]", "query_id,doc_id,score\n"] {
        eval(empty, RUN, "").is_refused(&["judged"]);
        eval(QRELS, empty, "").is_refused(&["retrieved"]);
    }
}
