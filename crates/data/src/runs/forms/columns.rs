//! Which column holds the queries, which the documents and which the numbers.

use falsum_evidence::wording::{did_you_mean, listed, quoted, shell_word};
use falsum_evidence::{Error, Result};
use foldhash::HashSet;

use super::layout::Meaning;
use super::{Forms, Role, systems};
use crate::runs::order::OrderNames;
use crate::runs::{Duplicates, MODEL_MARK, RankBy};

// Each list is in order of preference, in lower case and without `_`, `-` or spaces.
pub(super) const QUERY: &[&str] = &[
    "queryid",
    "qid",
    "topicid",
    "questionid",
    "topicno",
    "query",
    "question",
    "querytext",
    "userinput",
    "input",
    "topic",
    "q",
    "id",
];
pub(super) const DOCUMENT: &[&str] = &[
    // Beside `docno`, PyTerrier's `docid` is the index's internal number.
    "docno",
    "docid",
    "documentid",
    "corpusid",
    "passageid",
    "pid",
    "did",
    "chunkid",
    "itemid",
    "doc",
    "document",
    "passage",
    "chunk",
    "item",
];
const RETRIEVED: &[&str] = &[
    "retrievedids",
    "retrieveddocids",
    "retrievedcontextids",
    "retrievedchunkids",
    "retrieved",
    "retrieveddocs",
    "retrieveddocuments",
    "retrievedchunks",
    "results",
    "hits",
    "ranking",
    "docids",
    "docs",
    "documents",
    "chunks",
];
const RELEVANT: &[&str] = &[
    "relevantids",
    "relevantdocids",
    "referencecontextids",
    "expectedids",
    "expecteddocids",
    "goldids",
    "relevant",
    "relevantdocs",
    "relevantdocuments",
    "relevantchunks",
    "gold",
    "golddocs",
    "expected",
    "expecteddocs",
    "positives",
    "docids",
    "docs",
    "documents",
];
pub(super) const SCORE: &[&str] =
    &["score", "scores", "similarity", "sim", "relevancescore", "rsv", "distance", "distances"];
const RERANKED: &[&str] = &["rerankscore", "rerankerscore", "rerankedscore", "crossencoderscore", "cescore"];
pub(super) const RANK: &[&str] = &["rank", "position"];
pub(super) const GRADE: &[&str] = &[
    "relevance",
    "rel",
    "grade",
    "grades",
    "label",
    "rating",
    "judgement",
    "judgment",
    "isrelevant",
    "relevant",
    "score",
];
const ITERATION: &[&str] = &["subtopicid", "subtopic", "iteration"];
/// Beside a list of documents, the later names of [`GRADE`] describe the query or its answer.
const GRADES_OF_A_LIST: usize = 4;

/// Every usual name, for the table reader to find the header by.
pub(super) fn usual_names() -> impl Iterator<Item = &'static str> {
    [QUERY, DOCUMENT, RETRIEVED, RELEVANT, SCORE, RANK, GRADE].into_iter().flatten().copied()
}

pub(super) fn is_usual_name(name: &str) -> bool {
    usual_names().any(|usual| is_spelling_of(name, usual))
}

pub(super) fn is_distance(name: &str) -> bool {
    ["distance", "distances"].iter().any(|usual| is_spelling_of(name, usual))
}

pub(super) fn is_spelling_of(name: &str, usual: &str) -> bool {
    name.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase()).eq(usual.bytes())
}

/// Whether text is written as a number. `nan` is, so that it is refused as a score and not as a form.
pub(super) fn is_number(text: &str) -> bool {
    text.replacen(',', ".", 1).parse::<f64>().is_ok()
}

/// A file's columns. Without a header, their names are their numbers.
pub(super) struct Header<'h> {
    pub names: &'h [String],
    /// Whether a name that the user gave finds a column.
    pub has: &'h dyn Fn(&str) -> bool,
}

impl Header<'_> {
    pub fn find(&self, usual: &[&str], taken: &[&str]) -> Option<String> {
        let free =
            || self.names.iter().filter(|name| !taken.iter().any(|taken| taken.eq_ignore_ascii_case(name)));
        usual.iter().find_map(|usual| free().find(|name| is_spelling_of(name, usual))).cloned()
    }

    fn lacks(&self, what: &str, flag: &str, named: Option<&str>) -> Error {
        match named {
            Some(name) => Error::usage(
                format!("it has no column named {}", quoted(name)),
                did_you_mean(name, self.names),
            ),
            None => Error::input(
                format!("none of its columns ({}) has a usual name for {what}", listed(self.names)),
                format!("Name the column with {flag}."),
            ),
        }
    }
}

pub(super) struct Columns {
    pub query: String,
    pub documents: String,
    /// Whether a cell of documents may list several without brackets, as in `a; b`.
    pub may_list: bool,
    pub value: Option<(String, Meaning)>,
    /// A run's ranks, whether or not they are its `value`.
    pub rank: Option<String>,
    /// Whether the order must agree with the scores. TREC's needn't: trec_eval ignores the ranks.
    pub checks_order: bool,
    /// The columns that could say which system a run's row is from.
    pub systems: Vec<String>,
    /// The column of qrels that may name a subtopic or a model.
    pub iteration: Option<String>,
}

impl<'a> Forms<'a> {
    /// Chooses among columns that have names.
    pub(super) fn named(&mut self, header: &Header, role: Role) -> Result<Columns> {
        let options = self.options;
        self.seen_columns.extend(header.names.iter().cloned());
        let query = self.given(&options.query_column, header).or_else(|| header.find(QUERY, &[]));
        let query = query
            .ok_or_else(|| header.lacks("queries", "--query-column", options.query_column.as_deref()))?;
        let single = header.find(DOCUMENT, &[&query]);
        let [retrieved, relevant] = [RETRIEVED, RELEVANT].map(|usual| header.find(usual, &[&query]));
        let (usual, other_role) = match role {
            Role::Run => (retrieved.or(single.clone()), relevant),
            Role::Qrels => (single.clone().or(relevant), retrieved),
        };
        let named =
            self.given(role.own_column(options), header).or_else(|| self.given(&options.doc_column, header));
        let documents = match (named.or(usual), other_role) {
            (Some(documents), _) => documents,
            (None, Some(other)) => {
                return Err(role.wrong_order(&format!("it has the column {}", quoted(&other))));
            }
            (None, None) => {
                let named = role.own_column(options).as_deref().or(options.doc_column.as_deref());
                return Err(header.lacks("documents", &format!("--doc-column or {}", role.flag()), named));
            }
        };
        let is_listing = RETRIEVED.iter().chain(RELEVANT).any(|usual| is_spelling_of(&documents, usual));
        let value = self.value_column(header, &[&query, &documents], is_listing, role)?;
        let is_single = single.is_some_and(|single| single.eq_ignore_ascii_case(&documents));
        let signs_of_lists = [!is_single, value.is_none(), options.separator.is_some()];
        let may_list = is_listing || signs_of_lists.into_iter().filter(|&sign| sign).count() > 1;
        let iteration = header.find(ITERATION, &[&query, &documents]).filter(|_| role == Role::Qrels);
        let mut columns = Columns {
            iteration,
            query,
            documents,
            may_list,
            value,
            rank: None,
            checks_order: false,
            systems: Vec::new(),
        };
        match role {
            Role::Run => self.add_order(header, &mut columns),
            Role::Qrels => {
                let is_named = |(name, _): &(String, Meaning)| {
                    !is_spelling_of(name, "score") || options.grade_column.is_some()
                };
                self.file.names_grades = is_listing || columns.value.as_ref().is_some_and(is_named);
            }
        }
        Ok(columns)
    }

    /// Finds what else a run says of its order, and of the system that gave it.
    fn add_order(&mut self, header: &Header, columns: &mut Columns) {
        let options = self.options;
        let scores =
            columns.value.as_ref().filter(|(_, meaning)| meaning.is_score()).map(|(name, _)| name.clone());
        let taken =
            [columns.query.as_str(), columns.documents.as_str(), scores.as_deref().unwrap_or_default()];
        columns.rank = header.find(RANK, &taken);
        // Whole rankings that the user asked to merge may be any systems'.
        if !columns.may_list || columns.rank.is_some() || options.duplicates == Duplicates::Error {
            columns.systems =
                systems::candidates(header, &taken, columns.rank.is_some() || columns.may_list, options);
        }
        columns.checks_order =
            scores.is_some() && !options.settle_order() && header.find(&["q0"], &[]).is_none();
        if options.rank_by == Some(RankBy::Rank) {
            columns.value = columns.rank.clone().map(|name| (name, Meaning::Rank));
        }
        self.file.order_names = OrderNames { ranks: columns.rank.clone(), scores };
    }

    fn value_column(
        &mut self,
        header: &Header,
        taken: &[&str],
        is_listing: bool,
        role: Role,
    ) -> Result<Option<(String, Meaning)>> {
        let options = self.options;
        let [score, rank] = [SCORE, RANK].map(|usual| header.find(usual, taken));
        let grade = header.find(if is_listing { &GRADE[..GRADES_OF_A_LIST] } else { GRADE }, taken);
        let is_only_a_score = grade.as_ref().is_none_or(|grade| is_spelling_of(grade, "score"));
        let own = match role {
            Role::Run => {
                let named = self.given(&options.score_column, header);
                // Ranks would show which of two columns of scores gave the order.
                let rival =
                    header.find(RERANKED, taken).filter(|_| named.is_none() && rank.is_none() && !is_listing);
                if let Some((first, second)) = score.as_ref().zip(rival) {
                    let cause =
                        format!("either {} or {} could give its order", quoted(first), quoted(&second));
                    let [first, second] = [first, &second].map(|name| shell_word(name));
                    return Err(Error::input(
                        cause,
                        format!("Give --score-column {first} or --score-column {second}."),
                    ));
                }
                let score = named.or(score);
                let with_meaning = |name: String| {
                    let meaning = Meaning::of_scores(&name, options);
                    (name, meaning)
                };
                score.map(with_meaning).or(rank.clone().map(|name| (name, Meaning::Rank)))
            }
            Role::Qrels => {
                let usual = grade.clone().filter(|_| !is_only_a_score || rank.is_none());
                let grade = self.given(&options.grade_column, header).or(usual);
                grade.or_else(|| self.given(&options.score_column, header)).map(|name| (name, Meaning::Grade))
            }
        };
        match (own, if role == Role::Run { grade } else { rank }) {
            (None, Some(other)) if !is_listing => {
                Err(role.wrong_order(&format!("it has the column {}", quoted(&other))))
            }
            (own, _) => Ok(own),
        }
    }

    /// Chooses among columns without names, by their number and by a sample of their rows.
    pub(super) fn positional(
        &mut self,
        header: &Header,
        sample: &[Vec<&str>],
        role: Role,
    ) -> Result<Columns> {
        let options = self.options;
        let all = |index: usize, test: &dyn Fn(&str) -> bool| sample.iter().all(|row| test(row[index]));
        let is_whole = |text: &str| text.parse::<i64>().is_ok();
        let is_of_qrels = |text: &str| text == "0" || text.starts_with(MODEL_MARK);
        let has_trec_mark = header.names.len() > 3 && all(1, &|text| text == "Q0" || is_of_qrels(text));
        let (document, value) =
            match (role, header.names.len()) {
                (_, 0 | 1) => return Err(Error::input("it has one column", role.forms())),
                (_, 2) => (2, None),
                (_, 3) => (2, Some(3)),
                (Role::Qrels, 4) => (3, Some(4)),
                (Role::Qrels, _) => return Err(role.wrong_order(
                    "its lines have more than four fields (an id with spaces needs tabs between the fields)",
                )),
                (Role::Run, 4) if !has_trec_mark && all(2, &is_whole) => (2, Some(4)),
                (Role::Run, 4) if all(3, &is_whole) => {
                    return Err(role.wrong_order("its lines have four fields and end in a whole number"));
                }
                (Role::Run, 4) => (3, Some(4)),
                (Role::Run, _) => (3, Some(5)),
            };
        // TREC's columns are fixed, so a number given for another file doesn't move them.
        let mut given =
            |name: &'a Option<String>| if has_trec_mark { None } else { self.given(name, header) };
        let query = given(&options.query_column).unwrap_or("1".into());
        let documents = given(role.own_column(options)).or_else(|| given(&options.doc_column));
        let named_value =
            given(if role == Role::Run { &options.score_column } else { &options.grade_column });
        let is_bare =
            value == Some(3) && named_value.is_none() && !options.lower_is_better && all(2, &is_whole);
        let meaning = match (role, options.rank_by) {
            (Role::Qrels, _) => Meaning::Grade,
            (Role::Run, None) if is_bare => guessed_rank(sample)?,
            (Role::Run, Some(RankBy::Rank)) if is_bare => Meaning::Rank,
            (Role::Run, _) => Meaning::Score,
        };
        self.file.names_grades = named_value.is_some() || has_trec_mark && all(1, &is_of_qrels);
        // In the forms that have both, the rank comes just before the score.
        let has_rank = role == Role::Run && documents.is_none() && value == Some(document + 2);
        let rank = has_rank.then(|| (document + 1).to_string());
        let value = match &rank {
            Some(rank) if options.rank_by == Some(RankBy::Rank) => Some((rank.clone(), Meaning::Rank)),
            _ => named_value.or(value.map(|number: usize| number.to_string())).map(|name| (name, meaning)),
        };
        let has_tag = has_rank && header.names.len() > 5 && options.conditions.on("6").is_empty();
        self.file.order_names =
            OrderNames { ranks: rank.as_ref().map(|rank| format!("column {rank}")), scores: None };
        Ok(Columns {
            iteration: (role == Role::Qrels && document == 3 && documents.is_none()).then(|| "2".to_owned()),
            query,
            documents: documents.unwrap_or(document.to_string()),
            may_list: value.is_none(),
            value,
            rank,
            checks_order: has_rank && header.names.len() == 4 && !options.settle_order(),
            systems: has_tag.then(|| "6".to_owned()).into_iter().collect(),
        })
    }

    /// A name from the options, if this file has such a column.
    fn given(&mut self, name: &'a Option<String>, header: &Header) -> Option<String> {
        let name = name.as_deref().filter(|name| (header.has)(name))?;
        self.used_names.insert(name);
        Some(name.to_owned())
    }
}

/// Whole numbers in a third column are MS MARCO's ranks, if they start at the top and don't repeat.
fn guessed_rank(sample: &[Vec<&str>]) -> Result<Meaning> {
    let mut seen = HashSet::default();
    let is_distinct = sample.iter().all(|row| seen.insert((row[0], row[2])) && !row[2].starts_with('-'));
    if is_distinct && sample.iter().any(|row| ["0", "1"].contains(&row[2])) {
        return Ok(Meaning::GuessedRank);
    }
    Err(Error::input(
        "its third column holds whole numbers that aren't ranks, since they repeat or don't start at 1",
        "If they are scores, give --score-column 3. If they are ranks, give --rank-by rank. If they \
         are grades, the files are in the wrong order: give the qrels first.",
    ))
}
