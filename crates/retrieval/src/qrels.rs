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

/// Relevance judgements.
///
/// Queries and documents are numbered in the order of their ids as strings, so that no figure
/// depends on the order of a file's lines.
#[derive(Debug, Clone, Default)]
pub struct Qrels {
    queries: Ids,
    documents: Ids,
    judgements: Vec<Vec<Judgement>>,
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

/// Gathers [`Qrels`] a row at a time.
#[derive(Debug, Default)]
pub struct QrelsBuilder {
    queries: Ids,
    documents: Ids,
    grades: HashMap<(u32, u32), (f64, Option<u64>)>,
}

impl QrelsBuilder {
    /// Counts a query as judged, even if it gets no judgement.
    pub fn add_query(&mut self, query: &str) {
        self.queries.intern(query);
    }

    /// Adds a judgement, and says whether it is new. `line` is for naming both sides of a conflict.
    pub fn add(&mut self, query: &str, document: &str, grade: f64, line: Option<u64>) -> Result<bool> {
        if !(f64::from(Grade::MIN)..=f64::from(Grade::MAX)).contains(&grade) {
            let cause = format!("the grade {grade:?} isn't a number of nine digits or fewer");
            return Err(Error::input(cause, "Give grades such as 0, 1 and 2."));
        }
        let pair = (self.queries.intern(query), self.documents.intern(document));
        let Some(&(earlier, earlier_line)) = self.grades.get(&pair) else {
            self.grades.insert(pair, (grade, line));
            return Ok(true);
        };
        if earlier == grade {
            return Ok(false);
        }
        let (document, query) = (quoted(document), quoted(query));
        let place = earlier_line.map_or("earlier".into(), |line| format!("on line {line}"));
        Err(Error::input(
            format!("document {document} has grade {grade} for query {query}, but grade {earlier} {place}"),
            "Keep one grade for each query and document.",
        ))
    }

    /// The judgements gathered so far.
    pub fn build(self) -> Qrels {
        let (queries, query_numbers) = sorted(&self.queries);
        let (documents, document_numbers) = sorted(&self.documents);
        let mut judgements = vec![Vec::new(); queries.len()];
        for ((query, document), (grade, _)) in self.grades {
            let judgement = Judgement::new(document_numbers[document as usize], grade);
            judgements[query_numbers[query as usize] as usize].push(judgement);
        }
        judgements.iter_mut().for_each(|judgements| judgements.sort_unstable());
        Qrels { queries, documents, judgements }
    }
}

/// The same ids in order, and the new number of each old one.
fn sorted(ids: &Ids) -> (Ids, Vec<u32>) {
    let mut order: Vec<_> = ids.iter().zip(0..).collect();
    order.sort_unstable();
    let (mut sorted, mut numbers) = (Ids::default(), vec![0; ids.len()]);
    for (id, old) in order {
        numbers[old] = sorted.intern(id);
    }
    (sorted, numbers)
}
