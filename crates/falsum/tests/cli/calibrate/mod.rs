//! `falsum calibrate`.

mod bars;
mod error_rates;
mod figures;
mod joins;
mod labels;
mod recalibration;

use falsum_stats::Rng;

use crate::support::{Ran, Scratch};

/// Columns `id`, `stop`, `topic` and a critic for each skill: how far apart it sets the classes.
pub fn simulated(seed: u64, rows: usize, stop_rate: f64, skills: &[(&str, f64)]) -> String {
    let mut rng = Rng::new(seed);
    let names: Vec<_> = skills.iter().map(|(name, _)| *name).collect();
    let mut table = format!("id,stop,topic,{}\n", names.join(","));
    for row in 0..rows {
        let stop = f64::from(rng.chance(stop_rate));
        table += &format!("r{row},{stop},t{}", row % 3);
        for (_, skill) in skills {
            table += &format!(",{:.3}", 1.0 / (1.0 + (-3.0 * (skill * (stop - 0.5) + rng.normal())).exp()));
        }
        table.push('\n');
    }
    table
}

/// Calibrates one CSV table, for its JSON.
fn calibrate(table: &str, flags: &str) -> Ran {
    Scratch::new().write("t.csv", table).run(&format!("calibrate t.csv --json {flags}"))
}

/// What scikit-learn makes of the scratch folder's `t.csv`.
fn scikit_learn(scratch: &Scratch, arguments: &[&str]) -> Option<serde_json::Value> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../benches/peers/sklearn_calibrate.py");
    let output = falsum_testkit::python([&[script, scratch.path("t.csv").to_str()?], arguments].concat())?;
    Some(serde_json::from_str(&output).unwrap())
}
