use falsum_evidence::{Error, Result};
use foldhash::HashSet;

use super::Bench;
use crate::{Ids, Judgement};

/// The documents that null C retrieves from. It always holds the relevant ones.
#[derive(Debug, Clone, Default)]
pub enum Pool {
    /// Every document that the bench retrieves or judges.
    #[default]
    Seen,
    /// This many documents.
    Size(usize),
    /// These documents, and any relevant ones that they lack.
    Listed(Ids),
}

impl Pool {
    /// The relevant documents that a list lacks.
    pub fn unlisted<'a>(&self, bench: &'a Bench) -> Vec<&'a str> {
        let Self::Listed(ids) = self else { return Vec::new() };
        bench.relevant_documents().into_iter().filter(|id| ids.find(id).is_none()).collect()
    }

    pub(super) fn size(&self, bench: &Bench) -> Result<usize> {
        let size = match self {
            Self::Seen => return Ok(bench.documents.len().max(1)),
            Self::Size(size) => *size,
            Self::Listed(ids) => ids.len() + self.unlisted(bench).len(),
        };
        let relevant = |judgements: &Vec<Judgement>| {
            judgements.iter().filter(|judged| judged.exact_grade() > 0.0).count()
        };
        let largest_gold = bench.judgements.iter().map(relevant).max().unwrap_or(0);
        if size < largest_gold.max(1) {
            let cause = format!(
                "a pool of {size} can't hold a query's relevant documents, which reach {largest_gold}"
            );
            return Err(Error::usage(cause, "Give --pool-size the number of documents in the whole corpus."));
        }
        Ok(size)
    }

    /// The ids that are known, the relevant ones first. A pool given by its size may hold more.
    pub(super) fn names<'a>(&'a self, bench: &'a Bench) -> Vec<&'a str> {
        let mut names = bench.relevant_documents();
        let relevant: HashSet<_> = names.iter().copied().collect();
        let known = if let Self::Listed(ids) = self { ids } else { &bench.documents };
        names.extend(known.iter().filter(|id| !relevant.contains(id)));
        names
    }
}
