//! From one query's rows to its ranking. Every way of reading a run ends here.

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};
use falsum_retrieval::{Candidate, JudgedRanking, Qrels, Ranking};
use foldhash::HashMap;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::{Duplicates, Options, ScorePrecision};

/// How far down a ranking to look for a respelt id of a relevant document.
const LOOKALIKE_DEPTH: usize = 100;
/// What may stand between the ids of a typed list, or around them.
const LIST_MARKS: [char; 6] = ['\n', ';', '|', ',', '{', '}'];

/// What was noticed in one query's rows.
#[derive(Debug, Default)]
pub(super) struct Notes {
    pub has_scores: bool,
    /// Whether the rows run from worst to best. `None` when their scores are all equal.
    pub is_reversed: Option<bool>,
    pub duplicates: usize,
    pub has_self_hit: bool,
    /// An id in which `--doc-id` found nothing.
    pub unmatched: Option<String>,
    /// A retrieved id, and the relevant one that it would match but for zeros or case.
    pub lookalike: Option<[String; 2]>,
    /// A relevant id that wasn't retrieved, and looks like several that were.
    pub joined: Option<String>,
    /// Whether every part of that id was retrieved.
    pub has_every_part: bool,
    /// A retrieved id whose parts are all relevant, as if a typed golden set had it and it was split.
    pub split: Option<String>,
    /// The top document of a judged query, when the qrels list nothing that it retrieved.
    pub unjudged_top: Option<String>,
}

pub(super) struct QueryOutcome {
    pub query: String,
    /// The query's number in the qrels with its ranking, if it is judged.
    pub judged: Option<(usize, JudgedRanking)>,
    pub notes: Notes,
}

pub(super) struct Rules<'a> {
    pub options: &'a Options,
    /// Whether the qrels had typed lists, whose separator was told from the content.
    pub gold_is_typed: bool,
    doc_id: Option<Regex>,
    /// The qrels' own spelling of each id that Unicode can write in another way.
    spellings: HashMap<String, String>,
}

impl<'a> Rules<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        if options.depth == Some(0) {
            return Err(Error::usage("the depth is 0", "Give --depth a whole number from 1 up."));
        }
        let compile = |pattern: &str| {
            Regex::new(pattern).map_err(|error| {
                let error = error.to_string();
                let fault = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                let cause = format!("--doc-id {} isn't a regular expression: {fault}", quoted(pattern));
                Error::usage(cause, "Match the part to keep: '^[^#]+' finds `faq.md` in `faq.md#3`.")
            })
        };
        let doc_id = options.doc_id.as_deref().map(compile).transpose()?;
        Ok(Self { options, gold_is_typed: false, doc_id, spellings: HashMap::default() })
    }

    /// An accent may be part of its letter or follow it, as in file names from macOS. Both are one id.
    pub fn learn_spellings(&mut self, qrels: &Qrels) {
        self.spellings.clear();
        let is_judged = |id: &str| qrels.documents().find(id).or(qrels.queries().find(id)).is_some();
        for id in qrels.queries().iter().chain(qrels.documents().iter()).filter(|id| !id.is_ascii()) {
            let others = [id.nfc().collect::<String>(), id.nfd().collect()];
            self.spellings.extend(
                others.into_iter().filter(|other| !is_judged(other)).map(|other| (other, id.to_owned())),
            );
        }
    }

    /// An id as the qrels spell it.
    pub fn respelt<'r>(&'r self, id: &'r str) -> &'r str {
        self.spellings.get(id).map_or(id, String::as_str)
    }

    pub fn depth(&self) -> usize {
        self.options.depth.unwrap_or(usize::MAX)
    }

    /// Ranks a query's rows, which are in the file's order, and finds the judged ones.
    pub fn judge(
        &self,
        query: &str,
        rows: Vec<Candidate>,
        has_scores: bool,
        qrels: &Qrels,
    ) -> Result<QueryOutcome> {
        let query = self.respelt(query);
        let (ranking, mut notes) = self.rank(query, rows, has_scores)?;
        let judged = qrels.queries().find(query).map(|number| {
            let judged = JudgedRanking::new(&ranking, qrels, number as usize, self.depth());
            let unfound = unfound(&ranking, qrels, number as usize);
            notes.lookalike = lookalike(&ranking, qrels, query, &unfound);
            notes.joined = unfound.iter().copied().find(|id| joins_hits(id, &ranking)).map(str::to_owned);
            notes.has_every_part = notes
                .joined
                .as_ref()
                .is_some_and(|id| parts(id).all(|part| ranking.position(part).is_some()));
            if self.gold_is_typed {
                notes.split = split(&ranking, qrels, query, &unfound);
            }
            let top = ranking.hits().first().filter(|_| !judged.has_judged_hit());
            notes.unjudged_top = top.map(|hit| hit.document.to_owned());
            (number as usize, judged)
        });
        Ok(QueryOutcome { query: query.to_owned(), judged, notes })
    }

    pub fn rank<'r>(
        &'r self,
        query: &str,
        mut rows: Vec<Candidate<'r>>,
        has_scores: bool,
    ) -> Result<(Ranking<'r>, Notes)> {
        if has_scores && self.options.lower_is_better {
            rows.iter_mut().for_each(|row| row.score = -row.score);
        }
        if has_scores && self.options.score_precision == ScorePrecision::F32 {
            rows.iter_mut().for_each(|row| row.score = f64::from(row.score as f32));
        }
        let mut notes = Notes { has_scores, is_reversed: is_reversed(&rows), ..Notes::default() };
        if let Some(pattern) = &self.doc_id {
            notes.unmatched = keep_document_ids(&mut rows, pattern);
        }
        if !self.spellings.is_empty() {
            rows.iter_mut().for_each(|row| row.document = self.respelt(row.document));
        }
        if self.options.drop_self_hits {
            let before = rows.len();
            rows.retain(|row| row.document != query);
            notes.has_self_hit = rows.len() < before;
        }
        let count = rows.len();
        let ranking = Ranking::new(rows);
        notes.has_self_hit |= ranking.position(query).is_some();
        notes.duplicates = count - ranking.hits().len();
        match ranking.duplicate() {
            Some(pair) if self.options.duplicates == Duplicates::Error && self.doc_id.is_none() => {
                Err(duplicate(query, pair))
            }
            _ => Ok((ranking, notes)),
        }
    }
}

fn is_reversed(rows: &[Candidate]) -> Option<bool> {
    let rises = rows.is_sorted_by(|a, b| a.score <= b.score);
    (!rises || rows.first()?.score < rows.last()?.score).then_some(rises)
}

/// Cuts each chunk's id down to its document's, and returns an id that had no match.
fn keep_document_ids(rows: &mut [Candidate], pattern: &Regex) -> Option<String> {
    let (mut groups, mut unmatched) = (pattern.capture_locations(), None);
    for row in rows {
        let whole = pattern.captures_read(&mut groups, row.document);
        let kept = whole.and_then(|whole| {
            (1..groups.len()).find_map(|group| groups.get(group)).or(Some((whole.start(), whole.end())))
        });
        match kept {
            Some((start, end)) if start < end => row.document = &row.document[start..end],
            _ => unmatched = unmatched.or(Some(row.document)),
        }
    }
    unmatched.map(str::to_owned)
}

fn duplicate(query: &str, [a, b]: [Candidate; 2]) -> Error {
    let (first, second) = (a.line.min(b.line), a.line.max(b.line));
    let place = if first == second { String::new() } else { format!(", on line {first} and line {second}") };
    Error::input(
        format!("query {} has document {} twice{place}", quoted(query), quoted(a.document)),
        "Remove one, or give --duplicates best to keep each document's best place.",
    )
    .at_line(second)
}

/// An id without the marks that spreadsheets and other tools add or drop: leading zeros, a final
/// `.0` and capitals.
pub fn loose_id(id: &str) -> String {
    id.strip_suffix(".0").unwrap_or(id).trim_start_matches('0').to_lowercase()
}

/// The relevant ids that a ranking lacks.
fn unfound<'q>(ranking: &Ranking, qrels: &'q Qrels, query: usize) -> Vec<&'q str> {
    let relevant = qrels.judgements(query).iter().filter(|judgement| judgement.exact_grade() > 0.0);
    let ids = relevant.map(|judgement| qrels.documents().name(judgement.document));
    ids.filter(|id| ranking.position(id).is_none()).collect()
}

fn parts(id: &str) -> impl Iterator<Item = &str> {
    id.split(LIST_MARKS).map(str::trim).filter(|part| !part.is_empty())
}

/// Whether an id looks like a list that wasn't split. Ids often hold spaces, so there every word must be a hit.
fn joins_hits(id: &str, ranking: &Ranking) -> bool {
    let is_hit = |part: &str| ranking.position(part).is_some();
    parts(id).any(is_hit) || id.contains(' ') && id.split_whitespace().all(is_hit)
}

fn split(ranking: &Ranking, qrels: &Qrels, query: &str, unfound: &[&str]) -> Option<String> {
    let is_judged = |id: &str| qrels.grade(query, id).is_some();
    let was_split = |id: &&str| {
        id.contains(LIST_MARKS)
            && !is_judged(id)
            && parts(id).all(is_judged)
            && parts(id).any(|part| unfound.contains(&part))
    };
    ranking.hits().iter().map(|hit| hit.document).find(was_split).map(str::to_owned)
}

fn lookalike(ranking: &Ranking, qrels: &Qrels, query: &str, unfound: &[&str]) -> Option<[String; 2]> {
    if unfound.is_empty() {
        return None;
    }
    let unfound: HashMap<_, _> = unfound.iter().map(|&id| (loose_id(id), id)).collect();
    ranking.hits().iter().take(LOOKALIKE_DEPTH).find_map(|hit| {
        let judged = unfound.get(&loose_id(hit.document))?;
        qrels.grade(query, hit.document).is_none().then(|| [hit.document, judged].map(str::to_owned))
    })
}
