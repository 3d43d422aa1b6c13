use std::path::PathBuf;

use falsum_claims::ledger::Ledger;
use falsum_claims::probes::{self, Inputs};
use falsum_evidence::Result;

use super::DEFAULT_PATH;
use crate::{Settings, audit};

/// A conclusion that something doesn't work.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct NegativeRequest {
    /// The ledger.
    pub ledger: PathBuf,
    /// The registered experiments that it rests on.
    pub angles: Vec<String>,
    /// How many distinct ones it needs: 3 by default.
    pub min_angles: Option<u32>,
    /// What it covers.
    pub conclusion_scope: Vec<String>,
    /// What was tested.
    pub tested_scope: Vec<String>,
}

impl NegativeRequest {
    /// A conclusion that rests on these claims of the usual ledger.
    pub fn new(angles: Vec<String>) -> Self {
        let ledger = DEFAULT_PATH.into();
        Self { ledger, angles, min_angles: None, conclusion_scope: Vec::new(), tested_scope: Vec::new() }
    }
}

/// Checks that a negative conclusion isn't premature, and claims no more than was tested.
pub fn negative(request: &NegativeRequest) -> Result<audit::Report> {
    let ledger = Ledger::read(&request.ledger)?.unbroken()?;
    let mut inputs = Inputs::default();
    inputs.set("angles", request.angles.clone())?;
    inputs.set("min_angles", request.min_angles)?;
    inputs.set("conclusion_scope", request.conclusion_scope.clone())?;
    inputs.set("tested_scope", request.tested_scope.clone())?;
    Ok(audit::Report::of(&probes::named("negative")?, &inputs, Some(&ledger), Settings::default()))
}
