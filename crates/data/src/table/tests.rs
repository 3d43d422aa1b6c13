use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;
use crate::input::Input;

pub(super) fn read_with(name: &str, bytes: impl Into<Vec<u8>>, options: &ReadOptions) -> Result<Table> {
    Table::from_input(Input::from_bytes(name, bytes)?, options)
}

fn read(name: &str, text: &str) -> Table {
    read_with(name, text, &ReadOptions::default()).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

fn refusal(name: &str, text: &str) -> String {
    read_with(name, text, &ReadOptions::default()).expect_err(text).to_string()
}

/// The names, and then each row.
pub(super) fn grid(table: &Table) -> Vec<Vec<String>> {
    let columns: Vec<_> = (0..table.names().len()).map(|index| table.column_at(index).unwrap()).collect();
    let rows = (0..table.len()).map(|row| columns.iter().map(|column| column.text(row).to_owned()).collect());
    std::iter::once(table.names().into_iter().map(str::to_owned).collect()).chain(rows).collect()
}

fn through_a_file(table: &Table, name: &str) -> Table {
    let folder = tempfile::tempdir().unwrap();
    table.write(&folder.path().join(name)).unwrap();
    Table::read(&folder.path().join(name), &ReadOptions::default()).unwrap()
}

#[test]
fn every_layout_gives_the_same_table() {
    for text in [
        "id,p\n007,0.5\nb,0.25\n",
        "id\tp\r\n007\t0.5\r\n\r\nb\t0.25",
        "sep=;\nID;P;\n007;0,5;\n;;\nb;0,25;\n",
        "| id | p |\n|---|:---:|\n| 007 | 0.5 |\n| b | 0.25 |\n",
        "id,p\n007,0.5\nid,p\nb,0.25\n",
        "id | p\n007 | 0.5\nb | 0.25\n",
        "id    p\n007   0.5  \n  b \t 0.25\n",
        "Scores,\n,\nid,p\n007,50%\nb,25%\n\u{1a}",
        "# made on Monday, by hand, twice\n\"id\", \"p\"\n\"007\", \"0,5\"\n\"\",\"\"\n\"b\", \"0,25\"\n",
        r#"[{"id": "007", "p": 0.5}, {"p": 0.25, "id": "b"}]"#,
        "{\"id\": \"007\", \"p\": 0.5}\n\n{\"id\": \"b\", \"p\": 2.5e-1}\n",
        r#"{"name": "x", "data": {"items": [{"id": "007", "p": 0.5}, {"id": "b", "p": 0.25}]}}"#,
        r#"{"id": ["007", "b"], "p": [0.5, 0.25]}"#,
        r#"{"id": {"0": "007", "1": "b"}, "p": {"0": 0.5, "1": 0.25}}"#,
        r#"{"columns": ["id", "p"], "index": [0, 1], "data": [["007", 0.5], ["b", 0.25]]}"#,
        r#"{"007": {"p": 0.5}, "b": {"p": 0.25}}"#,
        r#"[["id", "p"], ["007", 0.5], ["b", 0.25]]"#,
    ] {
        for name in ["table", "table.csv"] {
            let table = read(name, text);
            let ids = table.column("id").unwrap_or_else(|error| panic!("{text:?}: {error}"));
            assert_eq!([ids.id(0).unwrap(), ids.id(1).unwrap()], ["007", "b"], "{text:?}");
            assert_eq!(table.column("p").unwrap().numbers().unwrap(), [Some(0.5), Some(0.25)], "{text:?}");
        }
    }
}

#[test]
fn a_header_is_told_from_data() {
    for (text, has_header) in [
        ("q1\td1\t1\nq1\td2\t0\n", false),
        ("ham\thello\nspam\tbuy now\nham\tbye\n", false),
        ("0,1\n1,0\n", false),
        ("a,NaN\nb,0.5\na,0.5\n", false),
        ("source,candidate\nit rains,it pours\n", true),
        ("query,2023,2024\n1,0.5,0.6\n", true),
        (",score\n0,0.5\n1,0.6\n", true),
        ("0,1\n0.5,0.6\n", true),
        ("id,label\n", true),
    ] {
        let table = read("t", text);
        assert_eq!(
            (table.has_header(), table.len()),
            (has_header, text.lines().count() - usize::from(has_header)),
            "{text:?}"
        );
    }
}

#[test]
fn expected_names_find_a_header_under_a_title_of_the_same_width() {
    let options = ReadOptions { expected: vec!["label".into(), "p".into()], ..ReadOptions::default() };
    let table = read_with("t.csv", "Scores, draft 2\nLabel,P\nyes,0.5\n", &options).unwrap();
    assert_eq!(grid(&table), [["Label", "P"], ["yes", "0.5"]]);
}

#[test]
fn rows_know_their_lines() {
    let lines = |table: Table| (0..table.len()).map(|row| table.line(row)).collect::<Vec<_>>();
    assert_eq!(lines(read("t.csv", "Title\nid,text,n\na,\"x\ny\",1\n\nb,z,2\n")), [3, 6]);
    assert_eq!(lines(read("t.json", "[\n{\"a\":\n1},\n\n{\"a\": 2}]")), [2, 5]);
    let error =
        read("t.csv", "id,p\na,0.5\nb,high\n").select(&[1]).column("P").unwrap().numbers().unwrap_err();
    assert!(error.to_string().starts_with("t.csv, line 3: `high` in column `p` isn't a number"));
}

#[test]
fn broken_files_are_refused_at_the_line() {
    for (name, text, start) in [
        ("t.csv", "id,p\na,1\nb,2,3\nc,3\n", "t.csv, line 3: the row has 3 cells"),
        ("t.csv", "id,p\na,1\nb", "t.csv, line 3: the row has 1 cell"),
        ("t.csv", "id,p\na,1\n\"b,2\nc,3\n", "t.csv, line 3: a cell opens with a quote"),
        ("t.csv", "```csv\nid,p\na,1\n```\n", "t.csv: it is wrapped in a Markdown code fence"),
        ("t.json", "// note\n[{\"a\": 1}]", "t.json, line 1: the JSON is malformed"),
        ("t.jsonl", "{\"a\": 1}\n{\"a\":\n", "t.jsonl, line 2: the JSON is malformed"),
        ("t.jsonl", "{\"a\": 1}\n{\"a\":\n{\"a\": 3}\n", "t.jsonl, line 2: the JSON row doesn't end"),
        ("t.csv", " \n\n", "t.csv: it is empty"),
        ("t.jsonl", "{\"a\": 1}\n{\"a\": }\n", "t.jsonl, line 2: the JSON is malformed"),
        ("t.jsonl", "{\"a\": 1}\n{\"a\": 1, \"a\": 2}\n", "t.jsonl, line 2: the row has `a` twice"),
        ("t.json", "[{\"a\": 1},\n3]", "t.json, line 2: this row isn't an object"),
        ("t.json", r#"{"dev": [{"a": 1}], "test": [{"a": 2}]}"#, "t.json: it holds several lists"),
    ] {
        assert!(refusal(name, text).starts_with(start), "{}", refusal(name, text));
    }
}

#[test]
fn a_comma_before_three_digits_is_read_as_its_column_is() {
    let numbers = |cells: &str| read("t.csv", &format!("id;p\n{cells}")).column("p").unwrap().numbers();
    assert_eq!(numbers("a;1,250\nb;0,5\n").unwrap(), [Some(1.25), Some(0.5)]);
    assert_eq!(numbers("a;1.250\n").unwrap(), [Some(1.25)]);
    assert!(numbers("a;1,250\nb;2\n").unwrap_err().cause().contains("could be 1.25 or 1250"));
    assert!(numbers("a;1.250\nb;0,5\n").is_err());
}

#[test]
fn quotes_in_tsv_never_join_rows() {
    let table = read("t.tsv", "label\ttext\nham\t\"Hi there\nspam\tbuy\nham\tbye\"\n");
    assert_eq!(table.column("text").unwrap().texts().collect::<Vec<_>>(), ["\"Hi there", "buy", "bye\""]);
    let table = read("t.tsv", "label\ttext\nham\t\"two\nlines, \"\"quoted\"\"\"\n");
    assert_eq!(table.column("text").unwrap().text(0), "two\nlines, \"quoted\"");
}

#[test]
fn public_tables_are_read_row_for_row_and_written_back_the_same() {
    for (path, rows, has_header) in [
        ("sms-spam/SMSSpamCollection", 5574, false),
        ("begin-wow/begin_dev_wow.tsv", 430, true),
        ("begin-wow/begin_test_wow.tsv.gz", 3607, true),
    ] {
        let Some(path) = falsum_testkit::data(path) else { return };
        let table = Table::read(&path, &ReadOptions::default()).unwrap();
        assert_eq!((table.len(), table.has_header()), (rows, has_header));
        let text = crate::input::read_text(&path).unwrap();
        let lines = text.lines().skip(usize::from(has_header));
        assert!(lines.eq(grid(&table)[1..].iter().map(|row| row.join("\t"))));
        for name in ["t.tsv", "t.csv", "t.xlsx"] {
            assert!(grid(&through_a_file(&table, name)) == grid(&table), "{name}");
        }
    }
}

#[test]
fn pieces_that_start_inside_a_quoted_cell_are_parsed_again() {
    let cell = "a,b\n\"c\",d\n".repeat(500);
    let text = "id,text\n".to_owned() + &format!("7,\"{}\"\n", cell.replace('"', "\"\"")).repeat(300);
    for threads in [1, 2, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let table = pool.install(|| read("t.csv", &text));
        assert_eq!((table.len(), table.line(299)), (300, 2 + 299 * 1001));
        assert!(table.column("text").unwrap().texts().all(|text| text == cell));
    }
}

#[test]
fn nested_fields_have_dotted_paths() {
    let table = read("t.jsonl", "{\"meta\": {\"ID\": 7, \"a.b\": [5, 6]}}\n{\"meta\": {\"ID\": \"7\"}}\n");
    assert_eq!(table.column("meta.id").unwrap().texts().collect::<Vec<_>>(), ["7", "7"]);
    assert_eq!(
        through_a_file(&table, "t.csv").column("meta.a.b.1").unwrap().numbers().unwrap(),
        [Some(6.0), None]
    );
    assert!(table.column("meta.idd").unwrap_err().remedy().starts_with("Did you mean `meta.ID`"));
}

#[test]
fn scores_by_id_are_two_columns() {
    let table = read("t.json", r#"{"a": 0.5, "b": NaN, "c": 1}"#);
    assert_eq!(grid(&table), [["id", "value"], ["a", "0.5"], ["b", ""], ["c", "1"]]);
}

#[test]
fn lists_are_read_in_every_spelling() {
    let cells = ["[\"a, x\", 7]", "['a, x', 7]", "a, x; 7", "[a, x;7]", "", "solo, one"];
    let mut table = Table::new("t");
    table.set_texts("docs", cells).unwrap();
    let docs = table.column("docs").unwrap();
    (0..4).for_each(|row| assert_eq!(docs.list(row).unwrap(), ["a, x", "7"]));
    assert_eq!((docs.list(4).unwrap().len(), docs.list(5).unwrap().len()), (0, 1));

    table.set_texts("docs", ["['one', 'two']", "[1]", "['a' ... 'z']", "", "", ""]).unwrap();
    let docs = table.column("docs").unwrap();
    assert_eq!([docs.prose(0), docs.prose(1)], ["one\n\ntwo", "[1]"]);
    assert!(docs.list(2).unwrap_err().cause().starts_with("in row 3"));
}

#[test]
fn rows_without_common_columns_are_refused_before_they_fill_the_memory() {
    let text: String = (0..50_000).map(|row| format!("{{\"field{row}\": 1}}\n")).collect();
    assert!(refusal("t.jsonl", &text).contains("few columns in common"));
}

#[test]
fn types_survive_the_formats_that_have_them() {
    let rows = [
        json!({"id": "007", "big": 9_007_199_254_740_993u64, "p": 0.1, "ok": true, "docs": ["a", "b"], "meta": {"n": 1}, "odd": {}}),
        json!({"id": "=1+1", "big": 2, "p": null, "ok": false, "docs": [], "meta": {"n": 2}, "odd": {"k": [1, "x"]}}),
    ];
    let table = Table::from_records("t", &rows).unwrap();
    for name in ["t.json", "t.jsonl.gz", "t.parquet", "t.xlsx", "t.csv"] {
        assert_eq!(grid(&through_a_file(&table, name)), grid(&table), "{name}");
    }
    let back = through_a_file(&through_a_file(&table, "t.parquet"), "t.json");
    assert_eq!(back.column("big").unwrap().json(0).unwrap(), rows[0]["big"]);
    assert_eq!(back.column("ok").unwrap().json(1).unwrap(), rows[1]["ok"]);
}

#[test]
fn the_sheet_with_the_wanted_columns_is_read_and_two_such_are_refused() {
    let read = |sheets: &[(&str, &[[&str; 2]])], sheet: Option<&str>| {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        for (name, rows) in sheets {
            let cells = rows.iter().map(|row| row.iter().copied());
            workbook.add_worksheet().set_name(*name).unwrap().write_row_matrix(0, 0, cells).unwrap();
        }
        let expected = vec!["label".into(), "p".into()];
        let options = ReadOptions { sheet: sheet.map(String::from), expected, ..ReadOptions::default() };
        read_with("t.xlsx", workbook.save_to_buffer().unwrap(), &options).map(|table| grid(&table)[1].clone())
    };
    let sheets: [(&str, &[[&str; 2]]); 4] = [
        ("Key", &[["word", "meaning"], ["bad", "wrong"]]),
        ("Template", &[["label", "p"]]),
        ("May", &[["label", "p"], ["bad", "0.5"]]),
        ("June", &[["label", "p"], ["ok", "0.1"]]),
    ];
    assert_eq!(read(&sheets[..3], None).unwrap(), ["bad", "0.5"]);
    assert!(read(&sheets, None).unwrap_err().cause().contains("`May`, `June`"));
    assert_eq!(read(&sheets, Some("june")).unwrap(), ["ok", "0.1"]);
}

#[test]
fn json_lines_are_streamed_with_their_lines() {
    let rows = format!("{{\"text\": \"{}\"}}\n", "x".repeat(1000)).repeat(6000);
    let stream = |text: &str| batches(Input::from_bytes("t", text)?, &ReadOptions::default());
    let read: Vec<_> = stream(&rows).unwrap().collect();
    let [Ok(first), Ok(second)] = read.as_slice() else { panic!("{} batches", read.len()) };
    assert_eq!((second.line(0), first.len() + second.len()), (first.len() as u64 + 1, 6000));
    assert_eq!(stream(&(rows + "{\"text\": oops}\n")).err().unwrap().line(), Some(6001));
}

#[test]
fn lists_and_numbers_are_read_as_their_whole_column_is_in_any_batch() {
    let folder = tempfile::tempdir().unwrap();
    let (rows, filler) = (17_000, "x".repeat(260));
    let cells = |telling: &'static str, rest: &'static str, at: usize| {
        (0..rows).map(move |row| if row == at { telling } else { rest })
    };
    let mut table = Table::new("t");
    table.set_texts("early", cells("a; b", "Doe, Jane", 0)).unwrap();
    table.set_texts("late", cells("a; b", "Doe, Jane", rows - 1)).unwrap();
    table.set_texts("p", cells("0,5", "1,250", rows - 1)).unwrap();
    table.set_texts("q", cells("0,5", "1.250", rows - 1)).unwrap();
    table.set_texts("filler", vec![filler; rows]).unwrap();
    for name in ["t.csv", "t.jsonl", "t.parquet"] {
        let path = folder.path().join(name);
        table.write(&path).unwrap();
        let read = batches(Input::open(&path).unwrap(), &ReadOptions::default()).unwrap();
        let [first, last] = &read.map(Result::unwrap).collect::<Vec<_>>()[..] else { panic!("{name}") };
        assert_eq!(first.column("late").unwrap().list(0).unwrap(), ["Doe, Jane"], "{name}");
        assert_eq!(last.column("early").unwrap().list(0).unwrap(), ["Doe, Jane"], "{name}");
        assert_eq!(first.column("p").unwrap().number(0).unwrap(), Some(1.25), "{name}");
        assert!(first.column("q").unwrap().number(0).unwrap_err().cause().contains("1.25 or 1250"), "{name}");
    }
}

#[test]
fn delimited_text_is_streamed_as_it_is_read_whole() {
    let long = "x".repeat(700);
    for (name, head, row) in [
        ("t.csv", "A title\n,id,text\n", format!("1,a,\"{long}\n\"\"é\"\"\n,\"\r\n\n")),
        ("t.tsv", "id\ttext\n", format!("7\t\"{long}\n")),
        ("t.tsv", "\"id\"\t\"text\"\n", format!("7\t\"{long}\n8\t{long}\"\n")),
    ] {
        let text = head.to_owned() + &row.repeat((9 << 20) / row.len());
        let stream = |text: &str| batches(Input::from_bytes(name, text)?, &ReadOptions::default())?.collect();
        let whole = read_with(name, text.as_str(), &ReadOptions::default()).unwrap();
        let streamed: Result<Vec<_>> = stream(&text);
        let (streamed, mut start) = (streamed.unwrap(), 0);
        assert_eq!((streamed.len(), streamed[0].findings()), (3, whole.findings()));
        for batch in streamed {
            let same = whole.select(&Vec::from_iter(start..start + batch.len()));
            assert!(grid(&batch) == grid(&same) && batch.origin.lines == same.origin.lines);
            start += batch.len();
        }
        assert_eq!(start, whole.len());
        let last_line = text.lines().count() as u64 + 1;
        assert_eq!(stream(&(text + "\"never closed\n")).unwrap_err().line(), Some(last_line));
    }
}

#[test]
fn what_shows_only_late_in_a_file_holds_for_every_batch() {
    let (folder, long) = (tempfile::tempdir().unwrap(), "x".repeat(4000));
    let options = ReadOptions { expected: vec!["reply.text".into()], ..ReadOptions::default() };
    let (tabbed, nested) = (format!("7\t{long}\n"), format!("{{\"id\":\"{long}\"}}\n"));
    let (one_way, either_way) = ("1\t\"a\nb\"\n", "2\t\"a\n3\tb\"\n");
    for (name, first, row, last) in [
        ("padded.csv", "id,,text,,\n".into(), &format!("1,,{long},,\n"), "2,,b,late,\n"),
        ("bare.tsv", "id\ttext\n1\t\"Hi\"\n".into(), &tabbed, "2\t\"a\" b\n"),
        ("quoted.tsv", format!("id\ttext\n{one_way}"), &tabbed, either_way),
        ("quoted-late.tsv", format!("id\ttext\n{either_way}"), &tabbed, one_way),
        ("field.jsonl", "{\"reply\":{\"text\":\"a\"}}\n".into(), &nested, "{\"more\":1}\n"),
        ("field-late.jsonl", String::new(), &nested, "{\"reply\":{\"text\":\"a\"}}\n"),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, first + &row.repeat((5 << 20) / row.len()) + last).unwrap();
        let (whole, mut start) = (Table::read(&path, &options).unwrap(), 0);
        for batch in batches(Input::open(&path).unwrap(), &options).unwrap().map(Result::unwrap) {
            let same = whole.select(&Vec::from_iter(start..start + batch.len()));
            assert!(batch.len() < whole.len() && batch.names() == same.names(), "{name}");
            assert!(grid(&batch) == grid(&same) && batch.origin.lines == same.origin.lines, "{name}");
            assert_eq!(batch.column("reply.text").is_ok(), whole.column("reply.text").is_ok(), "{name}");
            start += batch.len();
        }
        assert_eq!(start, whole.len(), "{name}");
    }
}

#[test]
fn a_bad_output_path_is_refused_before_any_work() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |name: &str| check_output(&folder.path().join(name)).unwrap_err().cause().to_owned();
    assert!(
        refusal("t.txt").contains("which format") && refusal("no/t.csv").contains("folder doesn't exist")
    );
    check_output(&folder.path().join("t.CSV.gz")).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

fn awkward_grid() -> impl Strategy<Value = Vec<Vec<String>>> {
    (2..5usize).prop_flat_map(|width| {
        prop::collection::vec(prop::collection::vec("[a1é,;|\"\t\n .#\\['=-]{0,4}", width), 1..6)
    })
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_written_reads_back_the_same(rows in awkward_grid()) {
        let mut table = Table::new("t");
        for column in 0..rows[0].len() {
            table.set_texts(&format!("c{column}"), rows.iter().map(|row| &row[column])).unwrap();
        }
        for name in ["t.csv", "t.tsv", "t.jsonl"] {
            prop_assert_eq!(grid(&through_a_file(&table, name)), grid(&table), "{}", name);
        }
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "([a1é,;:\"\t\n\r {}\\[\\]\\\\]|NaN|\"a\":){0,30}") {
        for name in ["t", "t.csv", "t.json"] {
            if let Ok(table) = read_with(name, text.as_str(), &ReadOptions::default()) {
                prop_assert_eq!(grid(&table).len(), table.len() + 1);
            }
        }
    }
}
