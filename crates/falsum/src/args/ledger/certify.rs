use crate::args::audit::source;
use crate::args::prelude::*;
use falsum_commands::ledger::{self, CertifyRequest};
use falsum_render::Badge;

/// Issue a sealed certificate, or a badge, of where a claim stands
#[derive(FromNamed, clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "REJECTED exits 10, or 3 if the chain is broken or the claim has drifted. UNVERIFIED and AMENDED exit 2.

Example:
  falsum ledger certify v2 --value 0.72 --n 500 -o certificate.json --badge svg > badge.svg"
)]
pub struct Certify {
    /// The claim
    id: String,
    /// Its result, to be audited; trailing zeros count
    #[arg(long, visible_alias = "acc")]
    value: Option<String>,
    /// How many items the result rests on
    #[arg(long)]
    n: Option<u64>,
    /// The result's metric [default: the registered one]
    #[arg(long)]
    metric: Option<String>,
    /// A baseline to beat, if it is harder than the registered one
    #[arg(long, value_name = "VALUE")]
    baseline: Option<f64>,
    /// A file for `falsum audit`, whose findings count too
    #[arg(long, value_name = "FILE")]
    audit: Option<FileInput>,
    /// Exit 0 for a pass under criteria that were loosened after a result was seen
    #[arg(long)]
    accept_amended: bool,
    /// Print a badge in place of the report
    #[arg(long, value_enum, ignore_case = true, value_name = "FORM", conflicts_with_all = ["json", "format", "html"])]
    badge: Option<BadgeForm>,
    /// Save the certificate
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The folder that holds .falsify/ [default: the ledger's, or else the working directory]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum BadgeForm {
    Markdown,
    Svg,
    Shields,
}

impl Certify {
    pub fn prepare(self, ledger: PathBuf, context: &Context) -> Result<Work> {
        let mut request = CertifyRequest::new(self.id);
        (request.ledger, request.output, request.settings) = (ledger, self.output, context.settings());
        (request.value, request.n, request.metric, request.baseline) =
            (self.value, self.n, self.metric, self.baseline);
        (request.audit, request.accept_amended) = (self.audit.map(source).transpose()?, self.accept_amended);
        request.root = self.root;
        let print = self.badge.map(|form| match form {
            BadgeForm::Markdown => Badge::markdown,
            BadgeForm::Svg => Badge::svg,
            BadgeForm::Shields => Badge::shields,
        });
        Work::making(
            move || ledger::certify(&request),
            move |report| Some(Product::Text(print?(&Badge::from(&*report)))),
        )
    }
}
