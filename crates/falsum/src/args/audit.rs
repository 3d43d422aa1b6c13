use crate::args::prelude::*;
use falsum_commands::audit::{self, Request, Source};

/// Check a reported result with every probe whose inputs it has
#[derive(FromNamed, clap::Args)]
#[command(after_help = r#"Any FAIL exits 10. If no probe had its inputs, the exit is 2.

Example:
  echo '{"claim_id": "v2", "acc": 0.72, "n": 500, "baseline": 0.5}' > result.json
  falsum audit result.json"#)]
pub struct Args {
    /// The result, as one JSON object; --list-groups names its keys
    file: Option<FileInput>,
    /// Run only these groups, probes or probes' numbers
    #[arg(long, visible_alias = "probes", value_name = "NAME", value_delimiter = ',')]
    groups: Vec<String>,
    /// List the groups, their probes and the keys that each needs
    #[arg(long)]
    list_groups: bool,
    /// The ledger that holds the claim [default: mm_ledger.jsonl, if it exists]
    #[arg(long, value_name = "FILE")]
    ledger: Option<PathBuf>,
    /// The training items, for the leakage probe: a table, or text with an item a line
    #[arg(long, value_name = "FILE")]
    train_items: Option<FileInput>,
    /// The test items, for the leakage probe
    #[arg(long, value_name = "FILE")]
    test_items: Option<FileInput>,
    /// The columns that make up an item in those tables
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    text: Vec<String>,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        if self.list_groups {
            return Work::of(move || Ok(audit::groups()));
        }
        let mut request = Request::default();
        request.source = self.file.map(source).transpose()?;
        (request.items.train, request.items.test, request.items.columns) =
            (self.train_items, self.test_items, self.text);
        (request.probes, request.ledger, request.settings) = (self.groups, self.ledger, context.settings());
        Work::of(move || audit::run(&request))
    }
}

pub(super) fn source(file: FileInput) -> Result<Source> {
    file.path().map_or_else(|| file.read_text().map(Source::Text), |path| Ok(Source::File(path.into())))
}
