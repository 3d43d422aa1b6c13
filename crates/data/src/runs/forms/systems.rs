//! A file that holds the rankings of several systems would be scored as a mixture that none of them gave.

use falsum_evidence::wording::{quoted, shell_word};
use falsum_evidence::{Error, Result};
use falsum_retrieval::Ids;
use foldhash::HashSet;

use super::columns::{Header, is_spelling_of};
use crate::runs::Options;
use crate::table::{Column, Table};

/// Names for a column that says which system a row is from.
const SYSTEM: &[&str] = &[
    "system",
    "systemname",
    "systemid",
    "run",
    "runid",
    "runname",
    "runtag",
    "retriever",
    "ranker",
    "reranker",
    "method",
    "engine",
    "pipeline",
    "variant",
    "experiment",
    "config",
    "algorithm",
    "approach",
];
/// These may describe a document as well. They are a system's if they have few values, and a rank comes twice.
const MAYBE_SYSTEM: &[&str] = &["name", "tag", "model", "modelname", "version", "strategy", "setting"];
const MOST_SYSTEMS: usize = 32;

/// The name of a table's column that could say which system each row is from.
pub fn system_column(table: &Table) -> Option<&str> {
    let names = table.names();
    let mut usual = SYSTEM.iter().chain(MAYBE_SYSTEM);
    usual.find_map(|usual| names.iter().copied().find(|name| is_spelling_of(name, usual)))
}

/// A run's columns that could name its system, but for those that the user has chosen rows by.
pub(super) fn candidates(header: &Header, taken: &[&str], has_ranks: bool, options: &Options) -> Vec<String> {
    // Without ranks, a `name` or a `tag` is far likelier a document's. A `model` isn't.
    let usual =
        SYSTEM.iter().chain(MAYBE_SYSTEM.iter().filter(|usual| has_ranks || usual.starts_with("model")));
    let found = usual.filter_map(|usual| header.find(&[usual], taken));
    found.filter(|name| options.conditions.on(name).is_empty()).collect()
}

/// Whether a candidate's first cells leave it one.
pub(super) fn may_name_systems(column: &Column) -> bool {
    SYSTEM.iter().any(|usual| is_spelling_of(column.name(), usual))
        || column.texts().collect::<HashSet<_>>().len() <= MOST_SYSTEMS
}

/// Which system has the top of each query's ranking. Ranks count from 0 or from 1, so there are two tops.
/// A hybrid that notes where each hit came from has one system at each.
#[derive(Default)]
pub(in crate::runs) struct Systems {
    queries: Ids,
    systems: Ids,
    /// By query, the system and the line of each top.
    tops: Vec<[Option<(u32, u64)>; 2]>,
    latest: Option<(u32, usize, u32)>,
}

impl Systems {
    /// Notes a row. One without a rank counts as a top.
    #[inline(never)]
    pub(super) fn meet(
        &mut self,
        column: &str,
        [query, system]: [&str; 2],
        rank: Option<f64>,
        line: u64,
    ) -> Result<()> {
        let top = match rank {
            None | Some(0.0) => 0,
            Some(1.0) => 1,
            Some(_) => return Ok(()),
        };
        let is_as_before = |(own_query, own_top, own_system)| {
            own_top == top && self.queries.name(own_query) == query && self.systems.name(own_system) == system
        };
        if system.is_empty() || self.latest.is_some_and(is_as_before) {
            return Ok(());
        }
        let (number, own) = (self.queries.intern(query), self.systems.intern(system));
        self.latest = Some((number, top, own));
        self.tops.resize(self.queries.len(), [None; 2]);
        let (first, first_line) = *self.tops[number as usize][top].get_or_insert((own, line));
        if first == own {
            return Ok(());
        }
        let first = self.systems.name(first);
        let cause = format!(
            "query {} is ranked by two systems: its {} is {} here, and {} on line {first_line}",
            quoted(query),
            quoted(column),
            quoted(system),
            quoted(first)
        );
        let [first, second] = [first, system].map(|system| shell_word(&format!("{column}={system}")));
        let remedy = format!(
            "Choose one with --where {first} or --where {second}. If they are one ranking, give both."
        );
        Err(Error::input(cause, remedy).at_line(line))
    }
}
