//! `falsum route`.

mod apply;
mod error_rates;
mod fit;
#[cfg(unix)]
mod serve;

use crate::calibrate::simulated;
use crate::support::Scratch;

const CRITICS: [(&str, f64); 3] = [("blind", 0.0), ("cheap", 2.4), ("dear", 4.0)];
const FIT: &str = "route fit t.csv --label stop --max-error 0.05 -o policy.json";
const CASCADE: &str = "--critic dear,blind,cheap --cost blind=0.5,cheap=1,dear=10";

fn labelled(rows: usize, stop_rate: f64) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.csv", simulated(1, rows, stop_rate, &CRITICS));
    scratch
}

/// A table's rows, without its header.
fn cells(table: &str) -> Vec<Vec<&str>> {
    table.lines().skip(1).map(|line| line.split(',').collect()).collect()
}
