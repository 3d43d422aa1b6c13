//! `estimate`'s interval.

use falsum_calibration::estimate::Estimation;
use falsum_calibration::labelling::selection_gap;
use falsum_stats::assisted::Arm;
use falsum_stats::{Clusters, Rng};

use super::world::*;
use super::*;

pub(in crate::catalogue::error_rates) const GRID: PartPlan = PartPlan {
    name: "labels-rates",
    title: "`estimate`'s 95% interval, at rare rates and with few labels",
    rows: "labels, rate and judge",
    method: "1,000 seeded tables a row, each with five rows for every label. The labels are on the rows that `sample` \
             draws, or on random ones. Widths are shares of that of random labels alone. The nearly perfect judge stops \
             95% of the bad and 0.2% of the good.",
    work: Work::FullSize,
    measure: grid,
};

pub(in crate::catalogue::error_rates) const SHAPES: PartPlan = PartPlan {
    name: "labels-shapes",
    title: "`estimate`'s 95% interval, with clusters, slices and blanks",
    rows: "data",
    method: "1,000 seeded tables a row, each with 1,000 rows, 100 labels and the good judge. A row is alike when it \
             takes its cluster's label. `whole` labels the first 100 rows, and so whole clusters. A slice has twice \
             the rate of the rest.",
    work: Work::FullSize,
    measure: shapes,
};

pub(in crate::catalogue::error_rates) const CHOSEN: PartPlan = PartPlan {
    name: "labels-chosen",
    title: "`estimate` on labels that aren't a random sample, and have no design",
    rows: "how 100 rows of 1,000 were chosen",
    method: "1,000 seeded tables a row, of which 15% are bad, with the good judge. `wrong` is how often there is an \
             interval and it misses. `unchecked` is how often it would miss if the choice weren't tested. No test of \
             scores can see a choice that is made by something else, as the last row's partly is.",
    work: Work::FullSize,
    measure: chosen,
};

fn put_rate(sheet: &mut Sheet, row: &str, rate: f64, [rows, labels]: [usize; 2], judge: Judge) {
    let draw = |rng: &mut Rng| three_ways(&[Answers::at_rate(rate, rows, judge, rng)], labels, None, rng);
    put_intervals(sheet, row, rate, &draws(row, draw));
}

pub(super) fn usual(sheet: &mut Sheet) {
    for (row, judge) in [
        ("a good judge", GOOD),
        ("a fair judge", FAIR),
        ("good votes", VOTES),
        ("a useless judge", USELESS),
        ("useless votes", USELESS_VOTES),
    ] {
        put_rate(sheet, row, 0.06, [3000, 300], judge);
    }
}

fn grid(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    let judges = [("good", GOOD), ("votes", VOTES), ("nearly perfect", NEARLY_PERFECT), ("useless", USELESS)];
    let small =
        [10, 30, 100].into_iter().flat_map(|labels| [0.01, 0.06, 0.2, 0.5, 0.9].map(|rate| (labels, rate)));
    for (labels, rate) in small.chain([(300, 0.01), (300, 0.2), (1000, 0.005)]) {
        for (name, judge) in judges {
            put_rate(
                sheet,
                &format!("{labels} labels, {}%, {name}", 100.0 * rate),
                rate,
                [5 * labels, labels],
                judge,
            );
        }
    }
    Ok(())
}

const ROWS: usize = 1000;
const LABELS: usize = 100;

fn shapes(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    type Layout = fn(&mut Rng) -> Vec<usize>;
    let layouts: [(&str, Layout); 4] = [
        ("clusters of 5", |_| (0..ROWS).map(|row| row / 5).collect()),
        ("uneven clusters of about 8", |rng| geometric_clusters(ROWS, 8.0, rng)),
        ("20 clusters", |_| (0..ROWS).map(|row| row % 20).collect()),
        ("one cluster has 30%", |_| (0..ROWS).map(|row| if row % 10 < 3 { 0 } else { row }).collect()),
    ];
    for (name, layout) in layouts {
        for (rate, alike) in [(0.04, 1.0), (0.04, 0.5), (0.3, 1.0), (0.3, 0.5), (0.3, 0.0)] {
            let row = format!("{name}, {}% bad, {}% alike", 100.0 * rate, 100.0 * alike);
            let results = draws(&row, |rng| {
                let of = layout(rng);
                let truth = related(&of, alike, rng).into_iter().map(|draw| f64::from(draw < rate)).collect();
                let (table, clusters) = ([Answers::judged(truth, GOOD, rng)], Clusters::from_labels(of));
                let whole =
                    Chosen { rows: (0..LABELS).collect(), design: None }.estimate(&table, Some(&clusters));
                (
                    three_ways(&table, LABELS, Some(&clusters), rng),
                    interval(whole.as_ref().map(|own| &own.combined)),
                )
            });
            put_intervals(sheet, &row, rate, &results.iter().map(|result| result.0).collect::<Vec<_>>());
            sheet.put(&row, "whole covers", share(&results, |result| covers(result.1, rate)));
        }
    }
    for (size, rate) in [(50, 0.1), (200, 0.1), (200, 0.5), (500, 0.04)] {
        let row = format!("a slice of {size} rows, {}% bad", 100.0 * rate);
        put_intervals(sheet, &row, rate, &draws(&row, |rng| slice(size, rate, rng)));
    }
    for labelled in [12, 50] {
        let row = format!("{labelled} of the 100 labelled, 20% bad");
        let draw = |rng: &mut Rng| {
            let table = [Answers::at_rate(0.2, ROWS, GOOD, rng)];
            let (strata, mut ways) = (strata(&table, LABELS), three_ways(&table, labelled, None, rng));
            let found = Chosen::of_sheet(&table, &strata, &strata.draw(&[], LABELS, rng), labelled)
                .estimate(&table, None);
            ways[0] = interval(found.as_ref().map(|own| &own.combined));
            ways
        };
        put_intervals(sheet, &row, 0.2, &draws(&row, draw));
    }
    let failing: Judge = |bad, rng| if rng.chance(0.5 * bad) { None } else { GOOD(bad, rng) };
    put_rate(sheet, "the judge fails on half the bad, 20% bad", 0.2, [ROWS, LABELS], failing);
    Ok(())
}

/// The slice is the first `size` rows.
fn slice(size: usize, rate: f64, rng: &mut Rng) -> [[f64; 2]; 3] {
    let truth =
        (0..ROWS).map(|row| f64::from(rng.chance(if row < size { rate } else { rate / 2.0 }))).collect();
    let table = [Answers::judged(truth, GOOD, rng)];
    let own: Vec<_> = (0..size).collect();
    let [sampled, random] = [Chosen::by_sample, Chosen::at_random].map(|choose| {
        let Chosen { mut rows, design } = choose(&table, LABELS, rng);
        rows.retain(|&row| row < size);
        Chosen { rows, design: design.map(|design| design.only(&own)) }.estimate(&[table[0].only(&own)], None)
    });
    let (sampled, random) = (sampled.as_ref(), random.as_ref());
    [sampled.map(|own| &own.combined), random.map(|own| &own.combined), random.map(|own| &own.labels_only)]
        .map(interval)
}

fn chosen(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    const RATE: f64 = 0.15;
    /// Given the rows in ascending order of score.
    type Choice = fn(&[usize], &[Answers], &mut Rng) -> Vec<usize>;
    fn some(rows: &[usize], count: usize, rng: &mut Rng) -> Vec<usize> {
        rng.sample(rows.len(), count).into_iter().map(|at| rows[at]).collect()
    }
    fn mixed(ascending: &[usize], high: usize, rng: &mut Rng) -> Vec<usize> {
        [some(&ascending[..850], LABELS - high, rng), some(&ascending[850..], high, rng)].concat()
    }
    let choices: [(&str, Choice); 9] = [
        ("at random", |rows, _, rng| some(rows, LABELS, rng)),
        ("the 60 lowest scores and the 40 highest", |rows, _, _| [&rows[..60], &rows[ROWS - 40..]].concat()),
        ("40 from the top 15%, and 60 from the rest", |rows, _, rng| mixed(rows, 40, rng)),
        ("25 from the top 15%", |rows, _, rng| mixed(rows, 25, rng)),
        ("5 from the top 15%", |rows, _, rng| mixed(rows, 5, rng)),
        ("the 10 highest, and 90 at random", |rows, _, rng| {
            [&some(&rows[..990], 90, rng)[..], &rows[990..]].concat()
        }),
        ("only doubtful scores", |rows, _, rng| some(&rows[600..900], LABELS, rng)),
        ("by `sample`, with its design deleted", |_, table, rng| Chosen::by_sample(table, LABELS, rng).rows),
        ("20 that users complained of, and 80 at random", |rows, table, rng| {
            let bad: Vec<_> = rows.iter().copied().filter(|&row| table[0].truth[row] == 1.0).collect();
            [some(&bad, 20, rng), some(rows, 80, rng)].concat()
        }),
    ];
    for (row, choose) in choices {
        let results = draws(row, |rng| {
            let table = [Answers::at_rate(RATE, ROWS, GOOD, rng)];
            let (mut rows, scores) = ((0..ROWS).collect::<Vec<_>>(), &table[0].scores);
            rows.sort_by(|&a, &b| scores[a].unwrap_or(0.0).total_cmp(&scores[b].unwrap_or(0.0)));
            let labels = table[0].labels(&choose(&rows, &table, rng));
            let arm = Arm::new(&labels, scores);
            let found = Estimation::of_rate(arm, None);
            (
                selection_gap(arm, None, 1).is_some(),
                covers(interval(found.as_ref().map(|own| &own.combined)), RATE),
            )
        });
        sheet.put(row, "inconclusive", share(&results, |&(is_refused, _)| is_refused));
        sheet.put(row, "wrong", share(&results, |&(is_refused, covers)| !is_refused && !covers));
        sheet.put(row, "unchecked", share(&results, |&(_, covers)| !covers));
    }
    Ok(())
}
