//! The reports of `falsum judge`.

use falsum_commands::judge::{AgreeReport, Agreement, Check, CheckReport, Checks, RunReport};
use falsum_evidence::wording::{counted, quoted};
use falsum_evidence::{Code, Level, Verdict};

use super::gaps::{self, ceiling, estimate, figure_name, percent, standing};
use super::score::spent;
use crate::{Cell, Document, Forest, Table, Tone, View};

/// A larger confusion matrix is too wide to read, and is left to the JSON.
const WIDEST_MATRIX: usize = 11;
const TWO_RATERS: &str = "two raters";

impl View for AgreeReport {
    fn document(&self) -> Document {
        let title = format!("Agreement with {} on {}", self.reference, counted(self.items, "item", "items"));
        let mut document = Document::new(title);
        let slices = self.slices.iter().map(|slice| (Some(slice.key.value.as_str()), &slice.judges));
        let slice_column = (!self.slices.is_empty()).then_some("slice");
        let header = ["judge", "items", "same grade", "κ", "α", "ρ"];
        let mut table = Table::new(slice_column.into_iter().chain(header));
        for (slice, judges) in [(slice_column.and(Some("all")), &self.judges)].into_iter().chain(slices) {
            for judge in judges {
                table.row(slice.map(Cell::text).into_iter().chain(figures(judge)));
            }
        }
        if let Some(raters) = &self.raters {
            let (found, same) = (raters.concord, raters.concord.agreement);
            let lead = slice_column.and(Some("all")).into_iter().chain([TWO_RATERS]).map(Cell::text);
            let same = Cell::percent(same.map(|it| it.value)).within(same.and_then(|it| it.ci));
            table.row(
                lead.chain([Cell::count(raters.n), same])
                    .chain([found.kappa, found.alpha, found.spearman].map(estimate)),
            );
        }
        table.note(format!(
            "Cohen's κ, Krippendorff's {} α and Spearman's ρ: 0 is chance, and 1 is perfect. Intervals are {}.",
            if self.ordinal { "ordinal" } else { "nominal" },
            super::confidence(self.settings)
        ));
        let leader = add_answer(&mut document, self);
        document.table(table);
        if !self.gaps.is_empty() {
            document.heading("Is one better?").table(gaps::table(&self.gaps, leader));
        }
        self.judges.iter().for_each(|judge| add_details(&mut document, judge, &self.scale));
        document
    }
}

/// The figure that judges are set in order by: κ where all have one, and otherwise ρ.
fn headline(report: &AgreeReport, judge: &Agreement) -> (&'static str, Option<f64>, Option<[f64; 2]>) {
    match report.judges.iter().all(|judge| judge.agreement.is_some()) {
        true => ("kappa", judge.kappa, judge.kappa_ci),
        false => ("spearman", judge.spearman, judge.spearman_ci),
    }
}

/// Returns the judge that leads.
fn add_answer<'a>(document: &mut Document, report: &'a AgreeReport) -> Option<&'a str> {
    let value = |judge: &Agreement| headline(report, judge).1.unwrap_or(f64::MIN);
    let leader = report.judges.iter().min_by(|a, b| value(b).total_cmp(&value(a)))?;
    let ((figure, found, ci), name) = (headline(report, leader), quoted(&leader.name));
    let by = figure_name(figure);
    let scored = format!(
        "{by} {}, where 0 is chance and 1 is perfect",
        Cell::figure(found).within(ci).decimals(2).shown()
    );
    let mut sentences = vec![match leader.agreement {
        Some(_) => format!(
            "{name} gives the reference's grade on {} of items, and has {scored}.",
            percent(leader.agreement)
        ),
        None => format!("{name} puts the items in the reference's order with {scored}."),
    }];
    let count = report.judges.len();
    sentences
        .extend(found.filter(|_| count > 1).map(|_| standing(&report.gaps, figure, &leader.name, count)));
    sentences.extend(report.raters.as_ref().map(|raters| ceiling(raters, figure)));
    let tone = if ci.is_some_and(|[low, _]| low > 0.0) { Tone::Plain } else { Tone::Doubtful };
    document.answer(tone, sentences.join(" "));

    let mut forest = Forest::new("Agreement beyond chance", by);
    for judge in &report.judges {
        if let (_, Some(value), Some(ci)) = headline(report, judge) {
            forest.row(&judge.name, value, ci, Tone::Plain);
        }
    }
    let concord = report.raters.as_ref().map(|raters| raters.concord);
    let among = concord.and_then(|found| if figure == "kappa" { found.kappa } else { found.spearman });
    if let Some((value, ci)) = among.and_then(|found| Some((found.value, found.ci?))) {
        forest.row(TWO_RATERS, value, ci, Tone::Good);
    }
    document.picture(forest);
    let mut table = Table::new(["judge", "item", "reference", "judged"]);
    for (judge, worst) in
        report.judges.iter().flat_map(|judge| judge.worst.iter().map(move |worst| (judge, worst)))
    {
        table.row([&judge.name, &worst.item, &worst.reference, &worst.judged].map(Cell::text));
    }
    if report.judges.iter().any(|judge| !judge.worst.is_empty()) {
        document.page_examples("The widest disagreements", table);
    }
    Some(&leader.name)
}

fn figures(judge: &Agreement) -> [Cell; 6] {
    [
        Cell::text(&judge.name),
        Cell::count(judge.n),
        Cell::percent(judge.agreement).within(judge.agreement_ci),
        Cell::figure(judge.kappa).within(judge.kappa_ci),
        Cell::figure(judge.alpha).within(judge.alpha_ci),
        Cell::figure(judge.spearman).within(judge.spearman_ci),
    ]
}

fn add_details(document: &mut Document, judge: &Agreement, scale: &[String]) {
    let has_matrix = (1..=WIDEST_MATRIX).contains(&judge.confusion.len());
    if has_matrix || !judge.systems.is_empty() {
        document.heading(&judge.name);
    }
    if has_matrix {
        let mut table = Table::new(
            ["reference".to_owned()].into_iter().chain(scale.iter().map(|grade| format!("judged {grade}"))),
        );
        for (grade, counts) in scale.iter().zip(&judge.confusion) {
            table.row([Cell::text(grade)].into_iter().chain(counts.iter().copied().map(Cell::count)));
        }
        document.table(table);
    }
    for order in &judge.systems {
        let mut table =
            Table::new(["run".into(), format!("{} by the reference", order.measure), "by the judge".into()]);
        for run in &order.runs {
            table.row([Cell::text(&run.name), Cell::figure(run.reference), Cell::figure(run.judge)]);
        }
        let best = if order.same_best { "the same" } else { "not the same" };
        table.note(format!(
            "Kendall's τ is {}, and the best run is {best}.",
            Cell::figure(order.kendall_tau).within(order.kendall_tau_ci).shown()
        ));
        document.table(table);
    }
}

impl View for CheckReport {
    fn document(&self) -> Document {
        let kind = if self.pairwise { "pairwise" } else { "rating" };
        let items = counted(self.overall.items, "item", "items");
        let mut document = Document::new(format!("Checks of a {kind} judge on {items} of {}", self.input));
        let slices = self.slices.iter().map(|slice| (slice.key.value.as_str(), &slice.checks));
        let slices: Vec<_> = [("all", &self.overall)].into_iter().chain(slices).collect();
        document.verdict(self.verdict, self.verdict, reason(self.verdict, &slices));
        add_opening(&mut document, self);
        document.table(if self.slices.is_empty() { by_check(&self.overall) } else { by_slice(&slices) });
        document.findings(self.findings.iter().filter(|finding| self.overall.get(&finding.code).is_some()));
        document
    }
}

/// A page says in words what is most wrong, and draws each check's share.
fn add_opening(document: &mut Document, report: &CheckReport) {
    let worst = report.findings.iter().find(|finding| finding.level == Level::Fail);
    let sentence = worst.map_or("No check finds this judge unsound.".into(), |finding| {
        format!("Don't rely on this judge as it is. {}", finding.message)
    });
    let mut forest = Forest::new("What each check measured", "share");
    for check in report.overall.checks.iter().filter(|check| check.count.is_some()) {
        let share = check.figure.unwrap_or_default();
        forest.row(label(check), share, [0.0, share], check.finding.level.into());
    }
    document.page_answer(report.verdict, sentence).picture(forest);
}

fn reason(verdict: Verdict, slices: &[(&str, &Checks)]) -> String {
    let checks = || slices.iter().flat_map(|(_, checks)| &checks.checks);
    let count = |level| checks().filter(|check| check.finding.level == level).count();
    let warnings = counted(count(Level::Warn), "warning", "warnings");
    match verdict {
        Verdict::Fail => {
            format!("The judge fails {} of {} checks, with {warnings}.", count(Level::Fail), checks().count())
        }
        _ => format!(
            "The judge fails none of {} checks, with {warnings}. Whether it is also right takes labels: see \
             `falsum judge agree`.",
            checks().count()
        ),
    }
}

/// What a check's figure is.
fn label(check: &Check) -> &str {
    match check.finding.code {
        Code::JudgeParse => "unparsed",
        Code::JudgeConsistency => "flips",
        Code::JudgeBias => "first place wins",
        Code::InterRater => "κ",
        Code::JudgeScoreSanity => "commonest verdict",
        Code::JudgeSwap => "same place wins",
        Code::JudgeTransitivity => "no circle",
        Code::RankingStability => "lead survives",
        code => code.as_str(),
    }
}

fn figure(check: &Check) -> Cell {
    if check.count.is_some() { Cell::percent(check.figure) } else { Cell::figure(check.figure) }
}

fn by_check(checks: &Checks) -> Table {
    let mut table = Table::new(["check", "result", "measures", "figure", "of"]);
    for check in &checks.checks {
        let result = Cell::text(check.finding.level).toned(check.finding.level);
        table.row([
            Cell::text(check.finding.code.as_str()),
            result,
            Cell::text(label(check)),
            figure(check),
            Cell::count(check.of),
        ]);
    }
    if let Some(same) = checks.same_winner {
        table.note(format!("{same} of {} items have the same verdict in both orders.", checks.items));
    }
    table
}

fn by_slice(slices: &[(&str, &Checks)]) -> Table {
    let mut columns: Vec<&Check> = Vec::new();
    for check in slices.iter().flat_map(|(_, checks)| &checks.checks) {
        if columns.iter().all(|column| column.finding.code != check.finding.code) {
            columns.push(check);
        }
    }
    let both_orders = slices[0].1.same_winner.map(|_| "same verdict");
    let mut table = Table::new(
        ["slice", "items"].into_iter().chain(both_orders).chain(columns.iter().map(|check| label(check))),
    );
    for (name, checks) in slices {
        let cell = |check: &Check| match (check.finding.level, check.figure) {
            (level, None) => Cell::text(level).toned(level),
            (Level::Ok, _) => figure(check),
            (level, _) => figure(check).marked(if level == Level::Fail { "!" } else { "?" }).toned(level),
        };
        let cells = columns
            .iter()
            .map(|column| checks.get(&column.finding.code).map_or_else(|| Cell::text(""), cell));
        let counts = [checks.items].into_iter().chain(checks.same_winner).map(Cell::count);
        table.row([Cell::text(name)].into_iter().chain(counts).chain(cells));
    }
    table.note("! fails, and ? warns.");
    table
}

impl View for RunReport {
    fn document(&self) -> Document {
        let mut document = self.check.document();
        document.paragraph(format!("The judge is {}. {}", self.llm, spent(&self.timings)));
        if let Some(output) = &self.output {
            document.paragraph(format!("Wrote {output}."));
        }
        if let Some(seal) = &self.seal {
            document.paragraph(format!("Sealed in the ledger as {seal}."));
        }
        document
    }
}
