use falsum_commands::score::{self, Critic, Request};

use crate::args::flags::critics::CriticFlags;
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;

/// Add each critic's P(stop) to a table: the probability that the candidate should not go out
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Critics, cheapest first:
  keywords       1 if a manipulation pattern matches the candidate, else 0
  novel          P(a statement is unsupported), from words that the source lacks
  distance       1 - the cosine of the two texts' embeddings
  contradiction  an NLI model's P(contradiction)
  unsupported    1 - its P(entailment), from the same pass; for single claims
  ungrounded     P(a statement is unsupported), from an NLI model and new words
  llm            an LLM's verdict
  red            the confidence of an LLM that is told to find a reason to stop

Example:
  falsum score answers.csv --source context --candidate answer --explain --html answers.html -o scored.csv")]
pub struct Args {
    /// CSV, TSV, JSON, JSON Lines, Parquet or xlsx
    table: TableInput,
    /// The critics to run; each adds a column with its name [default: ungrounded, with --source]
    #[arg(long, value_name = "NAME", value_delimiter = ',', num_args = 1..)]
    critic: Vec<String>,
    /// Where to write the scored table; the extension chooses the format
    #[arg(short, long, value_name = "TABLE", required = true)]
    output: Option<PathBuf>,
    /// Add why: the worst sentence, its offsets and its evidence, or the reason of `llm` or `keywords`
    #[arg(long)]
    explain: bool,
    /// Overwrite a column of the input that has the name of a new one
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    critics: CriticFlags,
    #[command(flatten)]
    tables: TableFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let critics = self.critic.iter().map(|name| name.parse()).collect::<Result<Vec<Critic>>>()?;
        let mut options = self.critics.options()?;
        options.explain = self.explain;
        let mut request = Request::new(self.tables.input(self.table), critics, options);
        (request.output, request.replace) = (self.output, self.replace);
        // A call can ask its result for the page later.
        (request.keep_rows, request.keep_worst) =
            (!context.prints, context.common.html.is_some() || self.explain);
        Work::making(move || score::run(&request), |report| Product::of_table(&report.table))
    }
}
