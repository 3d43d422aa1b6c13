//! The report of `falsum score`.

use falsum_commands::inputs::llm::Cost;
use falsum_commands::score::{CheckedAnswer, CheckedStatement, Report};
use falsum_evidence::wording::{counted, shell_word};

use crate::{Cell, Document, Forest, ShadedPart, ShadedText, Table, Tone, View};

pub(super) const SHADING: &str = "that the source doesn't support it. Beside it is the nearest sentence of the \
                                  source. Text in grey has no score: it states nothing, or lies beside a marked span.";

impl View for Report {
    fn document(&self) -> Document {
        let mut document =
            Document::new(format!("Scores for {} of {}", counted(self.rows, "row", "rows"), self.input));
        let mut table = Table::new(["critic", "scored", "unscored", "would stop", "ms an item"]);
        for (critic, summary) in &self.critics {
            let counts = [summary.scored, summary.unscored, summary.stopped].map(Cell::count);
            table.row(
                [Cell::text(critic)].into_iter().chain(counts).chain([milliseconds(&self.timings[critic])]),
            );
        }
        table.note(
            "A critic would stop a row at 0.5 or more. The time is that of the items that weren't cached.",
        );
        document.table(table);
        add_answer(&mut document, self);

        for (critic, summary) in &self.critics {
            let categories: Vec<_> =
                summary.categories.iter().map(|(name, rows)| format!("{name} ({rows})")).collect();
            if let Some(model) = &summary.model {
                document.paragraph(format!("{critic}: {model}"));
            } else if let Some(llm) = &summary.llm {
                document.paragraph(format!("{critic}: {llm}. {}", spent(&self.timings[critic])));
            } else if !categories.is_empty() {
                document.paragraph(format!("{critic}: matched {}", categories.join(", ")));
            }
        }
        if let Some(output) = &self.output {
            let critics: Vec<_> = self.critics.keys().map(|critic| critic.name()).collect();
            document.paragraph(format!(
                "Wrote {output}. With a column of labels, see how far to trust each critic:"
            ));
            document.verbatim([format!(
                "falsum calibrate {} --critic {} --label COLUMN --stop-label VALUE",
                shell_word(output),
                critics.join(",")
            )]);
        }
        if let Some((critic, answers)) = &self.worst {
            let scored = self.critics[critic].scored;
            let share = if answers.len() < scored {
                format!("The worst {} of {scored}. ", answers.len())
            } else {
                String::new()
            };
            let note = format!("{share}The darker a sentence, the likelier `{critic}` finds it {SHADING}");
            let vote = |answer: &CheckedAnswer| match answer.is_stopped() {
                true => shaded(answer, Tone::Bad, "would stop"),
                false => shaded(answer, Tone::Good, "would pass"),
            };
            document.shaded("The answers, worst first", note, answers.iter().map(vote).collect());
        }
        document
    }
}

fn add_answer(document: &mut Document, report: &Report) {
    let mut forest =
        Forest::new("Answers that each critic would stop", format!("answers, of {}", report.rows));
    let mut sentences = Vec::new();
    for (critic, summary) in &report.critics {
        let scored = counted(summary.scored, "answer", "answers");
        sentences.push(format!("`{critic}` would stop {} of {scored}.", summary.stopped));
        forest.row(critic.name(), summary.stopped as f64, [0.0, summary.stopped as f64], Tone::Plain);
    }
    document
        .page_answer(Tone::Plain, sentences.join(" ") + " Whether rightly takes some labels.")
        .picture(forest);
}

/// Adds answers of which at most one sentence each is marked, if there are any.
pub(super) fn add_marked(document: &mut Document, heading: &str, texts: Vec<ShadedText>) {
    let marks = match texts.iter().any(|text| !text.parts.is_empty()) {
        true => " Marked is the sentence that looks least supported, beside the nearest one of the source.",
        false => "",
    };
    if !texts.is_empty() {
        document.shaded(heading, format!("Each begins with the critic's P(stop).{marks}"), texts);
    }
}

/// An answer under its id, or its line, and `remark`.
pub(super) fn shaded(answer: &CheckedAnswer, tone: Tone, remark: &str) -> ShadedText {
    let part = |statement: &CheckedStatement| ShadedPart {
        span: statement.span.clone(),
        weight: statement.score,
        beside: statement.evidence.clone(),
        note: match statement.new_words.join(", ") {
            words if words.is_empty() => words,
            words => format!("Not in the source: {words}"),
        },
    };
    let name = answer.id.clone().unwrap_or_else(|| format!("line {}", answer.line));
    ShadedText {
        label: format!("{:.2}", answer.score),
        caption: format!("{name}, {remark}"),
        tone,
        text: answer.text.clone(),
        parts: answer.statements.iter().map(part).collect(),
    }
}

fn milliseconds(cost: &Cost) -> Cell {
    Cell::small(cost.seconds_per_item.map(|seconds| 1000.0 * seconds)).decimals(3)
}

/// What an LLM's server did in this run, as a sentence.
pub(super) fn spent(cost: &Cost) -> String {
    let requests = counted(cost.computed, "request", "requests");
    match (cost.computed, cost.input_tokens.zip(cost.output_tokens)) {
        (0, _) => "No new reply was needed.".into(),
        (_, None) => format!("It answered {requests}."),
        (_, Some((read, written))) => {
            format!("It answered {requests}, reading {read} tokens and writing {written}.")
        }
    }
}
