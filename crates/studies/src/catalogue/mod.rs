//! Every study, one module each. `labelled` and `recorded` hold the data that several share.

mod coverage;
mod critics;
mod error_rates;
mod gate_errors;
mod goodhart;
mod grounding;
mod labelled;
mod lattice;
mod negation;
mod recorded;
mod retrieval;
mod routing;
mod scaling;
mod snli;
mod spam;
mod speed;
mod transfer;

use crate::plan::StudyPlan;

/// In the order of the gathered report.
pub(crate) const STUDIES: &[StudyPlan] = &[
    retrieval::STUDY,
    error_rates::STUDY,
    gate_errors::STUDY,
    coverage::STUDY,
    lattice::STUDY,
    grounding::STUDY,
    critics::STUDY,
    transfer::STUDY,
    scaling::STUDY,
    goodhart::STUDY,
    routing::PROMISE,
    routing::BEGIN,
    snli::STUDY,
    spam::STUDY,
    negation::STUDY,
    speed::STUDY,
];

mod prelude {
    pub(super) use falsum_commands::Settings;
    pub(super) use falsum_commands::inputs::tables::TableInput;
    pub(super) use falsum_evidence::{Error, Result};

    pub(super) use crate::Lab;
    pub(super) use crate::figure::Figure;
    pub(super) use crate::own_data::{own_data, own_table};
    pub(super) use crate::plan::{PartPlan, StudyPlan, Work};
    pub(super) use crate::sheet::Sheet;
}
