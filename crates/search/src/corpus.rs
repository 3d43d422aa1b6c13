use std::ops::Range;

/// Documents and their passages, in descending order of id.
///
/// That is the order in which evaluation breaks ties, so the hits that survive a cut at k don't
/// depend on the order of the user's file.
#[derive(Debug, Clone)]
pub struct Corpus {
    ids: Vec<String>,
    passages: Vec<String>,
    documents: Vec<usize>,
}

impl Corpus {
    /// Takes each document's id, which must be unique, and its passages.
    pub fn new(mut documents: Vec<(String, Vec<String>)>) -> Self {
        documents.sort_unstable_by(|a, b| b.0.cmp(&a.0));
        let mut corpus = Self { ids: Vec::new(), passages: Vec::new(), documents: Vec::new() };
        for (document, (id, passages)) in documents.into_iter().enumerate() {
            corpus.ids.push(id);
            corpus.passages.extend(passages);
            corpus.documents.resize(corpus.passages.len(), document);
        }
        corpus
    }

    /// How many documents there are.
    pub fn document_count(&self) -> usize {
        self.ids.len()
    }

    /// A document's id.
    pub fn id(&self, document: usize) -> &str {
        &self.ids[document]
    }

    /// The document with this id.
    pub fn find(&self, id: &str) -> Option<usize> {
        self.ids.binary_search_by(|other| id.cmp(other)).ok()
    }

    /// The indices of a document's passages.
    pub fn passages_of(&self, document: usize) -> Range<usize> {
        self.documents.partition_point(|&of| of < document)
            ..self.documents.partition_point(|&of| of <= document)
    }

    /// Every passage. Those of one document are adjacent.
    pub fn passages(&self) -> &[String] {
        &self.passages
    }

    pub(crate) fn document_of(&self, passage: usize) -> usize {
        self.documents[passage]
    }
}
