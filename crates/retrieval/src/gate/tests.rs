use falsum_evidence::Verdict;
use falsum_stats::{Rng, binomial};
use falsum_testkit::assert_close;
use rayon::prelude::*;

use super::controls::{Synthetic, System};
use super::*;
use crate::RankedHit;

const MEASURES: &str = "nDCG@5, nDCG(dcg=exp-log2)@3, nDCG, AP, AP(rel=2)@4, RR@3, P@4, P@50, R@2, Success@3, \
    Rprec, RBP(p=0.8), SetP, SetR, SetF(beta=2)";

fn measure(name: &str) -> GateMeasure {
    GateMeasure::BuiltIn(name.parse().unwrap())
}

fn quick(shuffles: usize) -> Gate {
    Gate { shuffles: Some(shuffles), ..Gate::new(2026, 0.05) }
}

fn judge_control(synthetic: &Synthetic, system: System, gate: Gate) -> Ruling {
    gate.judge(&synthetic.bench(system), &measure("nDCG@5"), &Pool::Size(synthetic.pool_size())).unwrap()
}

fn rows(rows: &[(&[&str], &str, i32)]) -> Bench {
    let mut bench = Bench::default();
    rows.iter().for_each(|&(retrieved, gold, grade)| bench.add(retrieved, [gold], grade).unwrap());
    bench
}

/// Rankings and graded golds over a pool, with `popular` documents that most of them hold.
fn random_bench(queries: usize, pool: usize, popular: usize, seed: u64) -> Bench {
    let mut rng = Rng::new(seed);
    let documents = |most: usize, rng: &mut Rng| {
        let count = rng.below(most + 1);
        let mut drawn: Vec<_> =
            rng.sample(pool - popular, count).into_iter().map(|id| id + popular).collect();
        drawn.extend((0..popular).filter(|_| rng.chance(0.9)));
        rng.shuffle(&mut drawn);
        drawn.into_iter().map(|id| id.to_string())
    };
    let (mut run, mut qrels) = (crate::Run::default(), crate::QrelsBuilder::default());
    for query in (0..queries).map(|query| query.to_string()) {
        run.add(&query, documents(5, &mut rng).zip((0..).map(|rank: i32| -f64::from(rank)))).unwrap();
        qrels.add_query(&query);
        for document in documents(4, &mut rng) {
            qrels.add(&query, &document, rng.below(4) as f64, None).unwrap();
        }
    }
    Bench::of_run(&qrels.build(), &run, &(0..queries).collect::<Vec<_>>())
}

fn brute_score(measure: &Measure, ranking: &[u32], gold: &[crate::Judgement]) -> f64 {
    let hit = |(document, rank): (&u32, usize)| {
        gold.iter()
            .find(|judged| judged.document == *document)
            .map(|judged| RankedHit { rank, grade: judged.exact_grade() })
    };
    let hits: Vec<_> = ranking.iter().zip(1..).filter_map(hit).collect();
    measure.scorer(gold.iter().map(|judged| judged.grade)).score(&hits, ranking.len())
}

fn ordered_samples(pool: u32, depth: usize) -> Vec<Vec<u32>> {
    (0..depth).fold(vec![Vec::new()], |rankings, _| {
        let longer = |ranking: &Vec<u32>| -> Vec<_> {
            (0..pool)
                .filter(|next| !ranking.contains(next))
                .map(|next| [&ranking[..], &[next]].concat())
                .collect()
        };
        rankings.iter().flat_map(longer).collect()
    })
}

#[test]
fn null_c_is_the_mean_over_every_possible_ranking() {
    let bench = random_bench(8, 6, 0, 1);
    for measure in Measure::parse_list([MEASURES]).unwrap() {
        let ruling = quick(1).judge(&bench, &measure.into(), &Pool::Size(6)).unwrap();
        let rankings = ordered_samples(6, ruling.random_depth);
        let scores = rankings.iter().flat_map(|ranking| {
            bench.judgements.iter().map(move |gold| brute_score(&measure, ranking, gold))
        });
        assert!(ruling.sampled_nulls.is_empty(), "{measure}");
        assert_close(ruling.null_means.random, scores.sum::<f64>() / (8 * rankings.len()) as f64, 1e-12);
    }
}

#[test]
fn rows_too_long_to_keep_give_the_same_means() {
    let bench = random_bench(1900, 4000, 2, 2);
    for name in ["AP", "SetF"] {
        let measure: Measure = name.parse().unwrap();
        let ruling = quick(1).judge(&bench, &measure.into(), &Pool::Seen).unwrap();
        let row = |ranking: &Vec<u32>| {
            bench.judgements.iter().map(|gold| brute_score(&measure, ranking, gold)).sum()
        };
        let rows: Vec<f64> = bench.rankings.par_iter().map(row).collect();
        let own = bench
            .rankings
            .iter()
            .zip(&bench.judgements)
            .map(|(ranking, gold)| brute_score(&measure, ranking, gold));
        assert_close(ruling.null_means.marginal, rows.iter().sum::<f64>() / (1900.0 * 1900.0), 1e-12);
        assert_close(ruling.real_mean, own.sum::<f64>() / 1900.0, 1e-12);
    }
}

#[test]
fn sampled_nulls_centre_on_the_exact_ones() {
    let bench = random_bench(30, 9, 1, 3);
    for measure in Measure::parse_list([MEASURES]).unwrap() {
        let judge =
            |trials| Gate { trials, ..quick(1) }.judge(&bench, &measure.into(), &Pool::Size(9)).unwrap();
        let (exact, sampled) = (judge(None), judge(Some(900)));
        for null in Null::ALL {
            let standard_error = sampled.null_spreads[null].unwrap() / 30.0;
            assert_close(sampled.null_means[null], exact.null_means[null], 4.0 * standard_error + 1e-12);
        }
    }
}

#[test]
fn a_measure_without_a_closed_form_samples_only_c() {
    let ruling = quick(1).judge(&random_bench(30, 9, 1, 3), &measure("ERR@5"), &Pool::Seen).unwrap();
    assert_eq!(ruling.sampled_nulls, [Null::Random]);
}

#[test]
fn a_callers_own_measure_is_sampled_and_agrees_with_the_built_in_one() {
    let bench = Synthetic::new(60, 12, 4).bench(System::Plausible);
    let success = |ranking: &[&str], gold: &[(&str, i32)]| f64::from(u8::from(ranking.contains(&gold[0].0)));
    let gate = Gate { trials: Some(400), ..quick(199) };
    let own = gate.judge(&bench, &OwnMeasure::new("hit", Some(2), success).into(), &Pool::Size(40)).unwrap();
    let built_in = gate.judge(&bench, &measure("Success@2"), &Pool::Size(40)).unwrap();
    assert_eq!(
        (own.verdict, own.real_mean, own.p_value),
        (Verdict::Pass, built_in.real_mean, built_in.p_value)
    );
    assert_eq!(own.null_means.marginal, built_in.null_means.marginal);
    assert_close(own.null_means.random, 2.0 / 40.0, 0.005);

    let broken =
        OwnMeasure::new("nan", None, |ranking, gold| if ranking[0] == gold[0].0 { 1.0 } else { f64::NAN });
    assert!(gate.judge(&bench, &broken.into(), &Pool::Seen).unwrap_err().cause().contains("finite"));
}

#[test]
fn the_ten_broken_systems_fail_and_the_sound_ones_pass() {
    let synthetic = Synthetic::new(500, 12, 2026);
    let judge = |system| judge_control(&synthetic, system, quick(199));
    for system in System::BROKEN {
        assert_eq!(judge(system).verdict, Verdict::Fail, "{}", system.name());
    }
    let constant = judge(System::Constant);
    assert_eq!((constant.deltas.marginal, constant.p_value), (0.0, 1.0));
    assert_eq!(constant.failed_nulls, [Null::Marginal]);

    let (plausible, oracle) = (judge(System::Plausible), judge(System::Oracle));
    assert_eq!((plausible.verdict, oracle.verdict, oracle.real_mean), (Verdict::Pass, Verdict::Pass, 1.0));
    assert!(Null::ALL.iter().all(|&null| oracle.deltas[null] > plausible.deltas[null]));
}

#[test]
fn query_blind_systems_pass_at_most_alpha_of_small_benches() {
    for system in System::BROKEN {
        let judge = |seed: u64| {
            judge_control(
                &Synthetic::new(25, 5 + seed as usize % 8, seed),
                system,
                Gate { seed, ..quick(199) },
            )
        };
        let rulings: Vec<_> = (0..1000).into_par_iter().map(judge).collect();
        let passed = rulings.iter().filter(|ruling| ruling.verdict == Verdict::Pass).count();
        let by_margins = rulings.iter().filter(|ruling| ruling.failed_nulls.is_empty()).count();
        println!("{}: {passed} of 1000 pass, and {by_margins} by the margins alone", system.name());
        assert!(binomial::at_least(passed, 1000, 0.05) > 0.01, "{}: {passed}", system.name());
        if system == System::Random {
            assert!(by_margins > 75, "the margins alone should be too lenient here: {by_margins}");
        }
    }
}

#[test]
fn too_few_queries_are_inconclusive_unless_the_rule_is_the_published_one() {
    let bench = rows(&[(&["a"], "a", 1), (&["b"], "b", 1), (&["c"], "c", 1)]);
    let judge =
        |rule| Gate { rule, ..Gate::new(1, 0.05) }.judge(&bench, &measure("P@1"), &Pool::Seen).unwrap();
    let ruling = judge(Rule::Full);
    assert_eq!((ruling.verdict, ruling.reason), (Verdict::Inconclusive, Reason::CouldBeLuck));
    assert_close(ruling.p_value, 1.0 / 6.0, 0.015);
    assert!(ruling.queries_needed.unwrap() > 3);
    assert_eq!(judge(Rule::Published).verdict, Verdict::Pass);
}

#[test]
fn a_margin_that_no_run_could_reach_is_inconclusive() {
    let bench = Synthetic::new(100, 200, 5).bench(System::Oracle);
    let judge = |rule| Gate { rule, ..quick(99) }.judge(&bench, &measure("P@30"), &Pool::Size(5000)).unwrap();
    let ruling = judge(Rule::Full);
    assert_eq!((ruling.verdict, ruling.reason), (Verdict::Inconclusive, Reason::MarginOutOfReach));
    assert_eq!(ruling.perfect_delta, Some(ruling.deltas.marginal));
    assert_eq!(judge(Rule::Published).verdict, Verdict::Fail);
}

#[test]
fn a_delta_of_exactly_tau_clears_it() {
    let bench = Synthetic::new(100, 12, 6).bench(System::Plausible);
    let judge = |tau| Gate { tau, ..quick(99) }.judge(&bench, &measure("P@1"), &Pool::Size(12)).unwrap();
    let narrowest = Null::ALL.map(|null| judge(0.05).deltas[null]).into_iter().fold(1.0, f64::min);
    assert_eq!(judge(narrowest + 1e-13).verdict, Verdict::Pass);
    assert_eq!(judge(narrowest + 1e-9).reason, Reason::ReadsTooLittle);
}

#[test]
fn a_label_is_one_gold_whatever_its_grade() {
    let bench = rows(&[(&["a"], "a", 1), (&["a"], "a", 2), (&["a"], "a", 3), (&["a"], "b", 1)]);
    let ruling = quick(1).judge(&bench, &measure("nDCG@1"), &Pool::Seen).unwrap();
    assert_eq!(ruling.distinct_golds, 2);
    assert_close(ruling.null_means.uniform, 0.5, 1e-15);
    assert_close(ruling.null_means.marginal, 0.75, 1e-15);
}

/// One query's ruling, for a reranker that returns `reranked` from `given`. Document n has the grade `grades[n]`.
fn judge_reranking(grades: &[i32], given: &[usize], reranked: &[usize], measure: &GateMeasure) -> Reranking {
    let qrels =
        crate::Qrels::from_grades(grades.iter().enumerate().map(|(id, &grade)| ("q", id.to_string(), grade)));
    let run = |ids: &[usize]| crate::Run::from_rankings([("q", ids.iter().map(usize::to_string))]).unwrap();
    let qrels = qrels.unwrap();
    let bench = Bench::of_run(&qrels, &run(reranked), &[0]);
    let candidates = Candidates::of_run(&bench, &qrels, &run(given), &[0]).unwrap();
    quick(4000).judge_reranker(&bench, &candidates, measure, &Pool::Size(100)).unwrap().candidates.unwrap()
}

fn every_order(items: &[usize]) -> Vec<Vec<usize>> {
    if items.is_empty() {
        return vec![Vec::new()];
    }
    let starting_with = |first: usize| {
        let rest = [&items[..first], &items[first + 1..]].concat();
        every_order(&rest).into_iter().map(move |order| [vec![items[first]], order].concat())
    };
    (0..items.len()).flat_map(starting_with).collect()
}

#[test]
fn null_e_agrees_with_scoring_every_order_of_the_candidates() {
    let mut rng = Rng::new(14);
    for case in 0..24 {
        let grades: Vec<_> = (0..10).map(|_| rng.below(7).saturating_sub(3) as i32).collect();
        let gold: Vec<_> =
            grades.iter().zip(0..).map(|(&grade, id)| crate::Judgement::new(id, grade.into())).collect();
        let (given, depth, length) = (rng.sample(10, 8), 2 + case % 4, 1 + rng.below(8));
        let mut reranked = given.clone();
        reranked.swap(0, depth - 1);
        for parsed in Measure::parse_list([MEASURES, "ERR@5"]).unwrap() {
            let score = |order: &[usize]| {
                let ranking = order.iter().chain(&given[depth..]).take(length).map(|&id| id as u32);
                brute_score(&parsed, &ranking.collect::<Vec<_>>(), &gold)
            };
            let scores: Vec<_> = every_order(&given[..depth]).iter().map(|order| score(order)).collect();
            let real = score(&reranked[..depth]);
            let as_high = scores.iter().filter(|&&score| score >= real - 1e-12).count();

            let found = judge_reranking(&grades, &given, &reranked[..length], &parsed.into());
            assert_eq!((found.depth, found.is_exact), (depth, !parsed.to_string().starts_with("ERR")));
            let tolerance = if found.is_exact { 1e-12 } else { 0.02 };
            assert_close(found.shuffled_mean, falsum_stats::mean(&scores).unwrap(), tolerance);
            assert_close(found.p_value, as_high as f64 / scores.len() as f64, 0.035);
            assert_close(found.own_order_mean, score(&given[..depth]), 1e-12);
        }
    }
}

#[test]
fn a_callers_own_measure_gates_a_reranker_as_the_built_in_one_does() {
    let first_is_relevant = |ranking: &[&str], gold: &[(&str, crate::Grade)]| {
        f64::from(u8::from(gold.iter().any(|(id, _)| ranking.first() == Some(id))))
    };
    let own = OwnMeasure::new("own", Some(1), first_is_relevant).into();
    let found = judge_reranking(&[0, 0, 0, 1], &[0, 1, 2, 3], &[3, 2, 1, 0], &own);
    assert_eq!((found.is_exact, found.gain, found.best_order_mean), (false, 1.0, 1.0));
    assert_close(found.shuffled_mean, 0.25, 0.03);
}

#[test]
fn copies_of_a_few_lucky_queries_do_not_pass_and_a_system_that_reads_them_does() {
    let judge = |right: usize| {
        let mut bench = Bench::default();
        for query in (0..8).cycle().take(160) {
            let first = if query < right { query } else { (query + 1) % 8 };
            bench
                .add([first, 10 + query, 20 + query].map(|id| id.to_string()), [query.to_string()], 1)
                .unwrap();
        }
        quick(999).judge(&bench, &measure("P@1"), &Pool::Size(100)).unwrap()
    };
    assert_eq!((judge(2).copies, judge(2).reason), (Some(152), Reason::CouldBeLuck));
    assert_eq!(judge(6).verdict, Verdict::Pass);
}
