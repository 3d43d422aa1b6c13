use falsum_commands::judge::{self, RunRequest, Seal};

use super::pair;
use crate::args::flags::critics::text;
use crate::args::flags::labels::range;
use crate::args::flags::llm::LlmFlags;
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;

/// Ask an LLM judge, again and with the answers swapped, and then check it; any FAIL exits 10
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Example:
  falsum judge run answers.csv --source question --candidate old,new --model qwen2.5:3b -o verdicts.csv")]
pub struct Args {
    /// One row an item
    table: TableInput,
    /// The column of what the candidates answer: a question, an instruction or a passage
    #[arg(long, value_name = "COLUMN")]
    source: Option<String>,
    /// One column of answers to rate, or two to choose between
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', required = true)]
    candidate: Vec<String>,
    /// The lowest and the highest rating; with it, two candidates are each rated [default: 1..10]
    #[arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true, value_parser = range)]
    scale: Option<[f64; 2]>,
    /// How many times to judge each item in its own order
    #[arg(long, value_name = "N", default_value_t = 2)]
    repeats: usize,
    /// Don't ask a pairwise judge with the answers swapped
    #[arg(long)]
    no_swap: bool,
    /// Your own task, with {source} and {candidate}, or {candidate_a} and {candidate_b}, where the texts go
    #[arg(long, value_name = "FILE")]
    prompt: Option<FileInput>,
    /// The judge, as its server names it [default on Ollama: qwen2.5:3b]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Neither read nor write cached replies
    #[arg(long)]
    no_cache: bool,
    /// The columns that name the system behind the first answer and the second
    #[arg(long, value_name = "FIRST,SECOND", value_delimiter = ',')]
    systems: Vec<String>,
    /// Also give the figures for each value of this column, or each combination of several
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// Where to write the table with the verdicts; the extension chooses the format
    #[arg(short, long, value_name = "TABLE")]
    output: Option<PathBuf>,
    /// Overwrite a column of the input that has the name of a new one
    #[arg(long)]
    replace: bool,
    /// Seal the result in this ledger
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// The claim that the ledger's entry is about
    #[arg(long, value_name = "ID", requires = "ledger", default_value = "judge")]
    claim: String,
    #[command(flatten)]
    llm: LlmFlags,
    #[command(flatten)]
    tables: TableFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = RunRequest::new(self.tables.input(self.table), self.candidate);
        (request.source, request.scale, request.prompt) =
            (self.source, self.scale, text(self.prompt.as_ref())?);
        (request.repeats, request.swap) = (self.repeats, !self.no_swap);
        (request.model, request.llm, request.cache) = (self.model, self.llm.options(), !self.no_cache);
        (request.systems, request.by) = (pair("--systems", self.systems)?, self.by);
        (request.output, request.replace) = (self.output, self.replace);
        request.seal = self.ledger.map(|ledger| Seal::new(ledger, self.claim));
        request.settings = context.settings();
        Work::making(move || judge::run(&request), |report| Product::of_table(&report.table))
    }
}
