//! The reports of `falsum ledger`. Their findings are the result, so each shows them itself.

use falsum_commands::ledger::{
    AnchorReport, CertifyReport, EvidenceClass, LintReport, ListReport, PeerReport, RegisterReport,
    RepairReport, RetractReport, Standing, VerifyReport, WitnessReport,
};
use falsum_evidence::Verdict;
use falsum_evidence::wording::{counted, quoted};
use serde_json::Value;

use super::tally;
use crate::{Badge, Cell, Document, Format, Table, Tone, View};

/// The fields of a sealed object, a row each.
fn fields_table(object: &Value) -> Table {
    let mut table = Table::new(["field", "value"]);
    let fields = object.as_object().into_iter().flatten();
    for (key, value) in
        fields.filter(|(key, _)| !["_type", "falsum_format", "prev_seal"].contains(&key.as_str()))
    {
        table.row([Cell::text(key), value.as_str().map_or_else(|| Cell::text(value), Cell::text)]);
    }
    table
}

impl View for RegisterReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Registration of {}", self.claim_id));
        match self.seal {
            Some(_) => {
                document.verdict(Tone::Good, "SEALED", format!("The criteria are in {}.", self.ledger))
            }
            None => document.verdict(
                Tone::Bad,
                Verdict::Fail,
                "Nothing was sealed, since a registration can't be corrected. Mend it, or add --force.",
            ),
        };
        document.table(fields_table(&self.entry)).findings(&self.findings);
        document
    }
}

impl View for LintReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Lint of {}", self.ledger));
        let checked = format!("{} checked.", counted(self.claims, "registration was", "registrations were"));
        document.verdict(self.verdict, self.verdict, checked).findings(&self.findings);
        document
    }
}

impl View for VerifyReport {
    fn document(&self) -> Document {
        let reason = match self.verdict {
            Verdict::Pass if self.anchors.is_empty() => {
                "No entry was edited. Only an --anchor can show that none was dropped from the end."
            }
            Verdict::Pass => "No entry was edited, and none that an anchor saw is gone.",
            _ => "The record can't be trusted as it stands.",
        };
        let mut document = Document::new(format!("Ledger {}", self.ledger));
        document.verdict(self.verdict, self.verdict, reason).findings(&self.findings);
        document
    }
}

impl View for RepairReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Repair of {}", self.ledger));
        let done = match &self.set_aside {
            Some(path) => format!("The torn last line was moved to {path}."),
            None => "The last line isn't torn, so nothing was changed.".into(),
        };
        document.answer(Tone::Plain, done).findings(&self.findings);
        document
    }
}

impl View for RetractReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Retraction of {}", self.claim_id));
        let fallen = counted(self.stale.len(), "claim that rests on it is", "claims that rest on it are");
        document.verdict(Tone::Plain, "RETRACTED", format!("{fallen} now STALE. The seal is {}.", self.seal));
        if !self.stale.is_empty() {
            document.verbatim(&self.stale);
        }
        document
    }
}

impl View for ListReport {
    fn document(&self) -> Document {
        let mut table = Table::new(["claim", "state", "metric", "sealed", "rests on"]);
        for claim in &self.claims {
            let tone = match &*claim.state {
                "PASS" => Tone::Good,
                "RETRACTED" | "FAIL" => Tone::Bad,
                "REGISTERED" | "LOCKED" => Tone::Plain,
                _ => Tone::Doubtful,
            };
            let [metric, sealed] =
                [&claim.metric, &claim.sealed_at].map(|text| Cell::text(text.as_deref().unwrap_or("")));
            let state = Cell::text(&claim.state).toned(tone);
            table.row([
                Cell::text(&claim.claim_id),
                state,
                metric,
                sealed,
                Cell::text(claim.depends_on.join(", ")),
            ]);
        }
        let mut document = Document::new(format!("Claims in {}", self.ledger));
        document.page_answer(Tone::Plain, tally("claim", self.claims.iter().map(|claim| &claim.state)));
        document.table(table);
        document
    }
}

impl View for AnchorReport {
    fn document(&self) -> Document {
        let what = self.output.as_ref().map_or("this line", String::as_str);
        let advice =
            format!("Keep {what} where the ledger's owner can't change it, such as a gist or an email.");
        let mut document = Document::new("Anchor");
        document.page_answer(Tone::Plain, "The line below fixes the ledger as it is now.");
        document.verbatim([self.anchor.to_string()]).findings(&self.findings).paragraph(advice);
        document
    }
}

impl View for PeerReport {
    fn document(&self) -> Document {
        let entries = counted(self.peer_entries, "entry", "entries");
        let seen = format!("{} has {entries}, up to {}.", quoted(&self.peer), self.peer_head_seal);
        let mut document = Document::new(format!("Peer witness in {}", self.ledger));
        document.verdict(Tone::Good, "SEALED", seen);
        document
    }
}

impl View for WitnessReport {
    fn document(&self) -> Document {
        let mut document = Document::new(format!("Witness in {}", self.ledger));
        document.page_answer(Tone::Plain, "The command was run, and the ledger has a record of it.");
        document.table(fields_table(&self.entry)).findings(&self.findings);
        document
    }
}

impl From<Standing> for Tone {
    fn from(standing: Standing) -> Self {
        match standing {
            Standing::Certified => Self::Good,
            Standing::Rejected => Self::Bad,
            Standing::Unverified => Self::Plain,
            _ => Self::Doubtful,
        }
    }
}

/// The tooltip holds the seals, so that an image can be traced to its certificate.
impl From<&CertifyReport> for Badge {
    fn from(report: &CertifyReport) -> Self {
        let field = |key: &str| report.certificate[key].as_str().unwrap_or_default();
        let message = match report.verdict {
            Standing::Rejected | Standing::Unverified => report.verdict.to_string(),
            verdict => format!("{verdict} ({})", report.evidence_class),
        };
        let tooltip = format!("{message}: certificate {} of ledger {}", field("seal"), field("anchor_hash"));
        Self::new(&report.claim_id, message, report.verdict).tooltip(tooltip)
    }
}

impl View for CertifyReport {
    const OWN_FORMATS: &'static [Format] = &[Format::Svg, Format::Shields];

    fn document(&self) -> Document {
        let meaning = match self.evidence_class {
            EvidenceClass::Executed => "Falsum recomputed it, and everything that it rests on",
            EvidenceClass::Source => {
                "it, or something that it rests on, was measured by the user's own command"
            }
            EvidenceClass::Unknown => "it, or something that it rests on, is unregistered or has fallen",
            _ => "the criteria were sealed, but not every result comes from a run that Falsum judged",
        };
        let mut document = Document::new(format!("Certificate of {}", self.claim_id));
        document.verdict(
            self.verdict,
            self.verdict,
            format!("The evidence is {}: {meaning}.", self.evidence_class),
        );
        let seal = self.certificate["seal"].as_str().unwrap_or_default();
        document.findings(&self.findings);
        match &self.output {
            Some(output) => {
                document.paragraph(format!("Wrote the certificate to {output}. Its seal is {seal}."))
            }
            // Redirected output must serve as the certificate.
            None => document.verbatim([self.certificate.to_string()]),
        };
        document
    }

    fn print_own(&self, format: Format) -> Option<String> {
        let badge = Badge::from(self);
        Some(if format == Format::Svg { badge.svg() } else { badge.shields() })
    }
}
