//! The reports of `falsum report`, and the page that gathers every study.

use falsum_evidence::wording::counted;
use falsum_studies::report::{CheckReport, PartStatus, Report, Research, Status};
use falsum_studies::study::Figure;

use super::study;
use crate::{Cell, Document, Format, Table, Tone, View};

/// The gathered report for people: each file's extension, and its content.
pub fn research_pages(research: &Research) -> [(&'static str, String); 2] {
    let mut document = Document::new("Falsum's studies");
    document.paragraph(
        "`make report` writes this page from the files in reports/, and `make verify` recomputes the quick studies. \
         Brackets hold 95% intervals. A figure's evidence class is EXECUTED unless a note under its table says \
         otherwise; the JSON beside this page gives each figure's own class and n. AUDIT.md says what they don't show.",
    );
    for report in research.studies.values() {
        document.heading(&report.title);
        for (name, part) in &report.parts {
            document.subheading(format!("{} ({}/{name})", part.title, report.study));
            study::lay_out(part, &mut document);
        }
    }
    [("html", document.print(Format::Html)), ("md", document.print(Format::Markdown))]
}

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new("Studies");
        let each = self.parts.iter().map(|part| format!("{:?}", part.status).to_lowercase());
        document.page_answer(Tone::Plain, super::tally("part", each));
        document.table(statuses(&self.parts));
        document.paragraph(
            "Wrote reports/ and artifacts/. A BLOCKED part keeps any figures that were committed for it.",
        );
        document
    }
}

impl View for CheckReport {
    fn document(&self) -> Document {
        let mut document = Document::new("Committed figures against the code");
        let each = self.parts.iter().map(|part| format!("{:?}", part.status).to_lowercase());
        document.page_answer(Tone::Plain, super::tally("part", each));
        document.table(statuses(&self.parts));
        if !self.moved.is_empty() {
            let shown = |figure: &Option<Figure>| match figure {
                Some(figure) => [
                    study::cell(figure.value.as_ref()).decimals(10).within(figure.interval),
                    Cell::count(figure.n),
                ],
                None => [Cell::text("absent"), Cell::text("")],
            };
            let mut table = Table::new(["figure that moved", "committed", "n", "recomputed", "n now"]);
            for moved in &self.moved {
                table.row(
                    [Cell::text(&moved.figure)]
                        .into_iter()
                        .chain(shown(&moved.committed))
                        .chain(shown(&moved.recomputed)),
                );
            }
            document.table(table);
        }
        let figures = |status| {
            self.parts.iter().filter(|part| part.status == status).map(|part| part.figures).sum::<usize>()
        };
        let checked = counted(figures(Status::Holds) + figures(Status::Moved), "figure was", "figures were");
        let unchecked = figures(Status::LeftOut) + figures(Status::Blocked);
        document.paragraph(format!(
            "{checked} recomputed, of which {} moved. {unchecked} were left out.",
            self.moved.len()
        ));
        document
    }
}

fn statuses(parts: &[PartStatus]) -> Table {
    let mut table = Table::new(["part", "figures", "status", "why"]);
    for part in parts {
        let (status, tone) = match part.status {
            Status::Measured => ("measured", Tone::Good),
            Status::Holds => ("holds", Tone::Good),
            Status::Moved => ("MOVED", Tone::Bad),
            Status::Blocked => ("BLOCKED", Tone::Doubtful),
            _ => ("left out", Tone::Plain),
        };
        let why = Cell::text(part.reason.as_deref().unwrap_or(""));
        table.row([Cell::text(&part.part), Cell::count(part.figures), Cell::text(status).toned(tone), why]);
    }
    table
}
