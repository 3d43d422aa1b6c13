//! A mean over strata that count equally, whose every unit was scored by each of several replicates: in a
//! suite, collections, their queries, and a system's seeds.

use statrs::distribution::{ChiSquared, ContinuousCDF, StudentsT};

use crate::distributions::bisect;
use crate::summary::ROUNDING;
use crate::t_test::{skewed_bounds, without_skew};
use crate::{mean, sum, variance};

/// One system in one stratum: a list of scores for each replicate, all on the same units.
pub type Replicates<'a> = &'a [Vec<f64>];

/// A mean whose variance is a sum of estimated parts, with Satterthwaite's degrees of freedom (1946).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StratifiedMean {
    /// The mean of the strata's means.
    pub mean: f64,
    /// Its standard error, over new units and new replicates.
    pub standard_error: f64,
    /// The part of that which more units would shrink.
    pub unit_error: f64,
    /// The degrees of freedom, which are at least 1.
    pub freedom: f64,
    skewness: f64,
    /// How many equal units would estimate the spread as well as these do.
    units: f64,
    /// How far down and up the mean would be moved by one more unit, twice as far out as any that was seen.
    jumps: [f64; 2],
}

/// A variance, estimated with this many degrees of freedom.
#[derive(Clone, Copy)]
struct Part {
    variance: f64,
    freedom: f64,
}

impl StratifiedMean {
    /// One system's mean. Each stratum needs two units, and the same replicates in the same order.
    pub fn of(system: &[Replicates]) -> Option<Self> {
        Self::new(system.iter().map(|stratum| unit_means(stratum)).collect(), &[system])
    }

    /// One system's mean less another's, on the same units. Their replicates are taken to be unrelated.
    pub fn of_difference(system: &[Replicates], other: &[Replicates]) -> Option<Self> {
        let gaps = |(ours, theirs): (&Replicates, &Replicates)| {
            let gap = |(a, b): (f64, f64)| if (a - b).abs() <= ROUNDING * a.abs() { 0.0 } else { a - b };
            unit_means(ours).into_iter().zip(unit_means(theirs)).map(gap).collect()
        };
        Self::new(system.iter().zip(other).map(gaps).collect(), &[system, other])
    }

    /// Units and replicates are crossed random effects. The spread of the units' means and that of the
    /// replicates' means both hold the residual, so it is counted once.
    fn new(strata: Vec<Vec<f64>>, systems: &[&[Replicates]]) -> Option<Self> {
        let weight = |stratum: &Vec<f64>| 1.0 / (strata.len() * stratum.len()) as f64;
        let means: Vec<_> = strata.iter().map(|stratum| mean(stratum)).collect::<Option<_>>()?;
        let part = |stratum: &Vec<f64>| {
            let units = stratum.len() as f64;
            Some(Part {
                variance: variance(stratum)? * units * weight(stratum).powi(2),
                freedom: units - 1.0,
            })
        };
        let mut parts: Vec<_> = strata.iter().map(part).collect::<Option<_>>()?;
        // A few scores of 0 or 1 often agree by luck. So one more unit is imagined to swing by the whole scale
        // where that weighs most, much as Agresti and Min (2005) do for paired rates.
        let mut scores =
            systems.iter().flat_map(|system| system.iter()).flat_map(|stratum| stratum.iter().flatten());
        if scores.all(|&score| score == 0.0 || score == 1.0) || parts.iter().all(|part| part.variance == 0.0)
        {
            let smallest = (0..strata.len()).min_by_key(|&stratum| strata[stratum].len())?;
            parts[smallest].variance += weight(&strata[smallest]).powi(2);
        }
        let of_units = pooled(parts);
        let (of_replicates, residuals): (Vec<_>, Vec<_>) =
            systems.iter().filter_map(|system| replicate_parts(system)).unzip();
        let beyond =
            of_replicates.iter().zip(&residuals).map(|(part, residual)| (part.variance - residual).max(0.0));
        let standard_error = (of_units.variance + sum(beyond)).sqrt();

        let doubt = underrating(sum(of_replicates.iter().map(|part| part.freedom)));
        let of_units_alone = Part { variance: (of_units.variance - sum(residuals)).max(0.0), ..of_units };
        let doubted = of_replicates.iter().map(|part| Part { variance: part.variance * doubt, ..*part });
        let pulls = strata.iter().zip(&means).flat_map(|(stratum, mean)| {
            let weight = weight(stratum);
            stratum.iter().map(move |value| weight * (value - mean))
        });
        Some(Self {
            mean: mean(&means)?,
            standard_error,
            unit_error: of_units.variance.sqrt(),
            freedom: pooled(doubted.chain([of_units_alone]).collect()).freedom,
            skewness: sum(pulls.clone().map(|pull| pull.powi(3))) / standard_error.powi(3),
            units: of_units.freedom + 1.0,
            jumps: [-2.0, 2.0].map(|side| pulls.clone().fold(0.0, |far: f64, pull| far.max(side * pull))),
        })
    }

    /// The two-sided p-value against a mean of zero.
    pub fn p_value(&self) -> f64 {
        2.0 * self.tail(self.mean.abs() / self.standard_error)
    }

    /// The same, from [`Self::one_sided_bounds`]. It is never smaller.
    pub fn p_value_with_skew(&self) -> f64 {
        let jump = self.jumps[usize::from(self.mean < 0.0)];
        let after_jump = (self.mean.abs() - jump) / self.standard_error.hypot(jump);
        2.0 * self
            .tail(without_skew(self.mean / self.standard_error, self.skewness, self.units).max(after_jump))
    }

    /// Student's interval, which holds zero just when the p-value is above α.
    pub fn interval(&self, alpha: f64) -> [f64; 2] {
        let reach = self.critical(alpha / 2.0) * self.standard_error;
        [self.mean - reach, self.mean + reach]
    }

    /// Bounds that allow for skew, as [`MeanEstimate::one_sided_bounds`](crate::MeanEstimate) do. One loss among
    /// many wins throws Hall's far out, so each stops where one more unit, well beyond those seen, would put it.
    pub fn one_sided_bounds(&self, alpha: f64) -> [f64; 2] {
        let t = self.critical(alpha);
        let halls = skewed_bounds(t, self.skewness, self.units);
        [0, 1].map(|end| {
            let stop = self.jumps[end] + t * self.standard_error.hypot(self.jumps[end]);
            self.mean + (halls[end] * self.standard_error).clamp(-stop, stop)
        })
    }

    fn tail(&self, t: f64) -> f64 {
        StudentsT::new(0.0, 1.0, self.freedom).expect("there is a degree of freedom").sf(t)
    }

    fn critical(&self, tail: f64) -> f64 {
        // With one degree of freedom or more, the tail beyond t is under 1 / t.
        bisect([0.0, 1.0 / tail], |t| self.tail(t) <= tail)
    }
}

/// Each unit's mean over the replicates.
pub fn unit_means(stratum: Replicates) -> Vec<f64> {
    let of_unit = |unit: usize| sum(stratum.iter().map(|scores| scores[unit])) / stratum.len() as f64;
    (0..stratum.first().map_or(0, Vec::len)).map(of_unit).collect()
}

/// Each replicate's mean of the strata's means.
pub fn replicate_means(system: &[Replicates]) -> Vec<f64> {
    let of_replicate = |replicate: usize| {
        sum(system.iter().filter_map(|stratum| mean(&stratum[replicate]))) / system.len() as f64
    };
    (0..system.first().map_or(0, |stratum| stratum.len())).map(of_replicate).collect()
}

/// What the replicates' spread adds to the variance of a system's mean, and how much of that is the residual's.
/// A replicate may be lucky in every stratum at once, so its mean is taken over them all.
fn replicate_parts(system: &[Replicates]) -> Option<(Part, f64)> {
    let means = replicate_means(system);
    let count = means.len() as f64;
    let part = Part { variance: variance(&means)? / count, freedom: count - 1.0 };
    let residual = |stratum: &Replicates| {
        let centres = unit_means(stratum);
        let spread = |scores: &Vec<f64>| {
            variance(&scores.iter().zip(&centres).map(|(score, centre)| score - centre).collect::<Vec<_>>())
        };
        sum(stratum.iter().filter_map(spread)) / ((count - 1.0) * count * centres.len() as f64)
    };
    Some((part, sum(system.iter().map(residual)) / (system.len() as f64).powi(2)))
}

fn pooled(parts: Vec<Part>) -> Part {
    let variance = sum(parts.iter().map(|part| part.variance));
    let shares = sum(parts.iter().map(|part| (part.variance / variance).powi(2) / part.freedom));
    Part { variance, freedom: (1.0 / shares).max(1.0) }
}

/// A variance from so few degrees of freedom is underrated by this factor a quarter of the time.
///
/// When two replicates agree by luck, Satterthwaite's formula takes their spread to be negligible and trusts
/// the units' many degrees of freedom, and a test at 5% errs 12% of the time. So the degrees of freedom, though
/// not the standard error, come from the replicates' variance times this.
fn underrating(freedom: f64) -> f64 {
    ChiSquared::new(freedom).map_or(1.0, |spread| freedom / bisect([0.0, freedom], |x| spread.cdf(x) >= 0.25))
}

#[cfg(test)]
mod tests {
    use falsum_testkit::assert_close;

    use super::*;
    use crate::{Clusters, MeanEstimate, Rng};

    fn scores(replicates: usize, units: usize, rng: &mut Rng) -> Vec<Vec<f64>> {
        let ease: Vec<_> = (0..units).map(|_| rng.normal()).collect();
        let replicate = |_| {
            let luck = 0.3 * rng.normal();
            ease.iter().map(|ease| ease + luck + rng.normal()).collect()
        };
        (0..replicates).map(replicate).collect()
    }

    #[test]
    fn one_stratum_and_one_replicate_is_students_test() {
        let scores = vec![vec![0.2, 0.3, -0.5, 0.4, 0.1, 0.3, 0.2, 0.25, 0.3, 0.0, 0.35, 0.2]];
        let ours = StratifiedMean::of(&[&scores]).unwrap();
        let students = MeanEstimate::new(&scores[0], &Clusters::singletons(12)).unwrap();
        assert_close(ours.p_value(), students.p_value(), 1e-12);
        assert_close(ours.interval(ours.p_value())[usize::from(ours.mean < 0.0)], 0.0, 1e-9);
        assert_close(
            ours.one_sided_bounds(ours.p_value_with_skew() / 2.0)[usize::from(ours.mean < 0.0)],
            0.0,
            1e-9,
        );
    }

    #[test]
    fn the_variance_is_that_of_the_mean_over_new_units_and_replicates() {
        let estimate = |draw| {
            let rng = &mut Rng::stream(2, draw);
            StratifiedMean::of(&[&scores(6, 20, rng), &scores(6, 80, rng)]).unwrap()
        };
        let estimates: Vec<_> = (0..3000).map(estimate).collect();
        let truth = (2.0 * 0.09 / 6.0 + (1.0 + 1.0 / 6.0) * (1.0 / 20.0 + 1.0 / 80.0)) / 4.0;
        assert_close(sum(estimates.iter().map(|one| one.standard_error.powi(2))) / 3000.0 / truth, 1.0, 0.02);
        assert_close(sum(estimates.iter().map(|one| one.mean.powi(2))) / 3000.0 / truth, 1.0, 0.08);
    }

    #[test]
    fn swapping_the_systems_changes_only_the_sign() {
        let rng = &mut Rng::new(3);
        let (a, b) = (scores(3, 9, rng), scores(2, 9, rng));
        let [there, back] =
            [(&a, &b), (&b, &a)].map(|(a, b)| StratifiedMean::of_difference(&[a], &[b]).unwrap());
        assert_close(there.mean, -back.mean, 1e-12);
        assert_close(there.p_value(), back.p_value(), 1e-12);
    }

    #[test]
    fn one_loss_among_many_wins_does_not_hide_them() {
        let gains: Vec<_> =
            (0..20).map(|unit| if unit == 0 { -0.1 } else { 0.3 + 0.01 * f64::from(unit) }).collect();
        assert!(StratifiedMean::of(&[&[gains]]).unwrap().p_value_with_skew() < 1e-4);
    }

    #[test]
    fn scores_that_all_agree_leave_doubt_and_one_unit_defines_nothing() {
        let [low, _] = StratifiedMean::of(&[&[vec![1.0; 10]], &[vec![1.0; 400]]]).unwrap().interval(0.05);
        assert!(low < 0.9, "{low}");
        assert_eq!(StratifiedMean::of(&[&[vec![0.5]], &[vec![0.2, 0.4]]]), None);
    }
}
