//! `route fit`'s promise, its bounds and its advice.

use falsum_calibration::route::{Advice, Problem, Rows, Tally, Trial};
use falsum_stats::{Clusters, Rng, derive_seed, quantile};
use rayon::prelude::*;

use crate::catalogue::prelude::*;
use crate::catalogue::routing::{breaks, just_too_poor, population, problem};

pub(super) const USUAL: PartPlan = PartPlan {
    name: "route",
    title: "`route fit` on uneven clusters, and on a yes/no judge",
    rows: "data",
    method: "1,000 seeded fits a row at 95% confidence. Each draws its rows or clusters from a simulated \
             population, on whose items the policy's true rates are counted. A refusal breaks no promise and \
             decides nothing. The clusters have geometric sizes with a mean of 4, the critic is weaker in large \
             ones, and errors are bounded at 10%. The judge stops 90% of the bad items, which are a fifth of all, \
             and 25% of the good; its errors are bounded at 6%.",
    work: Work::Pure,
    measure: |_, sheet| {
        put_fits(
            sheet,
            "800 uneven clusters",
            &problem(0.1, &[1.0]),
            &clustered(geometric, 0.0, &[3.0]),
            800,
        );
        put_fits(sheet, "a yes/no judge, 1500 rows", &problem(0.06, &[1.0]), &yes_no_judge(), 1500);
        Ok(())
    },
};

pub(super) const GRID: PartPlan = PartPlan {
    name: "route-grid",
    title: "`route fit` on awkward data",
    rows: "data, and the rows or clusters drawn",
    method: "As the part `route`. Errors are bounded at 10%, and misses, where they are, at 20%. A critic that is \
             just too poor breaks the bound by a hair under every policy, so it should never be certified: it is \
             the hardest case. The bound is the one that the report shows as \"at most\", and the intervals are \
             the two-sided ones of its JSON; a refusal has neither, and so misses nothing.",
    work: Work::FullSize,
    measure: |_, sheet| {
        grid(sheet);
        Ok(())
    },
};

pub(super) const AGAIN: PartPlan = PartPlan {
    name: "route-again",
    title: "Labelling more after a refusal, and fitting again",
    rows: "data, and how the fits are numbered",
    method: "1,000 seeded users a row. Each fits 100 labels, or 40 clusters, at a bound of 10%. After a refusal they \
             label as many as it advises and fit again, until a policy is certified, no number would do, or the \
             number is over 10,000. Unnumbered fits ignore the advice's `--attempt`.",
    work: Work::FullSize,
    measure: |_, sheet| {
        again(sheet);
        Ok(())
    },
};

const DRAWS: usize = 1000;
const CLUSTERS: usize = 5000;
const MOST_LABELS: usize = 10_000;

/// Items, whose rates are the truth, and the clusters that they are drawn in.
struct Population {
    items: Rows,
    units: Clusters,
}

impl From<Rows> for Population {
    fn from(items: Rows) -> Self {
        Self { units: Clusters::singletons(items.len()), items }
    }
}

impl Population {
    fn add_units(&self, drawn: &mut Vec<usize>, count: usize, rng: &mut Rng) {
        drawn.resize_with(count, || rng.below(self.units.count()));
    }

    fn rows(&self, drawn: &[usize]) -> Rows {
        let members = |&unit: &usize| self.units.members(unit);
        let mut rows = self.items.select(&drawn.iter().flat_map(members).copied().collect::<Vec<_>>());
        let places =
            drawn.iter().enumerate().flat_map(|(place, unit)| members(unit).iter().map(move |_| place));
        rows.clusters = (self.units.count() < self.items.len()).then(|| Clusters::from_labels(places));
        rows
    }

    fn truth(&self, policy: &Trial) -> Tally {
        policy.cascade.clone().on(&self.items).tally
    }
}

fn rng_for(purpose: &str) -> Rng {
    Rng::new(derive_seed(Settings::default().seed, purpose))
}

fn geometric(rng: &mut Rng) -> usize {
    1 + ((1.0 - rng.uniform()).ln() / 0.75f64.ln()) as usize
}

/// Pareto's law with an index of 1.3, up to 200.
fn heavy_tailed(rng: &mut Rng) -> usize {
    ((1.0 - rng.uniform()).powf(-1.0 / 1.3) as usize).min(200)
}

/// Critics whose skill falls with the size of the cluster. A share `related` of a row's noise is its cluster's,
/// and it has its cluster's label that often.
fn clustered(size: fn(&mut Rng) -> usize, related: f64, skills: &[f64]) -> Population {
    let (mut rng, mut labels) = (rng_for("routing clusters"), Vec::new());
    let mut items = Rows::new(Vec::new(), vec![Vec::new(); skills.len()]);
    for cluster in 0..CLUSTERS {
        let (size, usual_label, shared) = (size(&mut rng), rng.chance(0.5), rng.normal());
        for _ in 0..size {
            let stop = if rng.chance(related) { usual_label } else { rng.chance(0.5) };
            for (scores, skill) in items.scores.iter_mut().zip(skills) {
                let noise = related.sqrt() * shared + (1.0 - related).sqrt() * rng.normal();
                let lead = skill / 2.0 / (size as f64).powf(0.25) + noise;
                scores.push(1.0 / (1.0 + (if stop { -2.0 } else { 2.0 } * lead).exp()));
            }
            items.stops.push(stop);
            labels.push(cluster);
        }
    }
    Population { items, units: Clusters::from_labels(labels) }
}

/// A critic that is wrong on whole clusters, which hold just over 10% of the items at every level of confidence.
fn wrong_by_cluster(size: fn(&mut Rng) -> usize) -> Population {
    let (mut rng, mut labels, mut wrong) = (rng_for("routing wrong clusters"), Vec::new(), 0);
    let mut items = Rows::new(Vec::new(), vec![Vec::new()]);
    let mut sizes: Vec<_> = (0..4 * CLUSTERS).map(|_| size(&mut rng)).collect();
    sizes.sort_unstable_by(|a, b| b.cmp(a));
    for (cluster, size) in sizes.into_iter().enumerate() {
        let is_wrong = (wrong as f64) < 0.104 * items.len() as f64;
        wrong += size * usize::from(is_wrong);
        for _ in 0..size {
            let score = rng.uniform();
            items.scores[0].push(score);
            items.stops.push((score >= 0.5) ^ is_wrong);
            labels.push(cluster);
        }
    }
    Population { items, units: Clusters::from_labels(labels) }
}

fn yes_no_judge() -> Population {
    let cells = [(true, 1.0, 180), (true, 0.0, 20), (false, 1.0, 200), (false, 0.0, 600)];
    let (stops, votes) = cells.into_iter().flat_map(|(stop, vote, count)| vec![(stop, vote); count]).unzip();
    Rows::new(stops, vec![votes]).into()
}

fn rescored(mut rows: Rows, mut change: impl FnMut(f64) -> f64) -> Population {
    rows.scores.iter_mut().flatten().for_each(|score| *score = change(*score));
    rows.into()
}

fn grid(sheet: &mut Sheet) {
    let (one, two) = (problem(0.1, &[1.0]), problem(0.1, &[1.0, 10.0]));
    let bounding_misses = |problem: &Problem| {
        let mut problem = problem.clone();
        problem.promise.max_missed = Some(0.2);
        problem
    };
    let (one_missing, two_missing) = (bounding_misses(&one), bounding_misses(&two));
    let rounded = |rows, steps: f64| rescored(rows, |score| (score * steps).round() / steps);
    let mut rng = rng_for("routing time-outs");
    let timing_out =
        rescored(population(0.5, &[2.0, 2.6]), |score| if rng.chance(0.1) { f64::NAN } else { score });
    let cases: [(&str, &Problem, Population, &[usize]); 15] = [
        ("one critic", &one, population(0.5, &[2.0]).into(), &[10, 30, 100, 1000]),
        ("near the ceiling", &one, population(0.5, &[5.0]).into(), &[30, 100]),
        ("5% bad, misses bounded", &one_missing, population(0.05, &[2.5]).into(), &[300, 1000]),
        ("ratings from 1 to 5", &one, rounded(population(0.2, &[2.0]), 4.0), &[100, 300, 1000]),
        ("votes, just too poor", &one, rounded(just_too_poor(), 1.0), &[100, 1000]),
        ("two votes, misses bounded", &two_missing, rounded(population(0.3, &[2.0, 3.0]), 1.0), &[300, 1000]),
        ("two critics that time out", &two, timing_out, &[300, 1000]),
        ("uneven clusters", &one, clustered(geometric, 0.0, &[3.0]), &[10, 50, 200]),
        ("related clusters", &one, clustered(geometric, 0.7, &[3.0]), &[50, 200, 800]),
        ("near copies", &one, clustered(|_| 5, 0.98, &[3.0]), &[50, 200]),
        ("heavy-tailed clusters", &one, clustered(heavy_tailed, 0.5, &[3.5]), &[100, 500]),
        (
            "clusters, two critics, misses bounded",
            &two_missing,
            clustered(geometric, 0.5, &[2.5, 3.5]),
            &[200],
        ),
        ("clusters of 5, just too poor", &one, wrong_by_cluster(|_| 5), &[50, 300]),
        ("uneven clusters, just too poor", &one, wrong_by_cluster(geometric), &[50, 300, 1000]),
        ("heavy-tailed clusters, just too poor", &one, wrong_by_cluster(heavy_tailed), &[100, 1000]),
    ];
    for (name, problem, population, sizes) in &cases {
        for &size in *sizes {
            put_fits(sheet, &format!("{name}, {size}"), problem, population, size);
        }
    }
}

fn draws<T: Send>(purpose: &str, draw: impl Fn(&mut Rng) -> T + Sync) -> Vec<T> {
    let seed = derive_seed(Settings::default().seed, purpose);
    (0..DRAWS as u64).into_par_iter().map(|index| draw(&mut Rng::stream(seed, index))).collect()
}

fn put_outcomes<'a>(
    sheet: &mut Sheet,
    row: &str,
    problem: &Problem,
    truths: impl Iterator<Item = &'a Tally> + Clone,
) {
    let broken = truths.clone().filter(|truth| breaks(&problem.promise, truth)).count();
    sheet.put(row, "broken", Figure::share(broken, DRAWS));
    sheet.put(row, "certified", Figure::share(truths.clone().count(), DRAWS));
    sheet.put(
        row,
        "decided",
        Figure::number(truths.map(Tally::coverage).fold(0.0, |sum, share| sum + share) / DRAWS as f64, DRAWS),
    );
}

fn put_fits(sheet: &mut Sheet, row: &str, problem: &Problem, population: &Population, units: usize) {
    let fits = draws(row, |rng| {
        let mut drawn = Vec::new();
        population.add_units(&mut drawn, units, rng);
        let fit = Problem { seed: rng.bits(), ..problem.clone() }.fit(&population.rows(&drawn));
        fit.policy().map(|policy| (policy.tally.rates(), population.truth(policy)))
    });
    put_outcomes(sheet, row, problem, fits.iter().flatten().map(|(_, truth)| truth));
    let (alpha, mut misses) = (Settings::default().alpha, [0; 5]);
    for (seen, truth) in fits.iter().flatten() {
        let true_rates = truth.rates().map(|rate| rate.hits as f64 / rate.trials as f64);
        let bounds = [1, 2].map(|at| seen[at].upper_bound(alpha).is_some_and(|bound| true_rates[at] > bound));
        let intervals = [0, 1, 2].map(|at| {
            seen[at].interval(alpha).is_some_and(|[low, high]| !(low..=high).contains(&true_rates[at]))
        });
        misses
            .iter_mut()
            .zip(bounds.into_iter().chain(intervals))
            .for_each(|(count, miss)| *count += usize::from(miss));
    }
    let stated = ["error bound", "miss bound", "coverage interval", "error interval", "miss interval"];
    for (name, count) in stated.into_iter().zip(misses) {
        sheet.put(row, format!("{name} wrong"), Figure::share(count, DRAWS));
    }
}

/// What became of a user who followed the advice.
struct Journey {
    truth: Option<Tally>,
    fits: usize,
    labels: usize,
}

fn follow(
    population: &Population,
    mut problem: Problem,
    mut units: usize,
    is_numbered: bool,
    rng: &mut Rng,
) -> Journey {
    let (mut drawn, mut fits) = (Vec::new(), 0);
    problem.seed = rng.bits();
    loop {
        population.add_units(&mut drawn, units, rng);
        let rows = population.rows(&drawn);
        let fit = problem.fit(&rows);
        fits += 1;
        let truth = fit.policy().map(|policy| population.truth(policy));
        let advice = if truth.is_some() { None } else { problem.advice(&rows, &fit) };
        let is_new = |advice: &Advice| is_numbered || advice.labels > rows.len();
        let Some(advice) = advice.filter(|advice| advice.labels <= MOST_LABELS && is_new(advice)) else {
            return Journey { truth, fits, labels: rows.len() };
        };
        units = (advice.labels * units).div_ceil(rows.len());
        problem.attempt = advice.attempt.filter(|_| is_numbered);
    }
}

fn again(sheet: &mut Sheet) {
    let (one, two) = (problem(0.1, &[1.0]), problem(0.1, &[1.0, 10.0]));
    let (too_poor, planned) =
        (Population::from(just_too_poor()), Problem { attempt: Some(1), ..one.clone() });
    let cases = [
        ("just too poor, unnumbered", &one, &too_poor, 100),
        ("just too poor, as advised", &one, &too_poor, 100),
        ("just too poor, numbered from 1", &planned, &too_poor, 100),
        ("clusters, just too poor, as advised", &one, &wrong_by_cluster(geometric), 40),
        ("one critic, as advised", &one, &Population::from(population(0.5, &[1.5])), 100),
        ("two critics, as advised", &two, &Population::from(population(0.5, &[1.5, 2.0])), 100),
        ("a yes/no judge, as advised", &one, &yes_no_judge(), 100),
        ("related clusters, as advised", &one, &clustered(geometric, 0.5, &[3.0]), 40),
    ];
    for (row, problem, population, units) in cases {
        let is_numbered = !row.ends_with("unnumbered");
        let users =
            draws("fitting again", |rng| follow(population, problem.clone(), units, is_numbered, rng));
        put_outcomes(sheet, row, problem, users.iter().filter_map(|user| user.truth.as_ref()));
        let advised: Vec<_> = users.iter().filter(|user| user.fits > 1).collect();
        let at_once = advised.iter().filter(|user| user.fits == 2 && user.truth.is_some()).count();
        sheet.put(row, "first advice was enough", Figure::share(at_once, advised.len()));
        let mut labels: Vec<_> = users.iter().map(|user| user.labels as f64).collect();
        labels.sort_unstable_by(f64::total_cmp);
        sheet.put(row, "median labels", Figure::number(quantile(&labels, 0.5), DRAWS));
    }
}
