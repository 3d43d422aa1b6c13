//! Falsum tells people who build search and RAG whether a number holds up.
//!
//! Each module is one command of the `falsum` binary: a function from a request to a report. A request
//! takes paths or data in memory, from [`inputs`]. A report serialises to the JSON that `--json` prints.
//! A FAIL is a report's [`Verdict`]; an [`Error`] means that there is no result.
//!
//! ```
//! use falsum::inputs::runs::{Qrels, QrelsInput, Run, RunInput};
//! use falsum::{Verdict, gate};
//!
//! // A system that gives every query the same answer, which is right for most of them.
//! let golds = [("q1", "faq", 1), ("q2", "faq", 1), ("q3", "faq", 1), ("q4", "prices", 1), ("q5", "jobs", 1)];
//! let run = Run::from_rankings(golds.map(|(query, ..)| (query, ["faq"])))?;
//! let request = gate::Request::new(QrelsInput::memory(Qrels::from_grades(golds)?), RunInput::memory("lazy", run));
//!
//! let ruling = gate::run(&request)?.ruling;
//! assert_eq!((ruling.real_mean, ruling.verdict), (0.6, Verdict::Fail));
//! # Ok::<(), falsum::Error>(())
//! ```

mod args;
#[doc(hidden)]
pub mod call;
pub mod claim;
#[doc(hidden)]
pub mod cli;
mod mcp;
mod serve;

#[doc(hidden)]
pub use falsum_commands::guard_outputs;
pub use falsum_commands::route::Router;
pub use falsum_commands::{
    FORMAT, Report, Settings, answers, audit, cache, calibrate, compare, data, doctor, embed, estimate, eval,
    evidence, fuse, gate, inputs, judge, judging, ledger, lock, rerank, retrieve, route, sample, score, tune,
};
pub use falsum_evidence::{Code, Error, ErrorKind, EvidenceClass, Finding, Level, Outcome, Result, Verdict};
pub use falsum_studies::{demo, report, study};
