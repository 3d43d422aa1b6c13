//! Telling from its first lines whether a text file is TREC-like, and where its fields are.

use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};

use super::columns::{self, Columns, Header, is_number};
use super::fields::{Fields, MOST_FIELDS};
use super::layout::{Places, TREC_TAG};
use super::{Forms, Layout, Role};
use crate::table::has_decimal_commas;

/// A header is looked for this far down, below any title.
const HEADER_LINES: usize = 10;
/// What `--where` calls the sixth field of a TREC run.
const TAG: &str = "tag";

struct Line<'a> {
    number: u64,
    text: &'a str,
    fields: Vec<&'a str>,
    /// The number of fields, if they make a row of some known form.
    width: Option<usize>,
}

impl<'a> Line<'a> {
    fn new(number: u64, text: &'a str) -> Self {
        let (spaced, tabbed) = (
            Fields::between_blanks(text).as_slice().to_vec(),
            Fields::between_tabs(text).as_slice().to_vec(),
        );
        let is_trec =
            matches!(spaced[..], [_, "Q0", _, _, ..] | [_, "0", _, _]) && tabbed.get(1) != spaced.get(1);
        match width(&tabbed, true).filter(|_| !is_trec) {
            Some(width) => Self { number, text, fields: tabbed, width: Some(width) },
            None => Self { number, text, width: width(&spaced, false), fields: spaced },
        }
    }
}

fn width(fields: &[&str], has_tabs: bool) -> Option<usize> {
    // Between spaces, `1,1` at the end of a line is more likely to be two fields of a CSV file.
    let ends_row = |last: &str| is_number(last) && (has_tabs || !last.contains(','));
    match fields {
        [first, ..] if first.ends_with([',', ';']) && !has_tabs => None,
        [_, second, _, rank, score, ..] if is_number(score) && (is_number(rank) || *second == "Q0") => {
            Some(fields.len().min(MOST_FIELDS))
        }
        [_, _, last] | [_, _, _, last] if ends_row(last) => Some(fields.len()),
        _ => None,
    }
}

/// The width that most lines have, with how many have it. A tie goes to the earliest.
fn usual_width(lines: &[Line]) -> Option<(usize, usize)> {
    let mut counts = [0; MOST_FIELDS + 1];
    let widths = lines.iter().filter_map(|line| line.width);
    widths.clone().for_each(|width| counts[width] += 1);
    widths.rev().map(|width| (width, counts[width])).max_by_key(|&(_, count)| count)
}

impl Forms<'_> {
    /// `None` when the file is for the table reader.
    pub(super) fn detect_layout(&mut self, head: &[u8], role: Role) -> Result<Option<Layout>> {
        let head = String::from_utf8_lossy(head);
        let numbered =
            (1..).zip(head.split_inclusive('\n')).filter(|(_, text)| !text.trim_ascii().is_empty());
        let (comments, rows): (Vec<_>, Vec<_>) =
            numbered.partition(|(_, text)| text.trim_start().starts_with('#'));
        let mut lines: Vec<_> =
            rows.into_iter().map(|(number, text)| Line::new(number, text.trim_end_matches('\n'))).collect();
        if lines.len() > HEADER_LINES && !head.ends_with('\n') {
            // The head may end in the middle of a line.
            lines.pop();
        }
        let Some(first) = lines.first() else { return Err(Error::input("it holds no rows", role.forms())) };
        let has = |marks: &[char]| lines.iter().take(HEADER_LINES).any(|line| line.text.contains(marks));
        let usual = usual_width(&lines);
        let is_mostly_rows = usual.is_some_and(|(_, count)| 2 * count >= lines.len());
        let is_quoted = lines.iter().any(|line| line.fields.iter().any(|field| field.starts_with('"')));
        if has(&[',', ';', '\t']) && (is_quoted || !is_mostly_rows && !has_trec_mark(first)) {
            return Ok(None);
        }
        let titles = lines.iter().take(HEADER_LINES).take_while(|line| line.width.is_none());
        let header = titles.enumerate().find(|(_, line)| self.is_header(&line.fields));
        let looks_like_names = first.width.is_none() && !first.fields.iter().any(|field| is_number(field));
        let is_table = match header {
            // Only the table reader knows quoting and names with spaces, and only this one comments.
            Some((_, line)) => {
                // Under a header, `# of seats?` with a cell for each column is a query.
                let is_row = |&(number, text): &(u64, &str)| {
                    number > line.number && text.matches('\t').count() == line.text.matches('\t').count()
                };
                line.text.contains('\t') && (comments.is_empty() || comments.iter().any(is_row))
            }
            None => looks_like_names && has(&[',', ';', '\t']) && !has_trec_mark(&lines[lines.len() - 1]),
        };
        match (header, usual) {
            _ if is_table => Ok(None),
            (Some((index, header)), _) => {
                self.layout(Some(header), &lines[index + 1..], header.fields.len(), role)
            }
            (None, Some((width, _))) => self.layout(None, &lines, width, role),
            (None, None) if has_trec_mark(first) && role == Role::Run => {
                self.layout(None, &lines, MOST_FIELDS, role)
            }
            (None, None) if has_trec_mark(first) => self.layout(None, &lines, 4, role),
            (None, None) => {
                let cause = format!("{} isn't a row of any known form", quoted(first.text.trim()));
                Err(Error::input(cause, role.forms()).at_line(first.number))
            }
        }
    }

    fn is_header(&self, fields: &[&str]) -> bool {
        let is_known = |field: &&&str| {
            let is_named = self.named_columns().any(|name| name.eq_ignore_ascii_case(field));
            columns::is_usual_name(field) || is_named && !is_number(field)
        };
        fields.iter().filter(is_known).count() >= 3
    }

    fn layout(
        &mut self,
        header: Option<&Line>,
        lines: &[Line],
        width: usize,
        role: Role,
    ) -> Result<Option<Layout>> {
        let rows = lines.iter().filter(|line| line.fields.len() >= width.min(MOST_FIELDS));
        let sample: Vec<_> = rows.map(|line| line.fields.clone()).collect();
        let names: Vec<_> = match header {
            Some(header) => header.fields.iter().take(MOST_FIELDS).map(|name| name.to_string()).collect(),
            None => (1..=width).map(|number| number.to_string()).collect(),
        };
        let index = |name: &str| names.iter().position(|own| own.eq_ignore_ascii_case(name));
        let names_and_lookup = Header { names: &names, has: &|name| index(name).is_some() };
        let columns = match header {
            Some(_) => self.named(&names_and_lookup, role),
            None => self.positional(&names_and_lookup, &sample, role),
        };
        let first_line = header.or(lines.first()).map_or(1, |line| line.number);
        let Columns { query, documents, value, rank, checks_order, systems, iteration, .. } =
            columns.map_err(|error| error.at_line(first_line))?;
        let Some((value, meaning)) = value else { return Ok(None) };
        let (Some(query), Some(document), Some(value)) = (index(&query), index(&documents), index(&value))
        else {
            return Ok(None);
        };
        let has_tag = role == Role::Run && header.is_none() && names.len() > TREC_TAG;
        let mut conditions = Vec::new();
        for name in self.options.conditions.columns() {
            let found = names.iter().position(|own| !self.options.conditions.on(own).on(name).is_empty());
            if let Some(field) = found.or((has_tag && name.eq_ignore_ascii_case(TAG)).then_some(TREC_TAG)) {
                self.used_names.insert(name);
                conditions.push((field, self.options.conditions.on(name)));
            }
        }
        let chosen_tag =
            conditions.iter().find(|(field, _)| *field == TREC_TAG).and_then(|(_, own)| own.first_value());
        let tag_of = |fields: &Vec<&str>| Some(fields.get(TREC_TAG)?.split_whitespace().next()?.to_owned());
        let system =
            systems.first().and_then(|name| index(name)).filter(|_| !has_tag || chosen_tag.is_none());
        let [rank, iteration] = [rank, iteration].map(|name| index(&name?));
        if has_tag {
            self.seen_columns.insert(TAG.into());
        }
        Ok(Some(Layout {
            places: Places {
                query,
                document,
                value,
                rank,
                checks_order,
                system,
                iteration,
                width: names.len(),
            },
            meaning,
            header_line: header.map_or(0, |header| header.number),
            has_decimal_commas: has_decimal_commas(sample.iter().map(|fields| fields[value])),
            tag: chosen_tag.map(str::to_owned).or_else(|| sample.first().and_then(tag_of)),
            sure_tag: sample.iter().find(|fields| fields.len() == MOST_FIELDS).and_then(tag_of),
            system_name: systems.into_iter().next().filter(|_| !has_tag).unwrap_or(TAG.into()),
            conditions,
        }))
    }
}

/// Whether a line has TREC's constant second field, however broken the rest is.
fn has_trec_mark(line: &Line) -> bool {
    matches!(line.fields[..], [_, "Q0", _, ..] | [_, "0", _, _])
}
