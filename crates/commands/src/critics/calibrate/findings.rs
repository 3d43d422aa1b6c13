//! What could overturn a calibration, and why a figure is undefined.

use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Finding};

use super::{Assessment, CriticReport, Report, Request};

/// With fewer items than this to a bin, ECE is mostly noise.
const ITEMS_PER_BIN: usize = 5;
/// A smaller ECE isn't worth mending, however many rows show it.
const NOTABLE_ECE: f64 = 0.02;

pub(super) fn of_critic(critic: &CriticReport, request: &Request, reversal: Option<Finding>) -> Vec<Finding> {
    let (name, Assessment { n, confusion, figures, .. }) = (quoted(&critic.name), &critic.assessment);
    let mut findings = Vec::new();
    if critic.unscored > 0 {
        let message = format!(
            "{name} has no score for {}. Its figures rest on the other {n}, and flatter it if it failed on \
             the hard ones.",
            counted(critic.unscored, "labelled row", "labelled rows"),
        );
        findings.push(Finding::warn(Code::UnscoredRows, message));
    }
    if *n == 0 {
        return findings;
    }
    if figures.auroc.is_none() {
        let (class, rate) = if confusion.bad() == 0 { ("pass", "recall") } else { ("stop", "specificity") };
        let message = format!(
            "Every row that {name} scored is labelled {class}, so AUROC, κ, balanced accuracy and {rate} are \
             undefined. Label some rows of the other class."
        );
        findings.push(Finding::warn(Code::OneClass, message));
    }
    if figures.precision.is_none() {
        let also = if figures.f1.is_none() { " and F1 are" } else { " is" };
        let message = format!("{name} never votes stop, so its precision{also} undefined.");
        findings.push(Finding::info(Code::NeverStops, message));
    }
    if critic.recalibrations.len() < request.recalibrators().count() {
        let message =
            format!("{name} can't be recalibrated: cross-validation needs more rows of each class.");
        findings.push(Finding::warn(Code::TooFewToRecalibrate, message));
    }
    // Recalibrating can't put items in a better order, so it is advised only for a critic that has one.
    let advice = || miscalibration(critic).filter(|_| critic.recalibrations.is_empty());
    findings.extend(reversal.or_else(|| chance(critic)).or_else(advice));
    findings
}

fn chance(critic: &CriticReport) -> Option<Finding> {
    let (auroc, [low, high]) = (critic.assessment.figures.auroc?, critic.assessment.ci.auroc?);
    let message = format!(
        "{} can't be told from chance: its AUROC is {auroc:.2} [{low:.2}, {high:.2}], and guessing gets 0.5. Don't \
         rely on it. Try another critic or, if the interval is wide, label more rows.",
        quoted(&critic.name)
    );
    (low <= 0.5).then(|| Finding::warn(Code::ChanceLevel, message))
}

fn outdone_by_length(report: &Report) -> Option<Finding> {
    let lengths = report.baselines.length.iter().filter_map(|length| Some((&length.column, length.auroc?)));
    let telling = lengths.filter(|(_, auroc)| auroc.ci.is_some_and(|[low, _]| low > 0.5));
    let (column, best) = telling.max_by(|a, b| a.1.value.total_cmp(&b.1.value))?;
    let is_outdone =
        |critic: &&CriticReport| critic.assessment.figures.auroc.is_some_and(|own| own <= best.value);
    let names: Vec<_> = report.critics.iter().filter(is_outdone).map(|critic| &critic.name).collect();
    let message = format!(
        "The length of {} alone has AUROC {:.2} on these rows, which {} didn't beat.",
        quoted(column),
        best.value,
        listed(&names)
    );
    (!names.is_empty()).then(|| Finding::warn(Code::OutdoneByLength, message))
}

fn miscalibration(critic: &CriticReport) -> Option<Finding> {
    let Assessment { figures, ci, ece_if_calibrated, .. } = &critic.assessment;
    let (ece, chance, [lowest, _]) = (figures.ece?, (*ece_if_calibrated)?, ci.ece?);
    let message = format!(
        "{} has ECE {ece:.3}, where chance alone would give up to {:.3}: don't read its scores as \
         probabilities. Try --recalibrate platt,isotonic.",
        quoted(&critic.name),
        chance.up_to,
    );
    (ece > chance.up_to.max(NOTABLE_ECE) && lowest > 0.0).then(|| Finding::info(Code::Miscalibrated, message))
}

pub(super) fn of_all(report: &Report) -> Vec<Finding> {
    let named = |is_affected: &dyn Fn(&Assessment) -> bool| {
        let critics = report.critics.iter().filter(|critic| critic.assessment.n > 0);
        let names: Vec<_> =
            critics.filter(|critic| is_affected(&critic.assessment)).map(|critic| &critic.name).collect();
        (!names.is_empty()).then(|| listed(names))
    };
    let underpowered = named(&|assessment| assessment.n < ITEMS_PER_BIN * report.bins).map(|names| {
        let message = format!(
            "The ECE of {names} has under {ITEMS_PER_BIN} items to a bin, so it is mostly noise. Label {} rows, \
             or lower --bins.",
            ITEMS_PER_BIN * report.bins
        );
        Finding::warn(Code::EceUnderpowered, message)
    });
    let lone = named(&|assessment| assessment.ci.log_loss.is_none()).map(|names| {
        let message =
            format!("Only one row or cluster stands behind {names}, so some intervals are undefined.");
        Finding::warn(Code::NoInterval, message)
    });
    [outdone_by_length(report), underpowered, lone, of_panel(report), of_slices(report)]
        .into_iter()
        .flatten()
        .collect()
}

fn of_panel(report: &Report) -> Option<Finding> {
    let Some(panel) = &report.panel else {
        let message = "No labelled row has a score from every critic, so they can't be compared.";
        return (report.critics.len() > 1).then(|| Finding::warn(Code::NoCommonRows, message));
    };
    let pair = panel.agreement.pairs.iter().find(|pair| pair.cohen_kappa.is_none())?;
    let message = format!(
        "κ is undefined between critics that give every row one same vote: {}.",
        listed(&pair.critics)
    );
    Some(Finding::info(Code::KappaUndefined, message))
}

fn of_slices(report: &Report) -> Option<Finding> {
    let is_partial = |(_, assessment): &(String, Assessment)| {
        assessment.figures.auroc.is_none() || assessment.figures.precision.is_none()
    };
    let partial: Vec<_> = report.slices.iter().filter(|slice| slice.critics.iter().any(is_partial)).collect();
    let names = listed(partial.iter().map(|slice| slice.key.to_string()));
    let message = format!("Some figures are undefined on slices that lack a class or a stop vote: {names}.");
    (!partial.is_empty()).then(|| Finding::info(Code::SliceUndefined, message))
}
