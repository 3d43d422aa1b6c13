//! Suites: seeds, uneven collections, and the marks of a whole table.

use falsum_commands::compare::{self, ComparisonVerdict, PairedFigures, Requirement, Test};
use falsum_commands::inputs::runs::Measure;
use falsum_commands::{eval, retrieve};
use falsum_evidence::Verdict;
use falsum_retrieval::compare::{Comparer, Member, Pair, Panel};
use falsum_retrieval::{Evaluation, Grid, JudgedRun, Qrels, Run, Scope};
use falsum_stats::strata::unit_means;
use falsum_stats::{Clusters, Rng, derive_seed, normal_cdf, normal_quantile};
use rayon::prelude::*;

use crate::catalogue::prelude::*;

pub(super) const SEEDS: PartPlan = PartPlan {
    name: "seeds",
    title: "Two recipes with several seeds each, on the hit rate",
    rows: "seeds, queries, and the seeds' standard deviation",
    method: "1,000 draws a cell. Both recipes hit 60% of queries, or the new one 70%. A seed's luck is the same on every \
             collection. A baseline with one seed is a fixed system, such as BM25. \"Averaged first\" is the paired t \
             test on each query's mean over the seeds. The interval is `eval`'s, of the new recipe.",
    work: Work::Pure,
    measure: seeds,
};

pub(super) const COLLECTIONS: PartPlan = PartPlan {
    name: "suites",
    title: "The macro average of uneven collections",
    rows: "scores, and each collection's queries",
    method: "1,000 draws a cell, with equal macro averages or a gain of 0.1. Where effects cancel, the new system gains \
             0.1 on one collection and loses it on the other. With time-outs, it gains a little on every query and scores \
             0 on 3% of them: no test can see a time-out that the sample lacks, but a requirement leaves room for one. \
             \"Merged\" is the paired t test on all the queries together.",
    work: Work::FullSize,
    measure: collections,
};

pub(super) const TABLE: PartPlan = PartPlan {
    name: "suite-marks",
    title: "A false mark anywhere in a suite's table",
    rows: "differences",
    method: "1,000 tables a cell, of 4 systems on collections of 20, 43, 50 and 100 queries, with 999 resamples. Skewed \
             differences are exponential, with a long tail of losses. For the power, one system gains 0.03 everywhere.",
    work: Work::Pure,
    measure: table,
};

pub(super) const MERGED: PartPlan = PartPlan {
    name: "suite-scifact-dl19",
    title: "SciFact and DL 2019, merged and as a suite",
    rows: "queries",
    method: "nDCG@10 against BM25. The other run stands for a model that was trained on web search and is weak elsewhere: \
             on DL 2019 it is ColBERT-PRF, and on SciFact BM25 over the titles alone.",
    work: Work::Pure,
    measure: merged,
};

const DRAWS: usize = 1000;
const RATE: f64 = 0.6;
const GAIN: f64 = 0.1;
/// The share of the variance behind a score that is neither the query's ease nor the seed's luck.
const NOISE: f64 = 0.3;
const PAIR: [Pair; 1] = [Pair { baseline: 0, run: 1 }];

/// Runs seeded trials, and gives each column the share of them in which it came true.
pub(super) fn tally<const N: usize>(
    sheet: &mut Sheet,
    row: &str,
    columns: [&str; N],
    trial: impl Fn(&mut Rng) -> [bool; N] + Sync,
) {
    let seed = derive_seed(Settings::default().seed, &format!("{row} {}", columns[0]));
    let results: Vec<_> = (0..DRAWS as u64)
        .into_par_iter()
        .panic_fuse()
        .map(|draw| trial(&mut Rng::stream(seed, draw)))
        .collect();
    for (place, column) in columns.into_iter().enumerate() {
        sheet.put(row, column, Figure::share(results.iter().filter(|result| result[place]).count(), DRAWS));
    }
}

pub(super) fn comparer() -> Comparer {
    let Settings { seed, alpha, .. } = Settings::default();
    Comparer::new(seed, alpha)
}

/// The paired t test of the second list against the first.
pub(super) fn t_test(scores: [Vec<f64>; 2]) -> ComparisonVerdict {
    let queries = Clusters::singletons(scores[0].len());
    Comparer { test: Test::T, ..comparer() }.family(&[Panel::new(scores.into(), queries)], &PAIR).readings()
        [0]
    .verdict
}

/// A score with this mean, from a standard normal draw: 0 or 1, or anything between.
pub(super) fn scorer(mean: f64, is_hit: bool) -> impl Fn(f64) -> f64 {
    let shift = normal_quantile(mean);
    move |draw| {
        if is_hit {
            f64::from(draw + shift > 0.0)
        } else {
            normal_cdf(draw + shift * std::f64::consts::SQRT_2)
        }
    }
}

/// Two systems. `means` gives theirs on each collection, and `luck` a seed's share of the normal draw.
fn draw(
    sizes: &[usize],
    seeds: [usize; 2],
    luck: f64,
    is_hit: bool,
    means: impl Fn(usize) -> [f64; 2],
    rng: &mut Rng,
) -> Vec<Vec<Vec<Vec<f64>>>> {
    let spreads = seeds.map(|count| if count > 1 { luck } else { 0.0 });
    let lucks =
        [0, 1].map(|system| (0..seeds[system]).map(|_| spreads[system] * rng.normal()).collect::<Vec<_>>());
    let collection = |(place, &size): (usize, &usize)| {
        let ease: Vec<_> = (0..size).map(|_| (1.0 - NOISE).sqrt() * rng.normal()).collect();
        let system = |system: usize| {
            let (score, noise) =
                (scorer(means(place)[system], is_hit), (NOISE - spreads[system].powi(2)).sqrt());
            let seed =
                |luck: &f64| ease.iter().map(|ease| score(ease + luck + noise * rng.normal())).collect();
            lucks[system].iter().map(seed).collect()
        };
        (0..2).map(system).collect()
    };
    sizes.iter().enumerate().map(collection).collect()
}

fn grid(collections: Vec<Vec<Vec<Vec<f64>>>>) -> Grid {
    let mut grid = Grid::new(collections[0].iter().map(Vec::len).collect());
    collections.into_iter().for_each(|scores| grid.push(scores));
    grid
}

/// The macro average's figures. The t test on single collections is quick, and moves none of them but the adjusted p.
fn macro_figures(grid: &Grid) -> PairedFigures {
    let comparer = Comparer { test: Test::T, requirement: Some(Requirement::Better), ..comparer() };
    comparer.suite(std::slice::from_ref(grid), &PAIR).swap_remove(0).expect("no run is missing")
}

fn is_different(figures: &PairedFigures) -> bool {
    figures.p_value <= Settings::default().alpha
}

fn is_passed(figures: &PairedFigures) -> bool {
    figures.requirement.is_some_and(|check| check.verdict == Verdict::Pass)
}

/// What the workarounds do: each query's mean over the seeds, with all the collections in one list.
fn flattened(grid: &Grid) -> [Vec<f64>; 2] {
    [0, 1]
        .map(|system| grid.strata(system, Scope::Macro).into_iter().flatten().flat_map(unit_means).collect())
}

fn covers(grid: &Grid, truth: f64) -> bool {
    let interval = grid
        .strata(1, Scope::Macro)
        .and_then(|strata| eval::suite_interval(&Measure::default(), &strata, Settings::default()));
    interval.is_some_and(|[low, high]| low <= truth && truth <= high)
}

fn seeds(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    const SETTINGS: [([usize; 2], &[usize], f64); 11] = [
        ([4, 4], &[500], 0.035),
        ([4, 4], &[500], 0.03),
        ([4, 4], &[500], 0.06),
        ([4, 4], &[500], 0.0),
        ([4, 4], &[200], 0.03),
        ([4, 4], &[30], 0.03),
        ([3, 3], &[300, 50, 43], 0.03),
        ([2, 2], &[500], 0.03),
        ([1, 3], &[500], 0.03),
        ([1, 2], &[500], 0.03),
        ([1, 2], &[500], 0.1),
    ];
    // The slope of the normal curve at the rate, which turns a seed's luck into hits.
    let slope = (-normal_quantile(RATE).powi(2) / 2.0).exp() / std::f64::consts::TAU.sqrt();
    for (seeds, sizes, spread) in SETTINGS {
        let row = format!("{} and {}, {}, {spread}", seeds[0], seeds[1], joined(sizes));
        let drawn = |gain: f64, rng: &mut Rng| {
            grid(draw(sizes, seeds, spread / slope, true, |_| [RATE, RATE + gain], rng))
        };
        let columns = ["called different", "averaged first", "passes better", "interval covers"];
        tally(sheet, &row, columns, |rng| {
            let grid = drawn(0.0, rng);
            let figures = macro_figures(&grid);
            [
                is_different(&figures),
                t_test(flattened(&grid)).is_significant(),
                is_passed(&figures),
                covers(&grid, RATE),
            ]
        });
        tally(sheet, &row, ["gain found"], |rng| {
            [macro_figures(&drawn(GAIN, rng)).verdict == ComparisonVerdict::Hit]
        });
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Plain,
    Cancelling,
    TimeOuts,
}

fn collections(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    const TIME_OUTS: f64 = 0.03;
    const SETTINGS: [(&str, bool, Shape, &[usize], f64); 8] = [
        ("graded", false, Shape::Plain, &[300, 43], RATE),
        ("graded, cancelling", false, Shape::Cancelling, &[300, 43], RATE),
        ("graded", false, Shape::Plain, &[5, 8, 300], RATE),
        ("graded, time-outs", false, Shape::TimeOuts, &[300, 43], RATE),
        ("0 or 1, cancelling", true, Shape::Cancelling, &[300, 43], RATE),
        ("0 or 1", true, Shape::Plain, &[10, 300], RATE),
        ("0 or 1", true, Shape::Plain, &[10, 10, 10], RATE),
        ("0 or 1, near the ceiling", true, Shape::Plain, &[20, 50, 200], 0.89),
    ];
    for (name, is_hit, shape, sizes, rate) in SETTINGS {
        let drawn = |gain: f64, rng: &mut Rng| {
            let swing = |place: usize| if shape == Shape::Cancelling { [-GAIN, GAIN][place] } else { 0.0 };
            let mut scores =
                draw(sizes, [1, 1], 0.0, is_hit, |place| [rate, rate + gain + swing(place)], rng);
            for systems in scores.iter_mut().filter(|_| shape == Shape::TimeOuts) {
                let lift = ((rate + gain) / (1.0 - TIME_OUTS) - rate) / (1.0 - rate);
                let new = |old: &f64| if rng.chance(TIME_OUTS) { 0.0 } else { old + lift * (1.0 - old) };
                systems[1][0] = systems[0][0].iter().map(new).collect();
            }
            grid(scores)
        };
        let row = format!("{name}: {}", joined(sizes));
        tally(sheet, &row, ["called different", "merged", "passes better", "interval covers"], |rng| {
            let grid = drawn(0.0, rng);
            let figures = macro_figures(&grid);
            [
                is_different(&figures),
                t_test(flattened(&grid)).is_significant(),
                is_passed(&figures),
                covers(&grid, rate),
            ]
        });
        tally(sheet, &row, ["gain found"], |rng| {
            [macro_figures(&drawn(GAIN, rng)).verdict == ComparisonVerdict::Hit]
        });
    }
    Ok(())
}

fn table(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    const SYSTEMS: usize = 4;
    const SPREAD: f64 = 0.07;
    let (pairs, comparer) = (Pair::with_first(SYSTEMS), Comparer { resamples: 999, ..comparer() });
    type Noise = fn(&mut Rng) -> f64;
    let noises: [(&str, Noise); 3] = [
        ("normal", Rng::normal),
        ("skewed", |rng| 1.0 + (1.0 - rng.uniform()).ln()),
        ("mostly ties", |rng| if rng.chance(0.2) { 2.0 * rng.normal() } else { 0.0 }),
    ];
    for (row, noise) in noises {
        let marked = |gain: f64, rng: &mut Rng| -> Vec<Member> {
            let collection = |size: usize| {
                let old: Vec<_> = (0..size).map(|_| 0.5 + 0.2 * rng.uniform()).collect();
                let system = |system: usize| {
                    let shift = |rng: &mut Rng| {
                        if system == 0 { 0.0 } else { SPREAD * noise(rng) + gain * f64::from(system == 1) }
                    };
                    vec![old.iter().map(|old| old + shift(rng)).collect()]
                };
                (0..SYSTEMS).map(system).collect()
            };
            let grids = [grid([20, 43, 50, 100].map(collection).into())];
            let readings =
                Member::all(&grids, &pairs).into_iter().zip(comparer.suite_readings([&grids; 2], &pairs));
            readings
                .filter(|(_, reading)| reading.is_some_and(|one| one.verdict.is_significant()))
                .map(|(member, _)| member)
                .collect()
        };
        tally(sheet, row, ["a false mark"], |rng| [!marked(0.0, rng).is_empty()]);
        tally(sheet, row, ["macro gain marked", "marked on 100 queries"], |rng| {
            let marked = marked(0.03, rng);
            [Scope::Macro, Scope::Collection(3)]
                .map(|scope| marked.iter().any(|one| one.scope == scope && one.pair.run == 1))
        });
    }
    Ok(())
}

fn merged(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let (options, findings) = (Default::default(), &mut Vec::new());
    let scifact_qrels =
        falsum_data::runs::read_qrels(&sheet.read("scifact/qrels/test.tsv")?, &options, findings)?;
    let (corpus, queries) = (sheet.read("scifact/corpus.jsonl")?, sheet.read("scifact/queries.jsonl")?);
    let search = |columns: &[&str]| {
        let mut request = retrieve::Request::new(retrieve::Method::Bm25);
        request.corpus = Some(retrieve::CorpusInput::Table(TableInput::file(corpus.clone())));
        request.queries = Some(TableInput::file(queries.clone()));
        request.columns.text = columns.iter().map(|&column| column.into()).collect();
        retrieve::run(&request).map(|report| report.run)
    };
    let scifact = [search(&[])?, search(&["title"])?];
    let dl19_qrels =
        falsum_data::runs::read_qrels(&sheet.read("trec-dl19/qrels.dl19-passage.txt")?, &options, findings)?;
    let mut read = |name: &str| -> Result<Run> {
        let mut reader = falsum_data::runs::Reader::new(&options)?;
        let rows = reader.rows(sheet.read(&format!("trec-dl19/runs/{name}.2019.res.gz"))?)?;
        Ok(reader.whole(&rows, &dl19_qrels)?.0)
    };
    let dl19 = [read("BM25")?, read("prf_rank_beta1")?];
    let collection = |qrels: &Qrels, runs: &[Run]| runs.iter().map(|run| vec![scores(qrels, run)]).collect();
    let grids = [grid(vec![collection(&scifact_qrels, &scifact), collection(&dl19_qrels, &dl19)])];

    let [old, new] = flattened(&grids[0]);
    let table = TableInput::memory("merged").with_numbers("old", old)?.with_numbers("new", new)?;
    let merged = compare::run(&compare::Request::of_scores(table))?.comparisons.swap_remove(0).figures;
    let apart = comparer().suite(&grids, &PAIR).into_iter().flatten();
    for (row, figures) in
        ["merged", "macro", "SciFact", "DL 2019"].into_iter().zip([merged].into_iter().chain(apart))
    {
        let queries = figures.wins + figures.ties + figures.losses;
        sheet.put(row, "difference", Figure::number(figures.difference, queries).within(figures.ci));
        sheet.put(row, "verdict", Figure::word(figures.verdict, queries));
    }
    Ok(())
}

/// nDCG@10 on every judged query.
pub(super) fn scores(qrels: &Qrels, run: &Run) -> Vec<f64> {
    let queries: Vec<_> = (0..qrels.queries().len()).collect();
    Evaluation::new(qrels, &JudgedRun::new(run, qrels), &queries).scores(&Measure::default())
}

fn joined(sizes: &[usize]) -> String {
    sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(" + ")
}
