//! What each label means. It is never guessed: a reversed label turns every figure around.

use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Error, Finding, Result};

use super::{LabelledTable, same_name};

/// A column with more spellings than this holds grades or free text, not classes.
const MOST_SPELLINGS: usize = 50;
const SAY_WHICH: &str = "Say which with --stop-label VALUE or --pass-label VALUE.";

pub(super) fn read(
    request: &LabelledTable,
    table: &Table,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Option<bool>>> {
    let column = table.column(&request.label)?;
    let classes = match request.label_threshold {
        Some(threshold) => Classes::cut(&column, threshold)?,
        None => Classes::spelt(&column)?,
    };
    if classes.of_row.iter().all(Option::is_none) {
        let cause = format!("no row has a label in {}", quoted(column.name()));
        let remedy = "Label some rows, or name another column with --label.";
        return Err(Error::input(cause, remedy).in_file(table.name()));
    }
    let stops =
        meanings(request, &column, &classes, findings).map_err(|error| error.in_file(table.name()))?;
    Ok(classes.of_row.iter().map(|class| class.map(|class| stops[usize::from(class)])).collect())
}

/// The labels as they are spelt, and which of them each row has.
struct Classes<'a> {
    spellings: Vec<&'a str>,
    of_row: Vec<Option<u8>>,
}

impl<'a> Classes<'a> {
    fn spelt(column: &'a Column) -> Result<Self> {
        let mut spellings = Vec::new();
        let mut of_row = Vec::with_capacity(column.len());
        for row in 0..column.len() {
            let class = column.value(row).map(|label| {
                spellings.iter().position(|known| *known == label).unwrap_or_else(|| {
                    spellings.push(label);
                    spellings.len() - 1
                })
            });
            if spellings.len() > MOST_SPELLINGS {
                let cause = format!("{} has over {MOST_SPELLINGS} different labels", quoted(column.name()));
                return Err(column.error(
                    row,
                    cause,
                    "If they are grades, cut them with --label-threshold X.",
                ));
            }
            of_row.push(class.map(|class| class as u8));
        }
        Ok(Self { spellings, of_row })
    }

    fn cut(column: &Column, threshold: f64) -> Result<Self> {
        if !threshold.is_finite() {
            let cause = format!("the label threshold is {threshold}");
            return Err(Error::usage(cause, "Give --label-threshold a finite number."));
        }
        let high = |grade: f64| u8::from(grade >= threshold);
        let of_row = column.numbers()?.into_iter().map(|grade| grade.map(high)).collect();
        Ok(Self { spellings: vec!["low", "high"], of_row })
    }

    fn first_row(&self, class: usize) -> usize {
        self.of_row.iter().position(|&found| found == Some(class as u8)).unwrap_or(0)
    }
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
            let cause = format!("the label {} means neither stop nor pass", quoted(classes.spellings[class]));
            let remedy = format!(
                "The labels found are {shown}. Add it to --stop-label or --pass-label, or empty the cell to leave \
                 the row unlabelled."
            );
            return Err(column.error(classes.first_row(class), cause, remedy));
        }
    } else {
        let others: Vec<_> = unnamed.collect();
        if others.iter().any(|&other| found[other] != found[others[0]]) {
            let others = listed(others.iter().map(|&other| classes.spellings[other]));
            let meaning = if stops.is_empty() { "stop" } else { "pass" };
            let message = format!(
                "In {name}, {others} all count as {meaning}. If none of them is a slip, name them with \
                 --{meaning}-label."
            );
            findings.push(Finding::warn("labels-merged", message));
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
    findings.push(Finding::warn("label-not-found", message));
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
pub(super) fn truth(word: &str) -> Option<bool> {
    match word {
        "true" | "yes" | "y" => Some(true),
        "false" | "no" | "n" => Some(false),
        _ => None,
    }
}
