use std::path::{Path, PathBuf};

use parquet::data_type::Int32Type;
use parquet::file::writer::SerializedFileWriter;

use super::*;
use crate::input::Input;
use crate::table::tests::{grid, read_with};
use crate::table::{ReadOptions, batches};

const IMPORTS: &str = "import os, sys, uuid, numpy as np, pandas as pd, pyarrow as pa, pyarrow.parquet as pq\n\
    from datetime import date, time, timedelta\nfrom decimal import Decimal\nos.chdir(sys.argv[1])\n";

struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder that a Python program has written to, or `None` if the test is skipped.
    fn from_python(program: &str) -> Option<Self> {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.python(program).map(|_| folder)
    }

    fn python(&self, program: &str) -> Option<String> {
        falsum_testkit::python(["-c", &(IMPORTS.to_owned() + program), self.0.path().to_str().unwrap()])
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Table {
        Table::read(&self.path(name), &ReadOptions::default()).unwrap()
    }
}

fn texts(table: &Table, name: &str) -> Vec<String> {
    table.column(name).unwrap().texts().map(str::to_owned).collect()
}

/// The names and then each row, gathered from the batches.
fn streamed(path: &Path) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    let read = batches(Input::open(path).unwrap(), &ReadOptions::default()).unwrap().read_ahead(|batch| {
        let skipped = usize::from(!rows.is_empty());
        rows.extend(grid(&batch).into_iter().skip(skipped));
        Ok(())
    });
    read.map(|()| rows).unwrap()
}

const EVERY_TYPE: &str = r#"
text, number = pa.string(), pa.float32()
columns = {
    'small': pa.array([-1, None, 3], pa.int8()),
    'unsigned': pa.array([2**64 - 1, 0, None], pa.uint64()),
    'unsigned32': pa.array([2**32 - 1, 0, None], pa.uint32()),
    'single': pa.array([0.1, float('nan'), 1], number),
    'half': pa.array(np.float16([0.1, -2.5, 1000])),
    'whole': pa.array([7, -10**37, None], pa.decimal128(38, 0)),
    'price': pa.array([Decimal('1.250'), Decimal('-0.005'), None], pa.decimal128(9, 3)),
    'uuid': pa.array([uuid.UUID(int=255).bytes, None, b'\xab' * 16], pa.uuid()),
    'bytes': pa.array([b'plain', b'\xff\x00', None]),
    'json': pa.array(['{"a": 1}', None, '2'], pa.json_()),
    'kind': pa.array(['a', 'b', 'a']).dictionary_encode(),
    'ok': pa.array([True, False, None]),
    'nothing': pa.nulls(3),
    'day': pa.array([date(1969, 12, 31), date(2024, 2, 29), None]),
    'clock': pa.array([time(1, 2, 3, 4000), time(0), None]),
    'zoned': pa.array([1704153600_000, -1, None], pa.timestamp('ms', 'Europe/Paris')),
    'local': pa.array([1704153600_000_000_001, 0, None], pa.timestamp('ns')),
    'span': pa.array([timedelta(seconds=2), None, None], pa.duration('ms')),
    'docs': pa.array([['x', None, 'é"'], [], None]),
    'grid': pa.array([[[1, 2], [], None, [3]], None, [[]]]),
    'hits': pa.array([[{'id': 'a', 'p': [1.0]}, None], [{'id': None, 'p': []}], []]),
    'meta': pa.array([{'n': 1, 'in': {'t': 'x'}}, {'n': None, 'in': None}, None]),
    'grades': pa.array([[(7, 0.5), (8, None)], [], None], pa.map_(pa.int32(), number)),
    'tensor': pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(6, dtype='f4').reshape(3, 2)),
}
pq.write_table(pa.table(columns), 'a.parquet', row_group_size=2)
pq.write_table(pa.table(columns), 'v2.parquet', data_page_version='2.0', use_dictionary=False,
    compression='zstd', store_decimal_as_integer=True, write_page_checksum=True)
pq.write_table(pa.table({'local': columns['local']}), 'spark.parquet', use_deprecated_int96_timestamps=True)
"#;

#[test]
fn every_type_is_spelt_as_other_tools_print_it_whole_or_streamed() {
    let Some(folder) = Folder::from_python(EVERY_TYPE) else { return };
    let expected = [
        ("small", ["-1", "", "3"]),
        ("unsigned", ["18446744073709551615", "0", ""]),
        ("unsigned32", ["4294967295", "0", ""]),
        ("single", ["0.1", "", "1"]),
        ("half", ["0.1", "-2.5", "1000"]),
        ("whole", ["7", "-10000000000000000000000000000000000000", ""]),
        ("price", ["1.250", "-0.005", ""]),
        ("uuid", ["00000000-0000-0000-0000-0000000000ff", "", "abababab-abab-abab-abab-abababababab"]),
        ("bytes", ["plain", "ff00", ""]),
        ("json", [r#"{"a": 1}"#, "", "2"]),
        ("kind", ["a", "b", "a"]),
        ("ok", ["true", "false", ""]),
        ("nothing", ["", "", ""]),
        ("day", ["1969-12-31", "2024-02-29", ""]),
        ("clock", ["01:02:03.004", "00:00:00", ""]),
        ("zoned", ["2024-01-02 00:00:00Z", "1969-12-31 23:59:59.999Z", ""]),
        ("local", ["2024-01-02 00:00:00.000000001", "1970-01-01 00:00:00", ""]),
        ("span", ["2000", "", ""]),
        ("docs", [r#"["x",null,"é\""]"#, "[]", ""]),
        ("grid", ["[[1,2],[],null,[3]]", "", "[[]]"]),
        ("hits", [r#"[{"id":"a","p":[1.0]},null]"#, r#"[{"id":null,"p":[]}]"#, "[]"]),
        ("meta", [r#"{"n":1,"in":{"t":"x"}}"#, r#"{"n":null,"in":null}"#, ""]),
        ("grades", [r#"{"7":0.5,"8":null}"#, "{}", ""]),
        ("tensor", ["[0.0,1.0]", "[2.0,3.0]", "[4.0,5.0]"]),
    ];
    for file in ["a.parquet", "v2.parquet"] {
        let table = folder.read(file);
        assert_eq!(table.names(), expected.map(|(name, _)| name));
        expected.iter().for_each(|(name, cells)| assert_eq!(texts(&table, name), cells, "{file}"));
        assert_eq!(streamed(&folder.path(file)), grid(&table));
        assert_eq!(table.column("whole").unwrap().list(1).unwrap(), [expected[5].1[1]]);
    }
    assert_eq!(texts(&folder.read("spark.parquet"), "local"), expected[16].1);
}

#[test]
fn every_type_passes_through_to_parquet_with_new_columns_and_chosen_rows() {
    let Some(folder) = Folder::from_python(EVERY_TYPE) else { return };
    let table = folder.read("a.parquet");
    table.write(&folder.path("same.parquet")).unwrap();
    let mut chosen = table.select(&[1, 2, 0]).select(&[1, 2]);
    chosen.set_numbers("score", [1.0, 0.0]).unwrap();
    chosen.write(&folder.path("chosen.parquet")).unwrap();
    table.select(&[]).write(&folder.path("none.parquet")).unwrap();
    folder.python(
        "a, same, chosen, none = (pq.read_table(f'{name}.parquet') for name in ['a', 'same', 'chosen', 'none'])\n\
         rows = lambda table: repr(table.to_pylist())\n\
         assert same.schema.equals(a.schema) and rows(same) == rows(a), same\n\
         a = a.take([2, 0]).append_column('score', [[1.0, 0.0]])\n\
         assert chosen.schema.equals(a.schema) and rows(chosen) == rows(a), chosen\n\
         assert none.schema.equals(same.schema) and len(none) == 0",
    );
}

#[test]
fn batches_cross_pages_and_row_groups() {
    let program = "n = 50_000\n\
        frame = pd.DataFrame({'docs': [[row] * (row % 3) for row in range(n)]}, index=pd.RangeIndex(100, 100 + 2 * n, 2, name='id'))\n\
        frame.to_parquet('a.parquet', row_group_size=20_000, data_page_size=3000)\n\
        frame.rename_axis(None).to_parquet('unnamed.parquet')\n\
        pq.write_table(pq.read_table('a.parquet').slice(5, 2), 'filtered.parquet')";
    let Some(folder) = Folder::from_python(program) else { return };
    let row =
        |row: usize| vec![serde_json::json!(vec![row; row % 3]).to_string(), (100 + 2 * row).to_string()];
    let expected: Vec<_> =
        [vec!["docs".into(), "id".into()]].into_iter().chain((0..50_000).map(row)).collect();
    assert!(grid(&folder.read("a.parquet")) == expected && streamed(&folder.path("a.parquet")) == expected);

    let mut all = batches(Input::open(&folder.path("a.parquet")).unwrap(), &ReadOptions::default()).unwrap();
    assert_eq!(texts(&all.nth(2).unwrap().unwrap(), "docs")[0], row(2 * BATCH_ROWS)[0]);
    for name in ["unnamed.parquet", "filtered.parquet"] {
        assert_eq!(folder.read(name).names(), ["docs"]);
    }
}

#[test]
fn the_lists_of_older_writers_are_read() {
    for (field, expected) in [
        ("repeated int32 a;", "[1,2]"),
        ("required group a (LIST) { repeated int32 element; }", "[1,2]"),
        ("required group a (LIST) { repeated group bag { required int32 item; } }", "[1,2]"),
        ("required group a (LIST) { repeated group array { required int32 n; } }", r#"[{"n":1},{"n":2}]"#),
        ("required group a (LIST) { repeated group a_tuple { required int32 n; } }", r#"[{"n":1},{"n":2}]"#),
    ] {
        let schema =
            parquet::schema::parser::parse_message_type(&format!("message m {{ {field} }}")).unwrap();
        let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::default()).unwrap();
        let mut group = writer.next_row_group().unwrap();
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<Int32Type>().write_batch(&[1, 2], Some(&[1, 1, 0]), Some(&[0, 1, 0])).unwrap();
        column.close().unwrap();
        group.close().unwrap();
        let table = read_with("t", writer.into_inner().unwrap(), &ReadOptions::default()).unwrap();
        assert_eq!(texts(&table, "a"), [expected, "[]"], "{field}");
    }
}

#[test]
fn damage_is_an_error_only_in_a_column_that_is_used() {
    let program = "table = pa.table({'id': ['first', 'other'], 'docs': [['sound'], ['x', 'y']], 'p': [0.5, None]})\n\
        pq.write_table(table, 'a.parquet', compression='none', write_page_checksum=True, write_statistics=False, store_schema=False)\n\
        pq.write_table(table, 'b.parquet', store_schema=False)";
    let Some(folder) = Folder::from_python(program) else { return };
    let mut bytes = std::fs::read(folder.path("a.parquet")).unwrap();
    let at = memchr::memmem::find(&bytes, b"sound").unwrap();
    bytes[at] = b'r';
    let table = read_with("t", bytes, &ReadOptions::default()).unwrap();
    assert_eq!(texts(&table, "id"), ["first", "other"]);
    assert!(table.column("docs").unwrap_err().cause().contains("checksum"));
    assert_eq!(table.column("id").unwrap_err(), table.column("docs").unwrap_err());
    assert!(table.write(&folder.path("out.parquet")).unwrap_err().cause().contains("checksum"));

    let whole = std::fs::read(folder.path("b.parquet")).unwrap();
    let mut refused = 0;
    for (at, length) in (4..whole.len() - 4).flat_map(|at| [(at, 1), (at, 4)]) {
        let mut bytes = whole.clone();
        bytes[at..at + length].fill(0xfe);
        let decode = |table: Table| (0..table.names().len()).try_for_each(|at| table.column_at(at).map(drop));
        if let Err(error) = read_with("t", bytes, &ReadOptions::default()).and_then(decode) {
            assert_eq!(
                (error.kind(), error.file()),
                (falsum_evidence::ErrorKind::Input, Some("t")),
                "{error}"
            );
            refused += 1;
        }
    }
    assert!(refused > whole.len() / 2);
}

#[test]
fn a_file_that_changes_under_its_table_is_refused() {
    let (folder, mut table) = (Folder(tempfile::tempdir().unwrap()), Table::new("t"));
    table.set_integers("n", [1, 2]).unwrap();
    table.write(&folder.path("t.parquet")).unwrap();
    let opened = folder.read("t.parquet");
    std::fs::write(folder.path("t.parquet"), "other").unwrap();
    assert!(opened.column("n").unwrap_err().cause().contains("changed"));
}
