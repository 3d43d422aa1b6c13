//! From rows to qrels.

use std::path::Path;

use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::{Qrels, QrelsBuilder};

use super::MODEL_MARK;
use super::forms::{Role, Row, Sink, Value};

/// Grades that count 1, 2, 3… this far in every query could be ranks, and this far must be.
const SUSPECT_COUNT: usize = 3;
const CERTAIN_COUNT: usize = 6;
/// Grades in steps of this size are means of a few raters, and hardly a retriever's scores.
const COARSE_STEP: f64 = 0.25;

#[derive(Default)]
pub(super) struct Judgements {
    builder: QrelsBuilder,
    /// Whether each row's iteration is its subtopic.
    has_subtopics: bool,
    first_without_subtopic: Option<u64>,
    repeats: usize,
    first_repeat: u64,
    /// The first grade that is finer than that, with its line.
    fine_grade: Option<(f64, u64)>,
}

impl Sink for Judgements {
    fn query(&mut self, query: &str) {
        self.builder.add_query(query);
    }

    fn row(&mut self, row: Row) -> Result<()> {
        let grade = match row.value {
            Value::Score(grade) | Value::Ranked { score: grade, .. } => grade,
            Value::Rank(_) | Value::Listed => 1.0,
        };
        if (grade / COARSE_STEP).fract() != 0.0 {
            self.fine_grade.get_or_insert((grade, row.line));
        }
        let Row { query, document, iteration, .. } = row;
        if iteration.is_empty() {
            self.first_without_subtopic.get_or_insert(row.line);
        }
        let model = iteration.strip_prefix(MODEL_MARK);
        let is_new = match self.has_subtopics && model.is_none() {
            true => self.builder.add_to_subtopic(query, iteration, document, grade, Some(row.line))?,
            false => self.builder.add(query, document, grade, Some(row.line))?,
        };
        if let Some(model) = model {
            self.builder.attribute(query, document, model);
        }
        if !is_new {
            if self.repeats == 0 {
                self.first_repeat = row.line;
            }
            self.repeats += 1;
        }
        Ok(())
    }
}

impl Judgements {
    pub fn new(has_subtopics: bool) -> Self {
        Self { has_subtopics, ..Self::default() }
    }

    /// Refuses fractions like a run's, for a file in a form that a run could have too.
    pub fn refuse_scores(&self) -> Result<()> {
        let Some((grade, line)) = self.fine_grade else { return Ok(()) };
        Err(Error::input(
            format!("{grade:?} could be a grade or a run's score"),
            "If this file is a run, the files are in the wrong order: the qrels come first. If it holds \
             grades, give --fractional-grades.",
        )
        .at_line(line))
    }

    /// Three unnamed columns are BEIR's qrels or MS MARCO's run, and only the numbers can tell which.
    pub fn finish(self, name: &Path, has_bare_numbers: bool, findings: &mut Vec<Finding>) -> Result<Qrels> {
        let (qrels, name) = (self.builder.build(), name.display());
        if qrels.documents().is_empty() {
            return Err(Error::input("it holds no judgement", Role::Qrels.forms()));
        }
        if let Some(line) = self.first_without_subtopic.filter(|_| qrels.has_subtopics()) {
            return Err(Error::input("the subtopic is empty", "Fill it in, or remove the row.").at_line(line));
        }
        if self.repeats > 0 {
            let (rows, line) = (counted(self.repeats, "row repeats", "rows repeat"), self.first_repeat);
            let message =
                format!("{name}: {rows} an earlier judgement, first on line {line}. Each counts once.");
            findings.push(Finding::warn(Code::RepeatedJudgements, message));
        }
        let sign = "its third column counts up like ranks in every query";
        match counted_depth(&qrels).filter(|_| has_bare_numbers).unwrap_or(0) {
            CERTAIN_COUNT.. => return Err(Role::Qrels.wrong_order(sign)),
            SUSPECT_COUNT.. => {
                let message = format!("{name}: {sign}. If it is a run, the files are in the wrong order.");
                findings.push(Finding::warn(Code::QrelsLikeARun, message));
            }
            _ => {}
        }
        Ok(qrels)
    }
}

/// The most judgements that a query has, if every query's grades are 1, 2, 3 and so on.
fn counted_depth(qrels: &Qrels) -> Option<usize> {
    (0..qrels.queries().len()).try_fold(0, |deepest, query| {
        let mut grades: Vec<_> = qrels.judgements(query).iter().map(|judgement| judgement.grade).collect();
        grades.sort_unstable();
        grades.iter().zip(1..).all(|(&grade, rank)| grade == rank).then_some(grades.len().max(deepest))
    })
}
