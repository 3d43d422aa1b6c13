use falsum_commands::claim::{
    DiffReport, ExportReport, GuardReport, HookAction, HookReport, State, VerifyReport,
};
use falsum_evidence::wording::counted;

use super::overview::says;
use super::{short, tone};
use crate::{Document, Tone, View};

impl View for DiffReport {
    fn document(&self) -> Document {
        let difference = &self.difference;
        let mut document = Document::new("Changes to a spec");
        let (old, new) = (short(&difference.old_hash), short(&difference.new_hash));
        if !difference.differs {
            document.verdict(Tone::Good, "SAME", format!("Nothing that a lock covers differs from {old}."));
            return document;
        }
        let values = difference.changes.iter().flat_map(|change| {
            let line = |(sign, value): (char, &Option<String>)| {
                Some(format!("{sign} {}: {}", change.path, value.as_ref()?))
            };
            [('-', &change.old), ('+', &change.new)].map(line)
        });
        let files = difference.changed_files.iter().map(|file| format!("! {file} has changed or gone"));
        let reason = match (old == new, difference.changes.is_empty()) {
            (true, _) => "The spec is the same, and its files are not.".into(),
            (false, true) => {
                format!("The values are the same, but their aliases or keys aren't: {old} became {new}.")
            }
            (false, false) => format!("The hash was {old}, and is {new}."),
        };
        document.verbatim(values.flatten().chain(files)).verdict(Tone::Bad, "CHANGED", reason);
        document
    }
}

impl View for ExportReport {
    fn document(&self) -> Document {
        let mut document = Document::new("Export");
        match &self.output {
            Some(file) => document.answer(
                Tone::Plain,
                format!("Wrote {} to {}.", counted(self.lines.len(), "record", "records"), file.display()),
            ),
            None => document.verbatim(&self.lines),
        };
        document
    }
}

impl View for VerifyReport {
    fn document(&self) -> Document {
        let (tone, label) = if self.valid { (Tone::Good, "VALID") } else { (Tone::Bad, "INVALID") };
        let mut document = Document::new("Check of an export");
        document.findings(&self.findings);
        document.verdict(
            tone,
            label,
            format!("The export has {}.", counted(self.records, "record", "records")),
        );
        document
    }
}

impl View for GuardReport {
    fn document(&self) -> Document {
        let mut document = Document::new("Guard");
        for claim in &self.claims {
            let last = claim.last_verdict.map(State::from).filter(|last| *last != claim.state);
            let last = last.map(|verdict| format!(" Its last verdict was {verdict}.")).unwrap_or_default();
            document
                .verdict(tone(claim.state), claim.state, says(claim))
                .paragraph(format!("{}{last}", claim.reason));
        }
        let (tone, label, reason) = match (self.claims.is_empty(), self.checked_message) {
            (true, true) => (Tone::Good, "OK", "The message affirms no unsupported claim."),
            (true, false) => (Tone::Good, "OK", "No claim has failed or drifted."),
            (false, true) => {
                (Tone::Bad, "REFUSED", "The message affirms what the verdict doesn't. Reword it.")
            }
            (false, false) => {
                (Tone::Bad, "STOPPED", "Put these claims right, or retract them in the ledger.")
            }
        };
        if !self.claims.is_empty() {
            document.page_answer(tone, reason);
        }
        document.verdict(tone, label, reason);
        document
    }
}

impl View for HookReport {
    fn document(&self) -> Document {
        let mut document = Document::new("Git hooks");
        document.verbatim(self.hooks.iter().map(|change| {
            let (done, own) = match (self.action == HookAction::Install, change.changed) {
                (true, true) => ("installed", "; your own hook is kept beside it, and runs first"),
                (true, false) => ("already installed", "; your own hook runs first"),
                (false, true) => ("removed", "; your own hook is back"),
                (false, false) => ("not installed", "; the hook there is your own"),
            };
            format!("{}: {done}{}", change.path.display(), if change.own_hook.is_some() { own } else { "" })
        }));
        document
    }
}
