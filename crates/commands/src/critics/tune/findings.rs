//! What a reader should know before using a tuned threshold.

use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Finding};

use super::Report;

pub(super) fn of(report: &Report, collapses_held_out: bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    if report.unscored > 0 {
        let rows = counted(report.unscored, "labelled row has", "labelled rows have");
        findings.push(Finding::warn(Code::UnscoredRows, format!("{rows} no score, and took no part.")));
    }
    if report.threshold.is_none() {
        let message = "Every threshold puts nearly all the items in one class, so none was chosen and no figure \
                       follows. If the scores lie close together, raise --steps; otherwise use another critic.";
        findings.push(Finding::warn(Code::NoThreshold, message));
        return findings;
    }
    if report.goodhart_events > 0 {
        let message = format!(
            "The tripwire refused {} that matched or beat the choice, on {} or on recall, only by putting nearly \
             all the items in one class.",
            counted(report.goodhart_events, "threshold", "thresholds"),
            report.metric,
        );
        findings.push(Finding::info(Code::GoodhartEvent, message));
    }
    if collapses_held_out {
        let message = "The chosen threshold puts nearly all the held-out items in one class. Label more rows before relying on it.";
        findings.push(Finding::warn(Code::HeldOutCollapse, message));
    }
    let held_out =
        [report.held_out.before, report.held_out.after].map(|figure| figure.and_then(|figure| figure.ci));
    if held_out.contains(&None) || report.steps.iter().any(|step| step.value.is_none()) {
        let message = "Precision is undefined where no item is called positive, and an interval where the held-out rows are one cluster.";
        findings.push(Finding::info(Code::UndefinedFigure, message));
    }
    findings.extend(gain(report));
    findings
}

fn gain(report: &Report) -> Option<Finding> {
    let [low, high] = report.held_out.gain?.ci?;
    let (metric, start) = (report.metric, report.start);
    if report.threshold == Some(start) {
        Some(Finding::info(Code::StartKept, format!("No threshold beat {start} on the tuning rows.")))
    } else if high < 0.0 {
        let message =
            format!("On the held-out rows, the chosen threshold has a lower {metric} than {start} has.");
        Some(Finding::warn(Code::HeldOutWorse, message))
    } else {
        let message = format!(
            "The held-out rows can't tell the chosen threshold's {metric} from that of {start}. More labels might."
        );
        (low <= 0.0).then(|| Finding::warn(Code::GainNotShown, message))
    }
}
