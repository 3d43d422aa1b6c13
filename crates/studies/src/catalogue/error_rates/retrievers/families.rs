//! Many comparisons at once.

use falsum_retrieval::compare::{Comparer, ComparisonVerdict, Correction, Pair, Panel, Test};
use falsum_stats::Rng;

use super::Seen::{Amount, Whether};
use super::populations::{Cluster, Population, Sample, Shape, coin, long_tailed, middling, uneven_size};
use super::{Seen, comparer, simulate};
use crate::catalogue::prelude::*;

const SYSTEMS: usize = 12;
/// The one system that is really better than the rest.
const GAINER: usize = 8;
const SIZES: [usize; 3] = [10, 25, 100];
const SLICES: usize = 10;
/// Enough for a p-value of α over the number of slices.
const RESAMPLES_FOR_SLICES: usize = 399;
const TREC_GAIN: f64 = 0.1;
const TREC_TOPICS: usize = 50;

/// One query. `score` is told each system's place, and 1 for the gainer or otherwise 0.
fn query(mut score: impl FnMut(usize, f64) -> f64) -> Cluster {
    vec![(0..SYSTEMS).map(|system| score(system, f64::from(u8::from(system == GAINER)))).collect()]
}

/// Nine near copies of one system, and three unrelated ones.
pub(super) fn ablations(rng: &mut Rng) -> Cluster {
    let (level, own) = (middling(rng), 0.1 * rng.normal());
    query(|system, gains| match system {
        ..=GAINER => level + own + 0.015 * (gains + rng.normal()),
        _ => level + 0.1 * rng.normal(),
    })
}

const SHAPES: [Shape; 6] = [
    ("ablations", ablations),
    ("mostly ties", |rng| {
        let level = middling(rng);
        query(|_, gains| level + coin(0.1 + 0.3 * gains, rng) * 0.15 * (gains + rng.normal()))
    }),
    ("hits and misses", |rng| {
        let usual = coin(0.7, rng);
        query(|_, gains| if rng.chance(0.2) { coin(0.7, rng) } else { usual }.max(coin(0.7 * gains, rng)))
    }),
    ("opposite tails", |rng| {
        let level = middling(rng);
        query(|system, gains| level + 0.06 * gains + [0.08, -0.04][system % 2] * (long_tailed(rng) - 1.0))
    }),
    ("time-outs", |rng| {
        let level = middling(rng);
        query(|_, gains| (level + 0.08 * gains + 0.03 * rng.normal()) * coin(0.97, rng))
    }),
    ("uneven clusters", |rng| {
        let shared = query(|_, gains| 0.5 + 0.05 * (gains + rng.normal())).remove(0);
        (0..uneven_size(3.0, rng))
            .flat_map(|_| query(|system, _| shared[system] + 0.05 * rng.normal()))
            .collect()
    }),
];

pub(super) fn usual_correction() -> Correction {
    Correction::for_systems(SYSTEMS, Test::default())
}

fn verdicts(comparer: Comparer, panels: &[Panel], pairs: &[Pair]) -> Vec<ComparisonVerdict> {
    comparer.family(panels, pairs).readings().iter().map(|reading| reading.verdict).collect()
}

/// Whether a pair of equal systems is marked, and whether the gainer is found to beat the first.
pub(super) fn error_and_power(
    panel: Panel,
    all_pairs: bool,
    correction: Correction,
    rng: &mut Rng,
) -> [Seen; 2] {
    let pairs = if all_pairs { Pair::all(SYSTEMS) } else { Pair::with_first(SYSTEMS) };
    let found = verdicts(Comparer { correction, ..comparer(rng) }, &[panel], &pairs);
    let mut equals =
        pairs.iter().zip(&found).filter(|(pair, _)| ![pair.baseline, pair.run].contains(&GAINER));
    [equals.any(|(_, verdict)| verdict.is_significant()), found[GAINER - 1] == ComparisonVerdict::Hit]
        .map(Whether)
}

/// The same, where the run is the gainer in the first slice alone.
fn by_slices(sample: &Sample, size: usize, rng: &mut Rng) -> [Seen; 2] {
    let slice = |slice: usize| {
        sample.part([0, if slice == 0 { GAINER } else { 1 }], slice * size..(slice + 1) * size)
    };
    let correction = Correction::for_many(Test::default());
    let comparer = Comparer { correction, resamples: RESAMPLES_FOR_SLICES, ..comparer(rng) };
    let found = verdicts(comparer, &(0..SLICES).map(slice).collect::<Vec<_>>(), &Pair::with_first(2));
    [found[1..].iter().any(|verdict| verdict.is_significant()), found[0] == ComparisonVerdict::Hit]
        .map(Whether)
}

fn rows(sheet: &mut Sheet, name: &str, sample: impl Fn(usize, &mut Rng) -> Sample + Sync) {
    for size in SIZES {
        simulate(sheet, &format!("{name}, {size}"), |rng| {
            let panel = sample(size, rng).panel();
            let all = error_and_power(panel.clone(), true, usual_correction(), rng);
            let first = error_and_power(panel, false, usual_correction(), rng);
            let sliced = by_slices(&sample(SLICES * size, rng), size, rng);
            vec![
                ("every pair: error", all[0]),
                ("every pair: power", all[1]),
                ("against one: error", first[0]),
                ("against one: power", first[1]),
                ("slices: error", sliced[0]),
                ("slices: power", sliced[1]),
            ]
        });
    }
}

pub(super) fn grid(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for population in Population::trec(sheet)? {
        rows(sheet, population.name, |size, rng| {
            let mut sample = population.sample(SYSTEMS, size, rng).equalised();
            sample.scores[GAINER].iter_mut().for_each(|score| *score += TREC_GAIN);
            sample
        });
    }
    for (name, cluster) in SHAPES {
        rows(sheet, name, |size, rng| Sample::fresh(cluster, size, rng));
    }
    Ok(())
}

pub(super) fn trec_pairs(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let pairs = Pair::all(SYSTEMS);
    for population in Population::trec(sheet)? {
        for (name, correction) in [("by default", usual_correction()), ("by Tukey's test", Correction::Tukey)]
        {
            simulate(sheet, &format!("{} {name}", population.name), |rng| {
                let (sample, comparer) =
                    (population.sample(SYSTEMS, TREC_TOPICS, rng), Comparer { correction, ..comparer(rng) });
                let marked = |sample: &Sample| {
                    let found = verdicts(comparer, &[sample.panel()], &pairs);
                    found.iter().filter(|verdict| verdict.is_significant()).count()
                };
                let real = marked(&sample) as f64 / pairs.len() as f64;
                vec![("error", Whether(marked(&sample.equalised()) > 0)), ("power", Amount(real))]
            });
        }
    }
    Ok(())
}
