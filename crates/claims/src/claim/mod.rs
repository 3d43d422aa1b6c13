//! Claims that are locked before their result is seen.
//!
//! A claim is a folder, `.falsify/NAME`, with a spec in it. [`lock`] hashes the spec and the
//! evaluation data, [`run`] measures the system's output, and [`verdict`] holds the figures to the
//! locked criteria. Each step is sealed in the ledger, and that history decides what a pass is
//! worth: which attempt it is, and whether its terms were loosened on the way. [`replay`] computes
//! the figures again, through a [`Recompute`] where the spec names one of Falsum's commands.
//!
//! The files are the Falsification Engine's, so either tool opens the other's folders.

mod criterion;
mod diff;
mod export;
mod guard;
mod history;
mod hook;
mod inputs;
mod lock;
mod locked;
mod lookup;
mod owned;
mod project;
mod reading;
mod recompute;
mod replay;
mod run;
mod score;
mod spec;
mod standing;
mod templates;
mod trend;
mod verdict;
mod verify;

pub use criterion::{Criterion, Direction, shown};
pub use diff::{Change, Difference, diff, diff_files};
pub use export::{Selection, export};
pub use guard::{contradicted, without_comments};
pub use hook::{Hook, HookChange, install_hook, uninstall_hook};
pub use lock::{LockSummary, lock};
pub(crate) use owned::refusal_to_replace;
pub use project::Project;
pub use recompute::{Job, Method, Recompute, Recomputed};
pub use replay::{Agreement, Replay, ReplayedFigure, replay};
pub use run::{RunSummary, run};
pub use score::{Score, ScoreStatus, score};
pub use spec::DEFAULT_KIND;
pub use standing::{Standing, State, explain, survey, survey_by_age};
pub use templates::init;
pub use trend::{Course, PastRun, Trend, past_runs, trend};
pub use verdict::{Check, Judgement, Ruling, verdict};
pub use verify::verify_export;
