//! Every choice that needs labels, made on rows that the tests never see: which critics, in what
//! balance, and where the sequence starts.

use falsum_evidence::interrupt::checkpoint;
use rayon::prelude::*;

use super::guide::{Guide, Tolerance};
use super::{Cascade, Problem, Rows, Sequence, Trial};

const MOST_STAGES: usize = 4;
/// How much of the last stage's tolerance the earlier stages get. Less spares errors; more spares cost.
const EARLY_SHARES: [f64; 4] = [1.0, 0.5, 0.25, 0.125];
/// How much of the tolerance for stopping is given to passing, when misses are bounded.
const PASS_SHARES: [f64; 6] = [1.0, 0.5, 0.25, 0.125, 0.0625, 0.015625];
/// A path has up to this many cascades for each stage.
const STEPS: usize = 100;
/// The search tries this many of them before it looks closer.
const COARSE_STEPS: usize = 16;
/// Coverage within this of the best is as good as the best.
const COVERAGE_SLACK: f64 = 0.03;
/// A longer cascade earns its place by saving this share of the cost.
const LEAST_SAVING: f64 = 0.02;
/// Testing starts at the first cascade whose forecast is this share of the best one. The best itself
/// tends to be a lucky one, and a first test that fails leaves no policy at all.
const START_FORECAST: f64 = 0.8;

/// Some critics in one balance, from deciding nothing to deciding everything.
struct Path<'a> {
    stages: Vec<(&'a Guide, Tolerance)>,
}

/// The boldest cascade of a path that looks certifiable, or failing that the one that comes nearest.
struct Prospect<'a> {
    path: &'a Path<'a>,
    trial: Trial,
    forecast: f64,
}

struct Search<'a> {
    problem: &'a Problem,
    rows: &'a Rows,
    test_rows: usize,
}

/// The sequence to test, and the best cascade of each set of critics.
pub(super) fn sequence(problem: &Problem, rows: &Rows, test_rows: usize) -> (Sequence, Vec<Trial>) {
    let search = Search { problem, rows, test_rows };
    let mut guides: Vec<_> =
        problem.candidates().into_par_iter().map(|critic| Guide::new(rows, critic)).collect();
    if guides.iter().any(|guide| guide.is_informative) {
        guides.retain(|guide| guide.is_informative);
    }
    let families: Vec<_> =
        subsets(&guides, problem.fallback.is_some()).iter().map(|critics| search.paths(critics)).collect();
    let prospects: Vec<Vec<_>> =
        families.par_iter().map(|paths| paths.iter().map(|path| search.prospect(path)).collect()).collect();

    let chosen = search.choose(prospects.iter().flatten());
    let best_of_each =
        prospects.iter().map(|family| match family.iter().any(|own| std::ptr::eq(own, chosen)) {
            true => chosen,
            false => search.choose(family.iter()),
        });
    let mut alternatives: Vec<Trial> = Vec::new();
    for prospect in std::iter::once(chosen).chain(best_of_each).filter(|prospect| search.is_likely(prospect))
    {
        if alternatives.iter().all(|known| known.cascade != prospect.trial.cascade) {
            alternatives.push(prospect.trial.clone());
        }
    }
    (search.sequence_along(chosen.path), alternatives)
}

/// Every set of one to [`MOST_STAGES`] critics, each in the order given. A fallback can do without any.
fn subsets(guides: &[Guide], has_fallback: bool) -> Vec<Vec<&Guide>> {
    let mut subsets = vec![Vec::new()];
    for guide in guides {
        let growing = subsets.iter().filter(|subset| subset.len() < MOST_STAGES);
        let grown: Vec<_> = growing.map(|subset| [subset.as_slice(), &[guide]].concat()).collect();
        subsets.extend(grown);
    }
    subsets.split_off(usize::from(!has_fallback))
}

impl Path<'_> {
    /// Ever bolder cascades, spaced evenly through the rows.
    fn cascades(&self, problem: &Problem) -> Vec<Cascade> {
        let mut levels: Vec<_> = self.stages.iter().flat_map(|(guide, unit)| guide.levels(*unit)).collect();
        levels.sort_unstable_by(f64::total_cmp);
        let stride = levels.len().div_ceil(STEPS * self.stages.len().max(1)).max(1);
        let spaced = levels.iter().rev().step_by(stride).rev().copied();
        let at = |level| problem.cascade(self.stages.iter().map(|(guide, unit)| guide.stage(*unit, level)));
        let mut cascades: Vec<_> = std::iter::once(f64::NEG_INFINITY).chain(spaced).map(at).collect();
        cascades.dedup();
        cascades
    }
}

impl Search<'_> {
    fn paths<'a>(&self, critics: &[&'a Guide]) -> Vec<Path<'a>> {
        let early_shares = if critics.len() > 1 { &EARLY_SHARES[..] } else { &[1.0] };
        let pass_shares = if self.problem.promise.max_missed.is_some() { &PASS_SHARES[..] } else { &[1.0] };
        let path = |early: f64, pass: f64| {
            let stage = |(place, &guide)| {
                let stop = if place + 1 < critics.len() { early } else { 1.0 };
                (guide, Tolerance { pass: pass * stop, stop })
            };
            Path { stages: critics.iter().enumerate().map(stage).collect() }
        };
        early_shares
            .iter()
            .flat_map(|&early| pass_shares.iter().map(move |&pass| path(early, pass)))
            .collect()
    }

    fn try_out<'a>(&self, path: &'a Path, cascade: &Cascade) -> Prospect<'a> {
        let trial = cascade.clone().on(self.rows);
        // A cascade that decides nothing is the worst of all, however badly the others do.
        let forecast = match trial.tally.decided() {
            0 => f64::NEG_INFINITY,
            _ => self.problem.promise.forecast(&trial.tally, self.test_rows),
        };
        Prospect { path, trial, forecast }
    }

    fn is_likely(&self, prospect: &Prospect) -> bool {
        prospect.forecast >= self.problem.promise.passing_forecast()
    }

    fn prospect<'a>(&self, path: &'a Path) -> Prospect<'a> {
        let cascades = path.cascades(self.problem);
        let stride = cascades.len().div_ceil(COARSE_STEPS);
        let mut nearest: Option<Prospect> = None;
        for place in (0..cascades.len()).rev().step_by(stride) {
            let coarse = self.try_out(path, &cascades[place]);
            if self.is_likely(&coarse) {
                let bolder = cascades[place + 1..].iter().map(|cascade| self.try_out(path, cascade));
                return bolder.take_while(|prospect| self.is_likely(prospect)).last().unwrap_or(coarse);
            }
            nearest = nearest.filter(|nearest| nearest.forecast >= coarse.forecast).or(Some(coarse));
        }
        nearest.expect("a path has a cascade")
    }

    /// The cheapest of those near the best coverage, or the cheapest outright when a deferral has a price.
    fn choose<'a, 'b>(&self, prospects: impl Iterator<Item = &'a Prospect<'b>> + Clone) -> &'a Prospect<'b> {
        let cost = |prospect: &Prospect| self.problem.cost(&prospect.trial);
        let coverage = |prospect: &Prospect| self.problem.priced_coverage(&prospect.trial);
        let mut field: Vec<_> = prospects.clone().filter(|prospect| self.is_likely(prospect)).collect();
        if self.problem.defer_cost.is_none() {
            let widest = field.iter().map(|prospect| coverage(prospect)).fold(0.0, f64::max);
            field.retain(|prospect| coverage(prospect) >= widest - COVERAGE_SLACK);
        }
        let cheapest = field.iter().map(|prospect| cost(prospect)).fold(f64::INFINITY, f64::min);
        field.retain(|prospect| cost(prospect) * (1.0 - LEAST_SAVING) <= cheapest);
        let simplest = field.into_iter().min_by(|a, b| {
            let by_length = a.path.stages.len().cmp(&b.path.stages.len());
            by_length.then(coverage(b).total_cmp(&coverage(a))).then(cost(a).total_cmp(&cost(b)))
        });
        let nearest = || prospects.min_by(|a, b| b.forecast.total_cmp(&a.forecast));
        simplest.or_else(nearest).expect("there is a critic")
    }

    fn sequence_along(&self, path: &Path) -> Sequence {
        checkpoint();
        let cascades = path.cascades(self.problem);
        let forecasts: Vec<_> =
            cascades.par_iter().map(|cascade| self.try_out(path, cascade).forecast).collect();
        let best = forecasts.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // Without a margin over a bare pass, caution would only make the first test fail.
        let enough = (START_FORECAST * best).max(self.problem.promise.passing_forecast() + 1.0).min(best);
        Sequence { start: forecasts.iter().position(|&forecast| forecast >= enough).unwrap_or(0), cascades }
    }
}
