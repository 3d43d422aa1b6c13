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

/// `figure` is the one that judges are set in order by.
pub(super) fn ceiling(raters: &Raters, figure: &str) -> String {
    let found = if figure == "spearman" { raters.concord.spearman } else { raters.concord.kappa };
    let found =
        format!("{} {}", figure_name(figure), Cell::figure(found.map(|it| it.value)).decimals(2).shown());
    let agreement = match raters.concord.agreement {
        Some(same) => format!("agree on {} of items ({found})", percent(Some(same.value))),
        None => format!("have {found}"),
    };
    format!(
        "Two raters {agreement}. That is the ceiling: a judge that reaches it is as good as another rater."
    )
}
