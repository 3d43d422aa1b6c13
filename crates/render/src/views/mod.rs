//! How each command's report is laid out: one module a command.

mod answers;
mod audit;
mod cache;
mod calibrate;
mod claim;
mod compare;
mod corrected;
mod data;
mod demo;
mod doctor;
mod embed;
mod estimate;
mod eval;
mod evidence;
mod fuse;
mod gaps;
mod gate;
mod judge;
mod judge_qrels;
mod judging;
mod ledger;
mod lock;
mod report;
mod rerank;
mod retrieve;
mod route;
mod sample;
mod score;
mod study;
mod suite;
mod tune;

pub use report::research_pages;

use falsum_commands::{Report, Settings};

use crate::{Document, Format};

/// 1 − α as people write it: `95%`, `99.9%`.
fn confidence(settings: Settings) -> String {
    level(1.0 - settings.alpha)
}

fn level(confidence: f64) -> String {
    format!("{}%", (1e8 * confidence).round() / 1e6)
}

/// How many things are in each state, as a sentence: "3 claims: 2 PASS, 1 FAIL."
fn tally(thing: &str, states: impl IntoIterator<Item = impl ToString>) -> String {
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    states.into_iter().for_each(|state| *counts.entry(state.to_string()).or_default() += 1);
    let all = falsum_evidence::wording::counted(counts.values().sum(), thing, &format!("{thing}s"));
    let each: Vec<_> = counts.iter().map(|(state, count)| format!("{count} {state}")).collect();
    if each.is_empty() { format!("There is no {thing}.") } else { format!("{all}: {}.", each.join(", ")) }
}

/// A report that people can read.
pub trait View: Report {
    /// The formats that only this report has, such as trec_eval's layout.
    const OWN_FORMATS: &'static [Format] = &[];

    /// Lays the report out. Its findings are added by whoever prints the document.
    fn document(&self) -> Document;

    /// Prints one of [`Self::OWN_FORMATS`].
    fn print_own(&self, _format: Format) -> Option<String> {
        None
    }
}
