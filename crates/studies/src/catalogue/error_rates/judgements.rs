//! An LLM's judgements, corrected by people's on a few queries.

use falsum_commands::compare::{ComparisonVerdict, PairedFigures, Requirement};
use falsum_evidence::Verdict;
use falsum_retrieval::compare::{Comparer, Pair, Panel, TwiceJudged};
use falsum_retrieval::{Qrels, Run};
use falsum_stats::{Clusters, Rng, mean};

use super::suites::{comparer, scorer, scores, t_test, tally};
use crate::catalogue::prelude::*;

pub(super) const SIMULATED: PartPlan = PartPlan {
    name: "llm-qrels",
    title: "A run that only an LLM's judgements favour",
    rows: "the LLM, and the queries of 200 that people judged",
    method: "1,000 draws a cell. By people, both runs score 0.5 (near 1: 0.85), or the new one 0.1 more. The LLM adds 0.1 to the new run, \
             or else lifts a few of its queries to nearly 1. A good LLM's scores correlate about 0.9 with people's, and a \
             useless one's not at all. Each judge alone has the paired t test. The interval is `eval`'s, of the new run.",
    work: Work::Pure,
    measure: simulated,
};

pub(super) const LLMJUDGE: PartPlan = PartPlan {
    name: "llm-qrels-llmjudge",
    title: "LLMJudge: a run that ranks by the very grades that judge it",
    rows: "the LLM that ranks and judges",
    method: "nDCG@10 on 25 queries, against a run that ranks by Olz-gpt4o's grades. The corrected figures are over 1,000 \
             draws of the 10 queries that people judge, and cover when they hold people's difference on all 25.",
    work: Work::Pure,
    measure: llmjudge,
};

const QUERIES: usize = 200;
const PAIR: [Pair; 1] = [Pair { baseline: 0, run: 1 }];

/// People's scores are kept on a random few of the queries.
fn hide(llm: &[Vec<f64>; 2], human: &[Vec<f64>; 2], judged: usize, rng: &mut Rng) -> TwiceJudged {
    let places = rng.sample(llm[0].len(), judged);
    let kept = human.iter().map(|scores| places.iter().map(|&place| scores[place]).collect()).collect();
    TwiceJudged::new(llm.to_vec(), kept, places)
}

fn corrected(scores: &TwiceJudged) -> PairedFigures {
    let comparer = Comparer { requirement: Some(Requirement::Better), ..comparer() };
    comparer.corrected(std::slice::from_ref(scores), &PAIR).swap_remove(0)
}

fn alone(panel: &Panel) -> bool {
    t_test([0, 1].map(|system| panel.scores(system).to_vec())) == ComparisonVerdict::Hit
}

fn simulated(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    // The LLM's name and correlation, the share of queries on which it is biased, whether scores are 0 or 1, the
    // queries that people judge, and their mean for the baseline.
    const SETTINGS: [(&str, f64, f64, bool, usize, f64); 10] = [
        ("good", 0.9, 1.0, false, 20, 0.5),
        ("fair", 0.6, 1.0, false, 20, 0.5),
        ("useless", 0.0, 1.0, false, 20, 0.5),
        ("good, biased on a fifth", 0.9, 0.2, false, 20, 0.5),
        ("perfect, but biased on a tenth", 1.0, 0.1, false, 20, 0.5),
        ("fair, scores near 1", 0.6, 1.0, false, 20, 0.85),
        ("good, scores 0 or 1", 0.9, 1.0, true, 20, 0.5),
        ("good", 0.9, 1.0, false, 5, 0.5),
        ("good", 0.9, 1.0, false, 10, 0.5),
        ("good", 0.9, 1.0, false, 50, 0.5),
    ];
    for (name, correlation, biased, is_hit, judged, base) in SETTINGS {
        let drawn = |gain: f64, rng: &mut Rng| {
            let mix = |a: f64, b: f64, share: f64| share * a + (1.0 - share * share).sqrt() * b;
            let scorers = [base, base + gain].map(|mean| scorer(mean, is_hit));
            let favoured = scorer((base + gain + 0.1 / biased).min(0.999), is_hit);
            let (mut llm, mut human) = ([vec![], vec![]], [vec![], vec![]]);
            for _ in 0..QUERIES {
                let (ease, slip, is_favoured) = (rng.normal(), rng.normal(), rng.chance(biased));
                for (system, score) in scorers.iter().enumerate() {
                    let truth = mix(ease, rng.normal(), 0.85);
                    let seen = mix(truth, mix(slip, rng.normal(), 0.7), correlation);
                    human[system].push(score(truth));
                    llm[system].push(if system == 1 && is_favoured { favoured(seen) } else { score(seen) });
                }
            }
            hide(&llm, &human, judged, rng)
        };
        let row = format!("{name}: {judged}");
        let columns =
            ["called better", "by the LLM alone", "called different", "passes better", "interval covers"];
        tally(sheet, &row, columns, |rng| {
            let scores = drawn(0.0, rng);
            let (figures, level) = (corrected(&scores), scores.corrected_mean(1, Settings::default().alpha));
            [
                figures.verdict == ComparisonVerdict::Hit,
                alone(&scores.llm),
                figures.verdict.is_significant(),
                figures.requirement.is_some_and(|check| check.verdict == Verdict::Pass),
                holds(level.1, base),
            ]
        });
        tally(sheet, &row, ["gain found", "by people alone"], |rng| {
            let scores = drawn(0.1, rng);
            [corrected(&scores).verdict == ComparisonVerdict::Hit, alone(&scores.human)]
        });
    }
    Ok(())
}

fn holds(interval: Option<[f64; 2]>, truth: f64) -> bool {
    interval.is_some_and(|[low, high]| low <= truth && truth <= high)
}

fn llmjudge(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    const JUDGES: [&str; 4] = ["willia-umbrela1", "h2oloo-zeroshot1", "RMITIR-llama38b", "TREMA-nuggets"];
    let read = |file: &str, sheet: &mut Sheet| {
        falsum_data::runs::read_qrels(
            &sheet.read(&format!("llmjudge/{file}.txt"))?,
            &Default::default(),
            &mut Vec::new(),
        )
    };
    let people = read("llmjudge_test_qrel_idx", sheet)?;
    let baseline = ranked_by(&read("judges/Olz-gpt4o", sheet)?)?;
    for judge in JUDGES {
        let grades = read(&format!("judges/{judge}"), sheet)?;
        let run = ranked_by(&grades)?;
        let [llm, human] = [&grades, &people].map(|qrels| [&baseline, &run].map(|run| scores(qrels, run)));
        let queries = llm[0].len();
        for (name, scores) in [("the LLM", &llm), ("people", &human)] {
            let panels = [Panel::new(scores.to_vec(), Clusters::singletons(queries))];
            let reading = comparer().family(&panels, &PAIR).readings()[0];
            sheet.put(judge, format!("by {name}"), Figure::number(reading.difference, queries));
            sheet.put(judge, format!("verdict of {name}"), Figure::word(reading.verdict, queries));
        }
        let truth = mean(&human[1]).unwrap_or_default() - mean(&human[0]).unwrap_or_default();
        tally(sheet, judge, ["corrected: called better", "corrected: covers"], |rng| {
            let figures = corrected(&hide(&llm, &human, 10, rng));
            [figures.verdict == ComparisonVerdict::Hit, holds(figures.ci, truth)]
        });
    }
    Ok(())
}

/// A run whose scores are these grades.
fn ranked_by(grades: &Qrels) -> Result<Run> {
    let hits = |query| {
        grades
            .judgements(query)
            .iter()
            .map(|judged| (grades.documents().name(judged.document), judged.exact_grade()))
    };
    Run::from_scores(grades.queries().iter().enumerate().map(|(query, id)| (id, hits(query))))
}
