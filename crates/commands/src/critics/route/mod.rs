//! `falsum route`: a cascade of critics, cheapest first, that keeps a promise about its errors.
//!
//! ```
//! use falsum_commands::inputs::labels::{LabelledTable, ScoredTable};
//! use falsum_commands::inputs::tables::TableInput;
//! use falsum_commands::route::{self, ApplyRequest, Decision, FitRequest};
//!
//! let labelled = TableInput::memory("labelled")
//!     .with_numbers("stop", [0.0, 1.0].repeat(30))?
//!     .with_numbers("judge", [0.1, 0.9].repeat(30))?;
//! let fit = route::fit(&FitRequest::new(LabelledTable::new(labelled, "stop", ["judge"]), 0.05))?;
//! let policy = fit.policy.expect("60 items without an error show 5% at 95%");
//!
//! let new = TableInput::memory("new").with_numbers("judge", [Some(0.95), None])?;
//! let routed = route::apply(&ApplyRequest::new(policy, ScoredTable::new(new)))?;
//! assert_eq!(routed.decisions, [Decision::Stop, Decision::Defer]);
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

mod apply;
mod findings;
mod fit;
mod policy;
mod report;
mod request;
mod router;
mod row;
mod watch;

pub use apply::{ApplyReport, ApplyRequest, Decision, StageWork, apply};
pub use falsum_calibration::route::Promise;
pub use fit::fit;
pub use policy::{Policy, PolicyInput, PolicyStage};
pub use report::{Candidate, FitBounds, FitIntervals, FitReport, OwnScale, StageReport};
pub use request::FitRequest;
pub use router::{Router, RouterOptions};
pub use row::{Opinion, Routed, Row, Task};

/// How often scores of one distribution may be taken for scores of two, over all the critics compared.
const FALSE_ALARMS: f64 = 0.01;
