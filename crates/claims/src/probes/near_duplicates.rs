//! Texts whose sets of words have a Jaccard similarity of 0.7 or more, found exactly and without
//! comparing every pair.
//!
//! With words in one order, rarest first, two sets that share `o` words share one of the first
//! `size − o + 1` of each, and `k` of the first `size − o + k`. So only those first words are
//! indexed, and only sets that meet there are compared. This is the prefix filter of Chaudhuri,
//! Ganti and Kaushik (2006), as lengthened by Wang, Li and Feng (2012).

use falsum_evidence::interrupt::checkpoint;
use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

/// The similarity is at least `SHARED / UNION`. In whole numbers, a pair at exactly 0.7 counts.
const SHARED: usize = 7;
const UNION: usize = 10;
/// Each task has a tally for every known text, so tasks shouldn't be small.
const TEXTS_PER_TASK: usize = 1024;

pub(super) struct Found {
    /// For each text that was sought, a known text that is near it.
    pub matches: Vec<Option<usize>>,
    /// How many pairs were compared word by word.
    #[cfg_attr(not(test), expect(dead_code, reason = "only tests ask how much work was done"))]
    pub comparisons: usize,
}

/// Words are separated by single spaces.
pub(super) fn find(known: &[&str], sought: &[&str]) -> Found {
    let (mut known_sets, words) = word_sets(known.iter().chain(sought).copied());
    let sought_sets = known_sets.split_off(known.len());
    let index = Index::new(known_sets, words);
    let results: Vec<_> = sought_sets
        .par_iter()
        .with_min_len(TEXTS_PER_TASK)
        .map_init(|| Tally::new(known.len()), |tally, set| index.search(set, tally))
        .collect();
    let comparisons = results.iter().map(|&(_, comparisons)| comparisons).sum();
    Found { matches: results.into_iter().map(|(found, _)| found).collect(), comparisons }
}

/// Each text's distinct words, as ascending ranks from the rarest, and how many words there are.
fn word_sets<'a>(texts: impl Iterator<Item = &'a str>) -> (Vec<Vec<u32>>, usize) {
    let mut ids = HashMap::new();
    let mut uses: Vec<u32> = Vec::new();
    let mut id_of = |word| {
        let id = *ids.entry(word).or_insert(uses.len() as u32);
        uses.resize(ids.len(), 0);
        uses[id as usize] += 1;
        id
    };
    let mut sets: Vec<Vec<u32>> = texts.map(|text| text.split(' ').map(&mut id_of).collect()).collect();
    let mut rarest_first: Vec<usize> = (0..uses.len()).collect();
    rarest_first.sort_by_key(|&id| uses[id]);
    let mut ranks = vec![0; uses.len()];
    (0..).zip(rarest_first).for_each(|(rank, id)| ranks[id] = rank);
    sets.par_iter_mut().for_each(|set| {
        set.iter_mut().for_each(|word| *word = ranks[*word as usize]);
        set.sort_unstable();
        set.dedup();
    });
    (sets, ranks.len())
}

/// How many early words two sets must share to be compared. One is too easy for long sets, and
/// more would draw a short set's commonest words into the index.
fn meetings_needed(size: usize) -> usize {
    (1 + size / 16).min(4)
}

/// The early words of a set, each with the size of the largest partner for which it is early.
fn prefix(set: &[u32]) -> impl Iterator<Item = (u32, usize)> {
    let size = set.len();
    let reaches = set.iter().enumerate().map(move |(place, &word)| {
        let most_shared = size - place + meetings_needed(size) - 1;
        (word, (most_shared * (SHARED + UNION) / SHARED).saturating_sub(size))
    });
    reaches.take_while(move |&(_, reach)| reach * UNION >= size * SHARED)
}

fn are_near(a: &[u32], b: &[u32]) -> bool {
    let needed = ((a.len() + b.len()) * SHARED).div_ceil(SHARED + UNION);
    let (mut i, mut j, mut shared) = (0, 0, 0);
    while shared < needed && shared + (a.len() - i).min(b.len() - j) >= needed {
        let (x, y) = (a[i], b[j]);
        shared += usize::from(x == y);
        i += usize::from(x <= y);
        j += usize::from(y <= x);
    }
    shared >= needed
}

#[derive(Clone, Copy)]
struct Posting {
    set: u32,
    size: u32,
    reach: u32,
}

struct Index {
    sets: Vec<Vec<u32>>,
    /// For each word, the sets in which it is early, longest reach first.
    postings: Vec<Vec<Posting>>,
}

impl Index {
    fn new(sets: Vec<Vec<u32>>, words: usize) -> Self {
        let mut postings = vec![Vec::new(); words];
        for (id, set) in (0..).zip(&sets) {
            for (word, reach) in prefix(set) {
                postings[word as usize].push(Posting {
                    set: id,
                    size: set.len() as u32,
                    reach: reach as u32,
                });
            }
        }
        postings.par_iter_mut().for_each(|list| list.sort_by_key(|posting| std::cmp::Reverse(posting.reach)));
        Self { sets, postings }
    }

    /// The first set found to be near `set`, and how many were compared with it.
    fn search(&self, set: &[u32], tally: &mut Tally) -> (Option<usize>, usize) {
        checkpoint();
        tally.clear();
        let mut comparisons = 0;
        for (word, reach) in prefix(set) {
            let postings =
                self.postings[word as usize].iter().take_while(|other| other.reach as usize >= set.len());
            for other in postings.filter(|other| other.size as usize <= reach) {
                let id = other.set as usize;
                if tally.meet(id) == meetings_needed(set.len().min(other.size as usize)) {
                    comparisons += 1;
                    if are_near(set, &self.sets[id]) {
                        return (Some(id), comparisons);
                    }
                }
            }
        }
        (None, comparisons)
    }
}

/// How many early words each known set has shared with the one being sought.
struct Tally {
    meetings: Vec<u8>,
    met: Vec<usize>,
}

impl Tally {
    fn new(sets: usize) -> Self {
        Self { meetings: vec![0; sets], met: Vec::new() }
    }

    fn meet(&mut self, set: usize) -> usize {
        self.met.push(set);
        self.meetings[set] = self.meetings[set].saturating_add(1);
        self.meetings[set].into()
    }

    fn clear(&mut self) {
        self.met.drain(..).for_each(|set| self.meetings[set] = 0);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use falsum_stats::Rng;

    use super::*;

    /// Words whose frequencies fall off as Zipf's law says.
    fn text(rng: &mut Rng, length: usize, vocabulary: f64) -> Vec<String> {
        (0..length).map(|_| format!("w{}", vocabulary.powf(rng.uniform()) as usize)).collect()
    }

    fn search(known: &[Vec<String>], sought: &[Vec<String>]) -> Found {
        let [known, sought] =
            [known, sought].map(|texts| texts.iter().map(|words| words.join(" ")).collect::<Vec<_>>());
        let [known, sought] =
            [&known, &sought].map(|texts| texts.iter().map(String::as_str).collect::<Vec<_>>());
        find(&known, &sought)
    }

    #[test]
    fn it_finds_exactly_what_comparing_every_pair_finds() {
        let mut rng = Rng::new(7);
        for (longest, vocabulary) in [(6, 12.0), (20, 300.0), (90, 5000.0)] {
            let known: Vec<_> = (0..150).map(|n| text(&mut rng, 1 + n % longest, vocabulary)).collect();
            let mut edit = |words: &Vec<String>| {
                let [dropped, added] = [0; 2].map(|_| (rng.uniform() * 0.45 * words.len() as f64) as usize);
                [&words[dropped..], &text(&mut rng, added, vocabulary)].concat()
            };
            let sought: Vec<_> = known.iter().chain(&known).map(&mut edit).collect();
            let [known_sets, sought_sets] =
                [&known, &sought].map(|texts| texts.iter().map(BTreeSet::from_iter).collect::<Vec<_>>());
            let found = search(&known, &sought).matches;
            for (set, found) in sought_sets.iter().zip(&found) {
                let is_near = |other: &BTreeSet<_>| {
                    let shared = set.intersection(other).count();
                    10 * shared >= 7 * (set.len() + other.len() - shared)
                };
                assert_eq!(found.is_some(), known_sets.iter().any(is_near), "{set:?}");
                assert!(found.is_none_or(|id| is_near(&known_sets[id])));
            }
            assert!((30..295).contains(&found.iter().flatten().count()), "both outcomes must occur");
        }
    }

    #[test]
    fn a_similarity_of_exactly_seven_tenths_counts() {
        let found = find(&["a b c d e f g h i j"], &["a b c d e f g", "a b c d e f g x"]);
        assert_eq!(found.matches, [Some(0), None]);
    }

    #[test]
    fn a_hundred_thousand_items_take_few_comparisons() {
        let mut rng = Rng::new(11);
        let mut texts: Vec<_> = (0..100_000).map(|n| text(&mut rng, 12 + n % 12, 50_000.0)).collect();
        let mut sought = texts.split_off(50_000);
        let planted = (0..sought.len()).step_by(500);
        planted.clone().for_each(|n| sought[n] = [&texts[n][..], &["new".to_owned()]].concat());
        let found = search(&texts, &sought);
        assert!(planted.into_iter().all(|n| found.matches[n] == Some(n)));
        assert!(found.comparisons < texts.len() * sought.len() / 1000, "{}", found.comparisons);
    }
}
