//! The gate against brute force, which needs no data and no Python.
//!
//! The oracle shares no code with Falsum and knows no closed form. It scores a ranking by the textbook's
//! definition, and averages over every outcome that a null, or the shuffle test, could draw.

use std::collections::{BTreeMap, BTreeSet};

use falsum_stats::Rng;
use falsum_testkit::assert_close;

use crate::support::{Scratch, number};

const MEASURES: [&str; 6] = ["nDCG", "AP", "RR", "P", "R", "Success"];
const SHUFFLES: f64 = 4000.0;

/// The relevant documents of a query, with their grades.
type Gold = BTreeMap<usize, usize>;

fn score(measure: &str, cutoff: usize, ranking: &[usize], gold: &Gold) -> f64 {
    let top = &ranking[..cutoff.min(ranking.len())];
    let hits: Vec<f64> =
        (1..=top.len()).filter(|rank| gold.contains_key(&top[rank - 1])).map(|rank| rank as f64).collect();
    let dcg = |grades: Vec<usize>| -> f64 {
        (1..=cutoff).zip(grades).map(|(rank, grade)| grade as f64 / (rank as f64 + 1.0).log2()).sum()
    };
    let mut ideal: Vec<_> = gold.values().copied().collect();
    ideal.sort_by(|a, b| b.cmp(a));
    match measure {
        "nDCG" => dcg(top.iter().map(|id| gold.get(id).copied().unwrap_or(0)).collect()) / dcg(ideal),
        "AP" => {
            (1..).zip(&hits).map(|(found, rank)| f64::from(found) / rank).sum::<f64>() / gold.len() as f64
        }
        "RR" => hits.first().map_or(0.0, |rank| 1.0 / rank),
        "P" => hits.len() as f64 / cutoff as f64,
        "R" => hits.len() as f64 / gold.len() as f64,
        _ => f64::from(!hits.is_empty()),
    }
}

/// Every list of `length` numbers below `count`, with or without repeats.
fn every_list(count: usize, length: usize, may_repeat: bool) -> Vec<Vec<usize>> {
    (0..length).fold(vec![Vec::new()], |lists, _| {
        let longer = lists.iter().flat_map(|list| (0..count).map(move |next| (list, next)));
        let allowed = longer.filter(|(list, next)| may_repeat || !list.contains(next));
        allowed.map(|(list, next)| [&list[..], &[next]].concat()).collect()
    })
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let values: Vec<_> = values.collect();
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn every_null_and_the_p_value_equal_brute_force() {
    let mut verdicts = BTreeSet::new();
    for case in 0..60 {
        let (mut rng, scratch) = (Rng::stream(15, case as u64), Scratch::new());
        let (measure, cutoff, queries, pool) =
            (MEASURES[case % 6], 1 + rng.below(4), 3 + rng.below(3), 5 + rng.below(3));
        let (mut golds, mut rankings) = (Vec::<Gold>::new(), Vec::<Vec<usize>>::new());
        let (mut qrels, mut run) = (String::new(), String::new());
        for query in 0..queries {
            let (relevant, retrieved) = (1 + rng.below(3), 1 + rng.below(5));
            let fresh: Gold =
                rng.sample(pool, relevant).into_iter().map(|id| (id, 1 + rng.below(3))).collect();
            // Only where golds repeat does null D differ from A and B.
            let gold = if query > 1 && rng.chance(0.3) { golds[0].clone() } else { fresh };
            let reads = case % 5 < 2;
            let ranking = if reads { gold.keys().copied().collect() } else { rng.sample(pool, retrieved) };
            for id in (0..pool).filter(|id| gold.contains_key(id) || id % 2 == query % 2) {
                qrels += &format!("q{query} 0 d{id} {}\n", gold.get(&id).unwrap_or(&0));
            }
            for (rank, id) in ranking.iter().enumerate() {
                run += &format!("q{query} Q0 d{id} {} {} tag\n", rank + 1, 10 - rank);
            }
            golds.push(gold);
            rankings.push(ranking);
        }

        let distinct = Vec::from_iter(BTreeSet::from_iter(golds.iter().cloned()));
        let own: Vec<_> = golds.iter().map(|gold| distinct.binary_search(gold).unwrap()).collect();
        let dealt = |gold_of: &dyn Fn(usize) -> usize| {
            mean(
                (0..queries).map(|query| score(measure, cutoff, &rankings[query], &distinct[gold_of(query)])),
            )
        };
        let (real, kinds) = (dealt(&|query| own[query]), distinct.len());
        let at_random =
            |ranking: &Vec<usize>| mean(golds.iter().map(|gold| score(measure, cutoff, ranking, gold)));
        let nulls = [
            ("A", mean(every_list(kinds, kinds, false).iter().map(|to| dealt(&|query| to[own[query]])))),
            ("B", mean(every_list(kinds, queries, true).iter().map(|drawn| dealt(&|query| drawn[query])))),
            ("C", mean(every_list(pool, cutoff, false).iter().map(at_random))),
            (
                "D",
                mean(every_list(queries, queries, true).iter().map(|from| dealt(&|query| own[from[query]]))),
            ),
        ];
        let shuffles = every_list(queries, queries, false);
        let p = mean(shuffles.iter().map(|from| f64::from(dealt(&|query| own[from[query]]) > real - 1e-12)));

        scratch.write("qrels.txt", qrels).write("run.txt", run);
        let flags = format!("-m {measure}@{cutoff} --pool-size {pool} --shuffles {SHUFFLES}");
        let report = scratch.run(&format!("gate qrels.txt run.txt --json {flags}")).json();
        assert_close(number(&report, "/real_mean"), real, 1e-12);
        for (null, expected) in nulls {
            assert_close(number(&report, &format!("/null_means/{null}")), expected, 1e-10);
            assert_close(number(&report, &format!("/deltas/{null}")), real - expected, 1e-10);
        }
        let ours = number(&report, "/p_value");
        assert_close(ours, p, 4.0 * (p * (1.0 - p) / SHUFFLES).sqrt() + 1.0 / SHUFFLES);
        let margin = nulls.iter().map(|(_, null)| real - null).fold(f64::INFINITY, f64::min);
        if (margin - 0.05).abs() > 1e-9 {
            assert_eq!(report["verdict"] == "PASS", margin > 0.05 && ours <= 0.05, "{report}");
        }
        verdicts.insert(report["verdict"].to_string());
    }
    assert_eq!(verdicts.len(), 3, "the cases must reach every verdict: {verdicts:?}");
}
