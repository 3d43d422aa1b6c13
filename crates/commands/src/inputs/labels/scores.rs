//! A critic's column as P(stop). A cell that gives none is unscored: never a pass, a stop or 0.5.

use std::collections::BTreeSet;

use falsum_calibration::Sample;
use falsum_data::table::{Column, Conditions, Table};
use falsum_evidence::wording::{counted, listed, quoted, shell_word};
use falsum_evidence::{Code, Error, Finding, Result};

use super::words::Vocabulary;
use super::{CriticColumn, Reading, ScoreWords, failures, join, metrics};

/// How far rounding can carry a probability out of [0, 1]: a few steps of an `f32` near 1.
const ROUNDING: f64 = 1e-6;

/// One critic's P(stop) for each row.
pub(crate) struct Scores {
    pub name: String,
    pub reading: Reading,
    pub p_stop: Vec<Option<f64>>,
}

impl Scores {
    /// What to tell the user if `sample`, made of these scores, says that they point the wrong way.
    pub fn reversal(&self, sample: &Sample) -> Option<Error> {
        let auroc = sample.auroc().filter(|_| sample.looks_reversed())?;
        let cause = format!(
            "{} looks reversed: its AUROC is {auroc:.2}, so it would stop the good items",
            quoted(&self.name)
        );
        let change = if self.reading.higher_is_better { "Leave out" } else { "Add" };
        let remedy =
            format!("{change} --higher-is-better {}, or check what the labels mean.", shell_word(&self.name));
        Some(Error::input(cause, remedy))
    }
}

/// What all the critics of a request are read with.
pub(super) struct Context<'a> {
    pub id: Option<&'a str>,
    pub conditions: &'a Conditions,
    words: &'a ScoreWords,
    /// The conditions' columns that some file has had.
    pub chosen_by: Vec<String>,
}

impl<'a> Context<'a> {
    pub fn new(id: Option<&'a str>, conditions: &'a Conditions, words: &'a ScoreWords) -> Self {
        Self { id, conditions, words, chosen_by: Vec::new() }
    }

    /// The rows that meet the conditions on the columns that this table has.
    pub fn choose_rows(&mut self, table: Table) -> Result<Table> {
        let own = self.conditions.within(&table);
        self.chosen_by.extend(own.columns().map(str::to_owned));
        own.select(table)
    }
}

/// A column as P(stop). Figures can't rest on one that has either fault, but new rows are merely unscored.
pub(super) struct Converted {
    pub p_stop: Vec<Option<f64>>,
    /// The error for a column without any score.
    pub void: Option<Error>,
    /// The error for a column of words, most of which aren't understood.
    pub foreign_words: Option<Error>,
}

impl CriticColumn {
    /// One score for each row of `table`, from its own column or from the joined file.
    pub(super) fn read(
        &self,
        table: &Table,
        context: &mut Context,
        findings: &mut Vec<Finding>,
    ) -> Result<Converted> {
        self.reading.check(&self.name)?;
        match &self.joined {
            Some(file) => join::read(self, file, table, context, findings),
            None => self.convert(table, &metrics::own_column(table, &self.name)?, context, findings),
        }
    }

    pub(super) fn convert(
        &self,
        table: &Table,
        column: &Column,
        context: &Context,
        findings: &mut Vec<Finding>,
    ) -> Result<Converted> {
        let [mut unparsed, mut off_scale, mut failed] = [(); 3].map(|()| Oddities::default());
        let has_failed = failures::rows(table, column, self.joined.is_some())?;
        let mut has_numbers = false;
        let mut scores = column.numbers().unwrap_or_else(|_| {
            let vocabulary = Vocabulary::of(column, context.words, self.reading);
            let cell = |row: usize| match (column.number(row), column.text(row)) {
                (Ok(number), _) => number.inspect(|_| has_numbers = true),
                _ if has_failed[row] => None,
                (_, word) => vocabulary
                    .given(word)
                    .unwrap_or_else(|| vocabulary.usual(word).or_else(|| unparsed.add(column, row))),
            };
            (0..column.len()).map(cell).collect()
        });
        for row in (0..table.len()).filter(|&row| has_failed[row]) {
            scores[row] = failed.add(column, row);
        }
        for (row, score) in scores.iter_mut().enumerate() {
            let Some(value) = *score else { continue };
            *score = match self.reading.p_stop(value) {
                None if self.reading.scale.is_none() => return Err(self.no_probability(column, row)),
                None => off_scale.add(column, row),
                p_stop => p_stop,
            };
        }
        let [low, high] = self.reading.range();
        findings.extend(unparsed.finding(Code::UnparsedScores, &self.name, "neither a number nor a verdict"));
        findings.extend(off_scale.finding(Code::OffScale, &self.name, &format!("outside {low} to {high}")));
        findings.extend(failed.finding(
            Code::CriticFailed,
            &self.name,
            "from a grading that ended in an error",
        ));
        let (name, scored) = (quoted(column.name()), scores.iter().flatten().count());
        let foreign_words = (!has_numbers && unparsed.count > scored).then(|| {
            let cause = format!("{name} holds words that stand for no score: {}", listed(&unparsed.values));
            let remedy = "Give each its score with --score-words, as in good=1,bad=0,error=none.";
            Error::input(cause, remedy).in_file(table.name())
        });
        let void = (scored == 0).then(|| {
            let is_empty = unparsed.count + off_scale.count + failed.count == 0;
            let fault = if is_empty { "is empty on every row" } else { "has no usable score on any row" };
            let remedy = "Check that the critic ran, and its --scale, or name another column.";
            Error::input(format!("{name} {fault}"), remedy).in_file(table.name())
        });
        Ok(Converted { p_stop: scores, void, foreign_words })
    }

    fn no_probability(&self, column: &Column, row: usize) -> Error {
        let cause =
            format!("{} is {}, which is no probability", quoted(&self.name), quoted(column.text(row).trim()));
        let flag = shell_word(&format!("{}=LOW..HIGH", self.name));
        column.error(row, cause, format!("Give the critic's range with --scale {flag}."))
    }
}

impl Reading {
    pub(crate) fn range(&self) -> [f64; 2] {
        self.scale.unwrap_or([0.0, 1.0])
    }

    fn check(&self, critic: &str) -> Result<()> {
        let [low, high] = self.range();
        if low < high && (high - low).is_finite() {
            return Ok(());
        }
        let cause = format!("the scale of {} runs from {low} to {high}", quoted(critic));
        Err(Error::usage(cause, "Give --scale the lowest score and then the highest, as in 1..5."))
    }

    /// `None` for a score outside the scale.
    pub(crate) fn p_stop(&self, score: f64) -> Option<f64> {
        let [low, high] = self.range();
        let share = if self.higher_is_better { high - score } else { score - low } / (high - low);
        // Adding zero turns −0 into 0.
        (-ROUNDING..=1.0 + ROUNDING).contains(&share).then(|| share.clamp(0.0, 1.0) + 0.0)
    }
}

/// The cells of a column that are left unscored for one reason.
#[derive(Default)]
struct Oddities<'a> {
    count: usize,
    first_line: Option<u64>,
    values: BTreeSet<&'a str>,
}

impl<'a> Oddities<'a> {
    /// Counts a cell, and gives its score: none.
    fn add(&mut self, column: &'a Column, row: usize) -> Option<f64> {
        self.count += 1;
        self.first_line.get_or_insert_with(|| column.line(row));
        self.values.insert(column.text(row).trim());
        None
    }

    fn finding(&self, code: Code, critic: &str, fault: &str) -> Option<Finding> {
        let message = format!(
            "{} of {} {fault}, and left unscored: {} (first on line {}).",
            counted(self.count, "value", "values"),
            format_args!("{} {}", quoted(critic), if self.count == 1 { "is" } else { "are" }),
            listed(&self.values),
            self.first_line?,
        );
        Some(Finding::warn(code, message))
    }
}
