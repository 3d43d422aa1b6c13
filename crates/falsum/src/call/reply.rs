//! What a call gives back.

use std::sync::Arc;

use falsum_data::table::Table;
use falsum_render::{Document, Format, PlainTable, View};
use serde_json::Value;

use crate::inputs::runs::Run;
use crate::inputs::tables::TableInput;
use crate::{Error, Finding, Outcome, Result};

/// A command's report, in whichever form is asked for.
#[derive(Clone)]
pub struct Reply {
    report: Arc<dyn AnyReport>,
    /// How the command ended, after `on_inconclusive`. It has the exit code.
    pub outcome: Outcome,
    /// What the command made besides its report, whether or not `output` named a file for it.
    pub product: Option<Product>,
}

/// What a command writes to its `output`.
#[derive(Debug, Clone)]
pub enum Product {
    /// From `score`, `route apply`, `calibrate apply` and `judge run`.
    Table(Table),
    /// From `retrieve`.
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
        Self { outcome: report.outcome(), report: Arc::new(report), product }
    }

    /// What `--json` prints.
    pub fn json(&self) -> Result<Value> {
        self.report.json()
    }

    /// What the command noticed.
    pub fn findings(&self) -> &[Finding] {
        self.report.noticed()
    }

    /// The report with all its findings, as `--format` or `--html` gives it. Text has no colours.
    pub fn print(&self, format: Format) -> Result<String> {
        match format {
            Format::Json => serde_json::to_string_pretty(&self.json()?).map_err(Error::unexpected),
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
        let mut document = self.report.laid_out();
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
    fn json(&self) -> Result<Value>;
    fn noticed(&self) -> &[Finding];
    fn laid_out(&self) -> Document;
    fn own(&self, format: Format) -> Option<String>;
}

impl<R: View + Send + Sync> AnyReport for R {
    fn json(&self) -> Result<Value> {
        // Through text, because `to_value` would widen an f32 and show digits that `--json` doesn't.
        serde_json::to_vec(self).and_then(|text| serde_json::from_slice(&text)).map_err(Error::unexpected)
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
