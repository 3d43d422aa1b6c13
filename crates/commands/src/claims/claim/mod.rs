//! The verbs of `falsum claim`. Those that run another command are given a [`Recompute`] to do it.

mod exchange;
mod guard;
mod inspect;
mod lifecycle;
mod overview;

pub use exchange::{ExportReport, ExportRequest, VerifyReport, VerifyRequest, export, verify};
pub use falsum_claims::claim::{
    Agreement, Change, Check, Course, Criterion, Difference, Direction, Hook, HookChange, Judgement,
    LockSummary, PastRun, Project, Replay, ReplayedFigure, Ruling, RunSummary, Score, ScoreStatus, Standing,
    State, Trend,
};
#[doc(hidden)]
pub use falsum_claims::claim::{Job, Method, Recompute, Recomputed};
pub use guard::{GuardReport, GuardRequest, HookAction, HookReport, HookRequest, guard, hook};
pub use inspect::{
    DiffReport, DiffRequest, TrendReport, TrendRequest, WhyReport, WhyRequest, diff, trend, why,
};
pub use lifecycle::{
    InitReport, InitRequest, LockReport, LockRequest, ReplayReport, ReplayRequest, RunReport, RunRequest,
    VerdictReport, VerdictRequest, init, lock, replay, run, verdict,
};
pub use overview::{ListReport, ListRequest, ScoreReport, ScoreRequest, StatsReport, list, score, stats};

/// Implements [`crate::Report`] for reports with a `findings` field, and an outcome if one is given.
macro_rules! report {
    ($report:ty $(, |$this:ident| $outcome:expr)?) => {
        impl crate::Report for $report {
            fn findings(&self) -> &[falsum_evidence::Finding] {
                &self.findings
            }

            $(fn outcome(&self) -> falsum_evidence::Outcome {
                let $this = self;
                $outcome
            })?
        }
    };
}
use report;
