//! Whether a figure is possible, and more than chance.

use falsum_evidence::wording::quoted;
use falsum_evidence::{Code, Finding, Level};
use falsum_stats::power::{self, USUAL_POWER};
use falsum_stats::{binomial, mean, normal_quantile, standard_deviation};

use super::case::{Halt, Probed, lacks};
use super::{Case, ROUNDING};
use crate::metric;

/// Above this many items, Wilson's interval stands in for the exact test.
const LARGEST_EXACT_TEST: usize = 10_000;
/// A gain of this share of the metric's range is more often a leak than a discovery.
const TOO_GOOD: f64 = 0.30;
/// The coefficient of variation from which seeds disagree too much.
const UNSTABLE: f64 = 0.10;
/// A figure with more decimals than this was never rounded, and may have been a 32-bit float.
const MOST_ROUNDED_DECIMALS: i32 = 6;

pub(super) fn range(case: &Case) -> Probed {
    let (value, range) = (case.figure("acc")?, case.range());
    let seen = format!("{} runs from {} to {}", quoted(&case.metric), range.low, range.high);
    let (level, message) = match (range.contains(value), case.declared_range()) {
        (true, _) => (Level::Ok, format!("{seen}, and {value} is within that.")),
        (false, Some(_)) => (Level::Fail, format!("{seen}, so {value} is impossible.")),
        (false, None) => (
            Level::Fail,
            format!("By its name, {seen}, so {value} is impossible. Set `metric_range` if that is wrong."),
        ),
    };
    Ok(vec![Finding::new(level, Code::Range, message)])
}

/// Whether a share of `n` items can be told from a known rate, and the evidence in words.
pub(super) fn separates(rate: f64, n: usize, other: f64, alpha: f64) -> (bool, String) {
    let successes = ((rate * n as f64).round_ties_even() as usize).min(n);
    let [low, high] =
        binomial::modified_wilson(successes as f64 / n as f64, n as f64, -normal_quantile(alpha / 2.0));
    let interval = format!("{successes} of {n}, Wilson interval [{low:.3}, {high:.3}]");
    if n > LARGEST_EXACT_TEST {
        return (!(low..=high).contains(&other), interval);
    }
    let p = binomial::two_sided_test(successes, n, other);
    let shown = if p < 0.001 { "p < 0.001".into() } else { format!("p = {p:.3}") };
    (p <= alpha, format!("{interval}, exact {shown}"))
}

pub(super) fn chance(case: &Case) -> Probed {
    if case.is_continuous() {
        return lacks("a share of items; `continuous` checks other metrics");
    }
    let (value, n, baseline) = (case.figure("acc")?, case.sample_size()?, case.baseline()?);
    let (is_separated, evidence) = separates(case.rate(value)?, n, case.rate(baseline)?, case.alpha);
    let (level, verdict, advice) = match (is_separated, case.advantage(value, baseline) > 0.0) {
        (true, true) => (Level::Ok, "beats", ""),
        (true, false) => (Level::Fail, "is worse than", " Check that the labels aren't reversed."),
        (false, _) => (Level::Fail, "can't be told from", " Measure more items."),
    };
    Ok(vec![Finding::new(
        level,
        Code::Chance,
        format!("{value} {verdict} the baseline of {baseline}: {evidence}.{advice}"),
    )])
}

pub(super) fn continuous(case: &Case) -> Probed {
    if !case.is_continuous() && case.inputs.has("n") {
        return lacks("an average with its `std`; `chance` checks a share");
    }
    let (value, baseline) = (case.figure("acc")?, case.baseline()?);
    let gain = case.advantage(value, baseline);
    let seen = |verb| format!("{value} {verb} the baseline of {baseline}");
    let (level, message) = match case.inputs.fields().number("std").map(|spread| gain / spread) {
        _ if gain <= 0.0 => (Level::Fail, format!("{}.", seen("is no better than"))),
        Some(effect) if effect < 1.0 - ROUNDING => (
            Level::Warn,
            format!("{} by only {effect:.2} standard deviations, which may be noise.", seen("beats")),
        ),
        Some(effect) => (Level::Ok, format!("{} by {effect:.2} standard deviations.", seen("beats"))),
        None => (
            Level::Ok,
            format!("{}. Weigh that against the noise: give `n` for a share, or `std`.", seen("beats")),
        ),
    };
    Ok(vec![Finding::new(level, Code::Continuous, message)])
}

pub(super) fn seeds(case: &Case) -> Probed {
    let finding = |level, message: String| Ok(vec![Finding::new(level, Code::Seeds, message)]);
    let results = case
        .inputs
        .fields()
        .list("seed_results")
        .iter()
        .map(|result| result.as_f64().filter(|result| result.is_finite()));
    let results: Vec<f64> = results.collect::<Option<_>>().ok_or(Halt::NotFinite("seed_results"))?;
    let (Some(mean), Some(spread)) = (mean(&results), standard_deviation(&results)) else {
        return finding(
            Level::Warn,
            "Fewer than two seeds can't show that a result is stable. Run more.".into(),
        );
    };
    let count = results.len();
    match case.baseline() {
        Ok(baseline) => {
            let losers = results.iter().filter(|&&result| case.advantage(result, baseline) <= 0.0).count();
            if losers > 0 {
                return finding(
                    Level::Fail,
                    format!("{losers} of {count} seeds do no better than the baseline of {baseline}."),
                );
            }
        }
        Err(Halt::Lacks(_)) => {}
        Err(halt) => return Err(halt),
    }
    let seen = format!("{count} seeds have a mean of {mean:.4} and a standard deviation of {spread:.4}");
    match spread > 0.0 && spread / mean.abs() >= UNSTABLE - ROUNDING {
        true => finding(Level::Warn, format!("{seen}, a tenth of the mean or more. Report the spread too.")),
        false => finding(Level::Ok, format!("{seen}.")),
    }
}

pub(super) fn too_good(case: &Case) -> Probed {
    let (whole, baseline) = (case.whole()?, case.baseline()?);
    let gain = whole * case.advantage(case.rate(case.figure("acc")?)?, case.rate(baseline)?);
    let seen = format!("The gain over the baseline of {baseline} is {gain:+.3}");
    Ok(vec![match gain / whole >= TOO_GOOD - ROUNDING {
        true => Finding::warn(
            Code::TooGood,
            format!("{seen}, which is suspiciously large. Rule out a leak or a bug."),
        ),
        false => Finding::ok(Code::TooGood, format!("{seen}, which isn't suspiciously large.")),
    }])
}

pub(super) fn power(case: &Case) -> Probed {
    let (n, effect, alpha) = (case.sample_size()?, case.figure("min_detectable_effect")?, case.alpha);
    let (needed, chance) = if case.is_continuous() {
        (power::pairs_needed(effect / case.figure("std")?, alpha, USUAL_POWER), String::new())
    } else {
        let baseline = case.rate(case.baseline()?)?;
        let rate = (baseline + case.advantage(effect, 0.0) / case.whole()?).clamp(0.0, 1.0);
        let chance = format!(", which have {:.1}%", 100.0 * power::of_trials(n, baseline, rate, alpha));
        (power::trials_needed(baseline, rate, alpha, USUAL_POWER), chance)
    };
    let Some(needed) = needed else {
        return Ok(vec![Finding::warn(
            Code::Power,
            format!("No number of items could show a gain of {effect} here."),
        )]);
    };
    let seen =
        format!("A gain of {effect} takes {needed} items to find with 80% power. There are {n}{chance}");
    Ok(vec![match n < needed {
        true => Finding::warn(Code::Power, format!("{seen}, so a real gain could be missed.")),
        false => Finding::ok(Code::Power, format!("{seen}.")),
    }])
}

/// Brown and Heathers' GRIM test (2017): a mean of N whole numbers is some k/N. A value halfway
/// between two roundings may go either way, since people and programs round it differently.
pub(super) fn grim(case: &Case) -> Probed {
    let (value, items) = (case.figure("acc")?, case.inputs.count("items"));
    let is_counted = if items.is_some() { Some(true) } else { metric::is_counted(&case.metric) };
    if is_counted == Some(false) || (items.is_none() && case.is_continuous()) {
        return lacks("a metric that counts items, or `items` for a mean of whole numbers");
    }
    if items.is_none() {
        case.rate(value)?;
    }
    let count = case.inputs.count("n").unwrap_or(0) as f64 * items.unwrap_or(1) as f64;
    if count == 0.0 {
        return Ok(vec![Finding::warn(
            Code::Grim,
            "There are no items, so no figure is possible. Check `n`.",
        )]);
    }
    let written = case.inputs.written("acc").unwrap_or_default();
    let decimals =
        case.inputs.count("decimals").map_or_else(|| decimals_in(written), |given| given.min(300) as i32);
    let error = if decimals > MOST_ROUNDED_DECIMALS { f64::from(f32::EPSILON) } else { 1e-12 };
    let step = case.range().whole().unwrap_or(1.0) / count;
    let nearest = (value / step).round();
    let seen = format!("{nearest}/{count} gives {:.*}", decimals.clamp(0, 15) as usize + 1, nearest * step);
    let is_possible = (nearest * step - value).abs() <= 0.5 * 0.1f64.powi(decimals) + error * value.abs();
    let impossible = format!("No whole count gives {written}: at the nearest, {seen}.");
    Ok(vec![match (is_possible, is_counted) {
        (true, _) => Finding::ok(Code::Grim, format!("{written} is possible: {seen}.")),
        (false, Some(_)) => {
            Finding::fail(Code::Grim, format!("{impossible} The figure or `n` is misreported."))
        }
        (false, None) => Finding::warn(
            Code::Grim,
            format!("{impossible} If {} counts items, it is misreported.", quoted(&case.metric)),
        ),
    }])
}

/// The decimals of a number as written: 2 for `0.70` and for `7.0e-1`.
fn decimals_in(written: &str) -> i32 {
    let (digits, exponent) = written.split_once(['e', 'E']).unwrap_or((written, "0"));
    let after_point = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len().min(300) as i32);
    after_point.saturating_sub(exponent.parse().unwrap_or(0))
}
