//! The three sources of vectors: a local model, a server, and files.

use falsum_critics::llm::EmbeddingClient;
use falsum_evidence::{Code, Finding, Result};
use falsum_models::{Embedder, Similarity};
use falsum_search::{Corpus, Ranking, dense_search};

use super::Request;
use super::given::Given;

/// Half precision moves the length of a unit vector by much less than this.
const LENGTH_TOLERANCE: f32 = 1.02;

pub(super) enum Dense {
    Local(Box<Embedder>),
    Served(Box<EmbeddingClient>),
    Given(Box<Given>),
}

impl Dense {
    /// The model or the server that the request names.
    pub fn embedding(request: &Request) -> Result<Self> {
        Ok(match (&request.server, request.models.only()?) {
            (Some(server), Some(model)) => {
                Self::Served(EmbeddingClient::new(server, model, request.models.cache)?.into())
            }
            _ => Self::Local(request.models.embedder()?.into()),
        })
    }

    pub fn search(
        &mut self,
        request: &Request,
        corpus: &mut Corpus,
        queries: &[&str],
        k: usize,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Ranking>> {
        let (similarity, mut lengths) = (request.similarity.unwrap_or_default(), Lengths::default());
        let rankings = match self {
            Self::Local(embedder) => {
                let embed = |passages: &[String]| embedder.documents(passages);
                dense_search(corpus, embedder.queries(queries)?.view(), k, embed, |queries, passages| {
                    embedder.similarities(queries, passages)
                })?
            }
            Self::Served(client) => {
                let [query_prompt, document_prompt] =
                    [&request.models.query_prompt, &request.models.document_prompt]
                        .map(|prompt| prompt.as_deref().unwrap_or_default());
                let queries = client.embed(query_prompt, queries)?;
                let embed = |passages: &[String]| {
                    let vectors = client.embed(document_prompt, passages)?;
                    lengths.note(vectors.rows().into_iter().map(|row| row.dot(&row).sqrt()));
                    Ok(vectors)
                };
                dense_search(corpus, queries.view(), k, embed, |queries, passages| {
                    similarity.on_cpu(queries, passages)
                })?
            }
            Self::Given(given) => given.search(corpus, k, similarity, &mut lengths)?,
        };
        findings.extend(lengths.finding(request.similarity));
        findings.extend(match self {
            Self::Local(embedder) => embedder.findings(),
            Self::Served(client) => client.findings(),
            Self::Given(_) => Vec::new(),
        });
        Ok(rankings)
    }

    pub fn embedder(&self) -> Option<&Embedder> {
        if let Self::Local(embedder) = self { Some(embedder) } else { None }
    }

    pub fn client(&self) -> Option<&EmbeddingClient> {
        if let Self::Served(client) = self { Some(client) } else { None }
    }
}

/// The shortest and the longest of the documents' vectors that aren't zero.
#[derive(Default)]
pub(super) struct Lengths(Option<[f32; 2]>);

impl Lengths {
    pub fn note(&mut self, lengths: impl IntoIterator<Item = f32>) {
        for length in lengths.into_iter().filter(|&length| length > 0.0) {
            let [shortest, longest] = self.0.unwrap_or([length; 2]);
            self.0 = Some([shortest.min(length), longest.max(length)]);
        }
    }

    /// At one length, the cosine, the inner product and the distance give the same order.
    fn finding(&self, chosen: Option<Similarity>) -> Option<Finding> {
        let [shortest, longest] = self.0?;
        let message = format!(
            "The documents' vectors have lengths from {shortest:.3} to {longest:.3}, so the similarity matters. They \
             were ranked by cosine. If the model was trained for the inner product, as DPR and Contriever were, \
             give `--similarity dot`."
        );
        (chosen.is_none() && longest > LENGTH_TOLERANCE * shortest)
            .then(|| Finding::warn(Code::SimilarityAssumed, message))
    }
}
