//! Whether a P(stop) of 0.8 comes true 80% of the time: bins, ECE, and the ECE of mere chance.

use std::f64::consts::FRAC_2_PI;

use falsum_stats::{normal_quantile, sum};
use serde::Serialize;

use crate::intervals::Sampling;
use crate::{Estimate, Item, Method, Sample};

/// From this variance on, a bin's number of stops is as good as normal.
const NORMAL_VARIANCE: f64 = 25.0;
/// Numbers of stops less likely than this are dropped from an exact distribution.
const NEGLIGIBLE: f64 = 1e-14;

/// One bin of a reliability diagram.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bin {
    /// How many items it holds.
    pub n: usize,
    /// Their mean P(stop).
    pub p_stop: f64,
    /// The share of them that should be stopped.
    pub stop_rate: Estimate,
}

/// The ECE that sampling alone gives a perfectly calibrated critic, on independent rows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CalibratedEce {
    /// Its mean.
    pub expected: f64,
    /// What it exceeds at most about α of the time.
    pub up_to: f64,
}

impl Sample {
    /// The bins that aren't empty. Each holds its lower edge, and the last holds 1 too.
    fn bins(&self, count: usize) -> impl Iterator<Item = &[Item]> {
        let bin = move |item: &Item| ((item.p_stop * count as f64) as usize).min(count - 1);
        let mut rest = self.items.as_slice();
        std::iter::from_fn(move || {
            let current = bin(rest.first()?);
            rest.split_off(..rest.partition_point(|item| bin(item) == current))
        })
    }

    /// The reliability diagram.
    pub fn reliability(&self, method: &Method) -> Vec<Bin> {
        let describe = |items: &[Item]| {
            let (n, stops) = (items.len(), items.iter().filter(|item| item.stop).count());
            let stop_rate =
                method.sampling(items).rate(stops, n, items.iter().map(|item| Some(item.stop)))?;
            Some(Bin { n, p_stop: sum(items.iter().map(|item| item.p_stop)) / n as f64, stop_rate })
        };
        self.bins(method.bins).filter_map(describe).collect()
    }

    /// Noise never cancels in a sum of absolute gaps, so ECE is too high on average: by at most the
    /// mean size of each bin's noise. The interval reaches that much lower.
    pub(crate) fn ece(&self, bins: usize, sampling: &Sampling) -> Estimate {
        let residual = |item: &Item| item.outcome() - item.p_stop;
        let gaps: Vec<_> = self.bins(bins).map(|items| (items, sum(items.iter().map(residual)))).collect();
        let rows = self.len() as f64;
        let value = sum(gaps.iter().map(|(_, gap)| gap.abs())) / rows;
        let spread = |items: &[Item]| items.iter().map(Item::squared_error).sum::<f64>().sqrt();
        let noise = (FRAC_2_PI * sampling.rows_per_unit()).sqrt() * sum(self.bins(bins).map(spread)) / rows;
        let terms =
            gaps.iter().flat_map(|(items, gap)| items.iter().map(|item| gap.signum() * residual(item)));
        let reach = sampling.reach_with(terms, [1.0; 2]);
        let ci = reach.map(|[down, up]| [(value - noise - down).max(0.0), (value + up).min(1.0)]);
        Estimate { value, ci }
    }

    pub(crate) fn ece_if_calibrated(&self, method: &Method) -> CalibratedEce {
        let (mut total, mut variance) = (0.0, 0.0);
        for items in self.bins(method.bins) {
            let spread: f64 = items.iter().map(|item| item.p_stop * (1.0 - item.p_stop)).sum();
            let gap = if spread < NORMAL_VARIANCE { mean_gap(items) } else { (FRAC_2_PI * spread).sqrt() };
            total += gap;
            variance += (spread - gap * gap).max(0.0);
        }
        // The sum leans to the right, so its bound takes the two-sided quantile.
        let reach = -normal_quantile(method.alpha / 2.0) * variance.sqrt();
        let rows = self.len() as f64;
        CalibratedEce { expected: total / rows, up_to: ((total + reach) / rows).min(1.0) }
    }
}

/// The mean distance between a bin's number of stops and its expectation, if each P(stop) is true.
fn mean_gap(items: &[Item]) -> f64 {
    // `chances[i]` is the probability of `fewest + i` stops among the items so far.
    let (mut chances, mut fewest) = (vec![1.0], 0);
    for item in items {
        let mut carried = 0.0;
        for chance in &mut chances {
            (*chance, carried) = (*chance * (1.0 - item.p_stop) + carried, *chance * item.p_stop);
        }
        if carried > NEGLIGIBLE {
            chances.push(carried);
        }
        if chances[0] < NEGLIGIBLE {
            chances.remove(0);
            fewest += 1;
        }
    }
    let expected = sum(items.iter().map(|item| item.p_stop));
    sum(chances.iter().zip(fewest..).map(|(chance, stops)| chance * (f64::from(stops) - expected).abs()))
}
