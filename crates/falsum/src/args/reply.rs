//! What a command gives back.

use std::sync::Arc;

use falsum_commands::inputs::runs::Run;
use falsum_commands::inputs::tables::TableInput;
use falsum_data::table::Table;
use falsum_evidence::{Error, Finding, Outcome, Result};
use falsum_render::{Document, Format, PlainTable, View};
use serde_json::Value;

/// A command's report, in whichever form is asked for.
#[derive(Clone)]
pub struct Reply {
    report: Arc<dyn AnyReport>,
    /// How the command ended, after `on_inconclusive`. It has the exit code.
    pub outcome: Outcome,
    /// What the command made besides its report, whether or not `output` named a file for it.
    pub product: Option<Product>,
    /// The user's own title for it.
    pub(crate) title: Option<String>,
    /// Whether an output went there, so that the report must go elsewhere.
    pub(crate) took_standard_output: bool,
}

/// What a command writes to its `output`.
#[derive(Debug, Clone)]
pub enum Product {
    /// From `score`, `sample`, `route apply`, `calibrate apply`, `judge run` and `judge qrels`.
    Table(Table),
    /// What the command line prints in place of the report.
    Text(String),
    /// From `retrieve`, `rerank` and `fuse`.
    Run(Arc<Run>),
    /// From `embed` without an `output`: a vector for each row of its table, one after another.
    Vectors {
        /// The length of each vector.
        dimensions: usize,
        /// Their values.
        values: Vec<f32>,
    },
}

impl Product {
    pub(crate) fn of_table(table: &TableInput) -> Option<Self> {
        table.in_memory().cloned().map(Self::Table)
    }
}

impl Reply {
    pub(crate) fn new(report: impl View + Send + Sync + 'static, product: Option<Product>) -> Self {
        Self {
            outcome: report.outcome(),
            report: Arc::new(report),
            product,
            title: None,
            took_standard_output: false,
        }
    }

    /// What `--json` prints.
    pub fn json(&self) -> Result<Value> {
        // Through text, because `to_value` would widen an f32 and show digits that `--json` doesn't.
        serde_json::from_str(&self.report.json()?).map_err(Error::unexpected)
    }

    /// How many items its figures rest on, where no usual field says.
    pub(crate) fn sample_size(&self) -> Option<u64> {
        self.report.items()
    }

    /// The report without its findings.
    pub(crate) fn laid_out(&self) -> Document {
        let mut document = self.report.laid_out();
        document.titled(self.title.as_deref());
        document
    }

    /// What the command noticed.
    pub fn findings(&self) -> &[Finding] {
        self.report.noticed()
    }

    /// The report with all its findings, as `--format` or `--html` gives it. Text has no colours.
    pub fn print(&self, format: Format) -> Result<String> {
        match format {
            Format::Json => self.report.json(),
            Format::Text => Ok(anstream::adapter::strip_str(&self.document().print(format)).to_string()),
            _ if format.is_special() => self.report.own(format).ok_or_else(|| format.not_offered()),
            _ => Ok(self.document().print(format)),
        }
    }

    /// The report's tables with every digit, starting with the one that `--format csv` prints.
    pub fn tables(&self) -> Vec<PlainTable> {
        self.report.laid_out().plain_tables()
    }

    fn document(&self) -> Document {
        let mut document = self.laid_out();
        document.findings(self.findings());
        document
    }
}

impl std::fmt::Debug for Reply {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Reply").field("outcome", &self.outcome).finish_non_exhaustive()
    }
}

/// A [`View`] without its type, so that a form is made only if it is asked for.
trait AnyReport: Send + Sync {
    fn json(&self) -> Result<String>;
    fn items(&self) -> Option<u64>;
    fn noticed(&self) -> &[Finding];
    fn laid_out(&self) -> Document;
    fn own(&self, format: Format) -> Option<String>;
}

impl<R: View + Send + Sync> AnyReport for R {
    fn json(&self) -> Result<String> {
        serde_json::to_string_pretty(self).map_err(Error::unexpected)
    }

    fn items(&self) -> Option<u64> {
        self.sample_size()
    }

    fn noticed(&self) -> &[Finding] {
        self.findings()
    }

    fn laid_out(&self) -> Document {
        self.document()
    }

    fn own(&self, format: Format) -> Option<String> {
        R::OWN_FORMATS.contains(&format).then(|| self.print_own(format)).flatten()
    }
}
