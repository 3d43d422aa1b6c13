//! What a reader of the gate's figures should know about them.

use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Finding};
use falsum_retrieval::gate::{Bench, Candidates, Gate, GateMeasure, Null, Reason, Rule, Ruling};
use falsum_stats::sampled_p_value;

pub(super) fn of(ruling: &Ruling, gate: &Gate, measure: &GateMeasure, bench: &Bench) -> Vec<Finding> {
    let findings = [
        nothing_relevant(measure, bench),
        one_gold(ruling),
        copies(ruling),
        sampled(ruling, gate, measure),
        too_few_shuffles(ruling, gate),
        published_rule(ruling, gate),
        no_overlap(ruling),
    ];
    findings.into_iter().flatten().collect()
}

pub(super) fn strays(candidates: &Candidates, first_stage: &str) -> Option<Finding> {
    let count = candidates.stray_count();
    let message = format!(
        "{} not among the candidates in {first_stage}, so some of the gain may come from a deeper or another \
         first stage. Null E shuffles them with the rest. Give `--candidates` all that the reranker was given.",
        counted(count, "reranked hit is", "reranked hits are")
    );
    (count > 0).then(|| Finding::warn(Code::NotAmongCandidates, message))
}

fn nothing_relevant(measure: &GateMeasure, bench: &Bench) -> Option<Finding> {
    let GateMeasure::BuiltIn(measure) = measure else { return None };
    let highest = bench.highest_grade();
    let message = format!("The highest grade is {highest}, so nothing is relevant to {measure}.");
    (highest < measure.relevance_level()).then(|| Finding::warn(Code::RelevanceLevelUnreached, message))
}

fn one_gold(ruling: &Ruling) -> Option<Finding> {
    let message = "Every query has the same gold, so a constant answer is perfect and no system can show that \
                   it reads the query. Add queries with other answers.";
    (ruling.distinct_golds == 1).then(|| Finding::warn(Code::OneGold, message))
}

fn copies(ruling: &Ruling) -> Option<Finding> {
    let message = format!(
        "{} queries have the gold and the top documents of another, as copies of a query do. So the golds were \
         also shuffled with such queries kept together, and p is the larger of the two.",
        ruling.copies?
    );
    Some(Finding::info(Code::CopiedQueries, message))
}

fn sampled(ruling: &Ruling, gate: &Gate, measure: &GateMeasure) -> Option<Finding> {
    let which = match measure {
        GateMeasure::BuiltIn(_) if gate.trials.is_some() => "The nulls are sampled, as --trials asks".into(),
        GateMeasure::BuiltIn(_) => format!("Null C is sampled, since {measure} has no closed form for it"),
        _ => format!("The nulls are sampled, since {measure} is the caller's own measure"),
    };
    let spread = if ruling.trials? == 1 { " One trial has no spread." } else { "" };
    let message = format!("{which}. The mean of {} trials carries sampling error.{spread}", ruling.trials?);
    Some(Finding::info(Code::SampledNulls, message))
}

fn too_few_shuffles(ruling: &Ruling, gate: &Gate) -> Option<Finding> {
    let message = format!(
        "With {} shuffles, p can't be as low as α = {}, so no system could pass. Give --shuffles {} or more.",
        ruling.shuffles,
        gate.alpha,
        (10.0 / gate.alpha).ceil()
    );
    let is_too_few = gate.rule == Rule::Full && sampled_p_value(0, ruling.shuffles) > gate.alpha;
    is_too_few.then(|| Finding::warn(Code::TooFewShuffles, message))
}

/// What the full rule would have said, where that differs.
fn published_rule(ruling: &Ruling, gate: &Gate) -> Option<Finding> {
    let doubt = match (gate.rule, ruling.perfect_delta) {
        (Rule::Published, Some(best)) if !gate.clears(best) => {
            format!("Even a perfect run would fail, with a Δ of {best:.4}")
        }
        _ if ruling.reason == Reason::MarginsAlone => {
            format!("Shuffled golds do as well with p = {:.4}, so the margins could be luck", ruling.p_value)
        }
        _ => return None,
    };
    Some(Finding::warn(
        Code::PublishedRule,
        format!("{doubt}. Without --rule published, the verdict is INCONCLUSIVE."),
    ))
}

fn no_overlap(ruling: &Ruling) -> Option<Finding> {
    let message = "No ranking scores against any query's gold. Check that the retrieved ids and the relevant ids \
                   are spelt alike.";
    let scores_nothing = ruling.real_mean == 0.0 && ruling.null_means[Null::Marginal] == 0.0;
    (scores_nothing && ruling.null_means[Null::Random] > 0.0).then(|| Finding::warn(Code::NoOverlap, message))
}
