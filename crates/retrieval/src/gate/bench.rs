use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};

use crate::{Grade, Ids, Judgement, Qrels, Run};

/// Queries, each with a system's ranking and its gold.
#[derive(Debug, Clone, Default)]
pub struct Bench {
    pub(super) documents: Ids,
    pub(super) rankings: Vec<Vec<u32>>,
    /// Each query's judgements, in the order of their documents.
    pub(super) judgements: Vec<Vec<Judgement>>,
    pub(super) longest_ranking: usize,
    /// In qrels, a gold is its documents with their grades. In rows, it is the label, whatever its grade.
    pub(super) grades_tell_golds_apart: bool,
}

impl Bench {
    /// Adds a query: the ids that were retrieved, best first, and the gold label or labels with their
    /// grade. An id that was retrieved twice is an error.
    pub fn add<R: AsRef<str>, G: AsRef<str>>(
        &mut self,
        retrieved: impl IntoIterator<Item = R>,
        gold: impl IntoIterator<Item = G>,
        grade: Grade,
    ) -> Result<()> {
        let ranking: Vec<_> = retrieved.into_iter().map(|id| self.documents.intern(id.as_ref())).collect();
        let mut sorted = ranking.clone();
        sorted.sort_unstable();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            let cause = format!("{} is retrieved twice", quoted(self.documents.name(pair[0])));
            return Err(Error::input(
                cause,
                "List each id once, or keep its best place with --duplicates best.",
            ));
        }
        let judged = |id: G| Judgement::new(self.documents.intern(id.as_ref()), grade.into());
        let judgements = gold.into_iter().map(judged).collect();
        self.longest_ranking = self.longest_ranking.max(ranking.len());
        self.push(ranking, judgements);
        Ok(())
    }

    /// A run on the queries with these numbers in `qrels`. One that the run lacks has an empty ranking.
    #[doc(hidden)]
    pub fn of_run(qrels: &Qrels, run: &Run, queries: &[usize]) -> Self {
        let mut bench = Self {
            documents: run.documents().clone(),
            longest_ranking: run.rankings().map(|(_, hits)| hits.len()).max().unwrap_or(0),
            grades_tell_golds_apart: true,
            ..Self::default()
        };
        let numbers: Vec<_> = qrels.documents().iter().map(|id| bench.documents.intern(id)).collect();
        let renumbered =
            |judged: &Judgement| Judgement::new(numbers[judged.document as usize], judged.exact_grade());
        for &query in queries {
            let hits = run.ranking(qrels.queries().name(query as u32)).unwrap_or_default();
            let ranking = hits.iter().map(|hit| hit.document).collect();
            bench.push(ranking, qrels.judgements(query).iter().map(renumbered).collect());
        }
        bench
    }

    /// How many queries there are.
    pub fn len(&self) -> usize {
        self.rankings.len()
    }

    /// Whether there is no query.
    pub fn is_empty(&self) -> bool {
        self.rankings.is_empty()
    }

    /// Every id that is retrieved or judged.
    pub fn documents(&self) -> impl ExactSizeIterator<Item = &str> {
        self.documents.iter()
    }

    /// Every id that is relevant to some query.
    pub fn relevant_documents(&self) -> Vec<&str> {
        let relevant = self.judgements.iter().flatten().filter(|judged| judged.exact_grade() > 0.0);
        let mut numbers: Vec<_> = relevant.map(|judged| judged.document).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().map(|number| self.documents.name(number)).collect()
    }

    /// The highest grade in any gold, rounded up.
    pub fn highest_grade(&self) -> Grade {
        self.judgements.iter().flatten().map(|judged| judged.exact_grade().ceil() as Grade).max().unwrap_or(0)
    }

    fn push(&mut self, ranking: Vec<u32>, mut judgements: Vec<Judgement>) {
        judgements.sort_unstable();
        judgements.dedup();
        self.rankings.push(ranking);
        self.judgements.push(judgements);
    }
}
