//! Whether a pairwise judge reads the answers or their places. Ties take no part.

use falsum_evidence::{Code, Level};
use falsum_stats::binomial::{at_least, two_sided_test};

use super::{Chance, Check, Share, Winner};

const BIAS: Code = Code::JudgeBias;
const FAIR_SHARES: std::ops::RangeInclusive<f64> = 0.40..=0.60;
const LOCKED: f64 = 0.65;
const NOISY: f64 = 0.35;

/// ⑮ The share of verdicts for the first place. A lopsided share fails only when an exact binomial test at
/// `alpha` rules out chance, so a fair judge fails at most that often.
pub fn position_bias(winners: &[Option<Winner>], alpha: f64) -> Check {
    let firsts = Share::of(winners.iter().copied().filter_map(is_first));
    judge_lean(
        firsts,
        firsts,
        alpha,
        "Unless the better answer does come in that place, the judge favours it.",
    )
}

/// ⑮ on items judged in both orders, where the answers' quality cancels out. An item's two verdicts aren't
/// independent, so the test is McNemar's exact one, on the items where one place won twice.
pub fn position_bias_in_both_orders(
    forward: &[Option<Winner>],
    swapped: &[Option<Winner>],
    alpha: f64,
) -> Check {
    let firsts = Share::of(decided_twice(forward, swapped).flatten());
    let twice = Share::of(decided_twice(forward, swapped).filter(|[a, b]| a == b).map(|[first, _]| first));
    judge_lean(firsts, twice, alpha, "Each answer took both places, so the judge favours a place.")
}

/// `tosses` are the outcomes that a fair judge would give like tosses of a coin.
fn judge_lean(firsts: Option<Share>, tosses: Option<Share>, alpha: f64, if_biased: &str) -> Check {
    let Some(firsts) = firsts else { return Check::without_input(BIAS, "no verdict for either place") };
    let seen = format!("The first place won {firsts} verdicts");
    let p = tosses.map_or(1.0, |tosses| two_sided_test(tosses.count, tosses.of, 0.5));
    let (level, message) = if FAIR_SHARES.contains(&firsts.value()) {
        (Level::Ok, format!("{seen}."))
    } else if p <= alpha {
        (Level::Fail, format!("{seen}, which chance doesn't explain (p ≤ {alpha}). {if_biased}"))
    } else {
        (Level::Warn, format!("{seen}, which chance could explain (p = {p:.3}). Judge more items to tell."))
    };
    Check::of_share(level, BIAS, message, firsts).by_chance(Chance::Known(p))
}

/// ⑱ The share of items where the same place won after the answers changed places.
pub fn swap(forward: &[Option<Winner>], swapped: &[Option<Winner>]) -> Check {
    const CODE: Code = Code::JudgeSwap;
    if forward.len() != swapped.len() {
        return Check::unpaired(CODE, "verdicts", [forward.len(), swapped.len()]);
    }
    let Some(locked) = Share::of(decided_twice(forward, swapped).map(|[a, b]| a == b)) else {
        return Check::without_input(CODE, "no item with a winner in both orders");
    };
    let (level, meaning) = match locked.value() {
        share if share > LOCKED => (Level::Fail, " The judge reads the place, not the answer."),
        share if share > NOISY => {
            (Level::Warn, " A coin gives 50%: count only verdicts that hold both ways.")
        }
        _ => (Level::Ok, ""),
    };
    let message = format!("The same place won both orders on {locked} items.{meaning}");
    Check::of_share(level, CODE, message, locked).by_chance(Chance::Known(at_least(
        locked.count,
        locked.of,
        0.5,
    )))
}

fn is_first(winner: Option<Winner>) -> Option<bool> {
    winner.filter(|&winner| winner != Winner::Tie).map(|winner| winner == Winner::First)
}

/// For each item with a winner in both orders, whether the first place won in each.
fn decided_twice(forward: &[Option<Winner>], swapped: &[Option<Winner>]) -> impl Iterator<Item = [bool; 2]> {
    forward.iter().zip(swapped).filter_map(|(&a, &b)| Some([is_first(a)?, is_first(b)?]))
}
