use falsum_commands::embed::{self, Prompt, Report, Request};

use crate::args::flags::models::EmbedderFlags;
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;

/// Write an embedding for each row of a table
#[derive(FromNamed, clap::Args)]
#[command(after_help = "Example:\n  falsum embed passages.csv --text body -o passages.npy")]
pub struct Args {
    /// A CSV, TSV, JSON, JSON Lines, Parquet or xlsx file, or - for standard input
    table: TableInput,
    /// The column of text; several are joined by a space
    #[arg(long, value_name = "COLUMN", required = true, value_delimiter = ',')]
    text: Vec<String>,
    /// The column that names each row in Parquet [default: id or _id, else the row's number from 0]
    #[arg(long, value_name = "COLUMN")]
    id: Option<String>,
    /// Where to write: a .npy matrix, or .parquet with the columns id and embedding
    #[arg(short, long, value_name = "FILE", required = true)]
    output: Option<PathBuf>,
    /// Which of the model's prompts goes before each text, if it has any
    #[arg(long, value_enum, ignore_case = true, default_value = "default", value_name = "NAME")]
    prompt_name: Prompt,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten)]
    models: EmbedderFlags,
}

impl Args {
    pub fn prepare(self, _: &Context) -> Result<Work> {
        let mut request = Request::new(self.tables.input(self.table), "");
        request.output = self.output;
        (request.text, request.id, request.model) = (self.text, self.id, self.models.options());
        request.prompt = self.prompt_name;
        let vectors = |report: &mut Report| {
            let values = std::mem::take(&mut report.vectors);
            report.output.is_none().then_some(Product::Vectors { dimensions: report.dimensions, values })
        };
        Work::making(move || embed::run(&request), vectors)
    }
}
