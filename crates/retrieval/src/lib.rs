//! Runs, judgements, measures, the four-null gate and comparisons. Internal to Falsum: use the
//! `falsum` crate.
//!
//! A [`Run`] ranks documents for each query, and [`Qrels`] grades them. A measure needs only the
//! places of the judged documents, so a run is first reduced to a [`JudgedRun`], which stays small
//! however deep the run is. An [`Evaluation`] scores that, query by query.
//!
//! ```
//! use falsum_retrieval::{Evaluation, JudgedRun, Measure, Qrels, Run};
//!
//! let qrels = Qrels::from_grades([("q1", "b", 1), ("q2", "c", 2)])?;
//! let run = Run::from_rankings([("q1", ["a", "b"]), ("q2", ["c", "a"])])?;
//! let judged = JudgedRun::new(&run, &qrels);
//! let measure: Measure = "RR@10".parse()?;
//! let scores = Evaluation::new(&qrels, &judged, &[0, 1]).scores(&measure);
//! assert_eq!(measure.aggregate(&scores), 0.75);
//! # Ok::<(), falsum_evidence::Error>(())
//! ```

pub mod compare;
pub mod fusion;
pub mod gate;
pub mod pooling;

mod evaluation;
mod grid;
mod ids;
mod interval;
mod judged;
mod measure;
mod qrels;
mod ranking;
mod run;

pub use evaluation::Evaluation;
pub use grid::{Grid, Scope};
pub use ids::Ids;
pub use interval::IntervalMethod;
pub use judged::{JudgedRanking, JudgedRun};
pub use measure::{Aggregation, Gain, Kind, Measure, RankedHit, Scorer};
pub use qrels::{Grade, Judgement, Qrels, QrelsBuilder, SubtopicJudgement};
pub use ranking::{Candidate, Ranking};
pub use run::{Hit, Run};
