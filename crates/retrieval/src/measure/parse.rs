//! Reading measures from their names.

use std::str::FromStr;

use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Error, Result};
use serde::{Deserialize, Deserializer, de};

use super::names::{At, FAMILIES, Family, Relevance, SETS, TREC_CUTOFFS};
use super::{Gain, HIGHEST_EXPONENT, Kind, Measure};

impl Measure {
    /// Reads lists such as `AP(rel=2),P.5,10`, in order and without repeats. trec_eval's names for
    /// several measures (`P`, `ndcg_cut`, `official`, `all_trec`) stand for them all.
    pub fn parse_list<S: AsRef<str>>(lists: impl IntoIterator<Item = S>) -> Result<Vec<Self>> {
        let mut measures = Vec::new();
        for list in lists {
            for name in Self::split_list(list.as_ref()) {
                for measure in expand(name)? {
                    if !measures.contains(&measure) {
                        measures.push(measure);
                    }
                }
            }
        }
        Ok(measures)
    }

    /// Cuts a list at the commas that start a new name: not those in parentheses, nor those before
    /// a further cutoff.
    pub fn split_list(list: &str) -> Vec<&str> {
        let (mut names, mut start, mut depth) = (Vec::new(), 0, 0);
        for (at, character) in list.char_indices() {
            match character {
                '(' => depth += 1,
                ')' => depth -= 1,
                ',' if depth == 0 && !list[at + 1..].trim_start().starts_with(starts_number) => {
                    names.push(list[start..at].trim());
                    start = at + 1;
                }
                _ => {}
            }
        }
        names.push(list[start..].trim());
        names.retain(|name| !name.is_empty());
        names
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match Self::parse_list([name])?.as_slice() {
            [measure] => Ok(*measure),
            [] => Err(Error::usage("no measure is named", "Name one, such as `nDCG@10`.")),
            several => Err(Error::usage(
                format!("{} stands for {} measures, and one is needed here", quoted(name), several.len()),
                format!("Choose from {}.", listed(several.iter().map(Self::to_string))),
            )),
        }
    }
}

impl<'de> Deserialize<'de> for Measure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

fn starts_number(character: char) -> bool {
    character.is_ascii_digit() || character == '.'
}

/// A name taken apart: `P(rel=2)@5,10` has the stem `P`, the parameters `rel=2` and the values `5,10`.
struct Spelling<'a> {
    typed: &'a str,
    stem: String,
    parameters: String,
    values: String,
}

impl<'a> Spelling<'a> {
    fn of(typed: &'a str) -> Self {
        let parenthesised =
            typed.split_once('(').and_then(|(before, rest)| Some((before, rest.split_once(')')?)));
        let (bare, mut parameters) = match parenthesised {
            Some((before, (inside, after))) => (format!("{before}{after}"), inside.to_owned()),
            None => (typed.to_owned(), String::new()),
        };
        let ends_stem = |&(at, character): &(usize, char)| match character {
            '@' | '.' => true,
            '_' => bare[at + 1..].starts_with(starts_number),
            _ => false,
        };
        let (stem, mut values) = match bare.char_indices().find(ends_stem) {
            Some((at, _)) => (&bare[..at], &bare[at + 1..]),
            None => (bare.as_str(), ""),
        };
        // trec_eval writes a parameter where a cutoff would be: `rbp.p=0.95`.
        if values.contains('=') {
            parameters = format!("{parameters},{values}");
            values = "";
        }
        Self { typed, stem: stem.trim().to_owned(), parameters, values: values.trim().to_owned() }
    }

    fn refused(&self, fault: &str, remedy: impl Into<String>) -> Error {
        Error::usage(format!("the measure {} {fault}", quoted(self.typed)), remedy)
    }

    fn family(&self) -> Result<&'static Family> {
        let is_named = |family: &&Family| family.names().any(|name| name.eq_ignore_ascii_case(&self.stem));
        FAMILIES.iter().find(is_named).ok_or_else(|| {
            if let Some((_, level)) =
                self.stem.rsplit_once("-l").filter(|(_, level)| level.parse::<u8>().is_ok())
            {
                return self
                    .refused("is unknown", format!("Give the relevance level as in `AP(rel={level})`."));
            }
            let at = if self.values.is_empty() { String::new() } else { format!("@{}", self.values) };
            let mut seen = foldhash::HashSet::default();
            let names =
                FAMILIES.iter().map(|family| family.name).chain(FAMILIES.iter().flat_map(Family::names));
            let names =
                names.filter(|name| seen.insert(name.to_lowercase())).map(|name| format!("{name}{at}"));
            self.refused("is unknown", did_you_mean(&format!("{}{at}", self.stem), names))
        })
    }

    fn number<T: FromStr>(&self, text: &str, is_valid: impl Fn(&T) -> bool, remedy: &str) -> Result<T> {
        let number = text.trim().parse().ok().filter(is_valid);
        number.ok_or_else(|| self.refused(&format!("can't take the value {}", quoted(text)), remedy))
    }

    fn with_parameter(&self, mut measure: Measure, family: &Family, parameter: &str) -> Result<Measure> {
        let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let value = value.trim().trim_matches(['\'', '"']).to_lowercase();
        match (key.trim().to_lowercase().as_str(), &mut measure.kind) {
            ("rel", Kind::Ndcg(_)) => {
                let remedy = "nDCG uses every grade as it is: leave `rel` out.";
                return Err(self.refused("has no relevance level", remedy));
            }
            ("rel", kind) if family.relevance != Relevance::NoLevel || *kind == Kind::RetrievedCount => {
                // This is how ir_measures spells NumRelRet.
                if *kind == Kind::RetrievedCount {
                    *kind = Kind::RelevantRetrievedCount;
                }
                measure.level =
                    Some(self.number(&value, |&level| level >= 1, "Give `rel` a grade from 1 up.")?);
            }
            ("dcg", Kind::Ndcg(gain)) if value == "log2" => *gain = Gain::Linear,
            ("dcg", Kind::Ndcg(gain)) if value == "exp-log2" => *gain = Gain::Exponential,
            ("p", Kind::Rbp { persistence } | Kind::RbpResidual { persistence }) => {
                *persistence =
                    self.number(&value, |&p| p > 0.0 && p < 1.0, "Give `p` a value between 0 and 1.")?;
            }
            ("judged_only", _) if value == "false" => measure.judged_only = false,
            ("judged_only", _) if value == "true" => {
                let is_about_judging =
                    Measure { judged_only: false, ..measure }.reads_nonrelevant_judgements();
                if is_about_judging {
                    let remedy = "It has its own rule for unjudged documents: leave `judged_only` out.";
                    return Err(self.refused("can't be taken on judged documents only", remedy));
                }
                measure.judged_only = true;
            }
            ("alpha", Kind::AlphaNdcg { alpha }) => {
                let is_valid = |alpha: &f64| (0.0..=1.0).contains(alpha);
                *alpha = self.number(&value, is_valid, "Give `alpha` a value from 0 to 1.")?.abs();
            }
            ("beta", Kind::SetF { beta }) => {
                let is_valid = |beta: &f64| (1e-6..=1e6).contains(beta);
                *beta = self.number(&value, is_valid, "Give `beta` a value from 0.000001 to 1000000.")?;
            }
            ("max_grade", Kind::ExpectedReciprocalRank { max_grade }) => {
                let remedy = format!("Give `max_grade` a grade from 1 to {HIGHEST_EXPONENT}.");
                *max_grade = self.number(&value, |grade| (1..=HIGHEST_EXPONENT).contains(grade), &remedy)?;
            }
            _ => {
                let remedy = "Parameters are written as in `AP(rel=2)`, `nDCG(dcg=exp-log2)@10`, `RBP(p=0.8)`, \
                              `P(judged_only=True)@10`, `SetF(beta=2)` and `ERR(max_grade=3)@20`.";
                return Err(self.refused(&format!("has no parameter {}", quoted(parameter)), remedy));
            }
        }
        Ok(measure)
    }

    fn with_value(&self, mut measure: Measure, family: &Family, value: &str) -> Result<Measure> {
        match &mut measure.kind {
            Kind::InterpolatedPrecision { recall } => {
                let is_valid = |recall: &f64| (0.0..=1.0).contains(recall);
                *recall = self.number(value, is_valid, "Give a level of recall from 0 to 1.")?.abs();
            }
            Kind::SetF { .. } if !self.typed.contains('@') => {
                return self.with_parameter(measure, family, &format!("beta={value}"));
            }
            // ranx writes the persistence so, and a cutoff in its place would be another figure.
            Kind::Rbp { .. } if !self.typed.contains('@') => {
                let remedy =
                    format!("Write `RBP(p=0.{value})` for a persistence, or `RBP@{value}` for a cutoff.");
                return Err(self.refused("could mean two things", remedy));
            }
            _ if family.at == At::Nothing => {
                return Err(self.refused("takes no cutoff", "Leave it out; --depth cuts every ranking."));
            }
            _ => measure.cutoff = Some(self.number(value, |&k| k > 0, "Give a whole cutoff from 1 up.")?),
        }
        Ok(measure)
    }
}

fn expand(name: &str) -> Result<Vec<Measure>> {
    if let Some((_, members)) = SETS.iter().find(|(set, _)| set.eq_ignore_ascii_case(name)) {
        return Measure::parse_list([members]);
    }
    let spelling = Spelling::of(name);
    let family = spelling.family()?;
    let level = (family.relevance == Relevance::Binary).then_some(1);
    let mut measure = Measure { kind: family.kind, cutoff: None, level, judged_only: false };
    for parameter in spelling.parameters.split(',').filter(|parameter| !parameter.trim().is_empty()) {
        measure = spelling.with_parameter(measure, family, parameter)?;
    }
    let values = match (spelling.values.as_str(), family.at) {
        ("", _) if name.ends_with(['@', '.']) => "",
        ("", At::Defaults(values)) => values,
        ("", _) if spelling.stem.eq_ignore_ascii_case(family.trec[1]) => TREC_CUTOFFS,
        ("", _) => return Ok(vec![measure]),
        (values, _) => values,
    };
    values.split(',').map(|value| spelling.with_value(measure, family, value)).collect()
}
