use rayon::prelude::*;

use crate::judged::TieOrder;
use crate::measure::DiversityScorer;
use crate::{JudgedRanking, JudgedRun, Judgement, Measure, Qrels, Scorer};

/// One run's figures on chosen queries. Each list follows the order of those queries, and a query
/// that the run lacks has an empty ranking.
#[derive(Debug, Clone, Copy)]
pub struct Evaluation<'a> {
    qrels: &'a Qrels,
    run: &'a JudgedRun,
    queries: &'a [usize],
}

impl<'a> Evaluation<'a> {
    /// `queries` are numbers in `qrels`, which must be the qrels that judged `run`.
    pub fn new(qrels: &'a Qrels, run: &'a JudgedRun, queries: &'a [usize]) -> Self {
        Self { qrels, run, queries }
    }

    /// The judgements.
    pub fn qrels(&self) -> &'a Qrels {
        self.qrels
    }

    /// Each query's score, with ties in trec_eval's order.
    pub fn scores(&self, measure: &Measure) -> Vec<f64> {
        self.each(measure, |scorer, ranking| score(scorer, ranking, TieOrder::ById))
    }

    /// Each query's lowest and highest score over every order of its tied documents.
    ///
    /// Moving a higher grade up within a tie moves a measure in one direction only, so the two sorted
    /// orders are the extremes. The exceptions are infAP on a tie that holds a negative grade, and α-nDCG, whose
    /// orders are greedy: there the true range can be wider.
    pub fn tie_ranges(&self, measure: &Measure) -> Vec<[f64; 2]> {
        self.each(measure, |scorer, ranking| {
            let actual = score(scorer, ranking, TieOrder::ById);
            if !ranking.has_judged_tie() {
                return [actual; 2];
            }
            let [a, b] =
                [TieOrder::WorstFirst, TieOrder::BestFirst].map(|order| score(scorer, ranking, order));
            [actual.min(a).min(b), actual.max(a).max(b)]
        })
    }

    /// Each query's score once unjudged documents and negative grades are taken out of its ranking,
    /// as trec_eval's `-J` does (Sakai's condensed lists).
    pub fn judged_only_scores(&self, measure: &Measure) -> Vec<f64> {
        self.scores(&measure.on_judged_only())
    }

    /// The share of the documents retrieved in the top `k` that the qrels don't list, over all the
    /// queries together. `None` when nothing was retrieved.
    pub fn unjudged_share(&self, k: usize) -> Option<f64> {
        let (mut retrieved, mut judged) = (0, 0);
        for ranking in self.queries.iter().filter_map(|&query| self.run.rankings[query].as_ref()) {
            retrieved += ranking.length().min(k);
            judged += ranking.arranged(TieOrder::ById).partition_point(|hit| hit.rank <= k);
        }
        (retrieved > 0).then(|| (retrieved - judged) as f64 / retrieved as f64)
    }

    fn each<T: Send>(
        &self,
        measure: &Measure,
        figure: impl Fn(&QueryScorer, &JudgedRanking) -> T + Sync,
    ) -> Vec<T> {
        let empty = JudgedRanking::default();
        let figures = self.queries.par_iter().with_min_len(256).map(|&query| {
            let grades = self.qrels.judgements(query).iter().map(Judgement::exact_grade);
            let scorer = DiversityScorer::new(measure, self.qrels.subtopic_judgements(query))
                .map_or_else(|| QueryScorer::OfGrades(measure.scorer(grades)), QueryScorer::OfSubtopics);
            figure(&scorer, self.run.rankings[query].as_ref().unwrap_or(&empty))
        });
        figures.collect()
    }
}

enum QueryScorer {
    OfGrades(Scorer),
    OfSubtopics(DiversityScorer),
}

fn score(scorer: &QueryScorer, ranking: &JudgedRanking, order: TieOrder) -> f64 {
    match scorer {
        QueryScorer::OfGrades(scorer) => scorer.score(&ranking.arranged(order), ranking.length()),
        QueryScorer::OfSubtopics(scorer) => scorer.score(ranking, order),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::{Candidate, Grade, Kind, Ranking};

    const MEASURES: &str = "all_trec, nDCG@2, nDCG(dcg=exp-log2)@3, AP(rel=2), AP@3, RR@2, P@2, R(rel=2)@3, \
        ERR@4, Judged@2, Unjudged@3, Bpref(rel=2), RBP(p=0.5,rel=2), SetF(beta=2), \
        nDCG(judged_only=True)@2, AP(judged_only=True)";

    /// A document's score, and its grade if it has one.
    type Document = (u8, Option<Grade>);

    fn evaluated<T>(documents: &[Document], depth: usize, figure: impl Fn(Evaluation) -> T) -> T {
        let ids: Vec<_> = (0..documents.len()).map(|id| id.to_string()).collect();
        let grades =
            ids.iter().zip(documents).filter_map(|(id, (_, grade))| Some(("q", id.as_str(), (*grade)?)));
        let qrels = Qrels::from_grades(grades.chain([("q", "unretrieved", 2)])).unwrap();
        let hits = ids.iter().zip(documents);
        let hits =
            hits.map(|(document, (score, _))| Candidate { document, score: f64::from(*score), line: 0 });
        let ranking = JudgedRanking::new(&Ranking::new(hits.collect()), &qrels, 0, depth);
        figure(Evaluation::new(&qrels, &JudgedRun { rankings: vec![Some(ranking)] }, &[0]))
    }

    fn permutations(items: &[Document]) -> Vec<Vec<Document>> {
        if items.is_empty() {
            return vec![Vec::new()];
        }
        let ending_with = |last: usize| {
            let rest = permutations(&[&items[..last], &items[last + 1..]].concat());
            rest.into_iter().map(move |rest| [rest, vec![items[last]]].concat())
        };
        (0..items.len()).flat_map(ending_with).collect()
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() })]

        /// Ties break by id, so renaming the documents in every way gives every tie order.
        #[test]
        fn the_tie_range_is_the_range_over_every_tie_order(
            documents in prop::collection::vec((0..2u8, prop::option::of(-1..4)), 1..=5),
            depth in 1..7usize,
        ) {
            let has_negative = documents.iter().any(|(_, grade)| *grade == Some(-1));
            let mut measures = Measure::parse_list([MEASURES]).unwrap();
            measures.retain(|measure| !(has_negative && measure.kind() == Kind::InferredAveragePrecision));
            let scores = |documents: Vec<Document>| -> Vec<f64> {
                evaluated(&documents, depth, |run| measures.iter().map(|measure| run.scores(measure)[0]).collect())
            };
            let orders: Vec<_> = permutations(&documents).into_iter().map(scores).collect();
            for (index, measure) in measures.iter().enumerate() {
                let [worst, best] = evaluated(&documents, depth, |run| run.tie_ranges(measure)[0]);
                let lowest = orders.iter().map(|scores| scores[index]).fold(f64::INFINITY, f64::min);
                let highest = orders.iter().map(|scores| scores[index]).fold(0.0, f64::max);
                prop_assert!((worst - lowest).abs() < 1e-12 && (best - highest).abs() < 1e-12, "{measure}");
            }
        }
    }

    #[test]
    fn judged_only_scores_close_the_gaps() {
        let documents = [(9, None), (8, Some(0)), (7, Some(-1)), (6, Some(1))];
        let measure = "RR".parse().unwrap();
        assert_eq!(evaluated(&documents, 10, |run| run.scores(&measure)), [0.25]);
        assert_eq!(evaluated(&documents, 10, |run| run.judged_only_scores(&measure)), [0.5]);
        assert_eq!(evaluated(&documents, 10, |run| run.unjudged_share(2)), Some(0.5));
    }
}
