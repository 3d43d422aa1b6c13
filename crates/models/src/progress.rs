//! Progress bars. They are drawn on standard error, only on a terminal, and vanish when dropped.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar for fewer items would only flicker.
const FEWEST_SHOWN: usize = 33;

pub(crate) fn of_items(doing: &str, items: usize) -> ProgressBar {
    if items < FEWEST_SHOWN {
        ProgressBar::hidden()
    } else {
        bar(doing, "{human_pos}/{human_len}", items as u64)
    }
}

pub(crate) fn of_bytes(doing: &str) -> ProgressBar {
    bar(doing, "{bytes}/{total_bytes}", 0)
}

fn bar(doing: &str, count: &str, length: u64) -> ProgressBar {
    let template = format!("{{msg}} {{wide_bar}} {count}, {{eta}} left");
    let style = ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length)
        .with_style(style)
        .with_message(doing.to_owned())
        .with_finish(ProgressFinish::AndClear)
}
