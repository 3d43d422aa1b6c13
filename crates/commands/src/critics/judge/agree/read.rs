//! Qrels or a table, as one list of items with everyone's grade for each.

use std::path::Path;
use std::sync::Arc;

use falsum_data::input;
use falsum_data::runs::Reader;
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::Ids;

use super::{AgreeRequest, Grades};
use crate::inputs::chosen_rows::read_where;
use crate::inputs::examples::Examples;
use crate::inputs::runs::{Qrels, QrelsInput};
use crate::inputs::tables::TableInput;
use crate::inputs::{SliceKey, raters, slices};
use crate::judge::grade::Grade;

pub(super) struct Rater {
    pub name: String,
    /// One for each item. `None` is ungraded.
    pub grades: Vec<Option<Grade>>,
}

pub(super) struct Graded {
    /// Several raters' grades follow one another, until they are combined.
    pub reference: Rater,
    pub judges: Vec<Rater>,
    /// Each item's name.
    pub items: Vec<String>,
    /// Each item's cluster, unless items are independent.
    pub clusters: Option<Vec<u32>>,
    pub slices: Vec<(SliceKey, Vec<usize>)>,
    /// The reference's and each judge's, if that is what was read.
    pub qrels: Option<(Arc<Qrels>, Vec<Arc<Qrels>>)>,
}

impl Graded {
    pub fn read(request: &AgreeRequest, findings: &mut Vec<Finding>) -> Result<Self> {
        let graded = match &request.grades {
            Grades::Qrels { judges, .. } if judges.is_empty() => return Err(no_judge()),
            Grades::Columns { judges, .. } if judges.is_empty() => return Err(no_judge()),
            Grades::Qrels { reference, judges } => Self::of_qrels(request, reference, judges, findings)?,
            Grades::Columns { table, reference, judges } => {
                Self::of_table(request, table, reference, judges, findings)?
            }
        };
        let names: Vec<_> = graded.judges.iter().map(|judge| &judge.name).collect();
        match names.iter().enumerate().find(|(index, name)| names[..*index].contains(name)) {
            Some((_, name)) => {
                Err(Error::usage(format!("the judge {} is named twice", quoted(name)), "Name it once."))
            }
            None => Ok(graded),
        }
    }

    fn of_qrels(
        request: &AgreeRequest,
        reference: &QrelsInput,
        judges: &[QrelsInput],
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        if !request.by.is_empty() || request.cluster.is_some() {
            let remedy = "Leave them out: with qrels, each query's grades count as one cluster already.";
            return Err(Error::usage(
                "--by and --cluster name columns of a table, and these are qrels",
                remedy,
            ));
        }
        // The runs are read later, and a reader refuses a column's name that none of its files has.
        let mut options = request.options.clone();
        (options.score_column, options.retrieved_column) = (None, None);
        if !request.runs.is_empty() && !options.conditions.is_empty() {
            let remedy = "Leave it out, and give files that hold only the rows that you want.";
            return Err(Error::usage("--where doesn't apply together with --run", remedy));
        }
        let mut reader = Reader::new(&options)?;
        let trusted = reference.read(&mut reader)?;
        let judged = judges.iter().map(|judge| judge.read(&mut reader)).collect::<Result<Vec<_>>>()?;
        findings.extend(reader.finish()?);
        let rater = |name: String, qrels: &Qrels| {
            let grades = trusted.rows().map(|(query, document, _)| qrels.judgement(query, document));
            Rater {
                name,
                grades: grades
                    .map(|judged| judged.map(|judged| Grade::Number(judged.exact_grade())))
                    .collect(),
            }
        };
        let raters: Vec<_> =
            names(judges).into_iter().zip(&judged).map(|(name, qrels)| rater(name, qrels)).collect();
        for ((rater, qrels), input) in raters.iter().zip(&judged).zip(judges) {
            findings
                .extend(unmatched(rater, [&trusted, qrels]).map_err(|error| error.in_file(input.name()))?);
        }
        let mut queries = Ids::default();
        Ok(Self {
            reference: rater(reference.name(), &trusted),
            judges: raters,
            items: trusted.rows().map(|(query, document, _)| format!("{query} / {document}")).collect(),
            clusters: Some(trusted.rows().map(|(query, ..)| queries.intern(query)).collect()),
            slices: Vec::new(),
            qrels: Some((trusted, judged)),
        })
    }

    fn of_table(
        request: &AgreeRequest,
        table: &TableInput,
        reference: &str,
        judges: &[String],
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        if !request.runs.is_empty() {
            return Err(Error::usage(
                "runs can be ranked only by qrels",
                "Give the grades as qrels, or leave --run out.",
            ));
        }
        let expected: Vec<_> = judges.iter().map(String::as_str).chain(raters::names(reference)).collect();
        let table = read_where(table, &expected, &request.options.conditions)?;
        findings.extend_from_slice(table.findings());
        let rater = |name: &String| {
            Ok::<_, Error>(Rater { name: name.clone(), grades: Grade::column(&table.column(name)?) })
        };
        let clusters = |name: &String| {
            let column = table.column(name)?;
            let mut names = Ids::default();
            (0..table.len()).map(|row| column.id(row).map(|id| names.intern(id))).collect::<Result<Vec<_>>>()
        };
        let grades = raters::columns(&table, reference)?.iter().flat_map(Grade::column).collect();
        let mut reference = Rater { name: reference.to_owned(), grades };
        let mut judges = judges.iter().map(rater).collect::<Result<Vec<_>>>()?;
        if request.order.is_empty() {
            let raters = judges.iter_mut().chain([&mut reference]);
            Grade::unify_truths(&mut raters.map(|rater| &mut rater.grades).collect::<Vec<_>>());
        }
        request.id.as_ref().map(|id| table.column(id)).transpose()?;
        let examples = Examples::new(&table, request.id.as_deref(), None, None);
        let item = |row| examples.id(row).unwrap_or_else(|| format!("line {}", table.line(row)));
        Ok(Self {
            items: (0..table.len()).map(item).collect(),
            reference,
            judges,
            clusters: request.cluster.as_ref().map(clusters).transpose()?,
            slices: slices::of(&table, &request.by, findings)?,
            qrels: None,
        })
    }
}

fn no_judge() -> Error {
    let remedy = "Give each judge's qrels after the reference's, or a table with --label and --judge.";
    Error::usage("no judge is named", remedy)
}

/// A judge is named after its file, or by the whole path where two files share a name.
fn names(judges: &[QrelsInput]) -> Vec<String> {
    let stem = |judge: &QrelsInput| input::stem(Path::new(&judge.name()));
    let is_shared = |judge: &QrelsInput| judges.iter().filter(|other| stem(other) == stem(judge)).count() > 1;
    let name = |(judge, number): (&QrelsInput, usize)| match judge.path() {
        _ if judge.given_name.is_some() => judge.name(),
        None => format!("judge {number}"),
        Some(path) if is_shared(judge) => path.display().to_string(),
        Some(_) => stem(judge),
    };
    judges.iter().zip(1..).map(name).collect()
}

/// The judge's pairs that the reference lacks. If that is all of them, the ids can't be the same ones.
fn unmatched(rater: &Rater, [reference, judge]: [&Qrels; 2]) -> Result<Option<Finding>> {
    let matched = rater.grades.iter().flatten().count();
    if matched == 0 {
        let sample = |qrels: &Qrels| match qrels.rows().next() {
            Some((query, document, _)) => {
                format!("query {} with document {}", quoted(query), quoted(document))
            }
            None => "nothing".into(),
        };
        let cause = format!(
            "none of its pairs is in the reference: it has {}, and the reference {}",
            sample(judge),
            sample(reference)
        );
        return Err(Error::input(cause, "Use the same query and document ids in both."));
    }
    let extra = judge.rows().count() - matched;
    let message = format!(
        "{} grades {} that the reference doesn't. They take no part in κ or α.",
        quoted(&rater.name),
        counted(extra, "pair", "pairs")
    );
    Ok((extra > 0).then(|| Finding::info(Code::UnmatchedPairs, message)))
}
