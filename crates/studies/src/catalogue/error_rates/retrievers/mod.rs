//! The intervals and tests of `eval` and `compare`.

mod cases;
mod families;
mod pairs;
mod populations;

use falsum_retrieval::compare::{Comparer, Pair, PairedFigures, Panel, Requirement};
use falsum_stats::{Rng, derive_seed, mean};
use rayon::prelude::*;

use crate::catalogue::prelude::*;

pub(super) const CASES: PartPlan = PartPlan {
    name: "comparisons",
    title: "Hard cases for eval and compare",
    rows: "case",
    method: "1,000 seeded draws a case. Ablations: 50 queries, three unrelated systems and nine copies of a \
             fourth with noise of 0.015, of which one gains 0.015. A rare loss: 3.5% of 40 queries score 0, \
             which loses a margin of 0.012 from a mean of 0.35 or 0.7; the power is to pass it with a gain of 0.045 (sd 0.1) \
             on 50 queries. Asking again: every 20 queries up to 200; the power is for a gain of 0.035 (sd \
             0.1). A steady gain that 2% of time-outs cancel is beyond any test, since a third of such samples \
             of 50 hold none: its error is a HIT whose report doesn't name that doubt.",
    work: Work::Pure,
    measure: cases::measure,
};

pub(super) const MEANS: PartPlan = PartPlan {
    name: "means",
    title: "The interval of a mean in eval",
    rows: "scores and queries",
    method: "1,000 seeded samples a row, beside Student's interval. Where there are clusters, the number counts \
             those. The TREC rows resample the topics of a system chosen at random (Urbano et al. 2019).",
    work: Work::FullSize,
    measure: pairs::means,
};

pub(super) const DIFFERENCES: PartPlan = PartPlan {
    name: "differences",
    title: "The interval, the bounds and the test of two runs",
    rows: "differences and queries",
    method: "1,000 seeded samples a row, and 199 resamples. The bounds are those of `--require`, and it settles \
             when it shows the true sign. A false alarm is a significant difference once the runs are swapped \
             at random. The test and the interval don't allow for a rare failure beside a steady gain, nor \
             does the test for skewed differences whose mean is zero; the bounds do.",
    work: Work::FullSize,
    measure: pairs::differences,
};

pub(super) const LOOKS: PartPlan = PartPlan {
    name: "looks",
    title: "Asking --require again, every 20 queries up to 200",
    rows: "differences",
    method: "1,000 seeded sequences a row. A bound errs if it is on the wrong side of the truth at any look. \
             The advice is to take the first look as usual, and every later one with `--sequential`.",
    work: Work::FullSize,
    measure: pairs::looks,
};

pub(super) const FAMILIES: PartPlan = PartPlan {
    name: "families",
    title: "Twelve systems, or ten slices, at once",
    rows: "scores and queries",
    method: "1,000 seeded samples a row, and 199 resamples, or 399 for slices. One system, or one slice, has a \
             real gain, and the other means are equal. An error is any significant difference among those. \
             TREC systems are chosen at random, shifted to equal means, and one is raised by 0.1.",
    work: Work::FullSize,
    measure: families::grid,
};

pub(super) const TREC_PAIRS: PartPlan = PartPlan {
    name: "trec-pairs",
    title: "Every pair of twelve real TREC systems",
    rows: "collection and correction",
    method: "1,000 seeded choices of systems and of 50 topics, and 199 resamples. The error is any significant \
             pair once the means are made equal. The power is the share of the real pairs that are marked.",
    work: Work::FullSize,
    measure: families::trec_pairs,
};

const DRAWS: usize = 1000;
const RESAMPLES: usize = 199;

/// What one draw adds to a column.
#[derive(Clone, Copy)]
enum Seen {
    Whether(bool),
    Amount(f64),
}

/// Fills a row with the share, or the mean, of what each draw gives each column.
fn simulate(sheet: &mut Sheet, row: &str, draw: impl Fn(&mut Rng) -> Vec<(&'static str, Seen)> + Sync) {
    let seed = derive_seed(Settings::default().seed, row);
    let draws: Vec<_> = (0..DRAWS as u64)
        .into_par_iter()
        .panic_fuse()
        .map(|index| draw(&mut Rng::stream(seed, index)))
        .collect();
    for (place, &(column, kind)) in draws[0].iter().enumerate() {
        let value = |draw: &Vec<(&str, Seen)>| match draw[place].1 {
            Seen::Whether(happened) => f64::from(u8::from(happened)),
            Seen::Amount(amount) => amount,
        };
        let values: Vec<_> = draws.iter().map(value).collect();
        let figure = match kind {
            Seen::Whether(_) => Figure::share(values.iter().filter(|&&value| value > 0.0).count(), DRAWS),
            Seen::Amount(_) => Figure::number(mean(&values), DRAWS),
        };
        sheet.put(row, column, figure);
    }
}

fn misses([low, high]: [f64; 2], truth: f64) -> Seen {
    Seen::Whether(truth < low || high < truth)
}

fn width([low, high]: [f64; 2]) -> Seen {
    Seen::Amount(high - low)
}

fn comparer(rng: &mut Rng) -> Comparer {
    Comparer { resamples: RESAMPLES, ..Comparer::new(rng.bits(), Settings::default().alpha) }
}

fn compared(comparer: Comparer, panel: &Panel) -> PairedFigures {
    comparer.family(std::slice::from_ref(panel), &Pair::with_first(2)).figures().remove(0)
}

/// The bounds that decide every requirement.
fn required_bounds(panel: &Panel, sequential: bool, rng: &mut Rng) -> [f64; 2] {
    let comparer = Comparer { requirement: Some(Requirement::Better), sequential, ..comparer(rng) };
    compared(comparer, panel).requirement.and_then(|check| check.bounds).expect("there are enough queries")
}
