//! A judge's verdicts in memory, and which probes they allow.

use std::collections::BTreeSet;

use falsum_calibration::judge::{self, Check, Winner};
use falsum_data::table::Table;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Finding, Result};

use super::Checks;
use crate::Settings;
use crate::judge::grade::Grade;

/// One value a row. `None` is unparsed.
type Verdicts<T> = Vec<Option<T>>;

/// `runs` holds one list, at least, for each time that the judge was asked.
pub(crate) enum Judgements {
    Pairwise {
        runs: Vec<Verdicts<Winner>>,
        /// The places that won once the answers had changed places.
        swapped: Option<Verdicts<Winner>>,
        other_judge: Option<Verdicts<Winner>>,
    },
    Ratings {
        runs: Vec<Verdicts<Grade>>,
        rival: Option<Verdicts<Grade>>,
        other_judge: Option<Verdicts<Grade>>,
    },
}

pub(crate) struct Recorded {
    pub judgements: Judgements,
    /// The systems behind each row's first and second answer.
    pub systems: Option<Vec<[String; 2]>>,
}

impl Recorded {
    pub fn read_systems(table: &Table, columns: Option<&[String; 2]>) -> Result<Option<Vec<[String; 2]>>> {
        let Some([first, second]) = columns else { return Ok(None) };
        let (first, second) = (table.column(first)?, table.column(second)?);
        (0..table.len())
            .map(|row| Ok(Some([first.id(row)?.to_owned(), second.id(row)?.to_owned()])))
            .collect()
    }

    pub(super) fn checks(&self, rows: &[usize], settings: Settings) -> Checks {
        match &self.judgements {
            Judgements::Pairwise { runs, swapped, other_judge } => {
                let mut checks = reliability(rows, runs, swapped.as_ref(), other_judge.as_ref());
                let forward = chosen(&runs[0], rows);
                let swapped = swapped.as_ref().map(|swapped| chosen(swapped, rows));
                checks.extend(match &swapped {
                    None => vec![judge::position_bias(&forward, settings.alpha)],
                    Some(swapped) => vec![
                        judge::position_bias_in_both_orders(&forward, swapped, settings.alpha),
                        judge::swap(&forward, swapped),
                    ],
                });
                let unswapped: Option<Vec<_>> =
                    swapped.map(|swapped| swapped.iter().map(|place| place.map(Winner::mirrored)).collect());
                checks.extend(self.ranking(rows, [Some(&forward), unswapped.as_ref()], settings.seed));
                let count_same =
                    |other: Vec<_>| forward.iter().zip(other).filter(|(a, b)| a.is_some() && *a == b).count();
                Checks { items: rows.len(), same_winner: unswapped.map(count_same), checks }
            }
            Judgements::Ratings { runs, rival, other_judge } => {
                let mut checks = reliability(rows, runs, rival.as_ref(), other_judge.as_ref());
                let numbers = |ratings: &Verdicts<Grade>| -> Vec<_> {
                    rows.iter().map(|&row| ratings[row].as_ref().and_then(Grade::number)).collect()
                };
                let stability =
                    |rival| judge::ranking_stability(&numbers(&runs[0]), &numbers(rival), settings.seed);
                checks.extend(rival.as_ref().map(stability));
                Checks { items: rows.len(), same_winner: None, checks }
            }
        }
    }

    /// Three systems or more can form a circle. Of two, the question is whether the lead is real.
    fn ranking(&self, rows: &[usize], orders: [Option<&Verdicts<Winner>>; 2], seed: u64) -> Option<Check> {
        let systems = self.systems.as_ref()?;
        let pair = |item: usize| systems[rows[item]].each_ref().map(String::as_str);
        let verdicts = |item: usize| orders.into_iter().flatten().map(move |winners| winners[item]);
        let names: BTreeSet<_> = (0..rows.len()).flat_map(pair).collect();
        if names.len() != 2 {
            let matches = |item| verdicts(item).map(move |winner| (pair(item)[0], pair(item)[1], winner));
            return Some(judge::transitivity((0..rows.len()).flat_map(matches)));
        }
        let wins = |system: &str| -> Vec<Option<f64>> {
            let won = |item, winner: Winner| match winner {
                Winner::First => f64::from(pair(item)[0] == system),
                Winner::Second => f64::from(pair(item)[1] == system),
                Winner::Tie => 0.0,
            };
            let of_item = |item| verdicts(item).map(|winner| Some(won(item, winner?))).sum::<Option<f64>>();
            (0..rows.len()).map(|item| of_item(item).filter(|_| pair(item)[0] != pair(item)[1])).collect()
        };
        let [first, second] = (0..rows.len()).map(pair).find(|[first, second]| first != second)?;
        let mut check = judge::ranking_stability(&wins(first), &wins(second), seed);
        check.finding.message +=
            &format!(" The first system is {}, and the second {}.", quoted(first), quoted(second));
        Some(check)
    }

    /// How many of `rows` have a verdict that couldn't be parsed.
    pub fn unparsed_items(&self, rows: &[usize]) -> usize {
        let is_unparsed = |&&row: &&usize| match &self.judgements {
            Judgements::Pairwise { runs, swapped, .. } => {
                runs.iter().chain(swapped).any(|run| run[row].is_none())
            }
            Judgements::Ratings { runs, rival, .. } => runs.iter().chain(rival).any(|run| run[row].is_none()),
        };
        rows.iter().filter(is_unparsed).count()
    }

    /// Which probes lacked their input.
    pub(super) fn not_run(&self) -> Option<Finding> {
        let lacks = match &self.judgements {
            Judgements::Pairwise { runs, swapped, other_judge } => vec![
                (runs.len() < 2, "consistency (a repeat)"),
                (other_judge.is_none(), "agreement (a second judge)"),
                (swapped.is_none(), "the swap (verdicts in the other order)"),
                (self.systems.is_none(), "the ranking (the systems' names)"),
            ],
            Judgements::Ratings { runs, rival, other_judge } => vec![
                (runs.len() < 2, "consistency (a repeat)"),
                (other_judge.is_none(), "agreement (a second judge)"),
                (rival.is_none(), "the ranking (a rival's ratings)"),
            ],
        };
        let lacks: Vec<_> =
            lacks.into_iter().filter_map(|(is_lacking, what)| is_lacking.then_some(what)).collect();
        let message = format!("Not checked, for want of their input: {}.", lacks.join(", "));
        (!lacks.is_empty()).then(|| Finding::info(Code::ChecksNotRun, message))
    }
}

fn chosen(verdicts: &Verdicts<Winner>, rows: &[usize]) -> Verdicts<Winner> {
    rows.iter().map(|&row| verdicts[row]).collect()
}

/// The checks of both kinds of judge. `more` is the same judge on other prompts: swapped, or for the rival.
/// It counts towards the spread of the verdicts, so that a system that deserves every win isn't held against
/// the judge.
fn reliability<T: PartialOrd>(
    rows: &[usize],
    runs: &[Verdicts<T>],
    more: Option<&Verdicts<T>>,
    other_judge: Option<&Verdicts<T>>,
) -> Vec<Check> {
    fn of<'a, T>(verdicts: &'a Verdicts<T>, rows: &'a [usize]) -> impl Iterator<Item = Option<&'a T>> {
        rows.iter().map(|&row| verdicts[row].as_ref())
    }
    let repeats = |&row: &usize| runs.iter().map(|run| run[row].as_ref()).collect::<Vec<_>>();
    let checks = [
        Some(judge::parsing(runs.iter().chain(more).flat_map(|verdicts| of(verdicts, rows)))),
        (runs.len() > 1).then(|| judge::consistency(rows.iter().map(repeats))),
        other_judge.map(|other| judge::inter_rater(of(&runs[0], rows).zip(of(other, rows)))),
        Some(judge::score_sanity(runs[..1].iter().chain(more).flat_map(|verdicts| of(verdicts, rows)))),
    ];
    checks.into_iter().flatten().collect()
}
