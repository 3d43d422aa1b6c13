use falsum_data::hash;
use falsum_evidence::Result;

use crate::json::{Fields, Object, Style};
use crate::time::{self, Timestamp};

/// The version in the `falsum_format` field of the entries and certificates that Falsum writes.
pub(super) const FORMAT: u64 = 1;
pub(super) const FORMAT_KEY: &str = "falsum_format";
/// The `prev_seal` of the first entry.
pub(super) const GENESIS: &str = "genesis";
/// Old ledgers kept only this many digits of each seal.
pub(super) const SHORT_SEAL: usize = 16;
const UNSEALED_KEYS: [&str; 2] = ["seal", "sig"];

/// One entry of a ledger.
#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    /// Every field, the seals included.
    pub fields: Fields,
}

impl Entry {
    pub(super) fn after(previous_seal: &str, fields: Fields) -> Self {
        Self { fields: stamped_and_sealed(fields.with("prev_seal", previous_seal)) }
    }

    /// Its `_type`. A registration has none.
    pub fn kind(&self) -> Option<&str> {
        self.fields.text("_type")
    }

    /// The claim that it is about.
    pub fn claim_id(&self) -> Option<&str> {
        self.fields.text("claim_id")
    }

    /// Its seal as stored.
    pub fn seal(&self) -> &str {
        self.fields.text("seal").unwrap_or_default()
    }
}

/// The start of an entry of this `_type` about a claim.
pub fn typed(kind: &str, claim_id: &str) -> Fields {
    Fields::new().with("_type", kind).with("claim_id", claim_id)
}

/// The SHA-256 of the fields, without `seal` and `sig`.
pub fn seal(fields: &Object) -> String {
    let mut text = String::with_capacity(1000);
    fields.render_without(&UNSEALED_KEYS, Style::SEALED, &mut text);
    hash::sha256(text.as_bytes())
}

pub(super) fn stamped_and_sealed(mut fields: Fields) -> Fields {
    if fields.get("ts").is_none() {
        fields.set("ts", time::to_seconds(Timestamp::now()));
    }
    fields.set(FORMAT_KEY, FORMAT);
    let seal = seal(&fields);
    fields.with("seal", seal)
}

/// Whether the stored seal is the one that the other fields give.
pub fn is_sealed(fields: &Object) -> bool {
    let (stored, computed) = (fields.text("seal").unwrap_or_default(), seal(fields));
    stored == computed || stored == &computed[..SHORT_SEAL]
}

/// Refuses what a newer Falsum wrote, whose fields may mean something else.
pub(super) fn check_format(fields: &Object) -> Result<()> {
    falsum_data::json::refuse_newer(fields.count(FORMAT_KEY), FORMAT)
}
