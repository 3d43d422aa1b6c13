//! The intervals and tests of `calibrate`.

use falsum_calibration::bars::Bar;
use falsum_calibration::recalibration::Recalibrator;
use falsum_calibration::{Assessment, Figures, Gap, Method, Panel, Sample};
use falsum_evidence::Verdict;
use falsum_stats::Rng;

use super::population::{Critic, Design, Population, is_bad};
use super::tally::{Stated, alpha, draws, put_worst, share, stated, tallies};
use crate::catalogue::prelude::*;

const RATES: [(&str, f64); 2] = [("6% bad", 0.06), ("40% bad", 0.4)];
const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

type Row = (bool, f64);
type PanelRow = (bool, [f64; NAMES.len()]);

fn method(clusters: Option<&[u32]>) -> Method<'_> {
    Method { bins: 10, alpha: alpha(), clusters }
}

fn population(name: &str, design: Design, critic: Critic, rate: f64) -> Population<Row> {
    Population::new(name, design, |shared, rng| {
        let is_bad = is_bad(rate, shared, rng);
        (is_bad, critic.score(is_bad, rate, shared, rng))
    })
}

fn sample_of(rows: impl IntoIterator<Item = Row>) -> Sample {
    let (labels, scores): (Vec<_>, Vec<_>) =
        rows.into_iter().map(|(bad, score)| (Some(bad), Some(score))).unzip();
    Sample::new(&labels, &scores)
}

fn every_figure(Assessment { ci, .. }: &Assessment, truth: &Figures<f64>) -> Vec<Stated> {
    vec![
        ("accuracy", ci.accuracy, truth.accuracy),
        ("balanced accuracy", ci.balanced_accuracy, truth.balanced_accuracy),
        ("precision", ci.precision, truth.precision),
        ("recall", ci.recall, truth.recall),
        ("specificity", ci.specificity, truth.specificity),
        ("F1", ci.f1, truth.f1),
        ("κ", ci.kappa, truth.kappa),
        ("AUROC", ci.auroc, truth.auroc),
        ("Brier", ci.brier, truth.brier),
        ("miscalibration", ci.miscalibration, truth.miscalibration),
        ("discrimination", ci.discrimination, truth.discrimination),
        ("uncertainty", ci.uncertainty, truth.uncertainty),
        ("log loss", ci.log_loss, truth.log_loss),
        ("ECE", ci.ece, truth.ece),
    ]
}

/// What a draw from this population states about one critic.
fn of_one_critic(population: Population<Row>) -> impl Fn(&mut Rng) -> Vec<Stated> + Sync {
    let whole = sample_of(population.rows());
    let (truth, bins) = (whole.assess(&method(None)).figures, whole.reliability(&method(None)));
    let place = |p_stop: f64| ((10.0 * p_stop) as usize).min(9);
    move |rng| {
        let (rows, clusters) = population.sample(rng);
        let (sample, method) = (sample_of(rows), method(clusters.as_deref()));
        let mut all = every_figure(&sample.assess(&method), &truth);
        let own = sample.reliability(&method);
        let bin = own[rng.below(own.len())];
        let truth = bins.iter().find(|other| place(other.p_stop) == place(bin.p_stop));
        all.push(stated("a bin's stop rate", Some(bin.stop_rate), truth.map(|bin| bin.stop_rate)));
        all
    }
}

pub(super) fn rare_bad_answers(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for (name, critic) in Critic::ALL {
        let found = tallies(name, 2000, of_one_critic(population(name, Design::USUAL, critic, 0.06)));
        for figure in ["AUROC", "Brier", "log loss"] {
            sheet.put(name, format!("{figure} misses"), found[figure].misses());
            sheet.put(name, format!("{figure} width"), found[figure].mean_width());
        }
    }
    Ok(())
}

pub(super) fn figures(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for design in Design::ALL {
        let mut kinds = Vec::new();
        for ((critic_name, critic), (rate_name, rate)) in
            Critic::ALL.iter().flat_map(|&it| RATES.map(|rate| (it, rate)))
        {
            let kind = format!("{critic_name}, {rate_name}");
            let name = format!("{kind}, {}", design.name);
            kinds.push((kind, tallies(&name, 2000, of_one_critic(population(&name, design, critic, rate)))));
        }
        put_worst(sheet, design.name, &kinds);
    }
    Ok(())
}

pub(super) fn recalibrated(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    // The truth is found anew for each fit, so it rests on fewer rows, and samples are drawn from those.
    const ROWS: usize = 3000;
    for (design, items) in [("30 items", 30), ("120 items", 120), ("500 items", 500)] {
        let mut kinds = Vec::new();
        for (recalibrator, (rate_name, rate)) in
            [Recalibrator::Platt, Recalibrator::Isotonic].iter().flat_map(|&it| RATES.map(|rate| (it, rate)))
        {
            let kind = format!("{recalibrator}, {rate_name}");
            let mut rows = population(&kind, Design::USUAL, Critic::Scores(1.5, 3.0), rate).rows();
            rows.truncate(ROWS);
            let draw = |rng: &mut Rng| {
                let sample = sample_of((0..items).map(|_| rows[rng.below(ROWS)]));
                let both =
                    recalibrator.assess(&sample, &method(None), rng.bits()).zip(recalibrator.fit(&sample));
                let Some((found, curve)) = both else { return vec![("Brier", None, None)] };
                let fitted = sample_of(rows.iter().map(|&(bad, score)| (bad, curve.apply(score))));
                every_figure(&found, &fitted.assess(&method(None)).figures)
            };
            kinds.push((kind.clone(), tallies(&format!("{kind}, {design}"), 1000, draw)));
        }
        put_worst(sheet, design, &kinds);
    }
    Ok(())
}

/// Critics that score alike. Each gives the first's score on `copied` of the items.
fn alike(name: &str, design: Design, critic: Critic, rate: f64, copied: f64) -> Population<PanelRow> {
    Population::new(name, design, |shared, rng| {
        let is_bad = is_bad(rate, shared, rng);
        let first = critic.score(is_bad, rate, shared, rng);
        let own = |_| if rng.chance(copied) { first } else { critic.score(is_bad, rate, shared, rng) };
        (is_bad, NAMES.map(own))
    })
}

fn with_panel<T>(rows: &[PanelRow], count: usize, clusters: Option<&[u32]>, read: impl Fn(&Panel) -> T) -> T {
    let labels: Vec<_> = rows.iter().map(|row| Some(row.0)).collect();
    let scores: Vec<Vec<_>> = (0..count).map(|at| rows.iter().map(|row| Some(row.1[at])).collect()).collect();
    let critics = NAMES.into_iter().zip(scores.iter().map(Vec::as_slice));
    read(&Panel::new(&labels, critics, method(clusters)).expect("a sample has rows"))
}

fn gap<'a>(gaps: &'a [Gap], figure: &str) -> Option<&'a Gap> {
    gaps.iter().find(|gap| gap.figure == figure)
}

const PANELS: [(&str, Critic, f64); 5] = [
    ("unrelated scores", Critic::Scores(1.5, 1.0), 0.0),
    ("near copies' scores", Critic::Scores(1.5, 3.0), 0.95),
    ("unrelated votes", Critic::Votes(0.85, 0.15), 0.0),
    ("cautious votes", Critic::Votes(0.5, 0.02), 0.0),
    ("near copies' votes", Critic::Votes(0.85, 0.15), 0.95),
];
const GAPS: [(&str, &str); 3] =
    [("auroc", "gap in AUROC"), ("brier", "gap in Brier"), ("accuracy", "gap in accuracy")];

pub(super) fn panels(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for design in Design::ALL {
        let mut kinds = Vec::new();
        for ((panel_name, critic, copied), (rate_name, rate)) in
            PANELS.iter().flat_map(|&it| RATES.map(|rate| (it, rate)))
        {
            let kind = format!("{panel_name}, {rate_name}");
            let name = format!("{kind}, {}", design.name);
            kinds.push((kind, tallies(&name, 1000, of_panel(alike(&name, design, critic, rate, copied)))));
        }
        put_worst(sheet, design.name, &kinds);
    }
    Ok(())
}

/// What a draw states about several critics. The truth of a choice is that of the critic chosen.
fn of_panel(population: Population<PanelRow>) -> impl Fn(&mut Rng) -> Vec<Stated> + Sync {
    let all = population.rows();
    let alone = |at: usize| sample_of(all.iter().map(|row| (row.0, row.1[at]))).assess(&method(None)).figures;
    let singles: Vec<_> = (0..NAMES.len()).map(alone).collect();
    let (agreement, gaps, mean) = with_panel(&all, NAMES.len(), None, |panel| {
        (panel.agreement(), panel.gaps(), panel.naive_ensemble().assessment.figures)
    });
    move |rng| {
        let (rows, clusters) = population.sample(rng);
        with_panel(&rows, NAMES.len(), clusters.as_deref(), |panel| {
            let (own, best, naive, own_gaps) =
                (panel.agreement(), panel.selection(), panel.naive_ensemble(), panel.gaps());
            let chosen = &singles[NAMES.iter().position(|&name| name == best.critic).unwrap_or(0)];
            let less = |a: Option<f64>, b: Option<f64>| Some(a? - b?);
            let mut all = vec![
                stated("Fleiss' κ", own.fleiss_kappa, agreement.fleiss_kappa),
                stated("κ of two critics", own.pairs[0].cohen_kappa, agreement.pairs[0].cohen_kappa),
                ("the leader's accuracy", best.in_sample_accuracy.ci, chosen.accuracy),
                ("the leader's Brier", best.in_sample_brier.ci, chosen.brier),
                ("held-out accuracy", best.held_out_accuracy.ci, chosen.accuracy),
                ("held-out Brier", best.held_out_brier.ci, chosen.brier),
                ("the mean's gain in accuracy", naive.accuracy_lift.ci, less(mean.accuracy, chosen.accuracy)),
                ("the mean's gain in Brier", naive.brier_lift.ci, less(chosen.brier, mean.brier)),
            ];
            all.extend(GAPS.map(|(figure, name)| {
                (
                    name,
                    gap(&own_gaps, figure).and_then(|gap| gap.ci),
                    gap(&gaps, figure).map(|gap| gap.difference),
                )
            }));
            all
        })
    }
}

pub(super) fn tests(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    const DRAWS: usize = 1000;
    for design in [Design::ALL[0], Design::ALL[1], Design::USUAL, Design::ALL[5]] {
        for (kind, critic, copied, rate) in [
            ("scores", Critic::Scores(1.5, 1.0), 0.0, 0.4),
            ("votes, 6% bad", Critic::Votes(0.5, 0.02), 0.0, 0.06),
            ("near copies", Critic::Scores(1.5, 3.0), 0.95, 0.4),
        ] {
            let row = format!("{kind}, {}", design.name);
            let equal = alike(&row, design, critic, rate, copied);
            // The second critic guesses on half of the items.
            let guess = |(bad, mut scores): PanelRow, rng: &mut Rng| {
                if rng.chance(0.5) {
                    scores[1] = critic.score(rng.chance(rate), rate, Default::default(), rng);
                }
                (bad, scores)
            };
            let found = draws(&row, DRAWS, |rng| {
                let (rows, clusters) = equal.sample(rng);
                let worse: Vec<_> = rows.iter().map(|&row| guess(row, rng)).collect();
                [(&rows, NAMES.len()), (&worse, 2)]
                    .map(|(rows, count)| with_panel(rows, count, clusters.as_deref(), |panel| panel.gaps()))
            });
            for (figure, name) in GAPS {
                let count = |at: usize, is_meant: fn(Option<&str>) -> bool| {
                    let decides = |gap: &Gap| gap.figure == figure && is_meant(gap.better.as_deref());
                    Figure::share(found.iter().filter(|gaps| gaps[at].iter().any(decides)).count(), DRAWS)
                };
                sheet.put(&row, format!("false {name}"), count(0, |better| better.is_some()));
                sheet.put(&row, format!("real {name} found"), count(1, |better| better == Some(NAMES[0])));
            }
        }
    }
    Ok(())
}

pub(super) fn ece_of_chance(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for items in [10, 30, 120, 1000] {
        for (rate_name, rate) in RATES {
            let row = format!("{items} items, {rate_name}");
            for (column, boldness) in [("false alarms", 1.0), ("overconfidence found", 3.0)] {
                let population =
                    population(&row, Design::of_items("", items), Critic::Scores(1.5, boldness), rate);
                let exceeds = |rng: &mut Rng| {
                    let found = sample_of(population.sample(rng).0).assess(&method(None));
                    found.figures.ece > found.ece_if_calibrated.map(|chance| chance.up_to)
                };
                sheet.put(&row, column, share(&row, 1000, exceeds));
            }
        }
    }
    Ok(())
}

pub(super) fn bars(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    /// Nobody labels more than this.
    const MOST_LABELS: usize = 2000;
    for (kind, critic, rate) in [
        ("scores, 40% bad", Critic::Scores(1.5, 1.0), 0.4),
        ("votes, 6% bad", Critic::Votes(0.85, 0.15), 0.06),
    ] {
        let rows = population(kind, Design::USUAL, critic, rate).rows();
        let truth = sample_of(rows.iter().copied()).auroc().unwrap_or_default();
        for items in [30, 120, 500] {
            let row = format!("{kind}, {items} items");
            for (column, limit, wanted) in [
                ("false PASS", truth, Verdict::Pass),
                ("false FAIL", truth, Verdict::Fail),
                ("PASS, 0.1 to spare", truth - 0.1, Verdict::Pass),
            ] {
                let bar = Bar::at_least(&format!("auroc={limit}"))?;
                let ends_so = |rng: &mut Rng| {
                    let mut labelled = Vec::new();
                    let mut ask = |count: usize| {
                        labelled.resize_with(count, || rows[rng.below(rows.len())]);
                        bar.rule("", &sample_of(labelled.iter().copied()).assess(&method(None)), alpha())
                    };
                    let first = ask(items);
                    let advised = first.labels_needed.filter(|&needed| needed <= MOST_LABELS);
                    advised.map_or(first, ask).verdict == wanted
                };
                sheet.put(&row, column, share(&row, 1000, ends_so));
            }
        }
    }
    Ok(())
}
