//! The intervals and tests of `judge agree` and `judge check`.

use falsum_calibration::grades::{self, Concord, Grading, Pair, Scale};
use falsum_calibration::judge::{self, Check, Winner};
use falsum_evidence::Level;
use falsum_stats::agreement::kendall_tau;
use falsum_stats::{Bootstrap, Rng};

use super::population::{Design, Population, Shared};
use super::tally::{Stated, alpha, draws, put_worst, share, stated, tallies};
use crate::catalogue::prelude::*;

const DRAWS: usize = 1000;

/// Graders who each see an item's worth through their own noise.
#[derive(Clone, Copy)]
struct Graders {
    name: &'static str,
    scale: Scale,
    /// Where one grade ends and the next begins.
    cuts: &'static [f64],
    noise: f64,
    /// How often a grader's grade has nothing to do with the item.
    slips: f64,
}

const GRADERS: [Graders; 7] = [
    Graders { name: "yes or no", scale: Scale::Ordinal(2), cuts: &[0.2], noise: 0.5, slips: 0.0 },
    Graders { name: "a rare yes", scale: Scale::Ordinal(2), cuts: &[1.7], noise: 0.5, slips: 0.0 },
    Graders { name: "nearly perfect", scale: Scale::Ordinal(2), cuts: &[0.0], noise: 0.0, slips: 0.02 },
    Graders {
        name: "0 to 3, mostly 0",
        scale: Scale::Ordinal(4),
        cuts: &[0.5, 1.2, 2.0],
        noise: 0.8,
        slips: 0.0,
    },
    Graders {
        name: "1 to 5, with slips",
        scale: Scale::Ordinal(5),
        cuts: &[-2.0, -1.3, -0.7, 0.0],
        noise: 0.2,
        slips: 0.05,
    },
    Graders { name: "three words", scale: Scale::Nominal(3), cuts: &[0.0, 1.6], noise: 0.6, slips: 0.0 },
    Graders { name: "measurements", scale: Scale::Measured, cuts: &[], noise: 0.6, slips: 0.05 },
];

/// The reference's grade, and three equally good judges'.
type Row = [f64; 4];

impl Graders {
    fn grade(self, worth: f64, shared: Shared, rng: &mut Rng) -> f64 {
        let noise = self.noise * (0.3 * shared.difficulty).exp();
        let seen = if rng.chance(self.slips) { rng.normal() } else { worth + noise * rng.normal() };
        if self.cuts.is_empty() { seen } else { self.cuts.partition_point(|&cut| cut < seen) as f64 }
    }

    fn population(self, name: &str, design: Design) -> Population<Row> {
        Population::new(name, design, |shared, rng| {
            let worth = rng.normal() + 0.4 * shared.badness;
            [(); 4].map(|()| self.grade(worth, shared, rng))
        })
    }

    fn judges(self, rows: &[Row], count: usize) -> Vec<(&'static str, Grading)> {
        let pairs = |at: usize| {
            rows.iter().zip(0..).map(|(all, row)| Pair { row, grades: [all[0], all[at]] }).collect()
        };
        let judge = |(name, at)| (name, Grading { scale: self.scale, pairs: pairs(at) });
        ["a", "b", "c"].into_iter().zip(1..=count).map(judge).collect()
    }

    fn raters(self, rows: &[Row], clusters: Option<&[u32]>) -> Concord {
        let items: Vec<_> = (0..).zip(rows.iter().map(|row| row[..3].to_vec())).collect();
        grades::among_raters(&items, self.scale, clusters, alpha())
    }
}

fn each(names: [&'static str; 4], found: Concord, truth: Concord) -> [Stated; 4] {
    let [found, truth] = [found, truth].map(|it| [it.agreement, it.kappa, it.alpha, it.spearman]);
    [0, 1, 2, 3].map(|at| stated(names[at], found[at], truth[at]))
}

pub(super) fn agreement(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for design in Design::ALL {
        let of_kind = |graders: Graders| {
            let name = format!("{}, {}", graders.name, design.name);
            let population = graders.population(&name, design);
            let figures = |rows: &[Row], clusters: Option<&[u32]>| {
                let judges = graders.judges(rows, 2);
                let gaps = grades::gaps(&judges, clusters, alpha());
                (judges[0].1.concord(clusters, alpha()), graders.raters(rows, clusters), gaps)
            };
            let truth = figures(&population.rows(), None);
            let draw = |rng: &mut Rng| {
                let (rows, clusters) = population.sample(rng);
                let (judge, raters, gaps) = figures(&rows, clusters.as_deref());
                let gap = |(figure, name)| {
                    let [found, truth] =
                        [&gaps, &truth.2].map(|gaps| gaps.iter().find(|gap| gap.figure == figure));
                    (name, found.and_then(|gap| gap.ci), truth.map(|gap| gap.difference))
                };
                [
                    each(["same grade", "κ", "α", "ρ"], judge, truth.0),
                    each(["raters' same grade", "raters' κ", "raters' α", "raters' ρ"], raters, truth.1),
                    [
                        ("agreement", "gap in same grade"),
                        ("kappa", "gap in κ"),
                        ("alpha", "gap in α"),
                        ("spearman", "gap in ρ"),
                    ]
                    .map(gap),
                ]
                .concat()
            };
            (graders.name.to_owned(), tallies(&name, DRAWS, draw))
        };
        put_worst(sheet, design.name, &GRADERS.map(of_kind));
    }
    Ok(())
}

pub(super) fn tests(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for design in [Design::ALL[0], Design::ALL[1], Design::USUAL, Design::ALL[5]] {
        for graders in [GRADERS[0], GRADERS[1], GRADERS[3], GRADERS[6]] {
            let row = format!("{}, {}", graders.name, design.name);
            let population = graders.population(&row, design);
            let figure = if graders.cuts.len() == 1 { "kappa" } else { "spearman" };
            let found = draws(&row, DRAWS, |rng| {
                let (mut rows, clusters) = population.sample(rng);
                let winners = |rows: &[Row], count| -> Vec<_> {
                    let gaps = grades::gaps(&graders.judges(rows, count), clusters.as_deref(), alpha());
                    gaps.into_iter().filter(|gap| gap.figure == figure).filter_map(|gap| gap.better).collect()
                };
                let is_false = !winners(&rows, 3).is_empty();
                for row in &mut rows {
                    if rng.chance(0.5) {
                        row[2] = graders.grade(rng.normal(), Shared::default(), rng);
                    }
                }
                [is_false, winners(&rows, 2) == ["a"]]
            });
            for (at, column) in ["false gap", "real gap found"].into_iter().enumerate() {
                sheet.put(&row, column, Figure::share(found.iter().filter(|draw| draw[at]).count(), DRAWS));
            }
        }
    }
    Ok(())
}

/// One item's verdict, its repeat, a second judge's, and the two systems that it is between.
type Verdicts = ([Option<Winner>; 3], [&'static str; 2]);

/// A judge that takes the first place with this chance. It changes 5% of its verdicts when asked again, and
/// a second judge differs on 10%.
fn verdicts(first: f64, rng: &mut Rng) -> Verdicts {
    let winner = if rng.chance(first) { Winner::First } else { Winner::Second };
    let again = |flips| Some(if rng.chance(flips) { winner.mirrored() } else { winner });
    ([0.0, 0.05, 0.1].map(again), [["a", "b"], ["b", "c"], ["c", "a"]][rng.below(3)])
}

fn checks(items: &[Verdicts], has_more: bool) -> Vec<Check> {
    let winners: Vec<_> = items.iter().map(|item| item.0[0]).collect();
    let mut checks = vec![judge::position_bias(&winners, alpha()), judge::score_sanity(winners)];
    if has_more {
        checks.push(judge::consistency(items.iter().map(|item| &item.0[..2])));
        checks.push(judge::inter_rater(items.iter().map(|item| (item.0[0], item.0[2]))));
        checks.push(judge::transitivity(items.iter().map(|(winners, [a, b])| (*a, *b, winners[0]))));
    }
    checks
}

pub(super) fn slices(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for (count, size) in [(2, 30), (5, 10), (30, 3), (30, 30), (5, 100)] {
        let row = format!("{count} slices of {size}");
        let fails = |first_in_one: f64, has_more: bool, rng: &mut Rng| {
            let item = |at| verdicts(if at < size { first_in_one } else { 0.5 }, rng);
            let items: Vec<_> = (0..count * size).map(item).collect();
            let whole = checks(&items, has_more);
            let mut slices: Vec<_> = items.chunks(size).flat_map(|slice| checks(slice, has_more)).collect();
            judge::allow_for_chance(&whole, &mut slices, alpha());
            // Of the checks on all the rows, only that of position is a test.
            slices.iter().chain(&whole[..1]).any(|check| check.finding.level == Level::Fail)
        };
        sheet.put(&row, "false FAIL", share(&row, DRAWS, |rng| fails(0.5, false, rng)));
        sheet.put(&row, "false FAIL, five checks", share(&row, DRAWS, |rng| fails(0.5, true, rng)));
        sheet.put(&row, "a biased slice found", share(&row, DRAWS, |rng| fails(0.9, false, rng)));
    }
    Ok(())
}

pub(super) fn whole_tables(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for items in [10, 30, 120, 1000] {
        let row = format!("{items} items");
        let winners = |first, rng: &mut Rng| Vec::from_iter((0..items).map(|_| verdicts(first, rng).0[0]));
        for (column, first) in [("false bias", 0.5), ("bias found", 0.75)] {
            let once = |rng: &mut Rng| judge::position_bias(&winners(first, rng), alpha());
            let twice = |rng: &mut Rng| {
                judge::position_bias_in_both_orders(&winners(first, rng), &winners(first, rng), alpha())
            };
            sheet.put(&row, column, share(&row, DRAWS, |rng| once(rng).finding.level == Level::Fail));
            let fails = share(&row, DRAWS, |rng| twice(rng).finding.level == Level::Fail);
            sheet.put(&row, format!("{column}, both orders"), fails);
        }
        for (column, lead) in [("false stable lead", 0.0), ("lead found", 0.5)] {
            let is_stable = |rng: &mut Rng| {
                let mut stars = |mean: f64| {
                    Vec::from_iter((0..items).map(|_| Some((mean + rng.normal()).round().min(5.0))))
                };
                let (first, second) = (stars(4.0 + lead), stars(4.0));
                judge::ranking_stability(&first, &second, rng.bits()).finding.level == Level::Ok
            };
            sheet.put(&row, column, share(&row, DRAWS, is_stable));
        }
    }
    Ok(())
}

pub(super) fn orders(_: &Lab, sheet: &mut Sheet) -> Result<()> {
    for (systems, queries) in [(3, 10), (5, 25), (5, 100), (20, 25)] {
        for (kind, spread) in [("close", 0.03), ("far apart", 0.15)] {
            let row = format!("{systems} systems {kind}, {queries} queries");
            let draw = |rng: &mut Rng| {
                let trusted = Vec::from_iter((0..systems).map(|_| spread * rng.normal()));
                let judged = Vec::from_iter(trusted.iter().map(|mean| mean + 0.4 * spread * rng.normal()));
                let mut sides = [Vec::new(), Vec::new()];
                for means in trusted.iter().zip(&judged) {
                    let shared = Vec::from_iter((0..queries).map(|_| 0.15 * rng.normal()));
                    for (side, mean) in sides.iter_mut().zip([means.0, means.1]) {
                        side.push(shared.iter().map(|shared| mean + shared + 0.1 * rng.normal()).collect());
                    }
                }
                let bootstrap = Bootstrap::new(rng.bits(), alpha()).with_resamples(200);
                let found = grades::order_of_systems(
                    &sides,
                    &|scores| falsum_stats::mean(scores).unwrap_or_default(),
                    bootstrap,
                );
                vec![("τ", found.and_then(|tau| tau.ci), kendall_tau(&trusted, &judged))]
            };
            let tally = tallies(&row, DRAWS, draw)["τ"];
            sheet.put(&row, "misses", tally.misses()).put(&row, "width", tally.mean_width());
        }
    }
    Ok(())
}
