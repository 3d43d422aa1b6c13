use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use foldhash::HashMap;

use crate::Ids;

/// How relevant a document is. Zero is judged not relevant, and a negative grade gains nothing.
pub type Grade = i32;

/// One document's grade for one query.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Judgement {
    /// A number in [`Qrels::documents`].
    pub document: u32,
    /// Its grade, rounded down. That settles which relevance levels it reaches.
    pub grade: Grade,
    /// The bits of the grade with its fraction, which can be hashed as a float can't.
    exact: u64,
}

impl Judgement {
    pub(crate) fn new(document: u32, grade: f64) -> Self {
        // Adding zero turns −0 into 0.
        Self { document, grade: grade.floor() as Grade, exact: (grade + 0.0).to_bits() }
    }

    /// Its grade, with any fraction.
    pub fn exact_grade(&self) -> f64 {
        f64::from_bits(self.exact)
    }
}

/// One document's grade for one subtopic of a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SubtopicJudgement {
    /// A number in [`Qrels::documents`].
    pub document: u32,
    /// The query's subtopics are numbered from 0, in the order of their names.
    pub subtopic: u32,
    /// Its grade.
    pub grade: f64,
}

/// Relevance judgements.
///
/// Queries and documents are numbered in the order of their ids as strings, so that no figure
/// depends on the order of a file's lines.
#[derive(Debug, Clone, Default)]
pub struct Qrels {
    queries: Ids,
    documents: Ids,
    judgements: Vec<Vec<Judgement>>,
    /// By query, or empty if there are none.
    subtopics: Vec<Vec<SubtopicJudgement>>,
    models: Ids,
    /// The model of each query and document that one graded.
    model_of: HashMap<(u32, u32), u32>,
}

impl Qrels {
    /// Judgements from `(query, document, grade)` rows. A repeated row is merged, and two grades for
    /// one pair are an error.
    pub fn from_grades<Q: AsRef<str>, D: AsRef<str>>(
        rows: impl IntoIterator<Item = (Q, D, Grade)>,
    ) -> Result<Self> {
        Self::from_exact_grades(
            rows.into_iter().map(|(query, document, grade)| (query, document, grade.into())),
        )
    }

    /// The same, for grades that may have fractions, as the mean of several raters' has.
    pub fn from_exact_grades<Q: AsRef<str>, D: AsRef<str>>(
        rows: impl IntoIterator<Item = (Q, D, f64)>,
    ) -> Result<Self> {
        let mut builder = QrelsBuilder::default();
        for (query, document, grade) in rows {
            builder.add(query.as_ref(), document.as_ref(), grade, None)?;
        }
        Ok(builder.build())
    }

    /// Judgements from `(query, subtopic, document, grade)` rows, for α-nDCG. Other measures take a
    /// document's highest grade.
    pub fn from_subtopics<Q: AsRef<str>, S: AsRef<str>, D: AsRef<str>>(
        rows: impl IntoIterator<Item = (Q, S, D, Grade)>,
    ) -> Result<Self> {
        let mut builder = QrelsBuilder::default();
        for (query, subtopic, document, grade) in rows {
            builder.add_to_subtopic(
                query.as_ref(),
                subtopic.as_ref(),
                document.as_ref(),
                grade.into(),
                None,
            )?;
        }
        Ok(builder.build())
    }

    /// All that these say of some queries.
    #[must_use]
    pub fn of_queries(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let mut builder = self.to_builder();
        let are_kept: Vec<_> = builder.queries.iter().map(is_kept).collect();
        builder.build_with(&are_kept)
    }

    /// A builder that starts from these judgements.
    #[doc(hidden)]
    pub fn to_builder(&self) -> QrelsBuilder {
        let Self { queries, documents, models, model_of, .. } = self.clone();
        let mut builder = QrelsBuilder { queries, documents, models, model_of, ..QrelsBuilder::default() };
        for (judgements, query) in self.judgements.iter().zip(0..) {
            let graded =
                judgements.iter().map(|judged| ((query, judged.document), (judged.exact_grade(), None)));
            builder.grades.extend(graded);
            for judged in self.subtopic_judgements(query as usize) {
                // Padded numbers sort as the names did.
                let subtopic = builder.subtopics.intern(&format!("{:010}", judged.subtopic));
                builder.subtopic_grades.insert((query, judged.document, subtopic), (judged.grade, None));
            }
        }
        builder
    }

    /// The judged queries.
    pub fn queries(&self) -> &Ids {
        &self.queries
    }

    /// Every document that is judged for some query.
    pub fn documents(&self) -> &Ids {
        &self.documents
    }

    /// The judgements of the query with this number, in the order of their documents.
    pub fn judgements(&self, query: usize) -> &[Judgement] {
        &self.judgements[query]
    }

    /// The same for each subtopic of the query. It is empty unless the qrels were read with subtopics.
    pub(crate) fn subtopic_judgements(&self, query: usize) -> &[SubtopicJudgement] {
        self.subtopics.get(query).map(Vec::as_slice).unwrap_or_default()
    }

    /// Whether some query has more than one subtopic.
    pub fn has_subtopics(&self) -> bool {
        self.subtopics.iter().flatten().any(|judged| judged.subtopic > 0)
    }

    /// The model that graded a document for a query, if the judgement is marked as a model's.
    pub fn model(&self, query: &str, document: &str) -> Option<&str> {
        let pair = (self.queries.find(query)?, self.documents.find(document)?);
        self.model_of.get(&pair).map(|&model| self.models.name(model))
    }

    /// How many judgements are marked as each model's.
    pub fn model_counts(&self) -> BTreeMap<&str, usize> {
        let mut counts: BTreeMap<_, usize> = BTreeMap::new();
        self.model_of.values().for_each(|&model| *counts.entry(self.models.name(model)).or_default() += 1);
        counts
    }

    /// The judgement of a document for a query, if the pair has one.
    pub fn judgement(&self, query: &str, document: &str) -> Option<Judgement> {
        let judgements = self.judgements(self.queries.find(query)? as usize);
        let document = self.documents.find(document)?;
        let found = judgements.binary_search_by_key(&document, |judgement| judgement.document).ok()?;
        Some(judgements[found])
    }

    /// The grade of a document for a query, rounded down, if the pair is judged.
    pub fn grade(&self, query: &str, document: &str) -> Option<Grade> {
        self.judgement(query, document).map(|judgement| judgement.grade)
    }

    /// Every judgement as `(query, document, grade)`, in the order of the ids. Grades are rounded down.
    pub fn rows(&self) -> impl Iterator<Item = (&str, &str, Grade)> {
        self.exact_rows().map(|(query, document, grade)| (query, document, grade.floor() as Grade))
    }

    /// The same, with the grades' fractions.
    pub fn exact_rows(&self) -> impl Iterator<Item = (&str, &str, f64)> {
        self.queries.iter().zip(&self.judgements).flat_map(move |(query, judgements)| {
            judgements
                .iter()
                .map(move |judged| (query, self.documents.name(judged.document), judged.exact_grade()))
        })
    }
}

/// A grade, and the line that gave it.
type Entered = (f64, Option<u64>);

/// Gathers [`Qrels`] a row at a time.
#[derive(Debug, Default)]
pub struct QrelsBuilder {
    queries: Ids,
    documents: Ids,
    grades: HashMap<(u32, u32), Entered>,
    subtopics: Ids,
    /// By query, document and subtopic.
    subtopic_grades: HashMap<(u32, u32, u32), Entered>,
    models: Ids,
    model_of: HashMap<(u32, u32), u32>,
}

impl QrelsBuilder {
    /// Counts a query as judged, even if it gets no judgement.
    pub fn add_query(&mut self, query: &str) {
        self.queries.intern(query);
    }

    /// Adds a judgement, and says whether it is new. `line` is for naming both sides of a conflict.
    pub fn add(&mut self, query: &str, document: &str, grade: f64, line: Option<u64>) -> Result<bool> {
        let pair = (self.queries.intern(query), self.documents.intern(document));
        enter(self.grades.entry(pair), [query, document], (grade, line))
    }

    /// The same for one subtopic of the query. The document's own grade is its highest.
    pub fn add_to_subtopic(
        &mut self,
        query: &str,
        subtopic: &str,
        document: &str,
        grade: f64,
        line: Option<u64>,
    ) -> Result<bool> {
        let pair = (self.queries.intern(query), self.documents.intern(document));
        let entry = self.subtopic_grades.entry((pair.0, pair.1, self.subtopics.intern(subtopic)));
        let is_new = enter(entry, [query, document], (grade, line))?;
        let (highest, _) = self.grades.entry(pair).or_insert((grade, line));
        *highest = highest.max(grade);
        Ok(is_new)
    }

    /// Marks a judgement that has been added as a model's.
    pub fn attribute(&mut self, query: &str, document: &str, model: &str) {
        let pair = (self.queries.intern(query), self.documents.intern(document));
        self.model_of.insert(pair, self.models.intern(model));
    }

    /// The judgements gathered so far.
    pub fn build(mut self) -> Qrels {
        let all = vec![true; self.queries.len()];
        self.build_with(&all)
    }

    fn build_with(&mut self, are_kept: &[bool]) -> Qrels {
        self.grades.retain(|&(query, _), _| are_kept[query as usize]);
        let mut are_judged = vec![false; self.documents.len()];
        self.grades.keys().for_each(|&(_, document)| are_judged[document as usize] = true);
        let (queries, query_numbers) = sorted(&self.queries, are_kept);
        let (documents, document_numbers) = sorted(&self.documents, &are_judged);
        let renumbered = |query: u32, document: u32| {
            Some((query_numbers[query as usize]?, document_numbers[document as usize]?))
        };
        let mut judgements = vec![Vec::new(); queries.len()];
        for (&(query, document), &(grade, _)) in &self.grades {
            let Some((query, document)) = renumbered(query, document) else { continue };
            judgements[query as usize].push(Judgement::new(document, grade));
        }
        judgements.iter_mut().for_each(|judgements| judgements.sort_unstable());

        let mut named = vec![Vec::new(); if self.subtopics.is_empty() { 0 } else { queries.len() }];
        for (&(query, document, subtopic), &(grade, _)) in &self.subtopic_grades {
            let Some((query, document)) = renumbered(query, document) else { continue };
            named[query as usize].push((document, self.subtopics.name(subtopic), grade));
        }
        let subtopics = named.into_iter().map(numbered_subtopics).collect();
        let attributed = self.model_of.iter();
        let model_of = attributed
            .filter_map(|(&(query, document), &model)| Some((renumbered(query, document)?, model)))
            .collect();
        Qrels { queries, documents, judgements, subtopics, models: self.models.clone(), model_of }
    }
}

/// Enters a grade, and says whether it is new.
fn enter<K>(entry: Entry<K, Entered>, [query, document]: [&str; 2], (grade, line): Entered) -> Result<bool> {
    if !(f64::from(Grade::MIN)..=f64::from(Grade::MAX)).contains(&grade) {
        let cause = format!("the grade {grade:?} isn't a number of nine digits or fewer");
        return Err(Error::input(cause, "Give grades such as 0, 1 and 2."));
    }
    let is_new = matches!(entry, Entry::Vacant(_));
    let (earlier, earlier_line) = *entry.or_insert((grade, line));
    if earlier == grade {
        return Ok(is_new);
    }
    let (document, query) = (quoted(document), quoted(query));
    let place = earlier_line.map_or("earlier".into(), |line| format!("on line {line}"));
    Err(Error::input(
        format!("document {document} has grade {grade} for query {query}, but grade {earlier} {place}"),
        "Keep one grade for each query and document.",
    ))
}

/// One query's `(document, subtopic, grade)` rows, in order.
fn numbered_subtopics(mut rows: Vec<(u32, &str, f64)>) -> Vec<SubtopicJudgement> {
    rows.sort_unstable_by_key(|&(document, subtopic, _)| (document, subtopic));
    let mut names: Vec<_> = rows.iter().map(|&(_, subtopic, _)| subtopic).collect();
    names.sort_unstable();
    names.dedup();
    let numbered = |(document, name, grade): (u32, &str, f64)| SubtopicJudgement {
        document,
        subtopic: names.partition_point(|&other| other < name) as u32,
        grade,
    };
    rows.into_iter().map(numbered).collect()
}

/// The ids that are kept, in order, and the new number of each old one.
fn sorted(ids: &Ids, are_kept: &[bool]) -> (Ids, Vec<Option<u32>>) {
    let mut order: Vec<_> = ids.iter().zip(0..).filter(|&(_, old): &(&str, usize)| are_kept[old]).collect();
    order.sort_unstable();
    let (mut sorted, mut numbers) = (Ids::default(), vec![None; ids.len()]);
    for (id, old) in order {
        numbers[old] = Some(sorted.intern(id));
    }
    (sorted, numbers)
}
