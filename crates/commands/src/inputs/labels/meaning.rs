//! What each label means. It is never guessed: a reversed label turns every figure around.

use falsum_calibration::grades::Scale;
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, did_you_mean, listed, quoted, shell_word};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::Ids;
use falsum_stats::quantile;
use serde_json::Value;

use super::{Disagreement, LabelledTable, same_name};
use crate::inputs::raters::{Raters, columns};

/// A column with more spellings than this holds grades or free text. One flag can still divide it.
const MOST_SPELLINGS: usize = 50;
const SAY_WHICH: &str = "Say which with --stop-label VALUE or --pass-label VALUE.";

pub(super) fn read(
    request: &LabelledTable,
    table: &Table,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Option<bool>>> {
    let columns = columns(table, &request.label)?;
    let (classes, column) = (Classes::read(request, &columns)?, &columns[0]);
    if classes.votes.is_empty() {
        let cause = format!("no row has a label in {}", quoted(column.name()));
        let remedy = "Label some rows, or name another column with --label.";
        return Err(Error::input(cause, remedy).in_file(table.name()));
    }
    let stops = meanings(request, column, &classes, findings).map_err(|error| error.in_file(table.name()))?;
    let (mut labels, mut disputed) = (vec![None; column.len()], 0);
    let mut grades = classes.grades.iter().copied();
    for votes in classes.votes.chunk_by(|a, b| a.0 == b.0) {
        let mut grades: Vec<_> = grades.by_ref().take(votes.len()).collect();
        let (row, for_stop) = (votes[0].0, votes.iter().filter(|&&(_, class)| stops[class as usize]).count());
        let is_disputed = 0 < for_stop && for_stop < votes.len();
        disputed += usize::from(is_disputed);
        labels[row] = match request.disagreement {
            _ if !is_disputed => Some(for_stop > 0),
            Some(Disagreement::Median) if !grades.is_empty() => {
                grades.sort_by(f64::total_cmp);
                Some(stops[usize::from(quantile(&grades, 0.5) >= request.label_threshold)])
            }
            Some(Disagreement::Majority | Disagreement::Median) => {
                (2 * for_stop != votes.len()).then_some(2 * for_stop > votes.len())
            }
            Some(Disagreement::Stop) => Some(true),
            Some(Disagreement::Skip) => None,
            None if columns.len() > 1 => {
                let cause = format!(
                    "the labels {} disagree",
                    listed(columns.iter().filter_map(|own| own.value(row)))
                );
                return Err(column.error(row, cause, "Give `--combine` majority, median, stop or skip."));
            }
            None => {
                let cause = format!("the labels {} disagree", quoted(column.text(row)));
                let remedy = format!(
                    "Give --disagreement majority, stop or skip, or take one annotator's with --label {}.",
                    shell_word(&format!("{}.0", column.name()))
                );
                return Err(column.error(row, cause, remedy));
            }
        };
    }
    if disputed > 0 {
        let alpha = crate::Settings::default().alpha;
        let agreement = classes.raters(&stops, None, alpha).and_then(|raters| raters.concord.agreement);
        let message = format!(
            "The annotators disagree on {}. Two of them agree {:.0}% of the time, which is the ceiling for any critic.",
            counted(disputed, "row", "rows"),
            100.0 * agreement.map_or(0.0, |share| share.value)
        );
        findings.push(Finding::info(Code::DisputedLabels, message));
    }
    Ok(labels)
}

/// How far the raters agree on stop or pass, if the labels that [`read`] took from this table are several
/// people's. Rows that a design chose would give a lopsided figure, so they give none.
pub(crate) fn raters(
    request: &LabelledTable,
    table: &Table,
    clusters: Option<&[u32]>,
    alpha: f64,
) -> Option<Raters> {
    if request.labels.is_some() || request.weight.is_some() {
        return None;
    }
    let has_several = |own: &Vec<Column>| own.len() > 1 || own[0].texts().any(|text| text.starts_with('['));
    let columns = columns(table, &request.label).ok().filter(has_several)?;
    let classes = Classes::read(request, &columns).ok()?;
    classes.raters(&meanings(request, &columns[0], &classes, &mut Vec::new()).ok()?, clusters, alpha)
}

/// The labels as they are spelt, and which of them each row has.
struct Classes {
    spellings: Vec<String>,
    /// A row and a spelling's number, for each label in order. Each annotator gives a row one.
    votes: Vec<(usize, u32)>,
    /// The grade behind each vote, where their median is wanted.
    grades: Vec<f64>,
}

impl Classes {
    fn read(request: &LabelledTable, columns: &[Column]) -> Result<Self> {
        let mut spellings = Ids::default();
        if let Some(threshold) = request.label_threshold {
            if !threshold.is_finite() {
                let cause = format!("the label threshold is {threshold}");
                return Err(Error::usage(cause, "Give --label-threshold a finite number."));
            }
            ["low", "high"].into_iter().for_each(|class| _ = spellings.intern(class));
        }
        // A label such as `[]` says that a whole list is one label.
        let may_list =
            !request.stop_labels.iter().chain(&request.pass_labels).any(|label| label.starts_with('['));
        let names_one_side = request.stop_labels.is_empty() != request.pass_labels.is_empty();
        let (mut votes, mut grades) = (Vec::with_capacity(columns[0].len()), Vec::new());
        let mut cut_at = |cut: f64, grade: f64| {
            grades.extend((request.disagreement == Some(Disagreement::Median)).then_some(grade));
            u32::from(grade >= cut)
        };
        for (row, column) in (0..columns[0].len()).flat_map(|row| columns.iter().map(move |own| (row, own))) {
            let Some(text) = column.value(row) else { continue };
            let listed = if may_list && text.starts_with('[') { annotations(column, row)? } else { None };
            match (listed, request.label_threshold) {
                (None, None) => votes.push((row, spellings.intern(text))),
                (None, Some(cut)) => votes.extend(column.number(row)?.map(|grade| (row, cut_at(cut, grade)))),
                (Some(labels), None) => {
                    votes.extend(labels.iter().map(|label| (row, spellings.intern(label))))
                }
                (Some(labels), Some(cut)) => {
                    for label in labels {
                        let Some(grade) = label.parse::<f64>().ok().filter(|grade| !grade.is_nan()) else {
                            let cause = format!("the label {} isn't a number", quoted(&label));
                            return Err(column.error(row, cause, "Leave out --label-threshold, or mend it."));
                        };
                        votes.push((row, cut_at(cut, grade)));
                    }
                }
            }
            if spellings.len() > MOST_SPELLINGS && !names_one_side {
                let cause = format!("{} has over {MOST_SPELLINGS} different labels", quoted(column.name()));
                let remedy = "If they are grades, cut them with --label-threshold X. If they are free text, give \
                              just one of --pass-label and --stop-label.";
                return Err(column.error(row, cause, remedy));
            }
        }
        Ok(Self { spellings: spellings.iter().map(str::to_owned).collect(), votes, grades })
    }

    fn raters(&self, stops: &[bool], clusters: Option<&[u32]>, alpha: f64) -> Option<Raters> {
        let of_row = |votes: &[(usize, u32)]| {
            (votes[0].0 as u32, votes.iter().map(|vote| f64::from(stops[vote.1 as usize])).collect())
        };
        Raters::of(self.votes.chunk_by(|a, b| a.0 == b.0).map(of_row), Scale::Nominal(2), clusters, alpha)
    }

    fn first_row(&self, class: usize) -> usize {
        self.votes.iter().find(|vote| vote.1 as usize == class).map_or(0, |vote| vote.0)
    }
}

/// Each annotator's label, if the cell is a list. An object has it as its `value` or `label`.
fn annotations(column: &Column, row: usize) -> Result<Option<Vec<String>>> {
    let Value::Array(items) = column.json(row)? else { return Ok(None) };
    let label = |item: &Value| match item.get("value").or(item.get("label")).unwrap_or(item) {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()).map(Ok),
        plain @ (Value::Bool(_) | Value::Number(_)) => Some(Ok(plain.to_string())),
        _ => Some(Err(column.error(
            row,
            format!("{} in a list of labels is no label", quoted(&item.to_string())),
            "Name the label's field with a dotted path, such as --label annotations.0.choice.",
        ))),
    };
    items.iter().filter_map(label).collect::<Result<_>>().map(Some)
}

/// Whether each spelling means stop.
fn meanings(
    request: &LabelledTable,
    column: &Column,
    classes: &Classes,
    findings: &mut Vec<Finding>,
) -> Result<Vec<bool>> {
    let is_cut = request.label_threshold.is_some();
    let keys = |labels: &[String]| labels.iter().map(|label| key(label, is_cut)).collect::<Vec<_>>();
    let (mut stops, mut passes) = (keys(&request.stop_labels), keys(&request.pass_labels));
    let found: Vec<_> = classes.spellings.iter().map(|label| key(label, is_cut)).collect();
    let (name, shown) = (quoted(column.name()), listed(&classes.spellings));

    if let Some(both) = stops.iter().find(|label| passes.contains(label)) {
        let cause = format!("the label {} is said to mean both stop and pass", quoted(both));
        return Err(Error::usage(cause, "Give it to one of --stop-label and --pass-label."));
    }
    if stops.is_empty() && passes.is_empty() {
        if !same_name(column.name(), "stop") {
            let verb = if is_cut { "is cut into" } else { "holds" };
            return Err(Error::usage(format!("{name} {verb} {shown}, and any could mean stop"), SAY_WHICH));
        }
        (stops, passes) = (vec!["1".into(), "stop".into()], vec!["0".into(), "pass".into()]);
    } else {
        check_named_labels(request, classes, &found, findings)?;
    }

    let mut unnamed =
        (0..found.len()).filter(|&at| !stops.contains(&found[at]) && !passes.contains(&found[at]));
    if !stops.is_empty() && !passes.is_empty() {
        if let Some(class) = unnamed.next() {
            let cause =
                format!("the label {} means neither stop nor pass", quoted(&classes.spellings[class]));
            let remedy = format!(
                "The labels found are {shown}. Add it to --stop-label or --pass-label, or empty the cell to leave \
                 the row unlabelled."
            );
            return Err(column.error(classes.first_row(class), cause, remedy));
        }
    } else {
        let others: Vec<_> = unnamed.collect();
        if others.iter().any(|&other| found[other] != found[others[0]]) {
            let others = listed(others.iter().map(|&other| &classes.spellings[other]));
            let meaning = if stops.is_empty() { "stop" } else { "pass" };
            let message = format!(
                "In {name}, {others} all count as {meaning}. If none of them is a slip, name them with \
                 --{meaning}-label."
            );
            findings.push(Finding::warn(Code::LabelsMerged, message));
        }
    }
    let means_stop = |label| if stops.is_empty() { !passes.contains(label) } else { stops.contains(label) };
    Ok(found.iter().map(means_stop).collect())
}

/// A label that no row has is most likely mistyped, unless the rows are all of one class.
fn check_named_labels(
    request: &LabelledTable,
    classes: &Classes,
    found: &[String],
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let is_cut = request.label_threshold.is_some();
    let named = || request.stop_labels.iter().chain(&request.pass_labels);
    let absent: Vec<_> = named().filter(|label| !found.contains(&key(label, is_cut))).collect();
    let Some(first) = absent.first() else { return Ok(()) };
    let cause = format!("no row has the label {}", listed(&absent));
    if absent.len() == named().count() && found.iter().any(|label| *label != found[0]) {
        return Err(Error::usage(cause, did_you_mean(first, &classes.spellings)));
    }
    let message = format!("The labels found are {}: {cause}.", listed(&classes.spellings));
    findings.push(Finding::warn(Code::LabelNotFound, message));
    Ok(())
}

/// One spelling for the labels that mean the same: `1`, `1.0`, `TRUE` and `Yes.`
fn key(label: &str, is_cut: bool) -> String {
    let label = label.trim().trim_end_matches('.').to_lowercase();
    match (label.as_str(), truth(&label)) {
        (_, Some(truth)) => u8::from(truth).to_string(),
        ("high" | "above", _) if is_cut => "1".into(),
        ("low" | "below", _) if is_cut => "0".into(),
        _ => label.replace(',', ".").parse::<f64>().map_or(label, |number| (number + 0.0).to_string()),
    }
}

/// Reads a lower-case yes or no.
pub(crate) fn truth(word: &str) -> Option<bool> {
    match word {
        "true" | "yes" | "y" => Some(true),
        "false" | "no" | "n" => Some(false),
        _ => None,
    }
}
