//! Runs and judgements: where they come from, how they are read, and what could overturn their figures.

mod by_measure;
mod doubts;
mod groups;
mod held;
mod human;
mod load;
mod sources;

pub use by_measure::ByMeasure;
pub use doubts::Doubts;
pub use falsum_data::runs::{
    Duplicates, Missing, NoAnswer, Options as RunOptions, Pairs, RankBy, ScorePrecision,
};
pub use falsum_retrieval::{Aggregation, Grade, Measure, Qrels, Run};
pub use groups::QueryGroups;
pub use human::{CorrectedRun, Judges, Means};
pub use sources::{QrelsInput, RunInput};

pub(crate) use groups::Groups;
pub(crate) use held::Held;
pub(crate) use human::DoublyJudged;
pub(crate) use load::{Judged, JudgedInput, Whole};
