//! One run's mean, and the difference of two.

use falsum_retrieval::Measure;
use falsum_retrieval::compare::{ComparisonVerdict, Pair};
use falsum_stats::{MeanEstimate, Rng, t_quantile};

use super::Seen::Whether;
use super::populations::{PAIRS, Population, Sample};
use super::{Seen, compared, comparer, misses, required_bounds, simulate, width};
use crate::catalogue::prelude::*;

const SIZES: [usize; 5] = [10, 25, 50, 100, 1000];
const LOOKS_AT: usize = 20;
const MOST_QUERIES: usize = 200;

fn populations(sheet: &mut Sheet) -> Result<Vec<Population>> {
    Ok(PAIRS.into_iter().map(Population::made_up).chain(Population::trec(sheet)?).collect())
}

fn grid(
    sheet: &mut Sheet,
    draw: impl Fn(&Population, Sample, &mut Rng) -> Vec<(&'static str, Seen)> + Sync,
) -> Result<()> {
    for population in populations(sheet)? {
        for size in SIZES {
            let row = format!("{}, {size}", population.name);
            simulate(sheet, &row, |rng| draw(&population, population.sample(2, size, rng), rng));
        }
    }
    Ok(())
}

/// What `eval` gives for the second system.
pub(super) fn interval_of_mean(sample: &Sample) -> [f64; 2] {
    let found = Measure::default().interval(&sample.scores[1], &sample.clusters(), Settings::default().alpha);
    found.expect("there are two clusters").1
}

pub(super) fn means(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    grid(sheet, |_, sample, _| {
        let plain = MeanEstimate::new(&sample.scores[1], &sample.clusters()).expect("there are two clusters");
        let reach = t_quantile(Settings::default().alpha / 2.0, plain.freedom) * plain.standard_error;
        let (ours, students) = (interval_of_mean(&sample), [plain.mean + reach, plain.mean - reach]);
        vec![
            ("error", misses(ours, sample.truths[1])),
            ("width", width(ours)),
            ("Student misses", misses(students, sample.truths[1])),
            ("Student's width", width(students)),
        ]
    })
}

/// Whether the bounds show the true sign.
fn settles([low, high]: [f64; 2], truth: f64) -> bool {
    if truth > 0.0 { low > 0.0 } else { high < 0.0 }
}

pub(super) fn differences(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    grid(sheet, |population, sample, rng| {
        let (panel, truth) = (sample.panel(), sample.true_difference());
        let (figures, bounds) = (compared(comparer(rng), &panel), required_bounds(&panel, false, rng));
        let ci = figures.ci.expect("there are two clusters");
        let right = if truth > 0.0 { ComparisonVerdict::Hit } else { ComparisonVerdict::Worse };
        let tester = comparer(rng);
        let differs = |sample: Sample| {
            Whether(
                tester.family(&[sample.panel()], &Pair::with_first(2)).readings()[0].verdict.is_significant(),
            )
        };
        let mut seen = vec![
            ("interval's error", misses(ci, truth)),
            ("width", width(ci)),
            ("lower bound's error", Whether(bounds[0] > truth)),
            ("upper bound's error", Whether(bounds[1] < truth)),
            ("bounds settle it", Whether(settles(bounds, truth))),
            ("test's error", differs(sample.clone().swapped(rng))),
            ("test's power", Whether(figures.verdict == right)),
        ];
        // Shifting a made-up run would turn its ties into a steady gain.
        if population.means.len() > 2 {
            seen.push(("significant at equal means", differs(sample.equalised())));
        }
        seen
    })
}

/// The bounds at each look, as the sample grows.
pub(super) fn each_look(sample: &Sample, sequential: bool, rng: &mut Rng) -> impl Iterator<Item = [f64; 2]> {
    let sizes = (LOOKS_AT..=MOST_QUERIES).step_by(LOOKS_AT);
    sizes.map(move |size| required_bounds(&sample.part([0, 1], 0..size), sequential, rng))
}

pub(super) fn looks(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for population in populations(sheet)? {
        simulate(sheet, population.name, |rng| {
            let sample = population.sample(2, MOST_QUERIES, rng);
            let truth = sample.true_difference();
            let looks: Vec<_> = each_look(&sample, true, rng).collect();
            let first = each_look(&sample, false, rng).next();
            vec![
                ("lower bound's error", Whether(looks.iter().any(|look| look[0] > truth))),
                ("upper bound's error", Whether(looks.iter().any(|look| look[1] < truth))),
                ("advice's error", Whether(first.iter().chain(&looks[1..]).any(|look| look[0] > truth))),
                ("bounds settle it", Whether(looks.iter().any(|&look| settles(look, truth)))),
            ]
        });
    }
    Ok(())
}
