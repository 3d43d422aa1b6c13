//! Every interval, test and guarantee that Falsum states, on awkward data: its error beside its power.

use super::prelude::*;

pub(super) const STUDY: StudyPlan = StudyPlan {
    name: "error-rates",
    title: "How often each interval, test and guarantee is wrong",
    parts: &[
        // Retrievers

        // Gates

        // Suites and judgements

        // Critics and judges

        // Routing

        // Labels
    ],
};
