//! Whether the critics catch unsupported statements in real answers, and point at them.

pub(super) mod answers;

use falsum_calibration::route::Rows;
use falsum_commands::calibrate::{self, Assessment};
use falsum_commands::inputs::labels::LabelledTable;
use falsum_commands::score::{self, Critic};

use super::labelled::{every_score, options, score_with};
use super::prelude::*;
use super::routing::{certified, problem, splits};
use answers::{Answer, AnswerSet};

const GROUNDING: [Critic; 2] = [Critic::Novel, Critic::Ungrounded];
const LOCAL: [Critic; 6] = [
    Critic::Keywords,
    Critic::Novel,
    Critic::Distance,
    Critic::Contradiction,
    Critic::Unsupported,
    Critic::Ungrounded,
];
const CHECKED: usize = 6;
const SAMPLED: usize = 40;
pub(super) const SUMMARIES: usize = 300;
const WHOLE: usize = usize::MAX;
/// Of `novel` and `ungrounded`.
const COSTS: [f64; 2] = [1.0, 1000.0];
/// Vectara's balanced accuracy on RAGTruth QA, for HHEM-2.1-Open and for GPT-4.
const PUBLISHED_ON_QA: f64 = 0.74;

const fn lengthy(
    name: &'static str,
    title: &'static str,
    method: &'static str,
    measure: fn(&Lab, &mut Sheet) -> Result<()>,
) -> PartPlan {
    PartPlan { name, title, rows: "critic", method, work: Work::Lengthy, measure }
}

pub(super) const STUDY: StudyPlan = StudyPlan {
    name: "grounding",
    title: "Unsupported statements in real answers",
    parts: &[
        lengthy(
            "ragtruth-qa",
            "RAGTruth: six LLMs' answers to questions",
            "`score` with the source and the answer alone, then `calibrate`, with each source as one cluster. Every set \
             is split by a hash of its sources: the critics' settings were chosen on one half, and these are all the \
             answers of the other. An answer is bad if people marked a span of it (Niu et al. 2024). Balanced accuracy \
             is at the cut of 0.5; the published one is Vectara's for HHEM-2.1-Open and for GPT-4, on other rows. The \
             last column is how often a bad answer's worst sentence overlaps a marked span.",
            |lab, sheet| {
                held_out(answers::QA, WHOLE, lab, sheet)?;
                sheet.published(Critic::Ungrounded.name(), [("balanced accuracy", PUBLISHED_ON_QA)]);
                Ok(())
            },
        ),
        lengthy(
            "ragtruth-summary",
            "RAGTruth: summaries of news",
            "As for RAGTruth's questions, on a random 300 of the 510 held-out summaries.",
            |lab, sheet| held_out(answers::SUMMARY, SUMMARIES, lab, sheet),
        ),
        lengthy(
            "wice-pages",
            "WiCE: a claim against the whole page that it cites",
            "As for RAGTruth. Bad means not fully supported (Kamoi et al. 2023).",
            |lab, sheet| held_out(answers::WICE, WHOLE, lab, sheet),
        ),
        lengthy(
            "begin",
            "BEGIN test: replies in a dialogue",
            "As for RAGTruth. Bad means not fully attributable (Dziri et al. 2022). That includes small talk and \
             questions, which these critics pass because they claim nothing.",
            |lab, sheet| held_out(answers::BEGIN, WHOLE, lab, sheet),
        ),
        lengthy(
            "mtrag",
            "MTRAG: answers in RAG conversations",
            "As for RAGTruth. Bad means that people's median rating of faithfulness is under 4 (Katsis et al. 2025). \
             The 27 answers without a passage have no source to check, and are left out.",
            |lab, sheet| held_out(answers::MTRAG, WHOLE, lab, sheet),
        ),
        lengthy(
            "fever",
            "FEVER-Symmetric test: claims with one thing changed",
            "As for RAGTruth. Bad means refuted (Schuster et al. 2019).",
            |lab, sheet| held_out(answers::FEVER, WHOLE, lab, sheet),
        ),
        PartPlan {
            name: "route",
            title: "From `novel` to `ungrounded`, on RAGTruth's questions",
            rows: "error bound and policy",
            method: "Means of 200 seeded splits of the held-out answers: a policy is fitted on one half at 95% \
                     confidence, and scored on the other. A refusal has no coverage and no cost. `novel` costs 1 and \
                     `ungrounded` 1,000, which is about the ratio of their times.",
            work: Work::Lengthy,
            measure: route,
        },
        PartPlan {
            name: "samples",
            title: "AUROC of every local critic, on 40 answers of each set",
            rows: "set",
            method: "Random answers of each held-out half. `contradiction` and `unsupported` read the whole answer at \
                     once. RAGTruth's third task describes a business from its record in JSON; no setting was chosen on it.",
            work: Work::FullSize,
            measure: samples,
        },
        PartPlan {
            name: "check",
            title: "Mean P(stop) on six answers of each set",
            rows: "set",
            method: "Too few to say how good a critic is, and enough for a quick check that its scores haven't moved.",
            work: Work::SmallSample,
            measure: mean_scores,
        },
    ],
};

pub(super) fn scored(
    answers: &[Answer],
    critics: &[Critic],
    lab: &Lab,
    sheet: &mut Sheet,
) -> Result<score::Report> {
    let mut options = options(lab, "source", "answer");
    options.explain = true;
    score_with(answers::table(answers)?, critics, options, sheet)
}

fn calibrated(scored: &score::Report) -> Result<calibrate::Report> {
    let names = scored.critics.keys().map(|critic| critic.name());
    let mut request = calibrate::Request::new(LabelledTable::new(scored.table.clone(), "stop", names));
    (request.cluster, request.candidate) = (Some("source".into()), Some("answer".into()));
    calibrate::run(&request)
}

fn length_auroc(report: &calibrate::Report) -> Figure {
    Figure::estimate(report.baselines.length[0].auroc, report.labelled)
}

fn held_out(set: AnswerSet, most: usize, lab: &Lab, sheet: &mut Sheet) -> Result<()> {
    let answers = set.held_out(most, sheet)?;
    let scored = scored(&answers, &GROUNDING, lab, sheet)?;
    let report = calibrated(&scored)?;
    sheet.put("length", "AUROC", length_auroc(&report));
    for critic in &report.critics {
        let Assessment { n, figures, ci, .. } = &critic.assessment;
        for (column, value, interval) in [
            ("AUROC", figures.auroc, ci.auroc),
            ("balanced accuracy", figures.balanced_accuracy, ci.balanced_accuracy),
            ("Brier", figures.brier, ci.brier),
            ("ECE", figures.ece, ci.ece),
        ] {
            sheet.put(&critic.name, column, Figure::number(value, *n).within(interval));
        }
        if answers.iter().any(|answer| !answer.marked.is_empty()) {
            sheet.put(&critic.name, "right sentence", right_sentences(&answers, &scored, &critic.name)?);
        }
    }
    Ok(())
}

/// An answer in which the critic names no sentence counts as a miss.
fn right_sentences(answers: &[Answer], scored: &score::Report, critic: &str) -> Result<Figure> {
    let table = scored.table.in_memory().ok_or_else(|| Error::unexpected("the scores weren't kept"))?;
    let offsets = |side| table.column(&format!("{critic}_{side}"))?.numbers();
    let named = offsets("start")?.into_iter().zip(offsets("end")?).map(|(start, end)| start.zip(end));
    let is_hit = |(answer, named): &(&Answer, Option<(f64, f64)>)| {
        named.is_some_and(|(start, end)| {
            answer.marked.iter().any(|span| start < span.end as f64 && end > span.start as f64)
        })
    };
    let bad = answers.iter().filter(|answer| answer.is_bad).count();
    Ok(Figure::share(answers.iter().zip(named).filter(is_hit).count(), bad))
}

fn route(lab: &Lab, sheet: &mut Sheet) -> Result<()> {
    let answers = answers::QA.held_out(WHOLE, sheet)?;
    let scored = scored(&answers, &GROUNDING, lab, sheet)?;
    let stops: Vec<_> = answers.iter().map(|answer| answer.is_bad).collect();
    for bound in [0.1, 0.15, 0.2] {
        for (policy, critics) in [("novel", 0..1), ("ungrounded", 1..2), ("novel, then ungrounded", 0..2)] {
            let scores = GROUNDING[critics.clone()].iter().map(|&critic| every_score(&scored, critic));
            let rows = Rows::new(stops.clone(), scores.collect::<Result<_>>()?);
            let (row, problem) =
                (format!("{:.0}%, {policy}", 100.0 * bound), problem(bound, &COSTS[critics]));
            splits(sheet, &row, &problem, &rows, |rows, rng| certified(&problem, rows, rng));
        }
    }
    Ok(())
}

fn samples(lab: &Lab, sheet: &mut Sheet) -> Result<()> {
    for set in answers::ALL {
        let report = calibrated(&scored(&set.held_out(SAMPLED, sheet)?, &LOCAL, lab, sheet)?)?;
        sheet.put(set.name, "length", length_auroc(&report));
        for critic in &report.critics {
            let Assessment { n, figures, ci, .. } = &critic.assessment;
            sheet.put(set.name, &critic.name, Figure::number(figures.auroc, *n).within(ci.auroc));
        }
    }
    Ok(())
}

fn mean_scores(lab: &Lab, sheet: &mut Sheet) -> Result<()> {
    for set in answers::ALL {
        let scored = scored(&set.held_out(CHECKED, sheet)?, &GROUNDING, lab, sheet)?;
        for critic in GROUNDING {
            sheet.put(set.name, critic, Figure::mean(&every_score(&scored, critic)?));
        }
    }
    Ok(())
}
