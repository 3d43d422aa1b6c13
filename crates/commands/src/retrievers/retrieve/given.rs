//! Exact search over vectors that were made elsewhere. The documents' vectors stream past the queries once.

use std::collections::BTreeSet;
use std::ops::Range;

use falsum_data::embeddings::Vectors;
use falsum_data::runs;
use falsum_data::table::Table;
use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_models::{Scanner, Similarity};
use falsum_retrieval::Ids;
use falsum_search::{Corpus, Nearest, Ranking};
use ndarray::{Array2, ArrayView2, Axis};

use super::dense::Lengths;
use super::rows::{RowIds, check_rows};
use super::{Collection, Embeddings};
use crate::inputs::collection::{CollectionInput, CorpusInput, Query, corpus};

/// Every document of the first block is kept, so blocks start small and double as the floors rise.
const FIRST_BLOCK: usize = 192;
/// The most numbers in a block, and the most pairs of a query and one of its rows, which could all tie.
const BLOCK_NUMBERS: usize = 4 << 20;
const BLOCK_PAIRS: usize = 16 << 20;

pub(super) struct Given {
    documents: Vectors,
    /// The id of each row.
    pub ids: Ids,
    queries: Array2<f32>,
}

impl Given {
    /// Matches the rows with the collection, whose corpus is left empty unless something `reads_text`.
    pub fn open(
        files: &Embeddings,
        input: &CollectionInput,
        reads_text: bool,
        findings: &mut Vec<Finding>,
    ) -> Result<(Collection, Self)> {
        let (documents, mut vectors) = (Vectors::open(&files.documents)?, Vectors::open(&files.queries)?);
        let ((_, dimensions), (rows, own)) = (documents.shape(), vectors.shape());
        if own != dimensions {
            let cause = format!(
                "its vectors have {own} numbers, and those of {} have {dimensions}",
                documents.name().display()
            );
            return Err(Error::input(cause, "Embed the queries and the documents with the same model.")
                .in_file(vectors.name()));
        }
        let qrels = input.split_file()?;
        let queries = match_queries(&vectors, files, input, reads_text, findings)?;
        let mut values = Vec::new();
        vectors.read(0..rows, &mut values)?;
        let all = ArrayView2::from_shape((rows, dimensions), &values).map_err(Error::unexpected)?;
        if let Some(query) =
            queries.iter().find(|query| !all.row(query.row).dot(&all.row(query.row)).is_finite())
        {
            return Err(not_finite(&vectors, query.row));
        }
        let chosen = all.select(Axis(0), &queries.iter().map(|query| query.row).collect::<Vec<_>>());
        let (name, ids, corpus) = match_documents(&documents, files, input, reads_text, findings)?;
        Ok((Collection { name, corpus, queries, qrels }, Self { documents, ids, queries: chosen }))
    }

    /// The best `k` documents of `corpus` for each query. An empty corpus is given the documents that are found.
    pub fn search(
        &mut self,
        corpus: &mut Corpus,
        k: usize,
        similarity: Similarity,
        lengths: &mut Lengths,
    ) -> Result<Vec<Ranking>> {
        let scanner = Scanner::new(self.queries.view(), similarity);
        let mut rankings = self.best_rows(&scanner, k, lengths)?;
        let id = |row: usize| self.ids.name(row as u32);
        if corpus.document_count() == 0 {
            let found: BTreeSet<_> = rankings.iter().flatten().map(|hit| hit.document).collect();
            *corpus = Corpus::new(found.into_iter().map(|row| (id(row).to_owned(), Vec::new())).collect());
        }
        for (query, ranking) in rankings.iter_mut().enumerate() {
            let score = scanner.scores(query);
            for hit in ranking {
                hit.document = corpus.find(id(hit.document)).expect("the rows were matched with the corpus");
                // A table's document is one passage.
                (hit.passage, hit.score) = (hit.document, score(hit.score));
            }
        }
        Ok(rankings)
    }

    fn best_rows(&mut self, scanner: &Scanner, k: usize, lengths: &mut Lengths) -> Result<Vec<Ranking>> {
        let Self { documents, ids, queries } = self;
        let (ids, (rows, dimensions)) = (&*ids, documents.shape());
        let most = (BLOCK_NUMBERS / dimensions).min(BLOCK_PAIRS / queries.nrows());
        let after = |start: usize| -> Range<usize> {
            start..rows.min(start + start.min(most).max(1).next_multiple_of(FIRST_BLOCK))
        };
        let id = |row: usize| ids.name(row as u32);
        let mut nearest = Nearest::new(queries.nrows(), k, &id);
        let (mut block, mut values, mut next_values) = (after(0), Vec::new(), Vec::new());
        documents.read(block.clone(), &mut values)?;
        while !block.is_empty() {
            checkpoint();
            let matrix =
                ArrayView2::from_shape((block.len(), dimensions), &values).map_err(Error::unexpected)?;
            let (next, floors) = (after(block.end), nearest.floors());
            let (read, scan) = rayon::join(
                || documents.read(next.clone(), &mut next_values),
                || scanner.scan(matrix, &floors),
            );
            if let Some(row) = scan.lengths.iter().position(|length| !length.is_finite()) {
                return Err(not_finite(documents, block.start + row));
            }
            read?;
            lengths.note(scan.lengths);
            for near in scan.near {
                nearest.offer(near.query as usize, block.start + near.document as usize, near.key);
            }
            block = next;
            std::mem::swap(&mut values, &mut next_values);
        }
        Ok(nearest.into_rankings())
    }
}

/// The queries to run, each with its row among the vectors.
fn match_queries(
    vectors: &Vectors,
    files: &Embeddings,
    input: &CollectionInput,
    reads_text: bool,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Query>> {
    let choose = |table: &Table| match table.find(input.columns.query_id.as_deref().as_slice())? {
        Some(named) => Ok(Some(named)),
        None => runs::query_column(table, None),
    };
    let own = RowIds::own(vectors, files.query_ids.as_ref(), choose, "`--query-column` or `--query-ids`")?;
    if !reads_text && input.queries.is_none() && input.folder.is_none() {
        let own =
            own.unwrap_or_else(|| numbered(vectors, "`--queries` or `--query-ids`", findings)).distinct()?;
        let query = |(row, id): (usize, &str)| Query { id: id.to_owned(), text: String::new(), row };
        return Ok(own.ids.iter().enumerate().map(query).collect());
    }
    let mut table = input.read_queries(input.split_file()?.as_deref(), findings)?;
    match own {
        Some(own) => {
            own.check_has(table.distinct.iter().map(|query| query.id.as_str()), &table.name)?;
            table
                .distinct
                .iter_mut()
                .for_each(|query| query.row = own.row(&query.id).expect("it has them all"));
        }
        None => check_rows(
            vectors,
            table.rows,
            &table.name,
            "Embed every row of it in order, or name the vectors with `--query-ids`.",
        )?,
    }
    Ok(table.distinct)
}

/// What to call the corpus, each row's id, and the corpus.
fn match_documents(
    vectors: &Vectors,
    files: &Embeddings,
    input: &CollectionInput,
    reads_text: bool,
    findings: &mut Vec<Finding>,
) -> Result<(String, Ids, Corpus)> {
    let names: Vec<_> =
        input.columns.document_id.as_deref().into_iter().chain(corpus::ID_NAMES).chain(["docid"]).collect();
    let own = RowIds::own(
        vectors,
        files.document_ids.as_ref(),
        |table| table.find(&names),
        "`--doc-column` or `--doc-ids`",
    )?;
    let own = own.map(RowIds::distinct).transpose()?;
    if !reads_text && input.corpus.is_none() && input.folder.is_none() {
        let own = own.unwrap_or_else(|| numbered(vectors, "`--corpus` or `--doc-ids`", findings));
        return Ok((vectors.name().display().to_string(), own.ids, Corpus::new(Vec::new())));
    }
    let source = input.corpus()?;
    let CorpusInput::Table(table) = &source else {
        let remedy = "Give `--corpus` the table that was embedded.";
        return Err(Error::usage("a folder's passages can't be matched with given vectors", remedy));
    };
    let (listed, documents) = if reads_text {
        let documents = corpus::read_all(&source, &input.columns, findings)?;
        (RowIds::of(table.name(), documents.iter().map(|(id, _)| id)), documents)
    } else {
        (RowIds::of_columns(table.name(), corpus::ids(table, &input.columns)?)?.distinct()?, Vec::new())
    };
    match &own {
        Some(own) => {
            own.check_has(listed.ids.iter(), &listed.name)?;
            listed.check_has(own.ids.iter(), &own.name)?;
        }
        None => check_rows(vectors, listed.ids.len(), &listed.name, "Embed every row of it, in order.")?,
    }
    Ok((table.name(), own.unwrap_or(listed).ids, Corpus::new(documents)))
}

fn numbered(vectors: &Vectors, flags: &str, findings: &mut Vec<Finding>) -> RowIds {
    let name = vectors.name().display();
    let message =
        format!("{name} has no ids, so each row goes by its number, from 0. Name them with {flags}.");
    findings.push(Finding::warn(Code::RowsNumbered, message));
    RowIds::numbered(vectors)
}

fn not_finite(vectors: &Vectors, row: usize) -> Error {
    let cause = format!("row {} holds NaN, or a number too large to multiply", row + 1);
    Error::input(cause, "Embed it again. A model that overflows in half precision may need float32.")
        .in_file(vectors.name())
}
