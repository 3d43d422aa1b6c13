//! What a report of `calibrate` opens with: the answer, its picture, and the worst mistakes.

use falsum_commands::calibrate::{CriticReport, Mistake, Report, Ruling};
use falsum_evidence::Verdict;
use falsum_evidence::wording::{counted, quoted};

use crate::views::gaps::{ceiling, percent, standing};
use crate::views::score::{add_marked, shaded};
use crate::{Cell, Document, Forest, Table, Tone};

/// A text beside a mistake is cut to this many characters.
const LONGEST_TEXT: usize = 120;
/// The AUROC of guessing.
const CHANCE: f64 = 0.5;

/// The critic with the highest AUROC, and of equal ones the first.
pub(super) fn leader(report: &Report) -> Option<&CriticReport> {
    let auroc = |critic: &CriticReport| critic.assessment.figures.auroc.unwrap_or(-1.0);
    let scored = report.critics.iter().filter(|critic| critic.assessment.n > 0);
    scored.min_by(|a, b| auroc(b).total_cmp(&auroc(a)))
}

pub(super) fn add_answer(document: &mut Document, report: &Report) {
    let Some(critic) = leader(report) else { return };
    let (name, figures, auroc) =
        (quoted(&critic.name), &critic.assessment.figures, critic.assessment.ci.auroc);
    let mut sentences = vec![match (figures.recall, figures.specificity) {
        (Some(_), Some(_)) => format!(
            "{name} stops {} of the bad answers, and lets {} of the good ones through.",
            percent(figures.recall),
            percent(figures.specificity)
        ),
        _ => format!(
            "{name} is right on {} of the rows, but they are all of one class.",
            percent(figures.accuracy)
        ),
    }];
    let is_useful = auroc.is_some_and(|[low, _]| low > CHANCE);
    sentences.extend(auroc.map(|[low, high]| {
        let [share, low, high] = [figures.auroc, Some(low), Some(high)].map(percent);
        let doubt = if is_useful { "" } else { ", which isn't shown to beat guessing" };
        format!("It ranks a bad answer above a good one {share} of the time ({low} to {high}){doubt}.")
    }));
    let panel = report.panel.as_ref().filter(|_| figures.auroc.is_some());
    sentences.extend(panel.map(|panel| standing(&panel.gaps, "auroc", &critic.name, report.critics.len())));
    sentences.extend(report.raters.as_ref().map(|raters| ceiling(raters, "kappa")));
    let tone = report.verdict.map_or(if is_useful { Tone::Plain } else { Tone::Doubtful }, Tone::from);
    document.answer(tone, sentences.join(" "));
    if let Some(verdict) = report.verdict {
        let deciding = report.bars.iter().filter(|ruling| ruling.verdict == verdict);
        document.verdict(verdict, verdict, deciding.map(reason).collect::<Vec<_>>().join(" "));
    }
    if figures.auroc.is_some() {
        document.picture(picture(report));
    }
}

fn reason(ruling: &Ruling) -> String {
    let (name, bar, found) =
        (quoted(&ruling.critic), ruling.bar, Cell::figure(ruling.value).within(ruling.ci).shown());
    match (ruling.verdict, ruling.labels_needed) {
        (Verdict::Pass, _) => format!("{name} clears the bar, {bar}: it has {found}."),
        (Verdict::Fail, _) => format!("{name} misses the bar, {bar}: it has {found}."),
        (_, None) => format!("{name} has {found}, which doesn't settle the bar, {bar}."),
        (_, Some(needed)) => format!(
            "{name} has {found}, which doesn't settle the bar, {bar}. About {} in all would: ask again once, \
             when you have them.",
            counted(needed, "label", "labels")
        ),
    }
}

fn picture(report: &Report) -> Forest {
    let bar = report.bars.iter().find(|ruling| ruling.bar.figure == "auroc").map(|ruling| ruling.bar.limit);
    let axis = format!("AUROC; the dashed line is {}", if bar.is_some() { "the bar" } else { "guessing" });
    let mut forest = Forest::new("How often a bad answer is ranked above a good one", axis);
    for critic in &report.critics {
        // Where a bar is drawn, so is the interval that decided it.
        let ruling =
            report.bars.iter().find(|ruling| ruling.bar.figure == "auroc" && ruling.critic == critic.name);
        let ci = ruling.map_or(critic.assessment.ci.auroc, |ruling| ruling.ci);
        if let Some((auroc, ci)) = critic.assessment.figures.auroc.zip(ci) {
            let tone = if ci[0] > bar.unwrap_or(CHANCE) { Tone::Good } else { Tone::Doubtful };
            forest.row(&critic.name, auroc, ci, tone);
        }
    }
    for length in &report.baselines.length {
        if let Some((auroc, ci)) = length.auroc.and_then(|auroc| Some((auroc.value, auroc.ci?))) {
            forest.row(format!("length of {}", length.column), auroc, ci, Tone::Plain);
        }
    }
    forest.against(bar.unwrap_or(CHANCE));
    forest
}

pub(super) fn add_mistakes(document: &mut Document, report: &Report) {
    const HEADING: &str = "Most confident mistakes";
    let all = || {
        report.critics.iter().flat_map(|critic| critic.mistakes.iter().map(move |mistake| (critic, mistake)))
    };
    let Some((_, first)) = all().next() else { return };
    let has_ids = all().all(|(_, mistake)| mistake.id.is_some());
    // The cells begin with the id when it was named.
    let skipped = usize::from(has_ids && first.id.as_ref() == first.cells.first().map(|cell| &cell.1));
    let columns = first.cells.iter().skip(skipped).map(|(column, _)| column.as_str());
    let mut table = Table::new(
        ["critic", if has_ids { "id" } else { "line" }, "P(stop)", "label"].into_iter().chain(columns),
    );
    for (critic, Mistake { id, line, p_stop, stop, cells, .. }) in all() {
        let name = id.as_ref().filter(|_| has_ids).map_or(Cell::count(*line as usize), Cell::text);
        let lead = [
            Cell::text(&critic.name),
            name,
            Cell::small(*p_stop),
            Cell::text(if *stop { "stop" } else { "pass" }),
        ];
        table.row(
            lead.into_iter().chain(cells.iter().skip(skipped).map(|(_, text)| Cell::text(shortened(text)))),
        );
    }
    let text = |(critic, mistake): (&CriticReport, &Mistake)| {
        let answer = mistake.answer.as_ref()?;
        let (tone, what) = if mistake.stop {
            (Tone::Bad, "passed a bad answer")
        } else {
            (Tone::Doubtful, "stopped a good answer")
        };
        Some(shaded(answer, tone, &format!("{} {what}", critic.name)))
    };
    let texts: Vec<_> = all().filter_map(text).collect();
    if texts.is_empty() {
        document.examples(HEADING, table);
        return;
    }
    add_marked(document, "The worst mistakes", texts);
    document.heading(HEADING).table(table);
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
