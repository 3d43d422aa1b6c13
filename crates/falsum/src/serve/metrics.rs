//! Counts and times, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::route::{Routed, Router};

/// A name after `falsum_`, its labels, and what it means. A counter's name ends in `_total`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Metric(&'static str, &'static [&'static str], &'static str);

pub(super) const RESPONSES: Metric = Metric("responses_total", &["status"], "Responses, by HTTP status");
pub(super) const BATCHES: Metric = Metric("batches_total", &["critic"], "Batches that a critic was given");
pub(super) const BATCHED_ROWS: Metric = Metric("batched_rows_total", &["critic"], "Rows in those batches");
pub(super) const UNLOGGED: Metric = Metric("unlogged_total", &[], "Decisions that the log couldn't take");
const DECISIONS: Metric = Metric("decisions_total", &["decision", "decided_by"], "Rows that were answered");
const UNSCORED: Metric = Metric("unscored_total", &["critic"], "Rows that a critic gave no score");
const QUEUED: Metric = Metric("queued_rows", &[], "Rows that wait for critics");
const SHIFTED: Metric = Metric("scores_shifted", &["critic"], "1 while scores differ from the fit's");

const SECONDS: &str = "falsum_decide_seconds";
const BUCKETS: [f64; 11] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 30.0];

#[derive(Default)]
pub(super) struct Metrics(Mutex<Figures>);

#[derive(Clone, Default)]
struct Figures {
    values: BTreeMap<Metric, BTreeMap<Vec<String>, usize>>,
    within: [usize; BUCKETS.len()],
    requests: usize,
    seconds: f64,
}

impl Figures {
    fn add(&mut self, metric: Metric, labels: &[&str], amount: usize) {
        let labels = labels.iter().map(|&label| label.into()).collect();
        *self.values.entry(metric).or_default().entry(labels).or_default() += amount;
    }
}

impl Metrics {
    fn figures(&self) -> MutexGuard<'_, Figures> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn count(&self, metric: Metric, labels: &[&str], amount: usize) {
        self.figures().add(metric, labels, amount);
    }

    /// Counts one request's rows, and the time that they took.
    pub fn decided(&self, rows: &[Routed], took: Duration) {
        let (mut figures, seconds) = (self.figures(), took.as_secs_f64());
        for row in rows {
            figures.add(DECISIONS, &[row.decision.name(), row.decided_by.as_deref().unwrap_or("")], 1);
            row.unscored.keys().for_each(|critic| figures.add(UNSCORED, &[critic], 1));
        }
        figures
            .within
            .iter_mut()
            .zip(BUCKETS)
            .for_each(|(count, most)| *count += usize::from(seconds <= most));
        figures.requests += 1;
        figures.seconds += seconds;
    }

    pub fn print(&self, router: &Router, queued: usize) -> String {
        let (mut figures, mut text) = (self.figures().clone(), String::new());
        figures.add(QUEUED, &[], queued);
        figures.add(UNLOGGED, &[], 0);
        for (place, stage) in router.policy().stages.iter().enumerate() {
            figures.add(SHIFTED, &[&stage.critic], router.has_shifted(place).into());
            figures.add(UNSCORED, &[&stage.critic], 0);
        }
        for (Metric(name, keys, help), series) in &figures.values {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            let _ = writeln!(text, "# HELP falsum_{name} {help}\n# TYPE falsum_{name} {kind}");
            for (labels, value) in series {
                let pairs =
                    keys.iter().zip(labels).map(|(key, label)| format!("{key}=\"{}\"", escaped(label)));
                let labels = if keys.is_empty() {
                    String::new()
                } else {
                    format!("{{{}}}", Vec::from_iter(pairs).join(","))
                };
                let _ = writeln!(text, "falsum_{name}{labels} {value}");
            }
        }
        let Figures { within, requests, seconds, .. } = figures;
        let _ = writeln!(text, "# HELP {SECONDS} The time to decide a request\n# TYPE {SECONDS} histogram");
        for (most, count) in
            BUCKETS.map(|most| most.to_string()).into_iter().zip(within).chain([("+Inf".into(), requests)])
        {
            let _ = writeln!(text, "{SECONDS}_bucket{{le=\"{most}\"}} {count}");
        }
        text + &format!("{SECONDS}_sum {seconds}\n{SECONDS}_count {requests}\n")
    }
}

fn escaped(label: &str) -> String {
    label.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n")
}
