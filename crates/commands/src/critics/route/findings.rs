//! Why a policy was refused, and what a certified one doesn't promise.

use falsum_calibration::VOTE_THRESHOLD;
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Finding};

use super::fit::Fitted;
use super::{FitReport, Promise};

pub(super) fn of_fit(fitted: &Fitted, report: &FitReport) -> Vec<Finding> {
    let verdict = if report.certified { certified(report) } else { refused(fitted, report) };
    let others = [
        older_policy(fitted, report),
        rare_class(fitted),
        off_centre(fitted, report),
        dropped(report),
        prices(fitted, report),
        no_saving(report),
    ];
    [verdict].into_iter().chain(others.into_iter().flatten()).chain(unscored(fitted)).collect()
}

/// A share as a percentage, to the digits that people write.
pub(super) fn percent(share: f64) -> String {
    let digits = format!("{:.2}", 100.0 * share);
    match digits.trim_end_matches('0').trim_end_matches('.') {
        "0" | "100" => format!("{}%", (100.0 * share) as f32),
        rounded => format!("{rounded}%"),
    }
}

fn certified(report: &FitReport) -> Finding {
    let Promise { max_error, max_missed, confidence, .. } = report.promise;
    let misses = max_missed.map(|limit| format!(", and at most {} of bad items pass", percent(limit)));
    let message = format!(
        "With {} confidence, at most {} of this policy's decisions are wrong{}, on items like these. No more \
         labels are needed.",
        percent(confidence),
        percent(max_error),
        misses.unwrap_or_default(),
    );
    Finding::ok(Code::Certified, message)
}

fn refused(fitted: &Fitted, report: &FitReport) -> Finding {
    let (promise, labelled) = (report.promise, report.learned_from + report.tested_on);
    let Some(needed) = report.labels_needed else {
        let message = format!(
            "No policy is certified, and nothing here suggests that more than these {labelled} labels would \
             help: the cascades that were tried break a bound. Try a better critic, or a looser bound."
        );
        return Finding::warn(Code::OutOfReach, message);
    };
    let unforced = if fitted.request.learn_share == Some(0.0) { " and without `--learn-share`" } else { "" };
    if let Some(attempt) = report.next_attempt.filter(|_| needed == labelled) {
        let message = format!(
            "The critic was taken at its word, with 0.5 between pass and stop. Fit again with `--attempt \
             {attempt}`{unforced}, which learns its thresholds and meets a stricter test."
        );
        return Finding::warn(Code::ThresholdsNotLearned, message);
    }
    let advice = match (report.next_attempt, report.next_attempt == report.attempt) {
        (Some(attempt), false) => format!(
            "Label random items up to {needed} in all, then fit again with `--attempt {attempt}`{unforced}. That holds the \
             new fit to a stricter test, since trying again is another chance to be certified by luck. The number \
             allows for it, and assumes that the rates seen hold."
        ),
        _ => format!(
            "At {} confidence, {} takes at least {} decided {} without an error. There is none so far: label \
             random items up to {needed} in all, and fit again in the same way.",
            percent(promise.confidence),
            percent(promise.max_error),
            fitted.problem.tested().promise.fewest_trials(promise.max_error),
            if report.clusters.is_some() { "clusters" } else { "items" },
        ),
    };
    let clusters = report.clusters.map(|_| " Add new clusters: more rows of the same ones tell less.");
    Finding::warn(Code::TooFewLabels, advice + clusters.unwrap_or_default())
}

fn older_policy(fitted: &Fitted, report: &FitReport) -> Option<Finding> {
    let path = fitted.request.output.as_deref().filter(|path| !report.certified && path.is_file())?;
    let message = format!(
        "{} was there before, and is left as it was. It doesn't carry the promise that was asked for here.",
        quoted(&path.display().to_string())
    );
    Some(Finding::warn(Code::OlderPolicyKept, message))
}

/// A lone critic that learns from no row is taken at its word, which wastes one that isn't a probability.
fn off_centre(fitted: &Fitted, report: &FitReport) -> Option<Finding> {
    let ([scores], stops) = (&fitted.rows.scores[..], &fitted.rows.stops) else { return None };
    let scored = || scores.iter().zip(stops).filter(|(score, _)| !score.is_nan());
    let (rows, bad) = (scored().count(), scored().filter(|(_, stop)| **stop).count());
    let stopped = scored().filter(|(score, _)| **score >= VOTE_THRESHOLD).count();
    let is_advised = report.labels_needed == Some(report.tested_on);
    let is_lopsided = 2 * stopped < bad || 2 * (rows - stopped) < rows - bad;
    let message = format!(
        "{} was taken at its word, with 0.5 between pass and stop, but it puts {stopped} of {rows} rows at 0.5 \
         or more where {bad} are bad. --learn-share 0.3 learns its thresholds instead. Give `--attempt 2` with \
         it, since the confidence is that of one fit, not of the better of two.",
        quoted(fitted.name(0))
    );
    (is_lopsided && report.learned_from == 0 && !is_advised && report.coverage != Some(1.0))
        .then(|| Finding::info(Code::CriticOffCentre, message))
}

/// Where one class is rare, a bound on errors can be met without telling the classes apart.
fn rare_class(fitted: &Fitted) -> Option<Finding> {
    let (stops, promise) = (&fitted.rows.stops, fitted.problem.promise);
    let bad = stops.iter().filter(|&&stop| stop).count() as f64 / stops.len() as f64;
    let has_miss_rate = fitted.fit.policy().is_none_or(|trial| trial.tally.bad > 0);
    let (code, message) = if !has_miss_rate || (bad <= promise.max_error && promise.max_missed.is_none()) {
        let undefined =
            if has_miss_rate { "" } else { " No test row is bad, so the miss rate is undefined." };
        let message = format!(
            "Only {} of the rows are bad, so passing everything would meet the bound on errors. Bound the bad \
             items that pass with --max-missed.{undefined}",
            percent(bad)
        );
        (Code::PassingAllMeetsBound, message)
    } else if 1.0 - bad <= promise.max_error {
        let good = percent(1.0 - bad);
        (
            Code::StoppingAllMeetsBound,
            format!("Only {good} of the rows are good, so stopping everything would meet the bound."),
        )
    } else {
        return None;
    };
    Some(Finding::warn(code, message))
}

fn dropped(report: &FitReport) -> Option<Finding> {
    let message = format!("Left out, for adding too little at their cost: {}.", listed(&report.dropped));
    (!report.dropped.is_empty()).then(|| Finding::info(Code::CriticDropped, message))
}

fn prices(fitted: &Fitted, report: &FitReport) -> Option<Finding> {
    let problem = &fitted.problem;
    if let Some((deferral, cost)) =
        problem.defer_cost.zip(report.cost_per_item).filter(|(deferral, cost)| deferral < cost)
    {
        let message =
            format!("Deferring every item would cost {deferral}, less than this policy's {cost:.3}.");
        return Some(Finding::warn(Code::DeferringIsCheaper, message));
    }
    if let Some(fallback) =
        problem.fallback.filter(|&at| problem.costs[at] == 0.0 && problem.defer_cost.is_none())
    {
        let message = format!(
            "The fallback {} has no --cost, so it is asked as seldom as possible and the costs leave it out.",
            quoted(fitted.name(fallback))
        );
        return Some(Finding::info(Code::FallbackUnpriced, message));
    }
    let is_guessed = fitted.request.costs.is_empty() && problem.costs.len() > 1;
    is_guessed.then(|| {
        Finding::info(Code::CostsEqual, "Without --cost, each critic costs 1 and they keep their order.")
    })
}

fn no_saving(report: &FitReport) -> Option<Finding> {
    let is_undefined = report.certified && report.saving.is_none();
    is_undefined
        .then(|| Finding::info(Code::NoCosts, "No critic costs anything, so the saving is undefined."))
}

fn unscored(fitted: &Fitted) -> impl Iterator<Item = Finding> {
    fitted.rows.scores.iter().enumerate().filter_map(move |(critic, scores)| {
        let count = scores.iter().filter(|score| score.is_nan()).count();
        let (name, rows) = (quoted(fitted.name(critic)), counted(count, "row", "rows"));
        (count > 0).then(|| {
            Finding::warn(Code::UnscoredRows, format!("{name} has no score for {rows}, which it hands on."))
        })
    })
}
