use falsum_data::formula;

use super::escape_terminal;
use crate::Table;
use crate::table::Value;

pub(super) fn print(table: &Table) -> String {
    let (header, rows) = table.flattened();
    let header: Vec<_> = header.iter().map(|name| text_field(name)).collect();
    let records = rows.iter().map(|row| row.iter().map(field).collect());
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in std::iter::once(header).chain(records) {
        writer.write_record(record).expect("every row is as wide as the header");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("writing to memory can't fail")).into_owned()
}

fn field(value: &Value) -> String {
    match value {
        Value::Text(text) => text_field(text),
        Value::Count(count) => count.to_string(),
        Value::Figure(figure) => number_field(*figure),
    }
}

fn number_field(figure: Option<f64>) -> String {
    figure.filter(|figure| !figure.is_nan()).map(|figure| figure.to_string()).unwrap_or_default()
}

/// It may be printed to a terminal, or opened in a spreadsheet.
fn text_field(text: &str) -> String {
    formula::defused(&escape_terminal(text)).into_owned()
}
