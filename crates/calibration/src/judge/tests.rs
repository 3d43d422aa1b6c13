use falsum_evidence::Level::{Fail, Ok, Warn};
use falsum_testkit::assert_close;

use super::Winner::{First, Second, Tie};
use super::*;

fn winners(codes: &[i32]) -> Vec<Option<Winner>> {
    codes.iter().map(|&code| Winner::from_code(code.into())).collect()
}

fn firsts(count: usize, of: usize) -> Vec<Option<Winner>> {
    (0..of).map(|item| Some(if item < count { First } else { Second })).collect()
}

fn scores(values: &[i32]) -> Vec<Option<f64>> {
    values.iter().map(|&value| Some(value.into())).collect()
}

#[test]
fn nothing_to_check_is_a_warning() {
    let checks = [
        parsing::<u8>([]),
        consistency([[Some(1), None]]),
        position_bias(&[None, Some(Tie)], 0.05),
        inter_rater([(Some(1), None)]),
        score_sanity::<u8>([None]),
        swap(&[], &[]),
        transitivity([("a", "b", None)]),
        ranking_stability(&[], &[], 1),
    ];
    assert!(checks.iter().all(|check| check.finding.level == Warn && check.figure.is_none()), "{checks:?}");
}

#[test]
fn unparsed_verdicts_warn_above_a_tenth_and_fail_when_they_are_all() {
    let level = |unparsed| parsing((0..10).map(|item| (item >= unparsed).then_some(()))).finding.level;
    assert_eq!([1, 2, 9, 10].map(level), [Ok, Warn, Warn, Fail]);
}

#[test]
fn more_than_a_fifth_of_flips_fails() {
    let level = |flips| consistency((0..5).map(|item| [Some(true), None, Some(item >= flips)])).finding.level;
    assert_eq!([0, 1, 2].map(level), [Ok, Ok, Fail]);
}

#[test]
fn an_unparsed_verdict_is_no_win_for_the_second_place() {
    let check = position_bias(&winners(&[0, 1, 0, 1, -1, -1, -1, -1, -1, -1]), 0.05);
    assert_eq!((check.finding.level, check.figure, check.of), (Ok, Some(0.5), 4));
}

#[test]
fn a_fair_judge_fails_at_most_alpha_of_the_time() {
    for items in 1..=60 {
        let mut chance = 0.5f64.powi(items as i32);
        let mut fails = 0.0;
        for count in 0..=items {
            fails += chance * f64::from(position_bias(&firsts(count, items), 0.05).finding.level == Fail);
            chance *= (items - count) as f64 / (count + 1) as f64;
        }
        assert!(fails <= 0.05, "{fails} at {items} items");
    }
    let level = |(count, of)| position_bias(&firsts(count, of), 0.05).finding.level;
    assert_eq!(
        [(7, 10), (9, 10), (1, 10), (600, 1000), (601, 1000)].map(level),
        [Warn, Fail, Fail, Ok, Fail]
    );
}

#[test]
fn both_orders_tell_a_better_system_from_a_favoured_place() {
    let (all_first, all_second) = (firsts(20, 20), firsts(0, 20));
    assert_eq!(position_bias_in_both_orders(&all_first, &all_second, 0.05).finding.level, Ok);
    assert_eq!(position_bias_in_both_orders(&all_first, &all_first, 0.05).finding.level, Fail);
    // Eight verdicts for one place, but only four independent items: p is 1/8.
    assert_eq!(position_bias_in_both_orders(&firsts(4, 4), &firsts(4, 4), 0.05).finding.level, Warn);
}

#[test]
fn kappa_sets_the_level_of_agreement() {
    let check = |pairs: &[(u8, u8)]| inter_rater(pairs.iter().map(|&(a, b)| (Some(a), Some(b))));
    let fair = check(&[(0, 0), (0, 1), (0, 0), (1, 1), (1, 0), (1, 1)]);
    let opposed = check(&[(0, 1), (1, 0), (0, 1), (1, 0), (0, 1)]);
    assert_eq!([fair.finding.level, opposed.finding.level], [Warn, Fail]);
    assert_close(fair.figure.unwrap(), 1.0 / 3.0, 1e-12);
    assert_close(opposed.figure.unwrap(), -0.923, 5e-4);
    assert_eq!(check(&[(1, 1); 3]).figure, Some(1.0));
    assert_eq!(check(&[(0, 0), (1, 1)]).finding.level, Fail);
}

#[test]
fn a_kappa_exactly_on_a_threshold_gets_the_better_level() {
    let level = |agreed| inter_rater((0..20).map(|n| (Some(n % 2), Some((n + i32::from(n >= agreed)) % 2))));
    assert_eq!([12, 14].map(|agreed| level(agreed).finding.level), [Warn, Ok]);
}

#[test]
fn evenly_spread_scores_pass_however_many_there_are() {
    assert_eq!(score_sanity((0..200).map(|item| Some(item % 10))).finding.level, Ok);
    assert_eq!(score_sanity((0..20).map(|item| Some(item == 0))).finding.level, Warn);
    assert_eq!(score_sanity([Some(8.0); 20]).finding.level, Fail);
}

#[test]
fn verdicts_that_stay_in_their_place_fail_the_swap() {
    let level = |locked| swap(&firsts(20, 20), &firsts(locked, 20)).finding.level;
    assert_eq!([7, 8, 13, 14].map(level), [Ok, Warn, Warn, Fail]);
    assert_eq!(swap(&winners(&[0, -1, -1]), &winners(&[1, -1, 0])).of, 1);
    assert_eq!(swap(&winners(&[0, 1]), &winners(&[1])).finding.level, Fail);
}

#[test]
fn a_circle_of_majorities_fails_and_is_named() {
    let chain = [("a", "z", Some(First)), ("a", "b", Some(First)), ("c", "b", Some(Second))];
    let with =
        |more: &[(&'static str, &'static str, Option<Winner>)]| transitivity([&chain, more].concat()).finding;
    assert_eq!(with(&[("a", "c", Some(First))]).level, Ok);
    assert_eq!(with(&[("c", "a", Some(First)), ("a", "c", Some(First))]).level, Ok);
    assert!(with(&[("c", "a", Some(First))]).message.ends_with("`a` beats `b` beats `c` beats `a`."));
    assert_eq!(transitivity([("a", "b", Some(First))]).finding.level, Warn);
}

#[test]
fn a_very_long_circle_is_found_and_shown_briefly() {
    let names: Vec<_> = (0..20_000).map(|system| system.to_string()).collect();
    let next = names.iter().cycle().skip(1);
    let finding = transitivity(names.iter().zip(next).map(|(a, b)| (&**a, &**b, Some(First)))).finding;
    assert!(finding.level == Fail && finding.message.len() < 300, "{finding:?}");
}

#[test]
fn a_lead_must_survive_resampling() {
    let clear = ranking_stability(&scores(&[9, 8, 9, 9, 8]), &scores(&[3, 2, 3, 2, 3]), 1);
    assert_eq!((clear.finding.level, clear.figure), (Ok, Some(1.0)));
    let noisy = ranking_stability(&scores(&[5, 9, 1, 8, 2, 7, 3]), &scores(&[6, 1, 9, 2, 8, 3, 7]), 1);
    assert_eq!(noisy.finding.level, Fail);
    assert_close(noisy.figure.unwrap(), 0.5, 0.06);
    // The lead survives when either of two items is drawn: 1 − (4/6)⁶.
    let thin = ranking_stability(&scores(&[0; 6]), &scores(&[1, 1, 0, 0, 0, 0]), 1);
    assert_eq!(thin.finding.level, Warn);
    assert_close(thin.figure.unwrap(), 0.9122, 0.03);
}

#[test]
fn totals_that_differ_only_by_rounding_are_equal() {
    let check = ranking_stability(&[Some(0.1 + 0.2); 5], &[Some(0.3); 5], 1);
    assert_eq!((check.finding.level, check.figure), (Fail, None));
}

#[test]
fn a_fair_judge_seldom_fails_in_any_slice_and_a_biased_slice_still_does() {
    let checks = |winners: &[Option<Winner>]| [position_bias(winners, 0.05), score_sanity(winners.to_vec())];
    let fails = |winners: &[Option<Winner>], size: usize| {
        let mut slices: Vec<_> = winners.chunks(size).flat_map(checks).collect();
        allow_for_chance(&checks(winners), &mut slices, 0.05);
        slices.iter().any(|check| check.finding.level == Fail)
    };
    let tosses = |seed, count| -> Vec<_> {
        let mut rng = falsum_stats::Rng::new(seed);
        (0..count).map(|_| Some(if rng.chance(0.5) { First } else { Second })).collect()
    };
    for size in [3, 30] {
        let failed = (0..200).filter(|&seed| fails(&tosses(seed, 30 * size), size)).count();
        assert!(failed <= 10, "{failed} of 200 with slices of {size}");
    }
    assert!(fails(&[tosses(1, 870), firsts(27, 30)].concat(), 30));
}
