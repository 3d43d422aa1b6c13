//! Bands of scores, and a random draw from each.

use falsum_stats::{Rng, mean, sum};

use super::Draw;

/// The most that unequal chances may multiply the variance, should the judge be useless: 7% of the width.
pub const MOST_WASTE: f64 = 1.15;
/// At least this share of the labels is spread evenly, whatever the judge says.
const LEAST_EVEN_SHARE: f64 = 0.15;
/// More strata gain next to nothing (Cochran 1977, 5A.8).
const MOST_STRATA: usize = 10;
const LABELS_A_STRATUM: usize = 15;

/// The rows in bands of scores, each meant for about the same number of labels.
///
/// Neyman's rule labels a row in proportion to the spread of its label, which is about √score while bad items
/// are the minority. That trusts the judge, so it is mixed with as much of an even draw as [`MOST_WASTE`] needs.
#[derive(Debug, Clone)]
pub struct Strata {
    of_row: Vec<u32>,
    members: Vec<Vec<usize>>,
    /// Each stratum's share of the labels.
    shares: Vec<f64>,
}

impl Strata {
    /// How many strata suit a first round of this many labels.
    pub fn count_for(labels: usize) -> usize {
        (labels / LABELS_A_STRATUM).clamp(1, MOST_STRATA)
    }

    /// Up to `count` strata. Equal scores share one, so some may be empty. An unscored row has the mean.
    pub fn new(p_stop: &[Option<f64>], count: usize) -> Self {
        let centre = mean(&p_stop.iter().flatten().copied().collect::<Vec<_>>()).unwrap_or(0.0);
        let mut rows: Vec<_> = p_stop.iter().map(|score| score.unwrap_or(centre)).zip(0..).collect();
        rows.sort_unstable_by(|a: &(f64, usize), b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let rates = rates(&rows.iter().map(|row| row.0).collect::<Vec<_>>());
        let mut strata =
            Self { of_row: vec![0; rows.len()], members: vec![Vec::new(); count], shares: vec![0.0; count] };
        let (mut before, mut start) = (0.0, 0);
        for ties in rows.chunk_by(|a, b| a.0 == b.0) {
            let share = rates[start] * ties.len() as f64 / rows.len() as f64;
            let stratum = (((before + share / 2.0) * count as f64) as usize).min(count - 1);
            strata.shares[stratum] += share;
            for &(_, row) in ties {
                strata.of_row[row] = stratum as u32;
                strata.members[stratum].push(row);
            }
            (before, start) = (before + share, start + ties.len());
        }
        strata
    }

    /// Where a row lies.
    pub fn of(&self, row: usize) -> Draw {
        let stratum = self.of_row[row];
        Draw { stratum, out_of: self.members[stratum as usize].len() }
    }

    /// `more` rows that aren't `taken`, or all that are left, in random order.
    pub fn draw(&self, taken: &[usize], more: usize, rng: &mut Rng) -> Vec<usize> {
        let mut is_taken = vec![false; self.of_row.len()];
        taken.iter().for_each(|&row| is_taken[row] = true);
        let free = |rows: &Vec<usize>| rows.iter().copied().filter(|&row| !is_taken[row]).collect();
        let mut free: Vec<Vec<usize>> = self.members.iter().map(free).collect();
        let mut drawn = Vec::new();
        while drawn.len() < more {
            // Huntington and Hill's rule: the next label goes where it cuts the variance most.
            let claim = |at: usize| {
                let held = (self.members[at].len() - free[at].len()) as f64;
                self.shares[at] / (held * (held + 1.0)).sqrt()
            };
            let open = (0..free.len()).filter(|&at| !free[at].is_empty());
            let Some(next) = open.max_by(|&a, &b| claim(a).total_cmp(&claim(b))) else { break };
            let place = rng.below(free[next].len());
            drawn.push(free[next].swap_remove(place));
        }
        rng.shuffle(&mut drawn);
        drawn
    }
}

/// Each row's chance of a label, as a multiple of an even chance.
fn rates(scores: &[f64]) -> Vec<f64> {
    let roots: Vec<_> = scores.iter().map(|score| score.sqrt()).collect();
    let Some(centre) = mean(&roots).filter(|&centre| centre > 0.0) else { return vec![1.0; scores.len()] };
    let mixed = |even: f64| roots.iter().map(move |root| even + (1.0 - even) * root / centre);
    let (mut too_little, mut enough) = (LEAST_EVEN_SHARE, 1.0);
    for _ in 0..10 {
        let even = (too_little + enough) / 2.0;
        // Kish's design effect.
        let waste = sum(mixed(even).map(f64::recip)) / scores.len() as f64;
        *if waste > MOST_WASTE { &mut too_little } else { &mut enough } = even;
    }
    mixed(enough).collect()
}
