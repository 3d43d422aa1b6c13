//! The verbs of `falsum claim`. Those that run another command are given a [`Recompute`] to do it.

mod exchange;
mod guard;
mod inspect;
mod lifecycle;
mod overview;

use crate::report::report;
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
