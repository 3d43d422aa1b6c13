//! The claims as resources, at the Falsification Engine's addresses.

use falsum_evidence::wording::quoted;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{Resource, ResourceTemplate};
use serde_json::Value;

use super::verdicts::{self, Query};
use crate::claim::{self, ListRequest};
use crate::{Error, Result};

pub(super) const JSON: &str = "application/json";
const VERDICTS: &str = "falsify://verdicts";
const STATS: &str = "falsify://stats";
/// What RFC 6570 escapes when it fills in a template.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// If the claims can't be read, the two overviews are still listed, and reading one says why.
pub(super) fn all() -> Vec<Resource> {
    let overviews = [(VERDICTS, "verdicts", Query::ListVerdicts), (STATS, "stats", Query::GetStats)]
        .map(|(uri, name, query)| Resource::new(uri, name).with_description(query.description()));
    let claims =
        claim::list(&ListRequest::default()).into_iter().flat_map(|report| report.claims).map(|claim| {
            Resource::new(format!("{VERDICTS}/{}", utf8_percent_encode(&claim.name, ESCAPED)), claim.name)
        });
    overviews.into_iter().chain(claims).map(|resource| resource.with_mime_type(JSON)).collect()
}

pub(super) fn template() -> ResourceTemplate {
    ResourceTemplate::new(format!("{VERDICTS}/{{claim}}"), "verdict")
        .with_description(Query::GetVerdict.description())
        .with_mime_type(JSON)
}

pub(super) fn read(uri: &str) -> Result<Value> {
    match (uri, uri.strip_prefix(VERDICTS).and_then(|rest| rest.strip_prefix('/'))) {
        (VERDICTS, _) => verdicts::list(),
        (STATS, _) => verdicts::stats(),
        (_, Some(name)) => verdicts::verdict(&percent_decode_str(name).decode_utf8_lossy()),
        _ => Err(Error::usage(
            format!("there is no resource {}", quoted(uri)),
            format!("Read {VERDICTS}, {VERDICTS}/CLAIM or {STATS}."),
        )),
    }
}
