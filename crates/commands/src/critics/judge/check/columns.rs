//! Reading recorded verdicts from a table's columns.

use std::collections::BTreeMap;

use falsum_calibration::judge::Winner;
use falsum_data::table::Table;
use falsum_evidence::wording::{listed, quoted, shell_word};
use falsum_evidence::{Code, Error, Finding, Result};

use super::winners::Spelling;
use super::{CheckRequest, Judgements, Recorded, Swapped};
use crate::judge::grade::Grade;
use crate::judge::tallied;

pub(crate) const VERDICT: &str = "verdict";
pub(crate) const SWAPPED_ANSWER: &str = "swapped_answer";
pub(crate) const RATING: &str = "rating";
pub(crate) const RIVAL_RATING: &str = "rival_rating";
/// How other tools mark a reply that they couldn't parse.
const UNPARSED: Grade = Grade::Number(-1.0);
/// Parts of words for the same, which can't be a verdict in other words.
const FAILURES: [&str; 8] = ["error", "invalid", "none", "pars", "unknown", "timeout", "fail", "refus"];
/// An unknown value that is given this often, and in this share of the rows, is a verdict in the judge's eyes.
const HABIT: (usize, f64) = (3, 0.05);

/// The column of a repeat, counted from 0: `verdict`, `verdict_2`, and so on.
pub(crate) fn repeated(name: &str, repeat: usize) -> String {
    if repeat == 0 { name.into() } else { format!("{name}_{}", repeat + 1) }
}

pub(super) fn read(table: &Table, request: &CheckRequest, findings: &mut Vec<Finding>) -> Result<Recorded> {
    let request = &with_usual_columns(table, request);
    let has_pairwise_flags = request.swapped.is_some()
        || request.systems.is_some()
        || request.winner_values.is_some()
        || !request.tie_values.is_empty();
    let has_rating_flags = request.rival.is_some() || request.scale.is_some();
    let mut reader = Reader { table, findings };
    let judgements = match (request.verdicts.is_empty(), request.ratings.is_empty()) {
        _ if table.is_empty() => {
            return Err(Error::input("it has no rows", "Give one row an item.").in_file(table.name()));
        }
        (false, true) if !has_rating_flags => reader.pairwise(request)?,
        (true, false) if !has_pairwise_flags => reader.ratings(request)?,
        (true, true) => {
            let remedy = format!(
                "Name a pairwise judge's with --verdict, or ratings with --rating. It has {}.",
                listed(table.names())
            );
            return Err(Error::usage("no column of verdicts is named", remedy).in_file(table.name()));
        }
        _ => {
            let remedy = "Use --verdict with --swapped-place, --swapped-answer, --winner-values, --tie-value and \
                          --systems, or --rating with --rival and --scale.";
            return Err(Error::usage("the options mix a pairwise judge with a rating judge", remedy));
        }
    };
    Ok(Recorded { judgements, systems: Recorded::read_systems(table, request.systems.as_ref())? })
}

/// Where no verdicts are named, the columns that `judge run` writes.
fn with_usual_columns(table: &Table, request: &CheckRequest) -> CheckRequest {
    let mut request = request.clone();
    if request.verdicts.is_empty() && request.ratings.is_empty() {
        let found = |name: String| {
            table.names().iter().any(|other| other.eq_ignore_ascii_case(&name)).then_some(name)
        };
        let repeats = |name| (0..).map_while(|repeat| found(repeated(name, repeat))).collect();
        (request.verdicts, request.ratings) = (repeats(VERDICT), repeats(RATING));
        request.swapped = request.swapped.or(found(SWAPPED_ANSWER.into()).map(Swapped::Answer));
        request.rival = request.rival.or(found(RIVAL_RATING.into()));
    }
    request
}

/// A column's name, and each row's grade.
type Named<'n> = (&'n str, Vec<Option<Grade>>);

struct Reader<'a> {
    table: &'a Table,
    findings: &'a mut Vec<Finding>,
}

impl Reader<'_> {
    fn pairwise(&mut self, request: &CheckRequest) -> Result<Judgements> {
        let swapped = request.swapped.as_ref().map(|(Swapped::Place(name) | Swapped::Answer(name))| name);
        let mut columns = self.grades(request.verdicts.iter().chain(swapped).chain(&request.other_judge))?;
        let grades = || columns.iter().flat_map(|(_, grades)| grades.iter().flatten());
        let spelling = Spelling::new(request, grades()).map_err(|error| error.in_file(self.table.name()))?;
        let remedy = "If they name a winner, give --winner-values FIRST,SECOND; if a tie, --tie-value VALUE.";
        for (name, own) in &columns {
            refuse_unread_verdicts(name, own, &spelling, request, remedy)
                .map_err(|error| error.in_file(self.table.name()))?;
        }
        let mut winners = |column: Named| self.column(column, remedy, |grade| spelling.winner(grade));
        let runs = columns.drain(..request.verdicts.len()).map(&mut winners).collect::<Result<_>>()?;
        let mut swapped = swapped.map(|_| winners(columns.remove(0))).transpose()?;
        if let Some(Swapped::Answer(_)) = request.swapped {
            swapped.iter_mut().flatten().flatten().for_each(|winner| *winner = winner.mirrored());
        }
        Ok(Judgements::Pairwise { runs, swapped, other_judge: columns.pop().map(winners).transpose()? })
    }

    fn grades<'n>(&self, names: impl Iterator<Item = &'n String>) -> Result<Vec<Named<'n>>> {
        names.map(|name| Ok((name.as_str(), Grade::column(&self.table.column(name)?)))).collect()
    }

    fn ratings(&mut self, request: &CheckRequest) -> Result<Judgements> {
        let mut columns =
            self.grades(request.ratings.iter().chain(&request.rival).chain(&request.other_judge))?;
        Grade::unify_truths(&mut columns.iter_mut().map(|(_, grades)| grades).collect::<Vec<_>>());
        // A judge that answers pass or fail rates in words. Among numbers, a word is a reply gone wrong.
        let has_numbers =
            columns[0].1.iter().flatten().any(|grade| grade.number().is_some() && *grade != UNPARSED);
        let counts = |grade: &Grade| match (grade.number(), request.scale) {
            (Some(number), Some([low, high])) => (low..=high).contains(&number),
            (Some(_), None) => *grade != UNPARSED,
            (None, scale) => !has_numbers && scale.is_none(),
        };
        let remedy = "Ratings are numbers within --scale, or else all words.";
        let mut ratings =
            |column: Named| self.column(column, remedy, |grade| counts(grade).then(|| grade.clone()));
        Ok(Judgements::Ratings {
            runs: columns.drain(..request.ratings.len()).map(&mut ratings).collect::<Result<_>>()?,
            rival: request.rival.as_ref().map(|_| ratings(columns.remove(0))).transpose()?,
            other_judge: columns.pop().map(ratings).transpose()?,
        })
    }

    /// Values that `read` doesn't know count as unparsed, and are named. If it knows none, the column is the
    /// wrong one, and that is no verdict on the judge.
    fn column<T>(
        &mut self,
        (name, grades): Named,
        remedy: &str,
        read: impl Fn(&Grade) -> Option<T>,
    ) -> Result<Vec<Option<T>>> {
        let mut unknown = BTreeMap::new();
        let mut verdict = |grade: Grade| {
            let verdict = read(&grade);
            if verdict.is_none() && grade != UNPARSED {
                *unknown.entry(grade.to_string()).or_default() += 1;
            }
            verdict
        };
        let verdicts: Vec<_> = grades.into_iter().map(|grade| verdict(grade?)).collect();
        if !unknown.is_empty() {
            let seen = format!("{} holds values that are no verdict: {}", quoted(name), tallied(&unknown));
            if verdicts.iter().all(Option::is_none) {
                return Err(Error::input(seen, remedy).in_file(self.table.name()));
            }
            self.findings.push(Finding::warn(
                Code::UnknownVerdicts,
                format!("{seen}. They count as unparsed. {remedy}"),
            ));
        }
        Ok(verdicts)
    }
}

/// Refuses unknown values that are probably verdicts in other words, since those that were read would be
/// no fair sample: where an answer never wins, or where one value is a habit and no tie is named.
fn refuse_unread_verdicts(
    name: &str,
    grades: &[Option<Grade>],
    spelling: &Spelling,
    request: &CheckRequest,
    remedy: &str,
) -> Result<()> {
    let (mut unknown, mut has_won) = (BTreeMap::new(), [false; 2]);
    for grade in grades.iter().flatten().filter(|grade| **grade != UNPARSED) {
        match spelling.winner(grade) {
            Some(Winner::Tie) => {}
            Some(winner) => has_won[usize::from(winner == Winner::Second)] = true,
            None => *unknown.entry(grade.to_string()).or_default() += 1,
        }
    }
    unknown.retain(|value, _| !FAILURES.iter().any(|failure| value.contains(failure)));
    let is_read = if request.winner_values.is_some() { has_won != [false; 2] } else { has_won == [true; 2] };
    if is_read || unknown.is_empty() {
        let is_habit = |count: usize| count >= HABIT.0 && count as f64 >= HABIT.1 * grades.len() as f64;
        let habit = unknown.iter().find(|&(_, &count)| is_habit(count) && request.tie_values.is_empty());
        return habit.map_or(Ok(()), |(value, count)| {
            Err(Error::input(
                format!(
                    "{} holds {} {count} times, which could be a tie or a failure",
                    quoted(name),
                    quoted(value)
                ),
                format!(
                    "Give --tie-value {} for the first, or --tie-value tie to leave it unparsed.",
                    shell_word(value)
                ),
            ))
        });
    }
    Err(Error::input(
        format!("{} holds values that are no verdict: {}", quoted(name), tallied(&unknown)),
        remedy,
    ))
}
