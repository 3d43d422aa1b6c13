//! Any number of raters.

use ndarray::{Array2, Axis};

use super::beyond_chance;

/// How far apart two categories are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    /// Any two different categories are equally far apart.
    Nominal,
    /// Categories are in order, and are further apart the more ratings lie between them.
    Ordinal,
}

/// Krippendorff's (2004, chapter 11) coincidence matrix: how often two ratings of one item fell in each
/// pair of categories. Categories are numbered from 0.
#[derive(Debug, Clone, PartialEq)]
pub struct Coincidences {
    counts: Array2<f64>,
}

impl Coincidences {
    /// A matrix of zeros.
    pub fn new(categories: usize) -> Self {
        Self { counts: Array2::zeros((categories, categories)) }
    }

    /// Counts `items` more items that each got these ratings. A lone rating has nothing to agree with.
    pub fn add(&mut self, ratings: &[usize], items: usize) {
        for (index, &first) in ratings.iter().enumerate() {
            for &second in &ratings[..index] {
                let weight = items as f64 / (ratings.len() - 1) as f64;
                self.counts[[first, second]] += weight;
                self.counts[[second, first]] += weight;
            }
        }
    }

    /// Fleiss' (1971) κ, which assumes that every item has the same number of ratings.
    pub fn fleiss_kappa(&self) -> Option<f64> {
        let (observed, expected) = self.disagreements(Metric::Nominal);
        beyond_chance(observed * self.counts.sum(), expected)
    }

    /// Krippendorff's α, which allows missing ratings.
    pub fn krippendorff_alpha(&self, metric: Metric) -> Option<f64> {
        let (observed, expected) = self.disagreements(metric);
        beyond_chance(observed * (self.counts.sum() - 1.0), expected)
    }

    fn disagreements(&self, metric: Metric) -> (f64, f64) {
        let cells = self.counts.indexed_iter().map(|(pair, &count)| (pair, count));
        disagreements(cells, &self.counts.sum_axis(Axis(1)).to_vec(), metric)
    }
}

/// The distance summed over pairs of ratings of one item, and over pairs of ratings of any items.
/// `totals` has each category's number of ratings. The second sum needs nothing else: for ranks, it is
/// their spread about the middle one.
pub(super) fn disagreements(
    cells: impl Iterator<Item = ((usize, usize), f64)>,
    totals: &[f64],
    metric: Metric,
) -> (f64, f64) {
    let ratings: f64 = totals.iter().sum();
    match metric {
        Metric::Nominal => (
            cells.filter(|((first, second), _)| first != second).map(|(_, count)| count).sum(),
            totals.iter().map(|total| total * (ratings - total)).sum(),
        ),
        Metric::Ordinal => {
            let middle_rank = |below: &mut f64, &total: &f64| {
                *below += total;
                Some(*below - total / 2.0 - ratings / 2.0)
            };
            let ranks: Vec<f64> = totals.iter().scan(0.0, middle_rank).collect();
            let spread: f64 = totals.iter().zip(&ranks).map(|(total, rank)| total * rank * rank).sum();
            let apart = cells.map(|((first, second), count)| count * (ranks[first] - ranks[second]).powi(2));
            (apart.sum(), 2.0 * ratings * spread)
        }
    }
}

/// Fleiss' κ of each item's ratings, which are categories numbered from 0.
pub fn fleiss_kappa<R: AsRef<[usize]>>(categories: usize, items: impl IntoIterator<Item = R>) -> Option<f64> {
    let mut coincidences = Coincidences::new(categories);
    items.into_iter().for_each(|ratings| coincidences.add(ratings.as_ref(), 1));
    coincidences.fleiss_kappa()
}
