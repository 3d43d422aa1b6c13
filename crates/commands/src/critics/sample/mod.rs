//! `falsum sample`: which rows are worth labelling, as a sheet to fill in.
//!
//! ```
//! use falsum_commands::inputs::labels::LabelledTable;
//! use falsum_commands::inputs::tables::TableInput;
//! use falsum_commands::sample::{self, Request};
//!
//! let table = TableInput::memory("answers")
//!     .with_texts("id", (0..500).map(|row| format!("q{row}")))?
//!     .with_numbers("judge", (0..500).map(|row| f64::from(row) / 500.0))?;
//! let report = sample::run(&Request::new(LabelledTable::new(table, "stop", ["judge"])))?;
//! assert_eq!((report.drawn, report.rows), (100, 500));
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod earlier;
mod form;
mod report;
mod texts;
mod width;

use std::path::PathBuf;

use falsum_calibration::labelling::{Strata, mean_scores};
use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_stats::{Rng, derive_seed};

pub(crate) use self::form::check_sheet;
use crate::inputs::labels::Versions;
use crate::inputs::labels::versions::rows_by_id;
use crate::inputs::tables::TableInput;
use crate::{FORMAT, Settings};
use earlier::Earlier;
pub use report::{Forecast, Report, Stratum};

const USUAL_COUNT: usize = 100;

/// Which rows to choose among, and how many.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// The rows, with at most one critic. Of several versions, an item is drawn with all its answers. The
    /// input's `labels` are an earlier sheet to add to, and its `label` names the column to fill in.
    pub versions: Versions,
    /// How many items to draw. By default as many as `width` needs, or else 100.
    pub count: Option<usize>,
    /// The width of the interval that is wanted, from end to end.
    pub width: Option<f64>,
    /// The columns that the labeller sees. By default those that hold texts.
    pub show: Vec<String>,
    /// Where to write the sheet.
    pub output: Option<PathBuf>,
    /// The seed of the draw, and the significance level of the interval.
    pub settings: Settings,
}

impl Request {
    /// A request for 100 items that writes no file.
    pub fn new(versions: impl Into<Versions>) -> Self {
        let (versions, settings) = (versions.into(), Settings::default());
        Self { versions, count: None, width: None, show: Vec::new(), output: None, settings }
    }

    fn check(&self) -> Result<()> {
        self.settings.check()?;
        if self.count == Some(0) {
            return Err(Error::usage("no row is asked for", "Give `--count` a number of rows, such as 100."));
        } else if let Some(width) = self.width.filter(|&width| !(0.0 < width && width < 1.0)) {
            let remedy = "Give `--width` a share between 0 and 1, such as 0.1 for 5 points either way.";
            return Err(Error::usage(format!("the width is {width}"), remedy));
        } else if self.versions.input.weight.is_some() {
            return Err(Error::usage("a sheet has its own design", "Leave out `--weight`."));
        }
        let input = &self.versions.input;
        if input.critics.is_empty() { Ok(()) } else { input.check_one_critic() }
    }
}

/// Draws the rows, and writes the sheet.
pub fn run(request: &Request) -> Result<Report> {
    request.check()?;
    let _guard = crate::guard_outputs();
    let input = &request.versions.input;
    request.output.as_deref().map(|path| check_sheet(path, &input.label, "`--labels`")).transpose()?;
    let mut aligned =
        request.versions.read_scores(&request.show.iter().map(String::as_str).collect::<Vec<_>>())?;
    let earlier = Earlier::read(&request.versions, &mut aligned)?;
    let ids = aligned.ids()?;
    rows_by_id(&ids)?;
    let forecast = request.width.map(|width| width::forecast(width, request, earlier.as_ref(), &mut aligned));
    let forecast = forecast.transpose()?;

    let taken = earlier.as_ref().map_or(&[][..], |earlier| &earlier.taken);
    let by_width =
        forecast.as_ref().map(|forecast| forecast.labels.unwrap_or(ids.len()).saturating_sub(taken.len()));
    let wanted = request.count.or(by_width).unwrap_or(USUAL_COUNT);
    let count = earlier.as_ref().map_or_else(|| Strata::count_for(wanted), |earlier| earlier.strata);
    let scores: Vec<_> = aligned.versions.iter().map(|version| version.scores()).collect();
    let scores = mean_scores(&scores, ids.len());
    let strata = Strata::new(&scores, count);
    earlier.as_ref().map(|earlier| earlier.check(&strata)).transpose()?;
    let round = earlier.as_ref().map_or(1, |earlier| earlier.round.saturating_add(1));
    let mut rng = Rng::stream(derive_seed(request.settings.seed, "sample"), round.into());
    let drawn = strata.draw(taken, wanted, &mut rng);
    if drawn.len() < wanted {
        let message = format!(
            "Only {} left to draw, so all are in the sheet.",
            counted(drawn.len(), "row was", "rows were")
        );
        aligned.findings.push(Finding::info(Code::EveryRowDrawn, message));
    }

    let shown = texts::shown(request, &mut aligned)?;
    let draw = form::Draw { strata: &strata, count, round, rows: &drawn };
    let sheet = form::sheet(&request.versions, &aligned, earlier.as_ref(), &draw, &shown, &mut rng)?;
    request.output.as_deref().map(|path| form::write(&sheet, &request.versions, path)).transpose()?;
    Ok(Report {
        format: FORMAT,
        versions: aligned.versions.iter().map(|version| version.name.clone()).collect(),
        critic: input.critics.first().map(|critic| critic.name.clone()),
        rows: ids.len(),
        round,
        drawn: drawn.len(),
        drawn_before: taken.len(),
        strata: Stratum::all(&strata, &scores, &[taken, &drawn].concat()),
        forecast,
        label: input.label.clone(),
        choices: form::choices(&request.versions),
        shown,
        output: request.output.as_ref().map(|path| path.display().to_string()),
        settings: request.settings,
        findings: aligned.findings,
        sheet: TableInput::from_table(sheet),
    })
}
