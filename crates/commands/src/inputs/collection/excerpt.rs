//! The texts of just those queries and documents that a run names, so that the corpus can be of any size.

use std::collections::{BTreeSet, HashMap, HashSet};

use falsum_evidence::wording::{counted, listed};
use falsum_evidence::{Code, Error, Finding, Result};

use super::CollectionInput;
use super::corpus::{self, Documents};

pub(crate) struct Excerpt<'a> {
    /// What messages call the corpus.
    pub corpus: String,
    /// The id and text of each wanted query that has a text, in the order that they were wanted.
    pub queries: Vec<(&'a str, String)>,
    /// Every document that is wanted for those, each with one passage or more.
    pub documents: Documents,
}

impl<'a> Excerpt<'a> {
    /// `wanted` has each query with its documents. The table of queries may choose among them, but a
    /// document that the corpus lacks is an error.
    pub fn read(
        input: &CollectionInput,
        wanted: &[(&'a str, Vec<&'a str>)],
        findings: &mut Vec<Finding>,
    ) -> Result<Self> {
        let input = input.located()?;
        let corpus = input.corpus()?;
        let split = if input.split.is_some() { input.split_file()? } else { None };
        let table = input.read_queries(split.as_deref(), findings)?;
        let texts: HashMap<_, _> =
            table.distinct.iter().map(|query| (query.id.as_str(), &query.text)).collect();
        let (known, unknown): (Vec<&(_, _)>, Vec<_>) =
            wanted.iter().partition(|(query, _)| texts.contains_key(*query));
        let unknown: Vec<_> = unknown.iter().map(|(query, _)| *query).collect();
        if known.is_empty() {
            let own = listed(table.distinct.iter().map(|query| &query.id));
            let cause = format!("it has the queries {own}, and none of {}", listed(&unknown));
            let remedy = "Give the queries that were run, or choose their ids with `--query-column`.";
            return Err(Error::input(cause, remedy).in_file(&table.name));
        }
        if !unknown.is_empty() {
            let count = counted(unknown.len(), "query is", "queries are");
            let message =
                format!("{count} not among those of {}, and so left out: {}.", table.name, listed(&unknown));
            findings.push(Finding::warn(Code::QueriesLeftOut, message));
        }

        let needed: HashSet<&str> =
            known.iter().flat_map(|(_, documents)| documents.iter().copied()).collect();
        let mut documents = corpus::read(&corpus, &input.columns, &|id| needed.contains(id), findings)?;
        documents
            .iter_mut()
            .filter(|(_, passages)| passages.is_empty())
            .for_each(|(_, passages)| passages.push(String::new()));
        let found: HashSet<&str> = documents.iter().map(|(id, _)| id.as_str()).collect();
        let lacking: BTreeSet<_> = needed.iter().filter(|id| !found.contains(**id)).collect();
        if !lacking.is_empty() {
            let cause = format!(
                "it lacks {} of the {} documents retrieved: {}",
                lacking.len(),
                needed.len(),
                listed(&lacking)
            );
            let remedy =
                "Give the corpus that was searched, or choose its ids with `--doc-column` or `--passages`.";
            return Err(Error::input(cause, remedy).in_file(corpus.name()));
        }
        let queries = known.iter().map(|(query, _)| (*query, texts[*query].clone())).collect();
        Ok(Self { corpus: corpus.name(), queries, documents })
    }
}
