//! The warning that intervals rest on few clusters.

use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Finding};
use falsum_stats::Balance;

/// With fewer, a rare kind of cluster is often absent from the sample, and no interval can allow for it.
const FEW: usize = 10;

/// One cluster alone gives no interval, which each command says in its own words.
pub(crate) fn few_clusters(column: &str, balance: Balance) -> Option<Finding> {
    let (count, effective) = (balance.count(), balance.effective_count());
    let worth =
        if effective < count { format!(", so uneven that they count as {effective}") } else { String::new() };
    let message = format!(
        "{} makes only {count} clusters{worth}. The intervals are wide, and can still miss a kind of cluster that \
         isn't here. If these are all the groups there are, use --by in place of --cluster.",
        quoted(column)
    );
    (2..FEW).contains(&effective).then(|| Finding::warn(Code::FewClusters, message))
}
