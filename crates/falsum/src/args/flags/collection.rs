//! Where the texts of the documents and the queries are.

use falsum_commands::inputs::collection::{CollectionInput, CorpusInput};

use super::tables::TableFlags;
use crate::args::prelude::*;

#[derive(FromNamed, clap::Args)]
pub struct CollectionFlags {
    /// Take only the queries that this split of DIR judges [default for retrieve: test]
    #[arg(long)]
    split: Option<String>,
    /// Your own corpus: a table of passages, or a folder of text and Markdown files
    #[arg(long, value_name = "CORPUS")]
    corpus: Option<TableInput>,
    /// Your own queries: a table, or a .txt file with one a line
    #[arg(long, value_name = "TABLE")]
    queries: Option<TableInput>,
    /// Rank the passages of a --corpus folder (faq.md#3) instead of its files (faq.md)
    #[arg(long, requires = "corpus")]
    passages: bool,
    /// The corpus's column of ids
    #[arg(long, value_name = "COLUMN")]
    doc_column: Option<String>,
    /// The corpus's columns of text, joined by spaces [default: the title and the text]
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    text: Vec<String>,
    /// The queries' column of ids; without one, a query's text is its id
    #[arg(long, value_name = "COLUMN")]
    query_column: Option<String>,
    /// The queries' column of text
    #[arg(long, value_name = "COLUMN")]
    query_text_column: Option<String>,
    /// The queries' sheet, where --sheet is the corpus's
    #[arg(long, value_name = "NAME", requires = "queries")]
    query_sheet: Option<String>,
    /// The queries' list of rows, where --rows is the corpus's
    #[arg(long, value_name = "PATH", requires = "queries")]
    query_rows: Option<String>,
    #[command(flatten)]
    tables: TableFlags,
}

impl CollectionFlags {
    /// `collection` is a BEIR folder or a data set's name.
    pub fn input(self, collection: Option<PathBuf>) -> Result<CollectionInput> {
        let mut input = CollectionInput::default();
        let folder =
            self.corpus.as_ref().and_then(TableInput::path).filter(|path| path.is_dir()).map(PathBuf::from);
        input.corpus = match (folder, self.passages) {
            (Some(folder), true) => Some(CorpusInput::Passages(folder)),
            (None, true) => {
                return Err(Error::usage(
                    "only a folder's files are cut into passages",
                    "Leave out --passages.",
                ));
            }
            (Some(folder), false) => Some(CorpusInput::Files(folder)),
            (None, false) => self.corpus.map(|table| CorpusInput::Table(self.tables.input(table))),
        };
        input.folder = collection;
        input.split = self.split;
        // The flags for reading a table are the corpus's if it is one, and otherwise the queries'.
        let are_taken = matches!(input.corpus, Some(CorpusInput::Table(_)));
        input.queries = self.queries.map(|table| {
            let mut table = if are_taken { table } else { self.tables.input(table) };
            (table.sheet, table.rows) = (self.query_sheet.or(table.sheet), self.query_rows.or(table.rows));
            table
        });
        input.columns.document_id = self.doc_column;
        input.columns.text = self.text;
        input.columns.query_id = self.query_column;
        input.columns.query_text = self.query_text_column;
        Ok(input)
    }
}
