//! A source's sentences, and those of them that bear on a statement.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use falsum_data::table::nested_value;

use super::words::{self, Word};
use super::{records, sentences};

/// In bytes, as are the other lengths here.
const LONGEST_SENTENCE: usize = 400;
/// Evidence is chosen among this many of the sentences that share most with the statement.
const SHORTLIST: usize = 32;
/// A word that is in more sentences than this tells little, and following it would take time squared.
const MOST_PLACES: usize = 500;
/// What a word is still worth once the evidence has it, so that the next sentence adds something.
const WORTH_WHEN_COVERED: f64 = 0.3;
/// What the words of the statement before are worth: a pronoun's meaning is among them.
const WORTH_OF_CONTEXT: f64 = 0.15;

/// A source, indexed by its words.
pub(super) struct Source<'a> {
    text: Cow<'a, str>,
    sentences: Vec<Range<usize>>,
    /// The sentences that have each stem, in order.
    places: HashMap<String, Vec<usize>>,
}

/// What a source has on one statement.
pub(super) struct Evidence<'a> {
    /// The sentence that shares most with it.
    pub nearest: &'a str,
    /// The sentences to check it against, in the source's order.
    pub premise: String,
}

/// One stem to look for.
struct Term<'a> {
    worth: f64,
    places: &'a [usize],
}

impl<'a> Source<'a> {
    pub fn new(source: &'a str) -> Self {
        let text = readable(source);
        let sentences = sentences::split(&text, LONGEST_SENTENCE);
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        for (index, sentence) in sentences.iter().enumerate() {
            for word in words::of(&text[sentence.clone()]) {
                let places = places.entry(word.stem).or_default();
                places.extend((places.last() != Some(&index)).then_some(index));
            }
        }
        Self { text, sentences, places }
    }

    pub fn is_empty(&self) -> bool {
        self.sentences.is_empty()
    }

    pub fn has(&self, word: &Word) -> bool {
        self.places.contains_key(&word.stem)
    }

    /// About `room` bytes of evidence on a statement with these words, which follows one with `context`.
    pub fn evidence(&self, words: &[Word], context: &[Word], room: usize) -> Evidence<'_> {
        let mut terms = self.terms(words, context);
        let mut shortlist = self.shortlist(&terms);
        let (mut chosen, mut used) = (Vec::new(), 0);
        let mut take = |sentence: usize, chosen: &mut Vec<usize>| {
            let Some(range) = self.sentences.get(sentence).filter(|_| !chosen.contains(&sentence)) else {
                return false;
            };
            let fits = chosen.is_empty() || used + range.len() <= room;
            if fits {
                used += range.len();
                chosen.push(sentence);
            }
            fits
        };
        while let Some(best) = self.take_best(&mut shortlist, &terms) {
            if take(best, &mut chosen) {
                terms
                    .iter_mut()
                    .filter(|term| term.is_in(best))
                    .for_each(|term| term.worth *= WORTH_WHEN_COVERED);
            }
        }
        // Spare room goes to the sentences around the nearest, where a paraphrase is likeliest to be.
        let nearest = chosen.first().copied().unwrap_or(0);
        for step in 0..SHORTLIST {
            for sentence in nearest.checked_sub(step).into_iter().chain([nearest + step]) {
                take(sentence, &mut chosen);
            }
        }
        chosen.sort_unstable();
        let premise = chosen.iter().flat_map(|&sentence| self.sentence(sentence).split_whitespace());
        Evidence { nearest: self.sentence(nearest), premise: premise.collect::<Vec<_>>().join(" ") }
    }

    fn sentence(&self, index: usize) -> &str {
        self.sentences.get(index).map_or("", |range| &self.text[range.clone()])
    }

    /// Each stem is worth BM25's inverse document frequency, with sentences as the documents.
    fn terms(&self, words: &[Word], context: &[Word]) -> Vec<Term<'_>> {
        let mut seen = BTreeSet::new();
        let weighted =
            words.iter().map(|word| (word, 1.0)).chain(context.iter().map(|word| (word, WORTH_OF_CONTEXT)));
        let term = |(word, weight): (&Word, f64)| {
            let places = self.places.get(&word.stem)?;
            let rarity = ((self.sentences.len() as f64 + 1.0) / (places.len() as f64 + 0.5)).ln();
            Some(Term { worth: weight * rarity, places })
        };
        weighted.filter(|(word, _)| seen.insert(&word.stem)).filter_map(term).collect()
    }

    fn shortlist(&self, terms: &[Term]) -> Vec<usize> {
        let mut shared: HashMap<usize, f64> = HashMap::new();
        for term in terms {
            term.places
                .iter()
                .take(MOST_PLACES)
                .for_each(|&sentence| *shared.entry(sentence).or_default() += term.worth);
        }
        let mut shared: Vec<_> = shared.into_iter().collect();
        let best_first = |a: &(usize, f64), b: &(usize, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        if shared.len() > SHORTLIST {
            shared.select_nth_unstable_by(SHORTLIST, best_first);
        }
        shared.into_iter().take(SHORTLIST).map(|(sentence, _)| sentence).collect()
    }

    /// Of sentences that add as much, the shorter and then the earlier is taken.
    fn take_best(&self, shortlist: &mut Vec<usize>, terms: &[Term]) -> Option<usize> {
        let gain =
            |sentence| terms.iter().filter(|term| term.is_in(sentence)).map(|term| term.worth).sum::<f64>();
        let ranked = shortlist
            .iter()
            .enumerate()
            .map(|(place, &sentence)| (gain(sentence), (self.sentences[sentence].len(), sentence), place));
        let (.., place) = ranked.min_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)))?;
        Some(shortlist.swap_remove(place))
    }
}

impl Term<'_> {
    fn is_in(&self, sentence: usize) -> bool {
        self.places.binary_search(&sentence).is_ok()
    }
}

/// The source as prose. It may be a record, or passages of which some are.
pub(super) fn readable(source: &str) -> Cow<'_, str> {
    let spelt_out = |text: &str| {
        let is_record = text.trim_start().starts_with(['{', '[']);
        nested_value(text).filter(|_| is_record).map(|record| records::as_text(&record))
    };
    if let Some(text) = spelt_out(source) {
        return text.into();
    }
    if !source.starts_with('{') && !source.contains("\n\n{") {
        return source.into();
    }
    let passages = source.split("\n\n").map(|passage| spelt_out(passage).unwrap_or_else(|| passage.into()));
    passages.collect::<Vec<_>>().join("\n\n").into()
}
