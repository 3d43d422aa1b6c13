//! The gate's false passes, for retrievers and for rerankers.

use falsum_commands::inputs::runs::RunOptions;
use falsum_data::runs::Reader;
use falsum_evidence::Verdict;
use falsum_retrieval::gate::{Bench, Candidates, Gate, GateMeasure, Pool, Ruling};
use falsum_retrieval::{Qrels, Run};
use falsum_stats::{Rng, derive_seed};
use rayon::prelude::*;

use crate::catalogue::prelude::*;

pub(super) const RETRIEVERS: PartPlan = PartPlan {
    name: "gate",
    title: "The gate on awkward benches",
    rows: "bench",
    method: "1,000 seeded benches a cell, with 8 labels, rankings of 5 and 199 shuffles. A false pass is a PASS for a \
             system that ranks at random. Power is the share of passes for one that also puts the gold first for a \
             third of the queries. A copy of a query has its gold and its ranking; a near copy has two neighbours \
             swapped.",
    work: Work::FullSize,
    measure: retrievers,
};

pub(super) const RERANKERS: PartPlan = PartPlan {
    name: "gate-candidates",
    title: "`gate --candidates` on rerankers of BM25's top 100, on TREC DL 2019",
    rows: "reranker and measure",
    method: "1,000 seeded draws a row, with 199 shuffles. A row of 10 queries draws them from the 43. A worse \
             reranker adds normal noise of 10 places to BM25's ranks. One that is no better returns BERT's order \
             or BM25's, each half of the time, and is given the other as its candidates. BERT's own run \
             reranked the top 1,000, and is cut here to the top 100 of BM25.",
    work: Work::FullSize,
    measure: rerankers,
};

const DRAWS: usize = 1000;
const LABELS: usize = 8;
const DEPTH: usize = 5;
const CANDIDATES: usize = 100;
const PASSAGES: usize = 8_841_823;

fn draws<T: Send>(row: &str, draw: impl Fn(Gate, &mut Rng) -> Result<T> + Sync) -> Result<Vec<T>> {
    let Settings { seed, alpha, .. } = Settings::default();
    let one = |index| {
        let mut rng = Rng::stream(derive_seed(seed, row), index);
        draw(Gate { shuffles: Some(199), ..Gate::new(rng.bits(), alpha) }, &mut rng)
    };
    (0..DRAWS as u64).into_par_iter().map(one).collect()
}

fn share(outcomes: impl Iterator<Item = bool>) -> Figure {
    Figure::share(outcomes.filter(|&outcome| outcome).count(), DRAWS)
}

fn passes(ruling: &Ruling) -> bool {
    ruling.verdict == Verdict::Pass
}

#[derive(Clone, Copy)]
struct Shape {
    queries: usize,
    measure: &'static str,
    /// The share of queries whose gold is the first label, beyond an even share.
    commonest: f64,
    timing_out: f64,
    /// The chance that a query is followed by a copy of itself, and that a copy is a near one.
    copied: f64,
    altered: f64,
}

impl Shape {
    fn bench(self, reads: f64, rng: &mut Rng) -> Result<Bench> {
        let mut bench = Bench::default();
        while bench.len() < self.queries {
            let gold = if rng.chance(self.commonest) { 0 } else { rng.below(LABELS) };
            let mut ranking = rng.sample(LABELS, DEPTH);
            if rng.chance(reads) {
                let place = ranking.iter().position(|&label| label == gold).unwrap_or(0);
                ranking[place] = gold;
                ranking.swap(0, place);
            }
            let length = if rng.chance(self.timing_out) { 0 } else { DEPTH };
            loop {
                let mut copy = ranking.clone();
                if rng.chance(self.altered) {
                    let place = rng.below(DEPTH - 1);
                    copy.swap(place, place + 1);
                }
                bench.add(copy[..length].iter().map(usize::to_string), [gold.to_string()], 1)?;
                if !rng.chance(self.copied) {
                    break;
                }
            }
        }
        Ok(bench)
    }
}

fn retrievers(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let plain =
        Shape { queries: 50, measure: "nDCG@5", commonest: 0.0, timing_out: 0.0, copied: 0.0, altered: 0.0 };
    for (row, shape) in [
        ("10 queries", Shape { queries: 10, ..plain }),
        ("50 queries", plain),
        ("300 queries", Shape { queries: 300, ..plain }),
        ("0/1 scores", Shape { measure: "Success@1", ..plain }),
        ("rare golds", Shape { commonest: 0.8, ..plain }),
        ("time-outs", Shape { timing_out: 0.2, ..plain }),
        ("copies", Shape { queries: 100, copied: 0.75, ..plain }),
        ("near copies", Shape { queries: 100, copied: 0.75, altered: 0.5, ..plain }),
    ] {
        let measure = GateMeasure::BuiltIn(shape.measure.parse()?);
        for (column, reads) in [("false passes", 0.0), ("power", 1.0 / 3.0)] {
            let rulings =
                draws(row, |gate, rng| gate.judge(&shape.bench(reads, rng)?, &measure, &Pool::Size(LABELS)))?;
            sheet.put(row, column, share(rulings.iter().map(passes)));
        }
    }
    Ok(())
}

/// One query's candidates in BM25's order and in BERT's.
struct Topic<'a> {
    id: &'a str,
    bm25: Vec<&'a str>,
    bert: Vec<&'a str>,
}

/// From a topic to the candidates and their reranking.
type Reranker = for<'a> fn(&Topic<'a>, &mut Rng) -> [Vec<&'a str>; 2];

fn shuffling<'a>(topic: &Topic<'a>, rng: &mut Rng) -> [Vec<&'a str>; 2] {
    let mut shuffled = topic.bm25.clone();
    rng.shuffle(&mut shuffled);
    [topic.bm25.clone(), shuffled]
}

fn worse<'a>(topic: &Topic<'a>, rng: &mut Rng) -> [Vec<&'a str>; 2] {
    let mut noisy: Vec<_> =
        topic.bm25.iter().zip(0..).map(|(&id, rank)| (f64::from(rank) + 10.0 * rng.normal(), id)).collect();
    noisy.sort_by(|a, b| a.0.total_cmp(&b.0));
    [topic.bm25.clone(), noisy.into_iter().map(|(_, id)| id).collect()]
}

fn no_better<'a>(topic: &Topic<'a>, rng: &mut Rng) -> [Vec<&'a str>; 2] {
    let mut orders = [topic.bm25.clone(), topic.bert.clone()];
    rng.shuffle(&mut orders);
    orders
}

fn ids<'a>(run: &'a Run, query: &str) -> Vec<&'a str> {
    run.ranking(query).unwrap_or_default().iter().map(|hit| run.documents().name(hit.document)).collect()
}

fn rerankers(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let options = RunOptions::default();
    let mut reader = Reader::new(&options)?;
    let qrels = reader.qrels(&sheet.read("trec-dl19/qrels.dl19-passage.txt")?)?;
    let qrels = Qrels::from_grades(qrels.rows().filter(|&(.., grade)| grade > 0))?;
    let mut run = |name: &str| -> Result<Run> {
        let rows = reader.rows(&sheet.read(&format!("trec-dl19/runs/{name}.2019.res.gz"))?)?;
        Ok(reader.whole(&rows, &qrels)?.0)
    };
    let (bm25, bert) = (run("BM25")?, run("bm25_VBERT")?);
    let topic = |id| {
        let (mut bm25, mut bert) = (ids(&bm25, id), ids(&bert, id));
        bm25.truncate(CANDIDATES);
        bert.retain(|document| bm25.contains(document));
        Topic { id, bm25, bert }
    };
    let topics: Vec<_> = qrels.queries().iter().map(topic).collect();
    let unchanged: Reranker = |topic, _| [topic.bm25.clone(), topic.bm25.clone()];
    let bert: Reranker = |topic, _| [topic.bm25.clone(), topic.bert.clone()];
    let cases: [(&str, Reranker, usize, &str); 10] = [
        ("a shuffle", shuffling, 43, "nDCG@10"),
        ("a shuffle, 10 queries", shuffling, 10, "Success@1"),
        ("unchanged, 10 queries", unchanged, 10, "nDCG@10"),
        ("worse", worse, 43, "nDCG@10"),
        ("worse, 10 queries", worse, 10, "nDCG@10"),
        ("no better", no_better, 43, "nDCG@10"),
        ("no better, 10 queries", no_better, 10, "nDCG@10"),
        ("no better", no_better, 43, "Success@1"),
        ("BERT", bert, 43, "nDCG@10"),
        ("BERT, 10 queries", bert, 10, "nDCG@10"),
    ];
    for (name, reranker, count, measure) in cases {
        let (row, measure) = (format!("{name}, {measure}"), GateMeasure::BuiltIn(measure.parse()?));
        let outcomes = draws(&row, |gate, rng| {
            let queries = rng.sample(topics.len(), count);
            let orders: Vec<_> =
                queries.iter().map(|&query| (topics[query].id, reranker(&topics[query], rng))).collect();
            let run = |side: usize| Run::from_rankings(orders.iter().map(|(id, orders)| (id, &orders[side])));
            let bench = Bench::of_run(&qrels, &run(1)?, &queries);
            let candidates = Candidates::of_run(&bench, &qrels, &run(0)?, &queries)?;
            let ruling = gate.judge_reranker(&bench, &candidates, &measure, &Pool::Size(PASSAGES))?;
            let passes_alone = ruling.failed_nulls.is_empty() && ruling.p_value <= gate.alpha;
            let beats_shuffles = ruling.candidates.as_ref().is_some_and(|found| found.p_value <= gate.alpha);
            Ok([passes(&ruling), passes_alone, beats_shuffles])
        })?;
        for (at, column) in
            ["passes", "passes without candidates", "beats the shuffles"].into_iter().enumerate()
        {
            sheet.put(&row, column, share(outcomes.iter().map(|outcome| outcome[at])));
        }
    }
    Ok(())
}
