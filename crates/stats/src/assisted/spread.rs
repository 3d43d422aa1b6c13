//! How far the truth may be from the estimate.
//!
//! The paper's normal interval is too short when a class is scarce, or the judge made no mistake on the
//! labelled rows. So this is a score interval, as Wilson's is: a value δ away is tested with the variance
//! that the estimate would have there, V + slope · δ − pull · δ². The slope averages two ways to get there:
//! more of the errors that were seen, which is their skew, and z² imagined mistakes on random rows.

use super::terms::Terms;
use super::{Labels, SCARCE};
use crate::distributions::bisect;
use crate::{Balance, Clusters, sum};

/// Beyond this many standard errors, a p-value is as good as 0.
const FARTHEST: f64 = 40.0;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Spread {
    pub variance: f64,
    pub freedom: Option<usize>,
    pub is_scarce: bool,
    /// The sums of the errors' squares and cubes.
    moments: [f64; 2],
    /// How much related rows multiply the variance.
    design_effect: f64,
    pull: f64,
    /// Downward, then upward. Unbounded labels have none.
    mistakes: Option<[Mistake; 2]>,
}

/// A labelled row's going to the end of its range, on average.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Mistake {
    /// How far it moves the estimate.
    step: f64,
    /// How much variance it adds for each unit of that.
    slope: f64,
}

impl Spread {
    pub fn new(
        arms: &[&Terms<'_>],
        coefficients: &[f64],
        labels: Labels,
        clusters: Option<&Clusters>,
    ) -> Option<Self> {
        let mut errors = vec![0.0; arms[0].rows()];
        let mut shares = vec![0.0; errors.len()];
        for (arm, &coefficient) in arms.iter().zip(coefficients) {
            arm.add_to(&mut errors, coefficient);
            if clusters.is_none() {
                arm.stratify(&mut errors, coefficient);
            }
            arm.labelled.iter().for_each(|one| shares[one.row] = one.share.max(shares[one.row]));
        }
        let moments = [2, 3].map(|power| sum(errors.iter().map(|error| error.powi(power))));
        let pull = sum(shares.iter().map(|share| share * share));

        let labelled = arms.iter().map(|arm| arm.labelled.len()).min()?;
        let fitted = coefficients.iter().filter(|&&coefficient| coefficient > 0.0).count();
        let are_shares = labels == Labels::Shares;
        let are_verdicts = arms.iter().flat_map(|arm| &arm.labelled).all(|one| one.label.fract() == 0.0);
        let mut freedom = (fitted > 0 || !are_shares || !are_verdicts).then(|| labelled - 1 - fitted);
        let variance = moments[0] * freedom.map_or(1.0, |freedom| labelled as f64 / freedom as f64);
        let mut design_effect = 1.0;
        if let Some(clusters) = clusters {
            let imagined = if are_shares { pull / labelled as f64 } else { 0.0 };
            let (count, effect) = clustered(clusters, &errors, &shares, imagined);
            (freedom, design_effect) = (Some(count - 1), effect);
        }
        (freedom != Some(0) && variance.is_finite()).then(|| Self {
            variance: variance * design_effect,
            freedom,
            is_scarce: are_shares && is_scarce(arms),
            moments,
            design_effect,
            pull: pull * design_effect,
            mistakes: are_shares.then(|| [-1.0, 1.0].map(|direction| Mistake::new(arms, &errors, direction))),
        })
    }

    /// How far the interval goes down and up, at this many standard errors.
    pub fn reach(&self, critical: f64) -> [f64; 2] {
        let Some([down, up]) = self.mistakes else { return [critical * self.variance.sqrt(); 2] };
        let z2 = critical * critical;
        [(-1.0, down), (1.0, up)].map(|(direction, Mistake { step, slope })| {
            if step == 0.0 {
                return 0.0;
            }
            let imagined = z2 * step * step;
            let slope = self.design_effect * (direction * self.moments[1] + imagined * slope)
                / (self.moments[0] + imagined).max(f64::MIN_POSITIVE);
            let correction = if self.is_scarce { self.design_effect * step / 2.0 } else { 0.0 };
            let variance = (self.variance + correction * (slope - correction * self.pull)).max(0.0);
            let (half, leading) = (z2 * (slope / 2.0 - correction * self.pull), 1.0 + z2 * self.pull);
            correction + (half + (half * half + leading * z2 * variance).sqrt()) / leading
        })
    }

    /// The number of standard errors at which the interval goes as far as `shift`.
    pub fn critical_for(&self, shift: f64) -> f64 {
        bisect([0.0, FARTHEST], |critical| self.reach(critical)[usize::from(shift > 0.0)] >= shift.abs())
    }
}

impl Mistake {
    fn new(arms: &[&Terms<'_>], errors: &[f64], direction: f64) -> Self {
        let mut totals = [0.0; 3];
        for arm in arms {
            for one in &arm.labelled {
                let jump = one.share * if arm.sign == direction { 1.0 - one.label } else { one.label };
                for (total, factor) in totals.iter_mut().zip([1.0, jump, errors[one.row]]) {
                    *total += jump * factor;
                }
            }
        }
        let [step, error] = [totals[1], totals[2]].map(|total| total / totals[0].max(f64::MIN_POSITIVE));
        Self { step, slope: step + 2.0 * direction * error }
    }
}

/// The effective number of labelled clusters, and the design effect. A few labels can't show that
/// mistakes come in clumps, so one is imagined that does, with `imagined` for its variance alone.
fn clustered(clusters: &Clusters, errors: &[f64], shares: &[f64], imagined: f64) -> (usize, f64) {
    let labels_in = |rows: &[usize]| rows.iter().filter(|&&row| shares[row] > 0.0).count();
    let sizes: Vec<_> = clusters.iter().map(labels_in).collect();
    let balance = Balance::of(sizes.iter().copied());
    let count = balance.count() as f64;
    let totals = clusters.totals(errors).into_iter().zip(&sizes);
    let together = sum(totals.map(|(total, &size)| (total * balance.inflation(size)).powi(2)));
    let apart = sum(errors.iter().map(|error| error * error));
    let clump = sum(sizes.iter().map(|&size| (size as f64).powi(2))) / sizes.iter().sum::<usize>() as f64;
    let effect = (together * count / (count - 1.0) + clump * imagined) / (apart + imagined);
    (balance.effective_count().min(balance.count()), effect.max(1.0))
}

fn is_scarce(arms: &[&Terms<'_>]) -> bool {
    // A mean is scarce if nearly all labels are at one end, and a difference if nearly all pairs agree.
    let mut net = vec![None; arms[0].rows()];
    for arm in arms {
        arm.labelled.iter().for_each(|one| *net[one.row].get_or_insert(0.0) += arm.sign * one.label);
    }
    let away_from = |end: f64| net.iter().flatten().filter(|&&label| label != end).count();
    away_from(0.0) < SCARCE || away_from(1.0) < SCARCE || away_from(-1.0) < SCARCE
}
