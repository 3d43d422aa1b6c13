//! How far graders agree: a judge with a reference, two judges side by side, and raters with one another.

use falsum_stats::agreement::{Coincidences, Metric, kendall_tau};
use falsum_stats::{Bootstrap, Clusters, sum};
use rayon::prelude::*;
use serde::Serialize;

use crate::gaps::each_pair;
use crate::influence::Influence;
use crate::intervals::Sampling;
use crate::kappa::{RANGE, Ratings};
use crate::{Estimate, Gap};

/// The figures' names, in the order of every list of them here.
const FIGURES: [&str; 4] = ["agreement", "kappa", "alpha", "spearman"];

/// On a longer scale than yes or no, grades at opposite ends are rare, and count as this share of a row.
const OPPOSITE_ENDS: f64 = 0.5;

/// What kind of grades they are. Unless they are measured, each is its place on the scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// This many, in no order.
    Nominal(usize),
    /// This many, from lowest to highest.
    Ordinal(usize),
    /// Any numbers, of which only the order counts.
    Measured,
}

/// A row that the reference and a judge both grade.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pair {
    /// The row of the table.
    pub row: u32,
    /// The reference's grade, and the judge's.
    pub grades: [f64; 2],
}

/// One judge's grades beside the reference's.
#[derive(Debug, Clone)]
pub struct Grading {
    /// What kind they are.
    pub scale: Scale,
    /// In ascending order of row.
    pub pairs: Vec<Pair>,
}

/// How far two sets of grades agree.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Concord {
    /// The share that got the same grade.
    pub agreement: Option<Estimate>,
    /// κ: Cohen's for a judge, and Fleiss' among raters.
    pub kappa: Option<Estimate>,
    /// Krippendorff's α.
    pub alpha: Option<Estimate>,
    /// Spearman's ρ, where grades are in order.
    pub spearman: Option<Estimate>,
}

impl Scale {
    fn categories(self) -> Option<(usize, Metric)> {
        match self {
            Self::Nominal(count) => Some((count, Metric::Nominal)),
            Self::Ordinal(count) => Some((count, Metric::Ordinal)),
            Self::Measured => None,
        }
    }
}

impl Grading {
    /// Each figure with its interval. `clusters` has each table row's cluster.
    pub fn concord(&self, clusters: Option<&[u32]>, alpha: f64) -> Concord {
        self.concord_with(OPPOSITE_ENDS, clusters, alpha)
    }

    fn concord_with(&self, opposite_ends: f64, clusters: Option<&[u32]>, alpha: f64) -> Concord {
        let sampling = self.sampling(clusters, alpha);
        let [matches, beyond_chance @ ..] = self.influences(opposite_ends);
        let rate = |matches: Influence| {
            let outcomes = matches.terms.iter().map(|&term| Some(term == 1.0));
            sampling.rate(outcomes.clone().flatten().filter(|&same| same).count(), self.pairs.len(), outcomes)
        };
        let [kappa, alpha, spearman] = beyond_chance.map(|found| Some(found?.estimate(&sampling, RANGE)));
        Concord { agreement: matches.and_then(rate), kappa, alpha, spearman }
    }

    fn sampling(&self, clusters: Option<&[u32]>, alpha: f64) -> Sampling {
        Sampling::new(self.pairs.iter().map(|pair| pair.row), clusters, alpha)
    }

    fn influences(&self, opposite_ends: f64) -> [Option<Influence>; 4] {
        if self.pairs.is_empty() {
            return Default::default();
        }
        let by_order = |ratings: &Ratings, found: Option<Influence>| {
            let share = if ratings.grades() > 2 { opposite_ends } else { 1.0 };
            found.map(|found| Influence { pulls: found.pulls.map(|pull| share * pull), ..found })
        };
        let Some((count, metric)) = self.scale.categories() else {
            let ranked = self.ranked();
            return [None, None, None, by_order(&ranked, ranked.rho())];
        };
        let places = self.pairs.iter().map(|pair| (pair.grades[0] as usize, pair.grades[1] as usize));
        let ratings = Ratings::new(count, places.collect());
        let matches = Influence::of_mean(ratings.matches().map(f64::from).collect(), [0.0, 1.0]);
        let [alpha, rho] = match metric {
            Metric::Nominal => [ratings.alpha(metric), None],
            Metric::Ordinal => [ratings.alpha(metric), ratings.rho()].map(|found| by_order(&ratings, found)),
        };
        [Some(matches), ratings.kappa(), alpha, rho]
    }

    /// Each side's measurements, numbered in their order.
    fn ranked(&self) -> Ratings {
        let [first, second] = [0, 1].map(|side| {
            let mut values: Vec<_> = self.pairs.iter().map(|pair| pair.grades[side]).collect();
            values.sort_unstable_by(f64::total_cmp);
            values.dedup();
            values
        });
        let place = |values: &[f64], grade: f64| values.partition_point(|&value| value < grade);
        let places = |&Pair { grades: [a, b], .. }: &Pair| (place(&first, a), place(&second, b));
        Ratings::new(first.len().max(second.len()), self.pairs.iter().map(places).collect())
    }

    fn shared_with(&self, other: &Self) -> Self {
        let is_shared = |pair: &&Pair| other.pairs.binary_search_by_key(&pair.row, |pair| pair.row).is_ok();
        Self { scale: self.scale, pairs: self.pairs.iter().filter(is_shared).copied().collect() }
    }
}

/// Tests each figure between each two judges, on the rows that both grade.
pub fn gaps(judges: &[(&str, Grading)], clusters: Option<&[u32]>, alpha: f64) -> Vec<Gap> {
    let of_pair = |(first, second): (usize, usize)| -> Vec<_> {
        let ((name, own), (other_name, other)) = (&judges[first], &judges[second]);
        let (own, other) = (own.shared_with(other), other.shared_with(own));
        let sampling = own.sampling(clusters, alpha);
        let both = FIGURES
            .into_iter()
            .zip(own.influences(OPPOSITE_ENDS).into_iter().zip(other.influences(OPPOSITE_ENDS)));
        both.filter_map(|(figure, (a, b))| {
            Some(Gap::new(figure, [name, other_name], &a?.less(&b?), &sampling))
        })
        .collect()
    };
    let all: Vec<_> = each_pair(judges.len()).into_par_iter().flat_map_iter(of_pair).collect();
    let family = |figure| all.iter().filter(|gap| gap.figure == figure).cloned().collect();
    FIGURES.into_iter().flat_map(|figure| Gap::decide(family(figure), true, alpha)).collect()
}

/// How far any two raters of the same row agree. Each item is a row and its grades.
pub fn among_raters(
    items: &[(u32, Vec<f64>)],
    scale: Scale,
    clusters: Option<&[u32]>,
    alpha: f64,
) -> Concord {
    let mut pairs = Vec::new();
    for &(row, ref grades) in items {
        let both_ways = each_pair(grades.len()).into_iter().flat_map(|(a, b)| [[a, b], [b, a]]);
        pairs.extend(both_ways.map(|raters| Pair { row, grades: raters.map(|rater| grades[rater]) }));
    }
    // The pairs of one row aren't independent, and one rater's slip spoils several of them.
    let rows: Vec<_> = (0..items.iter().map(|item| item.0 + 1).max().unwrap_or(0)).collect();
    let mut concord = Grading { scale, pairs }.concord_with(1.0, clusters.or(Some(&rows)), alpha);
    // Krippendorff weighs each rating equally, and not each pair.
    concord.alpha = concord.alpha.zip(scale.categories()).and_then(|(paired, (count, metric))| {
        let mut coincidences = Coincidences::new(count);
        for (_, grades) in items {
            coincidences.add(&Vec::from_iter(grades.iter().map(|&grade| grade as usize)), 1);
        }
        let value = coincidences.krippendorff_alpha(metric)?;
        Some(Estimate { value, ..paired.map(|end| (end + value - paired.value).clamp(RANGE[0], RANGE[1])) })
    });
    concord
}

/// Kendall's τ between two orders of systems, with an interval from resampling whole queries. Each side has
/// each system's score on each query.
///
/// Noise in both orders pulls τ away from the truth, and resampling does so again. So the interval holds the
/// resamples' percentiles and also their reflection about τ. Where noise decides most places, even that falls
/// short, so it also reaches as far as a resample reorders one side, on average.
pub fn order_of_systems(
    sides: &[Vec<Vec<f64>>; 2],
    aggregate: &(dyn Fn(&[f64]) -> f64 + Sync),
    bootstrap: Bootstrap,
) -> Option<Estimate> {
    let totals = |queries: &[usize]| {
        let total =
            |scores: &Vec<f64>| aggregate(&Vec::from_iter(queries.iter().map(|&query| scores[query])));
        sides.each_ref().map(|systems| Vec::from_iter(systems.iter().map(total)))
    };
    let queries = Clusters::singletons(sides[0].first()?.len());
    let seen = totals(&Vec::from_iter(0..queries.rows()));
    let value = kendall_tau(&seen[0], &seen[1])?;
    if !bootstrap.has_enough(&queries) {
        return Some(Estimate { value, ci: None });
    }
    let replicates = bootstrap.replicates(&queries, |rows| {
        let drawn = totals(rows);
        let moved = |side: usize| 1.0 - kendall_tau(&drawn[side], &seen[side]).unwrap_or(0.0);
        (kendall_tau(&drawn[0], &drawn[1]), (moved(0) + moved(1)) / 2.0)
    });
    let moved = sum(replicates.iter().map(|replicate| replicate.1)) / replicates.len() as f64;
    let ci = bootstrap.interval(replicates.iter().filter_map(|replicate| replicate.0), queries.count());
    let reach = ci.map(|[low, high]| moved.max(value - low).max(high - value));
    Some(Estimate {
        value,
        ci: reach.map(|reach| [(value - reach).max(RANGE[0]), (value + reach).min(RANGE[1])]),
    })
}
