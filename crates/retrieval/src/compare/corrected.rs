//! Scores under an LLM's judgements, corrected by the few queries that people judged too.

use falsum_stats::assisted::{Arm, AssistedMean, Labels};
use falsum_stats::{Clusters, MeanEstimate, bounded_mean, holm, mean, t_quantile};

use super::estimated::{Estimated, Spread};
use super::{Comparer, Pair, PairedFigures, Panel, Reading};

/// Fewer values than this all fall on one side by luck more than 5% of the time.
const FEWEST_VARIED: usize = 6;

/// Whether so many varied values show their own spread. If not, an interval must allow for any score from 0 to 1,
/// which makes it about twice as wide.
fn is_spread_out(varied: usize, all: usize) -> bool {
    varied >= FEWEST_VARIED.max(all / 2)
}

/// One measure's scores for every system: by an LLM on all the queries, and by people on a random few.
#[derive(Debug, Clone)]
pub struct TwiceJudged {
    /// On every query.
    pub llm: Panel,
    /// On the queries that people judged.
    pub human: Panel,
    /// Where each of those is among all the queries.
    places: Vec<usize>,
}

impl TwiceJudged {
    /// Each has one list of scores a system. People's are for the queries at `places`, of which there is one.
    pub fn new(llm: Vec<Vec<f64>>, human: Vec<Vec<f64>>, places: Vec<usize>) -> Self {
        let [llm, human] = [llm, human].map(|scores| {
            let queries = Clusters::singletons(scores[0].len());
            Panel::new(scores, queries)
        });
        Self { llm, human, places }
    }

    /// The mean that people would give a system if they judged every query, and its interval.
    pub fn corrected_mean(&self, system: usize, alpha: f64) -> (f64, Option<[f64; 2]>) {
        let by_people = self.human.scores(system);
        let between = by_people.iter().filter(|score| score.fract() != 0.0).count();
        let alone = MeanEstimate::new(by_people, &self.human.clusters)
            .filter(|alone| is_spread_out(between, by_people.len()) && alone.standard_error > 0.0);
        let [labels, scores] = self.columns(by_people, self.llm.scores(system));
        let kind = if alone.is_some() { Labels::Unbounded } else { Labels::Shares };
        let found = AssistedMean::new(Arm::new(&labels, &scores), kind, None).expect("people judged a query");
        // Student's interval falls short on the side of a long tail. It is stretched as skew stretches people's own.
        let stretch = alone.map_or([1.0; 2], |alone| {
            let students = -t_quantile(alpha / 2.0, alone.freedom) * alone.standard_error;
            // One outlier throws Hall's bound far out, so it stops at the bound that holds for any scores.
            let [halls, stops] = [
                alone.one_sided_bounds(alpha / 2.0),
                bounded_mean(by_people, &self.human.clusters, [0.0, 1.0], alpha),
            ]
            .map(|ends| ends.map(|end| (end - alone.mean).abs() / students));
            [0, 1].map(|end| halls[end].min(stops[end].max(1.0)))
        });
        let stretched = |ends: [f64; 2]| {
            [0, 1].map(|end| (found.mean + (ends[end] - found.mean) * stretch[end]).clamp(0.0, 1.0))
        };
        (found.mean.clamp(0.0, 1.0), found.interval(alpha).map(stretched))
    }

    /// How far the LLM's mean on the queries that people judged is from its mean on all.
    pub fn gap(&self, system: usize) -> f64 {
        let judged: Vec<_> = self.places.iter().map(|&place| self.llm.scores(system)[place]).collect();
        mean(&judged).unwrap_or_default() - self.llm.mean(system)
    }

    /// PPI++ on each query's difference. Its weight is over the variance of the LLM's differences on every query,
    /// so it falls when people's sample lacks the few queries on which the LLM is far off.
    fn corrected_difference(&self, pair: Pair) -> Option<AssistedMean> {
        let by_people = self.human.differences(pair);
        let moved = by_people.iter().filter(|&&difference| difference != 0.0).count();
        let are_hits = by_people.iter().all(|difference| difference.fract() == 0.0);
        if are_hits || !is_spread_out(moved, by_people.len()) {
            let [old, new] = [pair.baseline, pair.run]
                .map(|system| self.columns(self.human.scores(system), self.llm.scores(system)));
            return AssistedMean::difference(
                Arm::new(&old[0], &old[1]),
                Arm::new(&new[0], &new[1]),
                Labels::Shares,
                None,
            );
        }
        let [labels, scores] = self.columns(&by_people, &self.llm.differences(pair));
        AssistedMean::new(Arm::new(&labels, &scores), Labels::Unbounded, None)
    }

    fn columns(&self, human: &[f64], llm: &[f64]) -> [Vec<Option<f64>>; 2] {
        let mut labels = vec![None; llm.len()];
        self.places.iter().zip(human).for_each(|(&place, &label)| labels[place] = Some(label));
        [labels, llm.iter().copied().map(Some).collect()]
    }
}

impl Comparer {
    /// The corrected figures of every pair on every measure, in the order of a [`Family`](super::Family), with
    /// Holm's adjustment. Wins, losses and the queries needed count the queries that people judged.
    pub fn corrected(&self, measures: &[TwiceJudged], pairs: &[Pair]) -> Vec<PairedFigures> {
        let members = pairs.iter().flat_map(|&pair| measures.iter().map(move |scores| (pair, scores)));
        let estimate = |(pair, scores): (Pair, &TwiceJudged)| {
            scores.corrected_difference(pair).expect("people judged a query")
        };
        let estimates: Vec<_> = members.clone().map(estimate).collect();
        let p_values: Vec<_> = estimates.iter().map(|estimate| estimate.p_value().unwrap_or(1.0)).collect();
        let adjusted = holm(&p_values);
        let figures = |(place, (pair, scores)): (usize, (Pair, &TwiceJudged))| {
            let (estimate, human) = (&estimates[place], &scores.human);
            let baseline = human.mean(pair.baseline) - estimate.coefficients[0] * scores.gap(pair.baseline);
            let spread =
                estimate.standard_error().zip(estimate.interval(self.alpha)).map(|(error, interval)| {
                    Spread {
                        standard_error: error,
                        query_error: error,
                        freedom: estimate.freedom().unwrap_or(scores.places.len()),
                        interval,
                        bounds: Box::new(|alpha| estimate.interval(2.0 * alpha)),
                    }
                });
            let both = vec![human.scores(pair.baseline).to_vec(), human.scores(pair.run).to_vec()];
            let estimated = Estimated {
                means: [baseline, baseline + estimate.mean],
                p_value: p_values[place],
                panels: vec![Panel::new(both, human.clusters.clone())],
                spread,
            };
            estimated.figures(self, Reading::new(estimate.mean, adjusted[place], self.alpha), estimates.len())
        };
        members.enumerate().map(figures).collect()
    }
}
