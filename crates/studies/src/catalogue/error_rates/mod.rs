//! Every interval, test and guarantee that Falsum states, on awkward data: its error beside its power.

mod critics;
mod fusion;
mod gates;
mod judgements;
mod labels;
mod retrievers;
mod routes;
mod suites;
mod tuning;

use super::prelude::*;

pub(super) const STUDY: StudyPlan = StudyPlan {
    name: "error-rates",
    title: "How often each interval, test and guarantee is wrong",
    parts: &[
        // Retrievers
        retrievers::CASES,
        retrievers::MEANS,
        retrievers::DIFFERENCES,
        retrievers::LOOKS,
        retrievers::FAMILIES,
        retrievers::TREC_PAIRS,
        // Gates
        gates::RETRIEVERS,
        gates::RERANKERS,
        // Fusion
        fusion::TUNING,
        // Suites and judgements
        suites::SEEDS,
        suites::COLLECTIONS,
        suites::TABLE,
        suites::MERGED,
        judgements::SIMULATED,
        judgements::LLMJUDGE,
        // Critics and judges
        critics::RARE_BAD_ANSWERS,
        critics::CRITIC_FIGURES,
        critics::RECALIBRATED,
        critics::CRITIC_PANELS,
        critics::CRITIC_TESTS,
        critics::CRITIC_BARS,
        critics::ECE_OF_CHANCE,
        critics::JUDGE_AGREEMENT,
        critics::JUDGE_TESTS,
        critics::JUDGE_ORDERS,
        critics::JUDGE_SLICES,
        critics::JUDGE_CHECKS,
        critics::AUDIT_PROBES,
        // Routing
        routes::USUAL,
        routes::GRID,
        routes::AGAIN,
        tuning::INTERVALS,
        // Labels
        labels::USUAL,
        labels::GRID,
        labels::SHAPES,
        labels::CHOSEN,
        labels::CHANGES,
        labels::ROUNDS,
        labels::RAGTRUTH,
        labels::MTRAG,
    ],
};
