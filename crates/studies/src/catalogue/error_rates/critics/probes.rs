//! The tests of `audit`.

use falsum_claims::probes::{self, Case, Inputs};
use falsum_evidence::{Finding, Level};
use falsum_stats::power::{USUAL_POWER, trials_needed};
use falsum_stats::{Rng, binomial, normal_quantile};

use super::tally::{alpha, share, tallies};
use crate::catalogue::prelude::*;

const DRAWS: usize = 1000;

fn accuracy(rate: f64, items: usize, rng: &mut Rng) -> f64 {
    (0..items).filter(|_| rng.chance(rate)).count() as f64 / items as f64
}

fn probe(name: &str, keys: String) -> Finding {
    let inputs = Inputs::parse(&format!(r#"{{"metric": "accuracy", {keys}}}"#)).expect("it is JSON");
    let probe = probes::named(name).expect("the probe exists")[0];
    probe.run(&Case::new(&inputs, None, alpha(), 0)).expect("it has its inputs").remove(0)
}

pub(super) fn audit(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for (baseline, better) in [(0.05, 0.15), (0.5, 0.65), (0.9, 0.97), (0.985, 0.998)] {
        let chance = |rate, items: usize, rng: &mut Rng| {
            probe(
                "chance",
                format!(r#""acc": {}, "n": {items}, "baseline": {baseline}"#, accuracy(rate, items, rng)),
            )
        };
        let needed = trials_needed(baseline, better, alpha(), USUAL_POWER).expect("the rates differ");
        for (items, why) in [(10, ""), (30, ""), (120, ""), (1000, ""), (needed, ", as `power` advises")] {
            let row = format!("a baseline of {baseline}, {items} items{why}");
            let is_told = |rng: &mut Rng| !chance(baseline, items, rng).message.contains("can't be told");
            sheet.put(&row, "false difference", share(&row, DRAWS, is_told));
            sheet.put(
                &row,
                "gain found",
                share(&row, DRAWS, |rng| chance(better, items, rng).level == Level::Ok),
            );
            for (column, rate) in [("false win over a rival", baseline), ("win found", better)] {
                let wins = |rng: &mut Rng| {
                    let [own, rival] = [rate, baseline].map(|rate| accuracy(rate, items, rng));
                    let keys = format!(r#""acc": {own}, "n": {items}, "competing_acc": {rival}"#);
                    probe("fair-baseline", keys).level == Level::Ok
                };
                sheet.put(&row, column, share(&row, DRAWS, wins));
            }
            let z = -normal_quantile(alpha() / 2.0);
            let interval = |rng: &mut Rng| {
                let ends = binomial::modified_wilson(accuracy(baseline, items, rng), items as f64, z);
                vec![("rate", Some(ends), Some(baseline))]
            };
            let tally = tallies(&row, DRAWS, interval)["rate"];
            sheet.put(&row, "misses", tally.misses()).put(&row, "width", tally.mean_width());
        }
    }
    Ok(())
}
