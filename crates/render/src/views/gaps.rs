//! What `calibrate` and `judge agree` both say: who leads, and how far the raters agree.

use falsum_commands::calibrate::{Estimate, Gap, Raters};
use falsum_evidence::wording::{listed, quoted};

use crate::{Cell, Table};

/// With more tests than this, a table shows only the leader's.
const MOST_SHOWN: usize = 18;

pub(super) fn estimate(estimate: Option<Estimate>) -> Cell {
    Cell::figure(estimate.map(|estimate| estimate.value)).within(estimate.and_then(|estimate| estimate.ci))
}

pub(super) fn percent(share: Option<f64>) -> String {
    Cell::percent(share).decimals(0).shown()
}

/// A figure as people write it, from its name in JSON.
pub(super) fn figure_name(figure: &str) -> &str {
    match figure {
        "auroc" => "AUROC",
        "brier" => "Brier",
        "agreement" => "same grade",
        "kappa" => "κ",
        "alpha" => "α",
        "spearman" => "ρ",
        other => other,
    }
}

/// Calls the leader of `count` the best only where the tests show it.
pub(super) fn standing(gaps: &[Gap], figure: &str, leader: &str, count: usize) -> String {
    let (name, by) = (quoted(leader), figure_name(figure));
    match (Gap::best(gaps, figure, count) == Some(leader), Gap::rivals(gaps, figure, leader)) {
        (true, _) => format!("{name} is the best of the {count} by {by}, and its lead is more than chance."),
        (false, rivals) if rivals.is_empty() => {
            format!("{name} has the highest {by}, but not every gap could be tested.")
        }
        (false, rivals) => {
            format!("{name} has the highest {by}, but isn't shown to beat {}.", listed(rivals))
        }
    }
}

pub(super) fn table(gaps: &[Gap], leader: Option<&str>) -> Table {
    let mut table = Table::new(["figure", "first", "second", "first less second", "p", "better"]);
    let leader = leader.filter(|_| gaps.len() > MOST_SHOWN);
    for gap in
        gaps.iter().filter(|gap| leader.is_none_or(|leader| gap.between.iter().any(|name| name == leader)))
    {
        table.row([
            Cell::text(figure_name(gap.figure)),
            Cell::text(&gap.between[0]),
            Cell::text(&gap.between[1]),
            Cell::figure(gap.difference).signed().within(gap.ci),
            Cell::small(gap.adjusted_p),
            Cell::text(gap.better.as_deref().unwrap_or("can't tell")),
        ]);
    }
    let others = if leader.is_some() { " Only the leader's pairs are shown; the JSON has all." } else { "" };
    table.note(format!(
        "Each interval is for its own pair, and p is corrected for all of a figure's pairs.{others}"
    ));
    table
}

pub(super) fn ceiling(raters: &Raters) -> String {
    let [agreement, kappa] =
        [raters.concord.agreement, raters.concord.kappa].map(|found| found.map(|it| it.value));
    format!(
        "Two raters agree on {} of items (κ {}), which is the ceiling: these labels can't show more than that a judge \
         is as good as another rater.",
        percent(agreement),
        Cell::figure(kappa).decimals(2).shown()
    )
}
