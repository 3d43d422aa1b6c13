use std::collections::BTreeSet;
use std::path::Path;

use falsum_evidence::{Finding, Result};
use falsum_retrieval::{JudgedRun, Qrels, Run};

use super::forms::{Form, Forms, Role};
use super::judgements::Judgements;
use super::rules::{QueryOutcome, Rules};
use super::{Options, RunRows, findings, stream};
use crate::input::{FileInput, Input};

/// What the qrels say about a run.
#[derive(Debug, Clone, PartialEq)]
pub struct Judged {
    /// The rankings of the judged queries.
    pub run: JudgedRun,
    /// The queries that only the run has, in order.
    pub skipped: Vec<String>,
    /// The sixth column of a TREC run's first line.
    pub tag: Option<String>,
}

/// Reads the files of one command, under one set of [`Options`].
pub struct Reader<'a> {
    forms: Forms<'a>,
    rules: Rules<'a>,
    /// Whether the qrels are in a form that a run could have too.
    qrels_may_be_a_run: bool,
    has_subtopics: bool,
    unfinished: BTreeSet<String>,
}

impl<'a> Reader<'a> {
    /// Refuses options that no file could satisfy.
    pub fn new(options: &'a Options) -> Result<Self> {
        Ok(Self {
            forms: Forms::new(options),
            rules: Rules::new(options)?,
            qrels_may_be_a_run: false,
            has_subtopics: false,
            unfinished: BTreeSet::new(),
        })
    }

    /// Says whether the second field of the qrels is a subtopic, as in TREC's diversity tasks.
    #[must_use]
    pub fn with_subtopics(self, has_subtopics: bool) -> Self {
        Self { has_subtopics, ..self }
    }

    /// Reads judgements.
    pub fn qrels(&mut self, file: impl Into<FileInput>) -> Result<Qrels> {
        let input = file.into().open()?;
        let name = input.name().to_owned();
        let mut judgements = Judgements::new(self.has_subtopics);
        let form = self.forms.detect(&input, Role::Qrels)?;
        let has_bare_numbers = form.has_three_unnamed_columns();
        self.forms.read(input, form, Role::Qrels, &mut judgements)?;
        self.unfinished = std::mem::take(&mut self.forms.file.unfinished);
        self.rules.gold_is_typed = self.forms.file.has_typed_lists;
        self.qrels_may_be_a_run = !self.forms.file.names_grades && !self.forms.options.fractional_grades;
        if self.qrels_may_be_a_run {
            judgements.refuse_scores().map_err(|error| error.in_file(&name))?;
        }
        judgements
            .finish(&name, has_bare_numbers, &mut self.forms.findings)
            .map_err(|error| error.in_file(&name))
    }

    /// The queries for which the qrels list a document, and leave its grade empty.
    pub fn unfinished_queries(&self) -> &BTreeSet<String> {
        &self.unfinished
    }

    /// Reads a run into memory.
    pub fn rows(&mut self, file: impl Into<FileInput>) -> Result<RunRows> {
        let input = file.into().open()?;
        let form = self.forms.detect(&input, Role::Run)?;
        let mut rows = RunRows::new(input.name(), form.tag());
        self.forms.read(input, form, Role::Run, &mut rows)?;
        let options = self.forms.options;
        if rows.is_empty() && !options.conditions.is_empty() {
            return Err(options.conditions.unmet(None).in_file(&rows.name));
        }
        rows.check_order(&self.forms.file.order_names, options)?;
        Ok(rows)
    }

    /// Judges a run, without holding it in memory if its form allows.
    ///
    /// Streaming gives up at the first fault, and at a query whose lines aren't consecutive. The file
    /// is then read again as rows, so there is one source of every error. A pipe can't be read twice,
    /// and is never streamed.
    pub fn judge_file(&mut self, path: &Path, qrels: &Qrels) -> Result<Judged> {
        if path != Path::new("-") && path.is_file() {
            let mut input = Input::open(path)?;
            self.rules.learn_spellings(qrels);
            if let Form::Lines(layout) = self.forms.detect(&input, Role::Run)?
                && let Some(outcomes) = stream::judge(&mut input, &layout, &self.rules, qrels)
            {
                return self.conclude(input.name(), outcomes, qrels, layout.tag);
            }
        }
        let rows = self.rows(path)?;
        self.judge(&rows, qrels)
    }

    /// Judges a run that is in memory.
    pub fn judge(&mut self, rows: &RunRows, qrels: &Qrels) -> Result<Judged> {
        self.rules.learn_spellings(qrels);
        let outcomes = rows.judge(&self.rules, qrels)?;
        if self.qrels_may_be_a_run && !self.forms.options.settle_order() {
            rows.check_roles(qrels)?;
        }
        self.conclude(&rows.name, outcomes, qrels, rows.tag.clone())
    }

    /// Judges a run, and keeps its unjudged documents too.
    pub fn whole(&mut self, rows: &RunRows, qrels: &Qrels) -> Result<(Run, Judged)> {
        let judged = self.judge(rows, qrels)?;
        Ok((rows.to_run(&self.rules)?, judged))
    }

    /// What was noticed in all the files. A named column that none of them had is an error.
    pub fn finish(self) -> Result<Vec<Finding>> {
        self.forms.finish()
    }

    fn conclude(
        &mut self,
        name: &Path,
        mut outcomes: Vec<QueryOutcome>,
        qrels: &Qrels,
        tag: Option<String>,
    ) -> Result<Judged> {
        outcomes.sort_unstable_by(|a, b| a.query.cmp(&b.query));
        let typed = [self.rules.gold_is_typed, self.forms.file.has_typed_lists];
        if let Some(error) = findings::second_reading(&outcomes, typed, self.forms.options) {
            return Err(error.in_file(name));
        }
        self.forms.findings.extend(findings::of_run(name, &outcomes, qrels, self.forms.options));
        let (mut rankings, mut skipped) = (vec![None; qrels.queries().len()], Vec::new());
        for outcome in outcomes {
            match outcome.judged {
                Some((number, ranking)) => rankings[number] = Some(ranking),
                None => skipped.push(outcome.query),
            }
        }
        Ok(Judged { run: JudgedRun { rankings }, skipped, tag })
    }
}
