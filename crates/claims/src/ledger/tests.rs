use std::path::{Path, PathBuf};

use falsum_evidence::{ErrorKind, EvidenceClass};

use super::*;
use crate::json::{self, Fields};

fn registered(id: &str, depends_on: &[&str]) -> Fields {
    Fields::new().with("claim_id", id).with("metric", "acc").with("depends_on", depends_on.to_vec())
}

fn locked(id: &str, depends_on: &[&str]) -> Fields {
    typed("claim_lock", id).with("depends_on", depends_on.to_vec())
}

fn ran(id: &str, run: &str) -> Fields {
    typed("claim_run", id).with("run_id", run)
}

fn judged(id: &str, run: &str, verdict: &str, class: &str) -> Fields {
    typed("claim_verdict", id).with("run_id", run).with("verdict", verdict).with("evidence_class", class)
}

fn certify(entries: &[Fields], id: &str) -> (Standing, EvidenceClass) {
    let certificate = Certificate::issue(&Ledger::in_memory(entries.to_vec()).unwrap(), id, None, Vec::new());
    assert!(is_sealed(&certificate.fields));
    (certificate.standing, certificate.evidence_class)
}

/// A ledger of three entries, the last with text that a cut can split.
fn written() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ledger.jsonl");
    for fields in [
        registered("a", &[]),
        registered("b", &["a"]),
        typed("retraction", "a").with("reason", "é\u{2028}🪞\u{1}"),
    ] {
        append(&path, fields).unwrap();
    }
    (folder, path)
}

fn flaws(path: &Path) -> Vec<Flaw> {
    Ledger::read(path).unwrap().chain.faults.iter().map(|fault| fault.flaw).collect()
}

fn intact_entries(path: &std::path::Path) -> Vec<Entry> {
    Ledger::read_or_empty(path).unwrap().unbroken().unwrap().entries
}

#[test]
fn measurement_mirrors_seals_are_reproduced_byte_for_byte() {
    let Some(samples) = falsum_testkit::vectors("ledger-samples") else { return };
    let read = |name: &str| std::fs::read_to_string(samples.join(name)).unwrap();
    let lines = read("mm_ledger.jsonl") + &read("float_ties.jsonl");
    let certificates = ["certified", "rejected", "unverified", "warnings"]
        .map(|name| read(&format!("certificate_{name}.json")));
    let texts: Vec<_> = lines.lines().chain(certificates.iter().map(String::as_str)).collect();
    assert_eq!(texts.len(), 13);
    for text in texts {
        let value = json::parse(text).unwrap();
        let fields = value.as_object().unwrap();
        assert_eq!(Some(&*seal(fields)), fields.text("seal"));
    }
}

#[test]
fn a_writer_that_stops_at_any_byte_loses_no_earlier_entry() {
    let (_folder, path) = written();
    let whole = std::fs::read(&path).unwrap();
    let start = whole[..whole.len() - 1].iter().rposition(|&byte| byte == b'\n').unwrap() + 1;
    for end in start..=whole.len() {
        std::fs::write(&path, &whole[..end]).unwrap();
        let is_torn = end > start && end < whole.len() - 1;
        assert_eq!(flaws(&path), Vec::from_iter(is_torn.then_some(Flaw::Torn)), "{end}");
        if is_torn {
            assert_eq!(Writer::open(&path).unwrap_err().kind(), ErrorKind::Drift);
        }
        assert_eq!(set_torn_line_aside(&path).unwrap().is_some(), is_torn);
        append(&path, registered("c", &[])).unwrap();
        assert_eq!(intact_entries(&path).len(), if is_torn || end == start { 3 } else { 4 });
    }
}

#[test]
fn zero_bytes_left_by_a_power_cut_are_a_torn_line() {
    let (_folder, path) = written();
    let whole = std::fs::read(&path).unwrap();
    std::fs::write(&path, [&whole[..], &[0; 300]].concat()).unwrap();
    let aside = set_torn_line_aside(&path).unwrap().unwrap();
    assert_eq!(std::fs::read(aside).unwrap().trim_ascii_end(), [0; 300]);
    assert_eq!(std::fs::read(&path).unwrap(), whole);
}

#[test]
fn no_change_to_one_byte_goes_unseen_unless_it_means_the_same() {
    let (_folder, path) = written();
    let (whole, entries) = (std::fs::read(&path).unwrap(), intact_entries(&path));
    for at in 0..whole.len() {
        let mut changed = whole.clone();
        changed[at] ^= 1;
        let ledger = Ledger::from_bytes(&path, Some(changed), |_| true);
        assert!(!ledger.is_ok_and(|ledger| ledger.chain.is_intact() && ledger.entries != entries), "{at}");
    }
}

#[test]
fn an_entry_longer_than_the_first_look_at_the_tail_is_linked_to() {
    let (_folder, path) = written();
    append(&path, typed("note", "a").with("text", "x".repeat(100_000))).unwrap();
    append(&path, registered("c", &[])).unwrap();
    assert_eq!(intact_entries(&path).len(), 5);
}

#[test]
fn a_signature_is_left_out_of_the_seal_and_a_public_key_is_not() {
    let ledger = Ledger::in_memory([registered("a", &[]).with("pubkey", "ab").with("sig", "cd")]).unwrap();
    assert!(ledger.edited("\"cd\"", "\"ef\"").unwrap().chain.is_intact());
    assert!(!ledger.edited("\"ab\"", "\"ef\"").unwrap().chain.is_intact());
}

#[test]
fn an_explicitly_typed_registration_certifies() {
    let entry = registered("a", &[]).with("_type", "preregister");
    assert_eq!(certify(&[entry], "a"), (Standing::Certified, EvidenceClass::Specified));
}

#[test]
fn only_a_recomputed_pass_is_executed() {
    let after =
        |verdict, class| certify(&[locked("a", &[]), ran("a", "1"), judged("a", "1", verdict, class)], "a");
    assert_eq!(after("PASS", "EXECUTED"), (Standing::Certified, EvidenceClass::Executed));
    assert_eq!(after("PASS", "SOURCE"), (Standing::Certified, EvidenceClass::Source));
    assert_eq!(after("AMENDED", "SOURCE"), (Standing::Amended, EvidenceClass::Source));
    assert_eq!(after("INCONCLUSIVE", "EXECUTED"), (Standing::Unverified, EvidenceClass::Specified));
    assert_eq!(after("FAIL", "EXECUTED"), (Standing::Rejected, EvidenceClass::Unknown));
}

#[test]
fn a_later_lock_or_run_leaves_the_claim_unjudged() {
    let passed = [locked("a", &[]), ran("a", "1"), judged("a", "1", "PASS", "EXECUTED")];
    let old_pass_again = vec![ran("a", "2"), passed[2].clone()];
    for later in [vec![locked("a", &[])], vec![ran("a", "2")], old_pass_again] {
        assert_eq!(
            certify(&[&passed[..], &later].concat(), "a"),
            (Standing::Unverified, EvidenceClass::Specified)
        );
    }
}

#[test]
fn a_claim_is_never_stronger_than_what_it_rests_on() {
    let pass = |id| judged(id, "1", "PASS", "EXECUTED");
    let top = [locked("top", &["middle"]), pass("top"), locked("middle", &["base", "top"]), pass("middle")];
    let on = |base: &[Fields]| certify(&[&top, base].concat(), "top");
    let base = |verdict, class| vec![locked("base", &[]), judged("base", "1", verdict, class)];
    assert_eq!(on(&base("PASS", "EXECUTED")), (Standing::Certified, EvidenceClass::Executed));
    assert_eq!(on(&base("PASS", "SOURCE")), (Standing::Certified, EvidenceClass::Source));
    assert_eq!(on(&[registered("base", &[])]), (Standing::Certified, EvidenceClass::Specified));
    assert_eq!(on(&base("AMENDED", "SOURCE")).0, Standing::CertifiedWithWarnings);
    for fallen in [base("FAIL", "EXECUTED"), vec![typed("retraction", "base")], vec![]] {
        assert_eq!(on(&fallen), (Standing::CertifiedWithWarnings, EvidenceClass::Unknown));
    }
}

#[test]
fn a_retraction_counts_wherever_it_stands() {
    assert_eq!(certify(&[typed("retraction", "a"), registered("a", &[])], "a").0, Standing::Rejected);
}

#[test]
fn a_long_chain_of_dependencies_is_followed_to_its_end() {
    let entries = (1..20_000).map(|n| Entry { fields: registered(&n.to_string(), &[&(n - 1).to_string()]) });
    let entries: Vec<_> = entries.collect();
    let history = History::of(&entries);
    assert_eq!([history.dependencies("19999").len(), history.dependants(["0"]).len()], [19_999; 2]);
}
