//! The report of `falsum demo`: a short tour for someone who has never seen Falsum.

use falsum_commands::gate::Null;
use falsum_commands::{calibrate, gate};
use falsum_studies::demo::{Report, Retriever};

use falsum_evidence::Code;

use crate::{Cell, Document, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let mut document = Document::new("Falsum: does the number hold up?");
        let blocked = |code: Code| self.findings.iter().filter(move |finding| finding.code == code);

        document.heading("1. A good score can come from never reading the query");
        controls(&self.controls, &mut document);

        document.heading("2. A real retriever through the gate");
        match &self.retriever {
            Some(found) => retriever(found, &mut document),
            None => _ = document.findings(blocked(Code::RetrieverBlocked)),
        }

        document.heading("3. How far can a critic be trusted?");
        match &self.critics {
            Some(report) => critics(report, &self.caught, &mut document),
            None => _ = document.findings(blocked(Code::CriticsBlocked)),
        }
        for model in &self.models {
            document.paragraph(model.to_string());
        }

        document.heading("Now on your own files").verbatim([
            "falsum retrieve --corpus docs --queries golden.csv --with dense -o run.jsonl",
            "falsum eval golden.csv run.jsonl",
            "falsum gate golden.csv run.jsonl",
            "falsum compare golden.csv old.jsonl run.jsonl",
            "falsum score answers.csv --source context --candidate answer --explain -o scored.csv",
            "falsum calibrate scored.csv --label verdict --stop-label wrong --critic ungrounded",
        ]);
        document
    }
}

fn controls(reports: &[gate::Report], document: &mut Document) {
    let Some(first) = reports.first() else { return };
    document.paragraph(format!(
        "Three systems answer {} synthetic queries. The gate cuts the link between query and answer in four ways, \
         the nulls A to D, and asks that the real score beat each one by a margin Δ of at least {}.",
        first.ruling.queries, first.tau
    ));
    let header =
        ["system".into(), first.measure.clone()].into_iter().chain(Null::ALL.map(|null| format!("Δ {null}")));
    let mut table = Table::new(header.chain(["p".into(), "verdict".into()]));
    for gate::Report { system, ruling, .. } in reports {
        let deltas = Null::ALL.map(|null| {
            let (tone, mark) =
                if ruling.failed_nulls.contains(&null) { (Tone::Bad, " ✗") } else { (Tone::Plain, "") };
            Cell::figure(ruling.deltas[null]).signed().toned(tone).marked(mark)
        });
        let verdict =
            [Cell::small(ruling.p_value), Cell::text(ruling.verdict).toned(ruling.verdict).strong()];
        table.row(
            [Cell::text(system), Cell::figure(ruling.real_mean)].into_iter().chain(deltas).chain(verdict),
        );
    }
    table.note(
        "✗ marks a null that caught the system. Null D hands each query another query's answer, so a system that \
         always says the most popular thing scores exactly as well as before.",
    );
    document.table(table);
}

fn retriever(Retriever { examples, gate, .. }: &Retriever, document: &mut Document) {
    document.paragraph(format!(
        "MiniLM searches {} passages for the answers to {} questions, scored by {}. The first few:",
        gate.ruling.pool_size, gate.ruling.queries, gate.measure
    ));
    let mut table = Table::new(["question", "first hit"]);
    for example in examples {
        table.row(example.iter().map(Cell::text));
    }
    document.table(table).append(gate.document());
}

fn critics(report: &calibrate::Report, caught: &[[String; 2]], document: &mut Document) {
    document.paragraph(format!(
        "Three critics read {} model-labelled answers beside their sources, and give the probability that each should \
         be stopped. {} should be: they contradict the source, or add to it.",
        report.labelled, report.to_stop
    ));
    let mut table = Table::new(["critic", "accuracy", "precision", "recall", "Brier", "ECE", "AUROC"]);
    for critic in &report.critics {
        let calibrate::Assessment { figures, ci, .. } = &critic.assessment;
        let rest = [figures.precision, figures.recall, figures.brier, figures.ece, figures.auroc];
        let accuracy = Cell::figure(figures.accuracy).within(ci.accuracy);
        table.row(
            [Cell::text(&critic.name), accuracy.decimals(2)]
                .into_iter()
                .chain(rest.map(|figure| Cell::figure(figure).decimals(2))),
        );
    }
    table.note(
        "Brier and ECE are errors in the probabilities, so lower is better. These answers were made up, and are \
         easier than real ones: `falsum study grounding` measures the critics on answers that people labelled.",
    );
    document.table(table).paragraph("`ungrounded` also points at the sentence that is wrong:");
    let mut table = Table::new(["the answer says", "the source says"]);
    for example in caught {
        table.row(example.iter().map(Cell::text));
    }
    document.table(table);
}
