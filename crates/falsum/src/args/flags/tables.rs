//! How to read a table.

use crate::args::prelude::*;

#[derive(FromNamed, clap::Args)]
pub struct TableFlags {
    /// The list of rows in a JSON document, as a dotted path such as data.items
    #[arg(long, value_name = "PATH", help_heading = HEADING)]
    rows: Option<String>,
    /// The sheet of an xlsx workbook [default: the one that has the columns]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    sheet: Option<String>,
    /// The table has a header row [default: told from the content]
    #[arg(long, conflicts_with = "no_header", help_heading = HEADING)]
    header: bool,
    /// The table has no header row; its columns are called 1, 2 and so on
    #[arg(long, help_heading = HEADING)]
    no_header: bool,
}

const HEADING: &str = "Reading a table";

impl TableFlags {
    pub fn input(&self, mut input: TableInput) -> TableInput {
        input.rows.clone_from(&self.rows);
        input.sheet.clone_from(&self.sheet);
        input.header = (self.header || self.no_header).then_some(self.header);
        input
    }
}
