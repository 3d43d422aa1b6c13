//! Reading lines whose fields lie between spaces or tabs.

use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Error, Result};

use super::columns::is_distance;
use super::fields::{Fields, MOST_FIELDS, ShortLine, is_blank, number};
use super::{Role, Row, Systems, Value, not_a_number};
use crate::runs::Options;
use crate::table::Conditions;

/// The field of a TREC run that holds the rank, and the one that holds the tag.
const TREC_RANK: usize = 3;
pub(super) const TREC_TAG: usize = 5;

/// What a file's numbers are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Score,
    /// A score whose name says that the lowest is best.
    Distance,
    Grade,
    Rank,
    /// A column without a name, whose first numbers looked like ranks.
    GuessedRank,
}

impl Meaning {
    /// That of a number without a name.
    pub fn usual(role: Role) -> Self {
        if role == Role::Run { Self::Score } else { Self::Grade }
    }

    /// That of scores with this name. `lower_is_better` turns every score round later.
    pub fn of_scores(name: &str, options: &Options) -> Self {
        if is_distance(name) && !options.lower_is_better { Self::Distance } else { Self::Score }
    }

    pub fn is_score(self) -> bool {
        matches!(self, Self::Score | Self::Distance)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Score | Self::Distance => "score",
            Self::Grade => "grade",
            Self::Rank | Self::GuessedRank => "rank",
        }
    }

    #[inline(always)]
    pub fn of(self, number: f64) -> Result<Value> {
        match self {
            Self::Score | Self::Grade => Ok(Value::Score(number)),
            Self::Distance => Ok(Value::Score(-number)),
            Self::GuessedRank if number != number as u32 as f64 => Err(Error::input(
                format!("the third column began as ranks, but here it holds {number:?}"),
                "If it holds scores, give --score-column 3.",
            )),
            Self::Rank | Self::GuessedRank => Ok(Value::Rank(number)),
        }
    }
}

/// Which field of a line holds what.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Places {
    pub query: usize,
    pub document: usize,
    pub value: usize,
    pub rank: Option<usize>,
    /// Whether the ranks must agree with the scores.
    pub checks_order: bool,
    pub system: Option<usize>,
    pub iteration: Option<usize>,
    /// How many fields a line has. After the sixth, any more are ignored.
    pub width: usize,
}

const TREC_RUN: Places = Places {
    query: 0,
    document: 2,
    value: 4,
    rank: Some(TREC_RANK),
    checks_order: false,
    system: Some(TREC_TAG),
    iteration: None,
    width: MOST_FIELDS,
};

/// How to read one file's lines.
#[derive(Debug)]
pub(in crate::runs) struct Layout {
    pub(super) places: Places,
    pub(super) meaning: Meaning,
    /// The line of the header, or 0. Rows start below it.
    pub(super) header_line: u64,
    pub(super) has_decimal_commas: bool,
    pub tag: Option<String>,
    /// The tag of a line with just six fields, which no space in an id can have moved.
    pub(super) sure_tag: Option<String>,
    pub(super) system_name: String,
    /// The fields that rows are chosen by, each with its conditions.
    pub(super) conditions: Vec<(usize, Conditions)>,
}

impl Layout {
    pub fn has_scores(&self) -> bool {
        self.meaning.is_score()
    }

    /// Hands over each row of whole lines, the first of which is line `first` of its file.
    pub fn read<'a>(
        &self,
        text: &'a str,
        first: u64,
        systems: &mut Systems,
        take: impl FnMut(Row<'a>) -> Result<()>,
    ) -> Result<()> {
        // With constant places, the compiler finds only the fields that are used.
        match self.places {
            TREC_RUN => self.read_at(TREC_RUN, text, first, systems, take),
            places => self.read_at(places, text, first, systems, take),
        }
    }

    #[inline(always)]
    fn read_at<'a>(
        &self,
        places: Places,
        mut text: &'a str,
        first: u64,
        systems: &mut Systems,
        mut take: impl FnMut(Row<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut line = first;
        // Only `unusual_line` applies conditions.
        let last_unusual = if self.conditions.is_empty() { self.header_line } else { u64::MAX };
        while !text.is_empty() {
            // A line that starts with a blank or a `#` may be a comment.
            let is_row = line > last_unusual && text.as_bytes()[0] > b'#';
            let (length, fields) = match ShortLine::first_of(text) {
                Some(short) if is_row && short.has_exactly(places.width) => {
                    let Places { query, document, value, rank, .. } = places;
                    if let Some(system) = places.system
                        && rank.is_none_or(|rank| short.is_zero_or_one(rank))
                    {
                        let rank = rank.map(|rank| f64::from(short.get(rank) == "1"));
                        systems.meet(&self.system_name, [short.get(query), short.get(system)], rank, line)?;
                    }
                    let rank = match rank {
                        Some(rank) if places.checks_order => short.get(rank),
                        _ => "",
                    };
                    let iteration = places.iteration.map_or("", |field| short.get(field));
                    (
                        short.length,
                        Some([short.get(query), short.get(document), short.get(value), rank, iteration]),
                    )
                }
                _ => self.unusual_line(text, line, systems).map_err(|error| error.at_line(line))?,
            };
            if let Some([query, document, value, rank, iteration]) = fields {
                let mut value = self.value(value).map_err(|error| error.at_line(line))?;
                if places.checks_order
                    && let (Value::Score(score), Some(rank)) = (value, number(rank))
                {
                    value = Value::Ranked { score, rank: rank as f32 };
                }
                take(Row { query, document, value, iteration, line }).map_err(|error| error.at_line(line))?;
            }
            text = text.get(length + 1..).unwrap_or_default();
            line += 1;
        }
        Ok(())
    }

    /// The query of a line, or its first word if it has several. `None` for a comment or a blank line.
    pub fn query_of<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        let mut fields = line.split(|&byte| is_blank(byte)).filter(|field| !field.is_empty()).peekable();
        fields.peek().filter(|first| !first.starts_with(b"#"))?;
        fields.nth(self.places.query)
    }

    #[inline(always)]
    fn value(&self, text: &str) -> Result<Value> {
        match number(text) {
            Some(number) => self.meaning.of(number),
            None => self.meaning.of(self.unusual_number(text)?),
        }
    }

    /// The length of the first line of `text`, and if it is a row to keep, its query, document, value, rank
    /// and iteration.
    #[inline(never)]
    fn unusual_line<'a>(
        &self,
        text: &'a str,
        line_number: u64,
        systems: &mut Systems,
    ) -> Result<(usize, Option<[&'a str; 5]>)> {
        let line = &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())];
        let mut fields = Fields::between_blanks(line);
        if line_number <= self.header_line
            || fields.as_slice().first().is_none_or(|first| first.starts_with('#'))
        {
            return Ok((line.len(), None));
        }
        let Places { query, document, value, rank, system, iteration, width, .. } = self.places;
        if fields.as_slice().len() != width {
            fields = self.mended(line, fields)?;
        }
        let fields = fields.as_slice();
        if !self.conditions.iter().all(|(index, conditions)| conditions.allow(fields[*index])) {
            return Ok((line.len(), None));
        }
        let rank = rank.map(|rank| fields[rank]);
        if let Some(system) = system
            && rank.is_none_or(|rank| ["0", "1"].contains(&rank))
        {
            systems.meet(
                &self.system_name,
                [fields[query], fields[system]],
                rank.and_then(number),
                line_number,
            )?;
        }
        let (rank, iteration) = (rank.unwrap_or_default(), iteration.map_or("", |field| fields[field]));
        Ok((line.len(), Some([fields[query], fields[document], fields[value], rank, iteration])))
    }

    /// The fields of a line that has too few or too many between blanks.
    fn mended<'a>(&self, line: &'a str, fields: Fields<'a>) -> Result<Fields<'a>> {
        let width = self.places.width;
        let fits = |fields: &[&str]| fields.len() == width || (fields.len() > width && width == MOST_FIELDS);
        let tabbed = Fields::between_tabs(line);
        if fits(tabbed.as_slice()) {
            return Ok(tabbed);
        }
        if fits(fields.as_slice()) && !self.is_shifted(line) {
            return Ok(fields);
        }
        let count = line.split_ascii_whitespace().count();
        let remedy = match count > width {
            true => "An id with spaces needs tabs between the fields, or a CSV or JSON file.",
            false => {
                "Mend the line, or start it with # if it is a comment. The file may have been cut short."
            }
        };
        let (shown, count) = (quoted(line.trim()), counted(count, "field", "fields"));
        Err(Error::input(format!("{shown} has {count}, where {width} are expected"), remedy))
    }

    /// Whether a line of over six fields has an id with a space, and not further columns: it has a word
    /// where the rank belongs, or a rank, a score and a tag further on.
    fn is_shifted(&self, line: &str) -> bool {
        let mut fields = line.split_ascii_whitespace().skip(TREC_RANK);
        let (Some(rank), Some(score), Some(tag)) = (fields.next(), fields.next(), fields.next()) else {
            return true;
        };
        let is_the_tag = |field: &str| self.sure_tag.as_deref() == Some(field);
        let mut last_two = [score, tag];
        let mut ends_a_row = |field| {
            let [rank, score] = last_two;
            last_two = [score, field];
            rank.parse::<u64>().is_ok()
                && number(score).is_some()
                && (is_the_tag(field) || number(tag).is_some())
        };
        number(rank).is_none() || !is_the_tag(tag) && fields.any(&mut ends_a_row)
    }

    #[cold]
    fn unusual_number(&self, text: &str) -> Result<f64> {
        match text.replacen(',', ".", 1).parse::<f64>() {
            Ok(number) if self.has_decimal_commas && !number.is_nan() => Ok(number),
            Ok(_) if text.contains(',') => Err(Error::input(
                format!("the comma in {} could mark decimals or thousands", quoted(text)),
                "Write numbers with a decimal point and no commas.",
            )),
            _ => Err(not_a_number(self.meaning.name(), text)),
        }
    }
}
