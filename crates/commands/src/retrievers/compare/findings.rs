//! What could overturn a comparison, and why a figure is undefined.

use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Finding, Level, Verdict};
use falsum_retrieval::compare::{Comparer, ComparisonVerdict, Correction, PairedFigures, Reading, Test};
use falsum_stats::{binomial, sampled_p_value};

use super::{Comparison, Slice};

/// A finding spells out this many comparisons, and counts the rest.
const MOST_NAMED: usize = 3;
/// With fewer queries that differ, their spread says little about how large a difference can be.
const FEW_CHANGES: usize = 10;

impl Comparison {
    fn title(&self) -> String {
        format!("{} against {} on {}", self.run, self.baseline, self.measure)
    }
}

pub(super) fn of_other_readings(comparisons: &[Comparison], judges_nonrelevant: bool) -> Vec<Finding> {
    let readings =
        |one: &Comparison| Some((one.title(), one.figures.verdict, one.tie_orders?, one.judged_only?));
    of_readings(&comparisons.iter().filter_map(readings).collect::<Vec<_>>(), judges_nonrelevant)
}

/// Each comparison has its title, its verdict, its readings under the extreme tie orders, and on judged documents.
pub(super) fn of_readings(
    comparisons: &[(String, ComparisonVerdict, [Reading; 2], Reading)],
    judges_nonrelevant: bool,
) -> Vec<Finding> {
    let tied = comparisons
        .iter()
        .filter(|(_, verdict, orders, _)| orders.iter().any(|order| order.verdict != *verdict));
    let by_ties = clause(tied.map(|(title, verdict, orders, _)| {
        let [worst, best] = orders.map(|reading| format!("{} ({:+.4})", reading.verdict, reading.difference));
        format!("{title} is {verdict}, but could be anything from {worst} to {best}")
    }));
    let unjudged = comparisons.iter().filter(|(_, verdict, _, judged)| judged.verdict != *verdict);
    let by_judgements = clause(unjudged.map(|(title, verdict, _, judged)| {
        format!("{title} is {} ({:+.4}), and not {verdict}", judged.verdict, judged.difference)
    }));
    let (level, advice) = match judges_nonrelevant {
        true => (Level::Warn, "Judge the runs' unjudged top documents to settle it."),
        false => (Level::Info, "That says little here, since the qrels list only relevant documents."),
    };
    let findings = [
        by_ties.map(|cases| {
            let advice = "Give the documents scores that tell them apart.";
            Finding::warn(
                Code::TiesCouldReverse,
                format!("The order of tied scores alone could change a verdict: {cases}. {advice}"),
            )
        }),
        by_judgements.map(|cases| {
            Finding::new(
                level,
                Code::JudgedOnlyDiffers,
                format!("On judged documents only, {cases}. {advice}"),
            )
        }),
    ];
    findings.into_iter().flatten().collect()
}

pub(super) fn of_figures(
    comparisons: &[Comparison],
    groups: &[Slice],
    comparer: &Comparer,
    measures: usize,
) -> Vec<Finding> {
    let mut findings = Vec::from_iter(too_few_resamples(comparisons, comparer, measures));
    findings.extend(few_changes(comparisons, comparer.alpha));
    match comparer.requirement {
        Some(_) => findings.extend(unseen_failures(comparisons)),
        None => findings.extend(erasing_failures(
            comparisons.iter().map(|one| (one.title(), &one.figures)),
            comparer.alpha,
        )),
    }
    findings.extend(asking_again(comparisons, comparer));
    let all = || comparisons.iter().chain(groups.iter().flat_map(|group| &group.comparisons));
    let mut explain = |code: Code, applies: fn(&PairedFigures) -> bool, message: &str| {
        findings.extend(
            all().any(|comparison| applies(&comparison.figures)).then(|| Finding::info(code, message)),
        );
    };
    explain(
        Code::NoInterval,
        |figures| figures.ci.is_none(),
        "A single query, or a single cluster of them, gives no interval and no power.",
    );
    explain(
        Code::NoSpread,
        |figures| figures.cohens_d.is_none(),
        "Where every query differs by the same amount, Cohen's d and the power of the test are undefined.",
    );
    explain(
        Code::NoQueriesNeeded,
        |figures| {
            let has_power = figures.cohens_d.is_some() && figures.ci.is_some();
            has_power && figures.requirement.is_none() && figures.queries_needed.is_none()
        },
        "No number of queries can find a gain of zero. Give --margin the smallest gain that matters.",
    );
    explain(
        Code::NoDetectableGain,
        |figures| figures.cohens_d.is_some() && figures.ci.is_some() && figures.detectable_gain.is_none(),
        "There are too few queries to find any gain at this α.",
    );
    explain(
        Code::GainCouldBeZero,
        |figures| {
            figures.requirement.is_none()
                && figures.queries_needed_range.is_some_and(|[_, most]| most.is_none())
        },
        "Where the interval holds zero, the true gain may be too small for any number of queries to find. \
         Give --margin to plan for the smallest gain that matters.",
    );
    explain(
        Code::NoBounds,
        |figures| figures.requirement.is_some_and(|check| check.bounds.is_none()),
        "There are too few queries, or clusters of them, to bound the difference. Add more, and ask again \
         with `--sequential`.",
    );
    explain(
        Code::OnTheBoundary,
        |figures| {
            figures.requirement.is_some_and(|check| {
                check.verdict == Verdict::Inconclusive
                    && check.bounds.is_some()
                    && check.queries_to_settle.is_none()
            })
        },
        "A difference that lies on the requirement's own boundary can't be settled by any number of queries.",
    );
    findings
}

fn too_few_resamples(comparisons: &[Comparison], comparer: &Comparer, measures: usize) -> Option<Finding> {
    let (factor, is_sampled) = match comparer.correction {
        Correction::Tukey | Correction::MaxT => (measures, true),
        _ => (
            comparisons.len(),
            comparer.test == Test::Permutation && comparisons.iter().any(|one| !one.figures.p_is_exact),
        ),
    };
    let lowest = factor as f64 * sampled_p_value(0, comparer.resamples);
    let message = format!(
        "With {} resamples, the correction leaves the smallest p at {:.4}, which is above α. Give --resamples {} or more.",
        comparer.resamples,
        lowest.min(1.0),
        (10.0 * factor as f64 / comparer.alpha).ceil()
    );
    (is_sampled && lowest > comparer.alpha).then(|| Finding::warn(Code::TooFewResamples, message))
}

fn asking_again(comparisons: &[Comparison], comparer: &Comparer) -> Option<Finding> {
    let is_open = |Comparison { figures, .. }: &Comparison| match figures.requirement {
        Some(check) => check.queries_to_settle.is_some(),
        None => figures.verdict == ComparisonVerdict::UnderNs,
    };
    let message = match (comparer.requirement, comparer.sequential) {
        (_, true) => "Add queries and ask again with `--sequential`, as often as you like.",
        (Some(_), false) => {
            "If you add queries, ask again with `--sequential`. Without it, each look is another chance \
             of a false verdict."
        }
        (None, false) => {
            "If you add queries, ask again with `--require better --sequential`. Repeating this test \
             would give luck another chance each time."
        }
    };
    comparisons.iter().any(is_open).then(|| Finding::info(Code::AskingAgain, message))
}

fn unseen_failures(comparisons: &[Comparison]) -> Option<Finding> {
    let cases = each(comparisons, |comparison| {
        let share = 100.0 * comparison.figures.requirement?.unseen_share?;
        Some(format!("looks fine, but this sample could have missed a failure on {share:.1}% of queries"))
    })?;
    let reason =
        "The bounds leave room for that, so even identical runs need many queries to pass a small margin.";
    Some(Finding::info(Code::UnseenFailures, format!("{cases}. {reason}")))
}

pub(super) fn erasing_failures<'a>(
    comparisons: impl Iterator<Item = (String, &'a PairedFigures)>,
    alpha: f64,
) -> Option<Finding> {
    let cases = clause(comparisons.filter_map(|(title, figures)| {
        let failure = figures.erasing_failure.filter(|failure| failure.chance_unseen > alpha)?;
        Some(format!("{title} would be erased by failures on {:.1}% of queries", 100.0 * failure.share))
    }))?;
    let advice = "A sample of this size could hold none. If a run can time out or crash, use `--require`, \
                  which allows for that.";
    Some(Finding::info(Code::RareFailureCouldErase, format!("The difference of {cases}. {advice}")))
}

fn few_changes(comparisons: &[Comparison], alpha: f64) -> Option<Finding> {
    let mut queries = 0;
    let cases = each(comparisons, |comparison| {
        let PairedFigures { wins, ties, losses, requirement, .. } = comparison.figures;
        queries = wins + ties + losses;
        let is_thin = requirement?.verdict == Verdict::Pass && wins + losses < FEW_CHANGES;
        is_thin.then(|| format!("differs on only {} of {queries} queries", wins + losses))
    })?;
    let unseen = 100.0 * binomial::upper_bound(0, queries, alpha);
    let message =
        format!("{cases}. A loss that strikes up to {unseen:.1}% of queries could have missed this sample.");
    Some(Finding::info(Code::FewChanges, message))
}

/// What `describe` says of each comparison that it speaks of, as one clause.
fn each(
    comparisons: &[Comparison],
    mut describe: impl FnMut(&Comparison) -> Option<String>,
) -> Option<String> {
    let case =
        |comparison: &Comparison| describe(comparison).map(|text| format!("{} {text}", comparison.title()));
    clause(comparisons.iter().filter_map(case))
}

fn clause(mut cases: impl Iterator<Item = String>) -> Option<String> {
    let mut named: Vec<_> = cases.by_ref().take(MOST_NAMED).collect();
    match cases.count() {
        0 => {}
        more => named.push(format!("and so on for {}", counted(more, "more comparison", "more comparisons"))),
    }
    (!named.is_empty()).then(|| named.join("; "))
}
