use falsum_stats::binomial::wilson_of_rate;
use falsum_stats::{Bootstrap, Clusters, MeanEstimate, normal_quantile};
use serde::Serialize;

use crate::Settings;
use crate::inputs::runs::{Aggregation, Measure};

/// With more clusters the bootstrap agrees with Student's interval, and takes longer than reading the run.
const MOST_TO_RESAMPLE: usize = 1000;

/// How the interval of a mean was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum IntervalMethod {
    /// The percentile bootstrap over queries or their clusters.
    Bootstrap,
    /// Student's t, for more than 1,000 of them, or too few to resample.
    Student,
    /// Wilson's, when every score is 0 or 1, or all are equal.
    Wilson,
}

pub(super) fn of(
    measure: &Measure,
    scores: &[f64],
    clusters: &Clusters,
    settings: Settings,
) -> Option<(IntervalMethod, [f64; 2])> {
    if measure.aggregation() == Aggregation::Sum || clusters.count() < 2 {
        return None;
    }
    // Resampling equal scores gives no width at all. No score in [0, 1] varies more than a coin with
    // its mean does, so the interval of a coin is a safe one.
    let are_equal = scores.iter().all(|&score| score == scores[0]);
    let are_coins =
        clusters.count() == scores.len() && scores.iter().all(|&score| score == 0.0 || score == 1.0);
    if are_equal || are_coins {
        let z = normal_quantile(1.0 - settings.alpha / 2.0);
        let rate = measure.aggregate(scores).min(1.0);
        return Some((IntervalMethod::Wilson, wilson_of_rate(rate, clusters.count() as f64, z)));
    }
    let (method, ends) = match measure.aggregation() {
        Aggregation::GeometricMean => {
            let logarithms: Vec<_> = scores.iter().map(|score| score.ln()).collect();
            of_mean(&logarithms, clusters, settings).map(|(method, ends)| (method, ends.map(f64::exp)))?
        }
        _ => of_mean(scores, clusters, settings)?,
    };
    Some((method, ends.map(|end| end.clamp(0.0, 1.0))))
}

fn of_mean(values: &[f64], clusters: &Clusters, settings: Settings) -> Option<(IntervalMethod, [f64; 2])> {
    let bootstrap = Bootstrap::new(settings.seed, settings.alpha);
    Some(match clusters.count() {
        ..=MOST_TO_RESAMPLE if bootstrap.has_enough(clusters) => {
            (IntervalMethod::Bootstrap, bootstrap.clustered_mean(values, clusters)?)
        }
        _ => (
            IntervalMethod::Student,
            MeanEstimate::new(values, clusters)?.one_sided_bounds(settings.alpha / 2.0),
        ),
    })
}

#[cfg(test)]
mod tests {
    use falsum_stats::Rng;

    use super::*;

    fn interval(scores: &[f64]) -> (IntervalMethod, [f64; 2]) {
        of(&Measure::default(), scores, &Clusters::singletons(scores.len()), Settings::default()).unwrap()
    }

    #[test]
    fn the_methods_agree_where_one_takes_over_from_the_other() {
        let mut rng = Rng::new(1);
        let scores: Vec<_> = (0..=MOST_TO_RESAMPLE).map(|_| rng.uniform().powi(3)).collect();
        let [(first, resampled), (second, student)] = [&scores[1..], &scores].map(interval);
        assert_eq!([first, second], [IntervalMethod::Bootstrap, IntervalMethod::Student]);
        assert!((0..2).all(|end| (resampled[end] - student[end]).abs() < 0.002), "{resampled:?} {student:?}");
    }

    #[test]
    fn five_perfect_queries_leave_doubt() {
        let (method, [low, high]) = interval(&[1.0; 5]);
        assert_eq!((method, high), (IntervalMethod::Wilson, 1.0));
        // With no failure, Wilson's lower end is n / (n + z²).
        assert!((low - 5.0 / (5.0 + 1.959_963_984_540_054_f64.powi(2))).abs() < 1e-12, "{low}");
    }
}
