//! Two raters.

use super::coincidences::disagreements;
use super::{Coincidences, Metric, beyond_chance};

/// How often the first rater gave each category (by row) while the second gave each (by column).
/// Categories are numbered from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Confusion {
    rows: Vec<Vec<usize>>,
}

impl Confusion {
    /// A matrix of zeros.
    pub fn new(categories: usize) -> Self {
        Self { rows: vec![vec![0; categories]; categories] }
    }

    /// Counts each item's two categories.
    pub fn of(categories: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut confusion = Self::new(categories);
        pairs.into_iter().for_each(|(first, second)| confusion.add(first, second, 1));
        confusion
    }

    /// Counts `items` more items that got these two categories.
    pub fn add(&mut self, first: usize, second: usize, items: usize) {
        self.rows[first][second] += items;
    }

    /// The counts.
    pub fn rows(&self) -> &[Vec<usize>] {
        &self.rows
    }

    /// How many items were rated.
    pub fn items(&self) -> usize {
        self.rows.iter().flatten().sum()
    }

    /// How many items got the same category from both raters.
    pub fn agreed(&self) -> usize {
        self.rows.iter().enumerate().map(|(category, row)| row[category]).sum()
    }

    /// Cohen's (1960) unweighted κ.
    pub fn cohen_kappa(&self) -> Option<f64> {
        let column = |category: usize| self.rows.iter().map(|row| row[category]).sum();
        let totals = self.rows.iter().enumerate().map(|(category, row)| [row.iter().sum(), column(category)]);
        kappa(self.items(), self.agreed(), totals)
    }

    /// The same ratings without regard to who gave which, as Krippendorff's α takes them.
    pub fn coincidences(&self) -> Coincidences {
        let mut coincidences = Coincidences::new(self.rows.len());
        for (first, row) in self.rows.iter().enumerate() {
            for (second, &items) in row.iter().enumerate() {
                coincidences.add(&[first, second], items);
            }
        }
        coincidences
    }
}

/// Cohen's κ and Krippendorff's α of two raters, from how many items got each pair of categories. Pairs
/// that no item got may be left out, so the work doesn't grow with the square of the categories.
pub fn kappa_and_alpha(
    categories: usize,
    pairs: &[(usize, usize)],
    counts: &[usize],
    metric: Metric,
) -> [Option<f64>; 2] {
    let (mut given, mut items, mut agreed) = (vec![[0; 2]; categories], 0, 0);
    for (&(first, second), &count) in pairs.iter().zip(counts) {
        given[first][0] += count;
        given[second][1] += count;
        items += count;
        agreed += if first == second { count } else { 0 };
    }
    let totals: Vec<_> = given.iter().map(|[first, second]| (first + second) as f64).collect();
    // An item is a coincidence in each direction.
    let cells = pairs.iter().zip(counts).map(|(&pair, &count)| (pair, 2.0 * count as f64));
    let (observed, expected) = disagreements(cells, &totals, metric);
    [kappa(items, agreed, given.into_iter()), beyond_chance(observed * (2.0 * items as f64 - 1.0), expected)]
}

/// `totals` says how often each rater gave each category. Whole numbers keep "no chance disagreement" exact.
fn kappa(items: usize, agreed: usize, totals: impl Iterator<Item = [usize; 2]>) -> Option<f64> {
    let by_chance: u128 = totals.map(|[first, second]| first as u128 * second as u128).sum();
    let (items, agreed) = (items as u128, agreed as u128);
    beyond_chance((items * (items - agreed)) as f64, (items * items - by_chance) as f64)
}
