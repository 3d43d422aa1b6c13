//! Each version's labels, and how many rows each of them stands for.

use falsum_calibration::labelling::{self, selection_gap};
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_stats::assisted::{Arm, Design};
use falsum_stats::{Clusters, Rng, mean, quantile};

use super::sheet::{DESIGN, Placement, Sheet};
use super::versions::{Aligned, Version, Versions, pick};
use super::{Disagreement, Labelled, LabelledTable, meaning};
use crate::inputs::raters;

/// Which labels are set aside doesn't follow `--seed`, so that nobody can try seeds until the bad ones go.
const EVENING_SEED: u64 = 0;
/// This many stops without a pass suggest a labeller who marks only the bad answers.
const FEWEST_MARKS: usize = 2;
/// After this round, too little of α is left to compute with.
const MOST_ROUNDS: u32 = 30;

impl Versions {
    /// Reads the scores and the labels. `other_columns` are those the caller will look for.
    pub(crate) fn read(&self, other_columns: &[&str]) -> Result<Aligned> {
        let mut aligned = self.read_scores(other_columns)?;
        match Sheet::read(&self.input, &mut aligned.findings)? {
            Some(sheet) => {
                let placement = sheet.place(&mut aligned)?;
                self.label_from(&sheet, &placement, &mut aligned)?;
                let unused = self.unused_labels(&aligned);
                aligned.findings.extend(unused);
            }
            None => {
                for version in &mut aligned.versions {
                    version.labels = self.labels_in(&version.data.table, &mut aligned.findings)?;
                    let weights = self.input.weight.as_ref().map(|name| version.data.table.column(name));
                    let rows = (0..version.labels.len()).map(|row| (row, row));
                    version.design = weights.map(|column| own_design(&column?, version, rows)).transpose()?;
                }
            }
        }
        for Version { data, labels, .. } in &mut aligned.versions {
            data.labels = labels.iter().map(|label| label.map(|label| label > 0.5)).collect();
        }
        Ok(aligned)
    }

    /// A table's own labels weren't drawn as the sheet's were, so the two can't be pooled.
    fn unused_labels(&self, aligned: &Aligned) -> Option<Finding> {
        let unused = |version: &Version| {
            let Ok(Some(column)) = version.data.table.find(&[&self.input.label]) else { return 0 };
            (0..column.len())
                .filter(|&row| column.value(row).is_some() && version.labels[row].is_none())
                .count()
        };
        let count: usize = aligned.versions.iter().map(unused).sum();
        let message = format!(
            "The table has {} in {} that the sheet lacks, which took no part: only those of `--labels` count.",
            counted(count, "label", "labels"),
            quoted(&self.input.label)
        );
        (count > 0).then(|| Finding::warn(Code::UnmatchedRows, message))
    }

    pub(crate) fn label_from(
        &self,
        sheet: &Sheet,
        placement: &Placement,
        aligned: &mut Aligned,
    ) -> Result<()> {
        if sheet.design().is_some() && self.input.weight.is_some() {
            let error = Error::usage("it has its own design", "Leave out `--weight`.");
            return Err(error.in_file(sheet.table.name()));
        }
        let given = self.labels_in(&sheet.table, &mut aligned.findings)?;
        let tickets =
            || sheet.tickets.iter().zip(&given).filter_map(|(ticket, label)| Some(((*ticket)?, label)));
        let rounds = tickets().filter(|(_, label)| label.is_some()).map(|(ticket, _)| ticket.round);
        let round = sheet.design().map(|_| rounds.max().unwrap_or(1));
        for (version, rows) in aligned.versions.iter_mut().zip(&placement.rows) {
            let placed = || rows.iter().filter_map(|&(at, row)| Some((at, row?)));
            for (at, row) in placed().filter(|&(at, _)| given[at].is_some()) {
                if version.labels[row].is_some_and(|earlier| Some(earlier) != given[at]) {
                    let cause = "an earlier row gives this item another label";
                    return Err(sheet.table.error(at, cause, "Keep one row for each item."));
                }
                version.labels[row] = given[at];
            }
            version.data.round = round;
            version.design = match &self.input.weight {
                None => round.map(|_| drawn_design(sheet, rows, &given, version, placement.is_part)),
                Some(name) => Some(match sheet.table.find(&[name])? {
                    Some(column) => own_design(&column, version, placed())?,
                    None => {
                        own_design(&version.data.table.column(name)?, version, placed().map(|(_, r)| (r, r)))?
                    }
                }),
            };
        }
        let blank = tickets().filter(|(_, label)| label.is_none()).count();
        let stops = tickets().filter(|(_, label)| **label == Some(1.0)).count();
        if blank > 0 && stops >= FEWEST_MARKS && blank + stops == tickets().count() {
            let cause = format!("every label says stop, and {} blank", counted(blank, "row is", "rows are"));
            let remedy = "A blank is no label. If it means that the answer passed, fill it in. If it wasn't read, \
                          delete the row.";
            return Err(Error::input(cause, remedy).in_file(sheet.table.name()));
        } else if blank > 0 {
            let message = format!(
                "The sheet has {} without a label, of {}. Each is taken to be like the labelled rows of its score, \
                 which is wrong if the hard ones were skipped.",
                counted(blank, "row", "rows"),
                tickets().count()
            );
            aligned.findings.push(Finding::warn(Code::BlankLabels, message));
        }
        if sheet.design().is_none() && self.input.weight.is_none() {
            let message = format!(
                "The labels have no design, so every row is taken to have had the same chance of one. If `falsum \
                 sample` drew them, put back its column {}.",
                quoted(DESIGN)
            );
            aligned.findings.push(Finding::info(Code::NoDesign, message));
        }
        Ok(())
    }

    fn labels_in(&self, table: &Table, findings: &mut Vec<Finding>) -> Result<Vec<Option<f64>>> {
        if self.input.labels.is_none() && self.input.label == "stop" && table.find(&["stop"])?.is_none() {
            let remedy = "Name the column of labels with `--label`, or give `--labels` a sheet from `falsum \
                          sample`. Without labels, the critic's bias can't be measured.";
            return Err(Error::usage("there is no column `stop`", remedy).in_file(table.name()));
        }
        if let Some(ends) = self.grades {
            return self.grades_in(&raters::columns(table, &self.input.label)?, ends);
        }
        let mut own = Vec::new();
        let labels = meaning::read(&self.input, table, &mut own)?;
        own.retain(|finding| !findings.contains(finding));
        findings.extend(own);
        Ok(labels.into_iter().map(|label| label.map(f64::from)).collect())
    }

    /// How far each grade is from the best, as a share of the scale. Several raters' grades are averaged,
    /// unless their median is asked for.
    fn grades_in(&self, columns: &[Column], [worst, best]: [f64; 2]) -> Result<Vec<Option<f64>>> {
        let LabelledTable { stop_labels, pass_labels, label_threshold, .. } = &self.input;
        if label_threshold.is_some() || !stop_labels.is_empty() || !pass_labels.is_empty() {
            let remedy = "Give `--grades`, or else `--stop-label`, `--pass-label` and `--label-threshold`.";
            return Err(Error::usage("the labels are said to be both grades and verdicts", remedy));
        } else if worst == best || !(best - worst).is_finite() {
            let cause = format!("the grades run from {worst} to {best}");
            return Err(Error::usage(cause, "Give `--grades` the worst and then the best, as in 1..5."));
        }
        let shares = |column: &Column, row: usize| {
            let grades: Vec<f64> = match column.value(row).is_some_and(|text| text.starts_with('[')) {
                true => column.list(row)?.iter().map(|grade| grade.parse().unwrap_or(f64::NAN)).collect(),
                false => column.number(row)?.into_iter().collect(),
            };
            let shares: Vec<_> = grades.iter().map(|grade| (best - grade) / (best - worst) + 0.0).collect();
            if shares.iter().all(|share| (0.0..=1.0).contains(share)) {
                return Ok(shares);
            }
            let cause = format!("{} is no grade from {worst} to {best}", quoted(column.text(row)));
            Err(column.error(row, cause, "Mend it, or give `--grades` the worst and the best grade."))
        };
        let label = |row: usize| {
            let each = columns.iter().map(|column| shares(column, row)).collect::<Result<Vec<_>>>()?;
            let mut all = each.concat();
            all.sort_by(f64::total_cmp);
            Ok(if self.input.disagreement == Some(Disagreement::Median) {
                quantile(&all, 0.5)
            } else {
                mean(&all)
            })
        };
        (0..columns[0].len()).map(label).collect()
    }
}

/// `rows` pairs a row of the column with one of the table.
fn own_design(
    column: &Column,
    version: &Version,
    rows: impl Iterator<Item = (usize, usize)>,
) -> Result<Design> {
    let mut weights = vec![1.0; version.labels.len()];
    for (at, row) in rows.filter(|&(_, row)| version.labels[row].is_some()) {
        weights[row] =
            column.number(at)?.filter(|weight| (1e-100..1e100).contains(weight)).ok_or_else(|| {
                let remedy = "Give each labelled row a positive weight: 1 over its chance of being labelled.";
                column.error(at, format!("the weight is {}", quoted(column.text(at))), remedy)
            })?;
    }
    Ok(Design { weights, strata: None })
}

fn drawn_design(
    sheet: &Sheet,
    rows: &[(usize, Option<usize>)],
    given: &[Option<f64>],
    version: &Version,
    is_part: bool,
) -> Design {
    // A row that was copied counts once.
    let mut drawn: Vec<_> =
        rows.iter().filter_map(|&(at, row)| Some((sheet.tickets[at]?, given[at], row))).collect();
    drawn.sort_by_key(|(ticket, label, _)| (ticket.id_key, label.is_none()));
    drawn.dedup_by_key(|(ticket, ..)| ticket.id_key);
    let (draws, is_labelled): (Vec<_>, Vec<_>) =
        drawn.iter().map(|(ticket, label, _)| (ticket.draw, label.is_some())).unzip();
    let own = labelling::design(&draws, &is_labelled);
    let design = labelling::spread(&own, drawn.iter().map(|&(.., row)| row), version.labels.len());
    Design { strata: design.strata.filter(|_| !is_part), ..design }
}

/// Why no figure can rest on these labels, if their rows' scores aren't a random sample's.
fn not_random(arms: &[Arm<'_>], clusters: Option<&Clusters>) -> Option<(String, &'static str)> {
    let gaps = arms.iter().filter_map(|&arm| selection_gap(arm, clusters, arms.len()));
    let cause = format!(
        "the labelled rows aren't a random sample: their scores differ from all rows' by up to {:.0} points of \
         cumulative share, as they do when flagged or deferred items get more labels",
        100.0 * gaps.reduce(f64::max)?
    );
    let remedy = match arms[0].design {
        Some(_) => {
            "Check that `--weight` is 1 over each row's chance of a label, and that every row had a chance."
        }
        None => {
            "Label rows drawn at random by `falsum sample`. If you drew these yourself, give their weights with \
             `--weight`, or the groups that were labelled whole with `--cluster`."
        }
    };
    Some((cause, remedy))
}

/// The round that the user names, or else the sheet's.
pub(crate) fn chosen_round(given: Option<u32>, of_sheet: Option<u8>) -> Result<u8> {
    match given.or(of_sheet.map(u32::from)).unwrap_or(1) {
        round @ 1..=MOST_ROUNDS => Ok(round as u8),
        round => {
            let remedy = format!("Give `--round` a number from 1 to {MOST_ROUNDS}.");
            Err(Error::usage(format!("there can't be a round {round}"), remedy))
        }
    }
}

/// [`not_random`], for the commands that then give no estimate.
pub(crate) fn selection_warning(arms: &[Arm<'_>], clusters: Option<&Clusters>) -> Option<Finding> {
    let (cause, remedy) = not_random(arms, clusters)?;
    let has_unscored = arms.iter().any(|arm| arm.scores.contains(&None));
    let unscored = if has_unscored {
        " If the critic ran on a random part of the rows, give only that part."
    } else {
        ""
    };
    Some(Finding::warn(
        Code::LabelsNotRandom,
        format!("There is no estimate, because {cause}. {remedy}{unscored}"),
    ))
}

impl LabelledTable {
    /// For the commands whose methods need every row to have had the same chance of a label.
    pub(super) fn read_evened_out(&self, other_columns: &[&str]) -> Result<Labelled> {
        let Aligned { mut versions, mut findings, .. } = Versions::from(self.clone()).read(other_columns)?;
        let Version { mut data, design, .. } = versions.remove(0);
        let before = data.labels.iter().flatten().count();
        if let Some(design) = &design {
            labelling::even_out(&mut data.labels, design, &mut Rng::new(EVENING_SEED));
        }
        let kept = data.labels.iter().flatten().count();
        let message = format!(
            "Some rows had a better chance of a label than others, so {} of the {before} labels were set aside at \
             random, which leaves every row the same chance. This report counts only the labels that are kept, so \
             draw {:.1} times as many as it asks for. A sheet drawn without `--critic` loses none.",
            before - kept,
            before as f64 / kept.max(1) as f64
        );
        findings.extend((kept < before).then(|| Finding::info(Code::LabelsEvenedOut, message)));
        data.findings = findings;
        Ok(data)
    }
}

impl Labelled {
    /// Whether `sample` drew the labelled rows.
    pub fn is_drawn(&self) -> bool {
        self.round.is_some()
    }

    /// The error for labels that plainly aren't a random sample of the scored rows. Only the critic that scored
    /// the most is looked at: a dear one may have seen only the hard items, or the labelled ones.
    pub fn selection(&self, clusters: Option<&[u32]>) -> Option<Error> {
        if self.is_drawn() || self.labels.iter().all(Option::is_some) {
            return None;
        }
        let scores = &self.critics.iter().rev().max_by_key(|own| own.p_stop.iter().flatten().count())?.p_stop;
        let rows: Vec<_> = (0..scores.len()).filter(|&row| scores[row].is_some()).collect();
        let labels: Vec<_> = rows.iter().map(|&row| self.labels[row].map(f64::from)).collect();
        let clusters = clusters.map(|clusters| Clusters::from_labels(pick(clusters, &rows)));
        let (cause, remedy) = not_random(&[Arm::new(&labels, &pick(scores, &rows))], clusters.as_ref())?;
        Some(Error::input(cause, remedy).in_file(self.table.name()))
    }
}
