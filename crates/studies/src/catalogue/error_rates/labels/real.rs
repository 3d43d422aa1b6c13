//! Real answers, real judges and people's labels, all but 100 of them hidden.

use std::collections::BTreeMap;

use falsum_commands::score::Critic;
use serde_json::Value;

use super::world::*;
use super::*;
use crate::catalogue::grounding::{self, answers};
use crate::catalogue::labelled::every_score;

pub(in crate::catalogue::error_rates) const RAGTRUTH: PartPlan = PartPlan {
    name: "labels-ragtruth",
    title: "RAGTruth with 100 labels, and `ungrounded` as the judge",
    rows: "rate or change",
    method: "The 720 held-out answers and summaries of the `grounding` study. The first row hides all but 100 of their \
             labels, 1,000 times. One model has only about 120 of them, so in each other row a draw is a table of 1,000 \
             items, taken from the model's own with replacement, of which 100 are labelled. The truth is that of all the \
             real items. Widths are shares of that of 100 random labels alone.",
    work: Work::Lengthy,
    measure: ragtruth,
};

pub(in crate::catalogue::error_rates) const MTRAG: PartPlan = PartPlan {
    name: "labels-mtrag",
    title: "MTRAG with 100 labels, and the judges that it comes with",
    rows: "judge, and rate or change",
    method: "As for RAGTruth, on 159 turns that three systems answered (Katsis et al. 2025). `rl_f` is ragas's \
             faithfulness, and `rb_llm` an LLM's comparison with the reference, which it therefore favours. Bad means \
             that people's median rating of faithfulness is under 4.",
    work: Work::FullSize,
    measure: mtrag,
};

const LABELS: usize = 100;
const TABLE: usize = 1000;

/// Each model's label and score, by item.
type Models<'a> = BTreeMap<&'a str, BTreeMap<&'a str, (f64, Option<f64>)>>;

fn ragtruth(lab: &Lab, sheet: &mut Sheet) -> Result<()> {
    let mut all = answers::QA.held_out(usize::MAX, sheet)?;
    all.extend(answers::SUMMARY.held_out(grounding::SUMMARIES, sheet)?);
    let scores =
        every_score(&grounding::scored(&all, &[Critic::Ungrounded], lab, sheet)?, Critic::Ungrounded)?;
    let mut models = Models::new();
    for (answer, &score) in all.iter().zip(&scores) {
        models
            .entry(&answer.model)
            .or_default()
            .insert(&answer.source, (f64::from(answer.is_bad), Some(score)));
    }
    let truth = all.iter().map(|answer| f64::from(answer.is_bad)).collect();
    put_real(
        sheet,
        "all answers",
        &[Answers { truth, scores: scores.into_iter().map(Some).collect() }],
        false,
    );
    let changes = [
        ["llama-2-7b-chat", "llama-2-13b-chat"],
        ["llama-2-7b-chat", "llama-2-70b-chat"],
        ["llama-2-70b-chat", "mistral-7B-instruct"],
        ["llama-2-70b-chat", "gpt-4-0613"],
        ["gpt-3.5-turbo-0613", "gpt-4-0613"],
    ];
    put_models(sheet, "", &models, &changes);
    Ok(())
}

fn mtrag(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let file = answers::values::<Value>("mtrag/human_evaluations.json", sheet)?.pop().unwrap_or_default();
    for judge in ["rl_f", "rb_llm"] {
        let (mut models, mut all) = (Models::new(), Answers::default());
        for evaluation in file["evaluations"].as_array().into_iter().flatten() {
            let known = evaluation["model_id"].as_str().zip(evaluation["task_id"].as_str());
            let damaged = || Error::input("an evaluation lacks its ids or its ratings", "Fetch MTRAG again.");
            let ((model, task), is_bad) =
                known.zip(answers::is_unfaithful(evaluation)).ok_or_else(damaged)?;
            let score =
                evaluation["annotations"][judge]["composite"]["value"].as_f64().map(|good| 1.0 - good);
            models.entry(model).or_default().insert(task, (f64::from(is_bad), score));
            all.truth.push(f64::from(is_bad));
            all.scores.push(score);
        }
        put_real(sheet, &format!("{judge}, all answers"), &[all], false);
        let changes = [["llama-3.1-405b-instruct", "gpt-4o"], ["gpt-4o", "reference"]];
        put_models(sheet, &format!("{judge}, "), &models, &changes);
    }
    Ok(())
}

fn put_models(sheet: &mut Sheet, prefix: &str, models: &Models<'_>, changes: &[[&str; 2]]) {
    let alone = models.keys().map(|&model| vec![model]);
    for names in alone.chain(changes.iter().map(|pair| pair.to_vec())) {
        let own: Vec<_> = names.iter().filter_map(|name| models.get(*name)).collect();
        let version = |model: &&BTreeMap<&str, (f64, Option<f64>)>| {
            let shared = model.iter().filter(|(item, _)| own.iter().all(|other| other.contains_key(**item)));
            let (truth, scores) = shared.map(|(_, &answer)| answer).unzip();
            Answers { truth, scores }
        };
        let versions: Vec<_> = own.iter().map(version).collect();
        put_real(sheet, &format!("{prefix}{}", names.join(" to ")), &versions, true);
    }
}

fn put_real(sheet: &mut Sheet, row: &str, versions: &[Answers], is_resampled: bool) {
    let items = versions[0].truth.len();
    let overall = |value: fn(&Answers) -> Vec<f64>| {
        let means: Vec<_> =
            versions.iter().map(|version| falsum_stats::mean(&value(version)).unwrap_or(0.0)).collect();
        means.get(1).map_or(means[0], |new| new - means[0])
    };
    let truth = overall(|version| version.truth.clone());
    sheet.put(row, "truth", Figure::number(truth, items));
    let judged = overall(|version| version.scores.iter().flatten().copied().collect());
    sheet.put(row, "judge alone", Figure::number(judged, items));
    let draw = |rng: &mut Rng| {
        let rows: Vec<_> =
            if is_resampled { (0..TABLE).map(|_| rng.below(items)).collect() } else { (0..items).collect() };
        three_ways(&versions.iter().map(|version| version.only(&rows)).collect::<Vec<_>>(), LABELS, None, rng)
    };
    put_intervals(sheet, row, truth, &draws(row, draw));
}
