//! A query's documents as a JSON list: of ids, of `[id, score]` pairs or of objects.

use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Error, Result};
use foldhash::HashSet;
use serde_json::Value as Json;

use super::columns::{DOCUMENT, GRADE, RANK, SCORE, is_spelling_of};
use super::fields::number;
use super::layout::Meaning;
use super::{Forms, Role, Value, not_a_number};
use crate::runs::Pairs;

/// Above this, a JSON number with a decimal point may have lost digits of an id.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

/// One document of a list.
pub(super) struct Entry {
    /// Which of the list's items it came from.
    pub item: usize,
    pub document: String,
    number: Option<Value>,
    rank: Option<f64>,
    /// Whether the user has said that its number counts, wherever it stands in the list.
    is_unordered: bool,
}

impl Entry {
    fn new(item: usize, document: String, number: Option<Value>) -> Self {
        Self { item, document, number, rank: None, is_unordered: false }
    }
}

impl<'a> Forms<'a> {
    /// The documents of a list, which is on this line of this column.
    pub(super) fn entries(&mut self, items: &[Json], place: (&str, u64), role: Role) -> Result<Vec<Entry>> {
        let options = self.options;
        let pairs = self.file.pairs.reading(items, place, role, options)?;
        let mut entries = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let plain = |json: &Json| id(json).map(|id| Entry::new(index, id, None));
            match (item, pairs) {
                (Json::Object(_), _) => entries.push(self.object(index, item, role)?),
                (Json::Array(pair), Pairs::Value) if pair.len() == 2 => {
                    let entry =
                        Entry::new(index, id(&pair[0])?, Some(value(&pair[1], Meaning::usual(role))?));
                    entries.push(Entry { is_unordered: options.pairs == Some(Pairs::Value), ..entry });
                }
                (Json::Array(parts), Pairs::First) if !parts.is_empty() => entries.push(plain(&parts[0])?),
                (Json::Array(parts), Pairs::Joined) if !parts.is_empty() => {
                    let parts = parts.iter().map(id).collect::<Result<Vec<_>>>()?;
                    entries.push(Entry::new(index, parts.join("#"), None));
                }
                (Json::Array(ids), Pairs::Ids) => {
                    entries.extend(ids.iter().map(plain).collect::<Result<Vec<_>>>()?)
                }
                _ => entries.push(plain(item)?),
            }
        }
        // Two sentences of one page, or two groups with one member, are no repeated judgement.
        if role == Role::Qrels && pairs != Pairs::Value {
            let mut seen = HashSet::default();
            entries.retain(|entry| seen.insert(entry.document.clone()));
        }
        Ok(entries)
    }

    /// What an entry says of its document. `beside` and `place` count where it has no number or rank of its own.
    pub(super) fn value_of(
        &self,
        entry: &Entry,
        beside: Option<Value>,
        place: Option<f64>,
        role: Role,
    ) -> Value {
        let number = entry.number.or(beside);
        match (role, number, entry.rank) {
            (Role::Qrels, ..) => number.unwrap_or(Value::Listed),
            (Role::Run, Some(number), _) if entry.is_unordered => number,
            (Role::Run, _, rank) => Value::placed(number, rank.or(place), self.options),
        }
    }

    fn object(&mut self, index: usize, item: &Json, role: Role) -> Result<Entry> {
        let options = self.options;
        let named =
            self.field(item, role.own_column(options)).or_else(|| self.field(item, &options.doc_column));
        let keys = || item.as_object().into_iter().flatten();
        let Some(document) = named.or_else(|| usual(item, DOCUMENT)).or_else(|| usual(item, &["id"])) else {
            let cause =
                format!("an object in the list has no id among {}", listed(keys().map(|(key, _)| key)));
            return Err(Error::input(cause, "Name the field that holds it with --doc-column."));
        };
        let key_of =
            |field: &Json| keys().find(|(_, own)| std::ptr::eq(*own, field)).map(|(key, _)| key.as_str());
        let mut entry = Entry::new(index, id(document)?, None);
        if role == Role::Qrels {
            let grade = self.field(item, &options.grade_column).or_else(|| usual(item, GRADE));
            if grade.is_some_and(|grade| !key_of(grade).is_some_and(|key| is_spelling_of(key, "score"))) {
                // Hits that carry their own grades may be the run too.
                (self.file.names_grades, self.gold) = (true, None);
            }
            entry.number = grade.map(|grade| value(grade, Meaning::Grade)).transpose()?;
            return Ok(entry);
        }
        let (score, rank) =
            (self.field(item, &options.score_column).or_else(|| usual(item, SCORE)), usual(item, RANK));
        let score_name = score.and_then(key_of);
        if score.is_some() && self.file.order_names.scores.is_none() {
            self.file.order_names.scores = score_name.map(str::to_owned);
            self.file.order_names.ranks = rank.and_then(key_of).map(str::to_owned);
        }
        let meaning = Meaning::of_scores(score_name.unwrap_or_default(), options);
        entry.number = score.map(|score| value(score, meaning)).transpose()?;
        entry.rank = match rank.map(|rank| value(rank, Meaning::Rank)) {
            Some(Ok(Value::Rank(rank))) => Some(rank),
            Some(Err(error)) if score.is_none() => return Err(error),
            _ => None,
        };
        Ok(entry)
    }

    /// The field at a dotted path from the options. The path may start with the list's own name.
    fn field<'j>(&mut self, item: &'j Json, path: &'a Option<String>) -> Option<&'j Json> {
        let path = path.as_deref()?;
        let follow = |path: &str| {
            path.split('.').try_fold(item, |parent, key| {
                parent
                    .as_object()?
                    .iter()
                    .find(|(own, _)| own.eq_ignore_ascii_case(key))
                    .map(|(_, child)| child)
            })
        };
        let found = follow(path).or_else(|| follow(path.split_once('.')?.1))?;
        self.used_names.insert(path);
        Some(found)
    }
}

pub(super) fn usual<'j>(item: &'j Json, names: &[&str]) -> Option<&'j Json> {
    let fields = item.as_object()?;
    names
        .iter()
        .find_map(|name| fields.iter().find(|(key, _)| is_spelling_of(key, name)))
        .map(|(_, field)| field)
}

/// The integer 7 and the string "7" are one id.
fn id(json: &Json) -> Result<String> {
    match (json, json.as_f64()) {
        (Json::String(text), _) if !text.trim().is_empty() => Ok(text.trim().to_owned()),
        (Json::Number(number), _) if !number.is_f64() => Ok(number.to_string()),
        (_, Some(number)) if number.abs() < EXACT_INTEGERS => Ok(number.to_string()),
        _ => Err(Error::input(
            format!("{} can't be a document's id", quoted(&json.to_string())),
            "Write each id as a string that isn't empty.",
        )),
    }
}

pub(super) fn value(json: &Json, meaning: Meaning) -> Result<Value> {
    match json {
        Json::String(text) => value_of_text(text, meaning),
        _ => json
            .as_f64()
            .map_or_else(|| value_of_text(&json.to_string(), meaning), |number| meaning.of(number)),
    }
}

/// A number, or for a grade a word for relevant or not.
pub(super) fn value_of_text(text: &str, meaning: Meaning) -> Result<Value> {
    let text = text.trim();
    let is_one_of = |words: [&str; 2]| {
        meaning == Meaning::Grade && words.iter().any(|word| word.eq_ignore_ascii_case(text))
    };
    match number(text) {
        Some(number) => meaning.of(number),
        _ if is_one_of(["true", "yes"]) => meaning.of(1.0),
        _ if is_one_of(["false", "no"]) => meaning.of(0.0),
        _ => Err(not_a_number(meaning.name(), text)),
    }
}
