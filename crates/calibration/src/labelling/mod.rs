//! Which rows to label, what each label then stands for, and whether labels look random.
//!
//! [`Strata`] cuts the rows into bands of scores, and draws a few more from the bands where bad items are
//! likely. [`design`] turns what came back into weights. The draw never depends on a label, so a second
//! round added to the first is one larger sample.

mod selection;
mod strata;
#[cfg(test)]
mod tests;

use falsum_stats::assisted::Design;
use falsum_stats::{Rng, normal_quantile, power, sum};

pub use selection::selection_gap;
pub use strata::{MOST_WASTE, Strata};

/// A stratum with fewer labels has no spread of its own, and is joined to its neighbour.
const FEWEST_IN_STRATUM: usize = 2;

/// Where a row was drawn from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Draw {
    /// Its stratum. They ascend with the score.
    pub stratum: u32,
    /// How many rows that has.
    pub out_of: usize,
}

/// The design of the rows that were drawn, of which some have a label. A stratum's labelled rows stand for
/// all of it, so a row left blank is taken to be like the others with its score.
pub fn design(draws: &[Draw], is_labelled: &[bool]) -> Design {
    #[derive(Clone, Copy, Default)]
    struct Tally {
        rows: f64,
        drawn: f64,
        labelled: usize,
    }
    let count = draws.iter().map(|draw| draw.stratum as usize + 1).max().unwrap_or(0);
    let mut tallies = vec![Tally::default(); count];
    for (draw, &is_labelled) in draws.iter().zip(is_labelled) {
        let tally = &mut tallies[draw.stratum as usize];
        (tally.rows, tally.drawn) = (draw.out_of as f64, tally.drawn + 1.0);
        tally.labelled += usize::from(is_labelled);
    }
    let mut left: usize = tallies.iter().map(|tally| tally.labelled).sum();
    let (mut group, mut held) = (0, 0);
    let group_of = |tally: &Tally| {
        if held >= FEWEST_IN_STRATUM && left >= FEWEST_IN_STRATUM {
            (group, held) = (group + 1, 0);
        }
        (held, left) = (held + tally.labelled, left - tally.labelled);
        group
    };
    let groups: Vec<usize> = tallies.iter().map(group_of).collect();

    let at_first = |tally: &Tally| tally.rows / tally.drawn.max(1.0);
    let mut totals = vec![[0.0; 2]; count];
    for (tally, &group) in tallies.iter().zip(&groups) {
        totals[group][0] += tally.rows;
        totals[group][1] += at_first(tally) * tally.labelled as f64;
    }
    let weight = |draw: &Draw| {
        let [rows, stood_for] = totals[groups[draw.stratum as usize]];
        at_first(&tallies[draw.stratum as usize]) * rows / stood_for.max(1.0)
    };
    let strata = draws.iter().map(|draw| groups[draw.stratum as usize] as u32).collect();
    Design { weights: draws.iter().map(weight).collect(), strata: Some(strata) }
}

/// A sheet's design, as that of the table's `count` rows. `rows` says where each of the sheet's is, if anywhere.
pub fn spread(design: &Design, rows: impl Iterator<Item = Option<usize>>, count: usize) -> Design {
    let (mut weights, mut strata) = (vec![1.0; count], vec![0; count]);
    for (at, row) in rows.enumerate().filter_map(|(at, row)| Some((at, row?))) {
        (weights[row], strata[row]) = (design.weights[at], design.strata.as_ref().map_or(0, |own| own[at]));
    }
    Design { weights, strata: Some(strata) }
}

/// What several versions' items are drawn by: each one's mean over the versions that scored it.
pub fn mean_scores(versions: &[&[Option<f64>]], items: usize) -> Vec<Option<f64>> {
    let of_item = |item: usize| {
        let scores = versions.iter().filter_map(|scores| *scores.get(item)?);
        Some(sum(scores.clone()) / scores.count() as f64).filter(|mean| !mean.is_nan())
    };
    (0..items).map(of_item).collect()
}

/// Sets labels aside at random until every row had the same chance of keeping one, for the methods that
/// can't weigh. This is rejection sampling: a label stays in proportion to its weight.
pub fn even_out<T>(labels: &mut [Option<T>], design: &Design, rng: &mut Rng) {
    let weights = labels.iter().zip(&design.weights).filter(|(label, _)| label.is_some());
    let largest = weights.map(|(_, &weight)| weight).fold(0.0, f64::max);
    for (label, weight) in labels.iter_mut().zip(&design.weights) {
        if label.is_some() && !rng.chance(weight / largest) {
            *label = None;
        }
    }
}

/// How many rows make an interval this wide, if each label has this variance and the judge is no help.
pub fn labels_for_width(width: f64, variance: f64, alpha: f64) -> Option<usize> {
    let z = -normal_quantile(alpha / 2.0);
    // The second term is what Wilson's interval needs when no label is bad.
    power::whole(MOST_WASTE * z * z * (4.0 * variance / (width * width)).max(1.0 / width))
}
