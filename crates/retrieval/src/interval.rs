//! Where a measure's mean over all such queries lies.

use falsum_stats::{Clusters, binomial, bounded_mean};
use serde::Serialize;

use crate::measure::GEOMETRIC_FLOOR;
use crate::{Aggregation, Measure};

/// How the interval of a mean was found. Either allows for a score, high or low, that the sample lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum IntervalMethod {
    /// Clopper and Pearson's, when the queries are independent and every score is 0 or 1.
    ClopperPearson,
    /// Gaffke's, which extends that to any scores from 0 to 1.
    Gaffke,
}

impl Measure {
    /// The interval of [`Self::aggregate`], with confidence 1 − α. A count has none, and nor has one cluster.
    pub fn interval(
        &self,
        scores: &[f64],
        clusters: &Clusters,
        alpha: f64,
    ) -> Option<(IntervalMethod, [f64; 2])> {
        let count = |value: f64| scores.iter().filter(|&&score| score == value).count();
        match self.aggregation() {
            _ if clusters.count() < 2 => None,
            Aggregation::Sum => None,
            Aggregation::GeometricMean => {
                let logarithms: Vec<_> = scores.iter().map(|score| score.ln()).collect();
                let ends = bounded_mean(&logarithms, clusters, [GEOMETRIC_FLOOR.ln(), 0.0], alpha);
                Some((IntervalMethod::Gaffke, ends.map(f64::exp)))
            }
            Aggregation::Mean
                if clusters.count() == scores.len() && count(0.0) + count(1.0) == scores.len() =>
            {
                Some((
                    IntervalMethod::ClopperPearson,
                    binomial::clopper_pearson(count(1.0), scores.len(), alpha),
                ))
            }
            Aggregation::Mean => {
                Some((IntervalMethod::Gaffke, bounded_mean(scores, clusters, [0.0, 1.0], alpha)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use falsum_stats::{MeanEstimate, Rng};
    use falsum_testkit::assert_close;

    use super::*;

    fn interval(scores: &[f64]) -> (IntervalMethod, [f64; 2]) {
        Measure::default().interval(scores, &Clusters::singletons(scores.len()), 0.05).unwrap()
    }

    #[test]
    fn on_many_queries_it_is_students() {
        let mut rng = Rng::new(1);
        let scores: Vec<_> = (0..5000).map(|_| rng.uniform().powi(3)).collect();
        let students =
            MeanEstimate::new(&scores, &Clusters::singletons(5000)).unwrap().one_sided_bounds(0.025);
        (0..2).for_each(|end| assert_close(interval(&scores).1[end], students[end], 0.0003));
    }

    #[test]
    fn equal_scores_leave_doubt() {
        // With no failure, the exact lower end is the nth root of α / 2.
        let (method, [low, high]) = interval(&[1.0; 5]);
        assert_eq!((method, high), (IntervalMethod::ClopperPearson, 1.0));
        assert_close(low, 0.025f64.powf(0.2), 1e-12);
        assert_close(interval(&[0.5; 20]).1[0], 0.5 * 0.025f64.powf(0.05), 0.003);
    }
}
