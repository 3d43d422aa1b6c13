//! The cases in which the usual methods fail, few enough to measure on every change.

use falsum_retrieval::compare::{ComparisonVerdict, Correction};
use falsum_stats::Rng;

use super::Seen::Whether;
use super::families::{ablations, error_and_power, usual_correction};
use super::pairs::{each_look, interval_of_mean};
use super::populations::{Cluster, Sample, changed, coin, middling};
use super::{compared, comparer, misses, required_bounds, simulate, width};
use crate::catalogue::prelude::*;

/// The mean scores of a weak old run and of a strong one. The more it scores, the more a failure loses.
const WEAK: f64 = 0.35;
const STRONG: f64 = 0.7;
const TIME_OUTS: f64 = 0.035;
const MARGIN: f64 = 0.012;

fn old_score(mean: f64, rng: &mut Rng) -> f64 {
    mean + 0.4 * (rng.uniform() - 0.5)
}

/// The noise is cut off evenly on both sides, so that no score falls under 0 and the gain is exact.
fn gaining(mean: f64, gain: f64, rng: &mut Rng) -> Cluster {
    let old = old_score(mean, rng);
    vec![vec![old, old + gain + (0.1 * rng.normal()).clamp(-old, old)]]
}

/// A steady gain and time-outs, which together lose exactly the margin.
fn timing_out(mean: f64, rng: &mut Rng) -> Cluster {
    let gain = (TIME_OUTS * mean - MARGIN) / (1.0 - TIME_OUTS);
    changed(old_score(mean, rng), |old| (old + gain) * coin(1.0 - TIME_OUTS, rng))
}

pub(super) fn measure(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for (row, correction) in
        [("ablations", usual_correction()), ("ablations by Tukey's test", Correction::Tukey)]
    {
        simulate(sheet, row, |rng| {
            let [error, power] =
                error_and_power(Sample::fresh(ablations, 50, rng).panel(), true, correction, rng);
            vec![("error", error), ("power", power)]
        });
    }
    for (row, mean) in [("a rare loss from a weak run", WEAK), ("a rare loss from a strong run", STRONG)] {
        simulate(sheet, row, |rng| {
            let losing = Sample::fresh(|rng| timing_out(mean, rng), 40, rng);
            let better = Sample::fresh(|rng| gaining(mean, 0.045, rng), 50, rng);
            let [error, power] = [losing, better]
                .map(|sample| Whether(required_bounds(&sample.panel(), false, rng)[0] > -MARGIN));
            vec![("error", error), ("power", power)]
        });
    }
    simulate(sheet, "a steady gain that time-outs cancel", |rng| {
        // With an old mean of a half, this gain and 2% of time-outs leave the mean as it was.
        let cluster = |rng: &mut Rng| {
            let old = 0.1 + 0.8 * middling(rng);
            changed(old, |old| (old + 0.01 / 0.98 + 0.01 * rng.normal()) * coin(0.98, rng))
        };
        let panel = Sample::fresh(cluster, 50, rng).panel();
        let figures = compared(comparer(rng), &panel);
        let is_hit = figures.verdict == ComparisonVerdict::Hit;
        let is_doubted =
            figures.erasing_failure.is_some_and(|failure| failure.chance_unseen > Settings::default().alpha);
        vec![("error", Whether(is_hit && !is_doubted)), ("called a HIT", Whether(is_hit))]
    });
    simulate(sheet, "a difference of hits and misses", |rng| {
        let panel = Sample::fresh(|rng| changed(1.0, |_| coin(0.97, rng)), 50, rng).panel();
        let ci = compared(comparer(rng), &panel).ci.expect("there are 50 queries");
        vec![("error", misses(ci, -0.03)), ("width", width(ci))]
    });
    for (row, sequential) in [("asking again", true), ("asking again without --sequential", false)] {
        simulate(sheet, row, |rng| {
            let [error, power] = [0.0, 0.035].map(|gain| {
                let sample = Sample::fresh(|rng| gaining(WEAK, gain, rng), 200, rng);
                Whether(each_look(&sample, sequential, rng).any(|[low, _]| low > 0.0))
            });
            vec![("error", error), ("power", power)]
        });
    }
    simulate(sheet, "a mean near the ceiling", |rng| {
        let ci = interval_of_mean(&Sample::fresh(|rng| changed(1.0, |_| coin(0.985, rng)), 10, rng));
        vec![("error", misses(ci, 0.985)), ("width", width(ci))]
    });
    Ok(())
}
