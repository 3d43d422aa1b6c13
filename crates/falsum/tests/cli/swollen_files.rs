//! Small files that would fill the memory end in exit 2, under a cap of 4 GB.
#![cfg(target_os = "linux")]

use assert_cmd::Command;

use crate::support::{Ran, Scratch};

const WRITE: &str = r#"
import os, sys, zipfile, numpy as np, openpyxl, pyarrow as pa, pyarrow.parquet as pq
os.chdir(sys.argv[1])

rows = 30_000
text = pa.DictionaryArray.from_arrays(np.zeros(rows, 'i4'), ['x' * 300_000])
pq.write_table(pa.table({'stop': np.arange(rows) % 2, 'p': np.full(rows, 0.5), 'text': text}), 'text.parquet')

million = pa.table({'stop': np.zeros(10**6, bool), 'p': np.zeros(10**6, bool)})
with pq.ParquetWriter('rows.parquet', million.schema) as writer:
    for _ in range(20):
        writer.write_table(million)

items = pa.ListArray.from_arrays([0, 0, 2 * 10**7], pa.nulls(2 * 10**7))
pq.write_table(pa.table({'stop': [0, 1], 'p': [0.1, 0.9], 'text': items}), 'list.parquet')

openpyxl.Workbook().save('empty.xlsx')
space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
strings = ''.join(f'<si><t>{text}</t></si>' for text in ['stop', 'p', 'text', 'x' * 300_000])
cell = '<c t="s"><v>{}</v></c>'.format
body = f'<row>{cell(0)}{cell(1)}{cell(2)}</row>' + f'<row><c><v>1</v></c><c><v>0.5</v></c>{cell(3)}</row>' * rows
with zipfile.ZipFile('empty.xlsx') as empty, zipfile.ZipFile('text.xlsx', 'w', zipfile.ZIP_DEFLATED) as book:
    parts = {name: empty.read(name) for name in empty.namelist()}
    parts['xl/sharedStrings.xml'] = f'<sst {space}>{strings}</sst>'
    parts['xl/worksheets/sheet1.xml'] = f'<worksheet {space}><sheetData>{body}</sheetData></worksheet>'
    for name, part in parts.items():
        book.writestr(name, part)
"#;

#[test]
fn cells_that_expand_without_end_are_refused_unless_they_are_never_decoded() {
    let scratch = Scratch::new();
    if falsum_testkit::python(["-c", WRITE, scratch.path("").to_str().unwrap()]).is_none() {
        return;
    }
    let calibrate = |words: &str| {
        let line = format!("ulimit -v 4000000; exec \"$0\" calibrate {words} --critic p --threads 2");
        let mut shell = Command::new("sh");
        Ran::of(shell.args(["-c", &line, env!("CARGO_BIN_EXE_falsum")]).current_dir(scratch.path("")))
    };
    for words in ["text.parquet --by text", "list.parquet --by text", "rows.parquet", "text.xlsx"] {
        calibrate(words).is_refused(&["200 times"]);
    }
    for file in ["text.parquet", "list.parquet"] {
        calibrate(file).exits(0);
    }
}
