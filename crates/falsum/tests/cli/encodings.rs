//! Text that isn't UTF-8 is read in the encoding that is named, and never guessed at.

use crate::support::{Scratch, number};

const SCORE: &str = "score rows.csv --critic keywords --candidate text --patterns words.txt --json";

#[test]
fn a_table_is_refused_untouched_until_its_encoding_is_named() {
    for (name, word, saved) in [
        ("windows-1251", "приз", &b"\xEF\xF0\xE8\xE7"[..]),
        ("shift_jis", "無料", b"\x96\xB3\x97\xBF"),
        ("euc-kr", "무료", b"\xB9\xAB\xB7\xE1"),
    ] {
        let (scratch, table) = (Scratch::new(), [&b"id,text\n1,hello\n2,"[..], saved, b"\n"].concat());
        scratch.write("rows.csv", &table).write("words.txt", word);
        scratch.run(&format!("{SCORE} -o rows.csv")).is_refused(&["rows.csv, line 3", "--encoding", "UTF-8"]);
        assert_eq!(std::fs::read(scratch.path("rows.csv")).unwrap(), table);

        let ran = scratch.run(&format!("{SCORE} -o out.csv --encoding {name}"));
        assert_eq!(number(&ran.exits(0).json(), "/critics/keywords/stopped"), 1.0);
        assert!(scratch.read("out.csv").contains(word));
    }
}

#[test]
fn a_name_is_obeyed_though_the_bytes_are_also_utf_8() {
    let scratch = Scratch::new();
    scratch.write("rows.csv", b"id,text\n1,\xC4\xBF\xC2\xBC\n").write("words.txt", "spam");
    scratch.run(&format!("{SCORE} -o out.csv --encoding gbk")).exits(0);
    assert!(scratch.read("out.csv").contains("目录"));
}

#[test]
fn each_file_may_have_its_own() {
    let scratch = Scratch::new();
    scratch.write("golden.csv", b"query,relevant\nq,caf\xE9\n").write("run.txt", "q Q0 café 1 1 t\n");
    scratch.write("log.jsonl", "{\"query\": \"q\", \"retrieved\": [\"café\"]}\n");
    scratch.write("old.jsonl", b"{\"query\": \"q\", \"retrieved\": [\"caf\xE9\"]}\n");
    for words in [
        "log.jsonl --encoding windows-1252",
        "run.txt --encoding ./golden.csv=cp1252",
        "run.txt --encoding latin1 --encoding run.txt=utf-8 --threads 2",
        "old.jsonl --encoding latin1 --encoding old.jsonl=latin1",
    ] {
        let ran = scratch.run(&format!("eval golden.csv {words} -m RR --json"));
        assert_eq!(number(&ran.exits(0).json(), "/runs/0/means/RR"), 1.0, "{words}");
    }
    scratch.run("eval golden.csv old.jsonl --encoding latin1").is_refused(&["old.jsonl=windows-1252"]);
    scratch.run("eval golden.csv run.txt --encoding ansi").is_refused(&["no encoding `ansi`"]);
    scratch.run("eval golden.csv run.txt --encoding gold.csv=gbk").is_refused(&["gold.csv", "no such file"]);
    scratch.run("eval golden.csv run.txt --encoding shift_jis").is_refused(&["line 2", "isn't Shift_JIS"]);
}
