use falsum_commands::claim::{Agreement, InitReport, LockReport, ReplayReport, RunReport, VerdictReport};
use falsum_evidence::wording::{counted, shell_word};

use super::{short, text_cell, tone, value_cell};
use crate::{Badge, Cell, Document, Format, Table, Tone, View};

fn command(verb: &str, name: &str) -> String {
    format!("falsum claim {verb} {}", shell_word(name))
}

impl View for InitReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("New claim {}", self.name));
        document.verbatim(self.files.iter().map(|file| file.display().to_string()));
        document.paragraph("Edit the spec, and lock it before you see a result:");
        document.verbatim(["lock", "run", "verdict"].map(|verb| command(verb, &self.name)));
        document
    }
}

impl View for LockReport {
    fn document(&self) -> Document {
        let lock = &self.lock;
        let mut document = Document::new(format!("Lock on {}", lock.name));
        let reason = match lock.is_new {
            true => format!("{} at {}.", lock.name, short(&lock.spec_hash)),
            false => {
                format!("{} was already locked at {}, and is unchanged.", lock.name, short(&lock.spec_hash))
            }
        };
        document.verdict(Tone::Good, "LOCKED", reason);
        let mut table = Table::new(["metric", "must be", "threshold"]);
        for criterion in &lock.criteria {
            table.row([
                Cell::text(&criterion.metric),
                Cell::text(criterion.direction),
                value_cell(&criterion.threshold),
            ]);
        }
        if let Some(allowed) = lock.attempts_allowed {
            table.note(format!("It allows {}.", counted(allowed as usize, "attempt", "attempts")));
        }
        document.table(table);
        if !lock.inputs.is_empty() {
            let mut table = Table::new(["locked file", "SHA-256"]);
            for (role, hash) in &lock.inputs {
                table.row([Cell::text(role), Cell::text(short(hash))]);
            }
            document.table(table);
        }
        document
    }
}

impl View for RunReport {
    fn document(&self) -> Document {
        let run = &self.run;
        let mut document = Document::new(format!("Run of {}", run.name));
        document
            .page_answer(Tone::Plain, format!("A run of {} is recorded, and has no verdict yet.", run.name));
        match run.attempt {
            Some(attempt) if run.returncode != 0 => document.paragraph(format!(
                "Recorded run {} as attempt {attempt}, since it gave its figures before it failed.",
                run.run_id
            )),
            Some(attempt) => {
                let limit = run
                    .attempts_allowed
                    .map(|allowed| format!("; the spec allows {allowed}"))
                    .unwrap_or_default();
                document.paragraph(format!(
                    "Recorded run {} as attempt {attempt}{limit}. Judge it with:",
                    run.run_id
                ));
                document.verbatim([command("verdict", &run.name)])
            }
            None => document.paragraph(format!("Recorded run {}, which is not an attempt.", run.run_id)),
        };
        document
    }
}

impl View for VerdictReport {
    const OWN_FORMATS: &'static [Format] = &[Format::Shields, Format::Svg];

    fn document(&self) -> Document {
        let judgement = &self.judgement;
        let mut document = Document::new(format!("Verdict on {}", judgement.name));
        let mut table = Table::new(["metric", "observed", "must be", "threshold", "holds"]);
        for check in &judgement.criteria {
            let holds = match check.holds {
                Some(true) => Cell::text("yes").toned(Tone::Good),
                Some(false) => Cell::text("no").toned(Tone::Bad),
                None => Cell::text("can't tell").toned(Tone::Doubtful),
            };
            let criterion = &check.criterion;
            let (metric, direction) = (Cell::text(&criterion.metric), Cell::text(criterion.direction));
            table.row([
                metric,
                value_cell(&check.observed),
                direction,
                value_cell(&criterion.threshold),
                holds,
            ]);
        }
        let notes = [
            judgement.sample_size.map(|size| format!("n = {size}")),
            Some(counted(judgement.attempts as usize, "attempt", "attempts")),
            judgement.attempts_allowed.map(|allowed| format!("{allowed} allowed")),
            (judgement.attempt != judgement.attempts)
                .then(|| format!("this is attempt {}", judgement.attempt)),
            judgement.alpha.map(|alpha| format!("tested at α = {alpha}")),
            Some(format!("evidence {}", judgement.evidence_class)),
        ];
        table.note(notes.into_iter().flatten().collect::<Vec<_>>().join("; ") + ".");
        document.table(table).verdict(tone(judgement.verdict), judgement.verdict, &judgement.summary);
        document
    }

    fn print_own(&self, format: Format) -> Option<String> {
        let judgement = &self.judgement;
        let attempt =
            if judgement.attempts > 1 { format!(", attempt {}", judgement.attempt) } else { String::new() };
        let badge =
            Badge::new(&judgement.name, format!("{}{attempt}", judgement.verdict), tone(judgement.verdict));
        Some(if format == Format::Svg { badge.svg() } else { badge.shields() })
    }
}

impl View for ReplayReport {
    fn document(&self) -> Document {
        let replay = &self.replay;
        let mut document = Document::new(format!("Replay of {}", replay.name));
        let mut table = Table::new(["metric", "recorded", "replayed", "agrees"]);
        for figure in &replay.figures {
            // Figures that differ are shown whole, since rounding could make them look alike.
            let cell = |value| if figure.agrees { value_cell(value) } else { text_cell(Some(value)) };
            let agrees = if figure.agrees { Cell::text("yes") } else { Cell::text("no").toned(Tone::Bad) };
            table.row([Cell::text(&figure.metric), cell(&figure.recorded), cell(&figure.replayed), agrees]);
        }
        table.note(format!("Run {}, with a tolerance of {:?}.", replay.run_id, replay.tolerance));
        let (tone, label, reason) = match replay.verdict {
            Agreement::Reproduced if replay.recomputed => {
                (Tone::Good, "REPRODUCED", "Falsum recomputed the figures.")
            }
            Agreement::Reproduced => {
                (Tone::Good, "REPRODUCED", "The run's kept output gives the same figures.")
            }
            Agreement::MethodChanged => (
                Tone::Doubtful,
                "METHOD CHANGED",
                "The data is as it was hashed, but this Falsum has corrected the method.",
            ),
            _ => (Tone::Bad, "DIFFERS", "The hashed inputs are the same, and a figure is not."),
        };
        document.table(table).verdict(tone, label, reason);
        document
    }
}
