use std::collections::HashMap;
use std::hash::Hash;

use crate::sum;

/// Rows in groups that are independent of one another, and so are resampled whole.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clusters {
    /// The rows, cluster by cluster.
    rows: Vec<usize>,
    /// Where each cluster starts in `rows`, and where the last ends.
    starts: Vec<usize>,
}

impl Clusters {
    /// Independent rows: each is a cluster of its own.
    pub fn singletons(rows: usize) -> Self {
        Self { rows: (0..rows).collect(), starts: (0..=rows).collect() }
    }

    /// Groups the rows that have equal labels. Clusters are numbered as they first appear.
    pub fn from_labels<L: Hash + Eq>(labels: impl IntoIterator<Item = L>) -> Self {
        let mut numbers = HashMap::new();
        let number = |label| {
            let next = numbers.len();
            *numbers.entry(label).or_insert(next)
        };
        let cluster_of: Vec<usize> = labels.into_iter().map(number).collect();
        let mut rows: Vec<_> = (0..cluster_of.len()).collect();
        rows.sort_by_key(|&row| cluster_of[row]);
        let mut starts = vec![0];
        for members in rows.chunk_by(|&a, &b| cluster_of[a] == cluster_of[b]) {
            starts.push(starts[starts.len() - 1] + members.len());
        }
        Self { rows, starts }
    }

    /// How many clusters there are.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// How many rows there are.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The rows of one cluster, ascending.
    pub fn members(&self, cluster: usize) -> &[usize] {
        &self.rows[self.starts[cluster]..self.starts[cluster + 1]]
    }

    /// The rows of each cluster.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        (0..self.count()).map(|cluster| self.members(cluster))
    }

    /// How evenly the rows are shared among them.
    pub fn balance(&self) -> Balance {
        Balance::of(self.iter().map(<[usize]>::len))
    }

    /// The size of a row's own cluster, averaged over the rows. Large clusters count for more.
    pub fn typical_size(&self) -> f64 {
        self.iter().map(|rows| (rows.len() as f64).powi(2)).sum::<f64>() / self.rows() as f64
    }

    /// Each cluster's total of `values`, which has one value a row.
    pub fn totals(&self, values: &[f64]) -> Vec<f64> {
        assert_eq!(values.len(), self.rows(), "there is one value a row");
        self.iter().map(|rows| sum(rows.iter().map(|&row| values[row]))).collect()
    }
}

/// From this effective number of clusters, the usual error serves.
const MANY: usize = 100;

/// How evenly rows are shared among clusters.
///
/// A large cluster pulls the mean toward itself, so its residual looks small, and the usual
/// cluster-robust interval can cover a quarter of the time. Where one holds over a tenth of the rows, or a
/// few outweigh many small ones, residuals are therefore the jackknife's (MacKinnon, Nielsen and Webb 2023),
/// and the clusters count as Kish's effective number. Neither changes anything for clusters of one size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Balance {
    count: usize,
    rows: usize,
    /// Kish's number, where the clusters are lopsided.
    effective: Option<usize>,
}

impl Balance {
    /// Clusters of these sizes. Empty ones don't count.
    pub fn of(sizes: impl IntoIterator<Item = usize>) -> Self {
        let (mut count, mut rows, mut largest, mut squares) = (0, 0, 0, 0.0);
        for size in sizes.into_iter().filter(|&size| size > 0) {
            (count, rows, largest) = (count + 1, rows + size, largest.max(size));
            squares += (size as f64).powi(2);
        }
        let kish = (((rows as f64).powi(2) / squares).round() as usize).max(2);
        let has_a_giant = 10 * largest > rows && largest * count > rows;
        let is_lopsided = has_a_giant || kish < MANY && 2 * kish < count;
        Self { count, rows, effective: is_lopsided.then_some(kish) }
    }

    /// How many clusters there are.
    pub fn count(self) -> usize {
        self.count
    }

    /// How many clusters of one size would tell as much. Two or more never count as one.
    pub fn effective_count(self) -> usize {
        self.effective.unwrap_or(self.count)
    }

    /// What the residual of a cluster with this many rows is multiplied by.
    pub fn inflation(self, size: usize) -> f64 {
        let jackknife = || (1.0 - 1.0 / self.count as f64) / (1.0 - size as f64 / self.rows as f64);
        if self.effective.is_some() && size > 0 { jackknife() } else { 1.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_with_one_label_are_one_cluster() {
        let clusters = Clusters::from_labels(["b", "a", "b", "c"]);
        assert_eq!(clusters.iter().collect::<Vec<_>>(), [&[0, 2][..], &[1], &[3]]);
        assert_eq!(clusters.totals(&[1.0, 2.0, 4.0, 8.0]), [5.0, 2.0, 8.0]);
        assert_eq!(Clusters::from_labels(0..3), Clusters::singletons(3));
        assert_eq!(Clusters::singletons(0).count(), 0);
    }

    #[test]
    fn a_few_large_clusters_among_many_small_keep_the_coverage() {
        // None holds a tenth of the rows, and the usual error covers 88% of the time.
        let labels: Vec<_> = (0..1000).map(|row| if row < 495 { row / 99 } else { row }).collect();
        let clusters = Clusters::from_labels(&labels);
        let covers = |&trial: &u64| {
            let mut rng = crate::Rng::stream(3, trial);
            let shared: Vec<_> = (0..1000).map(|_| rng.normal()).collect();
            let values: Vec<_> = labels.iter().map(|&label| shared[label] + rng.normal()).collect();
            let found = crate::MeanEstimate::new(&values, &clusters).unwrap();
            found.mean.abs() < found.standard_error * crate::t_quantile(0.975, found.freedom)
        };
        let covered = (0..2000).filter(covers).count();
        assert!(covered >= 1820, "{covered} of 2000");
    }

    #[test]
    fn the_error_of_lopsided_clusters_is_that_of_leaving_each_out() {
        let labels = [0, 0, 0, 0, 0, 0, 0, 1, 2, 2];
        let values = [3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0, 6.0, 8.0, 7.0];
        let without = |left_out| {
            let kept: Vec<_> =
                (0..10).filter(|&row| labels[row] != left_out).map(|row| values[row]).collect();
            crate::mean(&kept).unwrap()
        };
        let variance = 2.0 / 3.0 * sum((0..3).map(|left_out| (without(left_out) - 4.6).powi(2)));
        let estimate = crate::MeanEstimate::new(&values, &Clusters::from_labels(labels)).unwrap();
        falsum_testkit::assert_close(estimate.standard_error, variance.sqrt(), 1e-12);
        assert_eq!(estimate.freedom, 1);
    }
}
