//! `compare --answers`, and further rounds of labels.

use falsum_calibration::estimate::{Bar, Estimation};
use falsum_evidence::Verdict;
use falsum_stats::assisted::Arm;
use falsum_stats::{Clusters, MeanEstimate, Rng};

use super::world::*;
use super::*;

pub(in crate::catalogue::error_rates) const CHANGES: PartPlan = PartPlan {
    name: "labels-changes",
    title: "`compare --answers`: its 95% interval, and `--require` at the edge of what it must show",
    rows: "data",
    method: "1,000 seeded tables a row, each with 600 pairs. The judge favours the new version. `passes` is how often \
             `--require` passes when its bar is the true change itself, so that every pass is false. Versions are alike \
             on an item when one draw decides both answers.",
    work: Work::FullSize,
    measure: changes,
};

pub(in crate::catalogue::error_rates) const ROUNDS: PartPlan = PartPlan {
    name: "labels-rounds",
    title: "Labelling more for as long as the report advises it",
    rows: "question and truth",
    method: "1,000 seeded tables a row, each with 1,500 items. `sample` draws 100, and then as many more as the report \
             asks for, up to 200 at a time and five rounds. `unspent` treats each round as the first. In the rows at the \
             bar, every pass is false.",
    work: Work::FullSize,
    measure: rounds,
};

#[derive(Clone, Copy)]
struct Pairs {
    items: usize,
    labels: usize,
    rates: [f64; 2],
    alike: f64,
    judges: [Judge; 2],
    /// The mean size of clusters, whose items share their draws half of the time.
    cluster: Option<f64>,
    /// Whether a bad answer has one of three grades, and not always the worst.
    is_graded: bool,
}

const USUAL_PAIRS: Pairs = Pairs {
    items: 1500,
    labels: 120,
    rates: [0.3, 0.3],
    alike: 0.1,
    judges: [
        |bad, rng| logistic(-1.5 + 2.33 * bad + rng.normal()),
        |bad, rng| logistic(-2.2 + 2.33 * bad + rng.normal()),
    ],
    cluster: None,
    is_graded: false,
};

impl Pairs {
    fn draw(&self, rng: &mut Rng) -> ([Answers; 2], Option<Clusters>) {
        let of = self
            .cluster
            .map_or_else(|| (0..self.items).collect(), |mean| geometric_clusters(self.items, mean, rng));
        let [old, mut new] = [(); 2].map(|()| related(&of, 0.5, rng));
        new.iter_mut().zip(&old).filter(|_| rng.chance(self.alike)).for_each(|(new, old)| *new = *old);
        let versions = [(0, old), (1, new)].map(|(at, draws): (usize, Vec<f64>)| {
            let badness = |draw: f64| match (draw / self.rates[at], self.is_graded) {
                (1.0.., _) => 0.0,
                (within, true) => (3.0 - (3.0 * within).floor()) / 3.0,
                (_, false) => 1.0,
            };
            Answers::judged(draws.into_iter().map(badness).collect(), self.judges[at], rng)
        });
        (versions, self.cluster.map(|_| Clusters::from_labels(of)))
    }

    fn change(&self) -> f64 {
        (self.rates[1] - self.rates[0]) * if self.is_graded { 2.0 / 3.0 } else { 1.0 }
    }
}

fn passes(found: Option<&Estimation>, ceiling: f64) -> bool {
    let bar = Bar::on_bounds([f64::NEG_INFINITY, ceiling], ALPHA);
    found.is_some_and(|found| bar.rule(found, 1).verdict == Verdict::Pass)
}

/// A one-sided paired t bound, as `compare --scores` has.
fn falls(changes: &[f64]) -> bool {
    let found = MeanEstimate::new(changes, &Clusters::singletons(changes.len()));
    found.is_some_and(|found| found.mean < 0.0 && found.p_value() < 2.0 * ALPHA)
}

pub(super) fn usual(sheet: &mut Sheet) {
    for (row, rates) in [("equal rates", [0.3, 0.3]), ("a fall from 0.30 to 0.20", [0.3, 0.2])] {
        let pairs = Pairs { rates, ..USUAL_PAIRS };
        let results = draws(row, |rng| {
            let (versions, _) = pairs.draw(rng);
            let [sampled, random] =
                [Chosen::by_sample, Chosen::at_random].map(|choose| choose(&versions, pairs.labels, rng));
            let [old, new] = &versions;
            let judged: Vec<_> =
                old.scores.iter().zip(&new.scores).filter_map(|(old, new)| Some((*new)? - (*old)?)).collect();
            let labelled: Vec<_> = random.rows.iter().map(|&row| new.truth[row] - old.truth[row]).collect();
            let [sampled, random] =
                [sampled, random].map(|chosen| passes(chosen.estimate(&versions, None).as_ref(), 0.0));
            [sampled, random, falls(&labelled), falls(&judged)]
        });
        for (way, name) in
            ["sample passes", "random passes", "labels alone pass", "judge alone passes"].iter().enumerate()
        {
            sheet.put(row, name, share(&results, |ways| ways[way]));
        }
    }
}

fn changes(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let usual = Pairs { items: 600, labels: 100, ..USUAL_PAIRS };
    let blind: Judge = |_, rng| logistic(-3.0 + rng.normal());
    for (row, pairs) in [
        ("equal rates", usual),
        ("10 labels", Pairs { labels: 10, ..usual }),
        ("30 labels", Pairs { labels: 30, ..usual }),
        ("30 labels, from 50% to 10%", Pairs { labels: 30, rates: [0.5, 0.1], ..usual }),
        ("300 labels", Pairs { labels: 300, ..usual }),
        ("3% bad", Pairs { rates: [0.03, 0.03], ..usual }),
        ("from 1% to 5%", Pairs { rates: [0.01, 0.05], ..usual }),
        ("90% alike", Pairs { alike: 0.9, ..usual }),
        ("the same but for 3% that got worse", Pairs { rates: [0.2, 0.23], alike: 1.0, ..usual }),
        ("the judge passes every new answer", Pairs { judges: [GOOD, blind], ..usual }),
        ("votes", Pairs { judges: [VOTES; 2], ..usual }),
        ("nearly perfect votes, then votes that miss", Pairs { judges: [NEARLY_PERFECT, VOTES], ..usual }),
        (
            "the same, 10% bad and 90% alike",
            Pairs { judges: [NEARLY_PERFECT, VOTES], rates: [0.1; 2], alike: 0.9, ..usual },
        ),
        ("a useless judge", Pairs { judges: [USELESS; 2], ..usual }),
        ("grades", Pairs { is_graded: true, ..usual }),
        ("grades near the ceiling", Pairs { is_graded: true, rates: [0.03, 0.08], labels: 40, ..usual }),
        ("uneven clusters of about 8", Pairs { cluster: Some(8.0), ..usual }),
        ("uneven clusters of about 30", Pairs { cluster: Some(30.0), rates: [0.1, 0.15], ..usual }),
    ] {
        let results = draws(row, |rng| {
            let (versions, clusters) = pairs.draw(rng);
            let sampled =
                Chosen::by_sample(&versions, pairs.labels, rng).estimate(&versions, clusters.as_ref());
            let apart = [0, 1].map(|at| versions[at].labels(&rng.sample(pairs.items, pairs.labels)));
            let [old, new] = [0, 1].map(|at| Arm::new(&apart[at], &versions[at].scores));
            let unpaired = Estimation::of_change(old, new, clusters.as_ref());
            let unpaired = interval(unpaired.as_ref().map(|own| &own.combined));
            let ways = three_ways(&versions, pairs.labels, clusters.as_ref(), rng);
            (ways, passes(sampled.as_ref(), pairs.change()), covers(unpaired, pairs.change()))
        });
        put_intervals(sheet, row, pairs.change(), &results.iter().map(|result| result.0).collect::<Vec<_>>());
        sheet.put(row, "unpaired covers", share(&results, |result| result.2));
        sheet.put(row, "passes", share(&results, |result| result.1));
    }
    Ok(())
}

fn rounds(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let under = Bar::on_interval([f64::NEG_INFINITY, 0.15], ALPHA);
    for (row, rate) in [("`--max 0.15`, at the bar", 0.15), ("`--max 0.15`, a rate of 0.11", 0.11)] {
        put_rounds(sheet, row, under, |rng| vec![Answers::at_rate(rate, USUAL_PAIRS.items, GOOD, rng)]);
    }
    let fall = [f64::NEG_INFINITY, 0.0];
    for (row, bar, rates) in [
        ("`--require better`, at the bar", Bar::on_bounds(fall, ALPHA), [0.3, 0.3]),
        ("`--require better`, from 0.30 to 0.23", Bar::on_bounds(fall, ALPHA), [0.3, 0.23]),
        ("HIT, at the bar", Bar::on_interval(fall, ALPHA), [0.3, 0.3]),
    ] {
        put_rounds(sheet, row, bar, |rng| Pairs { rates, ..USUAL_PAIRS }.draw(rng).0.into());
    }
    Ok(())
}

fn put_rounds(sheet: &mut Sheet, row: &str, bar: Bar, table: impl Fn(&mut Rng) -> Vec<Answers> + Sync) {
    let results = draws(row, |rng| {
        let versions = table(rng);
        let strata = strata(&versions, 100);
        [true, false].map(|is_spent| {
            let mut drawn = strata.draw(&[], 100, rng);
            for round in 1..=5 {
                let found =
                    Chosen::of_sheet(&versions, &strata, &drawn, drawn.len()).estimate(&versions, None);
                let Some(ruling) = found.map(|found| bar.rule(&found, if is_spent { round } else { 1 }))
                else {
                    break;
                };
                match ruling.more_labels {
                    Some(more) if round < 5 => drawn.extend(strata.draw(&drawn, more.min(200), rng)),
                    _ => return (ruling.verdict, round, drawn.len()),
                }
            }
            (Verdict::Inconclusive, 1, drawn.len())
        })
    });
    sheet.put(row, "passes at once", share(&results, |[own, _]| (own.0, own.1) == (Verdict::Pass, 1)));
    sheet.put(row, "passes", share(&results, |[own, _]| own.0 == Verdict::Pass));
    sheet.put(row, "fails", share(&results, |[own, _]| own.0 == Verdict::Fail));
    sheet.put(row, "unspent", share(&results, |[_, other]| other.0 == Verdict::Pass));
    let labels = sum(results.iter().map(|[own, _]| own.2 as f64)) / DRAWS as f64;
    sheet.put(row, "labels", Figure::number(labels, DRAWS));
}
