//! What `calibrate`, `judge` and `audit` state. A column of errors has `misses` or `false` in its name.

mod calibrate;
mod judges;
mod population;
mod probes;
mod tally;

use crate::catalogue::prelude::*;

pub(super) const RARE_BAD_ANSWERS: PartPlan = PartPlan {
    name: "rare-bad-answers",
    title: "The intervals of AUROC, the Brier score and log loss, with about 7 bad answers in 120",
    rows: "critic",
    method: "2,000 samples a row, from a made-up population of 40,000 whose own figures are the truth.",
    work: Work::Pure,
    measure: calibrate::rare_bad_answers,
};

pub(super) const CRITIC_FIGURES: PartPlan = PartPlan {
    name: "critic-figures",
    title: "Every interval of one critic in `calibrate`",
    rows: "figure and sample",
    method: "The nine critics of `rare-bad-answers`, each with 6% and with 40% of items bad: 18 kinds of data, and \
             2,000 intervals or more from each. Clusters have geometric sizes, and differ in their share of bad \
             items and in how hard they are. Large ones are harder. The worst of 18 is too high by chance alone.",
    work: Work::FullSize,
    measure: calibrate::figures,
};

pub(super) const RECALIBRATED: PartPlan = PartPlan {
    name: "recalibrated",
    title: "The cross-validated intervals of `calibrate --recalibrate`",
    rows: "figure and sample",
    method: "An overconfident critic, with 6% and with 40% of items bad, under each method: 1,000 intervals or more \
             from each. The truth is what the map that would be saved scores on the whole population.",
    work: Work::FullSize,
    measure: calibrate::recalibrated,
};

pub(super) const CRITIC_PANELS: PartPlan = PartPlan {
    name: "critic-panels",
    title: "The intervals of several critics in `calibrate`",
    rows: "figure and sample",
    method: "Five equally good critics, which give scores or votes and are unrelated or near copies, with 6% and with \
             40% of items bad: 10 kinds of data, and 1,000 intervals or more from each. The leader has the lowest \
             Brier score in the sample.",
    work: Work::FullSize,
    measure: calibrate::panels,
};

pub(super) const CRITIC_TESTS: PartPlan = PartPlan {
    name: "critic-tests",
    title: "How often `calibrate` tells critics apart",
    rows: "critics and sample",
    method: "1,000 samples a row. A false gap is any among the ten pairs of five equal critics. A real gap is between \
             a critic and its like that guesses on half of the items.",
    work: Work::FullSize,
    measure: calibrate::tests,
};

pub(super) const ECE_OF_CHANCE: PartPlan = PartPlan {
    name: "ece-of-chance",
    title: "How often ECE is above what `calibrate` says that chance gives",
    rows: "sample",
    method: "1,000 samples a cell, of a calibrated critic and of one whose evidence counts three times over.",
    work: Work::Pure,
    measure: calibrate::ece_of_chance,
};

pub(super) const JUDGE_AGREEMENT: PartPlan = PartPlan {
    name: "judge-agreement",
    title: "The intervals of `judge agree`, and of the agreement among three raters",
    rows: "figure and sample",
    method: "Seven kinds of grades, from a rare yes to measurements, and 1,000 intervals or more from each. Every grader \
             sees an item's worth through noise of their own. Clusters are as in `critic-figures`.",
    work: Work::FullSize,
    measure: judges::agreement,
};

pub(super) const JUDGE_TESTS: PartPlan = PartPlan {
    name: "judge-tests",
    title: "How often `judge agree` tells judges apart",
    rows: "grades and sample",
    method: "1,000 samples a row, by κ for yes or no, and otherwise by ρ. A false gap is any among three equal judges. \
             A real gap is between a judge and its like that guesses on half of the items.",
    work: Work::Pure,
    measure: judges::tests,
};

pub(super) const JUDGE_SLICES: PartPlan = PartPlan {
    name: "judge-slices",
    title: "How often `judge check --by` fails a judge",
    rows: "slices",
    method: "1,000 tables a cell. The fair judge tosses a coin. With five checks, it also changes 5% of its verdicts when \
             asked again, differs from a second judge on 10%, and ranks three equal systems. In the biased slice, the \
             first place wins 90%. A FAIL is any in a slice, or that of position on all the rows: the other checks of \
             all the rows are fixed rules, and state no error rate.",
    work: Work::FullSize,
    measure: judges::slices,
};

pub(super) const JUDGE_CHECKS: PartPlan = PartPlan {
    name: "judge-checks",
    title: "The tests of position and of a stable lead, in `judge check` and `audit`",
    rows: "sample",
    method: "1,000 tables a cell. The biased judge takes the first place 75% of the time. Ratings are whole, have a \
             deviation of 1 and stop at 5, and the real lead is half a point.",
    work: Work::FullSize,
    measure: judges::whole_tables,
};

pub(super) const AUDIT_PROBES: PartPlan = PartPlan {
    name: "audit-probes",
    title: "The probes `chance`, `fair-baseline` and `power` of `audit`",
    rows: "baseline and sample",
    method: "1,000 results a cell. The real gains are to 0.15, 0.65, 0.97 and 0.998. The rival is measured on as many \
             items, and errs independently. `power` advises by the normal approximation, for 80%.",
    work: Work::FullSize,
    measure: probes::audit,
};

pub(super) const CRITIC_BARS: PartPlan = PartPlan {
    name: "critic-bars",
    title: "The verdict of `calibrate --min auroc=…`",
    rows: "critic and sample",
    method: "1,000 samples a cell. For a false verdict, the true AUROC is just at the bar. After INCONCLUSIVE, the advised \
             number of labels is gathered if it is 2,000 or less, and the question is asked once more.",
    work: Work::FullSize,
    measure: calibrate::bars,
};

pub(super) const JUDGE_ORDERS: PartPlan = PartPlan {
    name: "judge-orders",
    title: "The interval of Kendall's τ in `judge agree --run`",
    rows: "systems and queries",
    method: "1,000 sets of systems a row, and 200 resamples. Their true means have a deviation of 0.03 or 0.15, and the \
             judge's are off by 0.4 of that. A query's score has a deviation of 0.18.",
    work: Work::FullSize,
    measure: judges::orders,
};
