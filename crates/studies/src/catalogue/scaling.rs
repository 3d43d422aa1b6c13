//! T4: what each further critic adds, and what it costs.

use falsum_commands::score::{Critic, CriticOptions};

use super::labelled::{
    BEGIN_SAMPLE, BEGIN_TEST, FEVER_TEST, LOCAL, LabelledSet, OUR_SIXTEEN, WICE, score_with,
};
use super::prelude::*;
use super::recorded::{PUBLISHED_CRITICS, SMOLLM};

pub(super) const STUDY: StudyPlan = StudyPlan {
    name: "scaling",
    title: "T4: what each further critic adds",
    parts: &[
        PartPlan {
            name: "sixteen",
            title: "The published size: 16 candidates",
            rows: "critics",
            method: "Critics are stacked cheapest first, on the rows that all four scored. \
                     Routing takes the one with the lowest Brier score: in sample, \
                     as published, and held out, where the other rows choose for each row. The curve saturates at the \
                     first stack that no later one beats, held out. Costs are the published guesses. The set is our \
                     own, model-labelled, and the LLM is SmolLM2-1.7B-Instruct where the published one was qwen2.5:3b.",
            work: Work::SmallSample,
            measure: sixteen,
        },
        PartPlan {
            name: "begin-sample",
            title: "200 rows of BEGIN test, with an LLM",
            rows: "critics",
            method: "The same stacks, on human labels.",
            work: Work::SmallSample,
            measure: |lab, sheet| with_llm(&BEGIN_SAMPLE, lab, sheet),
        },
        PartPlan {
            name: "begin-test",
            title: "BEGIN test",
            rows: "critics",
            method: "The critics that need no server, on every row.",
            work: Work::FullSize,
            measure: |lab, sheet| local(&BEGIN_TEST, lab, sheet),
        },
        PartPlan {
            name: "fever-test",
            title: "FEVER-Symmetric test",
            rows: "critics",
            method: "As for BEGIN test.",
            work: Work::FullSize,
            measure: |lab, sheet| local(&FEVER_TEST, lab, sheet),
        },
        PartPlan {
            name: "wice",
            title: "WiCE",
            rows: "critics",
            method: "As for BEGIN test. A claim's rows are held out together.",
            work: Work::FullSize,
            measure: |lab, sheet| local(&WICE, lab, sheet),
        },
        PartPlan {
            name: "cost",
            title: "What the local critics really cost",
            rows: "critic",
            method: "Time for an item on the 200 rows of BEGIN test, without caches or the model's loading. The two \
                     NLI critics share one pass.",
            work: Work::Timing,
            measure: |lab, sheet| cost(&BEGIN_SAMPLE, &LOCAL, BEGIN_SAMPLE.options(&lab.uncached()), sheet),
        },
        PartPlan {
            name: "llm-cost",
            title: "What the LLM critics really cost",
            rows: "critic",
            method: "Time for an item on the 16 candidates, with SmolLM2-1.7B-Instruct (Q4_0) in Ollama on the same \
                     processor.",
            work: Work::Timing,
            measure: |lab, sheet| {
                cost(&OUR_SIXTEEN, &[Critic::Llm, Critic::Red], SMOLLM.live(&OUR_SIXTEEN, lab)?, sheet)
            },
        },
    ],
};

const IN_SAMPLE: &str = "routed, in sample";
const HELD_OUT: &str = "routed, held out";
const NAIVE: &str = "plain mean";

fn sixteen(lab: &Lab, sheet: &mut Sheet) -> Result<()> {
    with_llm(&OUR_SIXTEEN, lab, sheet)?;
    for (size, (routed, naive)) in (1..).zip([(0.688, 0.688), (0.938, 0.688), (1.0, 0.875), (1.0, 0.938)]) {
        sheet.published(&size.to_string(), [(IN_SAMPLE, routed), (NAIVE, naive)]);
    }
    OUR_SIXTEEN.qualify(sheet);
    Ok(())
}

fn with_llm(set: &LabelledSet, lab: &Lab, sheet: &mut Sheet) -> Result<()> {
    let scored = SMOLLM.scored(set, lab, sheet)?;
    for (size, cost) in (1..).zip([1, 11, 111, 211]) {
        let mut guess = Figure::count(cost, 1);
        guess.evidence = falsum_evidence::EvidenceClass::Assumption;
        sheet.put(size, "relative cost", guess);
    }
    stacks(set, &scored, &PUBLISHED_CRITICS, sheet)
}

fn local(set: &LabelledSet, lab: &Lab, sheet: &mut Sheet) -> Result<()> {
    let scored = set.scored(lab, sheet)?;
    stacks(set, &scored, &LOCAL, sheet)
}

/// Stacks compare only on the same rows, and an LLM leaves some unscored.
fn scored_by_all(scored: &TableInput, critics: &[Critic]) -> Result<TableInput> {
    let table = scored.in_memory().ok_or_else(|| Error::unexpected("the scores weren't kept"))?;
    let columns =
        critics.iter().map(|critic| table.column(critic.name())?.numbers()).collect::<Result<Vec<_>>>()?;
    let rows: Vec<_> =
        (0..table.len()).filter(|&row| columns.iter().all(|scores| scores[row].is_some())).collect();
    Ok(TableInput::from_table(table.select(&rows)))
}

fn stacks(set: &LabelledSet, scored: &TableInput, critics: &[Critic], sheet: &mut Sheet) -> Result<()> {
    let scored = &scored_by_all(scored, critics)?;
    let mut best: Option<(usize, Figure)> = None;
    for size in 1..=critics.len() {
        let report = set.calibrate(scored, &critics[..size], 10)?;
        let accuracy = |of: &falsum_commands::calibrate::Assessment| {
            Figure::number(of.figures.accuracy, of.n).within(of.ci.accuracy)
        };
        let [in_sample, held_out, naive] = match &report.panel {
            Some(panel) => [
                Figure::estimate(panel.best.in_sample_accuracy, panel.n),
                Figure::estimate(panel.best.held_out_accuracy, panel.n),
                accuracy(&panel.naive.assessment),
            ],
            None => [(); 3].map(|()| accuracy(&report.critics[0].assessment)),
        };
        if best.as_ref().is_none_or(|(_, best)| held_out.as_number() > best.as_number()) {
            best = Some((size, held_out.clone()));
        }
        sheet.put(size, "adds", Figure::word(critics[size - 1], held_out.n));
        sheet.put(size, IN_SAMPLE, in_sample).put(size, HELD_OUT, held_out).put(size, NAIVE, naive);
    }
    if let Some((size, figure)) = best {
        sheet.put(size, "saturates", Figure::word("here", figure.n));
    }
    sheet.plot("accuracy", [HELD_OUT, NAIVE], None);
    Ok(())
}

fn cost(set: &LabelledSet, critics: &[Critic], options: CriticOptions, sheet: &mut Sheet) -> Result<()> {
    let table = TableInput::from_table(set.table(sheet)?);
    let report = score_with(table, critics, options, sheet)?;
    for (critic, cost) in critics.iter().filter_map(|critic| report.timings.get_key_value(critic)) {
        sheet.put(
            critic,
            "milliseconds",
            Figure::number(cost.seconds_per_item.map(|seconds| 1e3 * seconds), cost.computed),
        );
    }
    sheet.hardware = Some(super::speed::hardware());
    Ok(())
}
